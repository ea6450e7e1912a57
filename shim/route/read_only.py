"""Keep the read_only setting in the real binary, whose -readonly covers only the database on its command line."""

from __future__ import annotations

from shim.base.failure import Failure
from shim.engine.read_only import attach_read_only, is_in_memory, kept_read_only, refuse_overwriting
from shim.route.survey import is_named
from shim.script.commands import split_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.route.survey import Survey
    from shim.script.units import DotCommand
    from shim.sql.statement import Statement

_EXPORTS = ("output", "once", "log")


def flags_for_read_only(survey: Survey, origin: str) -> list[str]:
    """Raises Failure if the call could open a database for writing all the same."""
    # -readonly keeps a database in memory from starting. On its command line, the CLI takes `:memory:name` for a file.
    name = survey.invocation.database or ""
    is_on_a_file = name != ":memory:" and (name.startswith(":") or not is_in_memory(name))
    if obstacle := _obstacle(survey, is_on_a_file):
        what, instead = obstacle
        message = f"read_only is set in {origin}, and the real binary cannot keep it {what}, so it was not started"
        raise Failure("Permission", message, hint=instead)
    _refuse_exports_over_databases(survey, origin)
    return ["-readonly"] if is_on_a_file else []


def _refuse_exports_over_databases(survey: Survey, origin: str) -> None:
    for command in survey.all.named(*_EXPORTS):
        for path in command.arguments:
            refuse_overwriting(path, origin)
    for statement in survey.all.statements:
        kept_read_only(statement, origin)


def _obstacle(survey: Survey, is_on_a_file: bool) -> tuple[str, str] | None:
    invocation = survey.invocation
    if not invocation.only_runs_scripts and (invocation.reads_stdin or invocation.has_unknown_flag):
        return "with these flags", "use only flags that run SQL or choose a format"
    if not survey.is_whole:
        return "for a script that is not in sight", "give the whole script at once, or in a file that is already there"
    if survey.all.named("cd") and (survey.all.named(*_EXPORTS) or survey.all.has_verb("copy")):
        return "for an export after .cd", "name the folder in the export's path"
    found = [_obstacle_in_command(command) for command in survey.all.commands]
    found += [_obstacle_in_statement(statement, is_on_a_file) for statement in survey.all.statements]
    return next(filter(None, found), None)


def _obstacle_in_command(command: DotCommand) -> tuple[str, str] | None:
    arguments = command.arguments
    if is_named(command, "shell", "system"):
        return f"for .{command.name}", "run that command outside duckdb"
    if is_named(command, "output", "once") and any(word.startswith("|") for word in arguments):
        return "for output to a command", "pipe the output of duckdb instead"
    if is_named(command, "open"):
        options = split_options(arguments)[0]
        if options != {"readonly"} and arguments not in ([], [":memory:"]):
            return "for .open", "use .open --readonly FILE"
    return None


def _obstacle_in_statement(statement: Statement, is_on_a_file: bool) -> tuple[str, str] | None:
    if statement.body:
        return _obstacle_in_statement(statement.body, is_on_a_file)
    if statement.verb == "import" or statement.setting == "import_database":
        return "for IMPORT DATABASE, which runs scripts that are not in sight", "read the exported files directly"
    if statement.verb != "attach" or _states_safe_access(statement):
        return None
    if not statement.attached_path.startswith(":memory:"):
        return "for ATTACH", "add (READ_ONLY) to the ATTACH"
    # Under -readonly, a database in memory would not start.
    return ("beside a database in memory", "add (READ_WRITE) to that ATTACH") if is_on_a_file else None


def _states_safe_access(statement: Statement) -> bool:
    try:
        return attach_read_only(statement, "") is statement
    except Failure:
        return False
