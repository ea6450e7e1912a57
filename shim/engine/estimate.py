"""How many rows a statement will read and return, by its plan."""

from __future__ import annotations

from shim.engine.facts import UNBOUNDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.render.plans import Node
    from shim.sql.statement import Statement

# With this many rows to a group, the number of groups comes from the keys' statistics, and not from that of the rows.
FEW_GROUPS = 10
FEW_ROWS = 100_000
_READ_ALL = ("UNGROUPED_AGGREGATE", "ORDER_BY", "TOP_N", "WINDOW", "CROSS_PRODUCT")
_KEEP_THE_COUNT = ("PROJECTION", "ORDER_BY", "WINDOW", "STREAMING_WINDOW", "UNION", "CROSS_PRODUCT")


def sources(plan: Node) -> list[tuple[str, int]]:
    """Each scan's table or function with its rows, the largest first."""
    return sorted(_scans(plan), key=lambda scan: -scan[1])


def _scans(node: Node) -> Iterator[tuple[str, int]]:
    name = node.details.get("Table") or node.details.get("Function", "").lower()
    if name and node.estimate is not None:
        yield name.rpartition(".")[2].strip('"'), node.estimate
    for child in node.children[1:] if _fetches_by_rowid(node) else node.children:
        yield from _scans(child)


def rows_returned(plan: Node, statement: Statement) -> int:
    """The physical plan leaves out a LIMIT's own estimate, so the text supplies it."""
    return int(min(_rows(plan), limit_of(statement)))


def known_rows_returned(plan: Node, statement: Statement) -> int | None:
    """Where they follow from the sizes of the sources: after a filter, a join or a group they are a guess.

    None also for one row, which the query itself shows.
    """
    rows = rows_returned(plan, statement)
    return rows if statement.is_query and rows > 1 and _is_counted(plan, _has_plain_limit(statement)) else None


def reads_only_its_limit(plan: Node, statement: Statement) -> bool:
    """As `FROM t LIMIT 5` does, however large the table is."""
    is_few = statement.is_query and _has_plain_limit(statement) and limit_of(statement) <= FEW_ROWS
    return is_few and _is_counted(plan, True) and not any(node.name in _READ_ALL for _, node in plan.walk())


def _has_plain_limit(statement: Statement) -> bool:
    return statement.words.count("limit") == 1 and not statement.has("offset") and limit_of(statement) < UNBOUNDED


def _is_counted(node: Node, knows_limit: bool) -> bool:
    if node.name == "UNGROUPED_AGGREGATE":
        return True
    if _fetches_by_rowid(node):
        return _is_counted(node.children[1], knows_limit)
    if not node.children:
        return not node.details.get("Filters") or node.details["Filters"].startswith("optional:")
    keeps_count = node.name in _KEEP_THE_COUNT or (knows_limit and node.name in ("LIMIT", "STREAMING_LIMIT", "TOP_N"))
    return keeps_count and all(_is_counted(child, knows_limit) for child in node.children)


def most_rows_returned(plan: Node, statement: Statement) -> float:
    """Without trust in the estimates of filters and joins, which can be too low by any factor."""
    return min(_most_rows(plan), limit_of(statement))


def limit_of(statement: Statement) -> float:
    ending = statement.words[-4:-2] if statement.words[-2:-1] == ["offset"] else statement.words[-2:]
    return int(ending[1]) if ending[:1] == ["limit"] and ending[-1].isdecimal() else UNBOUNDED


def _most_rows(node: Node) -> float:
    if node.name == "UNGROUPED_AGGREGATE" or not (node.children or node.details.get("Filters")):
        return _rows(node)
    if (limit := node.details.get("Top") or node.details.get("Limit") or "").isdecimal():
        return min(int(limit), _most_rows(node.children[0]))
    if node.name.endswith("GROUP_BY") and _rows(node) * FEW_GROUPS <= _rows(node.children[0]):
        return _rows(node)
    if (
        node.name in ("PROJECTION", "ORDER_BY", "CTE", "FILTER")
        or node.name.endswith("GROUP_BY")
        or _fetches_by_rowid(node)
    ):
        return _most_rows(node.children[-1])
    return UNBOUNDED


def _rows(node: Node) -> int:
    if node.name == "UNGROUPED_AGGREGATE":
        return 1
    if (limit := node.details.get("Top") or node.details.get("Limit") or "").isdecimal():
        return min(int(limit), _rows(node.children[0]))
    if _fetches_by_rowid(node):
        return _rows(node.children[1])
    if node.name in ("PROJECTION", "ORDER_BY", "CTE") and node.children:
        return _rows(node.children[-1])
    if node.estimate:
        return node.estimate
    below = [_rows(child) for child in node.children]
    if node.name == "CROSS_PRODUCT":
        return below[0] * below[1]
    return sum(below)


def _fetches_by_rowid(node: Node) -> bool:
    """The planner finds the rows of a small LIMIT first, and joins back for their other columns."""
    return node.details.get("Join Type") == "SEMI" and node.details.get("Conditions") == "rowid = rowid"
