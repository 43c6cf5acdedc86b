-- One row per step of the listed runs, as published.
SELECT model, series, unit, time, mean, p10, p90
FROM store.adjusted($runs::BIGINT[])
ORDER BY run, time
