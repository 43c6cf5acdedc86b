-- Shared by the public views, so this file's name sorts before theirs.

CREATE OR REPLACE VIEW store.current_readings AS
SELECT series_id, time, seconds, value, version
FROM store.readings
ANTI JOIN store.superseded USING (series_id, time, version);

CREATE OR REPLACE MACRO store.valid_readings_at(as_of) AS TABLE
SELECT reading.series_id, reading.time, reading.seconds, reading.value
FROM store.readings AS reading
ANTI JOIN (FROM store.superseded WHERE by_version <= as_of) USING (series_id, time, version)
ANTI JOIN (FROM store.withheld WHERE since_version <= as_of AND coalesce(until_version > as_of, true)) AS span
    ON span.series_id = reading.series_id AND reading.time >= span.start AND reading.time < span."end"
WHERE reading.version <= as_of;
