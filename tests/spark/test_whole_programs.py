"""Programs with operators, on several partitions, against `lariat run`. A Spark job is slow, so
each test puts many things into one program."""

import json
import os
import random
import subprocess
from decimal import Decimal

import lariat
import lariat_spark
import pytest
from exports import EXPORT, export, json_sink, json_source, port, schema, stage, wrangler
from lariat_spark import Files, Records


class Folder:
    """Runs the command in a folder, and is what exports.py writes to."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, *arguments):
        command = [os.environ["LARIAT"], "run", *arguments, "--errors", "errors", "--workers", "1"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def read(self, name, **parsers):
        return [json.loads(line, **parsers) for line in (self.folder / name).open()]


@pytest.fixture
def here(tmp_path):
    return Folder(tmp_path)


def lines_of(spark, path):
    """The file's lines in order, in three partitions."""
    lines = [(line,) for line in path.read_text().splitlines()]
    return spark.createDataFrame(spark.sparkContext.parallelize(lines, 3), "value string")


def plan_of(frame):
    return frame._jdf.queryExecution().analyzed().toString()


def spelling(value):
    """How a string column shows a value. It keeps 2, 2.0 and 2.00 apart."""
    if isinstance(value, list):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return json.dumps(value) if isinstance(value, bool) else value if value is None else str(value)


EXACT = """n:Count(*), given:Count(v), nulls:CountNulls(v), kinds:CountDistinct(v), sum:Sum(v),
    low:Min(v), high:Max(v), first:First(v), last:Last(v), money:Sum(d), least:Min(t),
    list:CollectList(t), set:CollectSet(t), text:Concat(t), texts:ConcatDistinct(t),
    longest:LongestString(t), shortest:ShortestString(t), all:LogicalAnd(b), any:LogicalOr(b)"""
ROUNDED = """mean:Avg(v), variance:Variance(v), deviation:Stddev(v), squares:SumOfSquares(v),
    corrected:CorrectedSumOfSquares(v), mean_money:Avg(d)"""


def names_in(aggregates):
    return [each.partition(":")[0].strip() for each in aggregates.split(",")]


def test_a_recipe_gives_the_rows_of_lariat_run_in_their_order(spark, here):
    pick = random.Random(13).choice
    values_by_key = [
        (None, [None, 3, -4]),
        (1, [1, 2, 2.0, 0.25, None]),
        (1.0, [7]),
        ("1", [2**53 + 1, -(2**54), 5]),
        ("overflows", [2**62]),
        ("wrong", ["text", 1]),
        ("nan", [1.5, -1]),
        ("é", [None]),
    ]
    money = [None, "1.50", "-0.125", "7", "1E+3", "0.1234567890123456789012", "1" + "0" * 30]
    records = [
        {
            "id": pick(range(1200)),
            "k": key,
            "v": (value := pick(values)),
            "is_nan": value == -1,
            "d": pick(money[: 4 if key is None else 7]),
            "t": pick([None] if key == "é" else [None, "", "a", "b", "😀", "ab", "abc"]),
            "b": pick([None, True, key != "1"]),
        }
        for key, values in (pick(values_by_key) for _ in range(1500))
    ]
    path = here.write("in.jsonl", "".join(json.dumps(each) + "\n" for each in records))
    labels = here.write("labels.csv", "t,label\na,A\nb,B\nb,B2\n")
    recipe = here.write(
        "all.recipe",
        f"""set-type :d decimal
        set-column :v exp:{{ is_nan ? toDouble('NaN') : v }}
        deduplicate :id
        join 'labels' :t :t
        group-by :k '{" ".join(f"{EXACT}, {ROUNDED}".split())}'
        set-column :n exp:{{ n + 1 }}""",
    )
    here.run(recipe, path, "--resource", f"labels={labels}", "-o", "out.jsonl")
    expected = here.read("out.jsonl", parse_float=Decimal)

    exact = ["k", *names_in(EXACT)]
    columns = [f"`{name}` string" for name in exact] + [f"{n} double" for n in names_in(ROUNDED)]
    result = lariat_spark.apply(
        lines_of(spark, path),
        recipe,
        ", ".join(columns),
        program_options=[("resource", f"labels={labels}")],
    )
    outcomes = lariat_spark.Result(result.outcomes.persist())
    rows = outcomes.rows.collect()
    assert len(rows) == len(expected) == 6
    for row, wanted in zip(rows, expected, strict=True):
        assert {name: row[name] for name in exact} == {n: spelling(wanted[n]) for n in exact}
        for name in names_in(ROUNDED):
            real = wanted[name] and float(wanted[name])
            assert row[name] == pytest.approx(real, rel=1e-9, nan_ok=True)

    errors = here.read("errors")
    rejections = outcomes.rejections.collect()
    assert sorted((each.line or 0, each.message) for each in rejections) == sorted(
        (each["line"] or 0, each["message"]) for each in errors
    )
    (overflow,) = (each for each in rejections if "too large" in each.message)
    assert json.loads(overflow.input)["k"] == "overflows"
    assert "Aggregate [key" in plan_of(result.rows)
    result.unpersist()


def test_a_table_may_be_an_input_which_spark_joins(spark, here):
    pick = random.Random(15).choice
    rows = [{"n": n, "shop": pick([None, "x", 2.0, *range(6)]), "city": "own"} for n in range(60)]
    shops = [
        {"id": 1, "city": "Oslo"},
        {"id": None},
        {"late": 5, "id": 2},
        {"id": 1, "city": "Lima"},
    ]
    paths = {
        name: here.write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in given))
        for name, given in (("input", rows), ("shops", shops))
    }
    recipe = here.write("join.recipe", "join 'shops' :shop :id\nset-headers :n,:shop,:a,:b,:c")
    here.run(recipe, paths["input"], "--resource", f"shops={paths['shops']}", "-o", "out.jsonl")
    inputs = {name: Records(lines_of(spark, path)) for name, path in paths.items()}
    columns = "n int, shop double, a string, b string, c int"
    results = lariat_spark.run(recipe, inputs, {"output": columns})
    assert [row.asDict() for row in results.rows["output"].collect()] == here.read("out.jsonl")
    assert "Join LeftOuter" in plan_of(results.rows["output"])
    messages = [each.message for each in results.rejections.collect()]
    assert messages == [each["message"] for each in here.read("errors")] != []
    results.unpersist()


def test_a_group_without_keys_has_one_row_even_for_no_input(spark):
    empty = spark.createDataFrame([], "value string")
    result = lariat_spark.apply(empty, b"group-by 'n:Count(*), sum:Sum(x)'", "n long, sum long")
    assert [tuple(row) for row in result.rows.collect()] == [(0, None)]


def test_an_export_with_several_sources_ports_and_sinks(spark, here):
    pick = random.Random(14).choice
    sales = [
        {"id": n, "shop": pick([None, *range(8)]), "amount": pick([None, *range(-1, 30)])}
        for n in range(900)
    ]
    shops = [{"shop": n, "city": pick([None, "Oslo", "Lima"])} for n in [None, 1, 1, *range(2, 11)]]
    sales_source = json_source(here, "Sales", sales, schema(id="int", shop="int?", amount="int?"))
    shops_source = json_source(here, "Shops", shops, schema(shop="long?", city="string?"))
    check = stage(
        "Check",
        "JavaScript",
        script="""function transform(input, emitter) {
            if (input.amount < 0) emitter.emitError({errorCode: 7, invalidRecord: input});
            else emitter.emit(input); }""",
    )
    collect = stage("Collect", "ErrorCollector", "errortransform", codeField="code")
    split = stage("Split", "NullFieldSplitter", "splittertransform", field="amount")
    join = stage(
        "Join",
        "Joiner",
        "batchjoiner",
        joinKeys="Split.shop = Shops.shop",
        selectedFields="Split.id, Split.amount, Shops.shop as known, Shops.city",
    )
    group = stage(
        "Group",
        "GroupByAggregate",
        "batchaggregator",
        groupByFields="city,known",
        aggregates="n:Count(*),total:Sum(amount),big:CountIf(amount):condition(amount > 20)",
    )
    cheapest = stage(
        "Cheapest",
        "Deduplicate",
        "batchaggregator",
        uniqueFields="shop",
        filterOperation="amount:Min",
    )
    ranks = stage(
        "Ranks",
        "WindowAggregation",
        "sparkcompute",
        partitionFields="shop",
        partitionOrder="amount:Descending",
        aggregates="place:row_number(,,true)\nsofar:accumulate(amount,,true)",
    )
    program = export(
        here,
        [sales_source, check, port(split, "nonnull"), join, group, json_sink("Totals")],
        [shops_source, join],
        [check, collect, json_sink("Failed")],
        [port(split, "null"), stage("Bin", "Trash", "batchsink")],
        [check, cheapest, json_sink("Cheap")],
        [check, ranks, json_sink("Ranked")],
    )
    here.run(EXPORT)

    files = spark.read.format("binaryFile").load(str(here.folder / "Shops.jsonl"))
    inputs = {"Sales": Records(lines_of(spark, here.folder / "Sales.jsonl")), "Shops": Files(files)}
    results = lariat_spark.run(
        program, inputs, {"Failed": "id int, shop int, amount int, code int"}
    )
    assert sorted(results.rows) == ["Cheap", "Failed", "Ranked", "Totals"]
    for sink, frame in results.rows.items():
        expected = here.read(f"{sink}/part-r-00000.json")
        assert len(expected) > 5
        rows = [row.asDict() for row in frame.collect()]
        assert sorted(map(json.dumps, rows)) == sorted(map(json.dumps, expected))
    assert results.rows["Totals"].dtypes[1:4] == [
        ("known", "bigint"),
        ("n", "bigint"),
        ("total", "int"),
    ]
    assert "Join FullOuter" in plan_of(results.rows["Totals"])
    rejections = [(each.stage, each.code) for each in results.rejections.collect()]
    assert rejections == [(each["stage"], each["code"]) for each in here.read("errors")]
    results.unpersist()


def two_sources(here, **properties):
    join = stage("Join", "Joiner", "batchjoiner", selectedFields="A.k", **properties)
    typed = None if "schema" in properties else schema(k="int")
    a, b = (json_source(here, name, [], typed) for name in "AB")
    return export(here, [a, join, json_sink()], [b, join])


def test_keys_that_can_never_be_equal_fail_the_job(spark, here):
    program = two_sources(here, joinKeys="A.k = B.k", requiredInputs="A,B", schema=schema(k="int"))
    a, b = (Records(spark.sql(f"select '{{\"k\":{key}}}' as value")) for key in ("1", '"1"'))
    with pytest.raises(Exception, match="the key `k` of a join can never equal"):
        lariat_spark.run(program, {"A": a, "B": b}).rows["Out"].collect()


def test_what_cannot_run_is_refused_before_any_job(spark, here):
    frame = spark.sql("select '{}' as value")
    both = {"A": Records(frame), "B": Records(frame)}
    program = two_sources(here, joinKeys="A.k = B.k")
    with pytest.raises(lariat.Error, match="use lariat_spark.run"):
        lariat_spark.apply(frame, program, "k int")
    with pytest.raises(lariat.Error, match="an input for each"):
        lariat_spark.run(program, {"A": Records(frame)})
    with pytest.raises(lariat.Error, match="not among the sinks"):
        lariat_spark.run(program, both, {"Other": "k int"})

    condition = {"conditionType": "advanced", "conditionExpression": "A.k < B.k"}
    with pytest.raises(lariat.Error, match="`Join` cannot run in stretches.*condition"):
        lariat_spark.run(two_sources(here, requiredInputs="A,B", **condition), both)

    program = export(here, [json_source(here, "In", []), wrangler("drop :a"), json_sink()])
    with pytest.raises(lariat.Error, match="give a schema for the sink `Out`"):
        lariat_spark.run(program, {"In": Records(frame)})
    with pytest.raises(lariat.Error, match="`deduplicate` needs all of its input"):
        lariat_spark.apply(spark.readStream.text(str(here.folder)), b"deduplicate", "k int")
