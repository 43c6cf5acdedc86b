"""What a user declares of uncertain inputs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from forecaster.arrays import Floats
from forecaster.baselines.periods import number
from forecaster.errors import ForecasterError, UnknownNameError

Correlation = tuple[str, str, float]


@dataclass(frozen=True)
class Doubt:
    """With a `mean`, an input that was never measured, with the spread `sd` from day to day.

    Without, a sensor whose daily value errs by `sd`, and lay between `low` and `high` when it failed.
    """

    sd: float = 0.0
    mean: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def parse(cls, name: str, table: Any) -> "Doubt":
        where, keys = f"In uncertain[{name!r}]", [field.name for field in fields(cls)]
        if not isinstance(table, Mapping) or not table:
            raise ForecasterError(
                f"uncertain[{name!r}] = {table!r} must give sd (a noisy sensor), low and high (a sensor that "
                "failed), or mean and sd (never measured), as in {'sd': 1.5}."
            )
        for key in table.keys() - set(keys):
            raise UnknownNameError(f"key of uncertain[{name!r}] named", key, keys)
        doubt = cls(
            **{key: number(table[key], f"{where}, {key}", 0 if key == "sd" else -np.inf) for key in table}
        )
        if doubt.mean is not None and (len(table) > 2 or not doubt.sd):
            raise ForecasterError(
                f"{where}, mean goes with an sd above zero and nothing else: {dict(table)}."
            )
        if {"low", "high"} & table.keys() and (
            doubt.low is None or doubt.high is None or doubt.low >= doubt.high
        ):
            raise ForecasterError(f"{where}, a range needs both low and a greater high: {dict(table)}.")
        return doubt

    def __str__(self) -> str:
        if self.mean is not None:
            return f"never measured, {self.mean:g} ± {self.sd:g}"
        parts = [f"read with an error of {self.sd:g}" if self.sd else "read exactly"]
        if self.low is not None:
            parts.append(f"between {self.low:g} and {self.high:g} on days without a reading")
        return ", and ".join(parts)


def parse_doubts(uncertain: Any, drivers: Collection[str]) -> dict[str, Doubt]:
    if not isinstance(uncertain := uncertain or {}, Mapping):
        raise ForecasterError(
            f"uncertain = {uncertain!r} must map names to tables: {{'occupancy': {{'sd': 50}}}}."
        )
    doubts = {str(name): Doubt.parse(name, table) for name, table in uncertain.items()}
    for name, doubt in doubts.items():
        if doubt.mean is None and name not in drivers:
            raise UnknownNameError("driver", name, drivers)
    return doubts


def parse_correlations(correlations: Any, doubts: Mapping[str, Doubt]) -> tuple[Correlation, ...]:
    pairs = correlations or {}
    if not isinstance(pairs, Mapping) or not all(
        isinstance(pair, tuple) and len(set(pair)) == len(pair) == 2 for pair in pairs
    ):
        raise ForecasterError(
            f"correlations = {correlations!r} must map pairs of inputs to numbers: "
            "{('occupancy', 'plugs'): 0.6}."
        )
    for name in {name for pair in pairs for name in pair} - set(doubts):
        raise UnknownNameError("uncertain input", name, doubts)
    found = tuple(
        (a, b, number(value, f"The correlation of {a!r} and {b!r}")) for (a, b), value in pairs.items()
    )
    if found and np.linalg.eigvalsh(correlation_matrix(found, list(doubts))).min() < 1e-6:
        raise ForecasterError(f"correlations = {correlations!r} cannot hold together. Move them nearer to 0.")
    return found


def correlation_matrix(correlations: Sequence[Correlation], names: list[str], size: int = 0) -> Floats:
    """For inputs that start with `names`; any further ones, up to `size`, are independent."""
    matrix = np.eye(max(size, len(names)))
    for one, other, value in correlations:
        row, column = names.index(one), names.index(other)
        matrix[row, column] = matrix[column, row] = value
    return matrix


def unmeasured(name: str) -> ForecasterError:
    return ForecasterError(
        f"{name!r} was never measured in the baseline, so not even the sign of its effect is known, and it "
        "cannot be changed. Fit a baseline with readings of it, or state the change in `adjustments`."
    )
