"""Accepting, rejecting, excluding, correcting and undoing."""

import numpy as np
import pytest

from forecaster import marts
from forecaster.errors import ForecasterError


@pytest.fixture
def plant(wh, site):
    """Finding 1 is a dropout and 2 a spike, both withheld; 3 is a flagged, ongoing dropout."""
    site.heat[500:520] = site.heat[1990:2100] = 0
    site.heat[1000] *= 8
    wh.load(site.frame()[:2000])
    assert wh.findings()["check"].tolist() == ["dropout", "spike", "dropout"]
    return wh


def missing(wh, site, until=2000):
    valid = wh.sql("SELECT epoch(time) AS time FROM valid_readings WHERE series = 'heat'")["time"]
    return np.flatnonzero(~np.isin(site.time[:until], valid)).tolist()


def value_at(wh, site, row):
    query = f"SELECT value FROM valid_readings WHERE series = 'heat' AND epoch(time) = {site.time[row]}"
    return wh.sql(query)["value"].tolist()


AT_FIRST = [*range(500, 520), 1000]


def test_rejecting_keeps_the_readings_through_later_validation(plant, site):
    decision = plant.reject(1, "the plant was down")
    plant.load(site.frame()[510:511].assign(heat=0.01))
    assert plant.validate().set_index("id").loc[1, ["status", "withheld"]].tolist() == ["rejected", False]
    assert missing(plant, site) == [1000]
    plant.undo(decision)
    assert missing(plant, site) == AT_FIRST


def test_a_decision_follows_a_finding_that_is_still_growing(plant, site):
    plant.accept(3)
    plant.load(site.frame()[2000:2050])
    assert missing(plant, site, 2050) == [*AT_FIRST, *range(1990, 2050)]
    plant.reject(3)
    plant.load(site.frame()[2050:])
    assert missing(plant, site, 2880) == AT_FIRST


def test_undoing_the_newer_of_two_decisions_restores_the_older(plant):
    plant.accept(3)
    plant.undo(plant.reject(3))
    assert plant.findings()["status"].tolist() == ["open", "open", "accepted"]
    assert plant.decisions()["undone"].isna().tolist() == [True, False]


def test_an_accepted_finding_stands_until_that_is_undone(plant, site, simulate):
    decision = plant.accept(1)
    plant.load(simulate().frame()[500:520])
    assert missing(plant, site) == AT_FIRST
    plant.undo(decision)
    assert missing(plant, site) == [1000]


def test_accepting_a_gap_does_not_withhold_what_fills_it(wh, site):
    wh.load(site.frame().drop(range(100, 110)))
    wh.accept(1)
    wh.load(site.frame())
    assert missing(wh, site) == []


def test_an_exclusion_covers_readings_that_come_later(plant, site):
    decision = plant.exclude("heat", site.stamp(510), site.stamp(530), "meter swapped")
    plant.exclude("heat", site.stamp(2500), site.stamp(2502), "planned test")
    plant.load(site.frame())
    assert missing(plant, site, 2880) == [*range(500, 530), 1000, *range(1990, 2100), 2500, 2501]
    plant.undo(decision)
    assert missing(plant, site, 1500) == AT_FIRST


def test_a_correction_supersedes_and_outlasts_the_same_file(plant, site):
    decision = plant.correct("heat", site.stamp(1000), 222.5, "from the log book")
    assert plant.load(site.frame()[:2000]).version is None
    assert value_at(plant, site, 1000) == [222.5]
    assert "spike" not in plant.findings()["check"].tolist()
    raw = plant.sql(
        f"FROM readings WHERE series = 'heat' AND epoch(time) = {site.time[1000]} ORDER BY version"
    )
    assert raw["value"].tolist() == [site.heat[1000], 222.5]
    assert plant.decisions().loc[0, ["action", "value", "replaced"]].tolist() == [
        "correct",
        222.5,
        site.heat[1000],
    ]
    plant.undo(decision)
    assert missing(plant, site) == AT_FIRST


def test_a_corrected_value_is_valid_whatever_the_checks_think_but_its_successor_is_not(plant, site):
    plant.correct("heat", site.stamp(1000), 5000)
    assert value_at(plant, site, 1000) == [5000]
    plant.load(site.frame()[1000:1001].assign(heat=-999))
    assert value_at(plant, site, 1000) == []


def test_a_correction_in_an_exclusion_shields_no_later_value(plant, site):
    plant.exclude("heat", site.stamp(100), site.stamp(110), "test run")
    plant.correct("heat", site.stamp(105), site.heat[105] + 1)
    assert value_at(plant, site, 105) == [site.heat[105] + 1]
    plant.load(site.frame()[105:106].assign(heat=site.heat[105] + 2))
    assert value_at(plant, site, 105) == []


def test_two_corrections_of_a_reading_are_undone_newest_first(plant, site):
    first, second = (plant.correct("heat", site.stamp(50), value) for value in (201, 202))
    with pytest.raises(ForecasterError, match=f"Decision {second} corrected the same reading"):
        plant.undo(first)
    assert value_at(plant, site, 50) == [202]
    plant.undo(second)
    plant.undo(first)
    assert value_at(plant, site, 50) == [site.heat[50]]


def test_marts_follow(plant):
    def known_steps():
        with marts.fresh(plant.store, "hourly") as (db, mart):
            return db.execute(f"SELECT count(target) FROM {mart.layout.table}").fetchall()[0][0]

    plant.define("hourly", target="heat", step="1h")
    before = known_steps()
    decision = plant.reject(1)
    assert known_steps() == before + 20
    plant.undo(decision)
    assert known_steps() == before


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda wh: wh.accept(99), "no finding 99"),
        (lambda wh: wh.reject("1"), "finding = '1' must be"),
        (lambda wh: wh.undo(1), "no decision 1"),
        (lambda wh: wh.exclude("heet", "2025-02-01", "2025-02-02", "x"), "Did you mean 'heat'"),
        (lambda wh: wh.exclude("heat", "2025-02-02", "2025-02-01", "x"), "must be after"),
        (lambda wh: wh.exclude("heat", "2025-02-01", "2025-02-02", " "), "say why"),
        (lambda wh: wh.correct("heat", "2025-02-01 06:10", 1), "covers it starts at 2025-02-01 06:00"),
        (lambda wh: wh.correct("heat", "2020-02-01", 1), "No reading of 'heat' starts"),
        (lambda wh: wh.correct("heat", "2025-02-01", np.nan), "not a finite number"),
    ],
)
def test_bad_requests_say_why_and_log_nothing(plant, act, message):
    with pytest.raises(ForecasterError, match=message):
        act(plant)
    assert plant.decisions().empty
