"""WindowAggregation, against a plain reference."""

import json
import math
import random

import pytest
from exports import (
    EXPORT,
    export,
    json_sink,
    json_source,
    refusal,
    run_stage,
    schema,
    stage,
    stored,
    wrangler,
)

ROWS = schema(n="int", shop="string?", day="int?", sold="long?", price="double?", note="string?")
FRAMED = ["first(note,,true)", "first(note,,false)", "last(note,,)", "last(note,,false)"]
FRAMED += ["accumulate(sold,,true)", "accumulate(price,,true)"]
UNFRAMED = [f"{name}(,,true)" for name in ("row_number", "rank", "dense_rank", "percent_rank")]
UNFRAMED += ["cumulative_distribution(,,true)", "n_tile(,7,true)", "lead(note,2,true)"]
UNFRAMED += ["lag(n,1,true)", "lag(n,0,true)", "median(sold,,true)"]
UNFRAMED += [f"discrete_percentile({arguments},true)" for arguments in ("sold,0.25", "price,1")]


def window(*calls, **properties):
    aggregates = "\n".join(f"f{i}:{call}" for i, call in enumerate(calls))
    properties = {"partitionFields": "shop", "aggregates": aggregates} | properties
    return stage("W", "WindowAggregation", "sparkcompute", **properties)


def random_rows(seed, count=300):
    rng = random.Random(seed)
    return [
        {
            "n": n,
            "shop": "alone" if n == 9 else rng.choice([None, "", "a", "a" * 40, "b" * 40]),
            "day": rng.choice([None, *range(-12, 12)]),
            "sold": rng.choice([None, rng.randrange(-50, 50), rng.randrange(1 << 40)]),
            "price": rng.choice([None, rng.randrange(-40, 40) / 4]),
            "note": rng.choice([None, f"note {n} " * rng.randrange(4)]),
        }
        for n in range(count)
    ]


def place(row, order):
    """What sorts the row. Null is the least value."""
    return [sign * (-math.inf if row[name] is None else row[name]) for name, sign in order]


def frame_of(rows, at, order, frame):
    unit, start, end = frame
    if unit == "ROW":
        return [row for i, row in enumerate(rows) if start <= i - at <= end]

    def bound(offset):
        return [offset if math.isinf(offset) else own + offset for own in place(rows[at], order)]

    return [row for row in rows if bound(start) <= place(row, order) <= bound(end)]


def compute(call, rows, at, order, frame):
    function, arguments = call[:-1].split("(")
    field, argument, skips_nulls = arguments.split(",")
    places = [place(row, order) for row in rows]
    before = [each for each in places if each < places[at]]
    values = [row.get(field) for row in frame_of(rows, at, order, frame)]
    present = [value for value in values if value is not None]
    match function:
        case "row_number":
            return at + 1
        case "rank":
            return len(before) + 1
        case "dense_rank":
            return len({tuple(each) for each in before}) + 1
        case "percent_rank":
            return pytest.approx(len(before) / max(len(rows) - 1, 1))
        case "cumulative_distribution":
            return sum(each <= places[at] for each in places) / len(rows)
        case "n_tile":
            return sorted(i % int(argument) for i in range(len(rows)))[at] + 1
        case "lead" | "lag":
            other = at + int(argument) * (1 if function == "lead" else -1)
            return rows[other][field] if 0 <= other < len(rows) else None
        case "first" | "last":
            choices = values if skips_nulls == "false" else present
            return choices[0 if function == "first" else -1] if choices else None
    if not present:
        return None
    if function == "accumulate":
        return sum(present)
    present.sort()
    fraction = float(argument or 0.5)
    if function == "discrete_percentile":
        return present[max(math.ceil(fraction * len(present)), 1) - 1]
    position = fraction * (len(present) - 1)
    low, high = present[math.floor(position)], present[math.ceil(position)]
    return pytest.approx(low + (high - low) * (position % 1), rel=1e-9)


def check(lariat, calls, order, frame=None):
    words = {1: "Ascending", -1: "Descending"}
    properties = {"partitionOrder": ",".join(f"{name}:{words[sign]}" for name, sign in order)}
    if frame:
        properties["windowFrameType"] = frame[0]
        for side, offset in zip(("preceding", "following"), frame[1:], strict=True):
            endless = {f"unbounded{side.title()}": "true"}
            properties |= endless if math.isinf(offset) else {side: str(offset)}
    rows = random_rows(json.dumps(properties))
    given, errors = run_stage(lariat, window(*calls, **properties), rows, ROWS)
    assert (len(given), errors) == (len(rows), [])
    for shop in {row["shop"] for row in rows}:
        own = sorted((row for row in rows if row["shop"] == shop), key=lambda r: place(r, order))
        for at, row in enumerate(own):
            results = {
                f"f{i}": compute(call, own, at, order, frame or ("RANGE", -math.inf, 0))
                for i, call in enumerate(calls)
            }
            assert given[row["n"]] == row | results


@pytest.mark.parametrize("order", [[("day", 1)], [("day", -1)], [("price", -1), ("day", 1)]])
def test_every_function_without_a_frame(lariat, order):
    check(lariat, UNFRAMED + FRAMED, order)


def test_without_an_order_the_frame_is_the_partition(lariat):
    check(lariat, ["accumulate(sold,,true)", "continuous_percentile(sold,0.3,true)"], [])


@pytest.mark.parametrize("order", [[("day", 1)], [("price", -1)]])
@pytest.mark.parametrize("unit", ["ROW", "RANGE"])
@pytest.mark.parametrize(
    "bounds", [(-2, 1), (0, 0), (-3, -1), (2, 4), (-math.inf, -1), (1, math.inf), (0, math.inf)]
)
def test_frames(lariat, order, unit, bounds):
    check(lariat, FRAMED, order, (unit, *bounds))


def test_more_rows_than_the_memory_holds(lariat):
    count = 120_000
    rows = [{"n": n, "shop": f"{n % 7}", "note": f"{n:0600}"} for n in range(count)]
    subject = window("lag(note,1,true)", "rank(,,true)", partitionOrder="n:Descending")
    row_schema = schema(n="int", shop="string", note="string")
    summary = wrangler("set-type :f0 int\nkeep :f0,:f1", "Summary")
    export(lariat, [json_source(lariat, "In", rows, row_schema), subject, summary, json_sink()])
    failed = lariat("run", EXPORT, "--max-memory", "1M", env={"TMPDIR": "/nonexistent"}, status=4)
    assert "TMPDIR" in failed.err
    lariat("run", EXPORT, "--max-memory", "1M")
    assert stored(lariat) == [
        {"f0": n + 7 if n + 7 < count else None, "f1": (count - 1 - n) // 7 + 1}
        for n in range(count)
    ]


def test_a_sum_that_overflows_rejects_only_its_row(lariat):
    rows = [{"shop": "a", "n": n} for n in (2**31 - 1, 1, -5)]
    subject = window("accumulate(n,,true)", windowFrameType="ROW", unboundedPreceding="true")
    given, (error,) = run_stage(lariat, subject, rows, schema(shop="string", n="int"))
    assert [row["f0"] for row in given] == [2**31 - 1, 2**31 - 5]
    assert "`f0`: the result is too large for its type, `int`" in error["message"]


def test_a_row_that_duckdb_could_not_add_is_rejected_at_once(lariat):
    amount = {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 2}
    large = "9" * 36
    rows = [{"shop": "a", "text": text} for text in (large, large, "-0.25")]
    typed = wrangler(
        "set-type :text decimal 2\nrename :text :amount",
        "Typed",
        schema=schema(shop="string", amount=amount),
    )
    subject = window("accumulate(amount,,true)")
    export(lariat, [json_source(lariat, "In", rows), typed, subject, json_sink()])
    lariat("run", EXPORT, "-o", "Out=rows.csv", "--errors", "errors.jsonl")
    lines = (lariat.folder / "rows.csv").read_text().split()
    assert [line.split(",")[2] for line in lines[1:]] == [f"{int(large) - 1}.75"] * 2
    (error,) = lariat.objects((lariat.folder / "errors.jsonl").read_bytes())
    assert "add up to more than 38 digits" in error["message"]


def test_extreme_values_do_not_fail_the_run(lariat):
    prices = ["NaN", "Infinity", "-Infinity", "1.7e308", "1.7e308", "-1.7e308"]
    rows = [{"shop": "a", "price": price, "sold": "-9223372036854775808"} for price in prices]
    typed = wrangler(
        "set-type :price double\nset-type :sold long",
        "Typed",
        schema=schema(shop="string", price="double", sold="long"),
    )
    frame = {"windowFrameType": "RANGE", "preceding": "-9223372036854775807", "following": "5"}
    for subject, wanted in [
        (window("accumulate(price,,)", partitionOrder="sold:Ascending", **frame), ["NaN"] * 6),
        (
            window("accumulate(price,,)", partitionOrder="price:Ascending", **frame),
            ["NaN", "Infinity", "-Infinity", "Infinity", "Infinity", -1.7e308],
        ),
        (window("continuous_percentile(price,0.5,)"), [1.7e308] * 6),
    ]:
        export(lariat, [json_source(lariat, "In", rows), typed, subject, json_sink()])
        lariat("run", EXPORT)
        assert [row["f0"] for row in stored(lariat)] == wanted


def test_the_types_of_the_new_fields(lariat):
    calls = ["percent_rank(,,)", "lag(n,1,)", "first(n,,)", "accumulate(sold,,)", "median(n,,)"]
    subject = window(*calls, partitionOrder="day:Ascending")
    export(lariat, [json_source(lariat, "In", random_rows(0, 5), ROWS), subject, json_sink()])
    lariat("run", EXPORT, "-o", "Out=rows.avro")
    written = (lariat.folder / "rows.avro").read_bytes().decode(errors="replace")
    fields = json.JSONDecoder().raw_decode(written, written.index('{"type"'))[0]["fields"]
    types = [kind for each in fields[6:] for kind in each["type"] if kind != "null"]
    assert types == ["float", "int", "int", "long", "double"]


BY_DAY = {"partitionOrder": "day:Ascending"}
BACK = {"windowFrameType": "RANGE", "preceding": "-1"}


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (window(), "no `aggregates`"),
        (window("rank(,,)", partitionFields=""), "no `partitionFields`"),
        (window("rank(,,)", partitionFields="town"), "`town`, and the input has no such field"),
        (window("rank(,,)", partitionOrder="day"), "needs `:Ascending`"),
        (window("rank(,,)"), "`rank` needs a `partitionOrder`"),
        (window("rank(,,)", **BY_DAY, **BACK), "`windowFrameType` of NONE"),
        (window("rank", **BY_DAY), "not of the form"),
        (window("rank(,,),g:rank(,,)", **BY_DAY), "one to a line"),
        (window("mean(n,,)"), "`mean` is not a window function"),
        (window("continuous_percentile(n,0.5,)", **BY_DAY), "cannot have a `partitionOrder`"),
        (window("continuous_percentile(n,50,)"), "from 0 to 1"),
        (window("n_tile(,0,)", **BY_DAY), "1 or more"),
        (window("lag(cost,1,)", **BY_DAY), "`cost`, and the input has no such field"),
        (window("accumulate(note,,)"), "needs a number"),
        (window("accumulate(n,,)", **BACK), "exactly one field"),
        (window("accumulate(n,,)", windowFrameType="ROW", preceding="2"), "two rows back is -2"),
        (window("accumulate(n,,)", windowFrameType="GROUPS"), "NONE, ROW or RANGE"),
        (window(aggregates="day:accumulate(n,,)"), "two fields named `day`"),
    ],
)
def test_a_wrong_stage_is_refused(lariat, subject, cause):
    assert cause in refusal(lariat, subject, ROWS)


@pytest.mark.parametrize(
    ("subject", "warning"),
    [
        (window("rank(,,)", partitionOrder="day:asc"), "`asc` sorts `day` downward"),
        (window("median(n,,)", **BY_DAY), "not of the whole partition"),
        (window("last(n,,)", **BY_DAY), "no further than the current row"),
        (window("accumulate(n,,)", windowFrameType="ROW", preceding="2", following="2"), "-2"),
    ],
)
def test_lint_warns_of_surprises(lariat, subject, warning):
    export(lariat, [json_source(lariat, "In", [], ROWS), subject, json_sink()])
    linted = lariat("lint", EXPORT, status=None)
    assert warning in linted.out + linted.err
