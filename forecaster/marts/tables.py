"""The stored form of a mart: its table, and the record of how far each member's rows are up to date."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, groups, in_order, length, stack, take
from forecaster.marts import axes
from forecaster.marts.layout import CACHE_COLUMNS, Layout, Member, cache_table, mart_table
from forecaster.storage.tables import Connection, among_texts, fetch, insert, literal, quoted, registered


@dataclass(frozen=True)
class Span:
    steps: range
    version: int
    kinds: str


@dataclass(frozen=True)
class Rewrite:
    """A member's `rows` to add, after dropping the stored row `outdated`, if any, and all later ones."""

    member: Member
    steps: range
    rows: Columns
    outdated: Columns

    @property
    def first_replaced(self) -> tuple[int, int] | None:
        """Its serial step and day."""
        row = self.outdated
        return (int(row["serial_step"][0]), int(row["serial_day"][0])) if length(row) else None


def kinds_of(member: Member) -> str:
    """A kind can become known after the mart was built, and changes how readings are resampled."""
    return ",".join(one.kind or "" for one in member.series)


def spans(db: Connection, layout: Layout) -> dict[str, Span]:
    """Empty unless the mart was built for this very layout."""
    query = "SELECT series, first_step, end_step, version, kinds FROM store.mart_spans WHERE key = ?"
    return {row[0]: Span(range(*row[1:3]), *row[3:]) for row in db.execute(query, [layout.key]).fetchall()}


def create(db: Connection, layout: Layout) -> None:
    drop(db, layout.model.name)
    create_tables(db, layout.table, layout.model.drivers)


def create_tables(db: Connection, mart: str, drivers: Iterable[str]) -> None:
    """An empty mart, and the cache beside it."""
    values = dict.fromkeys(axes.value_columns(drivers), "DOUBLE")
    for table, types in ((mart, axes.CALENDAR_COLUMNS | values), (cache_table(mart), CACHE_COLUMNS)):
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        db.execute(f"CREATE TABLE {table} (series VARCHAR, {columns})")


def drop(db: Connection, model: str) -> None:
    for table in (mart_table(model), cache_table(mart_table(model))):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    db.execute("DELETE FROM store.mart_spans WHERE lower(model) = lower(?)", [model])


def read(
    db: Connection, layout: Layout, members: Collection[str], first: int | None = None, end: int | None = None
) -> dict[str, Columns]:
    """The members' stored rows in the steps [first, end), in order. Members with none are left out."""
    bounds = ((">=", first), ("<", end))
    filters = "".join(f" AND serial_step {sign} {int(step)}" for sign, step in bounds if step is not None)
    return _by_member(db, layout.table, list(members), filters)


def read_values(
    db: Connection, layout: Layout, members: Sequence[Member], steps: Mapping[str, range]
) -> dict[str, Columns]:
    """As `read`, with `serial_step` in place of all the columns that follow from the clock.

    Members with the same drivers and steps differ only in their target, and share the other arrays.
    """

    def read_only(columns: Iterable[str], names: list[str]) -> dict[str, Columns]:
        listed = ", ".join(map(quoted, ["series", "serial_step", *columns]))
        return _by_member(db, f"(SELECT {listed} FROM {layout.table})", names) if names else {}

    firsts: dict[Hashable, str] = {}
    twins = {
        one.name: firsts.setdefault((steps[one.name], *one.drivers.values()), one.name) for one in members
    }
    whole = read_only(axes.value_columns(layout.model.drivers), list(firsts.values()))
    targets = read_only(["target"], [name for name, twin in twins.items() if name != twin])
    return whole | {name: whole[twins[name]] | {"target": rows["target"]} for name, rows in targets.items()}


def read_cache(db: Connection, layout: Layout, members: Collection[str]) -> dict[str, Columns]:
    return _by_member(db, cache_table(layout.table), list(members))


def is_built(db: Connection, layout: Layout, member: Member) -> bool:
    query = "SELECT 1 FROM store.mart_spans WHERE key = ? AND series = ? AND kinds = ?"
    return bool(db.execute(query, [layout.key, member.name, kinds_of(member)]).fetchall())


def is_cached(db: Connection, layout: Layout, member: str) -> bool:
    """Whether any of stage 1's past values are kept for this member."""
    query = f"SELECT 1 FROM {cache_table(layout.table)} WHERE series = ? LIMIT 1"
    return bool(db.execute(query, [member]).fetchall())


def _by_member(db: Connection, table: str, names: list[str], filters: str = "") -> dict[str, Columns]:
    # A number for each row's series is far cheaper to fetch than its name.
    number = f"list_position([{', '.join(map(literal, names))}], series) - 1" if len(names) > 1 else "0"
    query = (
        f"SELECT * REPLACE ({number} AS series) FROM {table} WHERE {among_texts('series', names)}{filters}"
    )
    found = in_order(fetch(db, query), "series", "serial_step")
    return {names[number]: take(found, span) for number, span in groups(found.pop("series"))}


def write(db: Connection, layout: Layout, rewrites: Sequence[Rewrite], version: int) -> None:
    if outdated := [one for one in rewrites if length(one.outdated)]:
        _delete_from(db, layout.table, "serial_step", outdated)
        _delete_from(db, cache_table(layout.table), "serial_day", outdated)
    names = np.array([one.member.name for one in rewrites], object)
    series = np.repeat(names, [length(one.rows) for one in rewrites])
    insert(db, layout.table, stack([one.rows for one in rewrites]) | {"series": series})
    _record(db, layout, rewrites, version)


def _delete_from(db: Connection, table: str, axis: str, outdated: Sequence[Rewrite]) -> None:
    firsts = np.array([one.outdated[axis][0] for one in outdated])
    names = np.array([one.member.name for one in outdated], object)
    with registered(db, {"series": names, "first": firsts}) as cuts:
        db.execute(
            f"""DELETE FROM {table} AS kept USING {cuts} AS cut
            WHERE kept.series = cut.series AND kept.{axis} >= cut.first AND kept.{axis} >= {firsts.min()}"""
        )


def _record(db: Connection, layout: Layout, rewrites: Sequence[Rewrite], version: int) -> None:
    names = [one.member.name for one in rewrites]
    db.execute(f"DELETE FROM store.mart_spans WHERE key = ? AND {among_texts('series', names)}", [layout.key])
    spans = {
        "series": np.array(names, object),
        "kinds": np.array([kinds_of(one.member) for one in rewrites], object),
        "first_step": np.array([one.steps.start for one in rewrites]),
        "end_step": np.array([one.steps.stop for one in rewrites]),
    }
    constants = {"model": layout.model.name, "key": layout.key, "version": version}
    insert(db, "store.mart_spans", spans, constants=constants)
    if len(layout.members) > len(rewrites):
        db.execute("UPDATE store.mart_spans SET version = ? WHERE key = ?", [version, layout.key])
