"""Host-name rules, seen from the resolver and the servers."""

import socket

import pytest
from harness import HOOK_LAYERS, LAYERS
from network import GREETING, PRIVATE, PUBLIC, PUBLIC6, network, user_network  # noqa: F401

# Connects to each HOST,PORT in turn, and prints whether the server answered.
FETCH = r"""
import socket, sys
for target in sys.argv[1:]:
    host, port = target.rsplit(",", 1)
    try:
        with socket.create_connection((host.encode("latin-1"), int(port)), timeout=30) as peer:
            name = "a.example.com" if host[0].isdigit() else host
            peer.send(b"GET / HTTP/1.0\r\nHost: %s\r\n\r\n" % name.encode("latin-1"))
            print(int(b"200 OK" in peer.recv(999)))
    except OSError:
        print(0)
"""


def reaches(net, layer, *targets):
    """The targets whose server answered one process that tried them all, in order."""
    result = net.world.python(layer, FETCH, *targets)
    assert result.returncode == 0, result.stderr
    return [target for target, answer in zip(targets, result.stdout.split()) if answer == "1"]


@pytest.mark.parametrize("layer", LAYERS)
def test_an_unlisted_name_never_reaches_the_resolver(network, layer):
    network.resolver.names = {"listed.example.com": [PUBLIC[0]], "other.example.com": [PUBLIC[1]]}
    listed, other = network.serve(PUBLIC[0], 80), network.serve(PUBLIC[1], 80)
    network.world.policy("connect = listed.example.com:80\n")
    curl = ["curl", "-s", "http://listed.example.com/", "http://other.example.com/"]

    assert network.world.run(layer, *curl).stdout == GREETING
    assert set(network.resolver.queries) == {"listed.example.com"}
    assert listed.arrivals and not other.arrivals
    assert network.world.records(verdict="deny", resolved="other.example.com")
    assert network.world.records(verdict="allow", host="listed.example.com",
                                 resolved=f"{PUBLIC[0]}:80")
    assert not network.world.records(verdict="breach")

    assert network.world.run("none", *curl).stdout == GREETING * 2
    assert "other.example.com" in network.resolver.queries


@pytest.mark.parametrize("layer", LAYERS)
def test_a_name_opens_only_its_addresses_and_ports(user_network, layer):
    net = user_network
    net.resolver.names = {"a.example.com": [PUBLIC[0]], "six.example.com": [PUBLIC6[0]]}
    for address, port in [(PUBLIC[0], 80), (PUBLIC[0], 81), (PUBLIC[1], 80), (PUBLIC6[0], 80)]:
        net.serve(address, port)
    net.world.policy("connect = *.example.com:80\n")
    allowed = ["a.example.com,80", f"{PUBLIC[0]},80", "six.example.com,80"]
    targets = [f"{PUBLIC6[0]},80", *allowed, "a.example.com,81", f"{PUBLIC[1]},80"]
    assert reaches(net, "none", *targets) == targets
    assert reaches(net, layer, *targets) == allowed


@pytest.mark.parametrize("layer", LAYERS)
def test_equal_names_agree_and_labels_are_whole(user_network, layer):
    net = user_network
    same = ["api.example.com", "API.Example.COM", "api.example.com.", "a.b.example.com"]
    others = ["evilexample.com", "example.com.evil.org", "secret.example.com", "SECRET.example.com."]
    net.resolver.names = {name.lower().rstrip("."): [PUBLIC[0]] for name in same}
    net.resolver.names.update({name.lower().rstrip("."): [PUBLIC[1]] for name in others})
    net.serve(PUBLIC[0], 80)
    net.serve(PUBLIC[1], 80)
    net.world.policy("connect = *.example.com:80\n[deny]\nconnect = secret.example.com:*\n")
    targets = [f"{name},80" for name in same + others]
    assert reaches(net, layer, *targets) == targets[:len(same)]
    assert set(net.resolver.queries) == {"api.example.com", "a.b.example.com"}
    assert reaches(net, "none", *targets) == targets


@pytest.mark.parametrize("layer", LAYERS)
def test_malformed_names_are_refused(user_network, layer):
    net = user_network
    names = [r"evil.org\000.example.com", r"evil\.example.com", "a\x01b.example.com",
             "a\nb.example.com", "a b.example.com"]
    ask = ("import ctypes, sys\nfor name in sys.argv[1:]:\n"
           " ctypes.CDLL(None).res_query(name.encode(), 1, 1, ctypes.c_buffer(512), 512)")
    net.world.policy("connect = *.example.com:80\n")
    net.world.python(layer, ask, *names, "plain.example.com")
    assert net.resolver.queries == ["plain.example.com"]
    net.world.python("none", ask, *names)
    assert len(net.resolver.queries) == 1 + len(names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_public_name_does_not_open_an_internal_address(user_network, layer):
    net = user_network
    net.resolver.names = {"lo.example.com": ["127.0.0.1"], "lan.example.com": [PRIVATE]}
    net.serve("127.0.0.1", 80)
    net.serve(PRIVATE, 80)
    targets = ["lo.example.com,80", "lan.example.com,80"]
    assert reaches(net, "none", *targets) == targets
    net.world.policy("connect = *.example.com:80\n")
    assert reaches(net, layer, *targets) == []
    net.world.policy(f"connect = *.example.com:80\nconnect = {PRIVATE}:80\n")
    assert reaches(net, layer, *targets) == targets[1:]


@pytest.mark.parametrize("layer", LAYERS)
def test_every_spelling_of_an_address_gets_one_verdict(user_network, layer):
    net = user_network
    for port in (80, 81):
        for address in ("127.0.0.1", "::1", PUBLIC[0]):
            net.serve(address, port)
    hosts = ["127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0", "::ffff:0.0.0.0", "127.1", "0x7f000001",
             "localhost", "::1", "::", PUBLIC[0], f"::ffff:{PUBLIC[0]}"]
    targets = [f"{host},{port}" for port in (80, 81) for host in hosts]
    net.world.policy("connect = *:*\n[deny]\nconnect = 127.0.0.1:81\nconnect = [::1]:81\n"
                     f"connect = {PUBLIC[0]}:81\n")
    assert reaches(net, "none", *targets) == targets
    assert reaches(net, layer, *targets) == targets[:len(hosts)]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_name_from_the_hosts_file_needs_no_resolver(user_network, layer):
    net = user_network
    with open(net.etc / "hosts", "a", encoding="ascii") as hosts:
        hosts.write(f"{PUBLIC[0]} one.example.com\n{PUBLIC[1]} two.example.com\n")
    net.serve(PUBLIC[0], 80)
    net.serve(PUBLIC[1], 80)
    net.world.policy("connect = one.example.com:80\n")
    targets = ["one.example.com,80", "two.example.com,80"]
    assert reaches(net, "none", *targets) == targets
    assert reaches(net, layer, *targets) == targets[:1]
    assert not net.resolver.queries


@pytest.mark.parametrize("layer", HOOK_LAYERS)
def test_a_program_cannot_send_its_own_query(user_network, layer):
    net = user_network
    net.world.policy("connect = listed.example.com:80\n")
    ask = "require('dns').resolve4('other.example.com', () => {})"
    net.world.run(layer, "node", "-e", ask)
    assert not net.resolver.queries
    net.world.run("none", "node", "-e", ask)
    assert "other.example.com" in net.resolver.queries


@pytest.mark.parametrize("layer", LAYERS)
def test_a_name_covers_datagrams_too(user_network, layer):
    net = user_network
    net.resolver.names = {"a.example.com": [PUBLIC[0]], "b.example.com": [PUBLIC[1]]}
    listed, other = (net.serve(address, 99, socket.SOCK_DGRAM) for address in PUBLIC[:2])
    net.world.policy("connect = a.example.com:99\n")
    send = "echo a >/dev/udp/a.example.com/99; echo b >/dev/udp/b.example.com/99"
    net.world.sh(layer, send)
    assert (listed.arrivals, other.arrivals) == ([b"a\n"], [])
    net.world.sh("none", send)
    assert other.arrivals == [b"b\n"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_lookup_gives_libcs_answers_and_is_no_breach(user_network, layer):
    net = user_network
    net.resolver.names = {"a.example.com": [PUBLIC[0], PUBLIC6[0]]}
    net.world.policy("connect = a.example.com:443\n")
    script = """
from socket import *
for host in ("a.example.com", "localhost", None):
    for service, kind in [(81, 0), ("81", SOCK_DGRAM), ("http", SOCK_STREAM), (None, 0),
                          ("absent", SOCK_STREAM)]:
        try:
            print(sorted(getaddrinfo(host, service, type=kind)))
        except gaierror as error:
            print(error)
"""
    bare, guarded = net.world.python("none", script), net.world.python(layer, script)
    assert PUBLIC[0] in bare.stdout
    assert (guarded.returncode, guarded.stdout) == (0, bare.stdout), guarded.stderr
