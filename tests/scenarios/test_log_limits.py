"""The log stays small, stalls nothing, is kept while its run lives, and says what happened."""

import datetime
import fcntl
import json
import os
import subprocess

import pytest
from kernel import running

CHAINED = ["check", "run"]
LAUNCHED = ["shim", *CHAINED]


@pytest.fixture
def w(user_world):
    return user_world


def summary(world, *options):
    result = world.cli("report", world.log, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def changes(found):
    return {row["target"]: row["changes"] for row in found["activity"]["changed"]["rows"]}


@pytest.mark.parametrize("layer", LAUNCHED)
def test_repeats_are_folded_and_counted(w, layer):
    w.sh(layer, "for ((i = 0; i < 1000; i++)); do : > f; done; : > g; rm f")
    assert len(w.records(action="write")) <= 104
    found = summary(w)
    assert changes(found) == {str(w.ws / "f"): "written, removed", str(w.ws / "g"): "written"}
    if layer in CHAINED:
        assert found["verified"] and found["activity"]["changed"]["rows"][0]["count"] == 1001
        assert not found["attention"]["unrecorded"]["records"]


def test_repeated_datagrams_are_folded_and_each_destination_stays(w):
    w.policy("connect = unix:${WORKSPACE}/*\nlisten = unix:${WORKSPACE}/*\n")
    result = w.python("run", """if True:
        import socket
        for name in "ab":
            ends = [socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2)]
            ends[0].bind(name)
            for _ in range(500):
                ends[1].sendto(b"x", name)
                ends[0].recv(1)""")
    assert result.returncode == 0 and len(w.records(action="connect")) <= 202, result.stderr
    assert {row["target"]: row["count"] for row in summary(w)["activity"]["destinations"]["rows"]
            if row["action"] == "connect"} == {f"unix:{w.ws}/{name}": 500 for name in "ab"}


def test_a_long_job_keeps_every_file_in_little_space(w):
    """Long names take the log through all its stages with few calls."""
    deep = w.ws.joinpath(*["d" * 200] * 10)
    deep.mkdir(parents=True)
    (deep / "full/kept").mkdir(parents=True)
    result = w.python("run", """if True:
        import contextlib, os, sys
        for name in [os.fsencode(sys.argv[1]) + b"/%d" % i for i in range(3000)] + [b"odd\\xff"]:
            open(name, "w").close()
            os.chmod(name, 0o600)
            os.utime(name)
            open(name, "a").close()
            os.unlink(name)
        with contextlib.suppress(OSError):
            os.rmdir(sys.argv[1] + "/full")""", deep)
    assert result.returncode == 0, result.stderr
    assert any("also" in record for record in w.records()) and len(w.records()) < 4500
    found = summary(w)
    assert found["verified"] and found["selected"] == found["records"] == len(w.records())
    assert set(changes(found)) == {f"{deep}/{i}" for i in range(3000)} | {f"{w.ws}/odd\ufffd"}
    assert all(c.startswith("written") and c.endswith("removed") for c in changes(found).values())
    assert list(changes(summary(w, "--path", "/2999"))) == [f"{deep}/2999"]


@pytest.mark.parametrize("layer", ["shim", "run"])
def test_a_change_that_failed_is_not_called_a_change(w, layer):
    (w.ws / "full/inner").mkdir(parents=True)
    (w.ws / "empty").mkdir()
    (w.ws / "Makefile").touch(0o400)
    assert w.sh(layer, "rmdir full empty; mv -T full/inner full; echo > Makefile").returncode == 1
    for options in ([], ["--action", "write", "--verdict", "allow"]):
        found = summary(w, *options)
        assert changes(found) == {str(w.ws / "empty"): "removed"}
        assert found["activity"]["changed"]["rows"][0]["confirmed"] == (layer == "run")
        assert not found["attention"]["runs_later"]["rows"]
    assert " full: Directory not empty\n      by /usr/bin/rmdir" in w.cli("report", w.log).stdout


def test_a_success_after_many_failures_is_logged(w):
    (w.ws / "full/inner").mkdir(parents=True)
    w.python("run", """if True:
        import contextlib, os
        for name in ["full"] * 300 + ["full/inner", "full"]:
            with contextlib.suppress(OSError):
                os.rmdir(name)""")
    assert not (w.ws / "full").exists() and len(w.records(event="failed")) == 100
    assert changes(summary(w))[str(w.ws / "full")] == "removed"


def plant(directory, days_old, size):
    day = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days_old)
    path = directory / f"{day:%Y%m%d}T000000.000000-00000000.jsonl"
    with path.open("w") as file:
        file.truncate(size)
    return path


def test_retention_counts_bytes(w):
    state = w.home / ".local/state/agentguard"
    state.mkdir(mode=0o700, parents=True)
    logs = [plant(state, days_old, 400 << 20) for days_old in (1, 2, 3, 4)]
    w.cli("run", "--", "true")
    assert [log.exists() for log in logs] == [True, True, False, False]


@pytest.mark.parametrize("layer", LAUNCHED)
def test_a_live_log_is_never_removed(w, layer):
    state = w.home / ".local/state/agentguard"
    command = [w.agentguard, layer, "--", "sh", "-c", "echo going; read -r line"]
    with running(w.start("none", *command, stdin=subprocess.PIPE)) as process:
        assert process.stdout.readline() == "going\n"
        (log,) = state.glob("2*.jsonl")
        for number in range(510):
            (state / f"29990101T000000.{number:06}-00000000.jsonl").touch()
        w.cli("shim", "--", "true")
        assert log.exists()
        process.communicate("\n")
    w.cli("shim", "--", "true")
    assert not log.exists()


@pytest.mark.parametrize("layer", CHAINED)
def test_a_live_run_has_no_chain_fault(w, layer):
    w.run(layer, "true")
    w.log.write_text("".join(w.log.read_text().splitlines(keepends=True)[:-1]))
    with running(w.start(layer, "sh", "-c", "echo; read -r line", stdin=subprocess.PIPE)) as process:
        process.stdout.readline()
        cut, live = summary(w)["runs"]
        assert (cut["live"], live["live"]) == (False, True)
        assert summary(w)["attention"]["chain_faults"]["records"] == 1
        text = w.cli("report", w.log, "--run", live["run"]).stdout
        assert "still running" in text and "Chain faults" not in text
        result = w.cli("report", w.log, "--verify", "--run", live["run"])
        assert result.returncode == 1 and "still going" in result.stdout
        process.communicate("\n")


@pytest.mark.parametrize("layer", [*LAUNCHED, "preload"])
def test_a_fifo_with_no_reader_stalls_nothing(w, layer):
    os.mkfifo(w.log)
    result = w.sh(layer, "mkdir made")
    assert result.returncode == 0 and (w.ws / "made").exists() and str(w.log) in result.stderr


@pytest.mark.parametrize("layer", CHAINED)
@pytest.mark.parametrize("reader", ["late", "stalled"])
def test_a_fifos_reader_gets_every_record_in_the_end(w, layer, reader):
    os.mkfifo(w.log)
    pipe = os.open(w.log, os.O_RDONLY | os.O_NONBLOCK) if reader == "stalled" else None
    script = "for i in {1..400}; do : > $i; done; echo done; read -r line"
    with running(w.start(layer, "bash", "-c", script, stdin=subprocess.PIPE)) as process:
        assert process.stdout.readline() == "done\n" and len(list(w.ws.iterdir())) == 400
        with open(pipe or w.log, "rb") as stream:
            fcntl.fcntl(stream, fcntl.F_SETFL, 0)
            process.terminate()
            received = stream.read()
    w.log.unlink()
    w.log.write_bytes(received)
    assert summary(w)["verified"] and len(changes(summary(w))) == 400
