"""The column, row, JSON and CSV directives, where the recorded cases cannot speak: on the defects
that lariat does not copy, and on what Wrangler would lose without a word."""

import json

import pytest

GIVES = [
    ("columns-replace 's/^-/m/'", {"-n": 1}, [{"mn": 1}]),
    ("split-to-columns :v ''\ndrop :v", {"v": "a🙂"}, [{"v_1": "a", "v_2": "🙂"}]),
    ("change-column-case", {"Id": 1}, [{"id": 1}]),
    ("flatten :v\nwrite-as-csv :all", {"v": None}, [{"v": None, "all": ""}]),
    ("filter-empty-or-null :a,:b", {"a": 1}, [{"a": 1}]),
    ("filter-by-regex if-matched :v 'null'", {"v": "null"}, []),
    ("filter-by-regex if-matched :v ''", {"v": ""}, []),
    (
        "set-variable n exp:{1}\nincrement-variable n 1 exp:{true}\nset-column :n exp:{n}",
        {},
        [{"n": 2}],
    ),
    (
        "set-variable dq_total exp:{9}\nsend-to-error-and-continue exp:{false}\n"
        "set-column :t exp:{dq_total}\nset-column :f exp:{dq_failure}",
        {},
        [{"t": 9, "f": 0}],
    ),
    ("create-record :r :a\nmerge :r :a :m '|'\nkeep :m", {"a": 1}, [{"m": '{"a":1}|1'}]),
    ("set-type :a bytes\nmerge :a :a :m ''\nkeep :m", {"a": "é"}, [{"m": "éé"}]),
    ("parse-as-json :v", {"v": '{"x":12345678901234567890}'}, [{"v_x": 12345678901234567890}]),
    (
        "parse-as-json :v",
        {"v": "{'a': 'x\ty', b: TRUE, c: Null}"},
        [{"v_a": "x\ty", "v_b": True, "v_c": None}],
    ),
    ("parse-as-json :v", {"v": '{"a":{"x":1},"b":0,"\\u0061":{"y":2}}'}, [{"v_a_y": 2, "v_b": 0}]),
    ("parse-as-csv :v\ndrop :v", {"v": "a,b"}, [{"v_1": "a", "v_2": "b"}]),
    ("parse-as-csv v ; false\ndrop :v", {"v": "a;b"}, [{"v_1": "a", "v_2": "b"}]),
]

REJECTS = [
    ("filter-row exp:{v}", {"v": None}, "not a boolean but null"),
    ("fail exp:{v}", {"v": 3}, "not a boolean but the long `3`"),
    ("parse-as-json :v", {"v": '{"x":1e999}'}, "too large"),
    ("parse-as-json :v", {"v": '{"x":"\\ud83d"}'}, "surrogate"),
    ("parse-as-json :v", {"v": "12"}, "not a JSON object or array"),
    ("parse-as-json :v\nparse-as-json :v", {"v": '[{"a":1},null]'}, "JSON null"),
    ("parse-as-csv :v ','", {"v": "1,2\n3,4"}, "split it into rows"),
    ("split-to-rows :v ','", {"v": ",,"}, "only separators"),
    ("flatten :v", {}, "no column `v`"),
]

REFUSED = [
    "split-to-rows :v '('",
    "columns-replace 's/a/b/i'",
    "columns-replace /a/d",
    "change-column-case title",
    "parse-as-csv :v '||'",
    "parse-as-json :v deep",
]


@pytest.mark.parametrize(("recipe", "record", "rows"), GIVES)
def test_gives(lariat, recipe, record, rows):
    assert lariat.apply(recipe, [record]) == (rows, [])


@pytest.mark.parametrize(("recipe", "record", "reason"), REJECTS)
def test_rejects(lariat, recipe, record, reason):
    rows, [error] = lariat.apply(recipe, [record])
    assert rows == []
    assert reason in error["message"]
    assert json.loads(error["input"]) == record


@pytest.mark.parametrize("recipe", REFUSED)
def test_refuses(lariat, recipe):
    assert "r.recipe:1:" in lariat("run", lariat.write("r.recipe", recipe), status=1).err


def test_a_line_longer_than_the_header_is_rejected(lariat):
    rows, [error] = lariat.apply(
        "parse-as-csv :v ',' true\ndrop :v", [{"v": line} for line in ("a,b", "1,2,3", "4")]
    )
    assert rows == [{"a": "4"}]
    assert (error["record"], error["message"]) == (
        2,
        "the line has 3 fields, but the header has only 2",
    )


def test_numbers_from_the_input_print_as_their_values(lariat):
    done = lariat(
        "run", lariat.write("r.recipe", ""), stdin='{"a":1.50,"b":-0,"c":1e3,"d":[1.50, 2]}\n'
    )
    assert done.out == '{"a":1.5,"b":0,"c":1000.0,"d":[1.50,2]}\n'


def test_fusing_blames_the_same_line(lariat):
    recipe = "parse-as-json :v\nparse-as-json :v\nrename :v_a :v_b\nrename :v_c :v_d"
    record = {"v": '[{"c":1,"d":2},{"a":1,"b":2}]'}
    fused, unfused = (lariat.apply(recipe, [record], *flags) for flags in ([], ["-O0"]))
    assert fused == unfused
    assert fused[1][0]["line"] == 3
