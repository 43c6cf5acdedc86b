"""The `load` verb."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from forecaster.errors import ForecasterError
from forecaster.loading.layout.days import unfolded
from forecaster.loading.neighbours import store_registers
from forecaster.loading.options import Options, listed
from forecaster.loading.plan import Plan, make_plan
from forecaster.loading.readers import Sources, read_source
from forecaster.loading.report import LoadReport
from forecaster.progress import progress
from forecaster.storage.readings import append
from forecaster.storage.series import all_series, declare
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import newest_version, next_version, record_changes
from forecaster.times import Duration, to_text
from forecaster.validation import check_loaded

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
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ForecasterError("There is nothing to load. Give a frame or a file.")
    read = [
        table
        for one in (progress(sources, "Reading") if len(sources) > 1 else sources)
        for table in read_source(one, options)
    ]
    tables = [unfolded(table) for table in read if len(table.lines) or table.rejected]
    if dry_run:
        return replace(make_plan(store, tables, options).report, dry_run=True)
    detail = ", ".join(table.source for table in tables)[:_LONGEST_DETAIL]
    if sum(len(table.lines) * len(table.columns) for table in tables) <= _FEW_CELLS:
        with store.writing() as db:
            return _carry_out(store, db, make_plan(store, tables, options), detail)
    with store.reading() as db:
        seen = newest_version(db)
    plan = make_plan(store, tables, options)
    with store.writing() as db:
        if newest_version(db) != seen or all_series(db) != plan.catalogue:
            plan = make_plan(store, tables, options)
        return _carry_out(store, db, plan, detail)


def _carry_out(store: Store, db: Connection, plan: Plan, detail: str) -> LoadReport:
    catalogue, before = dict(plan.catalogue), plan.catalogue
    changes = {
        declare(db, catalogue, one.series.name, one.series.unit, one.series.kind, one.series.options).id: one
        for one in plan.changes
    }
    # Marts and checks read a series differently once its unit or kind is known.
    redefined = {
        old.id: (old.start, old.end)
        for one in plan.changes
        if (old := before.get(one.series.name))
        and old.start is not None
        and old.end is not None
        and (old.unit, old.kind) != (one.series.unit, one.series.kind)
    }
    readings = {series_id: one.readings for series_id, one in changes.items() if len(one.readings)}
    registers = {series_id: one.register for series_id, one in changes.items() if len(one.register)}
    if not (readings or registers or redefined):
        return plan.report
    version = next_version(db, "load", detail)
    store_registers(db, version, registers)
    appended = append(db, version, readings)
    touched = {
        key: (one.start, one.end)
        for key, one in appended.items()
        if one.start is not None and one.end is not None
    }
    if redefined:
        record_changes(db, version, {series_id: start for series_id, (start, _) in redefined.items()})
    for series_id, (start, end) in redefined.items():
        also = touched.get(series_id, (start, end))
        touched[series_id] = min(start, also[0]), max(end, also[1])
    conflicts = {
        series_id: one.conflicts
        for series_id, one in changes.items()
        if len(one.conflicts) and series_id in touched
    }
    findings = [
        f"{changes[one.series_id].series.name}, {to_text(one.start, plan.report.zone)}, {one.severity}: {one.message}"
        for one in sorted(
            check_loaded(store, db, version, touched, conflicts),
            key=lambda one: ("fault", "warning", "notice").index(one.severity),
        )
    ]
    return replace(plan.report, version=version, findings=findings)
