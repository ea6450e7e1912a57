"""A string fits no row at all, so its condition keeps nothing or removes nothing.

Mistake: SELECT count(*) FROM books WHERE title = 'OAK'
Mend: SELECT count(*) FROM books WHERE title = 'Oak'
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.data.stored_values import SAME_LETTERS, SLIP, categories, first_values, fits_none, nearest_twins, other_form
from shim.query.lineage import Stored
from shim.query.searches import Search, search_in
from shim.sql.tokens import literal
from shim.values.discretion import may_be_secret
from shim.values.missing import is_missing
from shim.values.showing import counted, shown, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression

MOST_STRINGS = 20  # of one condition. A longer list is a selection, in which some are expected to fit nothing.
MOST_LOOKED_FOR = 25  # in one column, since each may take a scan
MOST_NAMED = 3
MOST_OTHER_COLUMNS = 40
SHORTEST_SLIP = 6  # in a list that does fit rows. Iran is no slip for Iraq.


class Cause(NamedTuple):
    fact: str
    about: list[Expression]
    mend: str = ""
    changes: dict[Expression, str] | None = None
    is_sure: bool = False  # the string has the letters of a stored one


def check(exam: Exam) -> Iterator[Finding]:
    if exam.memory.looks_for_removed(exam.facts):
        return
    by_home: dict[Stored, list[Search]] = {}
    for search in filter(None, map(search_in, exam.query.expressions)):
        if len(search.strings) <= MOST_STRINGS and not exam.is_explained(search.condition):
            by_home.setdefault(search.home, []).append(search)
    causes = [cause for searches in by_home.values() for cause in _causes(exam, searches)]
    # One mend alone may leave the answer as it is, so they are tried together.
    for group in ([each for each in causes if not each.changes], [each for each in causes if each.changes]):
        if group:
            facts = list(dict.fromkeys(each.fact for each in group))
            mends = list(dict.fromkeys(each.mend for each in group if each.mend))
            changes = {part: sql for each in group for part, sql in (each.changes or {}).items()}
            about = [part for each in group for part in each.about]
            fact, is_sure = "; ".join(facts[:MOST_NAMED]), any(each.is_sure for each in group)
            yield exam.finding(fact, some(mends, MOST_NAMED), changes, about=about, is_sure=is_sure)


def _causes(exam: Exam, searches: list[Search]) -> Iterator[Cause]:
    """Look at all the searches in one column."""
    fits = _fits(exam, searches)
    dead = [search for search in searches if not any(fits[string] for string in search.strings)]
    has_live_strings = any(fits.values())
    for group in _alternatives(dead):
        is_decisive = _decides_alone(group) or exam.found_nothing or not has_live_strings
        yield from _mends(exam, group, is_decisive) or (_facts(exam, group, has_live_strings) if is_decisive else ())
    typed = {string.value for string in fits}
    for search in (each for each in searches if each not in dead and not each.pattern):
        for string in [string for string in search.strings if not fits[string]][:MOST_NAMED]:
            least = SLIP if len(string.value or "") >= SHORTEST_SLIP else SAME_LETTERS
            if cause := _twin(exam, search, [string], least, typed):
                yield cause


def _fits(exam: Exam, searches: list[Search]) -> dict[Expression, bool]:
    """Whether each string fits a row. One that is not looked for is taken to."""
    fits, scans = {}, 0
    for search in searches:
        seen = {} if search.pattern else first_values(exam.data, search.home.values)
        for string in search.strings:
            fits[string] = True
            if string.value not in seen and scans < MOST_LOOKED_FOR:
                scans += 1
                fits[string] = not fits_none(exam.data, search.home, search.test("v", string))
    return fits


def _alternatives(searches: list[Search]) -> list[list[Search]]:
    """Group those that an OR joins."""
    groups: dict[Expression, list[Search]] = {}
    for search in searches:
        parent = search.condition.parent
        groups.setdefault(parent if parent and parent.kind == "or" else search.condition, []).append(search)
    return list(groups.values())[:MOST_NAMED]


def _decides_alone(group: list[Search]) -> bool:
    """Whether every row of its scope must meet one of these, and has no other way."""
    whole = group[0].condition
    if whole.parent and whole.parent.kind == "or":
        whole = whole.parent
    joining = [term for join in whole.scope.joins for term in join.on]
    return len(whole.terms("or")) == len(group) and whole in (*whole.scope.where, *joining)


def _mends(exam: Exam, group: list[Search], is_decisive: bool) -> list[Cause]:
    causes = []
    for search in group:
        if is_missing(search.strings[0].value or ""):
            cause = _null_instead(exam, search)
        else:
            cause = _wider_pattern(exam, search) if search.pattern else None
            cause = cause or _twin(exam, search, search.strings[:MOST_NAMED], SLIP, set())
            cause = cause or (_other_column(exam, search) if is_decisive else None)
        if cause:
            causes.append(cause)
    return causes


def _facts(exam: Exam, group: list[Search], has_live_strings: bool) -> list[Cause]:
    """Say what the column holds instead, where no one fix suggests itself."""
    search, strings = group[0], [string for each in group for string in each.strings]
    typed = search.core(strings[0])
    is_precaution = search.excludes and (search.pattern or has_live_strings or len(strings) > 1)
    is_one_way_of_several = search.condition.parent and search.condition.parent.kind == "or" and not search.excludes
    if is_missing(typed) or not any(map(str.isalnum, typed)) or is_precaution:
        return []
    if is_one_way_of_several and not _decides_alone(group) and not exam.found_nothing:
        return []
    lack, about = _lack(search, strings), [each.condition for each in group]
    if search.excludes:
        lack += ", so that condition removes no row"
    values, twins = categories(exam.data, search.home), nearest_twins(exam.data, search.home, typed)
    if values and all(shown(twin.value) in values for twin in twins):
        return [Cause(f"{lack}: its values are {values}", about)]
    if twins:
        found = some([f"{shown(twin.value)} ({counted(twin.rows)})" for twin in twins], MOST_NAMED)
        return [Cause(f"{lack}, but it holds {found}", about)]
    if not search.pattern and not search.excludes and (form := other_form(exam.data, search.home, typed)):
        return [Cause(f"{lack}: its values {form}", about)]
    # To look for one value of many and not find it is an answer. Among other conditions, it is not seen.
    scope = search.condition.scope
    is_among_others = scope is not exam.query.root or len(scope.conditions) > 1
    is_sought = not search.excludes and (exam.found_nothing or not search.pattern)
    return [Cause(lack, about)] if is_among_others and is_sought and _decides_alone(group) else []


def _lack(search: Search, strings: list[Expression]) -> str:
    listed = " or ".join(shown(string.value) for string in strings[:MOST_NAMED])
    return f"no {search.name} {'matches' if search.pattern else 'is'} {listed}"


def _null_instead(exam: Exam, search: Search) -> Cause | None:
    if not exam.found_nothing or search.pattern or search.excludes or not search.strings[0].value:
        return None
    nulls = exam.data.count(f"FROM {search.home.values} WHERE v IS NULL")
    fact = f"{_lack(search, search.strings)}, but it is NULL in {counted(nulls)}"
    return Cause(fact, [], "IS NULL", {search.condition: f"{search.subject.sql} IS NULL"}) if nulls else None


def _twin(exam: Exam, search: Search, strings: list[Expression], least: int, typed: set[str | None]) -> Cause | None:
    found = {string: nearest_twins(exam.data, search.home, search.core(string)) for string in strings}
    twins = {
        string: near[0]
        for string, near in found.items()
        if near and near[0].nearness <= least and near[0].value not in typed
        if len(near) == 1 or near[0].nearness == SAME_LETTERS
    }
    if not twins:
        return None
    spellings = [twin for string in twins for twin in found[string]]
    held = some([f"{shown(twin.value)} ({counted(twin.rows)})" for twin in spellings], MOST_NAMED)
    fact = f"{_lack(search, list(twins))}, but it holds {held}"
    if len(spellings) > len(twins):
        return Cause(fact, [search.condition])
    new = {string: (string.value or "").replace(search.core(string), twin.value) for string, twin in twins.items()}
    changes = {string: literal(text) for string, text in new.items()}
    is_sure = not typed and all(twin.nearness == SAME_LETTERS for twin in twins.values())
    return Cause(fact, [search.condition], ", ".join(map(shown, new.values())), changes, is_sure)


def _wider_pattern(exam: Exam, search: Search) -> Cause | None:
    typed = search.pattern.format(search.strings[0].value)
    if not any(map(str.isalnum, typed)):
        return None  # a search for stray marks
    wider = [typed, typed.replace("*", "%")]
    if "%" not in typed or typed.strip("%").isdecimal():  # such as the year of a date
        wider.append(f"%{typed.strip('%')}%")
    for other in dict.fromkeys(wider):
        rows = f"FROM {search.home.values} WHERE v ILIKE {literal(other)}"
        if row := exam.data.row(f"SELECT count(*), arg_min(v, (length(v), v)) {rows} HAVING count(*) > 0"):
            example = "" if may_be_secret(row[1]) else f", such as {shown(row[1])}"
            fact = f"{_lack(search, search.strings)}, but {counted(row[0])} would{example}"
            operator = "NOT ILIKE" if search.excludes else "ILIKE"
            changes = {search.condition: f"{search.subject.sql} {operator} {literal(other)}"}
            return Cause(fact, [], f"{operator} {shown(other)}", changes)
    return None


def _other_column(exam: Exam, search: Search) -> Cause | None:
    subject = search.subject
    if not subject.column or search.excludes or subject.type != "VARCHAR":
        return None
    for source in sorted(subject.scope.sources, key=lambda source: source is not subject.source):
        columns = [each for each in source.columns.values() if each.type == "VARCHAR" and each != subject.column]
        columns = columns[:MOST_OTHER_COLUMNS]
        tests = [" OR ".join(search.test(column.sql, string) for string in search.strings) for column in columns]
        if not tests:
            continue
        row = exam.data.row(f"SELECT {', '.join(f'bool_or({test})' for test in tests)} FROM {source.sql}") or ()
        if holders := [column for column, holds in zip(columns, row, strict=False) if holds]:
            names = [column.text if source is subject.source else column.qualified for column in holders]
            fact = f"{_lack(search, search.strings)}, but that is in {some(names, MOST_NAMED)}"
            if len(holders) > 1 or exam.facts.runs.write_verb:
                return Cause(fact, [search.condition])
            return Cause(fact, [search.condition], names[0], {subject: holders[0].sql})
    return None
