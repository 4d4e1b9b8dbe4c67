"""Each action by itself."""

import json

import pytest
from exports import EXPORT, export, json_sink, json_source, stored, wrangler
from workflows import Web, action, alone, arguments, files_in, post_action

OBJECTS = ["b/logs/may/1.txt", "b/logs/may/x/2.txt", "b/logs/maybe.txt", "b/logs/top.csv"]


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture
def bucket(google):
    for name in OBJECTS:
        google.put_object(name, name.encode())
    google.faults(pageItems=2)
    return google


def act(lariat, plugin, *more, status=0, **properties):
    return lariat("run", alone(lariat, action("A", plugin, **properties)), *more, status=status)


def added(google):
    return sorted(set(google.object_names()) - set(OBJECTS))


def kept(google):
    return sorted(set(google.object_names()) & set(OBJECTS))


def test_copies_go_where_the_source_and_the_destination_say(lariat, bucket):
    bucket.put_object("c/marked/", b"")
    for source, destination, recursive, wanted in [
        ("logs/top.csv", "c/new.csv", False, ["new.csv"]),
        ("logs/top.csv", "c/to/", False, ["to/top.csv"]),
        ("logs/may/", "c", False, ["logs/may/1.txt"]),
        ("logs/may/", "c/to/", True, ["to/1.txt", "to/x/2.txt"]),
        ("logs/may", "c/to/", False, ["to/maybe.txt"]),
        (
            "logs/may",
            "c/marked",
            True,
            ["marked/may/1.txt", "marked/may/x/2.txt", "marked/maybe.txt"],
        ),
        ("logs/may/x", "c/to", True, ["to/2.txt"]),
        ("logs/*/*.txt", "c/to", False, ["to/1.txt"]),
        ("logs/m*y", "c/to/", True, ["to/may/1.txt", "to/may/x/2.txt"]),
        ("nothing/", "c/to/", True, []),
    ]:
        paths = {"sourcePath": f"gs://b/{source}", "destPath": destination}
        act(lariat, "GCSCopy", recursive=json.dumps(recursive), **paths)
        made = [name for name in added(bucket) if name != "c/marked/"]
        assert made == [f"c/{name}" for name in wanted], paths
        for name in made:
            assert bucket.get_object(name).decode() in OBJECTS
            bucket.call("DELETE", f"control/objects/{name}")
    assert kept(bucket) == OBJECTS


def test_a_move_makes_its_bucket_and_survives_faults(lariat, bucket):
    bucket.faults(missingBuckets=["c"], chances={"unavailable": 0.2})
    paths = {"sourcePath": "b/logs/may/", "destPath": "gs://c/old/", "recursive": "true"}
    act(lariat, "GCSMove", project="mine", location="EU", **paths)
    assert (added(bucket), kept(bucket)) == (["c/old/1.txt", "c/old/x/2.txt"], OBJECTS[2:])
    assert bucket.call("GET", "control/buckets") == {"c": {"project": "mine", "location": "EU"}}


def test_a_move_that_would_lose_an_object_moves_none(lariat, bucket):
    bucket.put_object("c/top.csv", b"older")
    bucket.put_object("b/logs/june/1.txt", b"june")
    before = bucket.object_names()
    for source, destination, overwrite, reason in [
        ("b/logs/", "b/logs/", "true", "both read and written"),
        ("b/logs/*/1.txt", "c/to/", "true", "written twice"),
        ("b/logs/top.csv", "c/top.csv", "false", "`overwrite` is not true"),
    ]:
        paths = {"sourcePath": source, "destPath": destination}
        assert reason in act(lariat, "GCSMove", overwrite=overwrite, status=4, **paths).err
    bucket.faults(denied=["objects.rewrite"])
    paths = {"sourcePath": "b/logs/top.csv", "destPath": "c/top.csv", "overwrite": "true"}
    assert "not permitted" in act(lariat, "GCSMove", status=4, **paths).err
    assert bucket.object_names() == before
    bucket.faults(denied=[])
    act(lariat, "GCSMove", **paths)
    assert bucket.get_object("c/top.csv") == b"b/logs/top.csv"


def test_buckets_and_folders_are_made(lariat, bucket, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    bucket.faults(missingBuckets=["c", "d"])
    assert "no project" in act(lariat, "GCSBucketCreate", paths="c", status=4).err
    paths = "gs://c, gs://d/x/y,b/logs"
    strict = act(lariat, "GCSBucketCreate", paths=paths, failIfExists="true", status=4)
    assert "gs://b/logs exists" in strict.err
    assert not bucket.call("GET", "control/buckets")
    act(lariat, "GCSBucketCreate", "-D", "project=p", paths=paths, project="auto-detect")
    assert (sorted(bucket.call("GET", "control/buckets")), added(bucket)) == (
        ["c", "d"],
        ["d/x/y/"],
    )


@pytest.mark.parametrize(
    ("paths", "left"),
    [("gs://b/logs/may,gs://b/none", OBJECTS[2:]), ("b/logs/*.txt", OBJECTS[:2] + OBJECTS[3:])],
)
def test_objects_and_whole_folders_are_deleted(lariat, bucket, paths, left):
    act(lariat, "GCSBucketDelete", paths=paths)
    assert kept(bucket) == left


def test_a_bucket_is_deleted_and_a_denial_is_only_told(lariat, bucket):
    bucket.faults(denied=["objects.delete"])
    assert "not permitted" in act(lariat, "GCSBucketDelete", paths="gs://b").err
    bucket.faults(denied=[])
    act(lariat, "GCSBucketDelete", paths="gs://b")
    assert (kept(bucket), bucket.faults()["buckets.delete"]) == ([], 1)


def test_nothing_is_deleted_for_an_empty_or_unfilled_path(lariat, bucket):
    lariat.write("work/keep.txt", "")
    for plugin, properties, reason in [
        ("GCSBucketDelete", {"paths": "gs://b/${dir}"}, "leaves a part of `paths` empty"),
        ("GCSBucketDelete", {"paths": "gs://b/logs/${dir}*"}, "leaves a part"),
        ("GCSBucketDelete", {"paths": "${whole}"}, "leaves a part"),
        ("GCSBucketDelete", {"paths": "gs://b/${other}"}, "needs the macro"),
        ("GCSBucketDelete", {"paths": "gs://b/.."}, "not of the form"),
        ("GCSMove", {"sourcePath": "b/${dir}", "destPath": "c"}, "leaves a part"),
        ("FileDelete", {"path": " "}, "has no `path`"),
        ("FileDelete", {"path": "work/${dir}"}, "leaves a part"),
        ("FileDelete", {"path": "work/${dir"}, "not a whole path"),
        ("FileDelete", {"path": "work/."}, "name the folder"),
        ("FileDelete", {"path": "work", "fileRegex": "${dir}"}, "leaves `fileRegex` empty"),
        ("FileDelete", {"path": "work", "dryRun": "true"}, "property `dryRun`"),
    ]:
        given = ("-D", "dir=", "-D", "whole=gs://b/${dir}")
        assert reason in act(lariat, plugin, *given, status=1, **properties).err
    assert (kept(bucket), files_in(lariat.folder / "work")) == (OBJECTS, ["keep.txt"])


def test_files_are_moved(lariat):
    work = lariat.folder / "w"
    for name in ("in/a.csv", "in/b.txt", "in/sub/c.csv", "in/done/old.csv", "one"):
        lariat.write(f"w/{name}", name)
    act(lariat, "FileMove", sourcePath="w/in", destPath="w/csv", fileRegex=r".*\.csv")
    act(lariat, "FileMove", sourcePath=f"file://{work}/in/", destPath=f"{work}/in/done")
    act(lariat, "FileMove", sourcePath="w/one", destPath="w/new/two")
    act(lariat, "FileMove", sourcePath="w/new/two", destPath="w/csv")
    done = ["in/done/b.txt", "in/done/old.csv", "in/done/sub/c.csv"]
    assert files_in(work) == ["csv/a.csv", "csv/two", *done]

    clash = {"sourcePath": "w/csv/two", "destPath": "w/csv/a.csv"}
    assert "exists" in act(lariat, "FileMove", status=4, **clash).err
    assert "exists" in act(lariat, "FileMove", continueOnError="true", **clash).err
    assert (work / "csv/a.csv").read_text() == "in/a.csv"
    assert "no file" in act(lariat, "FileMove", sourcePath="w/x", destPath="w/y", status=4).err


def test_files_are_deleted_but_not_through_links(lariat):
    work = lariat.folder / "w"
    for name in ("in/a.tmp", "in/a.tmp.gz", "in/sub/b.tmp", "safe/c.tmp"):
        lariat.write(f"w/{name}", "")
    (work / "in/sub/link").symlink_to(work / "safe")
    act(lariat, "FileDelete", path="w/in", fileRegex=r".*\.tmp")
    assert files_in(work) == ["in/a.tmp.gz", "in/sub/b.tmp", "safe/c.tmp"]
    act(lariat, "FileDelete", path="w/in/")
    assert ([path.name for path in work.iterdir()], files_in(work)) == (["safe"], ["safe/c.tmp"])


def test_the_file_actions_reach_a_bucket(lariat, bucket):
    act(
        lariat, "FileMove", sourcePath="gs://b/logs", destPath="gs://c/to", fileRegex=r"may|.*\.csv"
    )
    assert added(bucket) == ["c/to/may/1.txt", "c/to/may/x/2.txt", "c/to/top.csv"]
    act(lariat, "FileDelete", path="gs://c/to/may")
    assert (added(bucket), kept(bucket)) == (["c/to/top.csv"], ["b/logs/maybe.txt"])


def set_and_show(lariat, setter, *names, status=0):
    recipe = "\n".join(f"set-column :{name} exp:{{ '${{{name}}}' }}" for name in names)
    export(lariat, [setter, json_source(lariat, "In", [{}]), wrangler(recipe), json_sink()])
    done = lariat("run", EXPORT, status=status)
    return done.err if status else stored(lariat)[0]


def test_arguments_of_each_type_come_from_a_bucket(lariat, google):
    typed = {
        "s": 7,
        "c": ("CHAR", "æb"),
        "i": ("int", "12"),
        "d": ("double", 3),
        "f": ("float", 0.1),
        "m": ("map", {"a": 1, "b": "x"}),
    }
    google.put_object("b/args.json", arguments(**typed).encode())
    setter = action("Set", "GCSArgumentSetter", path="gs://b/args.json")
    wanted = {"s": "7", "c": "æ", "i": "12", "d": "3.0", "f": "0.1", "m": "a=1;b=x"}
    assert set_and_show(lariat, setter, *typed) == wanted


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ("<html>hunter2", "not a JSON object"),
        (arguments(v=None), "`v`: it has no `value`"),
        (arguments(v=("long", 1)), "no type `long`"),
        (arguments(v=("int", "hunter2")), "not of the type `int`"),
        (arguments(v=("import", "file:///hunter2")), "not an http or https"),
    ],
)
def test_a_bad_document_fails_without_showing_its_values(lariat, web, document, reason):
    setter = action("Set", "ArgumentSetter", url=web.url("/a", document))
    said = set_and_show(lariat, setter, "v", status=4)
    assert reason in said
    assert "hunter2" not in said


def test_a_request_is_retried_and_its_headers_stay_with_their_host(lariat, web):
    with Web() as other:
        document = arguments(m=("map", {"a": 1, "b": 2}), t=("import", other.url("/text", "far")))
        web.url("/b", (302, other.url("/c", document)))
        setter = action(
            "Set",
            "ArgumentSetter",
            url=web.url("/a", [(503, None), (307, "b")]),
            method="post",
            body="ask",
            numRetries="1",
            requestHeaders="X-Key: k; Accept: a/b; q=1\nX-More:m:n",
        )
        assert set_and_show(lariat, setter, "m", "t") == {"m": "a:1,b:2", "t": "far"}
    assert (web.paths(), other.paths()) == (["/a", "/a", "/b"], ["/c", "/text"])
    last = web.requests[-1]
    sent = [last.headers[name] for name in ("X-Key", "Accept", "X-More")]
    assert (last.command, last.body, sent) == ("POST", "ask", ["k", "a/b; q=1", "m:n"])
    assert (other.requests[0].command, other.requests[0].headers["X-Key"]) == ("GET", None)


def test_a_failed_request_names_only_its_host(lariat, web):
    web.url("/loop", (302, "/loop"))
    for page, more, reason in [
        ((404, None), {"numRetries": "3"}, "HTTP status 404"),
        ((302, "/loop"), {"followRedirects": "false"}, "HTTP status 302"),
        ((302, "/loop"), {}, "redirects more than"),
    ]:
        said = act(lariat, "ArgumentSetter", url=web.url("/hook?t=1", page), status=4, **more).err
        assert (reason in said, web.host in said, "hook" in said) == (True, True, False)
    assert web.paths().count("/hook?t=1") == 3


def test_a_marker_is_written_only_after_a_success(lariat, google):
    marker = post_action("Done", "GCSDoneFileMarker", path="gs://b/out/_DONE")
    path = alone(lariat, action("A", "FileDelete", path="scrap"), marker)
    lariat("run", path, status=4)
    assert google.object_names() == []
    lariat.write("scrap", "")
    lariat("run", path)
    assert google.get_object("b/out/_DONE") == b""
