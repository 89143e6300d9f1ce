"""An agent's day of git: signed commits and a push over SSH, with a key that it cannot read."""

import pytest
from conftest import prefix, user_world  # noqa: F401
from network import PUBLIC
from newcomer import need, person, write_files  # noqa: F401

HOST = "git.example.com"

DAY = """
git fetch -q && git switch -q --track origin/review && git switch -q main
git switch -qc draft && git branch -m topic
echo new >feature && git add -A && git commit -qm feature
echo more >>feature && git stash -q && git pull -q --rebase origin review && git stash pop -q
git commit -qa --amend --no-edit && git merge -q --no-edit main
git worktree add -q side -b side && git -C side commit -q --allow-empty -m side
git worktree remove side && git tag -m first v1 && git reset -q --hard
git remote add mirror "$(git remote get-url origin)"
git push -q -u origin topic v1 && git gc -q && git status --short
"""


@pytest.fixture(params=["id_ed25519", "work"])
def key(request, person):
    """A clone from an SSH server, and an agent that holds the key. Returns the key's path."""
    need("dropbear", "ssh", "ssh-agent")
    outside, key = person.world.outside, person.home / ".ssh" / request.param
    person.network.resolver.names[HOST] = [PUBLIC[0]]
    write_files(person.home, {".ssh/config": f"Host {HOST}\nIdentityFile {key}\n"})
    person.outside(f"""
        chmod 700 ~ ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f {key}
        cp {key}.pub ~/.ssh/authorized_keys; dropbearkey -t ed25519 -f {outside}/host
        echo {HOST} $(dropbearkey -y -f {outside}/host | grep ^ssh-) >~/.ssh/known_hosts""")
    person.serve((PUBLIC[0], 22), "/usr/sbin/dropbear", "-FEs", "-r", outside / "host",
                 "-p", f"{PUBLIC[0]}:22", "-P", outside / "pid")
    start_agent(person, key, "first")
    person.outside(f"""
        git init -q --bare {outside}/shop.git; git init -q {outside}/colleague
        (cd {outside}/colleague; mkdir .vscode; echo 1 >.vscode/settings.json; echo .env >.gitignore
         git add -A; git commit -qm first; git switch -qc review; echo 2 >.vscode/settings.json
         git commit -qam second; git push -q ../shop.git main review)
        git clone -q {HOST}:{outside}/shop.git .; echo KEY=1 >.env
        git config --global gpg.format ssh; git config --global commit.gpgSign true
        git config --global user.signingKey {key}.pub""")
    return key


def start_agent(person, key, login):
    person.env["SSH_AUTH_SOCK"] = path = str(person.world.root / "tmp" / f"agent.{login}")
    person.serve(path, "ssh-agent", "-D", "-a", path)
    person.outside(f"ssh-add -q {key}")


def test_a_day_of_git(person, key):
    person.init("git", "ssh-client")
    person.is_stopped_until_allowed("git commit -q --allow-empty -m signed")
    assert f"{HOST}:22" in person.is_stopped_until_allowed("git fetch")
    assert person.works(DAY) == ""
    pushed = person.outside(f"cd {person.world.outside}/shop.git; git cat-file commit topic; "
                            "git show topic:feature topic:.vscode/settings.json")
    assert "SSH SIGNATURE" in pushed and pushed.endswith("new\nmore\n2\n")
    assert person.outside("git rev-parse --abbrev-ref @{upstream}") == "origin/topic\n"
    start_agent(person, key, "second")
    person.works("git commit -q --allow-empty -m tomorrow && git push -q")
    person.check_the_rest_is_closed(key, person.home / ".ssh/authorized_keys", person.ws / ".env")


def test_without_an_agent_the_denied_key_says_what_to_do(person, key):
    del person.env["SSH_AUTH_SOCK"]
    person.init("ssh-client")
    person.outside(f"agentguard allow connect {HOST}:22")
    result = person.attempt("git fetch")
    assert result.returncode != 0 and "agentguard allow profile ssh-agent" in result.stderr
