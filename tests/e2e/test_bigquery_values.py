"""What a table makes of BigQuery's own JSON, and of columns that a row leaves out."""

import json
import random

import pytest
from queues import ID_TABLE, METHODS
from test_bigquery import write

SAME = "function same(text) { return text; }"
BLOBS = {"type": "RECORD", "mode": "REPEATED", "fields": [{"name": "b", "type": "BYTES"}]}
NOON = "2018-07-05T12:54:00Z"

# The column, what goes in, and what the table then holds.
SPELLINGS = [
    ({"type": "BYTES"}, "AP8Q", "AP8Q"),
    ({"type": "BYTES"}, "", ""),
    ({"type": "BYTES"}, "-_8", "+/8="),
    ({"type": "BYTES", "mode": "REPEATED"}, ["AA==", "AP8="], ["AA==", "AP8="]),
    (BLOBS, [{"b": "AP8Q"}, {}], [{"b": "AP8Q"}, {"b": None}]),
    ({"type": "TIMESTAMP"}, 1530795240, NOON),
    ({"type": "TIMESTAMP"}, "1530795240", NOON),
    ({"type": "TIMESTAMP"}, "1.53079524e9", NOON),
    ({"type": "TIMESTAMP"}, -0.25, "1969-12-31T23:59:59.75Z"),
    ({"type": "TIMESTAMP"}, "253402300799.999999", "9999-12-31T23:59:59.999999Z"),
    ({"type": "TIMESTAMP", "mode": "REPEATED"}, [1530795240.123456], [NOON[:-1] + ".123456Z"]),
    ({"type": "TIMESTAMP"}, "2018-07-05", "2018-07-05T00:00:00Z"),
    ({"type": "TIMESTAMP"}, "2018/7/5 12:54", NOON),
    ({"type": "TIMESTAMP"}, "2018-07-05 7:54:00 -05:00", NOON),
    ({"type": "TIMESTAMP"}, "2018-07-05 21:54:00+9", NOON),
    ({"type": "TIMESTAMP"}, "2018-07-05 12:54:00 UTC", NOON),
    ({"type": "TIMESTAMP"}, "2018-07-05 14:54:00 Europe/Paris", NOON),
    ({"type": "DATETIME"}, "2018-07-05", "2018-07-05T00:00:00"),
    ({"type": "DATETIME"}, "2018-7-5 1:2:3.5", "2018-07-05T01:02:03.5"),
    ({"type": "DATE"}, "2018-7-5", "2018-07-05"),
    ({"type": "TIME"}, "1:02:03", "01:02:03"),
    ({"type": "BOOL", "mode": "REPEATED"}, [1, "0", "Yes", "f", "TRUE"], [1, 0, 1, 0, 1]),
    ({"type": "FLOAT", "mode": "REPEATED"}, ["nan", "+Inf", "1"], ["NaN", "Infinity", 1]),
    ({"type": "NUMERIC"}, 1.25, "1.25"),
    ({"type": "STRING"}, "AP8Q", "AP8Q"),
]
MISSPELLINGS = [
    *(("BYTES", text) for text in ("not base64!", "hello", "AP8Q=", "A=P8", " ", "é", 7)),
    *(("TIMESTAMP", each) for each in (1530795240000, 1e300, "1e999999999", "soon", True)),
    ("TIMESTAMP", "2018-07-05 12:54 Nowhere/Town"),
    ("DATETIME", "2018-02-30"),
    ("DATETIME", "2018-07-05 12:54:00+09:00"),
    ("DATETIME", 1530795240),
    ("DATE", "2018-07-05 12:54"),
    ("TIME", "24:00:00"),
    ("BOOL", 2),
]
COMMANDS = {"function": ("run", "same.js:same", "in.jsonl", "-o"), "copy": ("copy", "in.jsonl")}


def give(lariat, command, address, records, *arguments, **options):
    lariat.write("same.js", SAME)
    lariat.write("in.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    return lariat(*COMMANDS[command], address, *arguments, **options)


def spelt(part):
    return {f"c{at}": spelling[part] for at, spelling in enumerate(SPELLINGS)}


SPELT_TABLE = [{"name": name, **column} for name, column in spelt(0).items()]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("method", METHODS)
def test_bigquerys_own_json_is_understood(lariat, google, method, command):
    give(lariat, command, f"{google.create_table('t', SPELT_TABLE)}?method={method}", [spelt(1)])
    assert google.table("t")["rows"] == [spelt(2)]


def test_a_functions_json_is_understood_through_a_schema(lariat, google):
    schema = lariat.write("s.json", json.dumps(SPELT_TABLE))
    give(lariat, "function", "bigquery://p/d/t", [spelt(1)], "--schema", schema)
    assert google.table("t")["rows"] == [spelt(2)]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_misspelt_value_is_rejected(lariat, google, command):
    table = google.create_table("t", [{"name": kind, "type": kind} for kind in dict(MISSPELLINGS)])
    records = [{kind: value} for kind, value in MISSPELLINGS]
    *lines, _warning = give(lariat, command, table, records, status=3).err.splitlines()
    errors = [json.loads(line) for line in lines]
    assert [json.loads(error["input"]) for error in errors] == records
    assert "is not base64" in errors[0]["message"]
    assert google.table("t")["rows"] == []


def test_a_copy_reads_csv_as_bigquery_does(lariat, google):
    fields = [
        {"name": "b", "type": "BYTES"},
        {"name": "at", "type": "TIMESTAMP"},
        {"name": "stay", "type": "RANGE", "rangeElementType": {"type": "DATE"}},
    ]
    source = lariat.write(
        "in.csv", 'b,at,stay\nAP8Q,1530795240,"[2020-01-01, UNBOUNDED)"\nAA==,,\n'
    )
    lariat("copy", source, google.create_table("t", fields))
    assert google.table("t")["rows"] == [
        {"b": "AP8Q", "at": NOON, "stay": {"start": "2020-01-01", "end": None}},
        {"b": "AA==", "at": None, "stay": None},
    ]


def test_a_recipes_values_are_taken_as_they_are(lariat, google):
    fields = [{"name": "b", "type": "BYTES"}, {"name": "at", "type": "TIMESTAMP"}]
    write(lariat, google.create_table("t", fields), [{"b": "AP8Q"}, {"at": 1}], status=3)
    assert google.table("t")["rows"] == [{"b": "QVA4UQ==", "at": None}]


DEFAULTED = [
    ID_TABLE[0],
    {"name": "tier", "type": "STRING", "defaultValueExpression": "'basic'"},
    {"name": "plain", "type": "STRING"},
    {"name": "size", "type": "FLOAT", "mode": "REQUIRED", "defaultValueExpression": "7"},
    {"name": "tags", "type": "STRING", "mode": "REPEATED", "defaultValueExpression": "['new']"},
]
DEFAULTS = {"tier": "basic", "plain": None, "size": 7, "tags": ["new"]}
# These leave out four sets of columns, which is as many load jobs as run without a pause.
MIXED = [
    {"id": "0"},
    {"id": "1", "tier": None},
    {"id": "2", "tier": "gold", "plain": "x"},
    {"id": "3", "tags": [], "size": 0},
    {"id": "4", "tier": None, "tags": ["old"], "size": 1},
    {"id": "5", "plain": None},
]


def rows_by_id(google):
    return sorted(google.table("t")["rows"], key=lambda row: int(row["id"]))


@pytest.mark.parametrize("schema", [None, DEFAULTED])
@pytest.mark.parametrize("method", METHODS)
def test_omitted_gives_the_default_and_null_gives_null(lariat, google, method, schema):
    address = f"{google.create_table('t', DEFAULTED)}?method={method}"
    arguments = ("--schema", lariat.write("s.json", json.dumps(schema))) if schema else ()
    done = write(lariat, address, [*MIXED, {"id": "6", "size": None}], *arguments, status=3)
    assert rows_by_id(google) == [DEFAULTS | record for record in MIXED]
    [error] = lariat.objects(done.stderr)
    assert "`size`" in error["message"]


@pytest.mark.parametrize("method", METHODS[:2])
def test_refused_rows_are_found_among_rows_that_differ_in_their_defaults(lariat, google, method):
    choose = random.Random(1).choice
    choices = {"tier": [None, "gold"], "tags": [[], ["old"]], "note": ["", "", "far too long"]}
    records = [
        {"id": str(at)} | {name: choose(among) for name, among in choices.items() if choose([0, 1])}
        for at in range(300)
    ]
    table = google.create_table("t", [*DEFAULTED, ID_TABLE[1]])
    write(lariat, f"{table}?method={method}", records, status=3)
    assert rows_by_id(google) == [
        DEFAULTS | {"note": None} | record for record in records if not record.get("note")
    ]


def test_a_load_from_a_queue_gives_defaults(lariat, google):
    queue, table = google.subscribe("q"), google.create_table("t", DEFAULTED)
    google.publish("q", map(json.dumps, MIXED))
    lariat("copy", queue, f"{table}?method=load", "--until-idle", 1)
    assert rows_by_id(google) == [DEFAULTS | record for record in MIXED]


def test_only_the_first_of_several_jobs_replaces_the_rows(lariat, google):
    table = google.create_table("t", DEFAULTED)
    write(lariat, table, [{"id": 9}])
    write(lariat, f"{table}?truncate=true", MIXED, "--allow-truncate")
    assert rows_by_id(google) == [DEFAULTS | record for record in MIXED]


def test_a_failed_job_says_what_earlier_ones_stored(lariat, google):
    google.faults(jobErrors=[None, "invalid"])
    done = write(lariat, f"{google.create_table('t', DEFAULTED)}?method=load", MIXED, status=4)
    assert f"earlier jobs have stored {google.table('t')['count']} of the rows" in done.err


def test_a_load_refuses_a_row_of_nothing_but_defaults(lariat, google):
    table = google.create_table("t", DEFAULTED[1:2])
    assert "every column" in write(lariat, f"{table}?method=load", [{}], status=3).err


def test_the_checks_at_the_start_let_a_default_stand_in(lariat, google):
    table = google.create_table("t", DEFAULTED)
    lariat("run", lariat.write("r", "keep :id"), "--from", "jsonl", "-o", table, stdin='{"id":1}')
    schema = lariat.write("s.json", json.dumps(DEFAULTED[:1]))
    write(lariat, table, [{"id": 2}], "--schema", schema)
    assert rows_by_id(google) == [DEFAULTS | {"id": "1"}, DEFAULTS | {"id": "2"}]


def test_an_avro_file_has_no_default_for_a_required_column(lariat):
    schema = lariat.write("s.json", json.dumps(DEFAULTED))
    assert "`size`" in write(lariat, "o.avro", [{"id": 1}], "--schema", schema, status=3).err
