-- One row per measurement of savings and series. from_* and guideline_14 are half-widths at the level.
CREATE OR REPLACE VIEW savings AS
SELECT savings, baseline, series, unit, s.start, s."end", level, actual, expected, avoided, low, high,
    avoided / nullif(expected, 0) AS share, s.days, s.missing_days, outside_days, adjusted,
    from_noise, from_curve, from_inputs, from_drift, regression_avoided, guideline_14,
    typical_expected, typical_avoided, typical_low, typical_high, s.notes::JSON::VARCHAR[] AS notes, question,
    s.extract_hash, s.version, s.release, s.made_at, baseline_id
FROM store.savings AS s JOIN store.baselines USING (baseline_id);

-- One row per measurement, series and calendar month with a day that counts.
CREATE OR REPLACE VIEW savings_months AS
SELECT savings, baseline, series, time, m.days, actual, expected, avoided, low, high
FROM store.savings_months AS m JOIN store.baselines USING (baseline_id);

-- One row per measurement, series and day. actual is NULL on a day that does not count.
CREATE OR REPLACE VIEW savings_days AS
SELECT savings, baseline, series, time, actual, expected, avoided, low, high,
    cumulative_avoided, cumulative_low, cumulative_high, status, outside, metered,
    drivers::JSON::MAP(VARCHAR, DOUBLE) AS drivers
FROM store.savings_days JOIN store.baselines USING (baseline_id);
