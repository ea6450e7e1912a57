"""A subquery renames the second `a` to `a_1`. Where the engine cannot be asked again, the text must tell."""

from __future__ import annotations

from shim.engine.rows import looks_renamed
from shim.sql.clauses import AFTER_SELECT, next_clause
from shim.sql.statement import SET_OPERATORS, Statement
from shim.sql.tokens import is_name, is_string, list_items, unquote

# With one of these, a column's name need not be in the text.
_HIDE_NAMES = frozenset({"#", "columns", "unnest", "unlist"})


def names_as_typed(names: list[str], statement: Statement) -> list[str]:
    listed = _select_list(statement)
    items = [listed[item.start : item.stop] for item in list_items(listed)]
    per_column = _per_column(items, len(names))
    if not per_column:
        return names
    lower, typed = {name.lower() for name in names}, set(map(unquote, statement.words))
    stems = [name.lower().rpartition("_")[0] if looks_renamed(name.lower(), lower) else "" for name in names]
    # A column that is named beside a bare star is under the star too.
    repeated = {_label(item) for item in items if len(item) == 1 and stems.count(_label(item)) == items.count(item)}
    restored = []
    for name, stem, item in zip(names, stems, per_column, strict=True):
        if item == ["*"]:
            was_renamed = stem in repeated
        elif label := _label(item):
            was_renamed = label == stem
        else:
            was_renamed = name.lower() not in typed and not _hides_name(item)
        restored.append(name.rpartition("_")[0] if stem and was_renamed else name)
    return restored


def _per_column(items: list[list[str]], count: int) -> list[list[str]]:
    """The item that each column comes from; empty where that cannot be told."""
    if not all(items) or len(items) > count:
        return []
    stars = [at for at, item in enumerate(items) if _hides_name(item)]
    if len(items) == count or len(stars) != 1:
        return items if len(items) == count else []
    return items[: stars[0]] + [items[stars[0]]] * (count - len(items)) + items[stars[0] :]


def _select_list(statement: Statement) -> list[str]:
    words = statement.words
    if not statement.write_verb and words[0] not in ("select", "with", "from"):
        return []
    start = next_clause(statement, 0, *(["returning"] if statement.write_verb else ["select", *SET_OPERATORS]))
    if statement.word(start) not in ("select", "returning"):
        return []
    return words[start + 1 : next_clause(statement, start, *AFTER_SELECT, *SET_OPERATORS)]


def _label(item: list[str]) -> str:
    """The name that an item is sure to give its column; empty if there is none."""
    if item[1:2] == [":"] and item[2:3] != [":"]:
        return unquote(item[0])
    is_named = len(item) == 1 or item[-2] in ("as", ".", "distinct", ")") or item[-2].isdecimal() or is_string(item[-2])
    return unquote(item[-1]) if is_named and is_name(item[-1]) and not _hides_name(item[:-2]) else ""


def _hides_name(item: list[str]) -> bool:
    has_star = any(
        word == "*" and before in ("", ".", "distinct", "all") for before, word in zip(["", *item], item, strict=False)
    )
    return has_star or item[-1:] == ["*"] or not _HIDE_NAMES.isdisjoint(item)
