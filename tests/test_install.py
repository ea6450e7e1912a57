"""install.sh, uninstall and doctor, on a clean HOME and offline."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
import tomllib

import pytest
from machine import PRIVATE_ETC, Machine, needs_root
from prepare import CLI_RELEASES, DEV, LATEST, ROOT, WHEELS, official_cli
from sandbox import PYTHON, rows_in

from shim.admin import environment, profiles
from shim.admin.launchers import shim_launcher
from shim.admin.layout import Layout
from shim.admin.record import AdminError
from shim.base.releases import SUPPORTED_LINES, SUPPORTED_NAMES
from shim.real.find import Recorded


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_fresh_machine_without_uv_from_install_to_uninstall(tmp_path):
    machine = Machine(tmp_path, uv=False)
    (machine.home / ".bashrc").write_bytes(b"# caf\xe9, and no newline")
    (machine.home / ".bash_profile").write_text("PATH=/usr/bin:/bin\n")
    before = machine.files()
    assert machine.install().stdout.count("| 42 |") == 1
    assert machine.versions() == (LATEST, LATEST)

    for shell in (["bash", "-lc"], ["bash", "-ic"], ["sh", "-lc"]):
        assert machine.run([*shell, "command -v duckdb"]).stdout == f"{machine.shim}\n"
    assert set(machine.doctor().items()) >= {("sh", "warn"), ("bash", "warn")}
    machine.env["PATH"] = f"{machine.shim.parent}:{machine.env['PATH']}"
    assert machine.doctor() == {}
    assert machine.run(["man", "-w", "duckdb-shim"]).stdout == f"{machine.prefix}/share/man/man1/duckdb-shim.1\n"

    machine.write("_duckdb.py", "raise SystemExit('imported from the working directory')")
    hostile = {"PYTHONPATH": str(machine.work), "PYTHONHOME": "/nowhere", "VIRTUAL_ENV": str(DEV)}
    assert rows_in(machine.agent("-c", "SELECT 1", env=hostile)) == [["1"]]

    assert machine.run([machine.admin, "uninstall"]).returncode == 0
    assert machine.files() == before


@pytest.mark.parametrize("version", CLI_RELEASES)
def test_the_engine_has_the_version_of_the_binary_on_path(machine, version):
    machine.env["PATH"] += f":{official_cli(version).parent}"
    machine.install("--no-modify-path")
    assert machine.versions() == (version, version)
    assert set(machine.doctor().values()) == {"warn"} and not (machine.home / ".profile").exists()


def test_upgrading_in_place_and_choosing_a_version(machine):
    machine.env["PATH"] += f":{official_cli(LATEST).parent}"
    machine.install("--duckdb-version", "1.4.4")
    profile = (machine.home / ".profile").read_bytes()
    assert machine.versions() == ("1.4.4", "1.4.4")
    machine.install()
    assert machine.versions() == ("1.4.4", "1.4.4") and (machine.home / ".profile").read_bytes() == profile
    assert machine.run([machine.admin, "install", "--wheels", WHEELS, "--real", official_cli("1.5.6")]).returncode == 0
    assert machine.versions() == ("1.5.6", "1.5.6")
    assert len(list((machine.prefix / "lib" / "duckdb-shim").glob("env-*"))) == 1


@pytest.mark.parametrize("kind", ["binary", "relative link"])
def test_a_binary_in_our_place_is_moved_aside_and_put_back(machine, kind):
    machine.shim.parent.mkdir(parents=True)
    if kind == "binary":
        shutil.copy(official_cli("1.5.6"), machine.shim)
    else:
        machine.shim.symlink_to(os.path.relpath(official_cli("1.5.6"), machine.shim.parent))
    machine.env["PATH"] = f"{machine.shim.parent}:{machine.env['PATH']}:{official_cli(LATEST).parent}"
    before = machine.files()
    for _ in range(2):
        machine.install(*(["--real", machine.shim] if kind == "binary" else []))
        assert machine.versions() == ("1.5.6", "1.5.6")
    machine.run([machine.admin, "uninstall"])
    assert machine.files() == before


def test_two_spellings_of_one_prefix_and_a_deleted_record(machine):
    machine.shim.parent.mkdir(parents=True)
    shutil.copy(official_cli("1.5.6"), machine.shim)
    (machine.home / "link").symlink_to(machine.prefix)
    (machine.work / "duckdb").symlink_to(machine.shim)
    before = {name: content for name, content in machine.files().items() if content}
    machine.install("--prefix", machine.home / "link", "--real", "duckdb")
    machine.install("--real", "duckdb")
    record = machine.prefix / "lib" / "duckdb-shim" / "record.json"
    record.unlink()
    assert "real binary" not in machine.doctor()
    machine.install()
    record.unlink()
    machine.run([machine.admin, "uninstall"])
    assert {name: content for name, content in machine.files().items() if content} == before


def test_a_binary_written_over_the_shim_is_taken_up_and_none_is_lost(machine):
    machine.shim.parent.mkdir(parents=True)
    machine.shim.symlink_to(official_cli("1.4.4"))
    machine.install()
    machine.shim.unlink()
    machine.shim.symlink_to(official_cli("1.5.6"))
    assert machine.doctor() == {"command": "fail"}
    machine.install()
    assert machine.versions() == ("1.5.6", "1.5.6")
    machine.run([machine.admin, "uninstall"])
    links = {path.name: path.readlink() for path in machine.shim.parent.iterdir()}
    assert links == {"duckdb": official_cli("1.5.6"), "duckdb.real": official_cli("1.4.4")}


def test_uninstall_leaves_what_is_the_users(machine):
    machine.env["PATH"] += f":{official_cli(LATEST).parent}"
    own = machine.prefix / "lib" / "duckdb-shim" / "duckdb"
    own.parent.mkdir(parents=True)
    shutil.copy(official_cli(LATEST), own)
    (machine.home / ".bashrc").symlink_to("not_yet_there")
    before = machine.files()
    machine.install("--real", own)
    # The binary on PATH, which was passed over, serves while the chosen one is gone.
    own.rename(machine.work / "aside")
    assert machine.versions() == (LATEST, LATEST)
    (machine.work / "aside").rename(own)
    machine.run([machine.admin, "uninstall"])
    assert machine.files() == before


def test_no_install_succeeds_without_a_binary_to_hand_off_to(machine):
    machine.shim.parent.mkdir(parents=True)
    machine.shim.symlink_to(official_cli("1.5.6"))
    wrapper = machine.write("duckdb", f'#!/bin/sh\nexec {shlex.quote(str(machine.shim))} "$@"\n')
    wrapper.chmod(0o755)
    before = machine.files()
    assert "wrapper script" in machine.install("--real", wrapper, status=1).stderr
    assert machine.files() == before


def test_a_link_to_the_fetched_binary_does_not_cost_it_the_next_upgrade(machine):
    machine.install("--duckdb-version", "1.5.6")
    (machine.tools / "duckdb").symlink_to(next(machine.prefix.glob("lib/duckdb-shim/env-*/cli/duckdb")))
    machine.install()
    assert machine.versions() == ("1.5.6", "1.5.6")


def test_the_binary_that_was_moved_aside_stays_the_one_in_use(machine):
    machine.shim.parent.mkdir(parents=True)
    machine.shim.symlink_to(official_cli("1.5.6"))
    machine.shim.with_name("duckdb.real").symlink_to(official_cli("1.4.4"))
    machine.install()
    machine.env["PATH"] += f":{official_cli(LATEST).parent}"
    assert machine.versions() == ("1.5.6", "1.5.6")
    shutil.rmtree(machine.prefix / "lib")
    assert machine.agent("-version", route=None).stdout.startswith("v1.5.6")
    assert "run install.sh again" in machine.run([machine.admin, "doctor"]).stderr
    machine.install()
    assert machine.versions() == ("1.5.6", "1.5.6")


def test_a_failure_leaves_things_as_they_were(machine):
    machine.shim.parent.mkdir(parents=True)
    machine.shim.symlink_to(official_cli("1.5.6"))
    for is_upgrade in (False, True):
        before = machine.files()
        assert "could not install DuckDB 1.5.6" in machine.install("--wheels", machine.work, status=1).stderr
        refusal = machine.install("--duckdb-version", "1.5.99", status=1).stderr
        assert "could not fetch" in refusal and "duckdb-cli lacks some releases" in refusal
        assert "not a real DuckDB CLI" in machine.install("--real", "/nowhere", status=1).stderr
        # This one fails after the commands have been swapped.
        assert "Is a directory" in machine.install(env={"GITHUB_PATH": str(machine.work)}, status=1).stderr
        assert machine.files() == before
        if not is_upgrade:
            machine.install()
    assert machine.versions() == ("1.5.6", "1.5.6")


def test_doctor_fails_on_a_shadowed_or_mismatched_shim(machine):
    machine.install()
    path = machine.env["PATH"]
    found = machine.doctor({"PATH": f"{official_cli(LATEST).parent}:{machine.shim.parent}:{path}"})
    assert found.items() >= {"sh": "fail", "bash": "fail"}.items() and "login shell" not in found
    found = machine.doctor({"PATH": f"{machine.shim.parent}:{official_cli('1.5.6').parent}:{path}"})
    assert found == {"engine": "fail", "agent": "fail"}
    assert machine.run([machine.admin, "doctor"]).stdout.startswith(f"ok    command: {machine.shim} is the shim\n")

    # Its advice mends an activated environment that has a duckdb.
    venv = machine.work / "venv"
    machine.write("venv/pyvenv.cfg", "")
    (venv / "bin").mkdir()
    (venv / "bin" / "duckdb").symlink_to(official_cli("1.4.4"))
    machine.env["PATH"] = f"{venv}/bin:{machine.shim.parent}:{machine.env['PATH']}"
    finding = next(line for line in machine.run([machine.admin, "doctor"]).stdout.splitlines() if " sh: " in line)
    assert machine.run(["sh", "-c", f"{finding.split('`')[1]} --wheels {WHEELS}"]).returncode == 0
    assert rows_in(machine.shell("duckdb -c 'SELECT version()'")) == [["v1.4.4"]]
    assert "sh" not in machine.doctor()


@pytest.mark.parametrize(
    ("script", "message"),
    [("exit 1", "is too old"), ('case "$3" in *ensurepip*) exit 1; esac', "lacks the venv module")],
)
def test_an_unfit_python_is_named(tmp_path, script, message):
    machine = Machine(tmp_path, uv=False)
    python = machine.write("python", f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    assert message in machine.install(env={"PYTHON": str(python)}, status=1).stderr


def test_a_python_whose_path_has_spaces(latest):
    python = latest.work / "my python" / "python3"
    python.parent.mkdir()
    python.symlink_to(PYTHON)
    latest.shim.write_bytes(shim_launcher(str(python), [str(ROOT), *sys.path], Recorded()))
    assert rows_in(latest.agent("-c", "SELECT 'a b'")) == [["a b"]]


def test_profile_blocks_come_out_cleanly_whatever_is_around_them():
    layout, other = Layout("/a b"), Layout("/a")
    for content in (b"", b"x", b"x\n", b"x\r\n\r\n", b"\xef\xbb\xbfx\n"):
        edited = profiles.with_block(content, layout)
        assert profiles.with_block(edited, layout) == profiles.without_block(edited, other) == edited
        assert profiles.without_block(edited, layout) == content
        assert profiles.without_block(edited + b"y\n", layout).splitlines() == [*content.splitlines(), b"y"]
        assert b"duckdb" not in profiles.without_block(edited.replace(b"\n", b"\r\n"), layout)


def test_the_installer_and_pyproject_want_the_same_packages():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    major, minor = SUPPORTED_LINES[-1]
    assert wanted == [f"duckdb>={SUPPORTED_NAMES[0]},<{major}.{minor + 1}", *environment.OTHER_REQUIREMENTS]


def test_a_record_of_format_1_is_still_understood(machine):
    home = machine.prefix / "lib" / "duckdb-shim"
    home.mkdir(parents=True)
    machine.shim.parent.mkdir()
    aside = machine.shim.with_name("duckdb.real")
    aside.write_text("the real one")
    record = {"format": 1, "real": str(aside), "real_version": "2.0.1", "real_stamp": "1:2", "passed_over": []}
    record |= {"moved": {str(machine.shim): str(aside)}, "profiles": [], "created": [str(home.parent)]}
    uninstall = [machine.work.parent / "bin" / "duckdb-shim", "uninstall", "--prefix", machine.prefix]
    for content, message in (("{", "is damaged"), (json.dumps(record | {"format": 2}), "newer duckdb-shim")):
        (home / "record.json").write_text(content)
        assert message in machine.run(uninstall).stderr
    (home / "record.json").write_text(json.dumps(record))
    assert machine.run(uninstall).returncode == 0
    assert machine.shim.read_text() == "the real one" and not home.parent.exists()


@pytest.mark.parametrize("setting", ["PIP_INDEX_URL", "PIP_FIND_LINKS", "pip.conf"])
def test_uv_finds_packages_where_pip_is_set_to(machine, setting):
    for wheel in WHEELS.glob("*.whl"):
        page = machine.work / "index" / wheel.name.partition("-")[0].replace("_", "-") / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        with page.open("a") as file:
            file.write(f'<a href="{wheel.as_uri()}">{wheel.name}</a>')
    (machine.work / "wheels").symlink_to(WHEELS)
    machine.write("uv.toml", "a project's file, which is none of our business")
    machine.env |= {"UV_OFFLINE": "1", "PIP_CONFIG_FILE": os.devnull}
    if setting == "pip.conf":
        text = f"[global]\nno-index = true\n[install]\nfind_links =\n  /no/such/folder\n  {WHEELS}\n"
        machine.env["PIP_CONFIG_FILE"] = str(machine.write("pip.conf", text))
    else:
        machine.env[setting] = "wheels" if setting == "PIP_FIND_LINKS" else (machine.work / "index").as_uri()
    result = machine.run([ROOT / "install.sh", "--prefix", machine.prefix, "--real", official_cli("1.4.4")])
    assert result.returncode == 0, result.stderr
    assert machine.versions() == ("1.4.4", "1.4.4")


def test_musl_is_named_as_the_cause(tmp_path, monkeypatch):
    folder = environment.Environment(tmp_path / "env", wheels=str(tmp_path))
    monkeypatch.setattr(folder, "_uv", shutil.which("false"))
    monkeypatch.setitem(sysconfig.get_config_vars(), "HOST_GNU_TYPE", "x86_64-alpine-linux-musl")
    with pytest.raises(AdminError, match=r"Alpine.*Use an image with glibc"):
        folder.install_engine(LATEST)


def test_the_advice_for_an_unsupported_release_works(machine):
    other, binary = machine.tools / "duckdb", official_cli("1.5.6")
    for version in ("1.3.2", "2.1.0"):
        other.write_text(f'#!/bin/sh\n[ "$1" = -version ] && echo v{version} || exec {binary} "$@"\n')
        other.chmod(0o755)
        refusal = machine.install(status=1).stderr
        assert f"is DuckDB {version}, but the shim supports" in refusal and machine.files() == {}
        report = machine.run([machine.work.parent / "bin" / "duckdb-shim", "doctor"]).stdout
        fixes = {line.partition("fix: ")[2] for line in report.splitlines() if line.startswith("FAIL")}
        assert len(fixes) == 1 and fixes.pop() in refusal

    machine.install(*refusal.split("`")[1].split())
    assert machine.versions() == (LATEST, LATEST)


def test_settings_are_put_in_place_and_taken_away(machine):
    machine.user_settings.parent.mkdir()
    machine.user_settings.write_text("max_row = 5\n")
    before = machine.files()
    assert f'{machine.user_settings}: unknown key "max_row"' in machine.install(status=1).stderr
    broken = machine.write("bad.toml", "threads = 0")
    assert f"{broken}: threads must be" in machine.install("--settings", broken, status=1).stderr
    assert machine.files() == before

    for text in ("max_cell_width = 1\n", 'log = "~/calls.jsonl"\n'):
        machine.install("--settings", machine.write("agents.toml", text).name)
        assert machine.user_settings.read_text() == text
    assert "fail" not in machine.doctor().values() and not (machine.home / "calls.jsonl").exists()
    machine.run([machine.admin, "uninstall"])
    assert machine.files() == before


def test_uninstall_leaves_settings_that_were_edited(machine):
    machine.install("--real", official_cli("1.4.4"), "--settings", machine.write("agents.toml", "threads = 1\n"))
    machine.user_settings.write_text("threads = 2\n")
    assert f"left {machine.user_settings}" in machine.run([machine.admin, "uninstall"]).stdout
    assert machine.files() == {".config": False, ".config/duckdb-shim.toml": b"threads = 2\n"}


@needs_root
def test_roots_default_install_serves_another_user_from_a_read_only_system(machine):
    del machine.env["PYTHON"]
    machine.write("agents.toml", "threads = 7\n")
    script = f"""set -e
        mount -t tmpfs -o mode=755 none /usr/local
        {PRIVATE_ETC}
        mount -t tmpfs -o mode=755 none /etc/profile.d
        (umask 077; '{ROOT}/install.sh' --wheels '{WHEELS}' --settings agents.toml > /dev/null)
        mount -o remount,ro /usr/local
        cd /
        setpriv --reuid 65534 --regid 65534 --clear-groups env -i HOME=/nowhere TMPDIR=/usr/local bash -lc '
            CLAUDECODE=1 duckdb -c "SELECT value FROM duckdb_settings() WHERE name = \\$\\$threads\\$\\$"
            duckdb -csv -c "SELECT 2 a"; duckdb-shim doctor'
        mount -o remount,rw /usr/local
        /usr/local/bin/duckdb-shim uninstall > /dev/null
        find /usr/local /etc/profile.d -mindepth 1
        test ! -e /etc/duckdb-shim.toml"""
    result = machine.run(["unshare", "--mount", "bash", "-c", script])
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith("| value:VARCHAR |\n|---|\n| 7 |\na\n2\nok ")
    assert result.stdout.endswith("interactive shell: finds the shim first\n")
