"""A repository stays whole."""

import pytest
from undoing import GIT, guarded, live, person, project, undo  # noqa: F401

COMMIT = f"echo $RANDOM >$RANDOM.txt; git add .; {GIT} commit -qm"
STATE = "git for-each-ref; git symbolic-ref HEAD; git ls-files --stage"


def objects(world):
    return {path for path in world.ws.rglob("*") if "/objects/" in str(path) and path.is_file()}


def undo_soundly(world, *words, status=0):
    had = objects(world)
    said = undo(world, *words, status=status)
    assert had <= objects(world)
    assert person(world, "git fsck --no-dangling 2>&1") == ""
    return said


@pytest.mark.parametrize("later", ["true", "git gc -q", "git status"])
@pytest.mark.parametrize("earlier", ["true", "git gc -q"])
@pytest.mark.parametrize("script", [
    f"{COMMIT} run", f"git checkout -qb deep/topic; {COMMIT} run; {GIT} tag -am v v1",
    f"{COMMIT} run; git gc -q --prune=now", "git branch -qD deep/old; git tag -d v0", "git branch -m deep/old new",
    f"{GIT} commit -q --amend -m run", f"echo run >notes; {GIT} stash -q"])
def test_refs_go_back_by_value(project, earlier, script, later):
    person(project, f"git branch deep/old; {GIT} tag -am v v0; {earlier}")
    before = person(project, STATE)
    guarded(project, script)
    assert person(project, STATE) != before
    person(project, later)
    undo_soundly(project)
    assert person(project, STATE) == before and person(project, "git status --porcelain") == ""


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize("script, later", [
    (f"{COMMIT} run", f"{COMMIT} mine"),
    (f"{COMMIT} run", f"{COMMIT} mine; git gc -q"),
    (f"{COMMIT} run", "git checkout -qb mine"),
    (f"git checkout -qb topic; {COMMIT} run", "echo mine >c; git add c"),
    ("echo run >b; git add b", f"{GIT} commit -qm mine"),
    ("git branch topic", "git worktree add -q ../tree topic"),
    ("git worktree add -q --detach tree", f"cd tree; {COMMIT} mine"),
    (f"{GIT} commit -q --amend -m run", "git reflog expire --expire=now --all; git gc -q --prune=now"),
    (f"{COMMIT} run", "touch .git/index.lock")])
def test_all_of_it_stays_once_the_person_has_built_on_it(project, script, later, force):
    with live(project) as agent:
        agent(script)
        person(project, later)
    before = person(project, STATE + "; git worktree list")
    assert "the repository stays as it is" in undo_soundly(project, *force, status=1)
    assert person(project, STATE + "; git worktree list") == before


def test_a_commit_between_two_of_the_runs_stays(project):
    with live(project) as agent:
        agent("git gc -q")
        person(project, f"{COMMIT} mine")
        agent(f"git gc -q; {COMMIT} run")
    undo_soundly(project)
    assert person(project, "git log --format=%s") == "mine\nunpushed\n"


def test_the_persons_work_on_another_branch_is_no_obstacle(project):
    person(project, "git worktree add -q ../other")
    guarded(project, f"{COMMIT} run")
    person(project, f"cd ../other; {COMMIT} mine; git gc -q")
    undo_soundly(project)
    assert person(project, "git log -1 --format=%s; git log -1 --format=%s other") == "unpushed\nmine\n"


def test_commits_go_back_step_by_step(project):
    with live(project) as agent:
        for name in "abc":
            agent(f"agentguard checkpoint {name}; {COMMIT} {name}")
        undo_soundly(project, "--since", "b")
        agent(f"{COMMIT} d")
        assert person(project, "git log --format=%s") == "d\na\nunpushed\n"
    undo_soundly(project)
    assert person(project, "git log --format=%s; git status --porcelain") == "unpushed\n"


@pytest.mark.parametrize("script", [f"git init -q new; cd new; {COMMIT} run", "git clone -q --bare . new"])
def test_a_new_repository_keeps_its_objects(project, script):
    guarded(project, script)
    assert "objects are never deleted" in undo_soundly(project, status=1)
    assert person(project, "git -C new fsck && git -C new log -1 --format=%s") in ("run\n", "unpushed\n")


def test_a_repository_that_was_moved_goes_back_whole(project):
    person(project, f"git init -q inner; cd inner; {COMMIT} mine")
    guarded(project, "mv inner moved")
    undo(project)
    assert not (project.ws / "moved").exists()
    assert person(project, "cd inner; git fsck; git log --format=%s") == "mine\n"


def test_a_submodule_keeps_its_objects(project):
    person(project, f"git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library; {GIT} commit -qm add")
    guarded(project, f"cd library; {COMMIT} run")
    undo_soundly(project)
    assert person(project, "git -C library log --format=%s; git status --porcelain") == "unpushed\n"


def test_going_back_in_stages_ends_on_the_first_branch(project):
    before = person(project, STATE)
    guarded(project, f"git checkout -qb topic; {COMMIT} run; git checkout -q -; true")
    undo_soundly(project, "--since", "last")
    assert person(project, "git branch --show-current") == "topic\n"
    undo_soundly(project)
    assert person(project, STATE) == before and person(project, "git status --porcelain") == ""


def test_a_dropped_stash_comes_back_or_is_named(project):
    stash = f"echo $RANDOM >>notes; {GIT} stash -q"
    person(project, f"{stash}; {stash}")
    guarded(project, "git stash drop -q 'stash@{1}'")
    undo_soundly(project)
    assert person(project, "git stash list").count("\n") == 2
    guarded(project, "git stash drop -q 'stash@{1}'")
    person(project, stash)
    assert "logs/refs/stash" in undo_soundly(project, status=1)


def test_the_files_of_a_branch_that_stays_checked_out_stay(project):
    person(project, f"git checkout -qb topic; {COMMIT} topic; git checkout -q -")
    guarded(project, "git checkout -q topic")
    person(project, f"{COMMIT} mine")
    undo_soundly(project, status=1)
    assert person(project, "git status --porcelain") == ""
