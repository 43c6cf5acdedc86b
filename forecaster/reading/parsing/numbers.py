"""Numbers as people write them, with one decimal mark for a whole column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from forecaster.arrays import Floats
from forecaster.errors import ForecasterError, listing
from forecaster.reading.parsing.headers import known_unit
from forecaster.reading.table import Column, Table

BLANKS = frozenset(
    ["", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "<na>", "-", "--", "–", "—", "\\n"]
)

_NUMBER = re.compile(r"([(+-]?) ?([.,]?\d[\d.,' ]*?)(e[+-]?\d+)?([)-]?) ?([^\d\s.,'()+-]\S*)?", re.I | re.A)
_SIGNS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}
_PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?", re.ASCII) for mark in ".,"}
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_UNGROUP = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("−–’", "--'", "\0")
_MARK = re.compile("[.,．，]")
_WITNESSES = 2000
# Beyond this, sums and changes of unit would overflow.
_LARGEST = 1e100


def is_blank(text: str) -> bool:
    return text.strip().lower() in BLANKS


def is_number(text: str) -> bool:
    return not (np.isnan(_number(text, ".")) and np.isnan(_number(text, ",")))


def shown_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of most cells that can be read in only one way: '12,5' can, '1,234' cannot."""
    marked = list(filter(_MARK.search, texts))
    votes: Counter[str] = Counter()
    for text in marked[:: len(marked) // _WITNESSES + 1]:
        readable = [mark for mark in ".," if not np.isnan(_number(text, mark))]
        votes.update(readable if len(readable) == 1 else ())
    return votes.most_common(1)[0][0] if votes else None


def decimal_marks(
    table: Table, columns: Sequence[Column], given: str | None, remembered: str | None = None
) -> list[str | None]:
    """Each column's mark: as given, as it shows, as its neighbours show, or as last time. None if moot."""
    if given:
        return [given] * len(columns)
    shown = [column.decimal or shown_mark(column.texts) for column in columns]
    agreed = set(shown) - {None}
    usual = next(iter(agreed)) if len(agreed) == 1 else remembered
    return [
        mark or usual or _customary_mark(table, column) for mark, column in zip(shown, columns, strict=True)
    ]


def read_numbers(table: Table, column: Column, mark: str | None) -> Floats:
    """The column's values, NaN where blank. Cells that are neither are rejected."""
    values = _values(column, mark or ".")
    if (unreadable := np.abs(values) > _LARGEST).any():
        rows = np.flatnonzero(unreadable)
        table.reject(rows, column.header, "not a number", [column.cell(row) for row in rows.tolist()])
        values = np.where(unreadable, np.nan, values)
    return values


def plain_numbers(column: Column) -> Floats:
    """For columns that tell the time, whose bad cells are rejected later: NaN stands for them too."""
    values = _values(column, column.decimal or shown_mark(column.texts) or ".")
    return np.where(np.isinf(values), np.nan, values)


def unit_in_cells(table: Table, column: Column) -> str | None:
    """The unit of cells such as '12.5 kW'."""
    lettered = (text for text in column.texts if text and text[-1] not in "0123456789")
    found = sorted({str(known_unit(parts[2])) for parts in map(_parts, lettered) if parts and parts[2]})
    if len(found) > 1:
        raise ForecasterError(
            f"{table.source}: column {column.header!r} mixes the units {listing(found)}. "
            "Put the units in a column of their own."
        )
    return found[0] if found else None


def _values(column: Column, mark: str) -> Floats:
    if column.codes is None:
        assert column.numbers is not None
        return column.numbers
    parsed: Floats = np.array([*(_cell(text, mark) for text in column.texts), np.nan])[column.codes]
    return parsed if column.numbers is None else np.where(column.codes < 0, column.numbers, parsed)


def _customary_mark(table: Table, column: Column) -> str | None:
    """For a column whose only marks stand before three digits, as thousands' marks do."""
    marked = [text for text in column.texts if _MARK.search(text)]
    unclear = [text for text in marked if is_number(text) and _number(text, ".") != _number(text, ",")]
    if not unclear:
        return None
    marks = {"," if "," in text else "." for text in unclear}
    # Beside whole numbers, 1.234 may well be the next after 987.
    whole = (text for text in column.texts if not _MARK.search(text) and abs(_number(text, ".")) > 0)
    all_marked = column.numbers is None and not any(whole)
    if marks == {"."} and (table.separator in (None, ",") or (all_marked and table.separator != ";")):
        return "."
    if marks == {","} and all_marked and table.separator == ";":
        return ","
    row = int(np.argmax(column.codes == column.texts.index(unclear[0])))
    raise ForecasterError(
        f"{table.place(row, column)} may have a decimal mark or a thousands mark, and no other number "
        "tells which. Round to two decimals, or load with `decimal`: '.' or ','."
    )


def _cell(text: str, mark: str) -> float:
    """NaN for a blank, and infinity for what cannot be read."""
    if _PLAIN[mark].fullmatch(text):
        return float(text.replace(",", "."))
    number = _number(text, mark)
    return np.inf if np.isnan(number) and not is_blank(text) else number


def _number(text: str, mark: str) -> float:
    parts = _parts(text)
    if not parts or not _DIGITS[mark].fullmatch(parts[0].lstrip("-")):
        return np.nan
    return float(parts[0].translate(_UNGROUP[mark]) + parts[1])


def _parts(text: str) -> tuple[str, str, str] | None:
    """The signed digits, the exponent and the unit."""
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip())
    if not match or (match[1], match[4]) not in _SIGNS:
        return None
    if match[5] and not known_unit(match[5]):
        return None
    return _SIGNS[match[1], match[4]] + match[2].strip(), match[3] or "", match[5] or ""
