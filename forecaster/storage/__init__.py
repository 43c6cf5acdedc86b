"""The warehouse on disk: its definitions, its DuckDB file, and the lease on that file."""
