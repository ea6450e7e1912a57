"""An unnest in a SELECT list repeats the rows whose other columns are then summed or averaged.

Mistake: SELECT sum(km) FROM (SELECT km, unnest([lent, returned]) AS seen FROM loans)
Mend: SELECT sum(km) FROM loans
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from shim.data.repeats import repeats_of
from shim.query.lineage import definition, path_of
from shim.query.scope import Expression

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.lineage import Step
    from shim.query.scope import Source


def check(exam: Exam) -> Iterator[Finding]:
    reported: set[Source] = set()
    for aggregate in exam.calls("sum", "avg", "mean", "median"):
        steps = [] if aggregate.is_distinct else _steps_to_unnest(aggregate)
        source = steps[-1].source if steps else None
        if source and source not in reported and (repeats := repeats_of(aggregate, None, steps, source)):
            reported.add(source)
            yield exam.finding(f"unnest {repeats}; aggregate before the unnest")


def _steps_to_unnest(aggregate: Expression) -> list[Step]:
    """Empty if there is none, if the values are a list's own items, or if a join may be what repeats them."""
    steps = list(path_of(aggregate))
    for depth, (outer, step) in enumerate(pairwise(steps), 2):
        values = (definition(column) for column in outer.columns)
        if (
            outer.scope.joins
            or step.scope.joins
            or any(isinstance(each, Expression) and each.unnests for each in values)
        ):
            return []
        if any(item.unnests for item in step.scope.items):
            return steps[:depth]
    return []
