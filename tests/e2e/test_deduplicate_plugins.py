"""Deduplicate and Distinct, against a plain reference, in memory and past it."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from exports import (
    EXPORT,
    export,
    json_sink,
    json_source,
    refusal,
    run_stage,
    schema,
    stage,
    stored,
    wrangler,
)

ROWS = schema(n="int", shop="string?", item="long?", price="double?")
SHOPS = [None, "", "a", "a\0", "Å", "x" * 12, "x" * 13, "x" * 300, "x" * 300 + "y"]
MEMORIES = ["1G", "8K"]
NO_DUCKDB = {"LARIAT_DUCKDB": "/nonexistent/libduckdb.so"}


def deduplicate(**properties):
    return stage("D", "Deduplicate", "batchaggregator", **properties)


def distinct(**properties):
    return stage("D", "Distinct", "batchaggregator", **properties)


def random_rows(seed, count=6000):
    rng = random.Random(seed)
    return [
        {
            "n": n,
            "shop": rng.choice(SHOPS),
            "item": rng.choice([None, *range(-100, 100)]),
            "price": rng.choice([None, None, -2.5, -0.5, 0.0, 9.0, 10.0, 1e30]),
        }
        for n in range(count)
    ]


def choose(rows, function):
    priced = [row for row in rows if row["price"] is not None]
    if function == "Last":
        return rows[-1]
    if function == "First" or not priced:
        return rows[0]
    if function == "Any":
        return priced[0]
    return (min if function == "Min" else max)(reversed(priced), key=lambda row: row["price"])


def counts(lariat):
    stats = json.loads((lariat.folder / "stats.json").read_text())
    return [stats[name] for name in ("read", "emitted", "filtered", "rejected")]


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("function", ["First", "Last", "Any", "Min", "Max"])
def test_each_choice_agrees_with_the_reference(lariat, function, memory):
    rows = random_rows(function)
    groups = {}
    for row in rows:
        groups.setdefault((row["shop"], row["item"]), []).append(row)
    kept = sorted((choose(group, function) for group in groups.values()), key=lambda row: row["n"])
    subject = deduplicate(uniqueFields="shop, item", filterOperation=f"price:{function.lower()}")
    options = ("--max-memory", memory, "--stats", "stats.json")
    assert run_stage(lariat, subject, rows, ROWS, *options) == (kept, [])
    assert counts(lariat) == [len(rows), len(kept), len(rows) - len(kept), 0]


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("row_schema", [ROWS, None])
def test_distinct_gives_only_its_fields_in_their_order(lariat, row_schema, memory):
    rows = random_rows(1)
    subject = distinct(fields="item,shop")
    given, _ = run_stage(lariat, subject, rows, row_schema, "--max-memory", memory)
    wanted = dict.fromkeys((("item", row["item"]), ("shop", row["shop"])) for row in rows)
    assert [tuple(row.items()) for row in given] == list(wanted)


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("subject", [distinct(), deduplicate()], ids=["Distinct", "Deduplicate"])
def test_without_fields_whole_rows_are_compared(lariat, subject, memory):
    rows = [row | {"n": row["n"] % 2} for row in random_rows(2)]
    given, _ = run_stage(lariat, subject, rows, ROWS, "--max-memory", memory)
    assert given == list({tuple(row.values()): row for row in rows}.values())


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_record_is_filtered_only_if_it_loses_all_its_rows(lariat, memory):
    rng = random.Random(3)
    records = [[rng.randrange(1500) for _ in range(rng.randint(1, 3))] for _ in range(3000)]
    seen, emitted = {}, 0
    for tags in records:
        emitted += any(tag not in seen for tag in tags)
        seen |= dict.fromkeys(tags)
    source = json_source(lariat, "In", [{"tag": tags} for tags in records])
    export(lariat, [source, wrangler("flatten :tag"), distinct(), json_sink()])
    lariat("run", EXPORT, "--max-memory", memory, "--stats", "stats.json")
    assert [row["tag"] for row in stored(lariat)] == list(seen)
    assert counts(lariat) == [len(records), emitted, len(records) - emitted, 0]


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (deduplicate(uniqueFields="Shop"), "`Shop`, and the input has no such field"),
        (deduplicate(filterOperation="cost:Max"), "`cost`, and the input has no such field"),
        (deduplicate(filterOperation="n:Max,item:Min"), "only one"),
        (deduplicate(filterOperation="n:Sum"), "one of First, Last, Any, Min and Max"),
        (deduplicate(filterOperation="tags:Min"), "Min cannot compare `tags`"),
        (distinct(fields="n,cost"), "`cost`, and the input has no such field"),
        (distinct(fields="n,n"), "two fields named `n`"),
    ],
)
def test_a_wrong_stage_is_refused(lariat, subject, cause):
    row_schema = schema(n="int", shop="string", tags={"type": "array", "items": "int"})
    assert cause in refusal(lariat, subject, row_schema)


def test_duckdb_is_needed_only_past_the_memory(lariat):
    export(lariat, [json_source(lariat, "In", random_rows(4), ROWS), distinct(), json_sink()])
    failed = lariat("run", EXPORT, "--max-memory", "8K", env=NO_DUCKDB, status=4)
    assert "DuckDB cannot be loaded" in failed.err
    lariat("run", EXPORT, env=NO_DUCKDB)
    assert len(stored(lariat)) == 6000


def test_only_a_run_that_needs_duckdb_loads_it(lariat):
    def loads_duckdb(*arguments):
        return "libduckdb" in lariat("run", *arguments, env={"LD_DEBUG": "files"}).err

    source = json_source(lariat, "In", random_rows(5, 10), ROWS)
    assert not loads_duckdb(lariat.write("plain.recipe", "drop :n\n"), "In.jsonl")
    export(lariat, [source, deduplicate(uniqueFields="shop"), json_sink()])
    assert not loads_duckdb(EXPORT)
    export(lariat, [source, deduplicate(filterOperation="n:Last"), json_sink()])
    assert loads_duckdb(EXPORT)


def test_rows_that_cannot_be_spilled_fail_the_run(lariat):
    rows = [{"text": f"{n:01000}"} for n in range(3000)]
    export(lariat, [json_source(lariat, "In", rows), distinct(), json_sink()])
    failed = lariat("run", EXPORT, "--max-memory", "8K", env={"TMPDIR": "/nonexistent"}, status=4)
    assert "TMPDIR" in failed.err
    assert not list(lariat.folder.glob("Out/part-*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_temporary_files_for_long(lariat, number):
    folder = lariat.folder / "temporary"
    folder.mkdir()
    properties = {"partitionFields": "shop", "aggregates": "s:accumulate(n,,true)"}
    subject = stage("W", "WindowAggregation", "sparkcompute", **properties)
    export(lariat, [json_source(lariat, "In", [], ROWS), subject, json_sink()])
    command = [lariat.path, "run", EXPORT, "-"]
    env = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=lariat.folder, env=env) as run:
        while not any(folder.iterdir()):
            assert run.poll() is None
            time.sleep(0.01)
        run.send_signal(number)
        assert run.wait() == -number
    if number == signal.SIGKILL:
        assert any(folder.iterdir())
        lariat("run", EXPORT, env=env)
    assert not any(folder.iterdir())
