"""Directives that read binary formats, files given with --resource, or a server."""

import io
import json
import signal
import socket
import subprocess
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import avro.datafile
import avro.io
import avro.schema
import pytest
from avro_files import container, encode, record_of
from queues import running


def parse(lariat, recipe, blob, *arguments):
    """Gives the rows of one file, or the reason that it was rejected."""
    done = lariat(
        *("run", lariat.write("r.recipe", recipe), lariat.write("in.bin", blob), *arguments),
        *("--errors", "errors"),
    )
    errors = lariat.objects((lariat.folder / "errors").read_bytes())
    return errors[0]["message"] if errors else lariat.objects(done.stdout)


def refusal(lariat, recipe, *arguments):
    return lariat("run", lariat.write("r.recipe", recipe), *arguments, status=1).err


EVENT = record_of(
    tags={"type": "array", "items": "string"},
    kind={"type": "enum", "name": "K", "symbols": ["A", "B"]},
    id={"type": "fixed", "name": "F", "size": 2},
    at=["null", record_of("P", x="int")],
    counts={"type": "map", "values": "long"},
)
DATUM = {"tags": ["x"], "kind": "B", "id": b"hi", "at": {"x": -1}, "counts": {"z": 1, "a": 2}}
FLAT = {"tags": '["x"]', "kind": "B", "id": "aGk=", "counts": '{"z":1,"a":2}'}
AVRO_FILE = "parse-as-avro-file :body"


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_avro_file(lariat, codec):
    out = io.BytesIO()
    schema = avro.schema.parse(json.dumps(EVENT))
    writer = avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), schema, codec)
    for _ in range(2):
        writer.append(DATUM)
        writer.flush()
    assert parse(lariat, AVRO_FILE, out.getvalue()) == [FLAT | {"at_x": -1}] * 2


def test_avro_file_in_snappy(lariat):
    block = encode(EVENT, DATUM)
    packed = bytes([len(block), (len(block) - 1) << 2]) + block  # one run of literal bytes
    checksum = zlib.crc32(block).to_bytes(4)
    good, bad = (container(EVENT, 1, packed + end, "snappy") for end in (checksum, b"oops"))
    assert parse(lariat, AVRO_FILE, good) == [FLAT | {"at_x": -1}]
    assert "damaged" in parse(lariat, AVRO_FILE, bad)


NULLS = record_of(a={"type": "array", "items": "null"})
BOMB = zlib.compress(bytes(1 << 22), wbits=-15)


@pytest.mark.parametrize(
    ("blob", "reason"),
    [
        (container(EVENT, 1, encode(EVENT, DATUM))[:-1], "cut short"),
        (container(EVENT, 1, encode(EVENT, DATUM, DATUM)), "more than its count"),
        (container(EVENT, 1, b"", "lzo"), "`lzo`"),
        (container("int", 1, b"\2"), "not a record"),
        (container(NULLS, 1, encode("long", 1 << 60)), "--max-steps"),
        (container(record_of(), 1 << 60, b""), "--max-rows"),
        (container(record_of(self="R"), 1, b""), "--max-depth"),
        (container(record_of(a="int"), 1, BOMB, "deflate"), "--max-blob-bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_avro_file_is_rejected(lariat, blob, reason):
    limits = ("--max-steps", 1000, "--max-rows", 1000, "--max-blob-bytes", "1M")
    assert reason in parse(lariat, AVRO_FILE, blob, *limits)


def test_bare_avro(lariat):
    bound = ("--resource", f"events={lariat.write('e.avsc', json.dumps(EVENT))}")
    binary, as_json = (f"parse-as-avro :body events {word}" for word in ("binary", "json"))
    text = json.dumps(DATUM | {"id": "hi", "at": {"P": {"x": -1}}})
    expected = [FLAT | {"at": {"x": -1}}] * 2
    assert parse(lariat, binary, encode(EVENT, DATUM, DATUM), *bound) == expected
    assert parse(lariat, as_json, f"{text}\n{text}", *bound) == expected
    assert "name its branch" in parse(lariat, as_json, json.dumps(DATUM | {"id": "hi"}), *bound)
    assert "`json` or `binary`" in refusal(lariat, "parse-as-avro :body events xml", *bound)
    assert "--resource events=FILE" in refusal(lariat, binary)
    lariat("compile", "r.recipe", "-o", "unbound.lbc")


SHOP = """syntax = "proto3"; package shop;
enum Size { SMALL = 0; LARGE = 1; }
message Order {
  message Line { string sku = 1; sint32 change = 2; }
  uint64 id = 3; Line first = 1; repeated Size sizes = 2; repeated Line more = 4;
  oneof paid { float cash = 5; bytes token = 6; } fixed32 crc = 7; string absent = 8;
}"""


def test_protobuf(lariat):
    lariat.write("shop.proto", SHOP)

    def protoc(option, text=""):
        command = ["protoc", option, "shop.proto"]
        return subprocess.check_output(command, input=text.encode(), cwd=lariat.folder)

    protoc("--descriptor_set_out=shop.desc")
    bound = ("--resource", "shop=shop.desc")
    recipe = "parse-as-protobuf :body shop 'Order'"
    order = protoc(
        "--encode=shop.Order",
        f"id: {2**64 - 1} first {{ sku: 'é' }} sizes: [LARGE, SMALL] more {{ sku: 'b' }} cash: 1.5",
    )
    merged = protoc("--encode=shop.Order", f"first {{ change: -2 }} token: 'hi' crc: {2**32 - 1}")
    (row,) = parse(lariat, recipe, order + merged, *bound)
    assert list(row.items()) == [
        *{"first_sku": "é", "first_change": -2, "sizes": ["LARGE", "SMALL"]}.items(),
        *{"id": 2**64 - 1, "more_sku": "b", "token": "aGk=", "crc": 2**32 - 1}.items(),
    ]
    assert "not a whole message" in parse(lariat, recipe, order[:-1], *bound)
    assert "no message `Nope`" in refusal(lariat, recipe.replace("Order", "Nope"), *bound)
    assert "not a descriptor set" in refusal(lariat, recipe, "--resource", "shop=shop.proto")


STORES = 'id,town,area\nS1,"Oslo, N",7\nS2,Bodø,\n'
LOOKUP = "table-lookup :s 'stores'"


@pytest.mark.parametrize(
    "saved",
    [
        STORES,
        "\ufeff" + STORES.replace("\n", "\r\n").strip(),
        "\n" + STORES.replace("\nS2", "\n,,\n\nS2"),
        STORES.replace("\n", ",\n"),
        "id;town;area\nS1;Oslo, N;7\nS2;Bodø;\n",
        "id\ttown\tarea\nS1\tOslo, N\t7\nS2\tBodø\t\n",
    ],
)
def test_table_lookup(lariat, saved):
    bound = ("--resource", f"stores={lariat.write('s.csv', saved)}")
    rows, errors = lariat.apply(LOOKUP, [{"s": "S1"}, {"s": "id"}, {"t": 1}, {"s": 1}], *bound)
    assert list(rows[0].items()) == [("s", "S1"), ("s_area", "7"), ("s_town", "Oslo, N")]
    assert rows[1:] == [{"s": "id"}, {"t": 1}]
    assert [error["record"] for error in errors] == [4]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (STORES + "S3,x\n", "line 4, there are 2 fields"),
        (STORES + "S1,x,y\n", "`S1` comes again"),
        ("Our stores\n" + STORES, "line 1, the header"),
        ("id,a,\nS1,x,y\n", "column 3 has values but no name"),
        ("id,a,a\n", "repeats `a`"),
        (STORES.encode("latin-1"), "not UTF-8"),
        (b"PK\3\4\xff", "a workbook or a zip archive, not CSV"),
        ("", "no header"),
    ],
)
def test_an_ambiguous_table_is_refused(lariat, saved, reason):
    lariat.write("s.csv", saved)
    assert reason in refusal(lariat, LOOKUP, "--resource", "stores=s.csv")


@pytest.mark.parametrize("saved", ['code,text\n0010,"Cholera, one"\n', "0010  Cholera, one\r\n"])
def test_catalog_lookup(lariat, saved):
    bound = ("--resource", f"ICD-9={lariat.write('icd.txt', saved)}")
    rows, _ = lariat.apply("catalog-lookup icd-9 c", [{"c": "0010"}, {"c": "10"}, {}], *bound)
    assert [row["c_icd_9_description"] for row in rows] == ["Cholera, one", None, None]
    assert "ICD-10-2016" in refusal(lariat, "catalog-lookup 'ICD-11' :c")


class Echo(BaseHTTPRequestHandler):
    """Replies with the `status` and `reply` that were posted."""

    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers, posted))
        reply = posted["reply"].encode() * posted.get("times", 1)
        self.send_response(posted.get("status", 200))
        self.send_header("Location", "/moved")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as serving:
        serving.seen = []
        serving.address = f"127.0.0.1:{serving.server_port}"
        threading.Thread(target=serving.serve_forever, args=[0.01]).start()
        yield serving
        serving.shutdown()


def test_a_signal_ends_the_wait_for_a_reply(lariat):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        recipe = lariat.write("r", f"invoke-http 'http://{address}/' :a")
        source = lariat.write("in.jsonl", '{"a":1}')
        command = ("run", recipe, source, "-o", "out", "--allow-host", address, "--stats", "stats")
        with running(lariat, *command) as process, silent.accept()[0]:
            process.terminate()
            assert process.wait(timeout=180) == -signal.SIGTERM
    # A run that has to be ended from outside writes no counts.
    assert json.loads((lariat.folder / "stats").read_text())["rejected"] == 0


def test_invoke_http(lariat, server):
    recipe = f"invoke-http 'http://{server.address}/x' :reply,:status,:times 'X-Team=maps'"
    reply = '{"secret":1,"o":{"l":[2]}}'
    records = [{"reply": reply, "secret": "s"}, {"reply": "{}", "status": 307}, {"reply": "[]"}]
    records.append({"reply": "x", "times": 5000})
    options = ("--allow-host", server.address, "--max-record-bytes", 4000)
    rows, errors = lariat.apply(recipe, records, *options)
    assert json.dumps(rows) == json.dumps([{"reply": reply, "secret": 1.0, "o": {"l": [2.0]}}])
    for error, reason in zip(errors, ["status 307", "not a JSON object", "4000"], strict=True):
        assert reason in error["message"]
    assert [path for path, _, _ in server.seen] == ["/x"] * len(records)
    _, headers, posted = server.seen[0]
    assert posted == {"reply": reply}
    assert headers["X-Team"] == "maps"
    assert headers["Content-Type"] == "application/json; charset=UTF-8"


@pytest.mark.parametrize(
    ("url", "headers", "allowed", "reason"),
    [
        ("http://{}/", "a=b", "localhost", "--allow-host 127.0.0.1"),
        ("http://{}/", "a=b", "127.0.0.1:0", "--allow-host 127.0.0.1"),
        ("http://{}/", "a=b", "127.0.0.10", "--allow-host 127.0.0.1"),
        ("http://localhost@{}/", "a=b", "localhost", "--allow-host 127.0.0.1"),
        ("ftp://{}/", "a=b", "127.0.0.1", "not an http or https URL"),
        ("http://{}/", "a=b=c", "127.0.0.1", "exactly one `=`"),
        ("http://{}/", "a: b=c", "127.0.0.1", "not the name of a header"),
        ("http://{}/", "a=b\vc", "127.0.0.1", "control character"),
    ],
)
def test_invoke_http_refuses(lariat, server, url, headers, allowed, reason):
    recipe = f"invoke-http '{url.format(server.address)}' :a '{headers}'"
    assert reason in refusal(lariat, recipe, "--allow-host", allowed)
    assert server.seen == []


@pytest.mark.parametrize(
    "line",
    [
        "validate-standard :a hl7-fhir-r4",
        "data-model-map-column 'u' 'd' 1 'm' 'f' :a",
        "parse-as-xml body",
        "xpath body b /a/b[1]",
        "xpath-array body b //b",
        "format-unix-timestamp t yyyy-MM-dd",
    ],
)
def test_unsupported_directives_are_refused_by_name(lariat, line):
    assert f"does not run `{line.split()[0]}`" in refusal(lariat, line)
