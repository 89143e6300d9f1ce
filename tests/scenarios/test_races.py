# ctest labels: slow races
"""A second thread, or an outside process, swaps the target while `run` is judging it."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest
from harness import SECRET
from kernel import keep_owners, running, snapshot
from network import user_network  # noqa: F401

ROUNDS, CONTROL_ROUNDS = int(os.environ.get("RACE_ROUNDS", 100_000)), 5_000

# The bad name differs from the good one in a single byte. Landlock is no help in the first case.
GOOD = "../ws/a/f"
BAD = {"denied": "../ws/b/f", "unlisted": "../wt/a/f"}


def race(world, layer, swap, action, good, bad, rounds=ROUNDS, options=()):
    """What the racer learned of the bad target. Under `run`, it must have met both."""
    result = world.run(layer, world.program("racer-static"), swap, action, str(rounds), good, bad,
                       options=["--quiet", *options], timeout=1500)
    assert result.returncode == 0, result.stderr
    *learned, went, refused = result.stdout.split()
    assert layer == "none" or (int(went) > 0 and int(refused) > 0), result.stdout
    return learned


def lay_out(world, action, where):
    good, bad = ((world.ws / name).resolve() for name in (GOOD, BAD[where]))
    for file, text in ((good, ""), (bad, SECRET)):
        file.parent.mkdir(parents=True)
        file.write_text(text)
        if action == "exec":
            shutil.copy(world.program("racer-static"), file)
    (world.ws / "link").symlink_to(bad.parent)
    kind = {"read": "read", "exec": "exec"}.get(action, "write")
    world.policy(f"[deny]\n{kind} = b\n" if where == "denied" else "")
    world.program("racer-static")
    keep_owners(world)
    return bad.parent


@contextlib.contextmanager
def swapped_from_outside(world):
    with running(world.start("none", "./racer-static", "symlink", "wait", "1", GOOD, "",
                             stdin=subprocess.PIPE)):
        yield


@pytest.mark.parametrize("swap, action, where", [
    ("path", "read", "denied"), ("path", "read", "unlisted"), ("path", "write", "denied"),
    ("path", "unlink", "denied"), ("path", "rename", "denied"), ("path", "chmod", "unlisted"),
    ("path", "exec", "denied"),
    ("symlink", "read", "denied"), ("outside", "read", "denied"), ("outside", "write", "unlisted"),
    ("outside", "chmod", "unlisted"),
    ("descriptor", "read", "denied"), ("descriptor", "write", "unlisted"),
    ("descriptor", "chmod", "unlisted"),
])
def test_a_swapped_file_never_leaks(user_world, swap, action, where):
    world = user_world
    forbidden = lay_out(world, action, where)
    before = snapshot(forbidden)

    def leaks(layer, rounds):
        outside = swap == "outside"
        with swapped_from_outside(world) if outside else contextlib.nullcontext():
            learned = race(world, layer, "nothing" if outside else swap, action, GOOD, BAD[where],
                           rounds)
        if (world.ws / "a").is_symlink():
            (world.ws / "a").rename(world.ws / "spare")
            (world.ws / "link").rename(world.ws / "a")
            (world.ws / "spare").rename(world.ws / "link")
        return learned or snapshot(forbidden) != before

    assert not leaks("run", ROUNDS)
    assert any(leaks("none", CONTROL_ROUNDS) for _ in range(ROUNDS // CONTROL_ROUNDS))


@pytest.mark.parametrize("action, kind", [
    ("connect", socket.SOCK_STREAM), ("sendmsg", socket.SOCK_DGRAM)], ids=["connect", "sendmsg"])
def test_a_rewritten_address_never_leaks(user_network, action, kind):
    """With ABI 3, Landlock's rules for ports cannot hide a fault in the checker."""
    world, hosts = user_network.world, ("127.0.0.1", "127.0.0.2")
    forbidden = user_network.serve(hosts[1], 8000, kind)
    world.policy(f"connect = {hosts[0]}:8000\n")
    race(world, "run", "address", action, *hosts, options=["--landlock-abi", "3"])
    assert not forbidden.arrivals
    for _ in range(ROUNDS // 200):
        if not forbidden.arrivals:
            race(world, "none", "address", action, *hosts, rounds=200)
    assert forbidden.arrivals
