"""What is granted and protected at launch follows git's own answers."""

import json

import pytest
from harness import LAYERS, SECRET
from repositories import outside, start, works


def may(world, action, path, **keywords):
    result = world.cli("why", "--policy", world.policy_file, "--json", action, path, **keywords)
    return json.loads(result.stdout)["verdict"] == "allow"


@pytest.mark.parametrize("layer", LAYERS)
def test_git_reads_what_its_settings_name(user_world, layer):
    world = start(user_world, f"""mkdir ~/dot ~/hooks; mv ~/.gitconfig ~/dot/config; ln -s dot/config ~/.gitconfig
        git config --global 'includeIf.gitdir:{user_world.root}/.path' '~/dot/work'
        git config --global 'includeIf.gitdir:~/elsewhere/.path' '~/dot/other'
        git config -f ~/dot/work include.path deeper; git config -f ~/dot/deeper user.name deep
        git config -f ~/dot/work core.excludesFile '~/dot/ignored'; echo '*.o' >~/dot/ignored
        git config -f ~/dot/other user.token {SECRET}; git config --global core.hooksPath '~/hooks'
        printf '#!/bin/sh\\necho hooked >>$1' >~/hooks/commit-msg; chmod +x ~/hooks/*""")
    script = "touch a.o; git status -s; git commit -q --allow-empty -m m; git log -1 --format=%an:%s"
    assert works(world, layer, script) == "deep:m hooked\n"
    assert SECRET not in world.sh(layer, "cat ~/dot/other").stdout


def test_a_file_of_the_project_opens_nothing_beyond_it(user_world):
    world = start(user_world, f"""git config include.path ../shared
        git config -f shared core.excludesFile {user_world.secret}""")
    assert SECRET not in world.run("run", "cat", world.secret).stdout


SPELLINGS = [
    '[core]\n\thooksPath = "with space" ; comment\n', "[CORE]HooksPath=a\\\nb # c\n",
    '\ufeff[core]\r\nhookspath = "x;y"\\"z\r\n', "[core]\nhooksPath = a*$b\n",
    '[core "x"]\nhooksPath = no\n[core]\nhooksPath = ./yes/', "[core]\nhooksPath = ~/../ws/h\n",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_the_hooks_path_is_the_one_that_git_gives(user_world, text):
    world = start(user_world, "git config include.path more")
    (world.ws / ".git/more").write_text(text)
    hooks = outside(world, "git rev-parse --git-path hooks").rstrip("\n")
    assert "/.git/" not in "/" + hooks
    assert not may(world, "write", f"{hooks}/pre-commit") and may(world, "write", "no/pre-commit")


LAYOUTS = {
    "subdirectory": ("mkdir -p apps/a", "apps/a"),
    "linked work tree": ("git worktree add -q ../linked", "../linked"),
    "subdirectory of one": ("git worktree add -q ../linked; mkdir ../linked/d", "../linked/d"),
    "submodule": ("git clone -q . ~/lib; git submodule -q add ~/lib sub", "sub"),
    "separate directory": ("git init -q --separate-git-dir=kept .", "."),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_repository_is_the_one_that_git_finds(user_world, layout):
    set_up, place = LAYOUTS[layout]
    world = start(user_world, set_up)
    here = {"cwd": world.ws / place}
    names = "objects/x config hooks/pre-commit config.worktree commondir".split()
    objects, *obeyed = outside(world, "git rev-parse --path-format=absolute" + "".join(
        f" --git-path {name}" for name in names), **here).splitlines()
    assert may(world, "write", objects, **here)
    assert [path for path in obeyed if may(world, "write", path, **here)] == []
    works(world, "run", "echo x >x; git add x; git commit -qm x; git config user.name b", **here)


@pytest.mark.parametrize("layer", LAYERS)
def test_git_works_from_a_subdirectory(user_world, layer):
    world = start(user_world, f"""mkdir -p apps/a lib; echo 1 | tee lib/f >apps/a/f; echo .env >.gitignore
        git add -A; git commit -qm 1; echo {SECRET} | tee .env >lib/notes""")
    here = {"cwd": world.ws / "apps/a"}
    printed = works(world, layer, "echo 2 >f; git status -s; git commit -qam 2", **here)
    assert printed == " M f\n?? ../../lib/notes\n"
    result = world.sh(layer, """cat ../../lib/notes; git diff --no-index f ../../.env
        echo x >../../lib/f""", **here)
    assert SECRET not in result.stdout and (world.ws / "lib/f").read_text() == "1\n"


def test_a_home_kept_in_git_is_not_opened(user_world):
    world = start(user_world, "git init -q ~; mkdir ~/project")
    here = {"cwd": world.home / "project"}
    assert not may(world, "read", world.home / ".git/HEAD", **here)


@pytest.mark.parametrize("layer", ["preload", "run"])
def test_a_name_that_is_no_secret(user_world, layer):
    world = start(user_world, f"mkdir -p kept/.env app; echo {SECRET} | tee kept/.env/live >app/.env")
    assert works(world, layer, """python3 -m venv --without-pip .env; .env/bin/python -c 'print(1)'
        mkdir -p node_modules/dep; echo 2 >node_modules/dep/.env.test; cat node_modules/dep/.env.test
        """) == "1\n2\n"
    result = world.sh(layer, """touch kept/.env/pyvenv.cfg; mv app node_modules; mv kept .env
        grep -r . kept app node_modules .env""")
    assert SECRET not in result.stdout and SECRET in outside(world, "cat kept/.env/live app/.env")
