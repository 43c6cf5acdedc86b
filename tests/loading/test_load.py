"""Versions, transactions, names, units and what is remembered."""

import json

import numpy as np
import pandas as pd
import pytest

from forecaster.errors import ForecasterError
from forecaster.loading import loader, storing
from forecaster.storage.versions import newest_version

TIMES = pd.date_range("2024-01-15", periods=6, freq="15min", tz="UTC")
HEAT = pd.DataFrame({"time": TIMES, "heat": [4.0, 8, 12, 16, 12, 8]})


def values(readings):
    return {name: [value for *_, value in rows] for name, rows in readings.items()}


def version(warehouse):
    with warehouse.store.reading() as db:
        return newest_version(db)


def test_counts_and_versions(wh):
    assert wh.load(HEAT[:4]).new == 4
    before = version(wh)
    again = wh.load(HEAT[:4])
    assert (again.unchanged, again.version, version(wh)) == (4, None, before)
    changed = HEAT.assign(heat=HEAT["heat"].replace(4.0, 5.0))
    preview, report = wh.load(changed, dry_run=True), wh.load(changed)
    assert (report.new, report.corrected, report.unchanged, report.version) == (2, 1, 3, before + 1)
    assert preview.series.equals(report.series)
    assert (
        wh.sql("SELECT value FROM valid_readings ORDER BY time")["value"].tolist() == changed["heat"].tolist()
    )


def test_nothing_is_left_by_a_dry_run_an_empty_frame_or_a_failure(wh, stored, file, monkeypatch):
    before = version(wh)
    assert wh.load(HEAT, dry_run=True).new == 6
    assert wh.load(HEAT[:0]).new == wh.load(HEAT.assign(heat=np.nan)).new == 0
    with pytest.raises(ForecasterError):
        wh.load([HEAT, file("time,gas\n01/02/2024,1\n")])
    monkeypatch.setattr(storing, "check_loaded", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        wh.load(HEAT)
    assert (stored(wh), version(wh)) == ({}, before)


def test_a_large_load_is_planned_again_if_another_came_between(wh, stored, monkeypatch):
    plan = loader.make_plan

    def interrupted(*arguments):
        monkeypatch.setattr(loader, "make_plan", plan)
        planned = plan(*arguments)
        wh.load(HEAT.rename(columns={"heat": "gas"}))
        return planned

    monkeypatch.setattr(loader, "_FEW_CELLS", 0)
    monkeypatch.setattr(loader, "make_plan", interrupted)
    wh.load(HEAT.assign(heat=1.0))
    assert values(stored(wh)) == {"gas": HEAT["heat"].tolist(), "heat": [1] * 6}


def test_an_old_file_does_not_undo_an_operators_correction(wh, stored):
    wh.load(HEAT)
    wh.correct("heat", TIMES[1], 9.0)
    assert wh.load(HEAT).version is None
    assert values(stored(wh))["heat"][1] == 9


@pytest.mark.parametrize(
    ("first", "later", "given", "expected"),
    [
        ("MW", "kW", 2000, 2),
        ("kW", "kWh", 1, 4),
        ("kWh", "MW", 1, 250),
        ("°C", "°F", 212, 100),
        ("degF", "K", 273.15, 32),
        ("GJ", "MWh", 1, 3.6),
    ],
)
def test_a_series_keeps_its_unit(loaded, first, later, given, expected):
    last = HEAT[5:].assign(heat=given)
    rows = loaded((HEAT[:5], {"units": {"heat": first}}), (last, {"units": {"heat": later}}))
    assert values(rows)["heat"][-1] == pytest.approx(expected)
    assert "converted from" in str(loaded.report)


def test_the_same_data_in_another_unit_changes_nothing(loaded):
    celsius = HEAT.assign(heat=HEAT["heat"] / 7).rename(columns={"heat": "air (°C)"})
    loaded(celsius, HEAT.assign(heat=HEAT["heat"] / 7 * 1.8 + 32).rename(columns={"heat": "Air [°F]"}))
    assert (loaded.report.unchanged, loaded.report.version) == (6, None)


@pytest.mark.parametrize("other", ["m³", "sacks"])
def test_units_are_never_mixed(loaded, other):
    with pytest.raises(ForecasterError, match="cannot be converted"):
        loaded((HEAT, {"units": {"heat": "kWh"}}), (HEAT, {"units": {"heat": other}}))


def test_a_unit_can_be_given_afterwards(wh):
    assert wh.load(HEAT).series["kind"].tolist() == [None]
    report = wh.load(HEAT, units={"heat": "mwh".upper()})
    assert report.version and report.series[["unit", "kind", "unchanged"]].values.tolist() == [
        ["MWh", "amount", 6]
    ]


def test_options_are_remembered_for_the_source_and_not_for_a_frame_of_corrections(loaded, file):
    header = "Zeit;S1;S2\n"
    options = {
        "columns": {"S1": "heat"},
        "labels": "end",
        "timezone": "UTC",
        "date_order": "dmy",
        "decimal": ",",
    }
    first = file(header + "01.02.2024 01:00;1.000;5\n01.02.2024 02:00;2.000;5\n")
    correction = pd.DataFrame({"time": ["2024-02-01 01:00"], "heat": [7]})
    assert loaded((first, options), file(header + "01.02.2024 03:00;3.000;5\n"), correction) == {
        "heat": [
            ("2024-02-01 00:00", 3600, 7),
            ("2024-02-01 01:00", 3600, 2000),
            ("2024-02-01 02:00", 3600, 3000),
        ]
    }


def test_a_column_that_has_been_two_series_must_be_named(loaded):
    plain = HEAT.rename(columns={"heat": "value"})
    with pytest.raises(ForecasterError, match="has been loaded as 'north', 'south'"):
        loaded((plain, {"columns": {"value": "north"}}), (plain, {"columns": {"value": "south"}}), plain)


def long_table(label="building"):
    parts = [
        HEAT.assign(**{label: name}, heat=HEAT["heat"] * size, air=np.arange(6.0))
        for size, name in ((1, "a"), (2, "b"))
    ]
    return pd.concat(parts)


def test_a_long_table_with_shared_weather_keeps_its_names_in_later_pieces(loaded):
    table = long_table()
    rows = loaded(table[table["time"] < TIMES[5]], table[-1:])
    assert {name: len(own) for name, own in rows.items()} == {"a": 5, "b": 6, "air": 6}


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (None, {"a.heat", "b.heat", "a.air", "b.air"}),
        (["heat"], {"a", "b"}),
        ({"heat": "gas"}, {"a.gas", "b.gas"}),
        ({"b.air": "roof"}, {"roof"}),
        ({"a": "hall"}, {"hall.heat", "hall.air"}),
    ],
)
def test_names_in_a_long_table(loaded, columns, names):
    assert set(loaded(long_table().assign(air=np.arange(12.0)), columns=columns)) == names


def test_rows_in_two_units(loaded):
    energy, volume = HEAT.assign(unit="kWh"), HEAT.assign(unit="m3")
    assert set(loaded(pd.concat([energy, volume]))) == {"heat kWh", "heat m3"}
    assert set(loaded(pd.concat([energy, volume]), columns={"kWh": "gas"})) == {"gas"}
    changed = pd.concat([energy[:3], HEAT[3:].assign(unit="MWh")])
    assert values(loaded(changed)) == {"heat": [4, 8, 12, 16000, 12000, 8000]}


def test_two_meters_in_files_of_one_kind_are_not_mixed(loaded):
    day = pd.DataFrame({"time": pd.date_range("2024-01-15", periods=24, freq="h"), "value": 1.0})
    with pytest.raises(ForecasterError, match="different meters"):
        loaded([day, day.assign(value=2.0)])


def test_the_report_keeps_text_as_text(loaded, file):
    loaded(file("time,<b>'heat\x1b\n2024-01-15 00:00,1\n2024-01-15 01:00,<script>\n"))
    report = loaded.report
    assert "<script>" not in report._repr_html_() and "<b>" not in report._repr_html_()
    assert "\x1b" not in str(report) and "<script>" in str(report)
    assert json.loads(json.dumps(report.to_dict()))["rejected"][0]["line"] == 3


def test_the_command(wh, cli, file, stored, tmp_path):
    path = file("time,S1,S2\n2024-01-15 01:00,10,1\n2024-01-15 02:00,12,1\n=SUM(),22,2\n")
    words = [
        "load",
        path,
        "-w",
        wh.store.folder,
        "--columns",
        "S1=gas",
        "--units",
        "gas=m3",
        "--cumulative",
        "gas",
    ]
    assert "Dry run" in cli(*words, "--dry-run").output
    assert not stored(wh)
    assert cli(*words, "--rejected", path).exit_code == 2
    assert cli(*words, "--rejected", tmp_path / "bad.csv").exit_code == 0
    assert values(stored(wh)) == {"gas": [2]}
    assert ",4,time,'=SUM()," in (tmp_path / "bad.csv").read_text()
    assert (
        "1 new" in cli("load", "-", "-w", wh.store.folder, input="time,S1,S2\n2024-01-15 03:00,15,1\n").output
    )


def test_a_meter_that_joins_a_long_table_is_read_like_the_others(loaded):
    first = pd.DataFrame({"time": TIMES[:3], "meter": "a", "count": [10, 11, 13]})
    rows = loaded((first, {"cumulative": ["count"], "units": {"count": "m³"}}), first.assign(meter="b"))
    assert values(rows) == {"a": [1, 2], "b": [1, 2]}
    assert loaded.report.series["unit"].tolist() == ["m³"]


@pytest.mark.parametrize(("count", "times"), [(24, TIMES[:1]), (100, pd.to_datetime(["2024-01-15"]))])
def test_numbered_meters_are_not_taken_for_the_hours_of_a_day(loaded, count, times):
    assert len(loaded(pd.DataFrame(np.ones((1, count)), times))) == count


def test_meters_known_by_numbers(loaded):
    table = pd.concat(HEAT.assign(meter=number) for number in (17, 4711))
    assert set(loaded(table)) == {"17", "4711"}
    assert set(loaded(HEAT.assign(meter=np.arange(6)))) == {"heat", "meter"}


def test_a_header_outranks_what_another_kind_of_file_taught(loaded, file):
    options = {"timezone": "Asia/Tokyo", "labels": "end"}
    first = file("time,heat\n2024-01-15 10:00,1\n2024-01-15 11:00,2\n")
    rows = loaded((first, options), file("Start (UTC),heat\n2024-01-15 02:00,3\n"))
    assert rows == {"heat": [(f"2024-01-15 0{hour}:00", 3600, hour + 1) for hour in range(3)]}


def test_labels_at_the_end_are_suggested_only_on_good_grounds(loaded):
    day = pd.DataFrame({"time": pd.date_range("2024-01-15", periods=100, freq="15min"), "heat": 1.0})
    for frame, suggested in ((day[1:], True), (day, False), (day.assign(heat=day["heat"][1:]), False)):
        loaded(frame)
        assert ("`labels`" in str(loaded.report)) == suggested
