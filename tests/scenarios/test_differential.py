"""Random file calls, made in step by a guarded program and by an unguarded one in a twin tree.

What the policy allows must give the kernel's own result and leave the same tree. What it forbids
must fail and change nothing, and `why` must agree. DIFFERENTIAL_SEEDS=FIRST-LAST runs other seeds.
"""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from random import Random

import pytest
import random_calls as calls
from random_calls import AT_FDCWD, HELD, Call

FIRST_SEED, LAST_SEED = map(int, os.environ.get("DIFFERENTIAL_SEEDS", "1-1").split("-"))
CALLS_PER_SEED = 500

# `run` leaves plain grants to Landlock, and makes the calls itself where there are denials.
GRANTS = ("[policy]\ninclude = base\n"
          "[allow]\nexec = .\nwrite = ../guarded/rw\nread = ../guarded/ro\n")
DENIALS = "[deny]\nread = ../guarded/**/secret\nwrite = ../guarded/rw/**/lock\n"


def allows(policy, action, path):
    """The policies above, restated without the engine. `path` starts at the tree's root."""
    parts = path.split("/")[1:]
    if policy == DENIALS and ("secret" in parts or (action == "write" and "lock" in parts)):
        return False
    return parts[:1] == ["rw"] or (parts[:1] == ["ro"] and action == "read")


def actions_of(call, exists):
    """What the call asks of the policy, for each of its names."""
    if call.kind in ("chdir", "hold") or (call.kind == "open" and call.flags & os.O_PATH):
        return []
    if call.kind == "open":
        creates = call.flags & os.O_CREAT and not exists
        return ["write" if call.flags & (os.O_ACCMODE | os.O_TRUNC) or creates else "read"]
    return ["write"] * (2 if call.kind in ("rename", "link") else 1)


def errors_may_differ(call, error, kernel_error):
    """A call with two faults may report the other one. These are the known cases."""
    if (error, kernel_error) == ("ENAMETOOLONG", "ELOOP"):  # a loop of links with long targets
        return True
    if (call.kind, error, kernel_error) == ("link", "EPERM", "EACCES"):  # of a directory
        return True
    names = [call.name, call.other][:2 if call.kind in ("rename", "link", "symlink") else 1]
    return (len(names) == 2 or call.flags) and any(
        not 0 < len(name) < 4096 or "n" * 256 in name for name in names)


class Actor:
    """tests/programs/obey.c, at work in one tree."""

    def __init__(self, root, process):
        self.root, self.process = root, process
        for call in (Call("chdir", "@/rw"), Call("hold", "@/rw", other_dir=HELD[0]),
                     Call("hold", "@/ro", other_dir=HELD[1])):
            assert self.make(call) == "ok", process.stderr.read()

    def make(self, call):
        self.process.stdin.write(call.line(self.root))
        self.process.stdin.flush()
        return self.process.stdout.readline().strip()

    def finish(self):
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, errors
        return calls.snapshot(self.root)


class Trial:
    def __init__(self, world, policy, layer, program, refusal, random):
        self.world, self.policy, self.refusal, self.random = world, policy, refusal, random
        self.counts, self.faults = Counter(), []
        roots = [str(world.root / name) for name in ("control", "guarded")]
        entries = calls.plan_tree(random)
        for root in roots:
            shutil.rmtree(root, ignore_errors=True)
            calls.build_tree(root, entries)
        obey = world.program(program)
        command, _ = world.command(layer, [obey], ["--quiet"])
        if refusal:
            command = [world.program("without"), refusal, *command]
        self.control = Actor(roots[0], world.start("none", obey, stdin=subprocess.PIPE))
        self.guarded = Actor(roots[1], world.start("none", *command, stdin=subprocess.PIPE))
        process = f"/proc/{self.control.process.pid}"
        self.directories = {"@": roots[0], AT_FDCWD: f"{process}/cwd",
                            **{fd: f"{process}/fd/{fd}" for fd in (*HELD, 99)}}

    def targets(self, call):
        """Where the call's names lead in the control tree."""
        operands = [(call.dir, call.name, calls.follows_last_link(call))]
        if call.kind in ("rename", "link"):
            operands.append((call.other_dir, call.other, False))
        root = self.control.root
        return [calls.real_target(self.directories[fd], calls.placed(name, root), follow)
                if 0 < len(name) < 4096 else None for fd, name, follow in operands]

    def is_in_bounds(self, call, targets):
        """No call may touch what is outside the tree, nor move or lock its top directories."""
        depth = 1 if call.kind in ("open", "chdir", "hold") else 2
        pattern = re.escape(self.control.root) + "/[^/]+" * depth
        return all(target is None or re.match(pattern, target) for target in targets)

    def check_why(self, call, action, path, allowed):
        """`why` gets the name as the program wrote it, where that means the same."""
        start = calls.real_directory(self.directories[call.dir]) if call.name[0] != "@" else "/"
        if not start or os.path.islink(self.control.root + path):
            return
        typed = os.path.join(start.replace(self.control.root, self.guarded.root),
                             calls.placed(call.name, self.guarded.root))
        result = subprocess.run(
            [self.world.agentguard, "why", "--json", "--policy", self.world.policy_file,
             action, typed],
            cwd=self.world.ws, env=self.world.env, capture_output=True, check=False)
        resolved = os.fsencode(self.guarded.root + path).decode(errors="replace")
        if (result.returncode, json.loads(result.stdout)["resolved"]) != (not allowed, resolved):
            self.faults.append(f"why {action} {typed!r}: {result.stdout}")

    def comparable(self, result):
        """Without openat2 the pinned open needs O_NOFOLLOW, which F_GETFL then shows."""
        hidden = os.O_NOFOLLOW if self.refusal else 0
        return re.sub(r"flags=(\d+)", lambda match: f"flags={int(match[1], 8) & ~hidden:o}", result)

    def step(self):
        call = calls.random_call(self.random, self.directories)
        targets = self.targets(call)
        if not self.is_in_bounds(call, targets):
            return
        forbidden = False
        if all(targets):
            exists = os.path.lexists(targets[0])
            paths = [target[len(self.control.root):] for target in targets]
            actions = actions_of(call, exists)
            verdicts = [allows(self.policy, *request) for request in zip(actions, paths)]
            creates = call.kind in ("mkdir", "symlink") or (
                call.kind == "open" and call.flags & os.O_CREAT)
            forbidden = not all(verdicts) and (exists or creates)
            if verdicts and (forbidden or self.random.random() < .2):
                self.check_why(call, actions[0], paths[0], verdicts[0])
        result = self.comparable(self.guarded.make(call))
        if forbidden and result == "EACCES":
            self.counts["refused"] += 1
            return
        wanted = self.comparable(self.control.make(call))
        succeeded = result.endswith("ok")
        self.counts["succeeded" if succeeded else "failed"] += 1
        both_failed = not succeeded and not wanted.endswith("ok")
        agreed = result == wanted or (both_failed and errors_may_differ(call, result, wanted))
        if not agreed or (forbidden and succeeded):
            self.faults.append(f"{call!r:.400} on {targets}: {result}, the kernel {wanted}"
                               + (" and the policy forbids it" if forbidden else ""))


@pytest.mark.parametrize("policy", ["", DENIALS], ids=["grants", "denials"])
@pytest.mark.parametrize("layer, program, refusal", [
    ("shim", "obey", None), ("shim", "obey", "openat2"), ("shim", "obey", "openat2-EPERM"),
    ("check", "obey", None), ("check", "obey", "openat2"),
    ("run", "obey", None), ("run", "obey", "openat2-EPERM"),
    ("run", "obey-static", None), ("run", "obey-static", "openat2"),
])
def test_random_calls(world, policy, layer, program, refusal):
    world.policy(policy, base=GRANTS)
    counts = Counter()
    for seed in range(FIRST_SEED, LAST_SEED + 1):
        random = Random(f"{seed} {policy} {layer} {program} {refusal} {world.uid == 0}")
        trial = Trial(world, policy, layer, program, refusal, random)
        for _ in range(CALLS_PER_SEED):
            if not trial.faults:
                trial.step()
        guarded, control = trial.guarded.finish(), trial.control.finish()
        assert not trial.faults, f"seed {seed}: {trial.faults[0]}"
        assert guarded == control, f"seed {seed}"
        counts += trial.counts
    assert min(counts[outcome] for outcome in ("succeeded", "failed", "refused")) > 10, counts
