-- One row per stored forecast of one target series.
CREATE OR REPLACE VIEW runs AS
SELECT run, model, series, origin, horizon, unit, status, reasons, hypothetical, version, weather_issued,
    definition, release, made_at, seconds
FROM store.runs;

-- One row per run, driver and step: the value assumed, its standard deviation, and where it came from.
CREATE OR REPLACE VIEW run_drivers AS
SELECT run, driver, time, value, sd, source FROM store.run_drivers;
