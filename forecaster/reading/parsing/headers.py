"""What a column's header says: its name, its unit, and the part that it plays."""

import re
import unicodedata
from functools import lru_cache

from forecaster.storage import units


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


TIME = _vocabulary(
    "time timestamp datetime date day ts ds epoch zeit zeitstempel zeitpunkt datum data fecha giorno "
    "dato tid tijd horodate horodatage"
)
START = _vocabulary("start from begin beginning starting von beginn van debut inizio inicio desde fra")
END = _vocabulary("end ending until to till he bis ende tot fin fine fim hasta til")
# Times about a reading, as opposed to the time of it.
BOOKKEEPING = _vocabulary("issue issued created updated modified exported inserted received loaded")
HOUR = _vocabulary("hour hr he hh stunde ora hora heure uur godzina")
PERIOD = _vocabulary("period interval slot periode periodo")
SERIES = _vocabulary(
    "series name tag tagname variable sensor point metric meter parameter channel entity unique"
)
VALUE = _vocabulary("value values val reading y wert valeur valore valor waarde")
UNIT = _vocabulary("unit units uom einheit unite unita unidad unidade eenheid enhed")
IDENTIFIER = _vocabulary("id code ean serial mpan mprn nr unnamed")

_INVISIBLE = str.maketrans("", "", "\0\u200b\ufeff")
_BRACKETED = re.compile(r"(.*?)\s*[(\[（［]\s*([^()\[\]（）]+?)\s*[)\]）］]")
_TRAILING = re.compile(r"(.+?)(?:\s+in\s+|,\s*|\s+/\s+)(\S+)")
_SUFFIX = re.compile(r"(?:^|[_\s])([kmg]wh?|(?<=[_\s])m3|m³|gj|degc|degf|°c|°f)$", re.IGNORECASE)
_ZONE = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])\s?([+-]\d\d?(?::\d\d)?)?", re.IGNORECASE)


def tidy(text: str) -> str:
    """Text with one spelling for accents and for white space."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


@lru_cache(maxsize=65536)
def key(text: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(unicodedata.normalize("NFKC", text).replace("_", " ")).casefold()


@lru_cache(maxsize=65536)
def words(header: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    plain = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W\d_]+", plain.casefold()))


def says(header: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(header))


def is_only(header: str, vocabulary: frozenset[str]) -> bool:
    """Whether the header is such a word and no more, as in 'Meter' and 'meter_id' but not 'Meter type'."""
    return says(header, vocabulary) and set(words(header)) <= vocabulary | IDENTIFIER


def known_unit(text: str) -> str | None:
    spelling = unicodedata.normalize("NFKC", text.replace("º", "°")).strip("()[] ")
    # A lone letter is as often a phase, a wing of a building or a quality flag as a unit.
    if re.fullmatch("[A-VX-Za-z]", spelling):
        return None
    unit = units.canonical(spelling)
    return unit if units.kind_of(unit) else None


@lru_cache(maxsize=65536)
def name_and_unit(header: str) -> tuple[str, str | None]:
    """'Heat (MW)' and 'Heat in MW' are 'Heat'; 'heat_mw' keeps its name. Only known units count."""
    for pattern in (_BRACKETED, _TRAILING):
        if (match := pattern.fullmatch(header)) and (unit := known_unit(match[2])):
            return match[1] or header, unit
    suffix = _SUFFIX.search(header)
    return header, known_unit(suffix[1].upper()) if suffix else None


@lru_cache(maxsize=1024)
def zone_named(header: str) -> str | None:
    """The zone in a header such as 'Time (UTC)' or 'Date GMT+01:00'."""
    match = _ZONE.search(header)
    return f"UTC{match[1] or ''}" if match else None
