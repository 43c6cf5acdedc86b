"""Findings and withheld spans in the store, as loads change them."""

import numpy as np
import pytest

from forecaster import validation
from forecaster.storage import readings
from forecaster.storage.series import all_series, declare
from forecaster.storage.versions import next_version


def store_rows(wh, name, site, rows, **described):
    """What a load does, less the reading of a file."""
    time = site.time[rows]
    with wh.store.writing() as db:
        series = declare(db, all_series(db), name, **described)
        version = next_version(db, "load")
        batch = readings.Readings(time, np.full(len(time), site.step), site.heat[rows])
        added = readings.append(db, version, {series.id: batch})[series.id]
        return validation.check_loaded(wh.store, db, version, {series.id: (added.start, added.end)}, {})


def state(wh, name):
    found = validation.findings(wh.store, name).drop(columns=["id", "series"])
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
    store_rows(wh, "whole", site, rows, kind=kind)
    pieces = np.split(rows, np.sort(site.rng.choice(np.arange(1, len(rows)), 15, replace=False)))
    for number in site.rng.permutation(16) if seed % 2 else range(16):
        store_rows(wh, "pieces", site, pieces[number], kind=kind)
    assert state(wh, "whole")[0]
    assert state(wh, "pieces") == state(wh, "whole")
