"""Which of a file's columns a statement uses, as far as its words can tell."""

from __future__ import annotations

from shim.sql.sources import HAVE_FROM_INSIDE, sources_of
from shim.sql.statement import DESCRIBING_VERBS, RESHAPING_VERBS, SET_OPERATORS
from shim.sql.tokens import is_name, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.sql.sources import Source
    from shim.sql.statement import Statement

# For a finding to matter, its column must be read; or read by its name; or be one that `*` should have given.
READ, NAMED, STARRED = "read", "named", "starred"
PEEK_ROWS = 1000

_BEFORE_A_STAR = ("select", ",", ".", "distinct", "all")
_AFTER_A_STAR = ("from", ",", "exclude", "replace", "rename", "like", "ilike")
_TAKE_ALL = RESHAPING_VERBS | {"columns", "natural", "#"}
_CONVERTERS = frozenset("cast try_cast replace regexp_replace regexp_extract translate nullif split_part trim".split())
_AFTER_A_SOURCE = frozenset(
    """anti asof cross except full group having inner intersect join left limit natural on order positional qualify
    right select semi union using where window with""".split()
)
_GO_BEYOND_THE_START = "where group order join distinct over qualify offset sample union unnest summarize".split()


class Usage:
    def __init__(self, facts: Facts) -> None:
        self._texts = [text for text in facts.texts if not _only_passes_on(text) or text is facts.texts[0]]
        self.words = {unquote(word) for text in self._texts for word in text.words}
        self.takes_all = any(map(_takes_all, self._texts))

    def may_use(self, use: str, is_named: bool) -> bool:
        return {READ: is_named or self.takes_all, NAMED: is_named, STARRED: self.takes_all}[use]

    def uses_part(self, keys: tuple[str, ...]) -> bool:
        """Whether it names the last of these keys of a structure, or takes all."""
        return self.takes_all or keys[-1].lower() in self.words

    def takes_whole(self, column: str, keys: tuple[str, ...]) -> bool:
        """Whether it takes a structure that holds the last of these keys, as `unnest(items)` does."""
        ends = {unquote(text.words[text.dotted(at)[1]]) for text, at in self._mentions(column)}
        return not ends.isdisjoint(map(str.lower, (column, *keys)))

    def other_names(self, position: int) -> list[str]:
        """Those that an alias such as `t(a, b)` may give the column at this position."""
        lists = [(text, at + 1) for text in self._texts for at in _aliases(text) if text.word(at + 1) == "("]
        return [
            unquote(text.tokens[at])
            for text, opening in lists
            if (at := opening + 1 + 2 * position) < text.closing(opening)
        ]

    def says(self, word: str) -> bool:
        """A keyword, or a string in its quotes, which may also stand in a pattern of LIKE."""
        return any(each.replace("%", "") == word for text in self._texts for each in text.words)

    def uses_of(self, column: str) -> set[str]:
        """For each mention: the function around it, the type of its cast, `is null`, `arithmetic`, or nothing."""
        uses = {_use_at(text, at) for text, at in self._mentions(column) if text.word(at - 1) != "as"}
        return uses | {"all"} if self.takes_all or not uses else uses

    def converts(self, column: str) -> bool:
        """Whether the statement makes its own number or date of a column of text."""
        return any(_is_converted(text, at) for text, at in self._mentions(column))

    def selects_cast_of(self, column: str) -> bool:
        """Whether a cast of it may be an item of a SELECT by itself."""
        casts_many = any("columns" in text.calls and text.has(":", "cast", "try_cast") for text in self._texts)
        return casts_many or any(_starts_item_with_cast(text, at) for text, at in self._mentions(column))

    @property
    def ends_with_all(self) -> bool:
        """Whether a `*` is sure to reach the result: no SELECT on the way lists its columns."""
        selects = ((text, at) for text in self._texts for at, word in enumerate(text.words) if word == "select")
        return self.takes_all and all(_lists_a_star(text, at) for text, at in selects)

    @property
    def is_peek(self) -> bool:
        """Whether it shows no more than the columns, or the first rows."""
        statement = self._texts[0]
        if statement.verb in DESCRIBING_VERBS:
            return True
        limit = statement.words[-1] if statement.words[-2:-1] == ["limit"] else ""
        is_short = statement.is_query and limit.isdecimal() and int(limit) <= PEEK_ROWS and len(self._texts) == 1
        only_reads = all(name.startswith("read_") for name in statement.calls)
        return is_short and only_reads and not statement.has(*_GO_BEYOND_THE_START)

    def _mentions(self, column: str) -> list[tuple[Statement, int]]:
        name = column.lower()
        return [(text, at) for text in self._texts for at, word in enumerate(text.words) if unquote(word) == name]


def _is_star(text: Statement, at: int) -> bool:
    """Not that of `count(*)`, or of a product."""
    return text.words[at] == "*" and (text.word(at - 1) in _BEFORE_A_STAR or text.word(at + 1) in _AFTER_A_STAR)


def _lists_a_star(text: Statement, select: int) -> bool:
    for at in range(select + 1, len(text.words)):
        if text.depths[at] < text.depths[select] or text.words[at] == "from":
            break
        if text.depths[at] == text.depths[select] and (_is_star(text, at) or text.words[at] == "columns"):
            return True
    return False


def _only_passes_on(view: Statement) -> bool:
    """Such as the views over a file that is given as the database."""
    at = view.words.index("from") if "from" in view.words else 0
    last = view.closing(at + 2) if view.word(at + 2) == "(" else at + 1
    is_bare = view.words[at - 3 : at] == ["as", "select", "*"] and view.word(at - 4) != ")"
    return is_bare and view.words[last + 1 :] in ([], [";"])


def _takes_all(text: Statement) -> bool:
    words = text.words
    if text.verb == "copy" and text.target:
        return True
    if text.write_verb == "merge" and any(_is_whole_row_action(text, at) for at in range(len(words))):
        return True
    if text.verb in DESCRIBING_VERBS | {"table", "call"} and "select" not in words:
        return True
    if any(word in _TAKE_ALL and text.word(at + 1) not in ("=", ":") for at, word in enumerate(words)):
        return True
    if any(_is_star(text, at) for at in range(len(words))):
        return True
    # `FROM t` without a SELECT; `t(a, b)`, which gives the columns other names; and `t` as a value, which is its row.
    aliases = _aliases(text)
    names = {words[at] for at in aliases}
    is_row = (word in names and at not in aliases and text.word(at + 1) != "." for at, word in enumerate(words))
    return _has_from_alone(text) or any(text.word(at + 1) == "(" for at in aliases) or any(is_row)


def _has_from_alone(text: Statement) -> bool:
    """Whether any query in it has a FROM and no SELECT."""
    clauses: list[set[str]] = [set()]  # those of the query under way, in each open bracket
    for at, word in enumerate([*text.words, "union"]):
        if word == "(":
            clauses.append({"select"} if text.word(at - 1) in HAVE_FROM_INSIDE else set())
        elif word == ")" or word in SET_OPERATORS:
            if clauses[-1] == {"from"}:
                return True
            clauses[-1:] = [] if word == ")" and len(clauses) > 1 else [set()]
        elif word == "select" or (word == "from" and text.word(at - 1) != "distinct"):
            clauses[-1].add(word)
    return False


def _is_whole_row_action(merge: Statement, at: int) -> bool:
    """An INSERT or an UPDATE that lists no columns."""
    is_action = merge.word(at - 1) == "then" and merge.words[at] in ("insert", "update")
    return is_action and (merge.word(at + 1) not in ("(", "values", "default", "set") or merge.word(at + 2) == "*")


def _aliases(text: Statement) -> list[int]:
    return [at for source in sources_of(text) if (at := alias_of(text, source))]


def alias_of(text: Statement, source: Source) -> int | None:
    """Where the name stands that is given to it."""
    at = (text.closing(source.at + 1) if source.is_call else source.at) + 1
    at += text.word(at) == "as"
    return at if is_name(text.word(at) or ".") and text.word(at) not in _AFTER_A_SOURCE else None


def _use_at(text: Statement, at: int) -> str:
    first = text.dotted(at)[0]
    if text.word(first - 1) == "(" and text.word(at + 1) == ")":
        return text.word(first - 2)
    if text.word(at + 1) == ":" == text.word(at + 2):
        return text.word(at + 3)
    is_test = text.word(at + 1) == "is" and "null" in (text.word(at + 2), text.word(at + 3))
    operators = {text.word(first - 1), text.word(at + 1)} & {"+", "-", "*", "/"}
    return "is null" if is_test else "arithmetic" if operators else ""


def _is_converted(text: Statement, at: int) -> bool:
    first = text.dotted(at)[0]
    function = text.word(first - 2) if text.word(first - 1) == "(" else ""
    return text.word(at + 1) == ":" == text.word(at + 2) or function in _CONVERTERS or function.endswith("strptime")


def _starts_item_with_cast(text: Statement, at: int) -> bool:
    first = text.dotted(at)[0]
    if text.word(first - 1) == "(" and text.word(first - 2) in ("cast", "try_cast"):
        first -= 2
    elif not text.word(at + 1) == ":" == text.word(at + 2):
        return False
    return text.word(first - 1) in ("select", "distinct", ",", ":") or text.word(first - 2) == "replace"
