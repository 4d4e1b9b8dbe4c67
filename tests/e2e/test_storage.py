import gzip
import json

from queues import ID_RECIPE


def test_a_glob_is_listed_in_pages_and_read_through_broken_downloads(lariat, google):
    for at in range(7):
        google.put_object(f"b/in/{at}.json", b'{"id":%d}\n' % at)
    google.put_object("b/in/7%20%26.json", gzip.compress(b'{"id":7}'))
    google.put_object("b/in/8.json", b"")
    google.put_object("b/in/deeper/9.json", b'{"id":9}\n')
    google.put_object("b/in/notes.txt", b'{"id":10}\n')
    google.faults(chances={"shortDownload": 0.3, "unavailable": 0.2})
    recipe = lariat.write("r", "keep :id")
    for address, wanted in [
        ("in/*.json", [*range(8)]),
        ("**.json", [*range(8), 9]),
        ("in/deeper", [9]),
    ]:
        assert [
            row["id"] for row in lariat.objects(lariat("run", recipe, f"gs://b/{address}").stdout)
        ] == wanted
    assert "no object matches" in lariat("run", recipe, "gs://b/out/*", status=4).err


def test_a_large_object_goes_up_and_comes_down_whole(lariat, google):
    text = "".join(f"line {at} {'x' * 90}\n" for at in range(200_000))
    google.faults(chances={"shortDownload": 0.3, "partChunk": 0.3, "cut": 0.15})
    lariat("copy", lariat.write("big.txt", text), "gs://b/big.txt")
    assert google.get_object("b/big.txt") == text.encode()
    assert lariat("copy", "gs://b/big.txt", "-").out == text


def test_an_object_takes_the_format_of_its_name(lariat, google):
    lariat("run", lariat.write("r", ""), "-o", "gs://b/rows.csv", stdin='{"id":1,"name":"a,b"}\n')
    assert google.get_object("b/rows.csv").splitlines() == [b"id,name", b'1,"a,b"']


def test_objects_are_published_and_a_queue_makes_objects(lariat, google):
    queue = google.subscribe("q")
    google.put_object("b/a.json", b'{"id":1}\n\n{"id":2}\n')
    lariat("copy", "gs://b/*.json", queue, "--rate", 1000)
    lariat(
        "run", lariat.write("r", ID_RECIPE), queue, "-o", "gs://b/out/rows.jsonl", "--until-idle", 1
    )
    lines = lariat("copy", "gs://b/out/rows-*.jsonl", "-").out.splitlines()
    assert sorted(json.loads(line)["id"] for line in lines) == [1, 2]
