"""A use of every system call that a policy governs, for tests that make them behind the hooks."""

import os
import socket
import stat
import struct

from kernel import CWD, EMPTY_PATH, Result, numbers

WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
TIMES = [1000, 0, 2000, 0]
KEY, OLD_KEY = "user.new", "user.old"


def _changes(file, new, directory):
    held = Result(-1)
    return {
        "open": (file, WRITE, 0o600), "openat": (CWD, new, WRITE, 0o640), "creat": (new, 0o600),
        "openat2": (CWD, new, [WRITE, 0o600, 0], 24),
        "mkdir": (new, 0o750), "mkdirat": (CWD, new, 0o750),
        "mknod": (new, stat.S_IFIFO | 0o600, 0), "mknodat": (CWD, new, stat.S_IFREG | 0o600, 0),
        "symlink": ("text", new), "symlinkat": ("text", CWD, new),
        "link": (file, new), "linkat": (CWD, file, CWD, new, 0),
        "rename": (file, new), "renameat": (CWD, file, CWD, new),
        "renameat2": (CWD, file, CWD, new, 1),
        "unlink": (file,), "unlinkat": (CWD, directory, 0x200), "rmdir": (directory,),
        "truncate": (file, 2),
        "chmod": (file, 0o600), "fchmod": (held, 0o600), "fchmodat": (CWD, file, 0o600),
        "fchmodat2": (held, "", 0o600, EMPTY_PATH),
        # Anyone's chown shows, since it clears the set-user-ID bit.
        "chown": (file, -1, -1), "lchown": (file, -1, -1), "fchown": (held, -1, -1),
        "fchownat": (held, "", -1, -1, EMPTY_PATH),
        "utime": (file, [1000, 2000]), "utimes": (file, TIMES), "futimesat": (CWD, file, TIMES),
        "utimensat": (held, 0, TIMES, 0),
        "setxattr": (file, KEY, "v", 1, 0), "lsetxattr": (file, KEY, "v", 1, 0),
        "fsetxattr": (held, KEY, "v", 1, 0), "setxattrat": (CWD, file, 0, KEY, ["v", 1], 16),
        "removexattr": (file, OLD_KEY), "lremovexattr": (file, OLD_KEY),
        "fremovexattr": (held, OLD_KEY), "removexattrat": (CWD, file, 0, OLD_KEY),
        "file_setattr": (CWD, file, [0x80, 0, 0], 24, 0),
    }


CHANGES = [name for name in _changes("", "", "") if name in numbers()]


def lay_out_changes(base):
    """Gives each call a directory. Returns pairs of calls: an open, then the change."""
    calls = []
    for name in CHANGES:
        file, new, directory = (base / name / part for part in ("file", "new", "directory"))
        directory.mkdir(parents=True)
        file.write_text("as it was")
        try:
            os.setxattr(file, OLD_KEY, b"old")
        except OSError:
            pass  # the calls on attributes then fail unguarded too, and are left out
        calls += [("openat", CWD, file, os.O_RDONLY), (name, *_changes(file, new, directory)[name])]
    return calls


def mark_set_user_id(base):
    for file in base.glob("*chown*/file"):
        file.chmod(0o4755)


def execs(program, *arguments):
    argv = [program, *arguments, 0]
    return {"execve": ("execve", program, argv, [0]),
            "execveat": ("execveat", CWD, program, argv, [0], 0)}


def sends(peer):
    """Each way to get a datagram, holding the call's name, to a struct sockaddr."""
    made = ("socket", struct.unpack_from("H", peer)[0], socket.SOCK_DGRAM, 0)

    def header(text):
        return [peer, len(peer), [text, len(text)], 1, 0, 0, 0, 0]

    return {
        "connect": [made, ("connect", Result(-1), peer, len(peer)),
                    ("write", Result(-2), "connect", 7)],
        "sendto": [made, ("sendto", Result(-1), "sendto", 6, 0, peer, len(peer))],
        "sendmsg": [made, ("sendmsg", Result(-1), header("sendmsg"), 0)],
        "sendmmsg": [made, ("sendmmsg", Result(-1), header("sendmmsg"), 1, 0)],
    }


def every_send(peer):
    return [call for calls in sends(peer).values() for call in calls]


def stream(verb, peer):
    """Makes a stream socket, and connects or binds it."""
    return [("socket", struct.unpack_from("H", peer)[0], socket.SOCK_STREAM, 0),
            (verb, Result(-1), peer, len(peer))]
