import time
import tomllib

import pytest

from forecaster.sources import fetch, parse_source


@pytest.fixture
def pull(wh):
    """Fetch once from the source that some TOML declares."""
    return lambda text, now=None: fetch(
        wh.store, "plant", parse_source("plant", tomllib.loads(text)), int(now or time.time())
    )


@pytest.fixture
def stored(wh):
    """A series' current readings, by their time in UTC."""

    def read(series):
        query = """SELECT strftime(timezone('UTC', time), '%Y-%m-%d %H:%M'), value FROM readings
            WHERE series = ? AND superseded_by IS NULL ORDER BY time"""
        with wh.store.reading() as db:
            return dict(db.execute(query, [series]).fetchall())

    return read
