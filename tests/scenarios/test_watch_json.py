"""`agentguard watch --json`: every run's events, one a line."""

import json
import os
import signal
import subprocess

import pytest
from harness import SECRET
from kernel import state_of, wait_until
from network import PUBLIC, user_network  # noqa: F401 (a fixture)
from reviewing import approver, finish, open_desk, read_until, started  # noqa: F401 (fixtures)
from test_live_allow import DEFAULT, Shell
from test_review import REACH
from watching import FLOOD, open_watcher  # noqa: F401 (a fixture)

both_checkers = pytest.mark.parametrize("layer", ["check", "run"])


def summary_of(result):
    return json.loads(result.stderr.splitlines()[-1])


def await_command(watcher, *argv):
    watcher.wait_until(lambda: [each["argv"] for each in watcher.all("command")][-1:] == [list(argv)])


@both_checkers
def test_a_run_is_told_from_its_start_to_its_end(world, open_watcher, layer):
    watchers = [open_watcher(world) for _ in range(3)]
    script = f"cat {world.secret}; cat {world.secret}; exit 3"
    summary = summary_of(world.run(layer, "sh", "-c", script, options=["--json"]))
    for watcher in watchers:
        end = watcher.wait_for("end", status=3)
        ready, start, *rest = watcher.all()
        assert ready["event"] == "ready" and rest[-1] == end
        assert {(each["v"], each["run"]) for each in (start, *rest)} == {(1, summary["run"])}
        assert (start["event"], start["layer"], start["argv"]) == ("start", layer, ["sh", "-c", script])
        assert (start["workspace"], start["log"]) == (str(world.ws), str(world.log))
        assert len(watcher.all("command", argv=["cat", str(world.secret)])) >= 2
        (denial,), (counted,) = watcher.latest("denial", "id"), summary["denials"]
        assert [denial[key] for key in ("action", "target", "program", "count", "hint", "advice")] == [
            counted[key] for key in ("action", "resolved", "program", "count", "command", "advice")]
        assert denial["allow"] == ["read", str(world.secret)]


def test_a_late_watcher_gets_what_still_holds(world, started, open_watcher, open_desk):
    for name in "first", "second":
        (world.outside / name).touch()
    world.policy(f"[ask]\nread = {world.outside}/first\nread = {world.outside}/second\n", DEFAULT)
    desk = open_desk(world)
    shell = Shell(world, started)
    shell.ask(f"touch made; cat {world.secret}")
    shell.process.stdin.write(f"cat {world.outside}/first; cat {world.outside}/second\n")
    shell.process.stdin.flush()
    desk.answer("once")
    question = desk.next()
    for watcher in open_watcher(world), open_watcher(world):
        watcher.wait_for("denial", target=str(world.secret), count=1)
        watcher.wait_for("step", command="touch made")
        await_command(watcher, "cat", f"{world.outside}/second")
        assert [each["resolved"] for each in watcher.all("question")] == [question["resolved"]]
        assert watcher.all()[1]["event"] == "start" and not watcher.all("answered")
        assert not watcher.all("command", argv=["touch", "made"])
    desk.reply(question, "no")
    watcher.wait_for("answered", id=watcher.wait_for("question")["id"], answer="no")
    assert len(watcher.all("start")) == 1


def test_a_command_that_ended_while_nobody_watched_is_not_replayed(user_world, started, open_watcher):
    first = open_watcher(user_world)
    shell = Shell(user_world, started)
    shell.process.stdin.write("head -n 1; echo over; exec cat\n")
    shell.process.stdin.flush()
    await_command(first, "head", "-n", "1")
    first.process.kill()
    first.process.wait()
    shell.process.stdin.write("line\n")
    shell.process.stdin.flush()
    read_until(shell.process.stdout.fileno(), b"over\n")
    shell.ask("echoed by cat")
    second = open_watcher(user_world)
    await_command(second, "cat")
    assert len(second.all("command")) == 1


def test_runs_side_by_side_are_kept_apart(user_world, started, open_watcher):
    world = user_world
    early = Shell(world, started)
    watcher = open_watcher(world)
    late = Shell(world, started, "check")
    for shell, name in (early, "early"), (late, "late"):
        shell.ask(f"touch {world.outside}/{name}")
    for layer, name in ("run", "early"), ("check", "late"):
        assert (watcher.wait_for("denial", target=f"{world.outside}/{name}")["run"]
                == watcher.wait_for("start", layer=layer)["run"])


@both_checkers
def test_the_current_command_goes_back_to_the_one_that_lives(user_world, started, open_watcher, layer):
    world = user_world
    watcher = open_watcher(world)
    script = "head -n 1; read line"
    run = started(world.start(layer, "sh", "-c", 'bash -c "$0"; true', script, stdin=subprocess.PIPE))
    await_command(watcher, "head", "-n", "1")
    run.stdin.write("line\n")
    run.stdin.flush()
    await_command(watcher, "bash", "-c", script)


@both_checkers
def test_a_killed_supervisor_is_lost(user_world, started, open_watcher, layer):
    watcher = open_watcher(user_world)
    Shell(user_world, started, layer)
    os.kill(watcher.wait_for("start")["pid"], signal.SIGKILL)
    assert "status" not in watcher.wait_for("end", lost=True)


def test_a_stopped_run_holds_up_no_watcher(user_world, started, open_watcher):
    stopped = Shell(user_world, started).process
    stopped.send_signal(signal.SIGSTOP)
    watcher = open_watcher(user_world)
    user_world.run("run", "true")
    watcher.wait_for("end", status=0)
    stopped.send_signal(signal.SIGCONT)
    watcher.wait_for("start", pid=stopped.pid)


def listed_steps(watcher):
    return [(step["step"], step["name"], step["command"], step["undone"], step["changes"])
            for step in watcher.latest("step", "step") if step["listed"]]


def test_steps_agree_with_the_command_of_that_name(world, started, open_watcher):
    watcher = open_watcher(world)
    shell = Shell(world, started)
    shell.ask("touch one")
    assert world.cli("checkpoint", "named").returncode == 0
    shell.ask("touch two three")
    shell.ask("rm one")
    watcher.wait_for("step", command="rm one")
    assert world.cli("undo", "--yes", "--since", "last").returncode == 0
    watcher.wait_for("step", command="rm one", undone=True)
    shell.ask("touch last")
    finish(shell.process)
    watcher.wait_for("end")
    steps = json.loads(world.cli("steps", "--json", "--run", watcher.wait_for("start")["run"]).stdout)
    assert len(steps["steps"]) == 4 and listed_steps(watcher) == [
        (step["number"], step["name"], step["command"], step["undone"], step["changes"])
        for step in steps["steps"]]


def test_a_file_that_is_still_open_shows_in_its_step(user_world, started, open_watcher):
    world = user_world
    (world.ws / "open").write_text("old\n")
    watcher = open_watcher(world)
    shell = Shell(world, started)
    shell.ask("exec 3>>open; touch other")
    watcher.wait_for("step", command="touch other")
    shell.ask("echo new >&3")
    watcher.wait_for("step", changes=[{"path": str(world.ws / "open"), "change": "modified"}])


def test_a_step_whose_changes_came_to_nothing_is_taken_away(user_world, started, open_watcher):
    watcher = open_watcher(user_world)
    script = "import os; open('brief', 'w').close(); input(); os.remove('brief')"
    run = started(user_world.start("run", "python3", "-c", script, stdin=subprocess.PIPE))
    watcher.wait_for("step", listed=True)
    run.communicate("\n")
    watcher.wait_for("end")
    steps = json.loads(user_world.cli("steps", "--json").stdout)["steps"]
    assert [step[0] for step in listed_steps(watcher)] == [step["number"] for step in steps]


@both_checkers
def test_hosts_are_counted_by_name_and_verdict(user_network, open_watcher, layer):
    world = user_network.world
    user_network.resolver.names["good.test"] = [PUBLIC[0]]
    user_network.serve(PUBLIC[0], 80)
    world.policy("connect = good.test:80\n", DEFAULT)
    watcher = open_watcher(world)
    world.sh(layer, f"for host in good.test good.test bad.test {PUBLIC[1]}; do : </dev/tcp/$host/80; done")
    watcher.wait_for("end")
    hosts = {host["host"]: host for host in watcher.all("host")}
    assert {name: (host["port"], host["allowed"]) for name, host in hosts.items()} == {
        "good.test": (80, True), "bad.test": (None, False), PUBLIC[1]: (80, False)}
    assert hosts["good.test"]["count"] == 2
    assert watcher.wait_for("denial", target=f"{PUBLIC[1]}:80")["allow"] == ["connect", f"{PUBLIC[1]}:80"]


def test_a_denial_s_words_allow_it_and_no_other(world, started, open_watcher):
    for name in "wanted file", "other":
        (world.outside / name).write_text(SECRET)
    (world.home / ".notes").write_text(SECRET)
    watcher = open_watcher(world)
    shell = Shell(world, started)
    shell.ask(f"cat {world.outside}/other")
    other = watcher.wait_for("denial")
    ids = []
    for command, target in (f"cat '{world.outside}/wanted file'", world.outside / "wanted file"), (
            "cat ~/.notes", world.home / ".notes"):
        assert SECRET not in shell.ask(command)
        denial = watcher.wait_for("denial", target=str(target))
        assert world.cli("allow", "--run", denial["run"], *denial["allow"]).returncode == 0
        ids.append(denial["id"])
        watcher.wait_for("allowed", ids=ids)
        assert watcher.wait_for("denial", id=denial["id"], allowed=True)["allow"] == denial["allow"]
        assert SECRET in shell.ask(command)
    assert not watcher.all("denial", id=other["id"], allowed=True)


def test_denials_are_grouped_by_rule_or_by_the_profile_that_is_missing(user_world, open_watcher):
    world = user_world
    policy = world.policy(f"[deny]\nread = {world.ws}/*.key\n")
    for path in world.ws / "a.key", world.ws / "b.key", world.home / ".gitconfig":
        path.touch()
    watcher = open_watcher(world)
    world.sh("run", "cat a.key b.key ~/.gitconfig")
    watcher.wait_for("end")
    groups = {os.path.basename(each["target"]): each["group"] for each in watcher.all("denial")}
    assert groups["a.key"] == groups["b.key"] == f"{policy}:7: [deny] read = {world.ws}/*.key"
    kind, profile = watcher.wait_for("denial", target=str(world.home / ".gitconfig"))["allow"]
    assert kind == "profile" and groups[".gitconfig"] == f"the {profile} profile would allow this"


def test_a_denial_that_the_policy_expects_is_not_sent(user_world, open_watcher):
    user_world.policy(f"[deny]\nquiet = {user_world.secret}\n", DEFAULT)
    watcher = open_watcher(user_world)
    user_world.run("run", "cat", user_world.secret)
    watcher.wait_for("end", status=1)
    assert user_world.records(verdict="deny", quiet=True) and not watcher.all("denial")


def test_what_no_policy_can_allow_is_a_denial_with_advice(world, open_watcher):
    watcher = open_watcher(world)
    summary = summary_of(world.run("run", "unshare", "--user", "true", options=["--json"]))
    denial = watcher.wait_for("denial", action="use", program="/usr/bin/unshare", allow=None)
    assert denial["target"] == summary["refusals"][0]["reason"] and "sandbox" in denial["advice"]


def test_questions_are_shown_and_watching_answers_none(world, open_watcher):
    world.policy(f"[ask]\nread = {world.secret}\n")
    watcher = open_watcher(world)
    assert world.run("run", "cat", world.secret, options=["--ask-timeout", "1"]).stdout == ""
    question = watcher.wait_for("question", program="/usr/bin/cat", resolved=str(world.secret))
    watcher.wait_for("withdrawn", id=question["id"], reason="timeout")
    assert SECRET in world.run("run", "cat", world.secret, options=approver(world, "echo once")).stdout
    answered = watcher.wait_for("answered", answer="once")
    assert watcher.all("question", run=answered["run"], id=answered["id"])


def test_a_pause_and_its_end_are_told(user_world, started, open_watcher):
    world = user_world
    Shell(world, started)
    first = open_watcher(world)
    run = first.wait_for("start")["run"]
    pause = started(world.start("none", world.agentguard, "pause", "--run", run, stdin=subprocess.PIPE))
    first.wait_for("state", state="paused")
    open_watcher(world).wait_for("state", state="paused")
    finish(pause)
    first.wait_for("state", state="running")


def test_what_the_supervisor_says_is_a_notice(user_world, open_watcher):
    watcher = open_watcher(user_world)
    result = user_world.run("run", "true", options=["--best-effort", "--landlock-abi", "0"])
    notice = watcher.wait_for("notice")["text"]
    assert notice.startswith("best effort: ") and f"agentguard: {notice}\n" in result.stderr


def test_check_tells_of_hooked_and_escaped_calls_as_they_happen(world, started, open_watcher):
    show = world.program("show-static")
    (world.ws / "plain").touch()
    watcher = open_watcher(world)
    shell = Shell(world, started, "check", options=["--json"])
    assert SECRET in shell.ask(f"cat plain {world.secret}; {show} plain; {show} {world.secret}")
    plain, secret = str(world.ws / "plain"), str(world.secret)
    watcher.wait_for("call", program="/usr/bin/cat", target=plain, escaped=False, verdict="allow")
    watcher.wait_for("call", program="/usr/bin/cat", target=secret, escaped=False, verdict="deny")
    watcher.wait_for("call", program=str(show), target=plain, escaped=True, breach=False, routine=False)
    watcher.wait_for("call", program=str(show), target=secret, breach=True, cause="static binary")
    open_watcher(world).wait_for("call", target=secret, breach=True)
    summary = summary_of(finish(shell.process))
    watcher.wait_for("end", status=99)
    seen = summary["coverage"]
    assert watcher.wait_for("totals")["totals"] == {
        "hooked": seen["hooked"], "escaped": seen["calls"] - seen["hooked"],
        "routine": seen["routine"], "breaches": summary["breaches_total"]}


def test_a_flood_of_hooked_calls_hides_no_breach(user_world, open_watcher):
    world = user_world
    show = world.program("show-static")
    watcher = open_watcher(world)
    world.sh("check", f"for i in $(seq 5000); do : >$i; [ $i != 2500 ] || {show} {world.secret}; done")
    watcher.wait_for("end")
    assert watcher.all("call", breach=True) and watcher.wait_for("totals")["totals"]["hooked"] > 5000


@both_checkers
def test_a_run_s_text_stays_text_and_its_secrets_are_masked(user_world, open_watcher, layer):
    world = user_world
    forged = '"}\n{"v":1,"event":"end","status":42}\n\x1b[2J\u202e'
    binary = os.fsdecode(b"\xff\xc0")
    world.policy("[ask]\ncommand = true --token\n", DEFAULT)
    watcher = open_watcher(world)
    world.run(layer, "sh", "-c", 'touch "$1" "$0/$1" "$0/$2" "$2"; env true "$3" "$4"', world.outside,
              forged, binary, "--token", SECRET, options=["--ask-timeout", "1"] * (layer == "run"))
    watcher.wait_for("end")
    output = b"".join(watcher.lines)
    assert len(watcher.all("end")) == 1 and SECRET.encode() not in output
    assert b"\x1b" not in output and "\u202e".encode() not in output
    assert watcher.all("command", argv=["env", "true", "--token", "***"])
    assert layer == "check" or watcher.all("question", argv=["true", "--token", "***"])
    assert watcher.all("denial", target=f"{world.outside}/{forged}")
    assert watcher.all("denial", target_hex=os.fsencode(world.outside / binary).hex(), allow=None)


def test_the_longest_command_line_is_cut_and_whole(user_world, open_watcher):
    watcher = open_watcher(user_world)
    user_world.run("run", "true", *["\x01" * 100_000] * 8)
    watcher.wait_for("end", status=0)
    assert watcher.all("start", argv_cut=True) and watcher.all("command", argv_cut=True)


def test_a_run_can_neither_reach_a_watcher_nor_become_one(world, started, open_watcher):
    world.policy(f"read = /\nwrite = {world.root}\nconnect = unix:{world.root}/**\n"
                 f"listen = unix:{world.root}/**\nexec = {world.agentguard}\n", DEFAULT)
    watcher = open_watcher(world)
    path, = (world.home / ".local/state/agentguard/watchers").glob("[0-9]*")
    assert world.python("run", REACH, path, "SOCK_STREAM").stdout == ""
    inside = world.run("run", world.agentguard, "watch", "--json")
    assert inside.returncode == 125 and "cannot watch" in inside.stderr
    assert world.run("run", "env", "-i", f"HOME={world.home}", world.agentguard, "watch", "--json").stdout == ""
    watcher.wait_until(lambda: len(watcher.all("end")) == 3)
    assert "connect" in world.python("none", REACH, path, "SOCK_STREAM").stdout.split()


def test_a_connection_speaks_only_for_its_own_run(user_world, open_watcher):
    watcher = open_watcher(user_world)
    path, = (user_world.home / ".local/state/agentguard/watchers").glob("[0-9]*")
    lines = ["not JSON", '{"event":"notice"}', '{"event":"start","run":"../up"}',
             '{"event":"start","run":"mine"}', '{"event":"notice","run":"other"}', "x" * 300_000]
    sender = "import socket, sys; s = socket.socket(1); s.connect(sys.argv[1]); s.sendall(sys.stdin.buffer.read())"
    user_world.python("none", sender, path, input="\n".join(lines) + "\n")
    watcher.wait_for("end", run="mine", lost=True)
    assert [each["event"] for each in watcher.all()] == ["ready", "start", "end"]


@both_checkers
@pytest.mark.parametrize("pattern", ["same", "{}"])
def test_a_flood_is_counted_in_a_few_rows_and_hides_nothing(user_world, open_watcher, layer, pattern):
    world = user_world
    watcher = open_watcher(world)
    result = world.run(layer, "sh", "-c", 'python3 -c "$0" 20000 "$1"; touch "$2"', FLOOD,
                       world.outside / pattern, world.root / "after", options=["-q"])
    watcher.wait_for("end")
    *flood, after = sorted(watcher.latest("denial", "id"), key=lambda denial: denial["id"])
    assert result.stdout == "20000\n" and sum(denial["count"] for denial in flood) == 20_000
    assert [denial["others"] for denial in flood] == ([False] if pattern == "same" else [False] * 32 + [True])
    assert after["allow"] == ["write", str(world.root / "after")]
    assert not watcher.all("denial", others=True, target=after["target"])


@pytest.mark.parametrize("harm", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stopped_or_dead_watcher_harms_neither_the_run_nor_another(user_world, started, open_watcher, harm):
    world = user_world
    harmed, healthy = open_watcher(world), open_watcher(world)
    shell = Shell(world, started)
    harmed.wait_for("start")
    harmed.process.send_signal(harm)
    shell.ask("long=$(printf %09000d 0); for i in $(seq 300); do env true $i $long; sleep 0.003; done")
    shell.ask(f"cat {world.secret}")
    assert finish(shell.process).returncode == 0
    healthy.wait_for("end", status=0)
    assert healthy.all("denial")
    if harm == signal.SIGSTOP:
        harmed.process.send_signal(signal.SIGCONT)
        harmed.wait_for("end", status=0)
        assert harmed.wait_for("dropped")["count"] > 0 and harmed.all("denial")


def test_a_slow_watcher_catches_up_with_the_present(user_world, started, open_watcher):
    world = user_world
    watcher = open_watcher(world)
    shell = Shell(world, started)
    watcher.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(watcher.process.pid) == "T")
    for number in range(8):
        (world.outside / str(number)).mkdir()
    world.hand_over()
    shell.ask(f"for i in $(seq 240); do touch {world.outside}/$((i % 8))/$i-{'n' * 200}; done 2>/dev/null")
    watcher.process.send_signal(signal.SIGCONT)
    watcher.wait_until(lambda: len(watcher.latest("denial", "id")) == 240)
    await_command(watcher, "sh")


def test_it_ends_when_its_reader_does(user_world, started):
    watcher = started(user_world.start("none", user_world.agentguard, "watch", "--json"))
    read_until(watcher.stdout.fileno(), b"\n")
    watcher.stdout.close()
    assert watcher.wait(60) == 0
    assert not list((user_world.home / ".local/state/agentguard/watchers").glob("[0-9]*"))
