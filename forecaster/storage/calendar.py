"""A site's calendar: its weekend, its public holidays and its own days off."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from forecaster.arrays import Bools, Ints
from forecaster.errors import ForecasterError, UnknownNameError

if TYPE_CHECKING:
    from holidays import HolidayBase

_EPOCH = date(1970, 1, 1).toordinal()


def day_of_week(days: Ints) -> Ints:
    """Monday is 0. Days are counted from 1970-01-01, a Thursday."""
    return (days + 3) % 7


@dataclass(frozen=True)
class Calendar:
    """`holidays` is a country, or a country and region such as 'DE-SH'.

    A day off is '2027-05-07', an inclusive range '2027-07-19..2027-08-06', or '12-24' for every year.
    """

    holidays: str | None = None
    days_off: tuple[str, ...] = ()

    def check(self) -> None:
        _holidays_in(self, 2000)

    def is_holiday(self, days: Ints) -> Bools:
        """A public holiday or one of the site's own days off."""
        if not len(days):
            return np.zeros(0, bool)
        first, last = (date.fromordinal(_EPOCH + int(day)).year for day in (days.min(), days.max()))
        return np.isin(days, [day for year in range(first, last + 1) for day in _holidays_in(self, year)])

    def is_weekend(self, days: Ints) -> Bools:
        weekend = _country(self.holidays).weekend if self.holidays else {5, 6}
        return np.array([day in weekend for day in range(7)])[day_of_week(days)]

    def is_day_off(self, days: Ints) -> Bools:
        return self.is_weekend(days) | self.is_holiday(days)


@lru_cache(maxsize=1024)
def _holidays_in(calendar: Calendar, year: int) -> tuple[int, ...]:
    ordinals = [day.toordinal() for day in _country(calendar.holidays, year)] if calendar.holidays else []
    for entry in calendar.days_off:
        ordinals += _own_days(entry, year)
    return tuple(ordinal - _EPOCH for ordinal in ordinals)


@cache
def _country(code: str, year: int | None = None) -> "HolidayBase":
    import holidays

    country, _, region = code.partition("-")
    try:
        return holidays.country_holidays(country.upper(), subdiv=region or None, years=year)
    except NotImplementedError:
        regions = holidays.list_supported_countries(include_aliases=False)
        if country.upper() in regions:
            valid = [country.upper(), *(f"{country.upper()}-{name}" for name in regions[country.upper()])]
            raise UnknownNameError("holiday region", code, valid) from None
        raise ForecasterError(
            f"holidays = {code!r} names no country. Give an ISO code such as 'DE', or 'DE-SH' with a region."
        ) from None


def _own_days(entry: str, year: int) -> range:
    yearly = re.fullmatch(r"\d\d-\d\d", entry) is not None
    if entry == "02-29" and date(year, 12, 31).timetuple().tm_yday == 365:
        return range(0)
    first, _, last = (f"{year:04}-{entry}" if yearly else entry).partition("..")
    try:
        days = range(date.fromisoformat(first).toordinal(), date.fromisoformat(last or first).toordinal() + 1)
    except ValueError:
        days = range(0)
    if not days:
        raise ForecasterError(
            f"days_off has {entry!r}. Write '2027-05-07', '2027-07-19..2027-08-06', "
            "or '12-24' for every year."
        )
    return range(
        max(days.start, date(year, 1, 1).toordinal()), min(days.stop, date(year, 12, 31).toordinal() + 1)
    )
