"""Tell uv where pip is set to find packages. Images set up pip for their mirror, and uv reads none of that."""

from __future__ import annotations

import configparser
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_UV_SOURCES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_CONFIG_FILE")
# pip's option -> the variable that means the same to uv. Not arguments, which would show a URL's password in `ps`.
_AS_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


class Sources(NamedTuple):
    arguments: list[str]
    variables: dict[str, str]


def pip_sources_for_uv() -> list[Sources]:
    """What to try, in order. Sources of uv's own are left to it."""
    if _uv_has_sources():
        return [Sources([], {})]
    options = _pip_options()
    options["extra-index-url"] = " ".join(_places(options.get("extra-index-url", "")))
    options["find-links"] = ",".join(_places(options.get("find-links", "")))
    variables = {variable: options[name] for name, variable in _AS_VARIABLES.items() if options.get(name)}
    if options["extra-index-url"]:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip looks in every index, and uv stops at the first
    with_index, without_index = Sources([], variables), Sources(["--no-index"], variables)
    if options.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        return [without_index]
    # Where the index is out of reach, pip makes do with the links, and uv gives up.
    return [with_index, without_index] if options["find-links"] else [with_index]


def _config_folders() -> list[Path]:
    """The weakest first."""
    system = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    return [Path(folder) for folder in (*system, os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))]


def _uv_has_sources() -> bool:
    for folder in (Path("/etc"), *_config_folders()):
        with suppress(OSError):
            text = (folder / "uv" / "uv.toml").read_bytes()
            if b"index" in text or b"find-links" in text:
                return True
    return any(map(os.environ.get, _UV_SOURCES))


def _pip_options() -> dict[str, str]:
    """What `pip install` would take from its files and variables."""
    *system, user = (f"{folder}/pip/pip.conf" for folder in _config_folders())
    named = os.environ.get("PIP_CONFIG_FILE", "")
    files = [*system, "/etc/pip.conf", os.path.expanduser("~/.pip/pip.conf"), user, f"{sys.prefix}/pip.conf", named]
    parser = configparser.RawConfigParser()
    for path in files if named != os.devnull else []:
        with suppress(configparser.Error, UnicodeError):
            parser.read(path, encoding="utf-8-sig")
    pairs = [pair for section in ("global", "install") if parser.has_section(section) for pair in parser.items(section)]
    pairs += [(name.removeprefix("PIP_"), value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value for name, value in pairs if value}


def _places(listed: str) -> Iterator[str]:
    """URLs, and absolute paths. pip passes over a missing folder, where uv fails."""
    for place in listed.split():
        scheme, is_url, rest = place.partition("://")
        path = os.path.abspath(unquote(rest) if is_url else os.path.expanduser(place))
        if (is_url and scheme != "file") or os.path.exists(path):
            yield place if is_url else path
