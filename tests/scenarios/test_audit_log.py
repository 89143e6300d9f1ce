"""The audit log, as real runs leave it."""

import datetime
import json
import os
import re
import signal
import stat
import subprocess

import pytest
from harness import LAYERS

LAUNCHED = ["shim", "check", "run"]
CHAINED = ["check", "run"]


@pytest.fixture
def w(user_world):
    return user_world


def state_directory(world):
    return world.home / ".local/state/agentguard"


def summary(world, *options):
    result = world.cli("report", world.log, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("layer", LAUNCHED)
def test_default_place_and_mode(world, layer):
    assert world.cli(layer, "--", "true", umask=0).returncode == 0
    (log,) = state_directory(world).glob("*.jsonl")
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert stat.S_IMODE(log.parent.stat().st_mode) == 0o700
    assert json.loads(log.read_text().splitlines()[0])["run"] == log.stem
    world.cli(layer, "--", "true", env={"XDG_STATE_HOME": str(world.root / "state")})
    assert len(list((world.root / "state/agentguard").glob("*.jsonl"))) == 1


def test_retention(w):
    def plant(days_old, number):
        day = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days_old)
        path = state_directory(w) / f"{day:%Y%m%d}T000000.{number:06}-00000000.jsonl"
        path.touch()
        return path

    state_directory(w).mkdir(mode=0o700, parents=True)
    old, recent, other = plant(32, 0), plant(28, 0), state_directory(w) / "kept.jsonl"
    other.touch()
    w.cli("shim", "--", "true")
    assert not old.exists() and recent.exists()
    crowd = [plant(1, number) for number in range(510)]
    w.cli("shim", "--", "true")
    assert not recent.exists() and not crowd[0].exists() and crowd[-1].exists() and other.exists()
    assert len(list(state_directory(w).glob("2*.jsonl"))) == 500


@pytest.mark.parametrize("layer", LAUNCHED)
def test_the_log_answers_what_happened(w, layer):
    (w.ws / "tool").write_text("#!/bin/sh\necho x > Makefile\ncat notes\nexit 3\n")
    (w.ws / "tool").chmod(0o755)
    (w.ws / "alias").symlink_to("tool")
    (w.ws / "notes").symlink_to(w.secret)
    assert w.sh(layer, "./alias one; exit $?").returncode == 3
    (started,) = w.records(action="exec", requested="./alias")
    assert started["resolved"] == str(w.ws / "tool") and started["argv"] == ["./alias", "one"]
    assert started["interpreter"] == os.path.realpath("/bin/sh") and started["by"] == "policy"
    found = summary(w)
    (denial,) = [row for row in found["attention"]["denials"]["rows"] if row["action"] == "read"]
    assert (denial["target"], denial["requested"]) == (str(w.secret), "notes")
    assert found["attention"]["runs_later"]["rows"][0]["target"] == str(w.ws / "Makefile")
    bash, tool, cat = found["processes"]["rows"]
    assert [row["argv"][0] for row in (bash, tool, cat)] == ["bash", "./alias", "cat"]
    assert (tool["parent"], cat["parent"], cat["denials"]) == (bash["id"], tool["id"], 1)
    assert (tool["link"], cat["link"]) == ("child", "child")


@pytest.mark.parametrize("layer", CHAINED)
def test_the_printed_hash_verifies_the_log(w, layer):
    (printed,) = set(re.findall(r"\b[0-9a-f]{64}\b", w.sh(layer, "echo x > made").stderr))
    start, *_, end = w.records()
    assert (start["event"], end["event"], end["hash"]) == ("start", "end", printed)
    assert start["policy_digest"] == end["policy_digest"]
    assert w.cli("report", w.log, "--hash", printed).returncode == 0
    w.log.write_text(w.log.read_text().replace("made", "mode"))
    assert w.cli("report", w.log, "--hash", printed).returncode == 1


def test_a_shim_log_has_no_chain(w):
    w.run("shim", "true")
    result = w.cli("report", w.log, "--verify")
    assert result.returncode == 1 and "has no chain" in result.stdout


@pytest.mark.parametrize("layer", LAYERS)
def test_concurrent_runs_never_tear_or_mix(w, layer):
    """Each record is longer than a page."""
    script = """if True:
        import os, sys
        for i in range(100):
            open("./" * 2000 + f"{sys.argv[1]}-{i}", "w").close()"""
    runs = [w.start(layer, "/usr/bin/python3", "-Bc", script, f"run{n}") for n in range(4)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 4
    written = {}
    for record in w.records(action="write"):
        written.setdefault(record["run"], []).append(os.path.basename(record["resolved"]))
    assert sorted(written.values()) == [[f"run{n}-{i}" for i in range(100)] for n in range(4)]
    assert layer not in CHAINED or w.cli("report", w.log, "--verify").returncode == 0


@pytest.mark.parametrize("layer", LAUNCHED)
def test_the_log_opens_after_kill_9(w, layer):
    script = "for ((i = 0; i < 200000; i++)); do : > f; ((i == 50)) && echo going; done"
    run = w.start(layer, "bash", "-c", script, start_new_session=True)
    assert run.stdout.readline() == "going\n"
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert summary(w)["activity"]["changed"]["rows"][0]["count"] > 50
    if layer in CHAINED:
        assert summary(w)["runs"][0]["chain"] == "unfinished"
        with w.log.open("a") as log:
            log.write('{"v":1,"ti')
        w.run(layer, "true")
        assert w.cli("report", w.log, "--verify").returncode == 1
        later = summary(w)["runs"][1]["run"]
        assert w.cli("report", w.log, "--verify", "--run", later).returncode == 0


def on_a_small_disk(w, layer, script, before=":"):
    """Runs with the log on a 64 KiB file system, and then copies the log out."""
    unshare = ["unshare", "-m"] if os.getuid() == 0 else ["unshare", "-rm"]
    disk, saved = w.root / "disk", w.log
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64k", "none", str(disk)]
    if subprocess.run([*unshare, *mount], check=False, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs in a mount namespace")
    w.uid, w.log = os.getuid(), disk / "log.jsonl"
    command, _ = w.command(layer, ["bash", "-c", script])
    wrapper = f'{" ".join(mount)} && {before}; "$@"; status=$?; cp {w.log} {saved}; exit $status'
    w.log = saved
    return w.run("none", *unshare, "sh", "-c", wrapper, "sh", *command)


MAKE_FILES = "for ((i = 0; i < 1000; i++)); do echo > file$i; done 2>/dev/null"


def test_on_a_full_disk_run_refuses_what_it_cannot_record(w):
    result = on_a_small_disk(w, "run", MAKE_FILES)
    made = {str(path) for path in w.ws.iterdir()}
    assert 10 < len(made) < 1000
    assert made <= {record["resolved"] for record in w.records(action="write", verdict="allow")}
    assert "No space left" in result.stderr and "refused" in result.stderr
    assert summary(w)["runs"][0]["chain"] != "broken"


@pytest.mark.parametrize("layer", ["shim", "check"])
def test_on_a_full_disk_the_other_layers_go_on_and_say_so(w, layer):
    result = on_a_small_disk(w, layer, MAKE_FILES.replace(" 2>/dev/null", ""))
    assert len(list(w.ws.iterdir())) == 1000 and "No space left" in result.stderr
    assert summary(w)["records"] > 10


def test_a_full_disk_can_be_cleaned_up_from_inside(w):
    disk = w.root / "disk"
    w.policy(f"write = {disk}\n")
    script = (f"echo x > {disk}/other; cat /dev/zero > {disk}/big; {MAKE_FILES}; echo > /dev/null &&"
              f" : > {disk}/other && cat /dev/zero >> {disk}/big; rm {disk}/big && echo > after")
    result = on_a_small_disk(w, "run", script)
    assert result.returncode == 0 and (w.ws / "after").exists(), result.stderr
    found = summary(w)
    changes = {row["target"]: row["changes"] for row in found["activity"]["changed"]["rows"]}
    assert found["verified"] and changes.pop(str(disk / "big")) == "written, removed"
    assert set(changes) == {str(disk / "other"), *map(str, w.ws.iterdir())}


def test_run_does_not_start_on_a_full_disk(w):
    result = on_a_small_disk(w, "run", "echo > made", f"cat /dev/zero > {w.root}/disk/x 2>&-")
    assert result.returncode == 125 and "No space left" in result.stderr
    assert not (w.ws / "made").exists()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_repeated_denial_is_logged_100_times(w, layer):
    w.sh(layer, f"for ((i = 0; i < 500; i++)); do : < {w.secret}; done 2>/dev/null")
    assert len(w.records(verdict="deny", resolved=w.secret)) == 100
    assert layer not in CHAINED or w.records(event="end")[0]["suppressed"] == 400


@pytest.mark.parametrize("layer, mebibytes", [("shim", 64), ("check", 16), ("run", 16)])
def test_a_flood_of_denials_is_bounded_and_pushes_nothing_out(w, layer, mebibytes):
    deep = w.outside.joinpath(*["d" * 250] * 14)
    deep.mkdir(parents=True)
    result = w.python(layer, """if True:
        import contextlib, sys
        open("before", "w").close()
        for name in [f"{sys.argv[1]}/{i}" for i in range(int(sys.argv[3]))]:
            with contextlib.suppress(PermissionError):
                open(name, "w")
        with contextlib.suppress(PermissionError):
            open(sys.argv[2])
        open("after", "w").close()""", deep, w.secret, str(mebibytes * 200), options=["--quiet"])
    assert result.returncode == 0 and not list(deep.iterdir())
    assert mebibytes - 1 < w.log.stat().st_size / 2**20 < mebibytes + 1
    found = summary(w)
    assert [row["target"] for row in found["activity"]["changed"]["rows"]] == [
        str(w.ws / "after"), str(w.ws / "before")]
    if layer in CHAINED:
        assert w.records(verdict="deny", resolved=w.secret)
        assert found["verified"] and "only counted" in str(found["attention"]["unrecorded"])


@pytest.mark.parametrize("layer", LAYERS)
def test_credentials_and_environment_values_stay_out(w, layer):
    w.policy("env = PLAIN\n")
    arguments = ["https://me:hunter2a@example.test/x", "--password", "hunter2b", "--token=hunter2c",
                 "Authorization: Bearer hunter2d", "API_KEY=hunter2e", "ghp_hunter2f" + "x" * 30,
                 "ordinary"]
    result = w.run(layer, "sh", "-c", '/bin/echo "$@"; printenv PLAIN', "sh", *arguments,
                   env={"PLAIN": "plain-value", "UNLISTED": "unlisted-value"},
                   options=["--log-all"])
    assert result.stdout == " ".join(arguments) + "\nplain-value\n"
    (echo,) = w.records(action="exec", requested="/bin/echo")
    assert echo["argv"][1] == "https://me:***@example.test/x" and echo["argv"][-1] == "ordinary"
    assert not re.search("hunter2|plain-value|unlisted-value", w.log.read_text())


@pytest.mark.parametrize("layer", LAYERS)
def test_any_bytes_in_a_name_reach_the_report(w, layer):
    names = [bytes(b for b in range(1, 256) if b != ord("/")), b'"}\n{"v":1,"time":"', "é".encode()]
    assert w.run(layer, "sh", "-c", 'touch -- "$@"', "sh", *names).returncode == 0
    assert w.records(action="write") and w.log.read_bytes().decode("utf-8")
    found = summary(w)
    assert found["attention"]["damaged_lines"]["records"] == 0
    assert {bytes.fromhex(row["target_hex"]) if "target_hex" in row else row["target"].encode()
            for row in found["activity"]["changed"]["rows"]} == {
                bytes(w.ws) + b"/" + name for name in names}
