"""The shape of one expression, in the same form on every version."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from shim.query import tree

if TYPE_CHECKING:
    from collections.abc import Iterator

    from typing_extensions import Self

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
    "ARRAY_EXTRACT": "subscript",
    "OPERATOR_TRY": "try",
}
_CLOCKS = ("current_date", "current_timestamp", "localtimestamp")  # which the tree gives as columns
_DATE_FIELDS = ("second", "minute", "hour", "day", "week", "weekofyear", "month", "year", "isoyear")
_OPERANDS = ("child", "left", "right", "input", "lower", "upper", "case_checks", "else_expr")


def _kind_of(node: tree.Node) -> str:
    if node["class"] == "SUBQUERY" and node["subquery_type"] == "ANY" and node["comparison_type"] == "COMPARE_EQUAL":
        return "in"
    if len(node.get("column_names", ())) == 1 and node["column_names"][0].lower() in _CLOCKS:
        return "clock"
    if node["class"] == "LAMBDA" and node["expr"]["class"] == "CONSTANT" and tree.constant(node["expr"])[1]:
        return "call"  # JSON's `->`
    return _KINDS.get(node["type"]) or str(node["class"]).lower()


class Syntax:
    """`kind` is a value of _KINDS, or the engine's class in lower case, such as `window`, `subquery` or `star`."""

    def __init__(self, node: tree.Node, parent: Self | None) -> None:
        self.node = node
        self.parent: Self | None = parent
        self.alias: str = node.get("alias") or ""
        self.kind = _kind_of(node)
        if self.kind == "not" and _kind_of(node["children"][0]) == "in":
            self.kind, node = "not in", node["children"][0]
        self.path: list[str] = node.get("column_names", [])
        self.name: str = self.path[-1] if self.path else node.get("function_name", "").lower()
        is_arrow = self.kind == "call" and node["class"] == "LAMBDA"
        if is_arrow:
            self.name = "->"
        if self.kind == "cast":
            self.name = tree.cast_type(node)
        self.value, self.is_string = tree.constant(node) if self.kind == "constant" else (None, False)
        self.is_distinct = bool(node.get("distinct"))
        self.is_aggregate = self.kind == "call" and self.name in AGGREGATES
        self.subquery_node: tree.Node | None = node["subquery"]["node"] if node["class"] == "SUBQUERY" else None
        # A CASE has WHEN and THEN in turn, and then ELSE. A lambda has none: its names are not columns.
        keys = ("lhs", "expr") if is_arrow else _OPERANDS
        operands = tree.arguments(node) or tree.expressions_in([node.get(key) for key in keys])
        self.operands: list[Self] = [self._part(each) for each in operands]
        condition = node.get("filter") or node.get("filter_expr")
        self.filter: Self | None = self._part(condition) if condition else None
        orders = node.get("orders") or (node.get("order_bys") or {}).get("orders") or ()
        self.orders: list[Self] = [self._part(order["expression"]) for order in orders]
        self.partitions: list[Self] = [self._part(each) for each in node.get("partitions") or ()]

    def _part(self, node: tree.Node) -> Self:
        return type(self)(node, self)

    def walk(self) -> Iterator[Self]:
        """Yield it and all its parts, but for those of subqueries."""
        waiting = [self]
        while waiting:
            part = waiting.pop()
            yield part
            waiting += reversed([*part.operands, *part.orders, *part.partitions, *filter(None, [part.filter])])

    @cached_property
    def last_part(self) -> Self:
        return list(self.walk())[-1]

    def ancestors(self) -> Iterator[Self]:
        above = self.parent
        while above:
            yield above
            above = above.parent

    def terms(self, kind: str) -> list[Self]:
        """Return the parts of a chain of `and` or of `or`."""
        return [term for operand in self.operands for term in operand.terms(kind)] if self.kind == kind else [self]

    def calls(self, *names: str) -> bool:
        return self.kind == "call" and self.name in names

    @property
    def is_null(self) -> bool:
        return self.kind == "constant" and self.value is None

    @cached_property
    def references(self) -> list[Self]:
        return [part for part in self.walk() if part.kind == "column"]

    @cached_property
    def is_fixed(self) -> bool:
        """Whether it has the same value in every row."""
        return self.is_per_row and not self.references and all(part.kind != "star" for part in self.walk())

    @cached_property
    def is_per_row(self) -> bool:
        """Whether one row is enough to work it out."""
        return not any(part.is_aggregate or part.subquery_node or part.kind == "window" for part in self.walk())

    @property
    def has_aggregate(self) -> bool:
        return any(part.is_aggregate for part in self.walk())

    @property
    def date_field(self) -> tuple[str, Self] | None:
        """`year(x)` and `extract(year FROM x)` are both ("year", x)."""
        if self.calls("date_part", "datepart") and len(self.operands) == 2 and self.operands[0].is_string:
            return (self.operands[0].value or "").lower().removesuffix("s"), self.operands[1]
        return (self.name, self.operands[0]) if self.calls(*_DATE_FIELDS) and len(self.operands) == 1 else None

    @cached_property
    def comparison(self) -> tuple[Self, str, list[Self]] | None:
        """`x < 5` and `5 > x` are both (x, "<", [5]); so too IN and BETWEEN. The other operands must be fixed."""
        if self.subquery_node or not (self.kind in MIRRORED or self.kind in ("in", "not in", "between")):
            return None
        subject, *others = self.operands
        kind = self.kind
        if kind in MIRRORED and subject.is_fixed:
            subject, kind, others = others[0], MIRRORED[kind], [subject]
        return (subject, kind, others) if not subject.is_fixed and all(each.is_fixed for each in others) else None
