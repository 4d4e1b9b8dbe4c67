"""Runs a lariat program on Spark DataFrames.

liblariat cuts the program into stretches of record steps. Each stretch runs on the executors, a
partition at a time, and what lies between them becomes Spark's own joins and aggregates. Spark
keeps no order across those, so every row carries an `order`: bytes that sort as the rows would
come in `lariat run`. A row's order is that of its record, followed by a number that only grows.
"""

from __future__ import annotations

import dataclasses
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import lariat
import lariat_spark_operators
import lariat_spark_types
import pyarrow
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

Schema: TypeAlias = str | types.StructType

# Each outcome is a row, as JSON, with the three columns that place it; or else a rejection.
_OUTCOME = (
    types.StructType()
    .add("row", types.StringType())
    .add("output", types.IntegerType())
    .add("order", types.BinaryType())
    .add("serial", types.LongType())
    .add("source", types.StringType())
    .add("record", types.LongType())
    .add("line", types.IntegerType())
    .add("directive", types.StringType())
    .add("code", types.IntegerType())
    .add("message", types.StringType())
    .add("input", types.BinaryType())
    .add("stage", types.StringType())
)
_PLACE = "output", "order", "serial"
_UNREADABLE, _OUTPUT_REFUSED = 2, 4
_UNPARSED = "_lariat_unparsed"
_OUTCOMES_A_BATCH = 10_000

# The library runs JavaScript only when it is given a limit, and this is that of `lariat run`.
_DEFAULT_OPTIONS = [("max-js-millis", "5000")]


@dataclass(frozen=True)
class Records:
    """Each value of a string or binary column is a record. Null is an empty record."""

    frame: DataFrame
    column: str | Column = "value"
    runner_options: lariat.Options = ()


@dataclass(frozen=True)
class Files:
    """Whole files, read as `lariat run` does, from the `path` and `content` of `binaryFile`."""

    frame: DataFrame
    runner_options: lariat.Options = ()


@dataclass(frozen=True)
class Result:
    """`rows` and `rejections` are views of `outcomes`: persist that to run the program once."""

    outcomes: DataFrame
    persisted: Sequence[DataFrame] = ()

    @property
    def rows(self) -> DataFrame:
        return _rows(self.outcomes)

    @property
    def rejections(self) -> DataFrame:
        return _rejections(self.outcomes)

    def unpersist(self) -> None:
        """Frees what was kept between the stretches of a program with operators."""
        for frame in self.persisted:
            frame.unpersist()


@dataclass(frozen=True)
class Results:
    """The rows of each sink, by its name, and the rejections of every stage."""

    rows: Mapping[str, DataFrame]
    rejections: DataFrame
    persisted: Sequence[DataFrame]

    def unpersist(self) -> None:
        """Frees what was kept so that each stretch runs once."""
        for frame in self.persisted:
            frame.unpersist()


def apply(
    frame: DataFrame,
    program: str | Path | bytes,
    schema: Schema,
    *,
    column: str | Column = "value",
    program_options: lariat.Options = (),
    runner_options: lariat.Options = (),
) -> Result:
    """Runs a program with one source and one sink on `Records`."""
    return _apply(Records(frame, column, runner_options), program, schema, program_options)


def apply_to_files(
    frame: DataFrame,
    program: str | Path | bytes,
    schema: Schema,
    *,
    program_options: lariat.Options = (),
    runner_options: lariat.Options = (),
) -> Result:
    """Runs a program with one source and one sink on `Files`."""
    return _apply(Files(frame, runner_options), program, schema, program_options)


def run(
    program: str | Path | bytes,
    inputs: Mapping[str, Records | Files],
    schemas: Mapping[str, Schema] | None = None,
    *,
    program_options: lariat.Options = (),
) -> Results:
    """Takes an input for each source, and a schema for each sink whose own will not do."""
    whole = _Whole(program, program_options)
    whole.build(inputs, schemas or {})
    sinks = {name: whole.outcomes_of(name) for name in whole.schemas}
    failed = [*whole.rejections, *map(_rejections, sinks.values())]
    return Results(
        rows={name: _rows(outcomes) for name, outcomes in sinks.items()},
        rejections=lariat_spark_operators.union(failed),
        persisted=whole.persisted,
    )


def _apply(
    given: Records | Files, program: str | Path | bytes, schema: Schema, options: lariat.Options
) -> Result:
    whole = _Whole(program, options)
    if len(whole.sources) > 1 or len(whole.sinks) > 1:
        raise lariat.Error(
            f"the program reads {whole.sources} and writes {list(whole.sinks)}; use "
            "lariat_spark.run, or give a join's table as a resource"
        )
    (source,), (sink,) = whole.sources, whole.sinks
    struct = lariat_spark_types.struct_of(schema)
    if len(whole.stretches) == 1:
        whole.schemas[sink] = struct
        outcomes = _parse_rows(whole.run_source(0, given).drop(*_PLACE), struct)
    else:
        whole.build({source: given}, {sink: struct})
        outcomes = whole.outcomes_of(sink)
        for rejections in whole.rejections:
            outcomes = outcomes.unionByName(rejections, allowMissingColumns=True)
    return Result(outcomes.drop("stage"), whole.persisted)


def _rows(outcomes: DataFrame) -> DataFrame:
    return outcomes.where(functions.col("row").isNotNull()).select("row.*")


def _rejections(outcomes: DataFrame) -> DataFrame:
    return outcomes.where(functions.col("row").isNull()).drop("row", *_PLACE)


def _sortable(number: Column) -> Column:
    """A long that is not negative, as bytes that sort as it does."""
    return functions.unhex(functions.lpad(functions.hex(number), 16, "0"))


class _Whole:
    """Builds the DataFrames of a program, on the driver."""

    def __init__(self, program: str | Path | bytes, options: lariat.Options) -> None:
        self.job = _Job(
            source=program if isinstance(program, bytes) else Path(program).read_bytes(),
            name="recipe" if isinstance(program, bytes) else str(program),
            program_options=[*_DEFAULT_OPTIONS, *options, ("stretches", "true")],
        )
        self.program = self.job.load()
        self.stretches = self.program.stretches
        self.sources = [each["name"] for each in self.stretches if each["kind"] == "source"]
        outputs = (output for each in self.stretches for output in each["outputs"])
        self.sinks = {output["sink"]: output for output in outputs if "sink" in output}
        self.schemas: dict[str, types.StructType] = {}
        self.rejections: list[DataFrame] = []
        self.persisted: list[DataFrame] = []

        # What has reached each sink, by its name, and each input of each operator's stretch.
        self._sink_rows: dict[str, list[DataFrame]] = defaultdict(list)
        self._operator_rows: dict[int, dict[int, list[DataFrame]]] = defaultdict(dict)
        self._last_source: dict[tuple[int, int], int] = {}

    def build(self, inputs: Mapping[str, Records | Files], schemas: Mapping[str, Schema]) -> None:
        if set(inputs) != set(self.sources):
            raise lariat.Error(f"give an input for each of the sources {self.sources}")
        if unknown := schemas.keys() - self.sinks.keys():
            raise lariat.Error(f"{sorted(unknown)} are not among the sinks {list(self.sinks)}")
        is_streaming = any(each.frame.isStreaming for each in inputs.values())
        if is_streaming and self.program.has_operators:
            raise lariat.Error(
                f"`{self.stretches[len(self.sources)]['name']}` needs all of its input, which a "
                "stream never has; run the program on each micro-batch, in foreachBatch"
            )
        for name, sink in self.sinks.items():
            if name in schemas:
                self.schemas[name] = lariat_spark_types.struct_of(schemas[name])
            elif not sink["discards"]:
                self.schemas[name] = _declared_schema(sink)
        sources = [
            self.run_source(number, inputs[name]) for number, name in enumerate(self.sources)
        ]
        for number, outcomes in enumerate(sources):
            self._pass_on(number, outcomes, number)
        for number in range(len(sources), len(self.stretches)):
            self._run_operator(number)

    def outcomes_of(self, sink: str) -> DataFrame:
        rows = lariat_spark_operators.union(self._sink_rows[sink])
        # An export leaves the order of its rows open, so only a recipe's are sorted.
        if self.program.has_operators and not self.sinks[sink]["is_stage"]:
            rows = rows.orderBy("order")
        return _parse_rows(rows.drop(*_PLACE), self.schemas[sink])

    def run_source(self, number: int, given: Records | Files) -> DataFrame:
        job = self._job_for(number, given.runner_options)
        runner = job.start(self.program)
        _ship_modules(given.frame)
        if isinstance(given, Files):
            runner.run_file(b"")
            files = given.frame.select("path", functions.col("content").cast("binary"))
            return files.mapInArrow(job.run_files, _OUTCOME)
        if self.stretches[number]["settings"]["reads_header"]:
            raise lariat.Error(
                "the program takes column names from a header, which only one partition would "
                "see; use apply_to_files or Files, or name the columns with set-headers"
            )
        runner.run_records([])
        values = given.frame.select(given.column)
        if not isinstance(values.schema[0].dataType, types.StringType | types.BinaryType):
            raise lariat.Error(f"records must be strings or binary, not {values.dtypes[0][1]}")
        place = _sortable(functions.monotonically_increasing_id())
        order = place if job.keeps_order else functions.lit(b"")
        record = functions.col("record").cast("binary")
        records = values.toDF("record").select(record, order.alias("order"))
        return records.mapInArrow(job.run_records, _OUTCOME)

    def _run_operator(self, number: int) -> None:
        stretch = self.stretches[number]
        given = self._operator_rows.pop(number)
        last_sources = [self._last_source[number, each] for each in range(len(given))]
        results = lariat_spark_operators.BY_KIND[stretch["kind"]](
            stretch["settings"] | {"ends_last": last_sources.index(max(last_sources))},
            [lariat_spark_operators.union(given[each]) for each in range(len(given))],
        )
        job = self._job_for(number, ())
        function = job.run_partitions if stretch["kind"] == "partition" else job.run_records
        self._pass_on(number, results.mapInArrow(function, _OUTCOME), max(last_sources))

    def _pass_on(self, number: int, outcomes: DataFrame, last_source: int) -> None:
        if not outcomes.isStreaming:
            self.persisted.append(outcomes.persist())
        self.rejections.append(_rejections(outcomes))
        # Rows that meet from several stretches come one stretch after another.
        parts = (
            functions.lit(number.to_bytes(2, "big")),
            "order",
            _sortable(functions.col("serial")),
        )
        placed = outcomes.withColumn("order", functions.concat(*parts))
        for index, output in enumerate(self.stretches[number]["outputs"]):
            rows = placed.where(functions.col("output") == index)
            if "sink" in output:
                self._sink_rows[output["sink"]].append(rows)
                continue
            stretch, which = output["stretch"], output["input"]
            self._operator_rows[stretch].setdefault(which, []).append(rows)
            earlier = self._last_source.get((stretch, which), 0)
            self._last_source[stretch, which] = max(earlier, last_source)

    def _job_for(self, number: int, runner_options: lariat.Options) -> _Job:
        names = (output.get("sink") for output in self.stretches[number]["outputs"])
        tables = [
            (f"table-schema:{name}", lariat_spark_types.to_avro(self.schemas[name]))
            for name in names
            if name in self.schemas
        ]
        options = [*runner_options, ("to", "jsonl"), *tables]
        return dataclasses.replace(
            self.job, stretch=number, runner_options=options, keeps_order=self.program.has_operators
        )


def _declared_schema(sink: Mapping[str, Any]) -> types.StructType:
    try:
        if not sink["schema"]:
            raise lariat.Error("the program declares none")
        struct = lariat_spark_types.from_avro(sink["schema"], {})
    except lariat.Error as cause:
        raise lariat.Error(f"give a schema for the sink `{sink['sink']}`: {cause}") from None
    assert isinstance(struct, types.StructType)
    return struct


def _parse_rows(outcomes: DataFrame, schema: types.StructType) -> DataFrame:
    """A row that is beyond Spark, such as one of the year 999999, becomes a rejection."""
    widened = types.StructType([*schema.fields]).add(_UNPARSED, types.StringType())
    parsed = functions.from_json("row", widened, {"columnNameOfCorruptRecord": _UNPARSED})
    row = functions.col("row")
    is_parsed = row[_UNPARSED].isNull()
    refusal = {
        "code": functions.lit(_OUTPUT_REFUSED),
        "message": functions.lit("Spark cannot hold a value of this row"),
        "input": row[_UNPARSED].cast("binary"),
    }
    columns = {
        name: functions.when(is_parsed, functions.col(name)).otherwise(value)
        for name, value in refusal.items()
    }
    columns["row"] = functions.when(is_parsed, row.dropFields(_UNPARSED))
    # Spark would copy a plain expression into each filter that uses it, and parse again there.
    parsed_once = functions.explode(functions.array(parsed))
    return outcomes.withColumn("row", parsed_once).withColumns(columns)


def _ship_modules(frame: DataFrame) -> None:
    context = frame.sparkSession.sparkContext
    shipped = {address.rpartition("/")[2] for address in context.listFiles}
    for module in lariat, lariat_spark_operators, lariat_spark_types, sys.modules[__name__]:
        if module.__file__ and Path(module.__file__).name not in shipped:
            context.addPyFile(module.__file__)


Batches = Iterator[pyarrow.RecordBatch]


@dataclass(frozen=True)
class _Job:
    """All that an executor needs to run one stretch. It travels with each task."""

    source: bytes
    name: str
    program_options: Sequence[tuple[str, str]]
    stretch: int = 0
    runner_options: Sequence[tuple[str, str]] = ()
    keeps_order: bool = False

    def load(self) -> lariat.Program:
        return lariat.Program(self.source, self.program_options, self.name)

    def start(self, program: lariat.Program | None = None) -> lariat.Runner:
        return lariat.Runner(program or self.load(), self.runner_options, stretch=self.stretch)

    def run_records(self, batches: Batches) -> Batches:
        runner = self.start()
        for batch in batches:
            output = runner.run_records(batch["record"].fill_null(b"").to_pylist())
            orders = batch["order"].take(
                pyarrow.array([each - 1 for each in output.records], pyarrow.int64())
            )
            yield from _outcomes(output, orders, None)

    def run_partitions(self, batches: Batches) -> Batches:
        """For a stretch that runs its operator itself, and so needs each key's rows at once."""
        return self.run_records(_whole_keys(batches))

    def run_files(self, batches: Batches) -> Batches:
        runner = self.start()
        for batch in batches:
            for path, content in zip(*batch.columns, strict=True):
                output = _run_file(runner, path.as_py(), content.as_py())
                order = path.as_py().encode() + b"\0" if self.keeps_order else b""
                yield from _outcomes(output, pyarrow.repeat(order, len(output.rows)), path.as_py())


def _whole_keys(batches: Batches) -> Batches:
    """Cuts batches that are sorted by `key` so that no key is in two."""
    waiting: list[pyarrow.RecordBatch] = []
    for batch in batches:
        keys = batch["key"]
        cut = keys.index(keys[-1]).as_py() if len(keys) > 0 else 0
        if cut > 0:
            yield _joined([*waiting, batch.slice(0, cut)])
            waiting = []
        waiting.append(batch.slice(cut))
    if any(map(len, waiting)):
        yield _joined(waiting)


def _joined(batches: Sequence[pyarrow.RecordBatch]) -> pyarrow.RecordBatch:
    columns = [
        pyarrow.concat_arrays(parts)
        for parts in zip(*(each.columns for each in batches), strict=True)
    ]
    return pyarrow.RecordBatch.from_arrays(columns, schema=batches[0].schema)


def _run_file(runner: lariat.Runner, path: str, content: bytes) -> lariat.Output:
    """A file that cannot be read gives no rows and one rejection, of record 0."""
    runner.set("source", path)
    try:
        return runner.run_file(content)
    except lariat.BadInput as cause:
        whole = lariat.Rejection(0, _UNREADABLE, None, None, str(cause), content)
        return lariat.Output(rejections=[whole])


def _outcomes(output: lariat.Output, orders: pyarrow.Array, path: str | None) -> Batches:
    """A record has a position only in a file: Spark keeps no order among a DataFrame's values."""
    schema = to_arrow_schema(_OUTCOME)
    for start in range(0, len(output.rows), _OUTCOMES_A_BATCH):
        part = slice(start, start + _OUTCOMES_A_BATCH)
        given = output.rows[part], output.outputs[part], orders[part], range(len(orders))[part]
        columns = [
            pyarrow.array(each, kind) for each, kind in zip(given, schema.types, strict=False)
        ]
        nulls = [pyarrow.nulls(len(columns[0]), kind) for kind in schema.types[len(columns) :]]
        yield pyarrow.RecordBatch.from_arrays([*columns, *nulls], schema=schema)
    place: dict[str, str | None] = {"source": path} if path else {"record": None}
    for start in range(0, len(output.rejections), _OUTCOMES_A_BATCH):
        rejections = output.rejections[start : start + _OUTCOMES_A_BATCH]
        yield pyarrow.RecordBatch.from_pylist([vars(each) | place for each in rejections], schema)
