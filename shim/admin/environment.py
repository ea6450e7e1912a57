"""Build the private environment, and fetch the official CLI."""

from __future__ import annotations

import compileall
import os
import py_compile
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import shim
from shim.admin.record import AdminError
from shim.admin.sources import Sources, pip_sources_for_uv
from shim.base.releases import SUPPORTED_LINES, SUPPORTED_NAMES, Release
from shim.real.version import ask_version, is_plain_binary

# DuckDB publishes no wheel of 2.0 for Python 3.10.
INSTALLABLE_LINES = [line for line in SUPPORTED_LINES if line < (2, 0) or sys.version_info >= (3, 11)]
NEWEST_INSTALLABLE = SUPPORTED_NAMES[len(INSTALLABLE_LINES) - 1]
OTHER_REQUIREMENTS = ["psutil>=5.9", "ptyprocess>=0.7", "tomli>=2; python_version < '3.11'", "xxhash>=3"]
_NO_SUCH_CLI = (
    "The package duckdb-cli lacks some releases, such as 1.4.5 and 1.5.3."
    " Ask for a line, such as 1.5, or install that CLI yourself and pass --real."
)
PACKAGE = Path(shim.__file__).parent
MANUAL = Path("share", "man", "man1", "duckdb-shim.1")


def obstacle_to(release: Release) -> tuple[str, str] | None:
    """Why no engine can be installed for this release, and what would help."""
    fetch = f"install with `--duckdb-version {NEWEST_INSTALLABLE}`, which makes that the duckdb of people too"
    if not release.is_supported:
        return f"the shim supports DuckDB {', '.join(SUPPORTED_NAMES)}", fetch
    if release.line not in INSTALLABLE_LINES:
        fault = f"its engine needs Python 3.11 or newer, and {_base_python()} is {sysconfig.get_python_version()}"
        return fault, f"run install.sh with PYTHON set to a newer one, or {fetch}"
    return None


class Environment:
    def __init__(self, folder: Path, wheels: str | None) -> None:
        self.folder = folder
        self.python = _base_python()
        self.packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(folder)}))
        self._uv = shutil.which("uv")
        self._wheels = wheels
        if wheels and not Path(wheels).is_dir():
            raise AdminError(f"--wheels: {wheels} is not a folder")

    def create(self) -> None:
        if self._uv:
            command = [self._uv, "venv", "--quiet", "--no-project", "--python", self.python, str(self.folder)]
        else:
            command = [self.python, "-I", "-m", "venv", str(self.folder)]
        self._run("make a private environment", command, {})

    def install_engine(self, version: str) -> None:
        self._install(f"install DuckDB {version}", f"duckdb=={version}", *OTHER_REQUIREMENTS)

    def install_shim(self) -> None:
        """Copy this very code, which needs no build and so no network."""
        target = self.packages / PACKAGE.name
        for source in PACKAGE.rglob("*.py"):
            copy = target / source.relative_to(PACKAGE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        # Image builders may reset the files' times, and a read-only system could not compile them again.
        compileall.compile_dir(target, quiet=1, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
        (self.folder / MANUAL).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / MANUAL).write_bytes(manual_page())

    def fetch_cli(self, version: str | None) -> Path:
        """The official binary, taken out of the duckdb-cli wheel: its launcher has our name, and costs time."""
        any_installable = f">={SUPPORTED_NAMES[0]},<={NEWEST_INSTALLABLE}.999"
        requirement = f"duckdb-cli=={version}.*" if version else f"duckdb-cli{any_installable}"
        binary = self.folder / "cli" / "duckdb"
        binary.parent.mkdir()
        with tempfile.TemporaryDirectory(dir=self.folder) as unpacked:
            try:
                self._install(f"fetch {requirement}", "--no-deps", "--target", unpacked, requirement)
            except AdminError as error:
                is_one_release = version is not None and version.count(".") == 2
                raise AdminError(f"{error}\n{_NO_SUCH_CLI}") if is_one_release else error from None
            found = [path for path in Path(unpacked).rglob("duckdb") if path.is_file() and is_plain_binary(str(path))]
            if not found:
                raise AdminError(f"the wheel of {requirement} holds no binary; install the CLI, and pass --real")
            shutil.copyfile(found[0], binary)
        binary.chmod(0o755)
        if not ask_version(str(binary)):
            raise AdminError(f"the binary of {requirement} does not run on this machine")
        return binary

    def _install(self, purpose: str, *arguments: str) -> None:
        python = str(self.folder / "bin" / "python")
        if self._uv:
            command = [self._uv, "pip", "install", "--python", python, "--link-mode", "copy", "--compile-bytecode"]
        else:
            command = [python, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-user"]
        command += ["--quiet", "--only-binary", "duckdb,duckdb-cli", *arguments]
        errors = []
        for sources in self._sources_to_try():
            try:
                self._run(purpose, command + sources.arguments, sources.variables)
                return
            except AdminError as error:
                errors.append(error)
        raise AdminError(f"{errors[0]}\n{self._advice()}")

    def _sources_to_try(self) -> list[Sources]:
        if self._wheels:
            return [Sources(["--no-index", "--find-links", os.path.abspath(self._wheels)], {})]
        return pip_sources_for_uv() if self._uv else [Sources([], {})]

    def _run(self, purpose: str, command: list[str], variables: dict[str, str]) -> None:
        done = subprocess.run(
            command,
            cwd="/" if self._uv else None,  # uv would obey the project that we happen to stand in
            env=variables | dict(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            said = "\n".join((done.stdout + done.stderr).strip().splitlines()[-6:])
            raise AdminError(f"could not {purpose}:\n{said}")

    def _advice(self) -> str:
        """For a package that could not be installed."""
        if "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""):
            return (
                "This system has musl, as Alpine does, and DuckDB publishes no wheel for it from 1.4 on."
                " Use an image with glibc, such as python:3-slim."
            )
        if self._wheels:
            python = sysconfig.get_python_version()
            return f"{self._wheels} must hold that very version and what the shim needs, as wheels for Python {python}."
        return (
            f"If {'uv' if self._uv else 'pip'} cannot reach its index, set PIP_INDEX_URL, or pass --wheels."
            " If the index lacks this version, --duckdb-version fetches another."
        )


def _base_python() -> str:
    """Not resolved: after an upgrade of the system, /usr/bin/python3 is still there and python3.11 may not be."""
    python: str = getattr(sys, "_base_executable", sys.executable)
    # Python 3.10 names a virtual environment's own link, which may not last.
    return os.path.realpath(python) if sys.prefix != sys.base_prefix and python == sys.executable else python


def manual_page() -> bytes:
    """From a checkout, or from wherever an installer has put it above our package."""
    places = [PACKAGE.parent / "man" / MANUAL.name, *(folder / MANUAL for folder in PACKAGE.parents)]
    for place in places:
        if place.is_file():
            return place.read_bytes()
    raise AdminError(f"{MANUAL.name} is missing from this copy of duckdb-shim")
