-- One row each time that a model was defined, changed or (with no definition) removed.
CREATE TABLE store.models (model VARCHAR NOT NULL, version BIGINT NOT NULL, definition VARCHAR);

-- One row per model and target series: the steps that its mart holds, and the version that they reflect.
CREATE TABLE store.mart_spans (
    model VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    key VARCHAR NOT NULL,
    kinds VARCHAR NOT NULL,
    first_step BIGINT NOT NULL,
    end_step BIGINT NOT NULL,
    version BIGINT NOT NULL
);
