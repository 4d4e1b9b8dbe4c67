"""Compressed files and zips, and how a file's format is told from its name and first bytes."""

import base64
import bz2
import gzip
import io
import lzma
import os
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing

import avro.datafile
import avro.io
import avro.schema
import openpyxl
import pytest

CSV = b"id,name\n1,Ada\n2,Grace\n"
ROWS = [{"id": "1", "name": "Ada"}, {"id": "2", "name": "Grace"}]
TYPED_ROWS = [{"id": 1, "name": "Ada"}]
RUN = "/v1/programs/p/run"


def zstd(content, *options):
    return subprocess.run(["zstd", *options], input=content, capture_output=True, check=True).stdout


CODECS = {"gz": gzip.compress, "zst": zstd, "bz2": bz2.compress, "xz": lzma.compress}
each_codec = pytest.mark.parametrize("codec", CODECS)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "name"), (1, "Ada")]:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def avro_file(text_column="name"):
    fields = f'[{{"name":"id","type":"long"}},{{"name":"{text_column}","type":"string"}}]'
    schema = avro.schema.parse(f'{{"type":"record","name":"r","fields":{fields}}}')
    out = io.BytesIO()
    writer = avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), schema)
    writer.append({"id": 1, text_column: "Ada"})
    writer.flush()
    return out.getvalue()


@pytest.fixture
def typed_files(lariat):
    lariat("run", lariat.write("r", ""), lariat.write("t.avro", avro_file()), "-o", "t.parquet")
    parquet = (lariat.folder / "t.parquet").read_bytes()
    return {"xlsx": workbook(), "avro": avro_file(), "parquet": parquet}


@pytest.fixture
def run(lariat):
    """Runs a recipe on one file, which is standard input if its name is `-`."""

    def call(name, content, *arguments, recipe="", status=0):
        if name != "-":
            lariat.write(name, content)
        stdin = content if name == "-" else b""
        done = lariat(
            "run", lariat.write("r", recipe), name, *arguments, stdin=stdin, status=status
        )
        done.rows = lariat.objects(done.stdout)
        return done

    return call


def blob_of(done):
    (row,) = done.rows
    return base64.b64decode(next(iter(row.values())))


# ---- Compression ----


@each_codec
def test_a_compressed_file_gives_the_plain_file_s_rows(run, codec):
    pack = CODECS[codec]
    joined = pack(CSV[:10]) + pack(b"") + pack(CSV[10:])
    assert run(f"in.csv.{codec}", pack(CSV)).rows == ROWS
    assert run("in.csv", joined).rows == ROWS
    assert run("-", joined, "--from", "csv").rows == ROWS
    assert run(f"in.csv.{codec}", pack(b"")).rows == []
    assert run("in.csv", pack(CSV.decode().encode("utf-16")), "--encoding", "utf-16").rows == ROWS


@each_codec
def test_a_compressed_file_of_many_batches(run, codec):
    lines = b"".join(b'{"n":%d}\n' % n for n in range(1000)) * 70
    assert run(f"in.{codec}", CODECS[codec](lines)).stdout == lines


@each_codec
def test_damaged_compression_stops_the_run(run, codec):
    packed = CODECS[codec](CSV * 20)
    middle = len(packed) // 2
    for size in [1, 5, middle, len(packed) - 1]:
        assert "is cut short" in run(f"in.csv.{codec}", packed[:size], status=4).err
    flipped = packed[:middle] + bytes([packed[middle] ^ 0x10]) + packed[middle + 1 :]
    for damaged in [flipped, packed + b"what follows is no stream"]:
        assert f"cannot read in.csv.{codec}: its " in run(f"in.csv.{codec}", damaged, status=4).err


@pytest.mark.parametrize("packing", ["zst", "bz2", "xz", "zip"])
def test_a_file_that_is_not_what_its_name_says(run, packing):
    assert "may be damaged" in run(f"in.csv.{packing}", b"<html>404</html>", status=4).err
    assert run(f"in.csv.{packing}", CSV, "--from", "csv").rows == ROWS
    assert run(f"in.jsonl.{packing}", b'{"a":1}').rows == [{"a": 1}]


def test_padding_and_skipped_frames_are_no_damage(run):
    assert run("in.csv.xz", lzma.compress(CSV) + bytes(8)).rows == ROWS
    assert run("in.csv", b"\x50\x2a\x4d\x18\4\0\0\0size" + zstd(CSV)).rows == ROWS


def test_a_window_is_bounded(run):
    assert run("in.csv.zst", zstd(CSV, "--long=27")).rows == ROWS
    assert "more than 128 MiB" in run("in.csv.zst", zstd(CSV, "--long=30"), status=4).err


@pytest.mark.parametrize("codec", ["zst", "bz2", "xz", "zip"])
def test_a_blob_is_unpacked_only_for_a_parser_and_by_its_name(run, codec):
    packed = zipped({"a.txt": b"text"}) if codec == "zip" else CODECS[codec](b"text")
    assert blob_of(run(f"in.{codec}", packed, "--from", "blob")) == packed
    parser = "set-charset :body 'ISO-8859-1'"
    assert run(f"in.{codec}", packed, recipe=parser).rows == [{"body": "text"}]
    assert run("in", packed, recipe=parser).rows == [{"body": packed.decode("latin-1")}]


def test_a_blob_of_gzip_is_unpacked_by_its_name(run):
    packed = gzip.compress(b"text")
    assert blob_of(run("in.gz", packed, "--from", "blob")) == b"text"
    assert blob_of(run("in", packed, "--from", "blob")) == packed


# ---- Zips ----


@pytest.mark.parametrize("name", ["all.zip", "-"])
def test_each_member_is_a_file(run, typed_files, name):
    members = {
        "b/two.csv": b"name;id\nGrace;2\n",
        "a.csv": b"\xef\xbb\xbfid,name\r\n1,Ada\r\n",
        "b/": b"",
        "__MACOSX/b/._two.csv": b"\0\5\x16\7",
        "b/.DS_Store": b"\0\0\0\1Bud1",
        "b/_SUCCESS": b"done",
        "c.jsonl.gz": gzip.compress(b'{"id":3}\n'),
        "d.zip": zipped({"./é.tsv": b"id\tname\n4\tAlan\n"}, zipfile.ZIP_STORED),
        **{f"t.{kind}": content for kind, content in typed_files.items()},
    }
    rows = run(name, zipped(members), "--source-column", "file").rows
    assert [(row["file"].removeprefix(f"{name}/"), row["id"]) for row in rows] == [
        *[("a.csv", "1"), ("b/two.csv", "2"), ("c.jsonl.gz", 3), ("d.zip/./é.tsv", "4")],
        *[("t.avro", 1), ("t.parquet", 1), ("t.xlsx", 1)],
    ]


def test_a_rejection_names_its_member(lariat, run):
    run("in.zip", zipped({"a.csv": CSV, "b.csv": CSV + b"3\n"}), "--errors", "e")
    (error,) = lariat.objects((lariat.folder / "e").read_bytes())
    assert (error["source"], error["record"]) == ("in.zip/b.csv", 4)


def test_options_and_names_reach_the_members(run):
    assert (
        run("in.zip", zipped({"a": b"Title\n" + CSV}), "--from=csv", "--skip-lines=1").rows == ROWS
    )
    assert run("in.csv.zip", zipped({"-": CSV})).rows == ROWS
    assert run("in.zip", zipped({"a": workbook()}), "--from", "xlsx").rows == TYPED_ROWS
    assert run("in.zip", zipped({})).rows == []
    assert "passed over" in run("in.zip", zipped({"_a.csv": CSV})).err


def test_a_zip_that_changes_while_it_is_read_stops_the_run(lariat):
    path = lariat.write("in.zip", zipped({"a.txt": b"a line of text\n" * 2_000_000}))
    command = [lariat.path, "run", os.devnull, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        with path.open("ab") as file:
            file.write(b"more")
        assert b"rewritten while it was read" in child.communicate()[1]
    assert child.returncode == 4


def test_a_zip_in_cloud_storage(lariat, google):
    google.put_object("b/in.zip", zipped({"a.csv": CSV, "b.xlsx": workbook()}))
    done = lariat("run", lariat.write("r", ""), "gs://b/in.zip")
    assert lariat.objects(done.stdout) == ROWS + TYPED_ROWS


def with_central_field(archive, offset, value):
    at = archive.rindex(b"PK\1\2") + offset
    return archive[:at] + bytes([value]) + archive[at + 1 :]


def test_a_zip_that_cannot_be_read(run):
    whole = zipped({"a.csv": CSV, "b.csv": CSV}, zipfile.ZIP_STORED)
    causes = {
        "is cut short": whole[:-30],
        "`b.csv` is encrypted": with_central_field(whole, 8, 1),
        "`b.csv` is compressed with Deflate64": with_central_field(whole, 10, 9),
        "in.zip/a.csv: its zip data is damaged": whole.replace(b"Grace", b"Grade"),
        "in.zip/a.pdf: it is a PDF": zipped({"a.pdf": b"%PDF-1.4\n1 0 obj\n"}),
        "a zip within a zip within a zip": zipped({"1.zip": zipped({"2.zip": whole})}),
    }
    for cause, content in causes.items():
        assert cause in run("in.zip", content, "-o", "out", status=4).err


def test_bombs_are_held_by_the_limits(run):
    limit = "--max-blob-bytes", 100_000
    big = b"PAR1\x15" + bytes(200_000)
    assert "--max-blob-bytes" in run("in.zip", zipped({"a.parquet": big}), *limit, status=4).err
    assert "--max-blob-bytes" in run("in.parquet.gz", gzip.compress(big), *limit, status=4).err
    twice = zipped({"a.txt.gz": gzip.compress(b" " * (8 << 20))})
    assert "over a thousand times" in run("in.zip", twice, *limit, status=4).err


# ---- Typed formats ----


@pytest.mark.parametrize("kind", ["xlsx", "avro", "parquet"])
def test_a_typed_file_is_known_by_its_name_or_its_first_bytes(lariat, run, typed_files, kind):
    content = typed_files[kind]
    for name, given in [(f"in.{kind}", content), ("-", content), ("in.gz", gzip.compress(content))]:
        assert run(name, given).rows == TYPED_ROWS
    with open(lariat.folder / f"in.{kind}", "rb") as file:
        done = subprocess.run([lariat.path, "run", os.devnull], stdin=file, capture_output=True)
    assert lariat.objects(done.stdout) == TYPED_ROWS
    assert f"not CSV; use --from {kind}" in run("in.csv", content, status=4).err
    assert f"not CSV; use --from {kind}" in run("-", content, "--from", "csv", status=4).err
    assert blob_of(run(f"in.{kind}", content, "--from", "blob")) == content


@pytest.mark.parametrize("name", ["in.xlsx", "in.avro", "-"])
@pytest.mark.parametrize(
    "recipe",
    [
        "keep :body",
        "drop :offset\nrename :body :file",
        "set-column :n 1\nset-column :copy exp:{n > 0 ? body : null}\nkeep :copy",
    ],
)
def test_a_recipe_that_needs_only_the_body_gets_the_file(run, name, recipe):
    content = avro_file() if name == "in.avro" else workbook()
    assert blob_of(run(name, content, recipe=recipe)) == content


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("in.zip", "parse-as-excel :body"),
        ("-", "rename :body :file\nparse-as-excel :file"),
        ("in.xlsx", "set-headers :file\nparse-as-excel :file"),
        ("in.xlsx", "columns-replace s/body/file/\nparse-as-excel :file"),
        ("in.xlsx", "keep :path,:body\nparse-as-excel :body"),
    ],
)
def test_a_parser_gets_the_workbook_under_any_name(run, name, start):
    recipe = f"{start} '0' true\nkeep :name"
    assert run(name, workbook(), recipe=recipe).rows == [{"name": "Ada"}]


@pytest.mark.parametrize(
    ("recipe", "row"),
    [
        ("keep :id,:body", {"id": 1, "body": "Ada"}),
        ("drop :body", {"id": 1}),
        ("set-type :id string\nset-type :id bytes\nset-charset :id 'UTF-8'\nkeep :id", {"id": "1"}),
        ("split-to-columns :body 'd'\nkeep :body_1", {"body_1": "A"}),
        ("url-encode :body", {"id": 1, "body": "Ada"}),
    ],
)
def test_a_typed_file_may_have_a_column_named_body(run, recipe, row):
    assert run("in.avro", avro_file("body"), recipe=recipe).rows == [row]


def test_options_imply_their_formats(run):
    assert run("-", workbook(), "--sheet", "Sheet").rows == TYPED_ROWS
    for name in ["-", "in.txt", "in.xml"]:
        assert run(name, b"<a><b><c>x</c></b></a>", "--record-element", "b").rows == [{"c": "x"}]


@pytest.mark.parametrize(
    ("name", "option", "recipe"),
    [
        ("in.csv", "--sheet=1", ""),
        ("in.csv", "--record-element=a", ""),
        ("in.json", "--quote=none", ""),
        ("in.txt", "--no-header", ""),
        ("in.parquet", "--skip-lines=1", ""),
        ("in.avro", "--encoding=latin1", ""),
        ("in.xlsx", "--delimiter=;", ""),
        ("in.xlsx", "--skip-lines=1", "parse-as-excel :body '0' true"),
        ("in.xlsx", "--sheet=1", "parse-as-excel :body"),
    ],
)
def test_an_option_that_does_not_apply_is_named(lariat, run, name, option, recipe):
    message = f"{option.split('=')[0]} does not apply"
    assert message in run(name, b"", option, recipe=recipe, status=2).err
    assert message in lariat("run", "r", name, name, option, status=2).err
    assert (
        message
        in run("in.zip", zipped({name: b"", f"2{name}": b""}), option, recipe=recipe, status=2).err
    )


def test_an_option_that_applies_to_some_file_or_misleads_nobody_is_taken(lariat, run):
    members = {"a.csv": b"Title\n" + CSV, "b.avro": avro_file()}
    assert run("in.zip", zipped(members), "--skip-lines=1").rows == ROWS + TYPED_ROWS
    for name, content in members.items():
        lariat.write(f"data/{name}", content)
    assert lariat.objects(lariat("run", "r", "data", "--skip-lines=1").stdout) == ROWS + TYPED_ROWS
    assert run("in.avro", avro_file(), "--skip-lines=0", "--null=NA").rows == TYPED_ROWS
    assert run("in.json", b'{"a":1}', "--delimiter=;").rows == [{"a": 1}]


# ---- What cannot be read ----


def tarred():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        entry = tarfile.TarInfo("a.csv")
        entry.size = len(CSV)
        archive.addfile(entry, io.BytesIO(CSV))
    return out.getvalue()


def sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table t (a)")
        return database.serialize()


UNREADABLE = {
    "ORC": b"ORC\x11\0\0\n\6\x12\4",
    "an Arrow or Feather file": b"ARROW1\0\0\xff\xff\xff\xff",
    "a 7z archive": b"7z\xbc\xaf\x27\x1c\0\4",
    "a RAR archive": b"Rar!\x1a\7\1\0",
    "a tar archive": gzip.compress(tarred()),
    "LZ4 data": b"\4\x22\x4d\x18\x64\x40",
    "a PDF document": b"%PDF-1.7\n%\xe2\xe3\n4 0 obj\n",
    "an SQLite database": sqlite(),
    "an OpenDocument file": zipped({"mimetype": b"", "content.xml": b""}),
    "a Word document": zipped({"[Content_Types].xml": b"", "word/document.xml": b""}),
    "an old Excel workbook": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "a PNG image": b"\x89PNG\r\n\x1a\n\0\0",
    "a JPEG image": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "compressed twice": gzip.compress(bz2.compress(CSV)),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named(run, kind):
    content = UNREADABLE[kind]
    for name, arguments in [("in.csv", []), ("-", ["--from", "lines"])]:
        done = run(name, content, *arguments, status=4)
        assert f"it is {kind}" in done.err and done.err.count("\n") == 1
    assert blob_of(run("in", content, "--from", "blob")) == content


@pytest.mark.parametrize(
    "start", "ORC PAR1 PARE Obj PK BZh9 %PDF-1.4 GIF89a RIFF ARROW1 FEA1 SEQ Rar! 7z".split()
)
def test_text_may_start_with_the_same_letters(run, start):
    lines = [start, "x" * (256 - len(start)) + "ustar"]
    assert run("in.txt", "\n".join(lines)).rows == [{"body": line} for line in lines]


def test_a_short_first_line_does_not_wait_for_a_signature(lariat):
    command = [lariat.path, "run", os.devnull]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        child.stdin.write(b"{}\n")
        assert child.stdout.readline() == b"{}\n"


def test_the_body_of_a_request_may_be_any_of_these(server, typed_files):
    server.start().upload("drop :unused")
    for body in [*typed_files.values(), zstd(avro_file()), zipped({"a.xlsx": workbook()})]:
        assert server.rows(body) == TYPED_ROWS
    assert b"it is ORC" in server("POST", RUN, UNREADABLE["ORC"], 422).body
    assert b"sheet does not apply" in server("POST", RUN + "?sheet=1&from=csv", CSV, 400).body
