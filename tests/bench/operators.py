"""Measures joining and grouping beside DuckDB, and deduplicating: operators.py LARIAT."""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import ROUNDS, Bench, cost_of, report

ORDERS, STORES, REGIONS = 2_000_000, 1_000, 20
LONG_ROWS, ROW_BYTES = 8_000_000, 100

ROLL_UP = """
join 'stores' :store :id
set-type :count long
set-type :price double
group-by :region 'orders:Count(*), items:Sum(count), top:Max(price)'
"""
ROLL_UP_SQL = """
SET threads = 1;
COPY (SELECT region, count(*) AS orders, sum(count) AS items, max(price) AS top
      FROM read_csv('{orders}') o LEFT JOIN read_csv('{stores}') s ON o.store = s.id
      GROUP BY region ORDER BY region) TO '{out}'
"""


def measure_roll_up(bench: Bench) -> None:
    chance = random.Random(1)
    stores = bench.write(
        "stores.csv",
        "id,name,region\n" + "".join(f"{i},store {i},r{i % REGIONS}\n" for i in range(STORES)),
    )
    lines = (
        f"{i},{chance.randrange(STORES)},{chance.randint(1, 9)},{chance.randrange(9000) / 100}\n"
        for i in range(ORDERS)
    )
    orders = bench.write("orders.csv", "order,store,count,price\n" + "".join(lines))
    ours, theirs = bench.folder / "ours.csv", bench.folder / "theirs.csv"
    recipe = bench.write("roll-up.recipe", ROLL_UP)
    command = [bench.lariat, "run", recipe, orders, "--resource", f"stores={stores}", "-o", ours]
    commands: dict[str, list[object]] = {"lariat": [*command]}
    if shutil.which("duckdb"):
        query = ROLL_UP_SQL.format(orders=orders, stores=stores, out=theirs)
        commands["DuckDB on one thread"] = ["duckdb", "-c", query]
    rounds = [[cost_of(each, bench.folder) for each in commands.values()] for _ in range(ROUNDS)]
    if theirs.exists() and theirs.read_text().split() != ours.read_text().split():
        sys.exit("the two roll-ups differ")
    for name, costs in zip(commands, zip(*rounds, strict=True), strict=True):
        best = min(costs)
        report(f"join and group, {name}", f"{best.cpu:.2f} CPU s, {best.mebibytes:.0f} MiB")


def measure_deduplication(bench: Bench) -> None:
    """A quarter of the rows repeat an earlier one."""
    chance = random.Random(1)
    distinct = LONG_ROWS * 3 // 4
    source, out = bench.folder / "long.csv", bench.folder / "distinct.csv"
    with source.open("w") as file:
        file.write("id,text\n")
        for i in range(LONG_ROWS):
            key = i if i < distinct else chance.randrange(distinct)
            file.write(
                f"{key:09},{pow(key + 2, 31, 16 ** (ROW_BYTES - 11) - 3):0{ROW_BYTES - 11}x}\n"
            )
    for line in ("deduplicate :id", "deduplicate"):
        recipe = bench.write("distinct.recipe", line)
        cost = bench.once(recipe, source, "--max-memory", "200M", "-o", out)
        counted = subprocess.run(["wc", "-l", out], capture_output=True, check=True)
        if int(counted.stdout.split()[0]) != distinct + 1:
            sys.exit(f"`{line}` gave the wrong number of rows")
        report(f"{line}, in 200M", f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(Path(sys.argv[1]).resolve()), Path(folder))
        measure_roll_up(bench)
        measure_deduplication(bench)


if __name__ == "__main__":
    main()
