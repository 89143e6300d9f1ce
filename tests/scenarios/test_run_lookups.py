"""Real clients and their own resolvers, with no hook to help, against the test's own servers."""

import os
import shutil
import socket
import subprocess

import pytest
from kernel import Out, Result, address, each_kernel, raw, unhooked_python, without
from network import (GREETING, PRIVATE, PUBLIC, RESOLVER, RESOLVER6, Resolver,  # noqa: F401
                     encode_name, network, user_network)
from raw_cases import every_send, sends, stream

LISTED, OTHER = "listed.example.com", "other.example.com"

MUSL_CLIENT = r"""
#include <netdb.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    if (getaddrinfo(argv[1], "80", &hints, &found)) return 1;
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    return connect(fd, found->ai_addr, found->ai_addrlen) != 0;
}
"""
GO_CLIENT = """
package main
import ("net"; "os")
func main() { if _, err := net.Dial("tcp", os.Args[1]+":80"); err != nil { os.Exit(1) } }
"""
NODE_RESOLVER = ("require('dns').resolve4('HOST', (error, found) => "
                 "error || require('net').connect(80, found[0]).end().resume())")

CLIENTS = {
    "curl": ["curl", "-s", "http://HOST/"],
    "git": ["git", "ls-remote", "http://HOST/repository"],
    "python3": ["python3", "-BSc", "import socket; socket.create_connection(('HOST', 80))"],
    "node": ["node", "-e", "require('http').get('http://HOST/', answer => answer.resume())"],
    "node-c-ares": ["node", "-e", NODE_RESOLVER],
    "ssh": ["ssh", "-F", "none", "-o", "BatchMode=yes", "-p", "80", "HOST"],
    "psql": ["psql", "-w", "-h", "HOST", "-p", "80"],
    "musl-gcc": ["./client", "HOST"],
    "go": ["./client", "HOST"],
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Builds a static client with the named compiler, once."""
    directory = tmp_path_factory.mktemp("clients")
    (directory / "client.c").write_text(MUSL_CLIENT)
    (directory / "client.go").write_text(GO_CLIENT)
    commands = {"musl-gcc": ["musl-gcc", "-static", "-o", "musl-gcc", "client.c"],
                "go": ["go", "build", "-o", "go", "client.go"]}

    def build(compiler):
        if not (directory / compiler).exists():
            subprocess.run(commands[compiler], cwd=directory, check=True,
                           env={**os.environ, "CGO_ENABLED": "0", "GOPROXY": "off"})
        return directory / compiler
    return build


def prepare(net, built, client):
    """Returns a function that points the client at a host, and the two hosts' servers."""
    own = CLIENTS[client][0] == "./client"
    needed = client if own else CLIENTS[client][0]
    if not shutil.which(needed, path=net.world.env["PATH"]):
        pytest.skip(f"{needed} is not installed")
    if own:
        shutil.copy(built(client), net.world.ws / "client")
    net.resolver.names = {LISTED: [PUBLIC[0]], OTHER: [PUBLIC[1]]}
    net.world.policy(f"connect = {LISTED}:80\nread = /etc/postgresql-common\n")

    def visit(layer, host, **keywords):
        command = [word.replace("HOST", host) for word in CLIENTS[client]]
        return net.world.run(layer, *without(net.world, "preload"), *command, **keywords)
    return visit, net.serve(PUBLIC[0], 80), net.serve(PUBLIC[1], 80)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_reaches_only_the_listed_name(user_network, built, client):
    net = user_network
    visit, listed, other = prepare(net, built, client)
    result = visit("run", LISTED)
    assert listed.arrivals, result.stderr
    visit("run", OTHER)
    visit("run", PUBLIC[1])
    assert not other.arrivals and set(net.resolver.queries) == {LISTED}
    assert net.world.records(verdict="deny", call="dns", resolved=OTHER)
    assert net.world.records(verdict="allow", host=LISTED, resolved=f"{PUBLIC[0]}:80")
    visit("none", OTHER)
    assert other.arrivals and OTHER in net.resolver.queries


@each_kernel
def test_names_work_on_every_kernel_without_proxy_variables(network, built, options):
    visit, _, other = prepare(network, built, "curl")
    assert visit("run", LISTED, options=options).stdout == GREETING
    assert visit("run", OTHER, options=options).stdout == "" and not other.arrivals
    assert "proxy=" not in network.world.run("run", "env", options=options).stdout.lower()


@pytest.mark.parametrize("client", ["musl-gcc", "python3"])
def test_check_follows_names_and_reports_the_unlisted(user_network, built, client):
    world = user_network.world
    visit, listed, other = prepare(user_network, built, client)
    assert visit("check", LISTED).returncode == 0 and listed.arrivals
    assert world.records(verdict="allow", host=LISTED, resolved=f"{PUBLIC[0]}:80")
    assert visit("check", OTHER).returncode == 99 and other.arrivals
    assert {r["resolved"] for r in world.records(verdict="breach")} == {OTHER, f"{PUBLIC[1]}:80"}


@pytest.mark.parametrize("internal", [PRIVATE, "127.0.0.1", "::1", f"::ffff:{PRIVATE}"])
def test_a_public_name_for_an_internal_address_needs_its_own_rule(user_network, built, internal):
    net, plain = user_network, internal.removeprefix("::ffff:")
    visit, *_ = prepare(net, built, "python3")
    net.resolver.names[LISTED] = [internal]
    server = net.serve(plain, 80)
    assert "needs an address rule" in visit("run", LISTED).stderr and not server.arrivals
    net.world.policy(f"connect = {LISTED}:80\nconnect = [{internal}]:80\n")
    assert visit("run", LISTED).returncode == 0 and server.arrivals


def query(name, kind=1, trailer=b""):
    return b"\x12\x34\1\0\0\1" + bytes(6) + encode_name(name) + bytes([0, kind, 0, 1]) + trailer


def asking(message):
    server = address(RESOLVER, 53)
    return [("socket", socket.AF_INET, socket.SOCK_DGRAM, 0),
            ("sendto", Result(-1), message, len(message), 0, server, len(server)),
            ("read", Result(-2), Out(512), 512)]


@pytest.mark.parametrize("name", [OTHER, f"x.{LISTED}", f"{LISTED}.example.net", f"{LISTED}\0.x",
                                  "10.113.0.203.in-addr.arpa"])
@pytest.mark.parametrize("kind", [1, 12, 16], ids=["A", "PTR", "TXT"])
def test_no_handmade_query_for_an_unlisted_name_leaves(user_network, name, kind):
    net = user_network
    net.world.policy(f"connect = {LISTED}:80\n")
    assert raw(net.world, "run", *asking(query(name, kind)))[2].data[3] & 15 == 3  # no such name
    assert not net.resolver.queries
    raw(net.world, "none", *asking(query(name, kind)))
    assert net.resolver.queries == [name]


def test_nothing_but_the_name_reaches_the_resolver(user_network):
    net = user_network
    udp, tcp = net.resolver._servers
    net.resolver.names = {LISTED: [PUBLIC[0]]}
    net.world.policy(f"connect = {LISTED}:80\n")
    calls = [*every_send(address(RESOLVER, 53)), *stream("connect", address(RESOLVER, 53)),
             ("write", Result(-2), b"\0\10smuggled", 10),
             *asking(query("LiStEd.example.com", trailer=b"smuggled"))]
    assert socket.inet_aton(PUBLIC[0]) in raw(net.world, "run", *calls)[-1].data
    assert [data[2:] for data in udp.arrivals] == [query(LISTED)[2:]] and not tcp.arrivals
    raw(net.world, "none", *calls)
    assert b"smuggled" in b"".join(udp.arrivals) and tcp.arrivals


def test_another_name_server_is_an_address_like_any_other(user_network):
    net = user_network
    server = net.serve(PUBLIC[2], 53, socket.SOCK_DGRAM)
    net.world.policy(f"connect = {LISTED}:*\n")
    raw(net.world, "run", *every_send(address(PUBLIC[2], 53)))
    assert not server.arrivals
    raw(net.world, "none", *every_send(address(PUBLIC[2], 53)))
    assert server.arrivals


def test_without_the_gateway_sites_that_share_an_address_cannot_be_told_apart(user_network, built):
    """A documented limit."""
    prepare(user_network, built, "curl")
    curl = ["curl", "-s", "-H", f"Host: {OTHER}", f"http://{LISTED}/"]
    assert user_network.world.run("check", *curl).stdout == GREETING


def resolv_conf(net, server=RESOLVER, more="search ."):
    (net.etc / "resolv.conf").write_text(f"nameserver {server}\noptions attempts:1\n{more}\n")


@pytest.mark.parametrize("count", [40, 100], ids=["674 bytes", "1634 bytes"])
@pytest.mark.parametrize("client", ["python3", "node-c-ares", "musl-gcc", "go"])
def test_a_large_answer_arrives(user_network, built, client, count):
    net = user_network
    visit, listed, _ = prepare(net, built, client)
    net.resolver.names[LISTED] = [PUBLIC[0]] * count
    result = visit("run", LISTED)
    assert listed.arrivals, result.stderr
    assert "denied connect" not in result.stderr


@pytest.mark.parametrize("layer", ["check", "run"])
@pytest.mark.parametrize("server, options", [(RESOLVER, "use-vc"), (RESOLVER6, "edns0"),
                                             (RESOLVER6, "use-vc")])
def test_lookups_work_over_tcp_and_ipv6(user_network, built, layer, server, options):
    net = user_network
    visit, listed, other = prepare(net, built, "python3")
    resolver = net.resolver if server == RESOLVER else Resolver(net, server)
    resolver.names = net.resolver.names
    resolv_conf(net, server, f"search .\noptions {options}")
    assert visit(layer, LISTED).returncode == 0 and listed.arrivals
    visit(layer, OTHER)
    assert bool(other.arrivals) == (OTHER in resolver.queries) == (layer == "check")


@pytest.mark.parametrize("server", [RESOLVER, RESOLVER6])
def test_dig_sees_what_it_sees_unguarded(user_network, server):
    net = user_network
    if not shutil.which("dig"):
        pytest.skip("dig is not installed")
    resolver = net.resolver if server == RESOLVER else Resolver(net, server)
    resolver.names = {LISTED: [f"203.0.113.{i}" for i in range(100)]}
    resolv_conf(net, server)
    net.world.policy(f"connect = {LISTED}:80\n")
    script = f"""for way in +notcp +tcp +noedns '+noedns +ignore' '+bufsize=4096 +ignore'; do
                     dig +short $way {LISTED} | wc -l; done"""
    expected = net.world.sh("none", script).stdout
    assert expected.split() == ["100", "100", "100", "29", "100"]
    assert net.world.sh("run", script).stdout == expected


@pytest.mark.parametrize("rules, name, reached", [
    ("connect = *:8443\n[deny]\nconnect = *.corp.test:*", "secret.corp.test", False),
    ("connect = *:8443\n[deny]\nconnect = *.corp.test:*", "secret", False),
    ("connect = *:8443\nconnect = !*.corp.test:*", "secret.corp.test", False),
    ("connect = *:8443\n[deny]\nconnect = secret:*", "secret", False),
    ("connect = secret:8443\n[deny]\nconnect = *.corp.test:8443", "secret", False),
    ("connect = secret:8443", "secret", True),
    ("connect = *.corp.test:8443", "secret", True),
])
def test_a_search_domain_cancels_no_deny(user_network, rules, name, reached):
    net = user_network
    net.resolver.names = {"secret.corp.test": [PUBLIC[0]]}
    resolv_conf(net, more="search other.test Corp.Test.")
    server = net.serve(PUBLIC[0], 8443)
    net.world.policy(rules + "\n")
    script = f"import socket; socket.create_connection(('{name}', 8443))"
    net.world.python("run", script)
    assert bool(server.arrivals) == reached
    assert net.world.python("none", script).returncode == 0


def test_a_burst_of_lookups_is_answered_beside_idle_connections(user_network):
    net = user_network
    net.resolver.names = {LISTED: [PUBLIC[0]]}
    net.world.policy(f"connect = {LISTED}:80\n")
    script = f"""
import socket
idle = [socket.create_connection(("{RESOLVER}", 53)) for _ in range(64)]
askers = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(150)]
for asker in askers:
    asker.sendto({query(LISTED)!r}, ("{RESOLVER}", 53))
print(sum(asker.recv(512).endswith(socket.inet_aton("{PUBLIC[0]}")) for asker in askers))
"""
    assert unhooked_python(net.world, "run", script) == "150\n"


def test_check_sends_all_of_a_sendmmsg_that_starts_with_a_lookup(user_network):
    net = user_network
    net.resolver.names = {LISTED: [PUBLIC[0]]}
    denied = net.serve(PUBLIC[1], 80, socket.SOCK_DGRAM)
    net.world.policy(f"connect = {LISTED}:80\n")
    messages = [word for data, to in ((query(LISTED), address(RESOLVER, 53)),
                                      (b"second", address(PUBLIC[1], 80)))
                for word in (to, len(to), [data, len(data)], 1, 0, 0, 0, 0)]
    calls = [sends(address(RESOLVER, 53))["sendto"][0], ("sendmmsg", Result(0), messages, 2, 0),
             ("read", Result(0), Out(512), 512), ("read", Result(0), Out(512), 512)]
    assert raw(net.world, "check", *calls)[1].value == 2
    assert denied.arrivals == [b"second"] and net.resolver.queries == [LISTED]
    assert [r["resolved"] for r in net.world.records(verdict="breach")] == [f"{PUBLIC[1]}:80"]
