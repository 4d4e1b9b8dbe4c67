"""The Kafka plugins, on librdkafka's mock cluster."""

import json
import time

import pytest
from exports import EXPORT, export, json_sink, json_source, schema, stage, wrangler
from kafka_cluster import BRISK, mock_cluster
from kafka_wire import Message

DATE = {"type": "int", "logicalType": "date"}
PLACED = {
    "schema": schema(p="int", text="string", o="long"),
    "partitionField": "p",
    "offsetField": "o",
    "format": "text",
}


@pytest.fixture
def kafka(lariat, monkeypatch):
    for setting in BRISK.split("&"):
        key, value = setting.split("=")
        monkeypatch.setenv("LARIAT_KAFKA_" + key.upper().replace(".", "_"), value)
    with mock_cluster(lariat) as cluster:
        yield cluster


def batch(brokers, **properties):
    return stage("In", "Kafka", "batchsource", kafkaBrokers=brokers, topic="in", **properties)


def stream(brokers, **properties):
    return stage("In", "Kafka", "streamingsource", brokers=brokers, topic="in", **properties)


def read(lariat, first, *arguments):
    export(lariat, [first, json_sink()])
    return lariat.objects(lariat("run", EXPORT, *arguments, "-o", "-").stdout)


def fill(kafka):
    for partition in (0, 1, 3):
        kafka.produce("in", [Message(b"m%d" % at) for at in range(3)], partition)


def places(rows):
    assert all(row["text"] == f"m{row['o']}" for row in rows)
    return " ".join(f"{row['p']}:{row['o']}" for row in rows)


def test_a_batch_source_reads_its_ranges_and_ends(lariat, kafka):
    fill(kafka)
    for properties, wanted in [
        ({}, "0:0 0:1 0:2 1:0 1:1 1:2 3:0 3:1 3:2"),
        ({"partitions": "3, 2"}, "3:0 3:1 3:2"),
        ({"initialPartitionOffsets": "0:2,1:-1", "maxNumberRecords": "2"}, "0:2 3:0 3:1"),
    ]:
        assert places(read(lariat, batch(kafka.brokers, **PLACED, **properties))) == wanted
    for properties, reason in [
        ({"partitions": "9"}, "no partition 9"),
        ({"initialPartitionOffsets": "0:4"}, "cannot start at offset 4"),
    ]:
        export(lariat, [batch(kafka.brokers, **PLACED, **properties), json_sink()])
        assert reason in lariat("run", EXPORT, status=4).err


def test_a_batch_source_does_not_read_what_comes_after_its_start(lariat, kafka):
    fill(kafka)
    back = stage("Out", "Kafka", "batchsink", brokers=kafka.brokers, topic="in", format="JSON")
    export(lariat, [batch(kafka.brokers, **PLACED), back])
    lariat("run", EXPORT)
    assert len(kafka.messages("in")) == 18


def test_a_streaming_source_starts_where_told_and_then_where_it_stopped(lariat, kafka):
    fill(kafka)
    options = {"partitions": "0,1", "initialPartitionOffsets": "1:2", "defaultInitialOffset": "-2"}
    first = stream(kafka.brokers, **PLACED, **options)
    rows = read(lariat, first, "--until-idle", 0.1)
    assert sorted(places(rows).split()) == ["0:0", "0:1", "0:2", "1:2"]
    kafka.produce("in", [Message(b"m3")], 1)
    assert places(read(lariat, first, "--until-idle", 0.1)) == "1:3"
    assert kafka.ask("committed", "in", "0-2--in")[0] == 7


def test_the_key_and_the_time_are_fields(lariat, kafka):
    kafka.produce("in", [Message(b"\xff", b"\xfe"), Message(b"unkeyed")])
    options = {"keyField": "key", "timeField": "at", "initialOffset": "Start from beginning"}
    fields = schema(at="long", key="bytes?", message="bytes")
    export(lariat, [stream(kafka.brokers, schema=fields, **options), json_sink()])
    named = json.loads((lariat.folder / EXPORT).read_text()) | {"name": "daily"}
    lariat("compile", lariat.write(EXPORT, json.dumps(named)), "-o", "p.lbc")
    before = int(time.time()) * 1000
    rows = lariat.objects(lariat("run", "p.lbc", "-o", "-", "--until-idle", 0.1).stdout)
    assert [(row["key"], row["message"]) for row in rows] == [
        ("/g==", "/w=="),
        (None, "dW5rZXllZA=="),
    ]
    assert all(before <= row["at"] <= time.time() * 1000 for row in rows)
    assert kafka.ask("committed", "in", "5-2-daily-in")[0] == 2


@pytest.mark.parametrize(
    ("format_", "good", "bad"),
    [
        ("csv", b'"a,b",1970-01-03', b"a,1970-01-03\nb,1970-01-04"),
        ("tsv", b"a,b\t1970-01-03", b"a\tnever"),
        ("json", b'{"d":2,"s":"a,b"}', b"\xff"),
        ("avro", b"\x06a,b\x04", b"\x06a,b\x04\x00"),
    ],
)
def test_a_format_fills_the_other_fields(lariat, kafka, format_, good, bad):
    kafka.produce("in", [Message(bad), Message(good)])
    fields = schema(s="string", o="long", d=DATE)
    first = batch(kafka.brokers, format=format_, schema=fields, offsetField="o")
    rows = read(lariat, first, "--errors", "bad.jsonl")
    assert [list(row.items()) for row in rows] == [[("s", "a,b"), ("o", 1), ("d", "1970-01-03")]]
    assert len(lariat.objects((lariat.folder / "bad.jsonl").read_bytes())) == 1


def test_lines_stand_in_for_messages(lariat):
    rows = read(lariat, stream("${brokers}", **PLACED), lariat.write("in.jsonl", "{}\n"))
    assert rows == [{"p": 0, "text": "{}", "o": 0}]


@pytest.mark.parametrize(
    ("format_", "value"), [("JSON", b'{"k":"a","d":2,"n":null}'), ("CSV", b"a,2,")]
)
def test_the_sink_writes_keys_and_stored_values(lariat, kafka, format_, value):
    rows = [{"k": "a", "d": "1970-01-03"}, {"d": "1970-01-04"}]
    first = json_source(lariat, "In", rows, schema(k="string?", d=DATE, n="int?"))
    options = {"compressionType": "gzip", "kafkaProperties": "acks:1, linger.ms:5", "async": "TRUE"}
    last = stage("Out", "Kafka", "batchsink", brokers=kafka.brokers, topic="out", **options)
    last["plugin"]["properties"] |= {"key": "k", "format": format_}
    export(lariat, [first, last])
    assert "key `k` is null" in lariat("run", EXPORT, status=3).err
    assert [(each.key, each.value) for each in kafka.messages("out")] == [(b"a", value)]
    assert lariat.objects(lariat("run", EXPORT, "-o", "-").stdout)[0]["d"] == "1970-01-03"


@pytest.mark.parametrize(
    ("properties", "named"),
    [
        ({"format": "grok"}, "grok"),
        ({"offsetDir": "/offsets"}, "offsetDir"),
        ({"principal": "me@REALM"}, "principal"),
        ({"kafkaProperties": "ssl.truststore.password:hunter2"}, "ssl.truststore.password"),
        (
            {"kafkaProperties": "sasl.jaas.config:Module required token=hunter2;"},
            "sasl.jaas.config",
        ),
        ({"kafkaProperties": "client.id:a,hunter2"}, "item 2"),
        ({"keyField": "text"}, "keyField"),
        ({"offsetField": ""}, "exactly one field"),
        ({"initialPartitionOffsets": "0"}, "PARTITION:OFFSET"),
        ({"topic": "in?config=x"}, "topic"),
    ],
)
def test_a_source_that_cannot_be_run_is_refused_by_name(lariat, nowhere, properties, named):
    first = batch(nowhere, **PLACED)
    first["plugin"]["properties"] |= properties
    export(lariat, [first, wrangler("trim :text"), json_sink()])
    message = lariat("run", EXPORT, status=1).err
    assert named in message
    assert "hunter2" not in message


def test_a_jaas_entry_gives_the_login(lariat, kafka):
    login = "sasl.jaas.config:a.PlainLoginModule required username='me' password=\"p:&w\";"
    kafka.produce("in", [Message(b"m0")])
    assert places(read(lariat, batch(kafka.brokers, **PLACED, kafkaProperties=login))) == "0:0"
