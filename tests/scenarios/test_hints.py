"""What a denial tells the person and the agent. A hint is judged by following it."""

import json
import shlex
import shutil
import subprocess

import pytest
from harness import SECRET
from network import user_network  # noqa: F401 (a fixture)

DEFAULT = "[policy]\ninclude = default\n[allow]\n"


def summary_of(world, *argv, layer="run", **keywords):
    result = world.run(layer, *argv, options=["--json"], **keywords)
    return json.loads(result.stderr.splitlines()[-1])


def follow(world, denial):
    result = world.cli(*shlex.split(denial["command"])[1:])
    assert result.returncode == 0, result.stderr


def lines_of(denial):
    return [part["line"] for part in denial["remedy"]]


def test_the_printed_command_ends_the_denial(world):
    world.policy(base=DEFAULT)
    (world.home / "my notes").write_text("hello\n")
    first = world.run("run", "cat", world.home / "my notes")
    assert "to allow: [allow] read = ~/my notes\n" in first.stderr and not first.stdout
    follow(world, {"command": first.stderr.partition("with: ")[2].splitlines()[0]})
    assert world.run("run", "cat", world.home / "my notes").stdout == "hello\n"


def test_a_directory_is_offered_for_listing_and_never_whole(user_world):
    world = user_world
    world.policy(base=DEFAULT)
    [denial] = summary_of(world, "ls", "/var")["denials"]
    assert lines_of(denial) == ["list = /var"]
    follow(world, denial)
    assert "tmp" in world.run("run", "ls", "/var").stdout.split()
    assert SECRET not in world.run("run", "cat", world.secret).stdout


def test_a_bare_repository_is_offered_whole(user_world):
    world = user_world
    world.policy(base=DEFAULT)
    world.sh("none", "git init -q --bare ~/remote.git; git init -q;"
                     "git -c user.name=t -c user.email=t@example.test commit -qm one --allow-empty")
    push = ["git", "push", "-q", world.home / "remote.git", "HEAD:refs/heads/pushed"]
    for action in ("read", "write"):
        denial = summary_of(world, *push)["denials"][0]
        assert lines_of(denial) == [f"{action} = ~/remote.git"]
        follow(world, denial)
    assert world.run("run", *push).returncode == 0


def test_a_made_up_name_is_offered_as_a_pattern(user_world):
    world = user_world
    world.policy(base=DEFAULT)
    argv = ["sh", "-c", f"echo x > {world.outside}/job-$$$$.tmp"]
    [denial] = summary_of(world, *argv)["denials"]
    follow(world, denial)
    assert world.run("run", *argv).returncode == 0
    assert world.sh("run", f"echo x > {world.outside}/other").returncode != 0


def test_no_pid_is_offered(user_world):
    world = user_world
    world.policy("[deny]\nread = /proc/*/lim*\n")
    [denial] = summary_of(world, "cat", "/proc/self/limits")["denials"]
    assert lines_of(denial) == ["read = !/proc/*/limits"]
    follow(world, denial)
    assert "Max open files" in world.run("run", "cat", "/proc/self/limits").stdout


@pytest.mark.parametrize("name", [".ssh/id_ed25519", ".aws/credentials", "id_rsa"])
def test_no_secret_is_offered(user_world, name):
    world = user_world
    key = world.home / name
    key.parent.mkdir(exist_ok=True)
    key.write_text(SECRET)
    stderr = world.run("run", "cat", key).stderr
    assert "note: " in stderr and "read = " not in stderr.partition("to allow:")[2]


def test_a_hidden_file_in_the_workspace_is_offered_blank(user_world):
    world = user_world
    world.policy(base=DEFAULT)
    (world.ws / ".env").write_text(SECRET)
    [denial] = summary_of(world, "cat", ".env")["denials"]
    assert lines_of(denial) == ["blank = ${WORKSPACE}/.env"]
    follow(world, denial)
    result = world.run("run", "cat", ".env")
    assert result.returncode == 0 and SECRET not in result.stdout and "denied" not in result.stderr


def test_a_line_for_every_project_does_not_open_them_all(user_world):
    world = user_world
    other = world.root / "other"
    other.mkdir()
    for directory in world.ws, other:
        (directory / ".env").write_text(SECRET)
    assert world.cli("allow", "read", ".env").returncode == 0
    assert SECRET in world.run("run", "cat", ".env").stdout
    assert SECRET not in world.run("run", "cat", ".env", cwd=other).stdout


def test_no_port_is_opened_to_the_whole_network(user_network):
    world = user_network.world
    world.policy(base=DEFAULT)
    script = "import socket; s = socket.socket(); s.bind(('0.0.0.0', 5173)); print(*s.getsockname())"
    [denial] = summary_of(world, "python3", "-c", script)["denials"]
    assert lines_of(denial) == ["listen = localhost:5173"]
    follow(world, denial)
    assert world.python("run", script).stdout == "127.0.0.1 5173\n"


@pytest.mark.parametrize("layer, program", [("run", "sh"), ("check", "busybox")])
def test_the_profile_is_named_once(user_world, layer, program):
    world = user_world
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    world.policy("[policy]\nhome = real\n", base=DEFAULT)
    (world.home / ".cache/go-build").mkdir(parents=True)
    argv = [program, *["sh"] * (program != "sh"), "-c",
            "for n in a b c; do echo >~/.cache/go-build/$n; done"]
    stderr = world.run(layer, *argv).stderr
    assert stderr.count("[policy] include = go") == 1
    assert layer == "check" or "2 more that the go profile" in stderr
    follow(world, {"command": stderr.partition("with: ")[2].splitlines()[0]})
    assert world.run(layer, *argv).returncode == 0


@pytest.mark.parametrize("layer", ["preload", "shim", "check", "run"])
def test_an_expected_denial_is_logged_and_not_shown(user_world, layer):
    world = user_world
    world.policy(f"[deny]\nquiet = {world.outside}\n")
    result = world.run(layer, "cat", world.secret)
    assert SECRET not in result.stdout and "denied read" not in result.stderr
    assert [r["quiet"] for r in world.records(resolved=world.secret, verdict="deny")] == [True]
    (world.home / "other").touch()
    assert "denied read" in world.run(layer, "cat", world.home / "other").stderr


@pytest.mark.parametrize("layer", ["shim", "run"])
@pytest.mark.parametrize("explain", [True, False])
def test_the_reason_reaches_the_process_that_was_denied(world, layer, explain):
    world.policy("[policy]\nexplain = process\n" * explain)
    script = f"for i in 1 2; do cat {world.secret} 2>&1 | cat; done"
    heard = world.sh(layer, script).stdout
    assert heard.count("agentguard: denied read") == 2 and SECRET not in heard
    assert heard.count("trying again") == 2 * (explain or layer == "run")
    assert ("agentguard allow" in heard) == (layer == "run")


@pytest.mark.parametrize("layer", ["shim", "check", "run"])
def test_a_dropped_variable_is_named(user_world, layer):
    env = {"SSH_AUTH_SOCK": "/nowhere", "MY_SETTING": SECRET}
    fine, failed = (user_world.run(layer, program, env=env).stderr for program in ("true", "false"))
    for stderr in fine, failed:
        assert "not passed on: MY_SETTING, SSH_AUTH_SOCK;" in stderr and SECRET not in stderr


@pytest.mark.parametrize("layer", ["shim", "run"])
def test_a_program_that_may_not_run_is_named_even_with_quiet(user_world, layer):
    world = user_world
    shutil.copy("/bin/false", world.home / "true")
    result = world.run(layer, world.home / "true", options=["-q"])
    assert result.returncode == 126 and "the policy denies exec" in result.stderr
    result = world.run(layer, "true", options=["-q"], env={"PATH": f"{world.home}:/usr/bin"})
    assert result.returncode == 0 and "/usr/bin/true runs in its place" in result.stderr


def test_a_loader_that_may_not_run_is_named(user_world):
    world = user_world
    world.policy(f"read = {world.outside}\n")
    listing = subprocess.run(["ldd", "/bin/true"], capture_output=True, text=True).stdout
    loader = shutil.copy(next(word for word in listing.split() if "/ld-" in word), world.outside)
    subprocess.run(["gcc", "-xc", "-", f"-Wl,--dynamic-linker={loader}", "-o", world.ws / "own"],
                   input="int main(void) { return 0; }", text=True, check=True)
    assert world.run("none", "./own").returncode == 0
    [denial] = summary_of(world, "./own")["denials"]
    follow(world, denial)
    assert denial["resolved"] == loader and world.run("run", "./own").returncode == 0


def test_a_new_device_is_explained(world):
    result = world.run("run", "mknod", "disk", "b", "8", "0")
    assert "refused a new device file" in result.stderr and not (world.ws / "disk").exists()


def test_libseccomp_draws_no_false_alarm(user_world):
    source = "#include <seccomp.h>\nint main(void) { return !!seccomp_load(seccomp_init(SCMP_ACT_ALLOW)); }"
    subprocess.run(["gcc", "-xc", "-", "-o", user_world.ws / "filtered", "-lseccomp"], input=source,
                   text=True, check=True)
    result = user_world.run("run", "./filtered")
    assert result.returncode == 0 and "refused" not in result.stderr


@pytest.mark.parametrize("section, size", [(".note.go.buildid", 0), (".bun", 33 << 20)])
def test_a_runtime_that_goes_round_libc_is_announced(user_world, section, size):
    world = user_world
    note = r'.section %s,\"a\",%%note; .balign 4; .long 4, 4, 4; .ascii \"%s\\0\\0abcd\"; .text'
    source = 'asm("%s"); int main(void) { return 0; }' % (note % (section, "No" if size else "Go"))
    subprocess.run(["gcc", "-xc", "-", "-o", world.ws / "tool"], input=source, text=True, check=True)
    with open(world.ws / "tool", "ab") as program:
        program.truncate(max(size, program.tell()))
    assert "tool is out of the hooks' reach" in world.sh("preload", "./tool; true").stderr
    assert "reach" not in world.sh("preload", "/bin/true; true").stderr


def test_shim_answers_in_json(user_world):
    assert summary_of(user_world, "true", layer="shim")["log"] == str(user_world.log)
