"""Runs each script and what was stored for it, and fails if they differ in any way.

Reads two JSON lists of base64: the scripts, and the stored files.
"""

import base64
import json
import pathlib
import subprocess
import sys

FOLDER = pathlib.Path("/var/lib/cloud/two words")
FILE = FOLDER / "part-001"


def run(body: bytes, *command: str) -> tuple[int, bytes, bytes, dict[str, tuple[int, bytes]]]:
    FILE.write_bytes(body)
    FILE.chmod(0o700)
    env = {"PATH": "/usr/bin:/bin", "INSTANCE_ID": "i-1"}
    done = subprocess.run([*command, FILE], input=b"typed\n", env=env, capture_output=True)
    left = {f.name: (f.stat().st_mode, f.read_bytes()) for f in FOLDER.iterdir()}
    return done.returncode, done.stdout, done.stderr, left


FOLDER.mkdir(parents=True)
for folder in "/tmp", "/run":
    subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", folder], check=True)

scripts, stored = ([base64.b64decode(body) for body in bodies] for bodies in json.load(sys.stdin))
wrapped = [(script, file) for script, file in zip(scripts, stored, strict=True) if script != file]
assert {b"| base64 -d" in file for _, file in wrapped} == {True, False}, "one kind of wrapper is not tried"
for script, wrapper in wrapped:
    want = run(script)
    # On Amazon Linux, sh is bash.
    for got in run(wrapper), run(wrapper, "bash", "--posix"):
        assert got == want, f"{wrapper!r}\ngives {got}\nwant  {want}"
assert not [*pathlib.Path("/tmp").iterdir(), *pathlib.Path("/run").iterdir()]

# A wrapper that is not $0 leaves that file alone.
other = b"#!/bin/sh\necho other\n"
status, _, error, left = run(other, "sh", "-c", wrapped[0][1].decode())
assert (status, left) == (1, {FILE.name: (0o100700, other)}) and b"cannot decode" in error, (status, error, left)

# On a full disk it fails, runs nothing, and leaves nothing.
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", FOLDER], check=True)
small = min((wrapper for _, wrapper in wrapped), key=len)
status, output, _, left = run(small)
assert (status, output, left) == (1, b"", {FILE.name: (0o100700, small)}), (status, output, left)
