"""Choose the checks that look at a statement. All that only some statements need is imported late."""

from __future__ import annotations

import os
import sys
from functools import partial

from shim.advice.checks.table import CUES, memory_of, name_of
from shim.advice.finding import Rule
from shim.advice.subject import Subject
from shim.engine.startup import MEMORY
from shim.query.inner_query import query_in
from shim.query.signs import DECIMALS, signs_in, signs_of, words_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from shim.advice.finding import Finding, Fix
    from shim.advice.subject import Context
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe

MOST_TOKENS = 5000  # the tree of a longer statement alone would take too long
WORTH_PREPARING_ROWS = 10_000
_GROUPS = {module: [frozenset(group.split()) for group in groups] for module, groups in CUES.items()}


def before(subject: Subject) -> list[Rule]:
    facts = subject.facts
    if not facts.sources:
        return []
    guards = _guards(subject)
    if _changes_what_it_reads(facts):
        return guards + _checks(subject, frozenset({"NOTHING"}))
    if facts.runs.is_query and facts.repeatable and facts.rows_read > WORTH_PREPARING_ROWS:
        subject.once(_HeadStart).begin()
    return guards


def after(subject: Subject) -> list[Rule]:
    outcome, facts, memory = subject.outcome, subject.facts, memory_of(subject)
    assert outcome
    memory.follow(outcome)
    if subject.context.database_path == MEMORY and memory.has_created_table:
        subject.context.once(_loaded("work_lost").Work).follow(subject)
    if outcome.failure or _changes_what_it_reads(facts):
        return []
    rules = _checks(subject, signs_of(outcome)) if facts.sources else []
    return rules + [_rule(module, function) for module, function in _treeless_checks(subject, outcome)]


def closing(context: Context) -> list[Finding]:
    work_lost = sys.modules.get("shim.advice.checks.work_lost")
    return list(context.once(work_lost.Work).closing()) if work_lost else []


class _HeadStart:
    """Loads a query's checks and reads its tree while the engine runs it, and leaves Python idle."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._wait: Callable[[], None] | None = None

    def begin(self) -> None:
        subject = self._subject
        modules = _cued(subject, frozenset())
        if modules and not memory_of(subject).is_known_clean(subject.facts, subject.probe):
            from shim.advice.budget import meanwhile

            self._wait = meanwhile(subject, partial(self._prepare, modules))

    def wait(self, _: Subject) -> list[Finding]:
        """As the first rule."""
        if self._wait:
            self._wait()
        return []

    def _prepare(self, modules: list[str], probe: Probe) -> None:
        self._subject.once(_loaded("exam").Exam).read_ahead(probe)
        for module in modules:
            _loaded(module)


def _guards(subject: Subject) -> list[Rule]:
    """These hold at any size, also in a transaction, and for the last of many statements."""
    statement = subject.facts.runs
    if statement.runs_its_body and statement.body:
        body = Subject(statement.body, subject.probe.facts(statement.body), subject.probe, subject.context)
        return [guard._replace(find=partial(_instead, guard, body)) for guard in _guards(body)]
    if statement.is_query or statement.verb == "explain" or memory_of(subject).has_passed_guards(subject.facts):
        return []
    verb, words = statement.write_verb, words_behind(subject.facts)
    is_import = verb == "copy" and statement.word(1) != "(" and not statement.has("to")
    needed = {
        "outer_column": verb in ("update", "delete", "merge") and "SUBQUERY" in words,
        "column_order": is_import or verb == "merge" or ("STAR" in words and (verb == "insert" or "union" in words)),
    }
    modules = [module for module in needed if needed[module] and name_of(module) not in subject.context.checks_off]
    return [_rule(module, "guard")._replace(is_guard=True) for module in modules]


def _instead(rule: Rule, subject: Subject, _: Subject) -> Iterable[Finding]:
    return rule.find(subject)


def _checks(subject: Subject, signs: frozenset[str]) -> list[Rule]:
    facts, memory = subject.facts, memory_of(subject)
    modules = _cued(subject, signs)
    if not modules or not subject.probe.sees_sources_of(facts):
        return []
    memory.add_look(facts, signs)
    if memory.is_known_clean(facts, subject.probe):
        return []
    checks = (_rule(module, "check") for module in modules)
    return [Rule("", subject.once(_HeadStart).wait), *checks, Rule("", _remember_if_clean)]


def _cued(subject: Subject, signs: frozenset[str]) -> list[str]:
    facts = subject.facts
    if memory_of(subject).is_routine(facts, signs) or len(facts.runs.tokens) > MOST_TOKENS:
        return []
    words = words_behind(facts) | signs
    cued = [module for module, groups in _GROUPS.items() if not any(map(words.isdisjoint, groups))]
    if not cued or not query_in(facts.runs):
        return []
    return [module for module in cued if name_of(module) not in subject.context.checks_off]


def _treeless_checks(subject: Subject, outcome: Outcome) -> list[tuple[str, str]]:
    """Return the modules and functions of those that look at a result or a table, and not at a query."""
    statement, printed, memory = subject.facts.runs, outcome.printed, memory_of(subject)
    found = []
    # A table's types do not say that its DECIMAL was a bare one, so only this call's tables are known.
    if statement.creates == "table" and statement.has(*DECIMALS) and "BARE_DECIMAL" in signs_in(statement):
        memory.bare_decimals.add(statement.target_name)
    if memory.bare_decimals and statement.verb == "insert" and statement.target_name in memory.bare_decimals:
        is_routine = memory.is_routine(subject.facts, frozenset()) or len(statement.tokens) > MOST_TOKENS
        if subject.probe.sees_session and not is_routine:
            memory.add_look(subject.facts, frozenset())
            found.append(("bare_decimal", "check_insert"))
    has_floats = printed and printed.cells and {"DOUBLE", "FLOAT"} & set(printed.types)
    if has_floats and subject.facts.calls and memory.may_keep_float_result():
        found.append(("float_noise", "check"))
    if printed and not printed.count and statement.words == ["show", "tables"]:
        found.append(("other_schemas", "check"))
    return [each for each in found if name_of(each[0]) not in subject.context.checks_off]


def _rule(module: str, function: str) -> Rule:
    return Rule(name_of(module), partial(_findings, module, function), _tried)


def _findings(module: str, function: str, subject: Subject) -> Iterable[Finding]:
    found: Iterable[Finding] = getattr(_loaded(module), function)(subject.once(_loaded("exam").Exam))
    return found


def _tried(subject: Subject, fix: Fix) -> Fix | None:
    tried: Fix | None = subject.once(_loaded("exam").Exam).tried(fix)
    return tried


def _remember_if_clean(subject: Subject) -> list[Finding]:
    """As the last rule, it runs only if all the others have come to an end."""
    if not subject.explained and subject.facts.runs.is_query:
        memory_of(subject).add_clean(subject.facts, subject.probe)
    return []


def _loaded(module: str) -> Any:
    name = f"shim.advice.checks.{module}"
    __import__(name)
    return sys.modules[name]


def _changes_what_it_reads(facts: Facts) -> bool:
    """Afterwards the data would no longer show what such a statement met."""
    statement = facts.runs
    if statement.is_query or not facts.sources:
        return False
    if statement.write_verb in ("update", "delete", "merge"):
        return True
    if statement.verb == "copy" and statement.word(1) != "(":
        return False
    if statement.verb == "copy":
        strings = [token[1:-1] for token in statement.tokens[statement.closing(1) :] if token[0] == "'"]
        return not set(map(os.path.realpath, strings)).isdisjoint(os.path.realpath(each.path) for each in facts.files)
    return statement.target_name in facts.source_names
