"""How good a table of past forecasts was."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecaster.quantiles import column_name

DECILES = tuple(tenth / 10 for tenth in range(1, 10))
SCORED_LEVELS = (0.025, *DECILES, 0.975)


def scores(forecasts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """One row per group, from the steps whose actual value is known.

    `loss` is twice the pinball loss over the nine deciles, in % of mean demand. `skill` is the share
    of seasonal naive's absolute error that the median avoids.
    """
    known = forecasts[forecasts["actual"].notna()]
    actual = known["actual"].to_numpy()
    errors = actual[:, None] - known[list(map(column_name, DECILES))].to_numpy()
    levels = np.array(DECILES)
    parts = known[list(by)].assign(
        size=np.abs(actual),
        mae=np.abs(actual - known["p50"]),
        square=(actual - known["mean"]) ** 2,
        bias=known["mean"] - actual,
        pinball=np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1),
        cover80=(known["p10"] <= actual) & (actual <= known["p90"]),
        cover95=(known["p2_5"] <= actual) & (actual <= known["p97_5"]),
        naive_mae=np.abs(actual - known["naive"]),
    )
    parts["beside_naive"] = parts["mae"].where(parts["naive_mae"].notna())
    grouped = parts.groupby(list(by), sort=False)
    means = grouped.mean()
    means = means.assign(
        steps=grouped.size(),
        rmse=np.sqrt(means["square"]),
        loss=200 * means["pinball"] / means["size"].replace(0, np.nan),
        skill=1 - means["beside_naive"] / means["naive_mae"].replace(0, np.nan),
    )
    return means[
        ["steps", "mae", "rmse", "bias", "loss", "cover80", "cover95", "naive_mae", "skill"]
    ].reset_index()
