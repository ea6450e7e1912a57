"""TPC-H data, from tpchgen-cli, and its queries."""

import subprocess
from pathlib import Path

from prepare import CLI_RELEASES, DEV, official_cli

SCRIPT = Path(__file__).with_name("tpch.sql")
QUERIES = [text.strip().rstrip(";") for text in SCRIPT.read_text().split("\n\n")[1:]]
TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]


def generate(folder, scale, kind, *options):
    command = [DEV / "bin" / "tpchgen-cli", kind, "-s", str(scale), "--output-dir", folder, *options]
    subprocess.run(command, check=True, capture_output=True)


def make_database(folder, scale):
    """Written by the oldest DuckDB, so that every version can open it."""
    generate(folder, scale, "parquet")
    script = ";".join(f"CREATE TABLE {table} AS FROM '{table}.parquet'" for table in TABLES)
    subprocess.run(
        [official_cli(min(CLI_RELEASES)), "tpch.db", "-c", script], cwd=folder, check=True, capture_output=True
    )
    return folder / "tpch.db"
