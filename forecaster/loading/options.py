"""The options of `load`, checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from forecaster.errors import ForecasterError
from forecaster.reading.hints import Hints, check_choice, zone_of
from forecaster.storage.units import KINDS
from forecaster.times import Duration


@dataclass(frozen=True)
class Options(Hints):
    columns: Mapping[str, str | None] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    time_column: Sequence[str] | None = None
    series_column: Sequence[str] | None = None
    timezone: str | None = None
    labels: str | None = None
    cumulative: bool | Collection[str] | None = None
    interval: Duration | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, given, example in (("units", self.units, "MW"), ("kinds", self.kinds, "rate")):
            if not isinstance(given, Mapping) or not all(isinstance(one, str) for one in given.values()):
                raise ForecasterError(
                    f"{option} = {given!r} does not name its series. Write it as {{'heat': {example!r}}}."
                )
        for kind in self.kinds.values():
            check_choice("kinds", kind, KINDS)
        check_choice("labels", self.labels, ("start", "end"))
        if self.timezone is not None:
            zone_of(self.timezone)
