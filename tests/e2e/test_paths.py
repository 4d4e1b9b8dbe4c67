"""JSON paths, the json: functions, the methods of JSON values and the JSON writers."""

import json

import pytest

SHED = {
    "tools": [
        {"name": "hoe", "kg": 1.5, "tags": ["long"], "lent": True},
        {"name": "Rake", "kg": 2, "tags": []},
        {"name": "saw", "kg": 0.5, "lent": False, "owner": None},
    ],
    "bins": [3, 5, 10],
    "most": 1.5,
    "it's": 1,
}


def typed(lariat, recipe, line):
    done = lariat(
        "run", lariat.write("r", recipe), "--from", "jsonl", "--to", "typed", stdin=line + "\n"
    )
    return {name: (kind, value) for name, kind, value in json.loads(done.out)}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("$", SHED),
        ("bins.[1]", 5),
        ('$["it\'s"]', 1),
        ("$.bins[:-1]", [3, 5]),
        ("$.bins[-9:]", [3, 5, 10]),
        ("$.bins[1:-1]", []),
        ("$.bins[2, 7, -1, 0]", [10, 3]),
        ("$.tools[2]['owner','gone','name']", {"owner": None, "name": "saw"}),
        ("$.tools[*].lent", [True, False]),
        ("$..tags[0]", ["long"]),
        ("$..[?(@.kg < 2)].name", ["hoe", "saw"]),
        ("$[?(@.most)].bins[0]", [3]),
        ("$.tools[?(@.kg == 2.0)].name", ["Rake"]),
        ("$.tools[?(@.kg >= $.most)].name", ["hoe", "Rake"]),
        ("$.tools[?(@.lent == false || @.kg>1 && @.lent)].name", ["hoe", "saw"]),
        ("$.tools[?(!(@.lent))].name", ["Rake"]),
        ("$.tools[?(@.lent != true)].name", ["saw"]),
        ("$.tools[?(@.owner == null)].name", ["saw"]),
        ("$.tools[?(@.name > 'h')].name", ["hoe", "saw"]),
        ("$.tools[?(@.name =~ /r.*|a/i)].name", ["Rake"]),
        ("$.tools[?(@.name in ['saw', 'axe'])].kg", [0.5]),
        ("$.bins[?(@ nin [3, 10])]", [5]),
        ("$.tools[?(@.tags size 1)].name", ["hoe"]),
        ("$.tools[?(@.tags empty true)].name", ["Rake"]),
        ("$.tools.length()", 3),
        ("$.bins.sum()", 18),
        ("$.bins.min()", 3),
        ("$.bins.max()", 10),
        ("$.bins.avg()", 6),
        ("$.bins.stddev()", pytest.approx((26 / 3) ** 0.5)),
    ],
)
def test_a_path_selects(lariat, path, found):
    rows, _ = lariat.apply(f"json-path doc found {path}\ndrop doc", [{"doc": SHED}])
    assert rows == [{"found": found}]


@pytest.mark.parametrize(
    "path", ["$.", "$[", "$a", "$.a b", "$['a]", "$[1,]", "$[?(@.a >)]", "$[?(@ =~ /(/)]", "$.f()"]
)
def test_a_malformed_path_is_refused(lariat, path):
    assert lariat("run", lariat.write("r", f"json-path a b {path}"), status=1).err


def test_a_deeply_nested_filter_is_refused_by_the_limit(lariat):
    recipe = lariat.write("r", "json-path a b $[?" + "(" * 200_000)
    assert "--max-depth" in lariat("run", recipe, status=1).err


def test_a_plain_path_that_finds_nothing_rejects(lariat):
    rows, errors = lariat.apply("json-path a b $[-1]", [{"a": [1]}, {"a": None}, {}, {"a": "x"}])
    assert rows == []
    assert len(errors) == 4
    assert "finds nothing" in errors[0]["message"]


def test_a_path_reads_json_text(lariat):
    rows, _ = lariat.apply("json-path a b $.k\nkeep b", [{"a": '{"k": {"x": null, "y": 1}}'}])
    assert rows == [{"b": {"x": None, "y": 1}}]


def test_a_whole_member_is_an_int_only_if_it_fits(lariat):
    recipe = "json-path d a $.a\njson-path d b $.b\njson-path d c $.c[0]\njson-path d e $.e"
    row = typed(lariat, recipe, '{"d":{"a":-3000000000,"b":1e3,"c":[7],"e":2.0}}')
    assert [row[name] for name in "abce"] == [
        ("long", -3000000000),
        ("int", 1000),
        ("long", 7),
        ("double", 2.0),
    ]


def test_repeated_scans_run_out_of_steps(lariat):
    deep = json.loads("[" * 200 + "]" * 200)
    rows, errors = lariat.apply(
        "json-path a b $..*..*..*..*..*..x\nkeep b", [{"a": deep}, {"a": []}]
    )
    assert rows == [{"b": []}]
    assert "--max-steps" in errors[0]["message"]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("json:Parse(nothing)", None),
        ("json:IsValid(nothing)", False),
        ("json:IsValid('')", True),
        ("json:Select(doc, path)", 4),
        ("json:select(doc, true, '$.n', '$.gone')", [3000000000, None]),
        ("json:drop('[[{k: 1}], {k: 2}]', 'k')", [[{"k": 1}], {}]),
        ("json:join(json:Parse('[a, null, {}, 1]'), '|')", '"a"|||1|'),
        ("doc.get('one').getAsInt()", 4),
        ("doc.get('n').getAsLong()", 3000000000),
        ("doc.getAsJsonArray('gone')", None),
    ],
)
def test_an_expression_gives(lariat, expression, result):
    record = {"doc": {"n": 3000000000, "one": [4]}, "path": "one[0]"}
    rows, _ = lariat.apply(f"set-column :r exp:{{{expression}}}\nkeep :r", [record])
    assert rows == [{"r": result}]


@pytest.mark.parametrize(
    "expression",
    [
        "doc.get('n').getAsInt()",
        "doc.get('s').getAsLong()",
        "doc.get('none').getAsString()",
        "doc.getAsJsonObject('n')",
        "doc.get(0)",
        "json:Select(doc, doc.get('s').getAsString() + '[')",
    ],
)
def test_an_expression_rejects(lariat, expression):
    record = {"doc": {"n": 3000000000, "s": "1.5", "none": None}}
    rows, errors = lariat.apply(f"set-column :r exp:{{{expression}}}", [record])
    assert (rows, len(errors)) == ([], 1)


def test_dropping_leaves_the_source_alone(lariat):
    rows, _ = lariat.apply("set-column :b exp:{json:drop(a, 'k')}", [{"a": {"k": 1}}])
    assert rows == [{"a": {"k": 1}, "b": {}}]


@pytest.mark.parametrize(
    ("writer", "written"),
    [
        ("write-as-json-map :o", '{"t":"1970-01-01T00:01:00Z","ok":true,"b":[-61,-87]}'),
        ("write-as-json-object :o :ok,:t", {"ok": True, "t": "1970-01-01T00:01:00Z"}),
        ("write-as-json-object :o :ok", {"ok": True}),
    ],
)
def test_the_writers_take_every_type(lariat, writer, written):
    recipe = f"parse-timestamp :t 'seconds'\nset-type :b bytes\n{writer}\nkeep :o"
    rows, _ = lariat.apply(recipe, [{"t": 60, "ok": True, "b": "é"}])
    assert rows == [{"o": written}]


def test_the_last_of_equal_names_is_written(lariat):
    recipe = "write-as-csv :a\nwrite-as-json-map :o\nkeep :o"
    assert lariat.apply(recipe, [{"a": 1, "b": 2}])[0] == [{"o": '{"a":"1,2","b":2}'}]
