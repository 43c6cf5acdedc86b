-- One row per valid reading of a series in a period.
SELECT time, value, seconds
FROM valid_readings
WHERE series = $series AND time >= to_timestamp($start) AND time < to_timestamp($end)
ORDER BY time
