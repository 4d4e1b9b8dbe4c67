"""What exports hold after years of editing: stale schemas, idle properties and old forms."""

import json

import pytest
from exports import EXPORT, export, json_sink, json_source, schema, stage, stored, wrangler

TIMESTAMP = {"type": "long", "logicalType": "timestamp-micros"}


def table(**properties):
    address = {"project": "shop", "dataset": "sales", "table": "days"}
    return stage("Table", "BigQueryTable", "batchsink", **address | properties)


def printed(lariat, *arguments):
    return lariat.objects(lariat("run", EXPORT, "-o", "-", *arguments).stdout)


@pytest.mark.parametrize("has_recipe", [False, True])
def test_a_table_takes_wider_numbers_than_its_stale_schema_says(lariat, has_recipe):
    rows = [{"units": 2**40, "rate": 0.1}, {"units": 3, "rate": None}]
    wide = schema(units="long", rate="double?")
    between = [wrangler("set-type :units long", schema=wide)] * has_recipe
    sink = table(schema=schema(units="int", rate="float?"))
    export(lariat, [json_source(lariat, "In", rows, wide), *between, sink])
    assert printed(lariat) == rows
    lariat("lint", EXPORT)


def test_a_widened_column_is_still_required(lariat):
    source = json_source(lariat, "In", [{"units": None}, {"units": 7}], schema(units="long?"))
    export(lariat, [source, table(schema=schema(units="int"))])
    assert printed(lariat, "--errors", "errors.jsonl") == [{"units": 7}]
    assert "`units`" in (lariat.folder / "errors.jsonl").read_text()


def test_a_long_column_takes_a_timestamp_as_microseconds(lariat):
    rows = [{"till": 1, "at": f"1970-01-01T00:00:0{second}Z"} for second in (2, 5)]
    source = json_source(lariat, "In", rows, schema(till="int", at=TIMESTAMP))
    totals = {"groupByFields": "till", "aggregates": "at:Max(at)"}
    latest = stage("Latest", "GroupByAggregate", "batchaggregator", **totals)
    counted = table(schema=schema(till="int", at="long?"))
    export(lariat, [source, latest, counted], [latest, json_sink()])
    lariat("run", EXPORT, "-o", "Table=table.jsonl")
    assert json.loads((lariat.folder / "table.jsonl").read_text()) == {"till": 1, "at": 5_000_000}
    assert stored(lariat) == [rows[1]]


def test_a_schema_without_fields_drops_no_column(lariat):
    source = json_source(lariat, "In", [{"town": " Bath "}], schema())
    recipe = wrangler("trim :town", schema=schema()) | {"outputSchema": schema()}
    export(lariat, [source, recipe, table(schema=schema())])
    assert printed(lariat) == [{"town": "Bath"}]
    checked = lariat("lint", EXPORT)
    assert "dropped" not in checked.out + checked.err


def test_properties_that_data_fusion_never_reads_are_accepted(lariat):
    sink = table(writeDisposition="WRITE_APPEND", schemaUpdateBehavior="ALLOW_FIELD_ADDITION")
    export(lariat, [json_source(lariat, "In", []), wrangler("trim :a", workspace="7"), sink])
    assert lariat("compile", EXPORT, "-o", "p.lbc").err == ""


def test_words_after_an_encoding_only_describe_it(lariat):
    (lariat.folder / "towns.txt").write_bytes("Málaga\n".encode("cp1252"))
    settings = {"fileEncoding": "Windows-1252 (Western)", "schema": schema(body="string")}
    export(lariat, [stage("In", "File", "batchsource", path="towns.txt", **settings), json_sink()])
    assert printed(lariat) == [{"body": "Málaga"}]


@pytest.mark.parametrize(
    ("kind", "remedy"), [("action", "skips its actions"), ("alertpublisher", "with no sink's name")]
)
def test_a_stage_that_gets_no_rows_is_refused_with_a_remedy_that_works(lariat, kind, remedy):
    source, sink = json_source(lariat, "In", [{"id": 1}]), json_sink()
    lacking = stage("Tell", "Pager", kind)
    export(lariat, [source, sink], [sink if kind == "action" else source, lacking])
    assert remedy in lariat("compile", EXPORT, status=1).err
    assert printed(lariat) == [{"id": 1}]


def test_the_form_without_stages_is_named(lariat):
    lariat.write(EXPORT, json.dumps({"config": {"source": {"name": "In"}, "sinks": []}}))
    assert "as in CDAP 3" in lariat("compile", EXPORT, status=1).err
