"""A network of the test's own: a namespace with only loopback, a resolver and servers.

    from network import PUBLIC, network

    def test_fetch(network):
        network.resolver.names["site.example.com"] = [PUBLIC[0]]
        server = network.serve(PUBLIC[0], 80)
        network.world.run("shim", "curl", "http://site.example.com/")
        assert server.arrivals and "site.example.com" in network.resolver.queries

The sockets are made inside the namespace, and served by threads of the test.
"""

import contextlib
import ipaddress
import os
import select
import socket
import struct
import subprocess
import sys
import threading

import pytest
from harness import World

# Addresses reserved for documentation, which a policy treats as public; and a private one.
PUBLIC = ["203.0.113.10", "203.0.113.11", "203.0.113.12", "198.51.100.20"]
PUBLIC6 = ["2001:db8::10", "2001:db8::11"]
PRIVATE = "10.11.12.13"
RESOLVER, RESOLVER6 = "192.0.2.53", "2001:db8::53"
GREETING = "served-7d2e"

A, PTR, AAAA = 1, 12, 28

ETC_FILES = {
    "resolv.conf": f"nameserver {RESOLVER}\nsearch .\noptions timeout:5 attempts:1\n",
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\n",
}

# Hiding nscd keeps a lookup from reaching the machine's resolver by way of its socket.
SET_UP = f"""
set -e
ip link set lo up
for address in {" ".join([*PUBLIC, PRIVATE, RESOLVER])}; do ip address add $address/32 dev lo; done
for address in {" ".join([*PUBLIC6, RESOLVER6])}; do
    ip address add $address/128 dev lo nodad || true
done
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
for name in {" ".join(ETC_FILES)}; do mount --bind $name /etc/$name; done
if [ -d /run/nscd ]; then mount -t tmpfs none /run/nscd; fi
"""

# Keeps the namespace alive, and makes a socket in it for each request.
KEEPER = """
import socket
channel = socket.socket(fileno=0)
channel.send(b"ready")
while request := channel.recv(64):
    with socket.socket(*map(int, request.split())) as made:
        socket.send_fds(channel, [b"made"], [made.fileno()])
"""


class Server:
    """Answers each connection as a web server would, and each datagram with the greeting."""

    def __init__(self, listener):
        self.listener, self._arrivals, self._lock = listener, [], threading.Lock()
        self.address = listener.getsockname()
        if listener.type == socket.SOCK_STREAM:
            listener.listen(256)
        listener.setblocking(False)
        self._stop, self._stopper = os.pipe()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def arrivals(self):
        """Each datagram, or each connection's peer, that has reached the socket by now."""
        with self._lock, contextlib.suppress(BlockingIOError):
            while True:
                self._take_one()
        return self._arrivals

    def _serve(self):
        while self._stop not in select.select([self.listener, self._stop], [], [])[0]:
            _ = self.arrivals

    def _take_one(self):
        if self.listener.type == socket.SOCK_STREAM:
            connection, peer = self.listener.accept()
            self._arrivals.append(peer)
            threading.Thread(target=self._attend, args=[connection], daemon=True).start()
            return
        data, peer = self.listener.recvfrom(65536)
        self._arrivals.append(data)
        reply = self.answer(data)
        with contextlib.suppress(OSError, TypeError):  # the sender has gone, or has no name
            self.listener.sendto(reply, peer)

    def _attend(self, connection):
        with connection, contextlib.suppress(OSError):
            self.converse(connection)

    def answer(self, _datagram):
        return GREETING.encode()

    def converse(self, connection):
        connection.recv(65536)
        connection.sendall(
            f"HTTP/1.0 200 OK\r\nContent-Length: {len(GREETING)}\r\n\r\n{GREETING}".encode())

    def close(self):
        os.close(self._stopper)
        self._thread.join()
        os.close(self._stop)
        self.listener.close()


class NameServer(Server):
    def __init__(self, listener, resolver):
        self.whole_answer = resolver.answer
        super().__init__(listener)

    def answer(self, query):
        """Over UDP: as many records as the asker has room for."""
        reply, end = self.whole_answer(query), query.find(b"\0", 12) + 5
        extended = query[end:end + 3] == b"\0\0\x29"
        room = int.from_bytes(query[end + 3:end + 5], "big") if extended else 512
        if len(reply) <= room:
            return reply
        size = 12 + int.from_bytes(reply[end + 10:end + 12], "big")
        count = (room - end) // size
        return (reply[:2] + struct.pack("!5H", 0x8380, 1, count, 0, 0) +
                reply[12:end + count * size])

    def converse(self, connection):
        with connection.makefile("rb") as stream:
            while length := stream.read(2):
                reply = self.whole_answer(stream.read(int.from_bytes(length, "big")))
                connection.sendall(struct.pack("!H", len(reply)) + reply)


def encode_name(name):
    return b"".join(bytes([len(label)]) + label for label in name.encode().split(b".")) + b"\0"


class Resolver:
    """Answers from `names`, a lower-case name -> its addresses, and records every question."""

    def __init__(self, network, address=RESOLVER):
        self.names, self._queries, self.seconds = {}, [], 60
        self._servers = [network.keep(NameServer(network.bound(address, 53, kind), self))
                         for kind in (socket.SOCK_DGRAM, socket.SOCK_STREAM)]

    @property
    def queries(self):
        """The names asked for so far, in lower case."""
        _ = [server.arrivals for server in self._servers]
        return self._queries

    def _records(self, name, kind):
        """The data of each answer, or None if there is no such name."""
        if kind == PTR:
            return [encode_name(known) for known, addresses in self.names.items() for a in addresses
                    if ipaddress.ip_address(a).reverse_pointer == name] or None
        if name not in self.names:
            return None
        addresses = [ipaddress.ip_address(address) for address in self.names[name]]
        return [a.packed for a in addresses if kind == (A if a.version == 4 else AAAA)]

    def answer(self, query):
        labels, at = [], 12
        while at < len(query) and query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode("latin-1"))
            at += 1 + query[at]
        name, kind = ".".join(labels).lower(), int.from_bytes(query[at + 1:at + 3], "big")
        self._queries.append(name)
        records = self._records(name, kind)
        flags = 0x8183 if records is None else 0x8180
        reply = query[:2] + struct.pack("!5H", flags, 1, len(records or []), 0, 0)
        return reply + query[12:at + 5] + b"".join(
            struct.pack("!3HIH", 0xC00C, kind, 1, self.seconds, len(data)) + data
            for data in records or [])


class NetworkedWorld(World):
    """The same world, whose commands start inside a network's namespaces."""

    def __init__(self, world, keeper):  # shares every field, so either may set the policy
        self.__dict__ = world.__dict__
        self.keeper = keeper

    def _arguments(self, *given):
        arguments = super()._arguments(*given)
        enter = ["nsenter", f"--target={self.keeper}", "--net", "--mount"]
        if os.getuid() != 0:
            enter += ["--user", "--preserve-credentials"]
        elif "user" in arguments:
            enter += [f"--setuid={arguments.pop('user')}", f"--setgid={arguments.pop('group')}"]
        variables = [f"{name}={value}" for name, value in arguments["env"].items()]
        command = [*enter, "env", "-i", "-C", arguments["cwd"], *variables, *arguments["args"]]
        return {**arguments, "args": command, "env": {"PATH": "/usr/bin:/bin"}}


class Network:
    """`world` runs commands inside. `etc` holds the files that stand in for those in /etc.

    `more_set_up` is a script that runs in `etc`, with the right to mount.
    """

    def __init__(self, world, more_set_up=""):
        self.etc, self._servers = world.root / "etc", []
        self.etc.mkdir()
        for name, text in ETC_FILES.items():
            (self.etc / name).write_text(text)
        self._start_keeper(f'{SET_UP}{more_set_up}\nexec "$@"')
        self.world = NetworkedWorld(world, self._keeper.pid)
        self.resolver = Resolver(self)

    def _start_keeper(self, script):
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        as_user = [] if os.getuid() == 0 else ["--map-current-user", "--keep-caps"]
        with theirs:
            self._keeper = subprocess.Popen(
                ["unshare", *as_user, "--net", "--mount", "sh", "-c", script, "sh",
                 sys.executable, "-S", "-c", KEEPER],
                cwd=self.etc, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, stdin=theirs,
                stderr=subprocess.PIPE, text=True)
        if not self._channel.recv(64):
            self._channel.close()
            pytest.skip("cannot make a network namespace: " + self._keeper.communicate()[1])

    def new_socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        """A new socket that belongs to the namespace."""
        self._channel.send(b"%d %d" % (family, kind))
        return socket.socket(fileno=socket.recv_fds(self._channel, 64, 1)[1][0])

    def bound(self, address, port=0, kind=socket.SOCK_STREAM):
        """`address` is an IP address, "@name" or the path of a Unix socket."""
        address = str(address)
        if address[0] not in "@/":
            made = self.new_socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
            made.bind((address, port))
            return made
        made = self.new_socket(socket.AF_UNIX, kind)
        made.bind("\0" + address[1:] if address[0] == "@" else address)
        return made

    def keep(self, server):
        self._servers.append(server)
        return server

    def serve(self, address, port=0, kind=socket.SOCK_STREAM):
        return self.keep(Server(self.bound(address, port, kind)))

    def close(self):
        for server in self._servers:
            server.close()
        self._channel.close()
        self._keeper.communicate()


@pytest.fixture
def network(world):
    """Runs the test once as an ordinary user and once as root."""
    with contextlib.closing(Network(world)) as made:
        yield made


@pytest.fixture
def user_network(user_world):
    with contextlib.closing(Network(user_world)) as made:
        yield made
