"""Data Fusion exports, run as they are and from program files."""

import itertools
import json
import subprocess

import pytest


def schema(name="row", **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "fields": listed})


def stage(name, plugin, kind, **properties):
    properties = {key.replace("_", "-"): value for key, value in properties.items()}
    return {"name": name, "plugin": {"name": plugin, "type": kind, "properties": properties}}


def source(**properties):
    return stage("In", "File", "batchsource", **{"path": "in.txt", "format": "text"} | properties)


def wrangler(directives, name="W", **properties):
    return stage(name, "Wrangler", "transform", directives=directives, **properties)


def sink(name="Out", **properties):
    return stage(name, "File", "batchsink", **{"path": name, "format": "json"} | properties)


def table(**properties):
    named = {"project": "p", "dataset": "d", "table": "t"}
    return stage("Table", "BigQueryTable", "batchsink", **named | properties)


def export(lariat, *chains):
    stages = {each["name"]: each for chain in chains for each in chain}
    pairs = [pair for chain in chains for pair in itertools.pairwise(chain)]
    connections = [{"from": a["name"], "to": b["name"]} for a, b in pairs]
    config = {"stages": list(stages.values())[::-1], "connections": connections}
    return lariat.write("p.json", json.dumps({"config": config}, indent=2))


def stored(lariat, name="Out"):
    return lariat.objects((lariat.folder / name / "part-r-00000.json").read_bytes())


def rows(lariat, *arguments, **options):
    return lariat.objects(lariat("run", "p.json", *arguments, "-o", "-", **options).stdout)


AGES = "parse-as-csv :body ',' true\nsend-to-error exp:{age == '0'}\nset-type :age int"
PERSON = schema(name="person", age="int")
PEOPLE = "who,age\nann,31\nbo,old\ncy,0\ndi,4\n"
COLLECTOR = stage(
    "C", "ErrorCollector", "errortransform", messageField="m", codeField="c", stageField="s"
)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_chain_with_an_error_branch(lariat, is_compiled):
    first = wrangler(AGES, schema=PERSON, on_error="send-to-error-port")
    second = wrangler("set-column :next age + ${step}", "X", precondition="age < ${least}")
    path = export(lariat, [source(), first, second, sink()], [first, COLLECTOR, sink("Bad")])
    macros = ("-D", "step=1", "-D", "least=10")
    if is_compiled:
        lariat("compile", path, *macros, "-o", "p.lbc")
    lariat.write("in.txt", PEOPLE)
    program = ("p.lbc",) if is_compiled else (path, *macros)
    done = lariat("run", *program, "--stats", "stats", "--summary")

    assert stored(lariat) == [{"age": 31, "next": 32}]
    bad = [(row["offset"], row["body"], row["c"], row["s"]) for row in stored(lariat, "Bad")]
    assert bad == [(15, "bo,old", 0, "W"), (22, "cy,0", 1, "W")]
    stats = json.loads((lariat.folder / "stats").read_text())
    assert [stats[key] for key in ("read", "emitted", "filtered", "rejected")] == [5, 1, 2, 2]
    assert "1 skipped by the precondition" in done.err


def test_skip_error_counts_and_reports(lariat):
    first = wrangler(AGES, schema=PERSON, on_error="skip-error")
    export(lariat, [source(), first, sink()], [first, COLLECTOR, sink("Bad")])
    lariat.write("in.txt", PEOPLE)
    errors = lariat.objects(lariat("run", "p.json", status=3).stderr)
    assert [(e["input"], e["stage"], e["line"]) for e in errors] == [
        ("bo,old", "W", 3),
        ("cy,0", "W", 2),
    ]
    assert [row["body"] for row in stored(lariat, "Bad")] == ["cy,0"]


def split_then_type(lariat, on_error="skip-error"):
    split = wrangler("split-to-rows :body ','", "Split")
    export(lariat, [source(), split, wrangler("set-type :body int", on_error=on_error), sink()])


def test_each_failed_row_has_an_error_record_and_a_replay_runs_their_record_once(lariat):
    split_then_type(lariat)
    made = rows(lariat, "-", "--errors", "e", "--stats", "stats", stdin="1,x,y,4\n5\n")
    assert [row["body"] for row in made] == [1, 4, 5]
    first, second = lariat.objects((lariat.folder / "e").read_bytes())
    assert "`x`" in first["message"] and "`y`" in second["message"]
    assert first["input"] == second["input"] == "1,x,y,4"
    assert "repeat" not in first and second["repeat"] is True
    stats = json.loads((lariat.folder / "stats").read_text())
    assert [stats[key] for key in ("read", "emitted", "rejected", "rows")] == [2, 1, 1, 3]

    export(lariat, [source(), wrangler("split-to-rows :body ','"), sink()])
    assert [row["body"] for row in rows(lariat, "e", "--from", "errors")] == ["1", "x", "y", "4"]


def test_rows_share_a_large_column_in_a_later_stage(lariat):
    count = 3000
    record = {"items": list(range(count)), "meta": {f"k{at}": at for at in range(count)}}
    split = wrangler("parse-as-json :body 1\nflatten :body_items\ndrop :body", "Split")
    use = "set-column :n exp:{'' + body_meta.k7 + 7 / (body_items % 500)}\nkeep :n,:body_items"
    collector = stage("Errors", "ErrorCollector", "errortransform")
    used = wrangler(use, on_error="send-to-error-port")
    failed = wrangler("keep :body_items", "Failed")
    export(lariat, [source(), split, used, sink()], [used, collector, failed, sink("Bad")])
    lariat.write("in.txt", json.dumps(record))
    lariat("run", "p.json", "--max-record-memory", "20M", "--errors", "e")
    sound = [at for at in range(count) if at % 500]
    assert stored(lariat) == [{"body_items": at, "n": f"7{7 // (at % 500)}"} for at in sound]
    assert stored(lariat, "Bad") == [{"body_items": at} for at in range(0, count, 500)]


def test_a_record_that_stops_the_pipeline_has_one_error_record(lariat):
    split_then_type(lariat, "fail-pipeline")
    assert rows(lariat, "-", "--errors", "e", stdin="1,x,y,4\n", status=3) == []
    assert len(lariat.objects((lariat.folder / "e").read_bytes())) == 1


def test_the_errors_of_one_long_record_do_not_grow_as_its_square(lariat):
    count = 20_000
    split_then_type(lariat)
    line = ",".join(f"x{n}" for n in range(count))
    command = [lariat.path, "run", "p.json", lariat.write("long", line), "-o", "/dev/null"]
    reported = size = 0
    with subprocess.Popen(command, cwd=lariat.folder, stderr=subprocess.PIPE) as process:
        for text in process.stderr:
            error = json.loads(text)
            assert reported > 0 or error["input"] == line
            reported += 1 + error.get("unlisted_rows", 0)
            size += len(text)
            assert size < 2000 * count
    assert (reported, process.returncode) == (count, 3)


def test_a_closed_pipe_fails_a_run_that_has_another_output(lariat):
    export(lariat, [source(), sink("A")], [source(), sink("B")])
    lariat.write("in.txt", "a line\n" * 200_000)
    command = [lariat.path, "run", "p.json", "-o", "A=-", "-o", "B=b.jsonl"]
    with subprocess.Popen(command, cwd=lariat.folder, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait() == 4
    assert not (lariat.folder / "b.jsonl").exists()


def test_an_export_that_reads_a_header_is_refused_a_queue(lariat, google):
    export(lariat, [source(), wrangler(AGES), sink()])
    done = lariat("run", "p.json", google.subscribe("q"), "-o", "-", status=2)
    assert "set-headers" in done.err


def test_only_a_failure_stops_a_pipeline(lariat):
    export(lariat, [source(), wrangler(AGES, schema=PERSON), sink()])
    assert rows(lariat, "-", "--errors", "e", stdin="age\n0\n4\n") == [{"age": 4}]
    assert rows(lariat, "-", "--errors", "e", stdin=PEOPLE, status=3) == [{"age": 31}]
    assert len(rows(lariat, "-", "--errors", "e", "--on-error", "reject", stdin=PEOPLE)) == 2


@pytest.mark.parametrize(
    ("properties", "text", "expected"),
    [
        ({"skipHeader": "true"}, "h\nab\n", [{"offset": 2, "body": "ab"}]),
        ({"schema": schema(body="string"), "pathField": "f"}, "a", [{"body": "a", "f": "in.txt"}]),
        (
            {
                "format": "csv",
                "skipHeader": "true",
                "schema": schema(a="int", b=["null", "string"]),
            },
            'x,y\r\n1,"p\nq"\r\n2,\r\n3\r\n',
            [{"a": 1, "b": "p\nq"}, {"a": 2, "b": None}, {"a": 3, "b": None}],
        ),
        (
            {"format": "delimited", "delimiter": "|", "enableQuotedValues": "false"},
            '"a|b\n',
            [{"body_0": '"a', "body_1": "b"}],
        ),
        ({"format": "json", "schema": schema(a="int")}, '{"b":1,"a":2}', [{"a": 2}]),
    ],
)
def test_source_formats(lariat, properties, text, expected):
    export(lariat, [source(**properties), sink()])
    lariat.write("in.txt", text)
    assert rows(lariat) == expected


def test_offsets_and_headers_hold_across_batches_and_files(lariat):
    export(
        lariat,
        [source(path="d", skipHeader="true"), wrangler("parse-as-csv :body ',' false"), sink()],
    )
    for name in "ab":
        lariat.write(f"d/{name}", "123456789\n" * 60000)
    assert [row["offset"] for row in rows(lariat)] == 2 * list(range(10, 600000, 10))


def test_the_source_that_wrangler_makes_for_a_file_with_a_header(lariat):
    files = source(path="d", copyHeader="true", schema=schema(body="string"))
    export(lariat, [files, wrangler("parse-as-csv :body ',' true\ndrop :body"), sink()])
    lariat.write("d/a", "n\n1\n")
    lariat.write("d/b", "n\n2\n")
    assert rows(lariat) == [{"n": "1"}, {"n": "2"}]


@pytest.mark.parametrize(
    ("field", "directives", "expected"),
    [
        ("body", "uppercase :body", {"body": "A"}),
        ("#", "", {"offset": 0, "body": "a"}),
        ("#", "set-column :n 1", {"line": {"offset": 0, "body": "a"}, "n": 1}),
    ],
)
def test_field(lariat, field, directives, expected):
    lines = source(schema=schema("line", offset="long", body="string"))
    export(lariat, [lines, wrangler(directives, field=field), sink()])
    assert rows(lariat, "-", stdin="a\n") == [expected]


def test_branches_do_not_see_each_others_changes(lariat):
    loud, quiet = wrangler("uppercase :body", field="body"), wrangler("drop :offset", "X")
    export(lariat, [source(), loud, sink()], [source(), quiet, sink("o.csv", format="csv")])
    lariat.write("in.txt", "a\n")
    lariat("run", "p.json", "-o", "Out=loud.csv")
    assert (lariat.folder / "loud.csv").read_text() == "body\nA\n"
    assert (lariat.folder / "o.csv").read_text() == "a\n"
    assert "get different rows" in lariat("run", "p.json", "-o", "-", status=2).err


def test_pubsub_to_bigquery(lariat, google):
    subscription = google.subscribe("s").split("/")
    project, dataset, name = google.create_table("t", [{"name": "n", "type": "INTEGER"}]).split(
        "/"
    )[2:]
    queue = stage(
        "Q",
        "GoogleSubscriber",
        "streamingsource",
        project="auto-detect",
        subscription=subscription[3],
    )
    text = stage("P", "Projection", "transform", convert="message:string", rename="message:m")
    parse = wrangler("parse-as-json :m 1\nrename :m_n :n", schema=schema(n="long"))
    into = table(project=project, dataset=dataset, table=name, connection="${conn(BigQuery)}")
    export(lariat, [queue, text, parse, into])
    assert (
        "-D project=ID" in lariat("run", "p.json", status=1, env={"GOOGLE_CLOUD_PROJECT": ""}).err
    )
    assert rows(lariat, "-", stdin='{"n":1}\n') == [{"n": 1}]

    google.publish("s", ['{"n":7}'])
    lariat("run", "p.json", "-D", f"project={subscription[2]}", "--until-idle", "1")
    assert google.table("t")["rows"] == [{"n": "7"}]


def test_json_messages_to_a_topic(lariat, google):
    google.subscribe("s")
    google.subscribe("out")
    typed = schema(message=json.loads(schema("payload", n="int", city="string")))
    queue = stage(
        "Q", "GoogleSubscriber", "streamingsource", subscription="s", format="json", schema=typed
    )
    topic = stage("T", "GooglePublisher", "batchsink", topic="out")
    export(lariat, [queue, topic])
    google.publish("s", ['{"city":"Oslo","other":1,"n":7}'])
    lariat("run", "p.json", "-D", "project=p", "--until-idle", "1")
    published = lariat("copy", "pubsub://p/out", "-", "--until-idle", "1").stdout
    assert [row["message"] for row in lariat.objects(published)] == [{"n": 7, "city": "Oslo"}]


def test_a_bucket_sink_with_a_suffix(lariat, google):
    options = {"format": "csv", "writeHeader": "true", "suffix": "'run'-yyyy"}
    export(lariat, [source(), stage("B", "GCS", "batchsink", path="gs://b/rows/", **options)])
    lariat.write("in.txt", "a\n")
    lariat("run", "p.json")
    pattern = "gs://b/rows/run-2???/part-r-00000.csv"
    assert lariat("copy", pattern, "-").out == "offset,body\n0,a\n"


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"drop": "offset"}, {"body": "7"}),
        ({"keep": "body", "rename": "body:n", "convert": "body:int"}, {"n": 7}),
    ],
)
def test_projection(lariat, properties, expected):
    export(lariat, [source(), stage("P", "Projection", "transform", **properties), sink()])
    assert rows(lariat, "-", stdin="7\n") == [expected]


def test_explain_gives_the_stages_as_a_graph(lariat):
    first = wrangler(AGES, on_error="send-to-error-port")
    export(lariat, [source(), first, sink()], [first, COLLECTOR, sink("Bad")])
    plan = json.loads(lariat("explain", "--format", "json", "p.json").out)
    kinds = {node["name"]: node["kind"] for node in plan["nodes"]}
    assert kinds == {"In": "source", "W": "steps", "C": "steps", "Out": "sink", "Bad": "sink"}
    assert sorted(tuple(edge.values()) for edge in plan["edges"]) == [
        ("C", "Bad", "rows"),
        ("In", "W", "rows"),
        ("W", "C", "errors"),
        ("W", "Out", "rows"),
    ]


def test_explain_lists_each_stage(lariat):
    second = wrangler("trim :body", "X", precondition="offset > 9")
    export(lariat, [source(), wrangler("uppercase :body"), second, sink()])
    lariat("compile", "p.json", "-o", "p.lbc")
    listing = lariat("explain", "p.json").out
    assert listing == lariat("explain", "p.lbc").out
    assert [line for line in listing.split("\n") if line.startswith("The")] == [
        "The recipe of stage `W`:",
        "The precondition of stage `X`:",
        "The recipe of stage `X`:",
    ]
    assert "1 | trim :body" in listing


def test_truncating_needs_a_flag(lariat, google):
    project, dataset, name = google.create_table("t", [{"name": "body", "type": "STRING"}]).split(
        "/"
    )[2:]
    into = table(project=project, dataset=dataset, table=name, truncateTable="true")
    google.put_object("b/in.txt", b"new\n")
    bucket = stage("In", "GCSFile", "batchsource", path="gs://b/in.txt")
    export(lariat, [bucket, wrangler("drop :offset"), into])
    assert "--allow-truncate" in lariat("run", "p.json", status=2).err
    for _ in range(2):
        lariat("run", "p.json", "--allow-truncate")
    assert google.table("t")["rows"] == [{"body": "new"}]


@pytest.mark.parametrize("command", ["run", "compile"])
@pytest.mark.parametrize(
    ("chain", "named"),
    [
        ([source(), stage("J", "NLP", "transform"), sink()], "`NLP`"),
        ([source(), table(cmekKey="key")], "`cmekKey`"),
        ([source(format="orc"), sink()], "`orc`"),
        ([stage("In", "Spanner", "batchsource"), sink()], "`Spanner`"),
        (
            [source(), wrangler("", expressionLanguage="sql", preconditionSQL="a > 1"), sink()],
            "`sql`",
        ),
        ([source(), wrangler("", precondition="a } b"), sink()], "precondition"),
        ([source(), wrangler("", schema="${s}"), sink()], "`${s}`"),
        ([source(), stage("P", "Projection", "transform", convert="a:b"), sink()], "`convert`"),
        ([source(), wrangler(""), wrangler("", "X"), wrangler(""), sink()], "loop"),
        ([source(), wrangler("")], "no sink"),
    ],
)
def test_refusals_come_before_reading(lariat, command, chain, named):
    assert named in lariat(command, export(lariat, chain), status=1).err
    assert not (lariat.folder / "Out").exists()


def test_an_end_that_is_replaced_needs_neither_macros_nor_support(lariat):
    typed = stage("In", "BigQueryTable", "batchsource") | {"outputSchema": [{"schema": PERSON}]}
    export(lariat, [typed, wrangler("", schema=PERSON), table(table="${t}")])
    assert "`${t}`" in lariat("run", "p.json", "-", status=1).err
    assert rows(lariat, "-", stdin='{"age":3}') == [{"age": 3}]


def test_one_stage_of_a_pipeline_that_cannot_run(lariat):
    joiner = stage("J", "Joiner", "batchjoiner") | {"outputSchema": PERSON}
    export(
        lariat, [source(), wrangler("nonsense"), joiner, wrangler("", "X", schema=PERSON), sink()]
    )
    assert lariat("run", "p.json", "--stage", "X", stdin='{"age":3}').out == '{"age":3}\n'
    assert "`X`" in lariat("run", "p.json", "--stage", "Y", status=2).err


def test_diagnostics_point_into_the_file(lariat):
    path = export(lariat, [source(), wrangler('// "é"\nupercase :a'), sink()])
    lines = path.read_text().split("\n")
    line = next(i for i, text in enumerate(lines) if "upercase" in text)
    place = f"p.json:{line + 1}:{lines[line].index('upercase') + 1}"
    assert place in lariat("compile", "p.json", status=1).err


def test_a_damaged_export_is_refused(lariat):
    text = export(lariat, [source(), sink()]).read_text()
    for damaged in (text[:-9], "", "{}", text.replace('"to": "Out"', '"to": "Gone"')):
        assert "L0013" in lariat("compile", lariat.write("p.json", damaged), status=1).err
