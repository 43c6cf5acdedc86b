"""Bringing a database to this release's format.

Each folder of `sql/migrations/` is one format, applied in one transaction with its ledger row.
Views hold no data, so they are simply made again whenever their text has changed.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path

from forecaster.errors import StorageError
from forecaster.resources import data_path, release
from forecaster.storage.tables import Connection


def migrate(db: Connection) -> None:
    stored, written_by, views_digest = _ledger(db)
    migrations = _migrations()
    if stored > max(migrations):
        raise StorageError(
            f"This warehouse has format {stored}, written by forecaster {written_by}; "
            "this release reads up to "
            f"format {max(migrations)}. Upgrade forecaster. The warehouse was not changed."
        )
    for number, folder in migrations.items():
        if number > stored:
            db.begin()
            db.execute(_script(folder))
            db.execute("INSERT INTO store.formats VALUES (?, ?, NULL)", [number, release()])
            db.commit()
    views = _script(data_path("sql/views"))
    digest = sha256(views.encode()).hexdigest()
    if digest != views_digest:
        db.begin()
        db.execute(views)
        db.execute("UPDATE store.formats SET views_digest = ?", [digest])
        db.commit()


def _ledger(db: Connection) -> tuple[int, str, str]:
    if not db.execute("FROM duckdb_schemas() WHERE schema_name = 'store'").fetchall():
        return 0, "", ""
    newest = "SELECT format, release, views_digest FROM store.formats ORDER BY format DESC LIMIT 1"
    return db.execute(newest).fetchall()[0]


def _migrations() -> dict[int, Path]:
    return {int(folder.name): folder for folder in sorted(data_path("sql/migrations").glob("[0-9]*"))}


@cache
def _script(folder: Path) -> str:
    return "\n;\n".join(file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.sql")))
