"""Help, the version, and mistakes on the command line."""

import json
import re

import pytest
from harness import SOURCE

COMMANDS = re.findall(r'^    \{"(\w+)",', (SOURCE / "checker/cli/catalog.c").read_text(), re.MULTILINE)
assert "run" in COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_an_example(user_world, command):
    assert re.search(rf"^ +{command} ", user_world.cli("--help").stdout, re.MULTILINE)
    result = user_world.cli(command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"agentguard {command}" in result.stdout.partition("Example")[2]
    assert user_world.cli("help", command).stdout == result.stdout


def test_the_overview_is_grouped_by_task_and_fits_a_terminal(user_world):
    overview = user_world.cli("--help").stdout
    assert [line for line in overview.splitlines() if len(line) > 80] == []
    groups = [re.findall(r"^  (\S+)", group, re.MULTILINE) for group in overview.split(":\n")[1:]]
    places = [next(i for i, names in enumerate(groups) if command in names)
              for command in ("claude", "run", "undo", "init", "lab")]
    assert places == [0, 1, 2, 3, 4]


def test_version(user_world):
    version = re.search(r"agentguard VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    assert user_world.cli("--version").stdout == f"agentguard {version}\n"
    assert json.loads(user_world.cli("--version", "--json").stdout)["version"] == version


@pytest.mark.parametrize("arguments, words", [
    ([], "lint"),
    (["lintt"], "did you mean 'lint'?"),
    (["--policy", "a", "why"], "the command comes first"),
    (["why", "--polcy", "a"], "did you mean '--policy'?"),
    (["why", "--policy"], "--policy needs a value"),
    (["why", "--policy="], "--policy needs a FILE"),
    (["why", "--json=yes"], "--json takes no value"),
    (["why", "-x"], "no option 'x'"),
    (["why", "read"], "expected an action and a target"),
    (["why", "raed", "a"], "did you mean 'read'?"),
    (["why", "read", "a", "b"], "quote a path that has spaces"),
    (["why", "connect", "https://a.test"], "rather than a URL"),
    (["why", "--profile", "pyhton", "read", "a"], "did you mean 'python'?"),
    (["lint", "a", "b"], "lint takes one file"),
    (["shim"], "needs a command to run"),
    (["shim", "--workspace", "missing", "--", "touch", "ran"], "missing: cannot be the workspace"),
    (["shim", "--policy", "missing", "--", "touch", "ran"], "missing: cannot read the policy"),
])
def test_a_mistake_is_named(user_world, arguments, words):
    result = user_world.cli(*arguments)
    assert (result.returncode, result.stdout) == (125, "")
    assert words in result.stderr
    assert not (user_world.ws / "ran").exists()


def test_options_after_the_command_are_its_own(user_world):
    assert user_world.cli("shim", "printf", "%s,", "--help", "--quiet").stdout == "--help,--quiet,"


def test_an_option_beats_its_variable(user_world):
    variables = {"AGENTGUARD_POLICY": str(user_world.policy("read = /srv\n"))}
    assert user_world.cli("why", "read", "/srv", env=variables).returncode == 0
    result = user_world.cli("why", "--policy=/dev/null", "read", "/srv", env=variables)
    assert result.returncode == 1


def test_lost_output_is_a_failure(user_world):
    with open("/dev/full", "wb") as full:
        result = user_world.cli("lint", "--json", stdout=full)
    assert result.returncode == 125 and "cannot write the output" in result.stderr
