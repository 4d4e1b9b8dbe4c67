"""The plugins of an export that parse and format CSV, JSON, XML and logs."""

import csv
import io
import json
import random

import pytest
from exports import record, refusal, run_stage, schema, stage
from transform_checks import collected, failure, warnings

BODY = schema(body="string?")
DATE = {"type": "int", "logicalType": "date"}
STAMP = {"type": "long", "logicalType": "timestamp-micros"}
CLOCK = {"type": "int", "logicalType": "time-millis"}
LOCAL = {"type": "string", "logicalType": "datetime"}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}


def bodies(*texts):
    return [{"body": text} for text in texts]


def csv_parser(output, **properties):
    return stage("T", "CSVParser", field="body", schema=output, **properties)


@pytest.mark.parametrize(
    ("properties", "text", "expected"),
    [
        ({}, ' a,"b,""c""" \r\n\n"x\ny",\n', [[" a", 'b,"c"'], ["x\ny", ""]]),
        ({"format": "tdf"}, ' a \t "b "\n\n\tc', [["a", "b "], ["", "c"]]),
        ({"format": "MYSQL"}, '"a\\\tb\t c\\n\\q\\\\', [['"a\tb', " c\n\\q\\"]]),
        ({"format": "Pipe Delimited"}, "a\\|b | c |d", [["a|b", "c"]]),
        ({"format": "Custom", "delimiter": "§"}, "é\\§ §¢", [["é§", "¢"]]),
    ],
)
def test_csv_dialects(lariat, properties, text, expected):
    parser = csv_parser(schema(a="string", b="string"), **properties)
    rows, errors = run_stage(lariat, parser, bodies(text), BODY)
    assert ([list(row.values()) for row in rows], errors) == (expected, [])


@pytest.mark.parametrize(("dialect", "expected"), [("DEFAULT", "ab"), ("EXCEL", ["a", "", "b"])])
def test_csv_blank_lines(lariat, dialect, expected):
    parser = csv_parser(schema(a="string"), format=dialect)
    rows, errors = run_stage(lariat, parser, bodies("a\n\nb\n", ""), BODY)
    assert ([row["a"] for row in rows], errors) == (list(expected), [])


def test_csv_converts_columns(lariat):
    output = schema(t="boolean", n="long", x="float", d=DATE, at=STAMP, m=MONEY, b="bytes")
    text = "TRUE,+7, 1.5f ,2,1500000,3.5,h\\x69"
    (row,), _ = run_stage(lariat, csv_parser(output), bodies(text), BODY)
    assert row == {
        "t": True,
        "n": 7,
        "x": 1.5,
        "d": "1970-01-03",
        "at": "1970-01-01T00:00:01.5Z",
        "m": 3.5,
        "b": "aGk=",
    }


def test_csv_copies_a_null_namesake_without_shifting(lariat):
    parser = csv_parser(schema(tag="string?", a="string", TAG="string"))
    given = schema(tag="string?", body="string")
    rows, _ = run_stage(lariat, parser, [{"tag": None, "body": "x,y"}], given)
    assert rows == [{"tag": None, "a": "x", "TAG": "y"}]


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("int", " 1", "` 1` cannot be converted to `int`"),
        ("int", "2147483648", "cannot be converted to `int`"),
        ("int", ",", "its column is empty"),
        ("int", None, "field `a`"),
        (DATE, "2030-01-01", "stored number"),
    ],
)
def test_csv_value_fails(lariat, kind, text, cause):
    assert cause in failure(lariat, csv_parser(schema(a=kind)), bodies(text), BODY)


def test_a_failure_rejects_all_of_its_text_and_nothing_else(lariat):
    given = bodies("1\n2\nthree", "4")
    parser = csv_parser(schema(n="int"))
    rows, errors = run_stage(lariat, parser, given, BODY, "--on-error", "reject")
    assert (rows, len(errors)) == ([{"n": 4}], 1)


def test_broken_quoting_is_an_error(lariat):
    given = bodies('a\n"open', '"shut"up', "fine")
    rows, errors = collected(lariat, csv_parser(schema(a="string")), given, BODY)
    assert rows == [{"a": "fine"}]
    assert errors == [each | {"code": 31} for each in given[:2]]


def test_csv_agrees_with_python_and_reads_its_own_lines(lariat):
    chance = random.Random(5)
    given = [
        {name: "".join(chance.choices('ab ,"\r\n\t\\é#', k=chance.randrange(5))) for name in "xyz"}
        for _ in range(200)
    ]
    fields = schema(x="string", y="string", z="string")
    for dialect in ("MYSQL", "RFC4180"):
        formatter = stage("T", "CSVFormatter", format=dialect, schema=BODY)
        lines, _ = run_stage(lariat, formatter, given, fields)
        assert run_stage(lariat, csv_parser(fields, format=dialect), lines, BODY) == (given, [])
    text = io.StringIO("".join(line["body"] for line in lines), newline="")
    assert list(csv.DictReader(text, "xyz")) == given


def test_csv_formatter_writes_what_is_stored(lariat):
    formatter = stage("T", "CSVFormatter", format="DELIMITED", delimiter="CTRL-A", schema=BODY)
    fields = schema(a="string?", d=DATE, m=MONEY, f="float", s="string")
    given = {"a": None, "d": "1970-01-05", "m": 1.5, "f": 0.1, "s": "#1"}
    rows, _ = run_stage(lariat, formatter, [given], fields)
    assert rows == bodies('""\x014\x011.50\x010.1\x01"#1"\r\n')


def json_parser(output, **properties):
    return stage("T", "JSONParser", field="body", schema=output, **properties)


def test_stored_json_goes_out_and_comes_back(lariat):
    fields = schema(
        at=STAMP,
        clock=CLOCK,
        local=LOCAL,
        money=MONEY,
        ratio="float",
        either=["long", "string"],
        inner=record("inner", days={"type": "array", "items": [DATE, "null"]}),
        counts={"type": "map", "keys": "string", "values": "int"},
    )
    given = {
        "at": "1969-12-31T23:59:59Z",
        "clock": "00:00:02",
        "local": "2030-02-03T04:05:06",
        "money": -1.29,
        "ratio": 0.1,
        "either": "7",
        "inner": {"days": ["1970-01-02", None]},
        "counts": {"k": 1},
    }
    lines, _ = run_stage(lariat, stage("T", "JSONFormatter", schema=BODY), [given], fields)
    assert lines == bodies(
        '{"at":-1000000,"clock":2000,"local":"2030-02-03T04:05:06","money":[-1,127],'
        '"ratio":0.10000000149011612,"either":"7","inner":{"days":[1,null]},"counts":{"k":1}}'
    )
    assert run_stage(lariat, json_parser(fields), lines, BODY) == ([given], [])


def test_json_formatter_needs_no_input_schema_and_may_give_bytes(lariat):
    formatter = stage("T", "JSONFormatter", schema=schema(body="bytes"))
    assert run_stage(lariat, formatter, [{"a": [1]}]) == (bodies("eyJhIjpbMV19"), [])


def test_required_json_fields_convert(lariat):
    parser = json_parser(schema(n="int", s="string"))
    rows, _ = run_stage(lariat, parser, bodies('{"N": "8", "s": 1.50}'), BODY)
    assert rows == [{"n": 8, "s": "1.50"}]


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("string?", '{"a": 1}', "field `a`: the long `1` does not fit"),
        ("int", '{"a": 1.5}', "does not fit"),
        ("boolean", '{"a": "true"}', "does not fit"),
        ("int", '{"a": [1]}', "does not fit"),
        ("int", "{}", "not nullable"),
        ("int?", "[]", "not a JSON object"),
        ("int?", None, "is null"),
        (CLOCK, '{"a": 86400000}', "not a time of day"),
    ],
)
def test_json_value_fails(lariat, kind, text, cause):
    assert cause in failure(lariat, json_parser(schema(a=kind)), bodies(text), BODY)


def test_json_mapping(lariat):
    parser = json_parser(
        schema(n="long", city="string", first="int?", raw="string?"),
        mapping="city:$.home.city,first:$.marks[0],raw:$.home",
    )
    given = [
        {"n": 1, "body": json.dumps({"home": {"city": "Graz"}, "marks": [4, 5]})},
        {"n": 2, "body": json.dumps({"marks": [6]})},
        {"n": 3, "body": json.dumps({"home": {"city": "Linz"}})},
    ]
    rows, (error,) = run_stage(lariat, parser, given, schema(n="long", body="string"))
    assert rows == [
        {"n": 1, "city": "Graz", "first": 4, "raw": '{"city":"Graz"}'},
        {"n": 3, "city": "Linz", "first": None, "raw": '{"city":"Linz"}'},
    ]
    assert "`$.home.city` finds nothing" in error["message"]


def xml_parser(path, kind="string", **properties):
    settings = {"processOnError": "Write to error dataset"} | properties
    mappings = {"xPathMappings": f"v:{path}", "fieldTypeMapping": f"v:{kind}"}
    return stage("T", "XMLParser", input="body", **mappings, **settings)


SHELF = (
    '<?xml version="1.0"?><!-- stock --><s:shelf xmlns:s="urn:s" xmlns="urn:d">'
    '<jar s:n="1" tag="a&amp;&quot;"> plum<![CDATA[ & ]]>pear </jar>'
    '<jar n="2"><lid/>1 &lt; 2</jar></s:shelf>\n<!-- end -->'
)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/shelf/jar", " plum & pear "),
        ("/s%3Ashelf/jar/@s%3An", "1"),
        ("//jar[@n+%2B+1=3]", '<jar n="2"><lid/>1 &lt; 2</jar>'),
        ("//jar[contains(.%2C'a%3Ab')]", None),
        ("//lid/following-sibling%3A%3Atext()", "1 < 2"),
        ("//jar[last()]/@n|//@tag", 'a&"'),
        ("//lid", ""),
    ],
)
def test_xpath(lariat, path, expected):
    assert run_stage(lariat, xml_parser(path), bodies(SHELF), BODY) == ([{"v": expected}], [])


@pytest.mark.parametrize(
    ("parser", "text"),
    [
        (xml_parser("/a"), None),
        (xml_parser("/a"), ""),
        (xml_parser("/a"), "words"),
        (xml_parser("/a"), "<a/><a/>"),
        (xml_parser("/a", "int"), "<a><b>1</b></a>"),
        (xml_parser("count(/a)"), "<a/>"),
        (xml_parser("//b", failOnArray="true"), "<a><b/><b/></a>"),
        (xml_parser("/a", disallowDocTypeDTD="true"), "<!DOCTYPE a><a/>"),
    ],
)
def test_xml_errors(lariat, parser, text):
    assert collected(lariat, parser, bodies(text), BODY) == ([], [{"body": text, "code": 31}])


def test_xml_may_stop_or_reject(lariat):
    stops = xml_parser("/a", processOnError="Exit on error")
    assert "XML" in failure(lariat, stops, bodies("<a>"), BODY)
    ignores = xml_parser("/a", processOnError="Ignore error and continue")
    assert collected(lariat, ignores, bodies("<a>"), BODY) == ([], [])
    assert len(run_stage(lariat, ignores, bodies("<a>"), BODY)[1]) == 1


def test_xpath_is_charged_to_the_step_budget(lariat):
    given = bodies("<a>" + "<b/>" * 300 + "</a>")
    parser = xml_parser("//b[count(//b[count(//b)=0])=1]")
    rows, (error,) = run_stage(lariat, parser, given, BODY, "--max-steps", "100000")
    assert rows == []
    assert "--max-steps" in error["message"]


def to_json(output):
    return stage("T", "XMLToJSON", inputField="body", outputField="v", schema=output)


@pytest.mark.parametrize("subject", [xml_parser("/a"), to_json(schema(v="string"))])
def test_xml_reads_no_file(lariat, subject):
    private = lariat.write("private.txt", "marmalade")
    text = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{private.as_uri()}">]><a>&e;</a>'
    (row,), _ = run_stage(lariat, subject, bodies(text), BODY)
    assert "&e;" in row["v"]
    assert "marmalade" not in row["v"]


def test_xml_to_json_does_not_copy_its_input(lariat):
    converter = to_json(schema(body="string?", v="string?"))
    rows, _ = run_stage(lariat, converter, bodies('<a k="true"> hi <b/></a>', None), BODY)
    assert rows == [
        {"body": None, "v": '{"a":{"k":true,"content":"hi","b":""}}'},
        {"body": None, "v": None},
    ]


def log_parser(name):
    return stage("T", "LogParser", inputName="body", logFormat=name)


COMBINED = '198.51.100.4 - ann [01/Jan/1970:01:00:03 +0100] "GET /x?y HTTP/1.1" 404 9 "-" "Wget"'
S3 = (
    "owner pail [01/Jan/1970:00:00:03 +0000] 198.51.100.4 - 3E57 REST.GET.OBJECT x "
    '"GET /x?y HTTP/1.1" 404 NoSuchKey 9 - 7 - "-" "Wget (linux)" -'
)
CLOUDFRONT = "1970-01-01\t00:00:03\tFRA2\t9\t198.51.100.4\tGET\thost\t/x?y\t404\t-\tWget\t-"


@pytest.mark.parametrize(
    ("name", "lines"),
    [("CLF", [COMBINED]), ("S3", [S3]), ("Cloudfront", ["#Version: 1.0", CLOUDFRONT])],
)
def test_log_formats(lariat, name, lines):
    expected = {"uri": "/x?y", "ip": "198.51.100.4", "browser": "unknown", "device": "unknown"}
    expected |= {"httpStatus": 404, "ts": 3000}
    assert run_stage(lariat, log_parser(name), bodies(*lines), BODY) == ([expected], [])


def test_bad_log_lines(lariat):
    lost = [None, COMBINED.replace("GET /x?y HTTP/1.1", "-"), COMBINED.replace("Jan", "Foo")]
    given = bodies("noise", *lost)
    errors = [{"body": "noise", "code": 31}]
    assert collected(lariat, log_parser("CLF"), given, BODY) == ([], errors)
    assert len(run_stage(lariat, log_parser("CLF"), given, BODY)[1]) == len(given)
    assert "`noise`" in failure(lariat, log_parser("Cloudfront"), bodies("noise"), BODY)
    assert "no database of browsers" in warnings(lariat, log_parser("S3"), BODY)


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (csv_parser(BODY, format="Custom"), "one character"),
        (csv_parser(BODY, delimiter=";"), "only for the format `Custom`"),
        (csv_parser(BODY, format="DELIMITED"), "no format `DELIMITED`"),
        (csv_parser(schema(body="int")), "another type"),
        (csv_parser(""), "needs `schema`"),
        (stage("T", "CSVFormatter", format="DELIMITED", delimiter=";", schema=BODY), "VBAR"),
        (stage("T", "JSONFormatter", schema=schema(a="string", b="string")), "exactly one"),
        (stage("T", "JSONFormatter", schema=schema(a="int")), "must be string or bytes"),
        (json_parser(BODY, mapping="body"), "`field:path`"),
        (json_parser(BODY, mapping="body:$.["), "path"),
        (xml_parser("/a["), "not valid XPath"),
        (xml_parser("/a", "date"), "not a simple type"),
        (xml_parser("/a", loadExternalDTD="true"), "loadExternalDTD"),
        (to_json(BODY), "no field `v`"),
        (log_parser("nginx"), "CLF, S3 or Cloudfront"),
    ],
)
def test_refusals(lariat, subject, cause):
    said = refusal(lariat, subject, BODY)
    assert cause in said
    assert said.startswith("error")
