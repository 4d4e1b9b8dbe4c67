"""Applies a lariat program to a Spark DataFrame, batch or streaming, a partition at a time."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import lariat
import pyarrow
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

# Each outcome is a row, as JSON, or a rejection.
_OUTCOME = (
    types.StructType()
    .add("row", types.StringType())
    .add("source", types.StringType())
    .add("record", types.LongType())
    .add("line", types.IntegerType())
    .add("directive", types.StringType())
    .add("code", types.IntegerType())
    .add("message", types.StringType())
    .add("input", types.BinaryType())
)
_UNREADABLE, _OUTPUT_REFUSED = 2, 4
_UNPARSED = "_lariat_unparsed"
_OUTCOMES_A_BATCH = 10_000

_AVRO_TYPES: dict[types.DataType, object] = {
    types.BinaryType(): "bytes",
    types.BooleanType(): "boolean",
    types.DateType(): {"type": "int", "logicalType": "date"},
    types.DoubleType(): "double",
    types.FloatType(): "float",
    types.IntegerType(): "int",
    types.LongType(): "long",
    types.StringType(): "string",
    types.TimestampNTZType(): {"type": "long", "logicalType": "local-timestamp-micros"},
    types.TimestampType(): {"type": "long", "logicalType": "timestamp-micros"},
}


@dataclass(frozen=True)
class Result:
    """`rows` and `rejections` are views of `outcomes`: persist that to run the program once."""

    outcomes: DataFrame

    @property
    def rows(self) -> DataFrame:
        return self.outcomes.where(functions.col("row").isNotNull()).select("row.*")

    @property
    def rejections(self) -> DataFrame:
        return self.outcomes.where(functions.col("row").isNull()).drop("row")


def apply(
    frame: DataFrame,
    program: str | Path | bytes,
    schema: str | types.StructType,
    *,
    column: str | Column = "value",
    program_options: lariat.Options = (),
    runner_options: lariat.Options = (),
) -> Result:
    """Takes each value of a string or binary column as a record. Null is an empty record."""
    job = _Job.prepare(program, schema, program_options, runner_options)
    if job.load().reads_header:
        raise lariat.Error(
            "the recipe takes column names from a header, which only one partition would see; "
            "use apply_to_files, or name the columns with set-headers"
        )
    job.start().run_records([])
    values = frame.select(column)
    if not isinstance(values.schema[0].dataType, types.StringType | types.BinaryType):
        raise lariat.Error(f"records must be strings or binary, not {values.dtypes[0][1]}")
    records = values.toDF("record").select(functions.col("record").cast("binary"))
    _ship_modules(frame)
    return _parse_rows(records.mapInArrow(job.run_records, _OUTCOME), job.schema)


def apply_to_files(
    frame: DataFrame,
    program: str | Path | bytes,
    schema: str | types.StructType,
    *,
    program_options: lariat.Options = (),
    runner_options: lariat.Options = (),
) -> Result:
    """Reads whole files as `lariat run` does, from the `path` and `content` of `binaryFile`."""
    job = _Job.prepare(program, schema, program_options, runner_options)
    job.start().run_file(b"")
    files = frame.select("path", functions.col("content").cast("binary"))
    _ship_modules(frame)
    return _parse_rows(files.mapInArrow(job.run_files, _OUTCOME), job.schema)


def _parse_rows(outcomes: DataFrame, schema: types.StructType) -> Result:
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
    return Result(outcomes.withColumn("row", parsed_once).withColumns(columns))


def _ship_modules(frame: DataFrame) -> None:
    context = frame.sparkSession.sparkContext
    shipped = {address.rpartition("/")[2] for address in context.listFiles}
    for path in lariat.__file__, __file__:
        if Path(path).name not in shipped:
            context.addPyFile(path)


def _avro_type(kind: types.DataType, is_nullable: bool, numbers: Iterator[int]) -> object:
    """Avro wants every record named, and `numbers` keeps the names apart."""
    if is_nullable:
        return ["null", _avro_type(kind, False, numbers)]
    if isinstance(kind, types.StructType):
        fields = [
            {"name": field.name, "type": _avro_type(field.dataType, field.nullable, numbers)}
            for field in kind.fields
        ]
        return {"type": "record", "name": f"record{next(numbers)}", "fields": fields}
    if isinstance(kind, types.ArrayType):
        return {"type": "array", "items": _avro_type(kind.elementType, kind.containsNull, numbers)}
    if isinstance(kind, types.MapType) and kind.keyType == types.StringType():
        values = _avro_type(kind.valueType, kind.valueContainsNull, numbers)
        return {"type": "map", "values": values}
    if isinstance(kind, types.DecimalType):
        size = {"precision": kind.precision, "scale": kind.scale}
        return {"type": "bytes", "logicalType": "decimal", **size}
    if kind not in _AVRO_TYPES:
        raise lariat.Error(f"lariat cannot fill a column of type {kind.simpleString()}")
    return _AVRO_TYPES[kind]


@dataclass(frozen=True)
class _Job:
    """All that an executor needs. It travels with each task."""

    source: bytes
    name: str
    schema: types.StructType
    program_options: Sequence[tuple[str, str]]
    runner_options: Sequence[tuple[str, str]]

    @staticmethod
    def prepare(
        program: str | Path | bytes,
        schema: str | types.StructType,
        program_options: lariat.Options,
        runner_options: lariat.Options,
    ) -> _Job:
        struct = types.DataType.fromDDL(schema) if isinstance(schema, str) else schema
        if not isinstance(struct, types.StructType):
            raise lariat.Error(f"a schema lists columns, as `name string` does, not `{schema}`")
        table = json.dumps(_avro_type(struct, False, itertools.count()))
        return _Job(
            source=program if isinstance(program, bytes) else Path(program).read_bytes(),
            name="recipe" if isinstance(program, bytes) else str(program),
            schema=struct,
            program_options=list(program_options),
            runner_options=[*runner_options, ("to", "jsonl"), ("table-schema", table)],
        )

    def load(self) -> lariat.Program:
        return lariat.Program(self.source, self.program_options, self.name)

    def start(self) -> lariat.Runner:
        return lariat.Runner(self.load(), self.runner_options)

    def run_records(self, batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        runner = self.start()
        for batch in batches:
            records = batch.column(0).fill_null(b"").to_pylist()
            yield from _outcomes(runner.run_records(records), None)

    def run_files(self, batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        runner = self.start()
        for batch in batches:
            for path, content in zip(*batch.columns, strict=True):
                yield from _outcomes(_run_file(runner, path.as_py(), content.as_py()), path.as_py())


def _run_file(runner: lariat.Runner, path: str, content: bytes) -> lariat.Output:
    """A file that cannot be read gives no rows and one rejection, of record 0."""
    runner.set("source", path)
    try:
        return runner.run_file(content)
    except lariat.BadInput as cause:
        whole = lariat.Rejection(0, _UNREADABLE, None, None, str(cause), content)
        return lariat.Output(rejections=[whole])


def _outcomes(output: lariat.Output, path: str | None) -> Iterator[pyarrow.RecordBatch]:
    """A record has a position only in a file: Spark keeps no order among a DataFrame's values."""
    schema = to_arrow_schema(_OUTCOME)
    for start in range(0, len(output.rows), _OUTCOMES_A_BATCH):
        rows = pyarrow.array(output.rows[start : start + _OUTCOMES_A_BATCH], pyarrow.string())
        nulls = [pyarrow.nulls(len(rows), kind) for kind in schema.types[1:]]
        yield pyarrow.RecordBatch.from_arrays([rows, *nulls], schema=schema)
    place: dict[str, str | None] = {"source": path} if path else {"record": None}
    for start in range(0, len(output.rejections), _OUTCOMES_A_BATCH):
        rejections = output.rejections[start : start + _OUTCOMES_A_BATCH]
        yield pyarrow.RecordBatch.from_pylist([vars(each) | place for each in rejections], schema)
