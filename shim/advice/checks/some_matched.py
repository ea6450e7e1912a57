"""A string matches some of the rows that were meant. Others hold it in another case, or with spaces around it.

Mistake: SELECT count(*) FROM loans WHERE state = 'open'
Mend: SELECT count(*) FROM loans WHERE lower(trim(state)) = 'open'
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.stored_values import few_values
from shim.query.lineage import stored
from shim.sql.tokens import literal, unquote
from shim.values.showing import counted, shown, some

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.lineage import Stored
    from shim.query.scope import Comparison, Expression


MOST_TWINS = 3
MOST_MENDS = 2
MOST_WORDS = 8


def check(exam: Exam) -> Iterator[Finding]:
    by_subject: dict[Stored, dict[Expression, Comparison]] = {}
    for condition in exam.expressions("=", "<>", "in", "not in"):
        comparison = condition.comparison
        if not comparison or exam.is_explained(condition) or not all(each.is_string for each in comparison[2]):
            continue
        if comparison[0].type == "VARCHAR" and (home := stored(comparison[0])):
            by_subject.setdefault(home, {})[condition] = comparison
    for home, comparisons in by_subject.items():
        wanted = {each.value for _, _, strings in comparisons.values() for each in strings if each.value}
        if twins := _twins(exam, home, wanted):
            missing = {key: each for key, each in comparisons.items() if _misses(each, twins)} or comparisons
            first = next(iter(missing.values()))
            found = some([f"{shown(twin)} ({counted(count)})" for twin, count in twins.items()], MOST_TWINS)
            changes = {condition: _matching_twins(comparison) for condition, comparison in missing.items()}
            mends = list(dict.fromkeys(_mend(each, wanted, twins) for each in missing.values()))
            yield exam.finding(f"{first[0].text} also holds {found}", some(mends, MOST_MENDS), changes)


def _misses(comparison: Comparison, twins: Iterable[str]) -> bool:
    return not {_folded(each.value or "") for each in comparison[2]}.isdisjoint(map(_folded, twins))


def _twins(exam: Exam, home: Stored, wanted: set[str]) -> dict[str, int]:
    """Return the other spellings of these strings, with their numbers of rows."""
    folded = set(map(_folded, wanted)) - {""}
    if not folded:
        return {}
    # A twin that the statement names, as in SET, is known to its writer.
    named = {unquote(token) for token in exam.facts.runs.tokens if token[0] == "'"}
    known = wanted | {each for each in named if _folded(each) in folded}
    rows = few_values(exam.data, home)
    if rows is None:
        # A search for one word spares most rows the slower test, which `n > 0` keeps until after the grouping.
        words = sorted({max(each.split(), key=len) for each in folded})
        has_word = " OR ".join(f"contains(lower(v), {literal(word)})" for word in words)
        is_twin = f"{_sql('v', spaces='all')} IN ({_listed(folded)})"
        is_likely = f"v NOT IN ({_listed(known)}) AND ({has_word if len(words) <= MOST_WORDS else 'true'})"
        candidates = f"SELECT v, count(*) AS n FROM {home.values} WHERE {is_likely} GROUP BY v"
        rows = dict(exam.data.ask(f"{candidates} HAVING if(n > 0, {is_twin}, false) ORDER BY n DESC, v LIMIT 50"))
    return {value: count for value, count in rows.items() if value not in known and _folded(value) in folded}


def _matching_twins(comparison: Comparison) -> str:
    subject, operator, strings = comparison
    listed = _listed(_folded(each.value or "") for each in strings)
    return f"{_sql(subject.sql, spaces='all')} {'IN' if operator in ('=', 'in') else 'NOT IN'} ({listed})"


def _mend(comparison: Comparison, wanted: set[str], twins: Iterable[str]) -> str:
    """No more than these twins need."""
    subject, operator, strings = comparison
    needs_case = not set(map(_spaced, twins)) <= set(map(_spaced, wanted))
    spaces = ""
    if not set(map(str.lower, twins)) <= set(map(str.lower, wanted)):
        spaces = "ends" if {twin.strip(" ").lower() for twin in twins} <= set(map(_folded, wanted)) else "all"
    values = [shown((_folded if needs_case else _spaced)(each.value or "")) for each in strings]
    listed = values[0] if operator in ("=", "<>") else f"({some(values, MOST_TWINS)})"
    return f"{_sql(subject.text, spaces=spaces, lower=needs_case)} {operator.upper()} {listed}"


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _folded(text: str) -> str:
    return _spaced(text).lower()


def _sql(value: str, *, spaces: str, lower: bool = True) -> str:
    if spaces == "all":
        value = rf"regexp_replace({value}, '[\s\pZ]+', ' ', 'g')"
    if spaces:
        value = f"trim({value})"
    return f"lower({value})" if lower else value


def _listed(values: Iterable[str]) -> str:
    return ", ".join(map(literal, sorted(set(values))))
