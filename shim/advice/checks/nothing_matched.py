"""The answer is empty, zero or NULL because one condition fits no row at all.

Mistake: SELECT count(*) FROM books WHERE title = 'OAK'
Mend: SELECT count(*) FROM books WHERE title = 'Oak'
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding
from shim.advice.checks.nearness import FEW_VALUES, FITS, LONGER, OTHER, nearest_values
from shim.advice.checks.wording import quoted, shown, some
from shim.advice.counts import counted
from shim.query.lineage import stored
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case
    from shim.query.lineage import Stored
    from shim.query.scope import Comparison, Expression, Scope


LISTED_CHARACTERS = 110
MOST_NEAR = 3
FIRST_ROWS = 5000
_PLACEHOLDERS = ("", "na", "n/a", "null", "none", "nan", "-", "?")
_SEARCHES = {"contains": "%{}%", "starts_with": "{}%", "ends_with": "%{}"}  # as patterns
_PATTERNS = {"~~": "LIKE", "~~*": "ILIKE"}
_IN_LIST = ("contains", "list_contains", "list_has", "array_contains", "array_has")  # `'a' IN tags` is the first


def check(case: Case) -> Iterator[Finding]:
    if not case.found_nothing:
        return
    for scope in case.query.scopes:
        for condition in scope.conditions + _counted_conditions(scope):
            if case.explained.isdisjoint(condition.walk()) and (finding := _cause(case, condition)):
                # Without a mend to try, the query must at least find something once the condition is gone.
                changes = finding.changes or {condition: "true"}
                yield finding._replace(changes=changes, about=condition)


def _counted_conditions(scope: Scope) -> list[Expression]:
    """Those that choose the rows of an aggregate. Only equality with a string: the others mostly count faults."""
    conditions = [term for join in scope.joins if join.kind == "LEFT" for term in join.on]
    for aggregate in scope.aggregates:
        conditions += [part for part in aggregate.walk() if part.kind in ("=", "in") or part.calls(*_PATTERNS)]
    return [each for each in conditions if any(operand.is_string for operand in each.operands)]


def _cause(case: Case, condition: Expression) -> Finding | None:
    if _searches(condition, *_IN_LIST) and condition.operands[0].type == "VARCHAR[]":
        return _other_item(case, *condition.operands)
    comparison = _comparison(condition)
    home = stored(comparison[0]) if comparison else None
    if not comparison or not home or any(value.is_null for value in comparison[2]):
        return None
    subject, operator, values = comparison
    listed = " AND " if operator == "between" else ", "
    test = listed.join(value.sql for value in values)
    test = f"v {operator} {test}" if operator == "between" else f"v {operator} ({test})"
    if operator in _SEARCHES:
        test = f"{operator}(v, {values[0].sql})"
    if case.data.ask(f"SELECT true FROM (FROM {home.values} LIMIT {FIRST_ROWS}) WHERE {test} LIMIT 1"):
        return None
    # Each of these makes sure, in its one scan, that no later row fits either.
    if operator in (*_PATTERNS.values(), *_SEARCHES):
        return _other_pattern(case, home, condition, operator, test)
    if operator == "in" and subject.type == "VARCHAR" and all(value.is_string for value in values):
        if _is_placeholder(values[0]):
            return _null_instead(case, home, condition, comparison, test)
        return _other_string(case, home, subject.text, values, test)
    return _outside_range(case, home, comparison, test)


def _searches(condition: Expression, *functions: str) -> bool:
    return condition.calls(*functions) and condition.operands[1].is_string


def _comparison(condition: Expression) -> Comparison | None:
    """`=`, and an OR of them on one value, count as `in`."""
    if _searches(condition, *_PATTERNS):
        return condition.operands[0], _PATTERNS[condition.name], condition.operands[1:]
    if _searches(condition, *_SEARCHES):
        return condition.operands[0], condition.name, condition.operands[1:]
    terms = condition.terms("or")
    found = [term.comparison for term in terms if term.comparison]
    if len(found) < len(terms):
        return None
    if all(operator in ("=", "in") and subject.sql == found[0][0].sql for subject, operator, _ in found):
        return found[0][0], "in", [value for _, _, values in found for value in values]
    return found[0] if len(found) == 1 and found[0][1] not in ("<>", "not in") else None


def _is_placeholder(string: Expression) -> bool:
    return (string.value or "").strip().lower() in _PLACEHOLDERS


def _lack(name: str, strings: list[Expression]) -> str:
    return f"no {name} is {some([quoted(each.value or '') for each in strings], 2)}"


def _null_instead(case: Case, home: Stored, condition: Expression, comparison: Comparison, test: str) -> Finding | None:
    subject, _, strings = comparison
    counts = f"SELECT count(*) - count(v) FROM {home.values} HAVING bool_or({test}) IS NOT TRUE"
    nulls = (case.data.row(counts) or (0,))[0] if strings[0].value else 0
    fact = f"{_lack(subject.text, strings)}, but it is NULL in {counted(nulls)}"
    return Finding(fact, "IS NULL", {condition: f"{subject.sql} IS NULL"}) if nulls else None


def _other_item(case: Case, items: Expression, string: Expression) -> Finding | None:
    lists = stored(items)
    if not lists or _is_placeholder(string):
        return None
    home = lists._replace(sql=f"unnest({lists.sql})")
    return _other_string(case, home, f"item of {items.text}", [string], f"v = {string.sql}")


def _other_string(case: Case, home: Stored, name: str, strings: list[Expression], test: str) -> Finding | None:
    typed, lack = strings[0].value or "", _lack(name, strings)
    ranked = {}
    for string in strings[:MOST_NEAR]:
        ranked[string] = nearest_values(case, home, string.value or "", test)
        if not ranked[string] or ranked[string][0][2] == FITS:
            return None
    near = {string: rows for string, rows in ranked.items() if rows[0][2] < OTHER}
    rows = ranked[strings[0]]
    is_certain = any(each[0][2] < LONGER for each in near.values())
    if not is_certain and len(rows) <= (MOST_NEAR if near else FEW_VALUES):
        return Finding(f"{lack}: its values are {_listed([quoted(row[0]) for row in rows])}")
    if near:
        nearest = [row for each in near.values() for row in each if row[2] == each[0][2]]
        found = some([f"{quoted(value)} ({counted(count)})" for value, count, _ in nearest], MOST_NEAR)
        if len(nearest) > len(near):
            return Finding(f"{lack}, but it holds {found}")
        changes = {string: literal(each[0][0]) for string, each in near.items()}
        return Finding(f"{lack}, but it holds {found}", ", ".join(quoted(row[0]) for row in nearest), changes)
    sample = case.data.ask(f"SELECT DISTINCT v FROM (FROM {home.values} WHERE v IS NOT NULL LIMIT {FIRST_ROWS})")
    lengths = [len(value) for (value,) in sample]
    if not sample or (
        min(lengths) <= len(typed) <= max(lengths) and any(_form(each) == _form(typed) for (each,) in sample)
    ):
        return None  # it is a value such as the column has
    return Finding(f"{lack}: its values look like {', '.join(quoted(row[0]) for row in rows[:MOST_NEAR])}")


def _listed(values: list[str]) -> str:
    count = max(at for at in range(1, len(values) + 1) if at == 1 or len(", ".join(values[:at])) <= LISTED_CHARACTERS)
    return ", ".join(values[:count]) + f" and {len(values) - count} more" * (count < len(values))


def _form(text: str) -> str:
    return re.sub(r"[^\W\d](.*[^\W\d])?", "a", re.sub(r"\d+", "0", text))


def _other_pattern(case: Case, home: Stored, condition: Expression, operator: str, test: str) -> Finding | None:
    subject, pattern = condition.operands
    typed = _SEARCHES.get(operator, "{}").format(pattern.value)
    if not any(map(str.isalnum, typed)):
        return None  # a search for stray marks
    may_be_a_part = "%" not in typed or typed.strip("%").isdecimal()  # such as the year of a date
    wider = list(dict.fromkeys([typed, typed.replace("*", "%")] + [f"%{typed.strip('%')}%"] * may_be_a_part))
    first_fit = " ".join(f"WHEN v ILIKE {literal(other)} THEN {at}" for at, other in enumerate(wider))
    rows = f"(SELECT v, CASE WHEN {test} THEN -1 {first_fit} END AS fit FROM {home.values})"
    row = case.data.row(f"SELECT fit, count(*), min(v) FROM {rows} WHERE fit IS NOT NULL GROUP BY fit ORDER BY fit")
    if not row or row[0] < 0:
        return None
    other, count, example = wider[row[0]], row[1], row[2]
    fact = f"no {subject.text} matches {quoted(pattern.value or '')}, but it holds {quoted(example)}"
    fact += f" and the like ({counted(count)})" * (count > 1)
    return Finding(fact, f"ILIKE {quoted(other)}", {condition: f"{subject.sql} ILIKE {literal(other)}"})


def _outside_range(case: Case, home: Stored, comparison: Comparison, test: str) -> Finding | None:
    subject, operator, values = comparison
    first, last = values[0].sql, values[-1].sql
    if subject.type == "BOOLEAN" or _looks_for_faults(operator, values[0]):
        return None
    # `month > 12` looks for faults too.
    is_outside = {
        "in": " AND ".join(f"{value.sql} NOT BETWEEN min(v) AND max(v)" for value in values[:FEW_VALUES]),
        "between": f"{first} > max(v) OR {last} < min(v)",
    }.get(operator, f"{first} NOT BETWEEN min(v) AND max(v)")
    is_reversed = f"cast_to_type({first}, min(v)) > {last}"
    row = case.data.row(
        f"SELECT min(v)::VARCHAR, max(v)::VARCHAR, {is_outside}, {is_reversed if operator == 'between' else 'false'}, "
        f"approx_count_distinct(v) FROM {home.values} HAVING NOT bool_or({test})"
    )
    if not row:
        return None
    least, greatest, outside, reversed_bounds, distinct = row
    texts = [value.text for value in values]
    if reversed_bounds:
        fact = f"BETWEEN {texts[0]} AND {texts[1]} is never true, as the first is the greater"
        return Finding(fact, "the other order", {values[0]: last, values[1]: first})
    wanted = {"in": some(texts, 2), "between": f"between {' and '.join(texts)}"}.get(operator, f"{operator} {texts[0]}")
    lack = f"no {subject.text} is {wanted}"
    if least == greatest:
        return Finding(f"{lack}: it is always {shown(least, subject.type)}")
    if outside:
        return Finding(f"{lack}: it runs from {shown(least, subject.type)} to {shown(greatest, subject.type)}")
    if operator == "in" and distinct <= FEW_VALUES:
        few = case.data.ask(f"SELECT v::VARCHAR FROM {home.values} WHERE v IS NOT NULL GROUP BY v ORDER BY v")
        return Finding(f"{lack}: its values are {_listed([shown(value) for (value,) in few])}") if few else None
    return None


def _looks_for_faults(operator: str, bound: Expression) -> bool:
    """Negative or zero amounts, and dates in the future: to find none is the answer that was hoped for."""
    if operator in ("<", "<=", "in") and bound.value in ("0", "0.0"):
        return True
    return operator in (">", ">=") and bound.name.lower() in ("now", "today", "current_date", "current_timestamp")
