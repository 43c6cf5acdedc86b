"""Change-point regression with day types, and the uncertainty that ASHRAE Guideline 14 gives it."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import stdtrit

from forecaster.arrays import Floats
from forecaster.maths.gp.kernel import Trend

CANDIDATES = 20  # balance points tried, at quantiles of the temperature
MIN_DAYS_BEYOND = 10  # a slope needs this many days beyond its balance point
DAYS_IN_MONTH = 365.25 / 12


@dataclass(frozen=True)
class Regression:
    """Least squares on a trend's features, with the statistics of its own days."""

    trend: Trend
    coefficients: Floats
    days: int
    rmse: float
    autocorrelation: float

    def __call__(self, x: Floats) -> Floats:
        """The fitted use."""
        return self.trend(x) @ self.coefficients

    def guideline_14(self, reporting_days: int, level: float) -> float:
        """Half the width of the interval for the use summed over the reporting days.

        This is the fractional savings uncertainty times the saving, with CalTRACK's factor
        for daily data.
        """
        rho, months = max(self.autocorrelation, 0.0), reporting_days / DAYS_IN_MONTH
        independent = self.days * (1 - rho) / (1 + rho)
        correction = -0.00024 * months**2 + 0.03535 * months + 1.00286
        t = stdtrit(self.days - len(self.coefficients), (1 + level) / 2)
        spread = np.sqrt(self.days / independent * (1 + 2 / independent) * reporting_days)
        return float(t * correction * self.rmse * spread)


def fit_regression(x: Floats, y: Floats, lines: list[int], temperature: int | None) -> Regression:
    """Regress on the columns `lines`, and on heating and cooling degrees where the BIC favours them."""
    hinges = [] if temperature is None else _best_hinges(trend_of(lines)(x), x[:, temperature], y)
    trend = trend_of(lines, [(temperature or 0, knot, slope) for knot, slope in hinges])
    features = trend(x)
    coefficients, _, rank, _ = np.linalg.lstsq(features, y)
    errors = y - features @ coefficients
    squares = max(float(errors @ errors), 1e-20)
    rmse = float(np.sqrt(squares / (len(y) - rank)))
    return Regression(
        trend, coefficients.astype(float), len(y), rmse, float(errors[1:] @ errors[:-1]) / squares
    )


def trend_of(lines: list[int], hinges: list[tuple[int, float, float]] | None = None) -> Trend:
    """Straight lines in some columns, and hinges given as (column, knot, slope)."""
    terms = [(column, 0.0, 1.0, -np.inf) for column in lines] + [(*hinge, 0.0) for hinge in hinges or []]
    columns, knots, slopes, floors = np.array(terms).reshape(-1, 4).T
    return Trend(columns.astype(int), knots, slopes, floors)


def _best_hinges(others: Floats, temperature: Floats, y: Floats) -> list[tuple[float, float]]:
    """The best of no hinge, a heating one, a cooling one and both, as (knot, slope). None lowers use."""
    edge = min(MIN_DAYS_BEYOND / len(y), 0.5)
    knots = np.quantile(temperature, np.linspace(edge, 1 - edge, CANDIDATES))
    hinges = [(float(knot), slope) for slope in (-1.0, 1.0) for knot in knots]
    table = np.column_stack([*(np.maximum(slope * (temperature - knot), 0) for knot, slope in hinges), y])
    table -= others @ np.linalg.lstsq(others, table)[0]  # leaves a problem in one or two unknowns
    gram = table.T @ table + 1e-12 * np.eye(table.shape[1])
    singles = np.arange(len(hinges))[:, None]
    pairs = np.array(
        [(heat, CANDIDATES + cool) for heat, cool in product(range(CANDIDATES), repeat=2) if heat <= cool]
    )
    best, lowest = [], len(y) * np.log(gram[-1, -1])
    for sets in (singles, pairs):
        slopes = np.linalg.solve(gram[sets[:, :, None], sets[:, None, :]], gram[sets, -1][..., None])[..., 0]
        squares = np.maximum(gram[-1, -1] - (slopes * gram[sets, -1]).sum(axis=1), 1e-12)
        bic = len(y) * np.log(squares) + 2 * sets.shape[1] * np.log(len(y))
        bic[(slopes <= 0).any(axis=1)] = np.inf
        if bic.min() < lowest:
            best, lowest = [hinges[index] for index in sets[bic.argmin()]], bic.min()
    return best
