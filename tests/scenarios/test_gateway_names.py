"""A host-name rule opens that name, and not its neighbours at the same address."""

import os
import select
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from network import PUBLIC, PUBLIC6, RESOLVER, network, user_network  # noqa: F401
from sites import (API, CLIENT, NEIGHBOUR, Echo, authority, client, gateway_of,  # noqa: F401
                   web, web_as_each_user)

BY_NAME = f"connect = {API}:443\nconnect = {API}:80\n"


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_of_two_names_on_one_address_only_one_is_reached(web_as_each_user, scheme):
    web = web_as_each_user
    web.allow(BY_NAME)
    curl = ["curl", "-s", "--connect-to", f"::{API}:", f"{scheme}://{API}/", f"{scheme}://{NEIGHBOUR}/"]
    server, port = (web.site, 443) if scheme == "https" else (web.plain, 80)
    done = web.world.run("run", *curl)
    assert done.stdout.startswith(f"hello from {API}") and server.seen == [f"GET {API}/"]
    assert f"denied connect {NEIGHBOUR}:{port}" in done.stderr
    assert web.world.records(verdict="deny", resolved=f"{NEIGHBOUR}:{port}", program="/usr/bin/curl")
    assert f"hello from {NEIGHBOUR}" in web.world.run("none", *curl).stdout

    web.allow(BY_NAME + f"connect = {PUBLIC[0]}:{port}\n")
    assert f"hello from {NEIGHBOUR}" in web.world.run("run", *curl).stdout


def test_tls_is_not_opened_and_needs_a_name(web):
    web.allow(BY_NAME)
    script = """
print(tls().getpeercert()["issuer"][0][0][1])
try: print(bool(tls(None)))
except ssl.SSLError as error: print(error.reason)
"""
    assert client(web, script) == ["test authority", "TLSV1_ALERT_ACCESS_DENIED"]
    assert client(web, script, layer="none") == ["test authority", "True"]


def test_a_client_hello_is_read_across_records_and_packets(web):
    web.allow(BY_NAME)
    script = """
for name in sys.argv[1:]:
    out = ssl.MemoryBIO()
    try: ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError: hello = out.read()[5:]
    stream = socket.create_connection((ADDRESS, 443))
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for at in range(0, len(hello), 7):
        stream.sendall(bytes([22, 3, 1, 0, len(hello[at:at + 7])]) + hello[at:at + 7])
    print(stream.recv(1)[0])
"""
    handshake, alert = "22", "21"
    assert client(web, script, API.upper(), NEIGHBOUR) == [handshake, alert]


def test_each_request_on_a_plain_connection_is_judged(web):
    web.allow(BY_NAME)
    script = f"""
for second in [get(host="{NEIGHBOUR}"), get("http://{NEIGHBOUR}/"), "GET / HTTP/1.0\\r\\n\\r\\n",
               get(fields="Host: {NEIGHBOUR}\\r\\n"), "SSH-2.0 / HTTP/1.1\\r\\n\\r\\n"]:
    reply = ask(socket.create_connection((ADDRESS, 80)), get("/a/../b", fields="") + second)
    print(*[line.split()[1] for line in reply.splitlines() if line.startswith("HTTP/")])
"""
    assert client(web, script) == ["200 403", *["200 400"] * 4]
    assert web.plain.seen == [f"GET {API}/a/../b"] * 5


def test_a_name_may_leave_out_its_search_domain(web):
    web.allow(BY_NAME)
    (web.etc / "resolv.conf").write_text(f"nameserver {RESOLVER}\nsearch example.com\n")
    web.world.sh("run", "curl http://api/; curl -H 'Host: api.example' http://api/")
    assert web.plain.seen == ["GET api/"]


CONNECTING = """
for family, port in [(socket.AF_INET, 443), (socket.AF_INET, 80), (socket.AF_INET6, 443)]:
    address = socket.getaddrinfo("api.example.com", port, family, socket.SOCK_STREAM)[0][4]
    for blocking in (True, False):
        stream = socket.socket(family)
        stream.setblocking(blocking)
        started = stream.connect_ex(address)
        select.select([], [stream], [])
        error = stream.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        print(started, error, os.get_blocking(stream.fileno()))
        if started != errno.ECONNREFUSED and not error:
            print(stream.getpeername(), stream.connect_ex(address), stream.connect_ex(address))
            stream.setblocking(True)
            stream.sendall(b"SSH-2.0-test" * 100000)
            stream.shutdown(socket.SHUT_WR)
            print(len(stream.makefile("rb").read()))
"""


def test_connecting_and_half_closing_look_as_they_do_unguarded(user_network):
    net = user_network
    net.resolver.names = {API: [PUBLIC[0], PUBLIC6[0]]}
    for address in net.resolver.names[API]:
        net.keep(Echo(net.bound(address, 443)))
    net.world.policy(BY_NAME)
    unguarded = client(net, CONNECTING, layer="none")
    assert unguarded.count("1200000") == 4 and "115 111 False" in unguarded
    assert client(net, CONNECTING) == unguarded


@pytest.mark.parametrize("outcome", ["0", "111"])
def test_a_connect_waits_for_the_server(user_network, outcome):
    """A full backlog drops the handshake until there is room, or no listener."""
    net = user_network
    net.resolver.names = {API: [PUBLIC[0]]}
    net.world.policy(BY_NAME)
    script = """
stream = socket.socket()
stream.setblocking(False)
print(stream.connect_ex((ADDRESS, 443)), select.select([], [stream], [], 0.2)[1],
      stream.connect_ex((ADDRESS, 443)), flush=True)
select.select([], [stream], [])
print(stream.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
"""
    with net.bound(PUBLIC[0], 443) as listener, net.new_socket() as filler:
        listener.listen(0)
        filler.connect((PUBLIC[0], 443))
        with net.world.start("run", "python3", "-c", CLIENT + script) as run:
            assert run.stdout.readline() == "115 [] 114\n"
            listener.accept()[0].close() if outcome == "0" else listener.close()
            assert run.communicate()[0] == outcome + "\n"


def test_a_timer_does_not_interrupt_getpeername(web):
    web.allow(BY_NAME)
    script = """
import signal
stream = socket.create_connection((ADDRESS, 443))
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
print(*{stream.getpeername()[0] for _ in range(3000)})
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    assert client(web, script) == [PUBLIC[0]]


def test_ssh_passes_unless_the_host_has_http_rules(user_network):
    net = user_network
    net.resolver.names = {API: [PUBLIC[0]]}
    net.keep(Echo(net.bound(PUBLIC[0], 443))).banner = b"SSH-2.0-server"
    script = "print(socket.create_connection((ADDRESS, 443)).recv(99))"
    net.world.policy(BY_NAME)
    assert client(net, script) == ["b'SSH-2.0-server'"]
    net.world.policy(BY_NAME + f"[deny]\nhttp = POST https://{API}/**\n")
    assert client(net, script) == ["b''"]


def test_neither_datagrams_nor_fast_open_get_round_it(web):
    web.allow(BY_NAME)
    quic = web.serve(PUBLIC[0], 443, socket.SOCK_DGRAM)
    script = """
def connected(udp): udp.connect((ADDRESS, 443)); os.write(udp.fileno(), b"x")
for attempt in (connected, lambda udp: udp.sendto(b"x", (ADDRESS, 443)),
                lambda _: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, (ADDRESS, 443))):
    try: attempt(socket.socket(type=socket.SOCK_DGRAM))
    except OSError as error: print(errno.errorcode[error.errno])
"""
    assert client(web, script) == ["EPIPE", "EACCES", "ENOTSUP"]
    assert not quic.arrivals and not web.site.arrivals
    client(web, script, layer="none")
    assert len(quic.arrivals) == 2


def test_the_gateway_starts_when_needed_is_confined_and_fails_closed(web_as_each_user):
    web = web_as_each_user
    web.allow(BY_NAME)
    script = """
print(flush=True); input()
stream = tls()
print(flush=True); input()
for attempt in (lambda: ask(stream, get()), tls):
    try: print(bool(attempt()))
    except OSError: print(False)
"""
    with web.world.start("run", "python3", "-c", CLIENT + script, stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        assert gateway_of(run.pid) is None
        print(file=run.stdin, flush=True)
        run.stdout.readline()
        gateway = gateway_of(run.pid)
        status = Path(f"/proc/{gateway}/status").read_text()
        assert {"Seccomp:\t2", "NoNewPrivs:\t1", "CapPrm:\t" + "0" * 16} <= set(status.splitlines())
        handle = os.pidfd_open(gateway)
        signal.pidfd_send_signal(handle, signal.SIGKILL)
        select.select([handle], [], [])
        os.close(handle)
        output, errors = run.communicate("\n")
    assert output == "False\nFalse\n" and "the gateway is not running" in errors
    assert not web.site.requests
