# ctest labels: extra unsanitized
"""A learnt address lasts at least 70 seconds, which this test has to sit out."""

import subprocess

from kernel import running
from network import PUBLIC, user_network  # noqa: F401

SCRIPT = """
import socket, time
kept, moved = map(socket.gethostbyname, ("kept.example.com", "moved.example.com"))
def reach():
    print(*(socket.socket().connect_ex((address, 80)) for address in (kept, moved)), flush=True)
reach(), input(), time.sleep(71), reach()
"""


def test_an_address_closes_once_its_name_has_moved_on(user_network):
    net = user_network
    net.resolver.seconds = 1
    net.resolver.names = {"kept.example.com": [PUBLIC[0]], "moved.example.com": [PUBLIC[1]]}
    servers = [net.serve(address, 80) for address in PUBLIC[:2]]
    net.world.policy("connect = *.example.com:80\n")
    with running(net.world.start("run", "python3", "-Bc", SCRIPT, stdin=subprocess.PIPE)) as run:
        assert run.stdout.readline() == "0 0\n"
        net.resolver.names["moved.example.com"] = [PUBLIC[2]]
        output, errors = run.communicate("\n")
    assert output == "0 13\n" and "no longer resolves" in errors
    assert [len(server.arrivals) for server in servers] == [2, 1]
