"""What a load would change in one series."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from forecaster.arrays import Bools, Ints
from forecaster.errors import ForecasterError
from forecaster.loading.intervals.fitting import fitted
from forecaster.loading.intervals.merging import Merged, merge
from forecaster.loading.intervals.registers import differenced
from forecaster.loading.memory import remembering
from forecaster.loading.notes import doubts_on, notes_on, notes_on_resets
from forecaster.loading.pieces import Piece
from forecaster.reading.conversion import convert
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series, described
from forecaster.storage.units import kind_of
from forecaster.times import HOUR, Duration


@dataclass(frozen=True)
class Change:
    """`readings` are all that the load holds; `revised` are stored ones that get another length."""

    series: Series
    readings: Readings
    conflicts: Ints
    blanks: int
    notes: list[str]
    revised: Readings = field(default_factory=Readings.none)
    register: Readings = field(default_factory=Readings.none)  # its values that are not stored yet
    withdrawn: Readings = field(default_factory=Readings.none)


def describe(stored: Series, pieces: Sequence[Piece]) -> Series:
    """The series as it will be. It keeps the unit of its first load."""
    series = stored
    for piece in pieces:
        source = described(Series(0, stored.name), piece.unit, piece.kind)
        if piece.cumulative and source.kind not in (None, "amount"):
            raise ForecasterError(
                f"A register counts an amount, such as kWh, but {stored.name!r} is a {source.kind}. "
                "Put its unit right (`units`), or name only the registers in `cumulative`."
            )
        if not (series.unit and source.unit):
            series = described(series, source.unit, source.kind or ("amount" if piece.cumulative else None))
        elif not kind_of(series.unit):
            series = described(series, None, source.kind)
    return replace(series, options=remembering(stored.options, (piece.entry for piece in pieces)))


def plan_change(
    series: Series, pieces: Sequence[Piece], stored: Readings, register: Readings, interval: Duration | None
) -> Change:
    """`stored` and `register` are what the warehouse holds around the load."""
    first = pieces[0]
    # A rate becomes an amount, or the reverse, only once the lengths are known.
    unit = series.unit if not first.unit or kind_of(first.unit) == kind_of(series.unit) else first.unit
    usual_step = int(stored.seconds[-1]) if len(stored) else HOUR
    merged = merge(pieces, unit, register if first.cumulative else stored, usual_step)
    change = Change(
        series, Readings.none(), merged.conflicts, sum(one.blanks for one in pieces), notes_on(series, merged)
    )
    if first.cumulative:
        change = _from_register(change, merged, register, stored)
    else:
        readings, revised = fitted(merged, stored, interval)
        conflicts = readings.time[np.searchsorted(merged.stamps, merged.conflicts)]
        doubts = [] if len(stored) else doubts_on(series, first, readings, interval)
        change = replace(
            change, readings=readings, revised=revised, conflicts=conflicts, notes=change.notes + doubts
        )
    if all(one.unit in (None, series.unit) for one in pieces):
        return change
    readings = change.readings
    readings = replace(
        readings, value=convert(series.name, readings.value, unit, series.unit, readings.seconds)
    )
    return replace(change, readings=_without_rounding(readings, stored) if len(stored) else readings)


def twins(readings: Readings, stored: Readings) -> Readings:
    """For each reading, the stored one that starts with it, or else some other."""
    return stored[np.minimum(np.searchsorted(stored.time, readings.time), len(stored) - 1)]


def is_stored(readings: Readings, stored: Readings) -> Bools:
    if not len(stored):
        return np.zeros(len(readings), bool)
    twin = twins(readings, stored)
    same: Bools = (
        (twin.time == readings.time) & (twin.seconds == readings.seconds) & (twin.value == readings.value)
    )
    return same


def united(one: Readings, other: Readings) -> Readings:
    """The readings of both; those of `one` where both start together."""
    if not len(other):
        return one
    joined = Readings(
        *(np.concatenate(parts) for parts in zip(vars(one).values(), vars(other).values(), strict=True))
    )
    return joined[np.unique(joined.time, return_index=True)[1]]


def _from_register(change: Change, merged: Merged, register: Readings, stored: Readings) -> Change:
    stamps = merged.stamps
    loaded = Readings(stamps, np.zeros_like(stamps), merged.values)
    whole = united(loaded, register)
    result = differenced(whole.time, whole.value)
    merged.reject(np.flatnonzero(np.isin(stamps, result.strays)), "a stray value in a register")
    amounts, before = result.amounts, differenced(register.time, register.value).amounts
    within = (amounts.end >= stamps[0]) & (amounts.time < stamps[-1])
    # What no longer follows from the register goes, as do its values if they were once loaded as they are.
    gone = np.isin(stored.time, before.time) | np.isin(stored.time, stamps[~is_stored(loaded, register)])
    resets = result.resets[(result.resets >= stamps[0]) & (result.resets <= stamps[-1])]
    return replace(
        change,
        readings=amounts[within | ~is_stored(amounts, before)],
        register=loaded[~is_stored(loaded, register)],
        withdrawn=stored[gone & ~stored.overlaps(amounts)],
        notes=change.notes + notes_on_resets(merged.pieces[0], resets),
    )


def _without_rounding(readings: Readings, stored: Readings) -> Readings:
    """The same data in another unit is no correction."""
    twin = twins(readings, stored)
    same = (twin.time == readings.time) & np.isclose(twin.value, readings.value, rtol=1e-12, atol=1e-12)
    return replace(readings, value=np.where(same, twin.value, readings.value))
