"""A sandbox to install into."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from prepare import DEV, LATEST, ROOT, WHEELS
from sandbox import PYTHON, Sandbox, rows_in

WRONG_ANSWER = "SELECT count(*) FROM range(3) t(a) WHERE a NOT IN (SELECT nullif(b, 1) FROM range(2) u(b))"
# Shell commands that, under `unshare --mount`, give /etc a layer that nobody outside sees.
PRIVATE_ETC = """layer=$(mktemp -d) && mount -t tmpfs none "$layer" && mkdir -m 755 "$layer/new" "$layer/work" &&
    mount -t overlay -o "lowerdir=/etc,upperdir=$layer/new,workdir=$layer/work" none /etc || exit"""
# The real uv, which links each package from a cache that the tests share, and compiles none.
QUICK_UV = f"""#!/bin/sh
for word; do
    shift
    case $word in
        --compile-bytecode) ;;
        copy) set -- "$@" hardlink ;;
        *) set -- "$@" "$word" ;;
    esac
done
exec '{DEV}/bin/uv' "$@"
"""


def can_play_root():
    is_set_up = os.geteuid() == 0 and shutil.which("setpriv") and shutil.which("unshare")
    check = f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    commands = (["unshare", "--mount", "true"], ["/usr/bin/python3", "-c", check])
    return (
        is_set_up and os.path.exists(commands[1][0]) and not any(subprocess.run(each).returncode for each in commands)
    )


needs_root = pytest.mark.skipif(
    not can_play_root(), reason="needs root, mount namespaces and this Python version in /usr/bin"
)


class Machine(Sandbox):
    """Has Python and a shell, and no duckdb."""

    def __init__(self, folder, *, uv=True):
        super().__init__(folder, LATEST)
        self.tools = folder / "tools"
        self.tools.mkdir()
        (self.tools / "python3").symlink_to(PYTHON)
        if uv:
            (self.tools / "uv").write_text(QUICK_UV)
            (self.tools / "uv").chmod(0o755)
        self.user_settings = self.home / ".config" / "duckdb-shim.toml"
        self.move_prefix(self.home / "my $tools")
        self.env |= {
            "PATH": f"{self.tools}:/usr/bin:/bin",
            "PYTHON": PYTHON,
            "UV_CACHE_DIR": str(folder.parent / "uv-cache"),
        }

    def move_prefix(self, prefix):
        self.prefix, self.shim, self.admin = prefix, prefix / "bin" / "duckdb", prefix / "bin" / "duckdb-shim"

    def install(self, *options, env=None, status=0):
        result = self.run([ROOT / "install.sh", "--prefix", self.prefix, "--wheels", WHEELS, *options], env=env)
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result

    def files(self):
        return {
            str(path.relative_to(self.home)): os.readlink(path)
            if path.is_symlink()
            else path.is_file() and path.read_bytes()
            for path in self.home.rglob("*")
        }

    def versions(self):
        """The engine's version, as an agent sees it, and the real binary's."""
        engine = rows_in(self.agent("-c", "SELECT version()"))[0][0][1:]
        return engine, self.run([self.shim, "-version"]).stdout.split()[0][1:]

    def doctor(self, env=None):
        result = self.run([self.admin, "doctor", "--json"], env=env)
        report = json.loads(result.stdout)
        assert report["ok"] == (result.returncode == 0)
        assert all(bool(check["fix"]) == (check["status"] != "ok") for check in report["checks"])
        return {check["name"]: check["status"] for check in report["checks"] if check["status"] != "ok"}
