"""The registry of dot commands. A new one is one decorated function; `.help` is built from the same table."""

from __future__ import annotations

import os
import re

from shim.failure import Failure, NeedsRealBinary, invalid_input
from shim.render.cells import json_string
from shim.shell.interpreter import read_file, too_late_to_hand_off
from shim.shell.output import io_failure
from shim.shell.settings import DEFAULT_CAPS, TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.shell.script import DotCommand
    from shim.shell.session import Session

    Handler = Callable[[Session, list[str]], None]

# These hand the call off.
REAL_ONLY = """about auto_format binary check connect_command display_colors dump edit excel explain fullschema history
    import indexes indices last log manual safe_mode serve_command shell system testcase ui_command version web
    """.split()
# These shape only what a person sees, so they are accepted and do nothing: a ~/.duckdbrc is full of them.
COSMETIC = """columns comment commentcode constant constantcode cont cont_sel contcode cont_selcode decimal_sep error
    errorcode highlight highlight_colors highlight_errors highlight_mode highlight_results keyword keywordcode
    large_number_rendering maxwidth multiline pager progress_bar prompt read_line_version render_completion
    render_errors rows singleline thousand_sep width""".split()
# In the order in which the real CLI tries an abbreviation.
MODES = "lines columns list html tcl csv tabs insert quote ascii markdown table box duckbox json jsonlines latex trash"
OUR_MODES = {"markdown": TABLE, "csv": "csv", "tabs": "list", "list": "list", "lines": "line"}
OUR_MODES |= {"json": "json", "jsonlines": "jsonlines"}

AGENT_HELP = """\
output: a Markdown table with name:TYPE headers. Up to 1000 rows and 10000 bytes print whole; more prints the \
first and last rows (.maxrows -1, .maxbytes 0 for all). Cells are cut at 500 chars (.maxcellwidth 0). Files and pipes \
get everything. A "quoted" cell is a JSON string; \\| is a bar. The footer has the row count and an \
order-independent hash. Errors are JSON on stderr, with a hint where the fix is known.
exit status: 1 an error; 3 a huge result was stopped early, so its later rows were never computed
tips: SET max_execution_time=<ms> bounds a query; DESCRIBE <query> lists its columns without running it; \
SUMMARIZE <table>; .tables; duckdb_functions() has descriptions and examples
switches: -agent, -no-agent, DUCKDB_AGENT_MODE=1|0; a format flag (-csv, -json) turns the mode off; \
.startup_text none hides the banner
"""


class Command:
    def __init__(self, name: str, usage: str, summary: str, handler: Handler, has_effects: bool = False) -> None:
        self.name = name
        self.usage = usage  # optional words are in brackets; `…` allows any number
        self.summary = summary
        self.handler = handler
        self.has_effects = has_effects  # on files, or on what the statements after it touch

    def accepts(self, arguments: list[str]) -> bool:
        words = self.usage.split()
        required = sum(not word.startswith("[") for word in words)
        return required <= len(arguments) and ("…" in self.usage or len(arguments) <= len(words))

    def misuse(self) -> Failure:
        return invalid_input(f"Invalid usage of command '.{self.name}'. Usage: .{self.name} {self.usage}".rstrip())


COMMANDS: dict[str, Command] = {name: Command(name, "[…]", "", lambda session, arguments: None) for name in COSMETIC}


def command(name: str, usage: str, summary: str, *, has_effects: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[name] = Command(name, usage, summary, handler, has_effects)
        return handler

    return register


def resolve(typed: DotCommand) -> Command | None:
    """None for a command that no CLI knows. Raises NeedsRealBinary for one, or a form of one, that we lack."""
    names = [name for name in [*COMMANDS, *REAL_ONLY] if typed.name and name.startswith(typed.name)]
    names = [typed.name] if typed.name in names else names
    if not names:
        return None
    if len(names) > 1 or names[0] not in COMMANDS:
        raise NeedsRealBinary(f".{typed.name}")
    found = COMMANDS[names[0]]
    if found.accepts(typed.arguments) and (lacking := _lacking_form(found.name, typed.arguments)):
        raise NeedsRealBinary(f".{found.name} {lacking}")
    return found


def has_effects(typed: DotCommand) -> bool:
    try:
        found = resolve(typed)
    except NeedsRealBinary:
        return False
    return bool(found and found.has_effects and typed.arguments)


def run_command(session: Session, typed: DotCommand) -> None:
    try:
        found = resolve(typed)
    except NeedsRealBinary as need:
        raise too_late_to_hand_off(str(need)) from None
    if found is None:
        raise invalid_input(f"Unknown Command Error: Unrecognized command '{typed.name}'", name=typed.name)
    if not found.accepts(typed.arguments):
        raise found.misuse()
    if session.options.safe and found.name in ("cd", "once", "open", "output", "read"):
        raise Failure("Permission", f".{found.name} cannot be used in -safe mode")
    found.handler(session, typed.arguments)


def _lacking_form(name: str, arguments: list[str]) -> str:
    first = arguments[0] if arguments else ""
    if name == "mode" and (mode := _full_mode(first)) and mode not in OUR_MODES:
        return first
    if name == "help" and first and first != "agent" and not _help_lines(first):
        return first
    if name in ("once", "output"):
        odd = (word for word in arguments if word.startswith(("|", "-")) or word == "off")
        return next((word for word in odd if word.lstrip("-") != "bom"), "")
    if name in ("open", "schema"):
        known = ("new", "readonly") if name == "open" else ("no-indent", "no-format")
        return next((word for word in arguments if word.startswith("-") and word.lstrip("-") not in known), "")
    return ""


def _full_mode(typed: str) -> str:
    return next((mode for mode in MODES.split() if typed and mode.startswith(typed)), "")


def _help_lines(pattern: str) -> list[str]:
    shown = [each for each in COMMANDS.values() if each.summary and each.name.startswith(pattern.lstrip("."))]
    return sorted(f".{each.name} {each.usage}".rstrip() + f": {each.summary}\n" for each in shown)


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
        session.output.tell(f'warning: "{text}" is neither on nor off; assuming off, as DuckDB does')
    return text.lower() in ("on", "yes")


@command("bail", "on|off", "stop after an error, or run everything")
def set_bail(session: Session, arguments: list[str]) -> None:
    if arguments[0].lower() not in ("on", "yes", "1", "off", "no", "0", "auto"):
        raise COMMANDS["bail"].misuse()  # assuming off would run the writes that the user meant to guard
    session.settings.bail = None if arguments[0] == "auto" else _boolean(session, arguments[0])


@command("changes", "on|off", "show the number of rows changed")
def set_changes(session: Session, arguments: list[str]) -> None:
    session.settings.changes = _boolean(session, arguments[0])


@command("echo", "on|off", "print each command before its result")
def set_echo(session: Session, arguments: list[str]) -> None:
    session.settings.echo = _boolean(session, arguments[0])


@command("headers", "on|off", "column names in csv, tabs and list modes")
def set_headers(session: Session, arguments: list[str]) -> None:
    session.settings.style.headers = _boolean(session, arguments[0])


@command("timer", "on|off [DIGITS]", "time each statement")
def set_timer(session: Session, arguments: list[str]) -> None:
    digits = min(max(_integer(arguments[1]), 0), 9) if len(arguments) > 1 else 3
    session.settings.timer_digits = digits if _boolean(session, arguments[0]) else None


@command("nullvalue", "TEXT", "the text for NULL")
def set_null_text(session: Session, arguments: list[str]) -> None:
    session.settings.style.null_text = arguments[0]


@command("separator", "COLUMN [ROW]", "the separators of csv and list modes")
def set_separators(session: Session, arguments: list[str]) -> None:
    style = session.settings.style
    style.column_separator, style.row_separator = [*arguments, style.row_separator][:2]


@command("startup_text", "none|version|all", "none hides the banner")
def set_startup_text(session: Session, arguments: list[str]) -> None:
    if arguments[0] not in ("none", "version", "all"):
        raise COMMANDS["startup_text"].misuse()
    session.settings.banner = arguments[0] != "none"


def _register_cap(name: str, usage: str, what: str, summary: str) -> None:
    @command(name, usage, summary)
    def set_cap(session: Session, arguments: list[str]) -> None:
        caps = session.settings.explicit_caps
        if arguments:
            caps[name] = _integer(arguments[0])
        else:
            session.output.write(f"current max {what}: {(DEFAULT_CAPS | caps)[name] % (1 << 64)}\n")


_register_cap("maxrows", "[COUNT] [IGNORED]", "rows", "rows that a table may have before it is cut; -1 for all")
_register_cap("maxbytes", "[COUNT]", "bytes", "bytes that a table may have before it is cut; 0 for all")
_register_cap("maxcellwidth", "[COUNT]", "cell width", "characters that a cell may have before it is cut; 0 for all")


@command("mode", "[MODE] [IGNORED]", "markdown (the default), csv, tabs, json, jsonlines, list or line")
def set_mode(session: Session, arguments: list[str]) -> None:
    settings, style = session.settings, session.settings.style
    if not arguments:
        session.output.write(f"current output mode: {settings.mode}\n")
        return
    mode = _full_mode(arguments[0])
    if not mode:
        raise invalid_input(f"mode should be one of: {' '.join(sorted(MODES.replace('s ', ' ', 2).split()))}")
    if len(arguments) > 1:
        raise invalid_input("Invalid usage of command '.mode': only insert mode takes a second word")
    settings.mode = OUR_MODES[mode]
    style.column_separator = {"csv": ",", "tabs": "\t", "list": "|"}.get(mode, style.column_separator)
    style.row_separator = {"csv": "\r\n", "lines": "\n", "list": "\n"}.get(mode, style.row_separator)


@command("output", "[--bom] [FILE]", "send output to a file, or back to stdout", has_effects=True)
def redirect_output(session: Session, arguments: list[str]) -> None:
    paths = [word for word in arguments if not word.startswith("-")]
    if len(paths) > 1:
        raise COMMANDS["output"].misuse()
    session.output.redirect(paths[0] if paths else "")
    if paths and len(arguments) > 1:
        session.output.write("\ufeff")


@command("once", "[--bom] [FILE]", "send the output of the next command to a file", has_effects=True)
def redirect_once(session: Session, arguments: list[str]) -> None:
    redirect_output(session, arguments)
    session.output.until_next_command()


@command("print", "[TEXT…]", "print text")
def print_text(session: Session, arguments: list[str]) -> None:
    session.output.write(" ".join(arguments) + "\n")


@command("cd", "FOLDER", "change the working directory", has_effects=True)
def change_folder(session: Session, arguments: list[str]) -> None:
    try:
        os.chdir(arguments[0])
    except OSError as error:
        raise io_failure(f'Cannot change to directory "{arguments[0]}"', error) from None


@command("read", "FILE", "run a script")
def read_script(session: Session, arguments: list[str]) -> None:
    read_file(session, arguments[0])


@command("open", "[--new] [--readonly] [FILE]", "close this database and open another", has_effects=True)
def open_database(session: Session, arguments: list[str]) -> None:
    paths = [word for word in arguments if not word.startswith("-")]
    options = {word.lstrip("-") for word in arguments if word.startswith("-")}
    if len(paths) > 1:
        raise COMMANDS["open"].misuse()
    session.reopen(paths[0] if paths else "", read_only="readonly" in options, anew="new" in options)


@command("exit", "[STATUS]", "stop, with this exit status")
def exit_shell(session: Session, arguments: list[str]) -> None:
    session.quit(_integer(arguments[0]) & 0xFF if arguments else 0)


@command("quit", "", "stop reading this script")
def quit_shell(session: Session, arguments: list[str]) -> None:
    session.quit(0)


@command("tables", "[PATTERN]", "tables and views with their columns")
def list_tables(session: Session, arguments: list[str]) -> None:
    from shim.shell.listings import tables

    session.output.write(tables(session.database, arguments[0] if arguments else ""))


@command("schema", "[--no-indent] [PATTERN]", "CREATE statements")
def list_schema(session: Session, arguments: list[str]) -> None:
    from shim.shell.listings import schema

    session.output.write(schema(session.database, next((word for word in arguments if word[:1] != "-"), "%")))


@command("databases", "", "attached databases")
def list_databases(session: Session, arguments: list[str]) -> None:
    from shim.shell.listings import databases

    session.output.write(databases(session.database))


@command("show", "", "the current settings")
def show_settings(session: Session, arguments: list[str]) -> None:
    settings, style = session.settings, session.settings.style
    values = {
        "echo": "on" if settings.echo else "off",
        "headers": "on" if style.headers else "off",
        "mode": settings.mode,
        "nullvalue": json_string(style.null_text),
        "output": session.output.path or "stdout",
        "colseparator": json_string(style.column_separator),
        "rowseparator": json_string(style.row_separator),
        "width": "",
        "filename": session.database.path,
        "agent": session.verdict.label,
    }
    session.output.write("".join(f"{name:>12}: {value}\n" for name, value in values.items()))


@command("help", "[agent|COMMAND]", "this list, or how to read the output")
def show_help(session: Session, arguments: list[str]) -> None:
    if arguments == ["agent"]:
        session.output.write(f"agent mode: {session.verdict.label}\n{AGENT_HELP}")
    elif arguments:
        session.output.write("".join(_help_lines(arguments[0])))
    else:
        others = (
            "Other commands (.import, .dump, .shell, …) run the whole call in the real CLI; .help -all lists them.\n"
        )
        session.output.write("".join(_help_lines("")) + others)
