"""Other databases' date patterns, as strftime's."""

from __future__ import annotations

import re


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


_MYSQL = _table("%Y=%Y %y=%y %m=%m %c=%-m %M=%B %b=%b %d=%d %e=%-d %j=%j %W=%A %a=%a %w=%w %H=%H %k=%-H %h=%I %I=%I")
_MYSQL |= _table("%l=%-I %i=%M %s=%S %S=%S %f=%f %p=%p %T=%H:%M:%S %v=%V %x=%G %%=%%")
_STRFTIME = {f"%{letter}": f"%{letter}" for letter in "YymdjHIMSpAaBbGVuwUW%"} | _table("%F=%Y-%m-%d %T=%H:%M:%S")
# Spark and .NET, where letter case matters.
_JAVA = _table(
    "yyyy=%Y yy=%y MMMM=%B MMM=%b MM=%m M=%-m dd=%d d=%-d EEEE=%A EEE=%a HH=%H hh=%I mm=%M ss=%S SSS=%g a=%p"
)
# PostgreSQL, Oracle and Snowflake. Names are only taken in the case in which strftime writes them.
_ORACLE = _table("YYYY=%Y IYYY=%G YY=%y MM=%m DDD=%j DD=%d IW=%V HH24=%H HH12=%I HH=%I MI=%M SS=%S MS=%g AM=%p PM=%p")
_ORACLE |= {word.lower(): code for word, code in _ORACLE.items() if code != "%p"}
_ORACLE |= _table("FMMonth=%B Month=%B Mon=%b FMDay=%A Day=%A Dy=%a FMDD=%-d FMMM=%-m")
SQL_SERVER_STYLES = _table("23=%Y-%m-%d 101=%m/%d/%Y 102=%Y.%m.%d 103=%d/%m/%Y 104=%d.%m.%Y 105=%d-%m-%Y 108=%H:%M:%S")
SQL_SERVER_STYLES |= _table("110=%m-%d-%Y 111=%Y/%m/%d 112=%Y%m%d") | {"120": "%Y-%m-%d %H:%M:%S"}


def to_strftime(typed: str, *, may_be_mysql: bool) -> str:
    """Translate a string literal. Raises LookupError unless every part of it is understood."""
    if not re.fullmatch(r"'[^']+'", typed):
        raise LookupError(typed)
    pattern = typed[1:-1]
    if "%" in pattern:
        # %M is MySQL's month, but beside hours or seconds it is surely meant for minutes.
        codes = _MYSQL if may_be_mysql and not re.search(r"%[HI][:.h-]?%M|%M[:.m-]?%[Ss]", pattern) else _STRFTIME
        return re.sub(r"%.?", lambda code: codes[code[0]], pattern)
    looks_like_java = re.search(r"MM|HH|EEE|:mm|mm:", pattern) and re.search(r"yy|dd|mm|ss|EEE", pattern)
    # The functions that MySQL has are Spark's too, and not Oracle's.
    is_java = (looks_like_java and "HH24" not in pattern) or (may_be_mysql and re.fullmatch(r"HH|mm", pattern))
    words = _JAVA if is_java else _ORACLE
    known = "|".join(sorted(words, key=len, reverse=True))
    translated = re.sub(rf'{known}|[^\W_]|"', lambda word: words[word[0]], pattern)
    if re.search(r"%[HI]:%m|%m:%S", translated):  # the month, where minutes were meant
        raise LookupError(typed)
    return translated
