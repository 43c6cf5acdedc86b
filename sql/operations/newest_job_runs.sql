-- The runs of a job's newest slot for one model. Slots still to come were run by a clock that was wrong.
SELECT run
FROM store.job_runs
WHERE job = $job AND model = $model AND slot BETWEEN to_timestamp($since) AND to_timestamp($now)
QUALIFY slot = max(slot) OVER ()
