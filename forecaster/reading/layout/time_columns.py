"""Which columns tell the time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from forecaster.errors import ForecasterError, listing
from forecaster.reading.layout.days import has_clocks
from forecaster.reading.layout.survey import Survey
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.natures import DATED
from forecaster.reading.parsing.numbers import plain_numbers
from forecaster.reading.parsing.stamps import counted_stamps, is_compact

_CALENDAR = [
    frozenset(names.split())
    for names in (
        "year yr jahr annee anno ano jaar",
        "month mo monat mois mese mes maand",
        "day dy tag jour giorno dia dag",
    )
]
_MINUTE = frozenset(["minute", "minutes", "minuto", "minuut"])
_SLOT = headers.HOUR | headers.PERIOD


class NoTimeError(ForecasterError):
    """No column holds dates."""


@dataclass(frozen=True)
class TimeColumns:
    """`date` is one column, or year, month and day. `clock` is none, one, or hour and minute."""

    date: list[int]
    clock: list[int] = field(default_factory=list)
    end_date: list[int] = field(default_factory=list)
    end_clock: list[int] = field(default_factory=list)

    @property
    def start(self) -> list[int]:
        return self.date + self.clock

    @property
    def end(self) -> list[int]:
        return self.end_date + self.end_clock

    def describe(self, survey: Survey) -> str:
        return survey.spelled(self.start) + (f" until {survey.spelled(self.end)}" if self.end else "")


def find_time_columns(survey: Survey, named: Sequence[str] | None) -> TimeColumns:
    if named:
        positions = [survey.named(name) for name in named]
        if len(positions) == 2 and survey.natures[positions[0]] == "clock":
            positions.reverse()
        dates = 3 if len(positions) >= 3 else 1
        return TimeColumns(positions[:dates], positions[dates:])
    dates_found = sorted(survey.having(*DATED), key=lambda at: _rank(survey, at))
    date = dates_found[:1] or _calendar_columns(survey) or _numeric_date(survey)
    clock = _clock_columns(survey, date)
    if survey.saying(headers.END, date + clock):
        return TimeColumns(date, clock)
    ends = [survey.saying(headers.END, survey.having(*natures))[:1] for natures in (DATED, ["clock"])]
    return TimeColumns(date, clock, *ends)


def _rank(survey: Survey, at: int) -> tuple[bool, ...]:
    header = survey.headers[at]
    return (
        headers.says(header, headers.BOOKKEEPING),
        headers.says(header, headers.END),
        not headers.says(header, headers.TIME | headers.START),
        survey.natures[at] != "stamp",
        headers.zone_named(header) is None,
    )


def _clock_columns(survey: Survey, date: list[int]) -> list[int]:
    if clocks := sorted(survey.having("clock"), key=lambda at: _rank(survey, at)):
        return [] if has_clocks(survey.table.columns[date[0]]) else clocks[:1]
    vocabulary = (
        _SLOT | headers.START | headers.END | headers.TIME | {"settlement", "trading", "delivery", "of"}
    )
    numbers = [at for at in survey.having("number") if at not in date]
    slots = [
        at
        for at in survey.saying(_SLOT | {"time"}, numbers)
        if set(headers.words(survey.headers[at])) <= vocabulary
    ]
    if not slots or has_clocks(survey.table.columns[date[0]]):
        return []
    return slots[:1] + [at for at in numbers if headers.is_only(survey.headers[at], _MINUTE)][:1]


def _calendar_columns(survey: Survey) -> list[int]:
    numbers = survey.having("number")
    found = [[at for at in numbers if headers.is_only(survey.headers[at], names)] for names in _CALENDAR]
    return [positions[0] for positions in found] if all(found) else []


def _numeric_date(survey: Survey) -> list[int]:
    """Numbers count as dates where the header says so, or where they can be nothing else."""
    table = survey.table
    for at in sorted(survey.having("number"), key=lambda at: _rank(survey, at)):
        numbers = plain_numbers(table.columns[at])
        named = headers.says(survey.headers[at], headers.TIME | headers.START | headers.END)
        if is_compact(numbers) or (named and counted_stamps(numbers)):
            return [at]
    for at in survey.saying(headers.TIME, survey.having("text", "number", "clock", "empty")):
        raise NoTimeError(
            f"{table.place(0, table.columns[at])} is not a date. "
            "Write dates as '2027-01-31 06:00', or name another `time_column`."
        )
    raise NoTimeError(
        f"{table.source} has no column of dates among {listing(survey.headers)}. "
        "Add one, or name it as `time_column`."
    )
