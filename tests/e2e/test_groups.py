"""`group-by`, `deduplicate` and `window` on files, and the stages that group in exports."""

import json
import random
import statistics

import pytest
from exports import refusal, run_stage, schema, stage


def present(values):
    return [value for value in values if value is not None]


def unless_empty(function):
    return lambda values: function(present(values)) if present(values) else None


def squared_distances(values):
    return statistics.pvariance(present(values)) * len(present(values)) if present(values) else 0


def concat(values):
    return ", ".join(present(values)).lstrip(", ")


# The column that each function is tried on, and what it makes of that column's values.
REFERENCE = {
    "Count": ("n", lambda values: len(present(values))),
    "CountNulls": ("n", lambda values: values.count(None)),
    "CountDistinct": ("s", lambda values: len(set(values))),
    "Sum": ("n", unless_empty(sum)),
    "Min": ("x", unless_empty(min)),
    "Max": ("s", unless_empty(max)),
    "Avg": ("x", unless_empty(statistics.fmean)),
    "Variance": ("n", unless_empty(statistics.pvariance)),
    "Stddev": ("x", unless_empty(statistics.pstdev)),
    "SumOfSquares": ("n", lambda values: sum(value**2 for value in present(values))),
    "CorrectedSumOfSquares": ("n", squared_distances),
    "First": ("s", lambda values: values[0] if values else None),
    "Last": ("n", lambda values: values[-1] if values else None),
    "CollectList": ("s", list),
    "CollectSet": ("n", lambda values: list(dict.fromkeys(values))),
    "Concat": ("s", concat),
    "ConcatDistinct": ("s", lambda values: ", ".join(dict.fromkeys(present(values)))),
    "LongestString": ("s", unless_empty(lambda values: max(values, key=len))),
    "ShortestString": ("s", unless_empty(lambda values: min(values, key=len))),
    "LogicalAnd": ("b", lambda values: all(present(values))),
    "LogicalOr": ("b", lambda values: any(present(values))),
}
BOUNDED = ["Count", "Sum", "Min", "Max", "First", "Last", "Stddev"]


def random_rows(seed, count, keys):
    chance = random.Random(seed)

    def or_null(value):
        return None if chance.random() < 0.15 else value

    return [
        {
            "k": or_null(chance.randrange(keys) - 3),
            "j": or_null(chance.choice(["", "a", "a\0", "é"])),
            "n": or_null(chance.randrange(-9, 9)),
            "x": or_null(chance.uniform(-5, 5)),
            "s": or_null("".join(chance.choices("abé", k=chance.randint(0, 3)))),
            "b": or_null(chance.random() < 0.5),
            "w": chance.randrange(3),
        }
        for _ in range(count)
    ]


def grouped(rows, functions):
    groups = {}
    for row in rows:
        groups.setdefault((row["k"], row["j"]), []).append(row)
    for key in sorted(groups, key=lambda key: [(part is not None, part) for part in key]):
        result = {"k": key[0], "j": key[1], "rows": len(groups[key])}
        for name in functions:
            column, function = REFERENCE[name]
            result[name] = function([row[column] for row in groups[key]])
            result[f"{name}If"] = function([row[column] for row in groups[key] if row["w"] > 0])
        yield result


@pytest.mark.parametrize(
    ("seed", "count", "keys", "functions", "memory"),
    [
        (1, 300, 5, REFERENCE, "1G"),
        (2, 300, 200, REFERENCE, "1G"),
        (3, 9000, 2500, REFERENCE, "32M"),
        (4, 30000, 20000, BOUNDED, "32M"),
    ],
)
def test_random_groups_agree_with_a_reference(lariat, seed, count, keys, functions, memory):
    rows = random_rows(seed, count, keys)
    listed = ["rows:Count(*)"]
    for name in functions:
        column = REFERENCE[name][0]
        listed += [f"{name}:{name}({column})", f"{name}If:{name}If({column}):condition(w > 0)"]
    recipe = f"group-by :k,:j '{', '.join(listed)}'"
    got, errors = lariat.apply(recipe, rows, "--max-memory", memory)
    assert errors == []
    for row, wanted in zip(got, grouped(rows, functions), strict=True):
        assert list(row) == list(wanted)
        for name, value in row.items():
            assert value == wanted[name] or value == pytest.approx(wanted[name], abs=1e-9), name


def test_groups_past_the_memory_limit_need_a_spill_folder(lariat):
    lariat.write("many.csv", "k\n" + "".join(f"{key:0150}\n" for key in range(200000)))
    recipe = lariat.write("r.recipe", "group-by :k 'n:Count(*)'")
    absent = {"TMPDIR": str(lariat.folder / "absent")}
    assert lariat("run", recipe, "many.csv", env=absent).out.count("\n") == 200000
    done = lariat("run", recipe, "many.csv", "--max-memory", "32M", env=absent, status=None)
    assert done.returncode not in (0, 3) and "TMPDIR" in done.err and done.out == ""


def test_one_group_may_have_more_distinct_values_than_memory_holds(lariat):
    lariat.write("many.csv", "v\n" + "".join(f"{i % 150000:0120}\n" for i in range(200000)))
    recipe = lariat.write("r.recipe", "group-by 'n:CountDistinct(v), rows:Count(*)'")
    done = lariat("run", recipe, "many.csv", "--max-memory", "32M")
    assert json.loads(done.out) == {"n": 150000, "rows": 200000}


def test_without_keys_there_is_one_row_even_of_nothing(lariat):
    assert lariat.apply("group-by 'n:Count(*), s:Sum(v)'", [])[0] == [{"n": 0, "s": None}]
    assert lariat.apply("group-by :k 'n:Count(*)'", [])[0] == []


def test_keys_are_equal_by_value_and_sorted_by_kind(lariat):
    keys = ["b", 10, 2.0, None, 2, -1.5, True, "2", [1], 1e300, {"a": 1}, [1.0]]
    rows, _ = lariat.apply("group-by :k 'n:Count(*)'", [{"k": key} for key in keys] + [{}])
    assert [(row["k"], row["n"]) for row in rows] == [
        *[(None, 2), (True, 1), (-1.5, 1), (2.0, 2), (10, 1), (1e300, 1)],
        *[("2", 1), ("b", 1), ([1], 2), ({"a": 1}, 1)],
    ]


def test_sums_are_exact_or_rejected(lariat):
    most = 2**63 - 1
    rows = [{"k": k, "v": v} for k, vs in enumerate([[most, most, -most], [most, 1]]) for v in vs]
    got, errors = lariat.apply("group-by :k 's:Sum(v)'", rows)
    assert got == [{"k": 0, "s": most}]
    assert json.loads(errors[0]["input"]) == {"k": 1, "s": 2**63}
    assert "too large for a long" in errors[0]["message"]
    got, _ = lariat.apply("set-type :v decimal\ngroup-by 's:Sum(v)'", [{"v": "0.1"}] * 3)
    assert got == [{"s": 0.3}]


def test_the_blanks_that_set_type_leaves_are_no_values(lariat):
    recipe = "set-type :v int\ngroup-by :k 's:Sum(v), m:Avg(v), lo:Min(v), hi:Max(v)'"
    rows = [{"k": k, "v": v} for k, vs in enumerate([["", "3", " ", "1"], [""]]) for v in vs]
    assert lariat.apply(recipe, rows) == (
        [
            {"k": 0, "s": 4, "m": 2.0, "lo": 1, "hi": 3},
            {"k": 1, "s": None, "m": None, "lo": "", "hi": ""},
        ],
        [],
    )


def test_every_record_is_accounted_for(lariat):
    recipe = "deduplicate :id\ngroup-by :k 's:Sum(v)'\nset-column :r exp:{6 / s}"
    rows = [(1, "a", 2), (1, "a", 9), (2, "a", "1"), (3, "b", 0), (4, "a", 1)]
    records = [dict(zip(("id", "k", "v"), row, strict=True)) for row in rows]
    got, errors = lariat.apply(recipe, records, "--stats", "stats.json")
    assert got == [{"k": "a", "s": 3, "r": 2}]
    assert [(error["line"], json.loads(error["input"])) for error in errors] == [
        (2, records[2]),
        (3, {"k": "b", "s": 0}),
    ]
    assert "set-type" in errors[0]["message"]
    stats = json.loads((lariat.folder / "stats.json").read_text())
    counts = [stats[name] for name in ("read", "emitted", "filtered", "rejected", "rejected_rows")]
    assert counts == [5, 3, 1, 1, 1]


def test_a_record_with_one_bad_row_adds_nothing_to_any_group(lariat):
    records = [{"v": [1, 2]}, {"v": [4, "x"]}]
    got, errors = lariat.apply("flatten :v\ngroup-by 's:Sum(v)'", records)
    assert (got, len(errors)) == ([{"s": 3}], 1)


def test_windows_are_aligned_on_the_epoch_and_are_the_first_key(lariat):
    times = ["1969-12-31T23:59:59Z", "2031-01-01T01:04:59+01:00", "2031-01-01T00:00:00Z", 7, None]
    records = [{"t": time, "k": "a"} for time in times]
    got, errors = lariat.apply("window :t '5m'\ngroup-by :k 'n:Count(*)'", records)
    assert got == [
        {"window_start": "1969-12-31T23:55:00Z", "k": "a", "n": 1},
        {"window_start": "2031-01-01T00:00:00Z", "k": "a", "n": 2},
    ]
    assert "parse-timestamp" in errors[0]["message"] and len(errors) == 2
    got, _ = lariat.apply("window :t '5m'\ndeduplicate :k\ngroup-by :k 'n:Count(*)'", records)
    assert got == [{"k": "a", "n": 2}]
    got, errors = lariat.apply("window :t '5m'\nkeep :k\ngroup-by :k", records[:1])
    assert got == [] and "`window_start`" in errors[0]["message"]


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        ("group-by", "needs columns, aggregates or both"),
        ("group-by :k 'Count(*)'", "not of the form"),
        ("group-by :k 'n:Cuont(*)'", "did you mean `Count`"),
        ("group-by :k 'n:Sum(*)'", "only `Count` takes"),
        ("group-by :k 'K:Count(*)'", "named twice"),
        ("group-by :k 'n:SumIf(v)'", "needs `:condition"),
        ("group-by :k 'n:Sum(v):condition(v > 1)'", "ends in `If`"),
        ("group-by :k 'n:SumIf(v):condition(v >)'", "in a condition"),
        ("window :t '1 week'", "not a duration"),
        ("window :t '0s'", "not a duration"),
        ("deduplicate\nparse-as-csv :body ',' true", "must come before `deduplicate`"),
    ],
)
def test_a_bad_line_is_refused(lariat, recipe, reason):
    assert reason in lariat("compile", lariat.write("r.recipe", recipe), status=1).err


def test_a_condition_may_hold_commas_and_parentheses(lariat):
    recipe = """group-by 'n:CountIf(*):condition(s == "a,)" || math:max(v, 0) > 5), m:Count(*)'"""
    got, _ = lariat.apply(recipe, [{"s": "a,)", "v": 0}, {"s": "", "v": 6}, {"s": "", "v": 1}])
    assert got == [{"n": 2, "m": 3}]


def test_the_tools_understand_a_grouping(lariat):
    recipe = "set-type :v int\ngroup-by :k 'total:Sum(v), top:Max(vale)'\nuppercase :v"
    lariat.write("r.recipe", recipe)
    lariat.write("in.csv", "k,v,value\na,1,x\na,2,y\n")
    found = lariat("lint", "r.recipe", "--sample", "in.csv").out
    assert "Max(value)'" in found and "column `v` no longer exists" in found
    assert "total <- v\n" in lariat("explain", "--lineage", "r.recipe").out
    plan = json.loads(lariat("explain", "--format", "json", "r.recipe").out)
    kinds = {node["name"]: node["kind"] for node in plan["nodes"]}
    assert list(kinds.values()) == ["source", "steps", "operator", "steps", "sink"]
    fields = json.loads(lariat("schema", "r.recipe", "in.csv").out)["fields"]
    assert [field["name"] for field in fields] == ["k", "total", "top"]
    lariat("compile", "r.recipe", "-o", "r.lbc")
    done = lariat("run", "r.lbc", "in.csv", "--summary")
    assert json.loads(done.out) == {"k": "a", "total": 3, "top": None}
    assert "line 2 names the column `vale`" in done.err
    lariat.write("text.recipe", "group-by 's:Sum(value)'")
    found = lariat("lint", "text.recipe", "--sample", "in.csv", status=1).out
    assert "`Sum` cannot take column `value`, which is string" in found


def test_the_workbench_groups_as_much_as_it_reads(server):
    draft = {"recipe": "group-by 'n:Count(*)'\nset-column :m exp:{n}", "sample": "{}\n" * 10001}
    reply = server.start()("POST", "/v1/workbench/preview", draft).json
    assert (reply["rows"], reply["partial"]) == ([["10000", "10000"]], True)


def test_a_request_reports_the_rows_that_fail_after_a_group(server):
    server.start().upload("group-by :k 'n:Count(*)'\nset-column :r exp:{1 / (n - 1)}")
    reply = server("POST", "/v1/programs/p/run?from=jsonl", '{"k":1}\n{"k":2}\n{"k":2}\n')
    assert json.loads(reply.body) == {"k": 2, "n": 2, "r": 1}
    counts = [reply.headers[f"Lariat-{name}"] for name in ("Emitted", "Rejected", "Rejected-Rows")]
    assert counts == ["3", "0", "1"]
    error = json.loads(server("GET", reply.headers["Lariat-Errors"]).body)
    assert json.loads(error["input"]) == {"k": 1, "n": 1}


def group_stage(aggregates, keys="k"):
    return stage(
        "G", "GroupByAggregate", "batchaggregator", groupByFields=keys, aggregates=aggregates
    )


def test_a_stage_keeps_the_type_of_a_sum(lariat):
    rows = [{"k": "a", "v": 2**31 - 1}, {"k": "a", "v": 1}, {"k": "b", "v": 2}]
    subject = group_stage("s:Sum(v), none:MinIf(v):condition(v < 0)")
    got, errors = run_stage(
        lariat, subject, rows, schema(k="string", v="int"), "--on-error", "reject"
    )
    assert got == [{"k": "b", "s": 2, "none": None}]
    assert "too large for an int" in errors[0]["message"]


@pytest.mark.parametrize(
    ("subject", "reason"),
    [
        (group_stage("s:Sum(k)"), "cannot take the field `k`"),
        (group_stage("s:Sum(w)"), "`w`"),
        (group_stage("s:SumIf(v):condition(w > 1)"), "`w`"),
        (group_stage("s:Sum(v), s:Max(v)"), "`s`"),
        (group_stage("s:Sum(v)", keys=""), "groupByFields"),
    ],
)
def test_a_bad_stage_is_refused(lariat, subject, reason):
    assert reason in refusal(lariat, subject, schema(k="string", v="int"))


def test_names_and_values_become_one_row_for_each_key(lariat):
    fields = {"keyField": "id", "nameField": "n", "valueField": "v", "outputFields": "tel,fax"}
    subject = stage("D", "RowDenormalizer", "batchaggregator", fieldAliases="tel:phone", **fields)
    rows = [("p", "tel", "1"), ("p", "phone", "2"), ("q", None, "3"), (None, "fax", "4")]
    records = [dict(zip(("id", "n", "v"), row, strict=True)) for row in rows]
    got, errors = run_stage(lariat, subject, records, schema(id="string?", n="string?", v="string"))
    assert got == [{"id": "p", "phone": "2", "fax": None}, {"id": "q", "phone": None, "fax": None}]
    assert [error["record"] for error in errors] == [4]
