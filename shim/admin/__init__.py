"""The duckdb-shim command: install, uninstall, doctor and why."""
