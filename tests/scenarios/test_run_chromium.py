# ctest labels: slow unsanitized
"""Chromium's zygote learns a renderer's pid from the credentials on its first message."""

import shutil

import pytest
from network import PUBLIC, user_network  # noqa: F401

POLICY = """\
[policy]
include = default
[allow]
read = /etc/chromium
read = /etc/chromium.d
read = /etc/fonts
write = ~/.config/chromium
listen = unix:${TMPDIR}
connect = self
connect = site.example.com:80
"""


def test_headless_chromium_loads_only_the_listed_site(user_network):
    net = user_network
    if not shutil.which("chromium", path=net.world.env["PATH"]):
        pytest.skip("chromium is not installed")
    net.resolver.names = {"site.example.com": [PUBLIC[0]], "other.example.com": [PUBLIC[1]]}
    site, other = (net.serve(address, 80) for address in PUBLIC[:2])
    net.world.policy(base=POLICY)
    (net.world.ws / "page.html").write_text("""<script src="http://other.example.com/"></script>
        <iframe src="http://site.example.com/"></iframe><script>document.write(6 * 7)</script>""")
    result = net.world.run(
        "run", "env", "DBUS_SYSTEM_BUS_ADDRESS=disabled:", "DBUS_SESSION_BUS_ADDRESS=disabled:",
        "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
        "--disable-background-networking", "--user-data-dir=profile", "--dump-dom", "page.html",
        timeout=300)
    assert "</script>42" in result.stdout, result.stderr
    assert "denied listen" not in result.stderr
    assert site.arrivals and not other.arrivals
    assert net.world.records(verdict="deny", resolved="other.example.com")
