-- One row per name that the shell completes: the public views, their columns, and the series as text.
SELECT unnest([table_name, column_name]) AS word
FROM duckdb_columns()
WHERE schema_name = 'main' AND NOT internal
UNION
SELECT '''' || replace(series, '''', '''''') || '''' FROM series
