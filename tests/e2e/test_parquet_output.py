"""Writing Parquet, as pyarrow and DuckDB read it."""

import json
import random
import signal
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from exports import EXPORT, export, json_source, stage
from exports import schema as export_schema
from memory import capped, peak_mebibytes

WIDE = "-123456789012345678901234567890123456789012345.678901"


def logical(name, kind="long", **attributes):
    return {"type": kind, "logicalType": name, **attributes}


def decimal(precision, scale):
    return logical("decimal", "bytes", precision=precision, scale=scale)


def record(name="row", /, **fields):
    listed = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def write(lariat, rows, recipe="", schema=None):
    """Gives the file that a recipe makes of some JSON objects, and the error records."""
    flags = ["--schema", lariat.write("schema.avsc", json.dumps(schema))] if schema else []
    _, errors = lariat.apply(recipe, rows, "-o", "out.parquet", *flags)
    return lariat.folder / "out.parquet", errors


def metadata(peers, path, expression):
    return peers.arrow(f"(lambda m: {expression})(pq.read_metadata(path))", path=path)


def test_logical_types_reach_pyarrow_and_duckdb(lariat, parquet_peers):
    # Inside JSON, a schema reads times and decimals from their text.
    cases = {
        "boolean": ("boolean", True, "bool", True),
        "int": ("int", -5, "int32", -5),
        "long": ("long", 2**63 - 1, "int64", 2**63 - 1),
        "float": ("float", 1.5, "float", 1.5),
        "double": ("double", 0.1, "double", 0.1),
        "bytes": ("bytes", "ab", "binary", b"ab"),
        "enum": ({"type": "enum", "name": "e", "symbols": ["A"]}, "A", "string", "A"),
        "small": (decimal(9, 2), "-1.5", "decimal128(9, 2)", Decimal("-1.50")),
        "medium": (decimal(18, 0), "9" * 18, "decimal128(18, 0)", Decimal("9" * 18)),
        "large": (decimal(38, 1), "-" + "9" * 37, "decimal128(38, 1)", Decimal("-" + "9" * 37)),
        "wide": (decimal(60, 6), WIDE, "decimal256(60, 6)", Decimal(WIDE)),
        "date": (logical("date", "int"), "1969-12-31", "date32[day]", date(1969, 12, 31)),
        "ms": (logical("time-millis", "int"), "01:02:03.0049", "time32[ms]", time(1, 2, 3, 4000)),
        "us": (logical("time-micros"), "01:02:03.000004", "time64[us]", time(1, 2, 3, 4)),
        "local": (
            logical("datetime", "string"),
            "2024-02-29T10:00:00",
            "timestamp[us]",
            datetime(2024, 2, 29, 10),
        ),
        "instant": (
            logical("timestamp-millis"),
            "2024-02-29T10:00:00+01:00",
            "timestamp[ms, tz=UTC]",
            datetime(2024, 2, 29, 9, tzinfo=UTC),
        ),
    }
    schema = record(s=record("s", **{name: ["null", case[0]] for name, case in cases.items()}))
    rows = [{"s": {name: case[1] for name, case in cases.items()}}, {"s": {}}]
    path, errors = write(lariat, rows, schema=schema)
    ((_, kind, values),) = parquet_peers.read(path)
    assert errors == []
    assert kind == f"struct<{', '.join(f'{name}: {case[2]}' for name, case in cases.items())}>"
    assert values == [{name: case[3] for name, case in cases.items()}, dict.fromkeys(cases)]
    wanted = "s.small s.large s.date s.ms s.local s.instant".split()
    query = f"SELECT {', '.join(f'{each}::VARCHAR' for each in wanted)} FROM '{path}' LIMIT 1"
    assert parquet_peers.duckdb(query) == [
        ["-1.50", f"-{'9' * 37}.0", "1969-12-31", "01:02:03.004"]
        + ["2024-02-29 10:00:00", "2024-02-29 09:00:00+00"]
    ]


def test_a_copy_keeps_the_types_of_its_input(lariat, parquet_peers):
    nanos = 1_700_000_000_123_456_789
    columns = [
        ("nanos", "pa.timestamp('ns', 'UTC')", [nanos, None]),
        ("millis", "pa.timestamp('ms')", [-1, None]),
        ("clock", "pa.time64('ns')", [1, None]),
        ("price", "pa.decimal128(7, 2)", [Decimal("1.50"), None]),
        ("wide", "pa.decimal256(60, 6)", [Decimal(WIDE), None]),
        ("unseen", "pa.list_(pa.date32())", [None, []]),
        ("map", "pa.map_(pa.int32(), pa.list_(pa.binary()))", [{7: [b"\xff", None]}, {}]),
        ("json", "pa.json_()", ['{"a":[1,null]}', "12"]),
        ("real", "pa.float32()", [float("-inf"), -0.0]),
    ]
    source = parquet_peers.write(lariat.folder / "in.parquet", columns, store_schema=False)
    lariat("copy", source, "out.parquet")
    tables = parquet_peers.arrow(
        "[pq.read_table(path).to_string(preview_cols=99) for path in paths]",
        paths=[source, lariat.folder / "out.parquet"],
    )
    assert tables[1] == tables[0]


def test_random_nested_rows_come_back_from_all_three_readers(lariat, parquet_peers):
    chance = random.Random(1)

    def maybe(value):
        return None if chance.random() < 0.2 else value

    def several(make):
        return maybe([make() for _ in range(chance.randrange(6))])

    def text():
        return maybe("".join(chance.choices("aé港", k=chance.randrange(16))))

    def item():
        return maybe({"tags": several(text), "at": maybe({"x": maybe(chance.randrange(9))})})

    rows = [
        {"n": n, "text": text(), "items": several(item), "grid": several(lambda: several(text))}
        for n in range(5000)
    ]
    path, errors = write(lariat, rows)
    assert errors == []
    assert parquet_peers.arrow("pq.read_table(path).to_pylist()", path=path) == rows
    lines = parquet_peers.duckdb(f"SELECT to_json(t)::VARCHAR FROM '{path}' t")
    assert [json.loads(line) for (line,) in lines] == rows
    assert lariat.objects(lariat("copy", path, "-", "--to", "jsonl").stdout) == rows


def test_what_parquet_has_no_type_for(lariat, parquet_peers):
    chain = record("link", n="int", next=["null", "link"])
    schema = record(choice=["null", "string", "long"], chain=chain, empty=record("empty"))
    row = {"choice": "x", "chain": {"n": 1, "next": {"n": 2, "next": None}}, "empty": {}}
    path, errors = write(lariat, [row], schema=schema)
    assert errors == []
    assert [values for _, _, values in parquet_peers.read(path)] == [
        [{"member0": "x", "member1": None}],
        [{"n": 1, "next": '{"n":2,"next":null}'}],
        ["{}"],
    ]


def test_lists_too_deep_for_readers_end_in_json(lariat):
    kind, value = "long", 1
    for _ in range(30):
        kind, value = {"type": "array", "items": kind}, [value]
    path, _ = write(lariat, [{"a": value}], schema=record(a=kind))
    assert lariat.objects(lariat("copy", path, "-", "--to", "jsonl").stdout) == [{"a": value}]


def test_names_are_kept_as_they_are(lariat, parquet_peers):
    names = ["a", "A", "", 'it\'s "x"); --', "a.b", "港", "c0"]
    row = {name: i for i, name in enumerate(names)}
    path, _ = write(lariat, [row | {"s": row}])
    columns = parquet_peers.read(path)
    assert [(name, value) for name, _, (value,) in columns] == [*row.items(), ("s", row)]

    repeated = [("a", "pa.int32()", [1]), ("a", "pa.int32()", [2])]
    lariat("copy", parquet_peers.write(lariat.folder / "in.parquet", repeated), path)
    assert parquet_peers.read(path) == [("a", "int32", [1]), ("a", "int32", [2])]


def test_a_time_is_never_rounded_unless_a_schema_says_so(lariat, parquet_peers):
    recipe, fine = (
        "parse-as-datetime :t \"yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSS\"",
        "2024-01-01T00:00:00.",
    )
    path, errors = write(lariat, [{"t": fine + "000000001"}], recipe)
    assert errors == []
    assert lariat("copy", path, "-", "--to", "csv").out == f"t\n{fine}000000001\n"

    rows = [{"t": fine + "000001000"}] * 1500 + [{"t": fine + "000000001"}]
    path, (error,) = write(lariat, rows, recipe)
    assert error["record"] == 1501 and "more digits than the column's micro" in error["message"]
    assert metadata(parquet_peers, path, "m.num_rows") == 1500


def test_a_decimal_that_would_lose_a_digit_is_rejected(lariat, parquet_peers):
    rows = [{"d": "1.5"}, {"d": "1.555"}, {"d": "1000"}, {"d": "-99.99"}]
    path, errors = write(lariat, rows, "set-type :d decimal", record(d=decimal(4, 2)))
    assert [error["record"] for error in errors] == [2, 3]
    assert parquet_peers.read(path)[0][2] == [Decimal("1.5"), Decimal("-99.99")]


def test_no_rows_make_a_file_that_opens(lariat, parquet_peers):
    path, _ = write(lariat, [], schema=record(a="long", b={"type": "array", "items": "string"}))
    assert parquet_peers.read(path) == [("a", "int64", []), ("b", "list<element: string>", [])]
    assert parquet_peers.duckdb(f"SELECT count(a)::VARCHAR FROM '{path}'") == [["0"]]
    path, _ = write(lariat, [])
    assert parquet_peers.read(path) == [("empty", "null", [])]
    assert parquet_peers.duckdb(f"SELECT count(*)::VARCHAR FROM '{path}'") == [["0"]]
    path, _ = write(lariat, [{}, {}])
    assert parquet_peers.read(path) == [("empty", "null", [None, None])]


def test_row_groups_keep_the_order_and_have_true_statistics(lariat, parquet_peers):
    source = lariat.write("in.csv", "n\n" + "".join(f"{n}\n" for n in range(130_000)))
    recipe = lariat.write("n.recipe", "set-type :n long")
    path = lariat.write("out.bin", lariat("run", recipe, source, "--to", "parquet").stdout)
    is_in_order = "pq.read_table(path)['n'].to_pylist() == list(range(130_000))"
    assert parquet_peers.arrow(is_in_order, path=path)
    chunks = "map(lambda i: m.row_group(i).column(0), range(m.num_row_groups))"
    facts = f"[(c.compression, c.statistics.min, c.statistics.max) for c in {chunks}]"
    assert metadata(parquet_peers, path, facts) == [
        ("SNAPPY", 0, 122_879),
        ("SNAPPY", 122_880, 129_999),
    ]


def test_text_that_repeats_gets_a_dictionary(lariat, parquet_peers):
    chance = random.Random(1)
    choices = {
        "one": ["only"],
        "few": [None, "", "a", "A", "twelve bytes", "thirteen byte", "thirteen bytE", "港" * 200],
        "nested": [None, [{"a": ["x"]}, {"a": None}]],
        "narrow": [str(n) for n in range(255)],
        "wider": [str(n) for n in range(256)],
        "nul": ["a", "a\0b", "a\0c"],
        "many": [f"{n:020}" for n in range(2000)],
        "last": ["y", "z"],
    }
    rows = [{name: chance.choice(values) for name, values in choices.items()} for _ in range(5000)]
    path, _ = write(lariat, rows)
    assert parquet_peers.arrow("pq.read_table(path).to_pylist()", path=path) == rows
    assert lariat.objects(lariat("copy", path, "-", "--to", "jsonl").stdout) == rows
    chunks = "map(m.row_group(0).column, range(m.num_columns))"
    plain = f"[c.path_in_schema for c in {chunks} if not c.has_dictionary_page]"
    assert metadata(parquet_peers, path, plain) == ["many"]
    # DuckDB passes over a row group that its statistics rule out.
    for name, test, value in ("few", f"= '{'港' * 200}'", "港" * 200), ("few", "IS NULL", None):
        found = parquet_peers.duckdb(f"SELECT count(*)::VARCHAR FROM '{path}' WHERE {name} {test}")
        assert found == [[str(sum(row[name] == value for row in rows))]]


@pytest.mark.parametrize(("codec", "stored"), [("none", "UNCOMPRESSED"), ("gzip", "GZIP")])
def test_an_export_chooses_the_codec(lariat, parquet_peers, codec, stored):
    sink = stage("Out", "File", "batchsink", path="out", format="parquet", compressionCodec=codec)
    export(lariat, [json_source(lariat, "In", [{"n": 1}], export_schema(n="long")), sink])
    lariat("run", EXPORT)
    (path,) = (lariat.folder / "out").rglob("*.parquet")
    assert parquet_peers.read(path) == [("n", "int64", [1])]
    assert metadata(parquet_peers, path, "m.row_group(0).column(0).compression") == stored


def test_wide_rows_under_a_memory_cap(lariat, parquet_peers):
    rows = [{f"c{i}": f"{n}.{i}" if i % 2 else [i, n] for i in range(1500)} for n in range(3)]
    source = lariat.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    lariat("copy", source, "out.parquet", preexec_fn=capped(lariat))
    path = lariat.folder / "out.parquet"
    assert parquet_peers.arrow("pq.read_table(path).to_pylist()", path=path) == rows
    back = lariat("copy", path, "-", "--to", "jsonl", preexec_fn=capped(lariat))
    assert lariat.objects(back.stdout) == rows


@pytest.mark.parametrize("is_stopped", [False, True])
def test_large_rows_take_bounded_memory_and_leave_no_other_file(lariat, parquet_peers, is_stopped):
    count = 60 if lariat.is_sanitized or is_stopped else 400
    command = [lariat.path, "run", lariat.write("r", ""), "--from", "lines", "-o", "out.parquet"]
    options = {"cwd": lariat.folder, "stdin": subprocess.PIPE, "preexec_fn": capped(lariat)}
    with subprocess.Popen(command, **options) as process:
        for n in range(count):
            process.stdin.write(b"%8d" % n * (1 << 17) + b"\n")
        process.stdin.flush()
        assert lariat.is_sanitized or peak_mebibytes(process) < 380
        if is_stopped:
            process.send_signal(signal.SIGTERM)
            process.wait()
    names = {each.name for each in lariat.folder.iterdir()}
    assert (process.returncode == 0) != is_stopped
    assert names == ({"r"} if is_stopped else {"r", "out.parquet"})
    if not is_stopped:
        assert metadata(parquet_peers, lariat.folder / "out.parquet", "m.num_rows") == count


def test_a_file_in_a_bucket_opens_in_pyarrow(lariat, google, parquet_peers):
    lariat("copy", lariat.write("in.csv", "a,b\n1,x\n"), "gs://b/out.parquet")
    path = lariat.write("fetched.parquet", google.get_object("b/out.parquet"))
    assert parquet_peers.read(path) == [("a", "string", ["1"]), ("b", "string", ["x"])]


def test_parquet_goes_out_of_the_server_and_comes_back(server):
    server.start().upload("trim :a")
    lines = '{"a":" x ","n":[1]}\n'
    made = server("POST", "/v1/programs/p/run?to=parquet", lines).body
    assert made[:4] == b"PAR1"
    assert server("POST", "/v1/programs/p/run?from=parquet", made).body == b'{"a":"x","n":[1]}\n'
