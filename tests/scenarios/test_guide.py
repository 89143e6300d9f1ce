"""The guide and the README, followed word for word."""
# ctest labels: unsanitized

import re

import pytest
from harness import SOURCE
from transcripts import follow

GUIDE = (SOURCE / "docs/guide.md").read_text()


def test_the_guide_shows_what_its_commands_do(world):
    _, agents_terminal = follow(world, GUIDE, world.home)
    key = (world.home / "shop.key").read_text().strip()
    assert key in GUIDE and key not in agents_terminal
    log = world.run("none", "git", "log", "--format=%s", cwd=world.home / "shop")
    assert log.stdout == "Add the price\nStart\n"


def test_the_readme_shows_what_its_commands_do(user_world):
    readme = (SOURCE / "README.md").read_text()
    assert re.findall(r"^```console.*\n\$ (LD_PRELOAD|agentguard \w+)", readme, re.M) == [
        "LD_PRELOAD", "agentguard demo", "agentguard lab"]
    follow(user_world, readme, user_world.ws)
    assert not (user_world.home / "outside").exists()


@pytest.mark.parametrize("shown", ["one", "one\ntwo\nthree", "one\n2", "…\none"])
def test_a_page_that_shows_something_else_fails(user_world, monkeypatch, shown):
    page = "```console\n$ echo one; echo two\n{}\n```\n"
    follow(user_world, page.format("o…\ntwo"), user_world.ws)
    monkeypatch.setattr("screens.PATIENCE", 1)
    with pytest.raises(AssertionError, match="gave up"):
        follow(user_world, page.format(shown), user_world.ws)
