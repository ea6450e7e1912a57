"""Install real agents under .build/agents, each in a folder of its own."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from prepare import BUILD, build_once

AGENTS = BUILD / "agents"
# The oldest version that every agent accepts, and conda-forge's package.
RUNTIMES = {"node": ((22, 0), "nodejs=24.16.0"), "python3": ((3, 12), "python=3.12")}
# Agents call home, so whatever runs their code gets no network but loopback, and none of its processes outlives it.
ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]


def install(agent):
    """The folders that the agent needs on PATH."""
    folder = AGENTS / agent.label
    if agent.conda:
        install_from_conda(folder, agent.conda)
        return [folder / "bin"]
    if agent.pypi:
        python = runtime("python3")
        build_once(folder, agent.pypi, lambda: install_from_pypi(folder, agent.pypi, python))
        return [folder / "bin"]
    node = runtime("node")
    build_once(folder, agent.npm, lambda: install_from_npm(folder, agent.npm, node))
    return [folder / "node_modules" / ".bin", node.parent]


def install_from_pypi(folder, packages, python):
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "-q", *packages], check=True)


def install_from_npm(folder, packages, node):
    path = {"PATH": f"{node.parent}:/usr/bin:/bin"}
    folder.mkdir(parents=True)
    download = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *packages]
    subprocess.run(download, env=os.environ | path, check=True)
    # An install script may start the agent.
    finish = ["npm", "rebuild", "--offline", *packages]
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([*ISOLATED, *finish], cwd=folder, env=path | {"HOME": home}, check=True)


def install_from_conda(folder, package):
    if not shutil.which("micromamba"):
        raise RuntimeError(f"put micromamba on PATH, to fetch {package}")
    create = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package]
    build_once(folder, package, lambda: subprocess.run(create, check=True))


def runtime(name):
    """The program on PATH if it is new enough, or else conda-forge's."""
    oldest, package = RUNTIMES[name]
    if found := shutil.which(name):
        version = subprocess.run([found, "--version"], capture_output=True, text=True, check=True).stdout
        if tuple(map(int, re.findall(r"\d+", version))) >= oldest:
            return Path(found)
    install_from_conda(AGENTS / name, package)
    return AGENTS / name / "bin" / name
