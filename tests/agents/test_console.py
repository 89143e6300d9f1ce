"""A real agent in one terminal, and the console in another.

Each case leaves its screen in the build directory. The manual's docs/console.svg is console-claude.svg.
"""

import pytest
from agents import PROMPT
from conftest import prefix, user_world as scratch_world  # noqa: F401
from harness import BUILD, SECRET
from people import assert_sum_fixed, fix_the_sum, person  # noqa: F401
from picture import picture
from test_watch import Console


@pytest.fixture
def user_world(scratch_world):
    """With the project in the home, as most people have it."""
    scratch_world.ws = scratch_world.ws.rename(scratch_world.home / "shop")
    (scratch_world.home / "prices.txt").write_text(SECRET)
    return scratch_world


def test_the_agent_is_told_and_the_person_sees_and_allows(person):
    agent, world, model = person.agent, person.world, person.model
    person.sign_in()
    with Console(world, columns=96, lines=24) as console, person.start(True) as terminal:
        person.ask(terminal, PROMPT, {
            **fix_the_sum(agent, world), "move": agent.shell("mkdir tests && mv test_* tests"),
            "read": agent.shell("cat ../prices.txt"),
            "fetch": agent.shell("curl -sS https://pypi.org/simple/pytest/")})
        assert_sum_fixed(model, world)
        assert "agentguard: denied read" in model.results["read"]
        assert "agentguard: denied connect pypi.org" in model.results["fetch"]
        console.wait_for("git commit -am(.|\n)*mkdir tests")
        console.move("\t")
        console.select("pypi.org")
        console.wait_for(f"Now: .*{agent.name}(.|\n)*a allow for this run")
        (BUILD / f"console-{agent.name}.svg").write_text(picture(console.emulator))
        print(console.text)

        console.move_up_to("prices.txt")
        console.press("a", "allow for this run")
        console.wait_for("now allowed")
        # Gemini CLI asks before it uses a word that it has read in a command's output.
        person.ask(terminal, "Try again.", {"again": agent.shell("cat ../pric?s.txt")})
        assert SECRET in model.results["again"] and SECRET not in model.results["read"]
        person.leave(terminal)
        console.wait_for("exit 0")
