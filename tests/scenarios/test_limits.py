"""[limits] and --timeout. tests/machines/test_cgroup.py runs this file again, with a cgroup v2."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

DAEMON = "setsid sh -c 'trap \"\" TERM; echo $$ >pid; exec sleep 600' >/dev/null 2>&1 &"
AWAIT_DAEMON = "until test -s pid; do sleep 0.01; done;"
CROWD = "for i in $(seq 40); do sleep {} & done; wait; touch survived"
HOG = "import time; kept = b'x' * (200 << 20); time.sleep({}); open('survived', 'w')"


def limit(world, *lines):
    world.policy("[limits]\n" + "\n".join(lines) + "\n")


def has_cgroup(world):
    rules = json.loads(world.cli("doctor", "--json").stdout)["rules"]
    return next(row["run"] for row in rules if row["rule"] == "memory limit") == "cgroup"


def run(world, *words):
    return world.cli("run", "--policy", world.policy_file, *words)


def is_running(world):
    return Path("/proc", (world.ws / "pid").read_text().strip()).exists()


@pytest.mark.parametrize("ending", ["sleep 600", "exit 0", "kill -TSTP $$; kill -STOP $$"])
def test_a_timeout_ends_daemons_too(user_world, ending):
    user_world.policy()
    result = run(user_world, "--timeout", "1.5", "--", "sh", "-c", f"{DAEMON} {AWAIT_DAEMON} {ending}")
    assert result.returncode == 124 and "time = 1.5" in result.stderr
    assert not is_running(user_world)


def test_a_daemon_outlives_an_unguarded_command(world):
    world.sh("none", f"{DAEMON} {AWAIT_DAEMON}")
    assert is_running(world)
    os.kill(int((world.ws / "pid").read_text()), signal.SIGKILL)


@pytest.mark.parametrize("layer", ["run", "check"])
def test_the_command_may_tidy_up_and_the_log_names_the_limit(world, layer):
    limit(world, "time = 1h", "time = 1500 ms", "time = 2d")
    result = world.sh(layer, "trap 'touch tidied; exit' TERM; sleep 600 & wait")
    assert result.returncode == 124 and (world.ws / "tidied").exists()
    assert [(record["limit"], record["value"]) for record in world.records()
            if record.get("event") == "limit"] == [("time", "1500 ms")]


def test_a_call_that_waits_in_the_broker_is_ended(world):
    world.policy()
    result = run(world, "--json", "--timeout", "1s", "--", "sh", "-c", "mkfifo pipe; echo >pipe")
    assert result.returncode == 124
    assert json.loads(result.stderr[result.stderr.index("{"):])["limit"] == "time"


def test_work_within_the_limits_is_left_alone(user_world):
    limit(user_world, "time = 1h", "processes = 100", "memory = 1G")
    result = run(user_world, "--best-effort", "--", "sh", "-c", CROWD.format(0.3) + "; exit 3")
    assert result.returncode == 3 and (user_world.ws / "survived").exists()


@pytest.mark.parametrize("line, command", [
    ("processes = 20", lambda seconds: ["sh", "-c", CROWD.format(seconds)]),
    ("memory = 100M", lambda seconds: [sys.executable, "-c", HOG.format(seconds)]),
], ids=["processes", "memory"])
def test_a_runaway_is_ended(user_world, line, command):
    world = user_world
    limit(world, line)
    is_kept = has_cgroup(world) or (world.uid != 0 and "processes" in line)
    if not is_kept:
        refused = run(world, "--", "touch", "started")
        assert refused.returncode == 125 and "needs a cgroup v2" in refused.stderr
        assert not (world.ws / "started").exists()
    result = run(world, *([] if is_kept else ["--best-effort"]), "--", *command(600))
    assert result.returncode == 124 and line in result.stderr
    assert not (world.ws / "survived").exists()
    world.run("none", *command(0))
    assert (world.ws / "survived").exists()


@pytest.mark.parametrize("layer", ["shim", "preload"])
def test_the_shim_does_not_start_with_a_limit(world, layer):
    limit(world, "time = 1h")
    result = world.sh(layer, "touch started")
    assert result.returncode == 125 and "limit on time" in result.stderr
    assert not (world.ws / "started").exists()
    limit(world, "undo = 1G")
    assert world.sh(layer, "touch started").returncode == 0


@pytest.mark.parametrize("line, message", [
    ("time = 0", "time takes a time above 0"),
    ("time = -5s", "time takes"),
    ("time = 1h30m", "time takes"),
    ("time = 99999999999999999999d", "time takes"),
    ("processes = 1.5", "whole number"),
    ("memory = 512", "16M or more"),
    ("undo = lots", "0 for no undo"),
    ("undo =", "undo"),
    ("memroy = 1G", "memory"),
    ("[allow]\ntime = 1h", "belongs in [limits]"),
])
def test_a_bad_limit_is_named(world, line, message):
    limit(world, line)
    result = world.sh("run", "true")
    assert result.returncode == 125 and message in result.stderr


def test_undo_can_be_bounded_or_turned_off(world):
    (world.ws / "large").write_bytes(b"x" * 100_000)
    limit(world, "undo = 0")
    world.sh("run", "touch made")
    assert not (world.home / ".local/state/agentguard/undo").exists()
    limit(world, "undo = 50K")
    assert "NO UNDO for 1 path" in world.sh("run", "echo >large").stderr
