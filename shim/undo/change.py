"""A statement that is about to change a stored database in-process: keep a copy, and afterwards tell what went."""

from __future__ import annotations

from shim.engine.catalog import Catalog
from shim.engine.database import ANYTHING, Opener
from shim.engine.facts import facts_of
from shim.engine.locks import take_turn
from shim.sql.tokens import identifier, literal
from shim.undo.disk import is_large
from shim.undo.parts import keep_large, keep_rename, parts_of
from shim.undo.rows import finds_same_rows_twice
from shim.undo.store import NotKept
from shim.undo.stored import DatabaseFile, meant, namesakes
from shim.values.showing import counted, shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.undo.damage import Damage
    from shim.undo.keeper import Keeper
    from shim.undo.store import Item
    from shim.undo.stored import Stored

_ROW_VERBS = ("delete", "truncate", "update", "merge", "insert")


class Change:
    def __init__(self, damage: Damage, files: list[DatabaseFile], stored: Stored | None, database: Database) -> None:
        """`stored` is what it changes, if that is known for sure."""
        self.damage = damage
        self.files = files
        self.stored = stored
        self.fault = ""  # why some file has no copy
        self.items: list[Item] = []
        self._database = database
        self._before: int | None = None  # the rows of the table, or the values of the column

    @property
    def changes_rows(self) -> bool:
        return self.damage.verb in _ROW_VERBS

    def keep(self, keeper: Keeper, *, may_pick_rows: bool) -> None:
        """`may_pick_rows` says that a query of ours would find the same rows as the statement."""
        for file in self.files:
            try:
                if item := self._keep_file(keeper, file, may_pick_rows):
                    keeper.add_cause(item, self.damage.verb.upper() if file.is_encrypted else self.damage.label)
                    self.items.append(item)
            except NotKept as reason:
                self.fault = str(reason)

    def measure(self) -> None:
        """Before the statement runs, count what `losses` will compare."""
        self._before = self._count()

    def missed_rows(self, changed: int | None) -> bool:
        """Whether it changed more rows than our query had found, as it may where its condition reads the clock."""
        if not (self.items and self.items[0].parts and self.stored and self.damage.verb in ("update", "delete")):
            return False
        own = parts_of(self.items[0], self.stored)
        return bool(own) and not any(part["is_whole"] for part in own) and (changed or 0) > own[-1]["rows"]

    def losses(self, changed: int | None) -> str:
        """After it has run: its note, with its count. Empty if it destroyed nothing that needs a word."""
        damage, name = self.damage, shown_name(self.damage.typed_name)
        if self.changes_rows:
            return self._rows_lost(changed)
        if not damage.name or damage.only_reshapes:
            return ""
        if damage.verb == "alter":
            return f"ALTER {name}: {self._column_lost()}"
        if damage.verb == "drop":
            return f"DROP {damage.kind.upper()} {name}" if self._before is None else f"DROP {name}: {self._before} rows"
        count = "" if changed is None else f"CREATE {name}: {changed} rows; "
        if self._before is None:
            return f"{count}replaced the {damage.kind} {name}" if self.stored else ""
        return f"{count}replaced {name}, which had {counted(self._before)}"

    def _keep_file(self, keeper: Keeper, file: DatabaseFile, may_pick_rows: bool) -> Item | None:
        if not file.path:
            raise NotKept(f"{shown_name(file.name)} is not a local file")
        if keeper.has_whole(file.path) or not is_large(file.path):
            return keeper.keep_database(file.path)
        stored, database = self.stored, self._database
        if self.damage.renames and stored and stored.kind in ("table", "view") and file.can_be_kept_in_part:
            return keep_rename(keeper, file.path, self.damage, stored)
        if self.damage.only_reshapes:
            return None
        if self.damage.statement.has("cascade"):
            return keeper.keep_database(file.path)
        if not (stored and stored.definition and file.can_be_kept_in_part and self._is_committed(stored)):
            return keeper.keep_database(file.path)
        # In a transaction, another connection sees the rows that were there before it, and only those need keeping.
        asked = database.second() if database.in_transaction else database
        return keep_large(keeper, file.path, asked, self.damage, stored, may_pick_rows=may_pick_rows)

    def _is_committed(self, stored: Stored) -> bool:
        database = self._database
        return not database.has_uncommitted_schema or database.uncommitted.isdisjoint((ANYTHING, stored.name.lower()))

    def _count(self) -> int | None:
        damage = self.damage
        if not self.stored or self.stored.kind != "table" or damage.only_reshapes or not self.files[0].path:
            return None
        if damage.verb == "alter" and damage.statement.word(damage.action) == "drop":
            return None
        rows = self._database.look_up(f"SELECT count({damage.altered_column or '*'}) FROM {self.stored.full_name}")
        return rows[0][0] if rows else None

    def _rows_lost(self, changed: int | None) -> str:
        verb, name = self.damage.verb.upper(), shown_name(self.damage.typed_name)
        subject = f"{verb} {name}" if name else verb
        if changed is None:  # as under EXPLAIN ANALYZE
            return f"{subject} has run"
        is_all = changed == self._before and changed > 1 and verb not in ("MERGE", "INSERT")
        return f"{subject}: {'all ' if is_all else ''}{changed} rows"

    def _column_lost(self) -> str:
        column, before = shown_name(self.damage.altered_column), self._before
        if self.damage.statement.word(self.damage.action) == "drop":
            return f"dropped the column {column}"
        after = self._count()
        if before is None or after is None or after >= before:
            return f"converted {column}"
        return f"emptied {column}: {f'{before - after} of' if after else 'all'} {before} values are now NULL"


def keep_ahead(keeper: Keeper, damage: Damage, name: str, path: str, *, may_pick_rows: bool) -> list[Item] | None:
    """For a hand-off: keep part of a database that the real binary has yet to open. Raises NotKept or Failure."""
    take_turn(path)
    database = Opener(print).open("")
    try:
        database.fetch(f"ATTACH {literal(path)} AS {identifier(name)} (READ_ONLY); USE {identifier(name)}")
        database.path = path  # or the catalog would be taken for empty
        found = namesakes(damage, database)
        targets = None if found is None else meant(damage, found)
        if targets == []:
            return []
        if not targets or len(targets) > 1 or (catalog := Catalog(database)).triggers():
            return None
        facts = facts_of(damage.statement, catalog)
        change = Change(damage, [DatabaseFile(name, path, "duckdb", False)], targets[0], database)
        change.keep(keeper, may_pick_rows=may_pick_rows and finds_same_rows_twice(facts))
        if change.fault:
            raise NotKept(change.fault)
        return change.items
    finally:
        database.close()
