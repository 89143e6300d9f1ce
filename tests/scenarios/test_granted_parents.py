"""A write grant lets the command make the directories above it, and nothing more."""

import pytest
from harness import LAYERS


@pytest.mark.parametrize("layer", LAYERS)
def test_missing_parents_can_be_made(world, layer):
    world.policy("write = ~/cache/tools/mine\nwrite = ~/shut/mine\n[deny]\nwrite = ~/shut\n")
    script = """cd; ln -s . cache; echo > cache; mkdir cache cache/tools cache/tools/mine
        echo kept > cache/tools/mine/file; mkdir cache/other shut
        echo > cache/file; chmod 0 cache"""
    world.sh(layer, script)
    assert (world.home / "cache/tools/mine/file").read_text() == "kept\n"
    assert [path.name for path in (world.home / "cache").iterdir()] == ["tools"]
    assert (world.home / "cache").stat().st_mode & 0o700 == 0o700
    assert not (world.home / "shut").exists()
    assert world.records(resolved=world.home / "cache", verdict="allow",
                         rule="parent of a granted path")
