"""A read of files as the user wrote it, and the same read with a mend applied."""

from __future__ import annotations

from shim.sql.sources import CSV_READERS
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, is_name, is_string, list_items, literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.files.finding import Mend
    from shim.sql.sources import FileRead

CSV, JSON, PARQUET = "csv", "json", "parquet"
COMPRESSED = (".gz", ".zst")
# In the message of a failure.
READ_FAILED = (
    "CSV Error|Error when sniffing|CSV Parser state|The CSV Reader|not latin-1|(?i:schema mismatch)|in Parquet file"
    "|Malformed JSON|JSON transform error|maximum_object_size|Expected top-level JSON|parallel scanner"
    "|failed to cast column"
)

_FORMAT_OF_FUNCTION = {
    **dict.fromkeys(CSV_READERS, CSV),
    **dict.fromkeys(("read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"), JSON),
    **dict.fromkeys(("read_parquet", "parquet_scan"), PARQUET),
}
_FORMAT_OF_ENDING = {"csv": CSV, "tsv": CSV, "json": JSON, "jsonl": JSON, "ndjson": JSON, "parquet": PARQUET}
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


class Call:
    def __init__(self, function: str, paths: list[str], options: dict[str, str]) -> None:
        self.function = function
        self.format = _FORMAT_OF_FUNCTION[function]
        self.paths = paths  # names and patterns
        self.expression = ""  # that gives the paths, where they come from a variable or a setting
        self.options = options  # SQL text, by the option's main name
        # What no option can mend is mended around the call.
        self.conditions: list[str] = []
        self.casts: dict[str, str] = {}
        # A table that is filled straight from a CSV file hands its types to the reader.
        self.table_types: dict[str, str] = {}
        self.copy_target = ""  # of a COPY, as written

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
    def has_foreign_encoding(self) -> bool:
        """One that takes an extension."""
        return any(name.lower() not in ("utf-8", "utf-16", "latin-1") for name in self.strings("encoding"))

    def chose_type_of(self, column: str) -> bool:
        """Whether the type is the user's decision, and not DuckDB's guess."""
        if self.copy_target or column in self.table_types or self.is_on("all_varchar"):
            return True
        if "columns" in self.options or "auto_type_candidates" in self.options:
            return True
        words = Statement(self.options.get("types", "{}")).words
        return words[0] != "{" or column.lower() in map(unquote, words)

    def reader(self, paths: list[str] | None = None, function: str = "", **more: str) -> str:
        """The bare call, fit for a question of ours: it fills no table of rejects."""
        options = {name: value for name, value in self.options.items() if "reject" not in name}
        if self.stores_rejects:
            options["ignore_errors"] = "true"
        if self.copy_target:
            options = {"columns": struct_of(self.table_types), "auto_detect": str(self.format == CSV)} | options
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
        """As the user would write it."""
        if not self.copy_target:
            return self.source(call_text(self.function, self.expression or self.paths, self.options))
        options = [f"{'NULL' if name == 'nullstr' else name.upper()} {value}" for name, value in self.options.items()]
        is_named_otherwise = format_of_path(self.paths[0], CSV) != self.format
        listed = ", ".join([f"FORMAT {self.format}"] * is_named_otherwise + options)
        path = self.expression or literal(self.paths[0])
        return f"COPY {self.copy_target} FROM {path}" + (f" ({listed})" if listed else "")

    def filling(self, table_types: dict[str, str]) -> Call:
        """A copy, which fills a table of these types."""
        call = Call(self.function, self.paths, dict(self.options))
        call.conditions, call.casts = list(self.conditions), dict(self.casts)
        call.table_types, call.copy_target = table_types, self.copy_target
        call.expression = self.expression
        return call

    def mended(self, mends: list[Mend]) -> Call | None:
        """None where a mend cannot be written into this call."""
        call = self.filling(self.table_types)
        types: dict[str, str] = {}
        for mend in mends:
            if mend.paths:
                call.paths, call.expression = mend.paths, ""
            call.options = {name: value for name, value in (call.options | mend.options).items() if value}
            call.conditions += [mend.condition] if mend.condition not in ("", *call.conditions) else []
            call.casts |= mend.casts
            types |= mend.types
        own_types = call.options.get("types", "{}")
        if types and own_types[0] == "{":
            items = [own_types[1:-1].strip(", "), struct_of(types)[1:-1]]
            call.options["types"] = "{" + ", ".join(filter(None, items)) + "}"
        elif types:
            return None
        return None if call.copy_target and (types or call.conditions or call.casts) else call


def call_text(function: str, paths: list[str] | str, options: dict[str, str]) -> str:
    """`paths` may be an expression."""
    first = paths if isinstance(paths, str) else _paths_text(paths)
    return f"{function}({', '.join([first, *(f'{name}={value}' for name, value in options.items())])})"


def _paths_text(paths: list[str]) -> str:
    return literal(paths[0]) if len(paths) == 1 else list_of(paths)


def list_of(strings: list[str]) -> str:
    return f"[{', '.join(map(literal, strings))}]"


def struct_of(types: dict[str, str]) -> str:
    return "{" + ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items()) + "}"


def format_of_path(path: str, default: str = "") -> str:
    name = path.lower().removesuffix(".gz").removesuffix(".zst")
    return _FORMAT_OF_ENDING.get(name.rpartition(".")[2], default)


def calls_in(statement: Statement, files: list[FileRead]) -> list[Call]:
    """Each different read of CSV, JSON or Parquet files."""
    if copy := _copy_from(statement):
        if found := next((file for file in files if file.typed == copy.paths), None):
            copy.paths, copy.expression = found.paths, _expression_of(found)
        return [copy]
    calls = {}
    for file in (file for file in files if file.path == file.paths[0]):
        function = file.function or f"read_{format_of_path(file.path)}"
        if function in _FORMAT_OF_FUNCTION:
            call = Call(function, file.paths, _options(Statement(file.options.lstrip().removeprefix(","))))
            call.expression = _expression_of(file)
            calls[call.text] = call
    return list(calls.values())


def _expression_of(file: FileRead) -> str:
    return file.expression or (_paths_text(file.typed) if file.typed != file.paths else "")


def _options(listed: Statement) -> dict[str, str]:
    """From `name = value, name := value`, or from COPY's `NAME value, NAME`."""
    options = {}
    for item in filter(None, list_items(listed.tokens) if listed.tokens else ()):
        name = unquote(listed.words[item[0]])
        first = next((at for at in item[1:] if listed.tokens[at] not in (":", "=", ">")), None)
        options[_ALIASES.get(name, name)] = "true" if first is None else listed.text_of(first, item[-1])
    return options


def _copy_from(statement: Statement) -> Call | None:
    if statement.verb != "copy" or not statement.target:
        return None
    first, last = statement.target
    last = statement.closing(last + 1) if statement.word(last + 1) == "(" else last
    if statement.word(last + 1) != "from" or not statement.word(last + 2):
        return None
    path, at = unquote(statement.tokens[last + 2]), last + 3 + (statement.word(last + 3) == "with")
    if statement.word(at) == "(":
        options = _options(Statement(statement.text_of(at + 1, statement.closing(at) - 1)))
    else:
        options = _bare_copy_options(statement.tokens[at:])
    named = unquote(options.pop("format", format_of_path(path, CSV))).lower()
    if named not in (CSV, JSON, PARQUET):
        return None
    call = Call(f"read_{named}", [path], options)
    call.copy_target = statement.text_of(first, last)
    return call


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
