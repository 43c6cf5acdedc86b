import shutil

import pytest

import forecaster
from benchmarks.soak import plant as simulated


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template") / "plant"
    simulated.create(folder).close()
    return folder


@pytest.fixture
def plant(template, tmp_path):
    """Three weeks up to New Year 2025, the model `heat_15min` and, last in the file, the job `quarter`."""
    with forecaster.open(shutil.copytree(template, tmp_path / "plant")) as warehouse:
        yield warehouse
