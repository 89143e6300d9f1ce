"""A command can work in a directory that no absolute path reaches. It is still judged there."""

import pytest
from harness import SECRET

NAMES = ["{}", "../inner/{}", "/proc/self/cwd/{}"]


def read_from_within(world, layer, name):
    inner = world.ws / "closed" / "open" / "inner"
    inner.mkdir(parents=True, exist_ok=True)
    (inner / ".env").write_text(SECRET)
    (inner / "plain").write_text("plain")
    show = world.program("show-static")
    script = f"cd {inner} && chmod 0 ../.. && {show} {name}; chmod 700 {world.ws}/closed"
    return inner, world.sh(layer, script)


@pytest.mark.parametrize("name", NAMES)
def test_check_reports_the_breach(user_world, name):
    inner, result = read_from_within(user_world, "check", name.format(".env"))
    assert (result.stdout, result.returncode) == (SECRET, 99)
    assert user_world.records(verdict="breach", resolved=inner / ".env")


@pytest.mark.parametrize("name", NAMES)
def test_run_allows_and_refuses_as_elsewhere(user_world, name):
    both = f"{name.format('plain')} {name.format('.env')}"
    inner, result = read_from_within(user_world, "run", both)
    assert result.stdout == "plain"
    assert user_world.records(verdict="deny", resolved=inner / ".env")
