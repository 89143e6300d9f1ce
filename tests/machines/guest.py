"""Runs a script under another kernel, in qemu, with no network device."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from downloads import debian_packages, require
from harness import BUILD, SOURCE

MODULES = ["virtio_pci", "virtio_blk", "9pnet_virtio", "9p", "crc32c_generic", "ext4"]


def module_files(kernel_tree):
    """The modules that the guest needs, each after those that it depends on."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in kernel_tree.rglob("*.ko*")}
    ordered = {}

    def add(name):
        if name in files and name not in ordered:  # else it is built in
            code = subprocess.check_output(["xz", "-dcf", files[name]])
            for needed in re.search(rb"\0depends=([^\0]*)", code)[1].decode().split(","):
                add(needed.replace("-", "_"))
            ordered[name] = code

    for name in MODULES:
        add(name)
    return ordered


def make_initramfs(scratch, kernel_tree, shares, script):
    tree = scratch / "initramfs"
    for directory in ("bin", "dev", "modules", "new"):
        (tree / directory).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), tree / "bin")
    shutil.copy(Path(__file__).with_name("guest-init.sh"), tree / "init")
    modules = module_files(kernel_tree)
    for name, code in modules.items():
        (tree / "modules" / name).write_bytes(code)
    (tree / "modules/order").write_text("".join(f"{name}\n" for name in modules))
    (tree / "shares").write_text("".join(
        f"share{n} {options} {path}\n" for n, (path, options) in enumerate(shares)))
    (tree / "job").write_text(script)
    return tree


def emulate(machine, kernel_tree, tree, console, timeout):
    """Boots the kernel with `tree` as its first root. `machine` is qemu and its options."""
    serial = "ttyAMA0" if machine[0].endswith("aarch64") else "ttyS0"
    archive = tree.with_suffix(".cpio")
    archive.write_bytes(subprocess.check_output("find . | cpio --quiet -o -H newc -R 0:0", shell=True,
                                                cwd=tree))
    subprocess.run([*machine, "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                    "-m", "3G", "-kernel", next(kernel_tree.glob("boot/vmlinuz-*")),
                    "-initrd", archive, "-serial", f"file:{console}", "-append",
                    f"console={serial} quiet panic=-1 mitigations=off no_timer_check"],
                   check=True, timeout=timeout, stdin=subprocess.DEVNULL)


def boot_debian(tmp_path_factory, script, timeout):
    """As boot, under Debian's own x86-64 kernel. The result holds the console's output."""
    if platform.machine() != "x86_64":
        pytest.skip("the guest runs this machine's programs on an x86-64 kernel")
    require("qemu-system-x86_64", "busybox", "cpio", "xz", "/sbin/mke2fs")
    # The kernel's package depends on some maker of an initramfs, and this is the smallest.
    kernel = debian_packages("linux-amd64", "amd64", ["linux-image-amd64", "tiny-initramfs"])
    return boot(kernel, tmp_path_factory.mktemp("guest"), script, timeout)


def boot(kernel_tree, scratch, script, timeout):
    """Runs `script` as root in a directory that the host sees too, and returns that directory."""
    results, disk = scratch / "results", scratch / "disk"
    results.mkdir()
    # cmake --install leaves its manifest in the build directory.
    shares = [("/usr", "ro,cache=loose"), ("/etc", "ro,cache=loose"), (SOURCE, "ro,cache=loose"),
              (BUILD, "rw,cache=loose"), (results, "rw")]
    script = f"export PATH=/usr/sbin:/usr/bin HOME=/root\ncd '{results}'\n{script}"
    tree = make_initramfs(scratch, kernel_tree, shares, script)
    disk.touch()
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", disk, "4G"], check=True)
    machine = ["qemu-system-x86_64", "-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
    for n, (path, options) in enumerate(shares):
        machine += ["-virtfs", f"local,path={path},mount_tag=share{n},security_model=none,"
                               f"multidevs=remap,readonly={'off' if options.startswith('rw') else 'on'}"]
    try:
        emulate(machine, kernel_tree, tree, results / "console", timeout)
    finally:
        disk.unlink()
    return results
