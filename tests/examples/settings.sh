# shellcheck shell=bash
mkdir ~/.config
printf '%s\n' 'read_only = true' 'log = "~/calls.jsonl"' > ~/.config/duckdb-shim.toml
