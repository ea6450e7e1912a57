"""What each dot command does. A new one is a row in `script/commands.py`, and one decorated function here."""

from __future__ import annotations

import os
import re

from shim.base.failure import Failure, invalid_input, io_failure
from shim.render.cells import json_string
from shim.script.commands import COMMANDS, MODES, full_mode, full_name, help_lines, split_options
from shim.script.needs import Need
from shim.script.scripts import Script
from shim.shell.flow import NotOurs, Quit, Stop
from shim.shell.printing import print_listing
from shim.sql.tokens import literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from shim.render.listings import Entry
    from shim.script.units import DotCommand
    from shim.shell.session import Session
    from shim.sql.statement import Statement

    # What is to run next, as part of the command. Statements are drawn one by one, until one fails.
    Sequel = Script | Iterable[Statement] | None
    Handler = Callable[[Session, list[str]], Sequel]

# Gemini CLI refuses an argument of one word that a reply has held, so `.tables` never stands alone here.
AGENT_HELP = """\
output: Markdown with name:TYPE headers. Past 1000 rows or 10000 bytes, the first and last rows (.maxrows -1 \
.maxbytes 0 for all); cells are cut at 500 chars (.maxcellwidth 0). Files, pipes and formats (-csv, -json) get \
everything. A "quoted" cell is a JSON string; \\| is a bar. The footer's hash ignores row order.
stderr: errors are JSON, with a hint where the fix is known. A note counts rows written, or shows why an answer or \
a file's reading may be wrong: check it before you report.
undo: `duckdb-shim undo` restores what a call dropped, deleted or overwrote
look: `duckdb-shim look [PATH]` shows every table of a folder or database, with columns, keys and joins
diff: `duckdb-shim diff A B` compares two files, tables (--db FILE) or queries; `diff DATABASE` shows your last write
exit status: 1 an error; 3 incomplete: a huge result was stopped early, or reading a file lost data
tips: .tables: tables with their columns (add %word% to search both); DESCRIBE <query> lists columns without \
running it; SUMMARIZE <table>; .import FILE TABLE; SET max_execution_time=<ms>; duckdb_functions() has \
examples; name a database file to keep tables
switches: -agent, -no-agent, DUCKDB_AGENT_MODE=1|0; .startup_text none hides the banner
"""


IMPORT_SECONDS = 10  # to look a table up
HANDLERS: dict[str, Handler] = {}


def command(name: str) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(name, handler)


def run_command(session: Session, typed: DotCommand) -> Sequel:
    found = COMMANDS.get(full_name(typed))
    if found is None:
        raise invalid_input(f"Unknown Command Error: Unrecognized command '{typed.name}'", name=typed.name)
    if not found.accepts(typed.arguments):
        raise found.misuse()
    if session.safe and found.name in ("cd", "import", "once", "open", "output", "read"):
        raise Failure("Permission", f".{found.name} cannot be used in -safe mode")
    return HANDLERS[found.name](session, typed.arguments) if found.name in HANDLERS else None


def _integer(text: str) -> int:
    """As the real CLI reads a number: `12x` is 12, `1k` is 1000, and a word is 0."""
    number = re.match(r"([-+]?)(?:0x([0-9a-f]{1,16})|([0-9]{1,18}))(.*)", text.lower())
    if not number:
        return 0
    units = {"k": 1000, "kb": 1000, "kib": 1 << 10, "m": 10**6, "mb": 10**6, "mib": 1 << 20, "g": 10**9, "gb": 10**9}
    size = (int(number[2], 16) if number[2] else int(number[3])) * units.get(number[4], 1)
    return -size if number[1] == "-" else size


def _boolean(session: Session, text: str) -> bool:
    if text.isdecimal():
        return bool(text.strip("0"))
    if text.lower() not in ("on", "yes", "off", "no"):
        session.messages.warn(f'warning: "{text}" is neither on nor off; assuming off, as DuckDB does')
    return text.lower() in ("on", "yes")


@command("bail")
def set_bail(session: Session, arguments: list[str]) -> None:
    if arguments[0].lower() not in ("on", "yes", "1", "off", "no", "0", "auto"):
        raise COMMANDS["bail"].misuse()  # assuming off would run the writes that the user meant to guard
    session.display.bail = None if arguments[0] == "auto" else _boolean(session, arguments[0])


@command("changes")
def set_changes(session: Session, arguments: list[str]) -> None:
    session.display.changes = _boolean(session, arguments[0])


@command("echo")
def set_echo(session: Session, arguments: list[str]) -> None:
    session.display.echo = _boolean(session, arguments[0])


@command("headers")
def set_headers(session: Session, arguments: list[str]) -> None:
    session.display.style.headers = _boolean(session, arguments[0])


@command("timer")
def set_timer(session: Session, arguments: list[str]) -> None:
    digits = min(max(_integer(arguments[1]), 0), 9) if len(arguments) > 1 else 3
    session.display.timer_digits = digits if _boolean(session, arguments[0]) else None


@command("nullvalue")
def set_null_text(session: Session, arguments: list[str]) -> None:
    session.display.style.null_text = arguments[0]


@command("separator")
def set_separators(session: Session, arguments: list[str]) -> None:
    style = session.display.style
    style.column_separator, style.row_separator = [*arguments, style.row_separator][:2]


@command("startup_text")
def set_startup_text(session: Session, arguments: list[str]) -> None:
    if arguments[0] not in ("none", "version", "all"):
        raise COMMANDS["startup_text"].misuse()
    session.display.banner = arguments[0] != "none"


def _register_cap(name: str, what: str) -> None:
    @command(name)
    def set_cap(session: Session, arguments: list[str]) -> None:
        caps = session.display.explicit_caps
        if arguments:
            caps[name] = _integer(arguments[0])
        else:
            session.output.write(f"current max {what}: {(session.display.default_caps | caps)[name] % (1 << 64)}\n")


_register_cap("maxrows", "rows")
_register_cap("maxbytes", "bytes")
_register_cap("maxcellwidth", "cell width")


@command("mode")
def set_mode(session: Session, arguments: list[str]) -> None:
    display = session.display
    if not arguments:
        session.output.write(f"current output mode: {display.mode}\n")
        return
    mode = full_mode(arguments[0])
    if not mode:
        names = sorted({"lines": "line", "columns": "column"}.get(name, name) for name in MODES)
        raise invalid_input(f"mode should be one of: {' '.join(names)}")
    if len(arguments) > 1:
        raise invalid_input("Invalid usage of command '.mode': only insert mode takes a second word")
    display.set_mode("line" if mode == "lines" else mode)


@command("import")
def import_file(session: Session, arguments: list[str]) -> Sequel:
    from shim.shell.importing import import_statement
    from shim.shell.importing_text import text_import_statement

    if not session.display.style.like_sqlite:
        return [import_statement(session.database, arguments)]
    if statement := text_import_statement(session.executor.probe(IMPORT_SECONDS), session.display, arguments):
        return [statement]
    raise NotOurs(Need("command", ".import", ".import of this file"))


@command("output")
def redirect_output(session: Session, arguments: list[str]) -> None:
    _redirect(session, arguments, ".output")


def _redirect(session: Session, arguments: list[str], name: str) -> None:
    paths = split_options(arguments)[1]
    if len(paths) > 1:
        raise COMMANDS["output"].misuse()
    if paths and session.read_only_origin:
        from shim.engine.read_only import refuse_overwriting

        refuse_overwriting(paths[0], session.read_only_origin)
    if paths and paths[0] not in ("stdout", "stderr"):
        session.replace_file(name, paths[0], lambda: session.output.redirect(paths[0]))
    else:
        session.output.redirect(paths[0] if paths else "")
    if paths and len(arguments) > 1:
        session.output.write("\ufeff")


@command("once")
def redirect_once(session: Session, arguments: list[str]) -> None:
    _redirect(session, arguments, ".once")
    session.output.until_next_command()


@command("print")
def print_text(session: Session, arguments: list[str]) -> None:
    session.output.write(" ".join(arguments) + "\n")


@command("cd")
def change_folder(session: Session, arguments: list[str]) -> None:
    session.safeguard()  # which has to learn the folder, and the databases' paths, before they change
    try:
        os.chdir(arguments[0])
    except OSError as error:
        raise io_failure(f'Cannot change to directory "{arguments[0]}"', error) from None


@command("read")
def read_script(session: Session, arguments: list[str]) -> Script:
    return Script(arguments[0], is_nested=True)


@command("open")
def open_database(session: Session, arguments: list[str]) -> None:
    options, paths = split_options(arguments)
    if len(paths) > 1:
        raise COMMANDS["open"].misuse()
    session.reopen(paths[0] if paths else "", read_only="readonly" in options, anew="new" in options)


@command("exit")
def exit_shell(session: Session, arguments: list[str]) -> None:
    status = _integer(arguments[0]) & 0xFF if arguments else 0
    raise Stop(status) if status else Quit


@command("quit")
def quit_shell(session: Session, arguments: list[str]) -> None:
    raise Quit


@command("tables")
def list_tables(session: Session, arguments: list[str]) -> None:
    from shim.engine.listings import tables

    pattern = arguments[0] if arguments else ""
    if entries := tables(session.database, pattern):
        _write_listing(session, entries, ".tables")
    else:
        session.output.write(f"no tables match {literal(pattern)}\n" if pattern else "no tables\n")


@command("schema")
def list_schema(session: Session, arguments: list[str]) -> None:
    from shim.engine.listings import schema

    pattern = next((word for word in arguments if word[:1] != "-"), "%")
    _write_listing(session, schema(session.database, pattern), ".schema")


def _write_listing(session: Session, entries: list[Entry], name: str) -> None:
    print_listing(entries, name, session.display.caps(session.verdict, session.output), session.output)


@command("databases")
def list_databases(session: Session, arguments: list[str]) -> None:
    from shim.engine.listings import databases

    session.output.write(databases(session.database))


@command("show")
def show_settings(session: Session, arguments: list[str]) -> None:
    display, style = session.display, session.display.style
    values = {
        "echo": "on" if display.echo else "off",
        "headers": "on" if style.headers else "off",
        "mode": display.mode,
        "nullvalue": json_string(style.null_text),
        "output": session.output.path or "stdout",
        "colseparator": json_string(style.column_separator),
        "rowseparator": json_string(style.row_separator),
        "width": "",
        "filename": session.database.path,
        "agent": session.verdict.label,
    }
    session.output.write("".join(f"{name:>12}: {value}\n" for name, value in values.items()))


@command("help")
def show_help(session: Session, arguments: list[str]) -> None:
    if arguments == ["agent"]:
        session.output.write(f"agent mode: {session.verdict.label}\n{AGENT_HELP}")
    elif arguments:
        session.output.write("".join(help_lines(arguments[0])))
    else:
        others = "Other commands (.dump, .shell, …) run the whole call in the real CLI; .help -all lists them.\n"
        session.output.write("".join(help_lines("")) + others)
