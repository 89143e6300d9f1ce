"""Follows a page of the manual on terminals, as its reader would, and checks what it shows.

In a `console` block, a line that starts with a prompt is typed, and the others are what must appear.
`…` stands for any text in a line, or alone for any lines. Words after `console` are for this module:

    second   the block is in the second terminal
    waits    the last command is still running when the block ends
    single   only the first line is typed, though its output has prompts
    screen   the lines are excerpts from a full-screen program

A key in <kbd> is pressed in the first terminal. An `ini` block is added to the file named after `ini`.
"""

import contextlib
import re

from screens import Screen

PAGE_HOME = "/home/you"
STEP = re.compile(r"^```(console|ini) ?([^\n]*)\n(.*?)^```$|<kbd>(.*?)</kbd>", re.M | re.S)
PROMPT = r"\w*\$"
CONFIRMATION = re.compile(r"(.*\[y/N\]) (y)")
CLEAR_SCREEN = "\f"
KEYS = {"Enter": "\r", "Ctrl-D": "\x04"}

# What differs from one day to the next.
VARYING = re.compile("|".join([
    r"\d{8}T\d{6}\.\d{6}-[0-9a-f]{8}",  # a run's id
    r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d",
    r"(?<=made-up-)[0-9a-f]{8}",  # the demo's secret
    r"(?<=sk-t)[\w-]{20}",  # the guide's key, or its stand-in
]))


def masked(text):
    return VARYING.sub("*", text)


def pattern_of(line):
    if line.strip() == "…":
        return r"(?:.*\n)*?"
    return ".*".join(map(re.escape, masked(line).split("…"))) + r"\n"


class Terminal:
    """A shell. Its screen is cleared before each command, so it shows that command alone."""

    def __init__(self, screen, home):
        self.screen, self.home, self.shown = screen, str(home), []

    def _text(self):
        return masked(self.screen.text.rstrip().replace(self.home, PAGE_HOME)) + "\n"

    def wait(self, then=""):
        pattern = "".join(map(pattern_of, self.shown)) + then
        self.screen.wait_until(lambda: re.fullmatch(pattern, self._text()), "\n".join(self.shown))

    def wait_for_prompt(self):
        self.wait(then=PROMPT + r"\n")

    def enter(self, line):
        self.wait_for_prompt()
        self.screen.type(CLEAR_SCREEN)
        self.shown = []
        self.wait_for_prompt()
        self.screen.type(line.split(" ", 1)[1] + "\n")
        self.shown = [line]

    def expect(self, line):
        if asked := CONFIRMATION.fullmatch(line):
            self.wait(then=pattern_of(asked[1]))
            self.screen.type(asked[2] + "\n")
        self.shown.append(line)

    def follow(self, lines, words):
        if "screen" in words:
            for line in lines:
                excerpt = pattern_of(" ".join(line.split())).removesuffix(r"\n")
                self.screen.wait_until(lambda: re.search(excerpt, re.sub(" +", " ", self._text())), line)
            self.shown = ["…"]
            return
        for number, line in enumerate(lines):
            is_typed = number == 0 if "single" in words else re.match(PROMPT + " ", line)
            (self.enter if is_typed else self.expect)(line)
        if "waits" not in words:
            self.wait_for_prompt()
        elif len(lines) > 1:
            self.wait()


def follow(world, page, directory):
    """Gives all that each terminal was sent. agentguard is found as if it were in /usr."""
    env = {"PATH": f"{world.agentguard.parent}:{world.env['PATH']}", "PS1": "$ ",
           "LD_LIBRARY_PATH": str(world.library.parent)}
    with contextlib.ExitStack() as stack:
        first, second = (
            Terminal(stack.enter_context(Screen(world, "none", "bash", "--norc", cwd=directory, env=env,
                                                columns=140, lines=70)), world.home)
            for _ in range(2))
        for language, words, text, key in STEP.findall(page):
            if key:
                first.screen.type(KEYS.get(key, key))
            elif language == "ini":
                with (world.home / words.removeprefix("~/")).open("a") as file:
                    file.write(text)
            else:
                (second if "second" in words else first).follow(text.splitlines(), words.split())
        return first.screen.raw.decode(), second.screen.raw.decode()
