"""Saying things once."""

import os

import pytest
from trees import run_under


def said(result):
    return [line.partition(" ")[0] for line in result.stderr.splitlines()]


def test_once_per_conversation(latest):
    def call(session, *flags):
        return said(latest.agent(*flags, "-c", "SELECT 1", env={"CLAUDE_CODE_SESSION_ID": session}))

    assert [call("secret-one"), call("secret-one"), call("two")] == [["duckdb"], [], ["duckdb"]]
    assert call("two", "-agent") == call("") == call("") == ["duckdb"]

    (folder,) = latest.tmp.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert not any("secret" in each.name + each.read_text() for each in folder.iterdir())


def test_an_agents_process_identifies_its_conversation(latest):
    for _ in range(2):
        text = run_under(latest, "codex", "pipe", ["sh", "-c", "duckdb -c .print; duckdb -c .print"])
        assert text.count("agent mode on") == 1


@pytest.mark.parametrize("trouble", ["open to all", "a link", "a file", "no TMPDIR"])
def test_a_folder_that_is_not_ours_only_means_saying_it_again(latest, trouble):
    folder, env = latest.tmp / f"duckdb-shim-{os.geteuid()}", {"CLAUDE_CODE_SESSION_ID": "s"}
    if trouble == "open to all":
        folder.mkdir()
        folder.chmod(0o777)
    elif trouble == "a link":
        folder.symlink_to(latest.work)
    elif trouble == "a file":
        folder.touch()
    else:
        env["TMPDIR"] = "/nowhere"
    assert [said(latest.agent("-c", ".print", env=env)) for _ in range(2)] == [["duckdb"]] * 2
    assert not list(latest.work.iterdir()) and not (folder.is_dir() and list(folder.iterdir()))
