"""A forecast for a terminal: a small column chart and a summary."""

import click
import numpy as np
import pandas as pd

from forecaster.arrays import Floats
from forecaster.charts.context import Context
from forecaster.exports import number, printable

HEIGHT, WIDEST = 9, 110
EIGHTHS = " ▁▂▃▄▅▆▇█"


def forecast_text(context: Context, width: int) -> str:
    title = f"{context.model}: {context.series}" + (f" in {context.unit}" if context.unit else "")
    lines = [click.style(printable(title), bold=True), *_chart(context, min(width, WIDEST)), ""]
    return "\n".join(lines + [printable(line) for line in _summary(context)])


def _chart(context: Context, width: int) -> list[str]:
    forecast = context.forecast
    past = context.actual[context.actual.index < context.origin].iloc[-(len(forecast) // 2 + 1) :]
    levels = np.concatenate([past, forecast["mean"]])
    low, high = np.nanmin(levels), np.nanmax(levels)
    floor = low - ((high - low) / HEIGHT or abs(low) or 1)
    labels = {HEIGHT - 1: number(high), HEIGHT // 2: number((high + floor) / 2), 0: number(floor)}
    margin = max(map(len, labels.values()))
    room = max(width - margin - 3, 24)
    split = round(room * len(past) / len(levels))
    columns = np.concatenate(
        [_fitted(levels[: len(past)], split), _fitted(levels[len(past) :], room - split)]
    )
    eighths = np.nan_to_num((columns - floor) / (high - floor) * HEIGHT * 8).round().astype(int)
    lines = []
    for row in reversed(range(HEIGHT)):
        blocks = "".join(EIGHTHS[count] for count in np.clip(eighths - 8 * row, 0, 8))
        drawn = click.style(blocks[:split], fg="bright_black") + click.style(blocks[split:], fg="cyan")
        lines.append(f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}{drawn}")
    start, end = (_when(context, time) for time in forecast["time"].iloc[[0, -1]])
    captions = f"{'actual'[:split]:<{split}}{start}"
    captions += end.rjust(room - len(captions)) if len(captions) + len(end) < room else ""
    return [*lines, f"{'':{margin}} └{'─' * split}┬{'─' * (room - split - 1)}", f"{'':{margin}}  {captions}"]


def _fitted(values: Floats, count: int) -> Floats:
    """`count` columns, each the highest of the values that fall in it, so that no peak is lost."""
    return np.fmax.reduceat(values, np.arange(count) * len(values) // count) if count else values[:0]


def _summary(context: Context) -> list[str]:
    forecast, unit = context.forecast, f" {context.unit}" if context.unit else ""
    lines = []
    for label, position in (("Peak", forecast["mean"].argmax()), ("Low", forecast["mean"].argmin())):
        row = forecast.iloc[position]
        bands = "".join(
            f"  ({name} {number(row[low])} to {number(row[high])})"
            for name, low, high in context.bands()[-1:]
        )
        lines.append(f"{label:<8} {number(row['mean'])}{unit} on {_when(context, row['time'])}{bands}")
    lines.append(
        f"Support  {forecast['support'].median():.0f} of 100; lowest {forecast['support'].min():.0f}"
    )
    run = f", stored as run {forecast.attrs['run']}" if forecast.attrs.get("run") else ""
    lines.append(f"Status   {forecast.attrs.get('status', 'ok')}{run}; times are {context.zone}")
    return lines + [f"         {reason}" for reason in forecast.attrs.get("reasons", ())]


def _when(context: Context, time: pd.Timestamp) -> str:
    return f"{time:%a %d %b %Y}" if context.daily else f"{time:%a %d %b %H:%M}"
