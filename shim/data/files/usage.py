"""What a statement takes from its files. The engine's plan says which columns, and its words what is done to them."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from shim.engine.patterns import escaped
from shim.engine.plans import file_scans, read_plan
from shim.sql.sources import alias_of, sources_of
from shim.sql.statement import DESCRIBING_VERBS, Statement
from shim.sql.tokens import identifier, is_name, literal, unquote

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.render.plans import Node

PEEK_ROWS = 1000
QUICKLY_SNIFFED_BYTES = 20_000
HIVE_KEY = r"([^/=]+)=[^/]*/"
_CONVERTERS = frozenset("cast try_cast replace regexp_replace regexp_extract translate nullif split_part trim".split())
_COMPUTING = frozenset("count sum avg mean median stddev abs".split())
_STARS = {*((word, "*") for word in ("select", ",", ".", "insert", "set")), ("by", "name"), ("columns", "(")}
_GO_BEYOND_THE_START = "where group order join distinct over qualify offset sample union unnest summarize".split()


def is_peek(statement: Statement, facts: Facts) -> bool:
    """Whether it shows no more than the columns, or the first rows."""
    if statement.verb in DESCRIBING_VERBS:
        return True
    limit = statement.words[-1] if statement.words[-2:-1] == ["limit"] else ""
    is_short = statement.is_query and limit.isdecimal() and int(limit) <= PEEK_ROWS
    only_reads = all(name.startswith("read_") for name in facts.calls)
    return is_short and only_reads and not facts.has(*_GO_BEYOND_THE_START)


def null_tested(facts: Facts) -> frozenset[str]:
    """The names, in lower case, before IS NULL or IS NOT NULL."""
    return frozenset(
        unquote(text.words[at - 1])
        for text in facts.texts
        if text.has("null")
        for at, word in enumerate(text.words)
        if word == "is" and "null" in text.words[at + 1 : at + 3] and is_name(text.words[at - 1])
    )


def with_stand_ins(statement: Statement, reads: list[FileRead], probe: Probe) -> Statement:
    """To be planned, and not run. A read with the same columns spares DuckDB another guess at a large file."""
    paths = [tuple(read.paths) for read in reads]
    for read in reads if len(set(paths)) == len(paths) else ():
        if read.size > QUICKLY_SNIFFED_BYTES:
            from shim.data.files.sniffing import stand_in
            from shim.data.files.substitution import with_read

            if typed := stand_in(read, probe):
                statement = Statement(with_read(statement, read, typed, probe.catalog))
    return statement


class Usage:
    def __init__(self, statement: Statement, facts: Facts, probe: Probe, reads: list[FileRead]) -> None:
        self._reads = reads
        self.statement = statement
        self.facts = facts
        self.probe = probe
        self.is_peek = is_peek(statement, facts)
        self.null_tested = null_tested(facts)

    @cached_property
    def plan(self) -> Node | None:
        return self._plan_of(self.statement)

    @cached_property
    def scans(self) -> list[Node] | None:
        statement = self.statement if self.facts.plans else with_stand_ins(self.statement, self._reads, self.probe)
        plan = (statement is not self.statement and self._plan_of(statement)) or self.plan
        return file_scans(plan) if plan else None

    def _plan_of(self, statement: Statement) -> Node | None:
        """Its own, or else that of the query in it: a view has none, nor has a table of an open transaction."""
        document = None if statement.defines else self.probe.plan_of(statement, self.facts)
        if not document:
            from shim.data.files.substitution import query_of

            query = query_of(statement)
            document = self.probe.plan_of(query, self.facts) if query and query.text != statement.text else None
        return read_plan(document) if document else None

    @cached_property
    def projections(self) -> set[str] | None:
        """The columns, or the keys in them such as `s.x`, that its scans give. None if it may use any."""
        if not self.scans or any(map(_renames_columns, self.facts.texts)):
            return None
        if any("Projections" not in scan.details for scan in self.scans):
            return None
        filters = " ".join(scan.details.get(key, "") for scan in self.scans for key in ("Filters", "File Filters"))
        filtered = {unquote(name) for name in re.findall(r'"(?:[^"]|"")+"|\w+', filters)}
        return filtered.union(*(scan.details["Projections"].splitlines() for scan in self.scans))

    def reads(self, column: str, keys: tuple[str, ...] = ()) -> bool:
        """A plan names no file, so a column of one counts for all that have its name."""
        if self.statement.is_query and self.scans is None and not self.has_star:
            return self.names(column)  # a query that cannot be planned, and so will fail, has only its words to go by
        if self.projections is None or not self.projections.isdisjoint(column.splitlines()):
            return True
        path = ".".join((column, *keys, ""))
        return any(f"{each}.".startswith(path) or path.startswith(f"{each}.") for each in self._nested_projections)

    def files_of(self, read: FileRead) -> list[str]:
        """Without those in hive folders that a filter rules out."""
        paths = list(read.files)
        details = self.scans[0].details if "=" in paths[0] and self.scans and len(self.scans) == 1 else {}
        if "File Filters" not in details:
            return paths
        types = self.probe.columns_of(f"FROM {read.reader([escaped(paths[0])])}", vetted=True)
        keys = [key for key in re.findall(HIVE_KEY, paths[0]) if key in types]
        values = "".join(f", TRY_CAST({hive_value('path', key)} AS {types[key]}) AS {identifier(key)}" for key in keys)
        listed = f"unnest(string_split({literal(chr(1).join(paths))}, chr(1))) t(path)"
        condition = details["File Filters"].replace("\n", " AND ").replace(")(", ") AND (")
        kept = self.probe.ask(f"SELECT #1 FROM (SELECT path{values} FROM {listed}) WHERE {condition}", vetted=True)
        is_same_count = kept and details.get("Scanning Files", "").startswith(f"{len(kept)}/")
        return [path for (path,) in kept] if kept and is_same_count else paths

    def says(self, word: str) -> bool:
        """Whether it holds a keyword, or a string in its quotes, which may also stand in a pattern of LIKE."""
        return any(each.replace("%", "") == word for text in self.facts.texts for each in text.words)

    def names(self, column: str) -> bool:
        return bool(self._uses_of(column))

    def converts(self, column: str) -> bool:
        """Whether it makes its own number or date of a column of text."""
        return any(use in _CONVERTERS or use.endswith("strptime") for use in self._uses_of(column))

    def only_computes_with(self, column: str) -> bool:
        uses = self._uses_of(column)
        return bool(uses) and uses <= {*_COMPUTING, "arithmetic"} and not self.has_star

    @property
    def has_star(self) -> bool:
        """Whether it may take a column without naming it, by the look of its own text."""
        words = self.statement.words
        if self.statement.write_verb not in ("update", "delete", "merge") and "select" not in words:
            return True
        return any(pair in _STARS for pair in pairwise(words))

    @cached_property
    def _nested_projections(self) -> list[str]:
        return [each for each in self.projections or () if "." in each]

    def _uses_of(self, column: str) -> set[str]:
        return {
            _use_at(text, at)
            for text in self.facts.texts
            for at, word in enumerate(text.words)
            if unquote(word) == column.lower() and text.word(at - 1) != "as"
        }


def hive_value(path: str, key: str) -> str:
    """SQL for the value that a file's folder gives to a key."""
    return f"url_decode(regexp_extract({path}, {literal(f'(^|/){re.escape(key)}=([^/]*)/')}, 2))"


def _renames_columns(text: Statement) -> bool:
    """After an alias such as `t(a, b)`, the plan has the new names."""
    return any((at := alias_of(text, source)) and text.word(at + 1) == "(" for source in sources_of(text))


def _use_at(text: Statement, at: int) -> str:
    """The function whose first argument it is, `cast`, `arithmetic`, or nothing."""
    first = text.dotted(at)[0]
    if text.word(at + 1) == ":" == text.word(at + 2):
        return "cast"
    if {text.word(first - 1), text.word(at + 1)} & {"+", "-", "*", "/"}:
        return "arithmetic"
    return text.word(first - 2) if text.word(first - 1) == "(" else ""
