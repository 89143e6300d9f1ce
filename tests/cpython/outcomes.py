"""outcomes.py MODULE FILE: runs one of CPython's test modules, and writes each outcome as JSON."""

import json
import sys
import unittest


class Outcomes(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.started = []

    def startTest(self, test):
        super().startTest(test)
        self.started.append(test.id())

    def by_name(self):
        found = {name: ["passed", ""] for name in self.started}
        for outcome, tests in (("skipped", self.skipped), ("failed", self.failures + self.errors)):
            for test, detail in tests:
                found[getattr(test, "test_case", test).id()] = [outcome, detail]
        return {name.removeprefix("test."): outcome for name, outcome in found.items()}


if __name__ == "__main__":
    outcomes = Outcomes()
    unittest.defaultTestLoader.loadTestsFromName(f"test.{sys.argv[1]}").run(outcomes)
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        json.dump(outcomes.by_name(), file)
