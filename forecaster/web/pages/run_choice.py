"""Which run the forecast page shows, and the ways from it to others."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.resources import sql_text
from forecaster.storage.model import Model
from forecaster.times import DAY, HOUR, Duration
from forecaster.warehouse import Warehouse
from forecaster.web.choices import Choice
from forecaster.web.rendering import link

HORIZONS = {"day": "24h", "week": "7d", "month": "31d"}
LISTED_EITHER_SIDE = 30


@dataclass(frozen=True)
class Runs:
    """A series' runs that look equally far `ahead`, the oldest first, and the place of the one shown."""

    ahead: str
    table: pd.DataFrame
    place: int

    @classmethod
    def find(
        cls, warehouse: Warehouse, choice: Choice, ahead: str | None, run: int | None, day: date | None
    ) -> "Runs":
        """The run named, else the last one by the end of `day`, else the published one, else the newest."""
        table = warehouse.sql(
            sql_text("web/past_runs"), {"model": choice.model.name, "series": choice.member.name}
        )
        aheads = table["horizon"].map({horizon: _ahead_of(horizon) for horizon in table["horizon"].unique()})
        if run is not None and run not in table["run"].array:
            raise ForecasterError(
                f"{choice.model.name!r} has no run {run} of {choice.member.name!r}. Choose another."
            )
        if run is None and day is None:
            published = warehouse.published(choice.model.name, series=choice.series)
            run = int(published["run"].iloc[0]) if len(published) else None
        ahead = ahead or next(iter(aheads[table["run"] == run]), usual_ahead(choice.model))
        table = table[aheads == ahead].reset_index(drop=True)
        if day and len(table):
            return cls(ahead, table, max(int((table["origin"].dt.date <= day).sum()) - 1, 0))
        return cls(ahead, table, next(iter(table.index[table["run"] == run]), len(table) - 1))

    def beside(self, places: int = 0) -> pd.Series | None:
        """The run so many places later than the one shown."""
        place = self.place + places
        return self.table.iloc[place] if 0 <= place < len(self.table) else None

    def options(self) -> list[tuple[int, str]]:
        near = self.table.iloc[max(self.place - LISTED_EITHER_SIDE, 0) : self.place + LISTED_EITHER_SIDE]
        labels = near["origin"].dt.strftime("%d %b %Y, %H:%M") + " · run " + near["run"].astype(str)
        return list(zip(near["run"], labels, strict=True))[::-1]


def ahead_links(warehouse: Warehouse, choice: Choice) -> dict[str, str]:
    """For each length ahead, the model of the same target whose step suits it, or else this model."""
    models = [choice.model, *warehouse.store.definitions.models.values()]
    suited = {usual_ahead(one): one for one in reversed(models) if one.target == choice.model.target}
    return {
        ahead: link(
            "/forecast", model=suited.get(ahead, choice.model).name, series=choice.series, ahead=ahead
        )
        for ahead in HORIZONS
    }


def usual_ahead(model: Model) -> str:
    return "day" if model.step.seconds < HOUR else "week" if model.step.seconds < DAY else "month"


def _ahead_of(horizon: str) -> str:
    days = Duration.parse(horizon, "horizon").seconds / DAY
    return "day" if days <= 3 else "week" if days <= 14 else "month"
