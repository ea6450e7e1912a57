"""`duckdb-shim look` and `duckdb-shim diff`: what is here, and what changed. Neither changes anything."""
