"""The part that each column of a table plays."""

from collections.abc import Sequence
from dataclasses import dataclass

from forecaster.errors import ForecasterError, listing
from forecaster.loading.memory import Entry, latest
from forecaster.loading.naming import Wanted
from forecaster.loading.options import Options
from forecaster.reading.layout.groups import find_series_columns, find_unit_column, names_things
from forecaster.reading.layout.survey import Survey
from forecaster.reading.layout.time_columns import TimeColumns, find_time_columns
from forecaster.reading.parsing.headers import key


@dataclass(frozen=True)
class Roles:
    """Positions of columns. `settled` is what later loads of such a table should be told."""

    times: TimeColumns
    naming: list[int]
    unit: int | None
    values: list[int]
    settled: Entry

    def has_unit_beside(self, column: int) -> bool:
        """A column of units speaks for the nearest values, the ones on its left first."""
        unit = self.unit
        return unit is not None and column == min(self.values, key=lambda at: (abs(at - unit), at))

    def describe(self, survey: Survey, loaded: set[int]) -> list[str]:
        facts = [f"series named by {survey.spelled(self.naming)}"] if self.naming else []
        facts += [] if self.unit is None else [f"units from {survey.spelled([self.unit])}"]
        used = {*self.times.start, *self.times.end, *self.naming, self.unit, *loaded, *survey.having("empty")}
        unused = [header for at, header in enumerate(survey.headers) if at not in used]
        return facts + ([f"not loaded: {listing(unused)}"] if unused else [])


def find_roles(survey: Survey, options: Options, wanted: Wanted, alike: Sequence[Entry]) -> Roles:
    """`alike` is what is remembered of tables with the same headers."""
    time_column = options.time_column or latest(alike, "time_column")
    times = find_time_columns(survey, time_column)
    unit = find_unit_column(survey)
    named = latest(alike, "series_column") if options.series_column is None else options.series_column
    if named is None:
        naming = find_series_columns(survey, times, unit)
        named = [survey.headers[at] for at in naming] or None
    else:
        naming = [survey.named(name) for name in named]
    taken = {*times.start, *times.end, *naming, unit}
    free = [at for at in survey.having("number", "empty", "text") if at not in taken]
    values = [at for at in free if wanted.find_column(survey.headers[at])]
    values = values or _value_columns(survey, free, {entry["column"] for entry in alike}, long=bool(naming))
    _refuse_repeated_headers(survey, values)
    return Roles(times, naming, unit, values, {"time_column": time_column, "series_column": named})


def _value_columns(survey: Survey, free: list[int], loaded_before: set[str], long: bool) -> list[int]:
    numeric = [
        at
        for at in free
        if key(survey.headers[at]) in loaded_before
        or (survey.natures[at] == "number" and not names_things(survey, at))
    ]
    # In a long table an empty column of comments would change the name of every series.
    empty = [at for at in free if survey.natures[at] == "empty" and not survey.is_unnamed(at)]
    if values := sorted({*numeric, *([] if long and numeric else empty)}):
        return values
    table = survey.table
    example = f" ({table.place(0, table.columns[free[-1]])})" if free else ""
    raise ForecasterError(
        f"{table.source} has no column of numbers among {listing(survey.headers)}{example}. "
        "Check the export, or name the one that holds the values in `columns`."
    )


def _refuse_repeated_headers(survey: Survey, columns: Sequence[int]) -> None:
    seen: dict[str, int] = {}
    for at in columns:
        if (first := seen.setdefault(key(survey.headers[at]), at)) != at:
            raise ForecasterError(
                f"{survey.table.source} has the columns {survey.spelled([first, at])}, "
                "which would be one series. Rename one."
            )
