"""A join or an IN compares columns that do not belong together, or that have no value in common.

Mistake: SELECT count(*) FROM books JOIN loans ON loan = book_id
Mend: SELECT count(*) FROM books JOIN loans ON book = book_id
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.joins import stored_column
from shim.data.key_names import names_table, table_words
from shim.data.keys import FIRST_ROWS, LEAST_SHARE_FOUND
from shim.query.links import Link, links_between, memberships_in
from shim.sql.tokens import literal
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.links import Value
    from shim.query.scope import Column, Scope, Source

MOST_OTHER_COLUMNS = 12


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        order = scope.sources.index
        joins = [links for (one, other), links in links_between(scope).items() if order(one) < order(other)]
        for links in (*joins, *([link] for link in memberships_in(scope))):
            if any(link.condition and exam.is_explained(link.condition) for link in links):
                continue
            found = (_wrong_columns(exam, link) if len(links) == 1 else None for link in links)
            if finding := next(filter(None, found), None) or next(_without_partners(exam, links), None):
                yield finding
        if not exam.facts.has("cross"):
            yield from _unjoined(exam, scope)


def _unjoined(exam: Exam, scope: Scope) -> Iterator[Finding]:
    """After a comma, a table that no condition ties to another is paired with every row of theirs."""
    conditions = [*scope.where, *(term for join in scope.joins for term in join.on)]
    tied = {source for each in conditions if len(each.sources) > 1 or not each.is_per_row for source in each.sources}
    tied |= {source for join in scope.joins if join.method != "CROSS" for source in (*join.left, *join.right)}
    tables = [source for source in scope.sources if source.table or source.path]
    for one in (source for source in tables if source not in tied and None not in tied):
        for other in (source for source in tables if source.name != one.name):
            if frozenset((one, other)) not in exam.subject.explained and (pairs := _references(exam, one, other)):
                fact = f"no condition joins {one.name} to {other.name}, so each row is paired with all rows"
                mend = f"{pairs[0][0].qualified} = {pairs[0][1].qualified}"
                yield exam.finding(fact, mend, about=[frozenset((one, other))])


def _wrong_columns(exam: Exam, link: Link) -> Finding | None:
    one, other = stored_column(link.own), stored_column(link.other)
    if not one or not other or one.source.name == other.source.name or _belong_by_name(exam, one, other):
        return None
    keys, relation = exam.joins.keys, exam.joins.relation
    known = _references(exam, one.source, other.source)
    do_both_say = _says_its_owner(exam, one) and _says_its_owner(exam, other)
    if (one, other) in known or not (known or do_both_say):
        return None
    if not (do_both_say or exam.joins.is_own_key(one) or exam.joins.is_own_key(other)):
        return None  # to compare other columns than keys is always meant
    owners = [_owner(exam, one), _owner(exam, other)]
    are_of_two_tables = all(owners) and set(table_words(owners[0])).isdisjoint(table_words(owners[1])[-1:])
    are_own_keys = exam.joins.is_own_key(one) and exam.joins.is_own_key(other)
    if are_own_keys and known:
        fact = f"{link.own.qualified} and {link.other.qualified} are each their own table's key"
    elif are_of_two_tables:
        own, others = map(shown_name, owners)
        fact = f"{link.own.qualified} identifies rows of {own}, but {link.other.qualified} rows of {others}"
    elif known:
        child, parent = (other, one) if exam.joins.is_own_key(one) else (one, other)
        share = keys.share_found(relation(child.source), child.name, relation(parent.source), parent.name)
        if share is None or share >= LEAST_SHARE_FOUND / 2:
            return None
        fact = f"{'few' if share else 'no'} values of {child.qualified} are in {parent.qualified}"
    else:
        return None
    if known:
        return _with_other_columns(exam, link, fact, known)
    bridge = _table_with_both(exam, one, other)
    return exam.finding(fact, f"a join through {bridge}" if bridge else "", about=_causes(link))


def _belong_by_name(exam: Exam, one: Column, other: Column) -> bool:
    """Most joins show by their names that they are right, which spares every question."""
    sides = [(exam.joins.relation(each.source), each.name) for each in (one, other)]
    (first, name), (second, other_name) = sides
    if first.words[name] == second.words[other_name]:
        are_both_first = all(column == next(iter(relation.columns)) for relation, column in sides)
        return not are_both_first or first.is_named_in(first, name) or second.is_named_in(second, other_name)
    return any(
        child.words[column] in (table_words(parent.name), table_words(parent.name) + parent.words[key])
        for (child, column), (parent, key) in (sides, sides[::-1])
        if key == next(iter(parent.columns))
    )


def _references(exam: Exam, one: Source, other: Source) -> list[tuple[Column, Column]]:
    """Return the pairs of columns by which either refers to the other, the first's column first."""
    pairs = []
    for child, parent in ((one, other), (other, one)):
        for each in exam.joins.keys.references(exam.joins.relation(child), exam.joins.relation(parent)):
            for column, key in zip(each.columns, each.key, strict=True):
                pair = {child: child.columns[column.lower()], parent: parent.columns[key.lower()]}
                pairs.append((pair[one], pair[other]))
    return list(dict.fromkeys(pairs))


def _owner(exam: Exam, column: Column) -> str:
    """Return the table whose rows its values identify; empty if that is not known."""
    declared = exam.joins.keys.declared_parent(exam.joins.relation(column.source), column.name)
    return declared or _named_table(exam, column) or (column.source.name if exam.joins.is_own_key(column) else "")


def _says_its_owner(exam: Exam, column: Column) -> bool:
    relation = exam.joins.relation(column.source)
    return bool(exam.joins.keys.declared_parent(relation, column.name) or _named_table(exam, column))


def _named_table(exam: Exam, column: Column) -> str:
    words = exam.joins.relation(column.source).words[column.name]
    tables = [source.name for source in exam.query.sources if source.path]
    if column.source.table and len(words) > 1:
        tables += [name for (name,) in exam.data.ask("SELECT table_name FROM duckdb_tables()")]
    named = (table for table in tables if len(words) > 1 and names_table(words[:-1], table_words(table)))
    return max(named, key=len, default="")


def _table_with_both(exam: Exam, one: Column, other: Column) -> str:
    names = f"{literal(one.name.lower())}, {literal(other.name.lower())}"
    holders = f"SELECT table_name FROM duckdb_columns() WHERE lower(column_name) IN ({names}) AND NOT internal"
    rows = exam.data.ask(f"{holders} GROUP BY table_oid, 1 HAVING count(*) = 2")
    return shown_name(rows[0][0]) if len(rows) == 1 else ""


def _with_other_columns(exam: Exam, link: Link, fact: str, pairs: list[tuple[Column, Column]]) -> Finding:
    mend = " or ".join(f"{one.qualified} = {other.qualified}" for one, other in pairs[:2])
    one, other = pairs[0]
    if len(pairs) > 1 or not link.condition or (one.source, other.source) != (link.source, link.partner):
        return exam.finding(fact, mend, about=_causes(link))
    changes = link.replaced(one.sql, other.sql, as_text=one.type != other.type)
    return exam.finding(fact, mend, changes, about=_causes(link), is_sure=True)


def _without_partners(exam: Exam, links: list[Link]) -> Iterator[Finding]:
    """An inner join that matches nothing leaves nothing. Any other hides that behind NULLs, or behind all rows."""
    for link in links:
        is_inner = not link.is_membership and (not link.join or link.join.kind == "INNER")
        if is_inner and link.source.scope.feeds_the_answer and not exam.found_nothing:
            continue
        one, other = stored_column(link.own), stored_column(link.other)
        is_text = link.own.type == link.other.type == "VARCHAR"
        if (
            one
            and other
            and not exam.found_nothing
            and (_is_same(one, other) or (not is_text and _belong_by_name(exam, one, other)))
        ):
            continue
        if not _is_disjoint(exam, link.own, link.other):
            continue
        if respelling := exam.joins.respelling(link):
            fact = f"the join has no match: {respelling.fact}"
            yield exam.finding(fact, respelling.mend, respelling.changes, about=_causes(link), is_sure=True)
            return
        fact = f"{link.own.qualified} and {link.other.qualified} have no value in common"
        for seen in (link, link.mirrored):
            if holder := _column_that_fits(exam, seen):
                changes = seen.replaced(seen.own.sql, holder.sql) if seen.condition else None
                yield exam.finding(fact, holder.qualified, changes, about=_causes(link), is_sure=True)
                return
        # Two tables of one kind may well have no row in common, and to ask which they have is no mistake.
        if one and other and not _belong_by_name(exam, one, other):
            yield exam.finding(fact, about=_causes(link))


def _is_same(one: Column, other: Column) -> bool:
    return (one.source.relation, one.name) == (other.source.relation, other.name)


def _is_disjoint(exam: Exam, one: Value, other: Value) -> bool:
    """Whether both have values in the tables that they come from, and none of them is in both."""
    columns = [stored_column(value) or value for value in (one, other)]
    cast = "" if one.type == other.type or "VARCHAR" not in (one.type, other.type) else "::VARCHAR"
    left, right = (
        f"SELECT {each.sql}{cast} AS v FROM {each.source.sql} WHERE v IS NOT NULL" for each in columns if each.source
    )
    if exam.data.has_any(f"FROM ({left} LIMIT {FIRST_ROWS}) SEMI JOIN ({right} LIMIT {FIRST_ROWS}) USING (v)"):
        return False
    have_values = exam.data.has_any(f"FROM ({left})") and exam.data.has_any(f"FROM ({right})")
    return have_values and exam.data.has_none(f"FROM ({left}) SEMI JOIN ({right}) USING (v)")


def _column_that_fits(exam: Exam, link: Link) -> Column | None:
    """Find the one column of the partner that holds the values. Small numbers are in many columns by chance."""
    if link.own.type != "VARCHAR":
        return None
    columns = [each for each in link.partner.columns.values() if each.type == "VARCHAR"][:MOST_OTHER_COLUMNS]
    values = f"SELECT {link.own.sql} AS v FROM {link.source.sql} WHERE v IS NOT NULL LIMIT {FIRST_ROWS}"
    shares = ", ".join(
        f"avg(coalesce(#1 IN (SELECT {each.sql} FROM {link.partner.sql}), false)::INT)" for each in columns
    )
    row = exam.data.row(f"SELECT {shares} FROM ({values})") if columns else None
    fitting = [column for column, share in zip(columns, row or (), strict=False) if (share or 0) >= LEAST_SHARE_FOUND]
    return fitting[0] if len(fitting) == 1 else None


def _causes(link: Link) -> list[object]:
    return [link.condition or link.join, link.pair]
