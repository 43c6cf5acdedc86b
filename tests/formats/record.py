"""`python -m tests.formats.record` keeps a small simulated warehouse of today's format beside this file.

Run it once for each new format, and never again for a released one.
"""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import forecaster
from forecaster.demo import simulation

END = pd.Timestamp("2026-02-02", tz=simulation.ZONE)
HOUR = pd.Timedelta(hours=1)


def fill(wh):
    """Something in every table. The last two days are kept back, to be loaded and scored."""
    truth = simulation.simulate(30, END).set_index("time").resample("h").mean().round(1).reset_index()
    truth.loc[200:205, "steam"] = -999
    wh.load(truth[:-48], units=simulation.UNITS)
    wh.load(truth[:48][["time"]].assign(water=range(48)), cumulative=True, units={"water": "m³"})
    wh.correct("steam", time=truth["time"][300], value=210, note="read by hand")
    wh.undo(wh.exclude("gas", start=truth["time"][10], end=truth["time"][20], note="boiler trial"))
    wh.accept(int(wh.findings(series="steam")["id"].iloc[0]), note="logger was off")

    wh.define("steam_1h", target="steam", drivers=["temperature"], step="1h")
    wh.set_prior("steam_1h", curve={"temperature": [-15, 15], "steam": [330, 70]})
    origin = truth["time"].iloc[-48]
    wh.load_weather(truth[-48:][["time", "temperature"]], issued=origin - HOUR)
    wh.forecast("steam_1h", horizon="24h", quantiles=[0.25, 0.5])
    wh.adjust(series="steam", start=origin + 6 * HOUR, end=origin + 9 * HOUR, outage=True, note="overhaul")
    with wh.store.definitions_file.path.open("a", encoding="utf-8") as definitions:
        definitions.write(
            '\n[sources.exports]\ntype = "inbox"\n\n[jobs.hourly]\nevery = "1h"\nhorizon = "24h"\n'
        )
    wh.run("hourly", clock=origin.timestamp)
    wh.load(truth[-48:])
    wh.scorecard()

    split = truth["time"].iloc[-5 * 24].date()
    period = {"start": truth["time"][0].date(), "end": split, "sufficiency": False}
    wh.fit_baseline("before", target="office_power", drivers=["temperature"], **period)
    wh.savings("before")


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "plant"
        with forecaster.create(folder, timezone=simulation.ZONE, holidays="CZ") as wh:
            fill(wh)
            (folder / "views").mkdir()
            for view in wh.sql("SHOW TABLES")["name"]:
                rows = wh.sql(f'SELECT to_json(row)::VARCHAR AS row FROM "{view}" AS row')["row"]
                assert len(rows), f"{view} is empty"
                (folder / "views" / f"{view}.jsonl").write_text("\n".join(rows), encoding="utf-8")
            with wh.store.reading() as db:
                ((number,),) = db.execute("SELECT max(format) FROM store.formats").fetchall()
        with tarfile.open(Path(__file__).with_name(f"format_{number}.tar.xz"), "x:xz") as archive:
            for name in ("forecaster.toml", "forecaster.duckdb", "views"):
                archive.add(folder / name, name)


if __name__ == "__main__":
    main()
