"""One expression of a query, in the same form on every version."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from shim.advice.checks.model import tree
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.model.scope import Scope
    from shim.advice.checks.model.source import Column, Source

    Comparison = tuple["Expression", str, list["Expression"]]

AGGREGATES = frozenset(
    """any_value approx_count_distinct approx_quantile arbitrary arg_max arg_min argmax argmin array_agg avg bit_and
    bit_or bool_and bool_or corr count count_if count_star countif covar_pop covar_samp entropy favg first fsum geomean
    group_concat histogram kurtosis last list listagg mad max max_by mean median min min_by mode product quantile
    quantile_cont quantile_disc regr_intercept regr_r2 regr_slope skewness stddev stddev_pop stddev_samp string_agg sum
    var_pop var_samp variance weighted_avg""".split()
)
MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_KINDS = {
    "COLUMN_REF": "column",
    "VALUE_CONSTANT": "constant",
    "OPERATOR_CAST": "cast",
    "FUNCTION": "call",
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_BETWEEN": "between",
    "COMPARE_IN": "in",
    "COMPARE_NOT_IN": "not in",
    "CONJUNCTION_AND": "and",
    "CONJUNCTION_OR": "or",
    "OPERATOR_NOT": "not",
    "OPERATOR_IS_NULL": "is null",
    "OPERATOR_IS_NOT_NULL": "is not null",
    "OPERATOR_COALESCE": "coalesce",
    "CASE_EXPR": "case",
}
_CLOCKS = ("current_date", "current_timestamp", "localtimestamp")  # which the tree gives as columns
_INTERVALS = ("to_years", "to_months", "to_weeks", "to_days", "to_hours", "to_minutes", "to_seconds")
_OPERANDS = ("child", "left", "right", "input", "lower", "upper", "case_checks", "else_expr")


def _kind_of(node: tree.Node) -> str:
    if node["class"] == "SUBQUERY" and node["subquery_type"] == "ANY" and node["comparison_type"] == "COMPARE_EQUAL":
        return "in"
    if len(node.get("column_names", ())) == 1 and node["column_names"][0].lower() in _CLOCKS:
        return "clock"
    return _KINDS.get(node["type"]) or str(node["class"]).lower()


class Expression:
    """`kind` is a value of _KINDS, or the engine's class in lower case, such as `window`, `subquery` or `star`."""

    def __init__(self, node: tree.Node, scope: Scope, parent: Expression | None = None) -> None:
        self.node = node
        self.scope = scope
        self.parent = parent
        self.alias: str = node.get("alias") or ""
        self.kind = _kind_of(node)
        if self.kind == "not" and _kind_of(node["children"][0]) == "in":
            self.kind, node = "not in", node["children"][0]
        self.path: list[str] = node.get("column_names", [])
        self.name: str = self.path[-1] if self.path else node.get("function_name", "").lower()
        if self.kind == "cast":
            self.name = tree.cast_type(node)
        self.value, self.is_string = tree.constant(node) if self.kind == "constant" else (None, False)
        self.is_distinct = bool(node.get("distinct"))
        self.is_aggregate = self.kind == "call" and self.name in AGGREGATES
        self.subquery = scope.nested(node["subquery"]["node"]) if node["class"] == "SUBQUERY" else None
        # A CASE has WHEN and THEN in turn, and then ELSE. A lambda has none: its names are not columns.
        operands = tree.arguments(node) or tree.expressions_in([node.get(key) for key in _OPERANDS])
        self.operands: list[Expression] = [Expression(each, scope, self) for each in operands]
        condition = node.get("filter") or node.get("filter_expr")
        self.filter: Expression | None = Expression(condition, scope, self) if condition else None
        orders = node.get("orders") or (node.get("order_bys") or {}).get("orders") or ()
        self.orders: list[Expression] = [Expression(order["expression"], scope, self) for order in orders]
        self.partitions: list[Expression] = [Expression(each, scope, self) for each in node.get("partitions") or ()]

    def walk(self) -> Iterator[Expression]:
        """It and all its parts, but for those of subqueries."""
        yield self
        for part in (*self.operands, *self.orders, *self.partitions, *([self.filter] if self.filter else ())):
            yield from part.walk()

    def ancestors(self) -> Iterator[Expression]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def terms(self, kind: str) -> list[Expression]:
        """The parts of a chain of `and` or of `or`."""
        return [term for operand in self.operands for term in operand.terms(kind)] if self.kind == kind else [self]

    def calls(self, *names: str) -> bool:
        return self.kind == "call" and self.name in names

    @property
    def is_null(self) -> bool:
        return self.kind == "constant" and self.value is None

    @cached_property
    def references(self) -> list[Expression]:
        return [part for part in self.walk() if part.kind == "column"]

    @property
    def is_fixed(self) -> bool:
        """Whether it has the same value in every row."""
        return self.is_per_row and not self.references and all(part.kind != "star" for part in self.walk())

    @property
    def is_per_row(self) -> bool:
        """Whether one row is enough to work it out."""
        return not any(part.is_aggregate or part.subquery or part.kind == "window" for part in self.walk())

    @property
    def has_aggregate(self) -> bool:
        return any(part.is_aggregate for part in self.walk())

    @property
    def unnests(self) -> bool:
        is_named = any(each.aliased and each.aliased.unnests for each in self.references)
        return is_named or any(part.calls("unnest", "unlist") for part in self.walk())

    @cached_property
    def comparison(self) -> Comparison | None:
        """`x < 5` and `5 > x` both as (x, "<", [5]); also IN and BETWEEN. None unless the other operands are fixed."""
        if self.subquery or not (self.kind in MIRRORED or self.kind in ("in", "not in", "between")):
            return None
        subject, *others = self.operands
        kind = self.kind
        if kind in MIRRORED and subject.is_fixed:
            subject, kind, others = others[0], MIRRORED[kind], [subject]
        return (subject, kind, others) if not subject.is_fixed and all(each.is_fixed for each in others) else None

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
        node = tree.select_node({**self.node, "alias": ""})
        return self.scope.query.sql(node, self.written_out).removeprefix("SELECT ")

    @property
    def written_out(self) -> dict[object, str]:
        """The changes that put items of the SELECT in place of their aliases."""
        return {each: each.aliased.sql for each in self.references if each.aliased}

    @cached_property
    def text(self) -> str:
        """For a note: as near to what was typed as the tree allows."""
        if self.kind == "column":
            return ".".join(map(self.scope.query.spelled, self.path))
        if self.kind == "clock":
            return self.name
        if self.calls(*_INTERVALS) and (count := list(self.walk())[-1]).kind == "constant":
            return f"INTERVAL {count.value} {self.name[3:-1].upper()}"
        if self.kind == "constant" and not self.is_string:
            return self.value or "NULL"
        if self.kind == "cast" and self.operands[0].is_string:
            return self.operands[0].text
        if self.kind == "cast" and not self.node["try_cast"]:
            return f"{self.operands[0].term}::{self.name}"
        if self.kind == "call" and self.node["is_operator"] and len(self.operands) == 2:
            return f" {self.name} ".join(operand.term for operand in self.operands)
        if self.kind in ("call", "window") and re.fullmatch(r"\w+", self.name):
            listed = "DISTINCT " * self.is_distinct + ", ".join(operand.text for operand in self.operands)
            return "count(*)" if self.name == "count_star" else f"{self.name}({listed})"
        return self.sql

    @property
    def term(self) -> str:
        """Its text, in brackets where an operator beside it needs them."""
        return f"({self.text})" if self.node.get("is_operator") else self.text
