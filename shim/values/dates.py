"""Tell from its values how a column writes its dates."""

from __future__ import annotations

import re

MOST_LAYOUTS = 3
ISO = r"\d{4}-\d\d?-\d\d?([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| ?[-+]\d\d(:?\d\d)?| UTC)?)?"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_SHORT_MONTHS, _SHORT_DAYS = ("|".join(name[:3] for name in names.split("|")) for names in (_MONTHS, _DAYS))
# Applied in turn. What is left of the digits is then the day, the month or a short year.
_PARTS = [
    (r"^(19|20)\d\d[01]\d[0-3]\d(?=$|\D|\d{6}$)", "%Y%m%d"),
    (r"(?<=%d)([T_ ]?)\d{6}$", r"\1%H%M%S"),
    (r"\d\d?:\d\d:\d\d( ?)[ap]m", r"%I:%M:%S\1%p"),
    (r"\d\d?:\d\d( ?)[ap]m", r"%I:%M\1%p"),
    (r"\d\d?:\d\d:\d\d", "%H:%M:%S"),
    (r"(?<=%S)([.,])\d{1,6}", r"\1%f"),
    (r"(?<=%[MSfp])( ?)[-+]\d\d:?\d\d$", r"\1%z"),
    (r"\d\d?:\d\d", "%H:%M"),
    (rf"\b({_SHORT_MONTHS})\b", "%b"),
    (rf"\b({_MONTHS})\b", "%B"),
    (rf"\b({_SHORT_DAYS})\b", "%a"),
    (rf"\b({_DAYS})\b", "%A"),
    (r"(?<!\d)(1[6-9]|2[01])\d\d(?!\d)", "%Y"),
]
# The ranges in which a count since 1970 falls between 1973 and 2100.
_EPOCHS = [
    (1e8, "to_timestamp({})", "seconds"),
    (1e11, "epoch_ms({})", "milliseconds"),
    (1e14, "make_timestamp({})", "microseconds"),
    (1e17, "make_timestamp_ns({})", "nanoseconds"),
]


def layouts_of(values: list[str], *, allows_parts: bool = False) -> list[list[str]]:
    """The readings that fit every value, each a list of strptime's patterns. Two where day and month could swap.

    With `allows_parts`, a time of day or the name of a month counts too.
    """
    readings = []
    for day_first in (False, True):
        layouts = list(dict.fromkeys(_layout(value, day_first, allows_parts) for value in values))
        if values and "" not in layouts and len(layouts) <= MOST_LAYOUTS and layouts not in readings:
            readings.append(layouts)
    return readings


def is_date(value: str, *, allows_parts: bool = False) -> bool:
    return bool(layouts_of([value], allows_parts=allows_parts))


def _layout(value: str, day_first: bool, allows_parts: bool) -> str:
    """Empty for what is no date."""
    layout = value.strip()
    if "%" in layout or len(layout) > 40:
        return ""
    for pattern, code in _PARTS:
        layout = re.sub(pattern, code, layout, flags=re.IGNORECASE)
    numbers = re.findall(r"\d+", layout)
    if "%b" in layout.lower():
        codes = "d" if "%Y" in layout else "dy"
    elif layout.startswith("%Y"):
        codes = "md"
    else:
        codes = "dm" if day_first or re.match(r"\d+\.", layout) else "md"
        codes += "y" if "%Y" not in layout and layout.count("/") == 2 else ""
    for number, code in zip(numbers, codes, strict=False):
        if len(number) > 2 or not (code == "y" or 1 <= int(number) <= (12 if code == "m" else 31)):
            return ""
        layout = re.sub(r"\d+", f"%{code}", layout, count=1)
    has_year_and_month = re.search("%[Yy]", layout) and re.search("%[mbB]", layout)
    is_enough = has_year_and_month or (allows_parts and re.search("%[HIbB]", layout))
    is_all_read = re.fullmatch(r"(%\w|[-/.,:_ TZ]|UTC|GMT)+", layout)
    return layout if is_enough and is_all_read and layout not in ("%Y.%m", "%m.%Y") else ""


def epoch_of(values: list[str]) -> tuple[str, str] | None:
    """For counts since 1970: the expression that reads them, and their unit."""
    if not values or not all(re.fullmatch(r"\d+(\.\d+)?", value) for value in values):
        return None
    numbers = list(map(float, values))
    fitting = (each[1:] for each in _EPOCHS if each[0] <= min(numbers) and max(numbers) < 41 * each[0])
    return next(fitting, None)
