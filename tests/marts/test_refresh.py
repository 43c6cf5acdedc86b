import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecaster
from forecaster import marts
from forecaster.marts import rows, tables
from forecaster.storage import readings, series, versions
from forecaster.storage.readings import Readings

START = int(pd.Timestamp("2026-10-20", tz="UTC").timestamp())


def put(wh, name, first, values, seconds=900, unit=None):
    values = np.asarray(values, float)
    batch = Readings(first + seconds * np.arange(len(values)), np.full(len(values), seconds), values)
    with wh.store.writing() as db:
        one = series.declare(db, series.all_series(db), name, unit)
        readings.append(db, versions.next_version(db, "load"), {one.id: batch[np.isfinite(values)]})


def withhold(wh, name, start, end):
    with wh.store.writing() as db:
        one, version = series.find(db, name), versions.next_version(db, "exclude")
        row = [one.id, start, end, version]
        db.execute("INSERT INTO store.withheld VALUES (?, to_timestamp(?), to_timestamp(?), ?, NULL)", row)
        versions.record_changes(db, version, {one.id: start})


def mart(wh, model="m"):
    table = marts.refresh(wh.store, model).layout.table
    with wh.store.reading() as db:
        return db.execute(f"FROM {table} ORDER BY series, time").df()


def assert_equals_rebuild(wh):
    layout = marts.refresh(wh.store, "m").layout
    with wh.store.reading() as db:
        for member in layout.members:
            rebuilt = rows.history_rows(layout, member, readings.valid(db, [one.id for one in member.series]))
            stored = tables.read(db, layout, [member.name]).get(member.name, dict.fromkeys(rebuilt, ()))
            for column, values in rebuilt.items():
                np.testing.assert_array_equal(stored[column], values, err_msg=column)


EDITS = st.tuples(
    st.sampled_from(["heat_a", "heat_b", "temperature"]),
    st.sampled_from([900, 3600, 10800, None]),
    st.integers(-30, 250),
    st.integers(1, 60),
)


@given(
    st.sampled_from(["15min", "1h", "6h", "1d"]),
    st.sampled_from(["heat_a", "heat_*", ["heat_a", "heat_b"]]),
    st.lists(EDITS, min_size=2, max_size=6),
)
def test_a_refresh_gives_what_a_rebuild_gives(tmp_path_factory, step, target, edits):
    random = np.random.default_rng(0)
    with forecaster.create(tmp_path_factory.mktemp("wh"), timezone="Europe/Berlin") as wh:
        for name in ("heat_a", "heat_b", "temperature"):
            put(wh, name, START, random.normal(size=700))
        wh.define("m", target=target, drivers=["temperature"], step=step, day_start=6)
        marts.refresh(wh.store, "m")
        for name, seconds, hour, count in edits:
            first = START + 3600 * hour
            if seconds:
                put(wh, name, first, random.normal(size=count), seconds)
            else:
                withhold(wh, name, first, first + 3600 * count)
            assert_equals_rebuild(wh)


@pytest.mark.parametrize("statistic", ["mean", "max", "min", "sum"])
def test_days_agree_with_pandas_through_a_clock_change(wh, statistic):
    times = pd.date_range("2026-10-22", "2026-10-28", freq="15min", tz="Europe/Berlin", inclusive="left")
    power = pd.Series(np.random.default_rng(1).uniform(1, 9, len(times)), times)
    put(wh, "heat", int(times[0].timestamp()), power, unit="MW")
    wh.define("m", target="heat", step="1d", statistic=statistic)
    expected = power.resample("D").agg(statistic) / (4 if statistic == "sum" else 1)
    found = mart(wh)
    assert list(found["time"]) == list(expected.index)
    np.testing.assert_allclose(found["target"], expected)


def test_a_gas_day_starts_at_six_and_has_25_hours_in_autumn(wh):
    put(wh, "gas", START, np.ones(24 * 9), 3600, unit="m3")
    wh.define("m", target="gas", step="1d", day_start="06:00", since="2026-10-23")
    found = mart(wh).dropna()
    assert set(found["time"].dt.hour) == {6}
    np.testing.assert_allclose(found["target"][:3], [24, 25, 24])


def test_hours_follow_the_clock_of_a_half_hour_zone(tmp_path):
    with forecaster.create(tmp_path, timezone="Asia/Kolkata") as wh:
        put(wh, "power", START + 1800, np.arange(8))
        wh.define("m", target="power", step="1h")
        found = mart(wh)
    assert list(found["time_of_day"]) == [6, 7]
    assert list(found["target"]) == [1.5, 5.5]


def test_a_step_with_too_few_readings_is_missing_and_not_a_low_sum(wh):
    put(wh, "gas", START, [1, 1, 1, 1, 1, np.nan, 1, 1, 1, 1, 1, 1], unit="kWh")
    wh.define("m", target="gas", step="1h")
    np.testing.assert_array_equal(mart(wh)["target"], [4, np.nan, 4])


def test_the_peak_of_a_sum_is_not_the_sum_of_the_peaks(wh):
    put(wh, "one", START, [4, 1, 1, 1, 1, 1, 1, 1])
    put(wh, "two", START, [1, 2, 2], 1800)
    wh.define("m", target=["one", "two"], step="1h", statistic="max")
    np.testing.assert_array_equal(mart(wh)["target"], [5, np.nan])


def test_a_coarse_driver_is_interpolated_over_short_gaps_only(wh):
    put(wh, "heat", START, np.ones(4 * 16))
    put(wh, "temperature", START, [0, 4, np.nan, 12, *[np.nan] * 10, 0, 0], 3600)
    wh.define("m", target="heat", drivers="temperature", step="15min")
    temperature = mart(wh)["temperature"]
    np.testing.assert_allclose(temperature[2:14], np.arange(12) + 0.5)
    assert temperature[16:56].isna().all()


def test_the_holiday_function_runs_from_noon_to_noon(tmp_path):
    with forecaster.create(tmp_path, timezone="UTC", days_off=["10-21"]) as wh:
        put(wh, "heat", START, np.ones(72), 3600)
        wh.define("m", target="heat", step="1h")
        assert list(mart(wh)["holiday_function"][12:61:12]) == [0, 0.5, 1, 0.5, 0]


def test_a_total_of_unknown_kind_is_refused(wh):
    put(wh, "heat", START, np.ones(8))
    with pytest.raises(forecaster.ForecasterError, match=r"rate .* or an amount"):
        wh.define("m", target="heat", step="1h", statistic="sum")
    assert not wh.store.definitions.models


def test_define_keeps_comments_and_a_change_by_hand_rebuilds_the_mart(wh):
    put(wh, 'wär"me', START, np.arange(8))
    wh.define("it's m", target='wär"me', step="1h")
    file = wh.store.definitions_file.path
    file.write_text(file.read_text().replace('step = "1h"', 'step = "30min"  # the dispatch interval'))
    assert list(mart(wh, "it's m")["target"]) == [0.5, 2.5, 4.5, 6.5]
    wh.define("it's m", target='wär"me', step="30min", statistic="max")
    assert "# the dispatch interval" in file.read_text()
    assert list(mart(wh, "it's m")["target"]) == [1, 3, 5, 7]
