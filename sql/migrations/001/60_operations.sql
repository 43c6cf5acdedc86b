-- One row per job and slot, written when its round has ended or was found to be missed.
CREATE TABLE store.rounds (
    job VARCHAR NOT NULL,
    slot TIMESTAMPTZ NOT NULL,
    status VARCHAR NOT NULL,
    reasons VARCHAR NOT NULL,
    started TIMESTAMPTZ,
    seconds DOUBLE
);

-- One row per run that a job made, written in the same transaction as the run.
CREATE TABLE store.job_runs (
    run BIGINT NOT NULL,
    job VARCHAR NOT NULL,
    slot TIMESTAMPTZ NOT NULL,
    model VARCHAR NOT NULL
);

-- One row per source: its last success, its error if it is down, and (as JSON) how far it got and what it supplies.
CREATE TABLE store.sources (
    source VARCHAR NOT NULL,
    fetched TIMESTAMPTZ,
    error VARCHAR,
    bookmark VARCHAR NOT NULL,
    series VARCHAR NOT NULL
);

-- One row per adjustment. With no model, it holds for every model of the series.
-- `lowest` is 0 for a series that had never been negative.
CREATE TABLE store.adjustments (
    id INTEGER NOT NULL,
    series VARCHAR NOT NULL,
    model VARCHAR,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    action VARCHAR NOT NULL,
    amount DOUBLE,
    lowest DOUBLE,
    note VARCHAR NOT NULL,
    made TIMESTAMPTZ NOT NULL,
    withdrawn TIMESTAMPTZ
);

-- One row per model, series and step with a known target, from a week before the model's first run.
-- Copied from the marts, which no fixed view can name.
CREATE TABLE store.actuals (
    model VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    step BIGINT NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    actual DOUBLE NOT NULL
);

-- One row per model in store.actuals: the definition, runs and version that its rows reflect.
CREATE TABLE store.scored (
    model VARCHAR NOT NULL,
    definition VARCHAR NOT NULL,
    step_seconds INTEGER NOT NULL,
    first_step BIGINT NOT NULL,
    last_run BIGINT NOT NULL,
    version BIGINT NOT NULL
);
