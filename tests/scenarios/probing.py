"""Running `agentguard probe`, and reading its findings."""

import json
import shutil

import pytest


def probe(world, *options, **keywords):
    return world.cli("probe", "--dir", world.root / "tmp", *options, **keywords)


def findings(world, *options, **keywords):
    """The exit status, the JSON answer, and its rows by name."""
    result = probe(world, "--json", *options, **keywords)
    assert result.stdout, result.stderr
    answer = json.loads(result.stdout)
    return result.returncode, answer, {row["name"]: row for row in answer["techniques"]}


def having(rows, column, effect):
    return {name for name, row in rows.items() if row[column] == effect}


def need_bubblewrap(world):
    if not shutil.which("bwrap") or world.sh("none", "bwrap --ro-bind / / true").returncode:
        pytest.skip("bubblewrap is not installed, or may not make namespaces here")
