"""The shim's symbols against libc's: nothing is unhooked without a reason, or untested."""
# ctest labels: unsanitized

import fnmatch
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD
from hook_cases import EXERCISES, symbol_of
from test_home_hints import LOOKS

TESTED_ELSEWHERE = {"acct": "test_hooks.py", "__asan_default_options": "test_interposing.py",
                    "fdopendir": "test_made_shared.py",
                    "getpeername": "test_gateway_names.py",
                    **dict.fromkeys(["flock", "inotify_init", "inotify_init1"],
                                    "test_run_fidelity.py"),
                    **dict.fromkeys(["close", "fcntl", "fcntl64"], "test_shim_log.py"),
                    **dict.fromkeys(set(LOOKS) - {"syscall"}, "test_home_hints.py")}
NOT_IN_EVERY_LIBC = {"openat2", "pidfd_spawn", "pidfd_spawnp", "__asan_default_options"}

# A function needs a hook or a reason if its name, or a parameter in its header, suggests that it
# reaches a file, a program or the network.
TELLING_NAME = re.compile(
    r"open|creat(?!e)|exec|spawn|system|link|rename|remove|^(__x)?mk|rmdir|dir|trunc|chmod|chown|"
    r"utime|(?<!mute)xattr|chflags|mount|swapo|chroot|glob|fts|ftw|tmp|temp|connect|bind|listen|send|"
    r"sock|host|addrinfo|nameinfo|res_|resv|rcmd|ruser|clnt|svc|rpc|pmap|syscall|syslog|login|"
    r"logout|pwdf|^[gs]ets[pg](ent|nam)|^getut|^putut|pty$|getpt|getpass|daemon|^ioctl|_module|"
    r"^acct|handle_at|notify_(add|mark)")
TELLING_PARAMETER = re.compile(
    r"char \*(__restrict )?\s*\w*(path|file|dir|template|command|host|from|old)\w*|"
    r"sockaddr|SOCKADDR_ARG")

HEADERS = """
    aio dirent dlfcn fcntl fstab fts ftw glob grp gshadow iconv ifaddrs libintl locale mntent mqueue
    netdb nl_types pty pwd resolv sched semaphore shadow spawn stdio stdlib syslog time unistd utime
    utmp utmpx wordexp netinet/in sys/fanotify sys/inotify sys/ipc sys/mman sys/mount sys/quota
    sys/socket sys/stat sys/statfs sys/statvfs sys/swap sys/time sys/xattr
""".split()


def exported_functions(library):
    lines = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True).splitlines()
    return {name.split("@")[0] for _, kind, name in map(str.split, lines)
            if kind in "TWi" and "GLIBC_PRIVATE" not in name}


@pytest.fixture(scope="module")
def hooks():
    return exported_functions(next(BUILD.glob("lib*/**/libagentguard.so")))


@pytest.fixture(scope="module")
def libc():
    maps = Path("/proc/self/maps").read_text(encoding="utf-8")
    return exported_functions(re.search(r"/\S*/libc\.so\.6", maps)[0])


def declared_with_a_telling_parameter():
    source = subprocess.run(["gcc", "-E", "-P", "-D_GNU_SOURCE", "-"], text=True, check=True,
                            input="".join(f"#include <{name}.h>\n" for name in HEADERS),
                            stdout=subprocess.PIPE).stdout
    declarations = re.findall(r"\bextern\b[^;(]*?(\w+)\s*\(([^;]*);", source)
    return {name for name, rest in declarations if TELLING_PARAMETER.search(rest)}


def exemptions():
    """The patterns. Each paragraph of the file must begin with its reason."""
    text = Path(__file__).with_name("unhooked.txt").read_text(encoding="utf-8")
    assert all(paragraph.startswith("# ") for paragraph in text.split("\n\n"))
    return re.sub(r"#.*", "", text).split()


def test_every_telling_libc_function_is_hooked_or_exempt(hooks, libc):
    by_parameter = declared_with_a_telling_parameter()
    assert {"fopen", "getnameinfo", "stat"} <= by_parameter
    telling = {name for name in libc if TELLING_NAME.search(name) or name in by_parameter}
    exempt = {name for pattern in exemptions() for name in fnmatch.filter(libc, pattern)}
    assert " ".join(sorted(telling - hooks - exempt)) == ""
    assert sorted(hooks & exempt) == []


def test_the_shim_exports_only_libcs_names(hooks, libc):
    assert sorted(hooks - libc - NOT_IN_EVERY_LIBC) == []


def test_every_hook_has_a_scenario(hooks):
    assert hooks == {symbol_of(name) for name in EXERCISES} | set(TESTED_ELSEWHERE)
