"""Hints for aggregates, windows and set operations that do not fit the query around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.sql.clauses import clauses_around, query_around, text_between
from shim.sql.statement import SET_OPERATORS, Statement
from shim.sql.terms import Term
from shim.sql.tokens import is_name, list_items

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case

MOST_ITEMS = 30
MOST_ADDED = 4
_OF_SEVERAL = {"min()": "least", "max()": "greatest"}
_TOTALS = [
    f"{name}()"
    for name in """any_value approx_count_distinct approx_quantile arg_max arg_min array_agg avg bool_and bool_or corr
    count count_if first group_concat histogram last list listagg max max_by mean median min min_by mode product
    quantile quantile_cont quantile_disc percentile_cont percentile_disc stddev stddev_pop stddev_samp string_agg sum
    var_pop var_samp variance""".split()
]


def extreme_of_several(case: Case) -> Iterator[Fix]:
    """SQLite's `max(a, b)`. Here it is an aggregate, which lists the top b values."""
    if case.kind == "Binder" and case.says(r"aggregate|GROUP BY|'(min|max)\(|\[\]|MIN/MAX"):
        calls = (term for term in case.terms if term.op in _OF_SEVERAL and len(term.arguments) > 1)
        renamed = {call: _OF_SEVERAL[call.op] + case.span(call.first + 1, call.last) for call in calls}
        yield from case.together(case.replace_term(call, new, "it passes over NULL") for call, new in renamed.items())


def missing_group(case: Case) -> Iterator[Fix]:
    said = case.says(r'column "?(.+?)"? must appear in the GROUP BY clause')
    if not said:
        return
    stars = (term.first for term in case.terms if _is_star(case, term))
    at = case.at or case.find(said[1]) or next(stars, 0)
    clauses, around = clauses_around(case.statement, at), [term for term in case.terms if term.holds(at)]
    if "select" not in clauses or not around:
        return
    column, windows = around[0], [term for term in around if _is_window(case, term)]
    if windows and "group" in clauses:
        yield from _window_over_groups(case, windows[0], column)
    elif at in clauses.get("having", ()):
        yield Fix(f"a condition on single rows belongs in WHERE; or aggregate it, as max({column.text})")
    elif "group" in clauses:
        yield from _beside_groups(case, clauses, column)
    elif at in clauses["select"]:
        yield from _beside_totals(case, clauses)
    elif at in clauses.get("order", ()) and _totals(case, clauses["select"]):
        yield case.replace(clauses["order"].start, clauses["order"][-1], "", "without GROUP BY there is one row")
    if at in clauses.get("order", ()):
        yield Fix(f"order by an aggregate, such as min({column.text}) or max({column.text})")


def _is_star(case: Case, term: Term) -> bool:
    return case.words[term.last + 1 : term.last + 3] == [".", "*"]


def _is_window(case: Case, term: Term) -> bool:
    return term.op.endswith("()") and case.word(term.closing + 1) == "over"


def _window_over_groups(case: Case, window: Term, column: Term) -> Iterator[Fix]:
    for summed in window.operands if window.op == "sum()" else ():
        if summed.holds(column.first):
            yield case.replace_term(window, window.text_with({summed: f"sum({summed.text})"}))
    name = column.text
    yield Fix(f"a window sees the groups, not the rows: put an aggregate in it, such as sum({name}) or max({name})")


def _items(case: Case, clause: range) -> list[Term]:
    """The expressions that a clause lists, without their aliases or directions."""
    start = clause.start + (1 if case.word(clause.start) == "select" else 2)
    if case.word(start) == "distinct":
        start += 1
    outermost = {term.first: term for term in case.terms}
    firsts = (start + item.start for item in list_items(case.words[start : clause.stop]))
    return [outermost[first] for first in firsts if first in outermost][:MOST_ITEMS]


def _totals(case: Case, tokens: range) -> list[Term]:
    """The aggregates among these tokens that belong to their own query."""
    totals = (term for term in case.terms if term.op in _TOTALS and term.first in tokens)
    own = query_around(case.statement, tokens.start)
    return [term for term in totals if not _is_window(case, term) and query_around(case.statement, term.first) == own]


def _is_of_one_row(case: Case, item: Term) -> bool:
    """Whether it holds a column, and no aggregate, window or subquery. The text decides: a URL may not be asked."""
    spelt = Statement(case.spelt_out(item.first, item.text))
    is_constant = not any(is_name(word) and word not in ("null", "true", "false") for word in spelt.words)
    return not (is_constant or spelt.has("over", "select") or any(f"{name}()" in _TOTALS for name in spelt.calls))


def _beside_totals(case: Case, clauses: dict[str, range]) -> Iterator[Fix]:
    """For a query with aggregates and no GROUP BY."""
    items, totals = _items(case, clauses["select"]), _totals(case, clauses["select"])
    bare = [item for item in items if _is_of_one_row(case, item)]
    if bare and not _sums_any(totals, [item.text for item in bare]):
        if (extreme := _only_extreme(totals)) and extreme.first < bare[0].first:  # keys are written first
            why = f"from the row with that {extreme.op[:3]}, as in SQLite; GROUP BY ALL would group by it"
            changed = {item: _from_row_of(extreme, item.text) for item in bare}
            whole = Term(case.statement, "", extreme.first, bare[-1].last)
            yield case.replace_term(whole, whole.text_with(changed), why)
        elif extreme:
            yield _either_row_or_group(extreme, bare[0].text)
        last = max(clauses[word][-1] for word in ("select", "from", "where") if word in clauses)
        end = case.spans[last][1]
        yield case.replace_span(end, end, " GROUP BY ALL")._replace(label="add GROUP BY ALL")
    yield from case.together(
        case.replace_term(each, f"{each.text} OVER ()", "the total beside each row") for each in totals
    )


def _sums_any(totals: list[Term], columns: list[str]) -> bool:
    """As in `SELECT amount, avg(amount)`, where groups would only repeat the amount."""
    return any(
        each.text in columns
        for total in totals
        if total.op in ("sum()", "avg()", "min()", "max()", "median()")
        for each in total.operands
    )


def _only_extreme(totals: list[Term]) -> Term | None:
    return totals[0] if len(totals) == 1 and totals[0].op in ("min()", "max()") and totals[0].operands else None


def _from_row_of(extreme: Term, item: str) -> str:
    return f"arg_{extreme.op[:3]}({item}, {extreme.operands[0].text})"


def _either_row_or_group(extreme: Term, item: str) -> Fix:
    """SQLite takes the column from the row with the extreme, and elsewhere a key has been left out."""
    return Fix(
        f"{_from_row_of(extreme, item)} takes it from the row with that {extreme.op[:3]}; GROUP BY ALL groups by it"
    )


def _beside_groups(case: Case, clauses: dict[str, range], column: Term) -> Iterator[Fix]:
    """Where each group has one value of the missing columns, grouping by them too changes nothing."""
    group, selected = clauses["group"], _items(case, clauses["select"])
    if case.word(group.start + 2) in ("rollup", "cube", "grouping", "all", ""):
        return
    keys = [_meant(case, each, selected).text for each in _items(case, group)]
    items = [*selected, *(_meant(case, each, selected) for each in _items(case, clauses.get("order", range(0))))]
    bare = [item.text for item in items if not _is_star(case, item) and _is_of_one_row(case, item)]
    for star in (item for item in selected if _is_star(case, item)):
        bare += [f"{star.text}.{case.quote(name)}" for name in case.columns(star.first, f"{star.text}.*")]
    is_beside_total = not any(
        item.holds(column.first) and (item.text in bare or _is_star(case, item)) for item in items
    )
    if is_beside_total:
        bare.append(column.text)
    missing = [text for text in dict.fromkeys(bare) if text.lower() not in map(str.lower, keys)]
    if not missing or not keys:
        return
    new = ", ".join([case.span(group.start, group[-1]), *missing])
    if len(missing) > MOST_ADDED and set(map(str.lower, keys)) <= set(map(str.lower, bare)):
        new = "GROUP BY ALL"  # which would merge groups if a key were not selected
    fix = case.replace(group.start, group[-1], new)
    splits = _splits_a_group(case, clauses, keys, missing)
    totals = _totals(case, query_around(case.statement, group.start))
    if splits is False:
        yield fix
    elif extreme := _only_extreme(totals):
        yield _either_row_or_group(extreme, missing[0])
    elif is_beside_total or _sums_any(totals, missing):
        window = f"OVER (PARTITION BY {', '.join(keys)})"
        yield Fix(f"aggregate {column.text} too; or keep every row, with {window} in place of GROUP BY")
    elif not totals and splits:
        first_rows = f"SELECT DISTINCT ON ({', '.join(keys)}) … ORDER BY"
        yield Fix(f"for one row of each group, write {first_rows}; or use any_value({missing[0]})")
    elif splits and "having" in clauses:  # which would then judge other groups
        yield Fix(
            f"{missing[0]} varies within a group: write list({missing[0]}) or any_value({missing[0]}), or group by it"
        )
    elif column.first in clauses["select"]:
        yield fix._replace(why=f"it {'splits' if splits else 'may split'} groups; any_value({missing[0]}) would not")


def _meant(case: Case, key: Term, selected: list[Term]) -> Term:
    """What an item of GROUP BY or ORDER BY stands for, which may be a position or an alias."""
    for position, item in enumerate(selected, 1):
        alias = case.word(item.last + 2 if case.word(item.last + 1) == "as" else item.last + 1)
        if key.text.lower() in (str(position), alias):
            return item
    return key


def _splits_a_group(case: Case, clauses: dict[str, range], keys: list[str], missing: list[str]) -> bool | None:
    """None where the data cannot be asked."""
    where = clauses.get("where", range(0))
    rows = f"{case.query_at(clauses['group'].start, '1')} {text_between(case.statement, where.start, where.stop)}"
    query = f"{rows} GROUP BY {', '.join(keys)} HAVING count(DISTINCT row({', '.join(missing)})) > 1 LIMIT 1"
    answer = case.probe.ask(query) if case.is_cheap(query) else None
    return None if answer is None else bool(answer)


def aggregate_as_key(case: Case) -> Iterator[Fix]:
    if case.at and case.says("GROUP BY clause cannot contain aggregates") and (group := case.clause(case.at, "group")):
        yield case.replace(group.start, group[-1], "GROUP BY ALL")


def columns_of_a_union(case: Case) -> Iterator[Fix]:
    operator = next((at for at, word in enumerate(case.words[:-2]) if word in SET_OPERATORS), None)
    if not operator or not case.says("same number of result columns"):
        return
    sides = [query_around(case.statement, at) for at in (operator - 1, operator + 2)]
    names = [", ".join(case.columns_of(case.span(side[case.word(side[0]) == "all"], side[-1]))) for side in sides]
    found = f"the sides give ({names[0]}) and ({names[1]}); " if all(names) and len("".join(names)) < 250 else ""
    by_name = ", or match them with UNION ALL BY NAME, which fills in NULL" if case.word(operator) == "union" else ""
    yield Fix(f"{found}select as many on each{by_name}")


RULES = [extreme_of_several, missing_group, aggregate_as_key, columns_of_a_union]
