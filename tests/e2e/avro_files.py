"""Avro data and container files, made piece by piece so that they can be made wrong."""

import io
import json

import avro.io
import avro.schema

MARKER = b"0123456789abcdef"


def record_of(name="R", **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def encode(schema, *data):
    out = io.BytesIO()
    writer = avro.io.DatumWriter(avro.schema.parse(json.dumps(schema)))
    for datum in data:
        writer.write(datum, avro.io.BinaryEncoder(out))
    return out.getvalue()


def header(schema, codec="null"):
    metadata = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    return b"Obj\1" + encode({"type": "map", "values": "bytes"}, metadata) + MARKER


def block(count, data):
    return encode("long", count) + encode("bytes", data) + MARKER


def container(schema, count, data, codec="null"):
    return header(schema, codec) + block(count, data)
