"""A cube of a mart: a range on some of its axes. It is fetched by SQL, or cut from rows already in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor, inf, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Bools, Columns, Floats, length, take

# The columns that never fall from one row to the next.
RISING = ("time", "serial_step", "serial_day")


@dataclass(frozen=True)
class Side:
    """A closed range of one column. If `low` is above `high`, it wraps round, as from 22:00 to 02:00."""

    column: str
    low: float = -inf
    high: float = inf

    def holds(self, values: NDArray[Any]) -> Bools:
        above, below = values >= self.low, values <= self.high
        return above & below if self.low <= self.high else above | below


Cube = Sequence[Side]


def around(column: str, values: Floats, reach: float, period: float | None = None) -> list[Side]:
    """The shortest side that holds all within `reach` of the values, or none if that bounds nothing."""
    if reach == inf or np.isnan(values).any():
        return []
    if period is None:
        return [_readable(column, values.min() - reach, values.max() + reach, reach)]
    places = np.unique(values)
    gaps = np.diff(places, append=places[0] + period)
    widest = gaps.argmax()
    if gaps[widest] <= 2.1 * reach:
        return []
    first, last = places[(widest + 1) % len(places)], places[widest]
    return [_readable(column, (first - reach) % period, (last + reach) % period, reach)]


def _readable(column: str, low: float, high: float, reach: float) -> Side:
    """Rounded outwards, by at most a hundredth of the reach."""
    digits = 2 - floor(log10(reach))
    unit = 10.0**-digits
    return Side(column, round(floor(low / unit) * unit, digits), round(ceil(high / unit) * unit, digits))


def cut(rows: Columns, cube: Cube, columns: Sequence[str]) -> Columns:
    """What `select` would fetch, from one series' rows in order of time."""
    for side in cube:
        if side.column in RISING:
            values, low, high = rows[side.column], int(max(side.low, -(2**53))), int(min(side.high, 2**53))
            rows = take(rows, slice(values.searchsorted(low), values.searchsorted(high, "right")))
    inside = np.ones(length(rows), bool)
    for side in cube:
        if side.column not in RISING:
            inside &= side.holds(rows[side.column])
    return take({name: rows[name] for name in columns}, slice(None) if inside.all() else inside.nonzero()[0])


def select(table: str, series: str, columns: Sequence[str], cube: Cube, *, pretty: bool = False) -> str:
    """The query for these columns of one series' rows in the cube."""
    from sqlglot import exp

    def column(name: str) -> exp.Expr:
        return exp.Column(this=exp.Identifier(this=name, quoted=True))

    def condition(side: Side) -> exp.Expr:
        low, high = (exp.Literal(this=str(value), is_string=False) for value in (side.low, side.high))
        bounds = [exp.UnixToTime(this=bound) if side.column == "time" else bound for bound in (low, high)]
        if -inf < side.low <= side.high < inf:
            return exp.Between(this=column(side.column), low=bounds[0], high=bounds[1])
        above = exp.GTE(this=column(side.column), expression=bounds[0])
        below = exp.LTE(this=column(side.column), expression=bounds[1])
        if side.low > side.high:
            return exp.Paren(this=exp.Or(this=above, expression=below))
        if side.high < inf:
            return below
        return (
            above
            if side.low > -inf
            else exp.Not(this=exp.Is(this=column(side.column), expression=exp.Null()))
        )

    where: exp.Expr = exp.EQ(this=exp.column("series"), expression=exp.Literal.string(series))
    for side in cube:
        where = exp.And(this=where, expression=condition(side))
    return _projection(table, tuple(columns), pretty) + exp.Where(this=where).sql(
        "duckdb", copy=False, pretty=pretty
    )


@lru_cache(256)
def _projection(table: str, columns: tuple[str, ...], pretty: bool) -> str:
    from sqlglot import exp

    query = exp.select(*(exp.column(name, quoted=True) for name in columns))
    return query.from_(table, dialect="duckdb").sql("duckdb", pretty=pretty) + ("\n" if pretty else " ")
