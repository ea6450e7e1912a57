"""What the names of a query mean: its scopes, their sources and columns, and the expressions that name them.

These stand in one module because each leads to the others: a scope has sources, and a source may be a scope.
"""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shim.query import tree
from shim.query.syntax import MIRRORED, Syntax
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from typing_extensions import Self

    from shim.query.writer import Changes, Writer

    Comparison = tuple["Expression", str, list["Expression"]]

_SPELLINGS = {"~~": "LIKE", "~~*": "ILIKE", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}
_INTERVALS = ("to_years", "to_months", "to_weeks", "to_days", "to_hours", "to_minutes", "to_seconds")


class Expression(Syntax):
    def __init__(self, node: tree.Node, scope: Scope, parent: Self | None = None) -> None:
        self.scope = scope
        super().__init__(node, parent)
        self.subquery = Scope(self.subquery_node, scope.query, scope, None) if self.subquery_node else None

    def _part(self, node: tree.Node) -> Self:
        return type(self)(node, self.scope, self)

    @cached_property
    def unnests(self) -> bool:
        is_named = any(each.aliased and each.aliased.unnests for each in self.references)
        return is_named or any(part.calls("unnest", "unlist") for part in self.walk())

    @cached_property
    def uses_aggregate(self) -> bool:
        """Whether it has one, itself or behind an alias."""
        return self.has_aggregate or any(each.aliased and each.aliased.uses_aggregate for each in self.references)

    @cached_property
    def column(self) -> Column | None:
        """The column that it names, in its own query or in one around it."""
        return self.scope.find(self.path) if self.kind == "column" and not self.aliased else None

    @cached_property
    def aliased(self) -> Expression | None:
        """The item of its own SELECT that it names, where no source has such a column."""
        item = self.scope.aliases.get(self.name.lower()) if len(self.path) == 1 else None
        if not item or item is self or item in self.ancestors():
            return None
        return item if self.scope.lacks(self.name) else None

    @cached_property
    def sources(self) -> set[Source | None]:
        """Those whose columns it takes. None stands for a name that we cannot place."""
        found: set[Source | None] = set()
        for reference in self.references:
            found |= reference.aliased.sources if reference.aliased else {reference.column and reference.column.source}
        return found

    @property
    def source(self) -> Source | None:
        """The one source that all its columns come from."""
        return next(iter(self.sources)) if len(self.sources) == 1 else None

    @cached_property
    def type(self) -> str:
        """Empty if the engine does not say."""
        if self.column:
            return self.column.type
        rows = "" if self.is_fixed else self.scope.rows()
        return next(iter(self.scope.query.data.columns_of(f"SELECT {self.sql} {rows}").values()), "")

    @cached_property
    def sql(self) -> str:
        """As it can stand in a question about the rows of its query."""
        if self.aliased:
            return self.aliased.sql
        if self.kind == "column":
            return ".".join(map(identifier, self.path))
        if self.is_string:
            return literal(self.value or "")
        if self.kind == "constant" and (self.value or "").isdecimal():
            return self.value or ""
        if self.kind == "cast" and self.name == "DATE" and self.operands[0].is_string and not self.node["try_cast"]:
            return f"DATE {self.operands[0].sql}"
        node = tree.select_node({**self.node, "alias": ""})
        return self.scope.query.sql(node, self.written_out).removeprefix("SELECT ")

    @property
    def written_out(self) -> dict[object, str]:
        """The changes that put items of the SELECT in place of their aliases."""
        return {each: each.aliased.sql for each in self.references if each.aliased}

    @cached_property
    def text(self) -> str:
        """Its text for a note, as near to what was typed as the tree allows."""
        if self.kind == "column":
            return ".".join(map(self.scope.query.spelled, self.path))
        if self.kind == "clock":
            return self.name
        if self.kind == "subscript":
            return f"{self.operands[0].term}[{self.operands[1].text}]"
        if self.calls(*_INTERVALS) and (count := self.last_part).kind == "constant":
            return f"INTERVAL {count.value} {self.name[3:-1].upper()}"
        if self.kind == "constant" and not self.is_string:
            return self.value or "NULL"
        if self.kind == "cast" and self.operands[0].is_string:
            return self.operands[0].text
        if self.kind == "cast":
            value = self.operands[0]
            return f"TRY_CAST({value.text} AS {self.name})" if self.node["try_cast"] else f"{value.term}::{self.name}"
        if self.kind in ("in", "not in") and not self.subquery:
            first, *others = (operand.text for operand in self.operands)
            return f"{first} {self.kind.upper()} ({', '.join(others)})"
        if self.kind in MIRRORED or self.kind == "between":
            first, *others = (operand.text for operand in self.operands)
            return f"{first} {self.kind.upper()} {' AND '.join(others)}"
        if self.kind == "call" and self.node.get("is_operator", True) and len(self.operands) == 2:
            return f" {_SPELLINGS.get(self.name, self.name)} ".join(operand.term for operand in self.operands)
        if self.kind in ("call", "window") and re.fullmatch(r"\w+", self.name):
            listed = ", ".join(operand.text for operand in self.operands)
            if self.is_distinct:
                listed = f"DISTINCT {listed}"
            return "count(*)" if self.name == "count_star" else f"{self.name}({listed})"
        return self.sql

    @property
    def qualified(self) -> str:
        return self.text

    @property
    def term(self) -> str:
        """Its text, in brackets where an operator beside it needs them."""
        return f"({self.text})" if self.node.get("is_operator") else self.text


class Source:
    def __init__(self, node: tree.Node, scope: Scope) -> None:
        self.node = node
        self.scope = scope
        self.table = ""  # its name, if it is stored in a database
        self.path = ""  # if it is one file, or one pattern
        self.function = ""
        self.inner: Scope | None = None  # the subquery, common table expression or view
        if node["type"] == "BASE_TABLE":
            written = ".".join(tree.table_path(node))
            self.path = written if written in scope.query.paths else ""
            self.table = "" if self.path else node["table_name"]
        elif node["type"] == "TABLE_FUNCTION":
            self.function = node["function"]["function_name"].lower()
            first = [each for each in tree.arguments(node["function"])[:1] if each["class"] == "CONSTANT"]
            written = (tree.constant(first[0])[0] or "") if first else ""
            self.path = written if written in scope.query.paths else ""
        elif node["type"] == "SUBQUERY" and not node.get("is_opaque"):
            self.inner = Scope(node["subquery"]["node"], scope.query, scope.outer, self)
        file_name = os.path.basename(self.path)
        self.alias: str = node.get("alias") or self.table or self.function or file_name.partition(".")[0]
        self.name: str = node.get("defined_as") or self.table or file_name or self.alias or "the subquery"
        self.is_nameless = not self.alias
        if self.is_nameless and node["type"] == "SUBQUERY":  # so that our questions can tell its columns from others
            self.alias = node["alias"] = scope.query.new_alias()
        self.renamed: list[str] = node.get("column_name_alias") or []
        if self.path and not node.get("sample"):
            scope.query.stand_in(node, lambda: self.sniffed and self.sql)

    @cached_property
    def relation(self) -> str:
        """Its SQL without an alias."""
        if self.inner:
            return f"({self.inner.sql()})"
        if self.table and not self.node.get("at_clause"):
            return ".".join(map(identifier, tree.table_path(self.node)))
        if self.sniffed:
            return self.sniffed
        if self.path and not self.function:
            return literal(self.path)
        if self.owner:
            return f"({self._beside(self.owner)})"
        return self._written({**self.node, "alias": "", "column_name_alias": [], "sample": None})

    @cached_property
    def owner(self) -> Source | None:
        """For the unnest in `FROM t, unnest(items)`, the source whose lists it takes apart."""
        query, sources = self.scope.query, self.scope.sources
        if self.function != "unnest" or query.data.columns_of(f"FROM {self._written(self.node)}"):
            return None
        return next(
            (each for each in sources[: sources.index(self)] if query.data.columns_of(self._beside(each))), None
        )

    def _beside(self, owner: Source) -> str:
        return f"SELECT {identifier(self.alias)}.* FROM {owner.sql}, {self._written(self.node)}"

    def _written(self, node: tree.Node) -> str:
        return self.scope.query.sql(tree.select_node(source=node)).removeprefix("SELECT * FROM ")

    @cached_property
    def sniffed(self) -> str:
        """For a file of text, a call that need not sniff it again."""
        return self.scope.query.sniffed(self.path, self.function)

    @property
    def sql(self) -> str:
        """As it can stand after FROM."""
        return self.named(self.relation)

    def named(self, relation: str) -> str:
        if not self.alias:
            return relation
        columns = f"({', '.join(map(identifier, self.renamed))})" if self.renamed else ""
        return f"{relation} AS {identifier(self.alias)}{columns}"

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By their names in lower case. Empty where it cannot be read alone, as a lateral subquery."""
        stands_alone = self.node.get("defined_as") or len(self.scope.sources) == 1
        names = self.inner.plain_names if self.inner and stands_alone else []
        names = self.renamed + names[len(self.renamed) :] if names else list(self.types)
        return {name.lower(): Column(self, name) for name in names}

    @cached_property
    def passed_on(self) -> dict[str, Column]:
        """For those of its columns that merely hand on one of its query's: that one, whose type is the same."""
        inner = self.inner
        if (
            not inner
            or not inner.plain_names
            or self.renamed
            or any(join.node.get("using_columns") for join in inner.joins)
        ):
            return {}
        found = {(item.alias or item.name).lower(): item.column for item in inner.items if item.column}
        return inner.sources[0].columns | found if any(item.kind == "star" for item in inner.items) else found

    @cached_property
    def types(self) -> dict[str, str]:
        """The engine's types, by the names of the columns."""
        data = self.scope.query.data
        typed = self.scope.query.sniffed(self.path, self.function, is_run=False)
        if typed and (types := data.columns_of(f"FROM {self.named(typed)}")):
            return types
        if data.sees_schema or self.path:
            return data.columns_of(f"FROM {self.relation if not self.renamed else self.sql}")
        return data.listed_columns(self.table) if self.table and not self.renamed else {}


class Column(NamedTuple):
    source: Source
    name: str
    struct: Column | None = None  # of which it is a field

    @property
    def type(self) -> str:
        """Empty if the engine does not say."""
        source = self.source
        if not self.struct and (passed_on := source.passed_on.get(self.name.lower())):
            return passed_on.type
        if self.struct:
            return next(iter(source.scope.query.data.columns_of(f"SELECT {self.sql} FROM {source.sql}").values()), "")
        return next((kind for name, kind in source.types.items() if name.lower() == self.name.lower()), "")

    @property
    def sql(self) -> str:
        before = self.struct.sql if self.struct else self.source.alias and identifier(self.source.alias)
        return f"{before}.{identifier(self.name)}" if before else identifier(self.name)

    @property
    def text(self) -> str:
        return (f"{self.struct.text}." if self.struct else "") + self.source.scope.query.spelled(self.name)

    @property
    def qualified(self) -> str:
        """Its text, after the name of its source."""
        source = self.source
        return self.text if source.is_nameless else f"{source.scope.query.spelled(source.alias)}.{self.text}"

    def field(self, name: str) -> Column | None:
        field = Column(self.source, name.lower(), self)
        return field if self.type.startswith("STRUCT") and field.type else None


class Join:
    def __init__(self, node: tree.Node, left: list[Source], right: list[Source], on: list[Expression]) -> None:
        self.node = node
        self.left = left
        self.right = right
        self.on = on  # the terms of its AND
        self.kind: str = node["join_type"]  # INNER, LEFT, RIGHT, FULL, SEMI or ANTI
        self.method: str = node["ref_type"]  # REGULAR, NATURAL, CROSS, ASOF or POSITIONAL


class Scope:
    def __init__(self, node: tree.Node, query: Writer, outer: Scope | None, reader: Source | None) -> None:
        self.node = node
        self.query = query
        self.outer = outer  # the query around it, whose columns it can name
        self.reader = reader  # what it is in the FROM of another
        self.expressions: list[Expression] = []  # all of them, with their parts
        self.sources: list[Source] = []
        self.joins: list[Join] = []
        is_set_operation = node["type"] == "SET_OPERATION_NODE"
        self.branches = [Scope(each, query, outer, None) for each in tree.branches(node)] if is_set_operation else []
        if node.get("from_table", {"type": "EMPTY"})["type"] != "EMPTY":
            self._add_sources(node["from_table"])
        self.items = self._add(node.get("select_list"))
        self.aliases = {item.alias.lower(): item for item in self.items if item.alias}
        self.where = self._add_terms(node.get("where_clause"))
        self._groups = self._add(node.get("group_expressions"))
        self.having = self._add_terms(node.get("having")) + self._add_terms(node.get("qualify"))
        self.modifiers = {each["type"].removesuffix("_MODIFIER"): each for each in node.get("modifiers") or ()}
        self.orders = self._add(self.modifiers.get("ORDER"))
        self.distinct_on = self._add(self.modifiers.get("DISTINCT"))

    def walk(self) -> Iterator[Scope]:
        """Yield it and every scope inside it."""
        waiting = [self]
        while waiting:
            scope = waiting.pop()
            yield scope
            inner = [each.inner for each in scope.sources] + [each.subquery for each in scope.expressions]
            waiting += reversed([*scope.branches, *filter(None, inner)])

    def _add(self, nodes: object) -> list[Expression]:
        added = [Expression(node, self) for node in tree.expressions_in(nodes)]
        self.expressions += [part for expression in added for part in expression.walk()]
        return added

    def _add_terms(self, node: tree.Node | None) -> list[Expression]:
        return [term for condition in self._add(node) for term in condition.terms("and")]

    def _add_sources(self, node: tree.Node) -> list[Source]:
        if node["type"] != "JOIN":
            self.sources.append(Source(node, self))
            return self.sources[-1:]
        left, right = self._add_sources(node["left"]), self._add_sources(node["right"])
        self.joins.append(Join(node, left, right, self._add_terms(node.get("condition"))))
        return left + right

    def find(self, path: list[str]) -> Column | None:
        """The column or field of this name, here or further out. Of two that USING merges, the first."""
        if column := self._column(path):
            return column
        struct = self.find(path[:-1]) if len(path) > 1 else None
        return struct.field(path[-1]) if struct else None

    def _column(self, path: list[str]) -> Column | None:
        name = path[-1].lower()
        candidates = [source for source in self.sources if len(path) == 1 or source.alias.lower() == path[-2].lower()]
        for source in candidates:
            if name in source.columns:
                return source.columns[name]
        is_certain = all(source.columns for source in candidates)
        return self.outer._column(path) if self.outer and is_certain else None

    def lacks(self, name: str) -> bool:
        """Whether it is certain that none of its own sources has this column."""
        return all(source.columns and name.lower() not in source.columns for source in self.sources)

    def meant_by(self, key: Expression) -> Expression:
        """What a key of ORDER BY or GROUP BY stands for: it may give the alias or the position of an item."""
        if key.kind == "constant" and not key.is_string and (key.value or "").isdecimal():
            before = self.items[: int(key.value or 0)]
            if before and all(item.kind != "star" for item in before):
                return before[-1]
        if key in self.orders and len(key.path) == 1:
            return self.aliases.get(key.name.lower(), key)
        return key.aliased or key

    @cached_property
    def plain_names(self) -> list[str]:
        """The names of its columns, where its text shows them. That spares a question for each view of a chain."""
        names: list[str] = []
        for item in self.items:
            if item.kind == "star" and len(self.sources) == 1 and tree.is_bare_star(item.node):
                names += [column.name for column in self.sources[0].columns.values()] or [""]
            elif item.unnests or any(part.kind == "star" for part in item.walk()):
                return []
            else:
                names.append(item.alias or (item.name if item.kind == "column" else ""))
        return names if all(names) and len(set(map(str.lower, names))) == len(names) else []

    @cached_property
    def groups(self) -> list[Expression]:
        if self.node.get("aggregate_handling") == "FORCE_AGGREGATES":
            return [item for item in self.items if item.is_per_row and not item.is_fixed and not item.uses_aggregate]
        return [self.meant_by(key) for key in self._groups]

    @cached_property
    def aggregates(self) -> list[Expression]:
        return [expression for expression in self.expressions if expression.is_aggregate]

    @property
    def is_grouped(self) -> bool:
        return bool(self.aggregates or self.groups)

    @property
    def passes_rows(self) -> bool:
        """Whether each row that meets its WHERE comes out as one row."""
        reduces = self.is_grouped or self.having or self.node.get("sample") or self.modifiers.keys() - {"ORDER"}
        return not reduces and not self.branches

    @cached_property
    def feeds_the_answer(self) -> bool:
        """Whether the whole query finds nothing if this one does."""
        if not self.reader:
            return self.node is self.query.node
        around = self.reader.scope
        return around.feeds_the_answer and all(join.kind == "INNER" for join in around.joins)

    @property
    def conditions(self) -> list[Expression]:
        """Those that every one of its rows meets."""
        return self.where + [term for join in self.joins if join.kind == "INNER" for term in join.on]

    def count_in(self, clause: str) -> int | None:
        """The number after `limit` or `offset`; 0 without one, and None if it is no plain number."""
        node = self.modifiers.get("LIMIT", {}).get(clause)
        if not node:
            return 0
        is_plain = node["class"] == "CONSTANT" and self.modifiers["LIMIT"].get("limit_type", "ROW_COUNT") == "ROW_COUNT"
        value = (tree.constant(node)[0] or "") if is_plain else ""
        return int(value) if value.isdecimal() else None

    def sql(self, changes: Changes | None = None) -> str:
        return self.query.sql(self.node, changes)

    def selecting(self, added: Iterable[str], **fields: object) -> str:
        """Return its SQL with more items, named `added_0` and so on, and with other fields of its node."""
        items = [tree.raw_node(sql, f"added_{at}") for at, sql in enumerate(added)]
        return self.sql({self: {"select_list": [*self.node["select_list"], *items], **fields}})

    def rows(self, without: Iterable[Expression] = (), changes: Changes | None = None) -> str:
        """`FROM … WHERE …`, to which more can be added with AND. Conditions on an outer query are left out."""
        edits: dict[object, str | tree.Node] = dict(changes or {})
        for condition in self.where:
            edits.update(condition.written_out)
            if self.outer and any(source and source.scope is not self for source in condition.sources):
                edits[condition] = "true"
        edits.update(dict.fromkeys(without, "true"))
        node = tree.select_node(source=self.node.get("from_table"), where=self.node.get("where_clause"))
        return self.query.sql(node, edits).removeprefix("SELECT * ") + ("" if self.where else " WHERE true")
