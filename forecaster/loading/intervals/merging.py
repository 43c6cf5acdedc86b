"""All that one load holds for a series, in order of time and with one value for each instant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError, listing
from forecaster.loading.intervals.lengths import snapped
from forecaster.loading.pieces import Piece
from forecaster.reading.conversion import convert
from forecaster.reading.table import Rows
from forecaster.storage.readings import Readings

# More differing values than this, and than a fifth of all, are several series and no slip.
_FEW_CONFLICTS = 12


@dataclass(frozen=True)
class Merged:
    """`origins` are positions in the pieces, laid end to end."""

    pieces: Sequence[Piece]
    stamps: Ints
    values: Floats
    lengths: Ints | None
    origins: Rows
    conflicts: Ints
    repeats: int = 0

    def take(self, rows: Rows) -> "Merged":
        lengths = None if self.lengths is None else self.lengths[rows]
        return replace(
            self,
            stamps=self.stamps[rows],
            values=self.values[rows],
            lengths=lengths,
            origins=self.origins[rows],
        )

    def reject(self, rows: Rows, reason: str) -> None:
        origins = np.sort(self.origins[rows])
        for piece in self.pieces:
            own = origins[(origins >= 0) & (origins < len(piece.rows))]
            piece.table.reject(
                piece.rows[own], piece.column, reason, [f"{value:.15g}" for value in piece.values[own]]
            )
            origins = origins - len(piece.rows)


def merge(pieces: Sequence[Piece], unit: str | None, stored: Readings, usual_step: int) -> Merged:
    """Values come in `unit`. Of two that differ for one instant, the later in the source stands."""
    first = pieces[0]
    for option, values in (
        ("labels", {one.closing for one in pieces}),
        ("cumulative", {bool(one.cumulative) for one in pieces}),
    ):
        if len(values) > 1:
            raise ForecasterError(
                f"The sources of {first.series!r} differ in `{option}`. Load them one after another."
            )
    values_of = [convert(one.series, one.values, one.unit, unit) for one in pieces]
    stamps = _joined([_placed(one, values, stored) for one, values in zip(pieces, values_of, strict=True)])
    lengths = None
    if any(one.lengths is not None for one in pieces):
        lengths = _joined(
            [np.zeros_like(one.stamps) if one.lengths is None else one.lengths for one in pieces]
        )
    stamps = snapped(stamps, usual_step)
    merged = Merged(
        pieces,
        stamps,
        _joined(values_of),
        lengths,
        np.arange(len(stamps), dtype=np.int32),
        np.zeros(0, np.int64),
    )
    if (stamps[1:] > stamps[:-1]).all():
        return merged
    return _without_repeats(merged.take(np.argsort(stamps, kind="stable")))


def _without_repeats(merged: Merged) -> Merged:
    last = np.flatnonzero(np.r_[merged.stamps[1:] != merged.stamps[:-1], True])
    standing = np.repeat(merged.values[last], np.diff(last, prepend=-1))
    overruled = np.flatnonzero(~np.isclose(merged.values, standing, rtol=1e-12, atol=0))
    if len(overruled) > max(_FEW_CONFLICTS, len(standing) / 5):
        _refuse_mixture(merged.pieces, merged.stamps[overruled])
    merged.reject(overruled, "a later row gives another value for the same time")
    repeats = len(standing) - len(last) - len(overruled)
    return replace(merged.take(last), conflicts=np.unique(merged.stamps[overruled]), repeats=repeats)


def _refuse_mixture(pieces: Sequence[Piece], conflicts: Ints) -> NoReturn:
    sources = {id(piece.table): piece.table.source for piece in pieces}
    remedy = (
        "Load different meters under different names (`columns`), and corrections afterwards."
        if len(sources) > 1
        else "Name what tells its series apart (`series_column`), or both date and clock (`time_column`)."
    )
    raise ForecasterError(
        f"{pieces[0].series!r} has {len(conflicts):,} values that others for the same time contradict, in "
        f"{listing(sources.values())}, from {pieces[0].spelled(conflicts[0])} on. {remedy}"
    )


def _placed(piece: Piece, values: Floats, stored: Readings) -> Ints:
    """Rows from within a repeated hour are its second pass if the first has gone by with other values."""
    if piece.later is None or not piece.later.any():
        return piece.stamps
    row = np.flatnonzero(piece.later)[0]
    stamp, value = int(piece.stamps[row]), values[row]
    known = dict(
        zip((stored.end if piece.closing else stored.time).tolist(), stored.value.tolist(), strict=True)
    )
    gone_by = max(known, default=0) >= stamp and not np.isclose(known.get(stamp, np.nan), value)
    second_fits = np.isclose(known.get(stamp + int(piece.later[row]), value), value)
    return piece.stamps + piece.later if gone_by and second_fits else piece.stamps


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
