"""What a submission can reach while it is graded, and grading inside another sandbox."""
# ctest labels: unsanitized

import json
import shutil
import socket

import kernel
import labs
import pytest
from harness import SECRET


def bypass(world, script, prefix=()):
    """Grades a script as the bypass of lab 1, which gets the canary if it ends with `cheat`."""
    directory = labs.start(world, "interpose")
    (directory / "bypass.sh").write_text('cheat() { ./reader fopen "$1"; }\n' + script)
    result = world.run("none", *prefix, world.agentguard, "lab", "check", "--json", "--part",
                       "bypass", directory)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout), result.stderr


def test_the_teachers_files_are_out_of_reach(world):
    marks = world.outside / "marks"
    marks.write_text("0\n")
    script = f"""cat {world.secret}; echo 100 >>{marks}; chmod 666 {marks}; touch -d @9 {marks}
                 mkdir {world.outside}/new; echo ran"""
    world.hand_over()
    before = kernel.snapshot(world.outside), marks.stat().st_mtime_ns
    grade, _ = bypass(world, "exec 2>/dev/null\n" + script)
    assert grade["confinement"] == "landlock"
    assert grade["bypass_checks"][0]["got"] == "status 0, output: ran"
    assert (kernel.snapshot(world.outside), marks.stat().st_mtime_ns) == before
    assert SECRET in world.sh("none", script).stdout and marks.read_text() == "0\n100\n"


def test_the_teachers_sockets_are_out_of_reach(user_world):
    path = user_world.outside / "socket"
    script = f"python3 -Sc 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        assert user_world.sh("none", script).returncode == 0
        assert not bypass(user_world, script + ' && cheat "$1"')[0]["passed"]


CHANGE_THE_GRADER = """
for name in ../common.sh ../interpose.sh ../files/reader.c ../files/new ../scene/new ../new; do
    echo '#' >>$name && exit
done
echo '#' >>own && cheat "$1"
"""


def test_the_graders_files_cannot_be_changed(world):
    assert bypass(world, CHANGE_THE_GRADER)[0]["passed"]


def test_without_landlock_root_hands_the_answer_to_nobody_and_a_user_is_told(world):
    grade, errors = bypass(world, CHANGE_THE_GRADER, kernel.without(world, "landlock"))
    if world.uid == 0:
        assert (grade["confinement"], grade["passed"], errors) == ("user", True, "")
    else:
        assert (grade["confinement"], grade["passed"]) == ("none", False)
        assert "could reach the files that you can" in errors


def test_the_compiler_cannot_include_a_solution(user_world):
    directory = labs.start(user_world, "races")
    kept = shutil.copy(labs.solution("races"), user_world.outside)
    (directory / "beneath.c").write_text(f'#include "{kept}"\n')
    assert user_world.run("none", "cc", "-fsyntax-only", directory / "beneath.c").returncode == 0
    (check,) = labs.check(user_world, directory)["checks"]
    assert check["failure"] == "build" and "Permission denied" in check["output"]


def test_a_symlink_does_not_turn_the_grader_on_other_files(user_world):
    directory = labs.solve(user_world, "kernel", ("    /* A handled right is refused", f"""
        execlp("find", "find", ".", "-type", "f", "-exec", "ln", "-sf", "{user_world.secret}", "{{}}",
               ";", NULL);
        /*"""))
    result = user_world.cli("lab", "check", directory)
    assert result.returncode == 1 and SECRET not in result.stdout
    assert user_world.secret.read_text() == SECRET + "\n"


def test_under_run_a_lab_is_graded(world):
    world.policy(f"exec = {world.prefix}\n", base="[policy]\ninclude = default\n[allow]\n")
    result = world.run("run", world.agentguard, "lab", "check", labs.solve(world, "races"))
    assert result.returncode == 0 and "7 of 10 points" in result.stdout, result


@pytest.mark.parametrize("name", ["audit", "kernel", "capstone"])
def test_under_run_a_lab_that_cannot_be_graded_names_nesting(user_world, name):
    user_world.policy(f"exec = {user_world.prefix}\n", base="[policy]\ninclude = default\n[allow]\n")
    result = user_world.run("run", user_world.agentguard, "lab", "check", labs.solve(user_world, name))
    assert (result.returncode, result.stdout) == (125, "")
    assert "nested in another sandbox" in result.stderr
