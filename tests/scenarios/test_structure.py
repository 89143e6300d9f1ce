"""The layers of the source, and the executables that they are built into."""
# ctest labels: unsanitized

import shutil
import subprocess

import pytest
from harness import BUILD, SOURCE


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """The source, configured and not yet built."""
    root = tmp_path_factory.mktemp("source")
    for name in "conf", "shim", "checker", "docs":
        shutil.copytree(SOURCE / name, root / name)
    shutil.copy(SOURCE / "CMakeLists.txt", root)
    subprocess.run(["cmake", "-S", root, "-B", root / "build", "-DCMAKE_BUILD_TYPE=None"],
                   check=True, capture_output=True)
    return root


@pytest.mark.parametrize("line, builds", [
    ('#include "base/text.h"', True),
    ('#include "policy/policy.h"', False),
    ('#include <policy/policy.h>', False),
    ('#include "../policy/policy.h"', False),
])
def test_a_backward_include_fails_the_build(copy, line, builds):
    header = "conf/path/glob.h"
    (copy / header).write_text((SOURCE / header).read_text() + line + "\n")
    result = subprocess.run(["cmake", "--build", copy / "build", "--target", "path"],
                            capture_output=True, text=True)
    assert (result.returncode == 0) == builds
    assert builds or "not beneath path/" in " ".join(result.stderr.split() + result.stdout.split())


def test_the_enforcing_executable_has_no_other_command():
    def commands_in(path):
        symbols = subprocess.run(["nm", path], capture_output=True, text=True, check=True).stdout
        return {name[8:] for kind, name in (line.split()[-2:] for line in symbols.splitlines())
                if name.startswith("command_") and kind in "dDrR"}
    assert commands_in(BUILD / "bin/agentguard") == {"shim", "check", "run"}
    assert "report" in commands_in(next(BUILD.glob("lib*/**/agentguard-tools")))


@pytest.mark.parametrize("layer", ["preload", "shim", "run"])
def test_whoever_may_start_agentguard_may_start_its_companions(user_world, layer):
    world = user_world
    companion = next(world.prefix.rglob("agentguard-tools"))
    world.policy()
    assert world.sh(layer, f"{companion} profiles").returncode == 126
    world.policy(f"exec = {world.agentguard}\n")
    assert world.sh(layer, f"{world.agentguard} why read .; true").stdout.startswith("allow read")


def test_a_companion_is_protected(user_world):
    world = user_world
    world.policy(f"write = {world.prefix}\n")
    companion = next(world.prefix.rglob("agentguard-tools"))
    assert "protected" in world.cli("why", "--policy", world.policy_file, "write", companion).stdout


def test_a_missing_companion_is_named(user_world):
    user_world.agentguard = shutil.copy(user_world.agentguard, user_world.home)
    result = user_world.cli("profiles")
    assert result.returncode == 125 and "agentguard-tools" in result.stderr
