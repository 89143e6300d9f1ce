# ctest labels: slow
"""Socket calls give what the kernel gives. A second thread makes the supervisor do the sending."""

import itertools
import random
import socket
import subprocess
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM

import pytest
from kernel import Out, Result, address, raw, running, unhooked_python, without
from network import PUBLIC, network, user_network  # noqa: F401

OPEN = "".join(f"{key} = {place}\n" for key in ("connect", "listen")
               for place in ("*:*", "unix:${WORKSPACE}", "unix:@*"))

PRELUDE = """
import ctypes, errno, os, select, signal, socket, struct, sys, threading, time
from socket import *
if sys.argv[1] == "threads":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
libc = ctypes.CDLL(None, use_errno=True)
def outcome(call, *arguments):
    try:
        return call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
def tcp_pair():
    with create_server(("127.0.0.1", 0)) as server:
        return create_connection(server.getsockname()), server.accept()[0]
def sendmmsg(sender, parts, flags):
    buffers = [ctypes.create_string_buffer(part, len(part)) for part in parts]
    vectors = [(ctypes.c_size_t * 2)(ctypes.addressof(b), len(b)) for b in buffers]
    headers = (ctypes.c_size_t * (8 * len(parts)))()
    for i, vector in enumerate(vectors):
        headers[8 * i + 2], headers[8 * i + 3] = ctypes.addressof(vector), 1
    count = libc.sendmmsg(sender.fileno(), headers, len(parts), flags)
    return [headers[8 * i + 7] for i in range(count)]
"""

CASES = {
    "a short message ends a sendmmsg": """
for left, right in socketpair(), tcp_pair():
    def drain():
        while right.recv(1 << 16):
            pass
    if not (child := os.fork()):
        left.close(), drain(), os._exit(0)
    gaps = 0
    for _ in range(150):
        select.select([], [left], [])
        lengths = sendmmsg(left, [bytes(300_000)] * 8, MSG_DONTWAIT)
        gaps += any(length < 300_000 for length in lengths[:-1])
    left.close(), os.wait()
    print(gaps)
""",
    "zero copy": """
MSG_ZEROCOPY, SO_ZEROCOPY = 0x4000000, 60
for left, right in socketpair(), tcp_pair():
    print(outcome(left.sendmsg, [b"ignored"], [], MSG_ZEROCOPY), right.recv(99))
left.setsockopt(SOL_SOCKET, SO_ZEROCOPY, 1)
print(left.sendmsg([b"asked", b" for"], [], MSG_ZEROCOPY), right.recv(99))
waiting = select.poll()
waiting.register(left, 0), waiting.poll()
print(left.recvmsg(0, 99, MSG_ERRQUEUE)[1][0][2][:16].hex())
""",
    "urgent data is the last byte": """
left, right = tcp_pair()
right.setsockopt(SOL_SOCKET, SO_OOBINLINE, 0)
if not os.fork():
    got = 0
    while data := right.recv(1 << 20, MSG_WAITALL) if left.close() is None else 0:
        got += data.count(b"a")
    print(got, flush=True), os._exit(0)
sent = left.sendmsg([b"a" * 400_000, b"!"], [], MSG_OOB)
left.close(), os.wait()
print(sent)
""",
    "a time limit is never restarted": """
left, right = socketpair()
while outcome(left.send, bytes(4096), MSG_DONTWAIT) != "EAGAIN":
    pass
left.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack("ll", 0, 50_000))
print(outcome(left.sendmsg, [b"x"]))
left.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack("ll", 100, 0))
signal.signal(signal.SIGUSR1, lambda *_: None), signal.siginterrupt(signal.SIGUSR1, False)
parent = os.getpid()
if not (child := os.fork()):
    while True:
        time.sleep(0.1), libc.tgkill(parent, parent, signal.SIGUSR1)
print(sendmmsg(left, [b"x"], 0), errno.errorcode[ctypes.get_errno()])
os.kill(child, signal.SIGKILL)
""",
    "a wait is restarted, or ends with what was sent": """
left, right = socketpair()
signal.signal(signal.SIGUSR1, lambda *_: None), signal.siginterrupt(signal.SIGUSR1, False)
parent = os.getpid()
if not (child := os.fork()):
    for _ in range(60):
        time.sleep(0.005), libc.tgkill(parent, parent, signal.SIGUSR1)
    left.close(), print(len(right.makefile("rb").read()), flush=True), os._exit(0)
left_to_send = 3_000_000
while left_to_send:
    [sent] = sendmmsg(left, [bytes(left_to_send)], 0)
    left_to_send -= sent
left.close(), os.wait()
""",
    "a closed socket is closed at once": """
for _ in range(200):
    with create_server(("127.0.0.1", 81)):
        left, right = socketpair()
        reader, writer = os.pipe()
        send_fds(left, [b"x"], [writer])
        os.close(writer), os.close(recv_fds(right, 1, 1)[1][0]), left.close()
        os.set_blocking(reader, False)
        assert (right.recv(1, MSG_DONTWAIT), os.read(reader, 1)) == (b"", b"")
        os.close(reader)
print("closed")
""",
    "threads keep their messages whole and in order": """
left, right = socketpair(type=SOCK_SEQPACKET)
def talk(name):
    for i in range(100):
        left.sendmsg([bytes([name, i]), bytes([name]) * 30_000])
for name in range(6):
    threading.Thread(target=talk, args=[name]).start()
got = [right.recv(1 << 16) for _ in range(600)]
print(all(set(m[2:]) == {m[0]} and len(m) == 30_002 for m in got),
      all([m[1] for m in got if m[0] == name] == list(range(100)) for name in range(6)))
""",
    "datagram sizes": """
left, right = socketpair(type=SOCK_DGRAM)
udp = socket(type=SOCK_DGRAM)
for size in 65_507, 65_508, 150_000, 20_000_000:
    print(outcome(udp.sendto, bytes(size), ("127.0.0.1", 9)), outcome(left.sendmsg, [bytes(size)]))
    outcome(right.recv, 1, MSG_DONTWAIT)
""",
}


@pytest.mark.parametrize("company", ["alone", "threads"])
@pytest.mark.parametrize("case", CASES)
def test_as_unguarded(user_network, case, company):
    world = user_network.world
    world.policy(OPEN)
    expected = unhooked_python(world, "none", PRELUDE + CASES[case], company)
    assert expected and unhooked_python(world, "run", PRELUDE + CASES[case], company) == expected


def random_calls(rng, ws, port):
    """Calls on a few sockets of every kind, none of which waits, with addresses of every kind."""
    kinds = [*itertools.product((AF_INET, AF_INET6, AF_UNIX), (SOCK_STREAM, SOCK_DGRAM)),
             (AF_UNIX, SOCK_SEQPACKET)] * 2
    calls = [("socket", family, kind | socket.SOCK_NONBLOCK, 0) for family, kind in kinds]
    places = {AF_INET: [address("127.0.0.1", port), address("127.0.0.1", port + 1)],
              AF_INET6: [address("::1", port), address("::1", port + 1)],
              AF_UNIX: [address(ws / "a"), address(ws / "b"), address("@a"), address(ws / "no/c")]}
    for _ in range(120):
        which = rng.randrange(len(kinds))
        family = kinds[which][0] if rng.random() < 0.85 else rng.choice(list(places))
        fd, to = Result(which), rng.choice(places[family])
        header = [*rng.choice([(to, len(to)), (0, 0)]), ["data", 4], 1, 0, 0, 0, 0]
        calls.append(rng.choice([
            ("bind", fd, to, len(to)), ("connect", fd, to, len(to)), ("listen", fd, 64),
            ("sendto", fd, "data", 4, socket.MSG_NOSIGNAL, to, len(to)),
            ("sendmsg", fd, header, socket.MSG_NOSIGNAL),
            ("sendmmsg", fd, header * 2, 2, socket.MSG_NOSIGNAL), ("read", fd, Out(64), 64)]))
    return calls


@pytest.mark.parametrize("seed", range(8))
def test_random_calls_give_the_kernels_results(user_network, seed):
    world = user_network.world
    world.policy(OPEN)
    results = {}
    for layer, port in ("none", 80), ("run", 90):  # the first one's ports linger in TIME_WAIT
        calls = random_calls(random.Random(seed), world.ws, port)
        results[layer] = raw(world, layer, *calls)
        for name in "ab":
            (world.ws / name).unlink(missing_ok=True)
    assert [(call, *pair) for call, *pair in zip(calls, *results.values())
            if pair[0] != pair[1]] == []


SENDER = """
def seen(kind, *control):
    left, right = socketpair(type=kind)
    right.setsockopt(SOL_SOCKET, SO_PASSCRED, 1)
    left.sendmsg([b"a", b"b"], control)
    return struct.unpack("3i", right.recvmsg(9, 99)[1][0][2])[0] == os.getpid()
rights = SOL_SOCKET, SCM_RIGHTS, struct.pack("i", 0)
"""


def test_a_receiver_sees_the_senders_pid(world):
    script = PRELUDE + SENDER + """
print(*(seen(kind, *c) for kind in (SOCK_STREAM, SOCK_SEQPACKET) for c in ([], [rights])))
server, client = socket(AF_UNIX), socket(AF_UNIX)
server.bind("server"), server.listen(), client.connect("server")
print(struct.unpack("3i", client.getsockopt(SOL_SOCKET, SO_PEERCRED, 12))[0] == os.getpid())
"""
    world.policy("listen = unix:server\nconnect = self\n")
    assert unhooked_python(world, "run", script, "alone").split() == ["True"] * 5
    hooked = PRELUDE + SENDER + "print(*map(seen, (SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM)))"
    assert world.python("run", hooked, "threads").stdout.split() == ["True"] * 3


def test_a_send_goes_on_by_itself_only_while_nobody_shares_the_descriptors(user_world):
    """The pid shows who made the call. Whoever shares the table could swap the socket."""
    script = PRELUDE + SENDER + """
print(seen(SOCK_STREAM), seen(SOCK_DGRAM))
CLONE_FILES = 0x400
stack = ctypes.create_string_buffer(1 << 16)
child = libc.clone(libc.pause, ctypes.byref(stack, 1 << 15), CLONE_FILES | signal.SIGCHLD, None)
print(seen(SOCK_STREAM))
os.kill(child, signal.SIGKILL)
"""
    user_world.policy()
    assert unhooked_python(user_world, "none", script, "threads").split() == ["True"] * 3
    assert unhooked_python(user_world, "run", script, "alone").split() == ["True", "False", "False"]
    assert unhooked_python(user_world, "run", script, "threads").split() == ["False"] * 3


@pytest.mark.parametrize("family", [AF_INET, AF_INET6], ids=["v4", "v6"])
@pytest.mark.parametrize("first", ["outcome(os.write, udp.fileno(), b'x')",
                                   "udp.sendto(b'x', (mapped + '192.0.2.53', 53))"],
                         ids=["failed send", "lookup"])
def test_without_network_a_udp_socket_that_got_a_port_receives_nothing(network, family, first):
    world = network.world
    world.policy()
    script = PRELUDE + f"""
udp, mapped = socket({family}, SOCK_DGRAM), "{"::ffff:" * (family == AF_INET6)}"
outcome(udp.setsockopt, SOL_SOCKET, 27, 0)  # SO_DETACH_FILTER
{first}
print(udp.getsockname()[1], flush=True), input()
print(b"from outside" in [outcome(udp.recv, 99, MSG_DONTWAIT) for _ in "ab"])
"""
    for layer in "none", "run":
        command = [*without(world, "preload"), "python3", "-BSc", script, "alone"]
        with running(world.start(layer, *command, stdin=subprocess.PIPE)) as process:
            with network.new_socket(AF_INET, SOCK_DGRAM) as outsider:
                outsider.sendto(b"from outside", ("127.0.0.1", int(process.stdout.readline())))
            assert process.communicate("\n")[0] == f"{layer == 'none'}\n"


JOINS = """
group4, group6 = inet_aton("239.1.2.3"), inet_pton(AF_INET6, "ff02::123")
here = inet_aton("127.0.0.1")
def request(family, *addresses):
    gap = bytes(2 if family == AF_INET else 6)
    return struct.pack("Q", 1) + b"".join(
        (struct.pack("H", family) + gap + a).ljust(128, b"\\0") for a in addresses)
for family, level, option, value in [
        (AF_INET, 0, 35, group4 + here), (AF_INET, 0, 39, group4 + here + here),
        (AF_INET, 0, 42, request(AF_INET, group4)), (AF_INET, 0, 46, request(AF_INET, group4, here)),
        (AF_INET6, 0, 35, group4 + here), (AF_INET6, 41, 20, group6 + struct.pack("I", 1)),
        (AF_INET6, 41, 42, request(AF_INET6, group6)),
        (AF_INET6, 41, 46, request(AF_INET6, group6, inet_pton(AF_INET6, "::1")))]:
    print(outcome(socket(family, SOCK_DGRAM).setsockopt, level, option, value))
"""


@pytest.mark.parametrize("rules, expected", [
    ("", "EACCES"), (f"connect = {PUBLIC[0]}:*\nlisten = localhost:*\n", "EACCES"),
    ("connect = 239.1.2.3:5353\nconnect = [ff02::123]:5353\n", "None"),
    ("listen = *:5353\n", "None")])
def test_joining_a_multicast_group_needs_a_rule(user_network, rules, expected):
    world = user_network.world
    world.policy(rules)
    assert unhooked_python(world, "none", PRELUDE + JOINS, "alone").split() == ["None"] * 8
    assert unhooked_python(world, "run", PRELUDE + JOINS, "alone").split() == [expected] * 8
    assert bool(world.records(verdict="deny", resolved="239.1.2.3:0")) == (expected == "EACCES")
