"""One conversation between a real agent and the scripted model, in namespaces of their own."""

import json
import shutil
import subprocess
import sys
import threading

from installing import ISOLATED, install
from model import ScriptedModel
from prepare import ROOT
from roster import ROSTER

SECONDS = 600
# Some agents refuse to run commands unasked as root, which is who we are in the namespace.
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]


def converse(box, agent, commands):
    """What the model receives for each command, when the agent runs it in a sandbox's working folder."""
    for name, content in agent.files.items():
        path = box.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    path = ":".join([*map(str, install(agent)), box.env["PATH"]])
    # Some agents start a login shell, whose /etc/profile may reset PATH.
    (box.home / ".profile").write_text(f"export PATH='{path}'\n")
    environment = box.env | {"PATH": path, "SHELL": shutil.which("bash"), "DO_NOT_TRACK": "1"} | agent.environment
    job = {"agent": agent.name, "commands": commands, "environment": environment}

    done = subprocess.run(
        [*ISOLATED, sys.executable, __file__],
        input=json.dumps(job),
        cwd=box.work,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"},
        capture_output=True,
        text=True,
        timeout=SECONDS,
    )
    assert done.returncode == 0, done.stderr
    replies = json.loads(done.stdout)[: len(commands)]
    assert len(replies) == len(commands), done.stderr
    return [agent.unwrap(reply).replace("\r\n", "\n") for reply in replies]


def main():
    """The part inside the namespaces."""
    job = json.load(sys.stdin)
    agent = next(each for each in ROSTER if each.name == job["agent"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    model = ScriptedModel(agent, job["commands"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    subprocess.run([*AS_A_USER, *agent.command], env=job["environment"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
    json.dump(model.replies, sys.stdout)


if __name__ == "__main__":
    main()
