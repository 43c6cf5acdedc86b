"""A process that carries what it read from one forecast to the next answers as a new one would."""

import shutil

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import forecaster
from forecaster import marts


def from_scratch(wh, tmp_path, **options):
    """In another warehouse, which has the same valid readings and has never made a forecast."""
    shutil.rmtree(tmp_path / "copy", ignore_errors=True)
    with wh.store.lease.alone():
        shutil.copytree(wh.store.folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".lease"))
    with forecaster.open(tmp_path / "copy") as other:
        with other.store.writing() as db:
            marts.tables.drop(db, "m")
        return other.forecast("m", horizon="24h", **options)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_between_rounds(plant, truth, tmp_path, seed):
    random, known = np.random.default_rng(seed), 24 * 70
    wh = plant(truth[:known])

    def somewhere():
        return known - 1 - int(random.choice([0, 3, 30, 900]))

    def new_readings():
        nonlocal known
        first, known = known + random.choice([0, 0, 5]), known + int(random.choice([6, 7, 30]))
        wh.load(truth[first:known])

    def correction():
        row, name = somewhere(), random.choice(["steam", "temperature"])
        changed = truth[row - 2 : row + 1][["time", name]]
        wh.load(changed.assign(**{name: changed[name] + 2}))

    def exclusion():
        start = truth["time"][somewhere()]
        wh.exclude("steam", start=start, end=start + pd.Timedelta(hours=2), note="test")

    def refresh_by_someone_else():
        correction()
        marts.refresh(wh.store, "m")

    def earlier_origin():
        wh.forecast("m", horizon="24h", origin=truth["time"][somewhere()])

    events = [new_readings, new_readings, correction, exclusion, refresh_by_someone_else, earlier_origin]
    for _ in range(2):
        wh.forecast("m", horizon="24h")
    for event in random.permutation(events):
        event()
        options = {"origin": truth["time"][known], "scenario": truth[known:][["time", "temperature"]]}
        carried = wh.forecast("m", horizon="24h", **options)
        assert_frame_equal(carried, from_scratch(wh, tmp_path, **options), check_exact=True)
