"""A job's slots: numbered instants, each of which comes exactly once whatever the clock does."""

import re
from dataclasses import dataclass
from datetime import time

import numpy as np

from forecaster.arrays import Ints
from forecaster.marts.grid import Grid
from forecaster.sources.settings import Settings
from forecaster.times import DAY, HOUR, MINUTE, from_wall, to_wall


@dataclass(frozen=True)
class Slots:
    """Up to hourly, slots follow elapsed time. Rarer ones follow the local clock from `at`.

    A time that autumn repeats counts the first time; one that spring skips, when the clock jumps.
    A slot is due `delay` after it. All are in seconds.
    """

    zone: str
    every: int
    at: int = 0
    delay: int = 0

    @classmethod
    def parse(cls, settings: Settings, zone: str) -> "Slots":
        settings.require(every='"1h"')
        every, delay = settings.seconds("every"), settings.seconds("delay")
        if HOUR % every and (DAY % every or every % HOUR):
            raise settings.wrong("every", 'minutes that divide an hour, hours that divide a day, or "1d"')
        if delay >= every:
            raise settings.wrong("delay", "shorter than `every`")
        if "at" in settings.table and every <= HOUR:
            raise settings.wrong("at", 'left out of a job this frequent. To start late, set delay = "5min"')
        return cls(zone, every, _time_of_day(settings), delay)

    def instants(self, numbers: Ints) -> Ints:
        if self.every <= HOUR:
            return Grid(self.zone, self.every).starts(numbers)
        return from_wall(numbers * self.every + self.at, self.zone)

    def instant(self, number: int) -> int:
        return int(self.instants(np.array([number]))[0])

    def latest(self, instant: int) -> int:
        """The number of the last slot at or before an instant."""
        if self.every <= HOUR:
            return Grid(self.zone, self.every).step_at(instant)
        near = (to_wall(np.array([instant]), self.zone)[0] - self.at) // self.every + np.arange(-1, 2)
        return int(near[self.instants(near) <= instant][-1])

    def due(self, now: int) -> int:
        """The newest slot whose round should have started."""
        return self.instant(self.latest(now - self.delay))

    def next_due(self, now: int) -> int:
        """When the next round starts."""
        return self.instant(self.latest(now - self.delay) + 1) + self.delay

    def between(self, earlier: int, later: int) -> Ints:
        return self.instants(np.arange(self.latest(earlier) + 1, self.latest(later - 1) + 1))

    def __str__(self) -> str:
        at = f"{self.at // HOUR:02}:{self.at % HOUR // MINUTE:02}"
        if self.every == DAY:
            return f"daily at {at}"
        if self.every > HOUR:
            return f"every {self.every // HOUR}h from {at}"
        return "hourly" if self.every == HOUR else f"every {self.every // MINUTE}min"


def nearest_origin(grid: Grid, slot: int) -> int:
    """The start of a step that is nearest to a slot: at 05:00, last midnight or the gas day's 06:00."""
    step = grid.step_at(slot)
    before, after = grid.edges(step, step + 1).tolist()
    return int(before if slot - before < after - slot else after)


def _time_of_day(settings: Settings) -> int:
    at = settings.table.get("at", "00:00")
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", f"{at:%H:%M}" if isinstance(at, time) else str(at))
    if not match:
        raise settings.wrong("at", 'a time of day, such as "05:00"')
    return int(match[1]) * HOUR + int(match[2]) * MINUTE
