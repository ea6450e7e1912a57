"""A read of files as the user wrote it, and the same read after a fix."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from shim.base.stamps import stamp
from shim.engine.patterns import regular_files
from shim.sql.sources import CSV_READERS, Import
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, is_name, is_string, list_items, literal, unquote

if TYPE_CHECKING:
    import os
    from collections.abc import Iterable, Mapping

    from shim.sql.sources import FileSource

    Files = dict[str, os.stat_result]

CSV, JSON, PARQUET, XLSX = "csv", "json", "parquet", "xlsx"
FORMAT_OF_FUNCTION = {
    **dict.fromkeys(CSV_READERS, CSV),
    **dict.fromkeys(("read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"), JSON),
    **dict.fromkeys(("read_parquet", "parquet_scan"), PARQUET),
    "read_xlsx": XLSX,
}
_FORMAT_OF_ENDING = {CSV: CSV, "tsv": CSV, JSON: JSON, "jsonl": JSON, "ndjson": JSON, PARQUET: PARQUET, XLSX: XLSX}
_ALIASES = {
    **dict.fromkeys(("sep", "separator", "delimiter"), "delim"),
    **dict.fromkeys(("dtypes", "column_types"), "types"),
    "column_names": "names",
    "date_format": "dateformat",
    "timestamp_format": "timestampformat",
    "null": "nullstr",
    "maximum_line_size": "max_line_size",
}
_OFF = ("false", "0", "'false'", "off")


class ReadFix(NamedTuple):
    """A change of a read. What no option can do is done around the call, by a cast or a condition."""

    options: Mapping[str, str] = {}  # SQL text; an empty one takes the option away
    types: Mapping[str, str] = {}
    casts: Mapping[str, str] = {}
    condition: str = ""
    paths: list[str] | None = None
    header: list[str] | None = None  # the names that the columns must then have

    def with_options(self, options: Mapping[str, str]) -> ReadFix:
        return self._replace(options={**options, **self.options})


def with_options(**options: str) -> ReadFix:
    return ReadFix(options)


class FileRead:
    def __init__(self, function: str, paths: list[str], options: dict[str, str], files: Files) -> None:
        self.function = function
        self.format = FORMAT_OF_FUNCTION[function]
        self.paths = paths  # names and patterns
        self._take(files)
        self.expression = ""  # that gives the paths, where they are computed or found by a setting
        self.options = options  # SQL text, by the option's main name
        self.conditions: list[str] = []
        self.casts: dict[str, str] = {}
        # A table that is filled straight from a CSV file hands its types to the reader.
        self.table_types: dict[str, str] = {}
        self.copy_target = ""  # of a COPY, as written
        self.is_import = False  # so it ignores errors without the user having asked for that

    def _take(self, files: Files) -> None:
        self.files = files  # those that the paths match; none if one is missing, or cannot be read twice
        self.size = sum(status.st_size for status in files.values())
        self.stamp = hash(tuple(map(stamp, files.values())))  # changes whenever one of them does

    def replaced(self, **attributes: Any) -> FileRead:
        copy = object.__new__(FileRead)
        vars(copy).update(vars(self), **attributes)
        return copy

    def is_on(self, option: str) -> bool:
        return self.options.get(option, "false").lower() not in _OFF

    def is_off(self, option: str) -> bool:
        return option in self.options and not self.is_on(option)

    def strings(self, option: str) -> list[str]:
        return [unquote(token) for token in Statement(self.options.get(option, "")).tokens if is_string(token)]

    @property
    def stores_rejects(self) -> bool:
        return self.is_on("store_rejects") or "rejects_table" in self.options or "rejects_scan" in self.options

    @property
    def ignores_errors(self) -> bool:
        return self.is_on("ignore_errors") or self.stores_rejects

    @property
    def needs_encoding_extension(self) -> bool:
        return any(name.lower() not in ("utf-8", "utf-16", "latin-1") for name in self.strings("encoding"))

    @property
    def chose_all_types(self) -> bool:
        is_given = "columns" in self.options or "auto_type_candidates" in self.options or self.is_on("all_varchar")
        return is_given or bool(self.copy_target) or self.options.get("types", "{")[0] != "{"

    def chose_type_of(self, column: str) -> bool:
        """Whether the type is the user's decision, and not DuckDB's guess."""
        if self.chose_all_types or column in self.table_types:
            return True
        return "types" in self.options and column.lower() in map(unquote, Statement(self.options["types"]).words)

    def reader(self, paths: list[str] | None = None, function: str = "", **more: str) -> str:
        """The bare call, fit for a question of ours: it fills no table of rejects."""
        options = {name: value for name, value in self.options.items() if "reject" not in name}
        if function == "sniff_csv" or more.get("hive_partitioning") == "false":
            options = {name: value for name, value in options.items() if not name.startswith("hive_types")}
        if self.stores_rejects:
            options["ignore_errors"] = "true"
        if self.copy_target and self.format in (CSV, JSON):
            options = {"columns": struct_of(self.table_types), "auto_detect": str(self.format == CSV)} | options
        elif self.table_types and self.format == CSV and "types" not in options:
            options["types"] = struct_of(self.table_types)
        return call_text(function or self.function, paths or self.paths, options | more)

    def source(self, reader: str) -> str:
        """What can stand after FROM."""
        if not self.conditions and not self.casts:
            return reader
        casts = ", ".join(f"{cast} AS {identifier(name)}" for name, cast in self.casts.items())
        select = f"SELECT * REPLACE ({casts}) " if casts else ""
        where = " WHERE " + " AND ".join(self.conditions) if self.conditions else ""
        return f"({select}FROM {reader}{where})"

    @property
    def text(self) -> str:
        """The read as the user would write it."""
        if self.copy_target:
            return self._copy_text()
        # A filter around the subquery may be applied first, and so meet the rows that its conditions leave out.
        casts = {name: f"TRY({cast})" for name, cast in self.casts.items()} if self.conditions else self.casts
        return self.replaced(casts=casts).source(call_text(self.function, self.expression or self.paths, self.options))

    def fixed(self, fixes: Iterable[ReadFix]) -> FileRead | None:
        """None where a fix cannot be written into this read."""
        read = self.replaced()
        types: dict[str, str] = {}
        for fix in fixes:
            if fix.paths:
                read.paths, read.expression = fix.paths, ""
                read._take(files_of(fix.paths))
            if fix.condition and fix.condition not in read.conditions:
                read.conditions = [*read.conditions, fix.condition]
            read.options = {name: value for name, value in {**read.options, **fix.options}.items() if value}
            read.casts = {**read.casts, **fix.casts}
            types.update(fix.types)
        own_types = read.options.get("types", "{}")
        if (types and own_types[0] != "{") or (read.copy_target and (types or read.conditions or read.casts)):
            return None
        if types:
            items = [own_types[1:-1].strip(", "), struct_of(types)[1:-1]]
            read.options["types"] = "{" + ", ".join(filter(None, items)) + "}"
        return read

    def _copy_text(self) -> str:
        options = [f"{'NULL' if name == 'nullstr' else name.upper()} {value}" for name, value in self.options.items()]
        if format_of_path(self.paths[0], CSV) != self.format:
            options.insert(0, f"FORMAT {self.format}")
        copy = f"COPY {self.copy_target} FROM {self.expression or literal(self.paths[0])}"
        return f"{copy} ({', '.join(options)})" if options else copy


def call_text(function: str, paths: list[str] | str, options: dict[str, str]) -> str:
    """`paths` may be an expression."""
    first = paths if isinstance(paths, str) else _paths_text(paths)
    return f"{function}({', '.join([first, *(f'{name}={value}' for name, value in options.items())])})"


def _paths_text(paths: list[str]) -> str:
    return literal(paths[0]) if len(paths) == 1 else list_of(paths)


def list_of(strings: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, strings))}]"


def struct_of(types: dict[str, str]) -> str:
    return "{" + ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items()) + "}"


def format_of_path(path: str, default: str = "") -> str:
    name = path.lower().removesuffix(".gz").removesuffix(".zst")
    return _FORMAT_OF_ENDING.get(name.rpartition(".")[2], default)


def reads_in(statement: Statement, sources: list[FileSource]) -> list[FileRead]:
    """Each different read of CSV, JSON, Parquet or Excel files."""
    if copy := _copy_from(statement, sources):
        return [copy]
    reads = (read_of(source, sources) for source in sources if source.path == source.paths[0])
    different = {read.text: read for read in reads if read}.values()
    return [read.replaced(is_import=isinstance(statement, Import)) for read in different]


def read_of(source: FileSource, sources: list[FileSource]) -> FileRead | None:
    """`sources` holds the other items of its list. None for another format."""
    function = source.function or f"read_{format_of_path(source.path)}"
    if function not in FORMAT_OF_FUNCTION:
        return None
    return _read(function, _options(Statement(source.options.lstrip().removeprefix(","))), source, sources)


def _read(function: str, options: dict[str, str], source: FileSource, sources: list[FileSource]) -> FileRead:
    files = _merged(each.found for each in sources if each.paths is source.paths)
    read = FileRead(function, source.paths, options, files)
    read.expression = source.expression or (_paths_text(source.typed) if source.typed != source.paths else "")
    return read


def files_of(paths: list[str]) -> Files:
    return _merged(map(regular_files, paths))


def _merged(listings: Iterable[Files | None]) -> Files:
    files: Files = {}
    for listing in listings:
        if listing is None:
            return {}
        files |= listing
    return files


def _options(listed: Statement) -> dict[str, str]:
    """From `name = value, name := value`, or from COPY's `NAME value, NAME`."""
    options = {}
    for item in filter(None, list_items(listed.tokens) if listed.tokens else ()):
        inside = item[1:-1] if listed.tokens[item[0]] == "(" and len(item) > 2 else item  # as the catalog writes it
        name = unquote(listed.words[inside[0]])
        first = next((at for at in inside[1:] if listed.tokens[at] not in (":", "=", ">")), None)
        options[_ALIASES.get(name, name)] = "true" if first is None else _as_typed(listed.text_of(first, inside[-1]))
    return options


def _as_typed(value: str) -> str:
    """The catalog has its own way to write the constants of a view."""
    function, _, inside = value.removeprefix("main.").partition("(")
    if function == "struct_pack":
        return "{" + inside[:-1].replace(" := ", ": ") + "}"
    if function == "list_value":
        return f"[{inside[:-1]}]"
    return {"CAST('t' AS BOOLEAN)": "true", "CAST('f' AS BOOLEAN)": "false"}.get(value, value)


def _copy_from(statement: Statement, sources: list[FileSource]) -> FileRead | None:
    if statement.verb != "copy" or not statement.target or not sources:
        return None
    first, last = statement.target
    last = statement.closing(last + 1) if statement.word(last + 1) == "(" else last
    if statement.word(last + 1) != "from" or not statement.word(last + 2):
        return None
    at = last + 4 if statement.word(last + 3) == "with" else last + 3
    if statement.word(at) == "(":
        options = _options(Statement(statement.text_of(at + 1, statement.closing(at) - 1)))
    else:
        options = _bare_copy_options(statement.tokens[at:])
    source = next((each for each in sources if each.typed == [unquote(statement.tokens[last + 2])]), None)
    function = f"read_{unquote(options.pop('format', format_of_path(sources[0].path, CSV))).lower()}"
    if not source or function not in FORMAT_OF_FUNCTION:
        return None
    return _read(function, options, source, sources).replaced(copy_target=statement.text_of(first, last))


def _bare_copy_options(tokens: list[str]) -> dict[str, str]:
    """From the older form, `DELIMITER AS ';' CSV HEADER`."""
    options, name = {}, ""
    for token in tokens:
        if not is_name(token):
            options[name] = token
        elif token.lower() not in ("as", "csv"):
            name = _ALIASES.get(token.lower(), token.lower())
            options[name] = "true"
    return options
