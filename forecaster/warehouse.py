"""The Python interface. Each method is a stage's function, where its options are documented."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from forecaster import baselines as baselining
from forecaster import forecasting, loading, marts, operations, planning, priors, querying, validation
from forecaster.operations import restore as restore
from forecaster.storage.creation import start_folder
from forecaster.storage.store import PATIENCE, Store

Options = ParamSpec("Options")
Result = TypeVar("Result")


def _verb(
    function: Callable[Concatenate[Store, Options], Result],
) -> Callable[Concatenate["Warehouse", Options], Result]:
    @wraps(function)
    def method(warehouse: "Warehouse", /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        return function(warehouse.store, *args, **kwargs)

    return method


class Warehouse:
    """A folder with `forecaster.toml` and one DuckDB file. Threads and processes may share it."""

    def __init__(self, store: Store) -> None:
        self.store = store

    load = _verb(loading.load)
    load_weather = _verb(forecasting.load_weather)
    validate = _verb(validation.validate)
    findings = _verb(validation.findings)
    decisions = _verb(validation.decisions)
    accept = _verb(validation.accept)
    reject = _verb(validation.reject)
    exclude = _verb(validation.exclude)
    correct = _verb(validation.correct)
    undo = _verb(validation.undo)

    define = _verb(marts.define)
    forecast = _verb(forecasting.forecast)
    backtest = _verb(forecasting.backtest)
    stored_run = _verb(forecasting.stored_run)
    replay = _verb(forecasting.replay)

    sql = _verb(querying.sql)
    whatif = _verb(planning.whatif)
    neighbours = _verb(planning.neighbours)
    explain = _verb(planning.explain)
    totals = _verb(planning.totals)
    paths = _verb(planning.paths)
    set_prior = _verb(priors.set_prior)

    fit_baseline = _verb(baselining.fit_baseline)
    savings = _verb(baselining.savings)
    baselines = _verb(baselining.baselines)
    stored_savings = _verb(baselining.stored_savings)
    list_savings = _verb(baselining.list_savings)

    schedule = _verb(operations.schedule)
    run = _verb(operations.run)
    status = _verb(operations.status)
    published = _verb(operations.published)
    scorecard = _verb(operations.scorecard)
    adjust = _verb(operations.adjust)
    withdraw = _verb(operations.withdraw)
    adjustments = _verb(operations.adjustments)
    backup = _verb(operations.backup)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Warehouse({str(self.store.folder)!r})"


def create(
    folder: str | Path, *, timezone: str, holidays: str | None = None, days_off: Sequence[str | date] = ()
) -> Warehouse:
    """Start a warehouse. `holidays` is a country or region ('DE-SH'); `days_off` are the site's own."""
    start_folder(Path(folder), timezone, holidays, days_off)
    return open(folder)


def open(folder: str | Path = ".", *, wait: float = PATIENCE) -> Warehouse:
    """Open a warehouse. `wait` is how many seconds any call waits for other processes."""
    store = Store(Path(folder), wait)
    with store.reading():  # so that a file that cannot be used is refused here
        return Warehouse(store)
