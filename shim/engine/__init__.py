"""The DuckDB engine. Nothing outside this package imports it."""
