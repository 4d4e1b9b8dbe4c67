"""The columns and types that an output gets without a schema: from its first rows, and from what
the input and the recipe say of the later ones."""

import csv
import datetime as dt
import io
import json
from decimal import Decimal

import avro.datafile
import avro.io
import avro.schema
import openpyxl
import pytest

SAMPLE_ROWS = 1000
UNCHANGED = "drop :no_such_column"
REQUEST = '10.0.0.1 - - [05/Mar/2021:00:07:09 +0100] "GET {} HTTP/1.1" 200 5 "{}" "curl"'


def late(usual, *later, header=None):
    """Lines whose last ones come after the sample."""
    return "".join(
        line + "\n" for line in [header] * bool(header) + [usual] * SAMPLE_ROWS + [*later]
    )


def run(lariat, recipe, name, content, to, *arguments):
    """Runs on one file, and fails if a record is rejected."""
    recipe_path = lariat.write("r.recipe", recipe)
    return lariat("run", recipe_path, lariat.write(name, content), "--to", to, *arguments)


def read_csv(done):
    return list(csv.DictReader(io.StringIO(done.out)))


def read_avro(data):
    """The type of each field without its null, and the rows."""
    reader = avro.datafile.DataFileReader(io.BytesIO(data), avro.io.DatumReader())
    return types_of(json.loads(reader.get_meta("avro.schema"))), list(reader)


def types_of(schema):
    return {field["name"]: field["type"][1] for field in schema["fields"]}


def write_avro(lariat, name, types, rows):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    schema = avro.schema.parse(json.dumps({"type": "record", "name": "In", "fields": fields}))
    with avro.datafile.DataFileWriter(
        lariat.write(name, b"").open("wb"), avro.io.DatumWriter(), schema
    ) as writer:
        for row in rows:
            writer.append(row)
    return name


def decimal_type(precision, scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


# Columns that come late


@pytest.mark.parametrize("to", ["csv", "tsv", "table", "avro"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", late("1,X", "2,S7", header="id,store")),
        ("in.jsonl", late('{"id":1,"store":"X"}', '{"id":2,"store":"S7"}')),
    ],
    ids=["csv", "jsonl"],
)
def test_a_lookup_may_first_match_after_the_sample(lariat, name, content, to):
    lariat.write("stores.csv", "store,city\nS7,Oslo\n")
    recipe = "table-lookup :store 'stores'"
    out = run(lariat, recipe, name, content, to, "--resource", "stores=stores.csv").stdout
    assert b"store_city" in out and b"Oslo" in out


@pytest.mark.parametrize(
    ("recipe", "usual", "later", "columns"),
    [
        ("extract-regex-groups :a '(\\d)x(\\d)'", {"a": "-"}, {"a": "4x3"}, "a a_1_1 a_1_2"),
        ("parse-as-date :a", {"a": None}, {"a": "2021-03-05"}, "a a_1"),
        ("keep :b,:a", {"a": 1}, {"a": 1, "b": 2}, "a b"),
        ("rename :b :c", {"a": 1}, {"a": 1, "b": 2}, "a c"),
        ("set-type :B int", {"a": 1}, {"a": 1, "b": "2"}, "a B"),
        ("split-to-columns :a ','\nrename :a_2 :z", {"a": "x"}, {"a": "x,y"}, "a a_1 z"),
        ("keep :a,:b\ndeduplicate :b\nrename :b :c", {"a": 1}, {"b": 2}, "a c"),
        # What a recipe only tests for, or removes, gets no column.
        ("filter-row exp:{b != null} true\ndrop :c", {"a": 1}, {"a": 2}, "a"),
        ("extract-regex-groups :a '(x)'\ndrop :a_1_1", {"a": "-"}, {"a": "x"}, "a"),
    ],
)
def test_a_column_that_the_recipe_makes_or_keeps_has_its_place(
    lariat, recipe, usual, later, columns
):
    done = run(lariat, recipe, "in.jsonl", late(json.dumps(usual), json.dumps(later)), "csv")
    assert list(read_csv(done)[0]) == columns.split()


def test_a_sample_of_every_row_gains_no_column(lariat):
    done = run(lariat, "extract-regex-groups :a '(x)'", "in.csv", "a\n-\n", "csv")
    assert done.out == "a\n-\n"


def test_a_header_that_the_recipe_reads_names_the_columns(lariat):
    recipe = "parse-as-csv :body ',' true\ndrop :body"
    done = run(lariat, recipe, "in.csv", late("1", "2,x", header="id,note"), "csv")
    assert done.out.startswith("id,note\n1,\n") and done.out.endswith("2,x\n")


@pytest.mark.parametrize("to", ["csv", "avro"])
def test_a_log_keeps_lines_that_are_unlike_the_first(lariat, to):
    later = [REQUEST.format("/?q=1", "https://example.org:8080/a?b=c"), "not a line of the log"]
    content = late(REQUEST.format("/", "-"), *later)
    done = run(lariat, "parse-as-log :body 'combined'\ndrop :body", "in.log", content, to)
    rows = read_csv(done) if to == "csv" else read_avro(done.stdout)[1]
    assert rows[-2]["http_port_request_referer_port"] == "8080"
    assert rows[-2]["http_querystring_request_firstline_uri_query"] == "&q=1"
    assert str(rows[-1]["log.parse.error" if to == "csv" else "log_parse_error"]) == "1"
    assert done.err.count("are left out") == 1


def test_a_late_query_parameter_is_never_the_only_copy_that_is_left_out(lariat):
    recipe, query = "parse-as-log :body '$args'", "http_querystring_request_firstline_uri_query"
    content = late("x=1", "a=1")
    assert read_csv(run(lariat, recipe, "in.log", content, "csv"))[-1][query] == "a=1"
    run(lariat, f"{recipe}\ndrop :body,:{query}", "in.log", content, "csv", "--errors", "errors")
    assert "`string_request_firstline_uri_query_a`" in (lariat.folder / "errors").read_text()


def test_later_files_add_their_columns(lariat):
    lariat.write("in/a.csv", late("1", header="id"))
    lariat.write("in/b.csv", "id\n1\n")
    lariat.write("in/c.csv", "id,more\n")
    lariat.write("in/d.csv", "note,ID\nx,2\n")
    done = lariat("copy", "in", "-", "--to", "csv", "--source-column", "file")
    assert done.out.startswith("id,file,more,note\n1,in/a.csv,,\n")
    assert done.out.endswith("2,in/d.csv,,x\n")


@pytest.mark.parametrize(
    ("recipe", "name", "content", "out"),
    [
        ("rename :a :c", "in.csv", "a,b\n", "c,b\n"),
        ("filter-row exp:{true} true", "in.csv", "a,b\n1,2\n", "a,b\n"),
        ("parse-as-csv :body ',' true\ndrop :body", "in.csv", "a,b\n", "a,b\n"),
        ("group-by :a 'n:Count(*)'", "in.csv", "a,b\n", "a,n\n"),
        ("parse-as-json :b", "in.csv", "a,b\n", ""),
    ],
)
def test_an_output_without_rows_has_its_header_if_that_is_known(lariat, recipe, name, content, out):
    assert run(lariat, recipe, name, content, "csv").out == out


# Types


@pytest.mark.parametrize(
    ("recipe", "usual", "later", "kind", "value"),
    [
        ("set-type :a double", None, "2.5", "double", 2.5),
        ("set-type :a double", "", "2.5", "double", 2.5),
        ("set-type :a int", "1", "2", "int", 2),
        ("set-type :a int\nset-column :a exp:{a * a}", "1", "100000", "long", 10**10),
        ("set-column :a exp:{a == 'x' ? 0 : 1.5d}", "x", "y", "double", 1.5),
        ("set-column :a exp:{a * 2}", 1, 2, "long", 4),
        ("set-type :a decimal", "1.5", "0.125", decimal_type(38, 9), Decimal("0.125")),
        ("set-type :a decimal 2", "1.5", "0.125", decimal_type(31, 2), Decimal("0.12")),
        ("set-type :a decimal 12", None, "0.5", decimal_type(41, 12), Decimal("0.5")),
    ],
)
def test_a_field_has_room_for_later_values(lariat, recipe, usual, later, kind, value):
    content = late(json.dumps({"a": usual}), json.dumps({"a": later}))
    types, rows = read_avro(run(lariat, recipe, "in.jsonl", content, "avro").stdout)
    assert (types["a"], rows[-1]["a"]) == (kind, value)


BLANKS_AMONG = [
    ("set-type :a double", "2.5", "FLOAT", 2.5),
    ("set-type :a long", "7", "INTEGER", 7),
    ("set-type :a boolean", "true", "BOOLEAN", True),
    ("set-type :a decimal", "2.5", "NUMERIC", Decimal("2.5")),
    (
        "set-column :day exp:{'2021-03-05'}\nparse-as-simple-date :day 'yyyy-MM-dd'\n"
        "set-column :a exp:{size(a) < 2 ? a : day.toLocalDate()}\ndrop :day",
        "day",
        "DATE",
        dt.date(2021, 3, 5),
    ),
]


@pytest.mark.parametrize(("recipe", "text", "kind", "value"), BLANKS_AMONG)
def test_blanks_are_null_among_other_values(lariat, recipe, text, kind, value):
    for content in (late(f"1,{text}", "2,", "3, ", header="id,a"), f"id,a\n1,{text}\n2,\n3, \n"):
        rows = read_avro(run(lariat, recipe, "in.csv", content, "avro").stdout)[1]
        assert [row["a"] for row in rows[-3:]] == [value, None, None]
    schema = lariat("schema", "r.recipe", "in.csv", "--as", "bigquery").stdout
    assert json.loads(schema)[1]["type"] == kind
    done = lariat("run", "r.recipe", "in.csv", "--schema", lariat.write("schema.json", schema))
    assert [row["a"] for row in lariat.objects(done.stdout)[1:]] == [None, None]


def test_blanks_stay_among_texts_and_lists(lariat):
    content = '{"a":"x","b":[1],"c":""}\n{"a":" ","b":"","c":""}\n'
    rows = read_avro(run(lariat, UNCHANGED, "in.jsonl", content, "avro").stdout)[1]
    assert rows[1] == {"a": " ", "b": "", "c": ""}


def test_schema_lists_the_columns_that_its_sample_lacks(lariat):
    recipe = lariat.write("r.recipe", "extract-regex-groups :a '(\\d)'\nset-type :a_1_1 int")
    done = lariat("schema", recipe, lariat.write("in.csv", "a\nx\n"))
    assert types_of(json.loads(done.stdout)) == {"a": "string", "a_1_1": "int"}


# Typed files

PLACE = {"type": "record", "name": "Place", "fields": [{"name": "x", "type": decimal_type(5, 1)}]}
DECLARED = {
    "price": decimal_type(9, 4),
    "at": {"type": "long", "logicalType": "timestamp-millis"},
    "counts": {"type": "map", "values": "int"},
    "size": {"type": "enum", "name": "Size", "symbols": ["S", "L"]},
    "place": PLACE,
}
NULLABLE = {name: ["null", kind] for name, kind in DECLARED.items()}


@pytest.mark.parametrize("count", [0, 1, SAMPLE_ROWS + 1])
def test_declared_types_outlast_a_copy_and_a_recipe(lariat, count):
    write_avro(lariat, "in.avro", NULLABLE, [dict.fromkeys(DECLARED)] * count)
    assert read_avro(lariat("copy", "in.avro", "-", "--to", "avro").stdout)[0] == DECLARED
    lariat.write("r.recipe", "rename :price :cost\ncopy :at :then\nflatten-record :place")
    expected = DECLARED | {"then": DECLARED["at"], "place_x": decimal_type(5, 1)}
    expected["cost"] = expected.pop("price")
    assert types_of(json.loads(lariat("schema", "r.recipe", "in.avro").stdout)) == expected
    if count == 1:
        del expected["place_x"]
    assert read_avro(lariat("run", "r.recipe", "in.avro", "--to", "avro").stdout)[0] == expected


def test_the_types_of_several_files_are_widened(lariat):
    first = [{"n": 1, "d": Decimal("1234.5"), "t": 1}] * (SAMPLE_ROWS + 1)
    write_avro(lariat, "a.avro", {"n": "int", "d": decimal_type(5, 1), "t": "int"}, first)
    last = {"n": 2**40, "d": Decimal("0.125"), "t": "x", "new": True}
    types = {"n": "long", "d": decimal_type(3, 3), "t": "string", "new": "boolean"}
    write_avro(lariat, "b.avro", types, [last])
    found, rows = read_avro(lariat("copy", "a.avro", "b.avro", "-", "--to", "avro").stdout)
    assert found == types | {"d": decimal_type(7, 3)}
    assert (rows[0], rows[-1]) == (first[0] | {"t": "1", "new": None}, last)


def test_rows_overrule_a_declared_type(lariat):
    write_avro(lariat, "a.avro", {"n": "int"}, [{"n": 1}])
    lariat.write("b.jsonl", '{"n":"many"}\n')
    done = lariat("copy", "a.avro", "b.jsonl", "-", "--to", "avro")
    assert read_avro(done.stdout)[1] == [{"n": "1"}, {"n": "many"}]


def test_a_record_that_contains_itself_is_copied(lariat):
    node = {"type": "record", "name": "N", "fields": [{"name": "next", "type": ["null", "N"]}]}
    rows = [
        {"list": {"next": {"next": None}}, "either": 1},
        {"list": {"next": None}, "either": "x"},
    ]
    write_avro(lariat, "in.avro", {"list": node, "either": ["int", "string"]}, rows)
    assert read_avro(lariat("copy", "in.avro", "-", "--to", "avro").stdout)[1] == rows
    done = lariat("schema", lariat.write("r.recipe", UNCHANGED), "in.avro", "--as", "bigquery")
    assert [field["type"] for field in json.loads(done.stdout)] == ["RECORD", "STRING"]


def test_parquet_declares_types_too(lariat):
    types = {name: NULLABLE[name] for name in ("price", "counts")}
    write_avro(lariat, "in.avro", types, [dict.fromkeys(types)])
    lariat("copy", "in.avro", "out.parquet")
    found, _ = read_avro(lariat("copy", "out.parquet", "-", "--to", "avro").stdout)
    assert (found["price"], found["counts"]["type"]) == (DECLARED["price"], "map")


def write_sheet(lariat, *later):
    book = openpyxl.Workbook()
    book.active.append(["id", "price", "code", "day"])
    for row in [[1, 2, 3, None]] * SAMPLE_ROWS + [*later]:
        book.active.append(row)
    book.save(lariat.folder / "in.xlsx")


def test_all_the_rows_of_a_sheet_decide_its_types(lariat):
    write_sheet(lariat, [2, 2.5, "n/a", dt.date(2021, 3, 5)])
    lariat.write("r.recipe", "set-column :twice exp:{price * 2}")
    types, rows = read_avro(lariat("run", "r.recipe", "in.xlsx", "--to", "avro").stdout)
    assert (types["id"], types["price"], types["code"]) == ("long", "double", "string")
    assert list(rows[-1].values()) == [2, 2.5, "n/a", dt.date(2021, 3, 5), 5.0]


def test_a_sheet_from_a_pipe_has_room_for_fractions(lariat):
    write_sheet(lariat, [2, 2.5])
    content = (lariat.folder / "in.xlsx").read_bytes()
    done = lariat("copy", "-", "-", "--from", "xlsx", "--to", "avro", stdin=content)
    assert read_avro(done.stdout)[1][-1]["price"] == 2.5


# Tables that are created


def test_typed_files_give_bigquery_a_table(lariat, dataset):
    write_avro(lariat, "a.avro", {"id": "long", "place": NULLABLE["place"]}, [])
    write_avro(lariat, "b.avro", {"id": "int", "n": "string"}, [{"id": 1, "n": " "}])
    lariat.write("r.recipe", "flatten-record :place\ndrop :place\nset-type :n double")
    address = dataset.address()
    lariat("run", "r.recipe", "a.avro", "b.avro", "--source-column", "file", "-o", address)
    assert [(field["name"], field["type"], field["mode"]) for field in dataset.fields()] == [
        ("id", "INTEGER", "REQUIRED"),
        ("file", "STRING", "REQUIRED"),
        ("n", "FLOAT", "NULLABLE"),
        ("place_x", "NUMERIC", "NULLABLE"),
    ]
    assert dataset.values() == [("1", "b.avro", None, None)]


def test_a_sheet_gives_a_table_and_text_does_not(lariat, dataset):
    lariat.write("in.csv", "id\n1\n")
    assert "--schema" in lariat("copy", "in.csv", dataset.address(), status=4).err
    write_sheet(lariat, [2, 2.5, "n/a", dt.date(2021, 3, 5)])
    lariat("copy", "in.xlsx", dataset.address())
    assert [field["type"] for field in dataset.fields()] == ["INTEGER", "FLOAT", "STRING", "DATE"]
    assert len(dataset.values()) == SAMPLE_ROWS + 1


def test_a_typed_file_gives_a_database_a_table(lariat, postgresql):
    write_avro(lariat, "in.avro", {"price": NULLABLE["price"]}, [{"price": None}])
    lariat("copy", "in.avro", postgresql.address(table="t"))
    done = lariat("copy", postgresql.address(table="t"), "-", "--to", "avro")
    assert read_avro(done.stdout) == ({"price": DECLARED["price"]}, [{"price": None}])


# The server


def test_a_request_and_a_download_expect_what_a_run_does(lariat, server):
    recipe, sample = "extract-regex-groups :a '(x)'", late("y", "x", header="a")
    expected = run(lariat, recipe, "in.csv", sample, "csv").stdout
    assert expected.endswith(b"x,x\n")
    server.start().upload(recipe)
    assert server("POST", "/v1/programs/p/run?from=csv&to=csv", sample).body == expected
    draft = {"recipe": recipe, "sample": sample, "name": "in.csv", "to": "csv"}
    assert server("POST", "/v1/workbench/rows", draft).body == expected


# Names


def test_names_of_any_script_stay_apart(lariat):
    columns = ["品名", "産地", "Größe", "prix (€)", "cafe\u0301", "café", "２月", "Имя", "ИМЯ"]
    content = ",".join(columns) + "\n" + ",".join("x" * n for n in range(1, 10)) + "\n"
    types, rows = read_avro(run(lariat, UNCHANGED, "in.csv", content, "avro").stdout)
    assert list(types) == [
        *("_x54C1_x540D", "_x7523_x5730", "Grosse", "prix____", "cafe", "cafe_2", "_2_x6708"),
        *("_x0418_x043C_x044F", "_x0418_x041C_x042F"),
    ]
    assert [len(value) for value in rows[0].values()] == list(range(1, 10))
    fields = json.loads(lariat("schema", "r.recipe", "in.csv", "--as", "bigquery").stdout)
    assert [field["name"] for field in fields] == [*columns[:3], "prix____", *columns[4:8], "ИМЯ_2"]
    assert [field.get("column", field["name"]) for field in fields] == columns
