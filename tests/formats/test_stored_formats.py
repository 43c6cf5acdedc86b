"""A warehouse of every format opens whole, and can be worked on. `record.py` made them."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import forecaster
from forecaster.resources import data_path

FORMATS = [int(folder.name) for folder in data_path("sql/migrations").glob("[0-9]*")]


@pytest.fixture(params=FORMATS)
def stored(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format_{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    with forecaster.open(tmp_path) as wh:
        yield wh


def in_order(rows, columns=None):
    frame = pd.json_normalize([json.loads(row) for row in rows])
    frame = frame[columns or list(frame)]
    return frame.sort_values(list(frame), key=lambda column: column.astype(str), ignore_index=True)


def test_every_view_shows_what_it_showed(stored):
    files = list((stored.store.folder / "views").glob("*.jsonl"))
    assert len(files) > 20
    for file in files:
        then = in_order(file.read_text(encoding="utf-8").splitlines())
        now = stored.sql(f'SELECT to_json(row)::VARCHAR AS row FROM "{file.stem}" AS row')["row"]
        assert_frame_equal(in_order(now, list(then)), then, obj=file.stem)


def test_runs_and_baselines_can_be_used_again(stored):
    run = stored.stored_run(1)
    assert list(run) == ["time", "mean", "support", "p25", "p50"]
    # A later release may forecast better, but not from other data.
    assert stored.replay(1)["mean"].to_numpy() == pytest.approx(run["mean"].to_numpy(), rel=0.1)
    assert stored.savings("before").expected == pytest.approx(stored.stored_savings(1).expected, rel=1e-3)


def test_work_goes_on(stored):
    end = stored.forecast("steam_1h", horizon="1h")["time"][0]
    assert stored.load(pd.DataFrame({"time": [end], "steam": [200.0], "temperature": [0.0]})).new == 2
    outcome = stored.run("hourly", clock=(end + pd.Timedelta(hours=1)).timestamp)
    assert outcome.status != "failed"
    assert len(stored.stored_run(outcome.runs[0])) == 24
