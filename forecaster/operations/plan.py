"""The jobs, sources and delivery that `forecaster.toml` declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.operations.slots import Slots
from forecaster.resources import data_path
from forecaster.sources import Source, parse_source
from forecaster.sources.open_meteo import OpenMeteo
from forecaster.sources.remote import web_address
from forecaster.sources.settings import Settings
from forecaster.storage.definitions import DEFINITIONS_FILE, Definitions
from forecaster.storage.store import Store

STOCK_JOBS = ("quarter_hourly", "hourly", "daily")
_SHARED_KEYS = ("publish", "format", "webhook", "thin_after")
_OWN_KEYS = ("every", "at", "delay", "models", "sources", "horizon", "workers", "cluster")


@dataclass(frozen=True)
class Job:
    """`publish` is a folder, or empty for none. `fleet` has workers and cluster; `thin_after`, seconds."""

    name: str
    slots: Slots
    models: tuple[str, ...]
    sources: Mapping[str, Source]
    horizon: str | None
    fleet: Mapping[str, Any]
    publish: str
    format: str
    webhook: str = field(repr=False)
    thin_after: int


@dataclass(frozen=True)
class Plan:
    jobs: Mapping[str, Job]
    sources: Mapping[str, Source]

    @classmethod
    def of(cls, definitions: Definitions) -> "Plan":
        try:
            sources = {name: parse_source(name, one) for name, one in definitions.section("sources").items()}
            return cls(_jobs(definitions, sources), sources)
        except ForecasterError as error:
            raise ForecasterError(f"{DEFINITIONS_FILE}: {error}") from None

    def job(self, name: str) -> Job:
        if not self.jobs:
            raise ForecasterError("No job is declared. `forecaster schedule` adds the three stock jobs.")
        if name not in self.jobs:
            raise UnknownNameError("job", name, self.jobs)
        return self.jobs[name]


def schedule(store: Store) -> list[str]:
    """Add to `forecaster.toml` the stock jobs whose names it lacks, and return those names."""
    import tomlkit

    with store.writing(), store.definitions_file.editing() as document:
        added = [name for name in STOCK_JOBS if name not in store.definitions.section("jobs")]
        for name in added:
            stock: Any = tomlkit.parse(data_path(f"jobs/{name}.toml").read_text(encoding="utf-8"))
            document.setdefault("jobs", tomlkit.table(is_super_table=True))[name] = stock["jobs"][name]
    return added


def _jobs(definitions: Definitions, sources: Mapping[str, Source]) -> dict[str, Job]:
    shared = Settings("scheduler", definitions.section("scheduler"))
    shared.allow(*_SHARED_KEYS)
    defaults = _delivery(shared, {"publish": "published", "format": "csv", "webhook": "", "thin_after": 0})
    tables = {name: Settings(f"jobs.{name}", table) for name, table in definitions.section("jobs").items()}
    jobs = {name: _job(name, one, definitions.timezone, sources, defaults) for name, one in tables.items()}
    open_jobs = [job for job in jobs.values() if "models" not in tables[job.name].table]
    named = {model for job in jobs.values() for model in job.models}
    paces = sorted(job.slots.every for job in open_jobs)
    for job in open_jobs:
        # A model that no job names goes to the slowest pace that keeps up with its step, or else the fastest.
        suited = [
            name
            for name, model in definitions.models.items()
            if job.slots.every
            == max((pace for pace in paces if pace <= model.step.seconds), default=paces[0])
        ]
        jobs[job.name] = replace(job, models=tuple(name for name in suited if name not in named))
    return jobs


def _job(
    name: str, settings: Settings, zone: str, sources: Mapping[str, Source], defaults: dict[str, Any]
) -> Job:
    settings.allow(*_OWN_KEYS, *_SHARED_KEYS)
    wanted = settings.names("sources")
    for source in set(wanted or ()) - sources.keys():
        raise UnknownNameError(f"source for {settings.path}.sources named", source, sources)
    # The weather service goes last, as it only fills in what the plant's own thermometer has not measured.
    order = sorted(sources if wanted is None else wanted, key=lambda one: isinstance(sources[one], OpenMeteo))
    horizon = settings.text("horizon") if settings.seconds("horizon") else None
    fleet = {
        "workers": int(settings.number("workers", 1, 1024)) if "workers" in settings.table else None,
        "cluster": settings.text("cluster") or None,
    }
    slots, models = Slots.parse(settings, zone), settings.names("models") or ()
    return Job(
        name,
        slots,
        models,
        {one: sources[one] for one in order},
        horizon,
        fleet,
        **_delivery(settings, defaults),
    )


def _delivery(settings: Settings, defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        "publish": ""
        if settings.table.get("publish") is False
        else settings.text("publish", defaults["publish"]),
        "format": settings.choice("format", ("csv", "parquet"), defaults["format"]),
        "webhook": web_address(settings, "webhook", defaults["webhook"]),
        "thin_after": settings.seconds("thin_after", defaults["thin_after"]),
    }
