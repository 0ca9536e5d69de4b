"""The DuckDB file: connections, schema, readers, loading and exports."""
