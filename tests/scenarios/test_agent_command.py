"""`agentguard AGENT`, with small scripts in the agents' places."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import SECRET

KEY = "sk-test-0123456789abcdefghijklmnopqrstuvwxyzABCD"
# Runs its last argument, since a profile may put others before it.
OBEYS = '#!/bin/sh\nfor last; do :; done\neval "$last"\n'


def write(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def put_on_path(world, directory):
    world.env["PATH"] = f"{directory}:{world.env['PATH']}"


def install(world, name="claude", text=OBEYS):
    put_on_path(world, world.outside / "bin")
    return write(world.outside / "bin" / name, text)


def policies(world):
    return list(world.home.glob(".config/agentguard/projects/*.ini"))


def test_a_new_project_is_bound_once_and_the_agent_is_confined(world):
    agent = install(world)
    work = f"echo edited >file; cat {world.secret}; exit 7"
    assert SECRET in world.run("none", agent, work).stdout
    (world.ws / "file").unlink()
    first, second = world.cli("claude", work), world.cli("claude", work)
    policy, = policies(world)
    assert f"init wrote and bound {policy}" in first.stderr.splitlines()[0]
    assert "init wrote" not in second.stderr
    assert (first.returncode, first.stdout) == (7, "") and (world.ws / "file").exists()
    assert world.cli("why", "connect", "api.anthropic.com:443").returncode == 1


def test_a_workspace_that_is_wider_than_the_repository_is_named(user_world):
    world = user_world
    install(world)
    assert f"{world.ws} had no policy" in world.cli("claude", "true").stderr
    world.sh("none", "git init -q one")
    assert f"workspace is all of {world.ws};" in world.cli("claude", "true", cwd=world.ws / "one").stderr
    assert world.cli("init", cwd=world.ws / "one").returncode == 0
    assert "workspace is" not in world.cli("claude", "true", cwd=world.ws / "one").stderr


def test_a_sign_in_that_the_run_can_read_is_named(user_world):
    install(user_world, "codex")
    write(user_world.ws / "state/auth.json", f'{{"tokens": {{"refresh_token": "{SECRET}"}}}}')
    result = user_world.cli("codex", "cat state/auth.json", env={"CODEX_HOME": str(user_world.ws / "state")})
    assert SECRET in result.stdout and "can read the tokens" in result.stderr


def test_the_policy_that_held_before_still_restricts(user_world):
    install(user_world)
    write(user_world.ws / "notes", SECRET)
    write(user_world.ws / "open", "open")
    write(user_world.home / ".config/agentguard/policy.ini",
          "[policy]\ninclude = default\n[deny]\nread = notes\n")
    assert user_world.cli("claude", "cat notes open").stdout == "open"
    assert policies(user_world)


def test_no_policy_of_the_persons_is_replaced_and_the_home_is_not_bound(user_world):
    install(user_world)
    assert user_world.cli("claude", "echo ran", cwd=user_world.home).stdout == "ran\n"
    assert not policies(user_world)
    other = write(user_world.home / ".config/agentguard/projects/ws.ini", "; mine\n")
    assert user_world.cli("claude", "echo ran").stdout == "ran\n"
    assert other.read_text() == "; mine\n" and len(policies(user_world)) == 2


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_every_argument_goes_to_the_agent(user_world, name):
    install(user_world, name, "#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    assert user_world.cli("init").returncode == 0
    words = ["--help", "resume", "-q", "", "a b", "--", "--policy"]
    given = user_world.cli(name, *words).stdout.splitlines()
    assert given[-len(words):] == words
    assert name != "codex" or "--no-daemon" in given


def npm_package(modules, needs=None):
    """A package whose program is run by `interp`, and reads a file of its own."""
    package = modules / "@vendor/agent"
    write(package / "package.json", json.dumps({"dependencies": {"dep": "1"}}))
    write((needs or package / "node_modules") / "dep/data", "started\n")
    data = (needs or package / "node_modules") / "dep/data"
    return write(package / "bin/cli.js", f"#!/usr/bin/env -S interp -e\ncat {data}\ncat {modules}/other/file\n")


def interpreter(directory):
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copy("/bin/sh", directory / "interp")


def by_npm(world, prefix, on_path):
    link(prefix / "bin/claude", npm_package(prefix / "lib/node_modules"))
    write(prefix / "lib/node_modules/other/file", SECRET)
    interpreter(world.outside / "runtime")
    put_on_path(world, world.outside / "runtime")
    if on_path:
        put_on_path(world, prefix / "bin")
    else:
        write(world.home / ".npmrc", f"prefix={prefix}\n")


def by_nvm(world):
    for version in "v9.0.0", "v22.1.0":
        prefix = world.home / ".nvm/versions/node" / version
        link(prefix / "bin/claude", npm_package(prefix / "lib/node_modules"))
    interpreter(prefix / "bin")


def by_bun(world):
    modules = world.home / ".bun/install/global/node_modules"
    link(world.home / ".bun/bin/claude", npm_package(modules, modules))
    interpreter(world.home / ".bun/bin")


def by_pnpm(world):
    top = world.home / ".local/share/pnpm"
    npm_package(top / "global/5/node_modules")
    interpreter(world.outside / "runtime")
    put_on_path(world, world.outside / "runtime")
    write(top / "claude", '#!/bin/sh\nbasedir=$(dirname "$0")\n'
          '  exec interp  "$basedir/global/5/node_modules/@vendor/agent/bin/cli.js" "$@"\n')


def by_shim(world):
    top = world.home / ".volta"
    write(top / "tools/image/claude", "#!/bin/sh\necho started\n")
    write(top / "bin/volta-shim", '#!/bin/sh\n"$HOME/.volta/tools/image/${0##*/}"\n')
    link(top / "bin/claude", "volta-shim")


def natively(world):
    link(world.home / ".local/bin/claude",
         write(world.home / ".local/share/claude/versions/1.0", "#!/bin/sh\necho started\n"))


def locally(world):
    program = write(world.home / ".claude/local/node_modules/a/cli", "#!/bin/sh\necho started\n")
    write(world.home / ".claude/local/claude", f'#!/bin/bash\nexec "{program}" "$@"\n')


def by_homebrew(world):
    top = world.home / ".linuxbrew"
    data = write(top / "Cellar/library/1/data", "started\n")
    write(top / "var/file", SECRET)
    link(top / "bin/claude",
         write(top / "Cellar/agent/1/bin/claude", f"#!/bin/sh\ncat {data} {top}/var/file\n"))


INSTALLERS = {
    "npm": lambda world: by_npm(world, world.outside / "prefix", True),
    "npm, not on PATH": lambda world: by_npm(world, world.home / "packages", False),
    "nvm": by_nvm, "bun": by_bun, "pnpm": by_pnpm, "shim": by_shim, "native": natively,
    "local": locally, "homebrew": by_homebrew}


@pytest.mark.parametrize("installer", INSTALLERS)
def test_the_agent_is_found_and_gets_no_more_than_it_needs(user_world, installer):
    assert user_world.cli("init").returncode == 0
    INSTALLERS[installer](user_world)
    result = user_world.cli("claude")
    assert result.stdout == "started\n", result.stderr


def test_a_missing_agent_is_named_and_binds_nothing(user_world):
    write(user_world.home / ".config/agentguard/profiles/mine.ini", "[agent]\ncommand = no-such-agent\n")
    result = user_world.cli("no-such-agent")
    assert result.returncode == 127 and "no-such-agent is not installed" in result.stderr
    assert not policies(user_world)


@pytest.mark.parametrize("planted", ["claude", "interp"])
@pytest.mark.parametrize("entry", ["bin", "{ws}/bin", "{outside}/link", "{outside}/writable"])
def test_a_program_that_a_run_could_plant_is_passed_over(user_world, planted, entry):
    world = user_world
    agent = install(world, text="#!/usr/bin/env interp\necho installed\n")
    interpreter(agent.parent)
    for directory in world.ws / "bin", world.outside / "writable":
        write(directory / planted, "#!/bin/sh\necho planted\n")
    link(world.outside / "link", world.ws / "bin")
    put_on_path(world, entry.format(ws=world.ws, outside=world.outside))
    world.env["AGENTGUARD_POLICY"] = str(world.policy(f"write = {world.outside}/writable\n"))
    assert world.sh("none", "claude").stdout == "planted\n"
    assert world.cli("claude").stdout == "installed\n"


def test_a_person_can_add_an_agent_and_a_repository_cannot(user_world):
    world = user_world
    write(world.outside / "place/mine", '#!/bin/sh\necho "$@" "$MINE"\n')
    profile = (f"[agent]\ncommand = mine\nsearch = {world.outside}/place\nargument = first one\n"
               "[policy]\nset = MINE=set\n")
    write(world.ws / ".agentguard.ini", profile)
    assert "unknown command 'mine'" in world.cli("mine").stderr
    write(world.home / ".config/agentguard/profiles/my-agent.ini", profile)
    assert world.cli("mine", "second").stdout == "first one second set\n"
    assert "\n  mine " in world.cli("--help").stdout
    assert world.cli("profiles", "my-agent").stdout == profile
    assert world.cli("allow", "profile", "my-agent").returncode == 0
    assert world.sh("run", "echo $MINE").stdout == "set\n"


def test_denials_wait_for_the_summary_but_a_child_is_told(user_world):
    install(user_world)
    master, terminal = pty.openpty()
    work = f"stty raw; cat {user_world.secret} 2>told; ls {user_world.outside}/bin 2>/dev/null; echo END"
    agent = user_world.start("none", user_world.agentguard, "claude", work, stdin=terminal,
                             stdout=terminal, stderr=terminal)
    os.close(terminal)
    screen = subprocess.run(["cat"], stdin=master, capture_output=True, text=True).stdout
    os.close(master)
    during, after = screen.split("END")
    during = re.sub(r"\x1b\]9;[ -~]*\x1b\\", "", during)  # the notification, which draws nothing
    assert agent.wait() == 0 and str(user_world.secret) not in during and "denied" not in during
    assert str(user_world.secret) in after
    assert "agentguard: denied" in (user_world.ws / "told").read_text()


def test_a_process_listers_refusals_are_only_logged(user_world):
    with user_world.start("none", "cat", stdin=subprocess.PIPE) as outsider:
        look = f"cat /proc/{outsider.pid}/maps"
        assert "a process outside" in user_world.sh("run", look).stderr
        user_world.policy("[programs]\nprocess-lister = cat\n")
        user_world.log.unlink()
        assert "a process outside" not in user_world.sh("run", look).stderr
    assert user_world.records(event="refusal", reason="access to a process outside")


def key_seen(world, layer, *options, **env):
    return world.sh(layer, "echo $ANTHROPIC_API_KEY", env={"ANTHROPIC_API_KEY": KEY, **env},
                    options=["--profile", "claude-code", *options])


def test_the_profile_hides_the_key_where_there_is_a_gateway(user_world):
    seen = key_seen(user_world, "run").stdout
    assert seen.startswith("sk-test-") and KEY not in seen
    assert [key_seen(user_world, layer).stdout for layer in ("shim", "check")] == [KEY + "\n"] * 2
    assert key_seen(user_world, "run", ANTHROPIC_API_KEY="none").stdout == "none\n"


def test_a_policys_own_lines_about_the_key_still_hold(user_world):
    user_world.policy("secret = ANTHROPIC_API_KEY for api.anthropic.com:443\n")
    seen = key_seen(user_world, "run").stdout
    assert seen.startswith("sk-test-") and KEY not in seen
    assert key_seen(user_world, "shim").stdout == "\n"
    user_world.policy("[deny]\nenv = ANTHROPIC_*\n")
    assert key_seen(user_world, "run").stdout == "\n"


def test_a_key_for_plain_http_is_passed_with_a_word(user_world):
    result = key_seen(user_world, "run", ANTHROPIC_BASE_URL="http://localhost:4000/v1")
    assert result.stdout == KEY + "\n" and "can read ANTHROPIC_API_KEY" in result.stderr


@pytest.mark.parametrize("url", ["example.test", "https://*:443", "https://a b/", "https://a:x"])
def test_a_bad_endpoint_is_named_and_opens_nothing(user_world, url):
    result = key_seen(user_world, "run", ANTHROPIC_BASE_URL=url)
    assert result.returncode == 0 and "ANTHROPIC_BASE_URL is no endpoint" in result.stderr
