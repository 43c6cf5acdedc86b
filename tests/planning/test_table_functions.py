import re
from pathlib import Path

import pandas as pd
import pytest

from forecaster import ForecasterError
from forecaster.querying import Limits

POINT = "'heat_1h', time := '2027-01-11 14:00', temperature := "
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def at(plant):
    return lambda degrees: plant.whatif("heat_1h", time="2027-01-11 14:00", temperature=degrees)["mean"][0]


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        (f"SELECT mean FROM whatif({POINT}-2)", None),
        (f"SELECT whatif.mean FROM WhatIf({POINT}1 - 3.0);", None),
        (f"SELECT (SELECT mean FROM whatif({POINT}(SELECT min(range) FROM range(-2, 5))))", None),
        (f"WITH a AS (FROM whatif({POINT}?)) SELECT mean * ? FROM a", [-2, 1]),
        ("SELECT mean FROM whatif($m, temperature => $t, time := $w::TIMESTAMPTZ)", "named"),
        (f"SELECT b.mean FROM whatif({POINT}5) a JOIN whatif({POINT}-2) b USING (time)", None),
        (f"SELECT m FROM whatif({POINT}-2) AS w(a, b, m)", None),
        (f"SELECT mean FROM whatif({POINT}-2) UNION ALL SELECT 0 ORDER BY 1 DESC", None),
        (
            f"SELECT mean FROM whatif('heat_1h', (SELECT time, temperature FROM whatif({POINT}-2)))",
            None,
        ),
        (
            """WITH a AS (SELECT -2 AS temperature), p AS (SELECT 9 AS temperature)
            SELECT mean FROM (WITH p AS (FROM a) FROM whatif('heat_1h', p, time := '2027-01-11 14:00'))""",
            None,
        ),
    ],
)
def test_wherever_a_table_can_stand(plant, at, query, parameters):
    if parameters == "named":
        parameters = {"m": "heat_1h", "t": -2, "w": "2027-01-11 14:00"}
    assert plant.sql(query, parameters).iat[0, 0] == pytest.approx(at(-2))


def test_other_columns_pass_through_with_their_types(plant):
    points = """SELECT TIME '06:00' AS time_of_day, 0 AS temperature, DATE '2027-01-01' AS d, 1.25 AS price,
        NULL::INTEGER AS n, [1, 2] AS l, {'a': 'é'} AS s, 9007199254740993 AS "big ""one\"\"\""""
    columns = 'typeof(COLUMNS(*)), COLUMNS(*)::VARCHAR FROM (SELECT d, price, n, l, s, "big ""one""" FROM'
    through = plant.sql(f"SELECT {columns} whatif('heat_1h', ({points})))")
    assert through.equals(plant.sql(f"SELECT {columns} ({points}))"))


def test_forecast_stores_nothing_and_agrees_with_python(plant):
    runs = len(plant.sql("FROM runs"))
    found = plant.sql(
        "FROM forecast('heat_1h', horizon := '2d', shift := {'temperature': -2.5}, quantiles := [0.3])"
    )
    expected = plant.forecast(
        "heat_1h", horizon="2d", shift={"temperature": -2.5}, quantiles=[0.3], keep=False
    )
    pd.testing.assert_frame_equal(found[expected.columns], expected)
    assert found.status[0] == "degraded" and "temperature" in found.reasons[0]
    scenario = expected[["time"]].assign(temperature=-5.0)
    given = plant.sql("SELECT mean FROM forecast('heat_1h', '2d', scenario := s)", frames={"s": scenario})
    assert given["mean"].equals(
        plant.forecast("heat_1h", horizon="2d", scenario=scenario, keep=False)["mean"]
    )
    assert len(plant.sql("FROM runs")) == runs


def test_a_baseline_answers_too(wh, simulate):
    wh.load(simulate("2026-01-05", "2026-04-01"), units={"heat": "MW"})
    period = {"start": "2026-01-05", "end": "2026-04-01"}
    wh.fit_baseline("before", target="heat", drivers=["temperature"], sufficiency=False, **period)
    found = wh.sql("FROM whatif('before', (SELECT 'a' AS label, 3 AS temperature), time := '2026-02-11')")
    assert found.label[0] == "a" and found["mean"][0] == pytest.approx(24 * 166, rel=0.1)
    with pytest.raises(ForecasterError, match="no model or baseline 'befor'"):
        wh.sql("FROM whatif('befor')")


def test_names_stay_names(wh, simulate):
    driver, target, model = 'Außen "Luft"', "Wärme'; --", 'l\'été "1".x'
    wh.load(simulate("2026-01-05", "2026-02-23").rename(columns={"temperature": driver, "heat": target}))
    wh.define(model, target=target, drivers=[driver], step="1d")
    call = """('l''été "1".x', "Außen ""Luft""\" := 0)"""
    assert wh.sql(f"SELECT * FROM whatif{call} LIMIT 1")[f"{driver}_sensitivity"][0] < 0
    assert driver in wh.sql(f"FROM neighbours{call}")
    assert set(wh.sql('FROM marts."l\'été ""1"".x"').series) == {target}
    assert len(wh.sql(wh.explain(wh.forecast(model).attrs["run"]).sql))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("whatif('heat1h', temperature := 0)", "Did you mean 'heat_1h'.*'heat_1d', 'heat_1h'"),
        ("whatif('heat_1d', temprature := 0)", "Did you mean 'temperature'"),
        ("whatif('heat_1d', -15)", "temperature := -15"),
        ("whatif(heat_1d)", "single quotes"),
        ("whatif(temperature := 0)", "needs a model"),
        ("whatif(3)", "must be text"),
        ("whatif('heat_1d', temperature := 1, temperature := 2)", "twice"),
        ("whatif('heat_1d', (SELECT 1 temperature), temperature := 2)", "twice"),
        ("whatif('heat_1d', quantiles := 0.9)", "between 0 and 1"),
        ("whatif('heat_1d', origin := '2020-01-01')", "history|before"),
        ("range(3) t, whatif('heat_1d', temperature := t.range)", "as points"),
        ("neighbours('heat_1d', temperature := [1, 2])", "one point"),
        ("forecast('heat_1d', keep := true)", "no option of forecast"),
        ("forecast('heat_1d', shift := -5)", "must be a struct"),
        ("forecast('heat_1d', shift := {'temp': -5})", "no driver 'temp'"),
        ("totals()", "either a model"),
        ("totals(run := 99999)", "no run 99999"),
        ("paths('heat_1d', count := 0)", "whole number"),
        ("paths('heat_1h', count := 1000000)", "past the limit"),
    ],
)
def test_bad_calls(plant, call, cause):
    with pytest.raises(ForecasterError, match=cause):
        plant.sql(f"FROM {call}")


def test_the_time_limit_covers_the_estimator(plant):
    points = pd.DataFrame({"time_of_day": 6, "temperature": [0.0] * 1_500_000})
    with pytest.raises(ForecasterError, match="time limit"):
        plant.sql("FROM whatif('heat_1h', p)", frames={"p": points}, limits=Limits(seconds=0.8))


def test_the_recipes_run(wh, simulate, cli, monkeypatch):
    history = simulate("2025-10-01", "2027-01-01")
    wh.load(history.assign(north_heat=2 * history.heat), units={"heat": "MW", "north_heat": "MW"})
    wh.define("heat_1h", target="heat", drivers=["temperature"], step="1h")
    blocks = re.findall(r"```(sql|python)\n(.*?)```", (DOCS / "what-if.md").read_text(encoding="utf-8"), re.S)
    assert len(blocks) > 10
    for language, code in blocks:
        if language == "sql":
            assert wh.sql(code).notna().any(axis=None), code
        else:
            exec(code, {"wh": wh})


def test_every_public_view_is_documented_with_its_columns(plant):
    page = (DOCS / "sql.md").read_text(encoding="utf-8")
    views = plant.sql(
        "FROM information_schema.columns WHERE table_schema = 'main' AND table_catalog = 'forecaster'"
    )
    for view, columns in views.groupby("table_name").column_name:
        (line,) = re.findall(rf"^\| `{view}` \|.*", page, re.M)
        assert set(columns) <= set(re.findall(r"\w+", line)), view
