"""--source-column adds the file's name to rows of every format."""

import gzip

import pytest
from workbooks import save

OPTION = ("--source-column", "file")


def test_text_formats(lariat):
    lariat.write("data/a.csv", "n\n1\n")
    lariat.write("data/b.json", '[{"n":2}]')
    lariat.write("data/c.jsonl.gz", gzip.compress(b'{"n":3}\n'))
    lariat.write("data/d.txt", "four\n")
    done = lariat("run", lariat.write("r", ""), "data", "-", *OPTION, stdin='{"n":5}\n')
    assert done.out.splitlines() == [
        '{"n":"1","file":"data/a.csv"}',
        '{"n":2,"file":"data/b.json"}',
        '{"n":3,"file":"data/c.jsonl.gz"}',
        '{"body":"four","file":"data/d.txt"}',
        '{"n":5,"file":"-"}',
    ]


@pytest.mark.parametrize("name", ["a.avro", "a.parquet", "a.xlsx", "a.xml"])
def test_typed_rows_and_their_replay(lariat, name):
    options = ("--record-element", "row") if name == "a.xml" else ()
    if name == "a.xml":
        lariat.write(name, "<rows><row><n>1</n></row></rows>")
    elif name == "a.xlsx":
        save(lariat, [["n"], [1]], name)
    else:
        lariat("run", lariat.write("r", ""), "-o", name, stdin='{"n":1}\n')
    run = ("run", lariat.write("r", ""))
    [row] = lariat.objects(lariat(*run, name, *options, *OPTION).stdout)
    assert (int(row["n"]), row["file"], len(row)) == (1, name, 2)
    assert "another name" in lariat(*run, name, *options, "--source-column", "n", status=None).err

    rejects = lariat.write("rejects", "send-to-error exp:{true}")
    lariat("run", rejects, name, *options, *OPTION, "--errors", "e", status=None)
    assert lariat.objects(lariat(*run, "e", "--from", "errors").stdout) == [row]


def test_a_recipe_can_read_it(lariat):
    lariat.write("a.csv", "n\n1\n")
    recipe = lariat.write("r", "parse-as-csv :body ',' true\nuppercase :file\nkeep :n,:file")
    assert lariat("run", recipe, "a.csv", *OPTION, "--to", "csv").out == "file,n\nA.CSV,1\n"


def test_a_name_that_is_not_utf8(lariat):
    lariat.write("data/\udce9.csv", "n\n1\n")
    done = lariat("run", lariat.write("r", ""), "data", *OPTION)
    assert lariat.objects(done.stdout) == [{"n": "1", "file": "data/\ufffd.csv"}]


@pytest.mark.parametrize(
    ("name", "content", "column", "status"),
    [
        ("a.csv", "n,File\n1,x\n", "file", 2),
        ("a.txt", "x\n", "body", 2),
        ("a.jsonl", '{"file":1}\n', "file", 3),
    ],
)
def test_a_clash(lariat, name, content, column, status):
    files = lariat.write("r", ""), lariat.write(name, content)
    done = lariat("run", *files, "--source-column", column, status=status)
    assert done.out == "" and f"already has a column `{column}`" in done.err
