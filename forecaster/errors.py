"""The errors that users see. Each says what is wrong, shows the value and names the next step."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_LISTED = 20


class ForecasterError(Exception):
    """The base of every error that this package raises on purpose."""


class BusyError(ForecasterError):
    """Another process kept the warehouse for longer than we wait."""


class StorageError(ForecasterError):
    """The warehouse's files could not be read or written."""


class UnknownNameError(ForecasterError):
    """A name that is not among the valid ones, which the message lists."""

    def __init__(self, what: str, name: object, valid: Iterable[str]) -> None:
        super().__init__(what, name, sorted(valid))

    def __str__(self) -> str:
        what, name, valid = self.args
        if not valid:
            return f"There is no {what} {name!r}, nor any other."
        guess = "".join(f" Did you mean {close!r}?" for close in get_close_matches(str(name), valid, n=1))
        return f"There is no {what} {name!r}.{guess} Choose from: {listing(valid)}."


def listing(names: Iterable[str]) -> str:
    """Quoted names for a message, cut short where there are many."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - MOST_LISTED} more" if len(quoted) > MOST_LISTED else ""
    return ", ".join(quoted[:MOST_LISTED]) + rest
