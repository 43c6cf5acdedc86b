-- Index the issues that one version added to.
INSERT INTO store.weather_issues
SELECT series_id, issued, max(time + to_seconds(seconds))
FROM store.weather_forecasts
WHERE version = ?
GROUP BY series_id, issued;
