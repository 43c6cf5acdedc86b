import os
import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import httpx
import pandas as pd
import pytest

import forecaster
from forecaster.demo import simulation
from forecaster.web import serving

END = pd.Timestamp("2026-01-20 06:00", tz=simulation.ZONE)
TABLET = {"width": 820, "height": 1100}


@contextmanager
def connected(warehouse, read="", write=""):
    """A client of a real server on a free loopback port."""
    with ExitStack() as stack:
        with patch.dict(os.environ, FORECASTER_READ_TOKEN=read, FORECASTER_WRITE_TOKEN=write):
            address = stack.enter_context(serving(warehouse))
        yield stack.enter_context(httpx.Client(base_url=address, timeout=60, trust_env=False))


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda warehouse, **tokens: servers.enter_context(connected(warehouse, **tokens))


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """A simulated site with faults, a past and a latest run, and savings. Tests undo what they decide."""
    truth = simulation.simulate(200, END + pd.Timedelta(days=8))
    readings = simulation.with_faults(truth[truth["time"] < END])
    with forecaster.create(tmp_path_factory.mktemp("web") / "plant", timezone=simulation.ZONE) as warehouse:
        warehouse.load(readings, units=simulation.UNITS)
        warehouse.load(truth.loc[truth["time"] >= END, ["time", "temperature"]])
        for name, step in (("steam_15min", "15min"), ("steam_1h", "1h")):
            warehouse.define(name, target="steam", drivers=["temperature"], step=step)
            warehouse.forecast(name, origin=END - pd.Timedelta(days=2))
            warehouse.forecast(name)
        warehouse.define("gas_1d", target="gas", step="1d", statistic="max")
        period = {"start": "2025-07-15", "end": "2025-12-01", "sufficiency": False}
        warehouse.fit_baseline("before", target="office_power", drivers=["temperature"], **period)
        warehouse.savings("before")
        yield warehouse


@pytest.fixture(scope="session")
def client(plant):
    with connected(plant) as opened:
        yield opened


@pytest.fixture
def awkward(wh):
    """A warehouse whose names look like markup, formulas and templates. Gives the warehouse and the name."""
    name = "=1+1 <img src=x id=markup> %{y} \"é'/&?#</script>"
    readings = simulation.simulate(40, END).iloc[::4].reset_index(drop=True)
    readings.loc[500, "steam"] = -999
    names = {"steam": name, "temperature": f"t {name}"}
    wh.load(readings[["time", *names]].rename(columns=names), units={name: "MW"})
    wh.define(name, target=name, drivers=[f"t {name}"], step="1h")
    wh.forecast(name, horizon="24h")
    return wh, name


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Open a client's server in a new tab, which must log no error and ask no other address for anything."""
    faults = []

    def opened(client, path="/", tablet=False):
        address = str(client.base_url)
        context = browser.new_context(
            base_url=address, viewport=TABLET if tablet else {"width": 1440, "height": 900}
        )
        page = contexts.enter_context(context).new_page()
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        page.goto(path)
        return page

    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    with ExitStack() as contexts:
        yield opened
    assert faults == []
