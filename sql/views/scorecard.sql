-- What a definition forecasts. Runs that differ in this cannot be scored against the same values.
CREATE OR REPLACE MACRO store.quantity(definition) AS
[definition ->> '$.models.*.step', definition ->> '$.models.*.statistic', definition ->> '$.models.*.day_start'];

-- One row per model and lead (hours from the origin to the step's end), or per model.
-- Where a model has runs by jobs, only those count; and of several from one origin, the last.
-- Seasonal naive repeats the last week before the origin. NULL for `one_model` or `since` leaves nothing out.
CREATE OR REPLACE MACRO store.scores(one_model, since, by_lead) AS TABLE
WITH candidates AS (
    SELECT run, runs.model, series, origin, step_seconds
    FROM store.runs AS runs
    JOIN store.scored AS scored USING (model)
    LEFT JOIN store.job_runs USING (run)
    WHERE NOT hypothetical AND coalesce(runs.model = one_model, true) AND coalesce(origin >= since, true)
        AND (runs.definition = scored.definition OR store.quantity(runs.definition) = store.quantity(scored.definition))
        AND (job IS NOT NULL OR runs.model NOT IN (SELECT model FROM store.job_runs))
),
counted AS (
    SELECT max(run) AS run, model, series, step_seconds, 7 * 86400 // step_seconds AS week
    FROM candidates
    GROUP BY model, series, origin, step_seconds
),
steps AS (
    SELECT *, row_number() OVER (PARTITION BY run ORDER BY time) - 1 AS ahead
    FROM store.forecasts
    JOIN counted USING (run)
),
errors AS (
    SELECT steps.model, if(by_lead, (ahead + 1) * step_seconds / 3600, NULL) AS lead,
        mean - known.actual AS error,
        abs(p50 - known.actual) AS miss,
        abs(naive.actual - known.actual) AS naive_miss,
        known.actual BETWEEN p10 AND p90 AS in80,
        known.actual BETWEEN p2_5 AND p97_5 AS in95
    FROM steps
    JOIN store.actuals AS known USING (model, series, time)
    LEFT JOIN store.actuals AS naive ON naive.model = steps.model AND naive.series = steps.series
        AND naive.step = known.step - (ahead // week + 1) * week
)
SELECT model, lead, count(*) AS steps, avg(miss) AS mae, sqrt(avg(error * error)) AS rmse, avg(error) AS bias,
    avg(in80::INTEGER) AS cover80, avg(in95::INTEGER) AS cover95, avg(naive_miss) AS naive_mae,
    1 - sum(miss) FILTER (naive_miss IS NOT NULL) / nullif(sum(naive_miss), 0) AS skill
FROM errors
GROUP BY model, lead
ORDER BY model, lead;

CREATE OR REPLACE VIEW scorecard AS
SELECT model, lead, steps, mae, rmse, bias, cover80, cover95, naive_mae, skill FROM store.scores(NULL, NULL, true);
