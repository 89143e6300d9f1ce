"""The review gate under run, answered by the program that --approver names."""

import json
import socket
from pathlib import Path

import pytest
from harness import SECRET
from reviewing import approver, read_until


def read_secret(world, options, times=1):
    world.policy(f"[ask]\nread = {world.secret}\n")
    return world.run("run", "cat", *[world.secret] * times, options=options)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("body, verdict, by", [
    ("exit 0", "allow", "approver"),
    ("exit 1", "deny", "approver"),
    ("echo always; exit 2", "deny", "approver"),
    ("kill -TERM $$; exit 0", "deny", "policy"),
])
def test_the_exit_status_decides(world, body, verdict, by):
    result = read_secret(world, approver(world, body))
    assert (SECRET in result.stdout) == (verdict == "allow")
    assert [(r["verdict"], r["by"]) for r in world.records(resolved=world.secret)] == [(verdict, by)]


@pytest.mark.parametrize("word, questions", [("", 2), ("run", 1), ("always", 1)])
def test_it_gets_the_request_and_a_word_makes_the_answer_last(user_world, word, questions):
    world = user_world
    seen = world.root / "seen"
    result = read_secret(world, approver(world, f"cat >>{seen}; echo {word}"), times=2)
    assert result.stdout == (SECRET + "\n") * 2
    requests = [json.loads(line) for line in seen.read_text().splitlines()]
    assert [(r["program"], r["action"], r["resolved"]) for r in requests] == [
        ("/usr/bin/cat", "read", str(world.secret))] * questions
    assert (f"!{world.secret}" in world.policy_file.read_text()) == (word == "always")


def test_always_finds_the_users_own_policy(user_world):
    world = user_world
    own = world.home / ".config/agentguard/policy.ini"
    own.parent.mkdir(parents=True)
    own.write_text("[policy]\ninclude = default\nunlisted = ask\n")
    result = world.run("run", "cat", world.secret, options=approver(world, "echo always"))
    assert SECRET in result.stdout and f"added to {own}" in result.stderr
    assert own.read_text().endswith(f"\nread = {world.secret}\n")


def test_one_that_hangs_is_ended_with_its_children(user_world):
    world = user_world
    options = approver(world, f"sleep 600 & echo $! >{world.root}/child; wait")
    assert SECRET not in read_secret(world, [*options, "--ask-timeout", "2"]).stdout
    assert world.records(resolved=world.secret, verdict="deny", by="timeout")
    assert not is_alive(int((world.root / "child").read_text()))


def test_a_timer_signal_does_not_withdraw_the_question(user_world):
    world = user_world
    world.policy(f"[ask]\nread = {world.secret}\n")
    script = """import signal, sys
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
print(open(sys.argv[1]).read())
signal.setitimer(signal.ITIMER_REAL, 0)"""
    result = world.python("run", script, world.secret, options=approver(world, "sleep 0.5"),
                          timeout=30)
    assert SECRET in result.stdout


def test_a_static_program_is_asked_about_too(user_world):
    world = user_world
    world.policy(f"[ask]\nread = {world.secret}\n")
    show = world.program("show-static")
    for status in (0, 1):
        result = world.run("run", show, world.secret, options=approver(world, f"exit {status}"))
        assert (SECRET in result.stdout) == (status == 0)


@pytest.mark.parametrize("status", [0, 1])
def test_a_connection_is_made_only_if_approved(user_world, status):
    world = user_world
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        world.policy(f"[ask]\nconnect = 127.0.0.1:{port}\n")
        world.sh("run", f"echo hello >/dev/tcp/127.0.0.1/{port}",
                 options=approver(world, f"exit {status}"))
        server.setblocking(False)
        if status:
            pytest.raises(BlockingIOError, server.accept)
        else:
            with server.accept()[0] as connection:
                assert connection.recv(16) == b"hello\n"


@pytest.mark.parametrize("how", ["itself", "link", "interpreter", "missing"])
def test_one_that_the_command_could_replace_is_refused_at_the_start(user_world, how):
    world = user_world
    path = approver(world, "exit 0")[1]
    if how == "itself":
        path = path.rename(world.ws / "approver")
    elif how == "link":
        path = world.ws / "link"
        path.symlink_to("/usr/bin/true")
    elif how == "interpreter":
        path.write_text(f"#!{world.ws}/venv/bin/python\n")
    else:
        path.unlink()
    result = world.run("run", "touch", "ran", options=["--approver", path])
    assert result.returncode == 125 and "approver" in result.stderr
    assert not (world.ws / "ran").exists()


def test_the_command_cannot_supply_its_tools_or_ask_to_rewrite_it(user_world):
    world = user_world
    world.env["PATH"] = f"{world.ws}:/usr/bin:/bin"
    world.policy("[policy]\nunlisted = ask\n")
    options = approver(world, "grep -q '\"action\":\"write\"'")
    before = options[1].read_text()
    script = f"cp /usr/bin/true grep; echo >{options[1]}; echo >{world.outside}/new; cat {world.secret}"
    assert SECRET not in world.sh("run", script, options=options).stdout
    assert options[1].read_text() == before and (world.outside / "new").exists()


@pytest.mark.parametrize("value", ["soon", "-1", "5s", "nan", "1e99"])
def test_a_bad_timeout_stops_the_run(user_world, value):
    result = user_world.run("run", "touch", "ran", options=["--ask-timeout", value])
    assert result.returncode == 125 and "--ask-timeout" in result.stderr
    assert not (user_world.ws / "ran").exists()


def test_it_does_not_outlive_a_killed_supervisor(user_world):
    world = user_world
    world.policy(f"[ask]\nread = {world.secret}\n")
    options = approver(world, "sleep 600 & echo $! started >&2; wait")
    with world.start("run", "cat", world.secret, options=options) as supervisor:
        pid = int(read_until(supervisor.stderr.fileno(), b" started").split()[0])
        supervisor.kill()
        supervisor.communicate(timeout=60)  # the sleeper holds the pipe
    assert not is_alive(pid)
