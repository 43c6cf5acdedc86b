-- One row per series, with its open findings.
SELECT series, unit, kind, start, "end", coalesce(faults, 0) AS faults, coalesce(warnings, 0) AS warnings
FROM series
LEFT JOIN (
    SELECT series, count(*) FILTER (severity = 'fault') AS faults, count(*) FILTER (severity = 'warning') AS warnings
    FROM findings
    WHERE status = 'open'
    GROUP BY series
) USING (series)
ORDER BY series
