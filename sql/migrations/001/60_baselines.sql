-- One row per baseline and series. recipe, extract and solution are JSON, and all that a prediction needs.
CREATE TABLE store.baselines (
    baseline_id BIGINT NOT NULL,
    baseline VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    unit VARCHAR,
    fuel VARCHAR NOT NULL,
    temperature VARCHAR,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    days INTEGER NOT NULL,
    missing_days INTEGER NOT NULL,
    method VARCHAR NOT NULL,
    converged BOOLEAN NOT NULL,
    iterations INTEGER NOT NULL,
    monte_carlo_error DOUBLE NOT NULL,
    cvrmse DOUBLE NOT NULL,
    nmbe DOUBLE NOT NULL,
    noise DOUBLE NOT NULL,
    autocorrelation DOUBLE NOT NULL,
    drift DOUBLE NOT NULL,
    regression_form VARCHAR NOT NULL,
    regression_cvrmse DOUBLE NOT NULL,
    regression_nmbe DOUBLE NOT NULL,
    notes VARCHAR NOT NULL,
    recipe VARCHAR NOT NULL,
    extract VARCHAR NOT NULL,
    extract_hash VARCHAR NOT NULL,
    solution VARCHAR NOT NULL,
    seed BIGINT NOT NULL,
    version BIGINT NOT NULL,
    release VARCHAR NOT NULL,
    made_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    replaced BOOLEAN NOT NULL DEFAULT false
);

-- One row per baseline, series and day of its period.
CREATE TABLE store.baseline_days (
    baseline_id BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    status VARCHAR NOT NULL,
    metered DOUBLE,
    actual DOUBLE,
    fitted DOUBLE,
    regression DOUBLE,
    drivers VARCHAR NOT NULL
);

-- One row per measurement of savings and series.
CREATE TABLE store.savings (
    savings BIGINT NOT NULL,
    baseline_id BIGINT NOT NULL,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    level DOUBLE NOT NULL,
    days INTEGER NOT NULL,
    missing_days INTEGER NOT NULL,
    outside_days INTEGER NOT NULL,
    actual DOUBLE NOT NULL,
    expected DOUBLE NOT NULL,
    avoided DOUBLE NOT NULL,
    low DOUBLE NOT NULL,
    high DOUBLE NOT NULL,
    from_noise DOUBLE NOT NULL,
    from_curve DOUBLE NOT NULL,
    from_inputs DOUBLE NOT NULL,
    from_drift DOUBLE NOT NULL,
    adjusted DOUBLE NOT NULL,
    regression_avoided DOUBLE NOT NULL,
    guideline_14 DOUBLE NOT NULL,
    typical_expected DOUBLE,
    typical_avoided DOUBLE,
    typical_low DOUBLE,
    typical_high DOUBLE,
    notes VARCHAR NOT NULL,
    question VARCHAR NOT NULL,
    extract VARCHAR NOT NULL,
    extract_hash VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    version BIGINT NOT NULL,
    release VARCHAR NOT NULL,
    made_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- One row per measurement, series and calendar month with a day that counts.
CREATE TABLE store.savings_months (
    savings BIGINT NOT NULL,
    baseline_id BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    days INTEGER NOT NULL,
    actual DOUBLE NOT NULL,
    expected DOUBLE NOT NULL,
    avoided DOUBLE NOT NULL,
    low DOUBLE NOT NULL,
    high DOUBLE NOT NULL
);

-- One row per measurement, series and day of the reporting period.
CREATE TABLE store.savings_days (
    savings BIGINT NOT NULL,
    baseline_id BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    status VARCHAR NOT NULL,
    outside BOOLEAN NOT NULL,
    metered DOUBLE,
    actual DOUBLE,
    expected DOUBLE,
    avoided DOUBLE,
    low DOUBLE,
    high DOUBLE,
    cumulative_avoided DOUBLE,
    cumulative_low DOUBLE,
    cumulative_high DOUBLE,
    drivers VARCHAR NOT NULL
);
