"""A HOME, a PATH and a working folder of a test's own, with the shim in front of one official CLI."""

import os
import subprocess
import sys

from prepare import ROOT, engine_packages, official_cli

PYTHON = os.path.realpath(sys.executable)


def write_launcher(path, version):
    """A `duckdb` command that runs this checkout on one engine."""
    paths = [str(ROOT), str(engine_packages(version))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{PYTHON} -IS\nimport sys\nsys.path += {paths!r}\nfrom shim.launch import main\nmain()\n")
    path.chmod(0o755)


class Sandbox:
    def __init__(self, folder, version):
        self.version = version
        self.home, self.work, self.tmp = folder / "home", folder / "work", folder / "tmp"
        for each in (self.home, self.work, self.tmp):
            each.mkdir(parents=True)
        self.shim = folder / "bin" / "duckdb"
        write_launcher(self.shim, version)
        self.official = official_cli(version)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": f"{self.shim.parent}:{self.official.parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }

    def write(self, name, content):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def start(self, command, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.work, env=self.env | (env or {}), **pipes | options)

    def run(self, command, stdin="", env=None):
        """Run to the end. Output is decoded without translating line ends."""
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        done = subprocess.run(
            command, input=data, cwd=self.work, env=self.env | (env or {}), capture_output=True, timeout=300
        )
        done.stdout, done.stderr = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
        return done

    def agent(self, *arguments, stdin="", env=None):
        """Call the shim as a harness does: set a marker, and capture the output."""
        return self.run([self.shim, *arguments], stdin, {"CLAUDECODE": "1"} | (env or {}))

    def real(self, *arguments, stdin="", env=None):
        return self.run([self.official, *arguments], stdin, env)
