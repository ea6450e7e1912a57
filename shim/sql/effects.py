"""Whether a statement reads, changes the session or writes, as far as its own text shows. Unknown counts as a write."""

from __future__ import annotations

from shim.sql.sources import is_file_reader, sources_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.statement import Statement

READS, SESSION, WRITES = range(3)  # each includes those before it

_SESSION_VERBS = frozenset(
    "set reset use attach detach load install prepare deallocate begin start commit end rollback abort".split()
)
_READING_PRAGMAS = frozenset(
    """collations database_list database_size extension_versions functions metadata_info platform show show_databases
    show_tables show_tables_expanded storage_info table_info user_agent version""".split()
)
_GENERATORS = frozenset(
    """generate_series json_each json_tree range repeat repeat_row summary test_all_types test_vector_types unnest
    icu_calendar_names pg_timezone_names which_secret""".split()
)


def effect_of(statement: Statement) -> int:
    """Needs no engine, and so cannot look behind a view or a macro as `engine.facts` does."""
    body = statement.body or statement
    functions = (source.name for source in sources_of(body) if source.is_call)
    return max(effect_of_verb(statement), effect_of_calls(body), *map(effect_of_table_function, functions))


def effect_of_verb(statement: Statement) -> int:
    verb = statement.verb
    if statement.is_query:
        return READS
    if verb == "explain" and statement.body:
        return effect_of_verb(statement.body) if statement.runs_its_body else READS
    if verb == "pragma" and statement.setting in _READING_PRAGMAS:
        return READS
    if verb == "pragma" and (statement.word(2) == "=" or statement.setting.startswith(("enable_", "disable_"))):
        return SESSION
    if statement.creates_temporary:
        from shim.sql.inner_writes import inner_writes

        return WRITES if inner_writes(statement) else SESSION
    return SESSION if verb in _SESSION_VERBS else WRITES


def effect_of_calls(statement: Statement) -> int:
    if not statement.calls.isdisjoint(("nextval", "setval")):
        return WRITES
    return SESSION if "setseed" in statement.calls else READS


def effect_of_table_function(name: str) -> int:
    is_extension_reader = name.startswith(("read_", "st_read")) or name.endswith("_scan")
    return READS if is_generator(name) or is_file_reader(name) or is_extension_reader else WRITES


def is_generator(name: str) -> bool:
    """Whether a table function makes its rows from its arguments or from the catalog."""
    return name in _GENERATORS or name.startswith(("duckdb_", "pragma_"))
