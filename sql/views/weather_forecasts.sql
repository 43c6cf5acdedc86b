CREATE OR REPLACE VIEW store.current_weather AS
SELECT series_id, issued, time, arg_max(seconds, version) AS seconds, arg_max(value, version) AS value
FROM store.weather_forecasts
GROUP BY series_id, issued, time;

-- One row per series, issue and interval.
CREATE OR REPLACE VIEW weather_forecasts AS
SELECT series.name AS series, weather.issued, weather.time, weather.value, weather.seconds
FROM store.current_weather AS weather
JOIN store.series AS series USING (series_id);
