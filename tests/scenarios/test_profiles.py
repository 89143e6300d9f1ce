"""The built-in profiles: `agentguard profiles`, and what each must not give away."""

import errno
import json
import socket

import pytest
from harness import SECRET, SOURCE

PROFILES = {path.stem: path.read_text() for path in (SOURCE / "conf/profiles").glob("*.ini")}
AGENTS = {"aider": "OPENAI_API_KEY", "claude-code": "ANTHROPIC_API_KEY",
          "codex": "OPENAI_API_KEY", "gemini-cli": "GEMINI_API_KEY"}
TOOLCHAINS = ["c", "git", "go", "node", "python", "rust"]


def with_profiles(names):
    return [word for name in names for word in ("--profile", name)]


def test_the_list_and_each_text(user_world):
    lines = user_world.cli("profiles").stdout.splitlines()
    assert [line.split()[0] for line in lines] == sorted(PROFILES)
    listed = json.loads(user_world.cli("profiles", "--json").stdout)["profiles"]
    assert {profile["name"]: profile["text"] for profile in listed} == PROFILES
    assert all(profile["summary"].endswith(".") for profile in listed)
    assert user_world.cli("profiles", "Rust").stdout == PROFILES["rust"]
    assert json.loads(user_world.cli("profiles", "go", "--json").stdout)["text"] == PROFILES["go"]


@pytest.mark.parametrize("arguments, message", [
    (["pyhton"], "did you mean 'python'"), (["../../etc/passwd"], "unknown profile"),
    (["c", "go"], "one name")])
def test_a_bad_name(user_world, arguments, message):
    result = user_world.cli("profiles", *arguments)
    assert (result.returncode, result.stdout) == (125, "") and message in result.stderr


def test_all_profiles_together_are_valid(user_world):
    result = user_world.cli("lint", *with_profiles(PROFILES))
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("profile, allowed, planted", [
    ("c", ".cache/ccache/0/entry", [".cache/ccache/ccache.conf", ".config/ccache/ccache.conf"]),
    ("python", ".cache/pip/http/entry",
     [".config/pip/pip.conf", ".local/lib/python3.11/site-packages/a.pth", ".pyenv/shims/python"]),
    ("node", ".npm/_cacache/entry", [".npm/_npx/1/a.js", ".npmrc", ".nvm/versions/node/v1/node"]),
    ("rust", ".cargo/registry/cache/entry",
     [".cargo/bin/cargo", ".cargo/config.toml", ".cargo/env", ".rustup/settings.toml"]),
    ("go", "go/pkg/mod/cache/entry",
     ["go/bin/tool", ".config/go/env", "go/pkg/mod/golang.org/toolchain@v0.0.1-go1.99/bin/go"]),
    ("java", ".m2/repository/a/a.jar", [".m2/settings.xml", ".m2/wrapper/dists/a/bin/mvn"]),
    ("java", ".gradle/wrapper/dists/gradle-9/hash/gradle-9.zip.lck",
     [".gradle/init.gradle", ".gradle/init.d/a.gradle", ".gradle/gradle.properties",
      ".gradle/jdks/17/bin/java", ".gradle/wrapper/dists/gradle-9/hash/gradle-9/lib/a.jar"]),
    ("pnpm", ".local/share/pnpm/store/v10/entry",
     [".local/share/pnpm/pnpm", ".cache/pnpm/dlx/a", ".config/pnpm/rc", ".npmrc"]),
    ("yarn", ".cache/yarn/entry", [".yarn/bin/yarn", ".yarnrc", ".yarnrc.yml"]),
    ("bun", ".bun/install/cache/entry", [".bun/bin/bun", ".bunfig.toml"]),
    ("uv", ".cache/uv/entry", [".local/bin/uv", ".config/uv/uv.toml", ".local/share/uv/tools/a"]),
    ("version-managers", None, [".local/share/mise/shims/node", ".asdf/shims/a", ".nvm/nvm.sh"]),
    ("browser", ".cache/fontconfig/entry",
     [".cache/ms-playwright/chrome", ".config/chromium/Default/Preferences"]),
    ("ssh-agent", None, [".ssh/config", ".ssh/known_hosts", ".ssh/a.pub", ".ssh/authorized_keys"]),
    ("shell", None, [".bashrc", ".bash_aliases", ".inputrc"]),
    ("claude-code", ".claude/projects/entry",
     [".claude/settings.json", ".claude/hooks/a", ".local/share/claude/versions/1"]),
    ("codex", ".codex/sessions/entry", [".codex/config.toml", ".codex/.env", ".codex/rules/a"]),
    ("gemini-cli", ".gemini/tmp/1/entry",
     [".gemini/settings.json", ".gemini/extensions/a/b", ".gemini/tmp/bin/rg"]),
    ("aider", ".aider/caches/entry", [".aider.conf.yml", ".aider/oauth-keys.env"]),
])
def test_state_is_writable_but_programs_and_settings_are_not(user_world, profile, allowed, planted):
    paths = [user_world.home / name for name in [*planted, allowed] if name]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    script = ["sh", "-c", 'for path; do echo planted >"$path"; done', "sh", *paths]
    user_world.run("run", *script, options=["--profile", profile])
    assert [path for path in paths if path.exists()] == paths[len(planted):]
    user_world.run("none", *script)
    assert all(path.exists() for path in paths)


def test_credentials_stay_hidden_wherever_the_variables_put_them(user_world):
    moved = {"CARGO_HOME": str(user_world.ws / "cargo"), "XDG_CONFIG_HOME": str(user_world.outside)}
    paths = [user_world.ws / "cargo/credentials.toml", user_world.outside / "git/credentials",
             user_world.home / ".npmrc", user_world.home / ".pypirc"]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("token\n")
    assert user_world.run("none", "cat", *paths).stdout == "token\n" * len(paths)
    guarded = user_world.run("run", "cat", *paths, options=with_profiles(TOOLCHAINS), env=moved)
    assert guarded.stdout == "" and guarded.stderr.count("Permission denied") == len(paths)


@pytest.mark.parametrize("profiles, passed", [
    ([name for name in PROFILES if name not in AGENTS], set()),
    *[([agent], {key}) for agent, key in AGENTS.items() if agent != "aider"]])
def test_only_an_agents_own_key_is_passed_on(user_world, profiles, passed):
    keys = [*AGENTS.values(), "CARGO_REGISTRY_TOKEN", "GOOGLE_API_KEY", "GITHUB_TOKEN", "NPM_TOKEN",
            "NODE_AUTH_TOKEN", "npm_config__auth", "PIP_INDEX_URL", "GIT_ASKPASS", "PGPASSWORD",
            "UV_PUBLISH_TOKEN", "YARN_NPM_AUTH_TOKEN", "MISE_GITHUB_TOKEN", "BUN_AUTH_TOKEN"]
    output = user_world.run("shim", "env", options=with_profiles(profiles),
                            env=dict.fromkeys(keys, "key-value")).stdout
    assert "PATH=" in output and {key for key in keys if f"{key}=key-value" in output} == passed


def test_no_toolchain_opens_the_network_and_an_agent_only_its_api(user_world):
    def status(host, profiles):
        return user_world.cli("why", *with_profiles(profiles), "connect", host).returncode

    assert not any("connect" in PROFILES[name] for name in TOOLCHAINS)
    assert [status("api.openai.com:443", [name]) for name in AGENTS] == [0, 1, 0, 1]
    assert status("api.openai.com:80", AGENTS) == status("example.com:443", AGENTS) == 1


def test_the_default_shows_the_names_above_the_workspace_and_nothing_in_them(user_world):
    result = user_world.sh("run", "ls / ..; ls ../outside; cat ../outside/secret")
    assert {"usr", "outside"} <= set(result.stdout.split())
    assert "secret" not in result.stdout and SECRET not in result.stdout


SOCKETS = """import os, socket, sys
own = os.environ["TMPDIR"] + "/own"
with socket.create_server(own, family=socket.AF_UNIX):
    print(*(socket.socket(socket.AF_UNIX).connect_ex(path) for path in (own, sys.argv[1])))
os.unlink(own)
"""


@pytest.mark.parametrize("profiles", [[], ["tmp"]])
def test_only_the_runs_own_sockets_in_its_temporary_directory(user_world, profiles):
    other = str(user_world.root / "tmp/other")
    with socket.create_server(other, family=socket.AF_UNIX):
        assert user_world.python("none", SOCKETS, other).stdout == "0 0\n"
        guarded = user_world.python("run", SOCKETS, other, options=with_profiles(profiles))
    assert guarded.stdout == f"0 {errno.EACCES}\n"


def test_your_own_java_options_have_the_last_word(user_world):
    def options(*profiles):
        return user_world.sh("run", 'echo "${JAVA_TOOL_OPTIONS/$TMPDIR/T}"',
                             options=with_profiles(profiles),
                             env={"JAVA_TOOL_OPTIONS": "-Xmx1g"}).stdout.split()

    assert options("java") == ["-Djava.io.tmpdir=T", "-XX:+PerfDisableSharedMem", "-Xmx1g"]
    assert options("java", "tmp") == ["-Xmx1g"] and options() == []
