-- One row per model that has runs. A pattern is degraded if any of its series is, for that series' reasons.
SELECT runs.model, max(run) AS run, max(origin) AS origin, max(made_at) AS made_at,
    if(bool_or(status = 'degraded'), 'degraded', 'ok') AS status,
    arg_max(reasons, (status = 'degraded', run)) AS reasons
FROM store.published_runs
JOIN store.runs AS runs USING (run)
GROUP BY runs.model
