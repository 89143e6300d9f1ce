"""The build on a distribution that has no static inih, libbsd or libmd."""
# ctest labels: extra unsanitized

import subprocess
from pathlib import Path

from conftest import scratch_directory
from harness import LAYERS, SECRET, SOURCE, World


def output_of(*argv):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE).stdout


def build_against_shared_libraries(root):
    """CMake is shown a directory that holds only the system's shared libraries."""
    system = Path(output_of("cc", "-print-file-name=libinih.so").strip()).parent.resolve()
    (root / "system/lib").mkdir(parents=True)
    for library in system.glob("*.so"):
        (root / "system/lib" / library.name).symlink_to(library)
    output_of("cmake", "-S", SOURCE, "-B", root / "build", "-DCMAKE_BUILD_TYPE=None",
              f"-DCMAKE_FIND_ROOT_PATH={root}/system", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY")
    output_of("cmake", "--build", root / "build", "-j2")
    output_of("cmake", "--install", root / "build", "--prefix", root / "prefix")
    return root / "prefix"


def test_every_layer_works_with_shared_libraries(user_world):
    for root in scratch_directory():
        (root / "world").mkdir()
        world = World(root / "world", build_against_shared_libraries(root), user_world.uid)
        needed = output_of("readelf", "-d", world.library)
        assert all(f"[lib{name}.so" in needed for name in ("inih", "bsd", "md"))
        long_name = "n" * 250
        (world.ws / ".agentguard.ini").write_text(
            f"[policy]\ninclude = default\n[deny]\nread = {long_name} ; a comment\n")
        (world.ws / long_name).write_text(SECRET)
        (world.ws / "plain").write_text("plain")
        assert world.cli("trust").returncode == 0
        assert world.run("none", "cat", long_name, "plain").stdout == SECRET + "plain"
        for layer in LAYERS:
            assert world.run(layer, "cat", long_name, "plain").stdout == "plain"
