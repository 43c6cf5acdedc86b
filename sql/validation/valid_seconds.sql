-- One row per period asked for: the seconds that valid readings cover in it, and in its recent part.
SELECT period.number, sum(seconds)::BIGINT, coalesce(sum(seconds) FILTER (epoch(time) >= period.recent), 0)::BIGINT
FROM store.valid_readings_at(9223372036854775807)
JOIN (
    SELECT unnest(range(len($series_ids))) AS number, unnest($series_ids) AS series_id,
        unnest($starts) AS start, unnest($recents) AS recent, unnest($ends) AS "end"
) AS period USING (series_id)
WHERE epoch(time) >= period.start AND epoch(time) < period."end"
GROUP BY period.number;
