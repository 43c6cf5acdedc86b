import tomllib
from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecaster import ForecasterError
from forecaster.marts.grid import Grid
from forecaster.operations.plan import Plan
from forecaster.operations.slots import Slots, nearest_origin
from forecaster.storage.definitions import Definitions
from forecaster.times import DAY, HOUR

BERLIN = "Europe/Berlin"


def at(text):
    return int(pd.Timestamp(text, tz=BERLIN).timestamp())


def plan(text):
    return Plan.of(Definitions.parse(tomllib.loads(f'timezone = "{BERLIN}"\n{text}')))


@pytest.mark.parametrize(("day", "quarters"), [("2025-03-30", 92), ("2025-10-26", 100)])
def test_a_clock_change_neither_skips_nor_repeats_a_slot(day, quarters):
    minutes = range(at(day), at(day) + quarters * 900, 300)
    for slots, count in (
        (Slots(BERLIN, 900), quarters),
        (Slots(BERLIN, HOUR), quarters // 4),
        (Slots(BERLIN, DAY, 9000), 1),
    ):
        due = [slots.due(minute) for minute in minutes]
        assert due == sorted(due) and len({slot for slot in due if slot >= at(day)}) == count


@given(
    zone=st.sampled_from([BERLIN, "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"]),
    minute=st.integers(0, 1439),
)
def test_a_daily_job_has_one_slot_on_each_day_of_a_year(zone, minute):
    slots = Slots(zone, DAY, 60 * minute)
    first = slots.instant(20089)
    local = [
        datetime.fromtimestamp(one, ZoneInfo(zone)) for one in slots.between(first - 1, first + 365 * DAY)
    ]
    assert len({one.date() for one in local}) == len(local) == 365
    assert sum(60 * one.hour + one.minute != minute for one in local) <= 1


def test_a_delay_moves_the_start_and_not_the_slot():
    slots = Slots(BERLIN, 900, delay=120)
    assert [slots.due(at(f"2025-01-06 10:0{minute}")) for minute in (1, 2)] == [
        at("2025-01-06 09:45"),
        at("2025-01-06 10:00"),
    ]
    assert slots.next_due(at("2025-01-06 10:01")) == at("2025-01-06 10:02")


@pytest.mark.parametrize(
    ("day_start", "slot", "origin"),
    [(6, "06 05:00", "06 06:00"), (0, "06 05:00", "06 00:00"), (0, "06 14:00", "07 00:00")],
)
def test_a_daily_round_starts_at_the_nearest_start_of_a_day(day_start, slot, origin):
    assert nearest_origin(Grid(BERLIN, DAY, day_start), at(f"2025-01-{slot}")) == at(f"2025-01-{origin}")


def test_the_stock_jobs_share_out_the_models_that_no_job_names(wh):
    path = wh.store.definitions_file.path
    steps = {"a": "5min", "b": "30min", "c": "1h", "d": "6h", "e": "1d", "f": "1d"}
    models = "".join(f'[models.{name}]\ntarget = "heat"\nstep = "{step}"\n' for name, step in steps.items())
    path.write_text(f'{path.read_text()}# mine\n[jobs.own]\nevery = "1h"\nmodels = "f"\n{models}')
    assert wh.schedule() == ["quarter_hourly", "hourly", "daily"] and wh.schedule() == []
    jobs = {name: "".join(job.models) for name, job in Plan.of(wh.store.definitions).jobs.items()}
    assert jobs == {"own": "f", "quarter_hourly": "ab", "hourly": "cd", "daily": "e"}
    assert "# mine" in path.read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[jobs.a]", r'jobs\.a\.every is missing.*every = "1h"'),
        ('[jobs.a]\nevery = "7min"', r"jobs\.a\.every = '7min' must be minutes that divide"),
        ('[jobs.a]\nevery = "1h"\nmodel = "x"', r"\[jobs\.a\] named 'model'\. Did you mean 'models'"),
        ('[jobs.a]\nevery = "1d"\nat = "25:00"', r"jobs\.a\.at = '25:00' must be a time of day"),
        ('[jobs.a]\nevery = "1h"\nat = "00:05"', "set delay"),
        ('[jobs.a]\nevery = "1h"\ndelay = "1h"', "shorter than"),
        ('[jobs.a]\nevery = "1h"\nhorizon = 7', r"jobs\.a\.horizon = 7"),
        ('[jobs.a]\nevery = "1h"\nsources = ["x"]', r"jobs\.a\.sources named 'x'"),
        ("[jobs]\na = 1", r"jobs\.a must be a table"),
        ('[scheduler]\nformat = "xlsx"', r"scheduler\.format = 'xlsx' must be one of 'csv', 'parquet'"),
        ('[scheduler]\nwebhook = "chat/hook"', "must start with https"),
        ('[sources.a]\ntype = "ftp"', r"sources\.a\.type = 'ftp' must be one of"),
        ('[sources.a]\ntype = "open-meteo"\nlatitude = 95\nlongitude = 9', "from -90 to 90"),
        ('[sources.a]\ntype = "open-meteo"\nlatitude = 5\nlongitude = 9\napi_key = "x"', "holds a secret"),
        ('[sources.a]\ntype = "database"\nurl = "sqlite:///a"\nquery = "SELECT 1"', "must use :since"),
    ],
)
def test_errors_name_the_key_and_the_fix(text, message):
    with pytest.raises(ForecasterError, match=rf"forecaster\.toml: .*{message}"):
        plan(text)
