"""Quantile levels, and the names of their columns."""

from collections.abc import Sequence

from forecaster.errors import ForecasterError

DEFAULT_LEVELS = (0.025, 0.1, 0.5, 0.9, 0.975)
MOST_LEVELS = 199


def checked_levels(levels: Sequence[float] | None) -> tuple[float, ...]:
    """The levels in rising order, each once."""
    if levels is None:
        return DEFAULT_LEVELS
    try:
        checked = tuple(sorted({round(float(level), 8) for level in levels}))
    except (TypeError, ValueError):
        checked = ()
    if not 0 < len(checked) <= MOST_LEVELS or not all(0 < level < 1 for level in checked):
        raise ForecasterError(
            f"quantiles = {levels!r} must be 1 to {MOST_LEVELS} numbers between 0 and 1, "
            "such as [0.1, 0.5, 0.9]."
        )
    return checked


def column_name(level: float) -> str:
    """'p10' for 0.1, and 'p97_5' for 0.975."""
    return "p" + f"{100 * level:.6f}".rstrip("0").rstrip(".").replace(".", "_")
