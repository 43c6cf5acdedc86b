"""Fitting a load's values among a series' stored readings."""

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.loading.intervals.lengths import RUN, elapsed, in_long_run, judge_lengths
from forecaster.loading.intervals.merging import Merged
from forecaster.storage.readings import Readings
from forecaster.times import DAY, HOUR, Duration


def fitted(merged: Merged, stored: Readings, interval: Duration | None) -> tuple[Readings, Readings]:
    """The load's readings, and those stored ones whose length the new stamps show to be another."""
    piece, stamps = merged.pieces[0], merged.stamps
    stated = _stated(merged, interval)
    if stated is not None and stated.all():
        return _readings(stamps, stated, merged.values, piece.closing), Readings.none()
    old = stored.end if piece.closing else stored.time
    lone = DAY if piece.daily else HOUR
    if len(old):
        _refuse_coarser(merged, old)
        lengths, revised = _among_stored(merged, stored, old, lone)
    elif len(stamps) == 1 and piece.closing and not piece.daily:
        raise ForecasterError(
            f"{piece.series!r} has one reading, labelled at its end, so its start is not known. "
            "Give its `interval`."
        )
    else:
        lengths, revised = judge_lengths(stamps, piece.zone, piece.closing, lone), Readings.none()
    lengths = lengths if stated is None else np.where(stated > 0, stated, lengths)
    readings = _readings(stamps, lengths, merged.values, piece.closing)
    return readings, revised[~revised.overlaps(readings)]


def _stated(merged: Merged, interval: Duration | None) -> Ints | None:
    """The lengths that the caller or the source gives, cut where they would overlap."""
    piece, stamps = merged.pieces[0], merged.stamps
    steps = np.full(len(stamps), interval.seconds) if interval else merged.lengths
    if steps is None:
        return None
    lengths = (
        steps.copy()
        if interval and interval.unit != "d"
        else elapsed(stamps, steps, piece.zone, piece.closing)
    )
    own = slice(1, None) if piece.closing else slice(-1)
    lengths[own] = np.minimum(lengths[own], np.diff(stamps))
    return lengths


def _among_stored(merged: Merged, stored: Readings, old: Ints, lone: int) -> tuple[Ints, Readings]:
    piece, stamps = merged.pieces[0], merged.stamps
    everything = np.concatenate([old, stamps]) if stamps[0] > old[-1] else np.union1d(old, stamps)
    before = judge_lengths(old, piece.zone, piece.closing, lone) if len(old) > 1 else stored.seconds
    after = judge_lengths(everything, piece.zone, piece.closing, lone)
    at_old = np.searchsorted(everything, old)
    reloaded = np.isin(old, stamps, assume_unique=True) if stamps[0] <= old[-1] else np.zeros(len(old), bool)
    # A stored length that the stamps alone would not give was stated, and stands.
    guessed = stored.seconds == before if len(old) > 1 else np.isin(stored.seconds, (HOUR, DAY))
    changed = (after[at_old] != before) & (reloaded | guessed) & (len(everything) > 1)
    after[at_old[~changed]] = stored.seconds[~changed]
    rows = changed & ~reloaded
    revised = _readings(old[rows], after[at_old[rows]], stored.value[rows], piece.closing)
    return after[np.searchsorted(everything, stamps)], revised


def _refuse_coarser(merged: Merged, old: Ints) -> None:
    """Hourly values over stored quarter-hours would be taken for corrections of every fourth."""
    stamps, piece = merged.stamps, merged.pieces[0]
    if len(stamps) <= RUN:
        return
    between = np.searchsorted(old, stamps[1:]) > np.searchsorted(old, stamps[:-1], "right")
    clashes = np.flatnonzero(between & in_long_run(np.diff(stamps)))
    if len(clashes) >= RUN:
        raise ForecasterError(
            f"{piece.series!r} has stored readings between those of this load, from "
            f"{piece.spelled(stamps[clashes[0]])} on. If the times are right, give the `interval` of "
            "the new readings: they will replace all that they overlap."
        )


def _readings(stamps: Ints, lengths: Ints, values: Floats, closing: bool) -> Readings:
    return Readings(stamps - lengths if closing else stamps, lengths, values)
