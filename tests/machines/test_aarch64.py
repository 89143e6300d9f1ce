"""Cross-builds for aarch64. qemu-user has no seccomp, so check and run get a whole emulated machine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from downloads import cached, debian_packages, require
from guest import emulate
from harness import SECRET, SOURCE

LIBRARIES = ["libc6-dev", "libbsd-dev", "libinih-dev", "libjson-c-dev", "libmd-dev",
             "libseccomp-dev", "libcmocka-dev",
             "libssl-dev", "libxxhash-dev", "libgit2-dev",
             "libnghttp2-dev", "zlib1g-dev", "libbrotli-dev", "libzstd-dev", "libncurses-dev"]


@pytest.fixture(scope="module")
def sysroot():
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    tree = debian_packages("sysroot-arm64", "arm64", [*LIBRARIES, "coreutils", "dash"])
    for link in tree.rglob("*"):
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(f"{tree}{target}", link.parent))
    return tree


def emulator(sysroot, *options):
    """Not qemu's -L, which would turn an open of / into one of the sysroot."""
    return ["qemu-aarch64", *options, str(next(sysroot.glob("**/lib/ld-linux-aarch64.so.1"))),
            "--library-path", f"{sysroot}/lib/aarch64-linux-gnu:{sysroot}/usr/lib/aarch64-linux-gnu"]


@pytest.fixture(scope="module")
def build(sysroot):
    directory = cached("build-arm64", lambda _: None) / re.sub(r"\W", "-", str(SOURCE))
    settings = {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64",
                "CMAKE_C_COMPILER": "aarch64-linux-gnu-gcc", "CMAKE_SYSROOT": sysroot,
                "CMAKE_CROSSCOMPILING_EMULATOR": ";".join(emulator(sysroot)),
                "AGENTGUARD_TESTS": "ON", "AGENTGUARD_WERROR": "ON"}
    packages = {"PKG_CONFIG_SYSROOT_DIR": str(sysroot), "PKG_CONFIG_LIBDIR":
                f"{sysroot}/usr/lib/aarch64-linux-gnu/pkgconfig:{sysroot}/usr/share/pkgconfig"}
    subprocess.run(["cmake", "-S", SOURCE, "-B", directory,
                    *(f"-D{name}={value}" for name, value in settings.items())],
                   env={**os.environ, **packages}, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", directory, "--parallel", str(os.cpu_count())], check=True,
                   stdout=subprocess.DEVNULL)
    return directory


def test_the_unit_tests_pass(build):
    subprocess.run(["ctest", "-R", "^unit/", "--output-on-failure", "--no-tests=error"], cwd=build,
                   check=True)


def test_the_shim_under_qemu_user(sysroot, build, tmp_path):
    workspace = tmp_path / "ws"
    workspace.mkdir()
    (workspace / "notes").write_text("notes\n")
    (tmp_path / "secret").write_text(SECRET)
    (workspace / "link").symlink_to("../secret")

    def cat(*options):
        return subprocess.run([*emulator(sysroot, *options), next(sysroot.glob("**/bin/cat")),
                               "notes", "../secret", "link"], cwd=workspace, capture_output=True,
                              env={"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"),
                                   "TMPDIR": str(workspace)}, text=True, check=False)

    assert cat().stdout == "notes\n" + SECRET * 2
    guarded = cat("-E", f"LD_PRELOAD={next(build.glob('lib*/**/libagentguard.so'))}")
    assert guarded.stdout == "notes\n" and guarded.stderr.count("Permission denied") == 2


@pytest.fixture(scope="module")
def guest(sysroot, build, tmp_path_factory):
    """What each step of aarch64-init.sh printed, and its exit status."""
    require("qemu-system-aarch64", "cpio")
    kernel = debian_packages("linux-arm64", "arm64",
                             ["linux-image-arm64", "tiny-initramfs", "busybox-static"])
    tree, console = tmp_path_factory.mktemp("root"), tmp_path_factory.mktemp("out") / "console"
    tree.chmod(0o755)
    subprocess.run(["cmake", "--install", build, "--prefix", tree / "usr"], check=True,
                   stdout=subprocess.DEVNULL)
    (tree / "lib").symlink_to("usr/lib")
    (tree / "bin").symlink_to("usr/bin")
    for library in sysroot.glob("**/lib/aarch64-linux-gnu/*.so.*"):
        if library.exists():
            shutil.copy(library, tree / "lib")
    for program in [next(kernel.glob("**/bin/busybox")), *build.glob("programs/churn*")]:
        shutil.copy(program, tree / "bin")
    shutil.copy(next(sysroot.glob("**/bin/dash")), tree / "bin/sh")
    shutil.copy(next(sysroot.glob("**/bin/cat")), tree / "bin")
    (tree / "etc/ssl/certs").mkdir(parents=True)  # the gateway starts only with certificates
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", tree / "etc/ssl/certs")
    shutil.copy(Path(__file__).with_name("aarch64-init.sh"), tree / "init")
    emulate(["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"], kernel, tree, console,
            timeout=3600)
    print(output := console.read_text())
    return {name: (text, int(status)) for name, text, status in
            re.findall(r"^== (\S+)\n(.*?)^== status (\d+)$", output, re.M | re.S)}


def test_doctor_and_the_probe_on_an_aarch64_kernel(guest):
    assert "on aarch64" in guest["doctor"][0] and guest["doctor"][1] == 0
    assert guest["probe"][1] == 0


def test_each_layer_on_an_aarch64_kernel(guest):
    assert guest["none"][0].count("leaked") == 6
    assert guest["shim"] == guest["check"] == ("done 1\n", 0)
    assert guest["check-static"] == (guest["none"][0], 99)
    assert guest["run"] == guest["run-static"] == ("done 1\n", 0)
