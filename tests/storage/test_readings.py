import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecaster
from forecaster.storage import readings, series, versions
from forecaster.storage.readings import Readings

BATCH = st.tuples(
    st.integers(0, 12), st.sampled_from([1, 2, 4]), st.lists(st.integers(0, 2), min_size=1, max_size=6)
)


def add(wh, first, seconds, values):
    batch = Readings(
        first + seconds * np.arange(len(values)), np.full(len(values), seconds), np.array(values, float)
    )
    with wh.store.writing() as db:
        one = series.declare(db, series.all_series(db), "heat")
        version = versions.next_version(db, "load")
        return version, readings.append(db, version, {one.id: batch})[one.id]


@given(st.lists(BATCH, min_size=1, max_size=5))
def test_every_version_holds_what_a_list_of_intervals_held(tmp_path_factory, batches):
    with forecaster.create(tmp_path_factory.mktemp("wh"), timezone="UTC") as wh:
        held, states = [], {}
        for first, seconds, values in batches:
            for number, value in enumerate(values):
                start = first + number * seconds
                held = [one for one in held if one[0] + one[1] <= start or one[0] >= start + seconds]
                held.append((start, seconds, value))
            states[add(wh, first, seconds, values)[0]] = sorted(held)
        with wh.store.reading() as db:
            for version, state in states.items():
                found = readings.valid(db, [1], version=version)[1]
                assert list(zip(found.time, found.seconds, found.value, strict=True)) == state


def test_a_correction_keeps_the_old_reading_and_a_repeat_adds_nothing(wh):
    add(wh, 0, 60, [1, 2, 3])
    _, outcome = add(wh, 60, 60, [2, 9, 4])
    assert (outcome.new, outcome.corrected, outcome.unchanged) == (1, 1, 1)
    with wh.store.reading() as db:
        stored = db.execute("SELECT value, superseded_by FROM readings ORDER BY time, version").fetchall()
    assert stored == [(1, None), (2, None), (3, 2), (9, None), (4, None)]


def test_a_transaction_that_fails_leaves_nothing(wh):
    with pytest.raises(KeyboardInterrupt), wh.store.writing():
        add(wh, 0, 60, [1, 2, 3])
        raise KeyboardInterrupt
    with wh.store.reading() as db:
        assert (series.all_series(db), versions.newest_version(db)) == ({}, 0)


@pytest.mark.parametrize(
    ("unit", "kind"),
    [("mw", "rate"), ("KWH", "amount"), ("Nm3/h", "rate"), ("degC", "state"), ("widgets", None)],
)
def test_a_known_unit_implies_the_kind(unit, kind):
    assert series.described(series.Series(1, "x"), unit, None).kind == kind


def test_a_kind_that_contradicts_the_unit_is_refused():
    with pytest.raises(forecaster.ForecasterError, match="'kWh' is of kind 'amount'"):
        series.described(series.Series(1, "x", "kWh"), None, "rate")
