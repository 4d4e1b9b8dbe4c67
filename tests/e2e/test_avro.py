"""`--from avro`, against Apache's library and against files made wrong on purpose."""

import datetime
import gzip
import io
import json
import lzma
import struct
import uuid
import zlib
from decimal import Decimal

import avro.datafile
import avro.errors
import avro.io
import avro.schema
import exports
import pytest
from avro_files import block, container, encode, header, record_of
from copying import copy_file
from memory import capped

UTC = datetime.timezone.utc


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def fixed(size, name, **more):
    return logical("fixed", name, size=size, **more) | {"name": f"F{size}"}


def apache_file(schema, data, codec="null", block_rows=1000):
    out = io.BytesIO()
    parsed = avro.schema.parse(json.dumps(schema))
    writer = avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), parsed, codec)
    for number, datum in enumerate(data, 1):
        writer.append(datum)
        if number % block_rows == 0:
            writer.flush()
    writer.flush()
    return out.getvalue()


def apache_read(path):
    with avro.datafile.DataFileReader(path.open("rb"), avro.io.DatumReader()) as reader:
        return list(reader), json.loads(reader.schema), reader.codec


def copy(lariat, file, *arguments, status=0):
    return copy_file(lariat, "in.avro", file, *arguments, status=status)


ORDER = record_of(
    "Order",
    id="long",
    count="int",
    paid="boolean",
    ratio="float",
    note=["null", "string"],
    photo="bytes",
    price=logical("bytes", "decimal", precision=6, scale=2),
    tax=fixed(8, "decimal", precision=12, scale=3),
    day=logical("int", "date"),
    opens=logical("int", "time-millis"),
    closes=logical("long", "time-micros"),
    sent=logical("long", "timestamp-millis"),
    seen=logical("long", "timestamp-micros"),
    state={"type": "enum", "name": "State", "symbols": ["NEW", "DONE"]},
    either=["null", "long", "string", record_of("Box", side="double")],
    lines={"type": "array", "items": record_of("Line", due=["null", logical("int", "date")])},
    totals={"type": "map", "values": logical("bytes", "decimal", precision=4, scale=1)},
)
FIRST = {
    "id": -(2**63),
    "count": 7,
    "paid": True,
    "ratio": 0.25,
    "note": "blå",
    "photo": b"\0\xff",
    "price": Decimal("12.50"),
    "tax": Decimal("-0.125"),
    "day": datetime.date(2024, 3, 1),
    "opens": datetime.time(8, 30, 0, 250000),
    "closes": datetime.time(23, 59, 59, 999999),
    "sent": datetime.datetime(1969, 12, 31, 23, 59, 59, 999000, UTC),
    "seen": datetime.datetime(2024, 3, 1, 12, 0, 0, 1, UTC),
    "state": "DONE",
    "either": {"side": 1.5},
    "lines": [{"due": datetime.date(1901, 1, 2)}, {"due": None}],
    "totals": {"a": Decimal("1.5")},
}
ORDERS = [FIRST, FIRST | {"note": None, "either": 5, "lines": []}, FIRST | {"either": "5"}]


def test_logical_and_nested_types_are_true_types(lariat):
    assert copy(lariat, apache_file(ORDER, ORDERS[:1])).out == (
        '{"id":-9223372036854775808,"count":7,"paid":true,"ratio":0.25,"note":"blå",'
        '"photo":"AP8=","price":12.50,"tax":-0.125,"day":"2024-03-01","opens":"08:30:00.25",'
        '"closes":"23:59:59.999999","sent":"1969-12-31T23:59:59.999Z",'
        '"seen":"2024-03-01T12:00:00.000001Z","state":"DONE","either":{"side":1.5},'
        '"lines":[{"due":"1901-01-02"},{"due":null}],"totals":{"a":1.5}}\n'
    )


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "zstandard"])
def test_apaches_files_come_back_to_it_unchanged(lariat, codec):
    lariat.write("in.avro", apache_file(ORDER, ORDERS * 3, codec, block_rows=2))
    lariat("copy", "in.avro", "out.avro")
    rows, schema, _ = apache_read(lariat.folder / "out.avro")
    assert rows == ORDERS * 3
    for written, given in zip(schema["fields"][6:14], ORDER["fields"][6:14], strict=True):
        assert written["type"] == ["null", given["type"]]
    recipe = lariat.write("r.recipe", "parse-as-avro-file :body\nkeep :price,:day")
    assert lariat("run", recipe, "in.avro").out == '{"price":"BOI=","day":19783}\n' * 9


@pytest.mark.parametrize("codec", ["deflate", "snappy"])
def test_an_exports_sink_compresses_its_blocks(lariat, codec):
    fields, rows = exports.schema(n="long"), [{"n": n} for n in range(10000)]
    sink = exports.stage(
        "Out", "File", "batchsink", path="out", format="avro", compressionCodec=codec
    )
    exports.export(lariat, [exports.json_source(lariat, "In", rows, fields), sink])
    lariat("run", exports.EXPORT)
    (path,) = (lariat.folder / "out").rglob("*.avro")
    assert apache_read(path)[::2] == (rows, codec)


def test_the_directive_says_that_it_is_not_needed_with_the_typed_reader(lariat):
    recipe = lariat.write("r.recipe", "parse-as-avro-file :body")
    done = lariat("run", recipe, "--from", "avro", stdin=container("int", 1, b"\2"), status=3)
    assert done.out == "" and "this directive is not needed" in done.err


def test_xz_blocks_and_a_compressed_file_on_standard_input(lariat):
    file = container("long", 2, lzma.compress(encode("long", 1, 2)), "xz")
    done = lariat("copy", "-", "-", "--from", "avro", stdin=gzip.compress(file))
    assert lariat.objects(done.stdout) == [{"value": 1}, {"value": 2}]


@pytest.mark.filterwarnings("ignore:Unknown local-timestamp")
def test_lariats_own_output_reads_back_as_it_was_written(lariat):
    recipe = """set-type :price decimal
        parse-as-datetime :at "yyyy-MM-dd HH:mm"
        set-column :day exp:{at.toLocalDate()}"""
    source = '{"Unit Price":1,"größe":{"a b":[1,2]},"price":"12.50","at":"2024-03-01 10:15"}\n'
    run = ("run", lariat.write("r.recipe", recipe), "--from", "jsonl")
    lariat(*run, "-o", "out.avro", stdin=source)
    (row,), _, _ = apache_read(lariat.folder / "out.avro")
    assert (row["price"], row["day"]) == (Decimal("12.50"), datetime.date(2024, 3, 1))
    lariat("copy", "out.avro", "again.avro")
    wanted = lariat.objects(lariat(*run, stdin=source).stdout)
    for name in ("out.avro", "again.avro"):
        assert lariat.objects(lariat("copy", name, "-").stdout) == wanted


KEY = uuid.UUID("12345678-9abc-4def-8123-456789abcdef")


@pytest.mark.parametrize(
    ("kind", "data", "value"),
    [
        (logical("long", "timestamp-nanos"), encode("long", 1000), "1970-01-01T00:00:00.000001Z"),
        (
            logical("long", "local-timestamp-millis"),
            encode("long", 1500),
            "1970-01-01T00:00:01.5",
        ),
        (
            logical("long", "local-timestamp-micros"),
            encode("long", -1000),
            "1969-12-31T23:59:59.999",
        ),
        (logical("long", "local-timestamp-nanos"), encode("long", 10**9), "1970-01-01T00:00:01"),
        (
            logical("string", "datetime"),
            encode("string", "2024-03-01 10:15:30"),
            "2024-03-01T10:15:30",
        ),
        (logical("string", "uuid"), encode("string", str(KEY)), str(KEY)),
        (fixed(16, "uuid"), KEY.bytes, str(KEY)),
        (["string", fixed(16, "uuid")], b"\2" + KEY.bytes, str(KEY)),
        (fixed(12, "duration"), struct.pack("<3I", 14, 3, 61050), "P14M3DT61.050S"),
        ({"type": "string", "sqlType": "JSON"}, encode("string", '{"a": [1]}'), {"a": [1]}),
        (logical("long", "fortnights"), b"\2", 1),
        (logical("long", "date"), b"\2", 1),
        (logical("bytes", "decimal", precision=2, scale=3), b"\2a", "YQ=="),
        (logical("bytes", "decimal", precision=4, scale="2"), b"\2a", "YQ=="),
        (logical("bytes", "decimal"), b"\2a", "YQ=="),
        (fixed(1, "decimal", precision=3), b"a", "YQ=="),
        (fixed(1, "uuid"), b"a", "YQ=="),
        ({"type": "array", "items": "int"}, b"\3\4\2\4\2\6\0", [1, 2, 3]),
        (["null", "int"], b"\0", None),
    ],
)
def test_one_value(lariat, kind, data, value):
    assert copy(lariat, container(kind, 1, data)).rows == [{"value": value}]
    lariat("copy", "in.avro", "out.avro")
    assert lariat.objects(lariat("copy", "out.avro", "-").stdout) == [{"value": value}]


def test_nanoseconds_are_kept(lariat):
    schema = record_of(at=logical("long", "timestamp-nanos"))
    lariat.write("in.avro", container(schema, 1, encode("long", 1)))
    lariat("copy", "in.avro", "out.avro")
    with pytest.warns(avro.errors.IgnoredLogicalType):
        assert apache_read(lariat.folder / "out.avro")[0] == [{"at": 1}]


def test_a_record_that_may_be_null_still_gives_columns(lariat):
    schema = ["null", record_of(a="int", b=["int", "string"])]
    rows = copy(lariat, apache_file(schema, [{"a": 1, "b": "x"}, None])).rows
    assert rows == [{"a": 1, "b": "x"}, {"a": None, "b": None}]
    lariat("copy", "in.avro", "out.avro")
    assert apache_read(lariat.folder / "out.avro")[0] == rows


CHAIN = record_of(next=["null", "R"])


def test_a_recursive_record_keeps_to_the_limit_on_depth(lariat):
    data = b"\2\0" + b"\2" * 600 + b"\0" + b"\0"
    done = copy(lariat, container(CHAIN, 3, data))
    assert done.rows == [{"next": {"next": None}}, {"next": None}]
    assert [(e["record"], "--max-depth" in e["message"]) for e in done.errors] == [(2, True)]
    lariat("copy", "in.avro", "out.avro", "--errors", "errors")
    assert apache_read(lariat.folder / "out.avro")[0] == done.rows


def test_a_file_without_rows_gives_its_columns(lariat):
    lariat.write("in.avro", header(record_of(a="int", b="string")))
    assert lariat("copy", "in.avro", "-", "--to", "csv").out == "a,b\n"


def test_rows_keep_their_order_across_blocks_and_batches(lariat):
    sizes = [0, 1, 9000, 0, 3, 70000, 1]
    data = [b"".join(b"\x0a%05d" % i for i in range(size)) for size in sizes]
    file = header("string") + b"".join(map(block, sizes, data))
    done = lariat("copy", "-", "-", "--from", "avro", "--to", "csv", stdin=file)
    assert done.out.split() == ["value"] + [f"{i:05}" for size in sizes for i in range(size)]


@pytest.mark.parametrize(
    ("kind", "good", "bad", "reason"),
    [
        (logical("int", "time-millis"), b"\0", encode("long", 86400000), "not a time of day"),
        (logical("int", "date"), b"\0", encode("long", 1 << 40), "too large for an int"),
        (logical("bytes", "decimal", precision=2), b"\2a", b"\4aa", "precision of 2"),
        (logical("string", "datetime"), b"\x202024-03-01T10:15", b"\x08soon", "`soon`"),
        ("string", b"\2a", b"\2\xff", "not UTF-8"),
        ("boolean", b"\1", b"\7", "7 is not a boolean"),
        ({"type": "enum", "name": "E", "symbols": ["A"]}, b"\0", b"\2", "index 1"),
    ],
)
def test_a_bad_value_rejects_its_row(lariat, kind, good, bad, reason):
    schema = record_of(outer=record_of("Inner", inner=kind), id="int")
    done = copy(lariat, container(schema, 3, good + b"\2" + bad + b"\4" + good + b"\6"))
    assert [row["id"] for row in done.rows] == [1, 3]
    (error,) = done.errors
    assert error["message"].startswith("field `outer`: field `inner`: ")
    assert reason in error["message"]
    assert (error["record"], error["code"], json.loads(error["input"])["id"]) == (2, 2, 2)


def test_rejected_rows_replay_with_their_types(lariat):
    lariat.write("in.avro", apache_file(ORDER, ORDERS))
    lariat("run", lariat.write("a.recipe", "send-to-error true"), "in.avro", "--errors", "errors")
    show = (
        "run",
        lariat.write("b.recipe", "keep :price,:day,:opens,:seen,:photo"),
        "--to",
        "typed",
    )
    assert lariat(*show, "errors", "--from", "errors").out == lariat(*show, "in.avro").out


def test_a_row_past_a_limit_is_rejected_alone(lariat):
    schema = record_of(text="string", nulls={"type": "array", "items": "null"})
    data = b"\2a\0" + encode("string", "x" * 200) + b"\0" + b"\0" + encode("long", 1 << 60) + b"\0"
    done = copy(lariat, container(schema, 4, data + b"\2b\2\0"), "--max-record-bytes", 100)
    assert done.rows == [{"text": "a", "nulls": []}, {"text": "b", "nulls": [None]}]
    first, second = (error["message"] for error in done.errors)
    assert "--max-record-bytes" in first and "--max-steps" in second


def test_a_file_cut_anywhere_but_between_blocks_fails(lariat):
    start = header("int") + block(1, b"\2")
    file = start + block(2, b"\4\6")
    for length in (0, 3, 20, len(header("int")) - 1, len(start) + 1, len(start) + 3, len(file) - 1):
        done = copy(lariat, file[:length], status=4)
        assert "cut short" in done.err or "empty" in done.err
        assert done.rows == ([{"value": 1}] if length > len(start) else [])


def doubling(levels):
    """Records that take no bytes, each of which has the one before it twice."""
    schema = record_of("R0")
    for level in range(levels):
        schema = record_of(f"R{level + 1}", a=schema, b=f"R{level}")
    return schema


def deflate_bomb():
    """It unpacks to two gibibytes."""
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    return piece * 2048 + packer.flush()


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (container("int", 1, b"\2")[:-1] + b"!", "is damaged"),
        (container("int", 1, b"\2\2"), "more than its count"),
        (container("int", 3, b"\2\2"), "does not follow the schema"),
        (container("int", -1, b"\2"), "is damaged"),
        (container(["null", "int"], 1, b"\4"), "does not follow the schema"),
        (container("int", 1, b"\2", "lzo"), "`lzo`"),
        (container("Missing", 1, b"\2"), "no type `Missing`"),
        *(
            (container("int", 1, b"\xff" * 20, codec), "cannot be unpacked")
            for codec in ("deflate", "snappy", "bzip2", "xz", "zstandard")
        ),
        (header("int") + encode("long", 1, 1 << 40), "--max-record-bytes"),
        (container("int", 1, deflate_bomb(), "deflate"), "--max-record-bytes"),
        (container("null", 1 << 60, b""), "--max-rows"),
        (container(record_of(self="R"), 1, b""), "--max-depth"),
        (container(doubling(60), 1, b""), "--max-steps"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_fails_and_replaces_no_output(lariat, file, reason):
    lariat.write("in.avro", file)
    output = lariat.write("out.jsonl", "before")
    limits = ("--max-rows", 1000, "--max-steps", 10000, "--max-depth", 10**9)
    done = lariat("copy", "in.avro", output, *limits, status=4, preexec_fn=capped(lariat))
    assert reason in done.err and "in.avro" in done.err
    assert output.read_text() == "before"
