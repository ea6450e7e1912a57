"""The real DuckDB CLI: find it, learn its version, and become it."""
