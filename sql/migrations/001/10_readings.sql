-- `store` holds what must be kept; `marts` and `cache` can be rebuilt from it; `main` holds the public views.
-- No table has a primary key, which would slow bulk inserts severalfold: one writer at a time keeps keys unique.
CREATE SCHEMA store;
CREATE SCHEMA marts;
CREATE SCHEMA cache;

-- One row per format that this file has had.
CREATE TABLE store.formats (format INTEGER NOT NULL, release VARCHAR NOT NULL, views_digest VARCHAR);

-- One row per value of the counter.
CREATE TABLE store.versions (
    version BIGINT NOT NULL,
    made_at TIMESTAMPTZ NOT NULL,
    action VARCHAR NOT NULL,
    detail VARCHAR NOT NULL
);

-- One row per series. The last three columns bound its readings, in Unix seconds.
CREATE TABLE store.series (
    series_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    unit VARCHAR,
    kind VARCHAR,
    options VARCHAR NOT NULL,
    first_instant BIGINT,
    end_instant BIGINT,
    longest BIGINT NOT NULL DEFAULT 0
);

-- One row per reading ever stored. Never updated, never deleted from.
CREATE TABLE store.readings (
    series_id INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    seconds INTEGER NOT NULL,
    value DOUBLE NOT NULL,
    version BIGINT NOT NULL
);

-- One row per reading that a later one replaced.
CREATE TABLE store.superseded (
    series_id INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    version BIGINT NOT NULL,
    by_version BIGINT NOT NULL
);

-- One row per span whose readings were kept out of valid_readings, from one version until another.
CREATE TABLE store.withheld (
    series_id INTEGER NOT NULL,
    start TIMESTAMPTZ NOT NULL,
    "end" TIMESTAMPTZ NOT NULL,
    since_version BIGINT NOT NULL,
    until_version BIGINT
);

-- One row each time that a series' valid readings changed, with the earliest instant affected.
CREATE TABLE store.changes (series_id INTEGER NOT NULL, time TIMESTAMPTZ NOT NULL, version BIGINT NOT NULL);
