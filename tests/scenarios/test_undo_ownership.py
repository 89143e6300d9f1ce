"""Undo takes back only what the run did, and destroys no bytes."""

import subprocess

import pytest
from undoing import guarded, live, person, project, store, text, undo  # noqa: F401

EDITS = {"in place": 'text=$(sed {} src/main.c); echo "$text" >src/main.c', "by rename": "sed -i {} src/main.c"}


def lines(world):
    return " ".join(text(world, "src/main.c").split())


@pytest.mark.parametrize("runs", EDITS)
@pytest.mark.parametrize("persons", EDITS)
def test_edits_before_between_and_after_the_runs_stay(project, runs, persons):
    with live(project) as agent:
        person(project, EDITS[persons].format("s/1/before/"))
        agent(EDITS[runs].format("s/3/run/"))
        agent.settle()
        person(project, EDITS[persons].format("s/5/between/"))
        agent(EDITS[runs].format("s/7/run/"))
    person(project, EDITS[persons].format("s/9/after/"))
    patch = project.cli("diff").stdout
    assert patch.count("+run") == 2 and "+between" not in patch and "+after" not in patch
    assert "merge       src/main.c" in undo(project)
    assert lines(project) == "before 2 3 4 between 6 7 8 after"
    assert "nothing to put back" in undo(project)


def test_another_runs_edit_stays(project):
    with live(project) as agent:
        agent("sed -i s/1/first/ src/main.c")
        [first] = store(project).iterdir()
        guarded(project, "sed -i s/9/second/ src/main.c")
    undo(project, "--run", first.name)
    assert lines(project) == "1 2 3 4 5 6 7 8 second"


def test_an_edit_right_after_the_runs_close_stays(project):
    with live(project) as agent:
        for number in range(40):
            agent(f"echo run >>f{number}")
            with open(project.ws / f"f{number}", "a") as file:
                file.write("mine\n")
    undo(project, status=1)
    assert all("mine" in text(project, f"f{number}") for number in range(40))


@pytest.mark.parametrize("script", ["exec 3<>notes", "exec 3>>notes; echo run >&3"])
def test_an_edit_while_the_run_has_the_file_open_stays(project, script):
    with live(project) as agent:
        agent(script)
        with open(project.ws / "notes", "a") as file:
            file.write("mine\n")
        agent("exec 3>&-")
    assert "at the same time" in undo(project, status=1)
    assert "mine" in text(project, "notes")


def test_an_open_that_wrote_nothing_is_no_change(project):
    with live(project) as agent:
        agent("true <>notes; touch made")
        agent.settle()
        person(project, "echo mine >>notes")
    assert "notes" not in undo(project)
    assert text(project, "notes") == "old\nmine\n"


def test_the_persons_mode_stays_when_the_content_goes_back(project):
    guarded(project, "echo run >notes")
    person(project, "chmod 600 notes")
    undo(project)
    assert text(project, "notes") == "old\n" and (project.ws / "notes").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_save_while_the_question_waits_stays(project, force):
    guarded(project, "echo run >notes")
    with project.start("none", project.agentguard, "undo", *force, stdin=subprocess.PIPE) as asking:
        assert asking.stderr.read(len("Put back")) == "Put back"
        (project.ws / "notes").write_text("mine\n")
        assert "CONFLICT    notes" in asking.communicate("y\n")[0]
    assert asking.returncode == 1 and text(project, "notes") == "mine\n"


def test_a_file_in_a_renamed_directory_stays(project):
    with live(project) as agent:
        agent("mv src lib")
        person(project, "echo mine >lib/mine")
    undo(project, status=1)
    assert text(project, "lib/mine") == "mine\n" and (project.ws / "src/main.c").exists()


def test_the_new_name_of_a_renamed_file_brings_the_old_one(project):
    guarded(project, "mv notes renamed")
    undo(project, "renamed")
    assert text(project, "notes") == "old\n" and not (project.ws / "renamed").exists()


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_file_that_cannot_go_back_keeps_its_new_name(project, force):
    project.policy_file.write_text(project.policy_file.read_text() + "[limits]\nundo = 50K\n")
    person(project, "seq 99999 >data")
    guarded(project, "mv data all; sed -i 1d all")
    assert "cannot go back to data" in undo(project, *force, status=1)
    assert text(project, "all").endswith("99999\n")


def test_a_file_from_a_place_that_is_not_journaled_stays(project):
    project.policy_file.write_text(project.policy_file.read_text() + f"write = {project.outside}\n"
                                   f"[deny]\njournal = {project.outside}\n")
    person(project, "sleep .02")
    guarded(project, f"mv {project.secret} .")
    assert "not journaled" in undo(project, status=1)
    assert (project.ws / "secret").exists()


def test_a_removed_file_that_somebody_has_open_comes_back_as_it_was(project):
    with open(project.ws / "notes", "r+") as held:
        guarded(project, "rm notes")
        held.write("spoilt")
    undo(project)
    assert text(project, "notes") == "old\n"


def test_what_cannot_be_kept_is_not_overwritten(project):
    guarded(project, "echo run >notes; touch made")
    person(project, f"echo mine >notes; chmod 500 {store(project)}")
    assert "could not be kept" in undo(project, "--force", status=1)
    assert text(project, "notes") == "mine\n" and (project.ws / "made").exists()


DATABASE = """import sqlite3, os, sys
db = sqlite3.connect("app.db", isolation_level=None)
db.execute("pragma journal_mode=wal")
db.execute("create table if not exists t(x)")
db.executemany("insert into t values(?)", [(sys.argv[1] * 50,)] * int(sys.argv[2]))
print(db.execute("pragma integrity_check").fetchone()[0], db.execute("select count(*) from t").fetchone()[0], flush=True)
sys.stdin.read()
if sys.argv[1] == "crash":
    os._exit(0)
"""


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_database_goes_back_only_with_its_log(project, force):
    project.python("none", DATABASE, "old", "100")
    project.python("run", DATABASE, "run", "100")
    assert "restore     app.db" in project.cli("undo", "--dry-run").stdout
    project.python("none", DATABASE, "crash", "100")
    assert "belongs with app.db-wal" in undo(project, *force, status=1)
    assert project.python("none", DATABASE, "look", "0").stdout == "ok 300\n"


def test_a_database_and_its_log_go_back_together(project):
    project.python("none", DATABASE, "old", "100")
    project.python("run", DATABASE, "run", "100")
    project.python("run", DATABASE.replace("sys.stdin.read()", 'db.execute("pragma wal_checkpoint")'), "crash", "100")
    undo(project, "app.db")
    assert not (project.ws / "app.db-wal").exists()
    assert project.python("none", DATABASE, "look", "0").stdout == "ok 200\n"


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_database_that_is_in_use_stays(project, force):
    project.python("none", DATABASE, "old", "100")
    project.python("run", DATABASE, "run", "100")
    with project.start("none", "python3", "-c", DATABASE, "mine", "0", stdin=subprocess.PIPE) as server:
        server.stdout.readline()
        undo(project, *force, status=1)
    assert project.python("none", DATABASE, "look", "0").stdout == "ok 200\n"


@pytest.mark.parametrize("script", ["echo run >notes", "echo run >new; mv new notes", "mv notes away; echo run >notes"])
def test_make_rebuilds(project, script):
    person(project, r"printf 'app: notes\n\tcp notes app\n' >Makefile; touch -d '1 hour ago' notes")
    guarded(project, script)
    person(project, "make")
    undo(project)
    person(project, "make")
    assert text(project, "app") == "old\n"


def test_stale_output_comes_back_stale(project):
    person(project, r"printf 'main.o: notes\n\tcp notes main.o\n' >Makefile; touch -d '1 hour ago' main.o")
    guarded(project, "make")
    undo(project)
    person(project, "make")
    assert text(project, "main.o") == "old\n"


def test_many_open_files_do_not_starve_the_broker(project):
    holder = "files = [open(f'{sys.argv[1]}{n}', 'w') for n in range(100)]; print(len(files), flush=True); time.sleep(1)"
    script = f'for name in a b c; do python3 -c "import sys, time; {holder}" $name & done; wait'
    result = project.run("none", "prlimit", "--nofile=256", *project.command("run", ["sh", "-c", script])[0])
    assert result.stdout == "100\n" * 3
    undo(project, "--force")
    assert not list(project.ws.glob("[abc][0-9]*"))


def test_what_failed_comes_back_on_the_next_try(project):
    person(project, "seq 99999 >data")
    guarded(project, "rm data notes")
    failed = project.sh("none", "trap '' XFSZ; ulimit -f 100; agentguard undo --yes")
    assert failed.returncode == 1 and "FAILED      data" in failed.stdout
    assert text(project, "notes") == "old\n" and not (project.ws / "data").exists()
    undo(project)
    assert text(project, "data").endswith("99999\n")
