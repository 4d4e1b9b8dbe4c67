"""Measures the reading of a large workbook: workbook.py LARIAT [ROWS]."""

import random
import sys
import tempfile
import zipfile
from pathlib import Path

from bench import Bench, cost_of, report

ROWS = 500_000
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINKS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
HEADER = "id sold count price paid shop item customer address note".split()
SMALL_PARTS = {
    "_rels/.rels": f'{LINKS}<Relationship Id="w" Type="{LINK}/officeDocument" '
    'Target="xl/workbook.xml"/></Relationships>',
    "xl/_rels/workbook.xml.rels": LINKS
    + "".join(
        f'<Relationship Id="{kind}" Type="{LINK}/{kind}" Target="{kind}.xml"/>'
        for kind in ("worksheet", "styles", "sharedStrings")
    )
    + "</Relationships>",
    "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINK}"><sheets>'
    '<sheet name="Sales" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
    "</styleSheet>",
}


def write_workbook(path: Path, rows: int, distinct_columns: int) -> None:
    """Five columns of numbers and five of shared strings, laid out as Excel writes them."""
    chance = random.Random(1)
    strings = HEADER + [f"word {n}" for n in range(1000)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, xml in SMALL_PARTS.items():
            package.writestr(name, xml)
        with package.open("xl/worksheet.xml", "w") as sheet:
            names = "".join(f'<c t="s"><v>{n}</v></c>' for n in range(len(HEADER)))
            sheet.write(f'<worksheet {MAIN}><sheetData><row r="1">{names}</row>'.encode())
            for n in range(2, rows + 2):
                cells = (
                    f'<c r="A{n}"><v>{n}</v></c><c r="B{n}" s="1"><v>{45000 + n / 1440}</v></c>'
                    f'<c r="C{n}"><v>{n % 37}</v></c><c r="D{n}"><v>{n * 79 % 9973 / 100}</v></c>'
                    f'<c r="E{n}" t="b"><v>{n % 2}</v></c>'
                )
                for column, letter in enumerate("FGHIJ"):
                    number = len(HEADER) + int(chance.random() * 1000)
                    if column < distinct_columns:
                        number = len(strings)
                        strings.append(f"{chance.getrandbits(64):016x}, entry {n} of the long list")
                    cells += f'<c r="{letter}{n}" t="s"><v>{number}</v></c>'
                sheet.write(f'<row r="{n}" spans="1:10">{cells}</row>'.encode())
            sheet.write(b"</sheetData></worksheet>")
        table = "".join(f"<si><t>{text}</t></si>" for text in strings)
        package.writestr("xl/sharedStrings.xml", f"<sst {MAIN}>{table}</sst>")


def measure_workbooks(bench: Bench, rows: int = ROWS) -> None:
    book, lines = bench.folder / "sales.xlsx", bench.folder / "sales.jsonl"
    for what, distinct_columns in [("repeated strings", 0), ("distinct strings", 5)]:
        write_workbook(book, rows, distinct_columns)
        cost = cost_of([bench.lariat, "copy", book, lines, "--from", "xlsx"], bench.folder)
        with lines.open("rb") as written:
            if sum(1 for _ in written) != rows:
                sys.exit(f"{lines.name} lacks rows of {book.name}")
        figures = f"{cost.cpu:.2f} CPU s, {cost.mebibytes:.0f} MiB"
        report(f"workbook to JSON Lines, {what}", figures)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(Path(sys.argv[1]).resolve()), Path(folder))
        measure_workbooks(bench, *map(int, sys.argv[2:3]))


if __name__ == "__main__":
    main()
