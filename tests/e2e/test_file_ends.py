"""The File and Cloud Storage plugins, Trash, and sources that an input stands in for."""

import json

import pytest
from exports import EXPORT, export, json_sink, json_source, record, schema, stage, stored, wrangler

BODY = schema(body="string")
TREE = ["a.csv", "b.txt", "_SUCCESS", ".c.crc", "old/d.csv", "old/_tmp/e.csv", "older/f.csv"]
SELECTIONS = [
    ("drop", {}, "a.csv b.txt"),
    ("drop/", {"recursive": "false"}, "a.csv b.txt"),
    ("drop", {"recursive": "true"}, "a.csv b.txt old/d.csv older/f.csv"),
    ("drop", {"recursive": "true", "fileRegex": r"/.*/old/.*\.csv"}, "old/d.csv"),
    ("drop", {"fileRegex": "a.*"}, ""),
    ("drop/*", {}, "a.csv b.txt old/d.csv older/f.csv"),
    ("drop/old*", {"recursive": "true"}, "old/d.csv older/f.csv"),
    ("drop/{b.*,old,none}", {}, "b.txt old/d.csv"),
    ("drop/_SUCCESS", {}, "_SUCCESS"),
    ("gone", {"ignoreNonExistingFolders": "true"}, ""),
    ("gone/*.csv", {"ignoreNonExistingFolders": "true"}, ""),
]


def source(path="in", plugin="File", **properties):
    return stage("In", plugin, "batchsource", path=path, **properties)


def sink(name="Out", plugin="File", **properties):
    return stage(name, plugin, "batchsink", **{"path": name} | properties)


def rows_of(lariat, first, *arguments):
    export(lariat, [first, json_sink()])
    return lariat.objects(lariat("run", EXPORT, *arguments, "-o", "-").stdout)


def bodies(lariat, first, *arguments):
    return [row["body"] for row in rows_of(lariat, first, *arguments)]


def plant_tree(lariat, folder="drop"):
    for name in TREE:
        lariat.write(f"{folder}/{name}", name)


def test_which_local_files_are_read(lariat):
    plant_tree(lariat)
    for path, properties, wanted in SELECTIONS:
        assert bodies(lariat, source(path, **properties)) == wanted.split(), (path, properties)
    for path in ("gone", "drop/_*"):
        export(lariat, [source(path), json_sink()])
        assert path in lariat("run", EXPORT, status=4).err


def test_which_objects_are_read(lariat, google):
    for name in TREE:
        google.put_object(f"b/drop/{name}", name.encode())
    google.put_object("b/drop/old/", b"")
    google.put_object("b/dropped/g.csv", b"g")
    for path, properties, wanted in SELECTIONS:
        first = source(f"b/{path}", "GCSFile", project="${unused}", **properties)
        assert bodies(lariat, first) == wanted.split(), (path, properties)
    export(lariat, [source("gs://b/gone", "GCSFile"), json_sink()])
    assert "no object matches" in lariat("run", EXPORT, status=4).err


def test_each_source_selects_its_own_files_unless_it_is_replaced(lariat):
    plant_tree(lariat)
    texts = source("drop", fileRegex=r".*\.txt")
    assert len(bodies(lariat, texts, "drop")) == 4
    others = stage("More", "File", "batchsource", path="drop", fileRegex=r".*\.csv")
    export(lariat, [texts, json_sink()], [others, json_sink()])
    lariat("compile", EXPORT, "-o", "p.lbc")
    lariat("run", "p.lbc")
    assert sorted(row["body"] for row in stored(lariat)) == ["a.csv", "b.txt"]
    lariat("run", EXPORT, "-i", "More=drop/old")
    assert sorted(row["body"] for row in stored(lariat)) == ["b.txt", "old/d.csv"]
    lariat("run", EXPORT, "-i", "In=drop")
    assert len(stored(lariat)) == 5


def test_the_server_selects_files_within_its_data_root(server, lariat):
    plant_tree(lariat, "data/drop")
    chain = [source("drop", fileRegex=r".*\.csv"), json_sink()]
    server.start().upload(
        export(lariat, chain, [chain[0], stage("T", "Trash", "batchsink")]).read_bytes()
    )
    server.define()
    server.await_state("finished")
    assert [row["body"] for row in server.stored("Out/part-r-00000.json")] == ["a.csv"]
    outside = export(lariat, [source("{drop,../elsewhere}"), json_sink()]).read_bytes()
    assert "out of bounds" in server("PUT", "/v1/programs/p", outside, 403).message


@pytest.mark.parametrize("delimiter", ["|", "||", "~|~", "\x01", "→", ".", "\t"])
def test_what_a_delimited_sink_writes_is_read_back(lariat, delimiter):
    fields = schema(a="string", b="string?", c="double")
    texts = [f"x{delimiter}y", f"x{delimiter[0]}", 'q"r', "two\nlines", "plain"]
    rows = [{"a": a, "b": b, "c": 1.5} for a in texts for b in (None, delimiter[-1] + "z")]
    options = {"format": "delimited", "delimiter": delimiter}
    export(lariat, [json_source(lariat, "In", rows, fields), sink(writeHeader="true", **options)])
    lariat("run", EXPORT)
    (written,) = (lariat.folder / "Out").iterdir()
    assert written.read_text().startswith(delimiter.join("abc") + "\n")
    assert rows_of(lariat, source("Out", schema=fields, skipHeader="true", **options)) == rows
    untyped = rows_of(lariat, source("Out", skipHeader="true", **options))
    assert [row["a"] for row in untyped] == [row["a"] for row in rows]


def test_a_declared_delimiter_is_not_guessed_again(lariat):
    lariat.write("in", "a;b\nc;d\n")
    assert bodies(lariat, source(format="csv", schema=BODY)) == ["a;b", "c;d"]


def test_a_record_with_a_long_delimiter_is_replayed(lariat):
    lariat.write("in", "1::x\n")
    options = {"format": "delimited", "delimiter": "::"}
    export(lariat, [source(schema=schema(a="int", b="int"), **options), json_sink()])
    lariat("run", EXPORT, "--errors", "bad.jsonl")
    mended = source(schema=schema(a="int", b="string"), **options)
    assert rows_of(lariat, mended, "bad.jsonl", "--from", "errors") == [{"a": 1, "b": "x"}]


def test_records_end_at_hadoops_record_delimiter(lariat):
    records = [f"{at}\n<" + "x" * (at % 97) for at in range(12_000)]
    lariat.write("in", "<>".join(["title", *records]))
    settings = json.dumps({"textinputformat.record.delimiter": "<>", "fs.gs.auth.type": "x"})
    first = source(fileSystemProperties=settings, skipHeader="true")
    assert bodies(lariat, first) == bodies(lariat, first, "in") == records
    lariat.write("in", '{"body":\n"a"}<>{"body":"b"}<>')
    assert bodies(lariat, source(format="json", fileSystemProperties=settings)) == ["a", "b"]


def logical(base, name, **more):
    return {"type": base, "logicalType": name} | more


@pytest.mark.parametrize(
    ("kind", "spellings", "wanted", "bad"),
    [
        ("bytes", ["/wE=", [-1, 1], [255, 1]], ["bytes", "/wE="], "not base64"),
        ("float", [0.123456789], ["float", 0.12345679], "x"),
        (logical("int", "date"), ["1970-01-03", 2], ["date", "1970-01-03"], 2**40),
        (logical("int", "time-millis"), [61_000], ["time", "00:01:01"], -1),
        (
            logical("long", "timestamp-micros"),
            ["1970-01-01T00:00:02Z", 2_000_000],
            ["timestamp", "1970-01-01T00:00:02Z"],
            True,
        ),
        (
            logical("bytes", "decimal", precision=4, scale=2),
            [2.5, "2.50", [0, -6]],
            ["decimal", "2.50"],
            2.555,
        ),
        (["string", "long", "null"], [5], ["long", 5], None),
        (["long", "string", "null"], ["5"], ["string", "5"], None),
        (record("inner", n="int"), [{"n": 1, "more": 2}], ["record", [["n", "int", 1]]], {}),
        ({"type": "array", "items": "bytes"}, [["AA=="]], ["list", [["bytes", "AA=="]]], 1),
        (
            {"type": "map", "keys": "string", "values": "double"},
            [{"k": 1}],
            ["map", [["k", "double", 1.0]]],
            {"k": []},
        ),
    ],
)
def test_json_is_given_the_types_of_the_schema(lariat, kind, spellings, wanted, bad):
    rows = [{"more": 0, "v": value} for value in spellings]
    typed = rows_of(lariat, json_source(lariat, "In", rows, schema(v=kind)), "--to", "typed")
    assert typed == [[["v", *wanted]]] * len(rows)
    if bad is not None:
        export(lariat, [json_source(lariat, "In", [{"v": bad}], schema(v=kind)), json_sink()])
        assert "field `v`" in lariat("run", EXPORT, status=3).err


def test_the_path_field_has_its_place_in_the_schema(lariat):
    lariat.write("drop/in.csv", "7\n")
    fields = schema(file="string", n="int")
    first = source("drop", format="csv", schema=fields, pathField="file", filenameOnly="true")
    assert [list(row.items()) for row in rows_of(lariat, first)] == [[("file", "in.csv"), ("n", 7)]]


def test_a_file_stands_in_for_a_table_as_its_export(lariat):
    fields = schema(data="bytes?", at=logical("long", "timestamp-micros"), body="string?")
    table = stage("In", "BigQueryTable", "batchsource", dataset="d", table="t", schema=fields)
    split = wrangler("parse-as-csv :body ',' false\nset-type :data string\ndrop :body")
    export(lariat, [table, split, json_sink()])
    lariat.write("t.jsonl", '{"data":"b2s=","at":"2030-01-02 03:04:05 UTC","body":"x,y"}\n')
    lariat.write("t.csv", 'data,at,body\nb2s=,2030-01-02 03:04:05 UTC,"x,y"\n')
    wanted = {"data": "ok", "at": "2030-01-02T03:04:05Z", "body_1": "x", "body_2": "y"}
    for name in ("t.jsonl", "t.csv"):
        lariat("run", EXPORT, name)
        assert stored(lariat) == [wanted]


@pytest.mark.parametrize(
    ("format_", "wanted"), [("json", '{"kept":"x"}\n'), ("csv", "x\n"), ("delimited", "x\n")]
)
def test_a_text_sink_ignores_its_schema(lariat, format_, wanted):
    lariat.write("in", "x\n")
    renaming = wrangler("rename :body :kept", schema=schema(kept="string"))
    export(lariat, [source(schema=BODY), renaming, sink(format=format_, schema=BODY)])
    lariat("lint", EXPORT)
    lariat("run", EXPORT)
    assert [path.read_text() for path in (lariat.folder / "Out").iterdir()] == [wanted]


def test_an_avro_sink_keeps_to_its_schema(lariat):
    lariat.write("in", "x\n")
    export(lariat, [source(), sink(format="avro", schema=BODY)])
    assert lariat("run", EXPORT, "-o", "-").out == '{"body":"x"}\n'


def test_a_sink_with_a_union_keeps_each_values_branch(lariat):
    fields, rows = schema(v=["long", "string"]), [{"v": 1}, {"v": "1"}, {"v": "a"}]
    export(lariat, [json_source(lariat, "In", rows, fields), sink(format="avro", schema=fields)])
    assert lariat.objects(lariat("run", EXPORT, "-o", "-").stdout) == rows


def test_an_object_gets_its_name_and_content_type(lariat, google):
    lariat.write("in", "x\n")
    options = {"contentType": "other", "customContentType": 'text/x; a="b"', "format": "tsv"}
    last = sink(plugin="GCS", path="gs://b/out/", outputFileNameBase="day", **options)
    export(lariat, [source(schema=BODY), last])
    lariat("run", EXPORT)
    assert google.get_object("b/out/day-r-00000.tsv") == b"x\n"
    (listed,) = google.call("GET", "storage/v1/b/b/o")["items"]
    assert listed["contentType"] == 'text/x; a="b"'


def test_the_suffix_is_the_start_of_the_run(lariat):
    lariat.write("in", "x\n")
    export(lariat, [source(schema=BODY), sink(suffix="yyyy-MM-dd'T'HH")])
    lariat("compile", EXPORT, "-o", "p.lbc")
    lariat("run", "p.lbc", "-D", "logical.start.time=90000000")
    assert stored(lariat, "Out/1970-01-02T01") == [{"body": "x"}]


def test_a_connection_is_needed_only_for_its_project(lariat, google, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    google.create_table("t", [{"name": "body", "type": "STRING"}])
    lariat.write("in", "x\n")
    last = table(useConnection="true", connection="${conn(Main)}", project="auto-detect")
    export(lariat, [source(schema=BODY), last])
    assert "project" in lariat("run", EXPORT, status=1).err
    lariat("run", EXPORT, "-D", "project=p")
    lariat("run", EXPORT, "-D", 'conn(Main)={"project": "payer", "datasetProject": "p"}')
    assert google.take_column("t", "body") == ["x", "x"]


def test_trash_takes_rows_and_is_passed_over_by_a_plain_output(lariat):
    lariat.write("in", "a\nb\n")
    first, trash = source(schema=BODY), stage("Bin", "Trash", "batchsink", referenceName="bin")
    export(
        lariat, [first, trash], [first, wrangler("filter-row exp:{body == 'a'} true"), json_sink()]
    )
    assert lariat("run", EXPORT, "-o", "-", "--stats", "stats.json").out == '{"body":"b"}\n'
    assert json.loads((lariat.folder / "stats.json").read_text())["emitted"] == 2
    assert lariat("run", EXPORT, "-o", "Bin=-").out.count("\n") == 2
    export(lariat, [first, trash])
    assert lariat("run", EXPORT).out == ""
    assert lariat("run", EXPORT, "-o", "-").out.count("\n") == 2


def table(**properties):
    return stage("Out", "BigQueryTable", "batchsink", dataset="d", table="t", **properties)


def test_what_the_studio_writes_by_default_is_accepted(lariat, google):
    account = {"useConnection": "true", "connection": "${conn(Default)}", "referenceName": "r"}
    account |= {"serviceAccountType": "filePath", "serviceFilePath": "auto-detect"}
    reading = {
        "sampleSize": "1000",
        "sheet": "Sheet Number",
        "sheetValue": "0",
        "override": "n:int",
    }
    reading |= {"encrypted": "false", "fileSystemProperties": "{}", "terminateIfEmptyRow": "false"}
    writing = {"operation": "insert", "allowSchemaRelaxation": "true", "location": "US"}
    writing |= {"partitioningType": "NONE", "partitionByField": "stale", "rangeStart": "0"}
    writing |= {"timePartitioningType": "DAY", "datasetProject": "p", "project": "${unused}"}
    google.put_object("b/in", b"7\n")
    google.create_table("t", [{"name": "n", "type": "INTEGER"}])
    first = source(
        "gs://b/in", "GCSFile", format="csv", schema=schema(n="int"), **account, **reading
    )
    export(lariat, [first, table(**account, **writing)])
    lariat("compile", EXPORT, "-o", "p.lbc")
    lariat("run", "p.lbc")
    assert google.take_column("t", "n") == ["7"]


@pytest.mark.parametrize(
    ("end", "named"),
    [
        (source(format="orc"), "orc"),
        (sink(format="csv", compressionCodec="snappy"), "compressionCodec"),
        (source("ftp://me:hunter2@host/in"), "ftp://"),
        (source(override="n:int", format="csv"), "override"),
        (source(lengthField="size"), "lengthField"),
        (source(fileSystemProperties='{"fs.defaultFS": "hunter2"}'), "fs.defaultFS"),
        (source(format="delimited", delimiter='"'), "delimiter"),
        (sink(format="orc"), "orc"),
        (sink(outputFileNameBase="../up"), "../up"),
        (table(cmekKey="key"), "cmekKey"),
    ],
)
def test_what_lariat_lacks_is_refused_by_name_unless_it_is_replaced(lariat, end, named):
    is_source = end["name"] == "In"
    lariat.write("in", "")
    export(lariat, [end, json_sink()] if is_source else [source(), end])
    message = lariat("run", EXPORT, status=1).err
    assert named in message
    assert "hunter2" not in message
    lariat("run", EXPORT, *(["in"] if is_source else ["-o", "-"]))


DAY = {"type": "int", "logicalType": "date"}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}


@pytest.mark.parametrize(
    ("form", "codec", "start"),
    [
        ("avro", "", b"Obj"),
        ("avro", "Snappy", b"Obj"),
        ("parquet", "", b"PAR1"),
        ("parquet", "gzip", b"PAR1"),
    ],
)
def test_typed_files_are_written_and_read_back(lariat, form, codec, start):
    fields = schema(n="int", day=DAY, price=PRICE, note="string?")
    rows = [{"n": 1, "day": "1970-01-11", "price": 2.5, "note": None}]
    last = sink("typed", format=form, schema=fields, compressionCodec=codec)
    export(lariat, [json_source(lariat, "In", rows, fields), last])
    lariat("run", EXPORT)
    assert (lariat.folder / f"typed/part-r-00000.{form}").read_bytes().startswith(start)
    assert rows_of(lariat, source("typed", format=form)) == rows

    other = schema(day="long", n="string", gone="int?", file="string")
    named = source("typed", format=form, schema=other, pathField="file", filenameOnly="true")
    assert rows_of(lariat, named) == [
        {"day": 10, "n": "1", "gone": None, "file": f"part-r-00000.{form}"}
    ]
    for stand_in in ("In.jsonl", f"typed/part-r-00000.{form}"):
        assert rows_of(lariat, source("gone", format=form, schema=fields), stand_in) == rows


def test_a_subscription_parses_delimited_messages(lariat):
    fields = schema(message=record("data", n="int", s="string"))
    options = {"subscription": "s", "format": "delimited", "delimiter": ";;", "schema": fields}
    lariat.write("in", "1;;a\n")
    (row,) = rows_of(lariat, stage("In", "GoogleSubscriber", "streamingsource", **options), "in")
    assert row["message"] == {"n": 1, "s": "a"}
