"""Install or upgrade. All is built and tried beside the old installation; only then are the commands swapped."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from shim.admin import launchers, profiles
from shim.admin.changes import make_folder, move_aside, replace_file
from shim.admin.environment import Environment, manual_page, obstacle_to
from shim.admin.layout import Layout
from shim.admin.placed_settings import place_settings
from shim.admin.record import AdminError, Record
from shim.admin.trials import agent_gets_table, program_gets_real_binary
from shim.base.releases import Release
from shim.base.settings import CONFIG_VARIABLE, load_settings
from shim.real.build import ask_differences
from shim.real.find import REAL_VARIABLE, Recorded, candidate, find_real, on_path
from shim.real.version import ask_version, stamp


class Choices(NamedTuple):
    real: str | None
    version: str | None
    wheels: str | None
    settings: str | None
    modify_path: bool
    all_users: bool = False


def install(layout: Layout, choices: Choices) -> None:
    if ":" in str(layout.prefix) or not str(layout.prefix).isprintable():
        raise AdminError(f"{str(layout.prefix)!r} cannot stand on PATH; choose another --prefix")
    os.umask(0o022)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    # Each change registers its own undoing, which runs unless we reach the end.
    with ExitStack() as undo:
        folders = (layout.home, layout.bin, layout.manual.parent)
        new_folders = [made for folder in folders for made in make_folder(folder, undo)]
        with _only_installer(layout):
            earlier = Record.load(layout)
            record = earlier or Record()
            record.created += new_folders
            if choices.all_users:
                _require_open_to_all(layout)
            layout.is_for_everyone |= choices.all_users or str(profiles.SYSTEM_PROFILE) in record.profiles
            environment = _build(layout, record, choices, undo)
            _settle_settings(choices.settings, layout, record, environment, undo)
            _try_beside(environment, record, undo)
            _swap_in(layout, record, environment, earlier is not None, undo)
            if choices.modify_path:
                _put_first_on_path(layout, record, undo)
            replace_file(layout.record, record.as_bytes(), 0o644, undo)
            answer = _try(layout.shim)
            undo.pop_all()
            for old in layout.environments:
                if old != environment.folder:
                    shutil.rmtree(old, ignore_errors=True)

    print(
        f"installed {layout.shim}, in front of DuckDB {record.real_version} ({record.real}). An agent sees:\n{answer}"
    )
    if shutil.which("duckdb") != str(layout.shim):
        advice = "Open a new shell, or run" if choices.modify_path else "To use it, run"
        print(f'{advice}: export PATH="{layout.bin}:$PATH"')


def _require_open_to_all(layout: Layout) -> None:
    if os.geteuid() != 0:
        raise AdminError("--all-users writes to /etc, so it needs root")
    for folder in (layout.prefix, *layout.prefix.parents):
        if not folder.stat().st_mode & stat.S_IXOTH and folder.stat().st_uid == 0:
            raise AdminError(f"other users cannot enter {folder}; choose another prefix")


def _build(layout: Layout, record: Record, choices: Choices, undo: ExitStack) -> Environment:
    """Make a new environment, and note the real binary in the record."""
    version = _version_to_fetch(choices.version) if choices.version else None
    chosen = None if version else _choose_real(layout, record, choices.real)
    if chosen:
        _require_engine_for(ask_version(str(chosen)), f"{chosen} is")
    environment = Environment(Path(tempfile.mkdtemp(prefix="env-", dir=layout.home)), choices.wheels)
    undo.callback(shutil.rmtree, environment.folder, ignore_errors=True)
    environment.folder.chmod(0o755)
    print("making a private environment", flush=True)
    environment.create()
    if chosen is None:
        print("fetching the official DuckDB CLI", flush=True)
        chosen = environment.fetch_cli(version)
    elif any(map(chosen.resolve().is_relative_to, layout.environments)):
        (environment.folder / "cli").mkdir()
        chosen = Path(shutil.copy2(chosen, environment.folder / "cli" / "duckdb"))

    record.real, record.real_stamp, record.real_version = str(chosen), stamp(str(chosen)), ask_version(str(chosen))
    others = [path for path in on_path(dict(os.environ)) if os.path.lexists(path)]
    record.passed_over = sorted({*record.passed_over, *others} - {record.real, str(layout.shim)})

    print(f"installing the DuckDB {record.real_version} engine", flush=True)
    environment.install_engine(record.real_version)
    environment.install_shim()
    return environment


def _version_to_fetch(named: str) -> str:
    version = named.strip().removeprefix("v")
    if not re.fullmatch(r"\d+(\.\d+){1,2}", version):
        raise AdminError(f"--duckdb-version takes a version such as 2.0.1 or 1.5, not {named!r}")
    _require_engine_for(version, "--duckdb-version asks for")
    return version


def _require_engine_for(version: str, subject: str) -> None:
    if obstacle := obstacle_to(Release(version)):
        fault, mend = obstacle
        raise AdminError(f"{subject} DuckDB {version or 'of an unknown version'}, but {fault}; {mend}")


def _settle_settings(
    source: str | None, layout: Layout, record: Record, environment: Environment, undo: ExitStack
) -> None:
    """Put the new file in place. Raises Failure if one that is there already would stop every agent."""
    sys.path.append(str(environment.packages))  # Python 3.10 has no TOML parser of its own
    if source:
        place_settings(source, layout, record, undo)
    load_settings(dict(os.environ) | {CONFIG_VARIABLE: ""})  # an image may name a file that is mounted later


def _try_beside(environment: Environment, record: Record, undo: ExitStack) -> None:
    trial = environment.folder / "duckdb"
    launcher = launchers.shim_launcher(environment.python, [str(environment.packages)], record.for_launcher())
    replace_file(trial, launcher, 0o755, undo)
    _try(trial)


def _choose_real(layout: Layout, record: Record, named: str | None) -> Path | None:
    """The one named; else the one whose place we take; else the one that a call would find."""
    if named:
        is_our_place = os.path.realpath(named) == os.path.realpath(layout.shim)
        if is_our_place and launchers.is_launcher(layout.shim):
            named, is_our_place = record.moved.get(str(layout.shim), named), False  # the same command as the first time
        if not candidate(os.path.abspath(named), "--real", Recorded()):
            raise AdminError(f"--real: {named} is not a real DuckDB CLI that can be run")
        return layout.shim if is_our_place else Path(os.path.abspath(named))
    if candidate(str(layout.shim), "the prefix", Recorded()):
        return layout.shim
    found = find_real(dict(os.environ) | {REAL_VARIABLE: ""}, record.for_launcher())
    return Path(found.path) if found else None


def _swap_in(layout: Layout, record: Record, environment: Environment, is_upgrade: bool, undo: ExitStack) -> None:
    taken = [path for path in (layout.shim, layout.admin) if os.path.lexists(path) and not launchers.is_launcher(path)]
    taken += [layout.manual] if os.path.lexists(layout.manual) and not is_upgrade else []
    for path in taken:
        record.moved[str(path)] = layout.free_place_aside(path)
    build = ask_differences(record.real)
    if record.real == str(layout.shim):
        record.real = record.moved[record.real]
    # The record comes first: whatever happens next, it says where the real binary is.
    replace_file(layout.record, record.as_bytes(), 0o644, undo)

    packages = [str(environment.packages)]
    for path, content, mode in (
        (layout.manual, manual_page(), 0o644),
        (layout.admin, launchers.admin_launcher(environment.python, packages, str(layout.prefix)), 0o755),
        (layout.shim, launchers.shim_launcher(environment.python, packages, record.for_launcher(build)), 0o755),
    ):
        if path in taken:
            move_aside(path, record.moved[str(path)], undo)
        replace_file(path, content, mode, undo)


def _put_first_on_path(layout: Layout, record: Record, undo: ExitStack) -> None:
    if github_path := os.environ.get("GITHUB_PATH"):
        with open(github_path, "a") as file:
            file.write(f"{layout.bin}\n")
    for named in profiles.profiles_to_edit(layout):
        profile = named if named.exists() else named.resolve()  # a link to nothing stays, and its target is ours
        try:
            before = profile.read_bytes() if profile.exists() else None
            # In place, since a profile may be a link into somebody's dotfiles.
            profile.write_bytes(profiles.with_block(before or b"", layout))
        except OSError as error:
            print(f"warning: could not edit {profile}: {error.strerror}", file=sys.stderr)
            continue
        if before is None:
            undo.callback(profile.unlink)
            record.created.append(str(profile))
        else:
            undo.callback(profile.write_bytes, before)
        record.profiles = sorted({*record.profiles, str(profile)})


def _try(command: Path) -> str:
    for trial in (program_gets_real_binary, agent_gets_table):
        succeeded, output = trial(command)
        if not succeeded:
            raise AdminError(
                f"the new installation did not answer a query, so nothing was changed:\n{output}\n"
                "If the real duckdb is a wrapper script, pass the binary that it runs as --real."
            )
    return output


@contextmanager
def _only_installer(layout: Layout) -> Iterator[None]:
    folder = os.open(layout.home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
