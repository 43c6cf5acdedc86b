"""What a memory starts from, so that it need not read it: an extract, or what the last forecast read."""

from dataclasses import dataclass

from forecaster.arrays import Columns, take

EVER = range(-(2**40), 2**40)


@dataclass(frozen=True)
class Recollection:
    """`rows` are all the mart's from `first_step` to their last; `cached` all the cache's for `days`.

    By default both are whole.
    """

    rows: Columns
    cached: Columns
    first_step: int = EVER.start
    days: range = EVER

    def before(self, step: int, day: int) -> "Recollection":
        """What still holds after a change from that step on, which lies in that day."""
        rows = take(self.rows, slice(self.rows["serial_step"].searchsorted(step)))
        cached = self.cached if day >= self.days.stop else take(self.cached, self.cached["serial_day"] < day)
        return Recollection(rows, cached, self.first_step, range(self.days.start, min(self.days.stop, day)))
