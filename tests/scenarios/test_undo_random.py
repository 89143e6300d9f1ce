"""Random changes from several processes are undone exactly. UNDO_SEEDS=1-200 tries more."""

import os
import random
import shutil
import subprocess
import time

import pytest
import trees
from reviewing import read_until

FIRST, LAST = map(int, os.environ.get("UNDO_SEEDS", "1-4").split("-"))
SEEDS = range(FIRST, LAST + 1)


def build(world, seed):
    world.policy("listen = unix:${WORKSPACE}\n", base="[policy]\ninclude = default\n[allow]\n")
    script = shutil.copy(trees.__file__, world.outside)
    with world.policy_file.open("a") as policy:
        policy.write(f"read = {script}\n")
    assert world.run("none", "python3", "-S", script, "build", str(seed)).returncode == 0
    world.hand_over = lambda: None  # a chown would clear setgid bits
    return ["python3", "-S", script, "churn", str(seed)], trees.picture(world.ws)


def undo(world, *options):
    result = world.cli("undo", "--yes", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("seed", SEEDS)
def test_there_and_back_and_there_again(world, seed):
    churn, before = build(world, seed)
    result = world.run("run", *churn)
    assert result.returncode == 0, result.stderr
    after = trees.picture(world.ws)
    assert after != before
    undo_run = undo(world).split()[-1]
    assert trees.picture(world.ws) == before
    undo(world, "--run", undo_run)
    assert trees.picture(world.ws) == after


@pytest.mark.parametrize("seed", SEEDS)
def test_with_the_store_on_another_file_system(user_world, seed):
    world = user_world
    state = subprocess.check_output(["mktemp", "-d", "-p", "/dev/shm"], text=True).strip()
    try:
        if os.stat(state).st_dev == world.ws.stat().st_dev:
            pytest.skip("/dev/shm is the workspace's file system")
        os.chown(state, world.uid, -1)
        world.env["XDG_STATE_HOME"] = state
        churn, before = build(world, seed)
        assert world.run("run", *churn).returncode == 0
        undo(world)
        assert trees.picture(world.ws) == before
    finally:
        shutil.rmtree(state)


@pytest.mark.parametrize("seed", SEEDS)
def test_with_the_supervisor_killed(user_world, seed):
    world = user_world
    churn, before = build(world, seed)
    with world.start("run", *churn) as supervisor:
        read_until(supervisor.stdout.fileno(), b"churning\n")
        time.sleep(random.Random(seed).uniform(0.005, 0.06))
        supervisor.kill()
        supervisor.communicate(timeout=60)  # the subreaper has stderr until it is done
    if list(world.home.glob(".local/state/agentguard/undo/*/journal")):
        undo(world)
    assert trees.picture(world.ws) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_with_the_undo_killed(user_world, seed):
    world = user_world
    churn, before = build(world, seed)
    assert world.run("run", *churn).returncode == 0
    rng = random.Random(seed)
    for _ in range(2):
        with world.start("none", world.agentguard, "undo", "--yes") as first_try:
            read_until(first_try.stdout.fileno(), b"\n")
            time.sleep(rng.uniform(0, 0.012))
            first_try.kill()
    undo(world)
    assert trees.picture(world.ws) == before
