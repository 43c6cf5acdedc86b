import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import forecaster
from forecaster.errors import BusyError
from forecaster.storage.versions import newest_version, next_version

WRITER = """
import sys, forecaster
from forecaster.storage.versions import next_version
with forecaster.open(sys.argv[1]) as wh:
    for _ in range(int(sys.argv[2])):
        with wh.store.writing() as db:
            next_version(db, "test")
    print("ready", flush=True)
    sys.stdin.read()
"""


def writer(folder, count):
    command = [sys.executable, "-c", WRITER, str(folder), str(count)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def count_up(wh, count):
    for _ in range(count):
        with wh.store.writing() as db:
            next_version(db, "test")


def test_processes_and_threads_all_get_their_turn(wh):
    with (
        writer(wh.store.folder, 100) as one,
        writer(wh.store.folder, 100) as two,
        ThreadPoolExecutor() as threads,
    ):
        list(threads.map(count_up, [wh] * 3, [100] * 3))
        assert one.stdout.readline() == two.stdout.readline() == "ready\n"
        with wh.store.reading() as db:
            assert db.execute("SELECT count(DISTINCT version), max(version) FROM versions").fetchall() == [
                (500, 500)
            ]


def test_a_suspended_holder_is_named_and_a_killed_one_loses_nothing(wh):
    with writer(wh.store.folder, 3) as holder:
        holder.stdout.readline()
        holder.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(BusyError, match=f"process {holder.pid}"):
                forecaster.open(wh.store.folder, wait=0.2)
        finally:
            holder.kill()
    with wh.store.reading() as db:
        assert newest_version(db) == 3


def test_an_outside_client_is_named(wh):
    wh.close()
    code = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", code, wh.store.file], stdin=-1, stdout=-1) as client:
        client.stdout.readline()
        with pytest.raises(BusyError, match=f"does not use the lease.*{client.pid}"):
            forecaster.open(wh.store.folder, wait=0.1)


def test_a_keeper_takes_the_lease_back(wh):
    wh.store.lease.keep()
    with writer(wh.store.folder, 1) as other:
        other.stdout.readline()
    code = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    time.sleep(0.3)
    assert b"lock" in subprocess.run([sys.executable, "-c", code, wh.store.file], capture_output=True).stderr


def test_the_database_cannot_reach_files(wh, tmp_path):
    copy = f"COPY (SELECT 1) TO '{tmp_path / 'out.csv'}'"
    with pytest.raises(duckdb.PermissionException), wh.store.writing() as db:
        db.execute(copy)


def test_a_snapshot_is_taken_when_reading_begins(tmp_path):
    with forecaster.create(tmp_path, timezone="UTC") as wh, wh.store.reading() as snapshot:
        with wh.store.writing() as db:
            version = next_version(db, "test")
        assert newest_version(snapshot) < version
