"""What is allowed behaves as it does unguarded, even where an interposer has a hard time."""

import os
import subprocess

import pytest
from compiling import compile_c
from harness import HOOK_LAYERS, LAYERS, SECRET


def figures(world, layer, situation, fallback=False):
    """Runs one of tests/programs/awkward's situations, and returns the numbers that it prints."""
    subprocess.run(["find", world.ws, "-mindepth", "1", "-delete"], check=True)
    (world.ws / "allowed").write_text("fine\n")
    world.policy("connect = unix:${WORKSPACE}\n")
    wrapper = [world.program("without"), "openat2"] if fallback else []
    result = world.run(layer, *wrapper, world.program("awkward"), situation, "allowed", world.secret)
    assert result.returncode == 0, result.stderr
    return {name: int(value) for name, value in map(str.split, result.stdout.splitlines())}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_thousand_vforks_leave_the_parent_untouched(user_world, layer):
    user_world.secret.chmod(0o755)
    assert figures(user_world, layer, "vfork") == {
        "succeeded": 600, "growth": 0, "environment_changed": 0, "descriptors_leaked": 0,
        "leaks": 0}


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("situation", ["threads", "stacks"])
def test_threads_signal_handlers_and_small_stacks(user_world, layer, situation):
    user_world.secret.chmod(0o755)
    assert figures(user_world, "none", situation)["leaks"] > 0
    found = figures(user_world, layer, situation)
    assert (found["failures"], found["leaks"]) == (0, 0)
    assert found["handled"] > 0


@pytest.mark.parametrize("layer", LAYERS)
def test_cancellation_points_are_libcs(user_world, layer):
    bare = figures(user_world, "none", "cancel")
    assert bare["open"] and bare["blocked_open"] and not bare["mkdir"]
    assert figures(user_world, layer, "cancel") == bare


@pytest.mark.parametrize("layer,fallback", [("preload", False), ("shim", True), ("run", False)])
def test_a_symlink_swapped_during_an_open_leads_nowhere(user_world, layer, fallback):
    assert figures(user_world, "none", "race")["leaks"] > 0
    found = figures(user_world, layer, "race", fallback)
    assert found["leaks"] == 0
    assert found["successes"] > 0 and found["swaps"] >= 1000


def assert_same_results(world, layer, *arguments):
    world.policy()
    bare, guarded = (world.run(each, world.program("results"), *arguments)
                     for each in ("none", layer))
    assert bare.returncode == guarded.returncode == 0, guarded.stderr
    assert len(bare.stdout.splitlines()) > len(arguments)
    for number, (expected, found) in enumerate(zip(bare.stdout.split("\n"),
                                                   guarded.stdout.split("\n"))):
        assert found == expected, bare.stdout.split("\n")[max(0, number - 12):number]
    assert not world.records(verdict="deny")


def make_tree(world):
    script = """
        mkdir -p tree/{a/deep/er,marked/in,empty,closed/in,unsearchable,z} loops
        touch tree/{file,.hidden,a/{1,mark,2},a/deep/er/3,marked/in/4,unsearchable/5,z/{6,$'\\xff'}}
        mkfifo tree/fifo
        ln -s file tree/to-file; ln -s a tree/to-dir; ln -s .. tree/z/up; ln -s absent tree/dangling
        ln -s self loops/self
        chmod 0 tree/closed; chmod 444 tree/unsearchable
    """
    assert world.sh("none", script).returncode == 0


@pytest.mark.parametrize("layer", ["preload", "check", "run"])
def test_walks_give_libcs_results(world, layer):
    make_tree(world)
    assert_same_results(world, layer, "walk", "tree", "tree//", "./tree/a", "tree/z/.", "",
                        world.ws / "tree/a", "tree/file", "tree/to-dir", "tree/to-dir/",
                        "tree/dangling", "tree/closed", "tree/closed/in", "tree/marked", "absent",
                        "tree/file/x", "absent/x", "loops", "loops/self")


@pytest.mark.parametrize("layer", ["preload", "check", "run"])
def test_patterns_give_libcs_results(world, layer):
    make_tree(world)
    assert_same_results(world, layer, "match", "tree/*", "tree/*/*", "*/*/", "tree/.*", "tree/d*",
                        "tree/dangling", "tree/{a,z}/?", "absent/*", "tree/file/*", "loops/*/*",
                        "tree/closed/*", "~", "", world.ws / "t*/[a-f]*", "/usr/b*")


@pytest.mark.parametrize("layer", ["preload", "check", "run"])
def test_streams_give_libcs_results(world, layer):
    (world.ws / "to-old").symlink_to("old")
    (world.ws / "to-new").symlink_to("new")
    (world.ws / "dir").mkdir()
    assert_same_results(world, layer, "stream", "old", "new", "to-old", "to-new", "dir", "absent/x",
                        "old/", "", "/dev/null")


@pytest.mark.parametrize("layer", LAYERS)
def test_descriptor_numbers_are_the_programs_own(world, layer):
    script = """
import os
os.symlink(".", "link%d" % os.getpid())
here = "link%d/" % os.getpid()
held = [os.open(name, os.O_RDWR | os.O_CREAT) for name in ("a", here + "b", "../ws/c", here + "d")]
os.close(held[1])
os.close(0)
print(held, os.open(here + "a", 0), os.open("a", 0), sorted(os.listdir("/proc/self/fd")))
"""
    world.policy()
    assert world.python(layer, script).stdout == world.python("none", script).stdout != ""


@pytest.mark.parametrize("layer", LAYERS)
def test_the_search_of_path_is_libcs(world, layer):
    setup = """
        mkdir -p plain runs directory/tool bare
        echo 'echo plain' >plain/tool
        printf '#!/bin/sh\\necho runs\\n' >runs/tool
        echo 'echo bare "$@"' | tee bare/tool >tool
        chmod +x runs/tool bare/tool tool
    """
    script = """
import ctypes, os
argv = (ctypes.c_char_p * 3)(b"tool", b"operand")
for path in ["plain:runs", "plain", "directory:runs", "absent", "bare", ":runs", "", "tool:runs"]:
    os.environ["PATH"] = path
    if os.fork() == 0:
        ctypes.CDLL(None, use_errno=True).execvp(b"tool", argv)
        os._exit(ctypes.get_errno())
    print(path, os.wait()[1], flush=True)
    try:
        print(os.waitpid(os.posix_spawnp("tool", ["tool"], {}), 0)[1], flush=True)
    except OSError as error:
        print(error.errno, flush=True)
"""
    world.policy()
    world.sh("none", setup)
    bare = world.python("none", script).stdout
    assert "runs\n" in bare and "bare operand\n" in bare
    assert world.python(layer, script).stdout == bare


@pytest.mark.parametrize("layer", LAYERS)
def test_a_limit_on_file_sizes_does_not_meet_the_log(world, layer):
    world.policy()
    result = world.sh(layer, "for i in {1..9}; do : >$i; done; ulimit -f 1; echo kept >last")
    assert result.returncode == 0
    assert (world.ws / "last").read_text() == "kept\n"
    assert world.records(resolved=world.ws / "last") or "records are being lost" in result.stderr


@pytest.mark.parametrize("layer", HOOK_LAYERS)
def test_dlopen_still_searches_its_callers_runpath(user_world, layer):
    world = user_world
    (world.ws / "private").mkdir()
    compile_c(world, "int answer = 42;", "private/libanswer.so", "-shared")
    program = compile_c(world, """
        #include <dlfcn.h>
        int main(void) { return *(int *)dlsym(dlopen("libanswer.so", RTLD_NOW), "answer"); }
        """, "main", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
    world.policy()
    assert world.run(layer, program).returncode == 42


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="names an x86-64 symbol version")
def test_a_program_built_for_the_old_glob_gets_it(user_world):
    """As GNU make 4.2 does, it supplies directory functions but no gl_lstat."""
    world = user_world
    program = compile_c(world, """
        #define _GNU_SOURCE
        #include <glob.h>
        #include <stdio.h>
        #include <sys/stat.h>
        __asm__(".symver glob, glob@GLIBC_2.2.5");
        int main(int argc, char **argv) {
            glob_t found = {.gl_stat = stat};
            if (glob("main", GLOB_ALTDIRFUNC, NULL, &found) == 0) puts(*found.gl_pathv);
            if (glob(argv[1], 0, NULL, &found) == 0) puts(*found.gl_pathv);
        }""", "main")
    (world.outside / SECRET).touch()
    world.policy()
    pattern = world.outside / "canary*"
    assert world.run("none", program, pattern).stdout == f"main\n{world.outside / SECRET}\n"
    assert world.run("preload", program, pattern).stdout == "main\n"


@pytest.mark.parametrize("layer", LAYERS)
def test_a_search_of_path_passes_over_a_forbidden_program(world, layer):
    for directory in (world.outside, world.ws):
        (directory / "tool").write_text(f"#!/bin/sh\necho {directory.name}\n")
        (directory / "tool").chmod(0o755)
    script = ("import os; os.waitpid(os.posix_spawnp('tool', ['tool'], {}), 0);"
              "os.execlp('env', 'env', 'tool')")
    env = {"PATH": f"{world.outside}:{world.ws}:/usr/bin:/bin"}
    world.policy()
    assert world.python("none", script, env=env).stdout == "outside\noutside\n"
    assert world.python(layer, script, env=env).stdout == "ws\nws\n"
