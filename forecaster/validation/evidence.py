"""A finding beside what was expected, for drawing."""

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.marts import Layout, Member
from forecaster.maths.faults.residuals import usual_range
from forecaster.storage.readings import Readings, current
from forecaster.storage.series import Series, all_series
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR, to_local
from forecaster.validation.deciding import standing_finding
from forecaster.validation.ledger import Finding
from forecaster.validation.scope import scope_of
from forecaster.validation.withholding import inside, withheld_spans

DAYS_COMPARED = 14
Band = tuple[Floats, Floats, Floats]


def evidence(store: Store, finding: int) -> pd.DataFrame:
    """A finding's raw readings and some on either side, with the value expected and its usual range.

    The expectation is that of a model of the series or, without one, the same time of day on the days about.
    """
    with store.reading() as db:
        found = standing_finding(db, finding)
        series = next(one for one in all_series(db).values() if one.id == found.series_id)
        best = _best_model(scope_of(db, store.definitions, series.name, None).layouts, series, found)
        margin = max(2 * DAY, (found.end - found.start) // 2, 10 * min(series.longest, DAY))
        start, end = found.start - margin, found.end + margin
        about = current(db, [series.id], start - DAYS_COMPARED * DAY, end + DAYS_COMPARED * DAY)[series.id]
        withheld = inside(about.time, withheld_spans(db, [series.id])[series.id])
    suspect = inside(about.time, [(found.start, found.end)])
    shown = inside(about.time, [(start, end)])
    readings = about[shown]
    band = _by_model(store, *best, readings) if best and len(readings) else None
    expected, low, high = band or _by_time_of_day(about[~(withheld | suspect)], readings.time)
    columns = {"value": readings.value, "withheld": withheld[shown], "inside": suspect[shown]}
    frame = pd.DataFrame({"time": to_local(readings.time, store.zone), **columns})
    frame.attrs = {"series": series.name, "unit": series.unit, "message": found.message}
    return frame.assign(expected=expected, low=low, high=high)


def _by_model(store: Store, layout: Layout, member: Member, readings: Readings) -> Band | None:
    from forecaster.estimator import past
    from forecaster.forecasting.memories import recall

    try:
        with recall(store, layout.model.name, member.name) as recalled:
            rows = past(recalled.memory, int(readings.time[0]) - DAY, int(readings.end[-1]))
    except ForecasterError:
        return None
    if np.isnan(rows["expected"]).all():
        return None
    steps = np.maximum(rows["time"].searchsorted(readings.time, "right") - 1, 0)
    covered = np.abs(readings.time - rows["time"][steps]) < layout.grid.seconds + HOUR
    hours = layout.grid.seconds / HOUR if member.statistic == "sum" else 1
    scale = np.where(
        covered, (readings.seconds / HOUR if member.targets[0].kind == "amount" else 1) / hours, np.nan
    )
    expected = rows["expected"][steps]
    low, high = usual_range(
        expected, rows["spread"][steps], readings.value[readings.value > -99].min(initial=0) >= 0
    )
    return expected * scale, low * scale, high * scale


def _best_model(layouts: list[Layout], series: Series, found: Finding) -> tuple[Layout, Member] | None:
    """The finding's own model, or else the finest one that averages or adds up this series alone."""
    for layout in sorted(layouts, key=lambda one: (one.model.name != found.model, one.grid.seconds)):
        for member in layout.members:
            comparable = layout.model.name == found.model or member.statistic in ("mean", "sum")
            if member.targets == (series,) and comparable:
                return layout, member
    return None


def _by_time_of_day(sound: Readings, time: Ints) -> Band:
    instants = time[:, None] + np.arange(-DAYS_COMPARED, DAYS_COMPARED + 1) * DAY
    values = np.full(instants.shape, np.nan)
    if len(sound):
        rows = np.maximum(sound.time.searchsorted(instants, "right") - 1, 0)
        covered = (sound.time[rows] <= instants) & (instants < sound.end[rows])
        values[covered] = sound.value[rows[covered]]
    values.sort()
    last = np.maximum(np.isfinite(values).sum(axis=1) - 1, 0)
    middle, low, high = (
        values[np.arange(len(time)), np.rint(last * share).astype(int)] for share in (0.5, 0.1, 0.9)
    )
    return middle, low, high
