"""What a call may need that only the real binary has."""

from __future__ import annotations

import os
import re

from shim.script.units import Chunk, DotCommand
from shim.sql.statement import DESCRIBING_VERBS
from shim.sql.tokens import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    from shim.base.releases import Release
    from shim.script.plan import Plan
    from shim.script.units import Unit
    from shim.sql.statement import Statement

# The CLI's own, and those whose result the text that we put around a query would break.
_FUNCTIONS = frozenset(
    """check_peg_parser disable_peg_parser duckdb_format_sql enable_peg_parser shell_history sql_auto_complete
    sql_tokenize to_aggregate_state""".split()
)
# Set, or called. These would record our statements beside the user's, or show them.
_SETTINGS = frozenset(
    """enable_logging enable_print_progress_bar enable_profile enable_profiling enable_progress_bar_print
    log_query_path max_expression_depth profile_output profiling_mode profiling_output""".split()
)
_MODE_FLAGS = ("csv", "json", "jsonlines", "line", "list", "markdown")
_SILENT_VERBS = frozenset("attach create install load reset set use".split())
_EXTENSIONS = ("autocomplete", "shell")
# Text without one of these needs no tokens, which keeps a long script quick to look through.
_SIGNS = ("getenv", "pivot", "explain", "desc", "show", *_EXTENSIONS)
_UNDERSCORED = (*_FUNCTIONS, *_SETTINGS, "export_state", "current_query")


class Need:
    def __init__(self, kind: Literal["command", "flag", "sql"], name: str, text: str = "") -> None:
        self.kind = kind
        self.name = name  # a word of ours, never the user's text
        self.text = text or name


def first_need(plan: Plan) -> Need | None:
    return next(filter(None, _needs_of_plan(plan)), None)


def _needs_of_plan(plan: Plan) -> Iterator[Need | None]:
    yield need_of_database(plan.invocation.database or "", plan.release)
    box = Need("flag", "box", "the real CLI's box") if plan.plain else None  # drawn until a format is set
    for item in plan.course:
        if isinstance(item, tuple):
            yield _need_of_flag(*item, plan.release)
            box = None if item[0] in _MODE_FLAGS else box
            continue
        yield need_of_unit(item, plan.release, plain=plan.plain)
        if box and isinstance(item, DotCommand):
            from shim.script.commands import full_name

            box = None if item.arguments and full_name(item) == "mode" else box
        elif box and isinstance(item, Chunk) and any(each.verb not in _SILENT_VERBS for each in item.statements):
            yield box
    if not plan.is_whole:
        yield box


def _need_of_flag(flag: str, value: str, release: Release) -> Need | None:
    if flag == "storage-version" and value != "latest":
        is_known = release.line >= (1, 5) and re.fullmatch(r"v\d+\.\d+\.\d+", value)
        return None if is_known else Need("flag", "-storage-version", f"-storage-version {value}")
    return Need("flag", "-separator", "an empty -separator") if flag == "separator" and not value else None


def need_of_unit(unit: Unit, release: Release, *, plain: bool) -> Need | None:
    """`plain` is for a call under a format flag, whose stdout must be the real CLI's without agent mode."""
    if isinstance(unit, DotCommand):
        return _need_of_command(unit, release, plain)
    if not _may_need(unit.text.lower()):
        return None
    return next(filter(None, (_need_of_statement(each, release, plain) for each in unit.statements)), None)


def need_of_database(name: str, release: Release) -> Need | None:
    """The package would resolve these paths first, and so open something else or name it otherwise."""
    is_odd = not name.isprintable() or (name.startswith(":") and name != ":memory:")
    is_url = "://" in name and release.line < (2, 0)
    if is_odd or is_url or _is_link_to_another_format(os.path.expanduser(name)):
        return Need("flag", "database", "this database name")
    return None


def _is_link_to_another_format(path: str) -> bool:
    if not os.path.islink(path) or not os.path.exists(path):
        return False
    from shim.base.database_files import is_database

    return not is_database(path)


def _may_need(text: str) -> bool:
    if any(map(text.__contains__, _SIGNS)):
        return True
    return "_" in text and (any(map(text.__contains__, _UNDERSCORED)) or bool(re.search(r"\b_\b", text)))


def _need_of_command(typed: DotCommand, release: Release, plain: bool) -> Need | None:
    from shim.script.commands import COMMANDS, PRINTS, SETS, full_name, is_plain_import, lacking_form, split_options

    name = full_name(typed)
    command = COMMANDS.get(name)
    if command is None:
        return Need("command", f".{name}") if name or plain else None
    if name == "import" and release.line < (1, 5) and not is_plain_import(typed.arguments):
        return Need("command", ".import", ".import in this form")
    if not command.accepts(typed.arguments):
        return Need("command", f".{name}") if plain else None
    if form := lacking_form(name, typed.arguments):
        return Need("command", f".{name}", f".{name} {form}")
    if name == "open":
        return need_of_database("".join(split_options(typed.arguments)[1]), release)
    prints = command.kind == PRINTS or name == "width" or (command.kind == SETS and not typed.arguments)
    if plain and prints and typed.arguments != ["agent"]:
        return Need("command", f".{name}", f".{name} under a format flag")
    return None


def _need_of_statement(statement: Statement, release: Release, plain: bool) -> Need | None:
    words = statement.words
    if statement.verb in ("load", "install") and unquote(words[-1]) in _EXTENSIONS:
        return Need("sql", unquote(words[-1]), f"the {unquote(words[-1])} extension")
    if statement.setting in _SETTINGS:
        return Need("sql", statement.setting)
    if called := statement.calls & (_FUNCTIONS | _SETTINGS):
        return Need("sql", min(called))
    if any(word == "export_state" and words[at - 1] == ")" for at, word in enumerate(words)):
        return Need("sql", "export_state")
    if "getenv" in statement.calls and statement.creates == "trigger":
        return Need("sql", "getenv", "getenv in a trigger")  # which may not refer to our temporary macro
    if release.line < (2, 0) and "current_query" in statement.calls:
        return Need("sql", "current_query")
    if release.line == (1, 5) and statement.has("pivot") and statement.has("returning"):
        return Need("sql", "pivot", "PIVOT with RETURNING")  # the package gives the result of a COMMIT that it adds
    if plain and (1, 5) <= release.number < (1, 5, 2) and statement.verb in DESCRIBING_VERBS:
        return Need("sql", "describe", "DESCRIBE under a format flag")  # these releases draw a box in any format
    if plain and statement.verb == "explain":
        return Need("sql", "explain", "EXPLAIN under a format flag")
    return Need("sql", "_", "the last result, _,") if "_" in words and _reads_last_result(statement) else None


def _reads_last_result(statement: Statement) -> bool:
    from shim.sql.sources import sources_of

    return any(source.name == "_" and not source.qualifiers for source in sources_of(statement.body or statement))
