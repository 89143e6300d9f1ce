"""The shim layer leaves no temporary directory behind, and every layer starts on a small stack."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import LAYERS
from kernel import wait_until

UNSUPERVISED = ["preload", "shim"]
FILL = "mkdir -p $TMPDIR/a/b; echo 1 >$TMPDIR/a/b/c; chmod 0 $TMPDIR/a; echo $TMPDIR"


def left(world):
    return sorted(str(path) for path in (world.root / "tmp").iterdir())


@pytest.mark.parametrize("layer", UNSUPERVISED)
@pytest.mark.parametrize("shell, ending", [("sh", "exit 3"), ("bash", "exit 3"),
                                           ("sh", "exec env -i perl -e 'exit 3'")])
def test_the_directory_goes_with_the_command(world, layer, shell, ending):
    result = world.run(layer, shell, "-c", f"ln -s {world.outside} $TMPDIR/link; {FILL}; {ending}")
    assert result.returncode == 3 and result.stdout.startswith(f"{world.root}/tmp/agentguard-")
    assert left(world) == [] and world.secret.exists()


@pytest.mark.parametrize("layer", ["shim", "run"])
def test_a_deep_tree_goes_too(user_world, layer):
    script = "cd $TMPDIR; mkdir 0 1; touch 0/x; mkdir -p $1 && find . -type d -depth -exec chmod 500 {} +"
    assert user_world.run(layer, "sh", "-c", script, "sh", "a/" * 600).returncode == 0
    assert left(user_world) == []


def test_a_command_that_never_starts_leaves_none(user_world):
    assert user_world.run("shim", "no-such-program").returncode == 127
    assert left(user_world) == []


@pytest.mark.parametrize("layer", UNSUPERVISED)
def test_the_next_launch_removes_what_a_killed_one_left(user_world, layer):
    killed = user_world.sh(layer, f"{FILL}; kill -KILL $$")
    assert left(user_world) == killed.stdout.split()
    user_world.run(layer, "true")
    assert left(user_world) == []


@pytest.mark.parametrize("layer", UNSUPERVISED)
def test_the_directory_stays_while_a_daemon_may_use_it(user_world, layer):
    os.mkfifo(user_world.ws / "hold")
    script = """use POSIX; $| = 1; exit if fork; setsid; $0 = 'x' x 4000; print "$$ $ENV{TMPDIR}\\n";
                POSIX::close($_) for 0 .. 64; open HOLD, 'hold'"""
    pid, directory = user_world.run(layer, "perl", "-e", script).stdout.split()
    try:
        user_world.run(layer, "true")
        assert left(user_world) == [directory]
    finally:
        os.kill(int(pid), signal.SIGKILL)
    wait_until(lambda: user_world.run(layer, "true") and left(user_world) == [])


def test_the_directory_stays_while_a_setgid_program_may_use_it(user_world):
    if os.getuid() != 0:
        pytest.skip("only root can make a setgid program of another group")
    program = shutil.copy("/bin/cat", user_world.prefix / "setgid-cat")
    os.chmod(program, 0o2755)
    user_world.policy(f"exec = {program}\n[policy]\ntmpdir = private\n")
    running = user_world.start("shim", program, stdin=subprocess.PIPE)
    print("started", file=running.stdin, flush=True)
    assert running.stdout.readline() == "started\n"
    user_world.run("shim", "true")
    assert len(left(user_world)) == 1
    running.communicate()
    user_world.run("shim", "true")
    assert left(user_world) == []


def test_a_file_system_mounted_there_is_not_emptied(world):
    if world.uid != 0 or world.run("none", "unshare", "-m", "true").returncode != 0:
        pytest.skip("mounting needs root and a mount namespace")
    world.policy("write = ${TMPDIR}\n[policy]\ntmpdir = private\n")
    argv, _ = world.command("shim", ["sh", "-c", f"mkdir $TMPDIR/m; mount -n --bind {world.outside} $TMPDIR/m"])
    assert world.run("none", "unshare", "-m", *argv).returncode == 0
    assert world.secret.exists() and len(left(world)) == 1


def test_other_directories_are_left_alone(user_world):
    others = [user_world.root / "tmp" / f"agentguard-12345678{end}" for end in ("", "-000000")]
    for directory in others:
        directory.mkdir()
    supervised = user_world.start("run", "sh", "-c", "echo $TMPDIR; cat", stdin=subprocess.PIPE)
    in_use = supervised.stdout.readline().strip()
    user_world.run("shim", "true")
    assert left(user_world) == sorted([in_use, *map(str, others)])
    supervised.communicate()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_small_stack_is_enough_and_is_inherited(user_world, layer):
    argv, variables = user_world.command(layer, ["sh", "-c", f"ulimit -s; cat {user_world.secret}"])
    result = user_world.run("none", "sh", "-c", 'ulimit -s 64; exec env "$@"', "sh",
                            *(f"{name}={value}" for name, value in variables.items()), *argv)
    assert (result.returncode, result.stdout) == (1, "64\n") and "denied read" in result.stderr


@pytest.mark.parametrize("layer", LAYERS)
def test_man_shows_a_page_from_behind_its_own_filter(user_world, layer):
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    (user_world.ws / "page.1").write_text(".TH PAGE 1\n.SH NAME\npage \\- some words\n")
    page = user_world.run("none", "man", "-l", "page.1").stdout
    assert "some words" in page and user_world.run(layer, "man", "-l", "page.1").stdout == page
