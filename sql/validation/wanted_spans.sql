-- One row per span to withhold, and per corrected reading, which is kept whatever surrounds it.
-- A correction counts only while its value is the current reading.
WITH in_force AS (
    FROM store.decisions WHERE until_version IS NULL AND list_contains($series_ids, series_id)
),
spans AS (
    SELECT series_id, start, "end", false AS keep
    FROM store.current_findings
    WHERE withheld AND list_contains($series_ids, series_id)
    UNION ALL
    SELECT series_id, start, "end", false FROM in_force WHERE action = 'exclude'
    UNION ALL
    SELECT series_id, start, "end", true
    FROM in_force
    SEMI JOIN store.current_readings AS reading
        ON reading.series_id = in_force.series_id AND reading.time = start AND reading.value = in_force.value
    WHERE action = 'correct'
)
SELECT series_id, start, "end", keep FROM spans ORDER BY series_id;
