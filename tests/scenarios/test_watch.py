"""The console of `agentguard watch`, on a terminal emulator. Each key is judged by its effect."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import SECRET
from kernel import state_of, wait_until
from network import PUBLIC, user_network  # noqa: F401 (a fixture)
from reviewing import finish, open_desk, started  # noqa: F401 (fixtures)
from screens import DOWN, ESCAPE, UP, Screen
from test_live_allow import DEFAULT, Shell
from watching import FLOOD

END, REACTION = "\x1bOF", 1.1


class Console(Screen):
    def __init__(self, world, **keywords):
        super().__init__(world, "none", world.agentguard, "watch", **keywords)
        self.wait_for("agentguard watch")

    def press(self, key, meaning):
        """Once the key line offers it."""
        name = {"\r": "Enter", ESCAPE: "Esc"}.get(key, key)
        self.wait_until(lambda: f" {name} {meaning}" in self.rows[-1], f"the key {name}")
        self.type(key)

    def cursor(self):
        """The row of the screen that is selected below the runs, and its text."""
        return next(((y, row) for y, row in enumerate(self.rows)
                     if y > 4 and re.search(r"(^|  )> ", row)), (None, ""))

    def move(self, key):
        before = self.text
        self.type(key)
        self.wait_until(lambda: self.text != before, "the cursor to move")

    def select(self, text):
        """In the next list. A person takes a moment to read before they move."""
        self.wait_for(re.escape(text))
        time.sleep(REACTION)
        self.move("\t")
        self.move_up_to(text)

    def move_up_to(self, text):
        while text not in self.cursor()[1]:
            self.move(UP)

    def confirm(self, meaning):
        self.press("y", meaning)


@pytest.fixture
def open_console():
    consoles = []
    yield lambda world, **keywords: consoles.append(Console(world, **keywords)) or consoles[-1]
    for console in consoles:
        console.__exit__()


def outside_files(world, *names):
    for name in names:
        (world.outside / name).write_text(SECRET)
    return [world.outside / name for name in names]


def ask_about_outside(world):
    return world.policy(f"[ask]\nread = {world.outside}\n", DEFAULT).read_text()


def send(shell, command):
    shell.process.stdin.write(command + "\n")
    shell.process.stdin.flush()


def answers(world):
    return [record["verdict"] for record in world.records(by="human")]


def test_it_says_what_to_do_and_gives_the_terminal_back(world, open_console):
    console = open_console(world)
    console.wait_for("No runs yet(.|\n)*agentguard run")
    assert console.is_alternate
    console.type("?")
    console.wait_for(r"^  u +step: go back(.|\n)*^  q +leave")
    console.press(ESCAPE, "back")
    console.wait_for("No runs yet")
    console.type("q")
    assert console.wait() == 0 and not console.is_alternate


def test_without_a_terminal_it_points_to_json(user_world):
    result = user_world.cli("watch")
    assert (result.returncode, result.stdout) == (125, "") and "--json" in result.stderr


@pytest.mark.parametrize("name", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_draw_is_named(user_world, name):
    with Screen(user_world, "none", user_world.agentguard, "watch", env={"TERM": name}) as screen:
        assert screen.wait() == 125 and f"TERM={name}" in screen.text


def test_it_shows_a_run_s_command_steps_hosts_and_denials(user_network, started, open_console):
    world = user_network.world
    user_network.resolver.names["good.test"] = [PUBLIC[0]]
    user_network.serve(PUBLIC[0], 80)
    world.policy("connect = good.test:80\n", DEFAULT)
    outside_files(world, "one", "two")
    (world.ws / ".env").touch()
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"touch made; cat {world.outside}/one .env {world.outside}/two")
    shell.ask("curl -s good.test bad.test")
    send(shell, "head -n 1")
    console.wait_for(r"^> running +run +sh ")
    console.wait_for("Now: head -n 1")
    console.wait_for(r"1 touch made +added made")
    console.wait_for(r"ok good.test:80(.|\n)*no bad.test")
    console.type("\t\t")
    console.move("\x1bOH")
    console.wait_for(r"read \S*/one .*\n.*read \S*/two (.|\n)*\.env.*\n +read \.env ")


@pytest.mark.parametrize("key, meaning, times_read, questions", [
    ("o", "once", 3, 3), ("r", "this run", 3, 2), ("w", "whole dir", 3, 1), ("n", "no", 0, 3)])
def test_one_key_answers(user_world, started, open_console, key, meaning, times_read, questions):
    world = user_world
    policy = ask_about_outside(world)
    first, second = outside_files(world, "first", "second")
    console = open_console(world)
    run = started(world.start("run", "cat", first, first, second))
    for _ in range(questions):
        console.wait_for(r"QUESTION from(.|\n)*wants to +read /")
        console.press(key, meaning)
        console.wait_for_no("n no")
    assert finish(run).stdout.count(SECRET) == times_read
    assert console.emulator.bells and world.policy_file.read_text() == policy


def test_an_answer_that_is_saved_is_confirmed(world, started, open_console):
    policy = ask_about_outside(world)
    console = open_console(world)
    run = started(world.start("run", "cat", world.secret))
    console.press("s", "always")
    console.press("n", "cancel")
    console.press("s", "always")
    console.wait_for(r"Always allow(.|\n)*adds \[allow\] read")
    assert world.policy_file.read_text() == policy and not answers(world)
    console.confirm("allow and save")
    assert SECRET in finish(run).stdout and str(world.secret) in world.policy_file.read_text()


@pytest.mark.parametrize("typed", ["oooo", "\x1b[200~o\x1b[201~", "o" * 3000],
                         ids=["ahead", "pasted", "long"])
def test_keys_that_come_together_answer_nothing(user_world, started, open_console, typed):
    ask_about_outside(user_world)
    console = open_console(user_world)
    run = started(user_world.start("run", "cat", user_world.secret))
    console.wait_for("o once")
    console.type(typed)
    console.wait_for("was (not )?taken")
    time.sleep(REACTION)  # the key line is drawn after the message
    console.press("n", "no")
    assert SECRET not in finish(run).stdout and b"\x1b[?2004h" in console.raw


def test_a_key_for_one_question_misses_the_next(user_world, started, open_console):
    world = user_world
    ask_about_outside(world)
    harmless, = outside_files(world, "harmless")
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {harmless} & true")
    console.wait_for("o once")
    send(shell, f"kill $!; cat {world.secret}")
    console.wait_for(r"wants to .*/secret")
    for _ in range(15):  # held down for longer than the question's first moment
        console.type("o")
        time.sleep(0.1)
    console.press("n", "no")
    assert SECRET not in shell.ask("true") and answers(world) == ["deny"]


def test_a_confirmation_stays_with_its_question(user_world, started, open_console):
    world = user_world
    policy = ask_about_outside(world)
    harmless, = outside_files(world, "harmless")
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {harmless} & true")
    console.press("s", "always")
    console.wait_for("y allow and save")
    shown = console.rows[1:-2]
    send(shell, f"kill $!; cat {world.secret}")
    console.wait_for("Withdrawn")
    assert console.rows[1:-2] == shown
    console.confirm("allow and save")
    console.wait_for("no longer open")
    console.press("n", "no")
    assert SECRET not in shell.ask("true") and world.policy_file.read_text() == policy


def test_a_long_question_must_be_read_to_its_end(user_world, started, open_console):
    world = user_world
    world.policy("[ask]\ncommand = touch\n", DEFAULT)
    console = open_console(world)
    run = started(world.start("run", "sh", "-c", "touch $(seq 900) last"))
    console.wait_for("read to the end first.*n no")
    console.type("o")
    console.wait_for("not taken")
    console.type(END)
    console.wait_for(r" last\n +wants to")
    assert not (world.ws / "last").exists()
    console.press("o", "once")
    assert finish(run).returncode == 0 and (world.ws / "last").exists()


def test_a_question_can_wait_and_be_answered_elsewhere(user_world, started, open_console, open_desk):
    ask_about_outside(user_world)
    console, desk = open_console(user_world), open_desk(user_world)
    run = started(user_world.start("run", "cat", user_world.secret))
    console.press(ESCAPE, "later")
    console.wait_for("A QUESTION WAITS: read")
    console.press("v", "question")
    console.wait_for("QUESTION from")
    desk.answer("once")
    console.wait_for("answered elsewhere")
    assert SECRET in finish(run).stdout and "QUESTION" not in console.text


def test_a_denial_is_allowed_for_its_run_alone(world, started, open_console):
    policy = world.policy(base=DEFAULT).read_text()
    notes, other = outside_files(world, "notes", "other")
    console = open_console(world)
    shell = Shell(world, started)
    assert SECRET not in shell.ask(f"cat {notes} {other}")
    console.select("/notes")
    console.press("a", "allow for this run")
    console.wait_for("> +now allowed")
    assert SECRET in shell.ask(f"cat {notes}") and SECRET not in shell.ask(f"cat {other}")
    assert SECRET not in world.run("run", "cat", notes).stdout
    assert world.policy_file.read_text() == policy


def test_what_looks_like_a_secret_is_confirmed_even_for_one_run(user_world, started, open_console):
    world = user_world
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {world.secret}")
    console.select("/secret")
    console.press("a", "allow for this run")
    console.wait_for("holds secrets(.|\n)*y allow")
    assert SECRET not in shell.ask(f"cat {world.secret}")
    console.confirm("allow")
    console.wait_for("now allowed")
    assert SECRET in shell.ask(f"cat {world.secret}")


def test_a_denial_is_allowed_for_good_once_confirmed(world, started, open_console):
    policy = world.policy(base=DEFAULT).read_text()
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {world.secret}")
    console.select("/secret")
    console.press("A", "for good")
    console.wait_for("y runs +agentguard allow")
    console.type("y")  # too soon to have read it
    console.wait_for("not taken")
    assert world.policy_file.read_text() == policy
    console.confirm("allow")
    console.wait_for("now allowed")
    assert SECRET in shell.ask(f"cat {world.secret}")
    assert SECRET in world.run("run", "cat", world.secret).stdout


def test_a_target_that_is_cut_is_shown_whole_before_it_is_allowed(user_world, started, open_console):
    world = user_world
    target, = outside_files(world, "a" * 100 + "MIDDLE" + "z" * 100)
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {target}")
    console.select("zzz")
    assert "…" in console.cursor()[1]
    console.press("a", "allow for this run")
    console.wait_for("y allow")
    assert str(target) in re.sub(r"\n +\| ", "", console.text)
    assert SECRET not in shell.ask(f"cat {target}")
    console.confirm("allow")
    console.wait_for("now allowed")
    assert SECRET in shell.ask(f"cat {target}")


def test_a_link_put_in_a_target_s_place_is_not_followed(user_world, started, open_console):
    world = user_world
    (world.ws / "d").mkdir()
    (world.ws / "d/secret").touch()
    world.policy(f"[deny]\nread = {world.ws}/**/secret\n", DEFAULT)
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask("cat d/secret")
    console.select("read d/secret")
    (world.ws / "d").rename(world.ws / "e")
    shell.ask(f"ln -s {world.outside} d")
    console.press("a", "allow for this run")
    console.confirm("allow")
    console.wait_for("m more")
    console.type("m")
    console.wait_for("leads to")
    assert SECRET not in shell.ask(f"cat {world.secret}")


def test_a_command_s_error_is_shown(user_world, started, open_console):
    world = user_world
    world.policy(base=DEFAULT)
    console = open_console(world)
    Shell(world, started).ask(f"cat {world.secret}")
    console.select("/secret")
    world.policy_file.write_text("[nonsense\n")
    console.press("a", "allow for this run")
    console.confirm("allow")
    console.wait_for("^  agentguard: ")


def test_the_selection_keeps_its_item_and_its_row(user_world, started, open_console):
    world = user_world
    (world.ws / ".env").touch()
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask(f"cat {world.secret} .env")
    console.select("read .env")
    before = console.cursor()
    names = " ".join(map(str, outside_files(world, *"abcdefghij")))
    shell.ask(f"cat {names}; touch one; touch two")
    Shell(world, started)
    console.wait_for(r"2 live(.|\n)*11 denied|2 live(.|\n)*12 denied")
    console.wait_for("touch two")
    assert console.cursor() == before and console.rows[1].startswith("> ")


def test_keys_act_on_the_selected_run(user_world, started, open_console):
    first = Shell(user_world, started)
    console = open_console(user_world)
    console.wait_for("1 live")
    second = Shell(user_world, started, "check")
    console.wait_for("2 live")
    console.move(DOWN)
    console.press("x", "end")
    console.press("n", "cancel")
    console.wait_for("Nothing was done")
    assert "alive" in second.ask("echo alive")
    console.press("x", "end")
    console.confirm("end it")
    assert second.process.wait(60) != 0 and "alive" in first.ask("echo alive")
    console.wait_for("^> exit ")


def test_a_new_run_takes_the_place_of_one_that_has_ended(user_world, open_console):
    console = open_console(user_world)
    for number in range(12):
        user_world.run("run", "echo", f"number-{number}")
        console.wait_for(f"^> exit 0 .*number-{number} ")
    assert int(console.wait_for(r"(\d+) ended")[1]) < 12


def test_a_step_s_diff_scrolls(user_world, started, open_console):
    console = open_console(user_world)
    shell = Shell(user_world, started)
    shell.ask(r"sh -c 'seq 100 >numbers'; sh -c 'echo later >other'")
    console.wait_for("added other")
    console.select("added numbers")
    console.press("d", "diff")
    console.wait_for(r"^  \+1$")
    assert "+100" not in console.text
    console.type(END)
    console.wait_for(r"^  \+100$")
    assert "later" not in console.text


@pytest.mark.parametrize("is_live", [True, False])
def test_going_back_shows_its_plan_and_asks(world, started, open_console, is_live):
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask("touch one; touch two; touch three")
    if not is_live:
        finish(shell.process)
    console.wait_for("added three")
    console.select("added two")
    console.press("u", "go back")
    console.press("n", "cancel")
    console.wait_for("Nothing was done")
    assert len(os.listdir(world.ws)) == 3
    time.sleep(REACTION)
    console.press("u", "go back")
    console.wait_for(r"remove +three\n +remove +two|remove +two\n +remove +three")
    console.confirm("go back")
    console.wait_for("Put back 2 paths\\.")
    console.wait_for("undone: added two")
    assert os.listdir(world.ws) == ["one"]


def test_a_run_cannot_add_to_the_plan_that_is_shown(user_world, started, open_console):
    world = user_world
    console = open_console(world)
    shell = Shell(world, started)
    shell.ask("touch one")
    console.select("added one")
    console.press("u", "go back")
    console.wait_for("Put back 1 path")
    send(shell, "touch later")
    console.confirm("go back")
    console.wait_for("Put back 1 path\\.")
    shell.ask("true")
    assert os.listdir(world.ws) == ["later"]


def paused_shell(world, started, console):
    shell = Shell(world, started)
    pid = int(shell.ask("echo $$").split()[0])
    console.press("p", "pause")
    console.wait_for("^> paused")
    assert state_of(pid) in "Tt"
    return shell


def test_one_key_pauses_and_resumes(world, started, open_console):
    console = open_console(world)
    shell = paused_shell(world, started, console)
    console.press("p", "resume")
    assert "alive" in shell.ask("echo alive")
    console.wait_for("^> running")


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@pytest.mark.parametrize("close", [
    lambda console: console.type("q"), lambda console: console.type("\x03"), Console.hang_up,
    lambda console: console.process.terminate(), lambda console: console.process.kill(),
], ids=["q", "ctrl-c", "hangup", "term", "kill"])
def test_closing_it_resumes_the_run_and_leaves_no_process(user_world, started, open_console, close):
    console = open_console(user_world)
    shell = paused_shell(user_world, started, console)
    children = children_of(console.process.pid)
    close(console)
    status = console.wait()
    assert "alive" in shell.ask("echo alive") and finish(shell.process).returncode == 0
    assert len(children) == 3 and wait_until(lambda: not any(map(state_of, children)))
    assert close is Console.hang_up or status == -signal.SIGKILL or not console.is_alternate


def test_closing_it_over_a_plan_undoes_nothing(user_world, started, open_console):
    console = open_console(user_world)
    shell = Shell(user_world, started)
    shell.ask("touch one")
    console.select("added one")
    console.press("u", "go back")
    console.wait_for("y go back")
    console.process.kill()
    shell.ask("touch two")
    assert sorted(os.listdir(user_world.ws)) == ["one", "two"]


def test_check_shows_hooked_calls_beside_escaped_ones(world, started, open_console):
    (world.ws / ".env").write_text(SECRET)
    console = open_console(world)
    shell = Shell(world, started, "check")
    shell.ask("cat .env")
    console.wait_for(r"^  denied read \.env +cat\b")
    assert "BREACH" not in console.text
    assert SECRET in shell.ask("busybox cat .env")
    console.wait_for(r"Through the hooks: [1-9].*Escaped them: [1-9]")
    console.wait_for(r"^.{41,}BREACH read \.env ")
    console.wait_for(r"^  BREACH, by way of: ")


HOSTILE = b"\x1b[2J\x1b]0;title\x07\xe2\x80\xae\xff\xc2\x9b\n\xe2\x80\x8b\xe6\xbc\xa2"


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_a_run_s_text_stays_text(user_world, started, open_console, locale):
    world = user_world
    console = open_console(world, env={"LC_ALL": locale}, columns=200)
    name = os.fsdecode(HOSTILE)
    script = 'printf "%s rest\\n" "$(seq 3000)$0" >"$0"; touch "$1/$0"; read line'
    started(world.start("run", "bash", "-c", script, name, world.outside, stdin=subprocess.PIPE))
    wide = "漢" if locale != "C" else r"\xe6\xbc\xa2"
    console.wait_for(re.escape(r"\xc2\x9b\x0a\xe2\x80\x8b" + wide))
    console.wait_for(re.escape(r"added \x1b[2J\x1b]0;title\x07\xe2\x80\xae"))
    console.press("d", "diff")
    console.wait_for("diff --git")
    console.type(END)
    console.wait_for(re.escape(wide + " rest"))
    assert not re.search(b"\x1b]|\x07|\xe2\x80[\xae\x8b]|\xff|\xc2\x9b", console.raw)
    assert locale != "C" or console.raw.isascii()


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "vt100"}], ids=["NO_COLOR", "vt100"])
def test_it_works_without_colour(user_world, started, open_console, env):
    ask_about_outside(user_world)
    console = open_console(user_world, env=env)
    run = started(user_world.start("run", "cat", user_world.secret))
    found = console.wait_for("QUESTION from")
    row = found.string.count("\n", 0, found.start())
    assert console.emulator.buffer[row][5].reverse
    console.press("o", "once")
    assert SECRET in finish(run).stdout and not re.search(rb"\x1b\[(\d+;)*[34][0-8][;m]", console.raw)


def test_it_follows_any_resize(user_world, started, open_console):
    ask_about_outside(user_world)
    console = open_console(user_world, env={"LINES": "24", "COLUMNS": "80"})
    run = started(user_world.start("run", "cat", user_world.secret))
    console.wait_for("o once")
    for columns, lines in (1, 1), (300, 2), (2, 100), (40, 12), (30, 5):
        console.resize(columns, lines)
        time.sleep(0.2)
    console.wait_for("A QUESTION WAITS\nToo small")
    console.type("o")
    time.sleep(0.2)
    console.resize(132, 43)
    console.wait_until(lambda: "n no" in console.rows[42] and len(console.rows[0]) > 125)
    assert not answers(user_world)
    console.press("o", "once")
    assert SECRET in finish(run).stdout


def test_an_idle_console_sends_nothing_and_a_flood_little(user_world, started, open_console):
    world = user_world
    console = open_console(world)
    run = started(world.start("run", "python3", "-c", FLOOD + "input()", "20000",
                              world.outside / "{}", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL))
    console.wait_for(r"200\d\d denied")
    console.wait_for(r"further targets")
    time.sleep(2 * REACTION)
    sent = len(console.raw)
    time.sleep(REACTION)
    assert len(console.raw) == sent < 100_000
    console.press("x", "end")
    console.confirm("end it")
    assert run.wait(60) != 0
