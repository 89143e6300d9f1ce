"""A desktop of the test's own, on which other sandboxes are installed.

It is a network and mount namespace. firejail is set-user-ID only in a tmpfs there.
"""

import contextlib
import os
import platform

import pytest
from downloads import debian_packages, npm_package, require
from network import Network

HOME = "/home/user"
USER_ID = 54321  # firejail is for ordinary accounts, and `nobody` is a system one

SET_UP = """
for directory in /home /opt /run; do mount -t tmpfs -o mode=755 none $directory; done
mkdir -p {home} /opt/srt /opt/codex /opt/firejail/usr/bin /opt/etc /run/user/{uid}
chown {uid} /run/user/{uid}
mount --bind {world.home} {home}
mount --bind {srt} /opt/srt
mount --bind {codex} /opt/codex
install -m 4755 {firejail}/usr/bin/firejail /opt/firejail/usr/bin
mount -t overlay -o lowerdir=/opt/firejail/usr:/usr:{firejail}/usr none /usr
cp * /opt/etc
printf '%s\\n' root:x:0:0::/root:/bin/sh user:x:{uid}:{uid}::{home}:/bin/sh >/opt/etc/passwd
printf '%s\\n' root:x:0: user:x:{uid}: >/opt/etc/group
mount -t overlay -o lowerdir=/opt/etc:/etc:{firejail}/etc none /etc
"""


def unprivileged_firejail():
    tree = debian_packages("firejail", {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
                           ["firejail"])
    for path in tree.rglob("*"):
        if path.is_file() and not path.is_symlink():
            path.chmod(path.stat().st_mode & 0o777)
    return tree


@contextlib.contextmanager
def desktop(world):
    require("bwrap", "socat", "rg", "git")
    if os.getuid() != 0:
        pytest.skip("firejail must be set-user-ID root, and the tests were not started as root")
    world.uid = USER_ID
    set_up = SET_UP.format(home=HOME, uid=world.uid, world=world, firejail=unprivileged_firejail(),
                           srt=npm_package("@anthropic-ai/sandbox-runtime", "0.0.78"),
                           codex=npm_package("@openai/codex", "0.177.3"))
    with contextlib.closing(Network(world, set_up)) as network:
        network.world.env = {
            "HOME": HOME, "XDG_RUNTIME_DIR": f"/run/user/{world.uid}",
            "PATH": f"{world.prefix}/bin:/opt/srt/node_modules/.bin:/opt/codex/node_modules/.bin:"
                    "/usr/bin:/bin"}
        yield network.world
