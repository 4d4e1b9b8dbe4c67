"""Workbooks for tests: from openpyxl, or from XML laid out as spreadsheets write it."""

import zipfile

import openpyxl

RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def relationships(**targets):
    items = (
        f'<Relationship Id="to-{kind}" Type="{RELATIONSHIP}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(items)}</Relationships>"


def parts_of(rows, strings="", styles="", settings=""):
    return {
        "_rels/.rels": relationships(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relationships(
            worksheet="worksheets/sheet7.xml", styles="/xl/styles.xml", sharedStrings="strings.xml"
        ),
        "xl/workbook.xml": f'<x:workbook>{settings}<x:sheet name="S" r:id="to-worksheet"/>'
        "</x:workbook>",
        "xl/worksheets/sheet7.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/strings.xml": f"<sst>{strings}</sst>",
        "xl/styles.xml": f"<styleSheet>{styles}</styleSheet>",
    }


def pack(lariat, parts, method=zipfile.ZIP_DEFLATED, encoding="utf-8"):
    with zipfile.ZipFile(lariat.folder / "book.xlsx", "w", method, compresslevel=4) as package:
        for name, xml in parts.items():
            text = '<?xml version="1.0" standalone="yes"?>\r\n' + xml
            package.writestr(name, text.encode(encoding))


def build(lariat, rows, strings="", styles="", settings="", method=zipfile.ZIP_DEFLATED):
    pack(lariat, parts_of(rows, strings, styles, settings), method)


def styles_of(*formats):
    """Style 1 has the first format, and so on. Each is a code, or the id of a built-in one."""
    codes = "".join(
        f'<numFmt numFmtId="{200 + n}" formatCode="{code}"/>'
        for n, code in enumerate(formats)
        if isinstance(code, str)
    )
    ids = [0] + [200 + n if isinstance(code, str) else code for n, code in enumerate(formats)]
    styles = "".join(f'<xf numFmtId="{id}"/>' for id in ids)
    return f"<numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs>"


def save(lariat, rows, name="book.xlsx", **other_sheets):
    book = openpyxl.Workbook()
    for title, content in {"Sheet": rows, **other_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        for row in content:
            sheet.append(row)
    (lariat.folder / name).parent.mkdir(exist_ok=True)
    book.save(lariat.folder / name)
    return book
