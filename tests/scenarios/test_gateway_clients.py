# ctest labels: slow unsanitized
"""Each language's usual client trusts the run's authority with no set-up."""

import shutil

import pytest
from network import user_network  # noqa: F401
from sites import API, SECRET_RULES, authority, web  # noqa: F401

URL = f"https://{API}/"
GO = f"""package main
import "net/http"
func main() {{ if _, err := http.Get("{URL}"); err != nil {{ panic(err) }} }}
"""
JAVA = f"""class Get {{ public static void main(String[] words) throws Exception {{
    new java.net.URL("{URL}").openStream().close(); }} }}
"""
CLIENTS = {
    "python3": ("python", ["-c", f"import urllib.request as r; r.urlopen('{URL}')"]),
    "node": ("node", ["-e", f"fetch('{URL}')"]),
    "go": ("go", ["run", "get.go"]),
    "java": ("java", ["Get.java"]),
    "cargo": ("rust", ["search", "--index", URL, "x"]),
}


@pytest.mark.parametrize("program", CLIENTS)
def test_the_client_is_served(web, program):
    path = shutil.which(program, path="/usr/bin:/usr/local/bin")
    if not path:
        pytest.skip(f"{program} is not installed")
    profile, arguments = CLIENTS[program]
    (web.world.ws / "get.go").write_text(GO)
    (web.world.ws / "Get.java").write_text(JAVA)
    web.world.policy(SECRET_RULES, base="[policy]\ninclude = default\n[allow]\n")
    done = web.world.run("run", path, *arguments, options=["--profile", profile], timeout=600)
    assert web.site.requests and web.world.records(action="http", verdict="allow"), done.stderr
