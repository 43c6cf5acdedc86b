"""What a load would change in one series."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from forecaster.arrays import Bools, Ints
from forecaster.errors import ForecasterError
from forecaster.loading.intervals.conversion import convert
from forecaster.loading.intervals.fitting import fitted
from forecaster.loading.intervals.merging import Merged, merge
from forecaster.loading.intervals.registers import differenced, looks_cumulative
from forecaster.loading.memory import remembering
from forecaster.loading.pieces import Piece
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series, described
from forecaster.storage.units import kind_of
from forecaster.times import DAY, HOUR, Duration, to_text, to_wall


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


def describe(stored: Series, pieces: Sequence[Piece]) -> Series:
    """The series as it will be. It keeps the unit of its first load."""
    series = stored
    for piece in pieces:
        source = described(Series(0, stored.name), piece.unit, piece.kind)
        if piece.cumulative and source.kind not in (None, "amount"):
            raise ForecasterError(
                f"A register counts an amount, such as kWh, but {stored.name!r} is given as a {source.kind}"
                f"{f' in {source.unit}' if source.unit else ''}. Put `units` or `kinds` right, or leave out `cumulative`."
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
        series, Readings.none(), merged.conflicts, sum(one.blanks for one in pieces), _notes(series, merged)
    )
    if first.cumulative:
        change = _from_register(change, merged, register)
    else:
        readings, revised = fitted(merged, stored, interval)
        conflicts = readings.time[np.searchsorted(merged.stamps, merged.conflicts)]
        change = replace(change, readings=readings, revised=revised, conflicts=conflicts)
        change.notes.extend(_doubts(series, first, readings) if not len(stored) else ())
    values = convert(series.name, change.readings.value, unit, series.unit, change.readings.seconds)
    if not np.isfinite(values).all():
        raise ForecasterError(
            f"{series.name!r} has values too large to compute with. Check the source and its unit."
        )
    readings = replace(change.readings, value=values)
    if len(stored) and any(one.unit not in (None, series.unit) for one in pieces):
        readings = _without_rounding(readings, stored)
    return replace(change, readings=readings)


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


def _from_register(change: Change, merged: Merged, stored: Readings) -> Change:
    stamps = merged.stamps
    loaded = Readings(stamps, np.zeros_like(stamps), merged.values)
    whole = united(loaded, stored)
    result = differenced(whole.time, whole.value)
    merged.reject(
        np.flatnonzero(np.isin(stamps, result.strays)), "a stray value: the register carries on without it"
    )
    amounts = result.amounts
    known = is_stored(amounts, differenced(stored.time, stored.value).amounts) if len(stored) else False
    touched = (amounts.end >= stamps[0]) & (amounts.time < stamps[-1])
    if len(resets := result.resets[result.resets >= stamps[0]]):
        change.notes.append(
            f"{change.series.name}: the register was reset {len(resets)} time{'s' * (len(resets) > 1)}, first at "
            f"{to_text(resets[0], merged.pieces[0].zone)}. What was used in such an interval is not known."
        )
    return replace(
        change, readings=amounts[touched | np.logical_not(known)], register=loaded[~is_stored(loaded, stored)]
    )


def _without_rounding(readings: Readings, stored: Readings) -> Readings:
    """The same data in another unit is no correction."""
    twin = twins(readings, stored)
    same = (twin.time == readings.time) & np.isclose(twin.value, readings.value, rtol=1e-12, atol=1e-12)
    return replace(readings, value=np.where(same, twin.value, readings.value))


def _notes(series: Series, merged: Merged) -> list[str]:
    notes = [f"converted from {unit}" for unit in {one.unit for one in merged.pieces} - {None, series.unit}]
    if merged.repeats:
        notes.append(f"{merged.repeats:,} repeated value{'s' * (merged.repeats > 1)} stored once")
    if merged.pieces[0].cumulative:
        notes.append(
            f"a register, from {merged.values[0]:,.15g} to {merged.values[-1]:,.15g}; its differences are stored"
        )
    return [f"{series.name}: {note}." for note in notes]


def _doubts(series: Series, piece: Piece, readings: Readings) -> list[str]:
    """Signs, in a series' first load, of an option left out."""
    doubts = []
    if piece.cumulative is None and series.kind in (None, "amount") and looks_cumulative(readings.value):
        doubt = f"{series.name!r} climbs from {readings.value[0]:,.15g} to {readings.value[-1]:,.15g} like a meter's register."
        if series.kind and not piece.kind:
            raise ForecasterError(
                f"{doubt} If it is one, give `cumulative`; if not, give its kind as 'amount' (`kinds`)."
            )
        doubts.append(f"{doubt} If it is one, load it with `cumulative`.")
    step = readings.seconds[0]
    if "labels" not in piece.entry and piece.lengths is None and len(readings) * step >= DAY > step:
        if to_wall(readings.time[:1], piece.zone)[0] % DAY == step:
            doubts.append(
                f"The times in {piece.table.source} start one interval after midnight. "
                "If they are the ends of intervals, load it with `labels` = 'end'."
            )
    return doubts
