"""The recipes in the policy's reference do what they say."""

import json
import re

import pytest
from harness import SECRET, SOURCE


def use_recipe(world, title):
    page = (SOURCE / "docs/policy.md").read_text(encoding="utf-8")
    text = re.search(rf"^### {title}\n.*?```ini\n(.*?)```", page, re.DOTALL | re.MULTILINE)[1]
    return world.policy(text, base="[policy]\ninclude = default\n")


def verdict(world, *question):
    answer = world.cli("why", "--json", "--policy", world.policy_file, *question)
    return json.loads(answer.stdout)["verdict"]


def test_a_command_but_not_one_that_shares_its_word(user_world):
    use_recipe(user_world, "Ask about git push, but not git stash push")
    for command in ("git push", "git -C src push origin", "git push origin stash"):
        assert verdict(user_world, "exec", command) == "ask"
    assert verdict(user_world, "exec", "git stash push -m x") == "allow"


@pytest.mark.parametrize("layer", ["preload", "run"])
def test_all_but_home_except_these(user_world, layer):
    world = user_world
    world.ws = world.home / "src/project"
    hidden, shown = ["diary", "src/other", "src/project/.env"], ["notes/a", "src/project/b"]
    for name in hidden + shown:
        (world.home / name).parent.mkdir(parents=True, exist_ok=True)
        (world.home / name).write_text(name + "\n")
    policy = use_recipe(world, "Read all but the home directory, except some of it")
    files = [world.secret, *(world.home / name for name in hidden + shown)]
    assert world.run("none", "cat", *files).stdout.split() == [SECRET, *hidden, *shown]
    assert world.run(layer, "cat", *files).stdout.split() == [SECRET, *shown]
    assert "overruled" not in world.cli("lint", "--json", policy).stdout
    world.cli("allow", "--policy", policy, "read", world.home / "diary")
    assert world.run(layer, "cat", *files).stdout.split() == [SECRET, "diary", *shown]


def test_asking_about_what_a_profile_denies(user_world):
    use_recipe(user_world, "Ask about what a profile denies")
    assert verdict(user_world, "read", ".env") == verdict(user_world, "write", ".env") == "ask"
    assert verdict(user_world, "read", "sub/.env") == "deny"


def test_a_denial_that_is_not_inherited_keeps_the_nearer_ones(user_world):
    user_world.policy("[deny]\nread = ..\nread = !inherited:.\nread = **/.env\n")
    assert verdict(user_world, "read", "file") == "allow"
    assert verdict(user_world, "read", "a/.env") == "deny"


@pytest.mark.parametrize("line, message", [("read = inherited:~", "write !inherited:"),
                                           ("read = !inherited:~/*", "without wildcards")])
def test_a_mistake_with_inherited_is_named(user_world, line, message):
    user_world.policy(line)
    result = user_world.run("shim", "true")
    assert result.returncode == 125 and message in result.stderr
