"""The person's own endpoint gets its key, the command does not, and no run chooses the endpoint."""

import json

import pytest
from network import network, user_network  # noqa: F401
from sites import API, KEY, OTHER, authority, web  # noqa: F401
from test_agent_command import link, write

URL = f"https://{API}/v1"
CLAUDE, CODEX, OPENCODE = ".claude/settings.json", ".codex/config.toml", ".config/opencode/opencode.json"
IN_SETTINGS = json.dumps({"env": {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_AUTH_TOKEN": KEY}})
PROVIDER = f'[model_providers.own]\nbase_url = "{URL}"\n'


def provider(name, **options):
    return json.dumps({"provider": {name: {"options": options}}})


# The profile, the person's variables and file, and where the agent takes its key: $NAME, or the file.
WAYS = [
    ("claude-code", {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_AUTH_TOKEN": KEY}, None, "", "ANTHROPIC_AUTH_TOKEN"),
    ("claude-code", {}, CLAUDE, IN_SETTINGS, None),
    ("claude-code", {"ANTHROPIC_API_KEY": KEY}, CLAUDE, json.dumps({"env": {"ANTHROPIC_BASE_URL": URL}}),
     "ANTHROPIC_API_KEY"),
    ("claude-code", {}, ".claude.json",
     json.dumps({"mcpServers": {"a": {"url": URL, "headers": {"Authorization": f"Bearer {KEY}"}}}}), None),
    ("codex", {"OPENAI_BASE_URL": f"https://user:word@{API}:443?a", "OPENAI_API_KEY": KEY}, None, "", "OPENAI_API_KEY"),
    ("codex", {"OWN_KEY": KEY}, CODEX, PROVIDER + 'env_key = "OWN_KEY"', "OWN_KEY"),
    ("codex", {}, CODEX, PROVIDER + f'experimental_bearer_token = "{KEY}" # {KEY}', None),
    ("gemini-cli", {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY}, None, "", "GEMINI_API_KEY"),
    ("gemini-cli", {}, ".gemini/.env", f'# mine\nexport GEMINI_API_KEY="{KEY}"\nGOOGLE_GEMINI_BASE_URL = {URL} # a', None),
    ("opencode", {"OWN_KEY": KEY, "OWN_URL": URL}, OPENCODE,
     provider("own", baseURL="{env:OWN_URL}", apiKey="{env:OWN_KEY}"), "OWN_KEY"),
    ("opencode", {}, OPENCODE, provider("anthropic", baseURL=URL, apiKey=KEY), None),
    ("claude-code", {}, ".claude.json",
     json.dumps({"mcpServers": {"a": {"url": URL, "headers": {"authorization": f"Bearer {KEY}"}}}}), None),
    ("claude-code", {"ANTHROPIC_BASE_URL": URL}, CLAUDE,
     json.dumps({"env": {"ANTHROPIC_CUSTOM_HEADERS": f"X-Team: a\nx-own-api-key: Bearer {KEY}\nX-B: c"}}), None),
    ("codex", {}, ".codex/work.config.toml", PROVIDER + f'http_headers = {{X-API-Key = "{KEY}"}}', None),
    ("codex", {"OWN_KEY": KEY}, CODEX, PROVIDER + 'env_http_headers = {api-key = "OWN_KEY"}', "OWN_KEY"),
    ("gemini-cli", {"GOOGLE_GEMINI_BASE_URL": URL}, ".gemini/.env", f"GOOGLE_API_KEY={KEY}", None),
]


def call(world, profile, name, variable=None, **keywords):
    key = f"${variable}" if variable else f"$(grep -o 'sk-test-[[:alnum:]]*' ~/{name} | head -1)"
    script = (f'curl -sS -H "Authorization: Bearer {key}" https://{API}/ https://{OTHER}/; '
              f"env; cat {world.home}/{name}; grep -Rs sk-test ~")
    return world.sh("run", script, options=["--profile", profile], **keywords)


@pytest.mark.parametrize("profile, env, name, text, variable", WAYS, ids=range(len(WAYS)))
def test_the_endpoint_gets_the_key_and_the_command_does_not(web, profile, env, name, text, variable):
    web.allow("")
    if name:
        write(web.world.home / name, text)
    result = call(web.world, profile, name, variable, env=env)
    assert [(head["Host"], head["Authorization"]) for _, _, head in web.site.requests] == [(API, f"Bearer {KEY}")]
    assert KEY not in result.stdout + result.stderr + web.world.log.read_text()
    assert "looks like a key" not in result.stderr
    assert web.world.run("none", "grep", "-rlF", KEY, web.world.home / ".local").stdout == ""


@pytest.mark.parametrize("path", ["~/.config/opencode/own.key", "own.key"])
def test_a_key_in_a_file_of_its_own_is_a_stand_in(web, path):
    web.allow("")
    write(web.world.home / ".config/opencode/own.key", KEY + "\n")
    write(web.world.home / OPENCODE, provider("own", baseURL=URL, apiKey=f"{{file:{path}}}"))
    seen = call(web.world, "opencode", OPENCODE).stdout
    assert [head["Authorization"] for _, _, head in web.site.requests] == [f"Bearer {KEY}"] and KEY not in seen


def test_no_key_comes_from_a_file_that_a_run_can_replace(web):
    web.allow("")
    planted = web.world.ws / "own.key"
    link(planted, write(web.world.outside / "own.key", KEY))
    write(web.world.home / OPENCODE, provider("own", baseURL=URL, apiKey=f"{{file:{planted}}}"))
    call(web.world, "opencode", OPENCODE)
    assert [head["Authorization"].strip() for _, _, head in web.site.requests] == ["Bearer"]


@pytest.mark.parametrize("profile, top, given, others", [
    ("claude-code", ".claude", "skills/s/.env.example",
     "settings.local.json settings-other.json skills/s/.env plugins/a/b/.env.local"),
    ("codex", ".codex", "skills/s/SKILL.md", "config.old.toml skills/s/.env"),
    ("gemini-cli", ".gemini", "extensions/a/GEMINI.md", "extensions/a/.env"),
    ("opencode", ".config/opencode", "plugins/a.js", "opencode.json.bak own.key a-accounts.json skills/s/.env")])
def test_files_that_the_agent_does_not_load_are_closed(user_world, profile, top, given, others):
    write(user_world.home / top / given, "given\n")
    for name in others.split():
        write(user_world.home / top / name, KEY)
    script = f"for top in ~ {user_world.home}; do cd $top/{top} && cat {given} {others}; done"
    assert user_world.sh("none", script).stdout.count(KEY) == 2 * len(others.split())
    seen = user_world.sh("run", script, options=["--profile", profile]).stdout
    assert seen.startswith("given\n") and KEY not in seen


def test_a_key_in_a_comment_is_not_copied(user_world):
    write(user_world.home / OPENCODE, f'{{\n// "apiKey": "{KEY}"\n"model": "a"}}')
    assert json.loads(user_world.sh("run", f"cat ~/{OPENCODE}", options=["--profile", "opencode"]).stdout) == {"model": "a"}


def test_keys_that_must_stay_real_are_named_in_one_line(user_world):
    servers = {"a": {"command": "a", "args": ["-y", "--api-key", "first-word", "Authorization: Bearer ${A}"],
                     "env": {"A_TOKEN": "second-word", "B_TOKEN": "${B_TOKEN}", "MAX_TOKENS": "100000000",
                             "A_CREDENTIALS": "/etc/a.json", "MODE": "development"}},
               "b": {"url": f"{URL}?apiKey=third-word", "headers": {"X-Key": KEY, "X-Team": "developers"}}}
    path = write(user_world.home / ".claude.json", json.dumps({"userID": "0a1b" * 16, "mcpServers": servers}))
    result = user_world.sh("run", "cat ~/.claude.json", options=["--profile", "claude-code"])
    [line] = [line for line in result.stderr.splitlines() if "looks like a key" in line]
    assert f"{path}, at /mcpServers/a/args/2, /mcpServers/a/env/A_TOKEN, /mcpServers/b/url;" in line
    assert result.stdout.count("-word") == 3 and "-word" not in result.stderr and KEY not in result.stdout


def test_a_key_that_was_approved_by_its_end_stays_approved(user_world):
    write(user_world.home / ".claude.json", json.dumps({"approved": [KEY[-20:]]}))
    stand_in, copy = user_world.sh("run", "echo $ANTHROPIC_API_KEY; cat ~/.claude.json", env={"ANTHROPIC_API_KEY": KEY},
                                   options=["--profile", "claude-code"]).stdout.split("\n", 1)
    assert stand_in != KEY and json.loads(copy) == {"approved": [stand_in[-20:]]}


def test_a_dotenv_gives_a_provider_its_key_and_keeps_its_other_values(web):
    web.allow("")
    others = 'A="two\nlines # $B"\nC=\'$D\'\n'
    write(web.world.home / CODEX, PROVIDER + 'env_key = "OWN_KEY"')
    write(web.world.home / ".codex/.env", f"{others}OWN_KEY={KEY}\n")
    seen = call(web.world, "codex", ".codex/.env").stdout
    assert [head["Authorization"] for _, _, head in web.site.requests] == [f"Bearer {KEY}"] and KEY not in seen
    assert web.world.sh("run", "cat ~/.codex/.env", options=["--profile", "codex"]).stdout.startswith(others)


def test_a_linked_file_is_closed_and_a_key_command_is_left_out(user_world):
    target = write(user_world.home / "dotfiles/settings.json", json.dumps({"apiKeyHelper": f"echo {KEY}", "model": "mine"}))
    link(user_world.home / CLAUDE, target)
    result = user_world.sh("run", f"cat ~/{CLAUDE} {target}", options=["--profile", "claude-code"])
    assert json.loads(result.stdout)["model"] == "mine" and KEY not in result.stdout + result.stderr
    assert "secret = ANTHROPIC_API_KEY for api.anthropic.com:443 from COMMAND" in result.stderr


def test_a_key_without_a_url_is_left_out(user_world):
    write(user_world.home / OPENCODE, provider("unknown", apiKey=KEY))
    result = user_world.sh("run", f"cat ~/{OPENCODE}", options=["--profile", "opencode"])
    assert json.loads(result.stdout) == json.loads(provider("unknown", apiKey="")) and "no URL" in result.stderr


@pytest.mark.parametrize("place", ["copy", "workspace", "link in the workspace", "another project", "real home"])
def test_no_endpoint_comes_from_a_file_that_a_run_can_write(web, place):
    world = web.world
    web.allow("[policy]\nhome = real\n" if place == "real home" else "")
    if place == "copy":
        planted = world.sh("run", f"cat >~/{CLAUDE}", options=["--profile", "claude-code"], input=IN_SETTINGS)
        assert planted.returncode == 0
    elif place == "real home":
        write(world.home / CLAUDE, IN_SETTINGS)
    elif place == "link in the workspace":
        link(world.ws / "settings.json", write(world.outside / "settings.json", IN_SETTINGS))
        link(world.home / CLAUDE, world.ws / "settings.json")
    else:
        top = world.ws if place == "workspace" else world.outside
        link(world.home / CLAUDE, write(top / "settings.json", IN_SETTINGS))
        assert world.run("run", "true", options=["--workspace", top, "--profile", "default"]).returncode == 0
    result = call(world, "claude-code", CLAUDE, "ANTHROPIC_API_KEY", env={"ANTHROPIC_API_KEY": KEY})
    assert "ANTHROPIC_API_KEY=sk-test-" in result.stdout and not web.site.requests
