"""The syntax of other databases, in DuckDB's words."""

from __future__ import annotations

_NAME = r"""((?:\w+|"_*")(?:\.(?:\w+|"_*"))*)"""
_INSIDE = r"((?:[^()]|\((?:[^()]|\([^()]*\))*\))*?)"  # of brackets
# Where LIMIT, which comes last, keeps the same rows as a filter that comes first.
_ONE_PLAIN_SELECT = r"^select (?!distinct|.*\b(?:union|except|intersect|minus)\b)[^()]*(?: from \(.*\)(?: \w+)?)?"
_UNITS = "year years month months week weeks day days hour hours minute minutes second seconds"
_UNIT = rf"({_UNITS.replace(' ', '|')})\b"
_READERS = "read_csv read_csv_auto read_json read_json_auto read_parquet"
_ALTER = r"^alter table \S+ \K"

# Tokens of which the statement must have one, a pattern over its code, what to write, and perhaps why. `{1}` is the
# first group. A space stands for any white space. As in Perl, what is before \K must match but is not replaced.
SYNTAX: list[tuple[str, ...]] = [
    # Queries.
    ("limit", r"\blimit (\d+) ?, ?(\d+)", "LIMIT {2} OFFSET {1}"),
    ("minus", r"\bminus\b", "EXCEPT"),
    ("except", r"\* except ?\(", "* EXCLUDE ("),
    ("rownum", _ONE_PLAIN_SELECT + r" \Kwhere rownum ?<= ?(\d+) ?$", "LIMIT {1}"),
    ("rownum", _ONE_PLAIN_SELECT + r" \Kwhere rownum ?= ?1 ?$", "LIMIT 1"),
    ("rownum", r"^(?!.*\bor\b)" + _ONE_PLAIN_SELECT + r" \Kand rownum ?<= ?(\d+) ?$", "LIMIT {1}"),
    ("nolock", r" ?\bwith ?\(nolock\)", ""),
    ("rollup", r"\bgroup by ([\w.,\s]+?) with rollup\b", "GROUP BY ROLLUP ({1})"),
    ("apply", r"\bcross apply\b", "CROSS JOIN LATERAL"),
    ("apply", rf"\bouter apply ?\({_INSIDE}\) ?((?:as )?\w+)", "LEFT JOIN LATERAL ({1}) {2} ON true"),
    ("explode", rf"\blateral view explode ?\({_INSIDE}\) (\w+) as (\w+)", ", unnest({1}) AS {2}({3})"),
    ("using", rf"\bjoin [^()]*?\Kusing {_NAME}", "USING ({1})"),
    ("outer", r"(?<!left)(?<!right)(?<!full)\s\Kouter join\b", "FULL JOIN", "or LEFT JOIN for the rows of one side"),
    ("fetch", r"\bfetch (?:first|next) (\d+) rows? ?$", "LIMIT {1}"),
    ("limit", r" limit -1\b", ""),
    ("nulls", r"\b(nulls (?:first|last)) (asc|desc)\b", "{2} {1}"),
    ("partition", r"\bover ?\( ?\K(order by [^()]*?) (partition by [^()]*?)(?= ?\))", "{2} {1}"),
    ("select", r"\b(in|exists|from|join) (select\b[^()]*)$", "{1} ({2})"),
    ("collate", r"\bcollate (?:\w+_ci|\w+_ci_as)\b", "COLLATE NOCASE", "accents still matter"),
    ("sample", r"(?<!using)\s\Ksample (\d+)(?! ?%)", "USING SAMPLE {1}"),
    ("with", r"^with (\w+) ?\((?= ?select\b)", "WITH {1} AS ("),
    ("union", r"^with (?!recursive\b)(?P<name>\w+)(?=.*\bunion\b.*\b(?:from|join) (?P=name)\b)", "WITH RECURSIVE {1}"),
    (
        "/",
        r"\b(?:from|join) \K([\w.~-]*[/-][\w./*-]+\.(?:csv|tsv|parquet|jsonl?|ndjson))\b",
        "'{1}'",
        "a path is a string",
    ),
    ("-", r"\b(?:from|join) \K([\w.]*-[\w.*-]+\.(?:csv|tsv|parquet|jsonl?|ndjson))\b", "'{1}'", "a path is a string"),
    ("#", r"(?<=\s)#(?= [a-z])", "--", "a comment"),
    # Operators.
    (
        "like",
        r"\bi?like \K(%[\w%]*|\w+%)(?= ?(?:$|\)|and\b|or\b|order\b|group\b|limit\b))",
        "'{1}'",
        "text takes single quotes",
    ),
    ("&", r"(?<=\s)&&(?= [\w.]+ ?(?:[<>=!]|like\b|i[ns]\b))", "AND"),
    ("=", r"(?<![=!<>])===(?!=)", "="),
    ("is", r"\bis ('_*'|\d+)", "IS NOT DISTINCT FROM {1}"),
    ("is", r"\bis not ('_*'|\d+)", "IS DISTINCT FROM {1}"),
    ("in", r"\bin ((?:'_*'|\d+)(?: ?, ?(?:'_*'|\d+))+)", "IN ({1})"),
    (
        "any",
        rf"(?<![\w.]){_NAME} (i?like) any ?\((?: ?array)? ?\[?('_*'(?: ?, ?'_*')*)\]? ?\)",
        "list_bool_or([{1} {2} p FOR p IN [{3}]])",
    ),
    ("interval", rf"\binterval (-? ?[a-z_][\w.]*|- ?\d+) {_UNIT}", "INTERVAL ({1}) {2}"),
    (_UNITS, rf"[-+] ?\K(\d+) {_UNIT}", "INTERVAL {1} {2}"),
    ("r", r"\br('_*')", "{1}", "a backslash needs no escape"),
    # JSON, lists and structs.
    (":", r"(?<![:\w])(\w+(?:\.\w+)?):([a-z_]\w*(?:\.\w+|\[\d+\])*)(?!\w)", "({1} ->> '$.{2}')"),
    (
        "approx_quantiles",
        rf"\bapprox_quantiles ?\({_INSIDE}, ?(\d+)\) ?\[(?:safe_)?offset ?\((\d+)\)\]",
        "quantile_disc({1}, {3} / {2})",
    ),
    ("[", r"\[(?:safe_)?offset ?\((\d+)\)\]", "[{1} + 1]", "lists start at 1"),
    ("[", r"\[(?:safe_)?ordinal ?\((\d+)\)\]", "[{1}]"),
    ("array", r"\barray ?< ?(\w+) ?>", "{1}[]"),
    (":", r"\b(\w+) ?\( ?\K\w+ ?:= ?", "", "this function takes no named arguments"),
    # Functions that have a syntax of their own.
    (
        "within",
        rf"\bpercentile_(cont|disc) ?\(([\d.]+)\) ?within group ?\( ?order by {_NAME}(?: asc)? ?\)",
        "quantile_{1}({3}, {2})",
    ),
    (
        "within",
        rf"\b(?:listagg|string_agg) ?\({_INSIDE}(, ?'_*')\) ?within group ?\({_INSIDE}\)",
        "string_agg({1}{2} {3})",
    ),
    ("within", rf"\blistagg ?\({_INSIDE}\) ?within group ?\({_INSIDE}\)", "string_agg({1}, '' {2})"),
    ("within", rf"\barray_agg ?\({_INSIDE}\) ?within group ?\({_INSIDE}\)", "array_agg({1} {2})"),
    ("array_agg", rf"\barray_agg ?\({_INSIDE} limit (\d+) ?\)", "array_agg({1})[:{2}]"),
    (
        "array_agg",
        rf"\barray_agg ?\(((?:distinct )?){_NAME} ignore nulls{_INSIDE}\)",
        "array_agg({1}{2}{3}) FILTER ({2} IS NOT NULL)",
    ),
    ("nulls", rf"\b(\w+) ?\({_INSIDE}\) ?((?:ignore|respect) nulls)", "{1}({2} {3})"),
    (
        "ratio_to_report",
        rf"\bratio_to_report ?\({_INSIDE}\) ?over ?\({_INSIDE}\)",
        "(({1}) / nullif(sum({1}) OVER ({2}), 0))",
    ),
    ("filter", r"\bfilter ((?:where )?[\w.]+ ?[<>=!]+ ?(?:'_*'|\d+))(?= ?(?:,|as\b|from\b))", "FILTER ({1})"),
    ("where", r"\b(sum|count|avg|min|max) ?\(((?:(?!select\b)[^()])*?) where ([^()]*)\)", "{1}({2}) FILTER ({3})"),
    ("date_part", r"\bdate_part ?\( ?('_*') from\b", "date_part({1},"),
    ("distinct", r"\bcount ?\( ?distinct \* ?\)", "count(DISTINCT row(*COLUMNS(*)))"),
    ("extract", rf"\bextract ?\( ?(date|time) from {_INSIDE}\)", "CAST({2} AS {1})"),
    ("safe", rf"\bsafe\.(\w+\({_INSIDE}\))", "TRY({1})"),
    ("safe_cast", r"\bsafe_cast\b", "TRY_CAST"),
    ("cast", rf"\bcast ?\({_NAME} ?, ?(\w+) ?\)", "CAST({1} AS {2})"),
    ("sysdate systimestamp", r"\b(?:sysdate|systimestamp)\b(?! ?\()", "current_localtimestamp()"),
    ("current_timestamp current_time", r"\b(current_(?:timestamp|time)) ?\( ?\)", "{1}"),
    # Types.
    ("max", r"\bn?varchar ?\(max\)", "VARCHAR"),
    ("signed", r"\bas signed int(?:eger)?\b", "AS BIGINT"),
    ("unsigned", r"\b(?:unsigned int(?:eger)?|(?:big)?int(?:eger)?(?: ?\(\d+\))? unsigned)\b", "UBIGINT"),
    ("create", r"\b((?:tiny|small|big)?int(?:eger)?) ?\(\d+\)", "{1}"),
    # Writes.
    ("ignore", r"\binsert ignore\b", "INSERT OR IGNORE"),
    ("into", r"^(?:replace|upsert) into\b", "INSERT OR REPLACE INTO", "columns left out keep their values"),
    ("duplicate", r"\bon duplicate key update\b", "ON CONFLICT DO UPDATE SET"),
    ("conflict", r"\bon conflict ?(?:\([^()]*\))? ?\K(?:do )?update\b(?: set\b)?", "DO UPDATE SET"),
    ("update", rf"\b(?:set|,) \K{_NAME} ?([-+])= ?(\w+)(?= ?(?:$|,|where\b))", "{1} = {1} {2} {3}"),
    ("conflict", rf"\bdo update .*?\Kvalues ?\({_NAME}\)", "excluded.{1}"),
    ("insert merge", rf"^(insert|merge) (?!into\b|or\b|overwrite\b){_NAME}", "{1} INTO {2}"),
    ("delete", rf"^delete (?:\* from )?(?!from\b){_NAME}(?= where\b| ?$)", "DELETE FROM {1}"),
    ("set", r"\bupdate\b.*?(?:\bset|,) \K\w+\.(\w+) ?=", "{1} =", "the column takes no table name here"),
    ("into", rf"^select (.+?) into (?!outfile){_NAME} from\b", "CREATE TABLE {2} AS SELECT {1} FROM"),
    # Definitions.
    (
        "like",
        rf"^create table \S+ \K(?:like {_NAME}|\( ?like {_NAME}[\w\s]*\))",
        "AS FROM {1}{2} LIMIT 0",
        "it copies no keys",
    ),
    ("create", rf"^create (?:or replace )?(?:temp\w* )?(?:table|view) \K{_NAME} (select|from)\b", "{1} AS {2}"),
    ("create", r"^create [\w\s]*?(?:table|view) \S+ \Kas ('_*'|read_\w+)", "AS FROM {1}"),
    ("create", r"^create .*\)\K (?:without rowid|strict|using (?:parquet|delta)|stored as \w+)\b", ""),
    ("create", r"^create .*?\K on update current_timestamp\b", "", "each UPDATE must then set it"),
    ("materialized", r"^create (?:or replace )?\Kmaterialized view\b", "TABLE", "it is never refreshed"),
    ("#", r"^create table #(\w+)", "CREATE TEMP TABLE {1}"),
    ("engine", r" engine ?= ?\w+(?: default charset ?= ?\w+)?", ""),
    ("comment", r"^create .*?\K comment '_*'", "", "a COMMENT ON statement adds one"),
    ("modify", _ALTER + rf"modify (?:column )?{_NAME}", "ALTER {1} TYPE"),
    ("alter", _ALTER + rf"alter column {_NAME} (?!type\b|set\b|drop\b)(\w+)", "ALTER COLUMN {1} TYPE {2}"),
    ("change", _ALTER + rf"change (?:column )?{_NAME} {_NAME} .*", "RENAME {1} TO {2}", "the type stays"),
    ("after", r"^alter table .* \Kafter \w+ ?$", "", "a new column comes last"),
    ("rename", rf"^rename table {_NAME} to\b", "ALTER TABLE {1} RENAME TO"),
    # Looking around, and settings.
    ("show", r"^show (?:full )?(?:columns|fields) (?:from|in)\b", "DESCRIBE"),
    ("show", r"^show create table (\w+)", "SELECT sql FROM duckdb_tables() WHERE table_name = '{1}'"),
    ("show", r"^show (?:index|indexes|keys) (?:from|in) (\w+)", "FROM duckdb_indexes() WHERE table_name = '{1}'"),
    ("show", r"^show tables like\b", "FROM (SHOW TABLES) WHERE name LIKE"),
    ("schemas", r"^show schemas ?$", "FROM information_schema.schemata"),
    ("describe desc", r"^(?:describe|desc) (?:extended|formatted)\b", "DESCRIBE"),
    ("plan", r"^explain (?:query plan|plan for)\b", "EXPLAIN"),
    ("set", r"^(?:set|pragma) \w+ ?(?:=|to) ?\K(\d+ ?[kmgt]i?b)\b", "'{1}'"),
    # Files.
    ("copy", r"^copy ((?:select|with|from) .*?) to ('_*')", "COPY ({1}) TO {2}"),
    ("copy", r"^\\copy\b", "COPY"),
    ("copy", r"^copy\b.*\b(?:to|from) \K([\w.~/-]+\.(?:csv|tsv|parquet|jsonl?))\b", "'{1}'", "a path is a string"),
    ("copy export", rf"^(?:copy|export(?: table)?) {_NAME} (?:into|to) ('_*')", "COPY {1} TO {2}"),
    ("copy", r"^copy\b.*'_*' ?(?:with ?)?\((?:[^()=]*, ?)?\K(\w+) ?= ?([\w']+)", "{1} {2}"),
    ("=", r"\b(?:from|join) \K('_*') ?\((\w+ ?=[^()]*)\)", "read_csv({1}, {2})"),
    ("outfile", r"^(select .*) into outfile ('_*') ?$", "COPY ({1}) TO {2}"),
    ("attach", r"^attach (?:database )?\K([\w.~/-]+\.\w+)", "'{1}'", "a path is a string"),
    (_READERS, r"\bread_\w+ ?\( ?\K([\w.~/*-]*[/*-][\w./*-]*\.[a-z]+)\b", "'{1}'", "a path is a string"),
    (_READERS, r"\bread_\w+ ?\([^()]*, ?\K(\w+) (true|false|'_*'|\d+)", "{1}={2}"),
]
TYPES = {
    **dict.fromkeys(("varchar2", "nvarchar2", "clob", "ntext", "longtext", "mediumtext", "tinytext"), "VARCHAR"),
    **dict.fromkeys(("citext", "str"), "VARCHAR"),
    **dict.fromkeys(("datetime2", "smalldatetime", "timestamp_ntz", "datetime64"), "TIMESTAMP"),
    **dict.fromkeys(("timestamp_tz", "timestamp_ltz", "datetimeoffset"), "TIMESTAMPTZ"),
    **dict.fromkeys(("bytes", "longblob", "raw"), "BLOB"),
    **{"number": "DECIMAL", "float64": "DOUBLE", "binary_double": "DOUBLE", "jsonb": "JSON", "unsigned": "UBIGINT"},
    **{
        "money": "DECIMAL(19,4)",
        "uniqueidentifier": "UUID",
        "mediumint": "INTEGER",
    },
    **{"float32": "FLOAT", "object": "JSON", "bignumeric": "DECIMAL(38,9) -- it has half the digits"},
}
