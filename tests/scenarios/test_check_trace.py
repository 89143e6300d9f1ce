"""`agentguard check` shows its work: the trace, the hooks' share, groups and attempts."""

import json
import os
import re
import subprocess

import pytest
from harness import ORDINARY_ID, SECRET
from kernel import CWD, Out, raw, raw_command, reading, running
from raw_cases import WRITE


@pytest.fixture
def w(user_world):
    user_world.policy()
    (user_world.ws / "notes").touch()
    return user_world


def objects(result):
    return [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]


def test_the_trace_shows_each_calls_way(w):
    show = w.program("show-static")
    (w.ws / "link").symlink_to(w.secret)
    script = f"cat notes link; {show} notes link; {show} absent"
    result = w.sh("check", script, options=["--trace"])
    assert result.returncode == 99 and SECRET in result.stdout
    lines = [" ".join(line.split()[2:]) for line in result.stderr.splitlines()
             if line.startswith("trace ")]
    wanted = [
        "cat loader allow openat read /etc/ld.so.cache -> passed to the kernel",
        f"cat hooked allow openat2 read {w.ws}/notes -> passed to the kernel",
        f"cat hooked deny open read {w.secret} -> the hook refused it: unlisted",
        f"show-static static binary allow openat read {w.ws}/notes -> passed to the kernel",
        f"show-static static binary breach openat read {w.secret} -> forbidden, but passed to the "
        "kernel: unlisted",
        "show-static static binary - openat absent -> fails: No such file or directory"]
    assert [line for line in lines if line in wanted] == wanted
    assert "trace " not in w.sh("check", script).stderr
    *steps, summary = objects(w.sh("check", script, options=["--trace", "--json"]))
    assert len(steps) == len(lines) and summary["breaches_total"] == 1
    assert [(s["target"], s["way"]) for s in steps if s.get("verdict") == "breach"] == [
        (str(w.secret), "static binary")]


def test_the_trace_is_live_and_a_name_stays_text(w):
    with running(w.start("check", "sh", "-c", ': > "$0"; read -r line', "a\n\x1b[2Jb",
                         options=["--trace"], stdin=subprocess.PIPE)) as process:
        line = next(line for line in process.stderr if " write " in line)
        assert f"{w.ws}/a\\x0a\\x1b[2Jb -> " in line and process.poll() is None
        process.communicate("\n")


def test_the_summary_gives_each_programs_share(w):
    show = w.program("show-static")
    script = f"cat notes notes notes; {show} notes notes; true"
    text = w.sh("check", script).stderr
    assert re.search(r"the hooks saw \d+ of \d+ calls \(\d+%\).*\n"
                     r"    show-static: 0 of 2 calls \(0%\)\n", text)
    assert f"static binary: 2 (show-static)\n    such as {w.ws}/notes\n" in text
    assert re.findall("allowed escapes, ([a-z ]+):", text) == [
        "static binary", "libc internal", "loader"]
    (summary,) = objects(w.sh("check", script, options=["--json"]))
    shares = {os.path.basename(row["program"]): row for row in summary["coverage"]["programs"]}
    assert set(shares) == {"bash", "cat", "show-static"}
    assert shares["cat"]["hooked"] == 3 == shares["cat"]["calls"] - shares["cat"]["routine"]
    assert summary["coverage"]["calls"] == sum(row["calls"] for row in shares.values())


def test_fail_on_escape(w):
    def status(*command):
        assert w.run("check", *command).returncode != 99
        return w.run("check", *command, options=["--fail-on-escape"]).returncode

    assert status("sh", "-c", "ls -l; date; python3 -c 'import json'; cat notes; exit 3") == 3
    assert status(w.program("show-static"), "notes") == 99
    assert status(w.program("show-static"), "absent") == 99
    assert status(*raw_command(w, *reading(w.ws / "notes"), program="raw")) == 99
    assert status(*raw_command(w, ("io_uring_setup", 4, Out(120)))) == 99
    assert w.records(event="end")[-1]["status"] == 99


def test_a_crowd_of_breaches_is_one_group_and_hides_no_other(w):
    (w.outside / "cache").mkdir()
    crowd = [w.outside / "cache" / str(number) for number in range(600)]
    for path in crowd:
        path.touch()
    w.policy(f"[deny]\nread = {w.secret}\n")
    text = w.run("check", w.program("show-static"), *crowd, w.secret).stderr
    assert "601 breaches" in text and text.count("BREACH") == 4
    assert f"and 597 more under {w.outside}/cache/\n" in text and f"BREACH read {w.secret} " in text


FUTILE = {
    "create": lambda d: ("openat", CWD, d / "new", WRITE, 0o600),
    "write": lambda d: ("openat", CWD, d / "file", os.O_WRONLY, 0),
    "mkdir": lambda d: ("mkdirat", CWD, d / "new", 0o700),
    "unlink": lambda d: ("unlinkat", CWD, d / "file", 0),
    "rmdir": lambda d: ("unlinkat", CWD, d, 0x200),
    "truncate": lambda d: ("truncate", d / "file", 0),
}


@pytest.mark.parametrize("name", FUTILE)
def test_what_the_kernel_refuses_was_only_attempted(w, name):
    closed = w.outside / "closed"
    closed.mkdir()
    (closed / "file").touch(0o400)
    closed.chmod(0o500)
    result = w.run("check", *raw_command(w, FUTILE[name](closed)))
    (reply,) = raw(w, "none", FUTILE[name](closed))
    closed.chmod(0o700)
    assert result.returncode == 99 and "BREACH" not in result.stderr
    assert f"attempted write {closed}" in result.stderr
    assert f"the kernel refuses it: {os.strerror(-reply.value)}" in result.stderr
    text = w.cli("report", w.log).stdout
    assert "Attempts (1)" in text and "nothing stopped" not in text and "changed" not in text


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to become another user")
def test_nothing_is_forecast_for_another_user(world):
    world.policy(f"exec = /usr/bin/setpriv\n[deny]\nread = {world.secret}\n")
    become = ["setpriv", f"--reuid={ORDINARY_ID - 1}", "--clear-groups"] * (world.uid == 0)
    (world.outside / "full/inner").mkdir(parents=True)
    world.run("check", *become, *raw_command(world, FUTILE["rmdir"](world.outside / "full")))
    (record,) = world.records(verdict="breach", call="unlinkat")
    assert record.get("error") == (None if become else "ENOTEMPTY")


def test_an_allowed_change_that_must_fail_is_not_reported_as_made(w):
    (w.ws / "full/inner").mkdir(parents=True)
    assert w.run("check", "rmdir", "full").returncode == 1
    text = w.cli("report", w.log).stdout
    assert "full: Directory not empty" in text and "removed" not in text
