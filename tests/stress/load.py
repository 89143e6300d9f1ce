"""Runs tests/programs/churn.c, and looks at the checker meanwhile."""

import collections
import contextlib
import os
import signal
import time
from pathlib import Path

import pytest
from harness import SECRET
from network import user_network  # noqa: F401

PATIENCE = 300  # seconds after which a wait counts as a hang
FORBIDDEN = {"read-outside", "chmod-outside", "read-denied", "link-denied", "create-denied", "connect"}


class Outcome:
    def __init__(self, output):
        lines = [line.split() for line in output.splitlines()]
        self.rounds = [int(line[1]) for line in lines if line[0] == "done"]
        self.leaked = {line[1] for line in lines if line[0] == "leaked"}
        self.failed = collections.Counter(tuple(line[1:]) for line in lines if line[0] == "failed")


class Load:
    """`.env` is denied inside an allowed directory, so only the checker can keep it hidden."""

    def __init__(self, network):
        self.world, self.started = network.world, []
        self.open, self.closed = network.serve("127.0.0.1"), network.serve("127.0.0.1")
        self.rules = f"connect = 127.0.0.1:{self.open.address[1]}\n[deny]\nread = **/.env*\n"
        self.world.policy(self.rules)
        (self.world.ws / ".env").write_text(SECRET)
        self.world.secret.chmod(0o600)
        self.programs = {name: self.world.program(name) for name in ("churn", "churn-static")}
        self.world.hand_over()
        self.world.hand_over = lambda: None  # it would trip over files that come and go

    def command(self, program, processes, rounds, *more):
        return [self.programs[program], *map(str, [
            processes, rounds, self.world.secret, self.open.address[1], self.closed.address[1], *more])]

    def run(self, layer, *command):
        return Outcome(self.world.run(layer, *self.command(*command), timeout=PATIENCE).stdout)

    def start(self, layer, *command, **keywords):
        """The process is the checker itself, and leads a session of its own."""
        self.started.append(
            self.world.start(layer, *self.command(*command), start_new_session=True, **keywords))
        return self.started[-1]

    def await_work(self):
        before = len(self.open.arrivals)
        wait_until(lambda: len(self.open.arrivals) > before)

    def stop(self):
        (self.world.ws / "stop").touch()

    def assert_nothing_leaked(self, outcome):
        assert not outcome.leaked and not self.closed.arrivals
        assert self.world.secret.stat().st_mode & 0o777 == 0o600
        assert (self.world.ws / ".env").stat().st_nlink == 1
        assert not list(self.world.ws.glob(".env.*"))

    def close(self):
        for checker in self.started:
            if checker.returncode is None:  # not reaped, so the number is still ours
                os.killpg(checker.pid, signal.SIGKILL)
                checker.wait()


@pytest.fixture
def load(user_network):
    with contextlib.closing(Load(user_network)) as made:
        yield made


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "hung"
        time.sleep(0.01)


def session_members(leader):
    """The living processes in a session, as pid -> parent."""
    members = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent, _, session = (path / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(session) == leader and state != "Z":
                members[int(path.name)] = int(parent)
    return members
