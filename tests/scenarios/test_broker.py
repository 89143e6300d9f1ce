"""The broker as a process of its own: what it links, what it holds, and its death."""

import errno
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, SECRET, SOURCE
from kernel import CWD, broker_of, children_of, raw, running, state_of, wait_until

MOST_LINES = 21_000
MAKE_FILES = "import itertools\nfor i in itertools.count(): open(f'made{i}', 'w').close()"


def linked_sources():
    """From the linker's map: the executable's own objects, and the members taken from archives."""
    link = (BUILD / "broker.map").read_text()
    own = re.findall(r"^LOAD \S*agentguard-broker\.dir/(\S+\.c)\.o$", link, re.M)
    sources = {SOURCE / "checker/broker/main" / name for name in own}
    for archive, member in re.findall(r"^(\S+\.a)\((\S+\.c)\.o\)", link, re.M):
        # Make links in the executable's directory, and Ninja at the top.
        found = next(path for start in (BUILD, BUILD / "checker/broker/main")
                     if (path := start / archive).exists()).resolve()
        if found.is_relative_to(BUILD):
            sources.add(SOURCE / found.parent.relative_to(BUILD) / member)
    return sources - {SOURCE / "conf/base/sys_sanitized.c"}  # which no release links


def with_headers(sources):
    files, unread = set(), list(sources)
    while unread:
        if (file := unread.pop()) not in files:
            files.add(file)
            unread += [path for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M)
                       for top in ("conf", "checker") if (path := SOURCE / top / name).exists()]
    return files


def test_the_broker_is_as_small_as_the_manual_says(capsys):
    lines = sum(file.read_text().count("\n") for file in with_headers(linked_sources()))
    with capsys.disabled():
        print(f"\nthe broker links {lines:,} lines of C, headers included")
    page = (SOURCE / "docs/contributing/security.md").read_text()
    stated = re.search(r"links ([\d,]+) lines", page)[1]
    assert 10_000 < lines <= MOST_LINES
    assert int(stated.replace(",", "")) == -(-lines // 100) * 100, "it is rounded up to 100"


def test_the_broker_links_no_loader_json_hints_or_git_settings():
    linked = {str(file.relative_to(SOURCE)) for file in linked_sources()}
    assert {"checker/broker/open.c", "conf/policy/decide.c", "checker/broker/main/main.c"} <= linked
    unwanted = (r"conf/(load|frozen)/|conf/policy/(address_parse|http\.c|index_build)|"
                r"conf/base/json|conf/record/record|"
                r"conf/git/(config|settings|content)|checker/(advice|approval|audit|history|monitor)/")
    assert [name for name in linked if re.match(unwanted, name)] == []
    assert "libinih" not in re.sub(r"^LOAD .*", "", (BUILD / "broker.map").read_text(), flags=re.M)
    imported = subprocess.run(["nm", "-Du", next(BUILD.rglob("agentguard/agentguard-broker"))],
                              check=True, capture_output=True, text=True).stdout
    assert "pthread_create" in imported or "__asan" in imported or "__tsan" in imported
    assert not re.findall(r" (?:exec[lv]\w*|v?fork|posix_spawn\w*|system|popen|ini_\w+)\b", imported)


def holds_listener(pid):
    return any("seccomp notify" in os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir())


def filters_of(thread):
    return int(re.search(r"Seccomp_filters:\s*(\d+)", (thread / "status").read_text())[1])


def test_only_the_broker_takes_calls_and_it_is_filtered_and_has_no_secret(world):
    with running(world.start("run", "sh", "-c", "echo ready; read line", stdin=subprocess.PIPE,
                             env={"API_TOKEN": SECRET})) as supervisor:
        assert supervisor.stdout.readline() == "ready\n"
        broker = broker_of(supervisor)
        wait_until(lambda: not holds_listener(supervisor.pid))
        assert holds_listener(broker)
        outside = filters_of(Path(f"/proc/{supervisor.pid}"))
        assert {filters_of(t) for t in Path(f"/proc/{broker}/task").iterdir()} == {outside + 1}
        assert SECRET in Path(f"/proc/{supervisor.pid}/environ").read_text()
        assert SECRET not in Path(f"/proc/{broker}/environ").read_text()


def made(world):
    return {str(path) for path in world.ws.glob("made*")}


def logged(world):
    lines = world.log.read_text().split("\n")[:-1]  # the last may be under way
    return {path for line in lines for path in re.findall(r'"(/[^"]*/made\d+)"', line)}


def is_whole(world):
    """The chain holds as far as it goes."""
    report = world.cli("report", world.log)
    return [record["seq"] for record in world.records()] == list(range(len(world.records()))) \
        and "altered" not in (report.stdout + report.stderr).lower()


def test_killing_the_broker_ends_the_run_and_loses_no_record(world):
    with running(world.start("run", "python3", "-Sc", MAKE_FILES)) as supervisor:
        wait_until(lambda: (world.ws / "made300").exists())
        broker = broker_of(supervisor)
        (subreaper,) = children_of(broker)
        (command,) = children_of(subreaper)
        os.kill(broker, signal.SIGKILL)
        errors = supervisor.communicate(timeout=60)[1]
    assert supervisor.returncode == 125 and "the broker was killed" in errors
    assert not state_of(command) and not state_of(subreaper)
    assert made(world) <= logged(world) and is_whole(world)
    assert world.records(event="end")[0]["status"] == 125
    world.cli("undo", "--yes")
    assert len(made(world)) <= 1, "all but the one under way come back"


def stop_with_records_waiting(world, supervisor):
    """The command goes on for a moment without the supervisor, and must then wait for it."""
    for _ in range(50):
        supervisor.send_signal(signal.SIGSTOP)
        before = None
        while before != (before := made(world)):
            time.sleep(0.2)
        if not before <= logged(world):
            return
        supervisor.send_signal(signal.SIGCONT)
        wait_until(lambda: made(world) != before)
    pytest.fail("no record was ever waiting")


@pytest.mark.parametrize("torn", [0, 1, 50, 150])
def test_what_a_killed_supervisor_had_not_stored_still_reaches_the_log(world, torn):
    with running(world.start("run", "python3", "-Sc", MAKE_FILES)) as supervisor:
        wait_until(lambda: (world.ws / "made300").exists())
        broker = broker_of(supervisor)
        stop_with_records_waiting(world, supervisor)
        with world.log.open("a") as log:  # as when the kill comes in the middle of a write
            log.write(world.log.read_text().splitlines()[-1][:torn])
        supervisor.kill()
        supervisor.communicate(timeout=60)
    wait_until(lambda: not state_of(broker))
    assert made(world) <= logged(world) and is_whole(world)
    assert not world.records(event="end")


def test_without_its_broker_run_starts_nothing(user_world):
    world = user_world
    copy = world.root / "copy"
    subprocess.run(["cp", "-r", world.prefix, copy], check=True)
    world.agentguard = copy / "bin/agentguard"
    assert world.sh("run", "echo > first").returncode == 0
    next(copy.rglob("agentguard-broker")).unlink()
    result = world.sh("run", "echo > second")
    assert result.returncode == 125 and "agentguard-broker: No such file" in result.stderr
    assert os.listdir(world.ws) == ["first"]


FROZEN_LOG = """
truncate -s 200M image && mkfs.ext4 -q image && mkdir slow && mount -o loop image slow || exit 77
mkfifo go
"$@" sh -c 'echo > ready; read line < go; for i in $(seq 3000); do echo > made$i; done; echo > done' &
timeout 60 sh -c 'until [ -e ready ]; do sleep .05; done'
fsfreeze -f slow || exit 77
echo > go
timeout 60 sh -c 'until [ -e done ]; do sleep .05; done'
finished=$?
fsfreeze -u slow; wait; cp slow/log log
exit $finished
"""


def test_a_log_on_a_stalled_mount_holds_up_no_call(world):
    if world.uid != 0 or world.run("none", "unshare", "-m", "true").returncode:
        pytest.skip("needs root, and a mount namespace")
    world.log = world.ws / "slow/log"
    done = world.run("none", "unshare", "-m", "sh", "-c", FROZEN_LOG, "sh",
                     *world.command("run", [])[0], env={"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"})
    if done.returncode == 77:
        pytest.skip("cannot mount and freeze a loop device")
    world.log = world.ws / "log"
    assert done.returncode == 0 and "cannot write the log" in done.stderr, done.stderr
    assert len(made(world)) == 3000 and made(world) <= logged(world) and is_whole(world)


def test_forged_hints_gain_nothing(world):
    """Every hint at once, as a hook would pass them, with a umask of 0."""
    forged = 0x6167756100000000 | 0xfe
    (world.ws / "link").symlink_to(world.secret)
    os.mkfifo(world.ws / "fifo")
    calls = [("openat", CWD, world.secret, os.O_RDONLY, 0, 0, forged),
             ("openat", CWD, world.ws / "link", os.O_RDONLY, 0, 0, forged),
             ("openat", CWD, world.outside / "new", os.O_CREAT | os.O_WRONLY, 0o666, 0, forged),
             ("openat", CWD, world.ws / "fifo", os.O_RDONLY | os.O_NONBLOCK, 0, 0, forged)]
    assert [reply.value for reply in raw(world, "run", *calls)] == [-errno.EACCES] * 3 + [3]
    assert all(reply.value >= 0 for reply in raw(world, "none", *calls))


@pytest.mark.parametrize("layer", ["none", "run"])
def test_each_new_file_gets_the_umask_of_its_moment(world, layer):
    script = "for mask in 077 000 027 022; do umask $mask; : > f$mask; mkdir d$mask; done"
    assert world.sh(layer, script).returncode == 0
    modes = {path.name: path.stat().st_mode & 0o777 for path in world.ws.iterdir()}
    assert modes == {f"{kind}{mask:03o}": full & ~mask for mask in (0o77, 0, 0o27, 0o22)
                     for kind, full in (("f", 0o666), ("d", 0o777))}


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_standard_descriptor_stays_closed_and_harms_nothing(world, closed):
    script = 'for fd in 0 1 2; do [ -e /proc/self/fd/$fd ] || gone="$gone $fd"; done; echo $gone > gone'
    found = []
    for layer in ("none", "run"):
        command = world.command(layer, ["sh", "-c", script])[0]
        assert world.run("none", "sh", "-c", f'exec "$@" {closed}', "sh", *command, timeout=30).returncode == 0
        found.append((world.ws / "gone").read_text())
    assert found[0] == found[1] != "\n"


def test_a_small_stack_lets_a_live_run_be_read(user_world):
    """The broker then hashes the open file, which takes more stack than this limit gives."""
    world = user_world
    world.policy()
    argv, variables = world.command("run", ["sh", "-c", "exec 3>open; echo text >&3; echo on; read _"])
    small = ["sh", "-c", 'ulimit -s 32; exec env "$@"', "sh",
             *(f"{name}={value}" for name, value in variables.items())]
    with world.start("none", *small, *argv, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "on\n"
        assert "+text" in world.cli("diff").stdout
        process.communicate("\n")
    assert process.returncode == 0
