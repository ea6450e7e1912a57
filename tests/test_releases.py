"""Releases and builds other than the engine's own."""

import pytest
from sandbox import HAND_OFF, commands, notes_in, rows_in

from shim.base.flags import Invocation
from shim.base.releases import Release
from shim.real.find import RealBinary
from shim.real.handoff import plain_arguments


def posing_as(box, version, then='exec "$official" "$@"'):
    """The official binary, under another version."""
    script = f'#!/bin/sh\nofficial={box.official}\n[ "$1" = -version ] && echo v{version} && exit\n{then}\n'
    box.write("other/duckdb", script).chmod(0o755)
    box.env["PATH"] = f"{box.shim.parent}:{box.work}/other:/usr/bin:/bin"


def test_the_table():
    assert [Release(each).is_supported for each in ("1.3.2", "1.4.0", "2.0.9", "2.1.0-dev7", "")] == [0, 1, 1, 0, 0]
    assert Release("2.1.0-dev7").has("-agent") and not Release("").has(".pager")
    assert [Release(each).lacks_flag("-jsonlines") for each in ("1.4.4", "1.5.0", "1.5.1")] == [0, 1, 0]


@pytest.mark.parametrize(
    ("version", "added"),
    [("1.4.4", []), ("1.5.3", ["-cmd", ".pager off"]), ("1.5.4", ["-dark-mode", "-cmd", ".pager off"])],
)
def test_an_agents_terminal_gets_only_what_the_release_knows(version, added):
    real = RealBinary("duckdb", "PATH", version)
    assert plain_arguments(real, Invocation(["-box"]), {}, agents_terminal=True) == [*added, "-box"]


def test_a_newer_release_keeps_its_own_mode_where_that_is_safe(latest):
    posing_as(latest, "2.1.0")
    result = latest.agent("-c", "SELECT 42", route=HAND_OFF)
    assert rows_in(result) == [["42"]]
    assert "2.1.0" in notes_in(result)[0] and "install --duckdb-version 2.0`" in notes_in(result)[0]
    assert latest.shell("duckdb -c 'FROM range(3000)' | grep -c ' [0-9]* │'", route=HAND_OFF).stdout == "3000\n"
    assert (
        " 3 "
        in latest.agent("-c", "SELECT count(*) FROM read_csv('/dev/stdin')", stdin="1\n2\n3\n", route=HAND_OFF).stdout
    )


def test_an_older_release_gets_nothing_that_it_does_not_know(latest):
    posing_as(latest, "1.3.2", 'echo "$@"')
    result = latest.agent("-agent", "-c", "SELECT 42", route=HAND_OFF)
    assert result.stdout == "-c SELECT 42\n" and "--duckdb-version" in notes_in(result)[0]


def test_another_patch_hands_off_only_what_may_need_an_extension(box):
    posing_as(box, box.version[:-1] + "9", "echo handed off")
    plain = (
        "CREATE TABLE t(a DECIMAL(4, 1)); INSERT INTO t(a) VALUES (1); SET threads = 1; SET VARIABLE v = 1",
        "SET max_execution_time = 9000; CREATE MACRO twice(x) AS 2 * x",
        "SELECT twice(sum(a)), getenv('TZ') FROM t, (VALUES (1)) v(b), range(1) r(c)",
    )
    assert rows_in(box.agent(*commands(*plain))) == [["2.0", "UTC"]]
    for text in (
        "LOAD spatial",
        "FROM 's3://b/k.csv'",
        "SELECT st_point(1, 2)",
        "FROM 'a.xlsx'",
        "SET s3_region = 'x'",
    ):
        assert box.agent("-c", text, route=HAND_OFF).stdout == "handed off\n", text


def test_a_build_that_loads_no_extensions_by_itself(box):
    box.write("build.txt", "SET autoload_known_extensions = false; SET autoinstall_known_extensions = false")
    posing_as(box, box.version, f'echo >> {box.work}/runs; exec "$official" -cm""d "$(cat {box.work}/build.txt)" "$@"')
    ask = "SELECT current_setting('autoload_known_extensions'), current_setting('autoinstall_known_extensions')"
    assert rows_in(box.agent("-c", ask)) == rows_in(box.agent("-c", ask)) == [["false", "false"]]
    assert (box.work / "runs").read_text() == "\n"
    assert box.agent("-c", "LOAD json", "-c", "FROM duckdb_extensions()", route=HAND_OFF).returncode == 0


@pytest.mark.parametrize("kilobytes", [200_000, 500_000, 1_100_000])
def test_little_address_space(box, kilobytes):
    ours, direct = (
        box.shell(f"ulimit -v {kilobytes}; {binary} -c 'SELECT 6 * 7'", route=None)
        for binary in (box.shim, box.official)
    )
    assert "Traceback" not in ours.stderr and ("42" in ours.stdout) == ("42" in direct.stdout)
