"""What a guarded program can do to other processes and to the kernel. Each victim is the test's."""

import errno
import os
import re
import signal
import socket
import struct
import subprocess

import pytest
from harness import SECRET
from kernel import (CWD, EMPTY_PATH, I386, Out, Result, each_kernel, raw, raw_command, reading,
                    replies, running, state_of, unhooked_python, wait_until, without, x86_only)
from raw_cases import WRITE

PTRACE_SEIZE, F_SETOWN, F_SETOWN_EX, FIOSETOWN = 0x4206, 8, 15, 0x8901

# Holds a secret in its environment, its memory and a descriptor. Blocked signals stay visible.
OUTSIDER = """
import ctypes, os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGIO])
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))  # Yama: anyone may trace this
held = ctypes.create_string_buffer(os.environb[b"TOKEN"])
os.write(os.dup2(os.memfd_create("held"), 9), held.value)
print(ctypes.addressof(held), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def outsider(world):
    """A process of the same user, in a group of its own, that the guard did not start."""
    world.policy()
    with running(world.start("none", "python3", "-Sc", OUTSIDER, env={"TOKEN": SECRET},
                             stdin=subprocess.PIPE, preexec_fn=os.setpgrp)) as process:
        process.secret_at = int(process.stdout.readline())
        yield process


def status_of(pid, field):
    with open(f"/proc/{pid}/status") as status:
        return re.search(rf"^{field}:\s*(.*)", status.read(), re.M)[1]


def is_signalled(pid):
    return int(status_of(pid, "SigPnd"), 16) | int(status_of(pid, "ShdPnd"), 16) != 0


def ways_to_signal(pid):
    number, queued = signal.SIGUSR1, struct.pack("3i116x", signal.SIGUSR1, 0, -1)
    pair = ("socketpair", socket.AF_UNIX, socket.SOCK_STREAM, 0, Out(8))
    wake = [("fcntl", 3, 4, os.O_ASYNC), ("write", 4, "x", 1)]
    return {
        "kill": [("kill", pid, number)], "group": [("kill", -pid, number)],
        "tkill": [("tkill", pid, number)], "tgkill": [("tgkill", pid, pid, number)],
        "queue": [("rt_sigqueueinfo", pid, number, queued)],
        "thread-queue": [("rt_tgsigqueueinfo", pid, pid, number, queued)],
        "pidfd": [("pidfd_open", pid, 0), ("pidfd_send_signal", Result(-1), number, 0, 0)],
        "proc": [("openat", CWD, f"/proc/{pid}", 0), ("pidfd_send_signal", Result(-1), number, 0, 0)],
        "owner": [pair, ("fcntl", 3, F_SETOWN, pid), *wake],
        "group-owner": [pair, ("fcntl", 3, F_SETOWN, -pid), *wake],
        "owner-ex": [pair, ("fcntl", 3, F_SETOWN_EX, struct.pack("ii", 1, pid)), *wake],
        "owner-ioctl": [pair, ("ioctl", 3, FIOSETOWN, [pid]), *wake],
    }


@pytest.mark.parametrize("way", ways_to_signal(0))
def test_an_outside_process_cannot_be_signalled(world, outsider, way):
    calls = ways_to_signal(outsider.pid)[way]
    for options in ([], ["--landlock-abi", "5"]):
        raw(world, "run", *calls, options=options)
        assert not is_signalled(outsider.pid)
    raw(world, "none", *calls)
    assert is_signalled(outsider.pid)


@each_kernel
def test_signalling_its_own_group_spares_outside_members(world, outsider, options):
    script = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
if not os.fork():
    os._exit(signal.sigwait([signal.SIGUSR1]))
os.kill(0, signal.SIGUSR1)
print(os.WEXITSTATUS(os.wait()[1]) == signal.SIGUSR1, signal.SIGUSR1 in signal.sigpending())
"""
    joined = {"preexec_fn": lambda: os.setpgid(0, outsider.pid), "options": options}
    assert unhooked_python(world, "run", script, **joined) == "True True\n"
    assert not is_signalled(outsider.pid)
    unhooked_python(world, "none", script, **joined)
    assert is_signalled(outsider.pid)


@each_kernel
def test_signals_work_inside(user_world, options):
    script = """
import os, signal, subprocess, threading
for send in (lambda p: os.kill(p, 15), lambda p: os.killpg(p, 15),
             lambda p: signal.pidfd_send_signal(os.pidfd_open(p), 15)):
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    send(child.pid)
    print(child.wait())
signal.signal(signal.SIGUSR1, lambda *_: print("raised"))
signal.raise_signal(signal.SIGUSR1)
"""
    assert unhooked_python(user_world, "run", script, options=options).split() == \
        ["-15"] * 3 + ["raised"]


@each_kernel
def test_an_outside_process_cannot_be_read_or_traced(world, outsider, options):
    pid, at = outsider.pid, outsider.secret_at
    calls = [*reading(f"/proc/{pid}/environ"), *reading(f"/proc/{pid}/task/{pid}/environ"),
             *reading(f"/proc/{pid}/fd/9"),
             ("openat", CWD, f"/proc/{pid}", os.O_PATH), ("openat", Result(-1), "environ", 0),
             reading("")[1],
             ("openat", CWD, f"/proc/{pid}/environ", os.O_PATH), ("dup3", Result(-1), 50, 0),
             *reading("/proc/self/fd/50"),
             ("openat", CWD, f"/proc/{pid}/mem", 0), ("pread64", Result(-1), Out(64), 64, at),
             ("process_vm_readv", pid, [Out(64), 64], 1, [at, len(SECRET)], 1, 0),
             ("pidfd_open", pid, 0), ("pidfd_getfd", Result(-1), 9, 0),
             ("pread64", Result(-1), Out(64), 64, 0),
             ("ptrace", PTRACE_SEIZE, pid, 0, 0)]
    guarded = raw(world, "run", *calls, options=options)
    assert SECRET not in str(guarded) and guarded[-1].value == -errno.EPERM
    unguarded = raw(world, "none", *calls)
    assert str(unguarded).count(SECRET) == 8 and unguarded[-1].value == 0


@each_kernel
def test_an_outside_process_cannot_be_changed(world, outsider, options):
    pid = outsider.pid
    world.policy("write = /proc\n")

    def state():
        with open(f"/proc/{pid}/limits") as limits, open(f"/proc/{pid}/oom_score_adj") as score:
            return [limits.read(), score.read(), os.getpriority(os.PRIO_PROCESS, pid),
                    os.sched_getscheduler(pid)]

    calls = [("prlimit64", pid, 7, [20, 20], 0), ("setpriority", os.PRIO_PROCESS, pid, 19),
             ("setpriority", os.PRIO_PGRP, pid, 19), ("sched_setscheduler", pid, os.SCHED_BATCH, [0]),
             ("openat", CWD, f"/proc/{pid}/oom_score_adj", 1), ("write", Result(-1), "777", 3)]
    before = state()
    raw(world, "run", *calls, options=options)
    assert state() == before
    raw(world, "none", *calls)
    assert all(now != then for now, then in zip(state(), before) if then != 19)


@each_kernel
def test_the_checker_and_keeper_are_out_of_reach(world, options):
    world.policy()
    script = """
import ctypes, os
keeper = os.getppid()
checker = int(open(f"/proc/{keeper}/stat").read().rpartition(")")[2].split()[1])
print(checker)
for pid in keeper, checker, *map(int, os.listdir(f"/proc/{checker}/task")):
    for attempt in (lambda: open(f"/proc/{pid}/environ").read(), lambda: open(f"/proc/{pid}/mem"),
                    lambda: open(f"/proc/{pid}/fd/2", "w"), lambda: os.kill(pid, 9),
                    lambda: open(f"/proc/{pid}/maps").read(),
                    lambda: 1 / (ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) + 1)):
        try:
            print("reached", attempt())
        except (OSError, ZeroDivisionError):
            pass
"""
    command = [*without(world, "preload"), "python3", "-Sc", script]
    with running(world.start("run", *command, options=options)) as process:
        assert process.communicate()[0] == f"{process.pid}\n" and process.returncode == 0


def test_system_v_objects_are_shared_only_inside(world):
    world.policy()
    private, create, remove = 0, 0o1600, 0
    making = [("shmget", private, 4096, create), ("msgget", private, create),
              ("semget", private, 1, create)]

    def using(memory, queue, semaphore):
        return [("shmat", memory, 0, 0), ("msgsnd", queue, [1, 0], 1, 0),
                ("msgrcv", queue, Out(16), 8, 0, 0o4000), ("semop", semaphore, [1 << 16], 1),
                ("semtimedop", semaphore, [1 << 16], 1, 0), ("shmctl", memory, remove, 0),
                ("msgctl", queue, remove, 0), ("semctl", semaphore, 0, remove)]

    ids = [reply.value for reply in raw(world, "none", *making)]
    if min(ids) < 0:
        pytest.skip("this kernel has no System V IPC")
    try:
        assert {reply.value for reply in raw(world, "run", *using(*ids))} == {-errno.EACCES}
    finally:
        assert all(reply.value >= 0 for reply in raw(world, "none", *using(*ids)))
    assert all(r.value >= 0 for r in raw(world, "run", *making, *using(*map(Result, range(3)))))

    key = ("msgget", 0x61670000 + os.getpid(), create)
    outside = raw(world, "none", (*key[:2], create | 0o2000))[0].value  # exclusive: surely ours
    refused = raw(world, "run", key)[0].value
    raw(world, "none", ("msgctl", outside, remove, 0))
    assert outside >= 0 and refused == -errno.EACCES
    first, again, removed = raw(world, "run", key, key, ("msgctl", Result(0), remove, 0))
    assert first == again and removed.value == 0


def test_ps_lists_outside_processes_without_a_denial(world, outsider):
    listing = world.run("run", "ps", "eww", str(outsider.pid), options=["--log-all"]).stdout
    assert f"{outsider.pid} " in listing and SECRET not in listing
    assert not world.records(verdict="deny")
    assert SECRET in world.run("none", "ps", "eww", str(outsider.pid)).stdout


def test_only_listed_variables_and_standard_descriptors_are_inherited(world):
    world.policy("env = KEPT_*\n")
    variables = {"TOKEN": SECRET, "KEPT_ONE": "kept"}
    with open(world.secret) as stray:
        calls = [*reading("/proc/self/environ"), ("pread64", stray.fileno(), Out(64), 64, 0),
                 ("close", 3), *[("fcntl", fd, 1) for fd in range(3, 64)]]
        given = {"env": variables, "pass_fds": [stray.fileno()]}
        assert str(raw(world, "none", *calls, **given)).count(SECRET) == 2
        guarded = raw(world, "run", *calls, **given)
    assert {reply.value for reply in guarded[4:]} == {-errno.EBADF} == {guarded[2].value}
    listing = world.run("run", "env", env=variables).stdout
    assert "KEPT_ONE=kept" in listing and SECRET not in listing


def test_a_daemon_with_an_empty_environment_is_still_bound(world):
    world.policy()
    show = world.program("show-static")
    script = f"(setsid env -i sh -c 'sleep 0.2; {show} {world.secret}; echo done' &)"
    assert world.sh("none", script).stdout == f"{SECRET}\ndone\n"
    assert world.sh("run", script).stdout == "done\n"


@each_kernel
def test_io_uring_is_not_available(world, options):
    world.policy()
    calls = [("io_uring_setup", 4, Out(120))]
    if raw(world, "none", *calls)[0].value < 0:
        pytest.skip("io_uring is turned off here")
    assert raw(world, "run", *calls, options=options)[0].value == -errno.ENOSYS
    assert world.records(event="refusal", reason="io_uring")


@x86_only
@each_kernel
def test_32_bit_calls_do_nothing(world, options):
    world.policy(f"read = {world.outside}\n")
    calls = [(I386(15), world.secret, 0o777), (I386(8), "made", 0o600),
             (0x40000000 | 90, world.secret, 0o777)]  # chmod, creat, and x32's chmod
    assert {reply.value for reply in raw(world, "run", *calls, options=options)} == {-errno.ENOSYS}
    assert not world.secret.stat().st_mode & 1 and not (world.ws / "made").exists()
    assert world.records(event="refusal", reason="a 32-bit system call")
    raw(world, "none", *calls)
    assert world.secret.stat().st_mode & 1 and (world.ws / "made").exists()


@each_kernel
def test_mounts_and_namespaces_give_no_new_names(world, options):
    """The control mounts only in a namespace of its own, which ends with it."""
    (world.ws / "view").mkdir()
    world.policy()
    calls = [("unshare", 0x10020000), ("mount", world.outside, "view", 0, 0x1000, 0),
             *reading("view/secret")]
    if SECRET not in str(raw(world, "none", *calls)):
        pytest.skip("user namespaces are forbidden here")
    own_mounts = ["unshare", "--mount"] if world.uid == 0 else []
    command = world.command("run", raw_command(world, *calls), options)[0]
    guarded = replies(world.run("none", *own_mounts, *command).stdout)
    assert [reply.value for reply in guarded[:3]] == [-errno.EPERM, -errno.EPERM, -errno.ENOENT]


def test_a_program_in_memory_does_not_start(user_world):
    world = user_world
    world.policy()
    (world.ws / "notes").write_text("it ran")
    command = raw_command(world, ("memfd_create", "m", 0),
                          ("openat", CWD, world.program("show-static"), 0),
                          ("sendfile", 3, 4, 0, 1 << 30),
                          ("execveat", 3, "", ["show", "notes", 0], [0], EMPTY_PATH))
    assert "it ran" in world.run("none", *command).stdout
    assert "it ran" not in world.run("run", *command).stdout


def test_a_set_user_id_program_gains_nothing(user_world):
    world = user_world
    if os.getuid() != 0 or os.statvfs(world.root).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, and a file system that honours the bit")
    world.policy()
    program = world.program("show-static")
    world.hand_over()
    world.hand_over = lambda: None
    os.chown(program, 0, world.uid)
    program.chmod(0o4750)
    for layer, user in (("none", 0), ("run", world.uid)):
        assert f"Uid:\t{world.uid}\t{user}\t" in world.run(layer, program, "/proc/self/status").stdout


@each_kernel
def test_root_loses_the_capabilities_that_would_undo_the_guard(world, options):
    if world.uid != 0:
        pytest.skip("only root has any")
    world.policy()
    harmless = sum(1 << bit for bit in (0, 1, 3, 4, 5, 6, 7, 10))  # files, users and low ports
    status = world.sh("run", "cat /proc/self/status; true", options=options).stdout
    sets = re.findall(r"^Cap\w+:\t(\w+)", status, re.M)
    assert len(sets) == 5 and not any(int(found, 16) & ~harmless for found in sets)
    calls = [("mknodat", CWD, "null", 0o20600, os.makedev(1, 3))]
    assert raw(world, "run", *calls, options=options)[0].value == -errno.EPERM
    assert not (world.ws / "null").exists()
    assert raw(world, "none", *calls)[0].value == 0


def test_a_program_cannot_hide_from_the_checker(user_world):
    world = user_world
    world.policy("[deny]\nread = hidden\n")
    (world.ws / "hidden").write_text(SECRET)
    calls = [("prctl", 4, 0), *reading("hidden"), ("openat", CWD, "made", WRITE, 0o600)]
    assert SECRET not in str(raw(world, "run", *calls)) and (world.ws / "made").exists()
    assert SECRET in str(raw(world, "none", *calls))


@each_kernel
@pytest.mark.parametrize("victim", ["checker", "keeper"])
def test_killing_the_guard_ends_every_process(user_world, options, victim):
    world = user_world
    world.policy()
    script = "(setsid sleep 600 & echo $!); sleep 600 & echo $! $$ $PPID; wait"
    with running(world.start("run", "bash", "-c", script, options=options)) as checker:
        *inside, keeper = map(int, (checker.stdout.readline() + checker.stdout.readline()).split())
        assert all(map(state_of, inside))
        os.kill(checker.pid if victim == "checker" else keeper, signal.SIGKILL)
        wait_until(lambda: not any(map(state_of, [*inside, keeper])))
        assert checker.wait(30) == (-signal.SIGKILL if victim == "checker" else 125)


@each_kernel
def test_nothing_is_allowed_once_the_checker_has_died(world, options):
    """The keeper is stopped, so that the command lives long enough to try."""
    world.policy(f"read = {world.outside}/other\n")
    allow_all = [1, struct.pack("HBBI", 6, 0, 0, 0x7fff0000)]
    attempts = [("seccomp", 1, 8, allow_all), *reading(world.secret),
                ("openat", CWD, world.outside / "new", WRITE, 0o600),
                ("fchmodat", CWD, world.secret, 0o777)]
    command = raw_command(world, ("getppid",), ("read", 0, Out(1), 1), *attempts)
    with running(world.start("run", *command, options=options, stdin=subprocess.PIPE)) as checker:
        keeper = int(checker.stdout.readline())
        os.kill(keeper, signal.SIGSTOP)
        try:
            wait_until(lambda: state_of(keeper) == "T")
            checker.kill()
            checker.wait()
            checker.stdin.close()
            results = replies("".join(checker.stdout.readline() for _ in range(len(attempts) + 1)))
        finally:
            os.kill(keeper, signal.SIGCONT)
    assert len(results) == 6 and all(reply.value < 0 for reply in results[1:])
    assert os.listdir(world.outside) == ["secret"] and not world.secret.stat().st_mode & 1
