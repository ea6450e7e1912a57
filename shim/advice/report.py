"""From a rule's findings to lines: try their fixes, drop a second finding of one cause, and word the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.advice.finding import LOSS, NOTE
from shim.base.failure import Failure
from shim.engine.probe import OutOfTime, Unanswered
from shim.sql.statement import Statement
from shim.values.showing import on_one_line

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.advice.finding import Finding, Fix, Rule
    from shim.advice.subject import Subject

    OnFault = Callable[[Exception], None]

MOST_NOTES = 3  # for one statement; a loss is told whatever their number
MOST_HINTS = 4
MOST_STEPS = 12  # a mistake that is made several times takes a step for each, and is named once
MOST_HINT_CHARACTERS = 600
LONGEST_HINTED_STATEMENT = 100_000
# No change of the statement mends these.
HOPELESS = ("INTERRUPT", "INTERNAL", "FATAL", "Out of Memory", "Permission", "TransactionContext")


class Note(NamedTuple):
    name: str  # for the log and the settings
    text: str
    proves_loss: bool = False  # the call then exits 3


class Report:
    """The notes on one statement."""

    def __init__(self, on_fault: OnFault) -> None:
        self.notes: list[Note] = []
        self._on_fault = on_fault
        self._without_figures: dict[Note, Note] = {}

    def consult(self, rules: list[Rule], subject: Subject) -> None:
        for rule in rules:
            for finding, fix in _isolated(rule, subject, self._on_fault):
                self._add(finding, finding.name or rule.name, fix)

    def guard(self, rule: Rule, subject: Subject) -> None:
        """Raises the Failure that refuses the statement, also where the guard does not come to an end."""
        try:
            found = list(_standing(rule, subject))
        except (Exception, OutOfTime) as fault:
            if isinstance(fault, Exception) and not isinstance(fault, Unanswered):
                self._on_fault(fault)
            self.refuse_unchecked(subject, rule.name, fault)
            return
        for finding, fix in found:
            if finding.weight != NOTE:
                raise _refusal(subject, finding, fix)
            self._add(finding, finding.name or rule.name, fix)

    def refuse_unchecked(self, subject: Subject, name: str, fault: BaseException) -> None:
        """Returns only if the statement cannot even be planned, since its own error then says more."""
        probe = subject.probe
        probe.allow(float("inf"))
        if probe.sees_session and probe.error_in(subject.facts.with_arguments.text):
            return
        cause = "the time limit ended it" if isinstance(fault, OutOfTime) else on_one_line(str(fault)[:200])
        message = f"{_verb_of(subject)} was not run: the shim's check {name} could not finish ({cause})"
        raise Failure("Invalid Input", message, hint="-no-agent runs it unchecked")

    def _add(self, finding: Finding, name: str, fix: Fix | None) -> None:
        """A figure must be that of the fully mended query, so a further mistake takes the earlier figures away."""
        note = note_on(finding, name, fix)
        if note in self.notes:
            return
        self.notes = [self._without_figures.get(each, each) for each in self.notes]
        if fix and fix.gives:
            self._without_figures[note] = note_on(finding, name, fix._replace(gives="", why=""))
        if note.proves_loss or len(self.notes) < MOST_NOTES:
            self.notes.append(note)


def hints_for(
    subject: Subject,
    rules: list[Rule],
    rules_for: Callable[[Subject], list[Rule]],
    hints: list[Note],
    on_fault: OnFault,
) -> None:
    """`rules_for` chooses those of each later step. Adds to `hints` as it goes, so those found in time are kept."""
    for _ in range(MOST_STEPS):
        if not subject.failure or subject.failure.kind in HOPELESS or len(hints) == MOST_HINTS:
            return
        if not subject.statement.tokens or len(subject.statement.text) > LONGEST_HINTED_STATEMENT:
            return
        found = ((rule, *each) for rule in rules for each in _isolated(rule, subject, on_fault))
        if not (first := next(found, None)):
            return
        rule, finding, fix = first
        hint = note_on(finding, finding.name or rule.name, fix)
        if all(hint.text != each.text for each in hints):
            if len("; ".join(each.text for each in (*hints, hint))) > MOST_HINT_CHARACTERS:
                return
            hints.append(hint)
        if not fix or not fix.remaining:
            return
        subject = subject.failing_with(Statement(fix.sql), fix.remaining)
        rules = rules_for(subject)


def note_on(finding: Finding, name: str, fix: Fix | None) -> Note:
    text = "; ".join(filter(None, [finding.fact, _advice(finding, fix)]))
    return Note(name, on_one_line(text), finding.weight == LOSS)


def _isolated(rule: Rule, subject: Subject, on_fault: OnFault) -> Iterator[tuple[Finding, Fix | None]]:
    try:
        yield from _standing(rule, subject)
    except (Unanswered, MemoryError, RecursionError):
        pass
    except Exception as fault:
        on_fault(fault)


def _standing(rule: Rule, subject: Subject) -> Iterator[tuple[Finding, Fix | None]]:
    """A rule's findings that stand, each with its first fix that has passed the trial."""
    for finding in rule.find(subject):
        if (finding.name or rule.name) in subject.context.checks_off:
            continue
        if not subject.explained.isdisjoint(finding.causes):
            continue
        tried = (rule.trial(subject, fix) if rule.trial and fix.sql else fix for fix in finding.fixes)
        fix = next(filter(None, tried), None)
        if fix or (finding.fact and not finding.needs_fix):
            subject.explained.update(finding.causes)
            yield finding, fix


def _advice(finding: Finding, fix: Fix | None) -> str:
    if not fix:
        return ""
    advice = _without_line_breaks(fix.label)
    if fix.gives:
        advice = f"{advice.removeprefix('use ')} gives {fix.gives}"
    if fix.why:
        advice = f"{advice} ({fix.why})"
    return f"{finding.proviso}, {advice}" if finding.proviso else advice


def _without_line_breaks(label: str) -> str:
    """Those between the tokens of the user's SQL become spaces, and the comments that they end go."""
    if "\n" not in label:
        return label
    pieces, position = [], 0
    for start, end in Statement(label).spans:
        gap = label[position:start]
        pieces += [" " if "\n" in gap else gap, label[start:end]]
        position = end
    return "".join(pieces)


def _refusal(subject: Subject, finding: Finding, fix: Fix | None) -> Failure:
    if finding.weight == LOSS:
        failure = Failure("Invalid Input", on_one_line(f"Not run, since it would store a misread file. {finding.fact}"))
    else:
        failure = Failure("Binder", on_one_line(f"{_verb_of(subject)} was not run: {finding.fact}"))
    if fix:
        failure.fields["hint"] = on_one_line(_advice(finding, fix))
    return failure


def _verb_of(subject: Subject) -> str:
    statement = subject.facts.runs
    return (statement.write_verb or statement.verb).upper()
