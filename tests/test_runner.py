"""The runner isolates a rule that trips, tries fixes, keeps the budget, and lets no guard give way."""

import itertools
import mmap
import resource

import pytest
from in_process import Call
from sandbox import IN_PROCESS, PYTHON, commands, errors_in, rows_in

from shim.advice import budget
from shim.advice.finding import LOSS, REFUSAL, Finding, Fix, Rule
from shim.advice.runner import Runner
from shim.engine.probe import BrokenQuestion

ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"


@pytest.fixture
def given(monkeypatch):
    """Puts a test's own rules in the place of ours, at one moment."""

    def give(moment, *rules):
        monkeypatch.setattr(Runner, "_rules", lambda self, now, *_: list(rules) if now == moment else [])

    return give


def finds(*findings, **options):
    return Rule("made-up", lambda subject: findings, **options)


def asks(question, **options):
    return Rule("asking", lambda subject: [Finding(str(subject.probe.rows(question)))], **options)


@pytest.mark.parametrize("question", ["SELECT FROM WHERE", "SELECT no_such_column", "SELECT no_such_function(1)"])
def test_a_rule_whose_own_sql_is_broken_fails_the_test(call, given, question):
    given("after", asks(question))
    with pytest.raises(BrokenQuestion):
        call.run("FROM range(1)")


def test_a_rule_that_trips_costs_only_its_own_finding(here, given):
    given("after", finds(Finding("first")), Rule("tripping", lambda subject: 1 / 0), finds(Finding("last")))
    with Call() as call:
        reply = call.run("FROM range(1)", allows_faults=True)
    assert reply.texts == ["first", "last"] and [type(each) for each in call.faults] == [ZeroDivisionError]


def test_an_error_in_the_data_is_no_fault(call, given):
    given("after", asks("SELECT 'a'::INT"), finds(Finding("last")))
    assert call.run("FROM range(1)").texts == ["last"]


def test_the_first_fix_that_passes_is_worded(call, given):
    def trial(subject, fix):
        return fix._replace(gives="7") if fix.sql == "good" else None

    bad, good = Fix("use a", "bad"), Fix("use b", "good")
    findings = [
        Finding("one", [bad, good]),
        Finding("two", [bad], needs_fix=True),
        Finding("three", [bad]),
        Finding("four", [Fix("use c\n  + d -- why\n + 'e\nf'", why="so")], proviso="if so", weight=LOSS),
    ]
    given("after", finds(*findings, trial=trial))
    reply = call.run("FROM range(1)")
    assert reply.texts == ["one; use b", "three", "four; if so, use c + d + 'e\\nf' (so)"] and reply.status == 3
    given("after", finds(findings[0], trial=trial))
    assert call.run("FROM range(1)").texts == ["one; b gives 7"]


def test_a_cause_is_named_once(call, given):
    given("after", finds(Finding("one", causes=("a", "b"))), finds(Finding("two", causes=("b",)), Finding("three")))
    assert call.run("FROM range(1)").texts == ["one", "three"]


def test_a_loss_is_told_however_many_notes_came_before(call, given):
    given("after", finds(*(Finding(str(n)) for n in range(9))), finds(Finding("lost", weight=LOSS)))
    reply = call.run("FROM range(1)")
    assert reply.texts == ["0", "1", "2", "lost"] and reply.status == 3


@pytest.mark.parametrize(
    "endless",
    [asks(ENDLESS), Rule("looping", lambda subject: (Finding("") for n in itertools.count() if n < 0))],
    ids=["in the engine", "in Python"],
)
def test_endless_advice_is_ended_and_earlier_notes_stay(here, given, endless):
    given("after", finds(Finding("first")), endless)
    with Call(seconds=1) as call:
        assert call.run("FROM range(1)").texts == ["first"]
        given("after")
        assert call.run("SELECT count(*) FROM range(30000000) WHERE hash(range) >= 0").rows == [["30000000"]]


def test_advice_may_reserve_as_much_memory_as_its_statement_has(call, given):
    """As 1.x does for each JSON file that it sniffs, without using it."""

    def reserve():
        return mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)

    given("after", Rule("reserving", lambda subject: [Finding(str(len(reserve())))]))
    with reserve():
        assert call.run("FROM range(1)").texts == [str(1 << 30)]


def test_advice_that_needs_too_much_memory_is_dropped(call, given):
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    hungry = Rule("hungry", lambda subject: [Finding(str(len(bytearray(1 << 33))))])
    given("after", asks("SELECT len(range(1000000000))"), hungry, finds(Finding("last")))
    assert call.run("FROM range(1)").texts == ["last"] and resource.getrlimit(resource.RLIMIT_DATA) == limits


def test_a_guard_refuses_and_has_no_deadline(here, given):
    def slow(subject):
        subject.probe.rows("SELECT count(*) FROM range(10000000) WHERE hash(range) = 1")
        yield Finding("it is wrong", [Fix("use b")], weight=REFUSAL)

    given("before", Rule("slow", slow, is_guard=True))
    with Call(seconds=0) as call:
        reply = call.setup("CREATE TABLE t AS FROM range(3)").run("DELETE FROM t")
        assert (reply.error.message, reply.hint) == ("DELETE was not run: it is wrong", "use b")
        assert call.database.fetch("SELECT count(*) FROM t") == [(3,)]


def test_a_guard_that_cannot_finish_refuses_unless_the_statement_fails_by_itself(call, given):
    given("before", asks("SELECT 'a'::INT", is_guard=True))
    call.setup("CREATE TABLE t AS FROM range(3)")
    assert "could not finish" in call.run("DELETE FROM t").error.message
    assert call.database.fetch("SELECT count(*) FROM t") == [(3,)]
    assert call.run("DELETE FROM t WHERE nope").error.kind == "Binder"


@pytest.mark.parametrize(
    "skipped",
    [
        "SET VARIABLE pw = 'hunter2';",
        "SET VARIABLE pw = $$hunter2$$;",
        "SET s3_secret_access_key TO hunter2;",
        "ATTACH 'e.db' (ENCRYPTION_KEY 'hunter2');",
        "CREATE SECRET (SECRET hunter2, TYPE s3);",
        "UPDATE t SET pw = 'hunter2';",
        ".shell login hunter2",
    ],
)
def test_a_statement_that_was_not_run_keeps_its_secrets(latest, skipped):
    result = latest.agent(stdin=f"SELECT nope;\n{skipped}\n", route=None)
    assert "hunter2" not in result.stderr and result.returncode == 1


@pytest.mark.parametrize(
    "costly",
    ["len(range(40000000))", "levenshtein(repeat('a', 1000000), repeat('b', 1000000))"],
    ids=["gigabytes", "hours that cannot be interrupted"],
)
def test_a_costly_trial_of_a_hint_is_given_up_and_the_script_goes_on(box, costly):
    script = commands(".bail off", "CREATE TABLE t(a INT)", f"SELECT nvl({costly}, 0)", "SELECT 7")
    measuring = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], timeout=100)"
    measuring += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    result = box.run_as_harness([PYTHON, "-IS", "-c", measuring, box.shim, *script], "", None, IN_PROCESS)
    assert [each["exception_type"] for each in errors_in(result)] == ["Catalog"] and rows_in(result) == [["7"]]
    assert int(result.stdout.split()[-1]) < 450_000


def test_declared_keys_are_listed_again_only_once_the_schema_may_have_changed(call):
    call.setup("CREATE TABLE t(a INT)")
    call.catalog.answers_on_schema["question"] = []
    assert call.setup("BEGIN; INSERT INTO t VALUES (1); ROLLBACK").catalog.answers_on_schema
    for change in ("ALTER TABLE t ADD PRIMARY KEY (a)", "BEGIN; DROP TABLE t", "ROLLBACK"):
        call.catalog.answers_on_schema["question"] = []
        assert not call.setup(change).catalog.answers_on_schema


def test_a_database_closes_although_work_beside_its_last_statement_was_never_collected(here, monkeypatch):
    probes = []

    def start(self, moment, subject, kinds):
        if moment == "before":
            budget.meanwhile(subject, lambda probe: probes.append(probe) or probe.ask(ENDLESS))
        return []

    monkeypatch.setattr(Runner, "_rules", start)
    call = Call().setup("CREATE TABLE t AS FROM range(3)")
    assert call.run("SELECT count(*) FROM range(5000000) WHERE hash(range) >= 0").rows == [["5000000"]]
    assert call.close() == []
    assert call.database.has_stuck_question or not any(probe.seconds_left for probe in probes)
