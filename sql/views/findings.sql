-- One row per finding that stands now, with the newest decision on it that is in force.
CREATE OR REPLACE VIEW store.current_findings AS
WITH verdicts AS (
    SELECT finding AS id, arg_max(action, id) AS action
    FROM store.decisions
    WHERE until_version IS NULL AND finding IS NOT NULL
    GROUP BY finding
)
SELECT id, series_id, start, "end", "check", severity, message, model, ongoing,
    coalesce(action || 'ed', 'open') AS status,
    coalesce(action = 'accept', severity = 'fault') AND "check" <> 'gap' AS withheld
FROM store.findings
LEFT JOIN verdicts USING (id)
WHERE until_version IS NULL;

-- The same, by the series' name.
CREATE OR REPLACE VIEW findings AS
SELECT id, series.name AS series, start, "end", "check", severity, message, model, ongoing, status, withheld
FROM store.current_findings
JOIN store.series AS series USING (series_id);
