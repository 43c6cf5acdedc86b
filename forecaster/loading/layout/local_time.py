"""From local clock times to instants, through the hours that clock changes skip and repeat."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Ints, groups
from forecaster.loading.table import NO_TIME, Rows, Stamps
from forecaster.times import DAY, HOUR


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

    @cached_property
    def ending(self) -> Ints:
        """Some meters label an interval's end on the clock that ran during it: 02:00, never 03:00, in spring."""
        return self._localised(1)

    def locate(self, rows: Rows | slice, filled: Bools) -> Located:
        """The instants of one series' rows, in the source's order."""
        wall, instants = self.stamps.seconds[rows], self.plain[rows]
        if not ((instants == NO_TIME) & (wall != NO_TIME)).any():
            return Located(instants)
        choices = [self._resolved(wall, instants, 0)]
        choices += [self._resolved(wall, self.ending[rows], 1)] if self.closing else []
        return min(choices, key=lambda one: _faults(one.instants[filled])) if self.closing else choices[0]

    def _localised(self, shift: int) -> Ints:
        seconds, absolute = self.stamps.seconds, self.stamps.absolute
        if absolute.all():
            return seconds
        return np.where(absolute, seconds, self._instants(seconds, "NaT", shift))

    def _instants(self, wall: Ints, ambiguous: "str | Bools", shift: int) -> Ints:
        index = pd.DatetimeIndex(_moved(wall, -shift).view("datetime64[s]"))
        aware = index.tz_localize(self.zone, ambiguous=ambiguous, nonexistent="NaT")  # type: ignore[arg-type]
        return _moved(aware.values.view(np.int64), shift)

    def _resolved(self, wall: Ints, instants: Ints, shift: int) -> Located:
        unclear = np.flatnonzero((instants == NO_TIME) & (wall != NO_TIME))
        passes = np.sort(
            [self._instants(wall[unclear], np.full(len(unclear), dst), shift) for dst in (True, False)], 0
        )
        repeated = passes[0] != NO_TIME
        unclear, (first, second) = unclear[repeated], passes[:, repeated]
        instants, later = instants.copy(), np.zeros(len(wall), np.int64)
        known = wall[wall != NO_TIME]
        order = np.arange(len(unclear))[:: -1 if _newest_first(known) else 1]
        order = order[np.argsort((wall[unclear[order]] + DAY // 2) // DAY, kind="stable")]
        for _, span in groups((wall[unclear[order]] + DAY // 2) // DAY):
            fold = order[span]
            times = wall[unclear[fold]]
            in_second = _second_pass(times, known)
            instants[unclear[fold]] = (
                first[fold] if in_second is None else np.where(in_second, second[fold], first[fold])
            )
            later[unclear[fold]] = second[fold] - first[fold] if in_second is None else 0
        return Located(instants, later if later.any() else None)


def _second_pass(times: Ints, everything: Ints) -> Bools | None:
    """Which of the rows in one repeated hour, oldest first, belong to its second pass. None if unknown."""
    repeats = pd.Series(times).groupby(times).transform("size").to_numpy() > 1
    gone_back = np.maximum.accumulate(times) > times
    if repeats.any() or gone_back.any():
        again = pd.Series(times).groupby(times).cumcount().to_numpy() % 2 == 1
        return np.where(
            repeats, again, np.maximum.accumulate(gone_back | (again & (np.diff(times, prepend=0) != 0)))
        )
    if ((everything < times[0]) & (everything >= times[0] - 2 * HOUR)).any():
        return np.zeros(len(times), bool)
    if (everything > times[-1]).any():
        return np.full(len(times), not (everything < times[0]).any())
    return None


def _newest_first(wall: Ints) -> bool:
    steps = np.diff(wall)
    return bool((steps < 0).sum() > (steps > 0).sum())


def _faults(instants: Ints) -> int:
    return len(instants) - len(pd.unique(instants[instants != NO_TIME]))


def _moved(seconds: Ints, shift: int) -> Ints:
    return np.where(seconds == NO_TIME, NO_TIME, seconds + shift) if shift else seconds
