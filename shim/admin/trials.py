"""Call an installed `duckdb` as its users would. Each trial returns whether it passed, and what it saw."""

from __future__ import annotations

import os
import select
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shim.base.settings import CONFIG_VARIABLE, FILE_NAME, TIMEOUT_VARIABLE
from shim.reader.agents import all_markers

TIMEOUT_SECONDS = 60
QUERY = ["-init", os.devnull, "-c", "SELECT 6 * 7 AS answer"]
TABLE = "| answer:INTEGER |\n|---|\n| 42 |"
# A trial is no agent's call. Root's, in an image build, would also make a log that no other user can write.
TRIAL_SETTINGS = "log = false\nmax_rows = 1000\nmax_bytes = 10000\nmax_cell_width = 500\ntimeout = 0\n"


@contextmanager
def _environment(**added: str) -> Iterator[dict[str, str]]:
    """Ours, without whatever would decide the trial beforehand."""
    unwanted = {*all_markers(dict(os.environ)), "DUCKDB_AGENT_MODE", "DUCKDB_SHIM_DEBUG", TIMEOUT_VARIABLE}
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    with tempfile.TemporaryDirectory() as fresh:  # what was remembered of a wrapper may no longer hold
        settings = Path(fresh, FILE_NAME)
        settings.write_text(TRIAL_SETTINGS)
        yield kept | {"TMPDIR": fresh, CONFIG_VARIABLE: str(settings)} | added


def _capture(command: list[str], environment: dict[str, str]) -> tuple[str, str]:
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,  # or an interactive shell would take over our terminal
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    return done.stdout.strip(), done.stderr.strip()


def agent_gets_table(command: Path) -> tuple[bool, str]:
    with _environment(AI_AGENT="duckdb-shim") as environment:
        stdout, stderr = _capture([str(command), *QUERY], environment)
    return (True, stdout) if stdout == TABLE else (False, stderr or stdout)


def program_gets_real_binary(command: Path) -> tuple[bool, str]:
    with _environment(DUCKDB_AGENT_MODE="0") as environment:
        stdout, stderr = _capture([str(command), "-csv", *QUERY], environment)
    return stdout == "answer\n42", stderr or stdout


def person_gets_real_binary(command: Path, flags: list[str]) -> tuple[bool, str]:
    # People's terminals inherit this marker, so it must not be enough.
    with _environment(CLAUDECODE="1") as environment:
        text = _on_terminal([str(command), *flags, *QUERY], environment)
    return "┌" in text and "42" in text, text


def _on_terminal(command: list[str], environment: dict[str, str]) -> str:
    import ptyprocess

    seen = b""
    try:
        terminal = ptyprocess.PtyProcess.spawn(command, env=environment)
    except (OSError, ptyprocess.PtyProcessError) as error:
        return str(error)
    try:
        while select.select([terminal.fd], [], [], TIMEOUT_SECONDS)[0]:
            seen += terminal.read()
    except EOFError:
        pass
    finally:
        terminal.close(force=True)
    return seen.decode(errors="replace").strip()


def shell_finds(shell: list[str]) -> str:
    """The `duckdb` that this shell would run; empty if it has none."""
    stdout, _ = _capture([*shell, 'printf "\\n<duckdb>%s</duckdb>" "$(command -v duckdb)"'], dict(os.environ))
    return stdout.rpartition("<duckdb>")[2].partition("</duckdb>")[0] if "<duckdb>" in stdout else ""
