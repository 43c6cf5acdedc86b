"""The console with ten years of 15-minute data, with 1,000 models, and under twenty clients' what-ifs."""

import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import httpx
import pandas as pd

from benchmarks.harness import report, scratch_warehouse, seconds
from forecaster.demo import simulation
from forecaster.scheduling import Scheduler
from forecaster.web import serving

PAGES = ["/", "/forecast", "/whatif", "/quality", "/accuracy"]
RUN_PARTS = ["/forecast/totals?run={run}", "/forecast/explain?run={run}"]
UNITS = {"steam": "t/h", "temperature": "°C"}
MODELS, CLIENTS, MINUTE = 1000, 20, 60
STEP = pd.Timedelta("15min")
# The scheduler's clock is sped up, so that a quarter of an hour passes in this many seconds.
SECONDS_PER_SLOT = 5
SPEED = STEP.total_seconds() / SECONDS_PER_SLOT
QUIET_ROUNDS, LOADED_ROUNDS = 3, MINUTE // SECONDS_PER_SLOT


def main():
    now = pd.Timestamp.now(simulation.ZONE).floor("h")
    readings = simulation.simulate(3653, now + pd.Timedelta("2D"))[["time", "steam", "temperature"]]
    with scratch_warehouse(simulation.ZONE) as warehouse:
        warehouse.load(readings.assign(steam=readings["steam"].where(readings["time"] < now)), units=UNITS)
        warehouse.define("steam", target="steam", drivers=["temperature"], step="15min")
        for hours in (12, 0):
            warehouse.forecast("steam", origin=now - pd.Timedelta(hours=hours))
        time_pages("ten years", warehouse, [*PAGES, *RUN_PARTS, "/quality?series=steam"])
        under_load(warehouse, readings[readings["time"] >= now])
    with scratch_warehouse(simulation.ZONE) as warehouse:
        many_models(warehouse, readings.iloc[-21 * 96 :: 4])
        time_pages("1,000 models", warehouse, [*PAGES, *RUN_PARTS])


def time_pages(label, warehouse, paths):
    """The first visit also imports. The second takes another run, since answers on one are kept."""
    with (
        serving(warehouse) as address,
        httpx.Client(base_url=address, timeout=MINUTE, trust_env=False) as client,
    ):

        def visit(path, run):
            return seconds(lambda: client.get(path.format(run=run)).raise_for_status())

        report(f"{label}: slowest first visit, s", max(visit(path, 1) for path in paths), at_most=3)
        for path in paths:
            report(f"{label}: {path.format(run=2)}, s", visit(path, 2), at_most=1)


def many_models(warehouse, readings):
    """Each has its own series. One is really forecast, and the others get a copy of its run."""
    names = [f"site_{number:03}" for number in range(MODELS)]
    wide = pd.DataFrame(dict.fromkeys(names, readings["steam"].iloc[:-24]), readings.index)
    warehouse.load(wide.join(readings[["time", "temperature"]]), units=dict.fromkeys(names, "t/h"))
    with warehouse.store.definitions_file.path.open("a") as file:
        file.writelines(
            f'\n[models.{name}]\ntarget = "{name}"\ndrivers = ["temperature"]\nstep = "1h"\n'
            for name in names
        )
    for horizon in ("24h", "7d"):
        warehouse.forecast(names[0], horizon=horizon)
    with warehouse.store.writing() as db:
        name = "printf('site_%03d', range)"
        for table, renamed in (("runs", f", {name} AS model, {name} AS series"), ("forecasts", "")):
            copies = f"SELECT kept.* REPLACE (range + 2 AS run{renamed}) FROM store.{table} AS kept"
            db.execute(f"INSERT INTO store.{table} {copies}, range(1, {MODELS}) WHERE kept.run = 2")


def under_load(warehouse, coming):
    """Rounds of the real scheduler, each on a new reading: some with no clients, then a minute with them."""
    with warehouse.store.definitions_file.path.open("a") as file:
        file.write('\n[jobs.often]\nevery = "15min"\n')
    for number in range(QUIET_ROUNDS):
        warehouse.load(coming.iloc[[number]])
        warehouse.run("often", clock=coming["time"].iloc[number + 1].timestamp)
    # Half a slot after the last quiet one, so that each reading arrives midway between two rounds.
    start = (coming["time"].iloc[QUIET_ROUNDS] + STEP / 2).timestamp()
    scheduler = Scheduler(warehouse.store, clock=lambda: start + (time.monotonic() - began) * SPEED)
    with (
        serving(warehouse, busy=scheduler.working) as address,
        ProcessPoolExecutor(1, get_context("spawn")) as other_process,
    ):
        other_process.submit(ask, address, 0).result()  # waits for its imports
        clients, began = other_process.submit(crowd, address), time.monotonic()
        with scheduler:
            for number in range(LOADED_ROUNDS):
                warehouse.load(coming.iloc[[QUIET_ROUNDS + number]])
                time.sleep(max(began + (number + 1) * SECONDS_PER_SLOT - time.monotonic(), 0))
        report_load(warehouse, *clients.result())


def report_load(warehouse, waits, errors):
    rounds = warehouse.sql("SELECT status, seconds, epoch(started - slot) AS late FROM rounds ORDER BY slot")
    quiet, loaded = rounds[:QUIET_ROUNDS], rounds[QUIET_ROUNDS:]
    report("what-ifs answered per second", len(waits) / MINUTE)
    report("a client's wait, 99th percentile, s", statistics.quantiles(waits, n=100)[-1])
    report("errors", errors, at_most=0)
    report("rounds missed or not ok", LOADED_ROUNDS - (loaded["status"] == "ok").sum(), at_most=0)
    report(
        "latest start of a round (the scheduler looks once a second), s",
        loaded["late"].max() / SPEED,
        at_most=1.1,
    )
    report("a round with no clients, median, s", quiet["seconds"].median())
    report("a round with clients, median, s", loaded["seconds"].median())
    report("a round with clients, longest, s", loaded["seconds"].max(), at_most=1)


def crowd(address):
    with ThreadPoolExecutor(CLIENTS) as threads:
        outcomes = [
            one for asked in threads.map(ask, [address] * CLIENTS, [MINUTE] * CLIENTS) for one in asked
        ]
    return [wait for wait, _ in outcomes], sum(not succeeded for _, succeeded in outcomes)


def ask(address, duration):
    """One client, who asks again as soon as it is answered."""
    outcomes, end = [], time.monotonic() + duration
    with httpx.Client(base_url=address, timeout=MINUTE, trust_env=False) as client:
        while (asked := time.monotonic()) < end:
            point = {"temperature": random.uniform(-20, 25), "time_of_day": random.randrange(96) / 4}
            answer = client.get("/api/whatif", params={"model": "steam", **point})
            outcomes.append((time.monotonic() - asked, answer.is_success))
    return outcomes


if __name__ == "__main__":
    main()
