import datetime
import gzip
import json
import math
import os
import runpy
import subprocess
from decimal import Decimal
from pathlib import Path

import lariat
import lariat_spark
import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/spark"
ORDER = "id long, city string, total decimal(9, 2)"
WITH_HEADER = b"parse-as-csv :body ',' true\ndrop :body\nset-type :age int"


@pytest.fixture(scope="session")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("programs") / "orders.lbc"
    command = [os.environ["LARIAT"], "compile", EXAMPLE / "orders.recipe", "-o", path]
    subprocess.run(command, check=True)
    return path


def column_of(spark, values, kind="string"):
    return spark.createDataFrame([(value,) for value in values], f"value {kind}").coalesce(1)


def collect(result):
    result.outcomes.persist()
    return result.rows.collect(), result.rejections.collect()


def test_every_record_of_every_partition_is_a_row_or_a_rejection(spark, orders):
    count = 6000
    line = "concat(id, if(id % 100 = 0, ',,', ',são paulo,'), id, '.25') as line"
    lines = spark.range(count, numPartitions=3).selectExpr(line)
    rows, rejections = collect(lariat_spark.apply(lines, orders, ORDER, column="line"))
    assert sorted(map(tuple, rows)) == [
        (n, "São Paulo", Decimal(f"{n}.25")) for n in range(count) if n % 100
    ]
    assert {each.input for each in rejections} == {
        f"{n},,{n}.25".encode() for n in range(0, count, 100)
    }
    assert {(each.record, each.line, each.directive, each.code) for each in rejections} == {
        (None, 5, "send-to-error", 1)
    }


def test_each_type_arrives_exactly(spark):
    record = {
        "big": 2**63 - 1,
        "small": -7,
        "real": "NaN",
        "flag": True,
        "day": "1500-03-01",
        "moment": "2020-09-13T12:26:40.123456+02:00",
        "clock": "2020-09-13T12:26:00",
        "exact": "12345678901234567890.123456789",
        "text": 'a "b"\n\u2028\x00😀',
        "blob": "abc",
        "tags": ["a", None],
        "sizes": {"x y": 1},
        "place": {"city": "Oslo"},
    }
    schema = (
        "big long, small int, real double, flag boolean, day date, moment timestamp, "
        "clock timestamp_ntz, exact decimal(38, 9), text string, blob binary, tags array<string>, "
        "sizes map<string, int>, place struct<city: string>, `not there` float"
    )
    frame = column_of(spark, [json.dumps(record)])
    (row,), rejections = collect(lariat_spark.apply(frame, b"set-type :blob bytes", schema))
    found = row.asDict(recursive=True)
    assert rejections == []
    assert math.isnan(found.pop("real"))
    assert found.pop("moment").timestamp() == 1599992800.123456
    del record["real"], record["moment"]
    assert found == record | {
        "day": datetime.date(1500, 3, 1),
        "clock": datetime.datetime(2020, 9, 13, 12, 26),
        "exact": Decimal(record["exact"]),
        "blob": b"abc",
        "not there": None,
    }


def test_what_the_schema_cannot_hold_is_rejected_rather_than_changed(spark):
    bad = [
        b'{"n":3000000000}',
        b'{"n":1.5}',
        b'{"d":"1.005"}',
        b'{"d":"1000"}',
        b'{"other":1}',
        b'{"n":',
        b"\xff",
        b'{"n":null,"d":null,"day":"+999999999-01-01"}',
    ]
    frame = column_of(spark, [*bad, None, b'{"n":1,"d":1.5,"secret":0}'], "binary")
    options = [("define", "private=secret")]
    result = lariat_spark.apply(
        frame, b"drop :${private}", "n int, d decimal(4, 2), day date", program_options=options
    )
    rows, rejections = collect(result)
    assert list(map(tuple, rows)) == [(1, Decimal("1.50"), None)]
    assert sorted(each.input for each in rejections) == sorted(bad)


@pytest.mark.parametrize(
    ("recipe", "schema", "options", "message"),
    [
        (WITH_HEADER, "age int", {}, "apply_to_files"),
        (b"upercase :a", "a string", {}, "L0002"),
        (b"drop :a", "b tinyint", {}, "tinyint"),
        (b"drop :a", "string", {}, "lists columns"),
        (b"drop :a", "b int", {"column": "id"}, "not bigint"),
        (b"drop :a", "b int", {"runner_options": [("from", "csv")]}, "reads files"),
    ],
)
def test_mistakes_are_refused_before_any_job(spark, recipe, schema, options, message):
    frame = spark.range(1).selectExpr("id", "'{}' as value")
    with pytest.raises(lariat.Error, match=message):
        lariat_spark.apply(frame, recipe, schema, **options)


def test_each_file_has_its_own_header(spark, tmp_path):
    (tmp_path / "a.csv").write_bytes(b'\xef\xbb\xbfname,age\r\n"A\nda",36\r\nAlan,old\r\n')
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"age,name\n85,Grace"))
    (tmp_path / "c.csv").write_bytes("name,age\nEdsger,72".encode("utf-16"))
    files = spark.read.format("binaryFile").load(str(tmp_path)).coalesce(1)
    result = lariat_spark.apply_to_files(files, WITH_HEADER, "name string, age int")
    rows, rejections = collect(result)
    assert sorted(map(tuple, rows)) == [("A\nda", 36), ("Grace", 85)]
    assert sorted((Path(each.source).name, each.record, each.input) for each in rejections) == [
        ("a.csv", 3, b"Alan,old"),
        ("c.csv", 0, (tmp_path / "c.csv").read_bytes()),
    ]


def test_a_stream_gives_rows_and_rejections_as_files_arrive(spark, orders, tmp_path):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    result = lariat_spark.apply(spark.readStream.text(str(inbox)), orders, ORDER)
    totals, inputs = [], []

    def store(outcomes, _number):
        rows, rejections = collect(lariat_spark.Result(outcomes))
        totals.extend(row.total for row in rows)
        inputs.extend(each.input for each in rejections)

    both = result.outcomes.writeStream.foreachBatch(store).start()
    rows_alone = result.rows.writeStream.format("memory").queryName("orders").start()
    for name, lines in ("first", "1,oslo,1.10\n2,,2.20\n"), ("second", "3,lima,3.30\n"):
        (tmp_path / name).write_text(lines)
        (tmp_path / name).rename(inbox / name)
        both.processAllAvailable()
    rows_alone.processAllAvailable()
    both.stop()
    rows_alone.stop()
    assert (totals, inputs) == ([Decimal("1.10"), Decimal("3.30")], [b"2,,2.20"])
    assert sorted(row.city for row in spark.table("orders").collect()) == ["Lima", "Oslo"]


@pytest.mark.usefixtures("spark")
def test_the_example_runs(orders, capsys):
    runpy.run_path(str(EXAMPLE / "orders.py"))["main"](str(orders))
    shown = capsys.readouterr().out
    assert "|  1|Oslo|19.90|" in shown
    assert "an order needs a city" in shown
    assert "4,oslo,free" in shown
