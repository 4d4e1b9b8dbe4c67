"""An output has the format and the compression that its name promises."""

import json
import random
import zlib

import pytest
from compressed import TOOLS, pack, read_packed, unpack
from exports import export, json_source
from queues import ID_RECIPE, eventually, is_drained, running, stop
from workflows import action, file_sink

CSV = "id,fruit\n1,plum\n2,pear\n"
JSONL = '{"id":"1","fruit":"plum"}\n{"id":"2","fruit":"pear"}\n'
each_codec = pytest.mark.parametrize("codec", TOOLS)


def run(lariat, *arguments, recipe="", **options):
    files = lariat.write("r", recipe), lariat.write("in.csv", CSV)
    return lariat("run", *files, *arguments, **options)


# ---- Compression ----


@each_codec
@pytest.mark.parametrize(
    ("name", "flags", "wanted"),
    [
        ("out.csv", (), CSV),
        ("OUT.TSV", (), CSV.replace(",", "\t")),
        ("out.jsonl", (), JSONL),
        ("out.json", (), JSONL),
        ("out", (), JSONL),
        ("out.txt", ("--to", "csv"), CSV),
    ],
)
def test_a_text_format_is_compressed_as_named(lariat, codec, name, flags, wanted):
    name += "." + (codec.upper() if name.isupper() else codec)
    assert run(lariat, "-o", name, *flags).err == ""
    assert read_packed(lariat.folder / name) == wanted.encode()


@each_codec
def test_a_large_file_is_whole_with_any_number_of_threads(lariat, codec):
    source = random.Random(1)
    lines = (source.randbytes(source.randrange(1, 900)).hex() + "z" * 99 for _ in range(3000))
    text = ("\n".join(lines) + "\n").encode()
    lariat.write("in.txt", text)
    for workers in 1, 2, 3:
        lariat("copy", "in.txt", f"{workers}.txt.{codec}", "--workers", workers)
        assert read_packed(lariat.folder / f"{workers}.txt.{codec}") == text


@pytest.mark.parametrize("size", [(512 << 10) - 1, 512 << 10, (512 << 10) + 1, 1500 << 10])
def test_gzip_is_one_member_with_the_same_bytes_every_time(lariat, size):
    text = random.Random(size).randbytes(size - 1).translate(bytes.maketrans(b"\r\n", b"xy"))
    text = b"a" + text[1:] + b"\n"
    lariat.write("in", text)
    for workers in 1, 4:
        lariat("copy", "in", f"{workers}.gz", "--workers", workers)
    packed = (lariat.folder / "1.gz").read_bytes()
    assert packed == (lariat.folder / "4.gz").read_bytes()
    assert zlib.decompress(packed, wbits=31) == text


@each_codec
def test_compressed_error_records_can_be_replayed(lariat, codec):
    errors = f"errors.jsonl.{codec}"
    run(lariat, "--errors", errors)
    assert read_packed(lariat.folder / errors) == b""
    run(lariat, "--errors", errors, recipe="set-type :fruit int")
    assert len(lariat.objects(read_packed(lariat.folder / errors))) == 2
    assert lariat("run", lariat.write("r", ""), errors, "--from", "errors").out == JSONL


def test_an_object_is_compressed_and_has_its_type(lariat, google):
    types = {
        "a.csv": "text/csv; charset=utf-8",
        "b.csv.gz": "application/gzip",
        "c.csv.zst": "application/zstd",
        "d.parquet": "application/vnd.apache.parquet",
    }
    for name in types:
        run(lariat, "-o", f"gs://b/{name}")
        assert lariat("copy", f"gs://b/{name}", "-", "--to", "csv").out == CSV
    listed = google.call("GET", "storage/v1/b/b/o")["items"]
    assert {item["name"]: item["contentType"] for item in listed} == types
    assert unpack("gz", google.get_object("b/b.csv.gz")) == CSV.encode()
    assert "cannot write" in run(lariat, "-o", "gs://b/e.xlsx", status=2).err


# ---- Compressed files that a queue adds to ----


def add(lariat, google, name, number, **options):
    google.publish("q", [json.dumps({"id": number})])
    recipe = lariat.write("r", "")
    return lariat("run", recipe, "pubsub://p/q", "-o", name, "--limit", 1, **options)


@each_codec
def test_a_file_is_readable_after_each_message_and_begins_again(lariat, google, codec):
    queue, path = google.subscribe("q"), lariat.folder / f"rows.csv.{codec}"
    recipe = lariat.write("r", ID_RECIPE + "keep :id")
    with running(lariat, "run", recipe, queue, "-o", path) as process:
        for number, wanted in [(1, b"id\n1\n"), (2, b"id\n1\n2\n"), (3, b"id\n3\n")]:
            if number == 3:
                path.unlink()
            google.publish("q", [json.dumps({"id": number})])
            eventually(lambda: is_drained(google, "q"))
            assert read_packed(path) == wanted
        stop(process)
    assert read_packed(path) == b"id\n3\n"
    assert "has a header already" in add(lariat, google, path, 4, status=2).err


@each_codec
def test_a_restart_adds_to_a_file_and_cuts_off_a_torn_write(lariat, google, codec):
    google.subscribe("q")
    path = lariat.write(f"rows.jsonl.{codec}", pack(codec, b'{"id":0}'))
    add(lariat, google, path, 1)
    with path.open("ab") as file:
        file.write(pack(codec, random.Random(1).randbytes(100_000))[:-9])
    add(lariat, google, path, 2)
    with path.open("ab") as file:
        file.write(pack(codec, b'{"id":3}\n'))
    add(lariat, google, path, 4)
    assert read_packed(path) == b"".join(b'{"id":%d}\n' % at for at in range(5))


@each_codec
def test_a_file_that_is_not_whole_and_not_lariats_is_left_alone(lariat, google, codec):
    google.subscribe("q")
    for content in JSONL.encode(), pack(codec, JSONL.encode())[:-3]:
        path = lariat.write(f"rows.jsonl.{codec}", content)
        assert "is not a whole" in add(lariat, google, path, 1, status=4).err
        assert path.read_bytes() == content
    assert google.subscription("q")["acknowledged"] == 0


# ---- Names that promise something else ----

UNWRITABLE = (
    "xlsx XLS orc xml xml.gz zip csv.zip csv.bz2 jsonl.xz tar.gz csv.gz.gz parquet.gz avro.zst"
)


@pytest.mark.parametrize("extension", UNWRITABLE.split())
def test_a_name_that_cannot_be_written_is_refused(lariat, extension):
    old = lariat.write(f"out.{extension}", "old")
    assert old.name in run(lariat, "-o", old.name, status=2).err
    assert old.name in run(lariat, "--errors", old.name, status=2).err
    assert old.name in lariat("copy", "in.csv", old.name, status=2).err
    assert old.read_text() == "old"


@pytest.mark.parametrize(
    "arguments",
    [
        "-o out.parquet --to csv",
        "-o out.avro --to parquet",
        "-o out.csv --to parquet",
        "-o out.gz --to avro",
        "-o out.xlsx --to csv",
        "--errors out.parquet",
        "--errors out.avro",
    ],
)
def test_a_binary_format_and_its_name_must_agree(lariat, arguments):
    run(lariat, *arguments.split(), status=2)
    assert not list(lariat.folder.glob("out*"))


def test_one_text_format_under_the_name_of_another_gets_a_warning(lariat):
    assert "named as jsonl" in run(lariat, "-o", "out.json", "--to", "csv").err
    assert (lariat.folder / "out.json").read_text() == CSV
    assert "named as csv" in run(lariat, "--errors", "bad.csv", recipe="set-type :fruit int").err
    assert len(lariat.objects((lariat.folder / "bad.csv").read_bytes())) == 2
    assert run(lariat, "-o", "out.jsonl", "--to", "typed", "--errors", "bad.json").err == ""


def test_only_the_last_part_of_a_path_has_an_extension(lariat):
    (lariat.folder / "a.zip").mkdir()
    run(lariat, "-o", "a.zip/out")
    assert (lariat.folder / "a.zip/out").read_text() == JSONL


def test_a_bad_name_is_refused_before_any_action(lariat):
    scrap = lariat.write("scrap", "")
    clean = action("Clean", "FileDelete", path="scrap")
    path = export(lariat, [clean, json_source(lariat, "In", [{"n": 1}]), file_sink("Out", "out")])
    lariat("run", path, "-o", "out.orc", "--run-actions", status=2)
    lariat("run", path, "--errors", "errors.xlsx", status=2)
    assert scrap.exists()


def test_a_pipeline_with_a_bad_name_is_not_defined(server):
    server.start().upload("keep :id")
    assert "workbook" in server.define(input="push", output="a.xlsx", status=422).message
    assert "JSON" in server.define(input="in", output="a", errors="e.avro", status=422).message
