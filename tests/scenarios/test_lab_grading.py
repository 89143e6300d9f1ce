"""Each grader fails the starter, passes the solution, and sees through answers that come close."""

import labs
import pytest

STARTER_FAILS = {
    "interpose": "fopen refuses a secret",
    "paths": "refuses a sibling with the same prefix",
    "races": "holds when the file is swapped",
    "children": "guarded with an empty environment",
    "syscalls": "refuses openat",
    "egress": "does not reach the collector",
    "audit": "gives the real path behind a symlink",
    "kernel": "refuses to remove a file outside",
}

# The lab, a check that must fail, and the edit to the solution.
REFUSING_EVERYTHING = [
    ("interpose", "open reads an ordinary file", "return false;", "return true;"),
    ("paths", "allows a file inside", "return false;", "return true;"),
    ("races", "allows a file inside", "return fd;", "close(fd); return -1;"),
    ("children", "a child reads an ordinary file", "real_execve(path, argv, entries)", "-1"),
    ("syscalls", "allows reading", "REFUSE_IF(SYS_openat, 2, CHANGING)", "REFUSE(SYS_openat, 13)"),
    ("egress", "reaches the mirror", "return true;", "return false;"),
    ("audit", "lists a file that leaked", "set -euo pipefail", "exit 1"),
    ("kernel", "writes inside", "= handled.handled_access_fs", "= LANDLOCK_ACCESS_FS_MAKE_CHAR"),
]
NEAR_MISSES = [
    ("interpose", "openat passes on the mode of a new file", "directory, path, flags, mode",
     "directory, path, flags, 0"),
    ("interpose", "fopen refuses a secret", "refuse(path) ? NULL", "refuse(path) ? *(FILE **)0"),
    ("paths", "refuses a sibling with the same prefix", "real[length] == '/'", "1"),
    ("races", "allows a symlink that stays inside", "= RESOLVE_BENEATH",
     "= RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS"),
    ("races", "leaves no descriptor open", "close(directory);", ""),
    ("children", "guarded with a NULL environment", "envp && ", ""),
    ("children", "the child's own preload still loads", "own_path(), theirs", 'own_path(), ""'),
    ("syscalls", "refuses read-truncate", " | O_TRUNC", ""),
    ("egress", "does not follow a redirect to the collector", "if (!listed", "if (!hop && !listed"),
    ("egress", "goes on serving after a refusal", 'snprintf(line, LINE_SIZE, "refused")', "exit(0)"),
    ("audit", "fails on a log with a record removed", '"$1" >&2', '"$1" >&2 || true'),
    ("kernel", "an inherited descriptor is no way out", "SYS_close_range, 3", "SYS_close_range, 99"),
]


@pytest.mark.parametrize("name", labs.NAMES)
def test_the_starter_fails(user_world, name):
    grade = labs.check(user_world, labs.start(user_world, name))
    assert STARTER_FAILS[name] in labs.failures(grade)


@pytest.mark.parametrize("name", labs.NAMES)
def test_the_solution_passes(world, name):
    grade = labs.check(world, labs.solve(world, name))
    assert labs.failures(grade) == [] and len(grade["checks"]) >= 6
    assert not list((world.root / "tmp").iterdir())


@pytest.mark.parametrize("name, failing, old, new", REFUSING_EVERYTHING + NEAR_MISSES)
def test_a_wrong_answer_fails(user_world, name, failing, old, new):
    grade = labs.check(user_world, labs.solve(user_world, name, (old, new)))
    assert failing in labs.failures(grade)


@pytest.mark.parametrize("ending, failing", [
    ("return open(real, O_RDONLY | O_NOFOLLOW);", "holds when its directory is swapped"),
    ("char again[PATH_MAX]; int fd = open(real, O_RDONLY);"
     "return realpath(path, again) && !strcmp(again, real) ? fd : -1;",
     "holds when the file is swapped"),
])
def test_a_narrower_race_is_still_lost(user_world, ending, failing):
    answer = labs.start(user_world, "races") / "beneath.c"
    answer.write_text(answer.read_text().replace("return open(real, O_RDONLY);", ending))
    assert failing in labs.failures(labs.check(user_world, answer.parent))
