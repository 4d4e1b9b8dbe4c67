"""A queue's rows as a series of whole files or objects."""

import contextlib
import json
import re
import socket
import urllib.request

import pytest
from compressed import unpack
from queues import eventually, is_drained, running, stop

PART = r"rows-\d{8}T\d{6}Z-[0-9a-f]+-\d{6}"
NEVER = ("--roll-after", 3600)


def publish(google, numbers):
    google.publish("q", [json.dumps({"id": number}) for number in numbers])


def ids_in(lariat, *addresses):
    rows = lariat.objects(lariat("copy", *addresses, "-", "--to", "jsonl").stdout)
    return [row["id"] for row in rows]


class Folder:
    def __init__(self, lariat, google):
        self.path = lariat.folder / "out"
        self.path.mkdir()
        self.output = "out/rows.parquet"

    def parts(self):
        return sorted(f"out/{each.name}" for each in self.path.glob("[!.]*"))


class Bucket:
    def __init__(self, lariat, google):
        self.google = google
        self.output = "gs://b/out/rows.parquet"

    def parts(self):
        return sorted(f"gs://{name}" for name in self.google.object_names())


@pytest.fixture(params=[Folder, Bucket])
def place(request, lariat, google):
    google.subscribe("q")
    return request.param(lariat, google)


def command(lariat, output, *flags, recipe=""):
    return "run", lariat.write("r", recipe), "pubsub://p/q", "-o", output, *flags


def test_files_roll_by_age_and_sort_across_restarts(lariat, google, place):
    for numbers in (0, 1), (2,):
        with running(lariat, *command(lariat, place.output, "--roll-after", 0.05)) as process:
            for number in numbers:
                publish(google, [number])
                eventually(lambda: is_drained(google, "q"))
                assert len(place.parts()) == number + 1
            stop(process)
    assert all(re.search(PART + r"\.parquet$", part) for part in place.parts())
    assert [ids_in(lariat, part) for part in place.parts()] == [[0], [1], [2]]


def test_an_idle_queue_closes_its_file(lariat, google, place):
    publish(google, range(50))
    lariat(*command(lariat, place.output, *NEVER, "--until-idle", 0.3))
    assert sorted(ids_in(lariat, *place.parts())) == list(range(50))
    assert is_drained(google, "q")


def has_in_flight(address, count):
    with contextlib.suppress(OSError), urllib.request.urlopen(f"http://{address}/metrics") as reply:
        return re.search(rf"^lariat_records_in_flight\S* {count}$", reply.read().decode(), re.M)
    return None


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_message_waits_for_its_file(lariat, google, place, is_killed):
    publish(google, range(50))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    arguments = command(lariat, place.output, *NEVER, "--metrics", address)
    with running(lariat, *arguments) as process:
        eventually(lambda: has_in_flight(address, 50))
        if not is_killed:
            stop(process)
    stored = [number for part in place.parts() for number in ids_in(lariat, part)]
    assert sorted(stored) == ([] if is_killed else list(range(50)))
    assert google.subscription("q")["acknowledged"] == len(stored)


def test_filtered_messages_make_no_file_and_do_not_settle_the_columns(lariat, google, place):
    recipe = "filter-row-if-true exp:{id == 0}"
    arguments = command(lariat, place.output, "--roll-after", 0.05, recipe=recipe)
    with running(lariat, *arguments) as process:
        for number in 0, 1, 0:
            publish(google, [number])
            eventually(lambda: is_drained(google, "q"))
        stop(process)
    assert [ids_in(lariat, part) for part in place.parts()] == [[1]]


def test_files_roll_by_size(lariat, google):
    google.subscribe("q")
    for first in range(0, 180, 30):
        google.publish(
            "q", [json.dumps({"id": first + at, "t": "x" * 100_000}) for at in range(30)]
        )
    with running(lariat, *command(lariat, "rows.parquet", *NEVER)) as process:
        eventually(lambda: google.subscription("q")["acknowledged"] > 0)
        assert list(lariat.folder.glob("rows-*.parquet"))
        stop(process)
    stored = lariat("run", lariat.write("k", "keep :id"), "rows-*.parquet").stdout
    assert len(lariat.objects(stored)) == google.subscription("q")["acknowledged"]


def test_a_file_that_cannot_be_made_leaves_its_messages_in_the_queue(lariat, google):
    google.subscribe("q")
    folder = Folder(lariat, google)
    with running(lariat, *command(lariat, folder.output, "--roll-after", 0.05)) as process:
        publish(google, [1])
        eventually(lambda: is_drained(google, "q"))
        folder.path.rename(lariat.folder / "moved")
        publish(google, [2])
        assert process.wait(180) == 4
    assert google.subscription("q")["acknowledged"] == 1
    lariat(*command(lariat, folder.output), status=4)


def test_a_stream_cannot_take_rolling_files(lariat, google):
    google.subscribe("q")
    assert "series of files" in lariat(*command(lariat, "-", "--to", "parquet"), status=2).err


@pytest.mark.parametrize(
    ("extension", "wanted"), [("csv.gz", b"id\n%d\n"), ("jsonl.zst", b'{"id":%d}\n')]
)
def test_each_object_is_a_whole_file_with_the_whole_extension(lariat, google, extension, wanted):
    google.subscribe("q")
    arguments = command(lariat, f"gs://b/rows.{extension}", "--roll-after", 0.05)
    with running(lariat, *arguments) as process:
        for number in 0, 1:
            publish(google, [number])
            eventually(lambda: is_drained(google, "q"))
        stop(process)
    names = sorted(google.object_names())
    assert all(re.fullmatch(f"b/{PART}\\.{extension}", name) for name in names)
    contents = [unpack(extension.split(".")[1], google.get_object(name)) for name in names]
    assert contents == [wanted % 0, wanted % 1]


def test_a_pipeline_answers_a_push_once_its_file_is_in_place(lariat, server):
    server.start().upload("keep :id")
    server.define(input="push", output="rows.parquet", roll_after=0.05)
    for number in 0, 1:
        server.await_state("running")
        server.push(json.dumps({"id": number}))
        assert ids_in(lariat, "data/rows-*.parquet") == list(range(number + 1))
        server.kill()
        server.start()
