"""Cumulative registers: the amount used between each two of their values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Floats, Ints
from forecaster.loading.intervals.lengths import WINDOW
from forecaster.storage.readings import Readings

_PLAUSIBLE = 3  # times the fastest recent use
_LONGEST = 2**31 - 1


@dataclass(frozen=True)
class Differenced:
    """The amounts; the instants of stray values; and those at which a reset left an amount unknown."""

    amounts: Readings
    strays: Ints
    resets: Ints


def differenced(stamps: Ints, register: Floats) -> Differenced:
    """A fall in the last values yields nothing until a later value shows whether it was a reset."""
    stray = _strays(register)
    times, values = stamps[~stray], register[~stray]
    end = _undecided_from(values)
    times, values = times[:end], values[:end]
    seconds, amounts = np.diff(times), np.diff(values)
    fell = np.flatnonzero(amounts < 0)
    if len(fell):
        fastest = pd.Series(amounts.clip(0) / seconds).rolling(WINDOW, 1).max().to_numpy()
        amounts[fell] = _after_fall(
            values[fell], values[fell + 1], _PLAUSIBLE * fastest[fell] * seconds[fell]
        )
    known = np.isfinite(amounts) & (seconds <= _LONGEST)
    # The difference of two large numbers carries their rounding error.
    scale = 10.0 ** (12 - np.ceil(np.log10(np.maximum(np.abs(values[:-1]), np.abs(values[1:])).clip(1))))
    readings = Readings(times[:-1], seconds, np.round(amounts * scale) / scale)
    return Differenced(readings[known], stamps[stray], times[1:][~known])


def looks_cumulative(values: Floats) -> bool:
    """Whether values, in order of time, climb as only a register does."""
    rises = np.diff(values)
    climbs = rises[rises > 0]
    if len(climbs) < 50 or (rises < 0).sum() > len(climbs) / 100:
        return False
    # A smooth ramp is no meter's work.
    return bool(np.median(np.abs(np.diff(climbs))) > 0.05 * np.median(climbs))


def _strays(register: Floats) -> Bools:
    """Zeros and single values after which the register carries on from where it was."""
    counted = pd.Series(register).where(register != 0)
    stray: Bools = (register == 0) & (counted.bfill() >= counted.ffill()).to_numpy()
    if len(nonzero := np.flatnonzero(register)) > 2 and register[0] == 0:
        first, rest = register[nonzero[0]], np.diff(register[nonzero[:WINDOW]])
        stray[: nonzero[0]] = 0 < 100 * rest.max() < first
    for sign in (1, -1):  # dips, then peaks
        rows = np.flatnonzero(~stray)
        before, here, after = register[rows[:-2]], register[rows[1:-1]], register[rows[2:]]
        odd = (after >= before) & (here < before if sign > 0 else here > after)
        if sign < 0:  # a small register that starts again each day has its peaks by right
            odd &= here - before > 100 * (after - before)
            odd &= before > 0
        stray[rows[1:-1][odd]] = True
    return stray


def _undecided_from(values: Floats) -> int:
    counted = np.flatnonzero(values)
    if len(counted) and counted[-1] < len(values) - 1:
        return int(counted[-1]) + 1
    return len(values) - int(len(values) > 1 and values[-1] < values[-2])


def _after_fall(before: Floats, after: Floats, plausible: Floats) -> Floats:
    """The amount if the register rolled over, or was reset and counted on from zero; else NaN."""
    digits = 10.0 ** np.ceil(np.log10(before.clip(1) * (1 + 1e-12)))
    rolled = digits - before + after
    rolled_over = (before > 0.9 * digits) & (rolled <= np.maximum(plausible, digits / 10_000))
    return np.where(rolled_over, rolled, np.where((after > 0) & (after <= plausible), after, np.nan))
