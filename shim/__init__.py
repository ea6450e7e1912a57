"""A `duckdb` command that answers AI coding agents in agent mode, and is the real CLI for everybody else."""

VERSION = "0.3.1"
