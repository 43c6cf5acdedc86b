"""What a reader of a result should be told beside its numbers."""

import numpy as np

from forecaster.arrays import Columns, Floats, Ints
from forecaster.baselines import sufficiency
from forecaster.baselines.periods import date_of
from forecaster.exports import number
from forecaster.maths.gp.mcem import TOLERANCE
from forecaster.maths.gp.model import Solution

POOR_CVRMSE = 25.0  # ASHRAE Guideline 14's limit for a baseline of energy use, in %
WILD_MISSES, WILD_DAYS = 10, 2  # a wild day is off by this many median misses, and mean days' use
REAL_USE = 0.25  # of the mean day's


def convergence_notes(solution: Solution) -> list[str]:
    if solution.converged:
        return []
    if not solution.u.size:
        return ["The search for the best kernel did not converge. Look for faults in the readings."]
    return [
        f"MCEM did not converge: after {solution.iterations} iterations its Monte Carlo error is "
        f"{solution.error:.2f}, and {TOLERANCE} is wanted. Predictions pool all chains. "
        "Try another `seed` to see whether the savings move, or declare fewer uncertain inputs."
    ]


def poor_fit(cvrmse: float) -> list[str]:
    note = (
        f"CV(RMSE) is {cvrmse:.0f}%, above Guideline 14's {POOR_CVRMSE:.0f}%. "
        "Look for a missing driver, or for periods to exclude."
    )
    return [note] if cvrmse > POOR_CVRMSE else []


def wild_days(day: Ints, actual: Floats, expected: Floats) -> list[str]:
    """Days so far from the rest that they can sway a result. Only a person can tell if they are real."""
    misses = np.abs(actual - expected)
    limit = max(WILD_MISSES * np.nanmedian(misses), WILD_DAYS * np.nanmean(np.abs(expected)))
    wild = np.flatnonzero(misses > limit)
    worst = ", ".join(
        f"{date_of(day[one])} ({number(actual[one])})" for one in wild[np.argsort(-misses[wild])][:5]
    )
    return (
        [f"Days far from all the others: {len(wild)}, led by {worst}. Exclude any that are faults."]
        if worst
        else []
    )


def reporting_notes(days: Columns, unit: str | None) -> list[str]:
    """On the days that are in no total, and on those that count but deserve a look."""
    status, notes = days["status"], []
    counted = sufficiency.counts(status)
    if not counted.all():
        note = f"{(~counted).sum()} of {len(counted)} days are in no total: {sufficiency.reasons(status)}."
        if unread := np.nansum(days["expected"][status == sufficiency.NO_READING]):
            note += f" The baseline expects {number(unread)} {unit or 'units'} on those with no reading."
        notes.append(note)
    silent = (days["actual"] == 0) & (days["expected"] > REAL_USE * np.nanmean(days["expected"]))
    remarks = {
        "read for only part of the day, and scaled up": status == sufficiency.SCALED,
        "beyond the baseline's conditions, where its curve is extended": days["outside"] & counted,
        "read as zero where real use was expected, which counts as saved unless you exclude them": silent,
    }
    return notes + [f"Days {remark}: {found.sum()}." for remark, found in remarks.items() if found.any()]
