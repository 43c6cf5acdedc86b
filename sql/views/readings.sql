-- One row per reading ever stored, superseded and withheld ones too.
CREATE OR REPLACE VIEW readings AS
SELECT series.name AS series, reading.time, reading.value, reading.seconds, reading.version,
    superseded.by_version AS superseded_by
FROM store.readings AS reading
JOIN store.series AS series USING (series_id)
LEFT JOIN store.superseded AS superseded USING (series_id, time, version);
