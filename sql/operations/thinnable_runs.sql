-- A job's runs from before an instant, less those of each model's first slot on each local day.
SELECT run
FROM store.job_runs
WHERE job = $job AND slot < to_timestamp($before)
QUALIFY slot > min(slot) OVER (PARTITION BY model, slot::DATE)
