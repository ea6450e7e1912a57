"""Which reads of a statement are still to be proven. One that is remembered must cost next to nothing."""

from __future__ import annotations

from shim.advice.files.progress import Progress
from shim.data.files.proven import ROWS, START, WHOLE, null_tests
from shim.data.files.read import PARQUET, reads_in
from shim.data.files.usage import Usage, is_peek, null_tested
from shim.engine.patterns import is_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.advice.subject import Context, Subject
    from shim.data.files.outlines import Outlines
    from shim.data.files.read import FileRead
    from shim.engine.probe import Probe


class Proofs:
    def __init__(self, subject: Subject) -> None:
        statement = subject.facts.with_arguments
        self.statement = statement.body if statement.runs_its_body and statement.body else statement
        self.stores = bool(self.statement.write_verb) or self.statement.creates == "table"
        self.wait: Callable[[], None] | None = None  # for proofs that run beside the statement
        self._context = subject.context
        self._facts = subject.facts
        self.reads: list[FileRead] = []
        if subject.facts.files and self.statement.verb not in ("explain", "prepare"):
            self._facts = subject.probe.exact_facts(subject.facts)
            self.reads = reads_in(self.statement, self._facts.files)
        self.open = [progress for read in self.reads if (progress := self._unproven(read, subject.probe))]

    def run(self, probe: Probe) -> None:
        usage = Usage(self.statement, self._facts, probe, self.reads)
        for progress in self.open:
            if progress.proven.has([ROWS, *null_tests(usage.null_tested)]) and usage.projections is not None:
                progress.is_checked = progress.proven.has(usage.projections)
            if not progress.is_checked:
                from shim.advice.files.review import review

                review(progress, usage, self._context.checks_off)
            if progress.is_right and self.stores:
                self._context.once(_outlines).add(progress.read)

    def _unproven(self, read: FileRead, probe: Probe) -> Progress | None:
        is_one_schema = read.format == PARQUET and len(read.paths) == 1 and not is_pattern(read.paths[0])
        if not read.files or read.needs_encoding_extension or (is_one_schema and "=" not in read.paths[0]):
            return None
        if self.stores and self._context.once(_outlines).has(read):
            return None
        if read.copy_target:
            from shim.data.files.target import columns_of_target

            probe.allow(float("inf"))
            read.table_types = columns_of_target(self.statement, probe)
            if not read.table_types:
                return None
        progress = Progress(read)
        if progress.proven.has([WHOLE, *null_tests(null_tested(self._facts))]):
            return None
        return None if progress.proven.has([START]) and is_peek(self.statement, self._facts) else progress


def _outlines(context: Context) -> Outlines:
    from shim.data.files.outlines import Outlines

    return Outlines()
