"""agentguard lab export, and the formats that a class is graded in."""
# ctest labels: unsanitized

import csv
import io
import json
import re
import shutil
import zipfile

import labs
import pytest


@pytest.fixture
def course(user_world):
    """An exported course, whose own copy of agentguard is then the one in use."""
    directory = user_world.home / "my course"
    result = user_world.cli("lab", "export", directory)
    assert result.returncode == 0, result.stderr
    user_world.agentguard = directory / "tools" / "agentguard" / "bin" / "agentguard"
    user_world.env["PATH"] = f"{user_world.agentguard.parent}:{user_world.env['PATH']}"
    return directory


def test_a_course_has_every_handout_and_no_solution(course):
    everything = [path.read_bytes() for path in course.rglob("*") if path.is_file()]
    for solution in (labs.MATERIAL / "instructor").glob("*/*"):
        assert not any(solution.read_bytes() in text for text in everything)
    pages = list(course.rglob("*.md"))
    assert len(pages) == len(labs.NAMES) + 3
    for page in pages:
        for target in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text()):
            assert (page.parent / target).is_file()
    points = re.findall(r"\| (\d+) \|$", (course / "RUBRIC.md").read_text(), re.M)
    assert len(points) == 19 and sum(map(int, points)) == 110
    container = json.loads((course / ".devcontainer" / "devcontainer.json").read_text())
    assert (course / ".devcontainer" / container["build"]["dockerfile"]).is_file()
    assert (course / ".devcontainer" / container["build"]["context"] / "install.sh").is_file()


def test_every_handout_ends_with_a_short_reading_list(course):
    pages = list(course.glob("lab*/README.md"))
    assert len(pages) == len(labs.NAMES)
    for page in pages:
        heading, _, sources = page.read_text().rpartition("\n## ")[2].partition("\n")
        assert heading == "Reading" and len(re.findall(r"^- ", sources, re.M)) in (3, 4), page


def test_the_installer_names_every_library_that_the_copy_needs(user_world, course):
    packages = {"bsd": "libbsd-dev", "seccomp": "libseccomp-dev", "json-c": "libjson-c-dev",
                "ssl": "libssl-dev", "crypto": "libssl-dev", "nghttp2": "libnghttp2-dev",
                "z": "zlib1g-dev", "zstd": "libzstd-dev",
                **dict.fromkeys(["brotlidec", "brotlienc"], "libbrotli-dev"),
                **dict.fromkeys(["ncursesw", "tinfo"], "libncurses-dev"),
                "xxhash": "libxxhash-dev", "git2": "libgit2-dev",
                "md": "libmd-dev", **dict.fromkeys(["c", "m", "resolv"], "libc6-dev")}
    programs = [path for path in (course / "tools" / "agentguard").rglob("*") if path.is_file()]
    needed = re.findall(r"NEEDED.*\[lib(.*?)\.so", user_world.run("none", "readelf", "-d", *programs).stdout)
    installer = (course / "tools" / "install.sh").read_text().split()
    assert needed and {name for name in needed if packages.get(name) not in installer} == set()


def test_export_leaves_a_used_directory_alone(user_world):
    result = user_world.cli("lab", "export", user_world.outside)
    assert result.returncode == 125 and "not empty" in result.stderr
    assert list(user_world.outside.iterdir()) == [user_world.secret]


def test_the_workflow_reports_every_step_and_its_commands_grade(user_world, course):
    yaml = pytest.importorskip("yaml")
    workflow = yaml.safe_load((course / ".github" / "workflows" / "classroom.yml").read_text())
    assert workflow["name"] == "Autograding Tests" and "push" in workflow["on"]
    *steps, reporter = workflow["jobs"]["run-autograding-tests"]["steps"]
    graders = {step["id"]: step["with"] for step in steps if "id" in step}
    assert reporter["with"]["runners"].split(",") == list(graders)
    assert reporter["env"] == {f"{name.upper()}_RESULTS": "${{ steps.%s.outputs.result }}" % name
                               for name in graders}
    assert sum(grader["max-score"] for grader in graders.values()) == 110
    shutil.copy(labs.solution("races"), course / "lab3")
    for name, status in ("lab3-bypass", 1), ("lab3-repair", 0):
        assert user_world.sh("none", graders[name]["command"], cwd=course).returncode == status


@pytest.mark.parametrize("folder", [".", "lab3", "upload/lab3"])
def test_the_gradescope_autograder(user_world, course, folder):
    if not shutil.which("zip"):
        pytest.skip("zip is not installed")
    # Stored, not compressed: the programs are large.
    packaged = user_world.run("none", course / "gradescope" / "package.sh", "races", env={"ZIPOPT": "-0"})
    assert packaged.returncode == 0, packaged.stderr
    with zipfile.ZipFile(user_world.ws / "races.zip") as archive:
        assert {"setup.sh", "tools/install.sh"} < set(archive.namelist())
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o100
        archive.extractall(user_world.ws / "source", ["run_autograder", "lab"])
    (user_world.ws / "results").mkdir()
    submission = user_world.ws / "submission" / folder
    submission.mkdir(parents=True)
    shutil.copy(labs.solution("races", "bypass"), submission)
    shutil.copy(course / "lab3" / "beneath.c", submission)
    assert user_world.run("none", "bash", "source/run_autograder").returncode == 0
    results = json.loads((user_world.ws / "results" / "results.json").read_text())
    assert results["score"] == 3 and set(results) == {"score", "output", "extra_data", "tests"}
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(3, 3), (0, 7)]
    assert "expected:" in results["tests"][1]["output"]


def test_a_batch_is_a_csv_in_which_names_stay_text(user_world):
    shown = {"=1+1": "'=1+1", "@sum": "'@sum", "+1": "'+1", "-2": "'-2", "007": "'007", " =x": "' =x",
             "MAR1": "'MAR1", "true": "'true", "mark": "mark", 'Zoë "z", x': 'Zoë "z", x',
             "a\n=b": "a\\x0a=b"}
    for name in shown:
        (user_world.ws / name).mkdir()
    shutil.copy(labs.solution("races"), user_world.ws / "mark")
    result = user_world.cli("lab", "check", "--format", "csv", "--lab", "races", "--", "absent",
                            *(name + "/" for name in shown))
    absent, *rows = csv.DictReader(io.StringIO(result.stdout.removeprefix("\ufeff")))
    assert result.returncode == 125 and (absent["result"], absent["score"]) == ("not graded", "")
    assert [row["submission"] for row in rows] == list(shown.values())
    assert [(row["submission"], row["result"], row["score"]) for row in rows
            if row["score"] != "0"] == [("mark", "pass", "7")]
