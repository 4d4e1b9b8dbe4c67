"""The plugins of an export that change fields, change the number of rows, or choose a port."""

import base64
import hashlib
import uuid

import pytest
from exports import (
    EXPORT,
    export,
    json_sink,
    json_source,
    port,
    record,
    refusal,
    run_stage,
    schema,
    stage,
    stored,
)
from transform_checks import collected, failure, warnings

TEXT = schema(s="string?")
PAIR = schema(n="long", s="string?")


def texts(*values):
    return [{"s": value} for value in values]


def split(lariat, splitter, rows, row_schema, ports):
    """Gives the rows of each port."""
    source = json_source(lariat, "In", rows, row_schema)
    export(lariat, [source, splitter], *([port(splitter, each), json_sink(each)] for each in ports))
    lariat("run", EXPORT)
    return {each: stored(lariat, each) for each in ports}


@pytest.mark.parametrize("row_schema", [TEXT, None])
def test_null_splitter(lariat, row_schema):
    splitter = stage("T", "NullFieldSplitter", "splittertransform", field="s")
    assert split(lariat, splitter, texts("", None, "x"), row_schema, ["null", "nonnull"]) == {
        "null": texts(None),
        "nonnull": texts("", "x"),
    }


def test_union_splitter_tells_branches_apart(lariat):
    union = ["null", "string", "int", record("cat", lives="int"), record("dog", tricks="int")]
    values = {"dog": {"tricks": 2}, "cat": {"lives": 9}, "int": 3, "string": "3", "null": None}
    splitter = stage("T", "UnionSplitter", "splittertransform", unionField="s")
    got = split(lariat, splitter, texts(*values.values()), schema(s=union), values)
    assert got == {name: texts(value) for name, value in values.items()}


@pytest.mark.parametrize(("modifies", "status"), [("true", 0), ("false", 1)])
def test_a_port_has_its_own_schema(lariat, modifies, status):
    splitter = stage(
        "T", "UnionSplitter", "splittertransform", unionField="s", modifySchema=modifies
    )
    source = json_source(lariat, "In", [], schema(s=["long", "string"]))
    hasher = stage("H", "Hasher", hash="MD5", fields="s")
    export(lariat, [source, splitter], [port(splitter, "string"), hasher, json_sink()])
    said = lariat("compile", EXPORT, status=status).err
    assert ("has the type union" in said) == bool(status)


@pytest.mark.parametrize("name", ["md5", "SHA1", "sha256", "SHA384", "SHA512"])
def test_hasher_hashes_a_nullable_string_once(lariat, name):
    hasher = stage("T", "Hasher", hash=name, fields="s,s")
    rows, _ = run_stage(lariat, hasher, texts("grüß", None), TEXT)
    assert rows == texts(hashlib.new(name, "grüß".encode()).hexdigest(), None)


def test_md2_gives_the_digests_of_its_rfc(lariat):
    digests = {
        "": "8350e5a3e24c153df2275c9f80692773",
        "abc": "da853b0d3f88d99b30283a69e6ded6bb",
        "1234567890" * 8: "d5976f79d83d3a0dc9806c3c66f3efd8",
    }
    rows, _ = run_stage(lariat, stage("T", "Hasher", hash="MD2", fields="s"), texts(*digests))
    assert rows == texts(*digests.values())


@pytest.mark.parametrize(
    ("kind", "encode"),
    [
        ("base64", base64.b64encode),
        ("STRING_BASE32", base64.b32encode),
        ("Hex", lambda data: data.hex().encode()),
        ("NONE", bytes),
    ],
)
def test_decoder_undoes_encoder(lariat, kind, encode):
    given = texts("süß" * 40, "", None)
    encoded, _ = run_stage(lariat, stage("T", "Encoder", encode=f"s:{kind}", schema=TEXT), given)
    assert encoded == texts(encode(given[0]["s"].encode()).decode(), "", None)
    decoder = stage("T", "Decoder", decode=f"s:{kind}", schema=TEXT)
    assert run_stage(lariat, decoder, encoded, TEXT) == (given, [])


def test_decoder_and_bytes(lariat):
    def decoder(output):
        return stage("T", "Decoder", decode="s:HEX", schema=output)

    assert run_stage(lariat, decoder(schema(s="bytes")), texts("ff"), TEXT) == (texts("/w=="), [])
    assert "not UTF-8" in failure(lariat, decoder(TEXT), texts("ff"), TEXT)
    assert "hexadecimal" in failure(lariat, decoder(TEXT), texts("f"), TEXT)


def test_add_field_gives_each_row_its_own_uuid(lariat):
    adder = stage("T", "AddField", fieldName="S", asUUID="true")
    rows, _ = run_stage(lariat, adder, texts("a", "b"), TEXT)
    assert [(row["s"], uuid.UUID(row["S"]).version) for row in rows] == [("a", 4), ("b", 4)]
    assert rows[0]["S"] != rows[1]["S"]


def adder_of(pairs):
    return stage("T", "MultiFieldAdder", fieldValue=pairs)


def test_multi_field_adder(lariat):
    adder = adder_of("z:1,when:10:30,cost:$5,empty:, b:2 ")
    (row,), _ = run_stage(lariat, adder, texts("x"), TEXT)
    assert list(row.items()) == [("s", "x"), (" b", "2 "), ("cost", None), ("z", "1")]
    errors = [{"s": "x", "code": 400}]
    assert collected(lariat, adder_of("s:1"), texts("x"), TEXT) == ([], errors)


def dates(output, **properties):
    return stage(
        "T", "DateTransform", sourceFields="s", targetFields="t", schema=output, **properties
    )


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("EEEEE d MMMMM yy G", "Sunday 9 September 01 AD"),
        ("h:mm:ss.S aa ZZZZ X z", "1:46:40.7 AM +0000 Z UTC"),
        ("u F [D] 'o''clock' SSSS", "7 2 [252] o'clock 0007"),
    ],
)
def test_date_patterns(lariat, pattern, expected):
    subject = dates(schema(t="string"), targetFormat=pattern)
    rows, _ = run_stage(lariat, subject, texts(1_000_000_000_007), schema(s="long"))
    assert rows == [{"t": expected}]


def test_dates_from_seconds_to_a_number(lariat):
    subject = dates(schema(t="int?"), targetFormat="yyyyMMdd", secondsOrMilliseconds="Seconds")
    rows, _ = run_stage(lariat, subject, texts(-1, None), schema(s="long?"))
    assert rows == [{"t": 19691231}, {"t": None}]
    assert "years" in failure(lariat, subject, texts(2**63 - 1), schema(s="long"))


def test_a_missing_date_is_an_error(lariat):
    subject = dates(schema(t="string"), sourceFormat="yyyy-MM", targetFormat="MM/yyyy")
    rows, errors = collected(lariat, subject, texts("2030-13 or so", ""), TEXT)
    assert (rows, errors) == ([{"t": "01/2031"}], [{"s": "", "code": 31}])


@pytest.mark.parametrize(
    ("defaults", "expected"),
    [("", ["Norway", None, None, "", None]), ("s:n/a", ["Norway", *["n/a"] * 4])],
)
def test_value_mapper(lariat, defaults, expected):
    lariat.write("lands.csv", "code,name\nNO,Norway\nXX,\n")
    mapper = stage("T", "ValueMapper", mapping="s:lands:land", defaults=defaults)
    given = [{"s": code, "n": 1} for code in ("NO", "XX", "no", "", None)]
    fields = schema(s="string?", n="long")
    rows, _ = run_stage(lariat, mapper, given, fields, "--resource", "lands=lands.csv")
    assert [list(row.items()) for row in rows] == [[("land", each), ("n", 1)] for each in expected]


def test_value_mapper_needs_its_table_only_to_run(lariat):
    mapper = stage("T", "ValueMapper", mapping="s:lands:s")
    export(lariat, [json_source(lariat, "In", texts("a"), TEXT), mapper, json_sink()])
    lariat("compile", EXPORT, "-o", "p.lbc")
    assert "--resource lands=FILE" in lariat("run", "p.lbc", status=1).err
    lariat("run", "p.lbc", "--resource", "lands=" + lariat.write("t.csv", "k,v\na,b\n").name)
    assert stored(lariat) == texts("b")


def splitter_by(delimiter, output=PAIR):
    names = {"fieldToSplit": "s", "outputField": "s"}
    return stage("T", "RecordSplitter", delimiter=delimiter, schema=output, **names)


def test_record_splitter_rejects_what_gives_no_row(lariat):
    given = [{"n": n, "s": s} for n, s in enumerate([" a  b", None, "  "])]
    rows, errors = run_stage(lariat, splitter_by(" "), given, PAIR)
    assert rows == [{"n": 0, "s": piece} for piece in ("", "a", "", "b")]
    assert ["gives no row" in error["message"] for error in errors] == [True, True]


def test_record_splitter_with_many_pieces(lariat):
    pieces = [str(n) for n in range(40_000)]
    rows, _ = run_stage(lariat, splitter_by(","), [{"n": 1, "s": ",".join(pieces)}], PAIR)
    assert rows == [{"n": 1, "s": piece} for piece in pieces]


def normalizer(mapped, normalized):
    output = schema(who="string", key="string", value="string")
    lists = {"fieldMapping": mapped, "fieldNormalizing": normalized}
    return stage("T", "Normalize", outputSchema=output, **lists)


def test_normalize_keeps_a_mapped_null(lariat):
    given = [{"s": None, "a": 1, "b": 2}, {"s": "x", "a": None, "b": None}]
    subject = normalizer("s:who", "b:key:value,a:key:value")
    rows, errors = run_stage(lariat, subject, given, schema(s="string?", a="int?", b="int?"))
    assert [tuple(row.values()) for row in rows] == [(None, "b", "2"), (None, "a", "1")]
    assert len(errors) == 1


def test_clones_are_changed_apart(lariat):
    chain = [
        json_source(lariat, "In", texts("a"), TEXT),
        stage("Clone", "CloneRecord", copies="3"),
        stage("Hash", "Hasher", hash="MD5", fields="s"),
        json_sink(),
    ]
    export(lariat, chain)
    lariat("run", EXPORT)
    assert stored(lariat) == texts(hashlib.md5(b"a").hexdigest()) * 3


@pytest.mark.parametrize(
    ("subject", "advice"),
    [
        (stage("T", "Hasher", hash="MD5", fields="S"), "nothing is hashed"),
        (stage("T", "Hasher", hash="MD5", fields="s"), "leaves it in clear"),
        (stage("T", "Encoder", encode="x:HEX", schema=TEXT), "does nothing"),
        (adder_of("at:10:30"), "adds no field"),
        (adder_of("cost:$5"), "is null"),
        (splitter_by("|"), "regular expression"),
    ],
)
def test_warnings(lariat, subject, advice):
    assert advice in warnings(lariat, subject, PAIR)


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (stage("T", "Hasher", hash="MD5", fields="n"), "has the type long, and must be string"),
        (stage("T", "Hasher", hash="CRC", fields="s"), "SHA512"),
        (stage("T", "Encoder", encode="s:ROT13", schema=TEXT), "ROT13"),
        (stage("T", "Encoder", encode="s:HEX,s:HEX", schema=TEXT), "twice"),
        (stage("T", "AddField", fieldName="x"), "exactly one"),
        (stage("T", "AddField", fieldName="x", fieldValue="1", asUUID="true"), "exactly one"),
        (stage("T", "AddField", fieldName="s", fieldValue="1"), "already has `s`"),
        (adder_of("a:1,a:2"), "twice"),
        (dates(schema(t="string"), targetFormat="yyyy"), "needs `sourceFormat`"),
        (dates(TEXT, sourceFormat="y", targetFormat="y"), "no field `t`"),
        (dates(TEXT, sourceFormat="y", targetFormat="yyyyTHH"), "`T` is not a field"),
        (stage("T", "ValueMapper", mapping="s:t:n"), "`n`"),
        (stage("T", "ValueMapper", mapping="s:t"), "source:table:target"),
        (splitter_by("("), "("),
        (normalizer("s:who", "s:key:value"), "both mapped and normalized"),
        (normalizer("", "s:key:value,n:value:key"), "same two"),
        (stage("T", "CloneRecord", copies="0"), "from 1"),
        (stage("T", "NullFieldSplitter", "splittertransform", field="x"), "`x`"),
        (stage("T", "UnionSplitter", "splittertransform", unionField="n"), "not a union"),
    ],
)
def test_refusals(lariat, subject, cause):
    assert cause in refusal(lariat, subject, PAIR).splitlines()[0]
