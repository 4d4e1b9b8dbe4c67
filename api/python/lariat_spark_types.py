"""Spark's types as the Avro schemas that lariat reads and writes, and back."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from typing import Any

import lariat
from pyspark.sql import types

_AVRO_TYPES: dict[types.DataType, object] = {
    types.BinaryType(): "bytes",
    types.BooleanType(): "boolean",
    types.DateType(): {"type": "int", "logicalType": "date"},
    types.DoubleType(): "double",
    types.FloatType(): "float",
    types.IntegerType(): "int",
    types.LongType(): "long",
    types.StringType(): "string",
    types.TimestampNTZType(): {"type": "long", "logicalType": "local-timestamp-micros"},
    types.TimestampType(): {"type": "long", "logicalType": "timestamp-micros"},
}


# The other types that an export may have. Spark takes a time of day as text.
_OTHER_AVRO_TYPES = {
    "local-timestamp-millis": types.TimestampNTZType(),
    "datetime": types.TimestampNTZType(),
    "timestamp-millis": types.TimestampType(),
    "time-millis": types.StringType(),
    "time-micros": types.StringType(),
    "enum": types.StringType(),
    "null": types.StringType(),
}


def struct_of(schema: str | types.StructType) -> types.StructType:
    struct = types.DataType.fromDDL(schema) if isinstance(schema, str) else schema
    if not isinstance(struct, types.StructType):
        raise lariat.Error(f"a schema lists columns, as `name string` does, not `{schema}`")
    return struct


def to_avro(schema: types.StructType) -> str:
    return json.dumps(_avro_type(schema, False, itertools.count()))


def _avro_type(kind: types.DataType, is_nullable: bool, numbers: Iterator[int]) -> object:
    """Avro wants every record named, and `numbers` keeps the names apart."""
    if is_nullable:
        return ["null", _avro_type(kind, False, numbers)]
    if isinstance(kind, types.StructType):
        fields = [
            {"name": field.name, "type": _avro_type(field.dataType, field.nullable, numbers)}
            for field in kind.fields
        ]
        return {"type": "record", "name": f"record{next(numbers)}", "fields": fields}
    if isinstance(kind, types.ArrayType):
        return {"type": "array", "items": _avro_type(kind.elementType, kind.containsNull, numbers)}
    if isinstance(kind, types.MapType) and kind.keyType == types.StringType():
        values = _avro_type(kind.valueType, kind.valueContainsNull, numbers)
        return {"type": "map", "values": values}
    if isinstance(kind, types.DecimalType):
        size = {"precision": kind.precision, "scale": kind.scale}
        return {"type": "bytes", "logicalType": "decimal", **size}
    if kind not in _AVRO_TYPES:
        raise lariat.Error(f"lariat cannot fill a column of type {kind.simpleString()}")
    return _AVRO_TYPES[kind]


def _name_of(avro: Any) -> str:
    return str(avro.get("logicalType", avro["type"]) if isinstance(avro, dict) else avro)


def from_avro(avro: Any, named: dict[str, types.DataType]) -> types.DataType:
    """Everything is nullable. `named` gathers the types that later fields may refer to."""
    if isinstance(avro, list):
        branches = [each for each in avro if each != "null"] or ["null"]
        if len(branches) > 1:
            raise lariat.Error("Spark has no type for a union")
        return from_avro(branches[0], named)
    name = _name_of(avro)
    plain = {_name_of(each): kind for kind, each in _AVRO_TYPES.items()} | _OTHER_AVRO_TYPES
    if name == "record":
        fields = [
            types.StructField(each["name"], from_avro(each["type"], named))
            for each in avro["fields"]
        ]
        found: types.DataType | None = types.StructType(fields)
    elif name == "array":
        found = types.ArrayType(from_avro(avro["items"], named))
    elif name == "map":
        found = types.MapType(types.StringType(), from_avro(avro["values"], named))
    elif name == "decimal":
        found = types.DecimalType(avro["precision"], avro.get("scale", 0))
    else:
        found = plain.get(name, named.get(name))
    if found is None:
        raise lariat.Error(f"Spark has no type for `{name}`")
    if isinstance(avro, dict) and "name" in avro:
        named[avro["name"]] = found
    return found
