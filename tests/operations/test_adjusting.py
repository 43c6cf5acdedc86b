import pandas as pd
import pytest

from benchmarks.soak.plant import NEW_YEAR, declare
from forecaster import ForecasterError


def span(start, end):
    return {"start": f"2025-01-01 {start}", "end": f"2025-01-01 {end}", "note": f"from {start}"}


def test_an_outage_shows_at_once_beside_the_models_own_and_can_be_withdrawn(plant, cli):
    (file,) = plant.run("quarter", clock=lambda: NEW_YEAR).files
    before, where = pd.read_csv(file), ("-w", plant.store.folder)
    times = ("--start", "2025-01-01 01:00", "--end", "2025-01-01 02:00")
    assert (
        "Adjustment 1"
        in cli("adjust", "--series", "heat", *times, "--outage", "--note", "=boiler 2", *where).output
    )
    after = pd.read_csv(file)
    assert (after.loc[4:7, ["mean", "p2_5", "p97_5"]] == 0).all(axis=None)
    assert list(after["adjustment"].dropna()) == ["'=boiler 2"] * 4
    assert after["model_mean"].equals(before["mean"]) and after["mean"][8:].equals(before["mean"][8:])
    assert plant.sql("SELECT * FROM published ORDER BY time").equals(plant.published("heat_15min"))
    assert plant.sql("SELECT min(mean) FROM forecasts").iloc[0, 0] > 0
    cli("withdraw", 1, *where)
    assert pd.read_csv(file).equals(before) and plant.adjustments()["withdrawn"].notna().all()


@pytest.mark.parametrize(("statistic", "share"), [("mean", 0.625), ("sum", 0.625), ("max", 1), ("min", 0)])
def test_a_step_that_is_covered_in_part(plant, statistic, share):
    plant.define("day", target="heat", step="1d", statistic=statistic)
    own = plant.forecast("day", horizon="2d")
    plant.adjust(series="heat", outage=True, **span("06:00", "12:00"))
    plant.adjust(series="heat", factor=0.5, **span("12:00", "18:00"))
    adjusted = plant.published("day")
    for column in ("mean", "p10"):
        assert list(adjusted[column]) == pytest.approx(list(own[column] * [share, 1]))
    assert adjusted["adjustment"][0] == "from 06:00; from 12:00"


def test_amounts_hold_for_one_model_in_later_runs_too_and_never_go_below_zero(plant):
    plant.define("hour", target="heat", step="1h")
    plant.adjust(model="hour", add=5, **span("00:00", "01:00"))
    plant.adjust(model="hour", value=7, **span("01:00", "02:00"))
    plant.adjust(model="hour", add=-1000, **span("02:00", "03:00"))
    plant.run("quarter", clock=lambda: NEW_YEAR)
    hours = plant.published("hour")
    assert list(hours["mean"][:4]) == pytest.approx(
        [hours["model_mean"][0] + 5, 7, 0, hours["model_mean"][3]]
    )
    assert plant.published("heat_15min")["adjustment"].isna().all()


def test_an_experiment_does_not_replace_what_is_published(plant):
    first = plant.forecast("heat_15min", horizon="1h").attrs["run"]
    plant.forecast("heat_15min", horizon="1h", shift={"temperature": -10})
    plant.forecast("heat_15min", horizon="1h", origin="2024-12-30")
    assert set(plant.published()["run"]) == {first}
    declare(plant, "publish = false")
    outcome = plant.run("quarter", clock=lambda: NEW_YEAR)
    plant.forecast("heat_15min", horizon="1h")
    assert set(plant.published()["run"]) == set(outcome.runs) and not outcome.files
    assert set(plant.published(run=first)["run"]) == {first}


def test_refusals(plant):
    plant.adjust(series="heat", outage=True, **span("06:00", "12:00"))
    for options, message in [
        ({"model": "heat_15min", "factor": 2, **span("11:00", "13:00")}, "Adjustment 1 .* already covers"),
        ({"series": "heat", "outage": True, "factor": 2}, "exactly one"),
        ({"series": "heat", "add": 2}, "unit of one model"),
        ({"series": "heat", "factor": float("nan")}, "must be a number"),
        ({"series": "haet", "outage": True}, "Did you mean 'heat'"),
        ({"outage": True}, "Name what to adjust"),
        ({"series": "heat", "outage": True, "note": " "}, "needs a `note`"),
        ({"series": "heat", "outage": True, **span("03:00", "02:00")}, "must be after"),
    ]:
        with pytest.raises(ForecasterError, match=message):
            plant.adjust(**span("01:00", "02:00") | options)
    with pytest.raises(ForecasterError, match="No adjustment 2"):
        plant.withdraw(2)
    assert len(plant.adjustments()) == 1
