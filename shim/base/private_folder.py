"""Folders under TMPDIR that only this user can enter."""

from __future__ import annotations

import os
import stat


def private_path(name: str) -> str:
    """Where the folder of that name is, or would be. A relative TMPDIR would put it among the user's files."""
    parent = os.environ.get("TMPDIR", "")
    return os.path.join(parent if os.path.isabs(parent) else "/tmp", f"{name}-{os.geteuid()}")


def require_private(path: str) -> None:
    """Raises OSError unless the folder is ours alone: in a shared /tmp, anybody could have made it first."""
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(0, "not a private folder of this user", path)


def private_folder(name: str) -> str:
    """Makes it if need be. Raises OSError."""
    path = private_path(name)
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        pass
    require_private(path)
    return path
