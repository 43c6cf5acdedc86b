"""A model's steps, numbered without gaps through clock changes."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from forecaster.arrays import Ints
from forecaster.times import HOUR, from_wall, to_wall


@dataclass(frozen=True)
class Grid:
    """Steps of up to an hour all last the same. Longer ones follow the local clock from `day_start`."""

    zone: str
    seconds: int
    day_start: int = 0

    @cached_property
    def _phase(self) -> int:
        """Keeps hours on the local clock's hours in zones such as India's."""
        offset = ZoneInfo(self.zone).utcoffset(datetime(2020, 1, 1))
        return int(offset.total_seconds()) % self.seconds if offset else 0

    def steps_at(self, instants: Ints) -> Ints:
        """The number of the step that holds each instant."""
        if self.seconds <= HOUR:
            return (instants + self._phase) // self.seconds
        return (to_wall(instants, self.zone) - self.day_start * HOUR) // self.seconds

    def step_at(self, instant: int) -> int:
        return int(self.steps_at(np.array([instant]))[0])

    def step_from(self, instant: int) -> int:
        """The number of the first step that starts at or after an instant."""
        return self.step_at(instant - 1) + 1

    def starts(self, steps: Ints) -> Ints:
        if self.seconds <= HOUR:
            return steps * self.seconds - self._phase
        return from_wall(self.clock_times(steps), self.zone)

    def start(self, step: int) -> int:
        return int(self.starts(np.array([step]))[0])

    def edges(self, first: int, end: int) -> Ints:
        """The instants that bound the steps in [first, end): one more than there are steps."""
        return self.starts(np.arange(first, end + 1))

    def clock_times(self, steps: Ints) -> Ints:
        """What the local clock shows when each step starts."""
        if self.seconds <= HOUR:
            return to_wall(self.starts(steps), self.zone)
        return steps * self.seconds + self.day_start * HOUR
