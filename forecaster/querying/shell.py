"""The interactive SQL shell. It holds the lease only while a statement runs."""

import re
from collections.abc import Callable, Iterator

import duckdb
import pandas as pd
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory

from forecaster import exports, planning
from forecaster.errors import ForecasterError
from forecaster.marts.layout import mart_table
from forecaster.querying.functions import OPTIONS
from forecaster.resources import sql_text
from forecaster.storage.store import Store
from forecaster.storage.tables import fetch, literal

HISTORY_FILE = ".sql_history"
ROWS_SHOWN = 40
HELP = """End a statement with ; and complete names with Tab. Ctrl-C stops a query, and Ctrl-D leaves.
  SHOW TABLES;    DESCRIBE forecasts;    FROM models;
  FROM whatif('MODEL', temperature := -15, time_of_day := '06:00', day_type := 'monday');
  FROM totals('MODEL', horizon := '7d');"""

_LEAVE = ("exit", "quit", ".exit", ".quit", "\\q")
_ASK_HELP = ("help", ".help", "?")
_KEYWORDS = "SELECT FROM WHERE GROUP ORDER LIMIT JOIN USING WITH HAVING DESCRIBE SUMMARIZE BETWEEN INTERVAL"


def shell(store: Store, run: Callable[[str], pd.DataFrame], say: Callable[[str], None]) -> None:
    guide = HELP.replace("'MODEL'", literal(next(iter(store.definitions.models), "MODEL")))
    say(guide)
    for text in _entries(store):
        word = text.strip().rstrip(";").lower()
        if word in _LEAVE:
            return
        if word:
            say(guide if word in _ASK_HELP else _outcome(run, text))


def completions(store: Store) -> list[str]:
    """Keywords, views and their columns, the table functions and their options, and the user's own names."""
    with store.reading() as db:
        words = fetch(db, sql_text("querying/words"))["word"].tolist()
    for model in store.definitions.models:
        words += [literal(model), mart_table(model), *planning.point_columns(store, model)]
    words += [word for function, options in OPTIONS.items() for word in (function, *options)]
    return sorted({*words, *_KEYWORDS.split()})


def _entries(store: Store) -> Iterator[str]:
    session: PromptSession[str] = PromptSession(
        "sql> ",
        history=FileHistory(store.folder / HISTORY_FILE),
        completer=WordCompleter(completions(store), ignore_case=True, pattern=re.compile(r"""[\w'".]+""")),
        complete_while_typing=False,
        multiline=Condition(lambda: not _is_complete(session.default_buffer.text)),
        prompt_continuation="...> ",
    )
    while True:
        try:
            yield session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _is_complete(text: str) -> bool:
    """By the engine's tokens, since a semicolon may stand in a string or a comment."""
    if text.strip().lower() in ("", *_LEAVE, *_ASK_HELP):
        return True
    starts = [start for start, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment]
    return bool(starts) and text.encode()[starts[-1] :].startswith(b";")


def _outcome(run: Callable[[str], pd.DataFrame], text: str) -> str:
    try:
        frame = run(text)
    except ForecasterError as error:
        return f"Error: {error}"
    except KeyboardInterrupt:
        return "Stopped."
    more = f"({ROWS_SHOWN} of {len(frame):,} rows; `forecaster sql --output` writes all)\n"
    return exports.to_table(frame.head(ROWS_SHOWN)) + more * (len(frame) > ROWS_SHOWN)
