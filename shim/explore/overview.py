"""What `look` has learnt. Its JSON has these fields."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class ColumnSummary:
    name: str
    type: str
    comment: str = ""
    null_share: float | None = None  # None until its values have been looked at
    range: tuple[str, str] | None = None
    categories: list[str] | None = None  # the most frequent first
    distinct: int | None = None  # for text
    is_distinct_estimated: bool = False


@dataclass
class JoinSummary:
    columns: list[str]
    table: str
    database: str
    key: list[str]
    rows_without_partner: int | None = None  # a row whose column is NULL does not count


@dataclass
class TableSummary:
    name: str  # for files, their path or pattern
    database: str = ""  # empty for files
    is_view: bool = False
    comment: str = ""
    files: int = 0
    read: str = ""  # for files: what to put after FROM
    is_misread: bool = False  # by DuckDB, if only the name is given
    faults: list[str] = field(default_factory=list)
    error: str = ""
    rows: int | None = None
    sampled_rows: int | None = None  # where the other figures are only from so many first rows
    key: list[str] | None = None  # empty if none was found
    columns: list[ColumnSummary] = field(default_factory=list)
    joins: list[JoinSummary] = field(default_factory=list)


@dataclass
class Overview:
    tables: list[TableSummary] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    is_complete: bool = False  # no limit of time or of files has ended the look
