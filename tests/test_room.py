"""All that one call prints stays under what its agent lets through to the model."""

import random
import re

import pytest
from sandbox import commands, errors_in

from shim.reader.agents import AGENTS

LIMITS = {agent.label: agent for agent in AGENTS}
LARGE = "SELECT range AS n, md5(range::TEXT) AS h FROM range(230)"  # just within the default caps
OPENCODE = {"CLAUDECODE": "", "OPENCODE": "1"}


def tables_in(result):
    return [table.splitlines() for table in result.stdout.split("\n\n")]


def size_of(result):
    return len((result.stdout + result.stderr).encode())


def test_later_results_shrink_and_an_error_still_fits(box):
    result = box.agent(*commands(*[LARGE] * 4, "SELECT nope"))
    footers = [table[-1] for table in tables_in(result)]
    assert size_of(result) < LIMITS["claude-code"].max_bytes and errors_in(result)
    assert footers[0].startswith("230 rows, hash ")
    assert re.match(r"first \d+ and last \d+ of 230 rows \(\.maxbytes 0 for all\), hash ", footers[3])
    assert len({footer[-16:] for footer in footers}) == 1
    assert {table[0] for table in tables_in(result)} == {"| n:BIGINT | h:VARCHAR |"}


def test_many_small_results_leave_a_large_one_whole(latest):
    result = latest.agent(*commands(LARGE, *["SELECT 1"] * 60))
    assert "for all" not in result.stdout


@pytest.mark.parametrize("setting", [".maxbytes 0", ".maxbytes 10000", ".mode csv"])
def test_a_cap_that_is_set_or_a_format_wins(latest, setting):
    result = latest.agent(*commands(setting, *[LARGE] * 5))
    assert "for all" not in result.stdout and size_of(result) > 35_000


@pytest.mark.parametrize(("max_bytes", "is_shared"), [(9900, True), (20_000, False), (0, False)])
def test_settings_that_raise_the_cap_win(latest, max_bytes, is_shared):
    env = {"DUCKDB_SHIM_CONFIG": str(latest.write("shim.toml", f"max_bytes = {max_bytes}"))}
    assert ("for all" in latest.agent(*commands(*[LARGE] * 5), env=env).stdout) == is_shared


def test_a_file_takes_no_room(latest):
    result = latest.agent(*commands(".output out", *[LARGE] * 5, ".output", LARGE))
    assert "for all" not in result.stdout + (latest.work / "out").read_text()


def test_an_agent_that_counts_lines(latest):
    result = latest.agent(*commands(*["FROM range(900)"] * 5), env=OPENCODE)
    assert result.stdout.count("\n") < LIMITS["opencode"].max_lines
    assert tables_in(result)[0][-1].startswith("900 rows, hash ")
    assert "of 900 rows (.maxbytes 0 for all)" in tables_in(result)[4][-1]


def test_the_footer_names_every_cap_in_the_way(latest):
    footer = latest.agent(*commands(LARGE, LARGE, "FROM range(1001)")).stdout.splitlines()[-1]
    assert "(.maxrows -1 .maxbytes 0 for all)" in footer


@pytest.mark.parametrize("seed", range(8))
def test_any_call_fits_and_every_footer_is_true(latest, seed):
    rng, queries, counts = random.Random(seed), [], []
    for _ in range(rng.choice([2, 5, 12, 60])):
        cells = ", ".join(f"repeat('ü|', {rng.choice([1, 9, 400])}) AS c{n}" for n in range(rng.choice([1, 3, 90])))
        counts.append(rng.choice([1, 9, 35, 400, 3000]))
        queries.append(f"SELECT {cells} FROM range({counts[-1]});")
    result = latest.agent(stdin="\n".join(queries))
    assert size_of(result) < LIMITS["claude-code"].max_bytes
    for count, table in zip(counts, tables_in(result), strict=True):
        shown = sum(line.startswith("| ") and "rows omitted" not in line for line in table[2:])
        said = re.match(rf"first (\d+)(?: and last (\d+))? of {count} rows \(\.max", table[-1])
        assert table[1].startswith("|---|") and shown >= 1
        assert shown == (int(said[1]) + int(said[2] or 0) if said else count)
