"""Findings and withheld spans in the store, as loads change them."""

import numpy as np
import pandas as pd
import pytest

from forecaster import validation
from forecaster.storage import readings
from forecaster.storage.versions import changes_after, newest_version
from forecaster.validation import rules


def load(wh, name, site, rows, kind=None):
    frame = site.frame()[["time", "heat"]].rename(columns={"heat": name}).iloc[rows]
    interval = "1d" if site.step == 86400 else f"{site.step // 60}min"
    return wh.load(frame, kinds={name: kind} if kind else None, interval=interval)


def state(wh, name):
    found = wh.findings(name).drop(columns=["id", "series"])
    with wh.store.reading() as db:
        valid = db.execute("SELECT epoch(time) FROM valid_readings WHERE series = ? ORDER BY 1", [name])
        return found.sort_values(["start", "check"]).to_dict("records"), valid.fetchall()


def troubled(site):
    """Faults of every kind, of up to 40 days, which may touch and overlap. Returns the rows that arrive."""
    rng, heat = site.rng, site.heat
    present = np.ones(len(heat), bool)
    for kind in rng.integers(0, 9, 12):
        first = rng.integers(0, len(heat))
        rows = slice(first, first + int(np.exp(rng.uniform(0, np.log(40 * site.per_day)))))
        jitter = rng.normal(0, 1, len(heat[rows]))
        present[rows] &= kind != 8
        factor = [0, 0, 0, 0, 1000, 3.6, 0.001, 0.6, 1][kind]
        heat[rows] = heat[rows] * factor + {1: heat[first], 2: jitter, 3: -999}.get(kind, 0)
    return np.flatnonzero(present)


@pytest.mark.parametrize("seed", range(8))
def test_loading_in_pieces_gives_what_loading_at_once_does(wh, simulate, seed):
    site = simulate(days=240, step=[3600, 86400][seed // 6], seed=seed)
    rows = troubled(site)
    kind = [None, "amount", "state"][seed % 3]
    load(wh, "whole", site, rows, kind=kind)
    pieces = np.split(rows, np.sort(site.rng.choice(np.arange(1, len(rows)), 15, replace=False)))
    for number in site.rng.permutation(16) if seed % 2 else range(16):
        load(wh, "pieces", site, pieces[number], kind=kind)
    assert state(wh, "whole")[0]
    assert state(wh, "pieces") == state(wh, "whole")


def test_a_finding_keeps_its_id_while_it_grows_and_changes_verdict(wh, site):
    site.heat[1000:1100] = 0
    load(wh, "heat", site, slice(1010))
    (early,) = wh.findings().itertuples()
    assert (early.severity, early.ongoing, early.withheld) == ("warning", True, False)
    assert load(wh, "heat", site, slice(1010, 1050)).findings == []
    assert len(load(wh, "heat", site, slice(1050, 1200)).findings) == 1
    (late,) = wh.findings().itertuples()
    assert (late.id, late.severity, late.ongoing, late.end) == (early.id, "fault", False, site.stamp(1100))


def test_earlier_versions_keep_what_they_withheld_and_marts_hear_of_the_change(wh, site):
    site.heat[1000:1100] = 0
    before = load(wh, "heat", site, slice(1050)).version
    load(wh, "heat", site, slice(1050, 1200))
    with wh.store.reading() as db:
        assert len(readings.valid(db, [1], version=before)[1]) == 1050
        assert len(readings.valid(db, [1])[1]) == 1100
        assert changes_after(db, before, [1]) == {1: site.time[1000]}


def test_a_new_reading_writes_nothing_about_an_old_fault(wh, site):
    site.heat[1000:1100] = 0
    load(wh, "heat", site, slice(1200))
    version = load(wh, "heat", site, slice(1200, 1201)).version
    wh.validate()
    with wh.store.reading() as db:
        assert newest_version(db) == version
        for table in ("findings", "withheld"):
            assert db.execute(f"SELECT since_version < {version} FROM store.{table}").fetchall() == [(True,)]


def test_true_values_that_come_later_clear_a_finding(wh, simulate):
    site = simulate()
    site.heat[1000:1100] = 0
    load(wh, "heat", site, slice(None))
    load(wh, "heat", simulate(), slice(1000, 1100))
    assert wh.findings().empty
    assert len(wh.sql("FROM valid_readings")) == 2880


def test_a_gap_longer_than_any_window_is_found_and_closed(wh, simulate):
    site = simulate(days=200)
    load(wh, "heat", site, slice(500))
    load(wh, "heat", site, slice(4000, None))
    assert wh.findings()[["check", "start", "end"]].to_numpy().tolist() == [
        ["gap", site.stamp(500), site.stamp(4000)]
    ]
    load(wh, "heat", site, slice(500, 4000))
    assert wh.findings().empty


def test_conflicting_duplicates_are_flagged_once(wh, site):
    frame = site.frame()
    twice = pd.concat([frame, frame[100:102].assign(heat=lambda rows: rows["heat"] + 1)]).sort_values("time")
    wh.load(twice[:500])
    wh.load(twice)
    (found,) = wh.validate().itertuples()
    assert (found.check, found.start, found.end, found.withheld) == (
        "conflict",
        site.stamp(100),
        site.stamp(102),
        False,
    )


def test_a_unit_rules_out_values_even_when_it_is_learnt_later(wh, site):
    frame = site.frame()[["time"]].assign(wind=site.rng.uniform(0, 9, 2880))
    frame.loc[700, "wind"] = -0.5
    wh.load(frame[:2000])
    assert wh.findings().empty
    wh.load(frame[2000:], units={"wind": "m/s"})
    assert wh.findings()[["check", "withheld"]].to_numpy().tolist() == [["impossible", True]]


def test_many_series_are_judged_in_batches(wh, site, monkeypatch):
    monkeypatch.setattr(rules, "ROWS_PER_BATCH", 6000)
    meters = {f"meter_{n}": np.where(np.arange(2880) == 300 * (n + 1), -999, site.heat) for n in range(7)}
    wh.load(site.frame()[["time"]].assign(**meters))
    assert wh.findings()["start"].tolist() == [site.stamp(300 * (n + 1)) for n in range(7)]
    assert validation.series_health(wh.store)["withheld"].tolist() == [1] * 7


def test_real_faults_are_found_and_clean_sets_are_left_alone(wh, real_data):
    for name in ("uiuc_steam", "cambridge_gas_total", "flensburg_heat", "vic_elec"):
        wh.load(real_data / "series" / f"{name}.parquet", columns={"demand": name})
    found = wh.findings().query("withheld")
    hours = (found["end"] - found["start"]) // pd.Timedelta("1h")
    spans = set(zip(found["series"], found["check"], found["start"].dt.strftime("%F"), hours, strict=True))
    assert ("uiuc_steam", "stuck", "2014-10-24", 186) in spans
    assert ("uiuc_steam", "spike", "2015-01-05", 2) in spans
    assert ("cambridge_gas_total", "dropout", "2021-07-03", 96) in spans
    assert hours[found["series"].isin(["flensburg_heat", "vic_elec"])].sum() <= 26
