"""The `load` verb."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from forecaster.errors import ForecasterError
from forecaster.loading.options import Options
from forecaster.loading.plan import make_plan
from forecaster.loading.report import LoadReport
from forecaster.loading.storing import carry_out
from forecaster.progress import progress
from forecaster.reading.hints import listed
from forecaster.reading.layout.blocks import blocks
from forecaster.reading.layout.days import unfolded
from forecaster.reading.readers import Sources, read_source
from forecaster.reading.table import Table
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.versions import newest_version
from forecaster.times import Duration

# So few cells are worked out in less time than a second turn at the lease would take.
_FEW_CELLS = 20_000
_LONGEST_DETAIL = 500


def load(
    store: Store,
    source: Sources,
    *,
    columns: Sequence[str] | Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    kinds: Mapping[str, str] | None = None,
    time_column: str | Sequence[str] | None = None,
    series_column: str | Sequence[str] | None = None,
    timezone: str | None = None,
    labels: str | None = None,
    cumulative: bool | Collection[str] | None = None,
    interval: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
) -> LoadReport:
    """Store the readings in frames or CSV, TSV, xlsx and Parquet files, and run the rule checks on them.

    All sources land together or not at all. Rows that cannot be read are listed in the report.
    The layout is worked out from the source; the options say what it cannot show.

    columns: what to load, as a list or as {column: series name}. By default, every column of numbers.
    units, kinds: by series, such as {"heat": "MW"} or {"heat": "rate"}. A known unit implies the kind.
    time_column: one column; date and clock; or year, month, day, hour and minute.
    series_column: the column or columns that name each row's series, in long format.
    timezone: of times that have no offset. By default the warehouse's; "UTC+01:00" never changes.
    labels: whether times are the "start" (the default) or the "end" of their intervals.
    cumulative: the series that are registers, or True for all. Their differences are stored.
    date_order: "dmy", "mdy" or "ymd", and decimal: "." or ",", for sources that leave them open.

    Those are remembered for each series. These hold for one load:

    interval: the length of every reading, such as "15min", where the times do not show it.
    sheet: the sheets of a workbook. By default, all that hold readings.
    encoding: of a text file in none of UTF-8, UTF-16 and Windows-1252.
    dry_run: report what would happen, and store nothing.
    """
    options = Options(
        columns={str(one): name for one, name in columns.items()}
        if isinstance(columns, Mapping)
        else dict.fromkeys(listed(columns) or ()),
        units=units or {},
        kinds=kinds or {},
        time_column=listed(time_column),
        series_column=listed(series_column),
        timezone=timezone,
        labels=labels,
        cumulative=cumulative if isinstance(cumulative, bool) else listed(cumulative),
        interval=None if interval is None else Duration.parse(interval, "interval"),
        date_order=date_order,
        decimal=decimal,
        sheet=listed(sheet),
        encoding=encoding,
    )
    tables = _read(source, options)
    if dry_run:
        return replace(make_plan(store, tables, options).report, dry_run=True)
    detail = ", ".join(table.source for table in tables)[:_LONGEST_DETAIL]
    if sum(len(table.lines) * len(table.columns) for table in tables) <= _FEW_CELLS:
        with store.writing() as db:
            return carry_out(store, db, make_plan(store, tables, options), detail)
    with store.reading() as db:
        seen = newest_version(db)
    plan = make_plan(store, tables, options)
    with store.writing() as db:
        if newest_version(db) != seen or all_series(db) != plan.catalogue:
            plan = make_plan(store, tables, options)
        return carry_out(store, db, plan, detail)


def _read(source: Sources, options: Options) -> list[Table]:
    sources = (
        list(source) if isinstance(source, Sequence) and not isinstance(source, str | bytes) else [source]
    )
    if not sources:
        raise ForecasterError("There is nothing to load. Give a frame or a file.")
    shown = progress(sources, "Reading") if len(sources) > 1 else sources
    tables = [table for one in shown for table in read_source(one, options)]
    for table in tables:
        if not len(table.lines):
            table.refuse_rejected()
    return [unfolded(block) for table in tables if len(table.lines) for block in blocks(table)]
