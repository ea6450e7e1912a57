"""An index or a JSON path gives NULL in every row.

Mistake: SELECT string_split(title, 'a')[0] FROM books
Mend: SELECT string_split(title, 'a')[1] FROM books
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.query.lineage import stored
from shim.sql.tokens import literal
from shim.values.discretion import may_be_secret
from shim.values.near_names import listed, only_slip
from shim.values.showing import shown, shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression

FIRST_ROWS = 10_000
MOST_KEYS = 200
_BY_PATH = "-> ->> json_extract json_extract_string json_value json_extract_path json_extract_path_text".split()


def check(exam: Exam) -> Iterator[Finding]:
    takings = [each for each in exam.expressions("subscript", "call") if len(each.operands) == 2]
    zeros = [each for each in takings if _takes_item_zero(each)]
    if zeros and zeros[0].operands[0].type.endswith("]"):
        # Whoever starts at 0 counts the other items from there too.
        alike = [each.operands[1] for each in takings if each.operands[0].text == zeros[0].operands[0].text]
        changes = {index: str(int(index.value or 0) + 1) for index in alike if (index.value or "").isdecimal()}
        mend = f"{zeros[0].operands[0].term}[1]"
        yield exam.finding(f"lists count from 1, so {zeros[0].text} is NULL in every row", mend, changes, about=zeros)
    for call in exam.calls("split_part"):
        if call.operands[-1].value == "0":
            yield exam.finding("split_part counts from 1, so part 0 is always empty", "1", {call.operands[-1]: "1"})
    for taking in reversed(takings):  # the inner steps of a path first
        if taking.operands[1].is_string and (taking.kind == "subscript" or taking.calls(*_BY_PATH)):
            yield from _absent_key(exam, taking, takings)


def _takes_item_zero(taking: Expression) -> bool:
    index = taking.operands[1]
    return (taking.kind == "subscript" or taking.calls("list_extract")) and index.value == "0" and not index.is_string


def _absent_key(exam: Exam, taking: Expression, takings: list[Expression]) -> Iterator[Finding]:
    whole, path = taking.operands
    has_fallback = any(each.kind in ("is null", "is not null") for each in taking.ancestors())
    home, taken = stored(whole), stored(taking)
    if has_fallback or not home or not taken or not whole.type.startswith(("JSON", "VARCHAR", "MAP")):
        return
    if not exam.data.has_none(f"FROM {taken.values} WHERE v IS NOT NULL"):
        return
    typed = path.value or ""
    steps = list(re.finditer(r"(?<=[./])[^./\[\]\"*]+", typed)) if typed[:1] in "$/" else list(re.finditer(".+", typed))
    for step in steps:
        above = typed[: max(step.start() - 1, 0)] or "$"
        objects = f"FROM (FROM {home.values} WHERE v IS NOT NULL LIMIT {FIRST_ROWS})"
        found = exam.data.ask(f"SELECT DISTINCT unnest(json_keys(v::JSON, {literal(above)})) {objects} ORDER BY 1")
        keys = [key for (key,) in found]
        if not keys or step[0] in keys:
            continue
        fact = f"{taking.text} is NULL in every row, as there is no key {shown(step[0])}"
        if near := only_slip(step[0], keys):
            mended = typed[: step.start()] + near + typed[step.end() :]
            alike = [each.operands[1] for each in takings if each.operands[1].value == typed]
            yield exam.finding(fact, shown(mended), dict.fromkeys(alike, literal(mended)), about=[taking])
        else:
            names = [shown_name(key) for key in keys[:MOST_KEYS] if not may_be_secret(key)]
            yield exam.finding(f"{fact}; the keys are {listed(names, step[0])}" if names else fact, about=[taking])
        return
