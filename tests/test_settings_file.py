"""Finding, reading and refusing settings files."""

import random

import pytest
from prepare import ROOT

from shim.base import settings as module
from shim.base.failure import Failure
from shim.base.settings import load_settings
from shim.base.settings_file import KEYS

GOOD = {
    "max_rows": ("-1", -1),
    "max_bytes": ("4_000", 4000),
    "max_cell_width": ("0", 0),
    "timeout": ("0.5", 0.5),
    "memory_limit": ("'1.5 GiB'", "1.5 GiB"),
    "threads": ("2", 2),
    "read_only": ("true", True),
    "checks": ('["nan"]', ["nan"]),
    "undo": ('"10GB"', "10GB"),
    "log": ('"/var/log/a b.jsonl"', "/var/log/a b.jsonl"),
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write the system's, the user's and the named file, and load them twice: the second time from memory."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(module, "SYSTEM_FILE", str(tmp_path / "system.toml"))
    (tmp_path / ".config").mkdir()

    def load(named=None, *, system=None, user=None, **variables):
        for name, content in {"named.toml": named, "system.toml": system, ".config/duckdb-shim.toml": user}.items():
            if content is not None:
                (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        environment = {"HOME": str(tmp_path), "DUCKDB_SHIM_CONFIG": str(tmp_path / "named.toml") if named else ""}
        first, second = (load_settings(environment | variables) for _ in range(2))
        assert vars(first) == vars(second)
        return first

    return load


def test_any_choice_of_keys_in_any_files_the_strongest_wins(load, tmp_path):
    assert GOOD.keys() == KEYS.keys()
    chance = random.Random(15)
    paths = {"system": "system.toml", "user": ".config/duckdb-shim.toml", "named": "named.toml"}
    for _ in range(40):
        chosen = {file: chance.sample(list(GOOD), chance.randrange(5)) for file in paths}
        start, end = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n", "  # é\r\n"])
        texts = {file: start + end + end.join(f"{k} = {GOOD[k][0]}" for k in keys) for file, keys in chosen.items()}
        settings = load(**texts)
        assert settings.origins == {key: str(tmp_path / paths[file]) for file, keys in chosen.items() for key in keys}
        assert all(settings.value_of(key) == GOOD[key][1] for key in settings.origins)


def test_a_stronger_file_can_undo_a_weaker_one(load):
    settings = load(
        "log = false\nchecks = true\nread_only = false", user='log = "a"\nchecks = ["nan"]\nread_only = true'
    )
    assert (settings.log, settings.checks, settings.checks_off, settings.read_only) == (None, True, set(), False)


def test_the_timeout_variable_outranks_the_files_unless_it_is_bad(load):
    assert load("timeout = 5", DUCKDB_AGENT_TIMEOUT="0").timeout_ms == 0
    assert load("timeout = 5", DUCKDB_AGENT_TIMEOUT="0.0001").timeout_ms == 1
    settings = load("timeout = 5", DUCKDB_AGENT_TIMEOUT="2s")
    assert settings.timeout == 5 and "DUCKDB_AGENT_TIMEOUT=2s" in settings.warnings[0]


def test_xdg_config_home_counts_only_if_it_is_absolute(load, tmp_path):
    (tmp_path / "duckdb-shim.toml").write_text("threads = 2")
    assert load(user="threads = 1", XDG_CONFIG_HOME=str(tmp_path)).threads == 2
    assert load(user="threads = 1", XDG_CONFIG_HOME=".").threads == 1


def test_a_logs_path_does_not_depend_on_the_working_folder(load, tmp_path):
    assert load(user='log = "~/a/calls"').log == f"{tmp_path}/a/calls"
    assert load(user='log = "calls"').log == f"{tmp_path}/.config/calls"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("maxrows = 5", 'unknown key "maxrows"; did you mean "max_rows"?'),
        ("READ-ONLY = true", 'did you mean "read_only"?'),
        ("zzz = 1", "the keys are max_rows, "),
        ("[limits]\nthreads = 1", "unknown section [limits]"),
        ('checks = ["not_in_null"]', 'unknown check "not_in_null"; did you mean "not-in-null"?'),
        ('read_only = "false"', 'read_only must be true or false, not "false"'),
        ("read_only = True", "(at line 1, column 13); write read_only once, with = and true or false"),
        ("\nmemory_limit = 2GB", "write memory_limit once, with = and a size in quotes"),
        ("threads: 2", "not valid TOML"),
        ("threads = 1\nthreads = 2", "line 2"),
        ("threads = 1".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 70_000, "larger than", id="large"),
        pytest.param("checks = " + "[" * 5000, "not valid TOML", id="deep"),
        *((f"{key} = {value}", f"{key} must be") for key in KEYS for value in ("-2", "1979-05-27", "[1]", "{}", "nan")),
        *((line, "must be") for line in ("threads = true", "threads = 0", "max_rows = 1.0", 'log = "a\\u0000"')),
        *((f'memory_limit = "{size}"', "must be") for size in ("", "2", "GB", "0GB", "80%", "1GB'; --", "1\\nGB")),
    ],
)
def test_what_is_wrong_is_named(load, tmp_path, content, message):
    with pytest.raises(Failure) as caught:
        load(user=content)
    assert caught.value.message.startswith(f"{tmp_path}/.config/duckdb-shim.toml: ")
    assert message in caught.value.message


def test_a_file_that_cannot_be_read_is_not_passed_over(load, tmp_path):
    with pytest.raises(Failure, match=r"gone.toml \(named by DUCKDB_SHIM_CONFIG\): No such file"):
        load(DUCKDB_SHIM_CONFIG="gone.toml")
    (tmp_path / "system.toml").symlink_to("unmounted")
    with pytest.raises(Failure, match=r"system\.toml: No such file"):
        load()


def test_every_key_is_in_the_docs():
    page = (ROOT / "docs" / "settings.md").read_text()
    assert [key for key in KEYS if f"| `{key}` |" not in page] == []
