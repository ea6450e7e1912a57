"""What a statement may destroy in a database, from its text."""

from __future__ import annotations

import os

from shim.sql.effects import WRITES, effect_of, effect_of_verb
from shim.sql.inner_writes import inner_writes
from shim.sql.statement import Statement
from shim.sql.tokens import is_name, unquote
from shim.values.showing import shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_ONLY_ADD = frozenset({"analyze", "checkpoint", "force", "vacuum", "insert", "create", "copy", "export"})
_HARMLESS_CALLS = frozenset({"checkpoint", "force_checkpoint", "nextval"})


class Damage:
    """A change to a database that does more than add. Without a name, it may hit anything."""

    def __init__(self, statement: Statement, verb: str, kind: str = "", name: tuple[int, int] | None = None) -> None:
        self.statement = statement
        self.verb = verb  # `replace` for CREATE OR REPLACE
        self.kind = kind  # such as `table` or `view`
        self.span = name
        self.name = list(map(unquote, statement.words[name[0] : name[1] + 1 : 2])) if name else []
        self.typed_name = statement.text_of(*name) if name else ""

    @property
    def label(self) -> str:
        """Such as `DROP leads`. Of a statement that we do not know, only its first word."""
        verb = "CREATE OR REPLACE" if self.verb == "replace" else (self.verb or self.statement.verb).upper()
        return f"{verb} {shown_name(self.typed_name)}".rstrip()

    @property
    def only_reshapes(self) -> bool:
        """Whether it is an ALTER or a COMMENT that leaves every value as it is."""
        return self.verb in ("alter", "comment") and not self.altered_column

    @property
    def renames(self) -> bool:
        statement = self.statement
        return self.verb == "alter" and statement.word(self.action) == "rename" and statement.words[-2] == "to"

    @property
    def altered_column(self) -> str:
        """As typed: the column that an ALTER drops, or gives another type."""
        statement, at = self.statement, self.action + 1
        while statement.word(at) in ("column", "if", "exists") and statement.word(at + 1):
            at += 1
        if self.verb != "alter" or not is_name(statement.word(at) or "."):
            return ""
        first, last = statement.dotted(at)
        drops = statement.word(self.action) == "drop" and statement.word(at) != "constraint"
        retypes = statement.word(self.action) == "alter" and "type" in statement.words[last + 1 : last + 4]
        return statement.text_of(first, last) if drops or retypes else ""

    @property
    def action(self) -> int:
        """Where the words after the name begin."""
        return self.span[1] + 1 if self.span else 0


def running_part(statement: Statement, prepared: Callable[[Statement], Statement | None]) -> Statement:
    """The statement inside an EXPLAIN ANALYZE, or the one that an EXECUTE runs, with its arguments."""
    if statement.runs_its_body and statement.body:
        statement = statement.body
    if statement.verb != "execute" or not statement.target or not (body := prepared(statement)):
        return statement
    from shim.sql.arguments import arguments_at, prepared_with

    return prepared_with(body, arguments_at(statement, statement.target[1] + 1))


def damage_of(statement: Statement) -> Damage | None:
    """None for a statement that only reads, only adds, or only writes files."""
    verb = statement.write_verb or statement.verb
    if "setval" in statement.calls or _destroys_inside(statement):
        return Damage(statement, "")
    if statement.is_query or verb == "pragma":
        is_harmless = effect_of(statement) != WRITES or {statement.setting, *statement.calls} & _HARMLESS_CALLS
        return None if is_harmless else Damage(statement, "")
    if effect_of_verb(statement) != WRITES:
        return None
    if verb == "create" and statement.words[1:3] == ["or", "replace"] and statement.creates != "secret":
        return Damage(statement, "replace", statement.creates, statement.target)
    if verb in ("drop", "alter"):
        return _named_after_kind(statement, 1)
    if verb == "comment":
        return _named_after_kind(statement, 2)
    if verb == "update" and not statement.has("set"):  # UPDATE EXTENSIONS
        return None
    if verb in ("delete", "truncate", "update") or _replaces_rows(statement):
        return Damage(statement, verb, "table", _written_table(statement))
    return None if verb in (*_ONLY_ADD, "merge") else Damage(statement, "")


def secret_lost_by(statement: Statement) -> str:
    """Such as `DROP SECRET s3`, if it drops or replaces a secret that is stored in DuckDB's usual folder."""
    words = statement.words[:8] if statement.verb in ("drop", "create") else []
    if "secret" not in words or "temporary" in words or (statement.verb == "create" and "replace" not in words):
        return ""
    at = words.index("secret") + 1
    name = unquote(statement.word(at + 2 if statement.word(at) == "if" else at) or " ")
    is_stored = os.path.exists(os.path.expanduser(f"~/.duckdb/stored_secrets/{name}.duckdb_secret"))
    is_hit = is_stored and not statement.creates_temporary
    return f"{'DROP' if statement.verb == 'drop' else 'replaced the'} SECRET {shown_name(name)}" if is_hit else ""


def has_destroying_trigger(texts: list[Statement]) -> bool:
    triggers = (text for text in texts if text.creates == "trigger")
    return any(text.has("delete", "update", "merge", "truncate", "replace") for text in triggers)


def _destroys_inside(statement: Statement) -> bool:
    verbs = set() if statement.body else inner_writes(statement)
    return bool(verbs - {"insert"} or (verbs and statement.has("replace", "conflict")))


def _named_after_kind(statement: Statement, at: int) -> Damage | None:
    if "secret" in statement.words[at : at + 2]:
        return None
    kind = statement.word(at)
    at += 2 if kind == "macro" and statement.word(at + 1) == "table" else 1
    if statement.words[at : at + 2] == ["if", "exists"]:
        at += 2
    name = statement.dotted(at) if is_name(statement.word(at) or ".") else None
    return Damage(statement, statement.verb, kind, name)


def _written_table(statement: Statement) -> tuple[int, int] | None:
    if statement.target and statement.word(statement.target[0]) == "only":
        return None
    return statement.target


def _replaces_rows(statement: Statement) -> bool:
    """Whether it is an upsert, or a MERGE that does more than insert."""
    pairs = set(zip(statement.words, statement.words[1:], strict=False))
    if statement.write_verb == "merge":
        return not pairs.isdisjoint({("then", "update"), ("then", "delete")})
    return statement.write_verb == "insert" and not pairs.isdisjoint({("or", "replace"), ("do", "update")})
