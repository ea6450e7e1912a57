"""What one argument of `diff` stands for: a data file, a table, a query, or a file that holds a query."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from shim.base.failure import Failure, invalid_input
from shim.data.files.read import format_of_path
from shim.data.keys import Relation
from shim.engine.patterns import matches
from shim.explore.comparison import Side
from shim.explore.finding_files import no_such_file
from shim.explore.reading import right_read
from shim.script.splitting import split_script
from shim.script.units import Chunk
from shim.sql.effects import READS
from shim.sql.sources import is_file_reader, sources_of
from shim.sql.statement import Statement
from shim.values.near_names import listed

if TYPE_CHECKING:
    from shim.explore.stored_tables import StoredTable
    from shim.explore.workspace import Workspace


def side_of(argument: str, workspace: Workspace, tables: list[StoredTable] | None, notes: list[str]) -> Side:
    """`tables` are those of --db. How a misread file was read instead is added to `notes`. Raises Failure."""
    for table in tables or ():
        if table.name.lower() == argument.lower():
            return side_of_table(table, workspace)
    if argument.lower().endswith(".sql") and os.path.exists(argument):
        return _side_of_query(argument, Path(argument).read_text("utf-8-sig"), workspace)
    if os.path.isdir(argument):
        raise invalid_input(f"{argument} is a folder; give a file, or a pattern such as '{argument.rstrip('/')}/*.csv'")
    if os.path.exists(matches(argument)[0]):
        return _side_of_files(argument, workspace, notes)
    statement = Statement(argument)
    is_one_name = bool(statement.tokens) and statement.dotted(0)[1] == len(statement.tokens) - 1
    if format_of_path(argument) or argument.lower().endswith(".sql") or ("/" in argument and " " not in argument):
        raise no_such_file(argument)
    if not is_one_name:
        return _side_of_query(argument, argument, workspace)
    if tables is None:
        raise invalid_input(f"there is no file {argument}; for a table, name its database with --db FILE")
    if workspace.probe.error_in(f"FROM {argument}"):
        raise invalid_input(f"there is no table {argument}; tables: {listed((each.name for each in tables), argument)}")
    return _side_of_query(argument, f"FROM {argument}", workspace)


def side_of_table(table: StoredTable, workspace: Workspace) -> Side:
    if table.view_definition:
        return _side_of_query(table.name, f"FROM {table.sql}", workspace)
    rows = workspace.fetch(f"SELECT count(*) FROM {table.sql}")[0][0]
    return Side(Relation(table.path[-1], table.sql, table.columns), rows, table.primary_key)


def _side_of_files(pattern: str, workspace: Workspace, notes: list[str]) -> Side:
    try:
        read = right_read([pattern], workspace)
    except Failure as failure:
        raise invalid_input(f"{pattern} cannot be read: {failure.message}") from None
    source = _bare_call(read.source) if read.is_mended else read.settled
    if read.facts:
        instead = f"; it was read as {source}" if read.is_mended else ""
        notes.append(f"{pattern}: {'; '.join(read.facts)}{instead}")
    if format_of_path(pattern) != "parquet":
        return _stored(pattern, f"FROM {source}", workspace)
    rows = workspace.fetch(f"SELECT count(*) FROM {source}")[0][0]
    return Side(Relation(pattern, source, workspace.columns_of(source)), rows, [])


def _bare_call(source: str) -> str:
    """Without the casts and conditions around it, which would hide a change of a currency or of a total."""
    query = Statement(f"FROM {source}")
    calls = (each.at for each in sources_of(query) if each.is_call and is_file_reader(each.name))
    return next((query.text_of(at, query.closing(at + 1)) for at in calls), source)


def _side_of_query(name: str, script: str, workspace: Workspace) -> Side:
    units = list(split_script(iter(script.splitlines())))
    statements = [statement for unit in units if isinstance(unit, Chunk) for statement in unit.statements]
    label = name if name != script else "a side that is SQL"
    if len(statements) != 1 or not all(isinstance(unit, Chunk) for unit in units):
        raise invalid_input(f"{label} must be one query, and nothing else")
    query = statements[0]
    if error := workspace.probe.syntax_error(query.text):
        raise error
    if not query.is_query or workspace.probe.facts(query).effect != READS:
        raise invalid_input(f"{label} must only read, so it was not run")
    return _stored("", query.as_query, workspace)


def _stored(name: str, query: str, workspace: Workspace) -> Side:
    table, rows = workspace.store(query)
    return Side(Relation(name, table, workspace.columns_of(table)), rows, [])
