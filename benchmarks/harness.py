"""What the benchmarks share: real data, timing, peers in their own environment, and the verdict."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FORECASTER_DATA", ROOT.parent / "shared" / "data"))
PEERS_PYTHON = ROOT / ".peers" / "bin" / "python"

# The zone and holidays of each real set.
SITES = {
    "flensburg_heat": ("Europe/Berlin", "DE-SH"),
    "uiuc_steam": ("America/Chicago", "US-IL"),
    "cambridge_gas_total": ("Europe/London", "GB-ENG"),
    "bavaria_heat": ("Europe/Berlin", "DE-BY"),
    "vic_elec": ("Australia/Melbourne", "AU-VIC"),
    "gefcom2014e": ("America/New_York", "US"),
}


def real_set(name):
    """A frame from the folder of real series, with `time` in UTC."""
    import duckdb

    path = DATA / "series" / f"{name}.parquet"
    if not path.exists():
        sys.exit(f"{path} is missing. Set FORECASTER_DATA to the folder of real data.")
    frame = duckdb.execute("FROM read_parquet(?)", [str(path)]).df()
    return frame.assign(time=frame["time"].dt.tz_convert("UTC"))


@contextmanager
def scratch_warehouse(timezone="Europe/Berlin", holidays="DE"):
    import forecaster

    with (
        tempfile.TemporaryDirectory() as folder,
        forecaster.create(Path(folder) / "plant", timezone=timezone, holidays=holidays) as warehouse,
    ):
        yield warehouse


def seconds(action, repeats=1):
    """The median wall time of `action()`."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_peer(module, *arguments):
    """Run `benchmarks.peers.<module>` in the peers' environment. Its last line of output is JSON."""
    if not PEERS_PYTHON.exists():
        sys.exit("The peers are not installed. Run `make peers`.")
    command = [PEERS_PYTHON, "-m", f"benchmarks.peers.{module}", *map(str, arguments)]
    finished = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(finished.stdout.splitlines()[-1])


def report(name, figure, *, at_least=None, at_most=None):
    """Print a figure, with its bar if it has one."""
    bars = [f"at least {at_least:g}"] if at_least is not None else []
    bars += [f"at most {at_most:g}"] if at_most is not None else []
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    verdict = f"  ({' and '.join(bars)}: {'met' if met else 'MISSED'})" if bars else ""
    print(
        f"{name}: {figure:,.4g}{verdict}" if abs(figure) < 1e4 else f"{name}: {figure:,.0f}{verdict}",
        flush=True,
    )
