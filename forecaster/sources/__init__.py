"""Where a round gets new readings and weather forecasts: an inbox, a database or Open-Meteo."""

from forecaster.sources.fetching import Fetch, fetch, parse_source
from forecaster.sources.source import Source

__all__ = ["Fetch", "Source", "fetch", "parse_source"]
