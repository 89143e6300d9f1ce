"""The manual against the source."""
# ctest labels: unsanitized

import re

from harness import SOURCE

SECURITY = (SOURCE / "docs/contributing/security.md").read_text()
PAGES = [SOURCE / "README.md", *SOURCE.glob("docs/**/*.md")]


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


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_named_source_files_exist():
    named = {path for page in PAGES for path in re.findall(
        r"`((?:conf|shim|checker|tests)/[\w./-]*[a-z/])`", page.read_text())
        if not re.search("[A-Z]{3}", path)}
    assert [path for path in named if not (SOURCE / path).exists()] == []
