"""The limits under Debian's own kernel, in each kind of cgroup v2 that can be delegated."""

import shlex
import sys

import pytest
from guest import boot_debian
from harness import BUILD, ORDINARY_ID, SOURCE

JOB = f"""
groups=/tmp/cgroup
mkdir $groups && mount -t cgroup2 none $groups
echo +memory +pids >$groups/cgroup.subtree_control
mkdir -p $groups/alone $groups/session/terminal
echo +memory +pids >$groups/session/cgroup.subtree_control
chown -R {ORDINARY_ID} $groups/alone $groups/session
cmake --install {shlex.quote(str(BUILD))} --prefix /tmp/prefix >/dev/null
install -d -o {ORDINARY_ID} /tmp/home /tmp/home/project
printf '[policy]\\ninclude = default\\n[limits]\\nprocesses = 30\\n' >/tmp/processes.ini
printf '[policy]\\ninclude = default\\n[limits]\\nmemory = 64M\\n' >/tmp/memory.ini
user="setpriv --reuid {ORDINARY_ID} --regid {ORDINARY_ID} --clear-groups"
guard="$user env -C /tmp/home/project HOME=/tmp/home /tmp/prefix/bin/agentguard run --policy"
bomb='import os
while True:
    try: os.fork()
    except OSError: pass'
hidden='import os
file = os.memfd_create("")
for _ in range(512): os.write(file, bytes(1 << 20))'

try() {{
    sh -c 'echo 0 >$0/cgroup.procs; exec "$@"' "$@" >>output 2>&1
    echo $? >>statuses
}}
try $groups/alone $guard /tmp/processes.ini -- python3 -c "$bomb"
try $groups/alone $guard /tmp/memory.ini -- python3 -c "$hidden"
try $groups/session/terminal sh -c '"$@"; exit $?' - $guard /tmp/memory.ini -- python3 -c "$hidden"
try $groups $guard /tmp/processes.ini -- python3 -c "$bomb"
try $groups/alone $user python3 -c "$hidden"
find $groups -name 'agentguard*' >leftovers

results=$PWD
cd {shlex.quote(str(SOURCE))}/tests/scenarios
AGENTGUARD_BUILD={shlex.quote(str(BUILD))} {sys.executable} -B -m pytest -q --tb=short \\
    -p no:cacheprovider test_limits.py -k 'runaway or within' >"$results/scenarios.txt"
echo $? >"$results/scenarios.status"
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    found = boot_debian(tmp_path_factory, JOB, timeout=1500)
    assert (found / "statuses").exists(), (found / "console").read_text()
    return found


def test_a_fork_bomb_and_unmapped_memory_are_ended(results):
    """The fourth has no cgroup of its own, and the last no guard."""
    output = (results / "output").read_text()
    assert (results / "statuses").read_text().split() == ["124"] * 4 + ["0"], output
    assert output.count("(memory = 64M)") == output.count("(processes = 30)") == 2


def test_no_cgroup_is_left_behind(results):
    assert (results / "leftovers").read_text() == ""


def test_the_scenarios_pass(results):
    assert (results / "scenarios.status").read_text() == "0\n", (results / "scenarios.txt").read_text()
