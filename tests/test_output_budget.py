"""All that one call prints stays under what its agent lets through to the model."""

import os
import random
import re

import pytest
from sandbox import commands, errors_in, notes_in
from trees import AGENTS as STAND_INS
from trees import run_under

from shim.reader.agents import AGENTS

LIMITS = {agent.label: agent for agent in AGENTS}
LARGE = "SELECT range AS n, md5(range::TEXT) AS h FROM range(230)"  # just within the default caps
OPENCODE = {"CLAUDECODE": "", "OPENCODE": "1"}
CODEX = {"CLAUDECODE": "", "CODEX_CI": "1"}
PAY = "id,fee\n" + "1,5\n" * 21_000 + "2,0.4\n"  # DuckDB takes the fees for whole numbers, and loses the last
LOSS = "SELECT min(fee) FROM 'pay.csv'"


def tables_in(result):
    return [table.splitlines() for table in result.stdout.split("\n\n")]


def size_of(result):
    return len((result.stdout + result.stderr).encode())


def footers_are_true(result, counts):
    for count, table in zip(counts, tables_in(result), strict=True):
        shown = sum(line.startswith("| ") and "rows omitted" not in line for line in table[2:])
        said = re.match(rf"first (\d+)(?: and last (\d+))? of {count} rows \(\.max", table[-1])
        assert table[1].startswith("|---|") and shown >= 1
        assert shown == (int(said[1]) + int(said[2] or 0) if said else count)


def test_a_call_that_succeeds_has_all_of_the_room(latest):
    result = latest.agent(*commands(*[LARGE] * 3))
    assert [table[-1][:14] for table in tables_in(result)] == ["230 rows, hash"] * 3


def test_after_an_error_the_tables_share_the_smaller_room(box):
    result = box.agent(*commands(*[LARGE] * 4, "SELECT nope"))
    footers = [table[-1] for table in tables_in(result)]
    assert 9000 < size_of(result) <= 9900 and errors_in(result)
    assert all(
        re.match(r"first \d+ and last \d+ of 230 rows \(\.maxbytes 0 for all\), hash ", each) for each in footers
    )
    assert {footer[-16:] for footer in footers} == {box.agent("-c", LARGE).stdout[-17:-1]}
    assert {table[0] for table in tables_in(result)} == {"| n:BIGINT | h:VARCHAR |"}


def test_a_note_of_loss_fits_between_two_large_tables(latest):
    latest.write("pay.csv", PAY)
    result = latest.shell(f'duckdb -c "{LARGE}" -c "{LOSS}" -c "{LARGE}" 2>&1')
    assert result.returncode == 3 and size_of(result) <= 9900
    before, _, after = result.stdout.partition("0.4")
    assert before.count("of 230 rows") == after.count("of 230 rows") == 1


def test_codex_gets_the_limit_of_its_smallest_model(latest):
    result = latest.agent(*commands(LARGE, LARGE), env=CODEX)
    assert 9000 < size_of(result) <= 9900
    footers_are_true(result, [230, 230])


def test_a_terminal_adds_a_byte_to_each_line(latest):
    call = ["duckdb", *commands(*["SELECT 1 AS n FROM range(900)"] * 3)]
    reply = run_under(latest, "codex", "pty", call, {"CODEX_CI": "1"})
    assert 9000 < len(reply.encode()) + reply.count("\n") <= 10_000


@pytest.mark.parametrize(("env", "at"), [({}, 0), (CODEX, -1), (OPENCODE, -1)])
def test_a_note_on_a_long_csv_stands_where_the_agent_keeps_it(latest, env, at):
    latest.write("pay.csv", PAY)
    lines = latest.shell("""duckdb -csv -c "FROM 'pay.csv'" -c 'FROM range(9000)' 2>&1""", env).stdout.splitlines()
    assert re.match(r"note: .*0\.4", lines.pop(at))
    assert lines == latest.real("-csv", *commands("FROM 'pay.csv'", "FROM range(9000)")).stdout.splitlines()


def test_an_early_error_is_said_again_for_an_agent_that_keeps_the_end(latest):
    script = "printf 'SELECT nope;\nFROM range(9000);\n' | duckdb -csv 2>&1"
    first, _, rest = latest.shell(script, OPENCODE).stdout.partition("range\n0\n")
    assert "nope" in first and "\n8999\nnote: said again" in rest and rest.endswith(first)


@pytest.mark.parametrize(
    ("pipeline", "is_told"), [("tee f", True), ("tee f | tail -3", True), ("tee f | wc -l", False)]
)
def test_a_note_of_loss_gets_through_tee_to_a_model(latest, pipeline, is_told):
    latest.write("pay.csv", PAY)
    latest.shell(f'duckdb -csv -c "{LOSS}" 2>&1 | {pipeline}', route=None)
    assert ("0.4" in (latest.work / "f").read_text()) == is_told


def test_an_agent_that_drops_stdout_after_a_failure_gets_it_on_stderr(latest):
    def stderr_of(call):
        return run_under(latest, STAND_INS["continue"][0], "stderr socket", ["sh", "-c", call])

    stopped = stderr_of("duckdb -c 'FROM range(1000000000)'")
    assert "| 19 |" in stopped and "query stopped early" in stopped
    assert re.search(r"(?s)\| 42 \|.*nope", stderr_of("duckdb -c 'SELECT 42' -c 'SELECT nope'"))
    assert "| 42 |" not in stderr_of("duckdb -c 'SELECT 42'")
    assert "| 42 |" not in stderr_of("duckdb -c 'SELECT 42' -c 'SELECT nope' 2> errors; cat errors >&2")
    assert "more bytes went to stdout" in stderr_of("duckdb -csv -c 'FROM range(90000)' -c 'SELECT nope'")


def test_what_is_held_back_comes_during_a_later_statement(latest):
    os.mkfifo(latest.work / "silent.csv")
    with latest.start_agent(*commands(LARGE, "FROM 'silent.csv'"), env=CODEX) as process:
        assert any(b"230 rows" in line for line in process.stdout)
        process.kill()


def test_what_is_held_back_comes_after_a_signal(latest):
    os.mkfifo(latest.work / "silent.csv")
    process = latest.start_agent(*commands(LARGE, "FROM 'silent.csv'"))
    with open(latest.work / "silent.csv", "w"):
        process.terminate()
        assert b"230 rows" in process.communicate(timeout=60)[0]


def test_what_the_engine_writes_to_stdout_keeps_its_place(latest):
    result = latest.agent(*commands(LARGE, "COPY (SELECT 'last') TO '/dev/stdout' (HEADER false)"))
    assert result.stdout.endswith("\nlast\n")


@pytest.mark.parametrize("ending", ["", "| head -3"])
def test_cut_cells_say_how_to_see_the_rest(latest, ending):
    query = """-c "SELECT repeat('x', 600) || 'the cause'" """
    assert notes_in(latest.shell(f"duckdb {query * 2} {ending}")) == ["long cells were cut (.maxcellwidth 0 for all)"]
    whole = latest.shell(f"duckdb -c '.maxcellwidth 0' {query} {ending}")
    assert "the cause" in whole.stdout and not notes_in(whole)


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
    footers_are_true(result, [900] * 5)


def test_the_footer_names_every_cap_in_the_way(latest):
    footer = latest.agent("-c", "FROM range(1001)", env={"CLAUDECODE": "", "CLINE_ACTIVE": "1"}).stdout.splitlines()[-1]
    assert "(.maxrows -1 .maxbytes 0 for all)" in footer


@pytest.mark.parametrize("seed", range(6))
def test_any_call_fits_and_every_footer_is_true(latest, seed):
    rng, queries, counts = random.Random(seed), [], []
    for _ in range(rng.choice([2, 5, 12, 30])):
        cells = ", ".join(f"repeat('ü|', {rng.choice([1, 9, 400])}) AS c{n}" for n in range(rng.choice([1, 3, 90])))
        counts.append(rng.choice([1, 9, 35, 400, 3000]))
        queries.append(f"SELECT {cells} FROM range({counts[-1]});")
    fails = seed % 2
    result = latest.agent(stdin="\n".join(queries) + ("SELECT nope;" if fails else ""))
    assert size_of(result) <= (9900 if fails else 29_900)
    footers_are_true(result, counts)


def test_a_reader_that_leaves_stderr_for_last_is_not_kept_waiting_for_ever(latest):
    steps = commands(".bail off", *["FROM range(9000)", "SELECT nope"] * 90)
    with latest.start_agent("-csv", *steps, env=OPENCODE) as process:
        assert process.stdout.read().count(b"range\n") == 90 and process.stderr.read().count(b"Binder Error") >= 90
