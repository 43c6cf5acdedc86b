import subprocess
import sys

import click
import pandas as pd
import pytest

from forecaster import ForecasterError, charts, restore
from forecaster.charts import style
from forecaster.exports import number


def trace(figure, name):
    return next(one for one in figure.data if one.name == name)


def test_a_past_run_is_drawn_against_what_happened(plant):
    run = plant.stored_run(int(plant.sql("SELECT min(run) FROM runs WHERE model = 'steam_1h'").iloc[0, 0]))
    figure = charts.forecast(plant, run)
    assert trace(figure, "Forecast").y == pytest.approx(run["mean"].tolist(), rel=1e-6)
    actual = dict(zip(trace(figure, "Actual").x, trace(figure, "Actual").y, strict=True))
    hour = (
        "FROM valid_readings SELECT avg(value) WHERE series = 'steam' AND strftime(time, '%Y-%m-%d %H') = ?"
    )
    assert actual["2026-01-19T12:00:00"] == pytest.approx(
        plant.sql(hour, ["2026-01-19 12"]).iloc[0, 0], rel=1e-6
    )
    assert len(trace(figure, "Assumed").y) == len(run)


@pytest.mark.parametrize(
    ("quantiles", "names"),
    [([0.5], set()), ([0.05, 0.95], {"90% interval"}), ([0.1, 0.5, 0.99], {"89% interval"})],
)
def test_bands_follow_the_quantiles_asked_for(plant, quantiles, names):
    figure = charts.forecast(plant, plant.forecast("steam_1h", horizon="1h", quantiles=quantiles, keep=False))
    assert {one.name for one in figure.data if "interval" in one.name} == names


def test_time_never_runs_backwards_through_the_autumn_change():
    times = pd.date_range("2026-10-25 01:30", periods=8, freq="30min", tz="Europe/Berlin")
    assert [place[11:16] for place in style.clock(times)] == (
        ["01:30", "02:00", "02:15", "02:30", "02:45", "03:00", "03:30", "04:00"]
    )
    assert [label[-10:].strip() for label in style.moments(times)[2:4]] == ["02:30 CEST", "02:00 CET"]


def test_the_calendar_marks_the_day_of_a_fault(plant):
    fault = plant.findings().query("check == 'stuck'").iloc[0]
    tiles = [one for one in charts.validation(plant, fault["series"]).data if one.type == "heatmap"]
    labels = [label for year in tiles for row in year.text for label in row if label]
    assert "withheld" in next(label for label in labels if label.startswith(f"{fault['start']:%a %d %b %Y}"))
    assert len(labels) == len(set(plant.sql("FROM readings WHERE series = 'steam'")["time"].dt.date))


@pytest.mark.parametrize("horizon", ["15min", "24h", "7d"])
def test_the_terminal_chart_fits_and_names_the_peak(plant, monkeypatch, horizon):
    monkeypatch.setenv("COLUMNS", "80")
    forecast = plant.forecast("steam_15min", horizon=horizon, keep=False)
    text = click.unstyle(charts.terminal_forecast(plant, forecast))
    assert f"Peak     {number(forecast['mean'].max())} t/h" in text
    assert 70 < max(len(line) for line in text.splitlines()[:12]) <= 80


def test_the_terminal_chart_does_not_wait_for_plotly():
    script = "import sys, forecaster.charts; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "command", [["forecast", "gas_1d"], ["backtest", "gas_1d", "--horizon", "7d"], ["validate"]]
)
def test_plot_files_draw_offline(plant, cli, browser, tmp_path, command):
    path, folder = tmp_path / "chart.html", tmp_path / "copy"

    restore(plant.backup(tmp_path / "backup"), folder)
    result = cli(*command, "--warehouse", folder, "--plot", path)
    assert path.exists(), result.output
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        page.get_by_text("Local time (Europe/Prague)").first.wait_for()
        assert page.locator(".modebar-btn").count() == 4


def test_a_folder_that_is_not_there(plant, tmp_path):
    with pytest.raises(ForecasterError, match="Could not write"):
        charts.save(charts.finding(plant, plant.findings()["id"][0]), tmp_path / "missing" / "chart.html")
