"""Try the installed command for real. Only a broken shim is a failure."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shim.admin import trials
from shim.admin.environment import obstacle_to
from shim.admin.record import Record
from shim.base.failure import Failure
from shim.base.log import require_own_file
from shim.base.private_folder import require_private
from shim.base.releases import Release
from shim.base.settings import TIMEOUT_VARIABLE, Settings, load_settings, settings_files
from shim.base.settings_file import read_file
from shim.real.find import REAL_VARIABLE, NoRealBinary, RealBinary, Recorded, find_real, is_shim
from shim.route.explanation import engine_version
from shim.undo import folder as copies
from shim.undo.space import SHARE_OF_FREE_SPACE, free_bytes
from shim.undo.store import as_size

OK, WARNING, FAILURE = "ok", "warn", "FAIL"
REINSTALL = "run `duckdb-shim install`"
PLAIN_SHELLS = ("sh", "bash", "zsh")  # as a harness starts them: for one command, and not as a login


class Check(NamedTuple):
    status: str
    name: str
    detail: str
    fix: str = ""


def doctor(folder: Path, record: Record | None, *, as_json: bool) -> int:
    """`record` is None for an installation by pip, pipx or uv."""
    checks = list(_checks(folder / "duckdb", record))
    is_broken = any(check.status == FAILURE for check in checks)
    if as_json:
        listed = [check._asdict() | {"status": check.status.lower()} for check in checks]
        print(json.dumps({"ok": not is_broken, "checks": listed}, indent=2))
    else:
        for check in checks:
            print(f"{check.status:4}  {check.name}: {check.detail}" + (f"; fix: {check.fix}" if check.fix else ""))
    return int(is_broken)


def _checks(command: Path, record: Record | None) -> Iterator[Check]:
    if is_shim(str(command)):
        yield Check(OK, "command", f"{command} is the shim")
    else:
        prefix = shlex.quote(str(command.parent.parent))
        what = "is another program, such as duckdb-cli's launcher" if command.exists() else "is missing"
        yield Check(FAILURE, "command", f"{command} {what}", f"run `duckdb-shim install --prefix {prefix}`")
        return

    real = None
    try:
        real = find_real(dict(os.environ), record.for_launcher() if record else Recorded())
    except NoRealBinary as error:
        yield Check(FAILURE, "real binary", str(error), f"unset {REAL_VARIABLE}, or point it at the CLI")
    else:
        yield _real_binary(real, is_promised=record is not None)
    engine = _engine(real, is_private=record is not None)
    yield engine
    settings = list(_settings(dict(os.environ)))
    yield from settings

    passed, seen = trials.agent_gets_table(command)
    known_fix = next((check.fix for check in (*settings, engine) if check.status == FAILURE), REINSTALL)
    yield _trial("agent", passed, "gets the table on a pipe", seen, known_fix)
    if real:
        # Nobody here would answer the colour probe.
        flags = ["-dark-mode"] if Release(real.version).has("-dark-mode") else []
        passed, seen = trials.person_gets_real_binary(command, flags)
        yield _trial("person", passed, "gets the real binary on a terminal", seen, REINSTALL)
    yield from _shells(command, was_edited=bool(record and record.profiles))


def _real_binary(real: RealBinary | None, *, is_promised: bool) -> Check:
    if real is None:
        return Check(FAILURE if is_promised else WARNING, "real binary", "none, so only agents get answers", REINSTALL)
    if not real.version:
        return Check(FAILURE, "real binary", f"{real.path} does not say its version", f"{REINSTALL} with --real PATH")
    return Check(OK, "real binary", f"{real.path} is DuckDB {real.version}")


def _engine(real: RealBinary | None, *, is_private: bool) -> Check:
    engine = engine_version()
    if engine is None:
        return Check(FAILURE, "engine", f"cannot be loaded by {sys.executable}", REINSTALL)
    if real and real.version and (obstacle := obstacle_to(Release(real.version))):
        fault, fix = obstacle
        if real.source == REAL_VARIABLE:
            fix = f"unset {REAL_VARIABLE}, and {fix}"
        return Check(
            FAILURE, "engine", f"the real binary is {real.version}, but {fault}, so every call is handed off", fix
        )
    if real is None or engine == real.version:
        return Check(OK, "engine", f"DuckDB {engine}" + (", as the real binary" if real else ""))
    fix = (
        REINSTALL
        if is_private
        else f"add duckdb=={real.version} with `pip install`, `pipx inject` or `uv tool install --with`"
    )
    if Release(engine).line == Release(real.version).line:
        return Check(WARNING, "engine", f"{engine} is not {real.version}, so extensions are handed off", fix)
    return Check(FAILURE, "engine", f"{engine} is not {real.version}, so every call is handed off", fix)


def _settings(environment: dict[str, str]) -> Iterator[Check]:
    for path, named_by in settings_files(environment):
        try:
            keys = read_file(path, named_by)
        except Failure as failure:
            yield Check(FAILURE, "settings", failure.message, "mend the file; until then it stops every agent's call")
        else:
            yield Check(OK, "settings", f"{path} sets {', '.join(keys) or 'nothing'}")
    try:
        settings = load_settings(environment)
    except Failure:
        return
    for warning in settings.warnings:
        yield Check(WARNING, "settings", warning.removeprefix("warning: "), f"mend or unset {TIMEOUT_VARIABLE}")
    yield _undo(settings)
    if settings.log:
        yield _log(Path(settings.log))


def _undo(settings: Settings) -> Check:
    """Makes nothing, like the check of the log."""
    store = copies.store_path()
    if not settings.undo:
        return Check(OK, "undo", f"turned off in {settings.origins['undo']}")
    try:
        if os.path.lexists(store):
            require_private(store)
        free = free_bytes()
        if not os.access(os.path.dirname(store), os.W_OK):
            raise PermissionError(0, "it cannot be written")
    except OSError as error:
        return Check(
            WARNING, "undo", f"no copy can be kept in {store}: {error.strerror}", "set TMPDIR to another folder"
        )
    used = sum(map(copies.size_of, copies.entries()))
    room = min(settings.undo_bytes, (free + used) // SHARE_OF_FREE_SPACE)
    return Check(OK, "undo", f"copies take {as_size(used)} of {as_size(room)} in {store}")


def _log(path: Path) -> Check:
    """Makes nothing: a log that root made in an image build would be closed to the user who runs the agents."""
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    try:
        if nearest == path:
            require_own_file(path.lstat())
        elif not nearest.is_dir():
            raise OSError(f"{nearest} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise OSError(f"{nearest} cannot be written")
    except OSError as error:
        return Check(WARNING, "log", f"nothing is written to {path}: {error}", "set `log` to a path under ~/")
    return Check(OK, "log", f"{path} can be written by this user")


def _trial(name: str, passed: bool, expected: str, seen: str, fix: str) -> Check:
    if passed:
        return Check(OK, name, expected)
    first_line = seen.partition("\n")[0].strip()[:200] or "no output"
    return Check(FAILURE, name, f"expected that it {expected}, and saw: {first_line}", fix)


def _shells(command: Path, *, was_edited: bool) -> Iterator[Check]:
    best = "bash" if shutil.which("bash") else "sh"
    shells = {name: [name, "-c"] for name in PLAIN_SHELLS}
    shells |= {"login shell": [best, "-l", "-c"], "interactive shell": [best, "-i", "-c"]}
    found = {name: trials.shell_finds(shell) for name, shell in shells.items() if shutil.which(shell[0])}
    is_right = {name: os.path.realpath(path) == os.path.realpath(command) for name, path in found.items()}
    # A shell that reads no profile has the PATH of the one that it was started from, which may predate the install.
    predates_install = is_right.get("login shell") and str(command.parent) not in os.get_exec_path()
    for name, path in found.items():
        if is_right[name]:
            yield Check(OK, name, "finds the shim first")
            continue
        if is_shim(path):
            yield Check(OK, name, f"finds another installation of the shim first, {path}")
            continue
        inherits_path = name in PLAIN_SHELLS
        fix = f"put {command.parent} first on PATH" + ("" if inherits_path else f", or {REINSTALL}")
        if environment := _environment_of(path):
            mend = f"run `duckdb-shim install --prefix {shlex.quote(str(environment))} --no-modify-path`"
            yield Check(FAILURE if was_edited else WARNING, name, f"finds {path}, of an activated environment", mend)
        elif inherits_path and predates_install:
            yield Check(WARNING, name, f"finds {path or 'no duckdb'}", f"open a new shell; in an image, {fix}")
        else:
            yield Check(FAILURE if was_edited else WARNING, name, f"finds {path or 'no duckdb'}", fix)


def _environment_of(path: str) -> Path | None:
    """The Python or conda environment that has this real duckdb. Activating one puts it ahead of the shim."""
    folder = Path(path).parent.parent
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return folder if path and is_environment else None
