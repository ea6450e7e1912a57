"""A translation must give the value that the call had in its own database, as tests/dialects/run has recorded it."""

import json
import re

import pytest
from corpus import edited
from dialects.arguments import FOLDER, REFUSED, calls, is_whole_query, plain, table

from shim.base.failure import Failure

TYPES = {"integer": "INT", "decimal": "DECIMAL(12,3)", "list": "INT[]"}
TYPES |= {kind: kind for kind in "double boolean text date timestamp timestamptz time json".split()}
TABLE = table({kind: f"CAST({{}} AS {name})" for kind, name in TYPES.items()})
CALLS = calls()


def recorded(dialect):
    return dict(map(json.loads, (FOLDER / "recorded" / f"{dialect}.jsonl").read_text().splitlines()))


def rows_of(call, query):
    rows = call.database.fetch(f"SELECT to_json(answer) FROM ({query}) AS answer")
    return [plain(list(json.loads(row).values())) for (row,) in rows]


def fault_in(call, text, at_home, may_differ):
    """What is wrong with our reply to one call, or None."""
    query, ids = text, range(len(at_home))
    if not is_whole_query(text):
        ids = [at for at in ids if at_home[at] != REFUSED]
        refused = [at for at, value in enumerate(at_home) if value == REFUSED]
        query, at_home = f"SELECT {text} FROM t WHERE id NOT IN {[-1, *refused]} ORDER BY id", [[v] for v in at_home]
    reply = call.run(query)
    fixed = edited(query, reply.hint)
    if may_differ is None:
        return f"an edit: {reply.hint}" if fixed != query else None
    if fixed == query:
        return reply.error and f"no edit: {reply.hint or reply.error}"  # some versions take some calls as they are
    if may_differ and not re.search(r" \([^()]+\)(;|$)", reply.hint):
        return f"no brackets: {reply.hint}"
    exempt = {at for (at,) in call.database.fetch(f"SELECT id FROM t WHERE {may_differ or 'false'}")}
    try:
        ours = rows_of(call, fixed)
    except Failure as failure:
        return f"{reply.hint} fails: {failure}"
    if len(ours) != len(ids):
        return f"{reply.hint} gives {len(ours)} rows"
    other = [
        (at, at_home[at], row) for at, row in zip(ids, ours, strict=True) if at not in exempt and row != at_home[at]
    ]
    return f"{reply.hint} differs in (row, at home, here) {other[:3]}" if other else None


@pytest.mark.parametrize("dialect", CALLS)
def test_an_edit_gives_the_value_of_the_real_database(call, dialect):
    call.setup(f"SET TimeZone = 'UTC'; CREATE TABLE t AS {TABLE}")
    answers = recorded(dialect)
    assert list(answers)[1:] == list(CALLS[dialect]), "run tests/dialects/run"
    faults = {text: fault_in(call, text, answers[text], may_differ) for text, may_differ in CALLS[dialect].items()}
    report = "\n".join(f"{text}: {fault}" for text, fault in faults.items() if fault)
    assert not report, report
