"""No system call is left out by oversight."""

import errno
import re

from harness import SOURCE
from kernel import governed_calls, numbers, raw

EXEMPT = set(re.sub("#.*", "", (SOURCE / "tests/scenarios/untrapped.txt").read_text()).split())
TRAPS = (SOURCE / "checker/sandbox/traps.c").read_text()
TRAPPED = set(re.findall(r"\b(?:HANDLE|REFUSE|ANSWER)\((\w+),", TRAPS))
FIRST_UNKNOWN = int(re.search(r"FIRST_UNKNOWN_CALL = (\d+)",
                              (SOURCE / "checker/sandbox/traps.h").read_text())[1])


def test_every_call_in_the_headers_has_a_row_or_a_reason():
    known = {name for name, number in numbers().items() if number < FIRST_UNKNOWN}
    assert len(known) > 250
    assert known - governed_calls() - TRAPPED - EXEMPT == set()


def test_no_reason_is_stale():
    assert EXEMPT & (governed_calls() | TRAPPED) == set()


def test_a_call_newer_than_the_table_is_reported_or_refused(user_world):
    subject = "a system call newer than agentguard"
    raw(user_world, "check", (4000,))
    assert user_world.records(event="blind-spot", channel=subject)
    assert raw(user_world, "run", (4000,))[0].value == -errno.ENOSYS
    assert user_world.records(event="refusal", reason=subject)
