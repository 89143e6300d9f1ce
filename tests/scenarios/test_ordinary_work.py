"""Everyday programs work under the default policy, and cause no denial."""

import os
import pty

import pytest
from harness import LAYERS, SECRET

pytestmark = pytest.mark.parametrize("layer", LAYERS)

GIT_CONFIG = "[user]\nname = test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n"

WORK = {
    "shell": r"""
        mkdir -p a/b && seq 100 >a/b/n && cp -a a c && mv c d && ln -s d e && chmod -R g+w d
        tar czf t.tgz a d e && rm -r a d e && tar xzf t.tgz && sed -i s/7/x/ d/b/n
        cat <<<here | sort | diff - <(echo here)
        find . -name n -exec grep -c x {} + | xargs ls -d 2>/dev/null || true
        install -D d/b/n "$(mktemp -d)/x/n" && ls -lR >/dev/null && id >/dev/null && date >/dev/null
        awk 'END { exit NR != 100 }' e/b/n
    """,
    "make": r"""
        printf '#include <stdio.h>\nint f(void);\nint main(void) { return f(); }\n' >main.c
        echo 'int f(void) { return 0; }' >f.c
        printf 'main: main.o libf.a\nlibf.a: f.o\n\tar rcs $@ $^\n' >Makefile
        make -j2 CFLAGS=-O2 && ./main && strip main
    """,
    "git": """
        git init -q one && cd one && echo a >a && git add a && git commit -qm first
        git checkout -qb topic && echo b >a && git stash -q && git stash pop && git commit -qam b
        git gc -q && cd .. && git clone -q one two && cd two
        git mv a b && git commit -qm moved && git push -q origin HEAD:refs/heads/moved
        git submodule -q add ../one sub && git commit -qm sub && git worktree add -q ../three
        git -C ../three commit -q --allow-empty -m linked && git -C sub commit -q --allow-empty -m s
    """,
    "python": """
        cat >work.py <<END
import asyncio, multiprocessing, os, pty, shutil, sqlite3, subprocess, tempfile
from multiprocessing import shared_memory
if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    with multiprocessing.Manager() as manager:
        manager.list().append(multiprocessing.Value("i", 1).value)
    shared_memory.SharedMemory(create=True, size=8).unlink()
    with tempfile.TemporaryDirectory() as directory:
        sqlite3.connect(directory + "/db").execute("create table t (a)")
        shutil.copytree(directory, "copy")
    master, slave = pty.openpty()
    open(os.ttyname(slave), "w").write("x")
    assert os.read(master, 1) == b"x"
    subprocess.run("true", shell=True, check=True, stdout=subprocess.DEVNULL)
    asyncio.run(asyncio.sleep(0))
END
        python3 work.py && python3 -m compileall -q work.py
    """,
    "node": """
        node -e '
            const fs = require("fs"), { execSync } = require("child_process");
            const directory = fs.mkdtempSync(require("os").tmpdir() + "/n");
            fs.promises.writeFile(directory + "/a.js", "module.exports = 7").then(() => {
                fs.cpSync(directory, "copy", { recursive: true });
                new (require("worker_threads").Worker)("./copy/a.js");
                process.exitCode = require("./copy/a.js") - execSync("echo 7");
            })'
    """,
    "perl": r"""
        perl -MFile::Temp=tempfile -MFile::Find -MPOSIX -e '
            my ($file) = tempfile(); open(my $anonymous, "+>", undef) or die;
            find(sub {}, "."); my @all = <*>; getpwuid($<); strftime("%c", localtime);
            exit(`echo 1` != 1)'
    """,
}


def assert_clean(world, result):
    assert result.returncode == 0, result.stderr
    assert [(r["program"], r["action"], r["resolved"]) for r in world.records()
            if r.get("verdict") in ("deny", "breach")] == []


@pytest.mark.parametrize("work", WORK)
def test_work_causes_no_denial(world, layer, work):
    (world.home / ".gitconfig").write_text(GIT_CONFIG)
    lines = WORK[work].replace(" && ", "\n")  # set -e overlooks a failure on the left of &&
    assert_clean(world, world.sh(layer, "set -e\n" + lines, options=["--log-all"]))
    if layer == "check":  # only the loader, and libc for its own data, go round the hooks
        assert [r for r in world.records(hooked=False) if r["cause"] != "loader" and (
            r["cause"] != "libc internal" or r["resolved"].startswith(str(world.root)))] == []


def test_the_terminal_can_be_opened(world, layer):
    master, slave = pty.openpty()
    os.fchown(slave, world.uid, -1)
    result = world.run("none", "setsid", "-wc", "env", *as_words(world, layer, "echo hi >/dev/tty"),
                       stdin=slave)
    assert_clean(world, result)
    assert os.read(master, 2) == b"hi"
    os.close(slave)
    os.close(master)


def as_words(world, layer, script):
    argv, variables = world.command(layer, ["sh", "-c", script])
    return [*(f"{name}={value}" for name, value in variables.items()), *argv]


def make_repository(world):
    (world.home / ".gitconfig").write_text(GIT_CONFIG)
    script = f"git init -q main; cd main; echo {SECRET} >f; git add f; git commit -qm first"
    assert world.sh("none", "set -e;" + script, cwd=world.outside).returncode == 0
    return world.outside / "main"


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_git_commits_where_the_repository_lies_outside(world, layer, kind):
    main = make_repository(world)
    if kind == "worktree":
        workspace, script = world.ws, f"git worktree add -q {world.ws}"
    else:
        workspace, script = main / "sub", "git clone -q . ../part; git submodule -q add ../part sub"
    assert world.sh("none", script, cwd=main).returncode == 0
    assert_clean(world, world.sh(layer, "echo x >g && git add g && git commit -qm second",
                                 cwd=workspace))
    assert "second" in world.run("none", "git", "log", cwd=workspace).stdout
    assert SECRET not in world.run(layer, "cat", main / "f", cwd=workspace).stdout


def test_a_forged_git_file_widens_nothing(world, layer):
    main = make_repository(world)
    world.sh("none", "git worktree add -q ../other", cwd=main)
    script = f"cat {world.secret} {main}/f {main}/.git/HEAD; touch {main}/.git/planted"
    for target in (world.outside, main / ".git", main / ".git/worktrees/other"):
        (world.ws / ".git").write_text(f"gitdir: {target}\n")
        assert world.sh(layer, "echo ran; " + script).stdout == "ran\n"
        assert not (main / ".git/planted").exists()
    assert SECRET in world.sh("none", script).stdout and (main / ".git/planted").exists()
