-- One row per series: the start of its last reading before an instant.
SELECT series_id, epoch(max(time))::BIGINT
FROM store.current_readings
JOIN (SELECT unnest($series_ids) AS series_id, unnest($instants) AS instant) USING (series_id)
WHERE time < to_timestamp(instant)
GROUP BY series_id;
