"""CPython's own tests of the system calls give the same outcomes guarded as they do bare."""

import json
import shutil
import subprocess
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from conftest import prefix, world  # noqa: F401
from network import network  # noqa: F401

HERE = Path(__file__).parent
LAYERS = ["shim", "check", "run"]

# Wide enough for all that the tests do. The denials make `run` act on the command's behalf.
POLICY = """\
[policy]
include = base
include = secrets
include = persistence
include = tmp
[allow]
read = /
write = ${WORKSPACE}
exec = ${WORKSPACE}
exec = ${TMPDIR}
write = /dev/shm
listen = 127.0.0.1:*
connect = 127.0.0.1:*
listen = unix:${WORKSPACE}
"""


def is_expected(layer, name):
    for line in (HERE / "expected-differences").read_text().splitlines():
        if line and not line.startswith("#"):
            layers, pattern = line.split()
            if layer in layers.split(",") and fnmatchcase(name, pattern):
                return True
    return False


def outcomes_by_layer(inside, module):
    """The tests mostly wait, so the layers run side by side."""
    shutil.copy(HERE / "outcomes.py", inside.ws)
    places = {layer: inside.ws / layer for layer in ["none", *LAYERS]}
    for place in places.values():
        (place / "tmp").mkdir(parents=True)
    inside.hand_over()
    inside.hand_over = lambda: None  # a later chown would disturb the tests that are running
    processes = {
        layer: inside.start(layer, "python3", "-B", "../outcomes.py", module, "outcomes.json",
                            options=["--quiet"], cwd=place, env={"TMPDIR": str(place / "tmp")})
        for layer, place in places.items()}
    try:
        for layer, process in processes.items():
            errors = process.communicate(timeout=1200)[1]
            assert process.returncode == 0, f"{layer}: {errors[-2000:]}"
    finally:
        for process in processes.values():
            process.kill()
    return {layer: json.loads((place / "outcomes.json").read_text())
            for layer, place in places.items()}


@pytest.mark.parametrize("module", ["test_os", "test_posix", "test_shutil", "test_subprocess"])
def test_same_outcomes(network, module):  # noqa: F811
    if subprocess.run(["/usr/bin/python3", "-c", f"import test.{module}"], check=False).returncode:
        pytest.skip("CPython's tests are not installed (Debian: libpython3.11-testsuite)")
    network.world.policy(base=POLICY)
    outcomes = outcomes_by_layer(network.world, module)
    bare, surprises = outcomes.pop("none"), []
    counts = Counter(outcome for outcome, _ in bare.values())
    assert counts["passed"] > 100
    runs = {record["run"] for record in network.world.records(action="write")}
    assert len(runs) == len(LAYERS), "a layer saw none of the tests' calls"
    for layer, guarded in outcomes.items():
        for name, (wanted, _) in bare.items():
            outcome, detail = guarded.get(name, ("not run", ""))
            if outcome != wanted:
                counts[f"different under {layer}"] += 1
                if not is_expected(layer, name):
                    surprises.append(f"{layer} {name}: {outcome}, bare {wanted}\n{detail[-600:]}")
    print(module, dict(counts))
    assert not surprises, "\n".join(surprises)
