"""Data Fusion exports on the server."""

import pytest
from test_fusion import AGES, COLLECTOR, PEOPLE, PERSON, export, sink, source, table, wrangler


@pytest.mark.parametrize("kind", ["export", "lbc"])
def test_an_export_serves_requests_and_runs_with_its_own_ends(server, lariat, kind):
    ages = wrangler(AGES, schema=PERSON, on_error="send-to-error-port")
    path = export(lariat, [source(), ages, sink()], [ages, COLLECTOR, sink("Bad")])
    lariat("compile", path, "-o", "p.lbc")
    content = (path if kind == "export" else lariat.folder / "p.lbc").read_bytes()
    assert server.start().upload(content)["versions"][0]["kind"] == kind
    reply = server("POST", "/v1/programs/p/run", PEOPLE)
    assert lariat.objects(reply.body) == [{"age": 31}, {"age": 4}]
    errors = lariat.objects(server("GET", reply.headers["Lariat-Errors"]).body)
    assert [error["input"] for error in errors] == ["bo,old", "cy,0"]

    lariat.write("data/in.txt", PEOPLE)
    server.define()
    server.await_state("finished")
    assert server.stored("Out/part-r-00000.json") == lariat.objects(reply.body)
    assert len(server.stored("Bad/part-r-00000.json")) == 2


def test_sinks_that_get_different_rows_need_a_pipeline(server, lariat):
    chains = [
        [source(), wrangler(f"set-column :v {at}", f"W{at}"), sink(f"O{at}")] for at in (1, 2)
    ]
    server.start().upload(export(lariat, *chains).read_bytes())
    server("POST", "/v1/programs/p/run", "x", 422)
    lariat.write("data/other.txt", "x")
    server.define(input="other.txt")
    server.await_state("finished")
    assert [server.stored(f"O{at}/part-r-00000.json")[0]["v"] for at in (1, 2)] == [1, 2]


def test_a_fatal_rejection_fails_the_request_or_the_pipeline(server, lariat):
    ages = wrangler(AGES, on_error="fail-pipeline")
    server.start().upload(export(lariat, [source(), ages, sink()]).read_bytes())
    assert "record 3" in server("POST", "/v1/programs/p/run", PEOPLE, 422).message
    lariat.write("data/in.txt", PEOPLE)
    server.define(errors="bad.jsonl")
    assert "fail-pipeline" in server.await_state("retrying")["error"]


def test_the_ends_of_an_export_are_confined(google, server, lariat):
    outside, step = str(lariat.folder / "outside"), wrangler("trim :body")
    server.start()
    for first, last in [
        (source(path=outside), sink()),
        (source(), sink(path=outside)),
        (source(), sink(suffix="'../../outside'")),
        (source(), table()),
    ]:
        server.upload(export(lariat, [first, step, last]).read_bytes())
        server.define(status=403)
    assert not (lariat.folder / "outside").exists()

    server.upload(export(lariat, [source(), step, sink()]).read_bytes())
    server.define()
    escaping = export(lariat, [source(), step, sink(path=outside)]).read_bytes()
    assert "`q`" in server("PUT", "/v1/programs/p", escaping, 403).message


def two_sources(lariat, second_path="b.txt"):
    second = source(path=second_path) | {"name": "Second"}
    body = wrangler("keep :body")
    return export(lariat, [source(), body, sink()], [second, body]).read_bytes()


def test_a_pipeline_reads_every_source_and_a_request_is_refused(server, lariat):
    server.start().upload(two_sources(lariat))
    assert "several sources" in server("POST", "/v1/programs/p/run", "x", 422).message
    assert "`Second`" in server.define(input="c.txt", status=422).message
    assert "`Third`" in server.define(inputs={"Third": "c.txt"}, status=422).message
    for name in ("in", "b", "c"):
        lariat.write(f"data/{name}.txt", name)
    server.define(inputs={"In": "c.txt"})
    server.await_state("finished")
    assert sorted(row["body"] for row in server.stored("Out/part-r-00000.json")) == ["b", "c"]


@pytest.mark.parametrize("name", ["In", "Second"])
def test_every_source_is_confined(server, lariat, name):
    outside = str(lariat.write("outside", "secret"))
    server.start().upload(two_sources(lariat))
    server.define(inputs={name: outside}, status=403)
    server.define(inputs={name: "gs://b/o"}, status=403)
    server.upload(two_sources(lariat, outside))
    server.define(status=403)
