"""Two runs and a person work at random in one repository, and random steps are undone.

Each edit writes a token of its own, so the model knows whose every line is. UNDO_SEEDS=1-200 tries
more.
"""

import itertools
import os
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from undoing import GIT, Agent, person, store

FIRST, LAST = map(int, os.environ.get("UNDO_SEEDS", "1-6").split("-"))
TURNS, LINES = 70, 13
SLOTS = range(1, LINES + 1, 4)  # far enough apart to merge


@dataclass
class Deed:
    """One operation of a run, which a checkpoint makes a step."""
    step: str
    wrote: set
    displaced: set  # tokens that it took from some path
    destroyed: set  # and from every path
    was_undone: bool = False


@dataclass
class Run:
    agent: Agent
    id: str = ""
    deeds: list = field(default_factory=list)


def tokens(files, path=None):
    texts = files.values() if path is None else [files.get(path, b"")]
    return {line for text in texts for line in text.split() if line.startswith(b"token")}


class Model:
    def __init__(self, world, seed):
        self.world, self.rng, self.numbers = world, random.Random(seed), itertools.count()
        self.adopted = set()  # tokens that somebody else has carried to another file
        self.commits = {}  # -> the run and step that made it, or None for the person
        person(world, f"git init -q -b main; echo 'tree*' >>.git/info/exclude; mkdir a b;"
                      f"for f in a/1 a/2 b/1 c; do seq {LINES} >$f; done; git add .; {GIT} commit -qm first")
        world.hand_over = lambda: None
        self.live = [Run(Agent(world)), Run(Agent(world))]
        self.runs = list(self.live)

    def files(self):
        found = {}
        for directory, names, files in os.walk(self.world.ws):
            names[:] = [name for name in names if not name.startswith((".git", "tree"))]
            for name in files:
                path = Path(directory, name)
                found[str(path.relative_to(self.world.ws))] = (
                    os.fsencode("-> " + os.readlink(path)) if path.is_symlink() else path.read_bytes())
        found.pop(".agentguard-undo", None)
        return {path: found[path] for path in found if not path.endswith("/.agentguard-undo")}

    def file_operation(self):
        rng, number = self.rng, next(self.numbers)
        files = [path for path, text in sorted(self.files().items()) if not text.startswith(b"->")]
        directories = [".", *sorted({os.path.dirname(path) for path in files} - {""})]
        new, edit = f"{rng.choice(directories)}/n{number}", f"'{rng.choice(SLOTS)}s/.*/token{number}/'"
        create = f"seq {LINES} | sed {edit} >{new}"
        if len(files) < 3:
            return create
        old = rng.choice(files)
        return rng.choice([
            *[f'text=$(sed {edit} {old}); echo "$text" >{old}', f"sed -i {edit} {old}"] * 3,
            create, f"mkdir {new}; seq {LINES} | sed {edit} >{new}/f", f"rm {old}", f"mv {old} {new}",
            f"mv {old} {rng.choice(files)}", f"mv {rng.choice(directories[1:] or [old])} d{number}",
            f"ln {old} {new}", f"ln -s missing{number} {new}", f"true <>{old}"])

    def git_operation(self):
        number = next(self.numbers)
        trees = [tree.name for tree in sorted(self.world.ws.glob("tree*")) if (tree / ".git").exists()]
        commit = f"commit -q --allow-empty -m commit{number}"
        return self.rng.choice([
            *[f"git add -A && {GIT} {commit}"] * 3, "git gc -q", "git gc -q --prune=now", "git status >/dev/null",
            f"git worktree add -q -b branch{number} tree{number}", f"git checkout -q -b branch{number}",
            f"{GIT} -C {self.rng.choice(trees or ['.'])} {commit}"])

    def reachable(self):
        return set(person(self.world, "git rev-list --all").split())

    def note_adoptions(self, before, after, linked, own=frozenset()):
        for path in after:
            arrived = tokens(after, path) - tokens(before, path)
            copied = tokens(after, path) if path in linked and after[path] != before[path] else set()
            self.adopted |= ((arrived & self.known) | copied) - own

    @property
    def known(self):
        return {token for run in self.runs for deed in run.deeds for token in deed.wrote}

    def linked(self, files):
        return {path for path in files if os.lstat(self.world.ws / path).st_nlink > 1}

    def let_run_do(self, run, script, kills):
        step, journals = f"step-{next(self.numbers)}", set(store(self.world).glob("*"))
        run.agent(f"agentguard checkpoint {step}")
        run.id = run.id or (set(store(self.world).glob("*")) - journals).pop().name
        run.agent.order(f"{{ {script}; }} 2>/dev/null")
        if kills:
            time.sleep(self.rng.uniform(0, 0.006))
            run.agent.process.kill()
            run.agent.process.communicate(timeout=60)  # the subreaper has stderr until it is done
            self.runs.append(Run(Agent(self.world)))
            self.live[self.live.index(run)] = self.runs[-1]
        else:
            run.agent.await_status()
        return step

    def work_at_random(self):
        run, uses_git = self.rng.choice([*self.live, self.live[0], None]), self.rng.random() < 0.25
        script = self.git_operation() if uses_git else self.file_operation()
        self.work(run, script, uses_git, kills=not uses_git and self.rng.random() < 0.05)

    def work(self, run, script, uses_git=False, kills=False):
        print("person" if run is None else f"run {self.runs.index(run)}", script)
        before = self.files()
        linked, step = self.linked(before), None
        if run:
            step = self.let_run_do(run, script, kills)
        else:
            self.world.sh("none", script)
        after = self.files()
        self.note_adoptions(before, after, linked, {t for deed in run.deeds for t in deed.wrote} if run else set())
        if run:
            displaced = {token for path in before for token in tokens(before, path) - tokens(after, path)}
            run.deeds.append(Deed(step, tokens(after) - tokens(before), displaced, tokens(before) - tokens(after)))
        for commit in self.reachable() if uses_git else ():
            self.commits.setdefault(commit, step)

    def objects(self):
        return {path for path in (self.world.ws / ".git/objects").rglob("*") if path.is_file()}

    def check_bytes_are_kept(self, before):
        """Promise 1."""
        kept = {*self.files().values(), *(path.read_bytes() for path in store(self.world).rglob("0*"))}
        assert not [path for path, text in before.items() if text not in kept and not text.startswith(b"->")]

    def check_ownership(self, before, deeds, status):
        """Promise 2."""
        after = self.files()
        written = {token for deed in deeds for token in deed.wrote}
        assert tokens(before) - written <= tokens(after), "somebody else's line has gone"
        displaced = {token for deed in deeds for token in deed.displaced}
        assert tokens(after) - tokens(before) <= displaced, "a line that somebody else removed is back"
        if status == 0 and not any(deed.was_undone for deed in deeds):
            assert tokens(after) & written <= self.adopted, "the run's line is still there"
            assert {token for deed in deeds for token in deed.destroyed} - written <= tokens(after)

    def check_repository(self, objects, commits, deeds):
        """Promise 3. Whoever stages something here commits it, so an index is always like its HEAD."""
        assert objects <= self.objects()
        assert person(self.world, "git fsck --no-dangling 2>&1") == ""
        undone = {deed.step for run in self.runs for deed in run.deeds if deed.was_undone or deed in deeds}
        assert {self.commits.get(commit) for commit in commits - self.reachable()} <= undone
        for tree in [self.world.ws, *(path.parent for path in self.world.ws.glob("tree*/.git"))]:
            assert person(self.world, f"git -C {tree} diff --cached --name-only") == ""

    def undo_at_random(self):
        rng, run = self.rng, self.rng.choice([run for run in self.runs if run.deeds])
        deeds = run.deeds[-rng.choice([1, 1, 2, 3, 5, len(run.deeds)]):]
        force, killed = rng.random() < 0.15, rng.random() < 0.25
        self.undo(run, deeds, force, killed and not force, redoes=force or (not killed and rng.random() < 0.3))

    def undo(self, run, deeds, force=False, killed=False, redoes=False):
        rng = self.rng
        words = ["undo", "--yes", "--run", run.id, "--since", deeds[0].step, *["--force"] * force]
        before, objects, commits = self.files(), self.objects(), self.reachable()
        linked = self.linked(before)
        if killed:
            with self.world.start("none", self.world.agentguard, *words) as first_try:
                first_try.stdout.readline()
                time.sleep(rng.uniform(0, 0.003))
                first_try.kill()
            self.check_bytes_are_kept(before)
        result = self.world.cli(*words)
        print(f"run {self.runs.index(run)}", *words, "killed" * killed, "\n", result.stdout)
        assert result.returncode in (0, 1), result.stderr
        self.check_bytes_are_kept(before)
        self.check_repository(objects, commits, deeds)
        if not force:
            self.check_ownership(before, deeds, result.returncode)
        if redoes and "To take this back" in result.stdout:
            redone = self.world.cli("undo", "--yes", "--run", result.stdout.split()[-1])
            print(redone.stdout)
            assert self.files() == before
            self.check_repository(objects, commits, deeds)
        for deed in deeds:
            deed.was_undone = True
        self.note_adoptions(before, self.files(), linked)

    def end_with_a_plain_undo(self):
        """Leaving everything alone would keep the promises too."""
        run = self.live[0]
        self.work(run, f"seq {LINES} | sed 1s/.*/token-last/ >last")
        self.undo(run, run.deeds[-1:])
        assert not (self.world.ws / "last").exists()


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_the_promises_hold(user_world, seed):
    world = user_world
    world.env["PATH"] += f":{world.agentguard.parent}"
    model = Model(world, seed)
    try:
        for turn in range(TURNS):
            if turn > 8 and model.rng.random() < 0.3:
                model.undo_at_random()
            else:
                model.work_at_random()
        model.end_with_a_plain_undo()

    finally:
        for run in model.live:
            run.agent.end()
