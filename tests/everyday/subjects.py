"""The tools that the tests labelled "extra" fetch, each as the directory that holds it."""

import json
import subprocess

from downloads import cached, conda_package, npm_package, require

WEB_PACKAGES = ["vite@7.1.12", "vitest@3.2.4", "husky@9.1.7", "tsx@4.20.6"]


def web_project():
    """A package.json, its lock file, and an npm cache that holds all that they name."""
    require("npm", "node")

    def fill(project):
        (project / "package.json").write_text('{"name": "shop", "type": "module"}')
        subprocess.run(["npm", "install", "--save-dev", "--no-audit", "--no-fund",
                        "--ignore-scripts", "--cache", project / "cache", *WEB_PACKAGES],
                       cwd=project, check=True)
        subprocess.run(["rm", "-r", project / "node_modules"], check=True)

    return cached("web-project", fill)


def lock_file(project):
    """With the public registry's addresses, whichever mirror filled the cache."""
    lock = json.loads((project / "package-lock.json").read_text())
    for path, package in lock["packages"].items():
        if name := path.rpartition("node_modules/")[2]:
            package["resolved"] = (f"https://registry.npmjs.org/{name}/-/"
                                   f"{name.split('/')[-1]}-{package['version']}.tgz")
    return json.dumps(lock)


def pnpm():
    return npm_package("pnpm", "10.34.10") / "node_modules/pnpm"


def yarn_classic():
    return npm_package("yarn", "1.22.22") / "node_modules/yarn"


def yarn_berry():
    return npm_package("@yarnpkg/cli-dist", "4.19.0") / "node_modules/@yarnpkg/cli-dist"


def bun():
    """Install scripts are off, and the package's own would only move this directory's program."""
    return min(npm_package("bun", "1.5.0").glob("node_modules/@oven/bun-linux-*"))


def playwright():
    return npm_package("playwright-core", "1.66.1") / "node_modules/playwright-core"


def uv():
    return conda_package("uv", "0.12.21")


def mise():
    return conda_package("mise", "2026.4.3")


def gradle():
    return conda_package("gradle", "9.3.1")
