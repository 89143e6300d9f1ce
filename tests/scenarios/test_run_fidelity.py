"""Calls that the broker makes must give what the kernel gives an unguarded program."""

import errno
import os
import shutil
import subprocess

import pytest

DENIAL = "[deny]\nread = **/.env\n"
EXPECTED = {
    "descriptors": """\
truncate: EMFILE, size 8
truncate to append: EMFILE, size 8
truncate to read: EMFILE, size 8
create: EMFILE, size -1
create exclusively: EMFILE, size -1
wait for a writer: EMFILE, size 0
effects of failed opens: 0
""",
    "locks": """\
flocks that outlived their close: 0
range locks that did: 0
programs still busy: 0
late close events: 0
""",
    "signals": f"""\
first thread: errors {errno.EINTR} 0
first thread, restarting: errors 0 0
second thread: errors 0 {errno.EINTR}
second thread, restarting: errors 0 0
process: errors {errno.EINTR} 0
process, restarting: errors 0 0
stop: errors 0 0
stop, restarting: errors 0 0
""",
}


@pytest.mark.parametrize("topic", EXPECTED)
@pytest.mark.parametrize("layer, program, rules", [
    ("none", "fidelity", ""), ("run", "fidelity", ""), ("run", "fidelity", DENIAL),
    ("run", "fidelity-static", DENIAL)], ids=["unguarded", "grants", "denials", "static"])
def test_with_threads(user_world, layer, program, rules, topic):
    user_world.policy(rules)
    done = user_world.run(layer, user_world.program(program), topic)
    assert done.stdout == EXPECTED[topic], done.stderr


def same_in_both(world, run):
    """The output, which must not depend on the guard."""
    outputs = []
    for layer in ("none", "run"):
        shutil.rmtree(world.ws)
        world.ws.mkdir()
        done = run(layer)
        assert done.returncode == 0, done.stderr
        outputs.append(done.stdout)
    assert outputs[0] == outputs[1]
    return outputs[0]


MANY_FIFOS = """
import os, sys, threading, time
names = [f"fifo{i}" for i in range(40)]
first, second = (os.O_RDONLY, os.O_WRONLY)[::int(sys.argv[1])]
ends = {}
def wait(name):
    ends[name] = os.open(name, first)
threads = [threading.Thread(target=wait, args=[name]) for name in names]
for name, thread in zip(names, threads):
    os.mkfifo(name)
    thread.start()
time.sleep(.2)
print("early:", len(ends))
for name, thread in zip(names, threads):
    other = os.open(name, second)
    thread.join()
    reader, writer = (ends[name], other)[::int(sys.argv[1])]
    os.write(writer, b"x")
    os.close(writer)
    print(os.get_blocking(reader), os.read(reader, 9), os.read(reader, 9))
"""


@pytest.mark.parametrize("order", ["1", "-1"], ids=["readers", "writers"])
def test_more_fifos_than_get_a_thread(user_world, order):
    output = same_in_both(user_world, lambda layer: user_world.python(layer, MANY_FIFOS, order))
    assert output == "early: 0\n" + "True b'x' b''\n" * 40


def test_truncate_keeps_to_the_callers_size_limit(world):
    script = """if 1:
        import os, resource, signal
        signal.signal(signal.SIGXFSZ, lambda *_: print("signal"))
        open("file", "w").close()
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        for size in (100, 101):
            try: os.truncate("file", size)
            except OSError as error: print(size, error.strerror)
    """
    output = same_in_both(world, lambda layer: world.python(layer, script))
    assert sorted(output.splitlines()) == ["101 File too large", "signal"]


def test_a_thread_can_be_named(user_world):
    script = """if 1:
        import ctypes, threading
        stop = threading.Event()
        thread = threading.Thread(target=stop.wait)
        thread.start()
        ctypes.CDLL(None).pthread_setname_np(ctypes.c_ulong(thread.ident), b"worker")
        print(open(f"/proc/self/task/{thread.native_id}/comm").read(), end="")
        stop.set()
    """
    assert same_in_both(user_world, lambda layer: user_world.python(layer, script)) == "worker\n"


def test_a_user_in_many_groups(world):
    if world.uid != 0:
        pytest.skip("only root can join groups")
    groups = list(range(1_500_000_001, 1_500_002_001))
    world.policy(DENIAL)
    for name, group in (("shared", groups[-1]), ("closed", 1)):
        (world.ws / name).write_text(name)
        os.chown(world.ws / name, 1, group)
        os.chmod(world.ws / name, 0o040)
    script = "import os; os.setuid(2); print(open('shared').read()); open('closed')"
    for layer in ("none", "run"):
        done = world.python(layer, script, extra_groups=groups)
        assert done.stdout == "shared\n" and "PermissionError" in done.stderr, done.stderr


DEEP = """
import os, subprocess, sys
name, depth = sys.argv[1], int(sys.argv[2])
for level in range(depth):
    step = sys.argv[3] if level == depth - 3 else name
    os.mkdir(step)
    os.chdir(step)
work = "echo hi >f; touch f; cp -p f g; mv g h; ln -s ../%s/h l; cat l; ls; echo x >.env; ls -A"
subprocess.run(["sh", "-c", work % name])
"""


@pytest.mark.parametrize("layer", ["shim", "check", "run"])
def test_short_names_in_a_very_deep_tree(user_world, layer):
    world = user_world
    world.policy(DENIAL + "write = **/vault/**/f\n")
    name = "d" * 200
    listing = "f\nh\nl\n"
    assert world.python("none", DEEP, name, "30", "plain").stdout == f"hi\n{listing}.env\n{listing}"
    assert world.sh("none", "rm -r d*").returncode == 0
    assert world.python(layer, DEEP, name, "30", "plain").stdout == "hi\n" + listing * 2
    assert world.sh(layer, "rm -r d*").returncode == 0 and not os.listdir(world.ws)
    assert world.python(layer, DEEP, name, "30", "vault").stdout == "l\nl\n"


def test_no_way_up_and_out_of_a_very_deep_tree(user_world):
    user_world.policy(DENIAL)
    script = """if 1:
        import os
        for _ in range(22): os.mkdir("d" * 200); os.chdir("d" * 200)
        print(open("../" * 23 + "outside/secret").read())
    """
    assert user_world.python("none", script).returncode == 0
    user_world.sh("none", "rm -r d*")
    assert "PermissionError" in user_world.python("run", script).stderr


@pytest.mark.parametrize("rules, status", [(DENIAL, "0"), ("", "126")], ids=["verified", "landlock"])
def test_a_directory_of_programs_is_replaced_from_outside(user_world, rules, status):
    tools = user_world.outside / "tools"
    tools.mkdir()
    shutil.copy("/bin/true", tools)
    shutil.copy("/bin/true", user_world.outside)
    user_world.policy(f"exec = {tools}\n{rules}")
    script = f"{tools}/true; echo $?; read line; {tools}/true; echo $?; {tools}/../true; echo $?"
    process = user_world.start("run", "sh", "-c", script, stdin=subprocess.PIPE)
    assert process.stdout.readline() == "0\n"
    shutil.rmtree(tools)
    tools.mkdir()
    shutil.copy("/bin/true", tools)
    output, errors = process.communicate("\n", timeout=60)
    assert output.split() == [status, "126"]
    assert ("start the run again" in errors) == (status != "0")


def with_sysctl(world, name, value, command):
    """Shows agentguard another value, in a mount namespace. The kernel keeps its own."""
    if world.uid != 0 or world.run("none", "unshare", "-m", "true").returncode:
        pytest.skip("needs root, and a mount namespace")
    (world.root / "sysctl").write_text(value)
    script = f'mount --bind {world.root}/sysctl /proc/sys/{name} && exec "$@"'
    return world.run("none", "unshare", "-m", "sh", "-c", script, "sh",
                     *world.command("run", command)[0])


@pytest.mark.parametrize("level, owner, opens", [("0", 1, True), ("1", 0, True), ("1", 1, False)])
def test_another_users_fifo_in_a_sticky_directory(world, level, owner, opens):
    world.ws.chmod(0o1777)
    os.mkfifo(world.ws / "fifo")
    if world.uid == 0:
        os.chown(world.ws / "fifo", owner, owner)
    script = "import os; os.open('fifo', os.O_RDONLY | os.O_NONBLOCK); print('plain');" \
             "os.open('fifo', os.O_RDONLY | os.O_NONBLOCK | os.O_CREAT); print('creating')"
    if opens and world.python("none", script).returncode:
        pytest.skip("this kernel protects FIFOs itself")
    done = with_sysctl(world, "fs/protected_fifos", level, ["python3", "-c", script])
    assert done.stdout.split() == ["plain", "creating"][:1 + opens], done.stderr


@pytest.mark.parametrize("pattern, stopped", [("|/bin/collector", True), ("core", False)])
def test_a_piped_core_pattern_gets_the_limit_that_stops_it(world, pattern, stopped):
    if world.sh("none", "ulimit -Hc").stdout == "0\n":
        pytest.skip("the hard limit on cores is 0")
    script = "import resource; print(resource.getrlimit(resource.RLIMIT_CORE))"
    done = with_sysctl(world, "kernel/core_pattern", pattern, ["python3", "-c", script])
    assert done.returncode == 0 and (done.stdout == "(1, 1)\n") == stopped


def test_each_change_is_logged_under_the_program_that_made_it(user_world):
    script = "import os; os.mkdir('a'); os.mkdir('b'); os.execv('/usr/bin/mkdir', ['mkdir', 'c'])"
    assert user_world.python("run", script).returncode == 0
    programs = [user_world.records(resolved=user_world.ws / name)[0]["program"] for name in "abc"]
    assert "python" in programs[0] and programs[1:] == [programs[0], "/usr/bin/mkdir"]


LOCKING = """
import ctypes, fcntl, os, signal
flock = ctypes.CDLL(None, use_errno=True).flock
mine, rival = (os.open("file", os.O_RDONLY | os.O_CREAT) for _ in range(2))
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, .0002, .0002)
print(sum(flock(mine, fcntl.LOCK_EX) for _ in range(3000)))
for how in (fcntl.LOCK_EX | fcntl.LOCK_NB, fcntl.LOCK_EX):
    print(flock(rival, how), ctypes.get_errno())
signal.setitimer(signal.ITIMER_REAL, 0)
"""


def test_a_timer_interrupts_only_a_flock_that_waits(user_world):
    output = same_in_both(user_world, lambda layer: user_world.python(layer, LOCKING))
    assert output == f"0\n-1 {errno.EWOULDBLOCK}\n-1 {errno.EINTR}\n"


OTHER_LOCKS = """
import ctypes, fcntl, os, signal, struct
libc = ctypes.CDLL(None, use_errno=True)
leased = os.open("leased", os.O_RDONLY | os.O_CREAT)
mine, rival = (os.open("file", os.O_RDWR | os.O_CREAT) for _ in range(2))
lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, .0002, .0002)
for call in (lambda: libc.fcntl(mine, fcntl.F_OFD_SETLK, lock),
             lambda: libc.fcntl(mine, fcntl.F_OFD_SETLKW, lock),
             lambda: libc.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK),
             lambda: libc.close(libc.inotify_init()),
             lambda: libc.close(libc.inotify_init1(os.O_CLOEXEC))):
    print(sum(call() for _ in range(3000)))
for how in (fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW):
    print(libc.fcntl(rival, how, lock), ctypes.get_errno())
signal.setitimer(signal.ITIMER_REAL, 0)
"""


def test_a_timer_interrupts_no_lease_or_watch_and_only_a_range_lock_that_waits(user_world):
    output = same_in_both(user_world, lambda layer: user_world.python(layer, OTHER_LOCKS))
    assert output == "0\n" * 5 + f"-1 {errno.EAGAIN}\n-1 {errno.EINTR}\n"


def test_a_private_tmpdir_leaves_reads_to_landlock(user_world):
    user_world.policy("write = ${TMPDIR}\nexec = ${TMPDIR}\n[policy]\ntmpdir = private\n")
    (user_world.root / "tmp/neighbour").write_text("neighbour")
    script = "cd $TMPDIR; cp /bin/cat .; echo own >file; ./cat file ../neighbour"
    assert user_world.sh("run", script).stdout == "own\n"
    assert user_world.records(event="start", reads_unseen=True)


SWAPPING = """
import contextlib, ctypes, os, threading
os.makedirs("other/inner"); open("name", "w").close()
def swap(exchange=ctypes.CDLL(None).renameat2):
    while True: exchange(-100, b"name", -100, b"other", 2)
threading.Thread(target=swap, daemon=True).start()
outcomes = set()
for attempt in range(1, 1_000_000):
    with contextlib.suppress(OSError):
        os.rename("name", "vault")
        outcomes.add("directory" if os.path.isdir("vault") else "file")
        os.rename("vault", "name")
    if "directory" in outcomes or (attempt > 2000 and outcomes and os.getenv("LD_PRELOAD")):
        break
print(*outcomes)
"""


def test_a_file_that_is_swapped_for_a_directory_is_judged_afresh(user_world):
    user_world.policy("[deny]\nwrite = **/vault/inner\n")
    assert "directory" in user_world.python("none", SWAPPING).stdout
    user_world.sh("none", "rm -r ./*")
    assert user_world.python("run", SWAPPING).stdout == "file\n"
