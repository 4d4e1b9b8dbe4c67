"""Programs, runs and monitoring."""

import gzip
import json
import random
import re
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
from queues import eventually
from servers import API, lines

PROGRAM, RUN = "/v1/programs/p", "/v1/programs/p/run"
PICKY = "filter-rows-on condition-true id == 1\nsend-to-error id == 2\nuppercase :a"


def test_the_description_is_served_and_lists_every_route(server, lariat):
    assert json.loads(server.start()("GET", "/openapi.json").body) == API
    sources = "".join(path.read_text() for path in (lariat.root / "server").rglob("*.c"))
    routes = set(re.findall(r'{ "([A-Z]+)", "(/[^"]*)"', sources))
    methods = ("GET", "PUT", "POST", "DELETE")
    assert routes == {
        (m, p) for p, item in API["paths"].items() for m in methods if m.lower() in item
    }
    assert server("GET", "/healthz").json == server("GET", "/readyz").json == {"status": "ok"}
    server("GET", "/absent", status=404)
    assert server("POST", PROGRAM, status=405).headers["Allow"] == "GET, PUT, DELETE"


def test_versions_and_rollback(server, lariat):
    server.start()("PUT", PROGRAM, "set-column :v 1", 201)
    assert server("PUT", PROGRAM, "set-column :v 1").json["version"] == 1
    lariat("compile", lariat.write("r", "set-column :v 2"), "-o", "r.lbc")
    versions = server("PUT", PROGRAM, (lariat.folder / "r.lbc").read_bytes()).json["versions"]
    assert [version["kind"] for version in versions] == ["recipe", "lbc"]
    assert server.rows("{}") == [{"v": 2}]
    assert server("POST", PROGRAM + "/rollback").json["version"] == 1
    assert server.rows("{}") == [{"v": 1}]
    assert server("GET", PROGRAM + "/source").body == b"set-column :v 1"
    server("POST", PROGRAM + "/rollback", status=404)
    server("POST", PROGRAM + "/rollback?version=2")
    assert server("PUT", PROGRAM + "?define=v=7", "set-column :v ${v}").json["version"] == 3
    assert server.rows("{}") == [{"v": 7}]
    assert [program["name"] for program in server("GET", "/v1/programs").json["programs"]] == ["p"]
    server("DELETE", PROGRAM, status=204)
    server("POST", RUN, "{}", 404)
    assert not list((lariat.folder / "state/sources").iterdir())


def test_old_versions_make_room_but_not_the_one_in_use(server, lariat):
    server.start()
    for at in range(1, 21):
        server.upload(f"set-column :v {at}")
    server("POST", PROGRAM + "/rollback?version=1")
    kept = [version["version"] for version in server.upload("set-column :v 21")["versions"]]
    assert kept == [1, *range(3, 22)]
    assert len(list((lariat.folder / "state/sources").iterdir())) == 20


def test_a_bad_upload_changes_nothing(server, lariat):
    before = server.start().upload("uppercase :a")
    error = server("PUT", PROGRAM, "trim :a\nuppercas :a", 422).json["error"]
    assert (error["diagnostics"][0]["line"], "uppercas" in error["message"]) == (2, True)
    lariat("compile", lariat.write("r", "trim :a"), "-o", "r.lbc")
    for bad in ((lariat.folder / "r.lbc").read_bytes()[:-3], b"\xff\x00\xfe", "{]"):
        server("PUT", PROGRAM, bad, 422)
    server("PUT", PROGRAM, "", 400)
    for name in (".hidden", "%2e%2e", "a%20b", "%ff", "x" * 101):
        server("PUT", f"/v1/programs/{name}", "trim :a", 400)
    server("PUT", PROGRAM + "%00x", "trim :a", 400)
    assert server("GET", PROGRAM).json | {"diagnostics": []} == before


def test_rejections_are_counted_and_can_be_read(server, lariat):
    server.start().upload(PICKY)
    body = lines(4) + "broken\n"
    reply = server("POST", RUN, body)
    assert lariat.objects(reply.body) == [{"id": 0, "a": "X"}, {"id": 3, "a": "X"}]
    counts = [reply.headers[f"Lariat-{n}"] for n in ("Read", "Emitted", "Filtered", "Rejected")]
    assert counts == ["5", "2", "1", "2"]
    errors = server("GET", reply.headers["Lariat-Errors"]).body
    assert [(e["record"], e["line"]) for e in lariat.objects(errors)] == [(3, 2), (5, None)]
    assert server("POST", RUN + "?errors=append", body).body == reply.body + errors
    assert "record 3" in server("POST", RUN + "?on-error=stop", body, 422).message
    assert "Lariat-Errors" not in server("POST", RUN, lines(1)).headers
    server("GET", "/v1/errors/0", status=404)


@pytest.mark.parametrize("to", ["jsonl", "csv", "tsv", "table", "typed"])
def test_formats_match_the_command_line(server, lariat, to):
    server.start().upload("uppercase :a")
    for form, body in (("csv", 'a,b\n"x\ny",1\n'), ("json", '[{"c":1,"a":"z"}]'), ("jsonl", "")):
        expected = lariat(
            "run", lariat.write("r", "uppercase :a"), "--from", form, "--to", to, stdin=body
        )
        assert server("POST", f"{RUN}?from={form}&to={to}", body).body == expected.stdout


def test_avro_goes_out_and_comes_back(server):
    server.start().upload("trim :a")
    server.upload("parse-as-avro-file :body", "back")
    assert server.rows(server("POST", RUN + "?to=avro", lines(3)).body, "back") == server.rows(
        lines(3)
    )


def test_the_form_follows_the_content_type_and_options(server):
    server.start().upload("trim :a")
    assert (
        server("POST", RUN, "a\nx\n", headers={"Content-Type": "text/csv"}).body == b'{"a":"x"}\n'
    )
    as_json = {"Content-Type": "application/json; charset=utf-8"}
    assert server("POST", RUN, '[\n{"a":\n"x"}]', headers=as_json).body == b'{"a":"x"}\n'
    assert server("POST", RUN, lines(2), headers=as_json).body.decode() == lines(2)
    query = "?from=csv&delimiter=%7C&skip-lines=1&encoding=latin1&to=csv&escape-formulas=true"
    assert server("POST", RUN + query, b"title\na|b\n=\xe9|1\n").body.decode() == 'a,b\n"\'=é",1\n'
    for bad in (
        "form=csv",
        "from=orc",
        "to",
        "skip-lines=-1",
        "encoding=x",
        "to=csv&errors=append",
    ):
        server("POST", f"{RUN}?{bad}", lines(1), 400)
    server("POST", RUN, gzip.compress(lines(99).encode())[:-9], 422)


def test_requests_share_no_header_or_variable(server):
    server.start().upload(
        "parse-as-csv :body ',' true\ndrop :body\nincrement-variable n 1 true\nset-column :n n"
    )
    assert server.rows("a\n1\n") == [{"a": "1", "n": 1}]
    assert server.rows("b\n2\n") == [{"b": "2", "n": 1}]


def test_a_large_body_is_sent_whole_in_little_memory(server, lariat):
    server.start().upload("trim :a")
    piece = (f'{{"a":"{"x" * 990}"}}\n' * 1000).encode()
    reply = server(
        "POST", RUN + "?errors=append", [piece, b"{" * 2000 + b"\n"] * 100 + [b"[\n" * 9000]
    )
    assert reply.body.startswith(piece * 100)
    assert len(lariat.objects(reply.body[len(piece) * 100 :])) == 9100
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert lariat.is_sanitized or int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 50_000


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_pieces_of_a_body_do_not_matter(server, lariat, pack):
    server.start().upload("trim :id")
    rng = random.Random(1)
    rows = [{"id": str(n), "note": f"é\n{rng.randbytes(40).hex()}"} for n in range(9000)]
    text = "id,note\n" + "".join(f'{row["id"]},"{row["note"]}"\n' for row in rows)
    body = pack(text.encode())
    cuts = [0, 1, *sorted(rng.sample(range(2, len(body)), 300)), len(body)]
    pieces = [body[start:end] for start, end in pairwise(cuts)]
    assert lariat.objects(server("POST", RUN + "?from=csv", pieces).body) == rows


def test_each_request_sees_one_version_while_they_change(server):
    server.start().upload("set-column :v 1")

    def ask(_):
        reply = server("POST", RUN, lines(50))
        seen = {row["v"] for row in server.lariat.objects(reply.body)}
        return seen == {int(reply.headers["Lariat-Version"])}

    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(ask, range(300))
        for at in range(2, 30):
            server.upload(f"set-column :v {at}")
        assert all(answers)


def test_metrics_count_requests(server):
    server.start().upload(PICKY)
    server.rows(lines(4))
    text = server("GET", "/metrics").body.decode()
    assert 'lariat_records_total{program="p",outcome="emitted"} 2\n' in text
    assert 'lariat_latency_seconds_bucket{program="p",le="+Inf"} 4\n' in text
    assert all(line.startswith(("# ", "lariat_")) for line in text.splitlines())


def test_a_run_offers_metrics_with_escaped_labels(lariat):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    lariat.write('a"\\\n', "trim :a")
    command = [lariat.path, "run", 'a"\\\n', "--metrics", address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=lariat.folder, **pipes) as process:
        process.stdin.write(lines(1).encode())
        process.stdin.flush()
        process.stdout.readline()
        wanted = rb'lariat_records_total{program="a\"\\\n",outcome="emitted"} 1'
        eventually(lambda: wanted in urllib.request.urlopen(f"http://{address}/metrics").read())
        assert urllib.request.urlopen(f"http://{address}/readyz").status == 200
    assert process.returncode == 0


def test_sigterm_finishes_the_request_under_way(server):
    server.start().upload("trim :a")
    connection = server.connect()
    connection.request("POST", RUN, headers={"Content-Length": 2, "Expect": "100-continue"})
    assert b" 100 " in connection.sock.recv(100)
    server.process.terminate()
    eventually(lambda: server("GET", "/readyz", status=None).status == 503)
    eventually(lambda: server("POST", RUN, "{}", None).status == 503)
    connection.send(b"{}")
    assert connection.getresponse().read() == b"{}\n"
    assert server.process.wait() == 0
