"""How long each reading lasts, judged from the time stamps around it.

Within a run of equal gaps, a reading lasts until the next. Elsewhere the gap may be an outage, and the
reading keeps the step of those before it. So a length depends on a bounded number of neighbours, which is
what lets a load in pieces agree with a load at once.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forecaster.arrays import Bools, Ints
from forecaster.times import DAY, HOUR, MINUTE, from_wall, to_wall

RUN = 8
WINDOW = 32
NEIGHBOURS = WINDOW + 3 * RUN
# A calendar month as a step. No whole number of days equals it.
MONTH = 2_629_746
LONGEST = 12 * MONTH

_FIRST_RUN = 3
_OUTAGE = 10  # among irregular gaps, one so many times the median
_CHUNK = 100_000


def judge_lengths(stamps: Ints, zone: str, closing: bool, lone: int) -> Ints:
    """For sorted, distinct stamps: starts, or ends if `closing`. `lone` is the step if there is only one."""
    gaps = np.diff(stamps)
    if len(gaps) and gaps[0] < DAY - HOUR and (gaps == gaps[0]).all():
        return np.full(len(stamps), gaps[0])
    if len(gaps) and np.median(gaps[-WINDOW:]) >= DAY - HOUR and not (stamps % DAY).any():
        zone = zone if not (to_wall(stamps, zone) % DAY).any() else "UTC"
    nominal = _nominal(stamps, gaps, zone)
    steps = np.minimum(_steps(nominal), LONGEST) if len(gaps) else np.array([lone])
    # The last step is for the reading with no gap of its own: the last, or the first if stamps are ends.
    steps = np.r_[steps[0], steps[:-1]] if closing else steps
    own = slice(1, None) if closing else slice(-1)
    lengths = elapsed(stamps, steps, zone, closing)
    lengths[own] = np.where(steps[own] >= nominal, gaps, np.minimum(lengths[own], gaps))
    return lengths


def elapsed(stamps: Ints, steps: Ints, zone: str, closing: bool) -> Ints:
    """The seconds in each step, where whole days and months go by the local calendar."""
    lengths = steps.astype(np.int64)
    rows = np.flatnonzero(steps >= DAY)
    rows = rows[(steps[rows] % DAY == 0) | (steps[rows] % MONTH == 0)]
    if len(rows):
        wall, signed = to_wall(stamps[rows], zone), steps[rows] * (-1 if closing else 1)
        other = np.where(signed % MONTH == 0, _months_later(wall, signed // MONTH), wall + signed)
        lengths[rows] = np.abs(from_wall(other, zone) - stamps[rows])
    return lengths


def in_long_run(gaps: Ints) -> Bools:
    starts = np.flatnonzero(np.r_[True, gaps[1:] != gaps[:-1]])[: len(gaps)]
    counts = np.diff(starts, append=len(gaps))
    return np.repeat((counts >= RUN) | ((starts == 0) & (counts >= _FIRST_RUN)), counts)


def snapped(stamps: Ints, usual: int) -> Ints:
    """Stamps that a logger wrote some seconds off a regular grid, put on it. `usual` is a lone one's step."""
    if not (stamps % MINUTE).any():
        return stamps
    gaps = np.diff(np.sort(stamps, kind="stable"))
    gaps = gaps[gaps > 0]
    step = int(np.median(gaps.astype(float))) if len(gaps) > 1 else usual
    if step < 0.8 * MINUTE:
        return stamps
    grid = 5 * MINUTE if step > 4 * MINUTE and abs((step + 150) % 300 - 150) < 45 else MINUTE
    nearest = (stamps + grid // 2) // grid * grid
    near = np.abs(stamps - nearest) <= min(max(step // 10, 15), 59 if grid > MINUTE else 15)
    return np.where(near, nearest, stamps) if near.mean() >= 0.8 else stamps


def _nominal(stamps: Ints, gaps: Ints, zone: str) -> Ints:
    """Gaps as the calendar has them: a day of 23 hours is a day, and February is a month."""
    rows = np.flatnonzero(gaps >= DAY - HOUR)
    if not len(rows):
        return gaps
    before, after = to_wall(stamps[rows], zone), to_wall(stamps[rows + 1], zone)
    months = (_month(after) - _month(before)).astype(np.int64)
    nominal = gaps.copy()
    nominal[rows] = np.where((after - before) % DAY == 0, after - before, gaps[rows])
    monthly = (months > 0) & (
        (_months_later(before, months) == after) | (_months_later(after, -months) == before)
    )
    nominal[rows[monthly]] = months[monthly] * MONTH
    return nominal


def _steps(gaps: Ints) -> Ints:
    """The step in force at each gap, and after the last."""
    settled = np.r_[in_long_run(gaps), False]
    steps: Ints = np.r_[gaps, np.iinfo(np.int64).max]
    rows = np.flatnonzero(~settled)
    last_settled = np.maximum.accumulate(np.where(settled, np.arange(len(steps)), -WINDOW - 1))[rows]
    recent = rows - last_settled <= WINDOW
    step = gaps[np.maximum(last_settled, 0)]
    # Two equal, shorter gaps are the first sign of a finer meter.
    previous = gaps[np.maximum(rows - 1, 0)]
    step = np.where(previous == gaps[np.maximum(rows - 2, 0)], np.minimum(previous, step), step)
    windows = sliding_window_view(gaps, min(WINDOW, len(gaps)))
    for chunk in np.array_split(np.flatnonzero(~recent), len(rows) // _CHUNK + 1):
        step[chunk] = _by_vote(windows[np.maximum(rows[chunk] - WINDOW, 0)], steps[rows[chunk]])
    steps[rows] = step
    return steps


def _by_vote(windows: Ints, gaps: Ints) -> Ints:
    """A gap of which all others are multiples, or a common one of which most are. Else no grid."""
    ordered, size = np.sort(windows, axis=1), windows.shape[1]
    quorum = -(-size // 4)
    common = ordered[:, quorum - 1 :] == ordered[:, : size - quorum + 1]
    step = ordered[np.arange(len(ordered)), common.argmax(axis=1)]
    regular = common.any(axis=1) & ((ordered % step[:, None] == 0).mean(axis=1) > 0.5)
    shortest, median = ordered[:, 0], ordered[:, (size - 1) // 2]
    sparse = (shortest >= 5 * MINUTE) & ~(ordered % shortest[:, None]).any(axis=1)
    irregular = np.where(gaps <= _OUTAGE * median, gaps, median)
    return np.where(sparse, shortest, np.where(regular, step, irregular))


def _month(wall: Ints) -> NDArray[np.datetime64]:
    return wall.astype("datetime64[s]").astype("datetime64[M]")


def _months_later(wall: Ints, months: Ints) -> Ints:
    """The same day and time of another month, or its last day if it has no such day or this is a last day."""
    start, end, other_start, other_end = (
        (_month(wall) + shift).astype("datetime64[s]").astype(np.int64)
        for shift in (0, 1, months, months + 1)
    )
    on_last_day = other_end - DAY + wall % DAY
    return np.where(end - wall <= DAY, on_last_day, np.minimum(other_start + wall - start, on_last_day))
