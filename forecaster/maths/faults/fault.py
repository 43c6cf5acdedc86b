"""What a check reports, and how it words numbers."""

from typing import NamedTuple

HOUR, DAY = 3600, 86400

# Only a fault is withheld.
FAULT, WARNING, NOTICE = "fault", "warning", "notice"


class Fault(NamedTuple):
    """A half-open span in Unix seconds. It is `ongoing` if nothing has been seen to end it."""

    check: str
    severity: str
    start: int
    end: int
    ongoing: bool
    message: str


def quantity(value: float, unit: str = "", figures: int = 15) -> str:
    """A value for people, with four figures at most after its thousands: '0.25 MW', '56,650 kW'."""
    value = float(f"{value:.{figures}g}") + 0.0
    number = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{number} {unit}".rstrip()


def between(low: float, high: float, unit: str = "", figures: int = 15) -> str:
    first, last = quantity(low, "", figures), quantity(high, "", figures)
    return f"{last if first == last else f'{first} to {last}'} {unit}".rstrip()


def duration(seconds: float) -> str:
    if seconds < HOUR:
        return f"{seconds / 60:.3g} min"
    return f"{seconds / HOUR:.3g} h" if seconds < 4 * DAY else f"{round(seconds / DAY, 1):g} days"
