"""Pipelines, and what outlasts a server."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from queues import ID_RECIPE, ID_TABLE, eventually, is_drained
from servers import lines

PIPELINE = "/v1/pipelines/q"
GOOGLE = ("--allow-host", "pubsub.googleapis.com", "--allow-host", "bigquery.googleapis.com")


def test_a_file_pipeline_finishes_and_is_not_run_again(server, lariat):
    server.start().upload("send-to-error id > 1")
    lariat.write("data/in/a.jsonl", lines(150))
    ends = {"input": "in/*.jsonl", "output": "out.csv", "errors": "bad.jsonl"}
    server.define(**ends)
    assert server.await_state("finished")["counters"]["rejected"] == 148
    assert (server.data / "out.csv").read_text() == "id,a\n0,x\n1,x\n"
    assert len(server.stored("bad.jsonl")) == 148
    recent = server("GET", PIPELINE + "/rejections").json["rejections"]
    assert [entry["record"] for entry in recent] == list(range(150, 50, -1))
    assert (
        'lariat_rows_written_total{pipeline="q",program="p"} 2\n'
        in server("GET", "/metrics").body.decode()
    )

    (server.data / "out.csv").unlink()
    server.kill()
    server.start().upload("trim :a")
    assert server.define(status=200, **ends).json["state"] == "finished"
    assert not (server.data / "out.csv").exists()
    server("POST", PIPELINE + "/start")
    assert server.await_state("finished")["counters"]["rows"] == 150
    server("DELETE", "/v1/programs/p", status=409)
    server("DELETE", PIPELINE, status=204)
    server.kill()
    assert server.start()("GET", "/v1/pipelines").json == {"pipelines": []}


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_an_interrupted_file_pipeline_loses_and_repeats_nothing(server, lariat, ending):
    server.start().upload("trim :a")
    lariat.write("data/in.jsonl", lines(100_000))
    server.define(input="in.jsonl", output="out.jsonl", rate=10)
    eventually(lambda: server.pipeline()["counters"]["read"] > 0)
    getattr(server, ending)()
    assert not (server.data / "out.jsonl").exists()
    lariat.write("data/in.jsonl", lines(5))
    server.start().await_state("finished")
    assert (server.data / "out.jsonl").read_text() == lines(5)


def test_a_failed_pipeline_retries_and_leaves_the_others_alone(server, lariat):
    server.start().upload("trim :a")
    server.define("other", input="push", output="other.jsonl")
    server.define(input="late.jsonl", output="out.jsonl")
    eventually(lambda: server.pipeline()["restarts"] > 0)
    assert "late.jsonl" in server.pipeline()["error"]
    server.push("{}", "other")
    lariat.write("late.jsonl", lines(1)).rename(server.data / "late.jsonl")
    assert "error" not in server.await_state("finished")
    assert server.pipeline("other")["restarts"] == 0


@pytest.mark.parametrize(
    "definition",
    [
        {"program": "absent", "input": "push", "output": "o"},
        {"input": "push"},
        {"input": "push", "output": "o", "colour": "red"},
        {"input": "push", "output": "o", "workers": 0},
        {"input": "push", "output": "o", "errors": "./o"},
        {"input": "push", "output": "o", "from": "csv"},
        {"input": "push", "output": "o.csv"},
        {"input": "push", "output": "."},
        {"input": "ftp://x/y", "output": "o"},
    ],
)
def test_a_bad_definition_is_refused(server, definition):
    server.start().upload("trim :a")
    server.define(status=422, **definition)
    server("GET", PIPELINE, status=404)


def test_a_push_is_answered_once_it_is_stored(server):
    server.start().upload("set-charset :message 'utf-8'\nsend-to-error message == 'bad'")
    server.define(input="push", output="out.jsonl", errors="bad.jsonl")
    server.push("é", messageId="7", attributes={"k": "v"}, publishTime="2024-03-05T09:00:00.5Z")
    row = {
        "message": "é",
        "id": "7",
        "timestamp": "2024-03-05T09:00:00.5Z",
        "attributes": {"k": "v"},
    }
    assert server.stored("out.jsonl") == [row]
    server.push("bad")
    assert [error["input"] for error in server.stored("bad.jsonl")] == ["bad"]
    for fields in ({"data": "a*b="}, {"attributes": {"k": 1}}, {"publishTime": "soon"}):
        server.push("", status=400, **fields)
    server("POST", PIPELINE + "/push", {}, 400)
    assert server("POST", PIPELINE + "/stop").json["state"] == "stopped"
    server.push("x", status=503)
    server.kill()
    assert server.start().pipeline()["state"] == "stopped"
    server("POST", PIPELINE + "/start")
    server.await_state("running")
    server.push("again")
    assert len(server.stored("out.jsonl")) == 2


def test_a_push_waits_for_a_slow_table(google, server):
    table = google.create_table("t", ID_TABLE)
    server.start(*GOOGLE).upload(ID_RECIPE)
    server.define(input="push", output=table)
    server.await_state("running")
    google.faults(stallMs=600_000)
    with ThreadPoolExecutor() as pool:
        pushed = pool.submit(server.push, '{"id":1}')
        eventually(lambda: "AppendRows" in google.faults())
        assert not pushed.done()
        google.faults(stallMs=0)
        pushed.result()
    assert google.table("t")["count"] == 1


def test_switching_programs_under_load_loses_nothing(server):
    server.start().upload("set-column :v 1")
    server.define(input="push", output="out.jsonl")
    server.await_state("running")
    with ThreadPoolExecutor(4) as pool:
        pushes = pool.map(server.push, lines(400).splitlines())
        for at in range(2, 10):
            server.upload(f"set-column :v {at}")
            assert server.pipeline()["version"] == at
            server("GET", "/metrics")
        assert len(list(pushes)) == 400
    server("POST", "/v1/programs/p/rollback")
    server.push('{"id":400}')
    rows = server.stored("out.jsonl")
    assert (sorted(row["id"] for row in rows), rows[-1]["v"]) == (list(range(401)), 8)
    assert len(server.logged("pipeline started")) == 1

    server.upload("parse-as-csv :body ',' false\ndrop :body")
    server.await_state("running")
    server.push("x,y")
    assert server.stored("out.jsonl")[-1] == {"body_1": "x", "body_2": "y"}


def test_switching_to_a_recipe_that_reads_a_header_starts_the_file_again(server, lariat):
    server.start().upload("parse-as-csv :body ',' false\ndrop :body")
    lariat.write("data/in.csv", "id,a\n" + "1,x\n" * 100_000)
    server.define(input="in.csv", output="out.jsonl", rate=10)
    eventually(lambda: server.pipeline()["counters"]["read"] > 0)
    lariat.write("short.csv", "id,a\n2,y\n").replace(server.data / "in.csv")
    server.upload("parse-as-csv :body ',' true\ndrop :body")
    server.await_state("finished")
    assert server.stored("out.jsonl") == [{"id": "2", "a": "y"}]


def test_a_subscription_is_read_again_after_a_kill(google, server):
    queue = google.subscribe("s")
    server.start(*GOOGLE).upload(ID_RECIPE)
    server.define(input=queue, output="out.jsonl")
    for at in (1, 2):
        google.publish("s", [f'{{"id":{at}}}'])
        eventually(lambda: is_drained(google, "s"))
        server.kill()
        server.start(*GOOGLE)
    assert server.stored("out.jsonl") == [{"id": 1}, {"id": 2}]


def copy_old_state(lariat):
    return shutil.copytree(lariat.root / "tests/e2e/state-1", lariat.folder / "state")


def test_a_state_folder_of_format_1_opens(server, lariat):
    copy_old_state(lariat)
    server.start().await_state("running", "live")
    states = {p["name"]: p["state"] for p in server("GET", "/v1/pipelines").json["pipelines"]}
    assert states == {"done": "finished", "live": "running", "paused": "stopped"}
    server.push("{}", "live")
    assert server.stored("live.jsonl") == [{"v": 2}]
    server("POST", "/v1/programs/p/rollback")
    assert server.rows("{}") == [{"v": 1}]


def test_a_state_folder_in_use_or_of_another_format_is_refused(server, lariat):
    command = ("serve", "--listen", "127.0.0.1:0", "--state", copy_old_state(lariat))
    server.start()
    assert "another server" in lariat(*command, status=4).err
    server.stop()
    lariat.write("state/pipelines/live.json", "{")
    assert "live.json is damaged" in lariat(*command, status=4).err
    lariat.write("state/format", "2\n")
    assert "format `2`" in lariat(*command, status=4).err


def test_a_program_that_no_longer_loads_can_be_replaced(server, lariat):
    copy_old_state(lariat)
    lariat.write("state/sources/p@2", "trim :a")
    assert "damaged" in server.start()("GET", "/v1/programs/p").json["error"]
    server("POST", "/v1/programs/p/run", "{}", 422)
    server.await_state("retrying", "live")
    server("POST", "/v1/programs/p/rollback")
    server.await_state("running", "live")
