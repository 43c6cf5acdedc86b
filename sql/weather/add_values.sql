-- Of the rows in the table named $given, whose times are Unix seconds, those that are not stored already.
INSERT INTO store.weather_forecasts
SELECT *, $version
FROM (
    SELECT series_id, to_timestamp(issued), to_timestamp(time), seconds, value FROM query_table($given)
    EXCEPT
    SELECT series_id, issued, time, seconds, value FROM store.current_weather WHERE issued >= to_timestamp($earliest)
)
ORDER BY ALL;
