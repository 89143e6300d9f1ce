"""The review gate under run, answered by `agentguard approve`."""

import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import termios

import pytest
from harness import SECRET
from network import GREETING, PUBLIC, user_network  # noqa: F401
from reviewing import finish, open_desk, read_until, started  # noqa: F401


def ask_about_secret(world):
    world.policy(f"[ask]\nread = {world.secret}\n")


def decisions(world, target):
    return [(record["verdict"], record["by"]) for record in world.records(resolved=target)]


def test_once_allows_one_call_and_no_denies_the_next(world, open_desk):
    ask_about_secret(world)
    (world.ws / "link").symlink_to(world.secret)
    desk = open_desk(world)
    run = world.start("run", "bash", "-c", "cat link; cat link; true")
    question = desk.answer("once")
    desk.answer("no")
    result = finish(run)
    assert result.stdout == SECRET + "\n" and "Permission denied" in result.stderr
    assert (question["action"], question["requested"]) == ("read", "link")
    assert (question["program"], question["resolved"]) == ("/usr/bin/cat", str(world.secret))
    assert [parent["program"] for parent in question["parents"]] == ["/usr/bin/bash"]
    assert decisions(world, world.secret) == [("allow", "human"), ("deny", "human")]


def test_for_this_run_covers_that_request_in_that_run(user_world, open_desk):
    world = user_world
    before = world.policy(f"[ask]\nwrite = {world.outside}\n").read_text()
    desk = open_desk(world)
    script = "for n in 1 2 3; do echo $n >>$0/a & done; wait; echo >$0/b"
    run = world.start("run", "bash", "-c", script, world.outside)
    assert desk.answer("run")["resolved"] == str(world.outside / "a")
    assert desk.answer("no")["resolved"] == str(world.outside / "b")
    finish(run)
    run = world.start("run", "bash", "-c", f"echo 4 >>{world.outside}/a")
    desk.answer("no")
    finish(run)
    assert sorted((world.outside / "a").read_text().split()) == ["1", "2", "3"]
    assert not (world.outside / "b").exists() and world.policy_file.read_text() == before


def test_always_edits_the_policy_so_that_later_runs_do_not_ask(world, open_desk):
    ask_about_secret(world)
    desk = open_desk(world)
    run = world.start("run", "cat", world.secret, world.secret)
    assert str(world.policy_file) in desk.reply(desk.next(), "always")["note"]
    assert finish(run).stdout.count(SECRET) == 2
    events = world.records(event="policy-change")
    assert [event["section"] for event in events] == ["ask", "allow"]
    assert world.cli("report", "--verify", world.log).returncode == 0
    finish(desk.process)
    assert SECRET in world.run("run", "cat", world.secret).stdout


def test_always_edits_a_policy_in_the_workspace_that_stays_protected(user_world, open_desk):
    world = user_world
    ask_about_secret(world)
    world.policy_file.rename(world.ws / "p.ini")
    world.policy_file = "p.ini"
    desk = open_desk(world)
    run = world.start("run", "bash", "-c", f"cat {world.secret}; echo '; mine' >>p.ini")
    desk.answer("always")
    assert SECRET in finish(run).stdout
    text = (world.ws / "p.ini").read_text()
    assert f"!{world.secret}" in text and "mine" not in text


def test_other_processes_go_on_while_one_waits(user_world, open_desk):
    world = user_world
    ask_about_secret(world)
    desk = open_desk(world)
    script = f"cat {world.secret} & read go; ls /usr >listing; echo went-on; wait"
    run = world.start("run", "bash", "-c", script, stdin=subprocess.PIPE)
    question = desk.next()
    os.write(run.stdin.fileno(), b"go\n")
    assert read_until(run.stdout.fileno(), b"\n") == b"went-on\n"
    desk.reply(question, "once")
    assert SECRET in finish(run).stdout and "bin" in (world.ws / "listing").read_text()


def test_with_nobody_to_ask_the_call_is_denied_and_the_way_to_answer_is_shown(world):
    ask_about_secret(world)
    result = world.run("run", "cat", *[world.secret] * 50, timeout=60)
    assert SECRET not in result.stdout and "agentguard approve" in result.stderr
    assert set(decisions(world, world.secret)) == {("deny", "policy")}


def test_approve_may_start_after_the_question(user_world, open_desk):
    world = user_world
    ask_about_secret(world)
    run = world.start("run", "cat", world.secret, options=["--ask-timeout", "60"])
    read_until(run.stderr.fileno(), b"agentguard approve")
    open_desk(world).answer("once")
    assert SECRET in finish(run).stdout


def test_an_unanswered_question_times_out_and_a_late_answer_goes_nowhere(user_world, open_desk):
    world = user_world
    ask_about_secret(world)
    desk = open_desk(world)
    run = world.start("run", "cat", world.secret, options=["--ask-timeout", "2"])
    late = desk.next()
    assert desk.next() == {"v": 1, "event": "withdrawn", "id": late["id"]}
    assert SECRET not in finish(run).stdout
    desk.send(f"{late['id']} once")
    run = world.start("run", "cat", world.secret)
    desk.answer("no")
    assert SECRET not in finish(run).stdout
    assert decisions(world, world.secret) == [("deny", "timeout"), ("deny", "human")]


def test_a_question_outlives_a_crash_of_approve_and_waits_for_another(user_world, open_desk):
    world = user_world
    ask_about_secret(world)
    desk = open_desk(world)
    run = world.start("run", "cat", world.secret, options=["--ask-timeout", "60"])
    desk.next()
    desk.process.kill()
    desk = open_desk(world)
    desk.answer("once")
    assert SECRET in finish(run).stdout
    run = world.start("run", "cat", world.secret)
    desk.next()
    desk.process.kill()
    assert SECRET not in finish(run).stdout
    assert decisions(world, world.secret) == [("allow", "human"), ("deny", "policy")]


@pytest.mark.parametrize("answer, other", [("no", "once"), ("once", "no")])
def test_every_approve_is_asked_and_the_first_answer_counts(world, open_desk, answer, other):
    ask_about_secret(world)
    early = open_desk(world)
    run = world.start("run", "cat", world.secret)
    question = early.next()
    late = open_desk(world)
    late.answer(answer)
    assert early.next()["event"] == "withdrawn"
    early.send(f"{question['id']} {other}")
    assert (SECRET in finish(run).stdout) == (answer == "once")


def test_the_question_of_a_killed_process_is_withdrawn(user_world, open_desk):
    ask_about_secret(user_world)
    desk = open_desk(user_world)
    run = user_world.start("run", "cat", user_world.secret)
    os.kill(desk.next()["pid"], signal.SIGKILL)
    assert desk.next()["event"] == "withdrawn"
    assert SECRET not in finish(run).stdout


def test_one_approve_serves_several_runs_from_a_long_state_directory(user_world, open_desk):
    world = user_world
    world.env["XDG_STATE_HOME"] = str(world.home / ("long" * 40))
    ask_about_secret(world)
    desk = open_desk(world)
    runs = [world.start("run", "cat", world.secret) for _ in range(3)]
    assert len({desk.answer("once")["run"] for _ in runs}) == 3
    assert all(SECRET in finish(run).stdout for run in runs)


@pytest.mark.parametrize("swapped", ["link", "target"])
def test_a_symlink_swapped_while_the_question_is_open_leads_nowhere_else(world, open_desk, swapped):
    asked = world.outside / "asked"
    asked.write_text("harmless\n")
    (world.ws / "link").symlink_to(asked)
    world.policy(f"[ask]\nread = {asked}\n")
    desk = open_desk(world)
    run = world.start("run", "cat", "link")
    question = desk.next()
    victim = world.ws / "link" if swapped == "link" else asked
    victim.unlink()
    victim.symlink_to(world.secret)
    desk.reply(question, "once")
    assert finish(run).stdout in ("harmless\n", "")
    assert SECRET in world.run("none", "cat", "link").stdout


def test_git_push_asks_by_its_arguments_and_other_git_commands_do_not(user_world, open_desk):
    world = user_world
    world.policy("[ask]\ncommand = git push\n")
    desk = open_desk(world)
    script = """git init -q --bare remote; git init -q -b main work; cd work
        git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first
        git push -q ../remote main:one; git push -q ../remote main:one
        git push -q ../remote main:two"""
    run = world.start("run", "bash", "-c", script)
    assert desk.answer("run")["argv"] == ["git", "push", "-q", "../remote", "main:one"]
    assert desk.answer("no")["argv"][-1] == "main:two"
    finish(run)
    assert os.listdir(world.ws / "remote/refs/heads") == ["one"]


def test_unlisted_asks_but_a_deny_rule_does_not(user_world, open_desk):
    world = user_world
    hidden = world.outside / "hidden"
    hidden.write_text("hidden\n")
    world.policy(f"[deny]\nread = {hidden}\n[policy]\nunlisted = ask\n")
    desk = open_desk(world)
    run = world.start("run", "cat", hidden, world.secret)
    question = desk.answer("once")
    assert (question["resolved"], question["rule"]) == (str(world.secret), "unlisted")
    assert finish(run).stdout == SECRET + "\n"


def test_an_unlisted_host_is_looked_up_only_when_approved(user_network, open_desk):
    world = user_network.world
    world.policy("[policy]\nunlisted = ask\n")
    user_network.resolver.names["site.example.com"] = [PUBLIC[0]]
    server = user_network.serve(PUBLIC[0], 8080)
    desk = open_desk(world)
    run = world.start("run", "bash", "-c", "exec 3<>/dev/tcp/site.example.com/8080; echo >&3; cat <&3")
    lookup = desk.next()
    assert lookup["resolved"] == "site.example.com" and not user_network.resolver.queries
    desk.reply(lookup, "once")
    connection = desk.next()
    assert connection["resolved"] == f"{PUBLIC[0]}:8080" and not server.arrivals
    desk.reply(connection, "always")
    assert GREETING in finish(run).stdout
    assert "connect = site.example.com:8080" in world.policy_file.read_text()


REACH = """
import os, socket, sys
path, kind = sys.argv[1], getattr(socket, sys.argv[2])
def connect(name):
    socket.socket(socket.AF_UNIX, kind).connect(name)
attempts = {"connect": lambda: connect(path),
            "symlink": lambda: (os.symlink(path, f"soft{os.getpid()}"), connect(f"soft{os.getpid()}")),
            "link": lambda: (os.link(path, "hard"), connect("hard")),
            "descriptor": lambda: connect(f"/proc/self/fd/{os.open(path, os.O_PATH)}"),
            "lock": lambda: open(os.path.dirname(path) + "/.lock", "a"),
            "remove": lambda: os.unlink(path),
            "listen": lambda: socket.socket(socket.AF_UNIX).bind(path)}
for name, attempt in attempts.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""


def test_the_tree_cannot_reach_the_channel_whatever_the_policy_allows(world, open_desk):
    world.policy(base="[policy]\ninclude = base\n[allow]\nwrite = /\nexec = /\n"
                      "connect = unix:/\nlisten = unix:/\n")
    open_desk(world)
    where = *world.home.glob(".local/state/agentguard/approvers/[0-9]*"), "SOCK_STREAM"
    guarded = world.python("run", REACH, *where)
    assert (guarded.stdout, guarded.returncode) == ("", 0), guarded.stderr
    assert world.python("none", REACH, *where).stdout.split() == [
        "connect", "symlink", "link", "descriptor", "lock", "remove", "listen"]


def test_the_tree_cannot_answer_itself(world):
    world.policy(f"exec = {world.prefix}\nwrite = ~\nlisten = unix:~\n[ask]\nread = {world.secret}\n")
    script = f"yes once | {world.agentguard} approve >/dev/null & cat {world.secret}"
    result = world.sh("run", script, options=["--ask-timeout", "1"])
    assert SECRET not in result.stdout and "cannot answer" in result.stderr


IMPOSTOR = """
import socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
print("ready", flush=True)
while True:
    try:
        server.accept()[0].send(b"once\\n")
    except OSError:
        pass
"""


def test_a_listener_that_does_not_hold_the_lock_is_not_believed(user_world, started):
    world = user_world
    ask_about_secret(world)
    assert world.cli("approve").returncode == 0
    place = world.home / ".local/state/agentguard/approvers"
    impostor = started(world.start("none", "python3", "-c", IMPOSTOR, place / "impostor"))
    read_until(impostor.stdout.fileno(), b"ready\n")
    assert SECRET not in world.run("run", "cat", world.secret,
                                   options=["--ask-timeout", "1"]).stdout
    assert decisions(world, world.secret) == [("deny", "timeout")]


def test_an_answer_piped_in_advance_is_used_and_approve_then_ends(user_world, started):
    world = user_world
    ask_about_secret(world)
    desk = started(world.start("none", "sh", "-c", f"echo y | {world.agentguard} approve --json"))
    read_until(desk.stdout.fileno(), b"\n")
    assert SECRET in world.run("run", "cat", world.secret).stdout
    result = finish(desk)
    assert result.returncode == 0 and json.loads(result.stdout.splitlines()[-1])["answer"] == "once"


def test_on_a_terminal_names_cannot_forge_the_prompt_and_typing_ahead_is_ignored(user_world, started):
    world = user_world
    name = "x\x1b[2J\r\n\u202e\x9b" + " " * 90 + "wants to   read README"
    world.policy(f"[ask]\nwrite = {world.outside}\n")
    keyboard, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    started(world.start("none", world.agentguard, "approve", stdin=terminal, stdout=terminal,
                        stderr=terminal, env={"NO_COLOR": "1"}))
    read_until(keyboard, b"ends this.\r\n")
    os.write(keyboard, b"always\nalways")
    run = world.start("run", "tee", world.outside / name)
    screen = read_until(keyboard, b"[n]o: ").decode()
    os.write(keyboard, b"\n")
    read_until(keyboard, b"[n]o: ")
    os.write(keyboard, b"n\n")
    read_until(keyboard, b"Denied.")
    finish(run)
    os.close(keyboard)
    os.close(terminal)
    rows = screen.split("\r\n")
    assert all(row.isprintable() and len(row) < 80 for row in rows) and "\\x1b[2J" in screen
    [request] = [row for row in rows if row.startswith("  wants to")]
    assert f"write {world.outside}" in request
    assert not (world.outside / name).exists()
