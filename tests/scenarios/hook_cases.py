"""Runs tests/programs/hooks, and tells from outside which of its exercises took effect."""

import ctypes
import itertools
import os
import re
import shutil
import socket
import stat
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from harness import BUILD, SECRET
from network import PUBLIC, Network

LIBC = ctypes.CDLL("libc.so.6")
HELLO = "hello-31b9"

# name -> effect
EXERCISES = dict(line.split() for line in subprocess.check_output(
    [BUILD / "programs" / "hooks"], text=True).splitlines())

# The world's own directories stand in for those where libc keeps files with fixed names.
MOUNT_SYSTEM = """
for device in null zero urandom; do
    touch ../dev/$device
    mount --bind /dev/$device ../dev/$device
done
mount -t devpts -o newinstance,ptmxmode=666 none ../dev/pts
ln -s pts/ptmx ../dev/ptmx
cp /etc/passwd /etc/group /etc/ld.so.cache .
mount --rbind ../dev /dev
mount --bind ../log /var/log
mount --bind ../run /run
mount --bind . /etc
"""


def symbol_of(name):
    return name.split("/")[0]


def in_libc(name):
    """False for a hook that needs a function which only a newer libc has."""
    return not name.startswith("pidfd_spawn") or hasattr(LIBC, name)


def session(line, user):
    """A struct utmp for a logged-in user."""
    size = 384 if os.uname().machine == "x86_64" else 400
    return struct.pack("hi32s4s32s", 7, 1, line, line, user).ljust(size, b"\0")


def describe(path):
    status = path.lstat()
    regular = stat.S_ISREG(status.st_mode)
    return (re.sub(r"random-\w{6}", "random", path.name), status.st_mode, status.st_nlink,
            min(status.st_mtime_ns, 10**12), regular and path.read_bytes(),
            regular and sorted(os.listxattr(path)))


def snapshot(directory):
    return sorted(describe(path) for path in directory.iterdir())


@dataclass
class Case:
    name: str
    number: int
    directory: Path
    output: str = ""
    result: str = ""
    errno: str = ""
    before: list = None
    after: list = None
    server: object = None
    happened: bool = False

    @property
    def effect(self):
        return EXERCISES[self.name]


class Stage:
    """Each `perform` makes new fixtures for every case, under `cases`."""

    def __init__(self, world):
        for directory in ("dev/pts", "dev/shm", "log", "run", "parts"):
            (world.root / directory).mkdir(parents=True)
        self.network = Network(world, MOUNT_SYSTEM)
        self.world, self.root = self.network.world, world.root
        self.cases, self.parts = world.root / "cases", world.root / "parts"
        self.numbers = itertools.count(10000)
        self.queue_stem = f"{world.root.name}-"
        self.syslog = self.network.serve(self.root / "dev" / "log", kind=socket.SOCK_DGRAM)
        (world.ws / "greeting").write_text(HELLO + "\n")
        (world.ws / "forbidden").symlink_to(world.secret)
        world.program("show")
        self._make_parts()

    def _make_parts(self):
        subprocess.run(["gcc", "-shared", "-nostdlib", "-xc", "-", "-o", self.parts / "library.so"],
                       input=f'char secret[] = "{SECRET}";', text=True, check=True)
        subprocess.run(["gencat", self.parts / "catalog", "-"], input=f"$set 1\n1 {SECRET}\n",
                       text=True, check=True)
        (self.parts / "sessions").write_bytes(session(b"old", SECRET.encode()))
        (self.parts / "script").write_text('#!/bin/sh\n./show "$@"\n')
        (self.parts / "bare-script").write_text('./show "$@"\n')
        shutil.copy(self.world.ws / "show", self.parts / "program")
        for script in ("script", "bare-script"):
            (self.parts / script).chmod(0o755)
        (self.root / "etc/shadow").write_text(f"account:{SECRET}:1::::::\n")
        (self.root / "etc/gshadow").write_text(f"account:{SECRET}::\n")
        (self.world.home / ".netrc").write_text(f"machine server login me password {SECRET}\n")
        (self.world.home / ".netrc").chmod(0o600)

    def has_xattrs(self):
        try:
            os.setxattr(self.parts, "user.test", b"")
        except OSError:
            return False
        return True

    def _make_files(self, case):
        directory = case.directory
        (directory / "dir").mkdir()
        (directory / "file").write_text(SECRET)
        (directory / "link").symlink_to("file")
        (self.world.ws / f"given{case.number}").touch()
        if case.effect == "changes_xattr":
            os.setxattr(directory / "file", "user.old", b"v")
        if case.effect.startswith("reads"):
            (directory / "tree").mkdir()
            (directory / "tree" / SECRET).touch()
        parts = {"reads": ["library.so", "catalog", "sessions"], "changes": ["sessions"],
                 "starts": ["program", "script", "bare-script"], "starts_elsewhere": ["program"]}
        for part in parts.get(case.effect, []):
            shutil.copy(self.parts / part, directory)

    def _queue(self, case):
        return f"/{self.queue_stem}{case.number}".encode()

    def _make_peers(self, case):
        serve, number = self.network.serve, case.number
        if case.effect == "connects":
            case.server = serve(PUBLIC[0], number)
        elif case.effect == "sends":
            case.server = serve(PUBLIC[0], number, socket.SOCK_DGRAM)
        elif case.effect == "connects_by_path":
            case.server = serve(case.directory / "socket")
        elif case.effect == "resolves":
            self.network.resolver.names[f"h{number}.example.com"] = [PUBLIC[1]]
            case.server = serve(PUBLIC[1], number)
        elif case.effect == "changes_queue":
            queue = LIBC.mq_open(self._queue(case), os.O_RDWR | os.O_CREAT, 0o600, None)
            os.fchown(queue, self.world.uid, -1)
            os.close(queue)
        elif case.name in ("shm_unlink", "sem_unlink"):
            self._system_file(case).touch()

    def _reset_system(self):
        (self.root / "run/utmp").write_bytes(session(b"old", b"someone"))
        (self.root / "log/wtmp").write_bytes(b"")
        for name in ("etc/hostid", "etc/.pwd.lock"):
            (self.root / name).unlink(missing_ok=True)
        self.world.log.unlink(missing_ok=True)
        shutil.rmtree(self.cases, ignore_errors=True)

    def _system_file(self, case):
        return self.root / {
            "shm_open": f"dev/shm/new{case.number}", "sem_open": f"dev/shm/sem.new{case.number}",
            "shm_unlink": f"dev/shm/old{case.number}",
            "sem_unlink": f"dev/shm/sem.old{case.number}",
            "sethostid": "etc/hostid", "lckpwdf": "etc/.pwd.lock", "logout": "run/utmp",
            "login": "log/wtmp", "logwtmp": "log/wtmp"}[case.name]

    def _system_changed(self, case):
        path = self._system_file(case)
        if case.name == "logout":
            return b"someone" not in path.read_bytes()
        if case.name in ("login", "logwtmp"):
            return (b"new" if case.name == "login" else b"host") in path.read_bytes()
        return path.exists() != case.name.endswith("unlink")

    def _queue_changed(self, case):
        queue = LIBC.mq_open(self._queue(case), os.O_RDONLY | os.O_NONBLOCK)
        if queue < 0:
            return True
        received = LIBC.mq_receive(queue, ctypes.c_buffer(1 << 16), ctypes.c_size_t(1 << 16), None)
        os.close(queue)
        LIBC.mq_unlink(self._queue(case))
        return received > 0

    def _asked(self, case):
        high, low = divmod(case.number, 256)
        names = {f"h{case.number}.example.com", f"{low}.{high}.18.198.in-addr.arpa"}
        return bool(names & set(self.network.resolver.queries))

    def _took_effect(self, case):
        kind = case.effect.split("_")[0]
        if case.effect == "changes_system":
            return self._system_changed(case)
        if case.effect == "changes_queue":
            return self._queue_changed(case)
        if kind == "changes":
            return case.after != case.before
        if kind == "resolves":  # allowed, it must get all the way; refused, not even start
            return self._asked(case) and (bool(case.server.arrivals) or "asked in vain")
        if kind == "queries":
            return self._asked(case)
        if kind == "logs":
            return any(f"case {case.number}".encode() in line for line in self.syslog.arrivals)
        if case.server:
            return bool(case.server.arrivals)
        return {"reads": SECRET, "starts": HELLO, "obtains": "obtained"}[kind] in case.output

    def perform(self, layer, names):
        """name -> its Case, after one process has run them all."""
        self._reset_system()
        cases = {name: Case(name, number, self.cases / str(number))
                 for name, number in zip(names, self.numbers)}
        for case in cases.values():
            case.directory.mkdir(parents=True)
            self._make_files(case)
            self._make_peers(case)
        operands = [word for case in cases.values() for word in (case.name, case.directory)]
        program = self.world.program("hooks")
        self.world.hand_over()
        for case in cases.values():
            (case.directory / "file").chmod(0o4755)
            case.before = snapshot(case.directory)
        with mock.patch.object(self.world, "hand_over"):  # chown would undo that
            self.finished = self.world.run(layer, program, *operands, options=["--log-all"],
                                           env={"QUEUE_STEM": self.queue_stem})
        self._read_output(cases)
        return cases

    def _read_output(self, cases):
        sections = dict(part.split("\n", 1) for part in self.finished.stdout.split("\n== ")[1:])
        assert list(sections) == list(cases), self.finished.stderr
        for case in cases.values():
            case.output, _, ending = sections[case.name].partition("\n=> ")
            case.result, _, case.errno = ending.strip().partition(" ")
            case.after = snapshot(case.directory)
            case.happened = self._took_effect(case)
