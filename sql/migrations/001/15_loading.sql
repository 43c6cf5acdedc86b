-- One row per value ever loaded from a cumulative register. Its readings are the differences, and the next
-- load needs the last values to carry on from.
CREATE TABLE store.registers (
    series_id INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    value DOUBLE NOT NULL,
    version BIGINT NOT NULL
);
