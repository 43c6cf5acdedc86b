"""The Python interface. Each method is a stage's function, where its options are documented."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, Self, TypeVar, cast

import forecaster
from forecaster.storage.creation import start_folder
from forecaster.storage.store import PATIENCE, Store

if TYPE_CHECKING:
    import forecaster.baselines
    import forecaster.forecasting
    import forecaster.loading
    import forecaster.marts
    import forecaster.operations
    import forecaster.planning
    import forecaster.priors
    import forecaster.querying
    import forecaster.validation

Options = ParamSpec("Options")
Result = TypeVar("Result")


class _Verb(Generic[Options, Result]):
    """A stage's function as a method. The stage is imported on first use, so commands start quickly."""

    def __init__(self, find: Callable[[], Callable[Concatenate[Store, Options], Result]]) -> None:
        self._find = find

    def __get__(self, warehouse: "Warehouse | None", owner: type) -> Callable[Options, Result]:
        function = self._find()

        @wraps(function)
        def method(warehouse: "Warehouse", /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
            return function(warehouse.store, *args, **kwargs)

        return cast(Callable[Options, Result], method.__get__(warehouse, owner))


class Warehouse:
    """A folder with `forecaster.toml` and one DuckDB file. Threads and processes may share it."""

    def __init__(self, store: Store) -> None:
        self.store = store

    load = _Verb(lambda: forecaster.loading.load)
    load_weather = _Verb(lambda: forecaster.forecasting.load_weather)
    validate = _Verb(lambda: forecaster.validation.validate)
    findings = _Verb(lambda: forecaster.validation.findings)
    decisions = _Verb(lambda: forecaster.validation.decisions)
    accept = _Verb(lambda: forecaster.validation.accept)
    reject = _Verb(lambda: forecaster.validation.reject)
    exclude = _Verb(lambda: forecaster.validation.exclude)
    correct = _Verb(lambda: forecaster.validation.correct)
    undo = _Verb(lambda: forecaster.validation.undo)

    define = _Verb(lambda: forecaster.marts.define)
    forecast = _Verb(lambda: forecaster.forecasting.forecast)
    backtest = _Verb(lambda: forecaster.forecasting.backtest)
    stored_run = _Verb(lambda: forecaster.forecasting.stored_run)
    replay = _Verb(lambda: forecaster.forecasting.replay)

    sql = _Verb(lambda: forecaster.querying.sql)
    whatif = _Verb(lambda: forecaster.planning.whatif)
    neighbours = _Verb(lambda: forecaster.planning.neighbours)
    explain = _Verb(lambda: forecaster.planning.explain)
    totals = _Verb(lambda: forecaster.planning.totals)
    paths = _Verb(lambda: forecaster.planning.paths)
    set_prior = _Verb(lambda: forecaster.priors.set_prior)

    fit_baseline = _Verb(lambda: forecaster.baselines.fit_baseline)
    savings = _Verb(lambda: forecaster.baselines.savings)
    baselines = _Verb(lambda: forecaster.baselines.baselines)
    stored_savings = _Verb(lambda: forecaster.baselines.stored_savings)
    list_savings = _Verb(lambda: forecaster.baselines.list_savings)

    schedule = _Verb(lambda: forecaster.operations.schedule)
    run = _Verb(lambda: forecaster.operations.run)
    status = _Verb(lambda: forecaster.operations.status)
    published = _Verb(lambda: forecaster.operations.published)
    scorecard = _Verb(lambda: forecaster.operations.scorecard)
    adjust = _Verb(lambda: forecaster.operations.adjust)
    withdraw = _Verb(lambda: forecaster.operations.withdraw)
    adjustments = _Verb(lambda: forecaster.operations.adjustments)
    backup = _Verb(lambda: forecaster.operations.backup)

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
