"""Turn a statement that changes some rows into a query that finds them."""

from __future__ import annotations

from shim.sql.clauses import next_clause, text_between
from shim.sql.tokens import identifier, list_items, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.sql.statement import Statement
    from shim.undo.damage import Damage

# With one of these, a second run could find other rows.
_CHANCY = frozenset("random uuid uuidv4 uuidv7 gen_random_uuid sample tablesample limit over any_value first".split())


class Selection:
    """`SELECT … FROM source` gives one row, or more, for each row that the statement changes."""

    def __init__(self, prefix: str, alias: str, source: str, assigned: set[str] | None) -> None:
        self.prefix = prefix  # the statement's WITH
        self.alias = alias  # of the table in the source
        self.source = source
        self.assigned = assigned  # the columns that it sets, in lower case; None if it may set any
        self.key: list[str] = []  # the only columns that the source has, if it lacks some

    def query(self, selected: str) -> str:
        return f"{self.prefix}\nSELECT {selected} FROM {self.source}\n"


def finds_same_rows_twice(facts: Facts) -> bool:
    return facts.repeatable and not facts.has(*_CHANCY)


def selection_of(damage: Damage, columns: dict[str, str], unique: list[list[str]]) -> Selection | None:
    """None where the whole table has to be kept. `unique` has the columns of each of the table's keys."""
    statement = damage.statement
    if not damage.span:
        return None
    verb_at = max(at for at in range(damage.span[0]) if statement.words[at] == damage.verb)
    prefix = text_between(statement, 0, verb_at)
    if damage.verb == "insert":
        return _of_upsert(damage, prefix, columns, unique[0]) if len(unique) == 1 else None
    end_of_target = next_clause(statement, damage.span[0], "set", "using", "where", "returning")
    target, alias = text_between(statement, damage.span[0], end_of_target), statement.tokens[end_of_target - 1]
    others = next_clause(statement, end_of_target, "from" if damage.verb == "update" else "using")
    condition = next_clause(statement, end_of_target, "on" if damage.verb == "merge" else "where")
    end = next_clause(statement, condition, "when" if damage.verb == "merge" else "returning")
    if condition == len(statement.words) or (damage.verb == "merge" and statement.has("join", "case", "source")):
        return None
    sources = filter(None, (target, text_between(statement, others + 1, condition)))
    source = f"{', '.join(sources)} WHERE {text_between(statement, condition + 1, end)}"
    return Selection(prefix, alias, source, _assigned(statement))


def _of_upsert(damage: Damage, prefix: str, columns: dict[str, str], key: list[str]) -> Selection | None:
    statement, at, names = damage.statement, damage.action, ", ".join(map(identifier, columns))
    if statement.word(at) == "as":
        at += 2
    if statement.word(at) == "by":
        names, at = "" if statement.word(at + 1) == "name" else names, at + 2
    if statement.word(at) == "(" and statement.word(at + 1) not in ("select", "from", "with", "values", "("):
        names, at = text_between(statement, at + 1, statement.closing(at)), statement.closing(at) + 1
    ends = (end for end in range(at, len(statement.words)) if statement.words[end : end + 2] == ["on", "conflict"])
    rows = text_between(statement, at, next(ends, next_clause(statement, at, "returning")))
    if {name.lower() for name in key} & (_assigned(statement) or set()):
        return None
    cast = ", ".join(f"CAST({identifier(name)} AS {columns[name]}) AS {identifier(name)}" for name in key)
    selection = Selection(
        prefix, "new", f"(SELECT {cast} FROM ({rows}\n) AS given{names and f'({names})'}) AS new", None
    )
    selection.key = key
    return selection


def _assigned(statement: Statement) -> set[str] | None:
    names: set[str] = set()
    words = statement.words
    for at, word in enumerate(words):
        if statement.depths[at]:
            continue
        if words[at : at + 2] == ["then", "update"] and statement.word(at + 2) != "set":
            return None
        if word == "set":
            listed = words[at + 1 : _end_of_assignments(statement, at)]
            for assignment in (listed[item.start : item.stop] for item in list_items(listed)):
                if "=" not in assignment:
                    return None
                names.update(map(unquote, assignment[: assignment.index("=")]))
    return names


def _end_of_assignments(statement: Statement, start: int) -> int:
    """A MERGE that comes this far has no CASE, so each WHEN starts another action."""
    return next_clause(
        statement, start, "from", "where", "returning", "when" if statement.write_verb == "merge" else ""
    )
