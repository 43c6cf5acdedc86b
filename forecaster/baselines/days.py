"""The columns that the stored days of a baseline and of savings have in common."""

import json

import numpy as np

from forecaster.arrays import Bools, Columns, Floats
from forecaster.baselines import sufficiency
from forecaster.baselines.extracts import Extract


def day_columns(extract: Extract, status: sufficiency.Statuses) -> Columns:
    values = {
        name: [None if np.isnan(one) else one for one in column] for name, column in extract.drivers.items()
    }
    drivers = [
        json.dumps({name: column[day] for name, column in values.items()}) for day in range(len(status))
    ]
    return {
        "time": extract.time,
        "status": status,
        "metered": extract.target,
        "actual": np.where(sufficiency.counts(status), extract.target, np.nan),
        "drivers": np.array(drivers, object),
    }


def spread_over(values: Floats, chosen: Bools) -> Floats:
    """Values of the chosen days, with NaN for the others."""
    spread = np.full(len(chosen), np.nan)
    spread[chosen] = values
    return spread
