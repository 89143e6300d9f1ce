import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ORDINARY_ID, World, install


def scratch_directory():
    path = Path(tempfile.mkdtemp(prefix="ag-")).resolve()
    path.chmod(0o755)
    yield path
    subprocess.run(["chmod", "-R", "u+rwX", path], check=False)
    subprocess.run(["rm", "-rf", path], check=True)


@pytest.fixture(scope="session")
def prefix():
    for path in scratch_directory():
        install(path)
        yield path


@pytest.fixture(params=["user", "root"])
def world(request, prefix):
    """Runs the test once as an ordinary user and once as root."""
    if request.param == "root" and os.getuid() != 0:
        pytest.skip("the tests were not started as root")
    uid = 0 if request.param == "root" else os.getuid() or ORDINARY_ID
    for path in scratch_directory():
        yield World(path, prefix, uid)


@pytest.fixture
def user_world(prefix):
    """For a slow test, or one where root makes no difference."""
    for path in scratch_directory():
        yield World(path, prefix, os.getuid() or ORDINARY_ID)
