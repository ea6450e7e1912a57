"""An UPDATE … FROM or a MERGE finds several partners for a row, and takes the values of any one of them.

Mistake: UPDATE books SET price = km FROM loans WHERE book = book_id
Mend: UPDATE books SET price = km FROM (SELECT book, max(km) AS km FROM loans GROUP BY book) WHERE book = book_id
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.links import links_in
from shim.sql.tokens import identifier
from shim.values.showing import counted, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    scope, verb = exam.query.root, exam.facts.runs.write_verb
    if verb not in ("update", "merge") or len(scope.sources) < 2:
        return
    target, *others = scope.sources
    values = [item for item in scope.items if item.is_per_row and not item.sources.isdisjoint(others)]
    if not values or "rowid" in target.columns or exam.facts.has("random"):
        return
    keys = [link.own for link in links_in(scope) if link.partner is target]
    if len(others) == 1 and exam.joins.is_unique(others[0], keys):
        return
    different = f"count(DISTINCT hash({', '.join(value.sql for value in values)}))"
    row_id = f"{identifier(target.alias)}.rowid"
    partners = f"SELECT {different} AS n {scope.rows()} AND {row_id} IS NOT NULL GROUP BY {row_id}"
    if row := exam.data.row(f"SELECT count(*), max(n) FROM ({partners}) WHERE n > 1 HAVING count(*) > 0"):
        names = some([other.name for other in others if any(other in value.sources for value in values)], 2)
        fact = f"{names} offers up to {row[1]} different values for {counted(row[0])} of {target.name}"
        yield exam.finding(
            f"{fact}, and {verb.upper()} takes any one of them; reduce {names} to one row for each first"
        )
