"""An export's `xls` format and its Excel source."""

import datetime

import pytest
from exports import EXPORT, export, json_sink, schema, stage, stored
from workbooks import save

DAY = datetime.date(2031, 5, 6)
CELLS = [7, "TRUE", True, "#DIV/0!", DAY, None, "=1+1", 0]


def run(lariat, source, *arguments):
    export(lariat, [source, json_sink()])
    lariat("run", EXPORT, *arguments, "--errors", "errors")
    return stored(lariat), lariat.objects((lariat.folder / "errors").read_bytes())


def xls(fields, **properties):
    properties = {"path": "book.xlsx", "schema": schema(**fields)} | properties
    return stage("In", "File", "batchsource", format="xls", **properties)


def excel(**properties):
    usual = {"filePath": "book.xlsx", "filePattern": ".*", "sheet": "Sheet Number"}
    return stage("In", "Excel", "batchsource", **usual | {"sheetValue": "0"} | properties)


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("string?", ["7.0", "TRUE", "TRUE", None, "2031-05-06", None, None, "0.0"]),
        ("double?", [7.0, None, 1.0, 0.0, 47974.0, None, None, 0.0]),
        ("boolean?", [True, True, True, False, True, None, None, False]),
    ],
)
def test_xls_converts_each_cell_to_its_field(lariat, kind, wanted):
    save(lariat, [[*CELLS, "beyond the schema"]])
    [row], _ = run(lariat, xls({f"f{n}": kind for n in range(len(CELLS))}))
    assert list(row.values()) == wanted


@pytest.mark.parametrize("empty", [[], [None, "beyond the schema"]])
@pytest.mark.parametrize(("ends", "wanted"), [("false", ["a", None, "b"]), ("true", ["a"])])
def test_an_empty_row_is_nulls_or_the_end(lariat, empty, ends, wanted):
    save(lariat, [], Beds=[[], ["herb"], ["a"], empty, ["b"]])
    choice = {"sheet": "Sheet Name", "sheetValue": "Beds", "skipHeader": "true"}
    rows, errors = run(lariat, xls({"herb": "string?"}, terminateIfEmptyRow=ends, **choice))
    assert ([row["herb"] for row in rows], errors) == (wanted, [])


def test_xls_adds_the_path_and_rejects_a_missing_value(lariat):
    save(lariat, [], "in/x", Beds=[["a", 1], ["b"]])
    fields = {"from": "string", "herb": "string", "kg": "double"}
    rows, [error] = run(lariat, xls(fields, path="in", sheetValue="1", pathField="from"))
    assert rows == [{"from": "in/x", "herb": "a", "kg": 1.0}]
    assert error["record"] == 2 and "`kg`" in error["message"]


def test_xls_reads_a_bucket(lariat, google):
    save(lariat, [[1.5]])
    google.put_object("b/in/book.xlsx", (lariat.folder / "book.xlsx").read_bytes())
    properties = {"path": "gs://b/in", "format": "xls", "schema": schema(kg="double")}
    assert run(lariat, stage("In", "GCSFile", "batchsource", **properties)) == ([{"kg": 1.5}], [])


def test_excel_makes_text_of_each_cell(lariat):
    save(lariat, [CELLS])
    [row], _ = run(lariat, excel(columnList="A,B,C,D,E,F,G,AA"))
    assert row == {"file": "book.xlsx", "sheet": "Sheet"} | {
        "A": "7.0",
        "B": "TRUE",
        "C": "true",
        "D": "",
        "E": "Tue May 06 00:00:00 UTC 2031",
        "F": "",
        "G": "",
        "AA": "",
    }


def test_excel_chooses_files_rows_and_columns(lariat):
    for name in ("in/beds-1.xlsx", "in/pots.xlsx"):
        save(
            lariat,
            [["herb", "x", "kg"], ["a", 0, 1.5], [], ["b", 0, None], ["c", 0, 3], ["d"]],
            name,
        )
    source = excel(
        filePath="in",
        filePattern="beds-\\d",
        skipFirstRow="true",
        rowsLimit="3",
        outputSchema="A:string,C:double",
        columnMapping="C:kg",
        ifErrorRecord="Ignore error and continue",
    )
    rows, [error] = run(lariat, source)
    place = {"file": "beds-1.xlsx", "sheet": "Sheet"}
    assert rows == [place | {"A": "a", "kg": 1.5}, place | {"A": "c", "kg": 3.0}]
    assert error["record"] == 4


@pytest.mark.parametrize(
    ("properties", "reason"),
    [
        ({"outputSchema": "A:double", "ifErrorRecord": "Exit on error"}, "`A`"),
        ({"columnList": "A", "terminateIfEmptyRow": "true"}, "row 2 is empty"),
    ],
)
def test_excel_may_stop_the_run(lariat, properties, reason):
    save(lariat, [["a"], [], ["b"]])
    export(lariat, [excel(**properties), json_sink()])
    done = lariat("run", EXPORT, status=None)
    assert done.returncode != 0 and reason in done.err
    assert not (lariat.folder / "Out/part-r-00000.json").exists()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (xls({"n": "int"}), "`n` is of type int"),
        (xls({}), "only with a `schema`"),
        (xls({"n": "double"}, sheetValue="Beds"), "not a sheet's number"),
        (excel(), "neither a `columnList`"),
        (excel(columnList="A1"), "not the letters of a column"),
        (excel(columnList="A", columnMapping="B:b"), "which `columnList` lacks"),
        (excel(columnList="A", memoryTableName="done", reprocess="false"), "`memoryTableName`"),
        (excel(columnList="A", ifErrorRecord="Write to error dataset"), "`ifErrorRecord`"),
    ],
)
def test_what_cannot_run_is_refused_by_name(lariat, source, reason):
    export(lariat, [source, json_sink()])
    assert reason in lariat("run", EXPORT, status=1).err


@pytest.mark.parametrize(
    "source",
    [
        xls({"kg": "double"}, sheetValue="1"),
        excel(sheetValue="1", outputSchema="A:double", columnMapping="A:kg"),
    ],
    ids=["xls", "Excel"],
)
def test_a_stored_program_reads_its_workbook_or_a_replacement(lariat, source):
    save(lariat, [[1]], Beds=[[2]])
    save(lariat, [[1]], "other.xlsx", Beds=[[3]])
    export(lariat, [source, json_sink()])
    lariat("compile", EXPORT, "-o", "p.lbc")
    for arguments, kg in [([], 2), (["other.xlsx"], 3), (["-"], 4)]:
        lariat("run", "p.lbc", *arguments, stdin='{"kg":4}\n')
        assert [row["kg"] for row in stored(lariat)] == [kg]


def test_a_stand_in_keeps_its_columns_if_the_export_declares_none(lariat):
    lariat.write("rows.jsonl", '{"A":"x","other":1}\n')
    assert run(lariat, excel(columnList="A"), "rows.jsonl") == ([{"A": "x", "other": 1}], [])
