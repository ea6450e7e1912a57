"""What DuckDB has in place of a thing, where no one edit can be known to be the right one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.finding import Fix

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case

_VARIABLES = "for a variable: SET VARIABLE x = …, read with getvariable('x')"
_REPLACING = "CREATE OR REPLACE discards the old one; IF NOT EXISTS keeps it"
_ZONES = "t AT TIME ZONE 'Asia/Tokyo' gives the local time of a TIMESTAMPTZ, and reads a TIMESTAMP as local time"
_SEQUENCES = "no column counts by itself: run CREATE SEQUENCE ids, and give it INTEGER DEFAULT nextval('ids')"
_JOIN_WITHOUT_CONDITION = r"^(?!.*\b(cross|natural|positional)\b).*\bjoin\b((?!\b(on|using)\b).)*(\bjoin\b|$)"
_COUNTING_COLUMN = r"^create (\w+ )*table\b.*\b(auto_?increment|(big)?serial|identity)\b"

# By a pattern over the message.
BY_MESSAGE = {
    "(WHERE|HAVING) clause cannot contain window": "move that condition to QUALIFY, which filters on window functions",
    "WHERE clause cannot contain aggregates": "HAVING filters groups; to filter rows, write x > (SELECT avg(x) FROM t)",
    "aggregate function calls cannot be nested": "compute the inner aggregate in a subquery, and aggregate that",
    "cannot contain window function calls": "compute the window in a subquery, and aggregate outside it",
    "window function calls cannot be nested": "compute the inner window in a subquery",
    "Window functions are not supported here": "a window function needs OVER (ORDER BY …), in SELECT or QUALIFY",
    "name (row_number|rank|dense_rank|lag|lead|ntile) does not": "a window function needs OVER (ORDER BY …)",
    r"'(dense_)?rank\(": "write rank() OVER (ORDER BY x)",
    "In a DISTINCT aggregate, ORDER BY": "order by the aggregated value itself, or take DISTINCT rows in a subquery",
    "More than one row returned": "write IN (SELECT …) to test for any; or aggregate in it, or end it with LIMIT 1",
    "Subquery returns": "select only the column that is compared, or compare a row: (a, b) IN (SELECT a, b …)",
    "Ambiguous reference to table": "give each use of the table its own alias: FROM t AS a JOIN t AS b",
    "within the aggregate of a PIVOT": "USING takes an aggregate, such as sum(x) or first(x)",
    "Cannot unpivot columns of types": "cast them to one type: ON COLUMNS(…)::VARCHAR",
    "specifier .* not recognized": "the parts are year, quarter, month, week, day, hour, minute, second, dow, epoch",
    r"'time_bucket\(INTEGER": "the width is an interval, such as INTERVAL 15 MINUTE",
    "invalid perl operator": "patterns are RE2, without lookaround: capture, as in regexp_extract(s, 'a(b)', 1)",
    r"'regexp_replace\(": "write regexp_replace(s, pattern, new, 'g'), where 'g' replaces every match",
    "Invalid type specifier": "the format must suit the type: %d takes integers, %f or {:.2f} other numbers, %s text",
    "cannot take logarithm": "TRY(ln(x)) gives NULL where x is not positive",
    "is a table function but it was used as a scalar": "write SELECT * FROM before the function",
    "UNIQUE/PRIMARY KEY": "an upsert needs a key: CREATE UNIQUE INDEX name ON t(columns); MERGE INTO needs none",
    "values were supplied": "name the columns, as INSERT INTO t (a, b), or match them with INSERT INTO t BY NAME",
    "Can only (update|delete from) base": "this is a view or a file: change its table, or make one with CREATE TABLE",
    "is of type View, trying to drop": "it is a view: DROP VIEW drops it",
    "is of type Table, trying to drop": "it is a table: DROP TABLE drops it",
    "Can only drop one object": "write one DROP statement for each",
    "Only one ALTER command": "write one ALTER TABLE statement for each change",
    "Adding columns with constraints": "add the column with its DEFAULT alone, then ALTER TABLE t ALTER x SET NOT NULL",
    "cannot use CASCADE": "leave out ON DELETE and ON UPDATE, and delete the referring rows first",
    "must have a type": "give each column a type, such as VARCHAR",
    "Type with name (?i:number) ": "write BIGINT or HUGEINT for whole numbers, and DECIMAL(38, places) for fractions",
    "name (table|index|foreign_key)_list": "see duckdb_tables(), duckdb_indexes() and duckdb_constraints()",
    "Copy Function with name (excel|xls)": "write FORMAT xlsx, after INSTALL excel; LOAD excel",
    "Copy Function with name tsv": "write FORMAT csv, DELIMITER '\\t'",
    "columns requires a struct": "names=['a', 'b'] renames the columns, and columns={'a': 'INTEGER'} also types them",
    "name read_excel": "write read_xlsx('file.xlsx', sheet = 'name')",
    # Functions whose translation did not suit the arguments, or is in doubt.
    "name (date_format|format_date)": "strftime(x, format) formats a time: %Y-%m-%d %H:%M:%S, and %G-%V for ISO weeks",
    "name to_char": "strftime(x, '%Y-%m-%d') formats a time, and format('{:,.2f}', x) a number; quarter(x) is 1 to 4",
    "name to_number": "CAST(regexp_replace(s, '[$,]', '', 'g') AS DOUBLE) reads a formatted number",
    "name convert ": "write CAST(x AS type); strftime(x, format) and strptime(text, format) convert times",
    "name (convert_t|.*_utc_timestamp)": _ZONES,
    "name months_between": "date_sub('month', earlier, later) counts whole months, and date_diff their boundaries",
    "name (charindex|locate|patindex)": "strpos(s, part) finds text, and regexp_matches(s, pattern) tests a pattern",
    "name stuff ": "write left(s, start - 1) || new || substr(s, start + length)",
    "name regexp_instr": "strpos(s, regexp_extract(s, pattern)) finds the text of the first match",
    "name regexp_substr": "regexp_extract(s, pattern, group) gives the first match, and regexp_extract_all every one",
    "name percentile_": "write quantile_cont(x, 0.5) or quantile_disc(x, 0.5)",
    "name jsonb?_typeof": "json_type(j) gives OBJECT, ARRAY, VARCHAR, BOOLEAN, NULL, or a type of number",
    "name posexplode": "unnest(x) WITH ORDINALITY AS u(item, n), in FROM, counts from 1",
    "name crosstab": "write PIVOT t ON x USING sum(y)",
}
# For a syntax error, by a pattern over the code, as `Case.matches` takes it.
BY_SYNTAX = {
    r"^create database\b": "a database is a file: ATTACH 'name.duckdb'; or CREATE SCHEMA name",
    r"^create (or replace )?(function|procedure)\b": "write a macro: CREATE MACRO f(x) AS x + 1, or AS TABLE SELECT …",
    r"^update\b(?:(?!\bset\b).)*\bjoin\b": "write UPDATE t SET x = u.x FROM u WHERE t.id = u.id",
    r"^delete\b[^()]*\bjoin\b": "write DELETE FROM t USING u WHERE t.id = u.id",
    r"^(delete|update)\b.*\blimit \d+ ?$": "choose the rows first: WHERE rowid IN (SELECT rowid FROM t LIMIT n)",
    r"^insert overwrite\b": "CREATE OR REPLACE TABLE t AS SELECT … replaces a table",
    r"^insert into \S+ set\b": "write INSERT INTO t (a, b) VALUES (…)",
    r"^(load data|bulk insert)\b": "COPY t FROM 'file.csv' loads a file",
    r"\bconnect by\b": "write a WITH RECURSIVE query; range(n) gives numbered rows",
    r"\bpivot ?\((?!.*\bin\b)": "PIVOT t ON x USING sum(y) finds the values itself; in FROM, list them: FOR x IN (…)",
    _JOIN_WITHOUT_CONDITION: "a JOIN needs ON or USING; CROSS JOIN pairs all rows",
    r"\( ?\+ ?\)": "write LEFT JOIN … ON in place of (+)",
    r"\bwith offset\b": "unnest(x) WITH ORDINALITY AS u(item, n) counts from 1",
    r"\bjson_table\b": "unnest(CAST(j -> '$.items' AS JSON[])) AS u(item), in FROM, gives rows; read item ->> 'key'",
    r"\bposition ?\([^()]*,": "write strpos(s, part), or position(part IN s)",
    r"\bover (order|partition)\b": "the window goes in brackets: OVER (PARTITION BY … ORDER BY …)",
    r", ?distinct\b": "DISTINCT goes right after SELECT, or first inside an aggregate: count(DISTINCT x)",
    r"\b(in|exists|from|join) select\b": "a subquery goes in brackets",
}
# By both: a pattern over the message, and one over the code.
BY_BOTH = {
    ("Malformed JSON at", r"->|json_ex|(::|as) ?json"): "for text that may not be JSON: TRY_CAST(x AS JSON)",
    ("Duplicate key", r"^insert into(?!.*on conflict)"): "INSERT OR IGNORE keeps the old row; OR REPLACE overwrites it",
    ("already exists", r"^create (temp\w* )?(table|view|macro|seq)"): _REPLACING,
    ("", r"^pragma (foreign_keys|journal_mode|synchronous)\b"): "leave it out: DuckDB has no such setting",
    (r"(?s)unrecognized configuration(?!.*mean: \S+$)", r"^set \w{1,12} ?="): _VARIABLES,
    ("syntax error|Referenced column", r"^(declare\b|set @)|(?<![\w@<])@[a-z]"): _VARIABLES,
    ("(?i)increment|serial|identity|syntax error|Constraint not impl", _COUNTING_COLUMN): _SEQUENCES,
    ("(?i)ties|syntax error", r"\bwith ties\b"): "for ties: QUALIFY rank() OVER (ORDER BY …) <= n",
    ("Could not convert", r"\bsubstring ?\([^()]*\bfrom '"): "regexp_extract(s, pattern, 1) gives a pattern's group",
    ("must appear in the GROUP BY", r"\bselect \* from"): "SELECT DISTINCT ON (keys) * … ORDER BY gives a row of each",
    ("Unimplemented type for cast", r"\bunion\b"): "UNION pairs columns by position, and UNION ALL BY NAME by name",
}


def remark(case: Case) -> Iterator[Fix]:
    for (said, code), text in BY_BOTH.items():
        if case.says(said) and case.matches(code):
            yield Fix(text)
    yield from (Fix(text) for said, text in BY_MESSAGE.items() if case.says(said))
    if case.says("syntax error"):
        yield from (Fix(text) for code, text in BY_SYNTAX.items() if case.matches(code))


RULES = [remark]
