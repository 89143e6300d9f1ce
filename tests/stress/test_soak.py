"""The checker's memory, descriptors and threads stay level while processes and names come and go."""

import os
import re
import statistics
import time
from pathlib import Path

from conftest import prefix, user_world  # noqa: F401
from load import PATIENCE, Outcome, load, user_network  # noqa: F401

SECONDS = float(os.environ.get("AGENTGUARD_SOAK_SECONDS", "30"))
SAMPLES = 120
ALLOWED_GROWTH = {"KiB": 1024, "descriptors": 12, "threads": 4}


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {"KiB": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
            "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
            "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


def test_the_supervisor_does_not_grow(load, tmp_path):
    """Both layers run at once, and share a log that is emptied before it can fill the disk."""
    checkers, samples = {}, {"check": [], "run": []}
    for layer, program in [("check", "churn"), ("run", "churn-static")]:
        with (tmp_path / layer).open("a") as output:
            checkers[layer] = load.start(layer, program, 4, 0, stdout=output,
                                         options=["--quiet"])
        load.await_work()
    for _ in range(SAMPLES):
        time.sleep(SECONDS / SAMPLES)
        os.truncate(load.world.log, 0)
        for layer, checker in checkers.items():
            samples[layer].append(measure(checker.pid))
    load.stop()

    growth = {}
    for layer, checker in checkers.items():
        checker.communicate(timeout=PATIENCE)
        outcome = Outcome((tmp_path / layer).read_text())
        load.assert_nothing_leaked(outcome)
        assert checker.returncode == 0 and len(outcome.rounds) == 4 and not outcome.failed
        print(f"{layer}: {sum(outcome.rounds)} rounds in {SECONDS:.0f} s; medians by quarter:")
        for name in ALLOWED_GROWTH:
            values = [sample[name] for sample in samples[layer]]
            quarters = [statistics.median_low(values[n:n + SAMPLES // 4])
                        for n in range(0, SAMPLES, SAMPLES // 4)]
            print(f"  {name}: {quarters}, at most {max(values)}")
            growth[layer, name] = quarters[-1] - quarters[1]  # the first is for warming up
    assert not {key: grown for key, grown in growth.items() if grown > ALLOWED_GROWTH[key[1]]}
