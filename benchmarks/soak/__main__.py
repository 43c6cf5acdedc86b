"""`python -m benchmarks.soak [--full] [sharing] [crashes] [year]`"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import report
from benchmarks.soak import crashes, plant, sharing, year

FAULTS = ("processes", "workers", "slots", "runs", "rows", "acknowledged", "half", "steps", "rounds that")
RATIOS = {"processor time": 1.25, "memory": 1.25, "file growth": 1.25}


def show(trial, figures, ratios=None):
    bars = dict.fromkeys(FAULTS, 0) | (ratios or {})
    for name, figure in figures.items():
        bar = next((bar for start, bar in bars.items() if name.startswith(start)), None)
        report(f"{trial}: {name}", figure, at_most=bar)


def run_sharing(folder, options):
    show("sharing", sharing.share(folder / "plant", 60 if options.full else 4, seconds_per_slot=5))
    holder, error = sharing.suspended_holder(folder / "plant")
    report("sharing: a suspended holder is named", int(f"process {holder}" in error), at_least=1)


def run_crashes(folder, options):
    show("kill -9", crashes.kill_often(folder / "kills", 100 if options.full else 12))
    show("full disk", crashes.fill_disk(folder / "disk", options.disk))


def run_year(folder, options):
    def progress(part, *figures):
        print(
            "part {} of {}: {:.0f} ms a round, {:.0f} MB in memory, {:.1f} MB on disk".format(
                part, year.PARTS, *figures
            ),
            flush=True,
        )

    figures = year.live_through(
        folder / "plant", plant.NEW_YEAR, 96 * (365 if options.full else 2), on_part=progress
    )
    show("year", figures, RATIOS if options.full else None)


def main():
    trials = {"sharing": run_sharing, "crashes": run_crashes, "year": run_year}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("trials", nargs="*", metavar="|".join(trials))
    parser.add_argument("--full", action="store_true", help="five minutes, 100 kills and 365 days")
    parser.add_argument(
        "--disk", type=Path, help="an empty folder on a small file system, which is filled up"
    )
    options = parser.parse_args()
    for name in options.trials or trials:
        with TemporaryDirectory() as folder:
            trials[name](Path(folder), options)


if __name__ == "__main__":
    main()
