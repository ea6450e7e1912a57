"""Query plans, one line an operator, and the estimate line."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

NAMED_SHARE = 0.25  # of the rows read
MISESTIMATE_FACTOR = 10
MOST_MISESTIMATES = 3
# These only carry the profile itself.
_SCAFFOLDING = ("RESULT_COLLECTOR", "EXPLAIN_ANALYZE")
_USUAL = {"Type": "Sequential Scan", "Join Type": "INNER"}
_JOIN_FILTERS = "Dynamic Filters"


class Node:
    def __init__(
        self,
        name: str,
        details: dict[str, str],
        children: list[Node],
        *,
        estimate: int | None = None,
        rows: int | None = None,
        seconds: float = 0,
    ) -> None:
        self.name = name
        self.details = details
        self.children = children
        self.estimate = estimate
        self.rows = rows
        self.seconds = seconds

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Node]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)

    @property
    def title(self) -> str:
        source = self.details.get("Table") or self.details.get("Function") or ""
        return f"{self.name} {source.rpartition('.')[2]}".strip()


class Profile:
    def __init__(self, roots: list[Node], seconds: float, bytes_read: int) -> None:
        self.roots = roots
        self.seconds = seconds
        self.bytes_read = bytes_read


def compact_plan(root: Node) -> str:
    return "".join(f"{'  ' * depth}{_line(node)}\n" for depth, node in root.walk())


def _line(node: Node) -> str:
    figures = [f"{name}={count}" for name, count in (("est", node.estimate), ("rows", node.rows)) if count is not None]
    if round(node.seconds, 2):
        figures.append(f"time={node.seconds:.2f}s")
    details = "; ".join(f"{key}: {', '.join(value.splitlines())}" for key, value in node.details.items() if value)
    return " ".join(filter(None, [node.name, f"({', '.join(figures)})" if figures else "", details]))


def compact_profile(profile: Profile) -> str:
    roots = [node for root in profile.roots for node in _essentials(root)]
    nodes = [node for root in roots for _, node in root.walk()]
    figures = [f"time={profile.seconds:.4f}s"] if profile.seconds else []
    if profile.bytes_read:
        figures.append(f"read={_size(profile.bytes_read)}")
    heading = f"QUERY ({', '.join(figures)})" if figures else "QUERY"
    return f"{heading}\n{''.join(map(compact_plan, roots))}{_findings(nodes)}"


def _essentials(node: Node) -> list[Node]:
    """Without the operators and details that are the engine's own housekeeping."""
    node.children = [kept for child in node.children for kept in _essentials(child)]
    details = node.details
    if node.children and node.name in (*_SCAFFOLDING, "PROJECTION") and not round(node.seconds, 2):
        return node.children
    for key, usual in _USUAL.items():
        if details.get(key) == usual:
            del details[key]
    if node.name != "PROJECTION" or not round(node.seconds, 2):  # a scan's only repeat the query's columns
        details.pop("Projections", None)
    if re.fullmatch(r"[#\d,\s]+", details.get("Groups", "")):  # positions in a projection that is left out
        del details["Groups"]
    if _JOIN_FILTERS in details:
        columns = re.findall(r"(\w+) ?(?:[<>=]|IN\b)", details[_JOIN_FILTERS])
        details[_JOIN_FILTERS] = "on " + ", ".join(dict.fromkeys(columns)) if columns else details[_JOIN_FILTERS]
    return [node]


def _findings(nodes: list[Node]) -> str:
    if not nodes:
        return ""
    slowest = max(nodes, key=lambda node: node.seconds)
    share = slowest.seconds / (sum(node.seconds for node in nodes) or 1)
    text = f"slowest: {slowest.title} ({share:.0%} of operator time)"
    # A projection only repeats the estimate of the operator below it.
    wrong = [node for node in nodes if node.name != "PROJECTION" and _error_factor(node) >= MISESTIMATE_FACTOR]
    if wrong:
        worst = sorted(wrong, key=_error_factor, reverse=True)[:MOST_MISESTIMATES]
        text += "; estimate off: " + ", ".join(
            f"{node.title} (est={node.estimate}, rows={node.rows})" for node in worst
        )
        text += f", {len(wrong) - len(worst)} more" if len(wrong) > len(worst) else ""
    return text + "\n"


def _error_factor(node: Node) -> float:
    # The planner writes 0 where it has made no estimate, and cannot count on the filters that a join passes down.
    if not node.estimate or node.rows is None or (_JOIN_FILTERS in node.details and node.rows < node.estimate):
        return 1
    low, high = sorted([node.estimate, max(node.rows, 1)])
    return high / low


def _size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.0f} bytes" if unit == "bytes" else f"{int(count * 10) / 10} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def estimate_line(sources: list[tuple[str, int]], rows_returned: int | None) -> str:
    """Names the sources that make up the bulk. They come largest first."""
    total = sum(rows for _, rows in sources)
    by_name: dict[str, int] = {}
    for name, rows in sources:
        by_name[name] = by_name.get(name, 0) + rows
    large = [name for name, rows in by_name.items() if rows >= NAMED_SHARE * total] or list(by_name)[:1]
    line = f"estimate: ~{total} rows read ({', '.join(large)})"
    return line if rows_returned is None else f"{line}, ~{rows_returned} rows returned"
