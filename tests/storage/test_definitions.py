import pandas as pd
import pytest

import forecaster
from forecaster import ForecasterError, exports
from forecaster.times import Duration, to_instant

MODEL = 'timezone = "UTC"\n[models.m]\ntarget = "heat"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('timezone = "Berlin"', "'Berlin' is not a time zone"),
        ('timezone = "UTC"\nholidays = "DE-XX"', "'DE-SH'"),
        ('timezone = "UTC"\nholiday = "DE"', "Did you mean 'holidays'"),
        ('timezone = "UTC"\ndays_off = ["24.12."]', "'24.12.'"),
        ("timezone = UTC", "line 1"),
        (MODEL, "target and step are needed"),
        (MODEL + 'step = "7min"', "does not fit a day"),
        (MODEL + 'step = "1h"\ndriver = ["t"]', "Did you mean 'drivers'"),
        (MODEL + 'step = "1h"\ndrivers = ["heat"]', "both the target and a driver"),
        (MODEL + 'step = "1d"\nday_start = "06:30"', "whole hour"),
    ],
)
def test_a_mistake_in_the_definitions_is_named(tmp_path, text, message):
    (tmp_path / "forecaster.toml").write_text(text)
    with pytest.raises(ForecasterError, match=message):
        forecaster.open(tmp_path)


def test_definitions_saved_by_notepad_are_read(tmp_path):
    (tmp_path / "forecaster.toml").write_bytes(
        (MODEL + 'step = "1h"').replace("\n", "\r\n").encode("utf-8-sig")
    )
    with forecaster.open(tmp_path) as wh:
        assert list(wh.store.definitions.models) == ["m"]


def test_create_does_not_overwrite_a_warehouse(wh):
    with pytest.raises(ForecasterError, match="already has"):
        forecaster.create(wh.store.folder, timezone="UTC")
    assert wh.store.zone == "Europe/Berlin"


def test_a_newer_format_is_refused_by_name(wh):
    with wh.store.writing() as db:
        db.execute("INSERT INTO store.formats VALUES (99, '9.0.0', NULL)")
    with pytest.raises(ForecasterError, match=r"format 99, written by forecaster 9\.0\.0"):
        forecaster.open(wh.store.folder)


def test_days_follow_the_calendar_and_hours_the_stopwatch():
    start = to_instant("2026-10-25", "Europe/Berlin")
    lengths = [
        Duration.parse(text, "horizon").after(start, "Europe/Berlin") - start for text in ("1d", "24h")
    ]
    assert lengths == [25 * 3600, 24 * 3600]


@pytest.mark.parametrize("text", ["2026-10-25 02:30", "2026-03-29 02:30", "01/02/2026", "soon"])
def test_a_time_that_is_not_exactly_one_instant_is_refused(text):
    with pytest.raises(ForecasterError, match=text):
        to_instant(text, "Europe/Berlin")


def test_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame({"=name": ["=1+1", "plain", None], "value": [-1.5, 2, 3]})
    assert exports.to_csv(frame) == "'=name,value\n'=1+1,-1.5\nplain,2.0\n,3.0\n"
