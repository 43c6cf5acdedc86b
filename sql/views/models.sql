CREATE OR REPLACE VIEW store.current_models AS
SELECT model, version, definition
FROM store.models
QUALIFY version = max(version) OVER (PARTITION BY model) AND definition IS NOT NULL;

-- One row per model. A sum's series are joined by ' + '.
CREATE OR REPLACE VIEW models AS
SELECT
    model,
    coalesce(nullif(array_to_string(definition ->> '$.target[*]', ' + '), ''), definition ->> 'target') AS target,
    definition ->> 'statistic' AS statistic,
    definition ->> 'step' AS step,
    definition ->> '$.drivers[*]' AS drivers,
    (definition ->> 'since')::DATE AS since,
    coalesce((definition ->> 'day_start')::INTEGER, 0) AS day_start,
    version
FROM store.current_models;
