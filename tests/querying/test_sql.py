import json
import subprocess
import sys

import duckdb
import pandas as pd
import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from forecaster import ForecasterError
from forecaster.querying.shell import completions, shell


def load(wh, start, values):
    wh.load(pd.DataFrame({"time": pd.date_range(start, periods=len(values), freq="h"), "heat": values}))


def test_parameters_stay_values(wh):
    text = "'; DROP TABLE store.readings; --"
    assert wh.sql("SELECT ?, ? + 1", [text, 2]).iloc[0].tolist() == [text, 3]
    assert wh.sql("SELECT $Name", {"Name": text}).iat[0, 0] == text
    for wrong in (None, [1, 2], {"a": 1}, "1"):
        with pytest.raises(ForecasterError, match="list for"):
            wh.sql("SELECT ?", wrong)


@pytest.mark.parametrize("name", ["plan", 'mon "été"', "a.csv", "series"])
def test_a_frame_is_a_table_for_one_statement(wh, name):
    frame = pd.DataFrame({"x": [1.5]}, index=pd.DatetimeIndex(["2026-01-01"], tz="UTC", name="time"))
    table = '"' + name.replace('"', '""') + '"'
    found = wh.sql(f"FROM {table}", frames={name: frame})
    assert found.x[0] == 1.5 and str(found.time[0]) == "2026-01-01 01:00:00+01:00"
    with pytest.raises(ForecasterError):
        wh.sql(f"SELECT x FROM {table}")


def test_a_long_result_arrives_whole_and_in_order(wh):
    found = wh.sql("SELECT range AS n, if(range > 150000, 'late', NULL) AS text FROM range(200000)")
    assert found.n.tolist() == list(range(200_000)) and found.text.count() == 49_999


def test_a_time_that_cannot_be_shown_is_an_error(wh):
    assert wh.sql("SELECT NULL::TIMESTAMPTZ").isna().all(axis=None)
    for time in ("'infinity'::TIMESTAMPTZ", "DATE '20000-01-01'"):
        with pytest.raises(ForecasterError, match="beyond the years"):
            wh.sql(f"SELECT {time}")


def test_marts_and_models_are_up_to_date(wh):
    load(wh, "2026-01-01", [1, 2])
    wh.define("Heat 1h", target="heat", step="1h")
    assert wh.sql('SELECT sum(target) FROM marts."heat 1h"').iat[0, 0] == 3
    load(wh, "2026-01-01 02:00", [4])
    assert wh.sql('SELECT (SELECT sum(target) FROM MARTS."Heat 1h")').iat[0, 0] == 7
    with wh.store.definitions_file.path.open("a") as file:
        file.write('\n[models.by_hand]\ntarget = "heat"\nstep = "1d"\n')
    assert set(wh.sql("FROM models").model) == {"Heat 1h", "by_hand"}
    with pytest.raises(ForecasterError, match="Choose from: 'Heat 1h', 'by_hand'"):
        wh.sql("FROM marts.heat")


def test_a_plain_query_does_not_import_sqlglot(wh):
    script = "import sys, forecaster; forecaster.open(sys.argv[1]).sql('FROM series'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script, wh.store.folder], capture_output=True, text=True)
    assert {"duckdb", "sqlglot", "scipy", "prompt_toolkit"} & set(modules.stdout.split()) == {"duckdb"}


def test_the_command(wh, cli, tmp_path):
    def run(*words, **options):
        return cli("sql", "-w", wh.store.folder, *words, **options).output

    assert run("SELECT 1 AS a, $b AS b", "--parameter", "b=x") == "a,b\n1,x\n"
    assert json.loads(run("--format", "json", input="SELECT 'é' AS a;\n")) == [{"a": "é"}]
    (statement := tmp_path / "q.sql").write_text(
        "-- Summe\r\nSELECT sum(x) AS s FROM t;\r\n", encoding="utf-8-sig"
    )
    (table := tmp_path / "t.csv").write_text("x;y\n1,5;a\n2;b\n")
    run("--file", statement, "--frame", f"t={table}", "--output", tmp_path / "out.parquet")
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).fetchall() == [(3.5,)]
    assert "syntax error" in run("SELEC 1")


def typed(wh, keys):
    said = []
    with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
        pipe.send_text(keys)
        shell(wh.store, wh.sql, said.append)
    return [text.split() for text in said[1:]]


def test_the_shell_waits_for_a_semicolon_survives_errors_and_keeps_history(wh):
    said = typed(wh, "SELECT 'a;\r' AS x\r; -- done\rnonsense;\rFROM range(50);\rquit\r")
    assert said[0] == ["x", "a;\\n"] and said[1][0] == "Error:" and "50" in said[2]
    assert "FROM range(50);" in (wh.store.folder / ".sql_history").read_text()


def test_the_shell_completes_views_functions_and_the_users_names(wh):
    load(wh, "2026-01-01", [1, 2])
    wh.define("m 1", target="heat", step="1h")
    assert {"valid_readings", "whatif", "horizon", "'heat'", "'m 1'", 'marts."m 1"'} <= set(
        completions(wh.store)
    )
