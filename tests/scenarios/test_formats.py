"""Files in version 1 of each format, in tests/formats, keep their meaning."""

import json
import shutil

import pytest
from harness import SOURCE

SAMPLES = SOURCE / "tests" / "formats"

VERDICTS = {
    "allow": ["write a", "exec a", "read ~/.gitconfig", "read ~/.cache/tool/a",
              "read /srv/a b, c # d",
              "read /srv/star*", "read /srv/logs/day-01/a.txt", "connect a.example.com:443",
              "connect 127.0.0.1:5432", "connect 192.0.2.9:8099", "connect [2001:db8::1]:1",
              "connect unix:/srv/agent.sock", "connect unix:@sample-1", "listen 127.0.0.1:80",
              "env CARGO_HOME", "read a/.env.example", "exec git status"],
    "ask": ["exec git push", "write deploy/a"],
    "deny": ["read /dropped", "read /srv/starry", "read /srv/logs/day-1/a.txt",
             "write ~/.gitconfig",
             "connect example.com:443", "connect 192.0.2.9:8100", "connect private.example.com:443",
             "listen 0.0.0.0:80", "read a/.env.local", "write .git/hooks/a", "write .git/config",
             "env CARGO_REGISTRY_TOKEN"],
}


@pytest.mark.parametrize("verdict", VERDICTS)
def test_policy_version_1(user_world, verdict):
    policy = shutil.copy(SAMPLES / "policy-v1.ini", user_world.root)
    (user_world.ws / ".git").mkdir()
    for request in VERDICTS[verdict]:
        result = user_world.cli("why", "--json", "--policy", policy, *request.split(" ", 1))
        assert json.loads(result.stdout)["verdict"] == verdict, request


def test_log_version_1(user_world):
    log = user_world.root / "old.jsonl"
    shutil.copy(SAMPLES / "log-v1.jsonl", log)
    assert user_world.cli("report", "--verify", log).returncode == 0
    report = json.loads(user_world.cli("report", "--json", log).stdout)
    assert [(run["layer"], run["status"], run["chain"]) for run in report["runs"]] == [
        ("check", 99, "intact"), ("run", 3, "intact")]
    [breach] = report["attention"]["breaches"]["rows"]
    assert (breach["target"], breach["note"]) == ("/tmp/sample/ws/.env", "static binary")
    assert "odd\\xff\\x1b" in user_world.cli("report", log).stdout
    log.write_bytes(log.read_bytes().replace(b'"breach"', b'"allow"'))
    assert user_world.cli("report", "--verify", log).returncode == 1
