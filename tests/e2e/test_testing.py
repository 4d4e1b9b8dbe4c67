"""`lariat test`."""

from xml.etree import ElementTree

import pytest

RECIPE = "set-type :n int\nset-column :twice n * ${factor}"
SUITE = """# Doubling.
define: factor=2

test: numbers <&>
in: {"n":"1"}
in: {"n":"x"}
out: { "n": 1, "twice": 2 }
rejected: record 2: set-type

# The last.
test: from a table
from: csv
in: n
in: 4
out: {"n":4,"twice":8}
"""


@pytest.fixture
def suite(lariat):
    lariat.write("a/r.recipe", RECIPE)
    return lariat.write("a/r.test", SUITE)


@pytest.mark.parametrize("path", ["a", "a/r.test", "a/r.recipe"])
def test_passing(lariat, suite, path):
    assert lariat("test", path).out == "2 passed, 0 failed\n"
    suite.write_bytes(b"\xef\xbb\xbf" + SUITE.replace("\n", "\r\n").encode())
    assert lariat("test", path).out == "2 passed, 0 failed\n"


def test_a_failure_shows_what_differs(lariat, suite):
    suite.write_text(SUITE.replace('"twice": 2', '"twice": 3').replace("rejected:", "#"))
    out = lariat("test", "a", "--junit", "j.xml", status=1).out
    assert "FAILED a/r.test:4: numbers" in out
    assert '  + out: {"n":1,"twice":2}\n    twice: expected 3, got 2\n  + rejected: record 2' in out
    cases = ElementTree.parse(lariat.folder / "j.xml").findall("*/testcase")
    assert [(case.get("name"), len(case)) for case in cases] == [
        ("numbers <&>", 1),
        ("from a table", 0),
    ]


def test_update_changes_only_what_failed(lariat, suite):
    suite.write_text(SUITE.replace('"twice":8', '"twice":9'))
    assert "1 passed, 1 updated" in lariat("test", "a", "--update").out
    assert suite.read_text() == SUITE


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no `test:`"),
        ("test: a\nouts: {}", "r.test:2:"),
        ("in: {}", "after a `test:`"),
        ("test: a\nout: {}", "needs either"),
        ("test: a\nin: {}\nstage: b", "before the first"),
        ("test: a\nin: {}", "${factor}"),
    ],
)
def test_a_bad_file_fails(lariat, suite, text, complaint):
    suite.write_text(text)
    assert complaint in lariat("test", "a", "--update", status=1).err
    assert suite.read_text() == text


def test_finding_nothing_fails(lariat):
    assert "found no" in lariat("test", ".", status=1).err


def test_every_example_has_tests_that_pass(lariat):
    examples = lariat.root / "examples"
    for recipe in examples.rglob("*.recipe"):
        assert recipe.with_suffix(".test").exists(), recipe
    assert " 0 failed" in lariat("test", examples).out


def test_escapes_do_not_count(lariat):
    lariat.write("r.recipe", "drop :b")
    lariat.write("r.test", 'test: a\nin: {"a":"\\u00e9"}\nout: {"a":"é"}')
    assert lariat("test", "r.test").out == "1 passed, 0 failed\n"
