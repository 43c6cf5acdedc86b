from pathlib import Path

import pytest

import forecaster
from benchmarks.soak.plant import NEW_YEAR, STEP, rows, step
from forecaster import ForecasterError


def test_a_restored_warehouse_goes_on_as_the_original_does(plant, cli, tmp_path):
    first = step(plant, NEW_YEAR)
    plant.adjust(series="heat", factor=0.5, start="2025-01-01 01:00", end="2025-01-01 02:00", note="repair")
    backup = Path(cli("backup", tmp_path / "backups", "-w", plant.store.folder).output.strip())
    saved = {file: file.read_bytes() for file in backup.iterdir()}
    cli("restore", backup, tmp_path / "restored")
    with forecaster.open(tmp_path / "restored") as restored:
        assert step(restored, NEW_YEAR).repeated
        assert restored.replay(first.runs[0])["mean"].equals(plant.replay(first.runs[0])["mean"])
        assert step(restored, NEW_YEAR + STEP).runs == step(plant, NEW_YEAR + STEP).runs
        assert restored.published().equals(plant.published())
    assert {file: file.read_bytes() for file in backup.iterdir()} == saved


def test_nothing_is_overwritten_and_damage_is_noticed(plant, tmp_path):
    backup = plant.backup(tmp_path / "backups")
    with pytest.raises(ForecasterError, match="not empty"):
        forecaster.restore(backup, plant.store.folder)
    with pytest.raises(ForecasterError, match="not a backup"):
        forecaster.restore(backup.parent, tmp_path / "restored")
    file = backup / "forecaster.duckdb"
    content = bytearray(file.read_bytes())
    content[20_000::100_000] = bytes(255 - byte for byte in content[20_000::100_000])
    file.write_bytes(content)
    with pytest.raises(ForecasterError, match="damaged"):
        forecaster.restore(backup, tmp_path / "restored")
    assert sorted(one.name for one in tmp_path.iterdir()) == ["backups", "plant"]
    assert rows(plant, "SELECT count(*) FROM series") == [(2,)]
