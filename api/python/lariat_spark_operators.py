"""lariat's operators as Spark's own joins and aggregates.

Each function takes what stretches gave to the operator's inputs, as `row`, which is JSON, and
`order`, which is bytes that sort as the rows would arrive in `lariat run`. It gives the operator's
results as `record` and `order`. The library's manual describes the JSON.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame, Window, functions
from pyspark.sql.functions import col

Settings = Mapping[str, Any]

# No order starts with this byte.
_AFTER_ALL = b"\xff"

_LISTED = "array_sort(collect_list(if(value_# is null, null, struct(order, value_#)))).value_#"

# For each reduction, the members that it reads and the totals that it makes of them. `#` stands for
# the aggregate's number. No total of longs can pass 38 digits.
_REDUCTIONS = {
    "count": ("count_# long", "sum(count_#) count"),
    "sum": (
        "count_# long, whole_# long, fraction_# long, scale_# long, types_# long, real_# double, "
        "value_# binary",
        "sum(count_#) count, sum(cast(whole_# as decimal(38))) whole, "
        "sum(cast(fraction_# as decimal(38))) fraction, max(scale_#) scale, bit_or(types_#) types, "
        f"sum(real_#) real, {_LISTED} values",
    ),
    "spread": ("real_# double", "count(real_#) count, var_pop(real_#) * count(real_#) spread"),
    "lowest": (
        "value_# binary, rank_# binary",
        "array_compact(array(min_by(value_#, if(rank_# is null, null, struct(rank_#, order))))) "
        "values",
    ),
    "last": (
        "value_# binary",
        "array_compact(array(max_by(value_#, if(value_# is null, null, order)))) values",
    ),
    "list": ("value_# binary", f"{_LISTED} values"),
    "set": ("value_# binary, rank_# binary", f"{_LISTED} values"),
    "distinct": ("rank_# binary", "count(distinct rank_#) count"),
}


def _members(rows: DataFrame, more: Sequence[str] = ()) -> DataFrame:
    schema = ", ".join(["key binary", "row binary", *more])
    parsed = functions.from_json("row", schema, {"mode": "FAILFAST"})
    # Spark would copy a plain expression into each column, and parse again there.
    return rows.select(functions.inline(functions.array(parsed)), "order")


def _record(*members: Column | str) -> Column:
    as_json = functions.to_json(functions.struct(*members))
    return as_json.cast("binary").alias("record")


def _deduplicate(settings: Settings, inputs: Sequence[DataFrame]) -> DataFrame:
    rows = _members(union(inputs), ["rank binary"])
    candidate = functions.struct("row", "order")
    is_ranked = col("rank").isNotNull()
    first = functions.min_by(candidate, "order")
    best = {
        "first": first,
        "last": functions.max_by(candidate, "order"),
        "first-ranked": functions.min_by(candidate, functions.when(is_ranked, col("order"))),
        "highest": functions.max_by(
            candidate, functions.when(is_ranked, functions.struct("rank", "order"))
        ),
    }[settings["keeps"]]
    kept = rows.groupBy("key").agg(functions.coalesce(best, first).alias("kept"))
    return kept.select(_record("kept.row"), "kept.order")


def _group(settings: Settings, inputs: Sequence[DataFrame]) -> DataFrame:
    reductions = list(enumerate(settings["reductions"]))
    members, totals = [], []
    for number, reduction in reductions:
        reads, makes = (each.replace("#", str(number)) for each in _REDUCTIONS[reduction])
        members.append(reads)
        totals.append(f"struct({makes}) totals_{number}")
    rows = _members(union(inputs), members)
    # Only the first of equal values is listed, so that a set is no larger than its result.
    for number in (number for number, reduction in reductions if reduction == "set"):
        equals = Window.partitionBy("key", f"rank_{number}").orderBy("order")
        is_first = functions.row_number().over(equals) == 1
        rows = rows.withColumn(f"value_{number}", functions.when(is_first, col(f"value_{number}")))
    record = _record(*map(functions.expr, ["min_by(row, order) row", *totals]))
    # Without keys, Spark too gives one row for no input.
    groups = rows.groupBy("key") if settings["has_keys"] else rows.groupBy()
    results = groups.agg(record)
    order = col("key") if settings["has_keys"] else functions.lit(b"")
    return results.select("record", order.alias("order"))


def _unequal_keys(keys: Sequence[str], sides: Sequence[DataFrame]) -> DataFrame:
    """Has no rows, and fails the job if a key's values are of kinds that can never be equal."""
    left, right = (
        side.agg(*(functions.bit_or(f"kind_{n}").alias(f"{name}_{n}") for n in range(len(keys))))
        for name, side in zip(("left", "right"), sides, strict=True)
    )
    clashes = [
        functions.when(
            (col(f"left_{n}") != 0)
            & (col(f"right_{n}") != 0)
            & (col(f"left_{n}").bitwiseAND(col(f"right_{n}")) == 0),
            f"the key `{key}` of a join can never equal the other input's; convert one of them",
        )
        for n, key in enumerate(keys)
    ]
    found = left.crossJoin(right).select(functions.coalesce(*clashes).alias("clash"))
    failure = functions.raise_error(col("clash")).cast("binary")
    return found.dropna().select(failure.alias("record"), failure.alias("order"))


def _kinds(settings: Settings) -> list[str]:
    return [f"kind_{number} long" for number in range(len(settings["keys"]))]


def _pairs(sides: Sequence[DataFrame], how: str, leader: int) -> DataFrame:
    """Gives `left`, `right` and `order`, which is first that of the leading side's row."""
    names = "left", "right"
    left, right = (
        side.select("key", col("row").alias(name), col("order").alias(f"{name}_order"))
        for name, side in zip(names, sides, strict=True)
    )
    orders = [functions.coalesce(f"{name}_order", functions.lit(_AFTER_ALL)) for name in names]
    order = functions.concat(orders[leader], orders[1 - leader])
    return left.join(right, "key", how).select(*names, order.alias("order"))


def _join(settings: Settings, inputs: Sequence[DataFrame]) -> DataFrame:
    sides = [_members(each, _kinds(settings)) for each in inputs]
    # lariat holds the input that ends first, and gives rows in the order of the other.
    pairs = _pairs(sides, settings["type"], settings["ends_last"])
    results = pairs.select(_record("left", "right"), "order")
    return results.union(_unequal_keys(settings["keys"], sides))


def _lookup(settings: Settings, inputs: Sequence[DataFrame]) -> DataFrame:
    rows = _members(inputs[0])
    table = _members(inputs[1], ["names array<string>", *_kinds(settings)])
    names = (
        table.selectExpr("order", "posexplode(names) as (place, name)")
        .groupBy("name")
        .agg(functions.expr("min(struct(order, place)) first"))
        .selectExpr("array_sort(collect_list(struct(first, name))).name names")
    )
    kinds = (functions.bit_or(f"kind_{number}") for number in range(len(settings["keys"])))
    facts = names.crossJoin(table.agg(functions.array(*kinds).alias("kinds")))
    pairs = _pairs([rows, table], "left", 0).crossJoin(functions.broadcast(facts))
    return pairs.select(_record("left", "right", "names", "kinds"), "order")


def _partition(_settings: Settings, inputs: Sequence[DataFrame]) -> DataFrame:
    """Also gives `key`, so that the stretch can take each key's rows at once."""
    rows = _members(union(inputs)).repartition("key").sortWithinPartitions("key", "order")
    return rows.select(_record("row"), "order", "key")


def union(frames: Sequence[DataFrame]) -> DataFrame:
    return functools.reduce(DataFrame.union, frames)


BY_KIND: dict[str, Callable[[Settings, Sequence[DataFrame]], DataFrame]] = {
    "deduplicate": _deduplicate,
    "group": _group,
    "join": _join,
    "lookup": _lookup,
    "partition": _partition,
}
