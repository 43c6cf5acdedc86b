import json

from benchmarks.soak.plant import NEW_YEAR, declare, readings
from forecaster.times import DAY


def test_a_newcomer_is_told_each_next_step(wh):
    assert "forecaster load" in str(wh.status())
    wh.load(readings(NEW_YEAR - 21 * DAY, NEW_YEAR))
    assert "2025-01-01 00:00" in str(wh.status()) and "forecaster define" in str(wh.status())
    wh.define("hour", target="heat", step="1h")
    assert "forecaster forecast hour" in str(wh.status())
    run = wh.forecast("hour", horizon="2h").attrs["run"]
    assert "forecaster schedule" in str(wh.status())
    wh.schedule()
    status = wh.status()
    assert "forecaster serve" in str(status) and not status.problems
    model = status.models.iloc[0]
    assert (model["run"], model["job"], model["data_until"].timestamp()) == (run, "hourly", NEW_YEAR)
    assert 0 < (model["next_run"] - status.now).total_seconds() <= 3600


def test_what_needs_attention(plant, cli):
    assert cli("status", "--check", "-w", plant.store.folder).exit_code == 0
    declare(plant, '[sources.share]\ntype = "inbox"\nfolder = "../unmounted"')
    fault = readings(NEW_YEAR - DAY, NEW_YEAR - DAY + 3600).assign(temperature=-999)
    plant.load(fault)
    plant.run("quarter", clock=lambda: NEW_YEAR)
    declare(plant, '[models.steam]\ntarget = "steam"\nstep = "1h"')
    result = cli("status", "--check", "--json", "-w", plant.store.folder)
    status = json.loads(result.output)
    assert result.exit_code == 1 and status["scheduler"] is None
    for expected in ("'steam' cannot run", "'share' is down", "'quarter' is overdue", "quarter (degraded)"):
        assert expected in " ".join(status["problems"])
    assert [series["faults"] for series in status["series"]] == [0, 1]


def test_a_mistake_in_a_job_is_shown_beside_the_rest(plant):
    declare(plant, 'evry = "1h"')
    status = plant.status()
    assert "Did you mean 'every'" in status.problems[0] and len(status.models) == 1
