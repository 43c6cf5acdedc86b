"""The outcome of a validation, in a few lines for people."""

import pandas as pd

from forecaster.exports import printable, to_table

MOST_SERIES, MOST_FINDINGS = 30, 8


def summary(health: pd.DataFrame, findings: pd.DataFrame, fitness: pd.DataFrame) -> str:
    """From the frames of `series_health`, `validate` and `model_fitness`."""
    if health.empty:
        return "There are no readings to validate. Load some with `forecaster load`.\n"
    return "\n".join(part for part in (_series(health), _gravest(findings), _models(fitness)) if part)


def _series(health: pd.DataFrame) -> str:
    shown = health.sort_values(["faults", "warnings"], ascending=False)[:MOST_SERIES].sort_index()
    table = shown.assign(
        unit=shown["unit"].fillna(""),
        first=shown["first"].dt.strftime("%Y-%m-%d"),
        last=shown["last"].dt.strftime("%Y-%m-%d"),
        readings=shown["readings"].map("{:,}".format),
        missing=shown["missing"].map("{:.1%}".format),
        withheld=shown["withheld"].map("{:,}".format),
    )
    rest = len(health) - len(shown)
    return to_table(table) + (f"and {rest:,} more series, with no more findings than these\n" if rest else "")


def _gravest(findings: pd.DataFrame) -> str:
    """What is going on now, then the longest."""
    undecided = findings[(findings["status"] == "open") & (findings["severity"] != "notice")]
    if undecided.empty:
        return "No fault or warning is open.\n"
    ranked = undecided.assign(lasted=undecided["end"] - undecided["start"])
    shown = ranked.sort_values(["ongoing", "withheld", "lasted"], ascending=False)[:MOST_FINDINGS]
    lines = [
        f"{one['id']:>6}  {one['series']}, {one['start']:%Y-%m-%d %H:%M}, {one['check']} "
        f"({'withheld' if one['withheld'] else 'flagged'}{', ongoing' * one['ongoing']}): {one['message']}"
        for one in shown.to_dict("records")
    ]
    if len(undecided) > len(shown):
        lines.append(f"        and {len(undecided) - len(shown):,} more: `forecaster findings` lists them")
    heading = (
        "Open findings. Settle one with `forecaster accept ID` (a fault) or `forecaster reject ID` (real)."
    )
    return "\n".join([heading, *map(printable, lines), ""])


def _models(fitness: pd.DataFrame) -> str:
    lines = [
        f"Model {model} is fit to forecast." if fit else f"Model {model} is NOT fit to forecast: {reason}"
        for model, fit, reason in zip(fitness["model"], fitness["fit"], fitness["reason"], strict=True)
    ]
    return "".join(f"{printable(line)}\n" for line in lines)
