"""A file's values as the text that it holds, beside the types that DuckDB reads them as."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from shim.data.files.read import ReadFix

if TYPE_CHECKING:
    from shim.data.files.extent import Extent
    from shim.engine.database import Row

HEAD_ROWS = 100
POOLED_FROM = 50  # columns
VALUE = "\ue000"  # stands for a column's text in a test
INTEGERS = frozenset("TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT".split())
NULL_TYPE = '"NULL"'  # that of a JSON key which is null throughout the sample


class Column:
    def __init__(self, name: str, kind: str, text: str, *, keys: tuple[str, ...] = (), is_list: bool = False) -> None:
        self.name = name
        self.type = kind
        self.text = text  # SQL
        self.keys = keys  # that lead to a value inside the column
        self.is_list = is_list  # of texts, for values inside lists
        self.values: list[str] = []  # of the first rows, without the missing ones

    @property
    def is_nested(self) -> bool:
        return bool(self.keys) or self.is_list

    def where(self, test: str) -> str:
        """An aggregate for one text that passes the test."""
        if self.is_list:
            return f"min(list_min(list_filter({self.text}, lambda x: {test.replace(VALUE, 'x')})))"
        return f"min(CASE WHEN {test.replace(VALUE, self.text)} THEN {self.text} END)"


def _pooled(columns: list[Column]) -> list[list[Column]]:
    """Groups to be asked as one. To plan a test for each of a thousand columns would take longer than the scan."""
    plain = [each for each in columns if not each.is_list]
    if len(plain) < POOLED_FROM:
        return [[each] for each in columns]
    return [plain, *([each] for each in columns if each.is_list)]


def _as_one(group: list[Column]) -> Column:
    return group[0] if len(group) == 1 else Column("", "", f"[{', '.join(each.text for each in group)}]", is_list=True)


def questions(columns: list[Column], test: str) -> list[str]:
    """The aggregates that `Table.passing` starts with."""
    return [_as_one(group).where(test) for group in _pooled(columns)]


class Table:
    """What CSV and JSON have in common."""

    rows: str  # SQL for the rows in the extent, as text
    delimiter = ""

    def __init__(self, extent: Extent, columns: list[Column], first_rows: str) -> None:
        self.read = extent.read
        self.extent = extent
        self.columns = columns
        used = extent.used_among([column.name for column in columns])
        self.used = [column for column in columns if column.name in used]  # only their values are proven
        self.paths = extent.paths
        self.nulls = self.read.strings("nullstr") or [""]
        self._answers: dict[str, Any] = {}
        texts = ", ".join(f"({each.text})[:5]" if each.is_list else each.text for each in columns)
        self.head = extent.rows(f"SELECT {texts} FROM {first_rows} LIMIT {HEAD_ROWS}") if texts else []
        for column, cells in zip(columns, zip(*self.head, strict=True), strict=False):
            values = [value for cell in cells for value in cell or ()] if column.is_list else cells
            column.values = [
                each for each in values if isinstance(each, str) and each.strip() and each not in self.nulls
            ]

    def date_format(self, column: Column) -> str:
        """The one that DuckDB reads the column by."""
        raise NotImplementedError

    def place_of(self, column: Column, value: str) -> str:
        """Words such as ` on line 7`, if it can be told."""
        return ""

    def retyped(self, column: Column, kind: str) -> ReadFix:
        return ReadFix(types={column.name: kind})

    def survey(self, aggregates: list[str]) -> None:
        """Have one scan answer all of them."""
        new = [each for each in dict.fromkeys(aggregates) if each not in self._answers]
        if new:
            self._answers.update(zip(new, self._scan(", ".join(new))[0], strict=True))

    def answer(self, aggregate: str) -> Any:
        self.survey([aggregate])
        return self._answers[aggregate]

    def passing(self, columns: list[Column], test: str, screen: str = "") -> dict[Column, str]:
        """The columns in which a value passes the test, each with one such value. It also passes the quicker screen."""
        suspects = self.suspects(columns, screen or test)
        self.survey([each.where(test) for each in suspects])
        return {each: str(value) for each in suspects if (value := self.answer(each.where(test)))}

    def suspects(self, columns: list[Column], screen: str) -> list[Column]:
        """Those in which a value may pass it."""
        return [each for group in _pooled(columns) if self.answer(_as_one(group).where(screen)) for each in group]

    def has(self, column: Column, test: str) -> bool:
        """Whether any value at all passes the test."""
        return bool(self._scan("1", f"WHERE {test.replace(VALUE, column.text)} LIMIT 1"))

    def is_guessed(self, column: Column) -> bool:
        return not self.read.chose_type_of(column.name) and column.name not in self.read.casts

    def _scan(self, selected: str, clauses: str = "") -> list[Row]:
        """For a question to which the order of the rows makes no difference."""
        return self.extent.rows(f"SELECT {selected} FROM {self.rows} {clauses}")
