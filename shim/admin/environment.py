"""Build the private environment, and fetch the official CLI."""

from __future__ import annotations

import compileall
import py_compile
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import shim
from shim.admin.record import AdminError
from shim.real.version import ask_version, is_plain_binary

SUPPORTED_RELEASES = ((1, 4), (1, 5), (2, 0))
SUPPORTED_RANGE = ">=1.4,<2.1"
OTHER_REQUIREMENTS = ["psutil>=5.9", "ptyprocess>=0.7", "xxhash>=3"]
PACKAGE = Path(shim.__file__).parent
MANUAL = Path("share", "man", "man1", "duckdb-shim.1")


class Environment:
    def __init__(self, folder: Path, wheels: str | None) -> None:
        self.folder = folder
        # Not resolved: after an upgrade of the system, /usr/bin/python3 is still there and python3.11 may not be.
        self.python: str = getattr(sys, "_base_executable", sys.executable)
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        self._uv = shutil.which("uv")
        self._sources = ["--no-index", "--find-links", str(Path(wheels).absolute())] if wheels else []
        if wheels and not Path(wheels).is_dir():
            raise AdminError(f"--wheels: {wheels} is not a folder")

    def create(self) -> None:
        if self._uv:
            command = [self._uv, "venv", "--quiet", "--no-project", "--python", self.python, str(self.folder)]
        else:
            command = [self.python, "-I", "-m", "venv", str(self.folder)]
        _run("make a private environment", command)

    def install_engine(self, version: str) -> None:
        try:
            self._install(f"install DuckDB {version}", f"duckdb=={version}", *OTHER_REQUIREMENTS)
        except AdminError as error:
            raise AdminError(
                f"{error}\nThe engine must be the real binary's version; --duckdb-version fetches another."
            ) from None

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
        if version and not re.fullmatch(r"v?\d+(\.\d+){1,2}", version):
            raise AdminError(f"--duckdb-version takes a version such as 2.0.1 or 1.5, not {version!r}")
        requirement = f"duckdb-cli=={version.removeprefix('v')}.*" if version else f"duckdb-cli{SUPPORTED_RANGE}"
        binary = self.folder / "cli" / "duckdb"
        binary.parent.mkdir()
        with tempfile.TemporaryDirectory(dir=self.folder) as unpacked:
            self._install(f"fetch {requirement}", "--no-deps", "--target", unpacked, requirement)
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
        _run(purpose, [*command, "--quiet", "--only-binary", "duckdb,duckdb-cli", *self._sources, *arguments])


def manual_page() -> bytes:
    """From a checkout, or from wherever an installer has put it above our package."""
    places = [PACKAGE.parent / "man" / MANUAL.name, *(folder / MANUAL for folder in PACKAGE.parents)]
    for place in places:
        if place.is_file():
            return place.read_bytes()
    raise AdminError(f"{MANUAL.name} is missing from this copy of duckdb-shim")


def _run(purpose: str, command: list[str]) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", cwd="/")
    if done.returncode:
        said = "\n".join((done.stdout + done.stderr).strip().splitlines()[-6:])
        raise AdminError(f"could not {purpose}:\n{said}")
