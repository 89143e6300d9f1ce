"""A real agent's work falls into steps."""

import re

import pytest
from agents import ClaudeCode, Codex, GeminiCli
from conftest import prefix, user_world  # noqa: F401
from network import user_network  # noqa: F401
from test_real import Session
from undoing import changed, person, steps, undo


class Worker(Session):
    def script(self):
        agent = self.agent
        return {"edit": agent.write(self.world.ws / "first.txt", "1"),
                "one": agent.shell("echo 2 >second.txt; cp second.txt third.txt"),
                "two": agent.shell("git add . && git commit -m Work"),
                "again": agent.write(self.world.ws / "last.txt", "4")}


@pytest.mark.parametrize("agent", [Codex(), GeminiCli(), ClaudeCode()], ids=lambda agent: agent.profile)
def test_each_tool_call_is_a_step(user_network, agent):
    session = Worker(agent, user_network)
    world = session.world
    session.run("run")
    listed = steps(world)
    print(world.cli("steps").stdout)
    assert [[path for path in changed(world, step) if not path.startswith(".git")] for step in listed] == [
        ["first.txt"], ["second.txt", "third.txt"], [], ["last.txt"]]
    assert re.fullmatch(r"(\S+ -c ')?git add \. && git commit -m Work'?", listed[2]["command"])
    undo(world, "--since", str(listed[2]["number"]))
    assert person(world, "git log --format=%s; ls *.txt") == "Start\nfirst.txt\nsecond.txt\nthird.txt\n"
