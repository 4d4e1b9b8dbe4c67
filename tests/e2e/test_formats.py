"""Fixed-length text, XML, logs, HL7 and write-as-csv."""

import hashlib
import json

import pytest
from memory import capped


def parse(lariat, recipe, text):
    rows, errors = lariat.apply(recipe, [{"b": text}])
    assert errors == []
    return [{name: value for name, value in row.items() if name != "b"} for row in rows]


@pytest.mark.parametrize(
    ("arguments", "text", "rows"),
    [
        ("2,2 '.'", "a..b", [["a", "b"]]),
        ("2,2 '*'", "a**b", [["a", "b"]]),
        ("3 '·'", "·é·", [["é"]]),
        ("4 '[_ ]'", "_a b", [["ab"]]),
        ("1,2", "😀a😀", [["😀", "a😀"]]),
        ("1,1", "abcde", [["a", "b"], ["c", "d"]]),
    ],
)
def test_fixed_length(lariat, arguments, text, rows):
    parsed = parse(lariat, f"parse-as-fixed-length :b {arguments}", text)
    assert [list(row.values()) for row in parsed] == rows


@pytest.mark.parametrize(
    "recipe",
    [
        "parse-as-fixed-length :b 0,0",
        "parse-as-fixed-length :b 2,-1",
        "parse-as-fixed-length :b 2 '(('",
        "parse-xml-to-json :b deep",
        "parse-as-log :b '%h %Z'",
        "parse-as-log :b '%{Referer'",
        "parse-as-log :b 'comon'",
    ],
)
def test_a_bad_argument_is_refused(lariat, recipe):
    assert lariat("run", lariat.write("r", recipe), status=1).err


def test_csv_writes_json_null_as_nothing(lariat):
    [row] = parse(lariat, "parse-as-json :b\nwrite-as-csv :o", '{"x":-1,"y":null,"z":"a\\nb"}')
    assert row["o"] == '"-1",,"a\nb"'


def test_csv_rejects_bytes(lariat):
    _, [error] = lariat.apply("set-type :b bytes\nwrite-as-csv :o", [{"b": "x"}])
    assert "holds bytes" in error["message"]


@pytest.mark.parametrize(
    ("xml", "document"),
    [
        ("<r>a<!-- c -->b</r>", {"r": "ab"}),
        ("<r>1.5d</r>", {"r": "1.5d"}),
        ("no tag", {}),
        ("x <a/> y <!-- <c> --> z <b>1</b><?xml version='1.0'?><a>2</a>.", {"a": ["", 2], "b": 1}),
        ("\ufeff\r\n<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<r>é</r>", {"r": "é"}),
        ("<r k=' &nbsp;&amp;#38;&lt; '>&nbsp;&amp;lt;</r>",
         {"r": {"k": " &nbsp;&#38;< ", "content": "&nbsp;&lt;"}}),
        ("<!DOCTYPE r [<!ENTITY e 'x'><!ATTLIST r k CDATA 'd'>]><r>&e;</r>", {"r": "&e;"}),
        ("<p:r z='1' xmlns='u' q:a='2'/>", {"p:r": {"z": 1, "xmlns": "u", "q:a": 2}}),
        ("<r> a <k/> b <![CDATA[3]]></r>", {"r": {"content": ["a", "b", "3"], "k": ""}}),
        ("<r k='1'><k>2</k></r>", {"r": {"k": [1, 2]}}),
        ("<r><n>12E4</n><n>1e7</n><n>1e999</n><n>-0</n><n>9223372036854775808</n><n>NULL</n></r>",
         {"r": {"n": [120000, 1e7, "1e999", "-0", "9223372036854775808", None]}}),
    ],
)  # fmt: skip
def test_xml_becomes(lariat, xml, document):
    rows, _ = lariat.apply("parse-xml-to-json :b 0", [{"b": xml}])
    assert json.dumps(rows) == json.dumps([{"b": document}])


@pytest.mark.parametrize("xml", ["<r>a & b</r>", "<r><k></r>", "<r>", "<r/></r>", "<", "<r>\0</r>"])
def test_malformed_xml_rejects_and_prints_nothing(lariat, xml):
    recipe = lariat.write("r", "parse-xml-to-json :body")
    done = lariat("run", recipe, "--errors", "errors", stdin=f"{xml}\n<r>1</r>\n")
    assert (done.out, done.err) == ('{"body_r":1}\n', "")
    assert "malformed" in (lariat.folder / "errors").read_text()


def test_xml_reads_no_external_entity(lariat):
    address = lariat.write("private.dtd", "<!ENTITY inner 'private'>").as_uri()
    xml = f"<!DOCTYPE r SYSTEM '{address}' [<!ENTITY e SYSTEM '{address}'>"
    xml += f"<!ENTITY % p SYSTEM '{address}'>%p;]><r>&e;&inner;</r>"
    assert parse(lariat, "parse-xml-to-json :b", xml) == [{"b_r": "&e;&inner;"}]


def entity_bomb():
    levels = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))
    return f"<!DOCTYPE r [<!ENTITY e0 'ha'>{levels}]><r>&e12;</r>"


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (entity_bomb, "--max-record-bytes"),
        (lambda: "<r>" * 200_000 + "</r>" * 200_000, "--max-depth"),
        (lambda: "<r " + " ".join(f"a{n}=''" for n in range(500_000)) + "/>", "--max-steps"),
        (lambda: "<r>" + "".join(f"<a{n}/>" for n in range(1_000_000)) + "</r>", "--max-steps"),
    ],
    ids=["entities", "nesting", "attributes", "names"],
)
def test_hostile_xml_is_rejected_by_a_limit(lariat, make, limit):
    done = lariat(
        *("run", lariat.write("r", "parse-xml-to-json :body"), "--errors", "errors"),
        stdin=f"<r>1</r>\n{make()}\n<r>3</r>\n",
        preexec_fn=capped(lariat),
    )
    assert lariat.objects(done.stdout) == [{"body_r": 1}, {"body_r": 3}]
    assert limit in json.loads((lariat.folder / "errors").read_text())["message"]


def test_log_requests(lariat):
    line = "GET /a%20b+c?K.1=%C3%A9&x=1&x=2+3&mycookie=4&bad=%z HTTP/2.0"
    [row] = parse(lariat, "parse-as-log :b '%r'", line)
    assert list(row.items()) == [
        ("http_firstline_request_firstline", line),
        ("http_method_request_firstline_method", "GET"),
        ("http_uri_request_firstline_uri", line.split()[1]),
        ("http_protocol_version_request_firstline_protocol", "HTTP/2.0"),
        ("http_protocol_request_firstline_protocol", "HTTP"),
        ("http_protocol_version_request_firstline_protocol_version", "2.0"),
        (
            "http_querystring_request_firstline_uri_query",
            "&K.1=%C3%A9&x=1&x=2+3&mycookie=4&bad=%25z",
        ),
        ("http_path_request_firstline_uri_path", "/a b+c"),
        ("http_ref_request_firstline_uri_ref", None),
        ("string_request_firstline_uri_query_k_1", "é"),
        ("string_request_firstline_uri_query_x", "2 3"),
        ("string_request_firstline_uri_query_bad", "%z"),
    ]


def test_log_referers(lariat):
    [row] = parse(lariat, "parse-as-log :b 'REFERER'", "https://me@example.com:81/p#top -> /q")
    parts = ["protocol", "userinfo", "host", "port", "path", "ref"]
    found = [row[f"http_{part}_request_referer_last_{part}"] for part in parts]
    assert found == ["https", "me", "example.com", "81", "/p", "top"]


@pytest.mark.parametrize(
    ("uri", "parts"),
    [
        ("/a&b=[1]", {"path": "/a", "query": "&b=%5B1%5D", "ref": None, "b": "[1]"}),
        ("*", {"path": "*", "protocol": None, "userinfo": None, "host": None}),
        ("about:blank", {"path": None, "protocol": "about", "userinfo": None, "host": None}),
        ("app://shop", {"path": "", "protocol": "app", "userinfo": None, "host": "shop"}),
    ],
)
def test_log_uris_of_every_form(lariat, uri, parts):
    [row] = parse(lariat, "parse-as-log :b '$request_uri'", uri)
    found = {name.rpartition("_")[2]: value for name, value in row.items()}
    assert found == {"uri": uri, "query": "", "ref": None, **parts}


@pytest.mark.parametrize(
    ("log_format", "line"),
    [
        ("$time_iso8601 $remote_user", "2021-01-03T23:05:09-01:30 a b"),
        ("%{%d/%b/%Y %T %z}t %u", "03/Jan/2021 23:05:09 -0130 a b"),
        ("%{%c}t %u", "Mon Jan  4 00:35:09 2021 a b"),
        ("%{%s}t %u", "1609720509 a b"),
    ],
)
def test_log_times_in_other_layouts(lariat, log_format, line):
    [row] = parse(lariat, f"parse-as-log :b '{log_format}'", line)
    assert row["time_epoch_request_receive_time_epoch"] == "1609720509000"
    assert row["string_connection_client_user"] == "a b"


def test_a_part_of_a_log_time_is_named_by_its_layout(lariat):
    digest = hashlib.md5(b"%H:%M").hexdigest()
    assert parse(lariat, "parse-as-log :b '%{end:%H:%M}t'", "23:05") == [
        {
            f"time_strftime_hm_{digest}_request_receive_time_end": "23:05",
            "time_localizedstring_request_receive_time_end": "23:05",
        }
    ]


def test_log_times(lariat):
    [row] = parse(lariat, "parse-as-log :b '%t'", "[03/Jan/2021:23:05:09 -0130]")
    units = ["day", "monthname", "hour", "minute", "millisecond", "date", "time"]
    names = [f"time_{unit}_request_receive_time_{unit}" for unit in units]
    names += ["time_week_request_receive_time_weekofweekyear"]
    names += ["time_year_request_receive_time_last_weekyear"]
    local = "3 January 23 5 0 2021-01-03 23:05:09 53 2020"
    utc = "4 January 0 35 0 2021-01-04 00:35:09 1 2021"
    assert [row[name] for name in names] == local.split()
    assert [row[name + "_utc"] for name in names] == utc.split()
    assert row["time_epoch_request_receive_time_epoch"] == "1609720509000"
    assert len(row) == 2 * (1 + 13 + 12)


@pytest.mark.parametrize(
    ("log_format", "line", "row"),
    [
        (
            "%>t",
            "[31/Feb/2021:00:00:00 +0000]",
            {
                "time_stamp_request_receive_time_last": "31/Feb/2021:00:00:00 +0000",
                "log.parse.error": 1,
            },
        ),
        ('"%r"', '""', {"log.parse.error": 1}),
        ("%>{remote}p", "5021", {"port_connection_client_port_last": "5021"}),
        ("%{ms}T", "40", {"milliseconds_response_server_processing_time": "40"}),
        ("%{Sum}^to", "ab", {"http_trailer_response_trailer_sum": "ab"}),
        (
            "$request_time $upstream_addr",
            "1.250 10.0.0.1:80, 10.0.0.2:80",
            {
                "second_millis_response_server_processing_time": "1.250",
                "milliseconds_response_server_processing_time": "1250",
                "microseconds_response_server_processing_time": "1250000",
                "unknown_nginx_variable_nginx_unknown_upstream_addr": "10.0.0.1:80, 10.0.0.2:80",
            },
        ),
        (
            "$msec $server_protocol $args",
            "1700000000.005 HTTP/2.0 page=3",
            {
                "time_epoch_second_millis_request_receive_time_epoch": "1700000000.005",
                "time_epoch_request_receive_time_epoch": "1700000000005",
                "http_protocol_version_request_firstline_protocol": "HTTP/2.0",
                "http_protocol_request_firstline_protocol": "HTTP",
                "http_protocol_version_request_firstline_protocol_version": "2.0",
                "http_querystring_request_firstline_uri_query": "page=3",
                "string_request_firstline_uri_query_page": "3",
            },
        ),
        ("%T", "1 2", {"log.parse.error": 1}),
        ("%<s %>a 9%%", "301 ::1 9%", {"ip_connection_client_ip_last": "::1"}),
        ("%{Cookie}i|%>b", "a=1|-", {"bytes_response_body_bytes_last": "0"}),
        (
            "$status ($http_x_id)",
            "200 (7)",
            {"string_request_status_last": "200", "http_header_request_header_x_id": "7"},
        ),
    ],
)
def test_log_tokens(lariat, log_format, line, row):
    assert parse(lariat, f"parse-as-log :b '{log_format}'", line) == [row]


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_hl7_keeps_every_repeat(lariat, end):
    segments = ["MSH|^~\\&|LAB||A\\F\\B\\.br\\", "PID|1|^^|x~y^z|a^^b&c", "NTE|1", "NTE|2", "NTE|3"]
    assert parse(lariat, "parse-as-hl7 :b", end.join(segments) + end) == [
        {
            "b_hl7_MSH_1": "|",
            "b_hl7_MSH_2": "^~\\&",
            "b_hl7_MSH_3": "LAB",
            "b_hl7_MSH_5": "A|B\\.br\\",
            "b_hl7_PID_1": "1",
            "b_hl7_PID_3": ["x", {"1": "y", "2": "z"}],
            "b_hl7_PID_4_1": "a",
            "b_hl7_PID_4_3_1": "b",
            "b_hl7_PID_4_3_2": "c",
            "b_hl7_NTE": [{"1": "1"}, {"1": "2"}, {"1": "3"}],
        }
    ]


def test_hl7_names_a_lone_component_as_wrangler_does(lariat):
    [row] = parse(lariat, "parse-as-hl7 :b", "MSH|^~\\&|||||||QRY\rPID|7^^|a^b&")
    assert list(row.items())[2:] == [
        ("b_hl7_MSH_9_1", "QRY"),
        ("b_hl7_PID_1", "7"),
        ("b_hl7_PID_2_1", "a"),
        ("b_hl7_PID_2_2", "b"),
    ]


def test_hl7_takes_its_separators_from_the_header(lariat):
    [row] = parse(lariat, "parse-as-hl7 :b 1", "MSH#*!$%\rPID#a|b*c")
    assert row["b_hl7_PID"] == {"1": {"1": "a|b", "2": "c"}}


def test_hl7_rejects_what_is_not_a_message(lariat):
    records = [{"b": "PID|1"}, {"b": "MSH|^~\\&\rstray text"}, {"b": None}, {"other": 1}]
    rows, errors = lariat.apply("parse-as-hl7 :b", records)
    assert (rows, len(errors)) == ([{"other": 1}], 3)
