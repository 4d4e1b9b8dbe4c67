"""When `copy` converts, and when it leaves records as they are."""

import datetime as dt
import io
import itertools
import zipfile
from decimal import Decimal

import avro.datafile
import avro.io
import avro.schema
import openpyxl
import pytest
from compressed import pack, read_packed

CSV = "name,fruit\nAda,plum\nBo,pear\n"
JSONL = '{"name":"Ada","fruit":"plum"}\n{"name":"Bo","fruit":"pear"}\n'
XML = "<a><r><name>Ada</name><fruit>plum</fruit></r><r><name>Bo</name><fruit>pear</fruit></r></a>\n"


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in CSV.splitlines():
        book.active.append(line.split(","))
    book.save(saved)
    return saved.getvalue()


def zipped(**members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return saved.getvalue()


@pytest.fixture
def inputs(lariat):
    """The same two rows in every format, in a folder."""
    contents = {
        "a.csv": CSV,
        "b.tsv": CSV.replace(",", "\t"),
        "c.jsonl": JSONL,
        "d.csv.gz": pack("gz", CSV.encode()),
        "e.jsonl.zst": pack("zst", JSONL.encode()),
        "f.xlsx": workbook(),
        "g.zip": zipped(a_csv=CSV),
    }
    paths = [lariat.write(f"in/{name}", content) for name, content in contents.items()]
    for name in "h.avro", "i.parquet":
        lariat("copy", paths[0], f"in/{name}")
        paths.append(lariat.folder / "in" / name)
    return paths


def rows_of(lariat, name):
    return lariat("run", lariat.write("nothing", ""), name).out


@pytest.mark.parametrize("extension", ["csv", "tsv.gz", "json", "jsonl", "avro", "parquet"])
def test_any_format_becomes_any_other(lariat, inputs, extension):
    out = f"out.{extension}"
    sources = [(path,) for path in inputs] + [(lariat.write("a.xml", XML), "--record-element", "r")]
    for source in sources:
        lariat("copy", source[0], out, *source[1:])
        assert rows_of(lariat, out) == JSONL, source
    for mixed in ["in"], ["in/*"], inputs[::-1]:
        lariat("copy", *mixed, out)
        assert rows_of(lariat, out) == JSONL * len(inputs)


def test_a_folder_in_a_bucket_is_converted(lariat, google):
    google.put_object("b/in/a.jsonl", JSONL.encode())
    google.put_object("b/in/b.csv", CSV.encode())
    lariat("copy", "gs://b/in/", "out.jsonl")
    assert (lariat.folder / "out.jsonl").read_text() == JSONL * 2


def test_a_typed_file_gives_json_where_no_name_asks_for_more(lariat, inputs):
    for name in "f.xlsx", "h.avro", "i.parquet":
        assert lariat("copy", f"in/{name}", "-").out == JSONL


def test_types_and_the_order_of_columns_are_kept(lariat):
    types = {
        "z": '"int"',
        "day": '{"type":"int","logicalType":"date"}',
        "price": '{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}',
        "raw": '"bytes"',
        "none": '["null","double"]',
    }
    fields = ",".join(f'{{"name":"{name}","type":{kind}}}' for name, kind in types.items())
    schema = avro.schema.parse(f'{{"type":"record","name":"R","fields":[{fields}]}}')
    row = {"z": 1, "day": dt.date(1961, 2, 3), "price": Decimal("1.50"), "raw": b"\xff"}
    rows = [row | {"none": None}] * 1500 + [row | {"none": 0.5}]
    with (lariat.folder / "0.avro").open("wb") as file:
        with avro.datafile.DataFileWriter(file, avro.io.DatumWriter(), schema) as writer:
            for each in rows:
                writer.append(each)
    for source, sink in itertools.pairwise(
        ["0.avro", "1.parquet", "2.parquet", "3.avro", "4.avro"]
    ):
        lariat("copy", source, sink)
    with (lariat.folder / "4.avro").open("rb") as file:
        copied = list(avro.datafile.DataFileReader(file, avro.io.DatumReader()))
    assert copied == rows and list(copied[0]) == list(types)


@pytest.mark.parametrize(
    ("source", "sink", "content"),
    [
        ("a.xlsx", "b.XLSX", workbook()),
        ("a.xml", "b.xml", XML.encode()),
        ("a.json", "b.json", b'[\n {"a": 1}\n]\n'),
        ("a.jsonl", "b.json", b'{"a": 1.0}\n'),
        ("a.csv", "b.txt", b'a, "b"\n'),
        ("a", "b.jsonl", b'{"a": 1.0}\n'),
        ("a", "b.json", b'[\n{"a": "\\"x", "b": [\n 1, 2,\n true\n]},\n"y",\nnull\n]\n'),
        ("a.log", "b.jsonl", b'{"a": 1.0}\n'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_already_suits_the_name_is_copied_as_it_is(lariat, source, sink, content):
    lariat("copy", lariat.write(source, content), sink)
    assert (lariat.folder / sink).read_bytes() == content
    lariat("copy", source, sink + ".gz")
    assert read_packed(lariat.folder / (sink + ".gz")) == content


def test_two_workbooks_cannot_become_one(lariat):
    books = [lariat.write(name, workbook()) for name in ("a.xlsx", "b.xlsx")]
    assert "workbook" in lariat("copy", *books, "c.xlsx", status=2).err


def test_lines_that_are_not_json_become_json_under_its_name(lariat):
    lariat("copy", lariat.write("a.log", '[INFO] "up"\n{"a": 1}\n7\n'), "b.json")
    wanted = '{"body":"[INFO] \\"up\\""}\n{"a": 1}\n{"body":"7"}\n'
    assert (lariat.folder / "b.json").read_text() == wanted


@pytest.mark.parametrize("sink", ["b.json", "b.jsonl"])
def test_csv_of_no_name_does_not_pass_for_json(lariat, sink):
    lines = ["id,name", '"a","b"', "1,2"]
    lariat("copy", "-", sink, stdin="\n".join(lines))
    assert lariat.objects((lariat.folder / sink).read_bytes()) == [{"body": x} for x in lines]


def test_an_option_about_columns_calls_for_them(lariat):
    lariat.write("a.csv", "x\nNA\n")
    assert lariat("copy", "a.csv", "-", "--null", "NA").out == '{"x":null}\n'
    lariat("copy", lariat.write("a.jsonl", '{"x":1}\n').name, "b.jsonl", "--source-column", "file")
    assert (lariat.folder / "b.jsonl").read_text() == '{"x":1,"file":"a.jsonl"}\n'


def test_a_topic_gets_lines_or_rows_whatever_its_name(lariat, google, inputs):
    queue = google.subscribe("rows.zip")
    lariat("copy", "in/a.csv", queue)
    lariat("copy", "in/h.avro", queue)
    lines = lariat("copy", queue, "-", "--until-idle", 0.5).out.splitlines()
    assert sorted(lines) == sorted((CSV + JSONL).splitlines())
