"""Say where DuckDB guessed a file's types and the shim could not look: a pipe, a URL, or a path that it cannot tell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.statement_proofs import Proofs
from shim.advice.finding import Finding
from shim.advice.said_once import is_news
from shim.data.files.read import CSV, FORMAT_OF_FUNCTION, JSON, PARQUET
from shim.data.files.sniffing import SNIFFED_ROWS
from shim.data.files.usage import is_peek
from shim.sql.sources import read_by, sources_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.subject import Subject

# With any of these, a result does not show how many rows were read.
_HIDE_ROWS = "where group join distinct limit having qualify summarize pivot".split()


def not_checked(name: str, why: str) -> Finding:
    said = f"{name} was not checked{why}: a value that its first {SNIFFED_ROWS} rows do not show may have been changed"
    return Finding(said, name="unchecked-read")


def unseen_reads(subject: Subject) -> Iterator[Finding]:
    proofs, facts = subject.once(Proofs), subject.facts
    if proofs.statement.defines or proofs.statement.verb in ("explain", "prepare", "describe"):
        return
    names = [
        read.paths[0].partition("?")[0].rpartition("@")[2]  # a URL may hold a token
        for read in proofs.reads
        if not read.files and read.format != PARQUET and not read.chose_all_types and "sample_size" not in read.options
    ]
    names += [
        f"the file of {source.name}"
        for text in facts.texts
        for source in sources_of(text)
        if source.is_call and FORMAT_OF_FUNCTION.get(source.name) in (CSV, JSON)
        if not read_by(text, source, subject.probe.catalog.texts_of)
        and not text.has("all_varchar", "columns", "sample_size")
    ]
    if not names or (not proofs.stores and _shows_all_rows(subject)):
        return
    if proofs.stores or is_news(subject.context.conversation, "unchecked"):
        yield not_checked(names[0], "")


def _shows_all_rows(subject: Subject) -> bool:
    """Whether a query can only have read rows of the sample."""
    printed, facts = subject.outcome and subject.outcome.printed, subject.facts
    is_plain = all(name.startswith("read_") for name in facts.calls) and not facts.has(*_HIDE_ROWS)
    return is_peek(subject.statement, facts) or bool(is_plain and printed and printed.count < SNIFFED_ROWS)
