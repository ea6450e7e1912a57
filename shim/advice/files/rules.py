"""Prove the files that a statement reads: beside a query, and before a statement that would store what it reads."""

from __future__ import annotations

from shim.advice.files.statement_proofs import Proofs
from shim.advice.finding import LOSS, NOTE, Finding, Fix, Rule
from shim.data.files.read import FORMAT_OF_FUNCTION, XLSX
from shim.engine.probe import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.subject import Context, Subject
    from shim.base.failure import Failure

NAME = "misread-file"


def before(subject: Subject) -> list[Rule]:
    proofs = subject.once(Proofs)
    if proofs.open and proofs.stores:
        return [Rule(NAME, _losses, is_guard=True)]
    # Two connections must not both fetch the extension for Excel.
    if proofs.open and all(each.format != XLSX for each in proofs.reads):
        from shim.advice.budget import meanwhile

        proofs.wait = meanwhile(subject, proofs.run)
    return []


def after(subject: Subject) -> list[Rule]:
    proofs, rules = subject.once(Proofs), []
    if subject.failure and not _may_come_of_a_misread(subject.failure):
        return []
    if proofs.open or proofs.statement.defines:
        rules.append(Rule(NAME, _notes))
    has_reader = proofs.reads or not subject.facts.calls.isdisjoint(FORMAT_OF_FUNCTION)
    if has_reader and not subject.facts.repeatable and not subject.failure:
        from shim.advice.files.unchecked import unseen_reads

        rules.append(Rule("unchecked-read", unseen_reads))
    return rules


def for_error(subject: Subject) -> list[Rule]:
    from shim.advice.files.failed_reads import RULES

    return RULES


def closing(context: Context) -> list[Finding]:
    told = context.once(_Told)
    return [each for findings in told.on_definitions.values() for each in findings if told.is_news(each)]


def _losses(subject: Subject) -> Iterator[Finding]:
    proofs = subject.once(Proofs)
    proofs.run(subject.probe)
    for progress in proofs.open:
        as_meant = next((each.as_meant for each in progress.told if each.is_loss), "")
        for finding in (each for each in progress.findings if each.weight == LOSS):
            if as_meant:
                finding = finding._replace(fact=f"{finding.fact} ({as_meant} accepts the loss)")
            yield finding if finding.fixes else finding._replace(fixes=[Fix("correct the file")], proviso="")
        if progress.unanswered:
            raise progress.unanswered


def _notes(subject: Subject) -> Iterator[Finding]:
    proofs, told = subject.once(Proofs), subject.context.once(_Told)
    try:
        if proofs.wait:
            proofs.wait()
        elif not proofs.stores:
            proofs.run(subject.probe)
    except OutOfTime:
        pass  # what has been found stands
    findings = [each for progress in proofs.open for each in progress.findings]
    if subject.failure or proofs.statement.defines:
        # The hint names a column that is left out.
        findings = [
            each._replace(weight=NOTE) for each in findings if not (subject.failure and each.name == "dropped-columns")
        ]
    if proofs.statement.defines:
        told.keep_for_closing(subject, findings)  # a query of the view would say the same
        return
    for progress in proofs.open:
        subject.explained.update(
            ("text column", each.column.lower()) for each in progress.told if each.kind == "read-as-text"
        )
        if not progress.is_checked and not progress.findings and not subject.failure:
            from shim.advice.files.unchecked import not_checked

            findings.append(not_checked(progress.read.paths[0], "" if subject.probe.seconds_left else " in time"))
    yield from filter(told.is_news, findings)
    for progress in (each for each in proofs.open if each.told):
        from shim.advice.files.suggestion import look_at_folder

        yield from look_at_folder(progress.read, subject.context)


def _may_come_of_a_misread(failure: Failure) -> bool:
    """A read that fails gets a hint instead."""
    import re

    from shim.advice.files.misread import READ_FAILED

    return failure.kind in ("Binder", "Conversion") and not re.search(READ_FAILED, failure.message)


class _Told:
    """A script's statements need not each repeat a note."""

    def __init__(self, context: Context) -> None:
        self.on_definitions: dict[str, list[Finding]] = {}  # by their names
        self._weights: dict[str, int] = {}  # by the facts

    def is_news(self, finding: Finding) -> bool:
        is_news = finding.weight > self._weights.get(finding.fact, NOTE - 1)
        if is_news:
            self._weights[finding.fact] = finding.weight
        return is_news

    def keep_for_closing(self, subject: Subject, findings: list[Finding]) -> None:
        """A definition that replaces another may have heeded its notes, also for the views that build on it."""
        statement, kept = subject.statement, self.on_definitions
        name = statement.text_of(*statement.target).lower() if statement.target else ""
        if name in kept and (subject.failure or statement.words[2:5] == ["if", "not", "exists"]):
            return
        if heeded := {each.fact for each in kept.get(name, [])} - {each.fact for each in findings}:
            kept.update({other: [each for each in kept[other] if each.fact not in heeded] for other in kept})
        kept[name] = findings
