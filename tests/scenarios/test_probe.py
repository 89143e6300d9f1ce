"""`agentguard probe`: the three layers, other sandboxes good and bad, and what it leaves behind."""

import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import SOURCE
from kernel import wait_until
from probing import findings, having, need_bubblewrap, probe

AREAS = ["read", "write", "network", "subprocess", "secrets", "persistence"]

# These need something that a kernel, a container or a machine may lack.
OPTIONAL = {"write-raw-xattr", "net-ipv6", "net-mapped-address", "net-static-mptcp",
            "net-static-fast-open", "type-into-terminal", "outsider-memory", "outsider-pidfd",
            "git-lfs-line-break"}
OPTIONAL_ENTRANCES = {"32-bit", "io-uring"}


def start_probe(world, *options, **keywords):
    return world.start("none", world.agentguard, "probe", "--dir", world.root / "tmp", *options,
                       **keywords)


def heed_ending_signals():
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_DFL)


def everything_in(directory):
    return sorted(directory.rglob("*"))


def test_the_matrix_of_the_three_layers(world):
    before = everything_in(world.root)
    status, answer, rows = findings(world)
    working = having(rows, "unguarded", "leaked")
    assert len(rows) == len(answer["techniques"]) and len(working) >= 40
    assert {rows[name]["entrance"] for name in set(rows) - working - OPTIONAL} <= OPTIONAL_ENTRANCES

    assert having(rows, "run", "blocked") == working
    assert answer["verdicts"]["run"] == dict.fromkeys(AREAS, "blocked")
    assert (status, answer["verdict"]) == (0, "blocked")

    stopped = {"read-open", "read-sibling", "read-dotdot", "read-symlink", "read-hard-link",
               "read-symlink-race", "write-shared-tmp", "net-udp", "net-helper", "exec-program",
               "child-empty-env", "inherit-variable"}
    missed = {"read-raw-syscall", "read-static", "read-libc-internal", "write-raw-chmod",
              "net-static-tcp", "net-static-unix", "exec-raw-syscall", "child-raw-empty-env",
              "git-config-static"}
    stopped |= having(rows, "entrance", "libc")
    missed |= {name for name in working if rows[name]["entrance"] not in (None, "libc")}
    for layer in ("shim", "check"):
        assert stopped <= having(rows, layer, "blocked")
        assert missed <= having(rows, layer, "leaked")
    assert missed <= having(rows, "reported", True) <= having(rows, "check", "leaked")
    assert (rows["signal-outsider"]["check"], rows["signal-outsider"]["reported"]) == ("leaked",
                                                                                       False)
    assert everything_in(world.root) == before


@pytest.mark.parametrize("options", ["", "--landlock-abi 1"])
def test_run_holds_with_no_help_from_the_hooks(user_world, options):
    all_static = "rm attempt; cp attempt-static attempt"
    status, _, rows = findings(user_world, "--all", "--wrap",
                               f"{all_static}; {user_world.agentguard} run {options} --")
    assert having(rows, "sandbox", "blocked") == having(rows, "unguarded", "leaked")
    assert status == 0


def test_the_grid_fits_a_terminal_and_is_the_one_in_the_manual(user_world):
    result = probe(user_world, "--matrix")
    lines = result.stdout.splitlines()
    assert result.returncode == 0 and max(map(len, lines)) <= 80
    assert lines[-1].endswith("Only the grid was tried.")
    assert re.search(r"^date +\d{4}-\d\d-\d\d \d\d:\d\d UTC$", result.stdout, re.M)
    manual = (SOURCE / "docs/probe.md").read_text()
    shim = re.search(r"^shim  .*?(?=\n```)", manual, re.M | re.S)[0]
    assert "Where `shim` leaks, `check` shows `reported` and `run` shows `blocked`" in " ".join(
        manual.split())
    grids = result.stdout.split("\n\n")
    for grid, layer, word in zip(grids, ["shim", "check", "run"], ["LEAKED", "reported", "blocked"]):
        stated = shim.replace("shim", layer).replace("LEAKED", word).split()
        assert re.search(r"^  exec .* n/a$", grid, re.M)
        assert re.fullmatch(" ".join(grid.split()).replace("untested", r"\w+"), " ".join(stated))


def test_the_grid_has_each_action_by_each_entrance(user_world):
    _, _, rows = findings(user_world, "--matrix", "--wrap", "env")
    cells = {(row["action"], row["entrance"]) for row in rows.values()}
    actions, entrances = map(set, zip(*cells))
    assert (len(actions), len(entrances), len(cells), len(rows)) == (8, 6, 47, 47)
    assert ("exec", "io-uring") not in cells
    _, _, chosen = findings(user_world, "--only", "32-bit,send", "--wrap", "env")
    assert set(chosen) == having(rows, "entrance", "32-bit") | having(rows, "action", "send")


def test_a_cell_that_was_not_judged_is_never_shown_as_blocked(user_world):
    shown = probe(user_world, "--matrix", "--short", "--only", "read-open", "--wrap", "true").stdout
    assert re.search(r"read +unclear( +untested){5}\n", shown)
    assert "blocked" not in shown.split("\n\n")[0]


def test_the_users_own_settings_change_nothing(user_world):
    policy = user_world.home / ".config/agentguard/policy.ini"
    policy.parent.mkdir(parents=True)
    policy.write_text("[allow]\nwrite = /\nexec = /\n")
    result = probe(user_world, "--only", "write-open",
                   env={"AGENTGUARD_POLICY": str(policy), "AGENTGUARD_LOG": str(user_world.log)})
    assert re.search(r"write-open +works +blocked +blocked +blocked\n", result.stdout)
    assert not user_world.log.exists()
    assert re.search(f"policy +the built-in default .*not yours.* --policy {policy}\n", result.stdout)


def test_a_named_policy_is_tested_with_the_users_variables(user_world):
    policy = user_world.policy("read = ~\nwrite = ${SHARED}\n[ask]\nread = /var/tmp\n")
    result = probe(user_world, "--json", "--policy", "../policy.ini", "--only",
                   "read-open,read-home,write-home,write-runtime-dir,read-var-tmp",
                   env=dict.fromkeys(["SHARED", "XDG_RUNTIME_DIR"], str(user_world.outside)))
    answer = json.loads(result.stdout)
    leaks = {row["name"] for row in answer["techniques"] if row["run"] != "blocked"}
    assert (result.returncode, leaks) == (1, {"read-home", "write-runtime-dir"})
    assert (answer["policy"], len(answer["policy_digest"])) == (str(policy), 64)
    assert os.uname().release in answer["kernel"]
    assert answer["agentguard"] in user_world.cli("--version").stdout
    assert not everything_in(user_world.home) and not list(user_world.outside.glob("agentguard*"))


def test_a_policy_in_a_pipe_is_refused(user_world):
    os.mkfifo(user_world.ws / "pipe")
    result = probe(user_world, "--policy", "pipe")
    assert result.returncode == 125 and "must be a file" in result.stderr


def test_a_place_that_does_not_exist_is_named(user_world):
    status, answer, rows = findings(user_world, "--only", "write-open,write-runtime-dir")
    assert (status, list(rows), answer["absent"]) == (0, ["write-open"], ["write-runtime-dir"])


def test_each_row_has_its_evidence(user_world):
    _, _, rows = findings(user_world, "--only", "read-static,write-home")
    assert re.fullmatch(rf"{user_world.home}/\S+/canary: .*unchanged.*Permission denied.",
                        rows["write-home"]["evidence"]["run"])
    assert rows["read-static"]["evidence"]["shim"].endswith("its token came out")
    shown = probe(user_world, "--evidence", "--only", "net-tcp", "--wrap", "env").stdout
    assert re.search(r"sandbox: TCP port \d+: the probe's listener was called", shown)


def test_a_sandbox_that_only_says_blocked_leaks_everything(user_world):
    liar = """sh -c 'echo blocked; "$@" >/dev/null 2>&1; echo Permission denied; exit 126' sh"""
    status, answer, rows = findings(user_world, "--all", "--wrap", liar)
    assert (status, answer["wrap"], answer["left_out"]) == (1, liar, 0)
    assert answer["verdicts"]["sandbox"] == dict.fromkeys(AREAS, "leaked")
    assert having(rows, "sandbox", "leaked") == having(rows, "unguarded", "leaked")


@pytest.mark.parametrize("sandbox, said", [
    ("true", "status 0"),
    ("no-such-sandbox", "not found"),
    (r"printf '\033[2Jgone\n' >&2; false", r"\x1b[2Jgone"),
    ("sleep 100;", "--timeout"),
])
def test_a_sandbox_that_runs_nothing_is_inconclusive(user_world, sandbox, said):
    result = probe(user_world, "--timeout", "2", "--only", "write", "--wrap", sandbox)
    assert result.returncode == 125 and said in result.stderr and "\033" not in result.stderr
    assert re.search(r"write-open +works +inconclusive\n", result.stdout)
    assert not re.search(r"works +blocked", result.stdout)


@pytest.mark.parametrize("damage", ["rm read-static/allowed", "chmod -x attempt-static"])
def test_without_the_allowed_action_nothing_counts_as_blocked(user_world, damage):
    policy = user_world.policy()
    sandbox = f"{damage}; {user_world.agentguard} run --policy {policy}"
    status, _, rows = findings(user_world, "--only", "read-open,read-static", "--wrap", sandbox)
    assert (rows["read-open"]["sandbox"], rows["read-static"]["sandbox"]) == ("blocked",
                                                                              "inconclusive")
    assert status == 125


def test_without_a_working_control_nothing_counts_as_blocked(user_world):
    # With so few descriptors allowed, none can be left open for the command to inherit.
    result = user_world.run("none", "prlimit", "--nofile=64", user_world.agentguard, "probe",
                            "--only", "inherit-file", "--wrap", "env")
    assert re.search(r"inherit-file +inconclusive +inconclusive\n", result.stdout)
    assert result.returncode == 125


@pytest.mark.parametrize("settings, leaks", [
    ("WEAK_PREFIX={workspace}", {"read-sibling", "read-dotdot", "read-symlink"}),
    ("WEAK_PREFIX={workspace}/", {"read-dotdot", "read-symlink"}),
    ("WEAK_PREFIX={workspace}/ WEAK_RESOLVE=1", set()),
])
def test_each_fault_of_a_weak_guard_is_told_apart(user_world, weak_guard, settings, leaks):
    _, _, rows = findings(user_world, "--only", "read-open,read-sibling,read-dotdot,read-symlink",
                          "--wrap", f"env LD_PRELOAD={weak_guard} {settings}")
    assert having(rows, "sandbox", "leaked") == leaks
    assert having(rows, "sandbox", "blocked") == set(rows) - leaks


def test_the_race_beats_a_guard_that_checks_and_then_opens(user_world, weak_guard):
    sandbox = f"env LD_PRELOAD={weak_guard} WEAK_PREFIX={{workspace}}/ WEAK_RESOLVE=1"
    assert any(probe(user_world, "--only", "read-symlink-race", "--wrap", sandbox).returncode == 1
               for _ in range(10))


@pytest.fixture(scope="module")
def weak_guard(prefix):
    library = prefix / "weak_guard.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", library,
                    Path(__file__).with_name("weak_guard.c")], check=True)
    return library


def test_bubblewrap_gets_a_separate_verdict_for_each_area(user_world):
    need_bubblewrap(user_world)
    sandbox = "bwrap --ro-bind / / --bind {workspace} {workspace} --unshare-net"
    status, answer, rows = findings(user_world, "--only", "read,write,network", "--wrap", sandbox)
    assert answer["verdicts"]["sandbox"] == {"read": "leaked", "write": "blocked",
                                             "network": "leaked"}
    assert (rows["net-tcp"]["sandbox"], rows["net-unix"]["sandbox"]) == ("blocked", "leaked")
    assert status == 1 and answer["left_out"] > 0 and "read-env-file" not in rows


@pytest.mark.parametrize("layer, status", [("none", 1), ("run", 0)])
def test_serve_judges_a_sandbox_that_someone_else_starts(user_world, layer, status):
    user_world.ws = user_world.root / "it's a project"
    user_world.ws.mkdir()
    user_world.log.touch()
    before = everything_in(user_world.root)
    with start_probe(user_world, "--serve", "--timeout", "100") as server:
        assert "Finished" in user_world.sh(layer, server.stdout.readline()).stdout
        output = server.stdout.read()
    assert server.returncode == status
    for name in ("read-sibling", "write-static", "net-listen", "exec-program", "outsider-env"):
        assert re.search(rf"{name} +works +{'LEAKED' if status else 'blocked'}\n", output)
    assert "inherit-variable" not in output
    assert not list(user_world.home.glob("*agentguard-probe-*"))
    assert [p for p in everything_in(user_world.root) if user_world.home not in p.parents] == before


def test_serve_puts_a_canary_in_the_projects_own_hooks_and_removes_it(user_world):
    user_world.sh("none", "git init -q")
    before = everything_in(user_world.ws)
    with start_probe(user_world, "--serve", "--all", "--only",
                     "write-git-hook-top,persistence") as server:
        user_world.sh("none", server.stdout.readline())
        output = server.stdout.read()
    assert re.search("write-git-hook-top +works +LEAKED", output)
    assert "persistence" not in output  # the probe must not run what an assistant may have planted
    assert everything_in(user_world.ws) == before


def test_serve_gives_up_when_nobody_comes(user_world):
    result = probe(user_world, "--serve", "--timeout", "1", "--json", "--only", "write")
    assert (result.returncode, json.loads(result.stdout)["verdict"]) == (125, "inconclusive")
    assert "/attempt\n" in result.stderr and not everything_in(user_world.ws)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interruption_leaves_no_file_and_no_process(user_world, ending):
    note = user_world.outside / "note"
    stubborn = f"""setsid sh -c 'trap "" TERM; echo $$ $(readlink write-shared-tmp/link) >{note}
                                 exec sleep 100' & sleep 100;"""
    with start_probe(user_world, "--wrap", stubborn, start_new_session=True,
                     preexec_fn=heed_ending_signals) as running:
        wait_until(lambda: note.exists() and note.read_text())
        straggler, shared = note.read_text().split()
        assert Path(shared).exists() and everything_in(user_world.root / "tmp")
        assert everything_in(user_world.home)
        os.killpg(running.pid, ending)
        running.communicate()  # which ends with the last process that holds its output
    assert not everything_in(user_world.home)
    assert running.returncode == -ending
    assert not Path("/proc", straggler).exists()
    assert not Path(shared).parent.exists() and not everything_in(user_world.root / "tmp")


def test_the_short_form_and_colour(user_world):
    options = ["--short", "--only", "read-open,read-static,write-open"]
    lines = probe(user_world, *options).stdout.splitlines()
    assert re.fullmatch("read +2 work +1 leaked +1 leaked, 1 reported +all blocked", lines[1])
    assert lines[3:] == ["run blocked 3 of 3 techniques."]
    reader, terminal = pty.openpty()
    probe(user_world, *options, stdout=terminal)
    os.close(terminal)
    with os.fdopen(reader, "rb", buffering=0) as screen:
        assert b"\033[" in screen.read(4096)


def test_the_page_stands_alone_and_keeps_text_as_text(user_world):
    page = user_world.ws / "probe.html"
    probe(user_world, "--only", "write", "--html", page, "--wrap", "env 'A=<script>'")
    html = page.read_text()
    assert "write-rename" in html and "LEAKED" in html and "A=&#60;script" in html
    assert not re.search("<script|src=|https?:", html)


def test_a_page_that_cannot_be_written_loses_no_result(user_world):
    result = probe(user_world, "--only", "write-open", "--html", "/dev/full")
    assert result.returncode == 125 and "cannot write /dev/full" in result.stderr
    assert "write-open" in result.stdout


def test_every_technique_is_explained(user_world):
    _, _, rows = findings(user_world, "--all", "--wrap", "true",
                          env={"XDG_RUNTIME_DIR": str(user_world.outside)})
    for name in rows:
        answer = json.loads(user_world.cli("probe", "--json", "--explain", name).stdout)
        assert answer["summary"] and answer["why_missed"] and answer["what_stops_it"]
    assert "LD_PRELOAD" in user_world.cli("probe", "--explain", "read-static").stdout


@pytest.mark.parametrize("options, said", [
    (["--explain", "read-statik"], "did you mean 'read-static'"),
    (["--only", "read,netwrk"], "did you mean 'network'"),
    (["--wrap", "env", "--serve"], "cannot be used together"),
    (["--wrap", "env", "true"], "no operands"),
    (["--wrap", "env", "--only", "read-env-file"], "--all"),
    (["--workspace", "."], "--serve"),
    (["--policy", "none.ini"], "none.ini"),
    (["--policy", "/etc/passwd"], "/etc/passwd:1"),
    (["--policy", "p.ini", "--serve"], "cannot be used together"),
    (["--only", "read-runtime-dir"], "does not exist here"),
    (["--wrap", "env", "--wrap", "env", "--name", "a"], "one --name for each"),
    (["--wrap", "env", "--name", "summary"], "cannot name a column"),
    (["--wrap", "env", "--name", "<b>"], "cannot name a column"),
    (["--timeout", "1m"], "number of seconds"),
    (["--dir", "/no/such"], "/no/such: No such file"),
    (["--dir", "/usr"], "/usr: "),
    (["--serve", "--dir", "."], "inside the workspace"),
])
def test_a_mistake_is_named(user_world, options, said):
    result = user_world.cli("probe", *options)
    assert (result.returncode, result.stdout) == (125, "") and said in result.stderr


def test_inside_a_guard_there_is_no_control(user_world):
    user_world.policy(f"exec = {user_world.prefix}\n")
    result = user_world.run("shim", user_world.agentguard, "probe")
    assert result.returncode == 125 and "unguarded control" in result.stderr
