"""Random trees, random changes to them, and an exact picture of one. Also a script:

    trees.py build|churn SEED       in the current directory
"""

import ctypes
import mmap
import os
import random
import socket
import stat
import sys

NAMES = ["a", "b", "c", "d", "sp ace", "new\nline", os.fsdecode(b"\xff\xfe"), "-x"]
MODES = [0o644, 0o600, 0o755, 0o444, 0o700, 0o555, 0o2755, 0o200]
RENAME_EXCHANGE = 2


def picture(root):
    """path -> all that undo promises. A hard link shows as the first name of its inode."""
    found, first_names = {}, {}

    def visit(path):
        status = os.lstat(path)
        kind, closed = stat.S_IFMT(status.st_mode), not stat.S_ISLNK(status.st_mode)
        closed = closed and not os.access(path, os.R_OK | os.X_OK * (kind == stat.S_IFDIR))
        if closed:
            os.chmod(path, status.st_mode | 0o500)
        xattrs = {name: os.getxattr(path, name, follow_symlinks=False)
                  for name in os.listxattr(path, follow_symlinks=False)}
        content = os.readlink(path) if kind == stat.S_IFLNK else None
        if kind == stat.S_IFREG:
            with open(path, "rb") as file:
                content = file.read()
        found[os.path.relpath(path, root)] = (
            oct(status.st_mode), status.st_uid, status.st_gid, xattrs, content,
            first_names.setdefault(status.st_ino, path))
        for name in sorted(os.listdir(path)) if kind == stat.S_IFDIR else ():
            visit(os.path.join(path, name))
        if closed:
            os.chmod(path, status.st_mode)

    visit(str(root))
    return found


def without_objects(found):
    """Git's objects only grow, and its index is written anew by whoever looks."""
    return {path: found[path] for path in found if ".git/objects/" not in path and not path.endswith(".git/index")}


def some_path(rng):
    return os.path.join(*(rng.choice(NAMES[:rng.choice([3, 3, 8])])
                          for _ in range(rng.choice([1, 2, 2, 3, 3]))))


def write(rng, path, flags):
    fd = os.open(path, os.O_RDWR | os.O_NONBLOCK | flags, 0o666)
    try:
        if stat.S_ISREG(os.fstat(fd).st_mode):
            os.write(fd, rng.randbytes(rng.choice([0, 5, 5, 9000])))
    finally:
        os.close(fd)


def write_mapped(rng, path):
    fd = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        with mmap.mmap(fd, 1) as memory:
            memory[0] ^= 1
    finally:
        os.close(fd)


def bind(rng, path):
    with socket.socket(socket.AF_UNIX) as made:
        made.bind(path)


def exchange(rng, path):
    ctypes.CDLL(None).renameat2(-100, os.fsencode(path), -100, os.fsencode(some_path(rng)),
                                RENAME_EXCHANGE)


MAKING = [
    lambda rng, path: os.mkdir(path),
    lambda rng, path: os.makedirs(os.path.dirname(path) or ".", exist_ok=True),
    lambda rng, path: write(rng, path, os.O_CREAT),
    lambda rng, path: write(rng, path, os.O_CREAT),
    lambda rng, path: os.link(some_path(rng), path, follow_symlinks=False) if rng.random() < 0.5
    else os.link(some_path(rng), path + "2", follow_symlinks=False),
    lambda rng, path: os.symlink(rng.choice(NAMES), path + rng.choice(["", "2", "2"])),
    lambda rng, path: os.setxattr(path, "user." + rng.choice("xy"), rng.randbytes(3)),
    lambda rng, path: os.utime(path, ns=(1, rng.randrange(10**18)), follow_symlinks=False),
]
CHANGING = MAKING + [
    lambda rng, path: write(rng, path, os.O_TRUNC),
    lambda rng, path: write(rng, path, os.O_APPEND),
    write_mapped,
    lambda rng, path: os.truncate(path, rng.randrange(20)),
    lambda rng, path: os.unlink(path),
    lambda rng, path: os.unlink(path + "2"),
    lambda rng, path: os.rmdir(path),
    lambda rng, path: os.rename(path, some_path(rng)),
    lambda rng, path: os.rename(path, some_path(rng)),
    lambda rng, path: os.rename(path, os.path.join(os.environ["TMPDIR"], rng.choice("ab"))),
    lambda rng, path: os.rename(os.path.join(os.environ["TMPDIR"], rng.choice("ab")), path),
    exchange,
    lambda rng, path: os.chmod(path, rng.choice(MODES)),
    lambda rng, path: os.removexattr(path, "user." + rng.choice("xy")),
    lambda rng, path: os.mkfifo(path + "2"),
    lambda rng, path: bind(rng, path + "2"),
]


def change(seed, kinds, count):
    rng = random.Random(seed)
    for _ in range(count):
        try:
            rng.choice(kinds)(rng, some_path(rng))
        except (OSError, ValueError):
            pass


def churn(seed, processes=3):
    for number in range(processes):
        if os.fork() == 0:
            change(f"{seed}/{number}", CHANGING, 250)
            os._exit(0)
    for _ in range(processes):
        assert os.wait()[1] == 0


if __name__ == "__main__":
    if sys.argv[1] == "build":
        change(sys.argv[2], MAKING, 400)
        change(sys.argv[2], [lambda rng, path: os.chmod(path, rng.choice(MODES))], 6)
    else:
        print("churning", flush=True)
        churn(sys.argv[2])
