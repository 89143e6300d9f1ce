"""Terminals and job control, in pseudo-terminals that the test makes."""

import errno
import fcntl
import os
import re
import select
import shlex
import struct
import termios
import tty

import pytest
from harness import SECRET
from kernel import (CWD, Out, Result, each_kernel, each_read_mode, raw, raw_command, replies,
                    running, state_of, unhooked_python, wait_until)

each_layer = pytest.mark.parametrize("layer, options", [
    ("none", []), ("check", []), ("run", []), ("run", ["--landlock-abi", "1"])],
    ids=["none", "check", "run", "run-abi-1"])


class Terminal:
    def __init__(self, world):
        self.world, self.unread = world, ""
        self.master, self.slave = os.openpty()
        self.name = os.ttyname(self.slave)
        os.fchown(self.slave, world.uid, -1)

    def as_controlling(self):
        return {"stdin": self.slave, "start_new_session": True,
                "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}

    def start(self, layer, *argv, **keywords):
        return running(self.world.start(layer, *argv, stdout=self.slave, stderr=self.slave,
                                        **self.as_controlling(), **keywords))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], 30)[0], f"no {pattern} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        self.unread = self.unread[found.end():]
        return found

    def foreground(self):
        return os.tcgetpgrp(self.master)


@pytest.fixture
def terminal(world):
    made = Terminal(world)
    yield made
    os.close(made.master)
    os.close(made.slave)


SHELL = ["bash", "--norc", "--noprofile", "--noediting", "+o", "history", "-i"]
JOB = """
import os, signal, sys
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"size %d %d\\n" % os.get_terminal_size()))
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.write(1, b"job %d\\n" % os.getpid())
while line := os.read(0, 99):
    os.write(1, line.upper())
"""


def exercise_job(terminal, command):
    """Resizes, stops, resumes and interrupts a job of the shell on the terminal."""
    (terminal.world.ws / "job.py").write_text(JOB)
    terminal.type(shlex.join(map(str, command)) + "\n")
    job = int(terminal.expect(r"job (\d+)\s")[1])
    wait_until(lambda: state_of(job) == "S")
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
    terminal.expect("size 97 31")
    for _ in range(2):
        terminal.type("\x1a")
        terminal.expect("Stopped")
        wait_until(lambda: state_of(job) == "T")
        terminal.type("fg\n")
        wait_until(lambda: state_of(job) == "S")
        terminal.type("back\n")
        terminal.expect("BACK")
    terminal.type("\x03")
    wait_until(lambda: not state_of(job))
    terminal.type("echo status $?\n")
    terminal.expect("status 130")


@each_layer
def test_a_guarded_command_is_a_job_like_any_other(world, terminal, layer, options):
    with terminal.start("none", *SHELL):
        exercise_job(terminal, world.command(layer, ["python3", "-S", "job.py"], options)[0])


@each_layer
def test_a_guarded_shell_has_job_control(world, terminal, layer, options):
    with terminal.start(layer, *SHELL, options=options) as shell:
        exercise_job(terminal, ["python3", "-S", "job.py"])
        terminal.type("exit 7\n")
        assert shell.wait(30) == 7
    assert not world.records(verdict="deny") and not world.records(verdict="breach")


@each_layer
def test_a_guarded_shell_inside_a_shell_gives_the_terminal_back(world, terminal, layer, options):
    with terminal.start("none", *SHELL) as outer:
        terminal.type(shlex.join(map(str, world.command(layer, SHELL, options)[0])) + "\n")
        terminal.type("echo inner $$\n")
        inner = int(terminal.expect(r"inner (\d+)\s")[1])
        terminal.type("suspend\n")
        terminal.expect("Stopped")
        terminal.type("fg\n")
        wait_until(lambda: terminal.foreground() == inner)
        terminal.type("exit 7\n")
        wait_until(lambda: terminal.foreground() == outer.pid)
        terminal.type("echo status $?\n")
        terminal.expect("status 7")


@each_kernel
def test_nothing_can_be_typed_into_the_terminal(world, terminal, options):
    world.policy()
    tty.setraw(terminal.slave)
    calls = [("ioctl", 0, termios.TIOCSTI, "x"), ("ioctl", 0, termios.TIOCSTI | 1 << 32, "y")]
    guarded = raw(world, "run", *calls, options=options, **terminal.as_controlling())
    assert {reply.value for reply in guarded} == {-errno.EPERM}
    assert not select.select([terminal.slave], [], [], 0)[0]
    if raw(world, "none", *calls, **terminal.as_controlling())[0].value < 0:
        pytest.skip("this kernel already forbids it")
    assert os.read(terminal.slave, 9) == b"xy"


@each_kernel
def test_another_terminal_of_the_user_is_out_of_reach(world, terminal, options):
    world.policy()
    terminal.type(SECRET + "\n")
    terminal.expect(SECRET)
    calls = [("openat", CWD, terminal.name, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK),
             ("read", Result(-1), Out(64), 64),
             ("openat", CWD, terminal.name, os.O_WRONLY | os.O_NOCTTY),
             ("write", Result(-1), "forged", 6), ("fchmodat", CWD, terminal.name, 0o666)]
    assert all(reply.value < 0 for reply in raw(world, "run", *calls, options=options))
    assert SECRET in str(raw(world, "none", *calls))
    terminal.expect("forged")


@each_kernel
@pytest.mark.parametrize("call", [("fcntl", 0, fcntl.F_SETFL, os.O_ASYNC),
                                  ("ioctl", 0, termios.FIOASYNC, [1])], ids=["fcntl", "ioctl"])
def test_the_terminal_cannot_be_made_to_signal_its_foreground(world, terminal, options, call):
    world.policy()
    script = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
print("ready")
while input():
    print("signalled", signal.SIGIO in signal.sigpending())
"""
    with terminal.start("none", "python3", "-Suc", script):
        terminal.expect("ready")
        for layer, signalled in (("run", "False"), ("none", "True")):
            afresh = os.open(terminal.name, os.O_RDWR | os.O_NOCTTY)  # with no owner yet
            raw(world, layer, call, options=options, stdin=afresh)
            for _ in range(2):  # the signal may come just after the line that caused it
                terminal.type("key\n")
                answer = terminal.expect(r"signalled (\w+)\s")[1]
            os.close(afresh)
            assert answer == signalled


@each_read_mode
def test_dev_tty_is_the_programs_own_terminal(world, terminal, options):
    world.policy()
    command = raw_command(world, ("openat", CWD, "/dev/tty", os.O_RDWR), ("write", 3, "mine", 4),
                          ("openat", CWD, terminal.name, os.O_RDWR),
                          ("openat", CWD, terminal.name, os.O_RDONLY),
                          ("setsid",), ("openat", CWD, "/dev/tty", os.O_RDWR))
    result = world.run("run", *command, options=options, **terminal.as_controlling())
    terminal.expect("mine")
    values = [reply.value for reply in replies(result.stdout)]
    assert values[:4] == [3, 4, 4, 5] and values[-1] == -errno.ENXIO


@each_kernel
def test_a_program_can_make_and_use_its_own_terminals(world, options):
    world.policy()
    script = """
import os, pty
child, master = pty.fork()
if not child:
    for name in "/dev/tty", os.ttyname(0), "/dev/stdout":
        os.write(os.open(name, os.O_RDWR), b"+")
    os._exit(0)
os.wait()
seen = b""
while len(seen) < 3:
    seen += os.read(master, 9)
print(seen)
"""
    assert unhooked_python(world, "run", script, options=options) == "b'+++'\n"
