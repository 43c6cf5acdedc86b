-- One row per run that the forecast page can show, the oldest first.
SELECT run, origin, horizon, status, made_at
FROM runs
WHERE model = $model AND series = $series AND NOT hypothetical
ORDER BY origin, run
