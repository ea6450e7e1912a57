"""A file's values as the text that it holds, beside the types that DuckDB reads them as."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from shim.advice.files.finding import Mend

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.extent import Extent

HEAD_ROWS = 100
POOLED_FROM = 12  # columns
VALUE = "§"  # stands for a column's text in a test


class Column:
    def __init__(self, name: str, kind: str, text: str, *, label: str = "", is_list: bool = False) -> None:
        self.name = name
        self.type = kind
        self.text = text  # SQL
        self.label = label  # of a value inside the column, such as `.items.price`
        self.is_list = is_list  # of texts, for values inside lists
        self.values: list[str] = []  # of the first rows, without the missing ones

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

    def __init__(self, call: Call, extent: Extent, columns: list[Column]) -> None:
        self.call = call
        self.extent = extent
        self.columns = columns
        self.paths = extent.paths
        self.nulls = call.strings("nullstr") or [""]
        self.delimiter = ""
        self._answers: dict[str, Any] = {}

    @property
    def rows(self) -> str:
        """SQL for the rows in the extent, as text."""
        raise NotImplementedError

    @property
    def telling_rows(self) -> str:
        """The same, or only the first of them where the others are known to hold nothing new."""
        return self.rows

    def date_format(self, column: Column) -> str:
        """The one that DuckDB reads the column by."""
        raise NotImplementedError

    def place_of(self, column: Column, value: str) -> str:
        """Such as ` on line 7`, if it can be told."""
        return ""

    def retyped(self, column: Column, kind: str) -> Mend:
        return Mend(types={column.name: kind})

    @cached_property
    def head(self) -> list[tuple[Any, ...]]:
        texts = ", ".join(f"({each.text})[:5]" if each.is_list else each.text for each in self.columns)
        return self.extent.ask(f"SELECT {texts} FROM {self.first_rows} LIMIT {HEAD_ROWS}") if texts else []

    @property
    def first_rows(self) -> str:
        return self.rows

    def fill_values(self) -> None:
        for column, cells in zip(self.columns, zip(*self.head, strict=True), strict=False):
            values = [value for cell in cells for value in cell or ()] if column.is_list else cells
            column.values = [
                value for value in values if isinstance(value, str) and value not in self.nulls and value.strip()
            ]

    def survey(self, aggregates: list[str]) -> None:
        """Have one scan answer all of them."""
        new = [each for each in dict.fromkeys(aggregates) if each not in self._answers]
        if new:
            answers = self.extent.ask(f"SELECT {', '.join(new)} FROM {self.telling_rows}")[0]
            self._answers.update(zip(new, answers, strict=True))

    def answer(self, aggregate: str) -> Any:
        self.survey([aggregate])
        return self._answers[aggregate]

    def passing(self, columns: list[Column], test: str) -> dict[Column, str]:
        """The columns in which a value passes the test, each with one such value."""
        suspects = [each for group in _pooled(columns) if self.answer(_as_one(group).where(test)) for each in group]
        self.survey([each.where(test) for each in suspects])
        return {each: str(value) for each in suspects if (value := self.answer(each.where(test)))}

    def has(self, column: Column, test: str) -> bool:
        """Whether any value at all passes the test."""
        return self.extent.has_rows(f"FROM {self.rows} WHERE {test.replace(VALUE, column.text)}")

    def is_guessed(self, column: Column) -> bool:
        return not self.call.chose_type_of(column.name) and column.name not in self.call.casts
