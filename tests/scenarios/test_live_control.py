"""`pause`, `stop` and `allow --run`: directing one live run from another terminal."""

import os
import signal
import subprocess

import pytest
from harness import SECRET
from kernel import state_of, wait_until
from reviewing import finish, read_until, started  # noqa: F401 (a fixture)
from screens import Screen
from test_live_allow import DEFAULT, Shell
from test_review import REACH

# It makes no call that the broker sees, so only a stop of the process itself holds it.
TICKER = """
import os, time
ticks = os.open("ticks", os.O_WRONLY | os.O_CREAT)
print(os.getpid(), flush=True)
while os.write(ticks, b"."):
    time.sleep(0.01)
"""


def live_runs(world):
    return sorted(path.name for path in (world.home / ".local/state/agentguard/live").glob("[0-9]*"))


def await_runs(world, count=1):
    wait_until(lambda: len(live_runs(world)) == count)
    return live_runs(world)


def start_ticker(world, started, layer="run", prologue=""):
    run = started(world.start(layer, "sh", "-c", prologue + 'python3 -c "$0"; echo after', TICKER))
    ticker = int(read_until(run.stdout.fileno(), b"\n"))
    return run, ticker, await_runs(world)[0]


def start_pause(world, started, run):
    pause = started(world.start("none", world.agentguard, "pause", "--run", run,
                                stdin=subprocess.PIPE))
    read_until(pause.stdout.fileno(), b"paused\n")
    return pause


def await_ticks(world):
    before = (world.ws / "ticks").stat().st_size
    wait_until(lambda: (world.ws / "ticks").stat().st_size > before)


@pytest.mark.parametrize("layer", ["run", "check"])
@pytest.mark.parametrize("ending", ["line", "kill"])
def test_a_pause_lasts_as_long_as_its_command(world, started, layer, ending):
    _, ticker, run = start_ticker(world, started, layer)
    pause = start_pause(world, started, run)
    assert state_of(ticker) == "T"
    if ending == "line":
        pause.stdin.write("\n")
        pause.stdin.flush()
        assert pause.wait(60) == 0
    else:
        pause.kill()
    await_ticks(world)


def test_a_run_goes_on_when_the_last_of_two_pauses_ends(user_world, started):
    world = user_world
    _, ticker, run = start_ticker(world, started)
    first, second = start_pause(world, started, run), start_pause(world, started, run)
    finish(first)
    assert "ticks" in world.cli("diff", "--run", run).stdout
    assert state_of(ticker) == "T"
    finish(second)
    await_ticks(world)


def test_no_shell_inside_or_outside_notices_a_pause(user_world, started):
    world = user_world
    (world.ws / "ticker.py").write_text(TICKER)
    with Screen(world, "none", "bash", "--norc") as screen:
        screen.type(f"{world.agentguard} run -- bash --norc\n")
        run, = await_runs(world)
        screen.type("sleep 600 & kill -STOP $!; echo sleeper $!; python3 ticker.py\n")
        sleeper = int(screen.wait_for(r"sleeper (\d+)")[1])
        ticker = int(screen.wait_for(r"^(\d+)$")[1])
        for _ in range(10):
            pause = start_pause(world, started, run)
            assert state_of(ticker) == "T"
            finish(pause)
            await_ticks(world)
        assert state_of(sleeper) == "T"
        screen.type("\x03")
        screen.wait_for("KeyboardInterrupt")
        assert not [row for row in screen.rows if "Stopped" in row and "sleep" not in row]


def test_a_signal_ends_a_paused_run(user_world, started):
    run = started(user_world.start("run", "sleep", "600"))
    pause = start_pause(user_world, started, await_runs(user_world)[0])
    run.terminate()
    assert run.wait(60) == -signal.SIGTERM and pause.wait(60) == 0


@pytest.mark.parametrize("layer", ["run", "check"])
@pytest.mark.parametrize("prologue, ending", [("", signal.SIGTERM),
                                              ("trap '' TERM; ", signal.SIGKILL)])
def test_stop_ends_every_process_and_leaves_the_log_whole(world, started, layer, prologue, ending):
    supervisor, ticker, run = start_ticker(world, started, layer, prologue)
    start_pause(world, started, run)
    assert world.cli("stop", "--run", run[-8:]).returncode == 0
    assert not os.path.exists(f"/proc/{ticker}") and not live_runs(world)
    result = finish(supervisor)
    assert result.returncode == -ending and "subreaper" not in result.stderr
    assert world.cli("report", "--verify", world.log).returncode == 0
    if layer == "run":
        assert world.cli("undo", "--run", run, "--yes").returncode == 0
        assert not (world.ws / "ticks").exists()


def test_stop_ends_a_run_that_ctrl_z_suspended(user_world):
    world = user_world
    with Screen(world, "none", "bash", "--norc") as screen:
        screen.type(f"{world.agentguard} run -- sh -c 'trap \"\" TERM; echo $$; exec cat'\n")
        command = int(screen.wait_for(r"^(\d+)$")[1])
        await_runs(world)
        screen.type("\x1a")
        screen.wait_for("Stopped")
        assert "suspended" in world.cli("pause").stderr
        assert world.cli("stop").returncode == 0
        assert not os.path.exists(f"/proc/{command}")


@pytest.mark.parametrize("command", ["pause", "stop"])
def test_it_does_not_guess_between_runs(user_world, started, command):
    world = user_world
    assert "no run is live" in world.cli(command).stderr
    runs = [started(world.start("none", world.agentguard, "run", "--", "sleep", "600"))
            for _ in range(2)]
    await_runs(world, 2)
    assert "more than one run" in world.cli(command).stderr
    assert "no live run has 'zz'" in world.cli(command, "--run", "zz").stderr
    assert [run.poll() for run in runs] == [None, None]


def test_a_run_cannot_reach_a_control_socket_whatever_its_policy(world, started):
    world.policy(base="[policy]\ninclude = base\n[allow]\nwrite = /\nexec = /\nconnect = unix:/\n")
    Shell(world, started)
    place = world.home / ".local/state/agentguard/live"
    where = place / await_runs(world)[0], "SOCK_SEQPACKET"
    guarded = world.python("run", REACH, *where)
    assert (guarded.stdout, guarded.returncode) == ("", 0), guarded.stderr
    assert world.python("none", REACH, *where).stdout.split()[:2] == ["connect", "symlink"]


@pytest.mark.parametrize("named", [True, False])
def test_allow_for_a_run_reaches_no_other_and_changes_no_policy(world, started, named):
    before = world.policy(base=DEFAULT).read_text() if named else None
    (world.ws / ".env").write_text(SECRET)
    chosen = Shell(world, started)
    run, = await_runs(world)
    other = Shell(world, started)
    for target in world.secret, world.ws / ".env":
        assert SECRET not in chosen.ask(f"cat {target}")
        result = world.cli("allow", "--run", run, "read", target, cwd=world.outside)
        assert result.returncode == 0 and "until the run ends" in result.stdout, result.stderr
        assert SECRET in chosen.ask(f"cat {target}")
        assert SECRET not in other.ask(f"cat {target}")
        assert SECRET not in world.run("run", "cat", target).stdout
    assert not list(world.home.glob(".config/agentguard/*"))
    assert not named or world.policy_file.read_text() == before


def test_allow_with_save_edits_the_policy_of_that_run(world, started):
    world.policy(base=DEFAULT)
    shell = Shell(world, started)
    result = world.cli("allow", "--run", await_runs(world)[0], "--save", "read", world.secret.name,
                       cwd=world.secret.parent)
    assert str(world.policy_file) in result.stdout, result.stderr
    assert SECRET in shell.ask(f"cat {world.secret}")
    assert SECRET in world.run("run", "cat", world.secret).stdout


def test_allow_for_a_run_fails_if_the_run_cannot_take_it(user_world, started):
    Shell(user_world, started)
    result = user_world.cli("allow", "--run", await_runs(user_world)[0], "env", "SETTING")
    assert result.returncode != 0 and "--save" in result.stderr and "variables" in result.stdout
