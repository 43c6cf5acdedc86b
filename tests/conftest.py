import os
from pathlib import Path

# Tests run side by side, where BLAS threads only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from click.testing import CliRunner
from hypothesis import settings

import forecaster
from forecaster.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture
def wh(tmp_path):
    """An empty warehouse in Berlin's zone."""
    with forecaster.create(tmp_path / "plant", timezone="Europe/Berlin", holidays="DE-SH") as warehouse:
        yield warehouse


@pytest.fixture
def cli():
    """Run a command in this process: `cli("status", "-w", folder)`."""
    return lambda *words, **options: CliRunner().invoke(
        main, [str(word) for word in words], catch_exceptions=False, **options
    )


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return folder
