"""The `duckdb-shim` command line. It must load on a Python that has none of our dependencies yet."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from shim import VERSION
from shim.admin.layout import Layout, default_prefix
from shim.admin.record import AdminError, Record
from shim.base.failure import Failure
from shim.base.inherited import original_environment
from shim.real.find import NoRealBinary, Recorded


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="duckdb-shim", description="Install, check and explain the duckdb shim.")
    top.add_argument("--version", action="version", version=f"duckdb-shim {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    install = commands.add_parser("install", help="install or upgrade, in a private environment")
    install.add_argument("--prefix", metavar="DIR", help="put the commands in DIR/bin")
    which = install.add_mutually_exclusive_group()
    which.add_argument("--real", metavar="PATH", help="the real DuckDB CLI to stand in front of")
    which.add_argument("--duckdb-version", metavar="V", help="fetch this version of the official CLI")
    install.add_argument("--wheels", metavar="DIR", help="install offline, from the wheels in DIR")
    install.add_argument("--settings", metavar="FILE", help="put this settings file in place")
    install.add_argument("--all-users", action="store_true", help="as root, serve every user from any prefix")
    install.add_argument("--no-modify-path", action="store_true", help="leave shell profiles and GITHUB_PATH alone")

    uninstall = commands.add_parser("uninstall", help="put everything back as it was")
    uninstall.add_argument("--prefix", metavar="DIR", help="the prefix that it was installed under")

    undo = commands.add_parser("undo", help="restore what an agent's latest call in this folder destroyed")
    action = undo.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="show what is kept, and where it can be attached")
    action.add_argument("--force", action="store_true", help="restore a file even if it has changed since")
    action.add_argument("--clear", action="store_true", help="remove all copies, of every folder")
    undo.add_argument("--json", action="store_true", help="print JSON")
    undo.add_argument("path", nargs="?", metavar="PATH", help="only this file or folder")

    look = commands.add_parser("look", help="show the tables in a folder, a file or a database")
    look.add_argument("--match", metavar="WORD", default="", help="only tables and columns that mention this word")
    look.add_argument("--json", action="store_true", help="print JSON")
    look.add_argument("paths", nargs="*", metavar="PATH", help="by default, this folder")

    diff = commands.add_parser("diff", help="compare two tables, or a database with the copy that undo keeps")
    diff.add_argument("--db", metavar="FILE", help="the database that holds the tables")
    diff.add_argument("--key", metavar="COLUMNS", default="", help="pair rows by these, separated by commas")
    diff.add_argument("--json", action="store_true", help="print JSON")
    diff.add_argument("first", metavar="A", help="a data file, a table, a query, a .sql file or a database")
    diff.add_argument("second", nargs="?", metavar="B", help="the same; without it, A must be a database")

    doctor = commands.add_parser("doctor", help="try the installed command for real")
    doctor.add_argument("--json", action="store_true", help="print JSON")

    stats = commands.add_parser("stats", help="sum up the log of agents' calls")
    stats.add_argument("--json", action="store_true", help="print JSON")
    stats.add_argument("logs", nargs="*", metavar="LOG", help="read these instead of the log that the settings name")

    why = commands.add_parser("why", help="say what `duckdb ARGS…` would do here, and why")
    why.add_argument("--json", action="store_true", help="print JSON")
    why.add_argument("arguments", nargs="*", metavar="ARGS")
    return top


def main(prefix: str | None = None) -> NoReturn:
    """`prefix` comes from the launcher of a private installation; pip's launcher gives none."""
    try:
        status = _run(sys.argv[1:], prefix)
        sys.stdout.flush()
    except (AdminError, Failure, NoRealBinary) as error:
        sys.exit(f"duckdb-shim: {error}")
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        sys.exit(f"duckdb-shim: {error.filename or 'error'}: {error.strerror}")
    except KeyboardInterrupt:
        sys.exit("duckdb-shim: interrupted")
    sys.exit(status)


def _run(arguments: list[str], own_prefix: str | None) -> int:
    if arguments[:1] == ["why"] and arguments[1:] not in (["-h"], ["--help"]):
        # What follows is DuckDB's command line, which is not for argparse to judge.
        return _why([word for word in arguments[1:] if word != "--json"], "--json" in arguments, own_prefix)

    options = parser().parse_args(arguments)
    if options.command == "doctor":
        from shim.admin.doctor import doctor

        folder = Layout(own_prefix).bin if own_prefix else Path(sys.argv[0]).absolute().parent
        return doctor(folder, _record(own_prefix), as_json=options.json)

    if options.command == "look":
        from shim.explore.commands import look

        look(options.paths, options.match, as_json=options.json)

    if options.command == "diff":
        from shim.explore.commands import diff

        diff(options.first, options.second, options.db, options.key, as_json=options.json)

    if options.command == "undo":
        from shim.undo.command import run

        run(options.path, lists=options.list, clears=options.clear, force=options.force, as_json=options.json)
        return 0

    if options.command == "stats":
        from shim.admin.stats import stats

        stats(options.logs, as_json=options.json)
        return 0

    layout = Layout(options.prefix or own_prefix or default_prefix())
    if options.command == "install":
        from shim.admin.install import Choices, install

        modify_path = not options.no_modify_path
        sources = options.real, options.duckdb_version, options.wheels, options.settings
        install(layout, Choices(*sources, modify_path, options.all_users))
    else:
        from shim.admin.uninstall import uninstall

        uninstall(layout)
    return 0


def _record(prefix: str | None) -> Record | None:
    return Record.load(Layout(prefix)) if prefix else None


def _why(arguments: list[str], as_json: bool, prefix: str | None) -> int:
    from shim.route.call import Call
    from shim.route.decision import choose
    from shim.route.explanation import as_text, explain

    record = _record(prefix)
    call = Call(arguments, original_environment(), record.for_launcher() if record else Recorded())
    facts = explain(call, choose(call, explain=True, dry_run=True))
    sys.stdout.buffer.write(os.fsencode((json.dumps(facts, indent=2) if as_json else as_text(facts)) + "\n"))
    return 0
