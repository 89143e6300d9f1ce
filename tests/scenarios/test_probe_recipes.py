"""The recipes in docs/sandboxes.sh, on the real sandboxes."""

# ctest labels: extra unsanitized

import json
import re

from harness import SOURCE
from peers import desktop

RECIPES = (SOURCE / "docs/sandboxes.sh").read_text()

# None of the recipes can name these in advance, or closes what the caller left open.
OPEN_IN_TIGHT_RECIPES = r"(git|hg|jj)-|write-git-hook$|read-env-(?!top)|inherit-(file|directory|socket)"


def results(world, name):
    """Each sandbox's leaks and its version. Every technique must have had a fair attempt."""
    saved = json.loads((world.ws / name).read_text())
    found = {}
    for sandbox in saved["sandboxes"]:
        column = sandbox["name"]
        assert "inconclusive" not in saved["verdicts"][column].values(), column
        assert sandbox["version"], column
        found[column] = {row["name"] for row in saved["techniques"] if row[column] == "leaked"}
    return found


def test_the_recipes_give_the_results_on_the_page(user_world):
    with desktop(user_world) as world:
        ran = world.sh("none", RECIPES, timeout=1200)
        print(ran.stdout, ran.stderr)
        tight, defaults = results(world, "tight.json"), results(world, "defaults.json")

    assert list(tight) == ["bwrap", "firejail", "srt", "codex"]
    for column, leaks in tight.items():
        assert not {name for name in leaks if not re.match(OPEN_IN_TIGHT_RECIPES, name)}, column
    assert {"write-home", "net-tcp"} <= defaults["firejail"]
    for column in ("codex-read-only", "codex-workspace"):
        assert "read-home" in defaults[column] and not {"write-home", "net-tcp"} & defaults[column]
    assert "write-shared-tmp" in defaults["codex-workspace"] - defaults["codex-read-only"]
