"""A stand-in for an agent: runs one command with stdout wired as a real agent wires it, and prints what it captured."""

import json
import os
import socket
import subprocess
import sys
import threading

job = json.loads(os.environ.pop("STANDIN"))
command, environment = job["command"], dict(os.environ) | job["markers"]
options = {"env": environment, "stdin": subprocess.DEVNULL}

if job["wiring"] == "pipe":
    captured = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options).stdout
elif job["wiring"].endswith("socket"):
    ours, theirs = socket.socketpair()
    stdout, reader = socket.socketpair() if job["wiring"] == "stderr socket" else (theirs, None)
    if reader:
        threading.Thread(target=reader.makefile("rb").read, daemon=True).start()
    with subprocess.Popen(command, stdout=stdout, stderr=theirs, **options):
        theirs.close()
        captured = ours.makefile("rb").read()
elif job["wiring"] == "pty":
    sys.path.append(job["packages"])
    import ptyprocess

    terminal, captured = ptyprocess.PtyProcess.spawn(command, env=environment, dimensions=(24, 80)), b""
    try:
        while True:
            captured += terminal.read(65536)
            if captured.endswith(b"\x1b[c"):
                terminal.write(b"\x1b[?1;2c")  # or a person's DuckDB waits five seconds for the terminal's answer
    except EOFError:
        terminal.delayafterclose = 0
        captured = captured.replace(b"\r\n", b"\n")
else:
    path = os.path.join(os.environ["TMPDIR"], job["wiring"])
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab") as file:
        file.truncate(0)
        process = subprocess.Popen(command, stdout=file, stderr=file, **options)
        if job["keeps_file_open"]:
            process.wait()
    process.wait()
    with open(path, "rb") as file:
        captured = file.read()

sys.stdout.buffer.write(captured)
