"""Python's own installers, and the scripts under packaging/, called as their hosts would call them."""

import json
import shutil

import pytest
from machine import PRIVATE_ETC, WRONG_ANSWER, Machine, needs_root
from prepare import DEV, LATEST, ROOT, WHEELS
from ruamel.yaml import YAML
from sandbox import PYTHON, notes_in, rows_in

from shim import VERSION

PACKAGING = ROOT / "packaging"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS), "UV_OFFLINE": "1", "UV_FIND_LINKS": str(WHEELS)}


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.env |= OFFLINE | {"PIP_NO_COMPILE": "0"}  # which pip reads as --no-compile
    return machine


def succeed(machine, *command, env=None):
    result = machine.run(command, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def project_as(machine, kind):
    """A wheel, or the URL of a local repository."""
    source = machine.tmp / "source"
    for name in ("shim", "man"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if kind == "wheel":
        succeed(machine, "uv", "build", "--wheel", "--python", PYTHON, "--out-dir", machine.tmp, source)
        return next(machine.tmp.glob("*.whl"))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
        succeed(machine, *git, *arguments)
    return f"git+file://{source}"


def pip_install(machine, *requirements):
    if not machine.prefix.exists():
        succeed(machine, PYTHON, "-m", "venv", "--without-pip", machine.prefix)
    succeed(machine, DEV / "bin" / "pip", "--python", machine.prefix / "bin" / "python", "install", *requirements)


@pytest.mark.parametrize(("installer", "kind"), [("pip", "git"), ("pipx", "wheel"), ("uv", "git")])
def test_pythons_installers_give_a_duckdb_that_answers_an_agent(machine, installer, kind):
    machine.move_prefix(machine.home / ".local")
    project = project_as(machine, kind)
    if installer == "pip":
        pip_install(machine, project)
    elif installer == "pipx":
        succeed(machine, DEV / "bin" / "pipx", "install", "--python", PYTHON, project, env={"PATH": "/usr/bin:/bin"})
    else:
        succeed(machine, "uv", "tool", "install", "--no-index", "--python", PYTHON, project, env={"UV_OFFLINE": "0"})
    assert rows_in(machine.agent("-c", "SELECT 42")) == [["42"]]
    wrong = machine.agent("-c", WRONG_ANSWER)
    assert rows_in(wrong) == [["0"]] and "NOT IN" in notes_in(wrong)[0]
    assert machine.agent("-version", route=None).returncode == 127
    assert set(machine.doctor().values()) == {"warn"}


def test_duckdb_cli_in_the_same_environment(machine):
    machine.move_prefix(machine.home / "venv")
    wheel = project_as(machine, "wheel")
    pip_install(machine, "duckdb-cli")
    pip_install(machine, wheel)
    assert machine.versions() == (LATEST, LATEST)

    pip_install(machine, "--force-reinstall", "duckdb-cli")
    assert f"fix: run `duckdb-shim install --prefix {machine.prefix}`" in machine.run([machine.admin, "doctor"]).stdout
    succeed(machine, machine.admin, "install", "--prefix", machine.prefix, "--no-modify-path")
    assert machine.versions() == (LATEST, LATEST) and "fail" not in machine.doctor().values()


def test_the_devcontainer_feature(machine):
    feature = machine.work / ".devcontainer" / "duckdb-shim"
    succeed(machine, PACKAGING / "devcontainer" / "stage.sh", feature)
    manifest = json.loads((feature / "devcontainer-feature.json").read_text())
    # What the published schema allows, of the keys that we use.
    assert manifest.keys() == {"id", "version", "name", "description", "installsAfter", "options"}
    assert [name.rpartition("/")[2] for name in manifest["installsAfter"]] == ["python"]
    assert (manifest["id"], manifest["version"]) == (feature.name, VERSION)
    for option in manifest["options"].values():
        assert {"type", "default"} <= option.keys() <= {"type", "default", "description", "proposals"}
        assert option["type"] == "string" and isinstance(option["default"], str)

    chosen = {"duckdbVersion": "1.5.6", "installPrefix": str(machine.prefix), "settings": "agents.toml"}
    (feature / "agents.toml").write_text("threads = 1\n")
    assert chosen.keys() == manifest["options"].keys()
    succeed(
        machine, "sh", "-c", f"cd {feature} && ./install.sh", env={key.upper(): value for key, value in chosen.items()}
    )
    assert machine.versions() == ("1.5.6", "1.5.6") and machine.user_settings.read_text() == "threads = 1\n"


@needs_root
def test_the_feature_serves_the_remote_user_from_any_prefix(machine):
    del machine.env["PYTHON"]
    settings = machine.write("agents.toml", "threads = 7\n")
    script = f"""set -e
        mount -t tmpfs -o mode=755 none /srv
        {PRIVATE_ETC}
        export _REMOTE_USER=nobody SETTINGS='{settings}'
        mkdir -m 700 /srv/closed
        INSTALLPREFIX=/srv/closed/tools sh '{PACKAGING}/devcontainer/duckdb-shim/install.sh' 2>&1 || true
        INSTALLPREFIX=/srv/tools sh '{PACKAGING}/devcontainer/duckdb-shim/install.sh'
        cd /
        for how in -lc -ic; do
            setpriv --reuid 65534 --regid 65534 --clear-groups env -i HOME=/nowhere bash $how '
                CLAUDECODE=1 duckdb -c "SELECT current_setting(\\$\\$threads\\$\\$) AS n"'
        done"""
    result = machine.run(["unshare", "--mount", "bash", "-c", script])
    assert result.returncode == 0, result.stdout + result.stderr
    assert "other users cannot enter /srv/closed" in result.stdout and result.stdout.count("| 7 |") == 2


def test_the_github_action(machine):
    action = PACKAGING / "github-action" / "action.yml"
    succeed(machine, DEV / "bin" / "check-jsonschema", "--builtin-schema", "vendor.github-actions", action)
    machine.move_prefix(machine.tmp / "duckdb-shim")
    added = machine.write("github_path", "")
    runner = {"GITHUB_ACTION_PATH": str(action.parent), "GITHUB_PATH": str(added), "RUNNER_TEMP": str(machine.tmp)}
    inputs = {
        "${{ inputs.duckdb-version }}": "1.4.4",
        "${{ inputs.prefix }}": "",
        "${{ inputs.settings }}": "ci/my agents.toml",
    }
    machine.write("ci/my agents.toml", "threads = 1\n")
    for step in YAML(typ="safe").load(action)["runs"]["steps"]:
        env = runner | {name: inputs[value] for name, value in step.get("env", {}).items()}
        env["PATH"] = ":".join([*added.read_text().splitlines(), machine.env["PATH"]])
        succeed(machine, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], env=env)
    assert added.read_text() == f"{machine.shim.parent}\n" and machine.versions() == ("1.4.4", "1.4.4")
    assert machine.user_settings.read_text() == "threads = 1\n"


def test_the_dockerfile(machine):
    """Its COPY and RUN lines, with its /tmp and /usr/local moved into the sandbox."""
    machine.env["PATH"] = f"{machine.shim.parent}:{machine.env['PATH']}"
    text = (PACKAGING / "docker" / "Dockerfile").read_text().replace("\\\n", "").replace(" /tmp/", f" {machine.tmp}/")
    arguments = {"PREFIX": str(machine.prefix)}
    for instruction, _, rest in (line.partition(" ") for line in text.splitlines()):
        if instruction == "ARG":
            arguments |= dict([rest.split("=")])
        elif instruction == "COPY":
            source, target = rest.split()
            succeed(machine, "sh", "-c", 'mkdir -p "${2%/*}" && cp -r "$1" "$2"', "copy", ROOT / source, target)
        elif instruction == "RUN":
            succeed(machine, "sh", "-c", rest.replace("install.sh", 'install.sh --prefix "$PREFIX"'), env=arguments)
    assert not (machine.tmp / "duckdb-shim").exists() and machine.versions() == (LATEST, LATEST)
