"""Many processes at once through every part of the supervisor that its threads share.

Under TSan a data race prints a report on stderr.
"""
# ctest labels: threads

import re

import pytest
from harness import SECRET
from network import user_network  # noqa: F401 (a fixture)
from reviewing import approver, read_until

WORK = r"""
for job in 1 2 3 4 5 6; do (
    mkfifo pipe$job; cat pipe$job >/dev/null &
    for round in 1 2 3 4 5; do
        mkdir d$job; echo x >d$job/f; mv d$job/f shared; ln -sf shared link; chmod 600 shared
        cat link ../outside/secret ../outside/asked; rmdir d$job
        echo >/dev/tcp/db.internal/5432 && echo reached; echo >/dev/tcp/other.internal/80
    done 2>/dev/null
    echo x >pipe$job; wait
) & done
echo started; wait
"""


def sanitizer_reports(stderr):
    """TSan does not see raw calls open and close descriptors, so it mistakes their reuse for a race."""
    return [report for report in stderr.split("==================")
            if re.search(r"(WARNING|ERROR|FATAL): \w+Sanitizer", report)
            and "Location is file descriptor" not in report]


@pytest.mark.parametrize("layer", ["check", "run"])
def test_the_workers_share_without_a_race(user_network, layer):
    world = user_network.world
    user_network.serve("127.0.0.1", 5432)
    user_network.resolver.names["db.internal"] = ["127.0.0.1"]
    (world.outside / "asked").write_text("approved\n")
    world.policy(f"connect = db.internal:5432\n[ask]\nread = {world.outside}/asked\n"
                 "[policy]\nexplain = process\n")
    options = approver(world, "echo run") if layer == "run" else []
    process = world.start(layer, "bash", "-c", WORK, options=options, env={"TSAN_OPTIONS": "exitcode=0"})
    early = read_until(process.stdout.fileno(), b"started\n").decode()
    assert world.cli("allow", "--policy", world.policy_file, "read", world.home).returncode == 0
    stdout, stderr = process.communicate(timeout=300)
    assert not sanitizer_reports(stderr), stderr
    assert process.returncode == 0 and SECRET not in early + stdout
    assert (early + stdout).count("reached") == 30
    assert (early + stdout).count("approved") == (30 if layer == "run" else 0)
