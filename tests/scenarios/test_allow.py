"""agentguard allow: the policy gains the lines that allow a request, and nothing else changes."""

import json
import stat

import pytest
from harness import SECRET


def allow(world, *words, **keywords):
    policy = ["--policy", world.policy_file] if world.policy_file else []
    return world.cli("allow", *policy, *words, **keywords)


def verdict(world, *words):
    policy = ["--policy", world.policy_file] if world.policy_file else []
    return json.loads(world.cli("why", "--json", *policy, *words).stdout)["verdict"]


def changes(world):
    log = world.home / ".local/state/agentguard/policy-changes.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def test_a_refused_read_works_afterwards_and_the_change_is_logged(world):
    world.policy()
    assert SECRET not in world.run("shim", "cat", world.secret).stdout
    result = allow(world, "read", world.secret, "--reason", "the tests need it")
    assert result.returncode == 0, result.stderr
    assert SECRET in world.run("shim", "cat", world.secret).stdout
    assert verdict(world, "write", world.secret) == "deny"
    assert "the tests need it" in world.policy_file.read_text()
    [event] = changes(world)
    assert event["event"] == "policy-change" and event["policy"] == str(world.policy_file)
    assert (event["section"], event["line"]) == ("allow", f"read = {world.secret}")
    assert (event["reason"], event["uid"]) == ("the tests need it", world.uid) and event["user"]


@pytest.mark.parametrize("named", ["", "/secret"], ids=["file", "directory"])
def test_a_link_that_a_run_could_have_made_is_confirmed(world, named):
    before = world.policy().read_text()
    (world.ws / "li\x1bnk").symlink_to(world.outside if named else world.secret)
    request = "read", f"{world.ws}/li\x1bnk{named}"
    result = allow(world, *request)
    assert result.returncode == 125 and f"leads to {world.secret}," in result.stderr
    assert "\x1b" not in result.stderr and world.policy_file.read_text() == before
    assert allow(world, *request, "--yes").returncode == 0
    assert SECRET in world.run("run", "cat", world.secret).stdout


def test_the_person_s_own_link_is_followed(world):
    world.policy()
    (world.home / "link").symlink_to(world.secret)
    assert allow(world, "read", "~/link").returncode == 0
    assert SECRET in world.run("run", "cat", world.secret).stdout


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_comments_line_endings_mode_and_link_are_kept(user_world, ending):
    world = user_world
    lines = [b"\xef\xbb\xbf [ Allow ] ; first", b"  exec = /usr  # why", b"", b"; about denials",
             b"[deny]", b"read = /caf\xe9"]
    real = world.outside / "real.ini"
    real.write_bytes(ending.join(lines))
    real.chmod(0o640)
    world.policy_file = world.root / "link.ini"
    world.policy_file.symlink_to(real)
    assert allow(world, "read", "/srv/data", "--reason", "data").returncode == 0
    after = real.read_bytes().split(ending)
    assert after[:2] + after[4:] == lines
    assert after[2].startswith(b"; ") and after[3] == b"read = /srv/data"
    assert world.policy_file.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert sorted(path.name for path in world.outside.iterdir()) == ["real.ini", "secret"]


def test_without_a_policy_the_users_own_is_created_over_the_default(world):
    result = allow(world, "connect", "pypi.example.org:443", "--reason", "pip", "--json")
    created = world.home / ".config/agentguard/policy.ini"
    assert json.loads(result.stdout)["policy"] == str(created)
    assert "include = default" in created.read_text()
    assert verdict(world, "connect", "pypi.example.org:443") == "allow"
    assert verdict(world, "write", "new") == "allow" and verdict(world, "read", ".env") == "deny"


def test_a_deny_rule_gets_an_exception_for_that_file_alone(user_world):
    assert allow(user_world, "read", ".env").returncode == 0
    assert verdict(user_world, "read", ".env") == "allow"
    assert verdict(user_world, "read", "sub/.env") == "deny"


def test_what_is_allowed_already_changes_nothing(user_world):
    before = user_world.policy().read_bytes()
    result = allow(user_world, "read", "/usr/bin/cat")
    assert result.returncode == 0 and "already" in result.stdout
    assert user_world.policy_file.read_bytes() == before and not changes(user_world)


@pytest.mark.parametrize("name", ["a\nwrite = /", "a\rwrite = /", "a ; b", "a # \"b\" 'c'", "*",
                                  "${HOME}", "a\\", "end ", "caf\udce9"])
def test_odd_names_and_reasons_add_one_rule_and_no_more(user_world, name):
    world = user_world
    before = len(world.policy().read_bytes().splitlines())
    target = f"{world.outside}/{name}"
    result = allow(world, "read", target, "--reason", "x\nwrite = /\r[allow]\rexec = /")
    assert result.returncode == 0, result.stderr
    assert len(world.policy_file.read_bytes().splitlines()) == before + 2
    assert verdict(world, "read", target) == "allow"
    assert verdict(world, "read", world.secret) == "deny"


@pytest.mark.parametrize("words, cause", [
    (["env", "A\nwrite = /"], "line break"),
    (["env", "A=1"], "would not load"),
    (["connect", "example.org:99999"], "port"),
    (["raed", "/x"], "read"),
    (["read"], "target"),
    (["write", "../policy.ini"], "protected"),
    (["read", "/x", "--reason", "y" * 2000], "at most"),
    (["read", "/x", "--log", "/nowhere/log"], "cannot open the log"),
])
def test_a_bad_request_is_refused_and_nothing_changes(user_world, words, cause):
    before = user_world.policy().read_bytes()
    result = allow(user_world, *words)
    assert result.returncode == 125 and cause in result.stderr
    assert user_world.policy_file.read_bytes() == before and not changes(user_world)


def test_a_broken_missing_or_read_only_policy_is_left_alone(user_world):
    world = user_world
    before = world.policy("raed = /x\n").read_bytes()
    assert "policy.ini:6" in allow(world, "read", "/y").stderr
    assert world.policy_file.read_bytes() == before
    world.policy().chmod(0o444)
    assert "Permission denied" in allow(world, "read", "/y").stderr
    world.policy_file.unlink()
    assert "No such file" in allow(world, "read", "/y").stderr
    assert not world.policy_file.exists()


def test_concurrent_edits_lose_nothing(user_world):
    world = user_world
    world.policy()
    script = f"""for n in $(seq 20); do
        {world.agentguard} allow --policy {world.policy_file} read /srv/$n &
    done; wait"""
    world.sh("none", script)
    lines = world.policy_file.read_text().splitlines()
    assert all(f"read = /srv/{n}" in lines for n in range(1, 21))
    assert len(changes(world)) == 20


def test_a_guarded_command_is_refused(user_world):
    world = user_world
    before = world.policy(f"exec = {world.prefix}\n").read_bytes()
    result = world.run("shim", world.agentguard, "allow", "--policy", world.policy_file,
                       "read", world.secret)
    assert result.returncode == 125 and "guarded" in result.stderr
    assert world.policy_file.read_bytes() == before
