"""Making a stored run again, from the data and the definition that it saw."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from forecaster.arrays import Columns, groups
from forecaster.forecasting.assumptions import SOURCES, Assumed
from forecaster.forecasting.extracts import Extract, prior_for, unchanged_since
from forecaster.forecasting.questions import Request
from forecaster.forecasting.runs import Run, read_header, to_frame
from forecaster.forecasting.working import Working, work_on
from forecaster.marts import Layout, Member, tables
from forecaster.marts.rows import history_rows
from forecaster.storage import readings
from forecaster.storage.definitions import Definitions
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import fetch
from forecaster.times import Duration


def replay(store: Store, run: int) -> pd.DataFrame:
    """Compute a stored run again.

    Within one release, later loads and decisions change none of its numbers.
    """
    with store.reading() as db:
        header = read_header(db, run)
    with reworking(store, run) as worked:
        again = Run.of(worked, header["version"], tuple(header["inputs"]["levels"]))
    return to_frame(header["model"], store.zone, [replace(again, number=header["run"])])


@contextmanager
def reworking(store: Store, run: int) -> Iterator[Working]:
    """A stored run with all its parts, on a mart rebuilt in memory."""
    with store.reading() as db:
        header = read_header(db, run)
        definitions = Definitions.parse(json.loads(header["definition"]))
        model, inputs, version = definitions.model(header["model"]), header["inputs"], header["version"]
        catalogue = all_series(db)
        series = [replace(catalogue[name], unit=unit, kind=kind) for name, unit, kind in inputs["series"]]
        targets, drivers = series[: len(model.target)], series[len(model.target) :]
        member = Member(
            header["series"],
            tuple(targets),
            dict(zip(model.drivers, drivers, strict=True)),
            inputs["statistic"],
        )
        layout = Layout(model, definitions.timezone, definitions.calendar, (member,))
        valid = readings.valid(db, [one.id for one in series], version=version)
        prior = prior_for(db, layout, member, version)
        built = tables.is_built(db, layout, member)
        cached = tables.read_cache(db, layout, [member.name]).get(member.name, {}) if built else {}
        cached = unchanged_since(db, layout, member, version, cached)
        stored = fetch(db, "FROM store.run_drivers WHERE run = ? ORDER BY driver, time", [header["run"]])
    rows = history_rows(layout, member, valid)
    by_driver = _assumed(stored)
    assumed = {driver: by_driver[driver] for driver in model.drivers}
    request = Request(Duration.parse(header["horizon"], "horizon"))
    with Extract(layout, version, rows, cached, prior).opened() as memory:
        origin, steps = header["origin"], range(*inputs["steps"])
        # Whatever has been decided since, the newest readings count if they did then.
        real = [(-(2**40), origin)] if inputs["seen_until"] == origin else []
        worked = work_on(layout, member, memory, origin, steps, assumed, request, lambda: real)
        yield replace(worked, reasons=tuple(header["reasons"]))


def _assumed(stored: Columns) -> dict[str, Assumed]:
    sources = np.array([SOURCES.index(source) for source in stored["source"]], np.int64)
    return {
        driver: Assumed(stored["value"][rows], stored["sd"][rows], sources[rows])
        for driver, rows in groups(stored["driver"])
    }
