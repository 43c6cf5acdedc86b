"""Past and forecast weather at a latitude and longitude, from Open-Meteo's HTTP API."""

import re
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.forecasting import load_weather
from forecaster.loading import load
from forecaster.sources.remote import request, web_address
from forecaster.sources.secrets import reveal, secret
from forecaster.sources.settings import Settings
from forecaster.sources.source import Haul
from forecaster.storage.series import Series, all_series
from forecaster.storage.store import Store
from forecaster.storage.units import kind_of
from forecaster.times import HOUR, to_instant, to_local, to_stamp

# The archive lags by some days, which the forecast API's own past covers.
RECENT_DAYS = 7
MOST_FORECAST_DAYS = 16
NEVER = 2**62

# These describe the hour before their time. All other variables are values at that instant.
_SUMMED = re.compile(r"precipitation|rain|showers|snowfall|sunshine_duration|.*evapotranspiration")
_PRECEDING_HOUR = re.compile(rf"{_SUMMED.pattern}|.*_(radiation|irradiance)|wind_gusts_10m")
_NO_MEAN = re.compile(r"wind_direction_.*|weather_code|is_day")


class OpenMeteo:
    def __init__(self, settings: Settings) -> None:
        place = ("latitude", "longitude", "variables", "past", "since", "forecast_days")
        settings.allow("type", *place, "api_key", "url", "archive_url", "timeout", "every")
        settings.require(latitude="54.78", longitude="9.44")
        self.place = {
            "latitude": settings.number("latitude", -90, 90),
            "longitude": settings.number("longitude", -180, 180),
        }
        self.variables = _variables(settings)
        self.past, self.first_day = settings.flag("past", True), settings.day("since")
        self.days = int(settings.number("forecast_days", 1, MOST_FORECAST_DAYS, default=MOST_FORECAST_DAYS))
        self.key = secret(settings, "api_key")
        host = "https://customer-" if self.key else "https://"
        self.url = web_address(settings, "url", f"{host}api.open-meteo.com/v1/forecast")
        self.archive_url = web_address(
            settings, "archive_url", f"{host}archive-api.open-meteo.com/v1/archive"
        )
        self.timeout = settings.number("timeout", 0.1, 600, default=30)
        self.every = settings.seconds("every", HOUR)

    def pull(self, store: Store, haul: Haul, now: int) -> None:
        """The bookmark has, for each series that this source started, how far back it has asked."""
        haul.series.update(self.variables)
        hours = self._get(self.url, past_days=RECENT_DAYS, forecast_days=self.days)
        recent, ahead = hours[hours.index + HOUR <= now], hours[hours.index + HOUR > now]
        catalogue = _catalogue(store)
        for name in self.variables if self.past else ():
            if name not in catalogue:
                haul.bookmark[name] = now
                self._load(store, haul, name, recent)
        # Before the archive, which may be down.
        report = load_weather(store, _labelled(ahead), issued=to_stamp(now, store.zone))
        haul.notes.append(f"forecast: {report}")
        if self.past and len(recent):
            self._extend(store, haul, recent)

    def _extend(self, store: Store, haul: Haul, recent: pd.DataFrame) -> None:
        """Add the hours after each series' last reading and, where that is wanted, before its first."""
        catalogue, asked = _catalogue(store), haul.bookmark
        stored = [catalogue[name] for name in self.variables if name in catalogue]
        wanted = self._wanted_start(catalogue)
        # Only `since` lets the service go back before the first reading of the plant's own thermometer.
        deeper = [
            one.name for one in stored if wanted < asked.get(one.name, NEVER if self.first_day else -NEVER)
        ]
        hours, start = recent, min([wanted if deeper else NEVER, *(one.end or NEVER for one in stored)])
        if start < recent.index[0]:
            archive = self._get(self.archive_url, start_date=_day(start), end_date=_day(recent.index[0]))
            hours = archive.combine_first(recent)
            hours.attrs = recent.attrs
        for one in stored:
            earlier = (hours.index + HOUR <= (one.start or 0)) & (one.name in deeper)
            self._load(store, haul, one.name, hours[earlier | (hours.index >= (one.end or 0))])
        asked |= dict.fromkeys(deeper, wanted)

    def _load(self, store: Store, haul: Haul, name: str, hours: pd.DataFrame) -> None:
        if len(known := hours[[name]].dropna()):
            kinds = {name: "amount" if _SUMMED.fullmatch(self.variables[name]) else "state"}
            units = {name: hours.attrs[name]} if hours.attrs[name] else None
            readings = known.set_axis(to_local(known.index.to_numpy(), "UTC"))
            haul.add(
                name,
                load(
                    store, readings, columns=[name], units=units, kinds=kinds, labels="start", interval="1h"
                ),
            )

    def _wanted_start(self, catalogue: dict[str, Series]) -> int:
        """By default, weather goes back as far as any other series."""
        if self.first_day:
            return to_instant(self.first_day, "UTC")
        starts = [one.start for name, one in catalogue.items() if one.start and name not in self.variables]
        return min(starts, default=NEVER)

    def _get(self, url: str, **span: Any) -> pd.DataFrame:
        """A column per series, and a row per hour that starts at its index. `attrs` has the units."""
        query = self.place | span | {"hourly": ",".join(dict.fromkeys(self.variables.values()))}
        query |= {"timeformat": "unixtime", "timezone": "GMT", "wind_speed_unit": "ms"}
        response = request(
            "GET", url, self.timeout, params=query | ({"apikey": reveal(self.key)} if self.key else {})
        )
        try:
            answer = response.json()
            if response.is_error:
                raise ForecasterError(
                    f"Open-Meteo refused with status {response.status_code}: {answer['reason']}"
                )
            points = pd.DataFrame(answer["hourly"], dtype=float).astype({"time": np.int64}).set_index("time")
            hours = pd.DataFrame({name: _per_hour(points[one]) for name, one in self.variables.items()})
            hours.attrs = {name: answer["hourly_units"][one] for name, one in self.variables.items()}
        except (ValueError, KeyError, TypeError):
            raise ForecasterError(
                f"Open-Meteo answered with status {response.status_code} {response.reason_phrase}, "
                "and not with hourly weather."
            ) from None
        return hours


def _catalogue(store: Store) -> dict[str, Series]:
    with store.reading() as db:
        return all_series(db)


def _variables(settings: Settings) -> dict[str, str]:
    variables = settings.table.get("variables", {"temperature": "temperature_2m"})
    if not (
        isinstance(variables, dict) and variables and all(isinstance(one, str) for one in variables.values())
    ):
        raise settings.wrong(
            "variables", 'a table from series to variable, as in { temperature = "temperature_2m" }'
        )
    return variables


def _per_hour(points: "pd.Series[float]") -> "pd.Series[float]":
    """From values on the hour to the hours between them."""
    variable = str(points.name)
    if _NO_MEAN.fullmatch(variable):
        return points
    following = points.reindex(points.index + HOUR).set_axis(points.index)
    return following if _PRECEDING_HOUR.fullmatch(variable) else (points + following) / 2


def _labelled(hours: pd.DataFrame) -> pd.DataFrame:
    """As a loader reads it. A header can carry only a known unit; any other would become part of the name."""
    headers = {name: f"{name} ({unit})" for name, unit in hours.attrs.items() if kind_of(unit)}
    times = to_local(hours.index.to_numpy(), "UTC")
    return pd.DataFrame(
        {"time": times, **{headers.get(name, name): hours[name].to_numpy() for name in hours}}
    )


def _day(instant: int) -> date:
    return datetime.fromtimestamp(instant, UTC).date()
