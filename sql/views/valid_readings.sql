-- One row per series and interval: the newest reading, unless it is withheld.
CREATE OR REPLACE VIEW valid_readings AS
SELECT series.name AS series, reading.time, reading.value, reading.seconds
FROM store.valid_readings_at(9223372036854775807) AS reading
JOIN store.series AS series USING (series_id);
