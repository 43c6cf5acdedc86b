-- One row per model and series: its newest run. A job's run holds for two days against those made by hand,
-- and neither an old origin nor one far ahead lets an experiment take over.
CREATE OR REPLACE VIEW store.published_runs AS
SELECT
    runs.model,
    runs.series,
    arg_max(run, (epoch(least(origin, made_at)) + if(job IS NULL, 0, 2 * 86400), run)) AS run
FROM store.runs AS runs
LEFT JOIN store.job_runs USING (run)
WHERE NOT hypothetical
GROUP BY runs.model, runs.series;

-- One row per given run and step: what is published where no adjustment applies.
CREATE OR REPLACE MACRO store.unadjusted(numbers) AS TABLE
SELECT model, series, time, mean, p2_5, p10, p50, p90, p97_5, support, mean AS model_mean,
    NULL::VARCHAR AS adjustment, unit, run, origin, status, reasons
FROM store.forecasts
JOIN store.runs USING (run)
WHERE run IN (SELECT unnest(numbers));

CREATE OR REPLACE MACRO store.adjusted_value(own, change) AS
coalesce(greatest(own * change.scale + change.shift, if(own >= 0, change.lowest, NULL)), own);

-- One row per given run and step. A step that adjustments cover only in part is made of pieces: its mean
-- or sum changes by their shares of its time, and its max or min is that of the highest or lowest piece.
CREATE OR REPLACE MACRO store.adjusted(numbers) AS TABLE
WITH steps AS (
    FROM store.unadjusted(numbers)
),
quantities AS (
    SELECT run, inputs ->> 'statistic' AS statistic, (definition ->> '$.models.*.step')[1]::INTERVAL AS step
    FROM store.runs
    WHERE run IN (SELECT unnest(numbers))
),
spans AS (
    SELECT run, model, series, statistic, mean, time,
        coalesce(lead(time) OVER (PARTITION BY run ORDER BY time), time + step) AS until
    FROM steps
    JOIN quantities USING (run)
    WHERE series IN (SELECT series FROM store.adjustments WHERE withdrawn IS NULL)
),
covered AS (
    SELECT run, time, statistic, mean, id, note, lowest,
        (epoch(least(until, "end")) - epoch(greatest(time, start))) / (epoch(until) - epoch(time)) AS share,
        CASE action WHEN 'factor' THEN amount WHEN 'add' THEN 1 ELSE 0 END AS scale,
        if(action IN ('add', 'value'), amount, 0) AS shift
    FROM spans
    JOIN store.adjustments AS adjustment ON adjustment.series = spans.series AND start < until AND time < "end"
    WHERE withdrawn IS NULL AND coalesce(adjustment.model = spans.model, true)
),
pieces AS (
    FROM covered
    UNION ALL BY NAME
    SELECT run, time, statistic, mean, 1 - sum(share) AS share, 1 AS scale, 0 AS shift
    FROM covered
    GROUP BY run, time, statistic, mean
    HAVING sum(share) < 1 - 1e-9
),
changes AS (
    SELECT run, time, string_agg(note, '; ' ORDER BY id) AS adjustment,
        struct_insert(
            CASE statistic
                WHEN 'max' THEN arg_max({'scale': scale, 'shift': shift}, scale * mean + shift)
                WHEN 'min' THEN arg_min({'scale': scale, 'shift': shift}, scale * mean + shift)
                ELSE {'scale': sum(share * scale), 'shift': sum(share * shift)}
            END,
            lowest := min(lowest)
        ) AS change
    FROM pieces
    GROUP BY run, time, statistic
)
SELECT model, series, time,
    store.adjusted_value(mean, change) AS mean,
    store.adjusted_value(p2_5, change) AS p2_5,
    store.adjusted_value(p10, change) AS p10,
    store.adjusted_value(p50, change) AS p50,
    store.adjusted_value(p90, change) AS p90,
    store.adjusted_value(p97_5, change) AS p97_5,
    support, model_mean, changes.adjustment, unit, run, origin, status, reasons
FROM steps
LEFT JOIN changes USING (run, time);

-- One row per model, series and step: the forecast that dispatchers act on.
CREATE OR REPLACE VIEW published AS
SELECT model, series, time, mean, p2_5, p10, p50, p90, p97_5, support, model_mean, adjustment, unit,
    run, origin, status, reasons
FROM store.adjusted((SELECT list(run) FROM store.published_runs SEMI JOIN store.current_models USING (model)));
