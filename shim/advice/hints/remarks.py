"""What DuckDB has in place of a thing, where no one edit can be known to be the right one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix

if TYPE_CHECKING:
    from collections.abc import Iterator

# A pattern over the message, one over the code, and the remark.
REMARKS = [
    (
        "clause cannot contain window",
        "(?i)where|having",
        "move that condition to QUALIFY, which filters on window functions",
    ),
    (
        "WHERE clause cannot contain aggregates",
        "",
        "move that condition to HAVING, after GROUP BY; or put the aggregate in a subquery",
    ),
    ("cannot contain window function calls", "", "compute the window in a subquery, and aggregate outside it"),
    ("window function calls cannot be nested", "", "compute the inner window in a subquery"),
    ("Window functions are not supported here", "", "a window function needs OVER (ORDER BY …), in SELECT or QUALIFY"),
    (
        "Scalar Function with name",
        r"(?i)\b(row_number|rank|dense_rank|lag|lead|ntile) ?\([^()]*\)(?! *over)",
        "a window function needs OVER (ORDER BY …)",
    ),
    (
        "In a DISTINCT aggregate, ORDER BY",
        "",
        "order by the aggregated value itself, or take the DISTINCT rows in a subquery first",
    ),
    (
        "specifier .* not recognized",
        "",
        "the parts are year, quarter, month, week, day, hour, minute, second, dow, doy and epoch",
    ),
    ("Subquery returns", "", "select only the column that is compared, or compare a row: (a, b) IN (SELECT a, b …)"),
    ("Ambiguous reference to table", "", "give each use of the table its own alias: FROM t AS a JOIN t AS b"),
    ("only be referenced within the aggregate of a PIVOT", "", "USING takes an aggregate, such as sum(x) or first(x)"),
    ("Cannot unpivot columns of types", "", "cast them to one type: ON COLUMNS(…)::VARCHAR"),
    (
        "invalid perl operator",
        "",
        "patterns are RE2, without lookahead or lookbehind: capture a group, as in regexp_extract(s, 'a(b)', 1)",
    ),
    (
        "Invalid type specifier",
        "",
        "the format must suit the type: %d takes integers, %f or {:.2f} other numbers, %s text",
    ),
    ("cannot take logarithm", "", "TRY(ln(x)) gives NULL where x is not positive"),
    (
        "Malformed JSON at byte",
        r"(?i)->|json_ex|::\s*json|as\s+json",
        "for text that may not be JSON: CASE WHEN json_valid(x) THEN … END, or TRY_CAST(x AS JSON)",
    ),
    (
        "Duplicate key",
        r"(?i)^insert into(?!.*on\s+conflict)",
        "INSERT OR IGNORE keeps the old row; INSERT OR REPLACE or ON CONFLICT DO UPDATE overwrites it",
    ),
    ("UNIQUE/PRIMARY KEY", "", "an upsert needs a key: CREATE UNIQUE INDEX name ON t(columns); MERGE INTO needs none"),
    (
        "values were supplied",
        "",
        "name the columns, as INSERT INTO t (a, b), or match them with INSERT INTO t BY NAME SELECT …",
    ),
    (
        "already exists",
        r"(?i)^create\s+(temp\w*\s+)?(table|view|macro|sequence)",
        "CREATE OR REPLACE discards the old one; IF NOT EXISTS keeps it",
    ),
    (
        "Can only update base table",
        "",
        "this is a view or a file: update its table, or make one with CREATE TABLE … AS",
    ),
    (
        "Can only delete from base table",
        "",
        "this is a view or a file: delete from its table, or make one with CREATE TABLE … AS",
    ),
    ("Can only drop one object", "", "write one DROP statement for each"),
    ("Only one ALTER command", "", "write one ALTER TABLE statement for each change"),
    (
        "Adding columns with constraints",
        "",
        "add the column with its DEFAULT alone, then ALTER TABLE t ALTER x SET NOT NULL",
    ),
    ("cannot use CASCADE", "", "leave out ON DELETE and ON UPDATE, and delete the referring rows first"),
    ("must have a type", "", "give each column a type, such as VARCHAR"),
    (
        r"(?s)unrecognized configuration parameter(?!.*mean: \S+$)",
        r"(?i)^set\s+\w{1,12}\s*=",
        "for a value of your own: SET VARIABLE x = …, read with getvariable('x')",
    ),
    (
        "syntax error|Referenced column",
        r"(?i)^(declare\b|set\s+@)|(?<![\w@<])@[a-z]",
        "for a variable: SET VARIABLE x = …, read with getvariable('x')",
    ),
    (
        "(?i)increment|serial|identity|syntax error|Constraint not impl",
        r"(?i)^create\s+(\w+\s+)*table\b.*\b(auto_?increment|(big)?serial|identity)\b",
        "no column counts by itself: run CREATE SEQUENCE ids, and give it INTEGER DEFAULT nextval('ids')",
    ),
    ("syntax error", r"(?i)^create\s+database\b", "a database is a file: ATTACH 'name.duckdb'; or CREATE SCHEMA name"),
    (
        "syntax error",
        r"(?i)^create\s+(or\s+replace\s+)?(function|procedure)\b",
        "write a macro: CREATE MACRO f(x) AS x + 1, or CREATE MACRO f(x) AS TABLE SELECT …",
    ),
    ("syntax error", r"(?i)^update\b(?:(?!\bset\b).)*\bjoin\b", "write UPDATE t SET x = u.x FROM u WHERE t.id = u.id"),
    ("syntax error", r"(?i)^delete\b[^()]*\bjoin\b", "write DELETE FROM t USING u WHERE t.id = u.id"),
    (
        "syntax error",
        r"(?i)^(delete|update)\b.*\blimit\s+\d+\s*$",
        "choose the rows in a subquery: WHERE rowid IN (SELECT rowid FROM t … LIMIT n)",
    ),
    ("syntax error", r"(?i)^insert\s+overwrite\b", "CREATE OR REPLACE TABLE t AS SELECT … replaces a table"),
    ("syntax error", r"(?i)^insert\s+into\s+\S+\s+set\b", "write INSERT INTO t (a, b) VALUES (…)"),
    ("syntax error", r"(?i)^(load\s+data|bulk\s+insert)\b", "COPY t FROM 'file.csv' loads a file"),
    ("syntax error", r"(?i)\bconnect\s+by\b", "write a WITH RECURSIVE query; range(n) gives numbered rows"),
    (
        "syntax error",
        r"(?i)\btop\s*\(?\d+",
        "write LIMIT n, or LIMIT n%, at the end; for ties, QUALIFY rank() OVER (ORDER BY …) <= n",
    ),
    ("(?i)ties|syntax error", r"(?i)\bwith\s+ties\b", "for ties: QUALIFY rank() OVER (ORDER BY …) <= n"),
    (
        "syntax error",
        r"(?i)\bpivot\s*\((?!.*\bin\b)",
        "PIVOT t ON x USING sum(y) finds the values itself; in FROM, list them with FOR x IN (…)",
    ),
    (
        "syntax error",
        r"(?i)^(?!.*\b(cross|natural|positional|on|using)\b).*\bjoin\b",
        "a JOIN needs ON or USING (column); CROSS JOIN pairs all rows",
    ),
    ("syntax error", r"\(\s*\+\s*\)", "write LEFT JOIN … ON in place of (+)"),
    ("syntax error", r"(?i)\bwith\s+offset\b", "unnest(x) WITH ORDINALITY AS u(item, n) counts from 1"),
    (
        "Pragma Function with name",
        r"(?i)table_list|index_list|foreign_key",
        "see duckdb_tables(), duckdb_indexes() and duckdb_constraints()",
    ),
    (
        "",
        r"(?i)^pragma\s+(foreign_keys|journal_mode|synchronous)\b",
        "leave it out: DuckDB has no such setting, and always enforces foreign keys",
    ),
    (
        "Could not convert string",
        r"(?i)\bsubstring\s*\([^()]*\bfrom\s+'",
        "regexp_extract(s, pattern, 1) gives the first group of a pattern",
    ),
    ("'regexp_replace\\(", "", "write regexp_replace(s, pattern, new, 'g'), where 'g' replaces every match"),
    (r"'(dense_)?rank\(", "", "write rank() OVER (ORDER BY x)"),
    (r"'time_bucket\(INTEGER", "", "the width is an interval, such as INTERVAL 15 MINUTE"),
    (
        "Unimplemented type for cast",
        r"(?i)\bunion\b",
        "UNION pairs columns by position: put them in one order, or use UNION ALL BY NAME",
    ),
    (
        "syntax error",
        r"(?i)\bjson_table\b",
        "unnest(CAST(j -> '$.items' AS JSON[])) AS u(item), in FROM, gives rows; read them with item ->> 'key'",
    ),
    (
        "syntax error",
        r"(?i)\bover\s+(order|partition)\b",
        "the window goes in brackets: OVER (PARTITION BY … ORDER BY …)",
    ),
    (
        "syntax error",
        r"(?i),\s*distinct\b",
        "DISTINCT goes right after SELECT, or first inside an aggregate: count(DISTINCT x)",
    ),
    ("syntax error", r"(?i)\b(in|exists|from|join)\s+select\b", "a subquery goes in brackets"),
    ("Copy Function with name (excel|xls)", "", "write FORMAT xlsx, after INSTALL excel; LOAD excel"),
    (
        "name (date_format|format_date)",
        "",
        "strftime(x, format) formats a time: %Y-%m-%d %H:%M:%S, and %G-%V for ISO weeks",
    ),
    (
        r"name (convert_t|(from|to)_utc_timestamp)",
        "",
        "AT TIME ZONE 'Europe/Paris' takes a TIMESTAMPTZ to that zone's time, and a TIMESTAMP from it",
    ),
    ("name jsonb?_typeof", "", "json_type(j) gives OBJECT, ARRAY, VARCHAR, BOOLEAN, NULL, or a type of number"),
    ("name crosstab", "", "write PIVOT t ON x USING sum(y)"),
    (
        "name (charindex|locate|patindex)|'position",
        "",
        "strpos(s, part) finds text, and regexp_matches(s, pattern) tests a pattern",
    ),
    ("name to_number", "", "CAST(regexp_replace(s, '[$,]', '', 'g') AS DOUBLE) reads a formatted number"),
    ("name posexplode", "", "unnest(x) WITH ORDINALITY AS u(item, n), in FROM, counts from 1"),
    (
        "name to_char",
        "",
        "strftime(x, '%Y-%m-%d') formats a time, quarter(x) gives its quarter, and format('{:,.2f}', x) a number",
    ),
    ("name convert ", "", "write CAST(x AS type); strftime(x, format) and strptime(text, format) convert times"),
    (
        "name months_between",
        "",
        "date_sub('month', earlier, later) counts whole months, and date_diff the boundaries between months",
    ),
    ("name percentile_", "", "write quantile_cont(x, 0.5) or quantile_disc(x, 0.5)"),
    ("name regexp_instr", "", "strpos(s, regexp_extract(s, pattern)) finds the text of the first match"),
    (
        "name regexp_substr",
        "",
        "regexp_extract(s, pattern, group) gives the first match, and regexp_extract_all(s, pattern)[n] the nth",
    ),
    ("name read_excel", "", "write read_xlsx('file.xlsx', sheet = 'name')"),
    ("is a table function but it was used as a scalar", "", "write SELECT * FROM before the function"),
]


def remark(case: Case) -> Iterator[Fix]:
    for said, pattern, text in REMARKS:
        if case.says(said) and re.search(pattern, case.code, re.DOTALL):
            yield Fix(text)
