"""The scenarios as in a strict container: no user namespaces, and openat2 refused."""

import json
import os
import subprocess
import sys

import pytest
from harness import BUILD, SOURCE

# Those that make file calls, or start the checker. The rest only read policies and logs.
SCENARIOS = ["run_*", "check*", "file_rules", "granted_parents", "hooks", "interposing",
             "transparency", "ordinary_work", "host_names", "audit_log", "why", "probe"]
FILES = sorted(path.name for pattern in SCENARIOS
               for path in (SOURCE / "tests/scenarios").glob(f"test_{pattern}.py"))


def restricted(error, *command):
    return [BUILD / "programs/without-user-namespaces", BUILD / "programs/without-openat2", error,
            *command]


@pytest.mark.parametrize("error", ["EPERM", "ENOSYS"])
def test_doctor_misses_openat2_and_can_still_run(error, tmp_path):
    done = subprocess.run(restricted(error, BUILD / "bin/agentguard", "doctor", "--json"),
                          cwd=tmp_path, stdout=subprocess.PIPE, check=True)
    features = json.loads(done.stdout)["features"]
    assert [feature["name"] for feature in features if not feature["present"]] == ["openat2"]


@pytest.mark.parametrize("name", FILES)
def test_the_scenarios_pass(name):
    command = restricted("EPERM", sys.executable, "-B", "-m", "pytest", "-q", "-rs", "--tb=short",
                         "-p", "no:cacheprovider", name)
    assert subprocess.run(command, cwd=SOURCE / "tests/scenarios", check=False,
                          env={**os.environ, "AGENTGUARD_BUILD": str(BUILD)}).returncode == 0
