"""Several charts as one figure."""

import re
from collections.abc import Mapping
from typing import Any

from forecaster.charts import style
from forecaster.charts.style import Spec

HEADROOM = 40
_AXIS = re.compile(r"([xy](?:axis)?)(\d*)( domain)?")


def stacked(charts: Mapping[str, Spec]) -> Spec:
    """One below the other under their titles, each with its own axes and legend."""
    heights = [spec["layout"]["height"] + HEADROOM for spec in charts.values()]
    total, traces, used = sum(heights), [], 0
    layout: Spec = {"shapes": [], "annotations": [], "margin": {"l": 60, "r": 16, "t": 0, "b": 16}}
    for number, (title, spec) in enumerate(charts.items(), 1):
        own, top = spec["layout"], 1 - sum(heights[: number - 1]) / total
        ceiling = top - (HEADROOM + own["margin"]["t"]) / total
        floor = top - (heights[number - 1] - own["margin"]["b"]) / total
        layout |= _axes(own, used, floor, ceiling)
        legend = f"legend{number}" if number > 1 else "legend"
        layout[legend] = own["legend"] | {"y": ceiling + 4 / total}
        traces += [_moved({"xaxis": "x", "yaxis": "y", "legend": legend} | one, used) for one in spec["data"]]
        layout["shapes"] += [_moved(shape, used) for shape in own.get("shapes", ())]
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top - 16 / total, "yanchor": "top"}
        layout["annotations"].append(place | {"text": f"<b>{style.plain(title)}</b>", "showarrow": False})
        used += sum(name.startswith("yaxis") for name in own)
    return style.chart(traces, total, **layout)


def _axes(layout: Spec, by: int, floor: float, ceiling: float) -> Spec:
    axes = {}
    for name in filter(_AXIS.fullmatch, layout):
        axis = _moved({"anchor": "x" if name[0] == "y" else "y"} | layout[name], by)
        if name[0] == "y":
            axis["domain"] = [floor + edge * (ceiling - floor) for edge in axis.get("domain", (0, 1))]
        else:  # only the lowest one borders on the margin
            axis["automargin"] = False
        axes[_renumbered(name, by)] = axis
    return axes


def _moved(part: Spec, by: int) -> Spec:
    return part | {
        key: _renumbered(part[key], by) for key in part.keys() & {"xaxis", "yaxis", "xref", "yref", "anchor"}
    }


def _renumbered(name: str, by: int) -> Any:
    match = _AXIS.fullmatch(name)
    return f"{match[1]}{int(match[2] or 1) + by}{match[3] or ''}" if match and by else name
