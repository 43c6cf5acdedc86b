"""The report and the commands."""

import io
import json
import re

import pandas as pd
import pytest

from forecaster.baselines import report_html, report_parts
from forecaster.errors import ForecasterError

MARKUP = "</script><img src=x onerror='alert(1)'>"


def test_the_report_stands_alone_and_keeps_users_text_as_text(wh, building, fit):
    fit(
        building().rename(columns={"power": MARKUP, "people": MARKUP + "2"}),
        target=MARKUP,
        drivers=[MARKUP + "2"],
    )
    result = wh.savings("before", exclude=[("2022-03-01", "2022-03-04", MARKUP)])
    page = report_html(wh.store, result.id)
    body = page[page.index("<body>") :]
    assert "<img" not in body
    assert not re.search(r"<(script|link)[^>]+(src|href)=.http", page[:2000] + body)
    assert f"{result.avoided:,.0f} kWh" in body
    figures = [json.loads(text) for text in re.findall(r"data-figure='([^']*)'", body)]
    assert figures[0]["data"][-1]["y"][-1] == pytest.approx(result.avoided)


def test_the_report_splits_the_interval_and_shows_the_auditors_figures(site):
    sections = {one.title: one for one in report_parts(site.store, site.savings("before").id).sections}
    sources = sections["What makes the interval"].table["source"].str.split(":").str[0]
    assert sources.tolist() == ["Noise", "Curve", "Inputs", "Drift", "Together"]
    assert sections["For auditors"].table["method"][1].startswith("regression: heating below")
    with pytest.raises(ForecasterError, match="no savings numbered 99"):
        report_parts(site.store, 99)


def test_commands_fit_measure_and_show_again(site, cli, tmp_path):
    where = ("-w", site.store.folder)
    period = ("--start", "2021-01-01", "--end", "2022-01-01")
    fitted = cli(
        "fit-baseline",
        "other",
        "--target",
        "power",
        "--drivers",
        "temperature",
        *period,
        "--exclude",
        "2021-05-01,2021-05-04,strike, again",
        "--uncertain",
        "temperature:low=0,high=20",
        *where,
    )
    assert "3 excluded" in fitted.stdout
    assert "other,power,kWh" in cli("baselines", *where).stdout

    measured = cli("savings", "other", "--adjustments", "2022-01-01,2022-01-11,-50,5,lift off", *where)
    result = site.savings("other", adjustments=[("2022-01-01", "2022-01-11", -50, 5, "lift off")])
    assert pd.read_csv(io.StringIO(measured.stdout))["avoided"].sum() == pytest.approx(result.avoided)
    assert "The 90% interval is" in measured.stderr
    assert cli("stored-savings", result.id, "--report", tmp_path / "r.html", *where).stdout == measured.stdout
    assert "-50 ± 5 a day. lift off" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"{result.id},other,power" in cli("list-savings", *where).stdout
    assert "2022-12" in str(result)


@pytest.mark.parametrize("words", [("--uncertain", "people=5"), ("--correlations", "people=0.5")])
def test_malformed_options_show_their_form(site, cli, words):
    period = ("--start", "2021-01-01", "--end", "2022-01-01")
    failed = cli("fit-baseline", "x", "--target", "power", *period, *words, "-w", site.store.folder)
    assert "is not of the form" in failed.stderr
