"""All 22 TPC-H queries, as tables and as files, give the real binary's rows."""

import csv
import io

import pytest
import tpch
from sandbox import commands, notes_in, rows_in

from shim.render.cells import read_cell


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    tpch.make_database(folder, 0.02)
    tpch.generate(folder, 0.02, "csv")
    return folder


@pytest.mark.parametrize("kind", ["tables", "parquet", "csv"])
def test_all_queries(box, data, kind):
    views = ";".join(f"CREATE VIEW {table} AS FROM '{data}/{table}.{kind}'" for table in tpch.TABLES)
    source = ["-readonly", data / "tpch.db"] if kind == "tables" else ["-c", views]
    # One thread, since sums of floating-point numbers depend on their order.
    queries = commands("SET threads = 1", *tpch.QUERIES)
    ours = box.agent(*source, *commands(".maxrows -1", ".maxbytes 0"), *queries)
    real = box.real(*source, "-csv", "-noheader", *queries)

    assert len(tpch.QUERIES) == ours.stdout.count("|\n|---") == 22 and ours.returncode == 0
    cells = [[read_cell(text, "NULL") or "NULL" for text in row] for row in rows_in(ours)]
    assert cells == list(csv.reader(io.StringIO(real.stdout))) and len(cells) > 1000
    assert not notes_in(ours)


def test_footers_are_the_official_ones(latest, oracle, data):
    arguments = ["-readonly", data / "tpch.db", *commands(".maxbytes 10000", *tpch.QUERIES)]
    ours, official = (
        [line.rpartition("hash ")[2] for line in result.stdout.splitlines() if " hash " in line[-25:]]
        for result in (latest.agent(*arguments), oracle(*arguments))
    )
    assert ours == official and len(ours) >= 5
