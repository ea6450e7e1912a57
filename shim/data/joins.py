"""The keys of a query's sources, and what the data says of the joins between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.data.keys import FIRST_ROWS, Keys, Relation, belong_by_name
from shim.query.lineage import definition, origin
from shim.query.scope import Column
from shim.sql.tokens import identifier
from shim.values.discretion import may_be_secret
from shim.values.showing import shown

if TYPE_CHECKING:
    from collections.abc import Sequence

    from shim.query.links import Link, Value
    from shim.query.query import Query
    from shim.query.questions import Questions
    from shim.query.scope import Source
    from shim.query.writer import Changes

# Ways to make two spellings of a key equal, the least first.
_FOLDS = ("trim({})", "lower({})", "lower(trim({}))", "ltrim({}, '0')", "ltrim(lower(trim({})), '0')")


class Respelling(NamedTuple):
    fact: str
    mend: str
    changes: Changes | None


class Joins:
    def __init__(self, data: Questions) -> None:
        self.keys = Keys(data)
        self._data = data
        self._relations: dict[Source, Relation] = {}

    def relation(self, source: Source) -> Relation:
        if source not in self._relations:
            table = "" if source.renamed else source.table
            self._relations[source] = Relation(source.name, source.sql, source.types, table)
        return self._relations[source]

    def is_unique(self, source: Source, keys: Sequence[Value]) -> bool:
        return _is_grouped_by(source, keys) or self.keys.is_unique(self.relation(source), sql_of(keys))

    def is_lookup(self, source: Source, keys: Sequence[Value]) -> bool:
        return _is_grouped_by(source, keys) or self.keys.is_lookup(self.relation(source), sql_of(keys))

    def is_own_key(self, value: Value) -> bool:
        """Whether it is the column that identifies the rows of the table that it comes from."""
        column = stored_column(value)
        return bool(column and self.keys.is_own_key(self.relation(column.source), column.name))

    def belong_by_name(self, one: Column, other: Column) -> bool:
        return belong_by_name(self.relation(one.source), one.name, self.relation(other.source), other.name)

    def references(self, one: Source, other: Source) -> list[tuple[Column, Column]]:
        """Return the pairs of columns by which either refers to the other, the first's column first."""
        pairs = []
        for child, parent in ((one, other), (other, one)):
            for each in self.keys.references(self.relation(child), self.relation(parent)):
                for column, key in zip(each.columns, each.key, strict=True):
                    pair = {child: child.columns[column.lower()], parent: parent.columns[key.lower()]}
                    pairs.append((pair[one], pair[other]))
        return list(dict.fromkeys(pairs))

    def table_referred_to(self, column: Column, query: Query) -> str:
        """Return the table, or the query's file, that a column is declared to refer to or is called after."""
        files = [source.name for source in query.sources if source.path]
        relation = self.relation(column.source)
        return self.keys.declared_parent(relation, column.name) or self.keys.table_named_in(
            relation, column.name, files
        )

    def are_disjoint(self, one: Value, other: Value) -> bool:
        """Whether both have values in the tables that they come from, and none of them is in both."""
        columns = [stored_column(value) or value for value in (one, other)]
        cast = "" if one.type == other.type or "VARCHAR" not in (one.type, other.type) else "::VARCHAR"
        left, right = (
            f"SELECT {each.sql}{cast} AS v FROM {each.source.sql} WHERE {each.sql} IS NOT NULL"
            for each in columns
            if each.source
        )
        data = self._data
        if data.has_any(f"FROM ({left} LIMIT {FIRST_ROWS}) SEMI JOIN ({right} LIMIT {FIRST_ROWS}) USING (v)"):
            return False
        have_values = data.has_any(f"FROM ({left})") and data.has_any(f"FROM ({right})")
        return have_values and data.has_none(f"FROM ({left}) SEMI JOIN ({right}) USING (v)")

    def is_referred_to(self, link: Link) -> bool:
        """Whether the partner's column is declared to refer to its own source, or is called after that."""
        own, other = stored_column(link.own), stored_column(link.other)
        if not own or not other:
            return False
        parent, child = self.relation(own.source), self.relation(other.source)
        return bool(self.keys.declared_parent(child, other.name)) or parent.is_named_in(child, other.name)

    def stand_together(self, source: Source, key: Value) -> bool:
        """Whether the rows of one key follow each other in the table."""
        first = f"SELECT {key.sql} AS k FROM {source.sql} LIMIT {FIRST_ROWS}"
        starts = f"SELECT k, k IS DISTINCT FROM lag(k) OVER () AS starts FROM ({first})"
        return self._data.ask(f"SELECT count_if(starts) <= count(DISTINCT k) FROM ({starts})") == [(True,)]

    def all_have_partners(self, links: list[Link]) -> bool:
        """Whether that can be shown at little cost: the partner's unique keys have no gaps, and span the others."""
        own, other = links[0].own, links[0].other
        if len(links) > 1 or not all(each.type.endswith(("INT", "INTEGER")) for each in (own, other)):
            return False
        ends = f"SELECT min({own.sql}) AS a, max({own.sql}) AS z FROM {links[0].source.sql}"
        keys = f"SELECT min({other.sql}) AS first, max({other.sql}) AS last, count({other.sql}) AS n"
        is_spanned = "n = last - first + 1 AND a >= first AND z <= last"
        question = f"SELECT {is_spanned} FROM ({keys} FROM {links[0].partner.sql}), ({ends})"
        return self._data.ask(question) == [(True,)] and self.is_unique(links[0].partner, [other])

    def respelling(self, link: Link) -> Respelling | None:
        """Find keys without a partner that would have one but for letter case, spaces or leading zeros."""
        if not link.own.type == link.other.type == "VARCHAR":
            return None
        own = f"SELECT DISTINCT {link.own.sql} AS a FROM {link.source.sql}"
        other = f"SELECT DISTINCT {link.other.sql} AS b FROM {link.partner.sql}"
        strays = f"FROM ({own}) ANTI JOIN ({other}) ON a = b"
        pairs = f"({strays}) JOIN ({other}) ON {_FOLDS[-1].format('a')} = {_FOLDS[-1].format('b')}"
        suffices = ", ".join(f"bool_and({fold.format('a')} = {fold.format('b')})" for fold in _FOLDS)
        row = self._data.row(f"SELECT min(a), arg_min(b, a), {suffices} FROM {pairs} HAVING count(*) > 0")
        if not row:
            return None
        fold = _FOLDS[row.index(True, 2) - 2].format
        fact = (
            f"{link.source.name} writes {link.own.text} as {shown(row[0])}, and {link.partner.name} as {shown(row[1])}"
        )
        if may_be_secret(row[0]):
            fact = f"{link.source.name} and {link.partner.name} spell {link.own.text} differently"
        mend = f"{fold(link.own.qualified)} = {fold(link.other.qualified)}"
        changes = link.replaced(fold(link.own.sql), fold(link.other.sql))
        return Respelling(fact, mend, changes)


def stored_column(value: Value) -> Column | None:
    """Return the column of a table or a file that a value is."""
    first = origin(value)
    is_stored = isinstance(first, Column) and not first.struct and (first.source.table or first.source.path)
    return first if isinstance(first, Column) and is_stored else None


def sql_of(keys: Sequence[Value]) -> list[str]:
    return [identifier(key.name) if isinstance(key, Column) and not key.struct else key.sql for key in keys]


def _is_grouped_by(source: Source, keys: Sequence[Value]) -> bool:
    inner = source.inner
    if not inner or not inner.is_grouped or len(inner.node.get("group_sets") or ()) > 1:
        return False
    defined = [definition(key) for key in keys if isinstance(key, Column)]
    return {group.column or group.sql for group in inner.groups} <= {
        each if isinstance(each, Column) else each.column or each.sql for each in defined if each
    }
