"""CSV, TSV, tables and Avro as output, and the schemas that rows are fitted to."""

import csv
import datetime as dt
import io
import json
from decimal import Decimal

import avro.datafile
import avro.io
import pytest

SAMPLE_ROWS = 1000
UNCHANGED = "drop :no_such_column"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def convert(lariat, records, to, *arguments, recipe=UNCHANGED):
    """Gives the output's bytes and the messages of the rejected records."""
    done = lariat(
        *("run", lariat.write("r.recipe", recipe), lariat.write("in.jsonl", lines(records))),
        *("--to", to, "--errors", "errors", *arguments),
    )
    errors = lariat.objects((lariat.folder / "errors").read_bytes())
    return done.stdout, [error["message"] for error in errors]


def read_avro(data):
    reader = avro.datafile.DataFileReader(io.BytesIO(data), avro.io.DatumReader())
    return list(reader)


def with_schema(lariat, **fields):
    schema = {"type": "record", "name": "R"}
    schema["fields"] = [{"name": name, "type": kind} for name, kind in fields.items()]
    return "--schema", lariat.write("schema.json", json.dumps(schema))


@pytest.mark.parametrize(("to", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_awkward_text_reads_back(lariat, to, delimiter):
    texts = ["a,b", 'say "hi"', "two\nlines", "cr\r", "tab\t", "", " é🙂 ", '"']
    out, _ = convert(lariat, [{'x,"y': text} for text in texts], to)
    rows = list(csv.reader(io.StringIO(out.decode(), newline=""), delimiter=delimiter))
    assert rows == [['x,"y']] + [[text] for text in texts]


@pytest.mark.parametrize("count", [1, SAMPLE_ROWS + 1])
def test_csv_spells_values_as_json_lines_do(lariat, count):
    record = {"n": None, "b": True, "d": 1.5, "j": {"k": [1]}, "y": "hi", "t": "2021-03-05"}
    recipe = "set-type :y bytes\nparse-as-simple-date :t 'yyyy-MM-dd'"
    out, _ = convert(lariat, [record] * count, "csv", recipe=recipe)
    assert out == b"n,b,d,j,y,t\n" + b',true,1.5,"{""k"":[1]}",aGk=,2021-03-05T00:00:00Z\n' * count


def test_csv_matches_columns_by_name(lariat):
    out, errors = convert(lariat, [{"a": 1, "b": 2}, {"b": 3, "a": 4}, {"c": 5}], "csv")
    assert (out, errors) == (b"a,b,c\n1,2,\n4,3,\n,,5\n", [])


def test_csv_keeps_repeated_names_apart(lariat):
    recipe = "parse-as-csv :s ','\nset-column :s exp:{'z'}\nparse-as-csv :s ','"
    out, _ = convert(lariat, [{"s": "x", "S_1": 0}], "csv", recipe=recipe)
    assert out == b"s,S_1,s_1,s_1\nz,0,x,z\n"


@pytest.mark.parametrize("to", ["csv", "table", "avro"])
def test_a_late_column_rejects_its_record(lariat, to):
    _, errors = convert(lariat, [{"a": 1}] * SAMPLE_ROWS + [{"a": 2, "late": 3}, {"a": 4}], to)
    assert len(errors) == 1
    assert "`late`" in errors[0]
    assert "--schema" in errors[0]


def test_output_does_not_depend_on_workers(lariat):
    records = [{"i": i, f"k{i // 300 % 5}": "x" * 60} for i in range(30000)]
    assert convert(lariat, records, "csv", "--workers", 1) == convert(
        lariat, records, "csv", "--workers", 4
    )


def test_formulas_are_escaped_on_request(lariat):
    records = [{"=h": value} for value in ["=1+1", "+x", "-x", "@x", "\t=x", "a=b", -5]]
    assert convert(lariat, records, "csv")[0].startswith(b"=h\n=1+1\n")
    out, _ = convert(lariat, records, "csv", "--escape-formulas")
    cells = [row[0] for row in csv.reader(io.StringIO(out.decode()))]
    assert cells == ["'=h", "'=1+1", "'+x", "'-x", "'@x", "'\t=x", "a=b", "-5"]


def test_no_rows_still_make_a_file(lariat):
    assert convert(lariat, [], "csv")[0] == b""
    assert convert(lariat, [], "csv", *with_schema(lariat, a="int", b="int"))[0] == b"a,b\n"
    assert read_avro(convert(lariat, [], "avro")[0]) == []


def test_table_aligns_and_disarms(lariat):
    records = [{"name": "東京", "n": 5}, {"name": "e\u0301\x1b[2J\n", "n": 12345}, {"n": None}]
    assert convert(lariat, records, "table")[0].decode().split("\n") == [
        "name              n",
        "string         long",
        "------------  -----",
        "東京              5",
        "e\u0301\\u001b[2J\\n  12345",
        "null           null",
        "",
    ]


def test_table_marks_what_it_cuts(lariat):
    out, _ = convert(lariat, [{"a": "x" * 60}, {"a": "y" * 61}], "table")
    assert out.decode().split("\n")[3:5] == ["x" * 60, "y" * 59 + "…"]


@pytest.mark.parametrize("count", [1, SAMPLE_ROWS + 1])
def test_avro_infers_logical_and_nested_types(lariat, count):
    record = {"at": "1969-12-31", "price": "-12.50", "2 b": "hi", "o": {"l": [1, None, 2.5]}}
    recipe = """parse-as-simple-date :at 'yyyy-MM-dd'
        set-column :day exp:{at.toLocalDate()}
        set-type :price decimal"""
    out, _ = convert(lariat, [record] * count, "avro", recipe=recipe)
    expected = record | {"at": dt.datetime(1969, 12, 31, tzinfo=dt.UTC), "price": Decimal("-12.5")}
    expected |= {"day": dt.date(1969, 12, 31), "_2_b": expected.pop("2 b")}
    assert read_avro(out) == [expected] * count


def test_avro_widens_without_losing_anything(lariat):
    first = [{"late": None, "real": 1, "big": 2**53 + 1}, {"real": 0.5, "big": 0.5}]
    later = [{"late": 7}, {"late": {"k": 1}}, {"real": 2**53 + 1}]
    out, errors = convert(lariat, first * (SAMPLE_ROWS // 2) + later, "avro")
    rows = read_avro(out)
    assert rows[0] == {"late": None, "real": 1.0, "big": "9007199254740993"}
    assert [row["late"] for row in rows[SAMPLE_ROWS:]] == ["7", '{"k":1}']
    assert len(errors) == 1


def test_avro_follows_a_declared_schema(lariat):
    schema = with_schema(
        lariat,
        e={"type": "enum", "name": "E", "symbols": ["A", "B"]},
        f={"type": "fixed", "name": "F", "size": 2},
        m={"type": "map", "keys": "string", "values": ["float", "null"]},
        d=dict(type="fixed", name="D", size=4, logicalType="decimal", precision=5, scale=2),
        r=["null", {"type": "record", "name": "N", "fields": [{"name": "e", "type": "E"}]}],
    )
    record = {"e": "B", "f": "ok", "m": {"k": 0.5, "z": None}, "d": "-1.5", "r": {"e": "A"}}
    bad = [{"d": "1.234"}, {"d": "1000"}, {"e": "C"}, {"f": "long"}]
    records = [record] + [record | change for change in bad]
    out, errors = convert(lariat, records, "avro", *schema, recipe="set-type :d decimal")
    assert read_avro(out) == [record | {"f": b"ok", "d": Decimal("-1.5")}]
    assert [error[:9] for error in errors] == [f"field `{name}`" for name in "ddef"]


def test_a_bigquery_schema_fits_rows(lariat):
    fields = [
        {"name": "id", "type": "INT64", "mode": "REQUIRED"},
        {"name": "tags", "type": "STRING", "mode": "REPEATED"},
        {"name": "at", "type": "RECORD", "fields": [{"name": "x", "type": "FLOAT"}]},
    ]
    schema = lariat.write("bq.json", "\ufeff" + json.dumps(fields))
    records = [{"other": 0, "at": {"x": 1}, "ID": "7"}, {"tags": ["a"]}]
    rows, errors = lariat.apply(UNCHANGED, records, "--schema", schema)
    assert rows == [{"id": 7, "tags": [], "at": {"x": 1.0}}]
    assert "`id` is required" in errors[0]["message"]


@pytest.mark.parametrize("form", ["avro", "bigquery"])
def test_an_inferred_schema_fits_its_sample(lariat, form):
    records = [{"first name": "Oda", "n": 1, "o": {"l": [1]}}, {"n": 2.5, "ok": True}]
    sample = lariat.write("sample.jsonl", lines(records))
    done = lariat("schema", lariat.write("r.recipe", UNCHANGED), sample, "--as", form)
    rows, _ = lariat.apply(UNCHANGED, records, "--schema", lariat.write("s.json", done.stdout))
    assert rows == [
        {"first_name": "Oda", "n": 1.0, "o": {"l": [1]}, "ok": None},
        {"first_name": None, "n": 2.5, "o": None, "ok": True},
    ]


@pytest.mark.parametrize("mark", [",", '"', "\n", "\r"])
def test_a_field_is_quoted_wherever_its_special_character_is(lariat, mark):
    texts = [filler * at + mark + filler * (20 - at) for filler in "-é" for at in range(21)]
    records = "".join(json.dumps({"a": text, "b": text.replace(mark, "")}) + "\n" for text in texts)
    done = lariat("run", lariat.write("r", "keep :a,:b"), "--to", "csv", stdin=records)
    quoted = ('"' + text.replace('"', '""') + '",' + text.replace(mark, "") for text in texts)
    assert done.out == "a,b\n" + "".join(line + "\n" for line in quoted)
