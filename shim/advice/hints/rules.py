"""Which hints are looked for, and in which order. The first whose fix holds wins, so the particular ones come first.

Each file lists its `RULES`: functions from a `Case` to fixes. A fix without SQL states a fact, and is not tried.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from shim.advice.error_case import Case
from shim.advice.error_trial import MISMATCH, tried
from shim.advice.finding import Finding, Fix, Rule

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.subject import Context, Subject
    from shim.base.failure import Failure
    from shim.sql.statement import Statement

MOST_REPEATS = 3
# Each file, and what the error's kind and message must hold for it to be loaded.
_FOR_TEXT = {
    "calling": "^Parser",
    "quoting": "",
    "grouping": r"GROUP BY|aggregate|same number of result|'(min|max)\(|\[\]|MIN/MAX",
    "dialect": '^(Parser|Binder|Catalog)|not recognized|not handled|format: "now"',
    "readers": "^(IO|Invalid Input|Not implemented)|Table Function|option|parameter|read_|No extension|[Ff]ile",
}
# These can also mend what another rule has written: `to_date(x)` becomes a cast, and the cast then gets x's layout.
_FOR_VALUES = {
    "nested": "^(Conversion|Invalid Input|Binder(?!: Referenced column))",
    "casts": "^(Conversion|Invalid Input|Out of Range)|format specifier",
    "operands": f"^Conversion|{MISMATCH}",
}
# These come after the rules for files, which may find a missing column in a later file.
_FOR_NAMES = {
    "tables": "^(Catalog|Binder)(?!: (Referenced|Scalar Function))|^IO",
    "columns": "^(Parser|Binder|Catalog)",
    "slips": "^Parser",
    "remarks": "",
}


class _Repeats:
    """A generated script can make one mistake in every statement, and a hint takes far longer than an error."""

    def __init__(self, context: Context) -> None:
        self._counts: Counter[str] = Counter()

    def is_one_too_many(self, statement: Statement, failure: Failure) -> bool:
        values = r"\d+|'[^']*'" if statement.write_verb else r"\d+"
        shape = f"{failure.kind} {re.sub(values, '', statement.text)}"
        self._counts[shape] += 1
        return self._counts[shape] > MOST_REPEATS


def for_error(subject: Subject) -> list[Rule]:
    assert subject.failure
    if subject.context.once(_Repeats).is_one_too_many(subject.statement, subject.failure):
        return []
    files = _cued(_FOR_TEXT | _FOR_VALUES | _FOR_NAMES, subject.failure)
    return [Rule(file, partial(_findings, file), _trial, goes_first=file not in _FOR_NAMES) for file in files]


def _cued(cues: dict[str, str], failure: Failure) -> list[str]:
    return [file for file, cue in cues.items() if re.search(cue, f"{failure.kind}: {failure.message}")]


def _findings(file: str, subject: Subject) -> Iterator[Finding]:
    for name, fix in _fixes(file, subject.once(Case)):
        yield Finding("", [fix], name=name)


def _fixes(file: str, case: Case) -> Iterator[tuple[str, Fix]]:
    module = f"shim.advice.hints.{file}"
    __import__(module)
    for rule in sys.modules[module].RULES:
        for fix in rule(case):
            yield rule.__name__, fix


def _mends(case: Case) -> Iterator[Fix]:
    return (fix for file in _cued(_FOR_VALUES, case.failure) for _, fix in _fixes(file, case))


def _trial(subject: Subject, fix: Fix) -> Fix | None:
    return tried(subject.once(Case), fix, _mends)
