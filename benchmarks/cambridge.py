"""The daily totals of Cambridge's buildings."""

from benchmarks.harness import real_set

ZONE, HOLIDAYS = "Europe/London", "GB-ENG"


def daily(fuel):
    """Wide: time, temperature and a column a building. Gaps, published as zeros, are blanked."""
    hours = real_set(f"cambridge_{fuel}")
    days = hours.groupby([hours["time"].dt.tz_convert(ZONE).dt.normalize(), "series"])
    totals, least = days["demand"].sum(), days["demand"].min()
    wide = totals.where((least if fuel == "elec" else totals) > 0).unstack()
    return wide.assign(temperature=days["temperature"].mean().groupby("time").mean()).reset_index()


def load(warehouse, days):
    warehouse.load(days, units=dict.fromkeys(days.columns.drop("time"), "kWh") | {"temperature": "°C"})
