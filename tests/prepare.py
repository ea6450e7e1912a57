"""Build .build/: a development environment, wheels, and each supported DuckDB's official CLI and engine."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / ".build"
DEV = BUILD / "dev"
WHEELS = BUILD / "wheels"
# DuckDB version -> the duckdb-cli release that holds its official binary.
CLI_RELEASES = {"2.0.1": "2.0.1", "1.5.6": "1.5.6", "1.4.4": "1.4.4.post2"}
LATEST = next(iter(CLI_RELEASES))
# The one of those versions for which PyPI has DuckDB's excel extension.
WITH_EXCEL = "1.4.4"
EXCEL = BUILD / "excel" / "excel.duckdb_extension"


def official_cli(version):
    return BUILD / version / "cli" / "duckdb"


def engine_packages(version):
    return BUILD / version / "site-packages"


def pip(*arguments):
    subprocess.run([DEV / "bin" / "python", "-m", "pip", "-q", *arguments], check=True)


def build_once(folder, recipe, build):
    """Build a folder anew unless it was last built, to the end, from the same recipe."""
    stamp = folder / "recipe"
    if stamp.exists() and stamp.read_text() == repr(recipe):
        return
    print(f"preparing {folder.relative_to(ROOT)}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    build()
    stamp.write_text(repr(recipe))


def build_dev(requirements):
    subprocess.run([sys.executable, "-m", "venv", DEV], check=True)
    pip("install", *requirements)


def build_wheels(requirements):
    """All that the tests of installing need, so that they run offline."""
    for version, cli_release in CLI_RELEASES.items():
        pip("download", "-d", WHEELS, f"duckdb=={version}", f"duckdb-cli=={cli_release}", *requirements)
    # DuckDB 2.0 has no wheel for the oldest Python that we install on.
    oldest = ["--python-version", "3.10", "--only-binary", ":all:"]
    pip("download", "-d", WHEELS, *oldest, "duckdb==1.5.6", "psutil", "ptyprocess", "xxhash", "tomli")


def build_version(version, requirements):
    pip(
        "install", "--no-index", "-f", WHEELS, "--target", engine_packages(version), f"duckdb=={version}", *requirements
    )
    binary = official_cli(version)
    binary.parent.mkdir()
    with zipfile.ZipFile(next(WHEELS.glob(f"duckdb_cli-{CLI_RELEASES[version]}-*.whl"))) as wheel:
        binary.write_bytes(wheel.read(next(name for name in wheel.namelist() if name.endswith("/duckdb"))))
    binary.chmod(0o755)


def build_excel():
    pip("download", "--no-deps", "-d", EXCEL.parent, f"duckdb-extension-excel=={WITH_EXCEL}")
    with zipfile.ZipFile(next(EXCEL.parent.glob("*.whl"))) as wheel:
        EXCEL.write_bytes(wheel.read(next(name for name in wheel.namelist() if name.endswith(EXCEL.name))))


def main():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    runtime = project["project"]["dependencies"]
    development = [*runtime, f"duckdb=={LATEST}", *project["dependency-groups"]["dev"]]
    build_once(DEV, (sys.version, development), lambda: build_dev(development))
    wheels = [*runtime, *project["build-system"]["requires"], "pip"]
    build_once(WHEELS, (sys.version, wheels, CLI_RELEASES), lambda: build_wheels(wheels))
    for version in CLI_RELEASES:
        build_once(BUILD / version, (sys.version, runtime), lambda v=version: build_version(v, runtime))
    build_once(EXCEL.parent, WITH_EXCEL, build_excel)


if __name__ == "__main__":
    main()
