"""What several pages let the user choose: a model with one of its series, and a page of a long list."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

import pandas as pd
from fastapi import Depends, Request
from pydantic import BeforeValidator

from forecaster.marts import Layout, Member
from forecaster.storage.model import Model
from forecaster.storage.series import all_series
from forecaster.warehouse import Warehouse
from forecaster.web.rendering import Served

Value = TypeVar("Value")
# A field that may be left blank.
BlankOr = Annotated[Value | None, BeforeValidator(lambda text: text or None)]


@dataclass(frozen=True)
class Choice:
    models: list[str]
    layout: Layout
    member: Member

    @property
    def model(self) -> Model:
        return self.layout.model

    @property
    def members(self) -> list[str]:
        return [member.name for member in self.layout.members]

    @property
    def series(self) -> str | None:
        """As the verbs take it: only a pattern needs one named."""
        return self.member.name if self.model.is_fleet else None


def choose(warehouse: Warehouse, model: str | None = None, series: str | None = None) -> Choice | None:
    """By default the first model and its first series. None if the warehouse has no model."""
    definitions = warehouse.store.definitions
    names = list(definitions.models)
    if not (model or names):
        return None
    with warehouse.store.reading() as db:
        layout = Layout.resolve(definitions, definitions.model(model or names[0]), all_series(db))
    return Choice(names, layout, layout.member(series) if series else layout.members[0])


def _chosen(
    request: Request, warehouse: Served, model: str | None = None, series: str | None = None
) -> Choice | None:
    request.state.models = list(warehouse.store.definitions.models)  # which the error page then offers
    return choose(warehouse, model, series)


Chosen = Annotated[Choice | None, Depends(_chosen)]


@dataclass(frozen=True)
class Page:
    """`first` is the place of the first of `rows` among all `total`."""

    rows: pd.DataFrame
    number: int
    count: int
    first: int
    total: int

    @classmethod
    def of(cls, frame: pd.DataFrame, number: int, size: int) -> "Page":
        count = max(-(-len(frame) // size), 1)
        number = min(max(number, 1), count)
        first = (number - 1) * size
        return cls(frame.iloc[first : first + size], number, count, first, len(frame))


def matching(frame: pd.DataFrame, search: str, *columns: str) -> pd.DataFrame:
    """The rows in which one of the columns holds the searched text, in any case."""
    holds = [
        frame[name].astype(str).str.contains(search.strip(), case=False, regex=False) for name in columns
    ]
    return frame[pd.concat(holds, axis=1).any(axis=1)]
