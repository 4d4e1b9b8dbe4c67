"""Error records carry the options that they were read with, and a replay may be given others."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
BODY = "parse-as-csv :body ',' true\ndrop :body\n"
REJECTS = "send-to-error exp:{true}"
either_start = pytest.mark.parametrize("start", ["", BODY], ids=["columns", "body"])


def replay(lariat, recipe, *options, errors="e", status=0):
    program = lariat.write("replay.recipe", recipe)
    return lariat("run", program, errors, "--from", "errors", *options, status=status)


def reject_all(lariat, start, content, *options, name="in.csv"):
    files = lariat.write("first.recipe", start + REJECTS), lariat.write(name, content).name
    assert lariat("run", *files, *options, "--errors", "e", status=None).out == ""


@either_start
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a,a,\nb,c,\n", ["--no-header"]),
        ("a,\nb,c\n", ["--no-header"]),
        ('"a,b\n"x,y"\n', ["--quote", "none"]),
        ('a,b\n x , " y" \n', ["--trim"]),
        ('a,b\nNA,"NA"\n,\n', ["--null", "NA", "--null", ""]),
        ('a, b\nx, "y, z"\n', []),
        ("sep=~\na~b\nx~y\n", []),
        ("a,\nx,\nw\ny,CR\n", []),
        (",a\nx,y\n", []),
        ("Title\n# note\na,b\nx,y\n", ["--skip-lines", 1, "--comment", "#"]),
        ("a,b\nx,y\n", ["--source-column", "file"]),
    ],
    ids="no-header ragged quote trim null spaces sep unnamed-last unnamed-first skip file".split(),
)
def test_a_replay_reads_as_the_first_run_did(lariat, start, content, options):
    reject_all(lariat, start, content, *options)
    expected = lariat("run", lariat.write("r", start), "in.csv", *options).out
    assert expected != "" and replay(lariat, start).out == expected
    replay(lariat, start + REJECTS, "--errors", "again", status=None)
    assert replay(lariat, start, errors="again").out == expected


@either_start
def test_encoding_applies_to_the_records_that_were_not_utf8(lariat, start):
    reject_all(lariat, start, "id,plät\n1,süß\n".encode() + b"2,cr\xeape\n3,\x81\n")
    done = replay(lariat, start, "--encoding", "cp1252", status=3)
    assert [row["plät"] for row in lariat.objects(done.stdout)] == ["süß", "crêpe"]
    [error] = lariat.objects(done.stderr)
    assert "not valid cp1252" in error["message"] and error["input_base64"] == "MyyB"


def test_the_same_encoding_is_not_applied_twice(lariat):
    reject_all(lariat, "", b"id,dish\n2,cr\xeape\n", "--encoding", "cp1252")
    assert replay(lariat, "", "--encoding", "cp1252").out == '{"id":"2","dish":"crêpe"}\n'


@either_start
@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (["--quote", "none", "--comment", "x"], [{"a": '"Run" now', "b": "c"}]),
        (["--trim", "--comment", '"'], [{"a": "x", "b": None}]),
        (["--null", "x", "--comment", '"'], [{"a": None, "b": " NA"}]),
        (["--no-header", "--comment", '"'], [{"column_1": "x", "column_2": " NA"}]),
    ],
    ids=["quote", "trim", "null", "no-header"],
)
def test_a_replays_own_options_apply(lariat, start, options, rows):
    reject_all(lariat, start, 'a,b\n"Run" now,c\nx, NA\n', "--null", "NA")
    assert lariat.objects(replay(lariat, start, *options).stdout) == rows


def test_a_replay_may_correct_the_delimiter(lariat):
    reject_all(lariat, "", "a;b\nx;y\n", "--delimiter", ",")
    assert replay(lariat, "", "--delimiter", ";").out == '{"a":"x","b":"y"}\n'


@pytest.mark.parametrize(
    "options", [["--skip-lines", 5], ["--sheet", "x"], ["--record-element", "x"], ["--trim"]]
)
def test_options_that_cannot_apply_are_refused(lariat, options):
    reject_all(lariat, "", '{"a":1}\n', name="in.jsonl")
    assert options[0] in replay(lariat, "", *options, status=2).err


def test_a_source_column_can_be_added_by_the_replay(lariat):
    reject_all(lariat, "", '{"a":1}\n', name="in.jsonl")
    assert replay(lariat, "", "--source-column", "f").out == '{"a":1,"f":"in.jsonl"}\n'


@pytest.mark.parametrize(
    ("name", "start", "dishes"),
    [
        ("columns", "", {"#2": "pie; cold", "3": "crêpe", "#4": "tea", "#5": "jam"}),
        ("body", BODY, {"#2": "pie; cold", "3": "crêpe"}),
    ],
)
def test_stored_error_records_without_options(lariat, name, start, dishes):
    done = replay(lariat, start, "--encoding", "cp1252", errors=HERE / f"errors-1/{name}.jsonl")
    assert lariat.objects(done.stdout) == [{"id": id, "dish": dishes[id]} for id in dishes]


def test_stored_error_records_with_options(lariat):
    assert lariat.objects(replay(lariat, "", errors=HERE / "errors-2/options.jsonl").stdout) == [
        {"id": '"1', "dish": None, "column_3": "hot", "file": "trimmed.csv"},
        {"id": "2", "dish": "pie, cold"},
    ]
