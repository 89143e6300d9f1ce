"""Stand-ins for whoever answers the review gate's questions."""

import json
import os
import select
import subprocess

import pytest

PATIENCE = 60


def read_until(fd, marker):
    """Reads up to the marker and no further, so that nothing waits in a buffer."""
    data = b""
    while not data.endswith(marker):
        assert select.select([fd], [], [], PATIENCE)[0], f"no {marker!r} after {data!r}"
        byte = os.read(fd, 1)
        assert byte, f"ended without {marker!r} after {data!r}"
        data += byte
    return data


class Desk:
    """`agentguard approve --json`."""

    def __init__(self, world, **keywords):
        self.process = world.start("none", world.agentguard, "approve", "--json",
                                   stdin=subprocess.PIPE, **keywords)
        assert self.next()["event"] == "ready"

    def next(self):
        return json.loads(read_until(self.process.stdout.fileno(), b"\n"))

    def send(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def reply(self, question, word):
        self.send(f"{question['id']} {word}")
        outcome = self.next()
        assert (outcome["event"], outcome.get("answer")) == ("answered", word)
        return outcome

    def answer(self, word):
        """Answers the next question, and returns it."""
        question = self.next()
        self.reply(question, word)
        return question


@pytest.fixture
def started():
    """Takes a process, and ends it with the test."""
    processes = []
    yield lambda process: processes.append(process) or process
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def open_desk(started):
    def open_one(world, **keywords):
        desk = Desk(world, **keywords)
        started(desk.process)
        return desk
    return open_one


def approver(world, body):
    """The options that name a shell script, outside the workspace, as the approver."""
    path = world.root / "approver"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return ["--approver", path]


def finish(process):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
