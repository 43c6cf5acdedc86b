"""Calendar dates, with one order of day, month and year for a whole column."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from forecaster.errors import ForecasterError
from forecaster.reading.parsing.headers import words

YEARS = range(1901, 2100)

# How each month's name starts in English and the other languages of western Europe.
_MONTHS = (
    "jan gen ene",
    "feb fev",
    "mar mrz mrt maa",
    "apr avr abr",
    "may mai mei maj mag",
    "jun juin giu",
    "jul juil lug",
    "aug aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez dic des",
)
_WEEKDAY = r"(?:[^\W\d]{2,10}\.?,? +)??"
_NAME = r"[^\W\d]{3,10}\.?"
_FORMS = (
    r"\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}\.?",
    r"\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]",
    rf"\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?{_NAME},?[-/ ]?(?:de )?(?:\d{{4}}|\d\d)",
    rf"{_NAME}[-/ ]\d\d?(?:st|nd|rd|th)?,?[-/ ]\d{{4}}",
    rf"(?:{_NAME}[-/ ]|\d\d?[-/])\d{{4}}$",
    r"\d{4}[-/]\d\d$",
    rf"{_NAME}-\d\d$",
    r"(?:19|20)\d{6}(?=[T ]\d)",
)
_DATE = re.compile(rf"{_WEEKDAY}(?P<date>{'|'.join(_FORMS)})(?!\d)".replace(r"\1", r"\2"))
_EPOCH = date(1970, 1, 1).toordinal()
_ORDERS = ("dmy", "mdy", "ymd")


def split_date(text: str) -> tuple[str, str] | None:
    """The date with which `text` starts, and the rest."""
    match = _DATE.match(text)
    return (match["date"], text[match.end() :].lstrip("T_,:- ")) if match else None


@lru_cache(maxsize=65536)
def day_number(text: str, order: str) -> int | None:
    """Days since 1970. `order` counts only where the spelling leaves it open."""
    fields = _fields(text, order)
    if fields is None:
        return None
    year, month, day = fields
    if len(year) not in (2, 4):
        return None
    full_year = int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900)
    try:
        return date(full_year, int(month), int(day)).toordinal() - _EPOCH if full_year in YEARS else None
    except ValueError:
        return None


def settle_order(dates: Sequence[str], given: str | None, remembered: str | None, where: str) -> str | None:
    """The order in which most of these distinct dates exist. None if their spelling leaves nothing open."""
    unsettled = [text for text in dates if len({day_number(text, order) for order in _ORDERS}) > 1]
    days = {order: [day_number(text, order) for text in unsettled] for order in _ORDERS}
    if (
        given
        and days[given].count(None) > 1
        and (fitting := [one for one in _ORDERS if None not in days[one]])
    ):
        raise ForecasterError(
            f"{where}: {unsettled[days[given].index(None)]!r} is no date in the order {given!r}, "
            f"while all are in the order {fitting[0]!r}. Correct `date_order`."
        )
    if not unsettled or given:
        return given
    _refuse_mixture(dates, unsettled, days, where)
    orders = _likeliest(days, dashed="-" in unsettled[0])
    if all(days[order] == days[orders[0]] for order in orders):
        return orders[0] if len(orders) == 1 else remembered if remembered in orders else None
    if remembered in orders:
        return remembered
    one, other = orders[:2]
    example = next((text for text in unsettled if day_number(text, one) != day_number(text, other)), dates[0])
    raise ForecasterError(
        f"{where}: the date {example!r} can be read with day and month in more than one order, and no "
        "other date tells which. Write the year first, or load with `date_order`: "
        f"{' or '.join(map(repr, orders))}."
    )


def _likeliest(days: dict[str, list[int | None]], dashed: bool) -> list[str]:
    valid = {order: [day for day in found if day is not None] for order, found in days.items()}
    most = max(map(len, valid.values()))
    span = {order: max(found) - min(found) for order, found in valid.items() if len(found) == most}
    year_last = [order for order in span if order != "ymd"]
    if "ymd" not in span or not year_last:
        return list(span)
    # With two-digit years, the wrong end for the year spreads each month over decades.
    shortest = min(span[order] for order in year_last)
    if span["ymd"] < shortest:
        return ["ymd"] if span["ymd"] * 100 < shortest or most > 31 else list(span)
    return list(span) if span["ymd"] == shortest and dashed else year_last


def _refuse_mixture(
    dates: Sequence[str], unsettled: Sequence[str], days: dict[str, list[int | None]], where: str
) -> None:
    """A spreadsheet of another country swaps day and month wherever it can, and leaves the rest as text."""
    pairs = list(zip(unsettled, days["dmy"], days["mdy"], strict=True))
    day_first = [text for text, dmy, mdy in pairs if dmy is not None and mdy is None]
    month_first = [text for text, dmy, mdy in pairs if mdy is not None and dmy is None]
    fixed = sorted(set(dates) - set(unsettled), key=lambda text: day_number(text, "ymd") or 0)
    swappable = [text for text in fixed if re.fullmatch(r"\d{4}-\d\d-(0\d|1[012])", text)]
    both_orders = min(len(day_first), len(month_first)) > len(pairs) / 10 and set(days["ymd"]) == {None}
    half_converted = (
        len(day_first + month_first) == len(pairs)
        and len(swappable) == len(fixed)
        and len({text[:7] for text in swappable}) > len(swappable) / 12 + 2
    )
    if both_orders or half_converted:
        one, other = (day_first[0], month_first[0]) if both_orders else (unsettled[0], swappable[-1])
        raise ForecasterError(
            f"{where}: dates are written in two ways, as {one!r} and {other!r}, so day and month may have "
            "been swapped in some. Export the file again, or give `date_order` to read it as it stands."
        )


def _fields(text: str, order: str) -> tuple[str, str | int, str | int] | None:
    """Year, month and day."""
    numbers = re.findall(r"\d+", text)
    if names := [word for word in words(text) if len(word) > 2]:
        starts = (tuple(month.split()) for month in _MONTHS)
        month = next((number for number, start in enumerate(starts, 1) if names[0].startswith(start)), 0)
        day, year = [1, *numbers][-2:][:: -1 if len(numbers) > 1 and len(numbers[0]) == 4 else 1]
        return str(year), month, str(day)
    if len(numbers) == 1:
        return text[:4], text[4:6], text[6:]
    if len(numbers) == 2:
        return max(numbers, key=len), min(numbers, key=len), 1
    if len(numbers[0]) == 4:
        order = "ymd"
    elif order == "ymd" and len(numbers[2]) == 4:
        return None
    field = dict(zip(order, numbers, strict=True))
    return field["y"], field["m"], field["d"]
