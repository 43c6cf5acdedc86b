import logging
import time

import numpy as np
import pandas as pd
import pytest

from forecaster.times import DAY, HOUR
from tests.sources.stand_in import stand_in

MIDNIGHT = int(pd.Timestamp("2025-03-10", tz="UTC").timestamp())
NOW = MIDNIGHT + 10 * HOUR + 120
UNITS = {
    "temperature_2m": "°C",
    "shortwave_radiation": "W/m²",
    "rain": "mm",
    "wind_direction_10m": "°",
    "is_day": "",
    "weather_code": "wmo code",
}


class Service:
    """Both APIs. Every value is its hour of the day, and the archive lacks the last five days."""

    def __init__(self):
        self.now, self.calls, self.trouble = NOW, [], {}

    def __call__(self, path, query, _body):
        self.calls.append((path, query))
        if path in self.trouble:
            return self.trouble[path]()
        assert (query["timeformat"], query["timezone"], query["latitude"]) == ("unixtime", "GMT", "54.78")
        variables, today = query["hourly"].split(","), self.now // DAY * DAY
        if unknown := set(variables) - UNITS.keys():
            return 400, {"error": True, "reason": f"No variable {unknown.pop()}"}
        if path == "/archive":
            start, last = (int(pd.Timestamp(query[key]).timestamp()) for key in ("start_date", "end_date"))
            times, known = range(start, last + DAY, HOUR), today - 5 * DAY
        else:
            times = range(
                today - int(query["past_days"]) * DAY, today + int(query["forecast_days"]) * DAY, HOUR
            )
            known = times.stop - 3 * HOUR
        values = [at % DAY // HOUR if at < known else None for at in times]
        return 200, {
            "hourly_units": UNITS,
            "hourly": {"time": list(times), **dict.fromkeys(variables, values)},
        }


@pytest.fixture
def service():
    with stand_in(service := Service()) as address:
        place = 'type = "open-meteo"\nlatitude = 54.78\nlongitude = 9.44\n'
        service.source = f'{place}url = "{address}/forecast"\narchive_url = "{address}/archive"\n'
        yield service


def hours(series, start, end, freq="1h"):
    times = pd.date_range(start, end, freq=freq, tz="UTC", inclusive="left")
    return pd.DataFrame({"time": times, series: 50 + np.sin(np.arange(len(times)))})


def test_history_goes_back_as_far_as_demand_and_the_future_is_stored_apart(wh, pull, stored, service):
    wh.load(hours("heat", "2025-02-01", "2025-03-10"))
    variables = 'variables = { temperature = "temperature_2m", sun = "shortwave_radiation" }'
    assert pull(service.source + variables, NOW).error is None
    temperature = stored("temperature")
    assert (min(temperature), max(temperature), len(temperature)) == (
        "2025-02-01 00:00",
        "2025-03-10 09:00",
        37 * 24 + 10,
    )
    assert temperature["2025-02-02 06:00"] == 6.5  # between the instants at six and at seven
    assert stored("sun")["2025-02-02 06:00"] == 7  # the mean of the hour before seven
    ahead = wh.sql("SELECT * FROM weather_forecasts WHERE series = 'temperature' ORDER BY time")
    assert {stamp.timestamp() for stamp in ahead["issued"]} == {NOW}
    assert (ahead["time"][0].timestamp(), ahead["value"][0]) == (MIDNIGHT + 10 * HOUR, 10.5)


def test_units_and_kinds(wh, pull, service):
    variables = ", ".join(f'{name} = "{name}"' for name in UNITS)
    assert pull(service.source + f"variables = {{ {variables} }}", NOW).error is None
    series = wh.sql("SELECT * FROM series").set_index("series")
    assert series["unit"].fillna("").to_dict() == UNITS and list(
        series.index[series["kind"] == "amount"]
    ) == ["rain"]
    assert set(wh.sql("SELECT series FROM weather_forecasts")["series"]) == UNITS.keys()


def test_it_is_asked_once_an_hour_and_the_archive_only_for_what_is_lacking(wh, pull, stored, service):
    wh.load(hours("heat", "2025-02-01", "2025-03-10"))
    for service.now in (NOW, NOW + 900, NOW + HOUR, NOW + 20 * DAY):
        pull(service.source, service.now)
    wh.load(hours("heat", "2025-01-20", "2025-02-01"))
    pull(service.source, service.now + HOUR)
    starts = [query.get("start_date") for _, query in service.calls]
    assert starts == [None, "2025-02-01", None, None, "2025-03-10", None, "2025-01-20"]
    assert len(stored("temperature")) == (12 + 37 + 20) * 24 + 11


def test_the_plants_own_thermometer_is_never_overwritten_and_keeps_its_unit(wh, pull, stored, service):
    wh.load(hours("heat", "2025-02-01", "2025-03-10"))
    wh.load(hours("temperature", "2025-03-01", "2025-03-10 07:45", "15min"), units={"temperature": "°F"})
    measured = stored("temperature")
    assert pull(service.source, NOW).error is None
    assert stored("temperature") == pytest.approx(
        measured | {"2025-03-10 08:00": 47.3, "2025-03-10 09:00": 49.1}
    )
    assert wh.sql("SELECT value FROM weather_forecasts ORDER BY time")["value"][0] == pytest.approx(50.9)


def test_with_the_archive_down_the_forecast_is_stored_and_the_gap_filled_later(wh, pull, stored, service):
    service.source += 'since = "2025-03-01"'
    service.trouble = {"/archive": lambda: (503, "later")}
    for service.now in (NOW, NOW + 20 * DAY):
        assert "503" in pull(service.source, service.now).error
    assert len(wh.sql("SELECT DISTINCT issued FROM weather_forecasts")) == 2
    service.trouble = {}
    assert pull(service.source, service.now + 60).error is None
    assert len(stored("temperature")) == 29 * 24 + 10


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda: (429, {"error": True, "reason": "Too many calls today"}), "429: Too many calls today"),
        (lambda: (502, "<html>Bad gateway</html>"), "502"),
        (lambda: (200, "<html>Log in to the proxy</html>"), "not with hourly weather"),
        (lambda: (200, {"hourly": {"time": [0]}}), "not with hourly weather"),
        (lambda: time.sleep(1.5) or (200, ""), "no answer within 0.5 s"),
    ],
)
def test_errors_and_time_outs(pull, stored, service, trouble, message):
    service.trouble["/forecast"] = trouble
    fetched = pull(service.source + "timeout = 0.5", NOW)
    assert message in fetched.error and fetched.series == {"temperature"} and not stored("temperature")


def test_the_key_is_sent_but_reaches_no_log_or_message(pull, service, monkeypatch, caplog):
    monkeypatch.setenv("WEATHER_KEY", "k3y+secret")
    caplog.set_level(logging.DEBUG)
    service.trouble["/forecast"] = lambda: (400, {"error": True, "reason": "The key k3y+secret is invalid"})
    error = pull(service.source + 'api_key = "${WEATHER_KEY}"', NOW).error
    assert service.calls[0][1]["apikey"] == "k3y+secret"
    assert "apikey=***" in caplog.text and "k3y" not in caplog.text + error
