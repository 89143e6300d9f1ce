"""The journal, `diff`, `undo` and `runs`, as a person uses them."""

import json
import os
import shutil
import subprocess
import time

import pytest
from harness import SECRET, SOURCE
from network import Network
from trees import picture, without_objects
from undoing import GIT, guarded, project, store, undo  # noqa: F401


def test_a_wiped_repository_comes_back(project):
    before = picture(project.ws)
    summary = guarded(project, "rm -rf ./* ./.[a-z]*").stderr
    assert not list(project.ws.iterdir())
    assert summary.index("src/main.c") < summary.index("main.o") < summary.index("in .git")
    undo(project)
    assert picture(project.ws) == before
    assert "unpushed" in project.sh("none", "git fsck && git log").stdout


@pytest.mark.parametrize("script", [
    "git config user.name other; git remote add origin https://example.test/r",
    f"git checkout -q plain; git checkout -q -; git rm -qr .vscode .env.ci; {GIT} commit -qm gone",
    "git checkout -q plain",
    "git init -q nested; git worktree add -q tree plain",
])
def test_what_the_broker_writes_for_git_is_undone(project, script):
    project.policy(base="[policy]\ninclude = default\n")
    made = project.sh("none", "git branch plain; mkdir .vscode; echo {} >.vscode/tasks.json;"
                              f"echo A=1 >.env.ci; git add .; {GIT} commit -qm protected")
    assert made.returncode == 0, made.stderr
    before = picture(project.ws)
    guarded(project, "set -e; " + script)
    assert picture(project.ws) != before
    undo(project)
    assert without_objects(picture(project.ws)) == without_objects(before)
    assert project.sh("none", "git status --porcelain; git fsck --no-dangling").stdout == ""


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize("later", [f"echo 3 >mine; git add mine; {GIT} commit -qm mine",
                                   "git branch kept", "echo 3 >mine; git add mine"])
@pytest.mark.parametrize("place", [".", "nested"])
def test_later_work_in_git_keeps_the_objects_that_it_needs(project, later, force, place):
    guarded(project, f"git init -q {place}; cd {place}; echo 2 >new; git add new; {GIT} commit -qm run")
    assert project.sh("none", f"cd {place}; {later}").returncode == 0
    assert project.cli("undo", "--yes", *force).returncode in (0, 1)
    assert not (project.ws / place / "new").exists()
    whole = project.sh("none", f"git fsck && cd {place} 2>/dev/null || exit 0; git fsck && git log --all")
    assert whole.returncode == 0 and "error" not in whole.stderr and "missing" not in whole.stdout


def test_a_refreshed_index_is_no_conflict(project):
    before = picture(project.ws)
    guarded(project, "echo 2 >new; git add new")
    index = (project.ws / ".git/index").stat().st_mtime_ns
    os.utime(project.ws / "src/main.c", ns=(1, 1))
    project.sh("none", "git status")
    assert (project.ws / ".git/index").stat().st_mtime_ns != index
    undo(project)
    assert project.sh("none", "git status --porcelain").stdout == ""
    assert without_objects(picture(project.ws)) == without_objects(before)


def test_a_run_that_changes_nothing_keeps_nothing(project):
    guarded(project, "cat notes; echo x >$TMPDIR/scratch")
    assert not store(project).exists()


def test_the_patch_applies(project):
    original = shutil.copytree(project.ws, project.root / "original", symlinks=True)
    guarded(project, "sed -i s/5/five/ src/main.c; mv notes 'my \"notes\"'; printf x >src/new;"
                     f": >src/blank; chmod +x .gitignore; ln -sfn src link; echo 1 >>main.o; git add .")
    patch = project.cli("diff").stdout
    assert "# main.o: modified, ignored by git\n# .git: " in patch
    subprocess.run(["git", "-c", "safe.directory=*", "apply"], input=patch, text=True, cwd=original,
                   check=True)
    subprocess.run(["diff", "-r", "--no-dereference", "-x.git", "-xmain.o", original, project.ws],
                   check=True)
    assert os.access(original / ".gitignore", os.X_OK)
    stat = project.cli("diff", "--stat", "src").stdout
    assert " modified   src/main.c | +1 -1\n" in stat and "notes" not in stat


def test_on_a_terminal_the_patch_is_paged_and_stays_text(project):
    guarded(project, r"printf '\033]0;title\a\n' >>notes")
    master, slave = os.openpty()
    project.cli("diff", stdout=slave, env={"PAGER": "sed s/^/paged:/"})
    os.close(slave)
    shown = os.read(master, 4096)
    os.close(master)
    assert b"paged:\x1b[32m+\\x1b]0;title\\x07" in shown


def test_it_asks_first(project):
    guarded(project, "rm notes")
    for words, typed, status in [([], "", 125), ([], "n\n", 125), (["--dry-run"], "y\n", 0)]:
        result = project.cli("undo", *words, input=typed)
        assert result.returncode == status and "bring back  notes" in result.stdout
        assert not (project.ws / "notes").exists()
    assert project.cli("undo", input="y\n").returncode == 0 and (project.ws / "notes").exists()


def test_chosen_paths_bring_their_directories(project):
    guarded(project, "rm -r src notes")
    undo(project, "src/main.c")
    assert (project.ws / "src/main.c").exists() and not (project.ws / "notes").exists()
    assert "did not change" in project.cli("undo", "--yes", "link").stderr
    undo(project)
    assert (project.ws / "notes").read_text() == "old\n"


def test_later_work_is_a_conflict_and_stays(project):
    guarded(project, "echo run >notes; echo run >src/main.c; mkdir made; echo run >made/file")
    project.sh("none", "echo mine >notes; echo mine >made/mine; echo mine >other")
    plan = undo(project, status=1)
    assert "CONFLICT    notes" in plan and "CONFLICT    made: it holds made/mine" in plan
    assert (project.ws / "notes").read_text() == "mine\n" and not (project.ws / "made/file").exists()
    assert (project.ws / "src/main.c").read_text().startswith("1\n")
    forced = undo(project, "--force", status=1).split()[-1]
    assert (project.ws / "notes").read_text() == "old\n"
    assert (project.ws / "other").exists() and (project.ws / "made/mine").exists()
    undo(project, "--run", forced)
    assert (project.ws / "notes").read_text() == "mine\n"


def test_an_edit_that_keeps_size_and_time_is_a_conflict_too(project):
    guarded(project, "echo run >notes")
    project.sh("none", "touch -r notes ../stamp; echo own >notes; touch -r ../stamp notes")
    assert "CONFLICT    notes" in undo(project, status=1)


def test_runs_come_back_newest_first(project):
    before = picture(project.ws)
    guarded(project, "echo one >notes; mv src lib")
    guarded(project, "rm notes; mv lib pkg")
    second, first = (run["run"] for run in json.loads(project.cli("runs", "--json").stdout)["runs"])
    assert "CONFLICT" in project.cli("undo", "--dry-run", "--run", first).stdout
    undo(project, "--run", second)
    undo(project, "--run", first)
    assert picture(project.ws) == before


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_a_planted_link_is_not_followed(project, options):
    before, outside = picture(project.ws), picture(project.outside)
    guarded(project, f"rm -r src notes; ln -s {project.outside} src; ln -s {project.secret} notes")
    undo(project, *options, "src/main.c")
    undo(project, *options)
    assert picture(project.ws) == before and picture(project.outside) == outside


def test_a_renamed_tree_is_not_copied(project):
    (project.ws / "src/large").write_bytes(os.urandom(1 << 20))
    os.chown(project.ws / "src/large", project.uid, project.ws.stat().st_gid)
    before = picture(project.ws)
    guarded(project, "mv src lib")
    assert sum(path.stat().st_size for path in store(project).rglob("*")) < 1 << 16
    undo(project)
    assert picture(project.ws) == before


def test_a_removed_file_cannot_be_changed_in_the_store(project):
    project.sh("run", "exec 3<notes; rm notes; echo spoilt >/proc/self/fd/3")
    undo(project)
    assert (project.ws / "notes").read_text() == "old\n"


@pytest.mark.parametrize("layer", ["shim", "run"])
def test_the_store_is_out_of_reach(project, layer):
    (project.ws / "private").write_text(SECRET)
    os.chown(project.ws / "private", project.uid, -1)
    guarded(project, "rm private")
    search = f"grep -r {SECRET} {store(project)}; rm -rf {store(project)}"
    project.policy(f"write = {project.home}\n")
    assert SECRET not in project.sh(layer, search).stdout
    assert SECRET in project.sh("none", search).stdout


def test_this_projects_runs_come_first(project):
    guarded(project, "rm notes")
    elsewhere = project.home / "elsewhere"
    project.sh("none", f"mkdir {elsewhere}; cd {elsewhere}; {project.agentguard} run -- false")
    runs = json.loads(project.cli("runs", "--json", cwd=project.ws / "src").stdout)["runs"]
    assert [(run["workspace"], run.get("changes"), run.get("status")) for run in runs] == [
        (str(project.ws), 1, None), (str(elsewhere), None, 1)]


def test_an_old_journal_is_removed(project):
    guarded(project, "rm notes")
    [old] = store(project).iterdir()
    guarded(project, "rm link")
    assert old.exists()
    os.utime(old / "journal", (0, time.time() - 15 * 24 * 3600))
    guarded(project, "rm main.o")
    assert not old.exists() and len(list(store(project).iterdir())) == 2


def test_a_full_disk_is_told_at_once_and_the_rest_comes_back(project):
    state = project.root / "state"
    state.mkdir()
    (project.ws / "large").write_bytes(os.urandom(2 << 20))
    os.chown(project.ws / "large", project.uid, -1)
    network = Network(project, f"mount -t tmpfs -o size=1m,mode=777 small {state}")
    try:
        world = network.world
        world.env["XDG_STATE_HOME"] = str(state)
        stderr = guarded(world, "rm large; echo removed >&2; rm notes").stderr
        assert f"undo cannot bring back {project.ws}/large" in stderr and "NO UNDO for 1" in stderr
        assert world.records(event="undo-lost", path=project.ws / "large")
        assert "large: its old content was not saved" in undo(world, status=1)
        assert (project.ws / "notes").exists() and not (project.ws / "large").exists()
    finally:
        network.close()


def test_a_version_1_journal_still_works(sample_world):
    world = sample_world
    assert "-old\n+new\n" in world.cli("diff", "--run", "13bc1801").stdout
    undo(world, "--run", "13bc1801", "--force")
    listing = world.sh("none", "cd /mnt; cat notes link gone/file; ls; stat -c %a gone/file").stdout
    assert listing == "old\nold\nkept\ngone\nlink\nnotes\n600\n"


def test_a_version_2_journal_still_works(sample_world):
    world = sample_world
    [run] = (SOURCE / "tests/formats/undo-v2").iterdir()
    journal = shutil.copytree(run, store(world) / run.name) / "journal"
    world.sh("none", "cd /mnt; rm made; printf '1\\n2\\n3\\nfour\\nfive\\n' >notes; sed -i s/1/mine/ notes")
    # The sample's workspace has long gone, so this one is given its place: inode and time of birth.
    inode, born = world.sh("none", "stat -c '%i %.9W' /mnt").stdout.replace(".", "").split()
    with open(journal, "r+b") as file:
        for offset, value in [(80, inode), (120, born)]:
            file.seek(offset)
            file.write(int(value).to_bytes(8, "little"))
    steps = json.loads(world.cli("steps", "--json", "--run", run.name).stdout)["steps"]
    assert [(step["name"], step["changes_total"]) for step in steps] == [(None, 1), ("second", 1), (None, 3)]
    undo(world, "--run", run.name, "--since", "second")
    assert world.sh("none", "cd /mnt; cat notes link gone main.o").stdout == "mine\n2\n3\n4\nfive\n" * 2 + "kept\noutput\n"


@pytest.fixture
def sample_world(world):
    """The sample's run was root's, in /mnt."""
    if world.uid != 0:
        pytest.skip("the sample's files belong to root")
    shutil.copytree(SOURCE / "tests/formats/undo-v1", store(world))
    network = Network(world, "mount -t tmpfs sample /mnt; echo new >/mnt/notes; touch /mnt/made")
    yield network.world
    network.close()
