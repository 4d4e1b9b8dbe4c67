"""Windows on Pub/Sub, Kafka and pushed messages. No test waits for a set time: a window is either
quiet for an hour, and so stays open, or is waited for until it has closed."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import exports
import kafka_cluster
import pytest
from exports import stage
from kafka_wire import Message
from queues import eventually, is_drained, running, stop

COUNT = "group-by :key 'n:Count(*)'\n"
STAYS_OPEN = "window :time '1m' '1h'\n"
CLOSES_SOON = "window :time '1m' '200ms'\n"
UNTIL_IDLE = ("--until-idle", 1)


def minute(number, second=0):
    return f"{datetime.fromtimestamp(60 * number + second, UTC):%Y-%m-%dT%H:%M:%SZ}"


def event(number, key="a", **more):
    return json.dumps({"time": minute(number, 7), "key": key} | more)


def counts(rows):
    """Fails if two rows for one window and key differ."""
    found = {(row["window_start"], row["key"], row["n"]) for row in rows}
    by_key = {(start, key): count for start, key, count in found}
    assert len(by_key) == len(found)
    return by_key


def random_events(chance, count):
    pairs = [(chance.randrange(40), chance.choice("abc")) for _ in range(count)]
    return [event(*pair) for pair in pairs], Counter((minute(at), key) for at, key in pairs)


def logs(folder):
    return sorted(path.name for path in folder.glob("windows-*/*.*"))


class Stream:
    """One recipe on one queue, with one checkpoint."""

    def __init__(self, lariat, queue, recipe):
        self.lariat = lariat
        self.checkpoint = lariat.folder / "kept"
        self.recipe = lariat.write("r.recipe", recipe)
        self.command = ["run", self.recipe, queue, "--checkpoint", "kept"]
        self.command += ["-o", "rows.jsonl", "--errors", "errors.jsonl"]

    def start(self, *more):
        return running(self.lariat, *self.command, *more)

    def finish(self, *more, **options):
        return self.lariat(*self.command, *UNTIL_IDLE, *more, **options)

    def read(self, name):
        path = self.lariat.folder / name
        text = path.read_bytes() if path.exists() else b""
        return self.lariat.objects(text[: text.rfind(b"\n") + 1])

    @property
    def rows(self):
        return self.read("rows.jsonl")

    @property
    def errors(self):
        return self.read("errors.jsonl")


def save_and_stop(stream, google):
    with stream.start() as process:
        eventually(lambda: is_drained(google, "q"))
        stop(process)


@pytest.fixture
def kafka(lariat):
    with kafka_cluster.mock_cluster(lariat) as cluster:
        yield cluster


def test_a_signal_leaves_windows_open_and_idleness_closes_them(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT + "rename :n :total\n")
    google.publish("q", [event(2), event(1), event(2, "b"), '{"key":"no time"}'])
    save_and_stop(stream, google)
    assert (stream.rows, logs(stream.checkpoint)) == ([], ["120000.open", "60000.open"])
    google.publish("q", [event(2), event(-1)])
    stream.finish("--stats", "stats")
    assert [list(row.values()) for row in stream.rows] == [
        [minute(-1), "a", 1],
        [minute(1), "a", 1],
        [minute(2), "a", 2],
        [minute(2), "b", 1],
    ]
    assert (len(stream.errors), logs(stream.checkpoint)) == (1, [])
    stats = stream.read("stats")[0]
    assert (stats["read"], stats["emitted"], stats["rows"]) == (2, 2, 4)


def test_a_row_for_a_closed_window_is_late_even_after_a_restart(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), CLOSES_SOON + COUNT)
    google.publish("q", [event(5), event(5), event(100_000_000)])
    with stream.start() as process:
        eventually(lambda: stream.rows)
        google.publish("q", [event(5)])
        eventually(lambda: stream.errors)
        stop(process)
    assert counts(stream.rows) == {(minute(5), "a"): 2}
    google.publish("q", [event(5), event(4), event(6)])
    stream.finish()
    assert [row["window_start"] for row in stream.rows] == list(map(minute, [5, 4, 6, 100_000_000]))
    late = f"the row is late: the window that starts at {minute(5)} has closed"
    assert [(error["message"], error["line"]) for error in stream.errors] == [(late, 2)] * 2


def test_counts_are_exact_across_kills_and_lost_acknowledgements(lariat, google):
    """Each message has two rows, in one window or in two."""
    recipe = "split-to-rows :time ' '\n" + STAYS_OPEN + COUNT
    stream = Stream(lariat, google.subscribe("q"), recipe)
    chance = random.Random(int(os.environ.get("LARIAT_SEED", "1")))
    wanted = Counter()
    google.faults(chances={"lostAck": 0.5})
    for _ in range(8):
        pairs = [(chance.randrange(3), chance.randrange(30)) for _ in range(1500)]
        wanted.update((minute(at), "a") for pair in pairs for at in pair)
        with stream.start():
            goal = google.faults().get("Acknowledge", 0) + chance.randrange(1, 4)
            for first in range(0, len(pairs), 100):
                times = (" ".join(map(minute, pair)) for pair in pairs[first : first + 100])
                google.publish("q", [json.dumps({"time": time, "key": "a"}) for time in times])
                if first == 1000:
                    eventually(
                        lambda goal=goal: (
                            google.faults(expireLeases=True).get("Acknowledge", 0) >= goal
                            or is_drained(google, "q")
                        )
                    )
    assert google.subscription("q")["redelivered"] > 0
    # With the leases ended, the last run is spared the minute that it would wait for them.
    google.faults(chances={}, expireLeases=True)
    lariat.write("kept/lock", "")
    stream.finish()
    assert (counts(stream.rows), len(stream.rows)) == (wanted, len(wanted))
    assert (stream.errors, is_drained(google, "q")) == ([], True)


def test_the_leases_of_a_killed_run_are_waited_for(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT)
    google.faults(chances={"lostAck": 1})
    google.publish("q", [event(1)])
    with stream.start():
        eventually(lambda: google.faults().get("lostAck"))
    google.faults(chances={})
    stream.recipe.write_text(CLOSES_SOON + COUNT)
    stream.finish()
    assert (counts(stream.rows), stream.errors) == ({(minute(1), "a"): 1}, [])
    assert is_drained(google, "q")


def test_a_kill_while_a_window_is_written_repeats_its_rows_unchanged(lariat, google):
    fields = [{"name": name, "type": "STRING"} for name in ("window_start", "key", "n")]
    table = google.create_table("t", fields)
    recipe = lariat.write(
        "r", CLOSES_SOON + COUNT + "set-type :n string\nset-type :window_start string\n"
    )
    command = ["run", recipe, google.subscribe("q"), "--checkpoint", "kept", "-o", table]
    command += ["--errors", "errors.jsonl"]
    google.publish("q", [event(1), event(1)])
    google.faults(stallMs=3_600_000)
    with running(lariat, *command):
        eventually(lambda: logs(lariat.folder / "kept") == ["60000.closed"])
        eventually(lambda: is_drained(google, "q"))
    google.publish("q", [event(1)])
    google.faults(stallMs=0)
    with running(lariat, *command) as process:
        eventually(lambda: is_drained(google, "q") and not logs(lariat.folder / "kept"))
        stop(process)
    assert {row["n"] for row in google.table("t")["rows"]} == {"2"}
    assert "the row is late" in (lariat.folder / "errors.jsonl").read_text()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_signal_while_windows_give_their_rows(lariat, google, number):
    """The rows do not fit in the pipe, so the run is where the reader has left it."""
    chance = random.Random(int(os.environ.get("LARIAT_SEED", "1")))
    pairs = [(chance.randrange(3), f"{chance.randrange(9000):060}") for _ in range(12000)]
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT)
    google.publish("q", [event(*pair) for pair in pairs])
    save_and_stop(stream, google)
    lines = []
    for _ in range(3 if number == signal.SIGKILL else 1):
        command = [lariat.path, *map(str, [*stream.command[:5], *UNTIL_IDLE])]
        with subprocess.Popen(command, cwd=lariat.folder, stdout=subprocess.PIPE) as process:
            lines += [process.stdout.readline() for _ in range(chance.randrange(1, 6000))]
            process.send_signal(number)
            lines += [line for line in process.stdout if line.endswith(b"\n")]
        lariat.write("kept/lock", "")  # No message was leased.
    stream.finish()
    rows = lariat.objects(b"".join(lines)) + stream.rows
    wanted = Counter((minute(at), key) for at, key in pairs)
    assert counts(rows) == wanted
    assert (len(rows) > len(wanted)) == (number == signal.SIGKILL)


def test_kafka_messages_that_are_read_again_count_once(lariat, kafka):
    """A second group starts from the beginning, as the first would if no commit had got through."""
    events, wanted = random_events(random.Random(3), 400)
    for partition in range(4):
        kafka.produce("in", [Message(text.encode()) for text in events[partition::4]], partition)
    first = Stream(lariat, kafka.source("in"), STAYS_OPEN + COUNT)
    with first.start():
        eventually(lambda: kafka.committed("in") == len(events))
    second = Stream(lariat, kafka.source("in", "&group=other"), STAYS_OPEN + COUNT)
    second.finish("--stats", "stats")
    assert (counts(second.rows), len(second.rows)) == (wanted, len(wanted))
    stats = second.read("stats")[0]
    assert (stats["read"], stats["emitted"], stats["filtered"]) == (400, 0, 400)


def test_deduplicate_keeps_the_first_row_of_each_window(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + "deduplicate :key\nkeep :id\n")
    google.publish("q", [event(1, id=1), event(1, "b", id=2)])
    save_and_stop(stream, google)
    google.publish("q", [event(1, id=3), event(2, id=4)])
    stream.finish("--stats", "stats")
    assert [row["id"] for row in stream.rows] == [1, 2, 4]
    stats = stream.read("stats")[0]
    assert (stats["emitted"], stats["filtered"]) == (1, 1)


@pytest.mark.parametrize(
    "counting", [CLOSES_SOON + COUNT, "group-by :window_start,:key 'n:Count(*)'\n"]
)
def test_duplicates_are_dropped_and_the_rest_counted(lariat, google, counting):
    stream = Stream(lariat, google.subscribe("q"), CLOSES_SOON + "deduplicate :id\n" + counting)
    google.publish("q", [event(1, id=1), event(1, id=2), event(1, id=1), event(2, id=1)])
    with stream.start() as process:
        eventually(lambda: len(stream.rows) == 2)
        stop(process)
    assert counts(stream.rows) == {(minute(1), "a"): 2, (minute(2), "a"): 1}
    assert (stream.errors, logs(stream.checkpoint)) == ([], [])


def test_hours_wait_for_their_minutes_and_count_each_once(lariat, google):
    hours = "window :window_start '1h' '{}'\ngroup-by :key 'n:Sum(n)'\n"
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT + hours.format("1h"))
    google.publish("q", [event(1), event(1), event(2), event(61)])
    save_and_stop(stream, google)
    minutes = stream.checkpoint / "windows-1"
    saved = {name: (minutes / f"{name}.open").read_bytes() for name in (60000, 3660000)}
    for _ in range(2):
        # The second time, this is what a kill leaves after the hours have taken these minutes.
        for name, content in saved.items():
            (minutes / f"{name}.open").unlink(missing_ok=True)
            (minutes / f"{name}.closed").write_bytes(content)
        with stream.start() as process:
            eventually(lambda: not list(minutes.glob("*.closed")))
            stop(process)
    stream.recipe.write_text(STAYS_OPEN + COUNT + hours.format("0s"))
    with stream.start() as process:
        eventually(lambda: stream.rows)
        stop(process)
    assert counts(stream.rows) == {(minute(60), "a"): 1}
    stream.finish()
    assert (counts(stream.rows), stream.errors) == ({(minute(0), "a"): 3, (minute(60), "a"): 1}, [])


def test_a_bad_row_is_rejected_at_once_and_a_bad_result_when_it_is_made(lariat, google):
    recipe = STAYS_OPEN + "group-by :key 'n:Sum(v)'\n"
    stream = Stream(lariat, google.subscribe("q"), recipe)
    largest = event(1, "b", v=2**63 - 1)
    google.publish("q", [event(1, v=2), event(1, v="x"), largest, largest])
    save_and_stop(stream, google)
    assert ["`Sum` cannot take" in error["message"] for error in stream.errors] == [True]
    stream.finish()
    assert (counts(stream.rows), len(stream.errors)) == ({(minute(1), "a"): 2}, 2)
    assert logs(stream.checkpoint) == []


def test_open_windows_hold_no_descriptors(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT)
    google.publish("q", map(event, reversed(range(300))))
    stream.finish(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert [row["window_start"] for row in stream.rows] == list(map(minute, range(300)))


def test_a_window_that_a_limit_cuts_short_is_given_again_whole(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), CLOSES_SOON + COUNT)
    google.publish("q", [event(1, key) for key in "abc"])
    lariat(*stream.command, "--limit", 2)
    assert [row["key"] for row in stream.rows] == list("ab")
    stream.finish()
    assert [row["key"] for row in stream.rows] == list("ababc")


def test_a_checkpoint_that_cannot_be_written_acknowledges_nothing(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT)
    with stream.start() as process:
        google.publish("q", [event(1)])
        eventually(lambda: is_drained(google, "q"))
        (stream.checkpoint / "windows-1/120000.open").mkdir()
        google.publish("q", [event(2)])
        assert b"cannot write kept/windows-1/120000.open" in process.communicate(timeout=180)[1]
    assert (process.returncode, google.subscription("q")["acknowledged"]) == (4, 1)


@pytest.mark.parametrize(
    ("recipe", "arguments", "message"),
    [
        (COUNT, ["--checkpoint", "kept"], "`group-by` on line 1 needs a `window` before it"),
        ("deduplicate\n", ["--checkpoint", "kept"], "`deduplicate` on line 1 needs a `window`"),
        (STAYS_OPEN + COUNT, [], "`group-by` on line 2 needs --checkpoint DIR"),
        (STAYS_OPEN + COUNT * 2, ["--checkpoint", "kept"], "`group-by` on line 3 needs a `window`"),
    ],
)
def test_what_cannot_run_on_a_queue_is_refused(lariat, recipe, arguments, message):
    command = ["run", lariat.write("r", recipe), "pubsub://p/q", "-o", "rows", *arguments]
    assert message in lariat(*command, status=2).err
    assert [path.name for path in lariat.folder.iterdir()] == ["r"]


def test_a_checkpoint_is_for_one_process_one_grouping_and_one_format(lariat, google):
    stream = Stream(lariat, google.subscribe("q"), STAYS_OPEN + COUNT)
    google.publish("q", [event(1)])
    with stream.start() as process:
        eventually(lambda: is_drained(google, "q"))
        assert "the checkpoint kept is in use by another process" in stream.finish(status=4).err
        stop(process)
    google.publish("q", [event(1)])
    for other in (
        "window :time '2m' '1h'\n" + COUNT,
        STAYS_OPEN + "group-by :time 'n:Count(*)'\n",
        STAYS_OPEN + "group-by :key 'n:Max(key)'\n",
        STAYS_OPEN + "deduplicate :key\n",
        "drop :key\n",
    ):
        stream.recipe.write_text(other)
        assert "is from a different grouping" in stream.finish(status=2).err
    stream.recipe.write_text("uppercase :key\nwindow :time '60s' '2h'\n" + COUNT)
    lariat.write("kept/format", "2\n")
    assert "has format `2`, and this lariat reads format 1" in stream.finish(status=2).err
    lariat.write("kept/format", "1\n")
    stream.finish()
    assert counts(stream.rows) == {(minute(1), "a"): 1, (minute(1), "A"): 1}


def copy_checkpoint(lariat, name):
    """The source may be read-only, so its permissions are not copied."""
    source = lariat.root / "tests/e2e/checkpoint-1" / name
    for path in filter(Path.is_file, source.rglob("*")):
        lariat.write(f"kept/{path.relative_to(source)}", path.read_bytes())


def test_a_checkpoint_of_format_1_opens(lariat, google):
    """Minute 0 is done, 1 has closed but is not stored, and 2 has a repeat and a torn block."""
    fixture = lariat.root / "tests/e2e/checkpoint-1"
    stream = Stream(lariat, google.subscribe("q"), (fixture / "recipe").read_text())
    copy_checkpoint(lariat, "by-time")
    google.publish("q", [event(at, price="1.25") for at in range(3)])
    stream.finish()
    assert stream.rows == lariat.objects((fixture / "rows.jsonl").read_bytes())
    assert ["is late" in error["message"] for error in stream.errors] == [True, True]


def test_the_example(lariat, google):
    folder = lariat.root / "examples/windows"
    command = [sys.executable, "-B", folder / "count_errors.py", lariat.path]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    from_file = lariat("run", folder / "errors.recipe", folder / "logs.jsonl").out
    assert shown.endswith(from_file)
    assert [row["errors"] for row in lariat.objects(from_file.encode())] == [2, 1, 2]


# ---- The server ----


def test_a_pipeline_keeps_its_windows_across_kills_and_versions(lariat, server):
    server.start().upload(STAYS_OPEN + COUNT)
    server.define(input="push", output="rows.jsonl")
    server.push(event(1), messageId="1")
    server.push(event(1))
    server.kill()
    server.start().await_state("running")
    server.push(event(1), messageId="1")
    server.push(event(1), messageId="2")
    server.push(event(1))

    server.upload(STAYS_OPEN + "group-by :time 'n:Count(*)'\n")
    assert "different grouping" in server.await_state("failed")["error"]
    server.upload(CLOSES_SOON + COUNT)
    eventually(lambda: (server.data / "rows.jsonl").read_bytes().endswith(b"\n"))
    assert counts(server.stored("rows.jsonl")) == {(minute(1), "a"): 4}


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_deleted_pipeline_takes_its_checkpoint_with_it(lariat, server, is_stopped):
    checkpoints = lariat.folder / "state/checkpoints"
    server.start().upload(STAYS_OPEN + COUNT)
    server.define(input="push", output="rows.jsonl")
    server.push(event(1))
    if is_stopped:
        server("POST", "/v1/pipelines/q/stop")
    shutil.copytree(checkpoints / "q", lariat.folder / "copy")
    server("DELETE", "/v1/pipelines/q", status=204)
    eventually(lambda: not list(checkpoints.iterdir()))
    server.stop()
    (lariat.folder / "copy").rename(checkpoints / "q")
    server.start()
    assert list(checkpoints.iterdir()) == []


def test_a_pipeline_without_a_window_is_refused(server):
    server.start().upload(COUNT)
    reply = server.define(input="push", output="rows.jsonl", status=422)
    assert "needs a `window`" in reply.message


# ---- Streaming exports ----

ROW = exports.schema(message="string")
COUNTER = stage(
    "Count", "GroupByAggregate", "batchaggregator", groupByFields="message", aggregates="n:Count(*)"
)
DISTINCT = stage("Once", "Distinct", "batchaggregator", fields="message")


def window(width, slide):
    return stage("Last", "Window", "windower", width=str(width), slideInterval=str(slide))


def streaming(lariat, *stages, other=(), **config):
    """Gives the arguments that run the stages on the subscription `q`."""
    properties = {"project": "p", "subscription": "q", "format": "text"}
    source = stage("In", "GoogleSubscriber", "streamingsource", **properties)
    decode = exports.wrangler("keep :message\nset-charset :message 'utf-8'", schema=ROW)
    exports.export(lariat, [source, decode, *stages, exports.json_sink()], other, **config)
    return ["run", exports.EXPORT, "--checkpoint", "kept", "-o", "rows.jsonl"]


def stored(lariat):
    return Stream(lariat, "", "").rows


def totals(rows):
    return sum((Counter({row["message"]: row.get("n", 1)}) for row in rows), Counter())


def test_an_aggregator_works_on_each_batch_alone(lariat, google):
    google.subscribe("q")
    command = streaming(lariat, COUNTER, batchInterval="1s")
    lariat("compile", exports.EXPORT, "-o", "p.lbc")
    with running(lariat, "run", "p.lbc", *command[2:]) as process:
        for published in (1, 2):
            google.publish("q", list("aab"))
            eventually(lambda total=3 * published: totals(stored(lariat)).total() == total)
        stop(process)
    assert totals(stored(lariat)) == {"a": 4, "b": 2}
    assert (lariat.folder / "kept/grouping").read_text().startswith("1000 ms of arrival")


@pytest.mark.parametrize(
    ("stages", "wanted"),
    [
        ([], {"a": 6, "b": 3}),
        ([COUNTER], {"a": 6, "b": 3}),
        ([DISTINCT, COUNTER], {"a": 3, "b": 3}),
    ],
)
def test_a_sliding_window_gives_each_row_to_several_windows(lariat, google, stages, wanted):
    google.subscribe("q")
    command = streaming(lariat, window(3 * 10**8, 10**8), *stages)
    google.publish("q", list("aab"))
    with running(lariat, *command) as process:
        eventually(lambda: is_drained(google, "q"))
        stop(process)
    assert stored(lariat) == []
    lariat(*command, *UNTIL_IDLE)
    assert (totals(stored(lariat)), logs(lariat.folder / "kept")) == (wanted, [])
    assert len(stored(lariat)) == (6 if stages else 9)


def test_windows_by_arrival_in_a_checkpoint_of_format_1_open(lariat, google):
    google.subscribe("q")
    copy_checkpoint(lariat, "by-arrival")
    lariat(*streaming(lariat, window(7200, 3600), COUNTER), *UNTIL_IDLE)
    assert stored(lariat) == [{"message": "a", "n": 2}, {"message": "b", "n": 1}] * 2


def joiner(required):
    properties = {"selectedFields": "Count.message, Count.n, Names.name"}
    properties |= {"joinKeys": "Count.message = Names.letter", "requiredInputs": required}
    return stage("Join", "Joiner", "batchjoiner", **properties)


def test_windows_left_by_an_earlier_run_wait_for_a_join_to_read_its_file(lariat, google):
    google.subscribe("q")
    copy_checkpoint(lariat, "by-arrival")
    lariat.write("kept/windows-1/closed", f"{2**50} 0\n")
    rows = [{"letter": "a", "name": "Alfa"}]
    names = exports.json_source(
        lariat, "Names", rows, exports.schema(letter="string", name="string")
    )

    def command(required):
        stages = [window(7200, 3600), COUNTER, joiner(required)]
        return streaming(lariat, *stages, other=[names, joiner(required)])

    assert "would hold rows for ever" in lariat(*command("Names"), status=2).err
    lariat(*command("Count, Names"), *UNTIL_IDLE)
    assert stored(lariat) == [{"message": "a", "n": 2, "name": "Alfa"}] * 2


def test_two_aggregates_of_one_window_are_joined(lariat, google):
    google.subscribe("q")
    google.publish("q", list("aab"))
    last = window(2 * 10**8, 10**8)
    properties = {"groupByFields": "message", "aggregates": "name:First(message)"}
    names = stage("Names", "GroupByAggregate", "batchaggregator", **properties)
    join = joiner("Count, Names")
    join["plugin"]["properties"]["joinKeys"] = "Count.message = Names.message"
    lariat(*streaming(lariat, last, COUNTER, join, other=[last, names, join]), *UNTIL_IDLE)
    wanted = [{"message": "a", "n": 2, "name": "a"}, {"message": "b", "n": 1, "name": "b"}]
    assert stored(lariat) == wanted * 2


def test_a_file_in_place_of_the_queue_is_one_window(lariat):
    command = streaming(lariat, window(30, 10), COUNTER)
    lariat(*command, lariat.write("in.txt", "a\n" * 5))
    assert stored(lariat) == [{"message": "a", "n": 5}]
    assert not (lariat.folder / "kept").exists()


def test_bad_streaming_exports_are_refused(lariat):
    command = streaming(lariat, window(0, 10))
    assert "`width` must be a number of seconds above 0" in lariat(*command, status=1).err
    command = streaming(lariat, COUNTER, batchInterval="soon")
    assert "`batchInterval` must be a time such as" in lariat(*command, status=1).err
    command = streaming(lariat, COUNTER, window(10, 10))
    assert "stage `Last` takes rows that have been through" in lariat(*command, status=2).err
    exports.export(
        lariat, [exports.json_source(lariat, "In", [], ROW), COUNTER, exports.json_sink()]
    )
    assert "is in a batch pipeline" in lariat(*command, "pubsub://p/q", status=2).err
