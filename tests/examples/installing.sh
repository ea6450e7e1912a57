# shellcheck shell=bash
mkdir ~/.config
printf '%s\n' 'read_only = true' 'timeout = 60' > ~/.config/duckdb-shim.toml
