"""Writes logs from docs/log.md alone, so that the report is checked against the format itself.

`logs.py COUNT FILE` writes a large one to measure with.
"""

import datetime
import hashlib
import json
import sys

START = datetime.datetime(2026, 3, 2, 9, 15, 4)


class Run:
    """Each method makes one record, and returns its line."""

    def __init__(self, name="5be1c09a", layer="check", argv=("make",), step=1000):
        self.id, self.layer, self.step = f"20260302T091504.302118-{name}", layer, step
        self.lines, self.hash = [], ""
        self.event("start", layer=layer, workspace="/work", policy="profile:default",
                   tmpdir="/tmp/private", argv=list(argv))

    def record(self, pid=100, **fields):
        time = START + datetime.timedelta(microseconds=len(self.lines) * self.step)
        record = {"v": 1, "time": time.isoformat(timespec="microseconds") + "Z", "run": self.id,
                  "pid": pid, **fields}
        line = json.dumps(record, separators=(",", ":"))[:-1]
        if self.layer != "shim":
            line += f',"seq":{len(self.lines)}'
            self.hash = hashlib.sha256((self.hash + line).encode()).hexdigest()
            line += f',"hash":"{self.hash}"'
        self.lines.append(line + "}\n")
        return self.lines[-1]

    def event(self, event, **fields):
        return self.record(event=event, **fields)

    def request(self, action, target, verdict="allow", **fields):
        return self.record(**{"program": "/usr/bin/make", "call": "open", "action": action,
                              "requested": target, "resolved": target, "verdict": verdict,
                              "rule": "unlisted", "by": "policy", "hooked": True, **fields})

    def exec(self, pid, ppid, caller, command, **fields):
        argv = command.split()
        return self.request("exec", f"/usr/bin/{argv[0]}", pid=pid, ppid=ppid, call="execve",
                            program=f"/usr/bin/{caller}", argv=argv, **fields)

    def end(self, **fields):
        return self.event("end", **{"status": 0, "suppressed": 0, "lost": 0, **fields})

    def save(self, path):
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(self.lines)
        return path


def eventful_run():
    """One of everything."""
    run = Run(argv=["make", "all"])
    run.exec(101, 100, "agentguard", "make all")
    run.exec(102, 101, "make", "sh -c compile")
    run.exec(102, 101, "sh", "cc -c main.c")
    run.exec(103, 102, "cc", "as -o main.o")
    run.request("write", "/work/main.o", pid=103)
    run.request("write", "/dev/null", pid=103)
    run.request("write", "/work/old.o", pid=101, call="unlinkat")
    run.request("write", "/work/.git/hooks/pre-commit", pid=101)
    run.request("connect", "192.0.2.7:443", pid=101, host="registry.test")
    for _ in range(3):
        run.request("read", "/work/.env", "deny", pid=101, requested="notes",
                    rule="profile:secrets:3")
    run.request("write", "/etc/motd", "deny", pid=101, by="timeout")
    run.exec(104, 101, "make", "git push", by="human")
    run.exec(105, 101, "make", "leak")
    run.request("read", "/home/me/key", "breach", pid=105, program="/usr/bin/leak", hooked=False,
                cause="static binary")
    run.request("read", "/etc/hosts", pid=105, program="/usr/bin/leak", hooked=False,
                cause="static binary")
    run.event("blind-spot", program="/usr/bin/node", channel="io_uring")
    run.event("out-of-reach", program="/usr/bin/leak", cause="static binary")
    run.event("refusal", program="/usr/bin/gdb", call="ptrace", reason="outside process")
    run.event("unenforced", reason="no Landlock")
    run.event("policy-change", policy="/etc/p.ini", section="allow", line="read = /opt",
              reason="needs the SDK", user="root")
    run.end(status=99, suppressed=7)
    return run


def large_run(count):
    """A build that writes a new file with almost every record, and has one breach half way."""
    run = Run(step=100)
    run.exec(101, 100, "agentguard", "make")
    pid = 101
    for i in range(count - 3):
        if i == count // 2:
            run.request("read", "/home/me/needle", "breach", pid=pid, hooked=False,
                        cause="raw syscall")
        elif i % 100 == 0:
            pid += 1
            run.exec(pid, 101, "make", f"cc -O2 -c src/unit{i}.c")
        else:
            run.request("write", f"/work/build/part{i // 1000}/object{i}.o", pid=pid,
                        program="/usr/bin/cc")
    run.end(status=99)
    return run


if __name__ == "__main__":
    large_run(int(sys.argv[1])).save(sys.argv[2])
