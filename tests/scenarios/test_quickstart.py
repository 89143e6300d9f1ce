"""A new user's first steps: clone, ./quickstart, install."""

# ctest labels: slow unsanitized

import re
import subprocess

import pytest
from harness import SOURCE

SCREEN_LINES = 40


def test_a_clone_builds_shows_each_layer_and_installs(user_world):
    world, origin = user_world, user_world.root / "origin.git"
    if subprocess.run(["git", "clone", "-q", "--bare", "--no-local", SOURCE, origin],
                      check=False).returncode:
        pytest.skip("the source tree is not a git repository")
    clone = world.ws / "my clone"
    assert world.run("none", "git", "clone", f"file://{origin}", clone).returncode == 0

    demo = world.run("none", clone / "quickstart", timeout=1500)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert demo.stdout.count("API_KEY=") == 2 and "static binary" in demo.stdout
    assert len(demo.stdout.splitlines()) <= SCREEN_LINES
    assert not list(world.home.iterdir())
    assert world.run("none", "git", "status", "--porcelain", cwd=clone).stdout == ""

    preload = re.search(r"`(LD_PRELOAD=build/.*?)`", (clone / "README.md").read_text())[1]
    assert "has a space" in world.sh("none", preload, cwd=clone).stderr
    world.sh("none", "mkdir build; cp -r 'my clone/build/lib' build")
    refused = world.sh("none", preload)
    assert "agentguard: denied write" in refused.stderr and not (world.home / "outside").exists()
    world.sh("none", preload.split(maxsplit=1)[1])
    assert (world.home / "outside").exists()

    installed = world.sh("none", "cmake --install build --prefix ~/.local && rm -r build", cwd=clone)
    assert installed.returncode == 0 and "full path" in installed.stdout
    world.agentguard = world.home / ".local/bin/agentguard"
    result = world.sh("run", f"touch made; cat {world.secret}")
    assert (world.ws / "made").exists() and result.stdout == ""
