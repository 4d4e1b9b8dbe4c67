"""The Joiner stage of an export."""

import json
import random

import pytest
from exports import EXPORT, export, json_sink, json_source, schema, stage, stored, wrangler
from queues import eventually, is_drained, running, stop

KEYED = schema(k="int?", t="string?", v="string")


def joiner(**properties):
    return stage("J", "Joiner", "batchjoiner", **properties)


def export_join(lariat, inputs, schemas, **properties):
    subject = joiner(**properties)
    sources = [json_source(lariat, name, inputs[name], schemas[name]) for name in inputs]
    return export(lariat, *([source, subject] for source in sources), [subject, json_sink()])


def in_any_order(rows):
    return sorted(json.dumps(row) for row in rows)


def reference_join(inputs, required, nulls_match):
    """A joined row is the key, and the `v` of each input that has a part in it."""
    names = sorted(inputs, key=lambda name: name not in required)
    so_far = [((row["k"], row["t"]), {names[0]: row["v"]}) for row in inputs[names[0]]]
    for name in names[1:]:
        others = [((row["k"], row["t"]), {name: row["v"]}) for row in inputs[name]]
        common = {key for key, _ in so_far} & {key for key, _ in others}
        common = {key for key in common if nulls_match or None not in key}
        joined = [(a, x | y) for a, x in so_far for b, y in others if a == b and a in common]
        if name not in required:
            joined += [row for row in so_far if row[0] not in common]
        if not required:
            joined += [row for row in others if row[0] not in common]
        so_far = joined
    return [{name: parts.get(name) for name in inputs} for _, parts in so_far]


@pytest.mark.parametrize("memory", ["1000000000", "6000", "1"])
@pytest.mark.parametrize("seed", range(12))
def test_random_joins_agree_with_a_reference(lariat, seed, memory):
    chance = random.Random(seed)
    names = "ABCD"[: 2 + seed % 3]
    inputs = {
        name: [
            {
                "k": chance.choice([None, *range(6)]),
                "t": chance.choice([None, "x"]),
                "v": f"{name}{n}",
            }
            for n in range(chance.choice([0, 5, 5, 12, 40, 40]))
        ]
        for name in names
    }
    required = chance.sample(names, seed // 3 % (len(names) + 1))
    nulls_match = chance.random() < 0.5
    export_join(
        lariat,
        inputs,
        dict.fromkeys(names, KEYED),
        selectedFields=",".join(f"{name}.v as {name}" for name in names),
        joinKeys=" & ".join(" = ".join(f"{name}.{key}" for name in names) for key in "kt"),
        requiredInputs=",".join(required),
        joinNullKeys=str(nulls_match).lower(),
        inMemoryInputs=chance.choice(["", *names]),
    )
    lariat("run", EXPORT, "--max-memory", memory)
    expected = reference_join(inputs, required, nulls_match)
    assert in_any_order(stored(lariat)) == in_any_order(expected)


def export_pair(lariat, first, second, **properties):
    inputs = {"A": first, "B": second}
    rows = {name: [{"k": k, "v": name} for k in keys] for name, keys in inputs.items()}
    properties = {"selectedFields": "A.k as a, B.k as b", "joinKeys": "A.k = B.k"} | properties
    return export_join(lariat, rows, dict.fromkeys("AB", KEYED), **properties)


@pytest.mark.parametrize("memory", ["1000000000", "1"])
@pytest.mark.parametrize(
    ("required", "filtered", "unmatched"), [("A,B", 3, 3), ("A", 1, 2), ("B", 2, 1), ("", 0, 3)]
)
def test_rows_without_a_match_are_counted(lariat, required, filtered, unmatched, memory):
    export_pair(lariat, [1, 2, 3, 3], [3, 4], requiredInputs=required)
    done = lariat("run", EXPORT, "--summary", "--stats", "stats.json", "--max-memory", memory)
    counts = json.loads((lariat.folder / "stats.json").read_text())
    assert (counts["read"], counts["emitted"], counts["filtered"]) == (6, 6 - filtered, filtered)
    assert counts["unmatched_rows"] == unmatched
    assert f"{unmatched} row{'s' * (unmatched > 1)} found no match" in done.err


def test_every_batch_has_passed_before_the_unmatched_rows_come_out(lariat):
    export_pair(lariat, range(60_000), [59_999, 50_000, -1])
    lariat("run", EXPORT, "--workers", "4")
    assert [row["b"] for row in stored(lariat) if row["b"]] == [50_000, 59_999, -1]


def test_one_source_feeds_both_inputs(lariat):
    people = [{"k": 1, "t": "2", "v": "Ada"}, {"k": 2, "v": "Bo"}]
    source = json_source(lariat, "People", people, KEYED)
    staff = wrangler("set-type :t long", "Staff", schema=schema(t="long?", v="string"))
    subject = joiner(
        selectedFields="Staff.v, People.v as boss",
        joinKeys="Staff.t = People.k",
        requiredInputs="Staff",
    )
    export(lariat, [source, staff, subject, json_sink()], [source, subject])
    lariat("run", EXPORT)
    expected = [{"v": "Ada", "boss": "Bo"}, {"v": "Bo", "boss": None}]
    assert in_any_order(stored(lariat)) == in_any_order(expected)


def test_a_program_file_keeps_the_join_and_its_schema(lariat):
    export_pair(lariat, [1, 2], [2], requiredInputs="A", selectedFields="A.v as x, B.v as y")
    lariat("compile", EXPORT, "-o", "p.lbc")
    lariat("run", "p.lbc")
    assert stored(lariat) == [{"x": "A", "y": None}, {"x": "A", "y": "B"}]


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"selectedFields": ""}, "names no field"),
        ({"selectedFields": "A.k, B.k"}, "two fields are named `k`"),
        ({"selectedFields": "C.k"}, "`C` is not one of its inputs"),
        ({"selectedFields": "A.K"}, "`A` has no field `K`"),
        ({"joinKeys": ""}, "names no key"),
        ({"joinKeys": "k = B.k"}, "`Stage.field`"),
        ({"joinKeys": "A.k = A.k"}, "names `A` twice"),
        ({"joinKeys": "A.k = B.k & A.t"}, "a field of every input"),
        ({"joinKeys": "A.k = B.t"}, "a number can never equal text"),
        ({"conditionType": "fuzzy"}, "`basic` or `advanced`"),
    ],
)
def test_a_bad_stage_is_refused(lariat, properties, said):
    assert said in lariat("compile", export_pair(lariat, [], [], **properties), status=1).err


@pytest.mark.parametrize("memory", ["1000000000", "1"])
def test_keys_without_schemas_are_checked_as_they_come(lariat, memory):
    inputs = {"A": [{"k": 1}], "B": [{"k": "1"}]}
    export_join(lariat, inputs, dict.fromkeys("AB"), selectedFields="A.k", joinKeys="A.k = B.k")
    done = lariat("run", EXPORT, "--max-memory", memory, status=None)
    assert done.returncode != 0
    assert "can never be equal" in done.err


def test_lint_warns_that_null_keys_join(lariat):
    def findings(**properties):
        return lariat("lint", export_pair(lariat, [], [], **properties), status=None).out

    assert "null equals null" in findings()
    assert "null equals null" not in findings(joinNullKeys="false")
    assert "null equals null" not in findings(joinKeys="A.v = B.t")
    assert "`a` is not an input" in findings(requiredInputs="a")


def test_a_queue_is_joined_to_a_file_as_its_messages_come(lariat, google):
    queue = google.subscribe("s")
    export_pair(lariat, [], [1], requiredInputs="A")
    google.publish("s", ['{"k":1,"v":""}', '{"k":2,"v":""}'])
    run = ("run", EXPORT, "-i", f"A={queue}", "-o", "Out=out.jsonl")
    with running(lariat, *run) as process:
        eventually(lambda: is_drained(google, "s"))
        stop(process)
    rows = lariat.objects((lariat.folder / "out.jsonl").read_bytes())
    assert in_any_order(rows) == in_any_order([{"a": 1, "b": 1}, {"a": 2, "b": None}])

    google.publish("s", ['{"k":1,"v":""}'])
    assert "raise --max-memory" in lariat(*run, "--max-memory", "1", status=2).err
    assert not is_drained(google, "s")


# ---- Advanced conditions ----

DAY = {"type": "int", "logicalType": "date"}
MOMENT = {"type": "long", "logicalType": "timestamp-micros"}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}
SALES = [
    {"id": 1, "n": 5, "s": "it's", "f": 0.5, "ok": True, "day": "2024-02-29", "cost": "1.50"},
    {"id": 2, "n": 0, "s": "7", "f": -2.5, "ok": False, "day": "2023-12-31", "cost": "20.00"},
    {"id": 3, "at": "2024-03-01T01:00:00+02:00"},
]
SALE = schema(
    id="int",
    n="long?",
    s="string?",
    f="float?",
    ok="boolean?",
    day=[DAY, "null"],
    cost=[MONEY, "null"],
    at=[MOMENT, "null"],
    raw="bytes?",
)


def export_condition(lariat, condition, required="Web Sales,Rules"):
    return export_join(
        lariat,
        {"Web Sales": SALES, "Rules": [{"id": 7, "low": 1, "none": None}]},
        {"Web Sales": SALE, "Rules": schema(id="int", low="int", none="long?")},
        conditionType="advanced",
        conditionExpression=condition,
        inputAliases="Rules=r",
        selectedFields="Web Sales.id, Rules.id as rule",
        requiredInputs=required,
    )


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("`web sales`.N >= R.low", [1]),
        ("n == none or n <=> none", [3]),
        ("n is distinct from 5 and ok is not true -- a comment\n", [2, 3]),
        ("""s = "it's" and s = 'it\\'s' and s like '_t%' and not s rlike '^t'""", [1]),
        ("s = r.id and s < 7.5 and s + 1 = 8", [2]),
        ("n not between 1 and 5 or n in (4L, 6)", [2]),
        ("(low / n) is null and 7 div 2 = 3 and -7 % 2 = -1 and 1 / 2 = .5", [2, 3]),
        ("cast(f as int) = -2 and round(f) = -3 and floor(f) = -3 and abs(f) = 25e-1", [2]),
        ("cost * 2 = 3 and cost > f", [1]),
        ("day < '2024-01-01' and year(day + 1) = 2024 and datediff(day, '2023-12-30') = 1", [2]),
        ("coalesce(day, '9999-12-31') > date '2024-03-01'", [3]),
        ("at + interval 1 hour = timestamp '2024-03-01 00:00:00' and to_date(at) < at", [3]),
        ("case n when 5 then 'a' when 0 then 'b' else 'c' end != 'b'", [1, 3]),
        ("upper(substr(s, 0, 2)) || low = concat('I', 'T', 1) and length(trim(s)) = 4", [1]),
        ("s = '\\'); select 1; --'", []),
        ("true", [1, 2, 3]),
    ],
)
def test_a_condition_means_what_it_does_in_spark(lariat, condition, ids):
    lariat("run", export_condition(lariat, condition))
    assert sorted(row["id"] for row in stored(lariat)) == ids


def test_a_condition_in_a_full_outer_join(lariat):
    lariat("run", export_condition(lariat, "n > low * 9", required=""))
    expected = [*({"id": n, "rule": None} for n in (1, 2, 3)), {"id": None, "rule": 7}]
    assert in_any_order(stored(lariat)) == in_any_order(expected)


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("n = 1; select 1", "from `; select 1`"),
        ("n = 1) or (true", "from `) or (true`"),
        ("n in (select 1)", "from `select 1)`"),
        ("s = read_text('Rules.jsonl')", "does not have `read_text`"),
        ("s = 'open", "from `'open`"),
        ("n =", "ends too soon"),
        ("id = 1", "more than one field"),
        ("Rules.low = 1", "`Rules.low` names no field"),
        ("day = n", "cannot be applied to a date and an integer"),
        ("raw is null", "the bytes field `raw`"),
        ("n + 1", "not true or false"),
        ("(" * 500 + "ok" + ")" * 500, "nested"),
        (" or ".join(["ok"] * 500), "operators and functions"),
    ],
    ids=lambda text: text[:20],
)
def test_a_condition_that_cannot_run_is_refused_at_load(lariat, condition, said):
    assert said in lariat("compile", export_condition(lariat, condition), status=1).err
