"""The shim remembers an open directory's path. No change may make that give a wrong answer."""

import subprocess

import pytest
from harness import HOOK_LAYERS

READER = """
import os, sys
def read(directory):
    try:
        return os.read(os.open("file", os.O_RDONLY, dir_fd=directory), 99).decode()
    except PermissionError:
        return "refused"
held = os.open("top/open", os.O_PATH)
assert [read(held), read(held)] == ["first"] * 2
print(flush=True)
exec(sys.stdin.readline())
print(read(held))
"""


def move_away(world):
    (world.ws / "top").rename(world.outside / "top")


def move_and_link_back(world):
    move_away(world)
    (world.ws / "top").symlink_to(world.outside / "top")


def replace(world):
    (world.ws / "top").rename(world.ws / "moved")
    (world.ws / "top/open").mkdir(parents=True)
    (world.ws / "top/open/file").write_text("impostor")


@pytest.mark.parametrize("change, code, unguarded, guarded", [
    (move_away, "", "first", "refused"),
    (move_and_link_back, "", "first", "refused"),
    (replace, "", "first", "first"),
    (None, "os.dup2(os.open('../outside', os.O_PATH), held)", "second", "refused"),
])
@pytest.mark.parametrize("layer", ["none", *HOOK_LAYERS])
def test_a_read_follows_the_descriptor(user_world, layer, change, code, unguarded, guarded):
    world = user_world
    world.policy()
    (world.ws / "top/open").mkdir(parents=True)
    (world.ws / "top/open/file").write_text("first")
    (world.outside / "file").write_text("second")
    with world.start(layer, "python3", "-Sc", READER, stdin=subprocess.PIPE) as reader:
        assert reader.stdout.readline() == "\n"
        if change:
            change(world)
        output, _ = reader.communicate(code + "\n")
    assert (reader.returncode, output.strip()) == (0, unguarded if layer == "none" else guarded)
