CREATE SEQUENCE store.run_numbers;

-- One row per stored forecast of one target series.
CREATE TABLE store.runs (
    run BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    origin TIMESTAMPTZ NOT NULL,
    horizon VARCHAR NOT NULL,
    unit VARCHAR,
    status VARCHAR NOT NULL,
    reasons VARCHAR NOT NULL,
    hypothetical BOOLEAN NOT NULL,
    version BIGINT NOT NULL,
    weather_issued TIMESTAMPTZ,
    definition VARCHAR NOT NULL,
    inputs VARCHAR NOT NULL,
    release VARCHAR NOT NULL,
    made_at TIMESTAMPTZ NOT NULL,
    seconds DOUBLE NOT NULL
);

-- One row per run and step.
CREATE TABLE store.forecasts (
    run BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    mean DOUBLE NOT NULL,
    support DOUBLE NOT NULL,
    conditions DOUBLE NOT NULL,
    p2_5 DOUBLE NOT NULL,
    p10 DOUBLE NOT NULL,
    p50 DOUBLE NOT NULL,
    p90 DOUBLE NOT NULL,
    p97_5 DOUBLE NOT NULL
);

-- One row per run, step and quantile that was asked for beyond the usual five.
CREATE TABLE store.forecast_quantiles (
    run BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    level DOUBLE NOT NULL,
    value DOUBLE NOT NULL
);

-- One row per run, driver and step from the end of the mart to the end of the horizon: what the run assumed.
CREATE TABLE store.run_drivers (
    run BIGINT NOT NULL,
    driver VARCHAR NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    value DOUBLE,
    sd DOUBLE NOT NULL,
    source VARCHAR NOT NULL
);

-- One row per series and issue of a weather forecast, with the end of its last value.
CREATE TABLE store.weather_issues (
    series_id INTEGER NOT NULL,
    issued TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL
);

-- One row per series, issue and interval. Where an issue was loaded again, the highest version counts.
CREATE TABLE store.weather_forecasts (
    series_id INTEGER NOT NULL,
    issued TIMESTAMPTZ NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    seconds INTEGER NOT NULL,
    value DOUBLE NOT NULL,
    version BIGINT NOT NULL
);
