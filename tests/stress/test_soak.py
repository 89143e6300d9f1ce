"""The supervisor's memory, descriptors and threads stay level while processes and names come and go.

Only the undo journal remembers names, at the path and about 60 bytes for each new one.
"""

import collections
import os
import re
import statistics
import time
from pathlib import Path

from conftest import prefix, user_world  # noqa: F401
from kernel import guards_of
from load import PATIENCE, Outcome, load, session_members, user_network, wait_until  # noqa: F401

SECONDS = float(os.environ.get("AGENTGUARD_SOAK_SECONDS", "30"))
SAMPLES = 120
ALLOWED_GROWTH = {"KiB": 1024, "descriptors": 12, "threads": 4}
JOURNAL_BYTES_A_ROUND = 2 * 128  # each round makes two names


def measure(pids):
    status = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return {"KiB": sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))),
            "threads": sum(map(int, re.findall(r"Threads:\s*(\d+)", status))),
            "descriptors": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)}


def test_the_supervisor_does_not_grow(load, tmp_path):
    """All run at once, and share a log that is emptied before it can fill the disk."""
    checkers, samples = {}, collections.defaultdict(list)
    for way, layer, program, limits in [("check", "check", "churn", ""),
                                        ("undo", "run", "churn-static", ""),
                                        ("run", "run", "churn-static", "[limits]\nundo = 0\n")]:
        load.world.policy(load.rules + limits)
        with (tmp_path / way).open("a") as output:
            checkers[way] = load.start(layer, program, 4, 0, stdout=output, options=["--quiet"])
        wait_until(lambda: len(session_members(checkers[way].pid)) > 4)
    for _ in range(SAMPLES):
        time.sleep(SECONDS / SAMPLES)
        os.truncate(load.world.log, 0)
        for way, checker in checkers.items():
            samples[way].append(measure(guards_of(checker)))
    load.stop()

    growth = {}
    for way, checker in checkers.items():
        checker.communicate(timeout=PATIENCE)
        outcome = Outcome((tmp_path / way).read_text())
        load.assert_nothing_leaked(outcome)
        assert checker.returncode == 0 and len(outcome.rounds) == 4 and not outcome.failed
        print(f"{way}: {sum(outcome.rounds)} rounds in {SECONDS:.0f} s; medians by quarter:")
        for name in ALLOWED_GROWTH:
            values = [sample[name] for sample in samples[way]]
            quarters = [statistics.median_low(values[n:n + SAMPLES // 4])
                        for n in range(0, SAMPLES, SAMPLES // 4)]
            print(f"  {name}: {quarters}, at most {max(values)}")
            growth[way, name] = quarters[-1] - quarters[1]  # the first is for warming up
        if way == "undo":
            measured_rounds = sum(outcome.rounds) / 2
            growth[way, "KiB"] -= measured_rounds * JOURNAL_BYTES_A_ROUND / 1024
    assert not {key: grown for key, grown in growth.items() if grown > ALLOWED_GROWTH[key[1]]}
