"""A reader of `agentguard watch --json`, and a command that floods it."""

import json
import subprocess
import threading

import pytest
from reviewing import PATIENCE

# Takes a count and a pattern such as "/outside/{}", and prints how many of its writes were refused.
FLOOD = """
import os, sys
refused = 0
for number in range(int(sys.argv[1])):
    try:
        os.close(os.open(sys.argv[2].format(number), os.O_WRONLY | os.O_CREAT))
    except PermissionError:
        refused += 1
print(refused)
"""


class Watcher:
    """A thread reads all the while. A line that is not JSON in UTF-8 fails the test."""

    def __init__(self, world):
        self.process = world.start("none", world.agentguard, "watch", "--json", text=False,
                                   errors=None, stderr=subprocess.STDOUT)
        self.lines, self._events, self._changed = [], [], threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()
        self.wait_for("ready")

    def _read(self):
        for line in self.process.stdout:
            with self._changed:
                self.lines.append(line)
                self._changed.notify_all()

    def all(self, event=None, **wanted):
        self._events += [json.loads(line.decode()) for line in self.lines[len(self._events):]]
        return [each for each in self._events
                if event in (None, each["event"]) and wanted.items() <= each.items()]

    def wait_until(self, condition):
        with self._changed:
            outcome = self._changed.wait_for(condition, PATIENCE)
        assert outcome, f"gave up waiting after {self.lines[-20:]}"
        return outcome

    def wait_for(self, event, **wanted):
        return self.wait_until(lambda: self.all(event, **wanted))[-1]

    def latest(self, event, key):
        """The present state of each thing that the event tells of."""
        return list({each[key]: each for each in self.all(event)}.values())


@pytest.fixture
def open_watcher(started):
    def open_one(world):
        watcher = Watcher(world)
        started(watcher.process)
        return watcher
    return open_one
