-- One row per baseline and series, with its diagnostics. cvrmse, nmbe, noise and drift are in % of the mean use.
CREATE OR REPLACE VIEW baselines AS
SELECT baseline, series, unit, start, "end", days, missing_days, method, converged, iterations, monte_carlo_error,
    cvrmse, nmbe, noise, autocorrelation, drift, regression_form, regression_cvrmse, regression_nmbe, fuel,
    temperature, notes::JSON::VARCHAR[] AS notes, recipe, extract_hash, seed, version, release, made_at, replaced,
    baseline_id
FROM store.baselines;

-- One row per baseline, series and day of its period. actual is NULL on a day that does not count.
CREATE OR REPLACE VIEW baseline_days AS
SELECT baseline, series, time, actual, fitted, regression, status, metered,
    drivers::JSON::MAP(VARCHAR, DOUBLE) AS drivers, replaced, baseline_id
FROM store.baseline_days JOIN store.baselines USING (baseline_id);
