from itertools import count

import pytest

import forecaster
from forecaster.storage.readings import current
from forecaster.storage.series import all_series
from forecaster.times import to_text


@pytest.fixture
def file(tmp_path):
    """Save text or bytes under a new name."""
    numbers = count()

    def save(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"export{next(numbers)}.csv")
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def warehouse_in(tmp_path):
    """Make further empty warehouses, in any zone."""
    made = []

    def create(zone="Europe/Berlin"):
        made.append(forecaster.create(tmp_path / f"other{len(made)}", timezone=zone))
        return made[-1]

    yield create
    for warehouse in made:
        warehouse.close()


@pytest.fixture(scope="session")
def stored():
    """By series, its current readings as (start in UTC, seconds, value), whether withheld or not."""

    def rows(warehouse):
        with warehouse.store.reading() as db:
            catalogue = all_series(db)
            readings = current(db, [series.id for series in catalogue.values()])
        return {
            name: [
                (to_text(time, "UTC"), seconds, value)
                for time, seconds, value in zip(
                    *(one.tolist() for one in vars(readings[series.id]).values()), strict=True
                )
            ]
            for name, series in catalogue.items()
        }

    return rows


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """A warehouse that tests share, and only rehearse in."""
    with forecaster.create(tmp_path_factory.mktemp("empty"), timezone="Europe/Berlin") as warehouse:
        yield warehouse


@pytest.fixture
def loaded(empty, stored):
    """What loads would store, each a source or `(source, options)`. `loaded.report` is the last one's."""

    class UndoError(Exception):
        pass

    def rehearse(*loads, **options):
        try:
            with empty.store.writing():
                for one in loads:
                    source, own = one if isinstance(one, tuple) else (one, {})
                    rehearse.report = empty.load(source, **options, **own)
                raise UndoError(stored(empty))
        except UndoError as undone:
            return undone.args[0]

    return rehearse
