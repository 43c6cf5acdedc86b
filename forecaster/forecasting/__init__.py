"""Forecasts, backtests and stored runs: the estimator, given its future drivers."""

from forecaster.forecasting.backtests import Backtest, backtest
from forecaster.forecasting.forecasts import forecast
from forecaster.forecasting.replays import replay, reworking
from forecaster.forecasting.runs import delete_runs, stored_run
from forecaster.forecasting.weather import WeatherReport, load_weather

__all__ = [
    "Backtest",
    "WeatherReport",
    "backtest",
    "delete_runs",
    "forecast",
    "load_weather",
    "replay",
    "reworking",
    "stored_run",
]
