-- One row per run and step. The mean is what the conditions gave plus what the anchor added.
CREATE OR REPLACE VIEW forecasts AS
SELECT run, runs.model, runs.series, runs.origin, time, mean, support, p2_5, p10, p50, p90, p97_5,
    conditions, mean - conditions AS anchor
FROM store.forecasts
JOIN store.runs AS runs USING (run);

-- One row per run, step and quantile that was asked for beyond the usual five.
CREATE OR REPLACE VIEW forecast_quantiles AS
SELECT run, time, level, value FROM store.forecast_quantiles;
