"""The `join` directive."""

import gzip
import json
import random

import pytest
from servers import Server

JOIN = "join 'stores' :store :id"
STORES = "id,city\nS1,Oslo\nS2,Bergen\n"
BOUND = ("--resource", "stores=stores.csv")
SPILLING = ("--max-memory", "1")
BOTH_WAYS = pytest.mark.parametrize("memory", [(), SPILLING], ids=["in-memory", "spilled"])


@pytest.fixture(autouse=True)
def stores(lariat):
    lariat.write("stores.csv", STORES)


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def bind(lariat, rows):
    return "--resource", f"stores={lariat.write('stores.jsonl', as_lines(rows))}"


def statistics(lariat):
    return json.loads((lariat.folder / "stats.json").read_text())


def refusal(lariat, *arguments, recipe=JOIN):
    return lariat("run", lariat.write("r.recipe", recipe), *arguments, status=1).err


def reference_join(rows, others, keys, is_inner):
    added = list(dict.fromkeys(name for other in others for name in other if name not in keys))
    joined, unmatched = [], 0
    for row in rows:
        matches = [
            other
            for other in others
            if all(row.get(key) is not None and row[key] == other.get(key) for key in keys)
        ]
        unmatched += not matches
        for other in matches or ([] if is_inner else [{}]):
            names = {name: f"stores_{name}" if name in row else name for name in added}
            joined.append(row | {names[name]: other.get(name) for name in added})
    return joined, unmatched


@BOTH_WAYS
@pytest.mark.parametrize("seed", range(6))
def test_random_joins_agree_with_a_reference(lariat, seed, memory):
    chance = random.Random(seed)

    def random_row(number, columns):
        keys = {
            "a": [None, 1, 2, 2.0, 2.5, 10**20, -3],
            "b": [None, "", "x", "x\0", "é", "y" * 700],
        }
        row = {"n": number} | {key: chance.choice(values) for key, values in keys.items()}
        row |= {name: chance.choice([None, 7, "q", [1, {"z": None}]]) for name in columns}
        return {name: value for name, value in row.items() if chance.random() < 0.9}

    rows = [random_row(number, "pq") for number in range(chance.choice([40, 6000]))]
    others = [random_row(number, "qrs") for number in range(30)]
    keys, is_inner = [["a"], ["b"], ["a", "b"]][seed // 2], seed % 2 == 1
    listed = ",".join(f":{key}" for key in keys)
    recipe = f"join 'stores' {listed} {listed} {'inner' if is_inner else 'left'}"
    got, errors = lariat.apply(
        recipe, rows, *bind(lariat, others), "--stats", "stats.json", *memory
    )
    expected, unmatched = reference_join(rows, others, keys, is_inner)
    assert [list(row.items()) for row in got] == [list(row.items()) for row in expected]
    counts = statistics(lariat)
    assert (errors, counts["unmatched_rows"]) == ([], unmatched)
    assert counts["filtered"] == (unmatched if is_inner else 0)
    assert counts["emitted"] + counts["filtered"] == counts["read"] == len(rows)


def test_a_large_side_keeps_the_order_of_the_input(lariat):
    chance = random.Random(1)
    others = [{"id": n, "pad": f"{n:0200}"} for n in chance.sample(range(20_000), 20_000)]
    rows = [{"store": chance.randrange(25_000)} for _ in range(20_000)]
    got, _ = lariat.apply(JOIN, rows, *bind(lariat, others), "--max-memory", "1000000")
    assert got == [
        row | {"pad": f"{row['store']:0200}" if row["store"] < 20_000 else None} for row in rows
    ]


@BOTH_WAYS
def test_a_record_is_filtered_only_if_it_loses_every_row(lariat, memory):
    recipe = f"split-to-rows :store ','\n{JOIN} inner\nuppercase :city"
    rows = [{"store": store} for store in ("S1,S9", "S9,S2", "S8,S9", "S9")]
    got, _ = lariat.apply(recipe, rows, *BOUND, "--stats", "stats.json", *memory)
    assert [row["city"] for row in got] == ["OSLO", "BERGEN"]
    counts = statistics(lariat)
    assert (counts["emitted"], counts["filtered"], counts["unmatched_rows"]) == (2, 2, 5)


@BOTH_WAYS
def test_the_summary_counts_rows_without_a_match(lariat, memory):
    recipe = lariat.write("r.recipe", JOIN)
    rows = as_lines({"store": store} for store in ("S1", "S8", None))
    assert (
        "2 rows found no match"
        in lariat("run", recipe, *BOUND, "--summary", *memory, stdin=rows).err
    )


def test_taken_names_get_the_prefix_as_often_as_they_need(lariat):
    row = {"store": "S1", "CITY": 1, "stores_city": 2}
    assert lariat.apply(JOIN, [row], *BOUND)[0] == [row | {"stores_stores_city": "Oslo"}]


@BOTH_WAYS
def test_a_number_against_text_is_an_error(lariat, memory):
    rows, errors = lariat.apply(JOIN, [{"store": 1}, {"store": "S1"}], *BOUND, *memory)
    assert rows == [{"store": "S1", "city": "Oslo"}]
    assert [(error["directive"], error["line"]) for error in errors] == [("join", 1)]
    assert "never equal `id` of `stores`" in errors[0]["message"]
    assert "`set-type`" in errors[0]["message"]


def test_blank_text_among_numbers_just_finds_no_match(lariat):
    others = bind(lariat, [{"id": 1, "city": "Oslo"}])
    rows, errors = lariat.apply(
        f"set-type :store int\n{JOIN}", [{"store": "1"}, {"store": ""}], *others
    )
    assert ([row["city"] for row in rows], errors) == (["Oslo", None], [])


@pytest.mark.parametrize(
    ("name", "content", "address"),
    [
        ("s.json", '[{"id": "S1", "city": "Oslo"}]', "s.json"),
        ("s.tsv", "id\tcity\nS1\tOslo\n", "s.tsv"),
        ("s.csv.gz", gzip.compress(STORES.encode()), "s.csv.gz"),
        ("folder/s.csv", STORES, "folder"),
    ],
    ids=["json", "tsv", "gzip", "folder"],
)
def test_the_other_side_is_read_as_any_input_is(lariat, name, content, address):
    lariat.write(name, content)
    rows, _ = lariat.apply(JOIN, [{"store": "S1"}], "--resource", f"stores={address}")
    assert rows == [{"store": "S1", "city": "Oslo"}]


def test_a_header_alone_gives_the_columns(lariat):
    lariat.write("stores.csv", "id,city\n")
    assert lariat.apply(JOIN, [{"store": 1}], *BOUND) == ([{"store": 1, "city": None}], [])


@pytest.mark.parametrize(
    ("content", "reason"), [("", "not even a header"), ("Stores\n\nid,city\n1,a\n", "lariat copy")]
)
def test_a_damaged_other_side_is_refused_with_a_remedy(lariat, content, reason):
    lariat.write("bad.csv", content)
    assert reason in refusal(lariat, "--resource", "stores=bad.csv")


def test_what_cannot_be_joined_is_refused_before_the_run(lariat):
    assert "--resource stores=" in refusal(lariat)
    assert "missing.csv" in refusal(lariat, "--resource", "stores=missing.csv")
    assert "a queue has no end" in refusal(lariat, "--resource", "stores=pubsub://p/s")
    assert "equally long" in refusal(lariat, *BOUND, recipe="join 'stores' :a,:b :id")
    assert "`outer`" in refusal(lariat, *BOUND, recipe=f"{JOIN} outer")
    assert "no column `code`, but has `id`, `city`" in refusal(
        lariat, *BOUND, recipe="join 'stores' :store :code"
    )
    lariat.write("stores.csv", STORES + "S3,Tromsø,extra\n")
    assert "record 4 of stores.csv" in refusal(lariat, *BOUND)


@BOTH_WAYS
def test_a_program_file_and_a_test_file_bind_the_resource_later(lariat, memory):
    lariat("compile", lariat.write("r.recipe", JOIN), "-o", "r.lbc")
    joined = '{"store":"S2","city":"Bergen"}'
    assert lariat("run", "r.lbc", *BOUND, *memory, stdin='{"store":"S2"}').out == joined + "\n"
    cases = 'resource: stores=stores.csv\ntest: one\nin: {"store":"S2"}\nout: ' + joined
    lariat("test", lariat.write("r.test", cases), *memory)


def test_lint_knows_the_columns_of_a_bound_resource(lariat):
    misspelt = lariat.write("a.recipe", f"keep :store\n{JOIN}\ntrim :city\ntrim :ctiy")
    assert "`ctiy`" not in lariat("lint", misspelt).out
    found = lariat("lint", misspelt, *BOUND, status=None).out
    assert "`ctiy`" in found
    assert found.count("warning[") == 1
    numbers = lariat.write("b.recipe", f"set-type :store int\n{JOIN}")
    assert "can never equal `id`" in lariat("lint", numbers, *BOUND, status=1).out


def test_a_queue_is_joined_to_an_object_in_a_bucket(lariat, google):
    google.put_object("b/stores.csv", STORES.encode())
    queue = google.subscribe("s")
    google.publish("s", ['{"store":"S1"}'])
    run = ("run", lariat.write("r.recipe", JOIN), queue, "--resource", "stores=gs://b/stores.csv")
    assert "raise --max-memory" in lariat(*run, *SPILLING, status=2).err
    assert lariat(*run, "--until-idle", "1").out == '{"store":"S1","city":"Oslo"}\n'


@BOTH_WAYS
def test_the_server_reads_the_resource_once_for_a_program(lariat, memory):
    server = Server(lariat).start(*BOUND, *memory)
    try:
        server.upload(JOIN)
        (lariat.folder / "stores.csv").unlink()
        for _ in range(2):
            assert server.rows('{"store":"S1"}') == [{"store": "S1", "city": "Oslo"}]
    finally:
        server.stop()
