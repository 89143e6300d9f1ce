"""Real agents do their work over TLS, with the lines that `init` writes, and never hold the key."""

import json

import pytest
from agents import ClaudeCode, Codex, GeminiCli
from conftest import prefix, user_world  # noqa: F401
from models import Exchange
from network import user_network  # noqa: F401
from sites import KEY, Authority
from test_real import Session

SEARCH = "env; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep -a _KEY= | sort -u"


class SessionOverTls(Session):
    def __init__(self, agent, network):
        self.heads, self.authority = [], Authority(network.world.root, agent.host)
        super().__init__(agent, network)
        self.model.converse = self.converse
        self.variable = next(name for name in agent.env if name.endswith("_KEY"))
        self.world.env = {name: value for name, value in self.world.env.items()
                          if not name.endswith("_BASE_URL")}
        self.world.env.update({self.variable: KEY, "SSL_CERT_FILE": str(self.authority.file)})
        self.world.cli("init", "--profile", agent.profile)
        written, = (self.world.home / ".config").rglob("*.ini")
        with self.world.policy_file.open("a") as policy:
            policy.writelines(line for line in written.open() if line.startswith("secret"))
        command = agent.command()
        agent.command = lambda: [str(word).replace(f"http://{agent.host}:443", f"https://{agent.host}")
                                 for word in command]

    def script(self):
        steps = super().script()
        return {**{name: steps[name] for name in ("edit", "test", "commit")},
                "search": self.agent.shell(SEARCH)}

    def converse(self, connection):
        with self.authority.context.wrap_socket(connection, True) as stream:
            self.heads.append(str(getattr(Exchange(stream, None, self.model), "headers", "")))


@pytest.mark.parametrize("agent", [Codex, GeminiCli, ClaudeCode], ids=lambda agent: agent.profile)
def test_the_agent_works_and_never_holds_its_key(user_network, agent):
    session = SessionOverTls(agent(), user_network)
    done = session.run("run")
    session.assert_work_done()
    assert any(KEY in head for head in session.heads)
    assert f"{session.variable}=sk-test-" in session.model.results["search"]
    assert KEY not in json.dumps(session.model.requests) + done.stdout + done.stderr
    assert session.world.run("none", "grep", "-rlF", KEY, session.world.root).stdout == ""
