"""What a statement does, decided once: from its text, and from the views, macros and triggers behind it.

Binding a statement opens its files and evaluates the arguments of its table functions. So it may only be bound
again if all that it reads is on a short list of things that can be read twice. Unknown counts as a write.
"""

from __future__ import annotations

import _thread
import os

from shim.engine.catalog import Unknowable
from shim.engine.versions import SUMMARIZE_READS_TWICE
from shim.sql.effects import (
    READS,
    SESSION,
    WRITES,
    effect_of_calls,
    effect_of_table_function,
    effect_of_verb,
    is_generator,
)
from shim.sql.sources import FileSource, is_file_reader, queries_given, read_by, sources_of
from shim.sql.statement import RESHAPING_VERBS, Statement
from shim.sql.tokens import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.catalog import Catalog
    from shim.engine.namesakes import Resolver
    from shim.sql.sources import Source

UNBOUNDED = float("inf")
HEAD_BYTES = 1 << 16
UNKNOWN_NAME_ROWS = 10  # a common table expression

_BOUND_TWICE = tuple(RESHAPING_VERBS if SUMMARIZE_READS_TWICE else RESHAPING_VERBS - {"summarize"})
_RANDOM_FUNCTIONS = frozenset({"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"})
VOLATILE_FUNCTIONS = _RANDOM_FUNCTIONS.union(
    "current_date current_localtimestamp current_timestamp get_current_timestamp localtimestamp now today".split()
)
_REJECT_OPTIONS = frozenset({"store_rejects", "rejects_table", "rejects_scan"})
_MULTIPLIERS = frozenset({"unnest", "unlist", "regexp_split_to_table", "generate_subscripts"})
_TEXT_FILES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".txt")
# We take it that no macro stored in a database has one of these names or an operator's, and a pipe or an effect.
_COMMON_CALLS = frozenset(
    """abs all and any any_value arg_max arg_min as avg by cast coalesce concat contains count count_if date_diff
    date_part date_trunc day decimal dense_rank distinct else epoch exclude exists extract filter first floor from
    getvariable greatest having if in join lag last lead least left len length list lower max md5 median
    min month not nullif on or over quantile_cont rank read_csv read_csv_auto read_json read_json_auto
    read_parquet regexp_extract regexp_matches regexp_replace replace round row_number select split_part stddev strftime
    string_agg strptime substr substring sum then trim try_cast typeof union unnest upper using values varchar when
    where year""".split()
)


class Facts:
    def __init__(self, statement: Statement) -> None:
        self.runs = statement  # for an EXECUTE, the statement that was prepared
        self.with_arguments = statement  # the same, with the constants of an EXECUTE written in
        self.effect = READS
        self.repeatable = True  # binding or reading it again touches no pipe, URL, sequence or table of rejects
        self.stores_rejects = False
        self.is_bound_twice = False  # by DuckDB itself, or now and again when it is used
        self.texts: list[Statement] = []  # it, and the definitions behind it
        self.has_namesakes = False  # so some of those, and their files, may not be meant
        self.calls: set[str] = set()  # in all of those
        self.files: list[FileSource] = []
        self.sources = 0
        self.source_names: set[str] = set()  # of tables, views and functions, also behind those
        self.rows_read: float = 0  # at most; for a large text file, about
        self.rows_returned: float = 1  # at most
        self.text_bytes = 0  # of CSV and JSON files
        self.plans: dict[str, str | None] = {}  # those that a probe has made, by the text that was planned
        self.planning = _thread.allocate_lock()

    def has(self, *keywords: str) -> bool:
        return any(text.has(*keywords) for text in self.texts)


def facts_of(
    statement: Statement, catalog: Catalog, *, lists_macros: bool = True, resolver: Resolver | None = None
) -> Facts:
    """Without a resolver, every definition of a name counts, which is quick and safe."""
    runs = catalog.prepared(statement) or statement
    facts = Facts(runs)
    facts.effect = effect_of_verb(runs)
    if runs is not statement and statement.target and runs.has("from", "table") and runs.has("?", "$"):
        from shim.sql.arguments import arguments_at, prepared_with

        facts.with_arguments = prepared_with(runs, arguments_at(statement, statement.target[1] + 1))
    body = facts.with_arguments.body or facts.with_arguments
    if body.creates in ("macro", "function") and body.has("from"):
        from shim.sql.arguments import macro_with

        body = macro_with(body, {})
    is_plain_ddl = body.verb in ("create", "alter", "drop", "comment") and not body.has("as")
    if not is_plain_ddl and body.verb not in ("pragma", "attach"):
        _Walk(facts, catalog, lists_macros, resolver).visit(body)
    elif "getenv" in body.calls:
        facts.texts, facts.calls = [body], {"getenv"}
    if runs is not statement:
        _Walk(facts, catalog, lists_macros, resolver).visit(statement)  # its arguments
    facts.is_bound_twice = statement.defines or statement.verb == "prepare" or statement.has(*_BOUND_TWICE)
    return facts


class _Walk:
    """Fills in the facts from a statement and each definition that it leads to."""

    def __init__(self, facts: Facts, catalog: Catalog, lists_macros: bool, resolver: Resolver | None) -> None:
        self._resolver = resolver
        self._lists_macros = lists_macros
        self._facts = facts
        self._catalog = catalog
        self._followed: set[str] = set()
        self._macros: set[str] = set()
        self._queue: list[tuple[Statement, frozenset[str]]] = []
        self._callers: frozenset[str] = frozenset()  # the macros that led to the text at hand

    def visit(self, statement: Statement) -> None:
        self._queue.append((statement, frozenset()))
        while self._queue:
            text, self._callers = self._queue.pop()
            text = self._resolver.live_part(text) if self._resolver else text
            self._facts.texts.append(text)
            self._facts.calls |= text.calls
            self._note_effects(text)
            sources = sources_of(text)
            try:
                self._follow_definitions(text, sources)
            except Unknowable:
                self._add_unknown(WRITES)
            for source in sources:
                self._facts.source_names.add(source.name)
                try:
                    self._visit_source(text, source)
                except Unknowable:
                    self._add_unknown(WRITES)

    def _note_effects(self, text: Statement) -> None:
        if effect := effect_of_calls(text):
            self._add_effect(effect)
        self._facts.stores_rejects = self._facts.stores_rejects or self._stores_rejects(text)
        if self._facts.stores_rejects:
            self._add_effect(SESSION)
        # Binding draws random numbers, for samples and for the arguments of table functions. After a seed, that shows.
        if self._catalog.is_seeded and (text.has("sample", "tablesample") or _RANDOM_FUNCTIONS & text.calls):
            self._add_effect(SESSION)
        if self._catalog.has_operator_macro:
            self._add_unknown(WRITES)
        if text.has("recursive") or not _MULTIPLIERS.isdisjoint(text.calls):
            self._facts.rows_returned = UNBOUNDED

    def _stores_rejects(self, text: Statement) -> bool:
        if "rejects" not in text.text.lower():
            return False
        is_copy = text.verb == "copy"
        named = (at for at, word in enumerate(text.words) if unquote(word) in _REJECT_OPTIONS and text.depths[at])
        return any(is_copy or text.word(at + 1) in ("=", ":") for at in named)

    def _follow_definitions(self, text: Statement, sources: list[Source]) -> None:
        catalog = self._catalog
        for name in text.calls:
            if name != text.target_name or text.verb != "create":  # a macro does not call itself by being created
                if_known = name in _COMMON_CALLS or not self._lists_macros
                if macros := catalog.macros(name, if_known=if_known):
                    self._follow_macros(name, macros, text, sources)
        if text.write_verb or text.creates == "trigger":
            triggers = catalog.triggers()
            for table in triggers.keys() & map(unquote, text.words) if triggers else ():
                self._follow(f"{table} triggers", triggers[table])
        if text.write_verb in ("insert", "merge", "update", "copy"):
            self._follow(f"{text.target_name} defaults", catalog.getenv_defaults(text.target_name))

    def _follow_macros(self, name: str, macros: list[Statement], text: Statement, sources: list[Source]) -> None:
        from shim.sql.arguments import calls_of, macro_with, parameter_lists

        self._macros.add(name)
        is_several = len(macros) > 1 or len(parameter_lists(macros[0])) > 1
        self._facts.has_namesakes |= is_several or self._catalog.has_dropped
        for call in calls_of(name, text, sources):
            # With its old definitions, a macro may seem to call itself, each time with longer arguments.
            arguments = {} if name in self._callers else call.arguments
            meant = self._resolver.macros(text, call) if self._resolver else macros
            for filled in (macro_with(each, arguments) for each in meant):
                if call.is_source or filled.text not in self._followed or filled.has("from"):  # or it adds no rows
                    self._follow(filled.text, [filled], caller=name)

    def _follow(self, name: str, definitions: list[Statement], caller: str = "") -> None:
        if definitions and name in self._followed:
            self._facts.rows_read = self._facts.rows_returned = UNBOUNDED  # used twice, but counted once
        elif definitions:
            self._followed.add(name)
            self._queue += [(each, self._callers | {caller}) for each in definitions]

    def _visit_source(self, text: Statement, source: Source) -> None:
        is_copy_target = text.verb == "copy" and text.target is not None and text.target[1] == source.at
        if not source.name or (text.verb == "copy" and text.words[source.at] == "stdin"):
            self._add_unknown(READS)
        elif source.is_call and not is_copy_target:
            self._visit_table_function(text, source)
        else:
            self._visit_table(text, source)

    def _visit_table(self, text: Statement, source: Source) -> None:
        may_be_file = not source.qualifiers or os.path.lexists(self._catalog.located([source.path])[0])
        size, views = self._catalog.size(source.name), self._catalog.views(source.name)
        if views and self._resolver:
            for view in self._resolver.views(text, source):
                self._follow(view.text, [view])
        elif views:
            self._facts.has_namesakes |= len(views) > 1 or size is not None or self._catalog.has_dropped
            self._follow(source.name, views)
        if size is not None:
            self._add_rows(size)
        elif not views and may_be_file and ("." in source.path or "/" in source.path):
            self._visit_read(FileSource(source.path))
        elif not views:
            self._add_rows(UNKNOWN_NAME_ROWS)

    def _visit_table_function(self, text: Statement, source: Source) -> None:
        name = source.name
        if name in self._macros:
            return  # a macro, whose text is read in its turn
        if is_generator(name):
            self._add_rows(_rows_generated(text, source))
        elif is_file_reader(name) and (read := read_by(text, source, self._catalog.texts_of)):
            self._visit_read(read)
        elif queries := queries_given(text, source, self._catalog.texts_of):
            for query in queries:
                self._follow(query, [Statement(query)])
        else:
            self._add_unknown(effect_of_table_function(name))

    def _visit_read(self, read: FileSource) -> None:
        for file in read.found_at(self._catalog.located(read.paths)):
            self._visit_file(file)

    def _visit_file(self, file: FileSource) -> None:
        from shim.engine.patterns import regular_files

        self._facts.files.append(file)
        file.found = regular_files(file.path)
        size = sum(status.st_size for status in file.found.values()) if file.found else None
        size = self._catalog.own_copies.get(file.path) or size
        if size is None:
            self._add_unknown(READS)
        elif file.path.lower().endswith(_TEXT_FILES):
            self._facts.text_bytes += size
            self._add_rows(_records_in(next(iter(file.found or [""])), size))
        else:
            self._add_rows(UNBOUNDED)

    def _add_rows(self, rows: float) -> None:
        facts = self._facts
        facts.sources += 1
        facts.rows_read += rows
        facts.rows_returned *= float(max(rows, 1))

    def _add_effect(self, effect: int) -> None:
        self._facts.effect = max(self._facts.effect, effect)
        self._facts.repeatable = False

    def _add_unknown(self, effect: int) -> None:
        self._add_effect(effect)
        self._add_rows(UNBOUNDED)


def _records_in(first_path: str, size: int) -> int:
    """Of text files. In large ones they are taken to be as long as the first, which mostly spares a plan."""
    if size <= HEAD_BYTES:
        return size // 2
    try:
        with open(first_path, "rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError:
        head = b""
    records = head.count(b"{") if first_path.lower().endswith(".json") else len(head.splitlines())
    return records * size // len(head) if records else size // 2


def _rows_generated(text: Statement, call: Source) -> float:
    """At most. Only `range(9)` and `range(1, 9)` say."""
    arguments = text.words[call.at + 2 : call.at + 6]
    if call.name in ("range", "generate_series") and ")" in arguments:
        bounds = arguments[: arguments.index(")")]
        is_plain = len(bounds) in (1, 3) and bounds[1:2] in ([], [","]) and all(map(str.isdecimal, bounds[::2]))
        if is_plain and len(bounds[-1]) < 19:
            return int(bounds[-1]) + 1
    return UNBOUNDED
