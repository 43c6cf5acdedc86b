import logging
import os
import shutil
import subprocess
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest
from sqlalchemy import NullPool, create_engine, text

from forecaster import ForecasterError

PASSWORD = "p@ss:w/rd%77"
QUERY = "SELECT ts AS time, tag AS series, reading AS value FROM meter WHERE ts >= :since ORDER BY id"
START = datetime(2025, 1, 6)


@pytest.fixture(scope="module")
def postgres():
    """A server of its own, on a socket in a temporary folder."""
    pytest.importorskip("psycopg")
    if not (binaries := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("Debian's postgresql package is not installed")
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)

        def call(program, *words):
            command = [binaries[-1].with_name(program), "-D", "data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "plant", "-A", "scram-sha-256", "--pwfile=password", "--no-sync", "-E", "UTF8")
        call("pg_ctl", "start", "-w", "-l", "log", "-o", f"-k {folder} -h '' -F -c timezone=America/Chicago")
        try:
            yield f"postgresql://plant:${{PLANT_PASSWORD}}@/postgres?host={folder}"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


class Plant:
    def __init__(self, url, engine):
        self.url, self.engine, self.rows = url, engine, 0
        self.execute("DROP TABLE IF EXISTS meter")
        self.execute("CREATE TABLE meter (id INTEGER, ts TIMESTAMP, tag TEXT, reading NUMERIC)")

    def execute(self, statement, parameters=None):
        with self.engine.begin() as connection:
            result = connection.execute(text(statement), parameters)
            return result.fetchall() if result.returns_rows else None

    def add(self, hours, tag="heat"):
        self.add_at([START + timedelta(hours=hour) for hour in hours], tag)

    def add_at(self, times, tag="heat"):
        rows = [{"id": number, "ts": str(time), "tag": tag} for number, time in enumerate(times, self.rows)]
        self.rows += len(rows)
        self.execute("INSERT INTO meter VALUES (:id, :ts, :tag, 100.5 + :id % 7)", rows)

    def source(self, query=QUERY, more=""):
        return f'type = "database"\nurl = "{self.url}"\nquery = """{query}"""\n{more}'


@pytest.fixture(params=["sqlite", "postgres"])
def plant(request, wh, monkeypatch):
    monkeypatch.setenv("PLANT_PASSWORD", PASSWORD)
    if request.param == "sqlite":
        return Plant(
            "sqlite:///plant.db", create_engine(f"sqlite:///{wh.store.folder}/plant.db", poolclass=NullPool)
        )
    url = request.getfixturevalue("postgres")
    return Plant(url, create_engine(url.replace("${PLANT_PASSWORD}", quote(PASSWORD)), poolclass=NullPool))


only_postgres = pytest.mark.parametrize("plant", ["postgres"], indirect=True)


def test_new_late_and_corrected_rows_arrive_but_old_ones_are_not_fetched_again(plant, pull, stored):
    plant.add(hour for hour in range(240) if hour != 230)
    assert pull(plant.source()).error is None
    assert len(stored("heat")) == 239 and stored("heat")["2025-01-05 23:00"] == 100.5
    plant.add([230, 240])
    plant.execute("UPDATE meter SET reading = 99 WHERE id IN (0, 235)")
    assert "2 new readings, 1 corrected" in pull(plant.source()).notes[0]
    assert stored("heat")["2025-01-05 23:00"] == 100.5
    assert not pull(plant.source()).notes


def test_a_series_that_was_offline_for_longer_than_the_look_back_is_caught_up(plant, pull, stored):
    plant.add(range(240))
    plant.add(range(48), "steam")
    pull(plant.source())
    plant.add(range(48, 240), "steam")
    pull(plant.source())
    assert len(stored("steam")) == 240


def test_a_row_dated_in_the_future_hides_nothing(plant, pull, stored):
    now = pd.Timestamp("2025-01-08", tz="Europe/Berlin").timestamp()
    plant.add([*range(48), 2000])
    pull(plant.source(), now)
    plant.add([48])
    pull(plant.source(), now + 3600)
    assert "2025-01-07 23:00" in stored("heat")


def test_a_changed_query_starts_from_the_beginning(plant, pull, stored):
    plant.add(range(120))
    plant.add(range(120), "steam")
    pull(plant.source(QUERY.replace("ORDER", "AND tag = 'heat' ORDER")))
    pull(plant.source())
    assert len(stored("steam")) == 120


def test_local_times_through_the_repeated_hour_a_row_at_a_time(plant, pull, stored):
    times = pd.date_range("2025-10-25 20:00", "2025-10-26 02:30", freq="30min", tz="UTC")
    local = times.tz_convert("Europe/Berlin").tz_localize(None)
    plant.add_at(local[:7])
    for time in local[7:]:
        plant.add_at([time])
        assert pull(plant.source()).error is None
    assert stored("heat") == {f"{time:%Y-%m-%d %H:%M}": 100.5 + row % 7 for row, time in enumerate(times)}


def test_a_bad_query_says_what_the_database_said_and_one_that_writes_is_refused(plant, pull):
    plant.add(range(3))
    assert "metre" in pull(plant.source(QUERY.replace("meter", "metre"))).error
    assert "only" in pull(plant.source("DELETE FROM meter WHERE ts >= :since RETURNING ts")).error
    assert len(plant.execute("SELECT * FROM meter")) == 3


@only_postgres
@pytest.mark.parametrize("zone", ["Europe/Berlin", "UTC+01:00"])
def test_times_with_a_zone_whatever_the_servers_own(plant, pull, stored, zone):
    query = """SELECT ts AS time, extract(hour FROM ts AT TIME ZONE 'UTC') AS heat FROM generate_series(
        timestamptz '2025-03-28 00:00Z', '2025-04-02 00:00Z', '1 hour') AS ts WHERE ts >= :since"""
    assert pull(plant.source(query, f'since = "2025-03-29"\ntimezone = "{zone}"')).error is None
    assert all(int(time[11:13]) == hour for time, hour in stored("heat").items())
    assert min(stored("heat")) == "2025-03-28 23:00"


@only_postgres
def test_a_query_that_hangs_is_given_up(plant, pull):
    query = "SELECT now() AS time, 1 AS heat FROM pg_sleep(30) WHERE now() >= :since"
    assert "no answer within 0.3 s" in pull(plant.source(query, "timeout = 0.3")).error


@only_postgres
def test_a_password_reaches_no_message_log_or_file(wh, plant, pull, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    echoed = pull(plant.source(f"SELECT CAST('{PASSWORD}' AS integer) WHERE now() >= :since")).error
    monkeypatch.setenv("PLANT_PASSWORD", "not-" + PASSWORD)
    refused = pull(plant.source()).error
    assert "***" in echoed and "authentication failed" in refused
    wh.close()
    assert "w/rd" not in echoed + refused + caplog.text and b"w/rd" not in wh.store.file.read_bytes()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("sqlite:///nowhere.db", "no SQLite file"),
        ("${NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE is not set"),
        ("plant.db", "SQLAlchemy knows"),
        ("mysql://reader@/plant", "driver is not installed"),
    ],
)
def test_a_source_that_cannot_be_reached_is_down_with_the_cause(pull, url, message):
    assert message in pull(f'type = "database"\nurl = "{url}"\nquery = "{QUERY}"').error


def test_a_password_in_the_file_is_refused_without_showing_it(pull):
    with pytest.raises(ForecasterError, match=r"sources\.plant\.url holds a secret") as refusal:
        pull(f'type = "database"\nurl = "postgresql://me:hunter2@/plant"\nquery = "{QUERY}"')
    assert "hunter2" not in str(refusal.value)
