"""`--from xlsx`: a sheet's rows, with their true types."""

import datetime
import json
import random
import re
import zipfile

import openpyxl
import pytest
from memory import capped
from workbooks import build, pack, parts_of, relationships, save, styles_of

STOCK = [["item", "note", "shelf"], ["bolt", "zinc", "A1"], ["nut", None, "B2"]]
STOCK_ROWS = [dict(zip(STOCK[0], row, strict=True)) for row in STOCK[1:]]
BOOK = ("book.xlsx", "--from", "xlsx")
SHEET = "xl/worksheets/sheet7.xml"


def run(lariat, *flags, recipe="", **options):
    """Gives the rows and the error records."""
    done = lariat("run", lariat.write("r", recipe), *BOOK, "--errors", "e", *flags, **options)
    return lariat.objects(done.stdout), lariat.objects((lariat.folder / "e").read_bytes())


def read(lariat, *flags):
    rows, errors = run(lariat, *flags)
    assert errors == []
    return rows


def refusal(lariat, *flags, **options):
    done = lariat("run", lariat.write("r", ""), *BOOK, *flags, status=None, **options)
    assert done.returncode == (2 if "counting from 0" in done.err else 4), done.err
    return done.err


def typed_values(lariat):
    """Each value of the one row, after the name of its type if JSON does not show that."""
    _, [error] = run(lariat, "--no-header", recipe="send-to-error exp:{true}")
    types = error.get("types", {})
    return [
        f"{types[name]} {value}" if name in types else value
        for name, value in json.loads(error["input"]).items()
    ]


def text_cell(text, address=""):
    return f'<c{address and f" r={address!r}"} t="inlineStr"><is><t>{text}</t></is></c>'


# ---- Cells ----


@pytest.mark.parametrize("epoch", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
@pytest.mark.parametrize("iso_dates", [False, True])
def test_a_format_hides_nothing_of_a_date(lariat, epoch, iso_dates):
    cells = [
        (datetime.datetime(1931, 3, 9, 14, 30), "mm-dd-yy", "datetime 1931-03-09T14:30:00"),
        (datetime.datetime(2006, 12, 30), "d-mmm", "date 2006-12-30"),
        (datetime.datetime(1850, 7, 1), "yyyy-mm-dd", "date 1850-07-01"),
        (datetime.datetime(2024, 3, 9), "yyyy-mm-dd h:mm", "datetime 2024-03-09T00:00:00"),
        (datetime.datetime(2024, 3, 9, 9, 5), "h:mm", "datetime 2024-03-09T09:05:00"),
        (
            datetime.datetime(2024, 3, 9, 23, 59, 59, 997_000),
            "yyyy-mm-dd",
            "datetime 2024-03-09T23:59:59.997",
        ),
        (datetime.time(10, 0, 0, 600_000), "hh:mm:ss", "time 10:00:00.6"),
        (datetime.timedelta(hours=36, seconds=1.5), "[h]:mm:ss", "36:00:01.5"),
    ]
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.epoch = epoch
    for column, (value, code, _) in enumerate(cells, 1):
        book.active.cell(1, column, value).number_format = code
    book.save(lariat.folder / "book.xlsx")
    assert typed_values(lariat) == [wanted for _, _, wanted in cells]


def test_cells_as_spreadsheets_store_them(lariat):
    strings = "<si><r><t>ri</t></r><r><rPr><b/></rPr><t>ch</t></r><rPh><t>aid</t></rPh></si>"
    strings += '<si><t xml:space="preserve"> a_x000D__x005F_x0041__xD83D__xDE00_</t></si><si/>'
    styles = styles_of(14, 31, "[$-411]ggge年", "0.0 &quot;days&quot;", 46, 20, "General", "0.0E+0")
    cells = {
        "<c><v>4915000000001</v></c>": 4915000000001,
        "<c><v>4.915E+12</v></c>": 4915000000000,
        "<c><v>-1.23456789012345E+17</v></c>": -123456789012345000,
        "<c><v>7.0</v></c>": 7,
        "<c><v>0.1</v></c>": "double 0.1",
        "<c><v>1E+20</v></c>": "double 1e+20",
        '<c t="b"><v>1</v></c>': True,
        '<c t="b"><v>0</v></c>': False,
        '<c t="s"><v>0</v></c>': "rich",
        '<c t="s"><v>1</v></c>': " a\r_x0041_😀",
        '<c t="s"><v>2</v></c>': None,
        text_cell("007"): "007",
        text_cell("a &amp; b&#10;&#x41;\r\n&c;"): "a & b\nA\n&c;",
        text_cell("<![CDATA[</row> &amp;]]><!-- </row> -->"): "</row> &amp;",
        '<c t="inlineStr"><v>7.0</v><is><t>7.</t></is></c>': "7.",
        '<c t="n" cm="1"><f t="shared" si="0"/><v>2</v></c>': 2,
        '<c t="str"><f>"x"&amp;IF(1>0,"","y")</f><v>x</v></c>': "x",
        "<c><f>1+1</f><v></v></c>": None,
        '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>': None,
        '<c s="1"/>': None,
        '<c s="1"><v>59</v></c>': "date 1900-02-28",
        '<c s="1"><v>60</v></c>': 60,
        '<c s="1"><v>61</v></c>': "date 1900-03-01",
        '<c s="1"><v>20240309</v></c>': 20240309,
        '<c s="2"><v>45383</v></c>': "date 2024-04-01",
        '<c s="3"><v>45383</v></c>': "date 2024-04-01",
        '<c s="4"><v>3</v></c>': 3,
        '<c s="5"><v>-0.0625</v></c>': "-01:30:00",
        '<c s="6"><v>0.333333333333333</v></c>': "time 08:00:00",
        '<c s="7"><v>3</v></c>': 3,
        '<c s="8"><v>3</v></c>': 3,
        '<c s="99"><v>3</v></c>': 3,
        '<c t="d"><v>2024-03-09</v></c>': "date 2024-03-09",
        '<c t="d"><v>2024-03-09T14:29:59.99999999997450Z</v></c>': "datetime 2024-03-09T14:30:00",
        '<c t="d" s="6"><v>1899-12-30T14:30:00</v></c>': "time 14:30:00",
        '<c t="d" s="5"><v>PT36H0M5.25S</v></c>': "36:00:05.25",
    }
    build(lariat, f"<row>{''.join(cells)}</row>", strings, styles)
    got = typed_values(lariat)
    assert [(type(value), value) for value in got] == [(type(v), v) for v in cells.values()]


def test_random_sheets_read_as_openpyxl_reads_them(lariat):
    chance = random.Random(15)
    makers = [
        lambda: None,
        lambda: chance.randrange(-(10**12), 10**12),
        lambda: chance.randrange(10**6) + 0.25,
        lambda: chance.random() < 0.5,
        lambda: "t" + "".join(chance.choices("<>&\"' _x0!\néあ😀</row", k=chance.randrange(90))),
        lambda: (
            datetime.datetime(1901, 1, 1) + datetime.timedelta(seconds=chance.randrange(1 << 32))
        ),
    ]
    names = list("abcdefg")
    save(lariat, [names] + [[n] + [chance.choice(makers)() for _ in "bcdefg"] for n in range(2000)])
    sheet = openpyxl.load_workbook(lariat.folder / "book.xlsx").active
    wanted = [dict(zip(names, row, strict=True)) for row in list(sheet.values)[1:]]
    assert read(lariat) == json.loads(json.dumps(wanted, default=datetime.datetime.isoformat))


# ---- The package ----


def prefixed(parts):
    for name in (SHEET, "xl/strings.xml"):
        parts[name] = re.sub("<(/?)", r"<\1ss:", parts[name])
    return parts


def indented(parts):
    return {
        name: re.sub("><", " >\r\n  <", xml).replace("/ >", "/>") for name, xml in parts.items()
    }


def strict(parts):
    transitional = "schemas.openxmlformats.org/officeDocument/2006"
    strict_form = "purl.oclc.org/ooxml/officeDocument"
    return {name: xml.replace(transitional, strict_form) for name, xml in parts.items()}


def with_backslashes(parts):
    return {name.replace("/", "\\").upper(): xml for name, xml in parts.items()}


def with_dots_and_no_styles(parts):
    links = "xl/_rels/workbook.xml.rels"
    parts[links] = parts[links].replace('"worksheets', '"./../xl/worksheets')
    del parts["xl/styles.xml"]
    return parts


def with_a_drawing(parts):
    parts[SHEET] = parts[SHEET].replace("</sheetData>", "</sheetData><from><row>5</row></from>")
    return parts


@pytest.mark.parametrize(
    ("change", "encoding"),
    [(each, "utf-8") for each in (prefixed, indented, strict, with_backslashes, with_a_drawing)]
    + [(with_dots_and_no_styles, "utf-8-sig"), (dict, "utf-16")],
)
def test_other_writers_spellings(lariat, change, encoding):
    rows = f'<row><c t="s"><v>0</v></c>{text_cell("kg", "c1")}</row>'
    rows += f"<row spans='1:3' r = '4'>{text_cell('dill')}<c/><c><v>2</v></c></row>"
    pack(lariat, change(parts_of(rows, "<si><t>herb</t></si>")), encoding=encoding)
    assert read(lariat) == [{"herb": "dill", "column_2": None, "kg": 2}]


def test_a_workbook_is_known_by_its_name_or_comes_through_a_pipe(lariat):
    save(lariat, STOCK)
    assert lariat.objects(lariat("run", lariat.write("r", ""), "book.xlsx").stdout) == STOCK_ROWS
    content = (lariat.folder / "book.xlsx").read_bytes()
    done = lariat("run", lariat.write("r", ""), "--from", "xlsx", stdin=content)
    assert lariat.objects(done.stdout) == STOCK_ROWS


def compound_file(stream):
    header = (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(30, b"\0") + b"\x09".ljust(18, b"\0") + b"\x10"
    )
    return header.ljust(17 * 512 + 128, b"\0") + stream.encode("utf-16-le")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"", "the file is empty"),
        (b"a,b\n1,2\n", "not an .xlsx workbook but text"),
        (b"PK\3\4" + bytes(99), "damaged or cut short"),
        (compound_file("Workbook"), "an old .xls file;"),
        (compound_file("EncryptedPackage"), "encrypted with a password"),
        (b"\xef\xbb\xbf\n<table><tr><td>1</td></tr></table>", "HTML"),
        (b'<?xml version="1.0"?><Workbook xmlns="urn:x"/>', "XML Spreadsheet 2003"),
        ({"mimetype": "", "content.xml": "<a/>"}, ".ods"),
        ({"_rels/.rels": relationships(officeDocument="w.bin"), "w.bin": ""}, ".xlsb"),
        ({"_rels/.rels": relationships(officeDocument="word.xml"), "word.xml": "<a/>"}, "word.xml"),
    ],
    ids=range(10),
)
def test_another_kind_of_file_is_named(lariat, content, kind):
    if isinstance(content, dict):
        pack(lariat, content)
    else:
        lariat.write("book.xlsx", content)
    assert kind in refusal(lariat)


def test_damage_fails_the_run(lariat):
    rows = "<row><c><v>1234</v></c></row>" * 9000
    build(lariat, rows, method=zipfile.ZIP_STORED)
    content = (lariat.folder / "book.xlsx").read_bytes()
    lariat.write("book.xlsx", content.replace(b"1234", b"1235", 1))
    assert "CRC" in refusal(lariat, "--no-header")
    pack(lariat, parts_of("") | {SHEET: f"<worksheet><sheetData>{rows}"})
    assert "ends before its root" in refusal(lariat, "--no-header")


# ---- Sheets ----


@pytest.mark.parametrize(
    ("sheet", "wanted"), [("beds & POTS", "b"), ("1", "b"), ("0", "a"), ("2024", "c"), ("2", "d")]
)
def test_a_sheet_is_chosen_by_name_and_then_by_position(lariat, sheet, wanted):
    others = {"Beds & pots": [["x"], ["b"]], "2024": [["x"], ["c"]], "2": [["x"], ["d"]]}
    save(lariat, [["x"], ["a"]], **others)
    assert read(lariat, "--sheet", sheet) == [{"x": wanted}]


def test_a_notice_names_the_sheets_that_are_not_read(lariat):
    save(lariat, [["Stock report"], ["March"]], Stock=STOCK)
    assert "--sheet chooses among `Sheet`, `Stock`" in lariat("copy", BOOK[0], "-").err
    assert lariat("copy", BOOK[0], "-", "--sheet", "Stock").err == ""


def test_a_wrong_or_empty_sheet_lists_the_others(lariat):
    save(lariat, [], Stock=STOCK)
    assert "counting from 0, it has `Sheet`, `Stock`" in refusal(lariat, "--sheet", "2")
    assert "--sheet, among `Sheet`, `Stock`" in refusal(lariat)
    assert read(lariat, "--sheet", "Sheet") == []


def test_the_default_sheet_is_the_first_that_shows_cells(lariat):
    book = save(lariat, [["x"], ["hidden"]], Stock=STOCK)
    book["Sheet"].sheet_state = "hidden"
    book.create_chartsheet("Pie", 1).add_chart(openpyxl.chart.PieChart())
    book.active = 2
    book.save(lariat.folder / "book.xlsx")
    assert read(lariat) == STOCK_ROWS
    assert read(lariat, "--sheet", "0") == [{"x": "hidden"}]
    assert "is a chart" in refusal(lariat, "--sheet", "Pie")


# ---- The header ----


@pytest.mark.parametrize(
    "top",
    [
        [["Stock list"]],
        [[], [None, "Stock list"], [datetime.date(2024, 3, 9)], []],
        [["Stock list"], ["Store", 12], ["Counted by", "AB"], []],
    ],
)
def test_a_title_names_the_rows_to_skip(lariat, top):
    save(lariat, top + STOCK)
    assert f"which --skip-lines {len(top)} passes over" in refusal(lariat)
    assert read(lariat, "--skip-lines", len(top)) == STOCK_ROWS


def test_notes_under_a_short_table_do_not_hide_its_title(lariat):
    save(lariat, [["Stock list"], *STOCK, []] + [["A note"]] * 9)
    assert "which --skip-lines 1 passes over" in refusal(lariat)


def test_a_header_may_be_called_one(lariat):
    save(lariat, [["Stock list"], *STOCK])
    assert list(read(lariat, "--skip-lines", "0")[0]) == ["Stock list", "column_2", "column_3"]


@pytest.mark.parametrize("others", [[], [["Grace", 85]]])
def test_a_first_row_of_data_is_not_lost(lariat, others):
    save(lariat, [["Ada", 36], *others])
    assert "row 1 looks like data rather than a header; say --no-header" in refusal(lariat)
    assert read(lariat, "--no-header")[0] == {"column_1": "Ada", "column_2": 36}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([None, "a", "b"], ["column_1", "a", "b"]),
        ([" a ", "b"], ["a", "b", "column_3"]),
        (["a", "a", "a_2"], ["a", "a_3", "a_2"]),
        (["land", 2023, 2024], ["land", "2023", "2024"]),
        (["land", 1, 2], ["land", "1", "2"]),
        (["land", datetime.date(2024, 1, 1), 0.5], ["land", "2024-01-01", "0.5"]),
    ],
)
def test_every_column_has_a_name_of_its_own(lariat, header, names):
    save(lariat, [header, ["x", 5, 9], ["y", 7, 3]])
    assert list(read(lariat)[0].items()) == list(zip(names, ["x", 5, 9], strict=True))


def test_a_table_may_start_anywhere(lariat):
    save(lariat, [[], []] + [[None, None, *row] for row in STOCK])
    assert read(lariat) == STOCK_ROWS
    assert read(lariat, "--no-header", "--skip-lines", "4") == [
        {f"column_{n}": value for n, value in enumerate([None, None, *STOCK[2]], 1)}
    ]


def test_a_late_cell_beyond_the_header_is_kept(lariat):
    save(lariat, [["n"]] + [[n] for n in range(1200)] + [[1200, None, "check"]])
    assert read(lariat)[-2:] == [{"n": 1199}, {"n": 1200, "column_3": "check"}]
    _, [error] = run(lariat, recipe="send-to-error exp:{n == 1200}")
    assert json.loads(error["input"]) == {"n": 1200, "column_3": "check"}


# ---- Rejections ----


def test_a_rejection_names_its_row_and_replays_with_its_types(lariat):
    day = datetime.date(1931, 3, 9)
    rows = [[], ["n", "born"], [1, day], [], [" ", None], [2, day], [3, datetime.time(8)]]
    save(lariat, rows)
    kept, errors = run(lariat, "--stats", "stats", recipe="send-to-error exp:{n > 1}")
    assert (kept, [error["record"] for error in errors]) == ([{"n": 1, "born": str(day)}], [6, 7])
    stats = json.loads((lariat.folder / "stats").read_text())
    assert [stats[name] for name in ("read", "emitted", "filtered", "rejected")] == [7, 1, 4, 2]

    recipe = lariat.write("r", "send-to-error exp:{true}")
    lariat("run", recipe, "e", "--from", "errors", "--errors", "again")
    again = lariat.objects((lariat.folder / "again").read_bytes())
    assert [error["types"] for error in again] == [{"born": "date"}, {"born": "time"}]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("<c><v>x</v></c>", "in column A, a number cell holds `x`"),
        ('<c t="d"><v>soon</v></c>', "a date cell holds `soon`"),
        ('<c t="s"><v>9</v></c>', "no shared string `9`"),
        ('<c r="ZZZZZZZZZZ2"/>', "past the last column"),
        ("<c/>" * 17000, "more cells than a sheet has columns"),
        ("<c><v>1</c>", "malformed"),
    ],
    ids=range(6),
)
def test_a_bad_cell_rejects_only_its_row(lariat, cell, reason):
    build(lariat, f"<row>{text_cell('n')}</row><row>{cell}</row><row><c><v>3</v></c></row>")
    rows, [error] = run(lariat)
    assert (rows, error["record"], error["code"]) == ([{"n": 3}], 2, 2)
    assert reason in error["message"]


# ---- Limits ----


@pytest.mark.parametrize(
    "cells",
    [text_cell("x" * 300_000), '<c t="s"><v>0</v></c>', '<c t="s"><v>1</v></c>' * 3],
    ids=["inline", "shared", "repeated"],
)
def test_a_huge_cell_rejects_only_its_row(lariat, cells):
    strings = f"<si><t>{'x' * 300_000}</t></si><si><t>{'y' * 400}</t></si>"
    rows = f"<row>{text_cell('n')}</row><row>{cells}</row><row><c><v>3</v></c></row>"
    build(lariat, rows, strings)
    rows, [error] = run(lariat, "--max-record-bytes", 1000)
    assert (rows[0]["n"], error["record"], error["code"]) == (3, 2, 3)
    assert "--max-record-bytes" in error["message"]
    assert error.get("truncated") or json.loads(error["input"])["column_3"] == "y" * 400


@pytest.mark.parametrize(
    ("piece", "count", "flags", "reason"),
    [
        (("rows", "<row/>"), 1 << 20, ["--max-blob-bytes", 1 << 20], "--max-blob-bytes"),
        (("strings", "<si/>"), 1 << 20, ["--max-blob-bytes", 1 << 20], "--max-blob-bytes"),
        (("rows", " "), 3 << 20, ["--max-record-bytes", 1 << 20], "--max-record-bytes"),
        (("rows", "<list>"), 1000, [], "--max-depth"),
        (("styles", "<cellXfs><xf/></cellXfs>"), 9000, ["--max-steps", 9000], "--max-steps"),
        (("rows", '<row r="4000000000"/>'), 1, [], "row 4000000000 is past the last row"),
        (("rows", f"<row>{text_cell('a')}{text_cell('z', 'XFD1')}</row>"), 1, [], "--max-columns"),
    ],
)
def test_a_bomb_is_refused(lariat, piece, count, flags, reason):
    build(lariat, **{"rows": "", piece[0]: piece[1] * count})
    assert reason in refusal(lariat, *flags, preexec_fn=capped(lariat))


def test_strings_past_the_memory_for_them_go_to_a_file(lariat):
    texts = [f"{n} " + "x" * (n * 7919 % 3000) for n in range(26_000)]
    chosen = [0, *range(20_000, 26_000, 7), *range(25_999, 20_000, -301)]
    rows = "".join(f'<row><c t="s"><v>{n}</v></c></row>' for n in chosen)
    build(lariat, rows, "".join(f"<si><t>{text}</t></si>" for text in texts))
    assert read(lariat, "--no-header") == [{"column_1": texts[n]} for n in chosen]
    assert "TMPDIR" in refusal(lariat, env={"TMPDIR": str(lariat.folder / "absent")})
