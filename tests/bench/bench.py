"""Measures speed, scaling, memory and start-up on files: bench.py LARIAT."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import workloads

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
POSTS, SALES = EXAMPLES / "posts/posts.recipe", EXAMPLES / "sales/sales.recipe"
ROUNDS = 5


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float
    wall: float
    mebibytes: float


def cost_of(command: list[object], folder: Path, simd: str = "") -> Cost:
    # A child of this process would start with its peak memory, so GNU time measures that.
    memory = folder / "memory"
    timed = ["time", "-f", "%M", "-o", memory, *command]
    environment = os.environ | ({"LARIAT_SIMD": simd} if simd else {})
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, timed)), stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - started
    if status:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, wall, int(memory.read_text()) / 1024)


@dataclass
class Bench:
    lariat: str
    folder: Path

    def write(self, name: str, text: str, copies: int = 1) -> Path:
        path = self.folder / name
        with path.open("w", encoding="utf-8") as file:
            for _ in range(copies):
                file.write(text)
        return path

    def once(self, *arguments: object, simd: str = "") -> Cost:
        return cost_of([self.lariat, "run", *arguments], self.folder, simd)

    def best(self, *arguments: object, workers: int = 1, simd: str = "") -> Cost:
        costs = [self.once(*arguments, "--workers", workers, simd=simd) for _ in range(ROUNDS)]
        return Cost(min(costs).cpu, min(c.wall for c in costs), max(c.mebibytes for c in costs))


def report(what: str, figure: str) -> None:
    print(f"{what:52}{figure}", flush=True)


def measure_rates(bench: Bench) -> None:
    for name, recipe, count in [
        ("posts", POSTS, 50_000),
        ("shuffled-posts", POSTS, 50_000),
        ("sales", SALES, 500_000),
    ]:
        source = bench.write(f"{name}.txt", "".join(workloads.lines(name, count)))
        for simd in ["", "avx2", "portable"] if name == "posts" else [""]:
            cpu = bench.best(recipe, source, simd=simd).cpu
            rate = f"{count / cpu:,.0f} records, {source.stat().st_size / cpu / 1e6:,.0f} MB"
            report(f"{name}, {simd or 'best'} kernels, per CPU second", rate)


def measure_scaling(bench: Bench) -> None:
    small = bench.folder / "posts.txt"
    large = bench.write("large.txt", small.read_text("utf-8"), copies=10)
    one, two = (bench.best(POSTS, large, workers=workers) for workers in (1, 2))
    report("two workers against one", f"{one.wall / two.wall:.2f}x")
    report("CPU time at ten times the input", f"{one.cpu / bench.best(POSTS, small).cpu:.1f}x")
    before = bench.best(POSTS, small, workers=2).mebibytes
    report("peak memory, and at ten times the input", f"{before:.0f} MiB, {two.mebibytes:.0f} MiB")


def measure_start(bench: Bench) -> None:
    def first_row() -> float:
        started = time.perf_counter()
        command = [bench.lariat, "run", str(POSTS), str(bench.folder / "one.txt")]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            assert child.stdout and child.stdout.readline()
            return time.perf_counter() - started

    bench.write("one.txt", "".join(workloads.lines("posts", 1)))
    times = sorted(first_row() for _ in range(51))
    report("start to first row, median", f"{times[len(times) // 2] * 1000:.1f} ms")


def measure_width(bench: Bench) -> None:
    """What many more mentions of a row's last column add, so that reading the row cancels out."""
    mentions, records = 2000, 4000
    for width in (300, 3000):
        row = json.dumps({f"c{number}": "x" for number in range(width)}, separators=(",", ":"))
        source = bench.write("wide.jsonl", row + "\n", copies=records)
        few, many = (
            bench.best(
                bench.write("wide.recipe", f"trim :c{width - 1}\n" * count + "keep :c0"), source
            ).cpu
            for count in (mentions, 2 * mentions)
        )
        report(
            f"a directive on the last of {width:,} columns",
            f"{(many - few) / mentions / records * 1e9:.1f} ns",
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(Path(sys.argv[1]).resolve()), Path(folder))
        for measure in (measure_rates, measure_scaling, measure_start, measure_width):
            measure(bench)


if __name__ == "__main__":
    main()
