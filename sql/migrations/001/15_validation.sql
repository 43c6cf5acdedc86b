-- One row per state of a finding, from one version until another. Its id outlasts changes of span and verdict.
-- `model` is set by the conditions check alone.
CREATE TABLE store.findings (
    id BIGINT NOT NULL,
    series_id INTEGER NOT NULL,
    model VARCHAR,
    "check" VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    ongoing BOOLEAN NOT NULL,
    message VARCHAR NOT NULL,
    since_version BIGINT NOT NULL,
    until_version BIGINT
);

-- One row per operator's decision, in force from one version until it is undone.
CREATE TABLE store.decisions (
    id BIGINT NOT NULL,
    action VARCHAR NOT NULL,
    series_id INTEGER NOT NULL,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    finding BIGINT,
    value DOUBLE,
    replaced DOUBLE,
    note VARCHAR NOT NULL,
    since_version BIGINT NOT NULL,
    until_version BIGINT
);
