-- One row per run of a model with its origin in a period, the newest first.
SELECT run, model, series, origin, horizon, unit, status, reasons, hypothetical, version, weather_issued, made_at
FROM runs
WHERE model = $model AND series = coalesce($series, series)
    AND origin >= to_timestamp($start) AND origin < to_timestamp($end)
ORDER BY origin DESC, run DESC
LIMIT $limit
