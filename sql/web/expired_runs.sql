-- One row per listed run whose horizon has passed.
SELECT run
FROM runs
WHERE run IN (SELECT unnest($runs::BIGINT[])) AND origin + horizon::INTERVAL <= now()
