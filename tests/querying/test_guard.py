"""Each way round a single guard, tried on a warehouse of the test's own."""

import subprocess
import sys

import pandas as pd
import pytest

import forecaster
from forecaster import ForecasterError
from forecaster.querying import Limits


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with forecaster.create(tmp_path_factory.mktemp("guard") / "plant", timezone="UTC") as warehouse:
        warehouse.load(
            pd.DataFrame({"time": pd.date_range("2026-01-01", periods=3, freq="h"), "heat": [1, 2, 4]})
        )
        warehouse.define("m", target="heat", step="1h")
        (warehouse.store.folder / "private.csv").write_text("a\n1\n")
        yield warehouse


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM store.readings", "read-only"),
        ("CREATE TEMP TABLE t AS SELECT 1", "read-only"),
        ("COMMIT; INSERT INTO store.changes VALUES (1, now(), 1)", "2 statements"),
        ("SELECT 1; DELETE FROM store.readings", "2 statements"),
        ("WITH d AS (DELETE FROM store.readings RETURNING *) FROM d", "read-only"),
        ("WITH d AS (UPDATE store.readings SET value = 0 RETURNING *) SELECT 1", "read-only"),
        ("FROM whatif('m', (WITH d AS (DELETE FROM store.readings RETURNING *) FROM d))", "read-only"),
        ("WITH d AS (COPY (SELECT 1) TO '{folder}/out.csv') FROM d", "read-only"),
        ("COPY (SELECT 1) TO '{file}.tmp/out.csv'", "read-only"),
        ("EXPLAIN ANALYZE DELETE FROM store.readings", "read-only"),
        ("ATTACH '{folder}/other.duckdb'", "read-only"),
        ("SET GLOBAL TimeZone = 'Asia/Tokyo'", "read-only"),
        ("PRAGMA database_list", "read-only"),
        ("SELECT nextval('store.run_numbers')", "not allowed"),
        ("FROM read_blob('{file}')", "permitted table function"),
        ("FROM main.READ_BLOB('{file}')", "permitted table function"),
        ("SELECT (SELECT size FROM read_blob('{file}'))", "permitted table function"),
        ("DESCRIBE FROM read_csv('{folder}/private.csv')", "permitted table function"),
        ("FROM query('FROM duckdb_settings()')", "permitted table function"),
        ("FROM checkpoint()", "permitted table function"),
        ("FROM '{file}'", "files or settings"),
        ("FROM forecaster.duckdb", "no schema"),
        ("FROM '{folder}/private.csv'", "files or settings"),
        ("FROM whatif('m', \"{file}\")", "files or settings"),
        ('FROM (WITH "{file}" AS (SELECT 1) SELECT 1), "{file}"', "files or settings"),
        ("SELECT current_setting('temp_directory')", "files or settings"),
        ("SELECT 'temp_directory'.current_setting()", "files or settings"),
        ("SELECT json_serialize_plan('SELECT 1')", "files or settings"),
        ("FROM pg_settings", "files or settings"),
        ("FROM duckdb_databases", "files or settings"),
        ("SHOW temp_directory", "files or settings"),
        ("SELECT repeat('x', 5000)", "limit memory"),
        ("SELECT 'x'.repeat(5000)", "limit memory"),
        ("SELECT range(n) FROM (SELECT 5 AS n)", "limit memory"),
        ("-- nothing", "0 statements"),
    ],
)
def test_refused_and_nothing_changes(plant, query, cause):
    files = set(plant.store.folder.iterdir())
    with pytest.raises(ForecasterError, match=cause):
        plant.sql(query.format(folder=plant.store.folder, file=plant.store.file))
    assert plant.sql("SELECT sum(value) FROM readings").iat[0, 0] == 7
    assert set(plant.store.folder.iterdir()) == files


def test_python_variables_are_no_tables(plant):
    secret = pd.DataFrame({"a": [1]})  # noqa: F841
    with pytest.raises(ForecasterError, match="secret does not exist"):
        plant.sql("FROM secret")


def test_the_file_stays_locked(plant):
    with plant.store.reading():
        with pytest.raises(ForecasterError):
            plant.sql(f"FROM read_blob('{plant.store.file}')")
        opening = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1])", plant.store.file]
        assert "lock" in subprocess.run(opening, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("query", "limits", "cause"),
    [
        ("SELECT sum(hash(range)) FROM range(1000000000000)", Limits(seconds=0.1), "time limit of 0.1 s"),
        (
            "FROM whatif('m', (SELECT sum(hash(range)) FROM range(1000000000000)))",
            Limits(seconds=0.1),
            "time",
        ),
        ("FROM range(1000000000000)", Limits(rows=100_000), "100,000 rows"),
        ("FROM range(4)", Limits(rows=3), "3 rows"),
        ("SELECT repeat('x', 500) || range FROM range(2000000)", Limits(megabytes=20), "memory limit"),
    ],
)
def test_limits_stop_a_query_and_leave_the_warehouse_usable(plant, query, limits, cause):
    with pytest.raises(ForecasterError, match=cause):
        plant.sql(query, limits=limits)
    assert len(plant.sql("FROM range(3)", limits=Limits(rows=3))) == 3


def test_ctrl_c_stops_a_query(plant):
    script = """import sys, threading, _thread, forecaster
with forecaster.open(sys.argv[1]) as wh:
    threading.Timer(0.3, _thread.interrupt_main).start()
    try:
        wh.sql("SELECT sum(hash(range)) FROM range(1000000000000)")
    except KeyboardInterrupt:
        print(wh.sql("SELECT 42").iat[0, 0])"""
    command = [sys.executable, "-c", script, plant.store.folder]
    assert subprocess.run(command, capture_output=True, text=True, timeout=25).stdout == "42\n"


def test_deep_nesting_is_an_error(plant):
    with pytest.raises(ForecasterError, match="nested too deeply"):
        plant.sql("SELECT " + "+".join(["1"] * 900))


@pytest.mark.parametrize(
    "query",
    [
        "SHOW TABLES",
        "DESCRIBE valid_readings",
        "SUMMARIZE readings",
        "SELECT 'DELETE; read_blob()' -- ; DROP",
        "PIVOT valid_readings ON series IN ('heat') USING sum(value)",
        "SELECT unnest(range(-20, 15, 5)), lpad('1', 2, '0')",
        'WITH "a.b" AS (SELECT 1) FROM "a.b"',
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) FROM r",
        "FROM information_schema.columns",
    ],
)
def test_harmless_queries_pass(plant, query):
    assert len(plant.sql(query))
