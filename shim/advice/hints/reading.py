"""Hints for files that the engine gave up on. Each ends with a call that has read the file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.call import PARQUET, READ_FAILED, calls_in
from shim.advice.files.files import files_named
from shim.advice.finding import Fix
from shim.values.numbers import Shape, shape_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.advice.files.call import Call

MOST_READS = 4


def failed_read(case: Case) -> Iterator[Fix]:
    if not case.says(READ_FAILED):
        return
    from shim.advice.files.retrying import advice_on_failure

    for call in _reads(case):
        for advice in advice_on_failure(case.probe, call, case.failure, case.statement):
            yield Fix(advice.text)


def cast_in_reader(case: Case) -> Iterator[Fix]:
    """The engine has moved the user's own cast into the reader, where TRY_CAST alone would fail too."""
    said = case.says(r'(?s)CSV Error.*converting column "(.*?)"\. Could not convert string "(.*?)" to')
    if not said or shape_of(said[2]) != Shape.TEXT:
        return
    kinds = {kind.id for call in _reads(case) if (kind := case.probe.columns_of(f"FROM {call.reader()}").get(said[1]))}
    if kinds == {"varchar"}:
        name = case.quote(said[1])
        yield Fix(f"{name} is VARCHAR, and the query casts it; TRY_CAST(trim({name}) AS …) gives NULL for such text")


def later_column(case: Case) -> Iterator[Fix]:
    """One that only a later file has, or a key that comes after the sample."""
    said = case.says(r'(?:Referenced column|does not have a column named|Could not find key) "(.*?)"')
    if not said:
        return
    for call in _reads(case):
        from shim.advice.files.retrying import call_with_column

        if wider := call_with_column(case.probe, call, said[1]):
            is_several = call.format == PARQUET or "union_by_name" in wider.options
            yield Fix(f"only later {'files' if is_several else 'records'} have {case.quote(said[1])}; use {wider.text}")


def _reads(case: Case) -> list[Call]:
    calls = calls_in(case.subject.facts.runs, case.probe.exact_facts(case.subject.facts).files)[:MOST_READS]
    return [call for call in calls if files_named(call.paths)]


RULES = [failed_read, cast_in_reader, later_column]
