from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest

from benchmarks.soak.plant import NEW_YEAR, STEP, declare, readings, rows, step
from forecaster import ForecasterError
from forecaster.operations import rounds
from forecaster.times import DAY, HOUR
from tests.sources.stand_in import stand_in

DOWN = '[sources.scada]\ntype = "database"\nurl = "sqlite:///gone.db"\nquery = "SELECT :since"'


def run(warehouse, now=NEW_YEAR, job="quarter", **options):
    return warehouse.run(job, clock=lambda: now, **options)


def test_a_round_fetches_forecasts_and_publishes(plant):
    declare(plant, '[sources.drop]\ntype = "inbox"')
    (inbox := plant.store.folder / "inbox").mkdir()
    readings(NEW_YEAR, NEW_YEAR + HOUR).to_csv(inbox / "new.csv", index=False)
    outcome = run(plant, NEW_YEAR + HOUR + 200)
    assert (outcome.status, outcome.reasons) == ("ok", []) and "8 new readings" in str(outcome)
    file = pd.read_csv(plant.store.folder / "published" / "quarter" / "heat_15min.csv")
    assert file["time"][0] == "2025-01-01 01:00:00+01:00" and set(file["run"]) == set(outcome.runs)
    truth = readings(NEW_YEAR + HOUR, NEW_YEAR + 7 * HOUR)["heat"]
    assert list(file["mean"]) == pytest.approx(list(truth), rel=0.15)


def test_parquet_under_any_name(plant):
    declare(plant, 'format = "parquet"\nmodels = ["../a:b"]')
    plant.define("../a:b", target="heat", step="1h")
    (file,) = run(plant).files
    assert file.parent == plant.store.folder / "published" / "quarter"
    assert duckdb.execute(
        "SELECT model, count(*) FROM read_parquet(?) GROUP BY ALL", [str(file)]
    ).fetchall() == [("../a:b", 6)]


def test_a_slot_runs_once_however_many_ask(plant):
    with ThreadPoolExecutor(4) as threads:
        outcomes = list(threads.map(lambda late: run(plant, NEW_YEAR + late), range(4)))
    assert sorted(one.repeated for one in outcomes) == [False, True, True, True]
    assert {tuple(one.runs) for one in outcomes} == set(rows(plant, "SELECT run FROM runs"))


def test_missed_slots_are_recorded_and_one_run_late_does_not_replace_a_newer_forecast(plant):
    step(plant, NEW_YEAR)
    newest = run(plant, NEW_YEAR + 3 * STEP)
    states = "SELECT list(status = 'missed' ORDER BY slot) FROM rounds"
    assert rows(plant, states) == [([False, True, True, False],)]
    late = run(plant, NEW_YEAR + 3 * STEP, slot="2025-01-01 00:20")
    assert rows(plant, states) == [([False, False, True, False],)]
    assert {*pd.read_csv(late.files[0])["run"], *plant.published()["run"]} == set(newest.runs)
    with pytest.raises(ForecasterError, match="still to come"):
        run(plant, slot="2025-01-02")


def test_a_failing_model_stops_no_other_and_only_it_is_tried_again(plant, cli):
    declare(plant, 'models = ["steam", "heat_15min"]\n[models.steam]\ntarget = "steam"\nstep = "1h"')
    result = cli("run", "quarter", "--slot", "2025-01-01", "-w", plant.store.folder)
    assert result.exit_code == 1 and "steam failed: There is no series 'steam'" in result.stderr
    assert len(plant.published("heat_15min")) == 24
    plant.load(readings(NEW_YEAR - 21 * DAY, NEW_YEAR)[["time", "heat"]].rename(columns={"heat": "steam"}))
    assert run(plant).status == "ok"
    assert rows(plant, "SELECT (SELECT count(*) FROM runs), list(status) FROM rounds") == [(2, ["ok"])]


def test_a_round_that_was_cut_short_is_completed(plant, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rounds, "publish", interrupt)
        run(plant)
    outcome = run(plant)
    assert rows(plant, "SELECT run FROM runs") == [tuple(outcome.runs)] and outcome.files[0].exists()


def test_with_its_source_down_and_no_weather_a_round_still_delivers_and_says_so(plant):
    healthy = run(plant) and plant.published()
    declare(plant, DOWN)
    outcome, late = run(plant, NEW_YEAR + 3 * DAY), plant.published()
    assert outcome.status == "degraded" and set(late["status"]) == {"degraded"}
    assert "'scada' was down" in late["reasons"][0] and "gone.db" in late["reasons"][0]
    assert (
        late["mean"].min() > 20
        and (late["p90"] - late["p10"]).mean() > (healthy["p90"] - healthy["p10"]).mean()
    )


def test_a_source_that_is_down_degrades_only_the_runs_that_need_it(plant):
    with stand_in(lambda *_: (503, "")) as address:
        declare(
            plant,
            f'[sources.sky]\ntype = "open-meteo"\nlatitude = 1\nlongitude = 1\n'
            f'url = "{address}"\narchive_url = "{address}"',
        )
        plant.define("plain", target="heat", step="1h")
        run(plant)
    assert dict(rows(plant, "SELECT model, status FROM runs")) == {"heat_15min": "degraded", "plain": "ok"}


def test_the_daily_round_at_five_uses_the_weather_of_that_morning(plant):
    declare(plant, '[jobs.daily]\nevery = "1d"\nat = "05:00"\nhorizon = "2d"')
    plant.define("day", target="heat", drivers="temperature", step="1d")
    plant.define("gas_day", target="heat", drivers="temperature", step="1d", day_start=6)
    plant.load(readings(NEW_YEAR, NEW_YEAR + 5 * HOUR))
    plant.load_weather(
        readings(NEW_YEAR + 5 * HOUR, NEW_YEAR + 5 * DAY)[["time", "temperature"]], issued="2025-01-01 05:00"
    )
    outcome = run(plant, NEW_YEAR + 5 * HOUR + 1, "daily")
    assert outcome.reasons == []
    assert rows(plant, "SELECT hour(origin), hour(weather_issued) FROM runs ORDER BY model") == [
        (0, 5),
        (6, 5),
    ]


def test_the_webhook_hears_only_of_trouble_and_its_address_stays_secret(plant, monkeypatch):
    calls = []
    with stand_in(
        lambda path, _, body: calls.append((path, body)) or (500 if calls[1:] else 200, "")
    ) as address:
        monkeypatch.setenv("HOOK", f"{address}/t0ken")
        declare(plant, '[scheduler]\nwebhook = "${HOOK}"')
        assert run(plant).status == "ok" and not calls
        declare(plant, DOWN.replace("gone", "<!all>"))
        outcome = step(plant, NEW_YEAR + STEP)
        assert "webhook answered with status 500" in step(plant, NEW_YEAR + 2 * STEP).reasons[-1]
    path, message = calls[0]
    assert (path, message["status"], message["reasons"]) == ("/t0ken", "degraded", outcome.reasons)
    assert message["slot"] == "2025-01-01T00:15:00+01:00" and "&lt;!all&gt;" in message["text"]
    assert "t0ken" not in str(rows(plant, "SELECT reasons FROM rounds"))


def test_a_folder_that_cannot_be_written_fails_the_round_but_keeps_the_run(plant):
    (blocker := plant.store.folder / "published").touch()
    outcome = run(plant)
    assert outcome.status == "failed" and "Could not make the folder" in outcome.reasons[0]
    blocker.unlink()
    assert run(plant).runs == outcome.runs and (blocker / "quarter" / "heat_15min.csv").exists()


def test_old_runs_are_thinned_to_one_a_day_only_when_asked(plant):
    by_hand = plant.forecast("heat_15min").attrs["run"]
    old = [run(plant, NEW_YEAR + late).runs[0] for late in (HOUR, 2 * HOUR, DAY + HOUR, DAY + 2 * HOUR)]
    new = run(plant, NEW_YEAR + 9 * DAY).runs
    assert rows(plant, "SELECT count(*) FROM runs") == [(6,)]
    declare(plant, 'thin_after = "5d"')
    new += run(plant, NEW_YEAR + 9 * DAY + STEP).runs
    assert rows(plant, "SELECT list(DISTINCT run ORDER BY run) FROM store.forecasts") == [
        ([by_hand, *old[::2], *new],)
    ]
