"""Steps, checkpoints, and `diff` and `undo` on a run that is live."""

import os
import signal
import time

import pytest
from kernel import running, wait_until
from undoing import changed, guarded, live, project, steps, text, undo  # noqa: F401


def commands(world):
    return [step["command"] for step in steps(world)]


def test_each_command_is_a_step_with_its_command_line(project):
    guarded(project, "sed -i s/1/one/ src/main.c; cat notes >copy; git status; mkdir -p src;"
                     "sh -c 'touch a; touch b'; echo 1 >c; echo 2 >d; true")
    listed = steps(project)
    assert [changed(project, step) for step in listed] == [["src/main.c"], ["copy"], ["a", "b"], ["c", "d"]]
    assert commands(project)[:3] == ["sed -i s/1/one/ src/main.c", "cat notes", "sh -c 'touch a; touch b'"]
    assert "1 modified: src/main.c" in project.cli("steps").stdout


@pytest.mark.parametrize("profile, script, name", [
    ("claude-code", "true && eval 'touch '\"'\"'a b'\"'\" < /dev/null && pwd -P", "touch 'a b'"),
    ("claude-code", "true && eval 'touch a && pwd -P' && pwd -P", "touch a && pwd -P"),
    ("claude-code", "true && eval 'TOKEN=made-up touch a' && pwd -P", "TOKEN=*** touch a"),
    ("gemini-cli", "(trap 'true' EXIT\n'touch' a\n)\n__code=0", "'touch' a"),
    ("gemini-cli", "true && eval touch a && pwd -P", "sh -c 'true && eval touch a && pwd -P'")])
def test_a_step_is_named_without_its_agent_s_wrapper(project, profile, script, name):
    project.run("run", "sh", "-c", 'sh -c "$0"; true', script, options=["--profile", profile])
    assert commands(project) == [name]


def test_diff_shows_one_step_whatever_came_later(project):
    guarded(project, "sh -c 'echo 1 >a'; sh -c 'echo 2 >a; echo b >b'; sh -c 'echo 1 >a; touch c'")
    patch = project.cli("diff", "--step", "2").stdout
    assert "-1\n+2\n" in patch and "+b\n" in patch and "b/c" not in patch
    assert "--step or --since" in project.cli("diff", "--step", "1", "--since", "1").stderr


def test_a_launchers_child_starts_commands_too(project):
    (project.ws / "agent").write_text("touch a; touch b; true\n")
    project.run("run", "timeout", "60", "sh", "agent")
    assert commands(project) == ["touch a", "touch b"]


def test_a_pause_ends_a_burst_of_edits(project):
    guarded(project, "echo 1 >a; echo 2 >b; sleep 2.2; echo 3 >a")
    assert [changed(project, step) for step in steps(project)] == [["a", "b"], ["a"]]
    undo(project, "--since", "last")
    assert text(project, "a") == "1\n"


@pytest.mark.parametrize("server", ["while :; do echo GET >>server.txt; sleep .02; done",
                                    "while :; do date >>server.txt; sleep .02; done",
                                    "while :; do echo GET; sleep .02; done >server.txt",
                                    "while :; do echo $RANDOM >server.txt; sleep .02; done"])
def test_a_background_writer_cuts_no_step(project, server):
    with live(project) as agent:
        agent(f"({server}) & until [ -s server.txt ]; do sleep .02; done")
        for number in range(3):
            agent(f"sh -c 'touch a{number}; sleep .1; touch b{number}'; sleep .1")
        assert [changed(project, step) for step in steps(project)] == [
            ["server.txt"], ["a0", "b0"], ["a1", "b1"], ["a2", "b2"]]
        undo(project, "--since", "last")
        assert sorted(path.name for path in project.ws.glob("[ab][0-9]")) == ["a0", "a1", "b0", "b1"]
        assert (project.ws / "server.txt").exists()


def test_checkpoints_work_inside_and_outside(project):
    with live(project) as agent:
        assert project.cli("checkpoint", "first try", cwd=project.ws / "src").returncode == 0
        agent("echo 1 >notes; agentguard checkpoint second; echo 2 >notes; touch made")
        assert [(step["number"], step["name"]) for step in steps(project)] == [(1, "first try"), (2, "second"), (3, None)]
        assert "-1\n+2\n" in project.cli("diff", "--since", "second").stdout
        undo(project, "--since", "second")
        assert text(project, "notes") == "1\n" and not (project.ws / "made").exists()
        agent("echo 3 >>notes")
        undo(project, "--since", "last")
        assert text(project, "notes") == "1\n"
        agent("echo 4 >>notes")
    undo(project, "--since", "1")
    assert text(project, "notes") == "old\n"


def test_all_agree_on_a_last_step_that_changed_nothing(project):
    guarded(project, "echo 1 >notes; agentguard checkpoint idle; cat notes")
    assert (steps(project)[-1]["name"], steps(project)[-1]["changes"]) == ("idle", [])
    assert project.cli("diff", "--since", "last").stdout == ""
    assert "nothing to put back" in undo(project, "--since", "last")
    assert text(project, "notes") == "1\n"


def test_mistakes_are_named(project):
    assert "no `agentguard run` is live" in project.cli("checkpoint").stderr
    guarded(project, "rm notes")
    for words, cause in [(["undo", "--since", "7"], "no step '7'"), (["diff", "--since", "0"], "no step '0'"),
                         (["diff", "--since", "nosuch"], "no step 'nosuch'"), (["checkpoint", "last"], "cannot be a number"),
                         (["checkpoint", "12"], "cannot be a number"), (["checkpoint", "x" * 300], "at most 255")]:
        result = project.cli(*words)
        assert result.returncode == 125 and cause in result.stderr


def test_names_and_commands_stay_text_and_show_no_key(project):
    guarded(project, r"agentguard checkpoint $'\e]0;x\a'; sh -c 'touch a; :' $'\e[2J' --password=hunter22; true")
    shown = project.cli("steps").stdout.split("\n", 1)[1]
    assert "\\x1b]0;x" in shown and "\x1b" not in shown and "hunter22" not in shown


def test_a_live_runs_changes_wait_for_the_undo(project):
    with live(project) as agent:
        agent("rm notes")
        with project.start("none", project.agentguard, "undo", stdin=-1) as asking:
            assert asking.stderr.read(len("Put back")) == "Put back"
            agent("cat src/main.c >/dev/null")
            agent.order("echo later >>notes")
            time.sleep(0.3)
            assert not (project.ws / "notes").exists()
            asking.communicate("y\n")
        assert agent.await_status() == 0
    assert text(project, "notes") == "old\nlater\n"


def test_a_run_that_is_stopped_can_be_undone(project):
    with live(project) as agent:
        agent("rm notes")
        agent.process.send_signal(signal.SIGSTOP)
        os.waitpid(agent.process.pid, os.WUNTRACED)
        undo(project)
        agent.process.send_signal(signal.SIGCONT)
        agent("echo later >>notes")
    assert text(project, "notes") == "old\nlater\n"


def test_a_run_that_stops_with_its_command_has_no_change_under_way(project):
    script = "(for i in $(seq 400); do (: >made$i); done) & until [ -e made20 ]; do :; done; kill -TSTP $$; wait"
    with running(project.start("run", "bash", "-c", script, process_group=0)) as supervisor:
        os.waitpid(supervisor.pid, os.WUNTRACED)
        wait_until(lambda: "still writing" not in project.cli("undo", "--dry-run").stdout)
        undo(project)
        assert list(project.ws.glob("made*")) == []
        os.killpg(supervisor.pid, signal.SIGCONT)
        supervisor.communicate(timeout=60)
    assert supervisor.returncode == 0 and (project.ws / "made400").exists()
    undo(project)
    assert list(project.ws.glob("made*")) == []


def test_a_file_that_the_run_has_open_is_left_alone(project):
    with live(project) as agent:
        agent("exec 3>>notes; echo 1 >&3")
        assert "+1\n" in project.cli("diff").stdout
        assert "notes: the run is still writing it" in undo(project, status=1)
        agent("echo 2 >&3")
    undo(project)
    assert text(project, "notes") == "old\n"


def test_a_guarded_command_cannot_undo(project):
    guarded(project, "rm notes")
    project.sh("run", f"agentguard undo --yes; env -i HOME=$HOME {project.agentguard} undo --yes")
    assert not (project.ws / "notes").exists()
    undo(project)
    assert (project.ws / "notes").exists()


def test_checkpoints_push_out_nothing(project):
    project.policy_file.write_text(project.policy_file.read_text() + "[limits]\nundo = 200K\n")
    with live(project) as agent:
        project.cli("checkpoint", "mine")
        agent("for i in $(seq 60); do agentguard checkpoint mine; seq $i 3000 >notes; done; echo new >src/main.c")
    undo(project, "--since", "mine")
    assert text(project, "notes") == "old\n" and text(project, "src/main.c").startswith("1\n")


def test_what_has_been_undone_shows_as_that(project):
    with live(project) as agent:
        agent("sed -i s/1/one/ src/main.c; rm notes")
        undo_run = undo(project, "--since", "last").split()[-1]
        assert [step["undone"] for step in steps(project)] == [False, True]
        assert "notes" not in project.cli("diff").stdout and "+one" in project.cli("diff").stdout
        undo(project, "--run", undo_run)
        assert [step["undone"] for step in steps(project)] == [False, False]
        undo(project, "--since", "last")
    assert [record["path"] for record in project.records(event="changed")] == [str(project.ws / "src/main.c")]


def test_one_line_goes_back_step_by_step_beside_the_persons_edit(project):
    guarded(project, "sed -i 1s/$/a/ src/main.c; sed -i 1s/$/b/ src/main.c; sed -i 1s/$/c/ src/main.c; true")
    project.sh("none", "echo mine >>src/main.c")
    for since, first_line in [("2", "1a"), ("1", "1")]:
        undo(project, "--since", since)
        assert text(project, "src/main.c").split() == [first_line, *"23456789", "mine"]


@pytest.mark.parametrize("first_try", [[], ["notes", "scratch"]])
def test_undoing_in_stages_leaves_no_middle_state(project, first_try):
    guarded(project, "echo debug >notes; echo x >scratch; agentguard checkpoint tidy; echo old >notes; rm scratch")
    undo(project, "--since", "tidy", *first_try)
    assert text(project, "notes") == "debug\n"
    undo(project)
    assert text(project, "notes") == "old\n" and not (project.ws / "scratch").exists()


def test_each_command_of_an_agents_own_shell_is_a_step(project):
    appends = "".join(f"echo {number} >>notes\n" for number in range(5))
    project.python("run", "import subprocess, sys; subprocess.run('bash', input=sys.argv[1], text=True)",
                   f"touch a\ntouch b\n{appends}")
    assert commands(project) == ["touch a", "touch b", "bash"]


def test_an_append_by_another_command_is_not_taken_for_a_log(project):
    guarded(project, "sh -c 'echo 1 >>main.o'; sh -c 'echo 2 >>main.o'; true")
    undo(project, "--since", "last")
    assert text(project, "main.o").endswith("1\n")


def test_a_database_that_an_earlier_step_holds_open_is_named(project):
    guarded(project, "exec 3<>notes; echo 1 >&3; agentguard checkpoint later; sleep .02; echo 2 >&3; touch made")
    assert "notes: an earlier step opened it" in undo(project, "--since", "later", status=1)
    assert not (project.ws / "made").exists()
