"""What a guarded program starts with, what the kernel will not do for it, and the guard's death."""

import errno
import os
import re
import signal
import struct
import subprocess

import pytest
from harness import SECRET
from kernel import (CWD, EMPTY_PATH, I386, Out, each_kernel, raw, raw_command, reading, replies,
                    running, state_of, wait_until, x86_only)
from raw_cases import WRITE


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
    if raw(world, "none", calls[0])[0].value < 0:
        pytest.skip("user namespaces are forbidden here")
    if SECRET not in str(raw(world, "none", *calls)):
        pytest.skip("mounting in a user namespace is forbidden here")
    own_mounts = ["unshare", "--mount"] if world.uid == 0 else []
    command = world.command("run", raw_command(world, *calls), options)[0]
    guarded = replies(world.run("none", *own_mounts, *command).stdout)
    assert [reply.value for reply in guarded[:3]] == [-errno.EPERM, -errno.EPERM, -errno.ENOENT]


OWN_KEYRING, USER_MODE_ONLY, LOG_BUFFER_SIZE = -2, 1, 10
KERNEL_SERVICES = {  # each makes an object of the caller's own, or only asks for a size
    "add_key": ("user", "name", "value", 5, OWN_KEYRING),
    "keyctl": (0, OWN_KEYRING, 1),
    "userfaultfd": (USER_MODE_ONLY,),
    "bpf": (0, struct.pack("4I", 2, 4, 4, 1), 16),
    "perf_event_open": (struct.pack("2I5Q16x", 1, 64, 0, 0, 0, 0, 0x61), 0, -1, -1, 0),
    "syslog": (LOG_BUFFER_SIZE, 0, 0),
}


@pytest.mark.parametrize("name", KERNEL_SERVICES)
def test_a_kernel_service_that_no_rule_covers_is_refused_and_logged(world, name):
    call = (name, *KERNEL_SERVICES[name])
    if (error := raw(world, "none", call)[0].value) < 0:
        pytest.skip(f"{name} gives {errno.errorcode[-error]} here even unguarded")
    assert raw(world, "run", call)[0].value < 0
    assert world.records(event="refusal", call=name)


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
        status = world.run(layer, program, "/proc/self/status").stdout
        assert f"Uid:\t{world.uid}\t{user}\t" in status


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


def test_a_program_cannot_hide_from_the_supervisor(user_world):
    world = user_world
    world.policy("[deny]\nread = hidden\n")
    (world.ws / "hidden").write_text(SECRET)
    calls = [("prctl", 4, 0), *reading("hidden"), ("openat", CWD, "made", WRITE, 0o600)]
    assert SECRET not in str(raw(world, "run", *calls)) and (world.ws / "made").exists()
    assert SECRET in str(raw(world, "none", *calls))


@each_kernel
@pytest.mark.parametrize("victim", ["checker", "subreaper"])
def test_killing_the_guard_ends_every_process(user_world, options, victim):
    world = user_world
    world.policy()
    script = "(setsid sleep 600 & echo $!); sleep 600 & echo $! $$ $PPID; wait"
    with running(world.start("run", "bash", "-c", script, options=options)) as checker:
        *inside, subreaper = map(int, (checker.stdout.readline() + checker.stdout.readline()).split())
        assert all(map(state_of, inside))
        os.kill(checker.pid if victim == "checker" else subreaper, signal.SIGKILL)
        wait_until(lambda: not any(map(state_of, [*inside, subreaper])))
        assert checker.wait(30) == (-signal.SIGKILL if victim == "checker" else 125)


@each_kernel
def test_nothing_is_allowed_once_the_supervisor_has_died(world, options):
    """The subreaper is stopped, so that the command lives long enough to try."""
    world.policy(f"read = {world.outside}/other\n")
    allow_all = [1, struct.pack("HBBI", 6, 0, 0, 0x7fff0000)]
    attempts = [("seccomp", 1, 8, allow_all), *reading(world.secret),
                ("openat", CWD, world.outside / "new", WRITE, 0o600),
                ("fchmodat", CWD, world.secret, 0o777)]
    command = raw_command(world, ("getppid",), ("read", 0, Out(1), 1), *attempts)
    # In this session, the kernel would wake the subreaper as soon as its group was orphaned.
    with running(world.start("run", *command, options=options, stdin=subprocess.PIPE,
                             start_new_session=True)) as checker:
        subreaper = int(checker.stdout.readline())
        os.kill(subreaper, signal.SIGSTOP)
        try:
            wait_until(lambda: state_of(subreaper) == "T")
            checker.kill()
            checker.wait()
            checker.stdin.close()
            results = replies("".join(checker.stdout.readline() for _ in range(len(attempts) + 1)))
        finally:
            os.kill(subreaper, signal.SIGCONT)
    assert len(results) == 6 and all(reply.value < 0 for reply in results[1:])
    assert os.listdir(world.outside) == ["secret"] and not world.secret.stat().st_mode & 1
