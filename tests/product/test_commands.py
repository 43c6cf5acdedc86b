import inspect
import io
import subprocess
import sys

import pandas as pd
import pytest

import forecaster
from forecaster.cli.main import SECTIONS, main
from forecaster.demo import simulation


def test_a_newcomer_gets_the_three_forecasts_from_a_csv(cli, tmp_path, monkeypatch):
    readings = simulation.simulate(91, pd.Timestamp("2026-03-03", tz=simulation.ZONE))
    monkeypatch.chdir(tmp_path)
    readings[: -31 * 96].to_csv("history.csv", index=False)
    readings[-31 * 96 :][["time", "temperature"]].to_csv("weather.csv", index=False)
    assert cli("init", "--timezone", simulation.ZONE, "--holidays", "CZ").exit_code == 0
    assert cli("load", "history.csv", "--units", "steam=t/h").exit_code == 0
    for step, rows in (("15min", 96), ("1h", 168), ("1d", 31)):
        cli("define", step, "--target", "steam", "--drivers", "temperature", "--step", step)
        printed = cli("forecast", step, "--scenario", "weather.csv").stdout
        forecast = pd.read_csv(io.StringIO(printed))
        assert len(forecast) == rows
        actual = readings["steam"][-31 * 96 :][: {96: 96, 168: 672, 31: None}[rows]]
        assert forecast["mean"].mean() == pytest.approx(actual.mean(), rel=0.05)
    assert cli("replay", 3).stdout == cli("stored-run", 3).stdout == printed
    assert "skill" in cli("backtest", "1h", "--horizon", "24h", "--every", "7d").stdout


def test_an_error_is_a_message_and_not_a_traceback(cli, wh):
    result = cli("-w", wh.store.folder, "forecast", "heat")
    assert (result.exit_code, result.stderr) == (1, "Error: There is no model 'heat', nor any other.\n")


def test_the_help_lists_every_command(cli):
    cli("--help")
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(main.commands)


def test_the_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "forecaster", "--help"]
    imported = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported
    assert not imported & {"pandas", "duckdb", "numpy"}


def test_every_method_has_a_command_of_the_same_name(cli):
    cli("--help")
    methods = {name for name, _ in inspect.getmembers(forecaster.Warehouse) if not name.startswith("_")}
    assert {name.replace("_", "-") for name in methods - {"close"}} - set(main.commands) == set()
