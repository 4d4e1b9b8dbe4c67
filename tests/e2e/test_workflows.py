"""The order of an export's steps: actions, conditions and the flows between them."""

import json
import signal
import subprocess

import pytest
from exports import (
    EXPORT,
    branch,
    export,
    json_sink,
    json_source,
    schema,
    stage,
    stored,
    wrangler,
)
from queues import eventually
from workflows import (
    Web,
    action,
    arguments,
    conditional,
    file_sink,
    file_source,
    files_in,
    post_action,
)

ROWS = [{"n": "1"}, {"n": "x"}, {"n": "3"}]


@pytest.fixture
def web():
    with Web() as server:
        yield server


def callback(web, name, **properties):
    return post_action(name, "HTTPCallback", url=web.url(f"/{name}"), method="POST", **properties)


def lenient(directives, name):
    return wrangler(directives, name, on_error="skip-error")


def two_flows():
    """Each flow rejects one record, and the second reads what the first wrote."""
    return [
        file_source("In", "In.jsonl"),
        lenient("set-type :n int", "First"),
        file_sink("Middle", "middle.json"),
        action("Move", "FileMove", sourcePath="middle.json", destPath="moved.json"),
        file_source("Again", "moved.json"),
        lenient("send-to-error exp:{ n == 1 }", "Second"),
        json_sink(),
    ]


@pytest.mark.parametrize("is_compiled", [False, True])
def test_flows_run_in_order_and_are_reported_together(lariat, is_compiled):
    json_source(lariat, "In", ROWS)
    path = export(lariat, two_flows())
    if is_compiled:
        lariat("compile", path, "-o", "p.lbc")
    lariat.write("bad.jsonl", '{"stale":true}\n')
    reports = ("--errors", "bad.jsonl", "--stats", "stats.json", "--summary")
    done = lariat("run", "p.lbc" if is_compiled else path, *reports)
    assert stored(lariat) == [{"n": 3}]
    errors = lariat.objects((lariat.folder / "bad.jsonl").read_bytes())
    assert [error["stage"] for error in errors] == ["First", "Second"]
    stats = json.loads((lariat.folder / "stats.json").read_text())
    assert [stats[key] for key in ("read", "emitted", "rejected", "rows")] == [5, 3, 2, 3]
    assert "read 5 records" in done.err


def test_a_rejection_in_an_early_flow_shows_in_the_status(lariat):
    json_source(lariat, "In", ROWS[1:])
    lariat("run", export(lariat, two_flows()), status=3)
    assert stored(lariat) == [{"n": 3}]


def test_post_actions_go_by_the_outcome_and_never_change_it(lariat, web):
    web.url("/broken", (500, None))
    posts = [
        callback(web, "broken"),
        callback(web, "good", runCondition="SUCCESS"),
        callback(web, "bad", runCondition="failure"),
        callback(web, "always", body="${note}"),
    ]
    clean = action("Clean", "FileDelete", path="In.jsonl")
    for rows, key, status, outcome in [
        (ROWS, "postActions", 3, "/bad"),
        ([], "actions", 0, "/good"),
    ]:
        flow = [json_source(lariat, "In", rows), wrangler("set-type :n int"), json_sink(), clean]
        web.requests.clear()
        done = lariat("run", export(lariat, flow, **{key: posts}), "-D", "note=hi", status=status)
        assert web.paths() == ["/broken", outcome, "/always"]
        assert web.requests[-1].body == "hi"
        assert "stage `broken`" in done.err
        assert (lariat.folder / "In.jsonl").exists() == (status != 0)


def test_a_limit_ends_the_run_before_any_later_action(lariat, web):
    clean = action("Clean", "FileDelete", path="In.jsonl")
    flow = [json_source(lariat, "In", ROWS), json_sink(), clean]
    done = lariat("run", export(lariat, flow, postActions=[callback(web, "end")]), "--limit", "1")
    assert (stored(lariat), web.paths()) == (ROWS[:1], [])
    assert (lariat.folder / "In.jsonl").exists()
    assert "no later step" in done.err


def test_a_signal_ends_the_run_after_its_failure_post_action(lariat, web):
    posts = [
        callback(web, "bad", runCondition="failure"),
        callback(web, "good", runCondition="success"),
    ]
    clean = action("Clean", "FileDelete", path="scrap")
    scrap = lariat.write("scrap", "")
    export(lariat, [file_source("In", "unused"), json_sink(), clean], postActions=posts)
    command = [lariat.path, "run", EXPORT, "-", "--run-actions"]
    with subprocess.Popen(command, cwd=lariat.folder, stdin=subprocess.PIPE) as process:
        eventually(lambda: list(lariat.folder.glob("Out/.lariat-*")))
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert (web.paths(), scrap.exists(), files_in(lariat.folder / "Out")) == (["/bad"], True, [])


def test_a_condition_does_not_take_rows_from_a_queue(lariat, google):
    queue = google.subscribe("q")
    export(lariat, [file_source("In", "unused"), branch(conditional("true"), True), json_sink()])
    assert "a queue has none" in lariat("run", EXPORT, queue, status=2).err


def test_a_setter_fills_a_later_recipe_schema_and_path_even_in_a_program_file(lariat, web):
    json_source(lariat, "In", ROWS[:1])
    fields = [{"name": "m", "type": "long", "nullable": False}, {"name": "o", "type": "text"}]
    recipe = ("array", ["rename :n :${column}", "set-column :extra exp:{ 1 }"])
    document = arguments(path="In.jsonl", recipe=recipe, column="m", shape=("schema", fields))
    setter = action("Set", "ArgumentSetter", url=web.url("/a", document))
    clean = wrangler("${recipe}", schema="${shape}")
    export(lariat, [setter, file_source("In", "${path}"), clean, json_sink()])
    assert not lariat("compile", EXPORT, "-D", "column=unused", "-o", "p.lbc").err
    assert web.paths() == []
    lariat("run", "p.lbc")
    assert stored(lariat) == [{"m": 1, "o": None}]

    web.url("/a", arguments(path="In.jsonl", recipe="drop :n\nunheard-of :n", shape=""))
    assert "stage `W`: in line 2 of `directives`" in lariat("run", "p.lbc", status=1).err
    web.url("/a", arguments(recipe="", shape=""))
    assert "needs the macro `${path}`" in lariat("run", "p.lbc", status=1).err


def test_replacing_an_end_skips_the_actions_unless_they_are_asked_for(lariat, web):
    clean = action("Clean", "FileDelete", path="scrap")
    flow = [clean, json_source(lariat, "In", ROWS), json_sink()]
    export(lariat, flow, postActions=[callback(web, "end")])
    scrap = lariat.write("scrap", "")
    for replacement in (["In.jsonl"], ["-i", "In=In.jsonl"], ["-o", "Out=o.jsonl"]):
        said = lariat("run", EXPORT, *replacement).err
        assert all(part in said for part in ("`Clean`", "`end`", "--run-actions"))
    for command in ("lint", "explain", "compile"):
        lariat(command, EXPORT)
    assert (scrap.exists(), web.paths()) == (True, [])
    done = lariat("run", EXPORT, "-o", "-", "--run-actions")
    assert (lariat.objects(done.stdout), scrap.exists(), web.paths()) == (ROWS, False, ["/end"])


def test_all_unsupported_actions_are_named_before_anything_runs(lariat):
    clean = action("Clean", "FileDelete", path="In.jsonl")
    flow = [json_source(lariat, "In", ROWS), json_sink(), clean, action("Shell", "SSH")]
    export(lariat, flow, postActions=[post_action("Mail", "Email", sender="${who}")])
    for command in ("run", "compile"):
        said = lariat(command, EXPORT, status=1).err
        assert ("`SSH`" in said, "`Email`" in said) == (True, True)
    assert lariat.objects(lariat("run", EXPORT, "-o", "-").stdout) == ROWS


def test_explain_shows_the_actions_and_conditions(lariat, web):
    test = conditional("true")
    flow = [action("Clean", "FileDelete", path="x"), json_source(lariat, "In", [])]
    export(lariat, [*flow, branch(test, True), json_sink()], postActions=[callback(web, "end")])
    plan = json.loads(lariat("explain", EXPORT, "--format", "json").out)
    kinds = {"Clean": "action", "In": "source", "If": "condition", "Out": "sink", "end": "action"}
    assert sorted((node["name"], node["kind"]) for node in plan["nodes"]) == sorted(kinds.items())
    assert sorted((edge["from"], edge["to"], edge["port"]) for edge in plan["edges"]) == [
        ("Clean", "In", "order"),
        ("If", "Out", "true"),
        ("In", "If", "rows"),
    ]


def choose(lariat, expression, *more, status=0):
    """Runs a flow and then a condition, and gives the branch that was taken."""
    test = conditional(expression)
    for name in ("yes", "no"):
        lariat.write(f"left/{name}", "")
    flow = [json_source(lariat, "In", ROWS), lenient("set-type :n int", "W"), json_sink()]
    export(
        lariat,
        [*flow, branch(test, True), action("Yes", "FileDelete", path="left/no")],
        [branch(test, "false"), action("No", "FileDelete", path="left/yes")],
    )
    done = lariat("run", EXPORT, "--errors", "bad.jsonl", *more, status=status)
    return done.err if status else files_in(lariat.folder / "left")


@pytest.mark.parametrize(
    ("expression", "taken"),
    [
        ("runtime['n'] > 10", "no"),
        ("runtime['n'] > '10'", "yes"),
        ("toDouble(runtime.n) + math:abs(-1) == ${n} + 1 && !isnull(runtime['n'])", "yes"),
        ("strlen(runtime['flag']) == 4 && isempty('') && !isempty(null)", "yes"),
        ("runtime['flag']", "yes"),
        ("runtime['n']", "no"),
        (
            "token['W']['input'] == 3 && token['W']['output'] == 2 && token['W']['error'] == 1",
            "yes",
        ),
        ("token['In']['output'] == 3 && token['Out']['input'] == 2", "yes"),
        ("token['W']['error'] / token['W']['input'] > 0 || token['Gone']['output'] > 0", "no"),
        ("global['plugin'] == 'If' && global['namespace'] == 'default'", "yes"),
        ("global['logical_start_time'] == 77", "yes"),
    ],
)
def test_a_condition_chooses_one_branch(lariat, expression, taken):
    given = ("-D", "n=9", "-D", "flag=TRUE", "-D", "logical.start.time=77")
    assert choose(lariat, expression, *given) == [taken]


@pytest.mark.parametrize(
    ("expression", "status", "reason"),
    [
        ("false && runtime['gone'] == 1", 4, "give -D 'gone=VALUE'"),
        ("1 + 1", 4, "neither true nor false"),
        ("rows > 1", 1, "cannot use `rows`"),
        ("token['W'] > 1", 1, "cannot use `token`"),
        ("token['W']['rows'] > 1", 1, "cannot use `token`"),
        ("1 +", 1, "in `expression`"),
    ],
)
def test_a_bad_condition_takes_no_branch(lariat, expression, status, reason):
    assert reason in choose(lariat, expression, status=status)
    assert files_in(lariat.folder / "left") == ["no", "yes"]


def test_a_condition_in_a_flow_holds_typed_rows_until_it_has_the_counts(lariat):
    count = 30_000
    rows = [{"n": str(at), "pad": "p" * 300} for at in range(count)]
    typed = lenient("set-type :n long\nset-type :pad bytes", "Type")
    test = conditional("token['Type']['error'] <= runtime['allowed']")
    later = lenient(
        "send-to-error exp:{ n == 0 }\nset-column :n exp:{ n + size(pad) }\nkeep :n", "Add"
    )
    export(
        lariat,
        [
            json_source(lariat, "In", [*rows, {"n": "x"}]),
            typed,
            branch(test, True),
            later,
            json_sink(),
        ],
        [branch(test, False), json_sink("Held")],
    )
    reports = ("--errors", "bad.jsonl", "--stats", "stats.json")
    lariat("run", EXPORT, "-D", "allowed=1", *reports)
    assert stored(lariat) == [{"n": at + 300} for at in range(1, count)]
    assert not (lariat.folder / "Held").exists()
    stats = json.loads((lariat.folder / "stats.json").read_text())
    keys = ("read", "emitted", "rejected", "rejected_rows", "rows")
    assert [stats[key] for key in keys] == [count + 1, count, 1, 1, count - 1]
    lariat("run", EXPORT, "-D", "allowed=0", *reports)
    assert len(stored(lariat, "Held")) == count


@pytest.mark.parametrize(("mode", "wanted"), [("a", "A"), ("b", "B"), ("c", None)])
def test_conditions_chain_and_their_branches_meet_again(lariat, mode, wanted):
    first, second = (conditional(f"runtime['mode'] == '{each}'", each) for each in "ab")
    a, b = (wrangler(f"set-column :by exp:{{ '{each}' }}", each) for each in "AB")
    source = json_source(lariat, "In", ROWS[:1], schema(n="string"))
    keep = stage("Keep", "Projection", keep="by")
    export(
        lariat,
        [source, branch(first, True), a, keep, json_sink()],
        [branch(first, False), branch(second, True), b, keep],
    )
    done = lariat("run", EXPORT, "In.jsonl", "-o", "-", "-D", f"mode={mode}")
    assert lariat.objects(done.stdout) == ([{"by": wanted}] if wanted else [])


@pytest.mark.parametrize("outcome", ["true", "false"])
def test_one_output_serves_the_sinks_of_both_branches(lariat, outcome):
    test = conditional(outcome)
    source = json_source(lariat, "In", ROWS)
    export(lariat, [source, branch(test, True), json_sink()], [branch(test, False), json_sink("B")])
    assert lariat.objects(lariat("run", EXPORT, "-o", "-").stdout) == ROWS


def test_connections_that_give_no_order_are_refused(lariat):
    source, other = json_source(lariat, "In", []), json_source(lariat, "More", [])
    test, sink = conditional("true"), json_sink()
    clean = action("Clean", "FileDelete", path="x")
    for chains, reason in [
        ([[source, test, sink]], "as true or false"),
        ([[source, branch(test, True), sink], [branch(test, True), clean]], "two `true`"),
        ([[source, branch(test, True), sink], [other, sink]], "goes around it"),
        ([[source, sink], [clean]], "connected to no other"),
        ([[clean, branch(test, True), sink]], "no input that gives rows"),
        ([[source, sink, clean, other, json_sink("B")], [source, json_sink("B")]], "its own end"),
    ]:
        assert reason in lariat("compile", export(lariat, *chains), status=1).err


# ---- On the server ----


def test_a_pipeline_runs_the_steps_and_a_request_runs_no_action(lariat, server, web):
    server.start("--allow-host", web.host)
    json_source(lariat, "data/In", ROWS)
    server.upload(export(lariat, two_flows(), postActions=[callback(web, "end")]).read_text())
    server.define(errors="bad.jsonl")
    counters = server.await_state("finished")["counters"]
    assert (counters["read"], counters["rejected"], web.paths()) == (5, 2, ["/end"])
    assert server.stored("Out/part-r-00000.json") == [{"n": 3}]
    assert len(server.stored("bad.jsonl")) == 2

    flow = [
        action("Clean", "FileDelete", path="bad.jsonl"),
        file_source("In", "In.jsonl"),
        json_sink(),
    ]
    server.upload(export(lariat, flow).read_text(), "one")
    assert server.rows('{"a":1}', "one") == [{"a": 1}]
    server.define("replaced", program="one", output="o.jsonl")
    server.await_state("finished", "replaced")
    assert (server.data / "bad.jsonl").exists()
    server.define("asked", program="one", output="o.jsonl", run_actions=True)
    server.await_state("finished", "asked")
    assert not (server.data / "bad.jsonl").exists()


def test_a_pipeline_decides_a_condition_and_a_request_refuses_to(lariat, server):
    server.start()
    json_source(lariat, "data/In", ROWS)
    test = conditional("token['In']['output'] == 3")
    server.upload(
        export(lariat, [file_source("In", "In.jsonl"), branch(test, True), json_sink()]).read_text()
    )
    assert "condition" in server("POST", "/v1/programs/p/run", "{}", 422).message
    server.define()
    assert server.await_state("finished")["counters"]["read"] == 3
    assert server.stored("Out/part-r-00000.json") == ROWS


def test_an_action_out_of_bounds_is_refused_when_it_is_defined(lariat, server, web):
    server.start()
    outside = lariat.write("outside/file", "")
    (server.data / "link").symlink_to(outside.parent)
    flow = [file_source("In", "In.jsonl"), json_sink()]
    for subject in [
        action("A", "FileDelete", path=str(outside)),
        action("A", "FileDelete", path="link/file"),
        action("A", "FileMove", sourcePath="In.jsonl", destPath="../outside/"),
        action("A", "GCSBucketDelete", paths="gs://b/x"),
        action("A", "ArgumentSetter", url=web.url("/a")),
    ]:
        server.upload(export(lariat, [*flow, subject]).read_text())
        assert "stage `A`" in server.define(status=403).message
    assert (outside.exists(), web.paths()) == (True, [])


def test_addresses_that_come_late_are_kept_in_bounds(lariat, server, web):
    server.start("--allow-host", web.host)
    outside = lariat.write("outside/file.jsonl", "{}\n")
    json_source(lariat, "data/In", ROWS)
    setter = action("Set", "ArgumentSetter", url=web.url("/a"))
    clean = action("Clean", "FileDelete", path="${scrap}")
    flow = [setter, file_source("In", "${from}"), file_sink("Out", "${to}"), clean]
    server.upload(export(lariat, flow).read_text())
    good = {"from": "In.jsonl", "to": "out.json", "scrap": "out.json"}
    with Web() as other:
        for number, (page, reason) in enumerate(
            [
                ((302, other.url("/a")), "--allow-host"),
                (arguments(**good, more=("import", other.url("/a"))), "--allow-host"),
                (arguments(**good | {"from": str(outside)}), "out of bounds"),
                (arguments(**good | {"to": str(outside)}), "out of bounds"),
                (arguments(**good | {"scrap": str(outside)}), "out of bounds"),
                (arguments(**good | {"scrap": str(server.data)}), "out of bounds"),
            ]
        ):
            web.url("/a", page)
            server.define(f"q{number}")
            assert reason in server.await_state("failed", f"q{number}")["error"]
    assert (other.paths(), len(web.paths()), outside.read_text()) == ([], 6, "{}\n")
    assert (server.data / "In.jsonl").exists()


def test_the_server_shows_no_secret(lariat, server):
    server.start()
    secret = "correct-horse"
    text = export(lariat, [file_source("In", "../${secure(pw)}"), json_sink()]).read_text()
    replies = [server("PUT", f"/v1/programs/p?define=secure(pw)={secret}", text, 201)]
    replies += [
        server.define(status=403),
        server("GET", "/v1/programs/p"),
        server("GET", "/v1/programs"),
    ]
    assert not any(secret.encode() in reply.body for reply in replies)
    assert secret not in server.log_path.read_text()
