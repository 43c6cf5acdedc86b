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

PAGES = [
    "/",
    "/forecast",
    "/forecast/totals?run=1",
    "/forecast/explain?run=1",
    "/whatif",
    "/quality",
    "/accuracy",
]
UNITS = {"steam": "t/h", "temperature": "°C"}
MODELS, CLIENTS, MINUTE = 1000, 20, 60
STEP = pd.Timedelta("15min")
# The scheduler's clock is sped up, so that a quarter of an hour passes in this many seconds.
SECONDS_PER_SLOT = 5
QUIET_ROUNDS = 3


def main():
    now = pd.Timestamp.now(simulation.ZONE).floor("h")
    readings = simulation.simulate(3653, now + pd.Timedelta("2D"))[["time", "steam", "temperature"]]
    with scratch_warehouse(simulation.ZONE) as warehouse, serving(warehouse) as address:
        warehouse.load(readings.assign(steam=readings["steam"].where(readings["time"] < now)), units=UNITS)
        warehouse.define("steam", target="steam", drivers=["temperature"], step="15min")
        warehouse.forecast("steam", origin=now - pd.Timedelta("12h"))
        time_pages("ten years", address, [*PAGES, "/quality?series=steam"])
        under_load(warehouse, address, readings[readings["time"] >= now])
    with scratch_warehouse(simulation.ZONE) as warehouse, serving(warehouse) as address:
        many_models(warehouse, readings.iloc[-21 * 96 :: 4])
        time_pages("1,000 models", address, PAGES)


def time_pages(label, address, paths):
    """The first visit also imports and compiles, and is reported apart."""
    with httpx.Client(base_url=address, timeout=MINUTE, trust_env=False) as client:
        visits = {path: lambda path=path: client.get(path).raise_for_status() for path in paths}
        report(f"{label}: slowest first visit, s", max(map(seconds, visits.values())), at_most=3)
        for path, visit in visits.items():
            report(f"{label}: {path}, s", seconds(visit), at_most=1)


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
    warehouse.forecast(names[0])
    with warehouse.store.writing() as db:
        name = "printf('site_%03d', range)"
        for table, renamed in (("runs", f", {name} AS model, {name} AS series"), ("forecasts", "")):
            copies = f"SELECT kept.* REPLACE (range + 1 AS run{renamed}) FROM store.{table} AS kept"
            db.execute(f"INSERT INTO store.{table} {copies}, range(1, {MODELS})")


def under_load(warehouse, address, coming):
    """Rounds of the real scheduler, each on a new reading: some with no clients, then a minute with them."""
    with warehouse.store.definitions_file.path.open("a") as file:
        file.write('\n[jobs.often]\nevery = "15min"\n')
    slots = coming["time"].iloc[1:]
    for number in range(QUIET_ROUNDS):
        warehouse.load(coming.iloc[[number]])
        warehouse.run("often", clock=slots.iloc[number].timestamp)
    speed, count = STEP.total_seconds() / SECONDS_PER_SLOT, MINUTE // SECONDS_PER_SLOT
    with ProcessPoolExecutor(1, get_context("spawn")) as other_process:
        other_process.submit(ask, address, 0).result()
        clients, began = other_process.submit(crowd, address), time.monotonic()
        # Half a slot after the last quiet one, so that each reading arrives midway between two rounds.
        start = (slots.iloc[QUIET_ROUNDS - 1] + STEP / 2).timestamp()
        with Scheduler(warehouse.store, clock=lambda: start + (time.monotonic() - began) * speed):
            for number in range(count):
                warehouse.load(coming.iloc[[QUIET_ROUNDS + number]])
                time.sleep(max(began + (number + 1) * SECONDS_PER_SLOT - time.monotonic(), 0))
        waits, errors = clients.result()
    rounds = warehouse.sql("SELECT status, seconds, epoch(started - slot) AS late FROM rounds ORDER BY slot")
    quiet, loaded = rounds[:QUIET_ROUNDS], rounds[QUIET_ROUNDS:]
    report("what-ifs answered per second", len(waits) / MINUTE)
    report("a client's wait, 99th percentile, s", statistics.quantiles(waits, n=100)[-1])
    report("errors", errors, at_most=0)
    report("rounds missed or not ok", count - (loaded["status"] == "ok").sum(), at_most=0)
    report(
        "latest start of a round (the scheduler looks once a second), s",
        loaded["late"].max() / speed,
        at_most=1.1,
    )
    report("a round with no clients, median, s", quiet["seconds"].median())
    report("a round with clients, median, s", loaded["seconds"].median())
    report("a round with clients, longest, s", loaded["seconds"].max(), at_most=2)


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
