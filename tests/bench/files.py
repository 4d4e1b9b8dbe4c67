"""Measures typed files: Parquet beside DuckDB, and the memory of readers: files.py LARIAT."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import workloads
from bench import ROUNDS, Bench, cost_of, report
from workbook import measure_workbooks

SALES = 1_000_000
TYPES = "set-type :id long\nset-type :count long\nset-type :price double\n"
POSTS = "parse-as-json :data 1\n"
SQL_TYPES = (
    "{id: 'BIGINT', sold: 'VARCHAR', shop: 'VARCHAR', item: 'VARCHAR', count: 'BIGINT', "
    "price: 'DOUBLE'}"
)

XML_BYTES = 10**9
ORDER = """  <order id="{0}" state="paid">
    <customer>Customer {0} &amp; Sons</customer>
    <day>2024-03-01</day>
    <total currency="EUR">{0}.50</total>
    <line sku="A{0}"><count>2</count></line>
    <line sku="B7"><count>1</count></line>
  </order>
"""


def compare(bench: Bench, what: str, arguments: list[object], queries: dict[str, str]) -> None:
    """Gives the best of some interleaved runs. DuckDB has one thread, which costs it least."""
    commands: dict[str, list[object]] = {"lariat": [bench.lariat, *arguments]}
    for name, query in queries.items() if shutil.which("duckdb") else []:
        commands[name] = ["duckdb", "-c", f"SET threads = 1; {query}"]
    rounds = [[cost_of(each, bench.folder) for each in commands.values()] for _ in range(ROUNDS)]
    for name, costs in zip(commands, zip(*rounds, strict=True), strict=True):
        best = min(costs)
        report(f"{what}, {name}", f"{best.cpu:.2f} CPU s, {best.mebibytes:.0f} MiB")


def require_same_rows(ours: Path, theirs: Path) -> None:
    """DuckDB reads an empty field of CSV as null, and lariat as empty text."""
    if not shutil.which("duckdb"):
        return
    rows = "SELECT * REPLACE (coalesce(shop, '') AS shop) FROM '{}'"
    query = f"SELECT count(*) FROM ({rows.format(theirs)} EXCEPT ALL {rows.format(ours)})"
    found = subprocess.run(["duckdb", "-csv", "-noheader", "-c", query], capture_output=True)
    if found.stdout.strip() != b"0":
        sys.exit(f"{ours.name} lacks rows of {theirs.name}")


def measure_parquet(bench: Bench) -> None:
    source = bench.write("sales.csv", "".join(workloads.lines("sales", SALES)))
    ours, theirs = bench.folder / "ours.parquet", bench.folder / "theirs.parquet"

    def to_parquet(options: str, copy_options: str = "") -> str:
        rows = f"FROM read_csv('{source}'{options})"
        return f"COPY ({rows}) TO '{theirs}' (FORMAT parquet{copy_options})"

    # lariat writes no Bloom filters, so the last of each three is DuckDB at its least work.
    untyped = SQL_TYPES.replace("BIGINT", "VARCHAR").replace("DOUBLE", "VARCHAR")
    given, lean = ", auto_detect = false, header = true, columns = ", ", WRITE_BLOOM_FILTER false"
    queries = {
        "DuckDB": to_parquet(""),
        "DuckDB as text": to_parquet(", all_varchar = true"),
        "DuckDB as text, lean": to_parquet(given + untyped, lean),
    }
    compare(bench, "CSV to Parquet", ["copy", source, ours], queries)
    require_same_rows(ours, theirs)

    recipe = bench.write("types.recipe", TYPES)
    queries = {
        "DuckDB": to_parquet(f", columns = {SQL_TYPES}"),
        "DuckDB, lean": to_parquet(given + SQL_TYPES, lean),
    }
    compare(bench, "CSV to typed Parquet", ["run", recipe, source, "-o", ours], queries)
    require_same_rows(ours, theirs)

    flat = theirs if theirs.exists() else ours
    posts = bench.write("posts.txt", "".join(workloads.lines("posts", 50_000)))
    nested = bench.folder / "posts.parquet"
    bench.once(bench.write("posts.recipe", POSTS), posts, "--from", "jsonl", "-o", nested)
    our_lines, their_lines = bench.folder / "ours.jsonl", bench.folder / "theirs.jsonl"
    for what, file in [("nested Parquet", nested), ("Parquet", flat)]:
        queries = {"DuckDB": f"COPY (FROM '{file}') TO '{their_lines}' (FORMAT json)"}
        compare(bench, f"{what} to JSON Lines", ["copy", file, our_lines], queries)
    require_same_rows(our_lines, their_lines)


def measure_xml(bench: Bench) -> None:
    """The file goes through a pipe, so that it needs no room on disk."""
    orders = "".join(map(ORDER.format, range(1000))).encode()
    copies = XML_BYTES // len(orders) + 1
    pipe, stats = bench.folder / "orders.xml", bench.folder / "stats.json"
    os.mkfifo(pipe)

    def write() -> None:
        with pipe.open("wb") as file:
            file.writelines([b"<orders>\n", *[orders] * copies, b"</orders>\n"])

    threading.Thread(target=write, daemon=True).start()
    options = ["--record-element", "order", "--stats", stats]
    cost = cost_of([bench.lariat, "copy", pipe, "-", *options], bench.folder)
    if json.loads(stats.read_text())["emitted"] != 1000 * copies:
        sys.exit("some of the XML's records were not emitted")
    figure = f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB"
    report(f"1 GB of XML to JSON Lines, {1000 * copies:,} records", figure)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(Path(sys.argv[1]).resolve()), Path(folder))
        measure_parquet(bench)
        measure_workbooks(bench)
        measure_xml(bench)


if __name__ == "__main__":
    main()
