"""What people and programs write for a value that is missing."""

from __future__ import annotations

from shim.sql.tokens import literal

# In lower case. 'nan' is not among them: DuckDB reads it as a number.
MISSING_MARKS = (
    *"na n/a n.a. - -- – — ? . .. null none nil \\n".split(),
    *"#n/a #div/0! #value! #ref! #num! #name? #null!".split(),
)


def is_missing(value: str) -> bool:
    """Whether it is blank, or such a mark in any letter case."""
    return value.strip().lower() in ("", *MISSING_MARKS)


def is_missing_sql(text: str) -> str:
    """The same test in SQL, of an expression that gives text."""
    return f"lower(trim({text})) IN ({', '.join(map(literal, ('', *MISSING_MARKS)))})"
