"""A command on a pseudo-terminal, seen through a terminal emulator.

    with Screen(world, "none", world.agentguard, "watch") as screen:
        screen.wait_for("No runs")
        screen.type("q")
        assert screen.wait() == 0
"""

import fcntl
import os
import re
import select
import struct
import termios
import threading

import pyte

PATIENCE = 60
UP, DOWN, RIGHT, LEFT, ESCAPE = "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1b"
ALTERNATE_SCREEN_MODES = {47, 1047, 1049}


class Emulator(pyte.Screen):
    """With what xterm has and pyte lacks: the alternate screen, repeating and scrolling."""

    def __init__(self, columns, lines):
        self.bells, self.last_drawn, self.main_screen = 0, " ", None
        super().__init__(columns, lines)

    def bell(self, *_):
        self.bells += 1

    def draw(self, data):
        self.last_drawn = data[-1]
        super().draw(data)

    def repeat(self, count):
        self.draw(self.last_drawn * max(count, 1))

    def _scroll(self, count, edge, step):
        row, self.cursor.y = self.cursor.y, (self.margins or (0, self.lines - 1))[edge]
        for _ in range(max(count, 1)):
            step()
        self.cursor.y = row

    def scroll_up(self, count):
        self._scroll(count, 1, self.index)

    def scroll_down(self, count):
        self._scroll(count, 0, self.reverse_index)

    def set_mode(self, *modes, **keywords):
        if keywords.get("private") and ALTERNATE_SCREEN_MODES & set(modes) and not self.main_screen:
            self.main_screen = dict(self.buffer), self.cursor.x, self.cursor.y
            self.buffer.clear()
        super().set_mode(*modes, **keywords)

    def reset_mode(self, *modes, **keywords):
        if keywords.get("private") and ALTERNATE_SCREEN_MODES & set(modes) and self.main_screen:
            rows, self.cursor.x, self.cursor.y = self.main_screen
            self.buffer.clear()
            self.buffer.update(rows)
            self.main_screen = None
        super().reset_mode(*modes, **keywords)


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}


class Screen:
    """Starts `argv` as world.start does, as the leader of a session with a terminal of its own.

    `raw` has every byte that the terminal was sent, and `emulator` the cells, the cursor and the
    count of `bells`. A thread reads all the while, so the command never waits for the test.
    """

    def __init__(self, world, layer, *argv, columns=80, lines=24, env=None, **keywords):
        self.raw, self.emulator = b"", Emulator(columns, lines)
        self._stream, self._changed = Stream(self.emulator), threading.Condition()
        self.master, self.slave = os.openpty()
        os.fchown(self.slave, world.uid, -1)
        self.resize(columns, lines)
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        self.process = world.start(
            layer, *argv, env={"TERM": "xterm-256color", **(env or {})}, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0),
            **{**streams, **keywords})
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while not self._closing.is_set():
            select.select([self.master], [], [], 0.05)
            self._take_output()

    def _take_output(self):
        """False if there was none."""
        with self._changed:
            if not select.select([self.master], [], [], 0)[0]:
                return False
            data = os.read(self.master, 65536)
            self.raw += data
            self._stream.feed(data)
            self._changed.notify_all()
            return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        self.process.kill()
        self.process.wait()

    def hang_up(self):
        """As when the terminal's window is closed."""
        if not self._closing.is_set():
            self._closing.set()
            self._reader.join()
            os.close(self.master)
            os.close(self.slave)

    def type(self, text):
        os.write(self.master, text.encode())

    def resize(self, columns, lines):
        with self._changed:
            self.emulator.resize(lines, columns)
            fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    @property
    def rows(self):
        with self._changed:
            cells, columns = self.emulator.buffer, range(self.emulator.columns)
            return ["".join(cells[y][x].data for x in columns).rstrip()
                    for y in range(self.emulator.lines)]

    @property
    def text(self):
        return "\n".join(self.rows)

    @property
    def is_alternate(self):
        return self.emulator.main_screen is not None

    def wait_until(self, condition, wanted="the condition"):
        """Asks `condition` again whenever there is output, and gives its first true answer."""
        with self._changed:
            outcome = self._changed.wait_for(condition, PATIENCE)
        assert outcome, f"gave up waiting for {wanted}:\n{self.text}"
        return outcome

    def wait_for(self, pattern):
        """The match of a regular expression in `text`. ^ and $ match at each row."""
        return self.wait_until(lambda: re.search(pattern, self.text, re.M), repr(pattern))

    def wait_for_no(self, pattern):
        self.wait_until(lambda: not re.search(pattern, self.text, re.M), f"{pattern!r} to go")

    def wait(self):
        """The command's exit status, once all that it wrote is on the screen."""
        status = self.process.wait(PATIENCE)
        while not self._closing.is_set() and self._take_output():
            pass
        return status
