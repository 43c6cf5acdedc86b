-- The runs of a job's newest slot for one model. Slots still to come were run by a clock that was wrong.
SELECT run
FROM store.job_runs
WHERE job = $job AND model = $model AND slot = (
    SELECT max(slot) FROM store.job_runs WHERE job = $job AND model = $model AND slot <= to_timestamp($now)
)
