"""What a statement is told about its files: the findings that touch what it reads."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shim.advice.files.call import CSV
from shim.advice.files.extent import Unanswered
from shim.advice.files.proof import Proof
from shim.advice.files.targets import projected, with_table_types
from shim.advice.files.trial import CHANGING_VERBS, Trial, may_be_retyped
from shim.advice.files.usage import NAMED, STARRED
from shim.advice.files.wording import advice_on
from shim.sql.statement import DESCRIBING_VERBS, Statement

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.call import Call
    from shim.advice.files.finding import Finding
    from shim.advice.files.usage import Usage
    from shim.advice.files.verdicts import Verdict
    from shim.advice.files.wording import Advice
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe

Scan = dict[str, Any]
_ESTIMATE = "Estimated Cardinality"


class Review:
    def __init__(self, probe: Probe, statement: Statement, facts: Facts, usage: Usage, off: frozenset[str]) -> None:
        self._probe = probe
        self._statement = statement
        self._facts = facts
        self._usage = usage
        self._off = off

    def advice(self, verdicts: list[Verdict]) -> list[Advice]:
        return [each for verdict in verdicts for each in self._advice_on(verdict)]

    def _advice_on(self, verdict: Verdict) -> list[Advice]:
        proof, call = Proof(self._probe, is_peek=self._usage.is_peek), verdict.call
        try:
            found = proof.findings(call)
            if proof.is_complete:
                verdict.remember(found, is_peek=proof.extent_of(call).is_peek)
            if call.format == CSV and not call.copy_target and any(each.column for each in found):
                typed = with_table_types(call, self._statement, self._probe)
                call, found = (typed, proof.findings(typed)) if typed else (call, found)
            is_cheap = proof.extent_of(call).is_small
            graded = (self._graded(call, each) for each in found if self._matters(call, each, is_cheap))
            told = [each for each in graded if each]
            others = [each for each in found if each.use != NAMED and each.subject not in {t.subject for t in told}]
            others = [each for each in others if each.kind not in self._off and not self._is_heeded(each)]
            return advice_on(proof, call, told, others) if told else []
        except Unanswered:
            return []
        finally:
            proof.close()

    def _is_heeded(self, finding: Finding) -> bool:
        is_converted = finding.kind == "read-as-text" and self._usage.converts(finding.column)
        is_unharmed = bool(finding.harmless) and self._usage.uses_of(finding.column) <= finding.harmless
        return is_converted or is_unharmed or any(map(self._usage.says, finding.heeded_by))

    def _matters(self, call: Call, finding: Finding, is_cheap: bool) -> bool:
        usage, column = self._usage, finding.column
        if finding.kind in self._off or self._is_heeded(finding):
            return False
        if self._statement.has("with") and self._scans == []:
            return False  # the name is that of a common table expression
        if not column:
            return True
        if not usage.may_use(finding.use, column.lower() in usage.words):
            return False
        if finding.use == STARRED:
            return self._lacks_column(call, finding)
        if finding.keys and not (usage.uses_part(finding.keys) or usage.takes_whole(column, finding.keys)):
            return False
        # A plan costs another guess at the file, which only a loss is worth.
        if not (is_cheap or finding.is_loss) or not self._scans:
            return True
        scans, names = self._scans, [column]
        if len(scans) > 1 or usage.other_names(0):
            # A plan names no file, but a scan's estimate goes by the file's size.
            own = (_scans_of(self._probe, Statement(f"FROM {call.reader()}")) or [{}])[0]
            scans = [each for each in scans if each.get(_ESTIMATE) == own.get(_ESTIMATE)] or scans
            names += usage.other_names(projected(own).index(column)) if column in projected(own) else []
        return any(_reads(scan, name) for scan in scans for name in names)

    def _lacks_column(self, call: Call, finding: Finding) -> bool:
        if self._facts.has("summarize", "describe"):  # which give a column as a row
            return self._usage.ends_with_all
        is_lacking = Trial(self._statement, call, finding.mends[:1], self._probe).lacks_column(finding.column)
        return self._usage.ends_with_all if is_lacking is None else is_lacking

    def _graded(self, call: Call, finding: Finding) -> Finding | None:
        """No loss for a statement that reads no rows, or only right ones. None if its answer is shown to be right."""
        statement = self._statement
        if not finding.is_loss:
            return finding
        is_before_it = finding.is_late and self._usage.is_peek
        if statement.verb in DESCRIBING_VERBS or is_before_it or self._scans == []:
            return finding._replace(is_loss=False)
        if statement.write_verb in CHANGING_VERBS:
            return finding
        may_hold = call.format == CSV and finding.kind == "changed-values"
        if finding.keys and not self._usage.uses_part(finding.keys):
            mends = finding.mends[:1]
        elif may_hold and may_be_retyped(finding.column, self._facts, self._usage):
            mends = finding.mends[-1:]  # the one that changes this column alone
        else:
            return finding._replace(is_loss=not statement.defines)
        is_unharmed = Trial(statement, call, mends, self._probe).has_same_answer(self._facts)
        return None if is_unharmed else finding._replace(is_loss=is_unharmed is not None and not statement.defines)

    @cached_property
    def _scans(self) -> list[Scan] | None:
        return None if self._statement.defines else _scans_of(self._probe, self._statement)


def _scans_of(probe: Probe, statement: Statement) -> list[Scan] | None:
    """The details of each scan of files in a statement's plan; None if there is no plan."""
    import json

    plan = probe.plan_of(statement, probe.facts(statement))
    return list(_scans_in(json.loads(plan))) if plan else None


def _scans_in(nodes: list[dict[str, Any]]) -> Iterator[Scan]:
    for node in nodes:
        if re.search("READ_|PARQUET", node.get("name", "")):
            yield node.get("extra_info", {})
        yield from _scans_in(node.get("children", []))


def _reads(scan: Scan, column: str) -> bool:
    # The plan breaks a name at its line breaks, and may name a key inside the column.
    is_listed = any(name in column.splitlines() or name.startswith(f"{column}.") for name in projected(scan))
    return is_listed or "Projections" not in scan or column in str(scan.get("Filters", ""))
