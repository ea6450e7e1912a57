"""Other databases' date patterns, as strftime's."""

from __future__ import annotations

import re


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


_STRFTIME = {f"%{letter}": f"%{letter}" for letter in "YymdjHIMSpAaBbGVuwUW%"} | _table("%F=%Y-%m-%d %T=%H:%M:%S")
_MYSQL_DATE = _table("%Y=%Y %y=%y %m=%m %c=%-m %M=%B %b=%b %d=%d %e=%-d %j=%j %W=%A %a=%a %w=%w %v=%V %x=%G %%=%%")
_MYSQL = _MYSQL_DATE | _table("%H=%H %k=%-H %h=%I %I=%I %l=%-I %i=%M %s=%S %S=%S %f=%f %p=%p %T=%H:%M:%S")
_JAVA_AND_NET = _table("yyyy=%Y yy=%y MMMM=%B MMM=%b MM=%m dd=%d HH=%H hh=%I mm=%M ss=%S")
# PostgreSQL, Oracle and Snowflake. Names are only taken in the case in which strftime writes them.
_ORACLE = _table("YYYY=%Y IYYY=%G YY=%y MM=%m DDD=%j DD=%d IW=%V HH24=%H HH12=%I HH=%I MI=%M SS=%S MS=%g")
_ORACLE |= {word.lower(): code for word, code in _ORACLE.items()}
_ORACLE |= _table("FMMonth=%B Month=%B Mon=%b FMDay=%A Day=%A Dy=%a FMDD=%-d FMMM=%-m AM=%p PM=%p")

_PERCENT_CODE = r"%.?"
_RUN_OF_A_LETTER = r"([^\W_]|[\\\"'\[%])\1*"
# Each notation: what its codes look like, and what they mean.
NOTATIONS = {
    "strftime": (_PERCENT_CODE, _STRFTIME),
    "mysql": (_PERCENT_CODE, _MYSQL),
    "mysql_date": (_PERCENT_CODE, _MYSQL_DATE),
    "mysql_clock": (_PERCENT_CODE, _MYSQL | {"%M": "%M"}),  # where %M beside the hours is surely meant for minutes
    "clickhouse": (_PERCENT_CODE, _table("%Y=%Y %m=%m %d=%d %H=%H %i=%M %S=%S %F=%Y-%m-%d %T=%H:%M:%S")),
    "java": (_RUN_OF_A_LETTER, _JAVA_AND_NET | _table("M=%-m d=%-d EEEE=%A EEE=%a E=%a SSS=%g a=%p")),
    "net": (_RUN_OF_A_LETTER, _JAVA_AND_NET | _table("dddd=%A ddd=%a fff=%g tt=%p")),
    "oracle": ("|".join([*sorted(_ORACLE, key=len, reverse=True), _RUN_OF_A_LETTER]), _ORACLE),
}
# A code twice over is a longer one of another notation. A month, by number or name, in a time of day is a slip.
_NOT_AS_MEANT = r"(%\w)\1|%[HI][:.h-]?%[mB]|%[mB][:.m-]?%S"

SQL_SERVER_STYLES = _table("23=%Y-%m-%d 101=%m/%d/%Y 102=%Y.%m.%d 103=%d/%m/%Y 104=%d.%m.%Y 105=%d-%m-%Y 108=%H:%M:%S")
SQL_SERVER_STYLES |= _table("110=%m-%d-%Y 111=%Y/%m/%d 112=%Y%m%d") | {"120": "%Y-%m-%d %H:%M:%S"}


def to_strftime(pattern: str, notation: str) -> str | None:
    """The pattern in strftime's codes, or None unless the notation explains every part of it."""
    code, meanings = NOTATIONS[notation]
    codes = [found[0] for found in re.finditer(code, pattern)]
    if not codes or not all(each in meanings for each in codes):
        return None
    translated = re.sub(code, lambda found: meanings[found[0]], pattern)
    return None if re.search(_NOT_AS_MEANT, translated) else translated
