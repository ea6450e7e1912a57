"""Compare what the sniffer decided with the lines of the file."""

from __future__ import annotations

import csv
import os
from itertools import chain, islice

from shim.advice.csv_reader import Reader, Record, Sniffed, delim_option, shown
from shim.advice.csv_values import numeric_columns, value_findings
from shim.advice.numbers import Shape, shape_of

FIRST_LOOK_ROWS = 200
SNIFFED_ROWS = 20_480  # as far as DuckDB looks
TAIL_BYTES = 4096
COUNTED_FILE_BYTES = 8 << 20
_OWN_TYPES = ("all_varchar", "columns", "types", "dtypes", "column_types", "auto_type_candidates")


def findings(path: str, reader: Reader) -> list[str]:
    sniffed, options = reader.sniff(), reader.options
    if sniffed is None or len(sniffed.delimiter) != 1 or "encoding" in options or path.endswith((".gz", ".zst")):
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            records = sniffed.records(file)
            top = list(islice(records, sniffed.skip + FIRST_LOOK_ROWS))
            if layout := _layout_finding(top, sniffed, reader):
                return [layout]
            rows = [row for row in top[sniffed.skip + sniffed.has_header :] if row]
            if "ignore_errors" in options and os.path.getsize(path) <= COUNTED_FILE_BYTES:
                lines = (row for row in chain(rows, records) if row and not row[0].startswith(sniffed.comment or ()))
                return _dropped_rows(sum(1 for _ in lines), reader.count())
            if any(option in options for option in _OWN_TYPES):
                return []
            if numeric_columns(rows[1:-1], sniffed.text_columns):
                rows += [row for row in islice(records, SNIFFED_ROWS) if row]
        return value_findings(rows, _last_record(path, sniffed), sniffed)
    except (OSError, csv.Error):
        return []


def _layout_finding(top: list[Record], sniffed: Sniffed, reader: Reader) -> str:
    options = reader.options
    is_unsplit = len(sniffed.names) == 1 and not {"delim", "sep", "delimiter"} & set(options)
    if is_unsplit and (finding := _one_column_finding(top, sniffed, reader)):
        return finding
    if "skip" in options:
        return ""

    skipped = [record for record in top[: sniffed.skip] if any(record) and not record[0].startswith(("#", "sep="))]
    if skipped:
        lost = f"its first {sniffed.skip} lines were skipped, starting {shown(sniffed.delimiter.join(skipped[0]))}"
        for other in [each for each in ";\t|" if each in skipped[0][0]]:
            if len({"".join(record).count(other) for record in top if record}) == 1:
                return f"{lost}, since it was split at the wrong character; use {delim_option(other)}"
        if all(len(record) == 1 for record in skipped):
            return f"{lost}; if that is only a title, skip={sniffed.skip} says so"
        return (
            f"{lost}, since later lines have another number of fields{reader.mend_for_ragged_lines(sniffed.delimiter)}"
        )

    first = top[sniffed.skip] if sniffed.skip < len(top) else []
    if len(first) > 1 and first[0].strip() and sum(map(_is_filled, first)) * 2 <= len(first):
        for at, record in enumerate(top[sniffed.skip + 1 : sniffed.skip + 10], sniffed.skip + 1):
            if len(record) == len(first) and all(map(_is_filled, record)):
                is_header = all(shape_of(value) == Shape.TEXT for value in record)
                return f"{shown(first[0])} looks like a title above the header; use skip={at}" if is_header else ""
    return ""


def _one_column_finding(top: list[Record], sniffed: Sniffed, reader: Reader) -> str:
    lines = [sniffed.delimiter.join(record) for record in top]
    filled = [line for line in lines if line]
    for delimiter in sorted(",;\t|", key=filled[0].count, reverse=True) if filled else ():
        split = [line for line in filled if delimiter in line]
        is_quoted = delimiter == sniffed.delimiter and all(len(record) <= 1 for record in top)
        if is_quoted or len(split) * 2 <= len(filled):
            continue
        if delimiter in filled[0]:
            return f"read as one column, since its lines differ in length{reader.mend_for_ragged_lines(delimiter)}"
        first = lines.index(split[0])
        is_table = lines[first : first + len(split)] == split and len({line.count(delimiter) for line in split}) == 1
        if is_table and len(split) > 2 and "skip" not in reader.options:
            mended = reader.sniff(f"skip={first}", "ignore_errors=true")
            if (
                mended
                and mended.has_header
                and mended.names == [name.strip('" ') for name in split[0].split(delimiter)]
            ):
                mend = f"skip={first}, ignore_errors=true"
                return f"read as one column, because of the lines above and below its table; use {mend}"
    return ""


def _dropped_rows(in_file: int, kept: int | None) -> list[str]:
    if kept is None or kept >= in_file:
        return []
    return [
        f"ignore_errors drops up to {in_file - kept} of {in_file} rows; store_rejects=true lists them in reject_errors"
    ]


def _last_record(path: str, sniffed: Sniffed) -> Record:
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return next((record for record in reversed(list(sniffed.records(lines[1:][-5:]))) if any(record)), [])


def _is_filled(value: str) -> bool:
    return bool(value.strip())
