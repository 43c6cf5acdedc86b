"""From local clock times to instants, through the hours that clock changes skip and repeat."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Ints, groups
from forecaster.reading.layout.survey import Survey
from forecaster.reading.table import NO_TIME, Rows, Stamps
from forecaster.times import DAY

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Located:
    """Instants, `NO_TIME` where there is none. Rows that the source does not place in either pass through
    a repeated hour stand in the first, and `later` says how many seconds later the second would be."""

    instants: Ints
    later: Ints | None = None


class LocalTimes:
    """A table's times, of which each series takes its own rows."""

    def __init__(self, stamps: Stamps, zone: tzinfo, closing: bool) -> None:
        self.stamps, self.zone, self.closing = stamps, zone, closing
        self.plain = self._localised(0)
        self.clear = not ((self.plain == NO_TIME) & (stamps.seconds != NO_TIME)).any()

    @cached_property
    def ending(self) -> Ints:
        """Some meters label an end on the clock that ran during the interval: in spring 02:00, not 03:00."""
        return self._localised(1)

    def locate(self, rows: Rows | slice, filled: Bools | None) -> Located:
        """The instants of one series' rows, in the source's order. `filled` are those with values."""
        if self.clear:
            return Located(self.plain[rows])
        wall = self.stamps.seconds[rows]
        plain = self._resolved(wall, self.plain[rows], 0)
        if not self.closing:
            return plain
        ending = self._resolved(wall, self.ending[rows], 1)
        return min(
            plain, ending, key=lambda one: _faults(one.instants[slice(None) if filled is None else filled])
        )

    def describe(self) -> str:
        stamps = self.stamps
        facts = [_ORDER_WORDS[stamps.date_order]] if stamps.date_order else []
        absolute = (stamps.absolute | (stamps.seconds == NO_TIME)).all()
        facts.append("with its own offset" if absolute else f"on the clock of {self.zone}")
        return ", ".join([*facts, f"at each interval's {'end' if self.closing else 'start'}"])

    def _localised(self, shift: int) -> Ints:
        seconds, absolute = self.stamps.seconds, self.stamps.absolute
        if absolute.all():
            return seconds
        return np.where(absolute, seconds, self._instants(seconds, "NaT", shift))

    def _instants(self, wall: Ints, ambiguous: "str | Bools", shift: int) -> Ints:
        index = pd.DatetimeIndex(_moved(wall, -shift).view("datetime64[s]"))
        aware = index.tz_localize(self.zone, ambiguous=ambiguous, nonexistent="NaT")  # type: ignore[arg-type]
        return _moved(aware.tz_convert(None).to_numpy().view(np.int64), shift)

    def _resolved(self, wall: Ints, instants: Ints, shift: int) -> Located:
        known = wall[wall != NO_TIME]
        rows = np.flatnonzero((instants == NO_TIME) & (wall != NO_TIME))[:: -1 if _newest_first(known) else 1]
        nights = (wall[rows] + DAY // 2) // DAY
        rows = rows[np.argsort(nights, kind="stable")]
        first, second = np.sort(
            [self._instants(wall[rows], np.full(len(rows), dst), shift) for dst in (True, False)], 0
        )
        instants, later = instants.copy(), np.zeros(len(wall), np.int64)
        instants[rows] = first
        for _, night in groups(np.sort(nights)):
            delay = (second - first)[night]
            in_second = _second_pass(wall[rows[night]], known) if delay.any() else False
            if in_second is None:
                later[rows[night]] = delay
            else:
                instants[rows[night]] += delay * in_second
        return Located(instants, later if later.any() else None)


def reject_skipped(survey: Survey, columns: list[int], local: LocalTimes, unplaced: Rows) -> None:
    """Of the rows with no instant, list those whose time was read but never came."""
    rows = unplaced[local.stamps.seconds[unplaced] != NO_TIME]
    header = " ".join(survey.headers[at] for at in columns)
    reason = f"a time that clocks skipped in {local.zone} (for a clock that never changes, give `timezone`)"
    survey.table.reject(rows, header, reason, survey.cells(columns, rows))


def _second_pass(times: Ints, everything: Ints) -> Bools | None:
    """Which of the rows in one repeated hour, oldest first, belong to its second pass. None if unknown."""
    order = np.argsort(times, kind="stable")
    first, last = np.searchsorted(times[order], times), np.searchsorted(times[order], times, "right")
    repeated, again = last - first > 1, (np.argsort(order) - first) % 2 == 1
    gone_back = np.maximum.accumulate(np.diff(times, prepend=times[0]) < 0)
    if repeated.any() or gone_back.any():
        return np.where(repeated, again, gone_back)
    if (everything < times[0]).any():
        return np.zeros(len(times), bool)
    return np.ones(len(times), bool) if (everything > times[-1]).any() else None


def _newest_first(wall: Ints) -> bool:
    steps = np.diff(wall)
    return bool((steps < 0).sum() > (steps > 0).sum())


def _faults(instants: Ints) -> int:
    return len(instants) - len(pd.unique(instants[instants != NO_TIME]))


def _moved(seconds: Ints, shift: int) -> Ints:
    return np.where(seconds == NO_TIME, NO_TIME, seconds + shift) if shift else seconds
