"""report --verify: each way of changing a chained log is found, and located."""
# ctest labels: unsanitized

import json
import random

import pytest
from logs import Run, eventful_run


@pytest.fixture
def w(user_world):
    return user_world


def verify(w, lines, *options):
    w.log.write_text("".join(lines))
    return w.cli("report", w.log, "--verify", *options)


def interleave(*runs):
    return [line for lines in zip(*(run.lines for run in runs)) for line in lines]


def small_run(name, layer="check", target="/work/a"):
    run = Run(name, layer)
    run.request("write", target)
    run.request("read", "/secret", "deny")
    run.end()
    return run


def test_an_intact_chain_verifies(w):
    run = eventful_run()
    result = verify(w, run.lines)
    assert result.returncode == 0 and run.hash in result.stdout and "Verified" in result.stdout
    found = json.loads(verify(w, run.lines, "--json").stdout)
    assert found["verified"] and found["runs"][0]["chain"] == "intact"


def edited(lines, at, old, new):
    assert old in lines[at]
    return [*lines[:at], lines[at].replace(old, new), *lines[at + 1:]]


CHANGES = {
    "edited": (lambda l: edited(l, 10, '"deny"', '"allow"'), 11, "edited"),
    "respaced": (lambda l: edited(l, 5, '"pid":', '"pid": '), 6, "edited"),
    "field after the hash": (lambda l: edited(l, 5, '"}\n', '","host":"x"}\n'), 6, "edited"),
    "hash stripped": (lambda l: edited(l, 5, '"hash"', '"hush"'), 6, "no hash"),
    "removed": (lambda l: l[:5] + l[6:], 6, "removed"),
    "start removed": (lambda l: l[1:], 1, "removed"),
    "reordered": (lambda l: [*l[:5], l[6], l[5], *l[7:]], 6, "moved"),
    "repeated": (lambda l: l[:6] + l[5:], 7, "repeated"),
    "end removed": (lambda l: l[:-1], 23, "truncated"),
    "cut in mid-record": (lambda l: [*l[:9], l[9][:50]], 9, "truncated"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_found(w, name):
    change, line, words = CHANGES[name]
    result = verify(w, change(eventful_run().lines), "--json")
    fault = json.loads(result.stdout)["attention"]["chain_faults"]["rows"][0]
    assert result.returncode == 1 and fault["line"] == line and words in fault["note"]
    plain = w.cli("report", w.log)
    assert plain.returncode == 0 and f"line {line}: " in plain.stdout
    assert "chain intact" not in plain.stdout


def test_any_changed_byte_is_found(w):
    text = "".join(small_run("aaaaaaaa").lines)
    chance = random.Random(1)
    for at in chance.sample(range(len(text)), 150):
        byte = chance.choice([c for c in '0a"{}, \n' if c != text[at]])
        assert verify(w, [text[:at], byte, text[at + 1:]]).returncode == 1, (at, byte)


def test_a_record_chained_on_after_the_end_is_found(w):
    run = small_run("aaaaaaaa")
    run.request("write", "/work/b")
    result = verify(w, run.lines)
    assert result.returncode == 1 and "after the run's end" in result.stdout


def test_each_run_is_checked_apart(w):
    lines = interleave(small_run("aaaaaaaa"), small_run("bbbbbbbb"))
    assert verify(w, lines).returncode == 0
    lines = edited(lines, 3, "/work/a", "/work/b")
    result = verify(w, lines, "--json")
    assert result.returncode == 1
    assert [run["chain"] for run in json.loads(result.stdout)["runs"]] == ["intact", "broken"]
    assert verify(w, lines, "--run", "aaaaaaaa").returncode == 0


def test_filters_do_not_hide_a_fault(w):
    lines = edited(eventful_run().lines, 5, "main.o", "main.c")
    assert verify(w, lines, "--verdict", "breach", "--html", "page.html").returncode == 1


def test_only_the_printed_hash_shows_a_rebuilt_chain_or_a_removed_run(w):
    true, rebuilt = small_run("aaaaaaaa"), small_run("aaaaaaaa", target="/work/b")
    assert verify(w, true.lines, "--hash", true.hash).returncode == 0
    for lines in (rebuilt.lines, small_run("bbbbbbbb").lines):
        assert verify(w, lines).returncode == 0
        result = w.cli("report", w.log, "--hash", true.hash)
        assert result.returncode == 1 and "no run ends with the given hash" in result.stdout


def test_what_has_no_chain_is_never_called_verified(w):
    shim, chained = small_run("aaaaaaaa", "shim"), small_run("bbbbbbbb")
    for lines, words in ((shim.lines, "this log has no chain"), ([], "no records"),
                         (interleave(shim, chained), "some runs have no chain"),
                         (["junk\n", *chained.lines], "damaged")):
        result = verify(w, lines)
        assert result.returncode == 1 and words in result.stdout and "Verified" not in result.stdout
