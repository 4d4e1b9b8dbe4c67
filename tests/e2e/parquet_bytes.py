"""Parquet files made byte by byte, in forms that today's libraries will not write."""

import struct

INT32, INT64, BYTES = 1, 2, 6
REQUIRED, OPTIONAL, REPEATED = range(3)
UTF8, MAP, MAP_KEY_VALUE, LIST, ENUM, DECIMAL, DATE, TIME_MILLIS, _, TIMESTAMP_MILLIS = range(10)
PLAIN, RLE = 0, 3


class Long(int):
    """An i64 of Thrift, whose other integers here are i32."""


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def thrift(value):
    """Gives the compact type and the bytes. A struct is a dictionary by the ids of its fields."""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, varint(value << 1 ^ value >> 63)
    if isinstance(value, str):
        return 8, varint(len(value.encode())) + value.encode()
    if isinstance(value, list):
        kinds, items = zip(*map(thrift, value), strict=True)
        return 9, bytes([0xF0 | kinds[0]]) + varint(len(items)) + b"".join(items)
    fields = [(key, *thrift(each)) for key, each in value.items() if each is not None]
    return 12, b"".join(
        bytes([kind]) + varint(2 * key) + body for key, kind, body in fields
    ) + b"\0"


def leaf(name, repetition, physical, converted=None):
    return [{1: physical, 3: repetition, 4: name, 6: converted}]


def group(name, repetition, *children, converted=None):
    return sum(children, [{3: repetition, 4: name, 5: len(children), 6: converted}])


def runs(levels):
    """Each is a level, or a level and how many times it comes."""
    return [each if isinstance(each, tuple) else (each, 1) for each in levels]


def page(values, definitions=(), repetitions=()):
    """The values are all 32-bit integers or all bytes. Gives their count, and the page."""
    body = b""
    for levels in filter(None, (repetitions, definitions)):
        coded = b"".join(varint(2 * count) + bytes([level]) for level, count in runs(levels))
        body += struct.pack("<I", len(coded)) + coded
    for value in values:
        is_bytes = isinstance(value, bytes)
        body += struct.pack("<i", len(value)) + value if is_bytes else struct.pack("<i", value)
    count = sum(count for _, count in runs(definitions)) or len(values)
    header = {1: 0, 2: len(body), 3: len(body), 5: {1: count, 2: PLAIN, 3: RLE, 4: RLE}}
    return count, thrift(header)[1] + body


def parquet(columns, pages, rows, codec=0):
    """A file of one row group, with a page for each leaf."""
    schema = group("root", REQUIRED, *columns)
    data, chunks = b"PAR1", []
    for element, (count, content) in zip([e for e in schema if 1 in e], pages, strict=True):
        size, start = Long(len(content)), Long(len(data))
        column = {1: element[1], 2: [PLAIN], 3: [element[4]], 4: codec, 5: Long(count)}
        chunks.append({2: start, 3: column | {6: size, 7: size, 9: start}})
        data += content
    groups = [{1: chunks, 2: Long(len(data)), 3: Long(rows)}]
    footer = thrift({1: 1, 2: schema, 3: Long(rows), 4: groups})[1]
    return data + footer + struct.pack("<I", len(footer)) + b"PAR1"
