"""Starting a new warehouse folder."""

import tomllib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from forecaster.errors import ForecasterError, StorageError
from forecaster.resources import data_path
from forecaster.storage.definitions import DEFINITIONS_FILE, Definitions
from forecaster.storage.store import DATABASE_FILE, LEASE_FOLDER


def start_folder(folder: Path, timezone: str, holidays: str | None, days_off: Sequence[str | date]) -> None:
    import tomlkit

    document = tomlkit.parse(data_path("warehouse/new.toml").read_text(encoding="utf-8"))
    days = [days_off] if isinstance(days_off, str) else days_off
    document.update(timezone=str(timezone), holidays=holidays or "", days_off=[str(day) for day in days])
    write_definitions(folder, tomlkit.dumps(document))


def write_definitions(folder: Path, text: str) -> None:
    Definitions.parse(tomllib.loads(text))
    for name in (DEFINITIONS_FILE, DATABASE_FILE):
        if (folder / name).exists():
            raise ForecasterError(
                f"{folder} already has a {name}. Open that warehouse, or choose a new folder."
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / DEFINITIONS_FILE).write_text(text, encoding="utf-8")
        if not (ignore := folder / ".gitignore").exists():
            ignore.write_text(
                f"{DATABASE_FILE}*\n{LEASE_FOLDER}/\n.sql_history\ninbox/\npublished/\n", encoding="utf-8"
            )
    except OSError as error:
        raise StorageError(f"Could not make a warehouse in {folder}: {error}") from error
