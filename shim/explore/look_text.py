"""An overview as text, and as JSON."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from shim.explore.look import columns_matching
from shim.values.showing import counted, shortened, shown, shown_name, some

if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.explore.fitting import Forms
    from shim.explore.overview import ColumnSummary, JoinSummary, Overview, TableSummary

MOST_OTHER_FILES = 15
FEW_NAMES = 12
LONGEST_TYPE, LONGEST_COMMENT = 400, 200


def as_json(overview: Overview, word: str) -> dict[str, Any]:
    tables = [replace(table, columns=columns_matching(table, word.lower())) for table in overview.tables]
    return asdict(replace(overview, tables=tables))


class LookText:
    def __init__(self, word: str, quote: Callable[[str], str]) -> None:
        """`quote` puts a name in quotes where SQL needs them."""
        self._word = word.lower()
        self._quote = quote

    def parts(self, overview: Overview) -> list[Forms]:
        parts: list[Forms] = []
        if not overview.is_complete:
            parts.append([["note: a limit of time or files ended the look, so some is missing; name fewer paths"]])
        unopened = Counter(table.database for table in overview.tables if table.database)
        for table in overview.tables:
            if count := unopened.pop(table.database, 0):
                parts.append([[f"database {shown_name(table.database)}, {counted(count, 'table')}:"]])
            parts.append(self.forms_of(table))
        if not overview.tables:
            parts.append([[f"no table or column matches {shown(self._word)}" if self._word else "no tables"]])
        if others := list(map(shown_name, overview.other_files)):
            parts.append([[f"other files: {some(others, most)}"] for most in (MOST_OTHER_FILES, 1)])
        return parts

    def forms_of(self, table: TableSummary) -> Forms:
        """From every column's figures down to one line."""
        heading, columns = self._heading(table), columns_matching(table, self._word)
        reading = [f"  {'; '.join(table.faults)}"] if table.faults else []
        if table.is_misread or (table.files > 3 and "*" not in table.name and len(table.read) < 1000):
            reading.append(f"  use {table.read}")
        joins = [f"  {self._join(each, table)}" for each in table.joins]
        names = [self._name(each.name) for each in columns]
        typed = [f"{name} {shortened(each.type, 40)}" for name, each in zip(names, columns, strict=True)]
        listings = [[self._column(each) for each in columns], [", ".join(typed)], [", ".join(names)]]
        listings.append([some(names, FEW_NAMES)])
        forms = [[heading, *reading, *(f"  {line}" for line in lines if line), *joins] for lines in listings]
        return [*forms, [heading, *reading[-1:]], [f"{heading}, misread by default" if table.is_misread else heading]]

    def _heading(self, table: TableSummary) -> str:
        facts = ["view"] if table.is_view else []
        if table.files > 1:
            facts.append(counted(table.files, "file"))
        if table.rows is not None:
            facts.append(counted(table.rows))
        elif table.sampled_rows:
            facts.append(f"at least {counted(table.sampled_rows)}")
        if len(columns_matching(table, self._word)) < len(table.columns):
            facts.append(counted(len(table.columns), "column"))
        if table.sampled_rows:
            facts.append(f"all else from a sample of the first {table.sampled_rows}")
        if table.key:
            facts.append(f"key {self._names(table.key)}")
        if table.error:
            facts.append(table.error)
        name = shown_name(table.name) if table.database else table.name
        return f"{name}: {', '.join(facts) or 'not read'}{_comment(table.comment)}"

    def _column(self, column: ColumnSummary) -> str:
        facts = []
        if column.range:
            facts.append("..".join(dict.fromkeys(map(_short, column.range))))
        elif column.categories:
            facts.append(", ".join(map(shown, column.categories)))
        elif column.distinct:
            about = f"~{float(f'{column.distinct:.2g}'):.0f}"
            facts.append(f"{about if column.is_distinct_estimated else column.distinct} distinct")
        if share := column.null_share:
            facts.append("all NULL" if share == 1 else f"{_per_cent(share)} NULL")
        described = f"{self._name(column.name)} {shortened(column.type, LONGEST_TYPE)} {'; '.join(facts)}"
        return described.rstrip() + _comment(column.comment)

    def _join(self, join: JoinSummary, table: TableSummary) -> str:
        place = f"{join.database} " if join.database not in ("", table.database) else ""
        text = f"{self._names(join.columns)} → {place}{join.table} {self._names(join.key)}"
        return f"{text}: {counted(join.rows_without_partner)} without a partner" if join.rows_without_partner else text

    def _name(self, name: str) -> str:
        return self._quote(shown_name(name))

    def _names(self, names: list[str]) -> str:
        listed = ", ".join(map(self._name, names))
        return f"({listed})" if len(names) > 1 else listed


def _short(bound: str) -> str:
    """A floating-point number loses its last digits."""
    whole, point, fraction = bound.partition(".")
    return f"{float(bound):.9g}" if point and len(fraction) > 9 and whole.lstrip("-").isdigit() else bound


def _per_cent(share: float) -> str:
    if share < 0.01:
        return "<1%"
    return ">99%" if share > 0.99 else f"{share:.0%}"


def _comment(comment: str) -> str:
    return f" -- {shortened(' '.join(comment.split()), LONGEST_COMMENT)}" if comment else ""
