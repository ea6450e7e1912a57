"""`duckdb-shim stats`, on logs as version 1 writes them."""

import json
import random

CALL = json.loads(
    '{"version":1,"time":"2027-01-01T07:00:00Z","agent":"codex","reader":"agent","route":"in-process","reason":"",'
    '"seconds":0.25,"status":0,"rows_shown":1,"rows_left_out":0,"bytes_shown":30,"bytes_left_out":0,'
    '"errors":[],"hints":[],"checks":[]}'
)


def line(**changed):
    return json.dumps(CALL | changed, separators=(",", ":")) + "\n"


def stats(box, *arguments):
    result = box.run([box.admin, "stats", *arguments], env={"DUCKDB_SHIM_CONFIG": "settings.toml"})
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_the_sums_of_the_log_and_the_older_one(latest):
    latest.write("settings.toml", 'log = "calls"')
    assert stats(latest) == "no calls have been logged\n" and stats(latest, "--json")["calls"] == 0
    latest.write("calls.1", line(time="2026-12-31T23:00:00Z", checks=["nan", "nan", "float-noise"]))
    calls = [
        line(checks=["float-noise"], rows_left_out=1460, bytes_left_out=20_000),
        line(status=1, errors=["Binder"], hints=["column-name"]),
        line(status=3, checks=["tilde"]),
        line(status=141),
        line(agent="aider", route="hand-off", reason="command .shell"),
    ]
    latest.write("calls", "".join(calls))
    assert stats(latest).splitlines() == [
        "6 calls from 2026-12-31T23:00:00Z to 2027-01-01T07:00:00Z, in 1.5 s",
        "           5  codex",
        "           1  aider",
        "wrong answers caught: 2 calls (33%)",
        "           2  nan",
        "           1  tilde",
        "failed: 1 call (17%)",
        "           1  Binder",
        "hints given: 1",
        "           1  column-name",
        "output held back: 1 call (17%)",
        "       1,460  rows left out, 6 shown",
        "      20,000  bytes left out, 180 shown",
        "copies kept for undo: 0 calls (0%)",
        "handed off: 1 call (17%)",
        "           1  command .shell",
    ]
    summary = stats(latest, "--json")
    assert (summary["calls"], summary["failures"], summary["rows_left_out"]) == (6, 1, 1460)
    assert (summary["caught"], summary["hand_offs"]) == ({"nan": 2, "tilde": 1}, {"command .shell": 1})
    assert stats(latest, "--json", "calls.1")["calls"] == 1


def test_torn_and_foreign_lines_cost_no_other_line(latest):
    chance = random.Random(15)
    foreign = ["[]", "null", "{}", "\0\0", "[" * 5000, "x" * 200_000, line(version=2), line(seconds=float("nan"))]
    foreign += [line(**{name: value}) for name in CALL.keys() - {"reader"} for value in ({}, [[]])]
    pieces = [text.encode() + b"\n" for text in foreign] + [b"\xff\xfe\n"]
    pieces += [line().encode()[: chance.randrange(1, 200)] + line().encode() for _ in range(50)]
    pieces += [line(added_later=1).replace("\n", "\r\n").encode()] * 50
    chance.shuffle(pieces)
    summary = stats(latest, "--json", latest.write("calls", b"".join(pieces)))
    assert summary["calls"] == 100 and summary["skipped_lines"] >= len(foreign) + 51
    assert stats(latest, "calls").splitlines()[-1].startswith("skipped ")


def test_without_a_log_it_says_how_to_keep_one(latest):
    result = latest.run([latest.admin, "stats"])
    assert result.returncode == 1 and f"{latest.home}/.config/duckdb-shim.toml" in result.stderr
    assert latest.run([latest.admin, "stats", "gone"]).stderr == "duckdb-shim: gone: No such file or directory\n"
