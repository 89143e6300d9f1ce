"""What the tests of undo share: a small repository, and a run that takes orders while it is live."""

import contextlib
import json
import subprocess

import pytest

GIT = "git -c user.name=t -c user.email=t@example.test"


@pytest.fixture
def project(user_world):
    world = user_world
    world.policy(base="[policy]\ninclude = base\ntmpdir = private\n[allow]\nwrite = ${WORKSPACE}\n"
                      f"write = ${{TMPDIR}}\nexec = {world.prefix}\n")
    world.env["PATH"] += f":{world.agentguard.parent}"
    made = world.sh("none", "mkdir src empty; seq 9 >src/main.c; echo old >notes; ln -s notes link;"
                            f"echo '*.o' >.gitignore; head -c 99 /dev/zero >main.o; git init -q;"
                            f"git add .; {GIT} commit -qm unpushed")
    assert made.returncode == 0, made.stderr
    return world


def guarded(world, script):
    result = world.sh("run", script)
    assert result.returncode == 0, result.stderr
    return result


def undo(world, *words, status=0):
    result = world.cli("undo", "--yes", *words)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def store(world):
    return world.home / ".local/state/agentguard/undo"


def person(world, script):
    result = world.sh("none", script)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def text(world, name):
    return (world.ws / name).read_text()


def steps(world, *words):
    return json.loads(world.cli("steps", "--json", *words).stdout)["steps"]


def changed(world, step):
    return [change["path"].removeprefix(f"{world.ws}/") for change in step["changes"]]


class Agent:
    """A shell in a live run. Each order has been carried out when its call returns."""

    def __init__(self, world):
        self.world = world
        self.process = world.start("run", "bash", "--norc", "-s", options=["--quiet"],
                                   stdin=subprocess.PIPE)
        self("true")

    def settle(self):
        """Returns once the journal has taken in all that the run has closed."""
        self.world.cli("steps")

    def order(self, script):
        self.process.stdin.write(f"{script}\necho status $?\n")
        self.process.stdin.flush()

    def await_status(self):
        for line in self.process.stdout:
            if line.startswith("status "):
                return int(line.split()[1])
        return None

    def __call__(self, script):
        self.order(script)
        assert self.await_status() == 0, script

    def end(self):
        try:
            self.process.communicate("kill $(jobs -p)\n", timeout=60)
        finally:
            self.process.kill()


@contextlib.contextmanager
def live(world):
    world.hand_over()
    hand_over, world.hand_over = world.hand_over, lambda: None
    agent = Agent(world)
    try:
        yield agent
    finally:
        agent.end()
        world.hand_over = hand_over
