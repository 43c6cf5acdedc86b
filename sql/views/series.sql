-- One row per series, with the span of its readings.
CREATE OR REPLACE VIEW series AS
SELECT name AS series, unit, kind, to_timestamp(first_instant) AS start, to_timestamp(end_instant) AS "end"
FROM store.series;
