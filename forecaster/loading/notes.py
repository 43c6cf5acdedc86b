"""Remarks on a series for the report of a load."""

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.loading.intervals.merging import Merged
from forecaster.loading.intervals.registers import looks_cumulative
from forecaster.loading.pieces import Piece
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series
from forecaster.times import DAY, HOUR, MINUTE, Duration, to_stamp


def notes_on(series: Series, merged: Merged) -> list[str]:
    units = sorted({piece.unit for piece in merged.pieces if piece.unit and piece.unit != series.unit})
    notes = [f"converted from {unit} to {series.unit}" for unit in units]
    if merged.repeats:
        notes.append(f"{merged.repeats:,} repeated value{'s' * (merged.repeats > 1)} stored once")
    if merged.pieces[0].cumulative:
        notes.append(f"a register that goes {_climb(merged.values)}; its differences are stored")
    return [f"{series.name}: {note}." for note in notes]


def notes_on_resets(piece: Piece, resets: Ints) -> list[str]:
    if not len(resets):
        return []
    return [
        f"{piece.series}: the register started anew {len(resets)} time{'s' * (len(resets) > 1)}, first at "
        f"{piece.spelled(resets[0])}. What was used in the interval before is not known."
    ]


def doubts_on(series: Series, piece: Piece, readings: Readings, interval: Duration | None) -> list[str]:
    """Signs, in a series' first load, of an option left out."""
    doubts = []
    if piece.cumulative is None and series.kind in (None, "amount") and looks_cumulative(readings.value):
        doubt = f"{series.name!r} climbs {_climb(readings.value)} like a meter's register"
        # Totals of an amount are taken on trust, so they must not come from a register.
        if series.kind and not piece.kind:
            raise ForecasterError(
                f"{doubt}. If it is one, give `cumulative`; if not, give its kind (`kinds`)."
            )
        doubts.append(f"{doubt}. If it is one, load it with `cumulative`.")
    if piece.lengths is not None:
        return doubts
    if len(readings) == 1 and not interval and not piece.daily:
        doubts.append("A series' only reading counts as an hour long until the next one shows its length.")
    if "labels" not in piece.entry and _starts_one_step_late(piece, readings):
        doubts.append(
            f"The times in {piece.table.source} start one interval after midnight. "
            "If they are the ends of intervals, load it with `labels` = 'end'."
        )
    return doubts


def _starts_one_step_late(piece: Piece, readings: Readings) -> bool:
    """Whether a whole day's table starts at 00:15, and not just because its first cell is blank or in UTC."""
    start, step = int(readings.time[0]), int(readings.seconds[0])
    at_an_edge = piece.rows[np.argmin(piece.stamps)] in (0, len(piece.table.lines) - 1)
    if not (at_an_edge and start % DAY and len(readings) * step >= DAY > step):
        return False
    local = to_stamp(start, piece.zone)
    return local.hour * HOUR + local.minute * MINUTE == step


def _climb(values: Floats) -> str:
    return f"from {values[0]:,.15g} to {values[-1]:,.15g}"
