"""Reading Parquet that pyarrow, DuckDB and older programs have written."""

import json
import random
import struct
from datetime import date
from decimal import Decimal

import parquet_bytes as raw
import pytest
from memory import capped
from parquet_bytes import BYTES, INT32, OPTIONAL, REPEATED, REQUIRED, group, leaf, page

WIDE = "-123456789012345678901234567890123456789012345678901234567890.123456"
NANOS = 1_700_000_000_123_456_789

# pyarrow's type and value, and then lariat's type and value as text.
SCALARS = [
    ("bool_()", True, "boolean", "true"),
    ("int8()", -128, "int", "-128"),
    ("int16()", -32768, "int", "-32768"),
    ("int32()", -(2**31), "int", "-2147483648"),
    ("int64()", -(2**63), "long", "-9223372036854775808"),
    ("uint8()", 255, "int", "255"),
    ("uint16()", 65535, "int", "65535"),
    ("uint32()", 2**32 - 1, "long", "4294967295"),
    ("uint64()", 2**64 - 1, "decimal", "18446744073709551615"),
    ("float16()", -1.5, "float", "-1.5"),
    ("float16()", 2**-24, "float", "5.9604645E-8"),
    ("float32()", 0.1, "float", "0.1"),
    ("float64()", 0.1, "double", "0.1"),
    ("decimal128(4, 2)", Decimal("-1.50"), "decimal", "-1.50"),
    ("decimal128(38, 0)", Decimal("9" * 38), "decimal", "9" * 38),
    ("decimal256(70, 6)", Decimal(WIDE), "decimal", WIDE),
    ("string()", "Ölzeug 港\0", "string", "Ölzeug 港\0"),
    ("dictionary(pa.int8(), pa.string())", "red", "string", "red"),
    ("binary()", b"\xff\0", "bytes", "/wA="),
    ("binary(3)", b"abc", "bytes", "YWJj"),
    ("uuid()", bytes(range(240, 256)), "string", "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff"),
    ("date32()", date(1, 1, 1), "date", "0001-01-01"),
    ("time32('ms')", 86_399_999, "time", "23:59:59.999"),
    ("time64('us')", 1, "time", "00:00:00.000001"),
    ("time64('ns')", 1, "time", "00:00:00.000000001"),
    ("timestamp('ms')", -1, "datetime", "1969-12-31T23:59:59.999"),
    ("timestamp('us')", NANOS // 1000, "datetime", "2023-11-14T22:13:20.123456"),
    ("timestamp('ns')", NANOS, "datetime", "2023-11-14T22:13:20.123456789"),
    ("timestamp('ms', 'UTC')", -1, "timestamp", "1969-12-31T23:59:59.999Z"),
    ("timestamp('us', '+02:00')", NANOS // 1000, "timestamp", "2023-11-14T22:13:20.123456Z"),
    ("timestamp('ns', 'UTC')", NANOS, "timestamp", "2023-11-14T22:13:20.123456789Z"),
]


def copy(lariat, source, *arguments, **options):
    """Gives the rows and the error records."""
    command = ["copy", source, "-", "--to", "jsonl", "--errors", "errors", *arguments]
    rows = lariat.objects(lariat(*command, **options).stdout)
    return rows, lariat.objects((lariat.folder / "errors").read_bytes())


def typed(lariat, source):
    """Gives each row as a list of names, types and values as text."""
    lines = lariat("copy", source, "-", "--to", "typed").out.splitlines()
    return [json.loads(line, parse_int=str, parse_float=str) for line in lines]


def refusal(lariat, source, *arguments, **options):
    done = lariat("copy", source, "out.jsonl", *arguments, status=4, **options)
    assert len(done.err.splitlines()) == 1 and not (lariat.folder / "out.jsonl").exists()
    return done.err


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dictionary": False, "data_page_version": "2.0", "store_decimal_as_integer": True}],
)
def test_every_scalar_keeps_its_type_and_value(lariat, parquet_peers, options):
    columns = [(f"c{i}", f"pa.{case[0]}", [case[1], None]) for i, case in enumerate(SCALARS)]
    source = parquet_peers.write(lariat.folder / "in.parquet", columns, **options)
    nulls = copy(lariat, source)[0][1]
    assert list(nulls.values()) == [None] * len(SCALARS)
    assert [cell[1] for cell in typed(lariat, source)[0]] == [case[2] for case in SCALARS]
    line = lariat("copy", source, "-", "--to", "jsonl").out.splitlines()[0]
    values = json.loads(line.replace(":true", ':"true"'), parse_int=str, parse_float=str).values()
    assert list(values) == [case[3] for case in SCALARS]


def test_int96_keeps_its_nanoseconds_and_its_range(lariat, parquet_peers):
    columns = [
        ("fine", "pa.timestamp('ns')", [NANOS, -1]),
        ("far", "pa.timestamp('s')", [253_402_300_799, -62_135_596_800]),
    ]
    source = lariat.folder / "in.parquet"
    parquet_peers.write(source, columns, use_deprecated_int96_timestamps=True)
    assert copy(lariat, source)[0] == [
        {"fine": "2023-11-14T22:13:20.123456789Z", "far": "9999-12-31T23:59:59Z"},
        {"fine": "1969-12-31T23:59:59.999999999Z", "far": "0001-01-01T00:00:00Z"},
    ]


def test_the_types_that_duckdb_writes(lariat, parquet_peers):
    source = lariat.folder / "in.parquet"
    parquet_peers.duckdb(f"""COPY (SELECT
        'ok'::ENUM('ok', 'bad') AS "enum", '{{"a": [1.0]}}'::JSON AS "json",
        INTERVAL '14 months 2 days 3.5 seconds' AS "interval", 12.5::DECIMAL(9, 2) AS "decimal",
        'ffffffff-0000-0000-0000-000000000001'::UUID AS uuid, TIMETZ '10:00:00+00' AS "time",
        MAP {{1: [{{'x': NULL::INT}}]}} AS "map", [[1], [], NULL] AS lists, NULL AS "null"
    ) TO '{source}' (PARQUET_VERSION v2)""")
    assert copy(lariat, source)[0] == [
        {
            "enum": "ok",
            "json": {"a": [1.0]},
            "interval": "P14M2DT3.500S",
            "decimal": 12.5,
            "uuid": "ffffffff-0000-0000-0000-000000000001",
            "time": "10:00:00",
            "map": {"1": [{"x": None}]},
            "lists": [[1], [], None],
            "null": None,
        }
    ]


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_nested_rows_come_in_order_with_every_codec(lariat, parquet_peers, codec):
    chance = random.Random(codec)

    def maybe(value):
        return None if chance.random() < 0.2 else value

    def several(make):
        return maybe([make() for _ in range(chance.randrange(4))])

    def item():
        return maybe({"tags": several(lambda: maybe("x" * chance.randrange(20)))})

    kind = "pa.list_(pa.struct({'tags': pa.list_(pa.string())}))"
    columns = [
        ("n", "pa.int64()", list(range(5000))),
        ("items", kind, [several(item) for _ in range(5000)]),
        ("map", "pa.map_(pa.string(), pa.int8())", [maybe({"k": maybe(1)}) for _ in range(5000)]),
        ("nothing", "pa.null()", [None] * 5000),
    ]
    source = lariat.folder / "in.parquet"
    group_size = 3 if codec == "none" else 2500
    parquet_peers.write(source, columns, compression=codec, row_group_size=group_size)
    wanted = [{name: values[row] for name, _, values in columns} for row in range(5000)]
    assert copy(lariat, source) == (wanted, [])


def test_a_map_whose_keys_have_no_text_is_a_list_of_pairs(lariat, parquet_peers):
    columns = [("m", "pa.map_(pa.binary(), pa.int8())", [[(b"\xff", 1)]])]
    source = parquet_peers.write(lariat.folder / "in.parquet", columns)
    assert copy(lariat, source)[0] == [{"m": [{"key": "/w==", "value": 1}]}]


@pytest.mark.parametrize(
    ("repeated", "wanted"),
    [
        (leaf("element", REPEATED, INT32), [1, 2]),
        (group("bag", REPEATED, leaf("item", REQUIRED, INT32)), [1, 2]),
        (group("array", REPEATED, leaf("n", REQUIRED, INT32)), [{"n": 1}, {"n": 2}]),
        (group("a_tuple", REPEATED, leaf("n", REQUIRED, INT32)), [{"n": 1}, {"n": 2}]),
    ],
)
def test_lists_as_older_writers_spelt_them(lariat, repeated, wanted):
    column = group("a", OPTIONAL, repeated, converted=raw.LIST)
    data = raw.parquet([column], [page([1, 2], [2, 2, 1, 0], [0, 1, 0, 0])], rows=3)
    rows, _ = copy(lariat, lariat.write("in.parquet", data))
    assert rows == [{"a": wanted}, {"a": []}, {"a": None}]


def test_repeated_fields_maps_and_types_as_older_writers_spelt_them(lariat):
    pairs = group("map", REPEATED, leaf("k", REQUIRED, BYTES, raw.UTF8), leaf("v", REQUIRED, INT32))
    inner = group("array", REPEATED, leaf("array", REPEATED, INT32), converted=raw.LIST)
    columns = [
        leaf("bare", REPEATED, INT32),
        group("one", REPEATED, leaf("n", OPTIONAL, INT32)),
        group("map", REQUIRED, pairs, converted=raw.MAP_KEY_VALUE),
        group("lists", REQUIRED, inner, converted=raw.LIST),
        leaf("enum", REQUIRED, BYTES, raw.ENUM),
        leaf("time", REQUIRED, INT32, raw.TIME_MILLIS),
    ]
    pages = [
        page([1, 2], [1, 1], [0, 1]),
        page([3], [2, 1], [0, 1]),
        page([b"k"], [1], [0]),
        page([4], [1], [0]),
        page([5, 6, 7], [2, 2, 2], [0, 2, 1]),
        page([b"RED"]),
        page([1500]),
    ]
    assert copy(lariat, lariat.write("in.parquet", raw.parquet(columns, pages, rows=1)))[0] == [
        {
            "bare": [1, 2],
            "one": [{"n": 3}, {"n": None}],
            "map": {"k": 4},
            "lists": [[5, 6], [7]],
            "enum": "RED",
            "time": "00:00:01.5",
        }
    ]


def test_names_of_columns_and_files_are_only_text(lariat, parquet_peers):
    names = ["a", "A", "a", "", 'it\'s "x"; --', "file_row_number", "a.b", "港"]
    columns = [(name, "pa.int8()", [i]) for i, name in enumerate(names)]
    columns.append(("s", "pa.struct({'x': pa.int8(), 'X': pa.int8()})", [{"x": 1, "X": 2}]))
    (lariat.folder / "year=2024").mkdir()
    parquet_peers.write(lariat.folder / "year=2024/other.parquet", [("z", "pa.int8()", [1])])
    source = parquet_peers.write(lariat.folder / "year=2024/it's *.parquet", columns)
    (line,) = lariat("copy", source, "-", "--to", "jsonl").out.splitlines()
    wanted = [*zip(names, range(len(names)), strict=True), ("s", [("x", 1), ("X", 2)])]
    assert json.loads(line, object_pairs_hook=list) == wanted


def test_each_of_several_files_has_its_own_columns(lariat, parquet_peers):
    wanted = [{name: {name: n}} for n, name in enumerate("abcdef")]
    for (name, value), *_ in map(dict.items, wanted):
        column = (name, f"pa.struct({{'{name}': pa.int8()}})", [value])
        parquet_peers.write(lariat.folder / f"{name}.parquet", [column])
    assert copy(lariat, "*.parquet") == (wanted, [])


def test_standard_input_and_a_recipe(lariat, parquet_peers):
    source = parquet_peers.write(lariat.folder / "in.parquet", [("n", "pa.int32()", [20, 21])])
    recipe = lariat.write("double.recipe", "set-column :n exp:{n * 2}")
    assert lariat("run", recipe, stdin=source.read_bytes()).out == '{"n":40}\n{"n":42}\n'


def test_a_file_without_rows_still_gives_its_columns(lariat, parquet_peers):
    columns = [("a", "pa.int8()", []), ("b", "pa.list_(pa.string())", [])]
    source = parquet_peers.write(lariat.folder / "in.parquet", columns)
    assert copy(lariat, source) == ([], [])
    assert lariat("copy", source, "-", "--to", "csv").out == "a,b\n"
    assert copy(lariat, parquet_peers.write(lariat.folder / "none.parquet", [])) == ([], [])


def test_a_value_that_cannot_be_held_rejects_only_its_row(lariat):
    columns = [
        leaf("text", REQUIRED, BYTES, raw.UTF8),
        leaf("time", REQUIRED, INT32, raw.TIME_MILLIS),
        leaf("json", REQUIRED, BYTES, 19),
    ]
    pages = [
        page([b"a", b"caf\xe9", b"c", b"d", b"e"]),
        page([0, 0, 86_400_000, 0, 0]),
        page([b"1", b"2", b"3", b"{", b"5"]),
    ]
    rows, errors = copy(lariat, lariat.write("in.parquet", raw.parquet(columns, pages, rows=5)))
    assert [row["text"] for row in rows] == ["a", "e"]
    assert [error["record"] for error in errors] == [2, 3, 4]
    assert errors[0]["message"] == "column `text`: `caf\ufffd` is not UTF-8"
    assert errors[1]["message"] == "column `time`: the int `86400000` is not a time of day"
    assert errors[2]["message"].startswith("column `json`: malformed JSON")
    assert json.loads(errors[2]["input"]) == {"text": "d", "time": "00:00:00", "json": "{"}


def test_damage_is_named(lariat):
    column, good = leaf("n", REQUIRED, INT32), page([1, 2, 3])
    whole = raw.parquet([column], [good], rows=3)
    for data, cause in [
        (b"", "it is empty"),
        (b"a,b\n1,2\n", "not a Parquet file"),
        (b"PAR1", "cut short"),
        (whole[:-9], "cut short"),
        (whole[:-8] + struct.pack("<I", 9999) + b"PAR1", "longer than the file"),
        (whole[:-9] + b"\xff" + whole[-8:], "its footer cannot be read"),
        (whole[:10] + whole[20:], "outside the file"),
        (b"PARE" + whole[4:-4] + b"PARE", "encrypted"),
        (raw.parquet([column], [good], rows=4), "damaged at or after row 1"),
        (raw.parquet([column], [good], rows=3, codec=1), "damaged at or after row 1"),
        (raw.parquet([column], [good], rows=3, codec=3), "codec LZO"),
        (raw.parquet([leaf("n", REQUIRED, INT32, raw.UTF8)], [good], 3), "`n` has an impossible"),
    ]:
        assert cause in refusal(lariat, lariat.write("in.bin", data), "--from", "parquet")


def test_a_page_that_fails_its_checksum_is_damage(lariat, parquet_peers):
    columns = [("text", "pa.string()", ["tide" * 50_000, "ferry"])]
    options = {"write_page_checksum": True, "compression": "none", "write_statistics": False}
    source = parquet_peers.write(lariat.folder / "in.parquet", columns, **options)
    assert len(copy(lariat, source)[0]) == 2
    source.write_bytes(source.read_bytes().replace(b"ferry", b"merry"))
    assert "fails its checksum" in refusal(lariat, source)


def test_a_large_row_group_goes_through_a_file_that_is_not_left(lariat, parquet_peers):
    source, folder = lariat.folder / "in.parquet", lariat.folder / "tmp"
    table = "pa.table({'n': range(9000), 'text': ['x' * 4000] * 9000})"
    options = "compression='none', use_dictionary=False"
    parquet_peers.arrow(f"pq.write_table({table}, path, {options})", path=source)
    assert "TMPDIR" in refusal(lariat, source, env={"TMPDIR": str(folder)})
    folder.mkdir()
    recipe = lariat.write("n.recipe", "keep :n")
    done = lariat("run", recipe, source, env={"TMPDIR": str(folder)}, preexec_fn=capped(lariat))
    assert lariat.objects(done.stdout) == [{"n": n} for n in range(9000)]
    assert not list(folder.iterdir())


def test_the_limits_hold(lariat, parquet_peers):
    columns = [
        ("text", "pa.string()", ["short", "x" * 5000, "brief"]),
        ("deep", "pa.list_(pa.list_(pa.int8()))", [None] * 3),
    ]
    source = parquet_peers.write(lariat.folder / "in.parquet", columns)
    rows, (error,) = copy(lariat, source, "--max-record-bytes", "1000")
    assert len(rows) == 2 and error["record"] == 2 and "--max-record-bytes" in error["message"]
    for flag, value in [("--max-columns", 1), ("--max-depth", 2), ("--max-blob-bytes", 100)]:
        assert flag in refusal(lariat, source, flag, value)


@pytest.mark.parametrize(
    ("repetition", "depth", "cause"),
    [(REPEATED, 17, "lists and maps are more than 16 deep"), (REQUIRED, 101, "100 levels deep")],
)
def test_nesting_that_duckdb_cannot_follow_is_refused(lariat, repetition, depth, cause):
    column = leaf("n", REQUIRED, INT32)
    for _ in range(depth):
        column = group("a", repetition, column)
    assert cause in refusal(
        lariat, lariat.write("in.parquet", raw.parquet([column], [page([1])], 1))
    )


def test_a_few_bytes_that_stand_for_a_vast_list_are_refused(lariat):
    column = group("a", REQUIRED, group("list", REPEATED, leaf("n", OPTIONAL, INT32)), converted=3)
    data = raw.parquet([column], [page([], [(1, 2**30)], [0, (1, 2**30 - 1)])], rows=1)
    source = lariat.write("in.parquet", data)
    assert "--max-memory" in refusal(lariat, source, preexec_fn=capped(lariat))


def test_a_large_value_that_a_dictionary_repeats_is_refused(lariat, parquet_peers):
    values = "pa.DictionaryArray.from_arrays(pa.array([0] * 5000), ['x' * 1_000_000])"
    source = lariat.folder / "in.parquet"
    parquet_peers.arrow(f"pq.write_table(pa.table({{'a': {values}}}), path)", path=source)
    assert "--max-memory" in refusal(lariat, source, preexec_fn=capped(lariat))


def test_parquet_is_refused_by_name_without_duckdb(lariat):
    data = raw.parquet([leaf("n", REQUIRED, INT32)], [page([1])], rows=1)
    missing = {"LARIAT_DUCKDB": str(lariat.folder / "missing.so")}
    assert "Parquet needs DuckDB" in refusal(lariat, lariat.write("in.parquet", data), env=missing)
    done = lariat("copy", lariat.write("in.csv", "a\n1\n"), "out.parquet", env=missing, status=4)
    assert "Parquet needs DuckDB" in done.err and not (lariat.folder / "out.parquet").exists()
