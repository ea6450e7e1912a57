"""The limits that whoever builds a sandbox sets for its agents. Without a file, they cost two stat calls."""

from __future__ import annotations

import os

SYSTEM_FILE = "/etc/duckdb-shim.toml"
FILE_NAME = "duckdb-shim.toml"
CONFIG_VARIABLE = "DUCKDB_SHIM_CONFIG"
TIMEOUT_VARIABLE = "DUCKDB_AGENT_TIMEOUT"
DEFAULT_UNDO = "2GB"
_POWERS = {"b": 0, "k": 1, "m": 2, "g": 3, "t": 4, "p": 5}


class Settings:
    """The defaults. None leaves a value to the shell or the engine."""

    def __init__(self) -> None:
        self.max_rows: int | None = None  # -1 for all
        self.max_bytes: int | None = None  # 0 for all
        self.max_cell_width: int | None = None  # 0 for all
        self.timeout: float = 0  # seconds for a statement; 0 for no limit
        self.memory_limit: str | None = None  # only a number and a unit, so it may stand between quotes in SQL
        self.threads: int | None = None
        self.read_only = False
        self.checks = True
        self.checks_off: frozenset[str] = frozenset()
        self.undo: str | bool = DEFAULT_UNDO  # the size that copies may take, or False
        self.log: str | None = None  # an absolute path
        self.origins: dict[str, str] = {}  # key -> the file or variable that set it
        self.warnings: list[str] = []

    @property
    def timeout_ms(self) -> int:
        return max(round(self.timeout * 1000), 1) if self.timeout else 0

    @property
    def undo_bytes(self) -> int:
        return int(bytes_in(DEFAULT_UNDO if self.undo is True else self.undo)) if self.undo else 0

    def value_of(self, key: str) -> object:
        """As a file would give it."""
        if key == "checks" and self.checks_off:
            return sorted(self.checks_off)
        return getattr(self, key)


def bytes_in(size: str) -> float:
    """Of a size such as `2GB` or `512 MiB`."""
    unit = size.lstrip("0123456789.")
    letters = unit.strip().lower()
    return float(size.removesuffix(unit)) * float(1024 if "i" in letters else 1000) ** _POWERS[letters[0]]


def settings_files(environment: dict[str, str]) -> list[tuple[str, str]]:
    """Each with the variable that names it, if any, and the weakest first. A named one may be missing."""
    files = [(path, "") for path in (SYSTEM_FILE, user_file(environment)) if os.path.lexists(path)]
    if named := environment.get(CONFIG_VARIABLE):
        files.append((named, CONFIG_VARIABLE))
    return files


def user_file(environment: dict[str, str]) -> str:
    folder = environment.get("XDG_CONFIG_HOME", "")
    if not os.path.isabs(folder):
        folder = os.path.join(_home_folder(environment), ".config")
    return os.path.join(folder, FILE_NAME)


def _home_folder(environment: dict[str, str]) -> str:
    return environment.get("HOME") or os.path.expanduser("~")


def load_settings(environment: dict[str, str]) -> Settings:
    """Raises Failure for a file that cannot be read, an unknown key or a bad value."""
    settings = Settings()
    for path, named_by in settings_files(environment):
        _apply_file(settings, path, named_by, environment)
    if seconds := environment.get(TIMEOUT_VARIABLE, "").strip():
        _apply_timeout_variable(settings, seconds)
    return settings


def _apply_file(settings: Settings, path: str, named_by: str, environment: dict[str, str]) -> None:
    from shim.base.settings_file import read_file

    for key, value in read_file(path, named_by).items():
        if key == "checks":
            settings.checks = value is not False
            settings.checks_off = frozenset(value if isinstance(value, list) else ())
        elif key == "log":
            settings.log = _log_path(value, path, environment) if value else None
        else:
            setattr(settings, key, value)
        settings.origins[key] = path


def _log_path(path: str, settings_file: str, environment: dict[str, str]) -> str:
    """A relative path starts at the settings file, since an agent's calls come from any folder."""
    if path.startswith("~/"):
        path = _home_folder(environment) + path[1:]
    return os.path.abspath(os.path.join(os.path.dirname(settings_file), path))


def _apply_timeout_variable(settings: Settings, seconds: str) -> None:
    from shim.base.settings_file import is_seconds

    if seconds.isascii() and seconds.replace(".", "", 1).isdigit() and is_seconds(float(seconds)):
        settings.timeout = float(seconds)
        settings.origins["timeout"] = TIMEOUT_VARIABLE
    else:
        settings.warnings.append(f"warning: ignoring {TIMEOUT_VARIABLE}={seconds} (expected a number of seconds)")
