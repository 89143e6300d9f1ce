"""The installed product, outside the checkout: a moved tree, the .deb, manuals and completion."""

# ctest labels: unsanitized

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest
from harness import BUILD, ORDINARY_ID, SECRET

# Whatever is installed goes to a layer in memory, which ends with the mount namespace.
OVERLAYS = """
set -e
mount -t tmpfs none "$1"
for directory in usr etc var; do
    mkdir "$1/$directory" "$1/$directory.work"
    mount -t overlay none "/$directory" \
        -o "lowerdir=/$directory,upperdir=$1/$directory,workdir=$1/$directory.work"
done
"""

AS_USER = f"setpriv --reuid {ORDINARY_ID} --regid {ORDINARY_ID} --clear-groups bash -c"

USE_INSTALLED = """
cat ../outside/secret | sed s/^/unguarded:/
LD_PRELOAD=libagentguard.so bash -c 'touch bare; cat ../outside/secret; env -i cat ../outside/secret'
agentguard run -- bash -c 'touch run; cat ../outside/secret'
agentguard probe --short >/dev/null && echo probe passed
man -w agentguard agentguard-policy
zsh -fc 'autoload compinit; compinit -u -D; echo zsh:$_comps[agentguard]'
"""


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


AGENTS = ["aider", "claude", "codex", "gemini", "opencode"]


def command_names(world):
    overview = world.cli("--help").stdout.split("Examples:\n")[0]
    return [name for name in re.findall(r"^  (\S+)", overview, re.MULTILINE) if name not in AGENTS]


def option_names(world, command):
    options = world.cli(command, "--help").stdout.split("Options:\n")[-1]
    return re.findall(r"^ +(?:-., )?(--\S+)", options, re.MULTILINE)


def use_after_installing(world, install, afterwards=""):
    """Installs as root on overlays of the system's directories, and uses it as an ordinary user."""
    need("man", "zsh")
    (layer := world.root / "layer").mkdir()

    def in_namespace(script):
        return subprocess.run(["unshare", "--mount", "--net", "sh", "-c", OVERLAYS + script, "sh", layer],
                              cwd=world.ws, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              env={**world.env, "PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                              check=False)

    if os.getuid() != 0 or in_namespace("").returncode:
        pytest.skip("installing on an overlay needs root, and a mount namespace")
    world.hand_over()
    result = in_namespace(f"{install}\n{AS_USER} {shlex.quote(USE_INSTALLED)}\n{afterwards}")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(SECRET) == result.stdout.count("unguarded:" + SECRET) == 1
    assert (world.ws / "bare").exists() and (world.ws / "run").exists()
    for sign in ("probe passed", "man1/agentguard.1", "man5/agentguard-policy.5", "zsh:_agentguard"):
        assert sign in result.stdout, result.stderr


def test_the_deb_installs_works_and_goes_away(user_world):
    need("dpkg-shlibdeps", "file")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", user_world.outside],
                   check=True, stdout=subprocess.DEVNULL)
    package = next(user_world.outside.glob("agentguard_*.deb"))
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    assert {"libc6", "libseccomp2", "libjson-c5"} <= set(re.split(r"[ ,\n]", depends))
    use_after_installing(user_world, f"dpkg --no-triggers -i {package}",
                         "dpkg --no-triggers -r agentguard; test ! -e /usr/lib/libagentguard.so")


def test_installing_in_usr_local_makes_the_bare_name_work(user_world):
    use_after_installing(user_world, f"cmake --install {shlex.quote(str(BUILD))} --prefix /usr/local")


@pytest.mark.parametrize("name", ["moved", "moved to a spacé"])
def test_a_moved_tree_works_in_every_layer(world, name):
    shutil.copytree(world.prefix, world.root / name)
    world.agentguard = world.root / name / "bin/agentguard"
    for layer in ("shim", "check", "run"):
        result = world.sh(layer, f"env -i cat {world.secret}; cat /proc/self/maps")
        assert SECRET not in result.stdout and "Permission denied" in result.stderr
        assert str(world.prefix) not in result.stdout
        assert layer == "run" or f"{name}/lib" in result.stdout


def read_manual(world, name):
    need("man")
    result = world.run("none", "man", "--warnings", "-M", world.prefix / "share/man", name)
    assert result.stderr == ""
    return result.stdout


def test_the_manual_has_every_command_and_option(user_world):
    names = command_names(user_world)
    commands = read_manual(user_world, "agentguard").split("\nCOMMANDS\n")[1]
    sections = dict(zip(*[iter(re.split(r"^   (\w+) \[OPTIONS\]", commands, flags=re.M)[1:])] * 2))
    assert list(sections) == names
    assert re.findall(r"^   (\w+) \[ARGS", commands, flags=re.M) == AGENTS
    for name in names:
        assert all(o in sections[name] for o in option_names(user_world, name) if o != "--help")


def test_the_policy_manual_has_every_profile_and_a_valid_example(user_world):
    manual = read_manual(user_world, "agentguard-policy")
    for line in user_world.cli("profiles").stdout.splitlines():
        assert re.search(rf"^ +{line.split()[0]}\s", manual, re.MULTILINE)
    example = manual.split("\nEXAMPLES\n")[1].split("agentguard lint")[0]
    assert user_world.cli("lint", user_world.policy(example, base="")).returncode == 0


def test_bash_offers_every_command_and_option(user_world):
    def offers(*words):
        script = ('. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); '
                  '_agentguard "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        file = user_world.prefix / "share/bash-completion/completions/agentguard"
        return user_world.run("none", "bash", "-c", script, file, user_world.agentguard,
                              *words).stdout.split()

    assert offers("") == [*AGENTS, *command_names(user_world), "--help", "--version"]
    for name in command_names(user_world):
        assert offers(name, "--") == option_names(user_world, name)


SHELLS = {
    "bash": (["bash", "--norc", "-i"], ". {share}/bash-completion/completions/agentguard"),
    "zsh": (["zsh", "-fi"], "fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD"),
}

TYPED = {
    "prof\t": "profiles",
    "openc\t": "opencode",
    "shim --works\t": "shim --workspace",
    "shim --profile pyt\t": "shim --profile python",
    "shim --profile=pyt\t": "shim --profile=python",
    "init -o some-f\t": "init -o some-file",
    "shim --quiet --log some-f\t": "shim --quiet --log some-file",
    "shim --log x -- sha512s\t": "shim --log x -- sha512sum",
    "why conn\t": "why connect",
    "profiles gem\t": "profiles gemini-cli",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(user_world, shell):
    need(shell)
    argv, setup = SHELLS[shell]
    (user_world.ws / "some-file").touch()
    keyboard, terminal = pty.openpty()
    process = user_world.start("none", *argv, stdin=terminal, stdout=terminal, stderr=terminal,
                               start_new_session=True,
                               env={"PATH": f"{user_world.prefix}/bin:/usr/bin:/bin", "TERM": "dumb",
                                    "PS1": "ready>"})

    def enter(line):
        shown = b""
        os.write(keyboard, line.encode() + b"; echo do''ne\n")
        while not re.search(rb"done\r\n.*ready>", shown, re.DOTALL):
            assert select.select([keyboard], [], [], 120)[0], shown
            shown += os.read(keyboard, 4096)

    try:
        enter("bindkey -e; " + setup.format(share=user_world.prefix / "share"))
        for typed in TYPED:
            enter(f"agentguard {typed} \x01echo >>lines \x05")  # Ctrl-A and Ctrl-E
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
    lines = (user_world.ws / "lines").read_text().splitlines()
    assert [line.removeprefix("agentguard ").rstrip("=") for line in lines] == list(TYPED.values())
