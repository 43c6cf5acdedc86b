"""Do intervals stay honest when the weather is a real forecast, or is not forecast at all?"""

import pandas as pd

from benchmarks.harness import SITES, real_set, scratch_warehouse

SCORES = ["loss", "cover80", "cover95"]


def archived_forecasts():
    readings = real_set("dk_houses_heat").query("series == 'mean_of_16_houses'")
    with scratch_warehouse("Europe/Copenhagen", "DK") as warehouse:
        warehouse.load(readings.drop(columns="series"))
        warehouse.load_weather(real_set("dk_houses_weather_forecasts"), issued_column="issue_time")
        warehouse.define("heat", target="demand", drivers=["temperature", "irradiance"], step="1h")
        for weather in ("observed", "forecast", "climate"):
            result = warehouse.backtest(
                "heat", horizon="36h", start="2011-01-10", every="7h", weather=weather
            )
            yield {"set": "dk_houses_heat, 36 h", "weather": weather, **result.summary.iloc[0][SCORES]}


def months_with_no_forecast():
    for name, site in SITES.items():
        with scratch_warehouse(*site) as warehouse:
            warehouse.load(real_set(name)[["time", "demand", "temperature"]])
            warehouse.define("daily", target="demand", drivers=["temperature"], step="1d")
            result = warehouse.backtest("daily", horizon="31d", every="5d", weather="climate")
            yield {"set": f"{name}, 31 d", "weather": "climate", **result.summary.iloc[0][SCORES]}


if __name__ == "__main__":
    table = pd.DataFrame([*archived_forecasts(), *months_with_no_forecast()])
    print(table.to_string(index=False, float_format="%.3f"))
