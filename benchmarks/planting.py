"""Faults of every kind, planted at random in a real series."""

import numpy as np

DAY = 86400
LONGEST = 14 * DAY


def _spike(values, rng, level):
    return values * rng.uniform(3, 10) + level


def _dead(values, rng, level):
    return rng.normal(0, 0.003 * level, len(values))


# Each takes the readings of a span and the series' mean level.
KINDS = {
    "spike": _spike,
    "stuck": lambda values, rng, level: values[0],
    "dropout": lambda values, rng, level: 0.0,
    "dead": _dead,
    "sentinel": lambda values, rng, level: rng.choice([-999, -9999, 99999, 65535]),
    "unit x1000": lambda values, rng, level: values * 1000.0 ** rng.choice([1, -1]),
    "unit x3.6": lambda values, rng, level: values * 3.6 ** rng.choice([1, 1, -1]),
}


def length(kind, step, rng):
    """In readings: one to three for a spike, else spread evenly in logarithm up to 14 days."""
    if kind == "spike":
        return int(rng.integers(1, 4))
    shortest = 6 * 3600 if kind == "stuck" else step
    return max(1, round(np.exp(rng.uniform(np.log(shortest), np.log(LONGEST))) / step))


def plant(time, values, kinds, rng, share=None, apart=10 * DAY):
    """The corrupted values, and the spans as (kind, first row, stop row).

    The kinds take turns, until they cover `share` of the readings or, without one, there is one a month.
    """
    step = int(np.median(np.diff(time)))
    corrupted, level = values.copy(), np.abs(values).mean()
    free, spans = time > time[0] + 7 * DAY, []
    budget = int(share * len(time)) if share else len(time)
    while budget > 0 and (share or len(spans) < (time[-1] - time[0]) / (30 * DAY)):
        kind = kinds[len(spans) % len(kinds)]
        rows = min(length(kind, step, rng), budget)
        taken = np.concatenate([[0], np.cumsum(~free)])
        unbroken = time[rows:] - time[:-rows] <= rows * step + DAY / 4
        starts = np.flatnonzero((taken[rows:-1] == taken[: -rows - 1]) & unbroken)
        if not len(starts):
            break
        first = int(rng.choice(starts))
        stop = first + rows
        corrupted[first:stop] = KINDS[kind](values[first:stop], rng, level)
        free &= (time < time[first] - apart) | (time > time[stop] + apart)
        spans.append((kind, first, stop))
        budget -= rows
    return corrupted, spans
