"""Which series and models a validation, or a report on one, is about."""

from dataclasses import dataclass, replace

from forecaster.errors import ForecasterError
from forecaster.marts import Layout
from forecaster.storage.definitions import Definitions
from forecaster.storage.series import Series, all_series, pick
from forecaster.storage.tables import Connection


@dataclass(frozen=True)
class Scope:
    """`layouts` keep only the members that read one of `series`. `broken` has why a model cannot be built."""

    series: dict[str, Series]
    layouts: list[Layout]
    broken: dict[str, str]


def scope_of(db: Connection, definitions: Definitions, series: str | None, model: str | None) -> Scope:
    catalogue = all_series(db)
    chosen = catalogue if series is None else {series: pick(catalogue, series)}
    layouts, broken = [], {}
    for defined in definitions.models.values() if model is None else [definitions.model(model)]:
        try:
            layout = Layout.resolve(definitions, defined, catalogue)
        except ForecasterError as error:
            broken[defined.name] = str(error)
            continue
        if members := tuple(one for one in layout.members if any(part.name in chosen for part in one.series)):
            layouts.append(replace(layout, members=members))
    if model is not None:
        read = {part.name for layout in layouts for one in layout.members for part in one.series}
        chosen = {name: one for name, one in chosen.items() if name in read}
    return Scope(chosen, layouts, broken if series is None else {})
