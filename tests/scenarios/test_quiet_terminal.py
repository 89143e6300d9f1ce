"""With no flag: a full-screen program is left alone, a refused process is told, the person is called."""

import re
import shlex

import pytest
from kernel import wait_until
from screens import Screen

LAYERS = ["shim", "check", "run"]
ALERT = re.compile(rb"\x1b\]9;([ -~]*)\x1b\\\x07")
AGENT = "[policy]\nexplain = process\n"
ASK = "[ask]\nwrite = asked*\n"

# Draws, does its work, and leaves when a key is typed.
FULL_SCREEN = """
import os, subprocess, sys, termios, tty
def attempt(path, mode="r"):
    try:
        open(path, mode).close()
    except OSError:
        pass
modes = termios.tcgetattr(0)
tty.setraw(0)
os.write(1, b"{enter}\\x1b[2J\\x1b[Htop")
{work}
os.write(1, b"\\x1b[24Hbottom")
os.read(0, 1)
os.write(1, b"\\x1b[2J\\x1b[H{leave}")
termios.tcsetattr(0, termios.TCSANOW, modes)
"""


def full_screen(world, layer, work, alternate=False, **keywords):
    enter, leave = ("\\x1b[?1049h", "\\x1b[?1049l") if alternate else ("", "")
    script = FULL_SCREEN.format(work=work, enter=enter, leave=leave)
    return Screen(world, layer, "python3", "-BSc", script, **keywords)


def leave_untouched(screen):
    screen.wait_for("bottom")
    assert screen.rows == ["top", *[""] * 22, "bottom"]
    screen.type("q")
    return screen.wait()


def alerts(screen):
    return [text.decode() for text in ALERT.findall(screen.raw)]


def unwrapped(screen):
    return "".join(row.ljust(80) for row in screen.rows)


def secrets(world, count, name="file"):
    paths = [world.outside / f"{name}{n}" for n in range(count)]
    for path in paths:
        path.touch()
    return [str(path) for path in paths]


def notifier(world, directory=None):
    path = (directory or world.root) / "notifier"
    path.write_text(f"#!/bin/sh\necho noise; echo noise >&2\necho \"$# $1\" >>{world.root}/calls\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("layer", ["preload", *LAYERS])
@pytest.mark.parametrize("policy, alternate", [("", True), (AGENT, False)], ids=["editor", "agent"])
def test_a_denial_stays_off_the_screen_and_is_shown_afterwards(world, layer, policy, alternate):
    world.policy(policy)
    work = (f"attempt('{world.secret}')\n"
            f"subprocess.run(['bash', '-c', 'shopt -s nullglob; echo -n {world.outside}/*'])")
    with full_screen(world, layer, work, alternate) as screen:
        assert leave_untouched(screen) == 0
        assert f"denied read {world.secret}" in unwrapped(screen)


def test_another_message_waits_for_the_summary(world):
    world.policy(ASK)
    with full_screen(world, "run", "attempt('asked', 'w')", options=["--ask-timeout", "1"]) as screen:
        leave_untouched(screen)
        assert re.search(r"meanwhile: write \S+/asked needs approval", unwrapped(screen))


@pytest.mark.parametrize("option, shown", [
    ("-q", "agentguard: the approver"), ("--json", '"held_messages":["the approver')])
def test_a_held_error_reaches_a_script_too(world, option, shown):
    world.policy(ASK)
    approver = world.root / "approver"
    approver.write_text("#!/bin/sh\necho noise >&2; kill -9 $$\n")
    approver.chmod(0o755)
    with full_screen(world, "run", "attempt('asked', 'w')",
                     options=[option, "--approver", approver]) as screen:
        leave_untouched(screen)
        assert re.sub(r"\s", "", shown) in re.sub(r"\s", "", screen.raw.decode())


def test_a_trace_stops_for_the_screen_and_says_so(world):
    world.policy()
    with full_screen(world, "check", f"attempt('{world.secret}')", options=["--trace"]) as screen:
        leave_untouched(screen)
        assert screen.raw.count(b"--trace showed nothing") == 1


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("policy, options, is_told", [
    ("", [], True), ("", ["-q"], False), (AGENT, ["-q"], True)])
def test_a_full_screen_programs_children_are_told(world, layer, policy, options, is_told):
    world.policy(policy)
    work = (f"for name in 'ab': open(name, 'wb').write("
            f"subprocess.run(['cat', '{world.secret}'], capture_output=True).stderr)")
    with full_screen(world, layer, work, options=options) as screen:
        leave_untouched(screen)
    for name in "ab":
        assert (world.ws / name).read_text().count("agentguard: denied read") == is_told


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("redirection", ["", "2>/dev/tty"])
def test_a_plain_terminal_gets_one_line_for_each_process(world, layer, redirection):
    world.policy("write = /dev/tty\n")
    script = f"for i in 1 2; do cat {world.secret} {world.secret} {redirection}; done"
    with Screen(world, layer, "bash", "-c", script) as screen:
        screen.wait()
        assert ALERT.sub(b"", screen.raw).count(b"agentguard: denied read") == 2


@pytest.mark.parametrize("layer", LAYERS)
def test_a_forked_child_is_told_what_its_parent_was(world, layer):
    world.policy()
    world.sh(layer, f": <{world.secret}; (: <{world.secret}) 2>child; true")
    assert f"agentguard: denied read {world.secret}" in (world.ws / "child").read_text()


@pytest.mark.parametrize("layer, most", [("shim", 100), ("check", 100), ("run", 20)])
def test_one_process_is_told_only_so_much(world, layer, most):
    world.policy()
    world.sh(layer, f"cat {shlex.join(secrets(world, 130))} 2>heard")
    assert (world.ws / "heard").read_text().count("agentguard: denied") == most


def test_a_refusal_is_told_like_a_denial(world):
    world.policy()
    world.sh("run", "for name in a b; do unshare -U true 2>$name; done")
    for name in "ab":
        assert "agentguard: refused" in (world.ws / name).read_text()


def test_explain_terminal_keeps_a_process_stderr_as_it_is(world):
    world.policy("[policy]\nexplain = terminal\n")
    result = world.sh("run", f"cat {world.secret} 2>heard")
    assert "agentguard" not in (world.ws / "heard").read_text()
    assert "agentguard: denied read" in result.stderr


@pytest.mark.parametrize("layer", LAYERS)
def test_a_file_that_captures_stderr_is_told(world, layer):
    world.policy()
    result = world.python(layer, "import subprocess, sys\nwith open('heard', 'w+') as heard:\n"
                          f"    subprocess.run([sys.executable, '-c', 'open(\"{world.secret}\")'], stderr=heard)")
    assert result.returncode == 0
    assert f"agentguard: denied read {world.secret}" in (world.ws / "heard").read_text()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_file_that_took_the_place_of_stderr_is_not_written(world, layer):
    world.policy()
    world.python(layer, "import os\nos.close(2)\n"
                 "assert os.open('data', os.O_WRONLY | os.O_CREAT) == 2\n"
                 f"try: open('{world.secret}')\nexcept OSError: os.write(2, b'mine')")
    assert (world.ws / "data").read_text() == "mine"


@pytest.mark.parametrize("layer", ["check", "run"])
def test_a_flood_of_denials_calls_the_person_once(world, layer):
    world.policy()
    paths = secrets(world, 40, "\x07\x1b]0;x\x9c\u271c")
    with full_screen(world, layer, f"for path in {paths!a}: attempt(path)") as screen:
        leave_untouched(screen)
        assert alerts(screen) == [f"agentguard: denied read {world.outside}/??]0;x?????0"]
        assert screen.emulator.bells == 1


@pytest.mark.parametrize("options, env, texts, bells", [
    (["-q"], {}, 0, 0), (["-q", "--notify", "terminal"], {}, 1, 1), (["--notify", "off"], {}, 0, 0),
    ([], {"AGENTGUARD_NOTIFY": "bell"}, 0, 1),
    (["--notify", "bell"], {"AGENTGUARD_NOTIFY": "off"}, 0, 1)])
def test_the_person_chooses_how(world, options, env, texts, bells):
    world.policy()
    with Screen(world, "run", "cat", world.secret, options=options, env=env) as screen:
        screen.wait()
        assert (len(alerts(screen)), screen.emulator.bells) == (texts, bells)


def test_a_pipe_gets_no_sequence(world):
    world.policy()
    result = world.run("run", "cat", world.secret)
    assert "denied" in result.stderr and not set("\a\x1b") & set(result.stdout + result.stderr)


def test_a_question_that_comes_soon_after_another_calls_later(world):
    world.policy(ASK)
    work = (f"attempt('{world.secret}')\n"
            "first = subprocess.Popen(['touch', 'asked1'])\nos.read(0, 1)\nfirst.kill()\n"
            "attempt('asked2', 'w')")
    with full_screen(world, "run", work, options=["--ask-timeout", "60"]) as screen:
        screen.wait_until(lambda: len(alerts(screen)) == 2)
        screen.type("x")
        screen.wait_until(lambda: len(alerts(screen)) == 3)
        assert alerts(screen)[1:] == [
            f"agentguard: open `agentguard watch` to answer a question: write {world.ws}/asked{n}"
            for n in (1, 2)]
        assert screen.text.strip() == "top"


@pytest.mark.parametrize("layer", ["check", "run"])
def test_a_program_gets_the_text_as_one_argument(world, layer):
    world.policy()
    [path] = secrets(world, 1, "$(touch ran) x")
    with full_screen(world, layer, f"attempt({path!r})",
                     env={"AGENTGUARD_NOTIFY": str(notifier(world))}) as screen:
        wait_until((world.root / "calls").exists)
        assert leave_untouched(screen) == 0 and b"\a" not in screen.raw
    assert (world.root / "calls").read_text() == f"1 agentguard: denied read {path}\n"


def test_a_short_run_waits_for_its_notifier_but_not_for_ever(world):
    world.policy()
    program = notifier(world)
    program.write_text(program.read_text() + "exec sleep 600\n")
    result = world.run("run", "cat", world.secret, options=["--notify", program])
    assert result.returncode == 1 and "denied read" in (world.root / "calls").read_text()


def test_a_notifier_that_fails_is_named(world):
    world.policy()
    result = world.run("run", "cat", world.secret, options=["--notify", "false"])
    assert "the notifier /usr/bin/false failed with status 1" in result.stderr


def test_a_notifier_must_exist_out_of_the_commands_reach(world):
    world.policy()
    for name, words in (notifier(world, world.ws), "its own notifier"), ("bel", "notifier bel: No such"):
        result = world.run("run", "touch", "ran", options=["--notify", name])
        assert result.returncode == 125 and words in result.stderr
    assert not (world.ws / "ran").exists()


def test_a_policy_cannot_name_a_notifier(world):
    world.policy(f"[policy]\nset = AGENTGUARD_NOTIFY={notifier(world)}\n")
    world.run("run", "cat", world.secret)
    assert not (world.root / "calls").exists()


def busy_script(world, name):
    return (f"cat {shlex.join(secrets(world, 30, name))}; unshare -U true; "
            "for n in $(seq 20); do echo >made$n; done")


def summary_of(screen):
    """The rows from the headline on, which must not have scrolled away."""
    screen.wait()
    start = [row.startswith(("agentguard run: ", "agentguard check: ")) for row in screen.rows]
    assert any(start) and screen.rows[-1] == "", screen.text
    return screen.rows[start.index(True):]


@pytest.mark.parametrize("layer", ["check", "run"])
@pytest.mark.parametrize("name", ["file", "\u6f22" * 80, "\x01" * 240], ids=["plain", "wide", "escaped"])
def test_the_summary_fits_and_points_to_the_rest(world, layer, name):
    world.policy()
    script = busy_script(world, name) + f"; {world.program('show-static')} {world.secret}"
    with Screen(world, layer, "bash", "-c", script, env={"DROPPED": "1"}) as screen:
        rows = summary_of(screen)
        assert rows[1].startswith("  BREACH" if layer == "check" else "  denied read")
        assert ("changed: 20" if layer == "run" else "the hooks saw") in screen.text
        pointer = re.search(r"for the rest: agentguard (.*)\r", screen.raw.decode())[1]
    whole = world.cli(*shlex.split(pointer)).stdout
    assert whole.splitlines()[0] == rows[0] and whole.count("  denied read") == 12
    assert "DROPPED" in whole and world.cli("report", world.log, "--verify").returncode == 0


def test_the_summary_fits_a_terminal_that_was_left_raw(world):
    world.policy()
    with Screen(world, "run", "bash", "-c", f"exec 2>/dev/null; stty raw; {busy_script(world, 'file')}") as screen:
        assert summary_of(screen)[1].startswith("  denied read")


def test_a_summary_that_fits_is_whole_and_not_kept(world):
    world.policy()
    result = world.run("run", "cat", world.secret)
    assert "with: agentguard allow" in result.stderr and "for the rest" not in result.stderr
    answer = world.cli("report", "--summary", world.log)
    assert answer.returncode == 125 and "had to cut short" in answer.stderr
