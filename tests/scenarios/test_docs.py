"""The manual against the source."""
# ctest labels: unsanitized

import re

from harness import SOURCE

SECURITY = (SOURCE / "docs/contributing/security.md").read_text()
PAGES = [SOURCE / "README.md", *SOURCE.glob("docs/**/*.md")]
MANUAL = [page for page in PAGES if SOURCE / "docs/labs" not in page.parents]


def test_each_invariant_names_a_real_test():
    tests = "".join(path.read_text() for path in SOURCE.glob("tests/scenarios/test_*.py"))
    named = re.findall(r"`(test_\w+)`", SECURITY)
    assert named and not [name for name in named if f"def {name}(" not in tests]


def test_every_reason_to_continue_is_argued():
    header = (SOURCE / "checker/notify/notification.h").read_text()
    argued = "".join(re.findall(r"^\| (`[A-Z_`, ]+) \| \S", SECURITY, re.M))
    assert set(re.findall(r"^ +CONTINUE_(\w+)", header, re.M)) == set(re.findall(r"\w+", argued))


def test_the_trusted_code_is_no_larger_than_stated():
    rows = re.findall(r"^\| (`.*/`) \| ([\d,]+) \|", SECURITY, re.M)
    assert rows
    for folders, stated in rows:
        lines = sum(path.read_text().count("\n") for folder in re.findall("`(.*?)`", folders)
                    for path in SOURCE.glob(folder + "*.[ch]"))
        assert 0 < lines <= int(stated.replace(",", "")), folders


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page))]


def broken_links(pages):
    return [f"{page.name}: {target.name}#{anchor}" for page in pages for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))]


def test_links_lead_somewhere():
    assert broken_links(PAGES) == []


def test_the_installed_manual_is_whole(prefix):
    installed = prefix / "share/doc/agentguard"
    assert broken_links(installed / page.relative_to(SOURCE) for page in MANUAL) == []


def test_the_readme_leads_to_every_page():
    linked = {target for target, _ in links(SOURCE / "README.md")}
    assert [page for page in MANUAL[1:] if page.resolve() not in linked] == []


def test_the_manual_is_short():
    pages = [*MANUAL, *SOURCE.glob("docs/man/*")]
    assert sum(len(page.read_text().split()) for page in pages) <= 20_000


def test_pages_that_the_source_names_exist():
    sources = [path for folder in ("checker", "conf", "shim") for path in (SOURCE / folder).rglob("*")
               if path.suffix in (".c", ".h", ".ini")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert [name for name in named if not (SOURCE / name).exists()] == []


def test_the_changelog_starts_with_this_version(user_world):
    version = user_world.cli("--version").stdout.split()[1]
    assert re.search(r"^## (.*)", (SOURCE / "docs/changelog.md").read_text(), re.M)[1] == version


def test_named_source_files_exist():
    named = {path for page in PAGES for path in re.findall(
        r"`((?:conf|shim|checker|tests)/[\w./-]*[a-z/])`", page.read_text())
        if not re.search("[A-Z]{3}", path)}
    assert [path for path in named if not (SOURCE / path).exists()] == []
