-- One row per series. `missing` is the share of the time from its first reading to its last that has none.
WITH stored AS (
    SELECT series_id, min(time) AS first, max(time) AS last, count(*) AS readings, sum(seconds) AS covered,
        epoch(max(time)) - epoch(min(time)) + arg_max(seconds, time) AS spanned
    FROM store.current_readings
    WHERE series_id IN (SELECT unnest($series_ids))
    GROUP BY series_id
),
kept AS (
    SELECT series_id, count(*) AS valid
    FROM store.valid_readings_at(9223372036854775807)
    WHERE series_id IN (SELECT unnest($series_ids))
    GROUP BY series_id
),
undecided AS (
    SELECT series_id, count_if(severity = 'fault') AS faults, count_if(severity = 'warning') AS warnings
    FROM store.current_findings
    WHERE status = 'open'
    GROUP BY series_id
)
SELECT name AS series, unit, first, last, readings, 1 - covered / spanned AS missing,
    readings - coalesce(valid, 0) AS withheld,
    coalesce(faults, 0)::BIGINT AS faults, coalesce(warnings, 0)::BIGINT AS warnings
FROM store.series
JOIN stored USING (series_id)
LEFT JOIN kept USING (series_id)
LEFT JOIN undecided USING (series_id)
ORDER BY name;
