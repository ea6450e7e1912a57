"""Ask the real binary, once, how it was built. A distribution's build may treat extensions in its own way."""

from __future__ import annotations

import os

from shim.real.version import remembered, reply_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.real.find import RealBinary

# On in the official builds, and so in our engine.
_SWITCHES = ("autoinstall_known_extensions", "autoload_known_extensions")
_OWN_FOLDER = "own_extension_folder"
_DIFFERENCES = f"""
    SELECT name FROM duckdb_settings() WHERE name IN {_SWITCHES} AND value = 'false'
    UNION SELECT '{_OWN_FOLDER}' FROM duckdb_extensions()
    WHERE install_path LIKE '%.duckdb_extension' AND install_path NOT LIKE '%/.duckdb/extensions/%'
    UNION SELECT 'answered'
"""


class Build:
    def __init__(self, real: RealBinary | None) -> None:
        differences = (real.build or remembered("build", real.path, ask_differences)).split() if real else []
        self.config: dict[str, object] = {name: False for name in _SWITCHES if name in differences}
        # Its extensions are linked against its own libraries, and do not load into our engine.
        self.has_own_extensions = bool(self.config) or _OWN_FOLDER in differences


def ask_differences(path: str) -> str:
    words = reply_to(path, ["-init", os.devnull, "-list", "-noheader", "-c", _DIFFERENCES])
    return " ".join(word for word in words if word in (*_SWITCHES, _OWN_FOLDER, "answered"))
