"""A `*` or a file brings the right names in another order, and columns are matched by position.

Mistake: SELECT book, year FROM rates UNION ALL SELECT * FROM 'late.csv'
Mend: SELECT book, year FROM rates UNION ALL BY NAME SELECT * FROM 'late.csv'
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.finding import REFUSAL
from shim.query.inner_query import inserted_rows
from shim.query.tree import Unreadable
from shim.sql.tokens import literal, unquote
from shim.values.near_names import letters
from shim.values.showing import shown_name, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Scope

MOST_NAMED = 3
_WOULD_PUT = "it matches columns by position, which would put "
LONGEST_HEADER = 100_000  # bytes


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        operator = scope.node.get("setop_type", "")
        if not scope.branches or operator.endswith("BY_NAME"):
            continue
        first, *others = scope.branches
        for other in others:
            if _has_star(other) and (moves := _moves(_names(exam, other), _names(exam, first))):
                fact = f"{operator} matches columns by position, which puts {moves}"
                if operator != "UNION":
                    yield exam.finding(fact, "the same list of columns on both sides")
                else:
                    mend = "UNION ALL BY NAME" if scope.node["setop_all"] else "UNION BY NAME"
                    yield exam.finding(fact, mend, {scope: {"setop_type": "UNION_BY_NAME"}})
                break


def guard(exam: Exam) -> Iterator[Finding]:
    """To store values under the wrong names is a loss. A list of columns that was typed is meant."""
    statement = exam.facts.runs
    try:
        if statement.verb == "copy" and statement.word(1) != "(":
            found = list(_copied(exam))
        else:
            found = [*_inserted(exam), *_merged(exam), *check(exam)] if exam.text else []
    except Unreadable:
        return  # such as a PIVOT, whose columns are its own
    yield from (each._replace(weight=REFUSAL, fixes=[fix._replace(sql="") for fix in each.fixes]) for each in found)


def _inserted(exam: Exam) -> Iterator[Finding]:
    statement = exam.facts.runs
    if statement.write_verb != "insert" or not statement.target:
        return
    after = statement.target[1] + (3 if statement.word(statement.target[1] + 1) == "as" else 1)
    has_list = statement.word(after) == "(" and statement.word(after + 1) not in ("select", "from", "with", "(")
    if has_list or statement.word(after) == "by" or not inserted_rows(statement) or not _has_star(exam.query.root):
        return
    if moves := _moves(_names(exam, exam.query.root), _target_names(exam)):
        table = shown_name(statement.text_of(*statement.target))
        yield exam.finding(_WOULD_PUT + moves, f"INSERT INTO {table} BY NAME (or BY POSITION, if that is meant)")


def _merged(exam: Exam) -> Iterator[Finding]:
    """A bare INSERT or UPDATE in a MERGE, or one with `*`, goes by position."""
    statement = exam.facts.runs
    actions = (statement.words[at + 1 : at + 4] for at, word in enumerate(statement.words) if word == "then")
    for verb, *rest in actions if statement.write_verb == "merge" else ():
        rest = rest[1:] if rest[:1] == ["set"] else rest
        if verb in ("insert", "update") and rest[:1] in ([], ["*"], ["when"], ["returning"]):
            source = exam.query.root.sources[-1]
            names = [column.name for column in source.columns.values()]
            is_typed = source.inner and not source.node.get("is_view") and not _has_star(source.inner)
            if not is_typed and (moves := _moves(names, _target_names(exam))):
                yield exam.finding(_WOULD_PUT + moves, f"{verb.upper()} BY NAME (or BY POSITION, if that is meant)")


def _copied(exam: Exam) -> Iterator[Finding]:
    statement, files = exam.facts.runs, exam.facts.files
    if not statement.target or statement.word(statement.target[1] + 1) != "from" or not files:
        return
    options = [unquote(word) for word in statement.words[statement.target[1] + 3 :]]
    has_no_header = "header" in options and {"false", "0"} & set(options[options.index("header") + 1 :][:2])
    path, wanted = files[0].path, _target_names(exam)
    if (
        has_no_header
        or "json" in options
        or ".json" in path.lower()
        or not exam.facts.repeatable
        or _starts_with(path, wanted)
    ):
        return  # JSON is matched by name
    is_parquet = "parquet" in options or path.lower().endswith(".parquet")
    read = f"{'read_parquet' if is_parquet else 'read_csv'}({literal(path)})"
    if moves := _moves(list(exam.data.columns_of(f"FROM {read}")), wanted):
        table = shown_name(statement.text_of(*statement.target))
        yield exam.finding(
            _WOULD_PUT + moves, f"INSERT INTO {table} BY NAME FROM {read}, or list the columns after {table}"
        )


def _starts_with(path: str, names: list[str]) -> bool:
    """Whether a file's first line has these names in this order. That is seen far sooner than the file is sniffed."""
    try:
        with open(path, errors="replace") as file:
            return letters(file.readline(LONGEST_HEADER)) == letters("".join(names))
    except OSError:
        return False


def _target_names(exam: Exam) -> list[str]:
    statement = exam.facts.runs
    assert statement.target
    table, known = statement.text_of(*statement.target), exam.memory.columns
    if table not in known:
        found = exam.data.probe.sees_schema and exam.data.columns_of(f"FROM {table}")
        known[table] = list(found or exam.data.listed_columns(statement.target_name))
    return known[table]


def _names(exam: Exam, scope: Scope) -> list[str]:
    scope = scope.branches[0] if scope.branches and not scope.node["setop_type"].endswith("BY_NAME") else scope
    return scope.plain_names or list(exam.data.columns_of(scope.sql()))


def _has_star(scope: Scope) -> bool:
    """Whether a table, a view or a file decides the order of its columns."""
    if scope.branches:
        return _has_star(scope.branches[0])
    if not any(item.kind == "star" for item in scope.items):
        return False
    is_stored = (each.table or each.path or each.function or each.node.get("is_view") for each in scope.sources)
    return any(is_stored) or any(_has_star(each.inner) for each in scope.sources if each.inner)


def _moves(brought: list[str], wanted: list[str]) -> str:
    """Say which columns land under another name although theirs is there. Empty unless two or more do."""
    if len(wanted) > len(brought):  # the others may be generated
        wanted = [name for name in wanted if letters(name) in map(letters, brought)]
    known = set(map(letters, wanted)) - {""}
    moves = [
        f"{shown_name(name)} under {shown_name(place)}"
        for name, place in zip(brought, wanted, strict=False)
        if letters(name) != letters(place) and letters(name) in known
    ]
    return some(moves, MOST_NAMED) if len(moves) > 1 and len(brought) == len(wanted) else ""
