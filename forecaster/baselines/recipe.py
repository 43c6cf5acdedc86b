"""All that a user chose for a baseline."""

import json
from dataclasses import asdict, dataclass, field, replace

from forecaster.baselines.doubts import Correlation, Doubt
from forecaster.baselines.periods import Event, Period

FUELS = ("electricity", "gas")


@dataclass(frozen=True)
class Recipe:
    """`drivers` are series; `doubts` may add inputs that were never measured. `since` is a day's number."""

    name: str
    period: Period
    drivers: tuple[str, ...]
    doubts: dict[str, Doubt] = field(default_factory=dict)
    correlations: tuple[Correlation, ...] = ()
    exclude: tuple[Event, ...] = ()
    since: int | None = None
    day_start: int = 0
    sufficiency: bool = True
    seed: int = 0

    @property
    def inputs(self) -> list[str]:
        return [*self.drivers, *(name for name in self.doubts if name not in self.drivers)]

    def plain(self, period: Period) -> "Recipe":
        """For a placebo test: another period, with every input taken as it was read."""
        return replace(self, period=period, doubts={}, correlations=(), since=None)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        table = json.loads(text)
        parts = {
            "period": Period(**table["period"]),
            "drivers": tuple(table["drivers"]),
            "doubts": {name: Doubt(**doubt) for name, doubt in table["doubts"].items()},
            "correlations": tuple(map(tuple, table["correlations"])),
            "exclude": tuple(Event(**event) for event in table["exclude"]),
        }
        return cls(**table | parts)
