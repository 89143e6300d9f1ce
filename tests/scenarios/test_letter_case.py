"""`run` on a file system that ignores case: an NTFS image, mounted in a namespace of its own."""

import json
import os
import shutil
import subprocess

import pytest
from harness import SECRET
from kernel import running, wait_until
from network import NetworkedWorld

TOOLS = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


@pytest.fixture
def disk(world):
    """A world whose `ws/disk` ignores case. It holds `.env` and the empty directory `empty`."""
    if os.getuid() != 0 or not os.path.exists("/dev/fuse"):
        pytest.skip("mounting the image needs root and /dev/fuse")
    if not shutil.which("lowntfs-3g", path=TOOLS["PATH"]):
        pytest.skip("ntfs-3g is not installed")
    image, mount = world.root / "image", world.ws / "disk"
    mount.mkdir()
    image.write_bytes(bytes(2 << 20))
    subprocess.run(["mkntfs", "-qFQ", image], env=TOOLS, check=True, capture_output=True)
    serve = ["lowntfs-3g", "-o", "ignore_case,no_detach,allow_other", image, mount]
    with running(subprocess.Popen(["unshare", "--net", "--mount", *serve], env=TOOLS)) as server:
        wait_until(lambda: server.poll() is not None or
                   os.path.ismount(f"/proc/{server.pid}/root{mount}"))
        if server.poll() is not None:
            pytest.skip("a FUSE file system cannot be mounted here")
        inside = NetworkedWorld(world, server.pid)
        inside.sh("none", f"echo {SECRET} >disk/.env; mkdir disk/empty")
        yield inside


@pytest.mark.parametrize("rules", ["read = disk/.env", "read = disk/**/.env",
                                   "read = **/.env\n[allow]\nread = disk"])
def test_a_deny_that_another_spelling_gets_round_is_refused(disk, rules):
    disk.policy(f"[deny]\n{rules}\n")
    assert SECRET in disk.run("none", "cat", "disk/.ENV").stdout
    result = disk.run("run", "cat", "disk/.ENV")
    assert (result.returncode, result.stdout) == (125, "")
    assert f"{disk.ws}/disk ignores letter case" in result.stderr

    result = disk.run("run", "cat", "disk/.ENV", options=["--best-effort"])
    assert SECRET in result.stdout and "ignores letter case" in result.stderr
    assert "ignores letter case" in disk.records(event="unenforced")[0]["reason"]


@pytest.mark.parametrize("workspace", ["disk", "disk/empty"])
def test_the_default_policy_is_refused_there_and_doctor_says_why(disk, workspace):
    options = ["--workspace", workspace]
    assert disk.run("run", "true", options=options).returncode == 125
    text, data = (disk.cli("doctor", *options, *more) for more in ([], ["--json"]))
    assert text.returncode == 1 and "ignores letter case" in text.stdout
    assert "ignores letter case" in json.loads(data.stdout)["gaps"][0]


def test_a_policy_that_only_allows_there_holds(disk):
    disk.policy("[deny]\nread = private\n")
    result = disk.run("run", "cat", "disk/.ENV", disk.secret)
    assert result.stdout == SECRET + "\n" and "letter case" not in result.stderr


def test_two_names_that_differ_in_case_are_not_mistaken_for_one(world):
    for name in ("a", "A"):
        (world.ws / name).touch()
    assert world.run("run", "true").returncode == 0
