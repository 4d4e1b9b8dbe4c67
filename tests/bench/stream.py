"""The Pub/Sub to BigQuery load test, against the fakes: stream.py LARIAT [options]."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import plot
import workloads

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "fakes"))
from google_fakes import Google  # noqa: E402

PEAK_RATE = 9660
WAVE = [(500, 8), (4000, 8), (PEAK_RATE, 10), (20_000, 10), (4000, 15), (200, 25)]  # rate, seconds
POSTS = Path(__file__).resolve().parents[2] / "examples/posts/posts.recipe"
SAMPLE_SECONDS = 0.25
BACKLOG_COUNT, BACKLOG_MESSAGE_BYTES = 500_000, 100
STALL_COUNT, STALL_SECONDS = 86_700, 60
COUNTING = """rename :id :key
set-column :received exp:{datetime:CurrentDateTime()}
window :received '1m' '5s'
group-by :key 'messages:Count(*)'
"""
LAST_WINDOW_SECONDS = 90
COLUMNS = "Run|Messages|Total|Lost|Repeated|Peak memory|Messages per CPU second|Median|99%"


@dataclass(frozen=True)
class Job:
    recipe: Path
    messages: Path
    counting_recipe: Path | None = None  # is run instead, and counts the first one's `id`s


@dataclass(frozen=True)
class Sample:
    seconds: float
    stored: int
    streams: int
    cpu: float
    mebibytes: float


@dataclass
class Pipeline:
    google: Google
    process: subprocess.Popen[bytes]
    messages: Path
    message_ids: list[str]  # or in a job that counts, their keys
    is_counting: bool
    stored_ids: Counter[str] = field(default_factory=Counter)

    def take_stored(self) -> None:
        if not self.is_counting:
            self.stored_ids.update(self.google.take_column("t", "id"))
            return
        self.stored_ids.clear()
        for row in self.google.table("t")["rows"]:
            self.stored_ids[str(row["key"])] += int(row["messages"])

    def cpu(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def await_acknowledged(self, count: int) -> list[Sample]:
        started, samples = time.monotonic(), list[Sample]()
        while True:
            if self.process.poll() is not None:
                sys.exit("lariat stopped")
            state = self.google.subscription("q")
            self.take_stored()
            seconds, stored = time.monotonic() - started, self.stored_ids.total()
            samples.append(
                Sample(seconds, stored, state["streams"], self.cpu(), self.peak_mebibytes())
            )
            if state["acknowledged"] >= count:
                return samples
            time.sleep(SAMPLE_SECONDS)

    def feed(self, stages: list[tuple[int, float]]) -> list[Sample]:
        self.google.feed("q", self.messages, stages)
        return self.await_acknowledged(sum(count for count, _ in stages))

    def report(self, name: str, count: int, last: Sample) -> None:
        """Stops the run first, so that the counts include any repeat that was still under way."""
        self.process.terminate()
        self.process.wait()
        self.take_stored()
        published_ids = Counter(islice(cycle(self.message_ids), count))
        latency = self.google.subscription("q", "?latency")
        print_row(
            [
                name,
                f"{count:,}",
                f"{last.seconds:.1f} s",
                f"{(published_ids - self.stored_ids).total():,}",
                f"{(self.stored_ids - published_ids).total():,}",
                f"{last.mebibytes:.0f} MiB",
                f"{count / last.cpu:,.0f}",
                f"{latency['median'] / 1000:.2f} s",
                f"{latency['p99'] / 1000:.2f} s",
            ]
        )


@contextmanager
def pipeline(options: argparse.Namespace, job: Job, backlog: int = 0) -> Iterator[Pipeline]:
    def output_of(*arguments: str | Path) -> bytes:
        return subprocess.run([options.lariat, *arguments], capture_output=True, check=True).stdout

    recipe = job.counting_recipe or job.recipe
    fields = json.loads(output_of("schema", recipe, job.messages, "--as", "bigquery"))
    rows = output_of("run", job.recipe, job.messages).splitlines()
    message_ids = [str(json.loads(row)["id"]) for row in rows]
    with Google() as google:
        google.faults(roundTripMs=options.round_trip, servingMs=options.serving)
        queue, table = google.subscribe("q"), google.create_table("t", fields)
        if backlog > 0:
            google.feed("q", job.messages, [(backlog, 1e9)])
            while google.subscription("q")["waiting"] < backlog:
                time.sleep(SAMPLE_SECONDS)
        queue += f"?streams={options.streams}" if options.streams else ""
        table += f"?method={options.method}" if options.method else ""
        command = [options.lariat, "run", recipe, queue, "-o", table]
        if job.counting_recipe:
            command += ["--checkpoint", recipe.with_name("checkpoint")]
        with subprocess.Popen(command, env=os.environ | google.environment) as process:
            try:
                yield Pipeline(google, process, job.messages, message_ids, recipe != job.recipe)
            finally:
                process.terminate()


def rates(samples: list[Sample], counter: str) -> list[float]:
    """Over each second."""
    each_second = [Sample(-SAMPLE_SECONDS, 0, 0, 0, 0), *samples][:: round(1 / SAMPLE_SECONDS)]
    return [
        (getattr(b, counter) - getattr(a, counter)) / (b.seconds - a.seconds)
        for a, b in pairwise(each_second)
    ]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def load_test(options: argparse.Namespace, job: Job) -> None:
    for count in options.counts:
        with pipeline(options, job) as running:
            running.report(f"{PEAK_RATE:,} a second", count, running.feed([(count, PEAK_RATE)])[-1])


def small_message(number: int) -> str:
    start = f'{{"id":{number},"note":"'
    return start.ljust(BACKLOG_MESSAGE_BYTES - len('"}'), "x") + '"}\n'


def backlog_test(options: argparse.Namespace, _job: Job) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder, "recipe"), Path(folder, "messages.jsonl"))
        job.recipe.write_text("set-type :id long\n")
        job.messages.write_text("".join(map(small_message, range(BACKLOG_COUNT))))
        with pipeline(options, job, BACKLOG_COUNT) as running:
            last = running.await_acknowledged(BACKLOG_COUNT)[-1]
            running.report(f"A backlog, {BACKLOG_MESSAGE_BYTES} bytes each", BACKLOG_COUNT, last)


def stall_test(options: argparse.Namespace, job: Job) -> None:
    with pipeline(options, job) as running:
        running.google.faults(stallMs=STALL_SECONDS * 1000)
        last = running.feed([(STALL_COUNT, PEAK_RATE)])[-1]
        running.report(f"The sink stalls for {STALL_SECONDS} s", STALL_COUNT, last)


def window_test(options: argparse.Namespace, job: Job) -> None:
    """The messages' own times repeat, so the clock's is used, and windows close under load."""
    count = max(options.counts)
    keyed = job.recipe.read_text() + f"\ncopy :{options.key} :id true\nset-type :id string\n"
    keyed += "fill-null-or-empty :id 'none'\n"
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder, "keyed"), job.messages, Path(folder, "counting"))
        job.recipe.write_text(keyed)
        Path(folder, "counting").write_text(keyed + COUNTING)
        with pipeline(options, job) as running:
            last = running.feed([(count, PEAK_RATE)])[-1]
            deadline = time.monotonic() + LAST_WINDOW_SECONDS
            while running.stored_ids.total() < count and time.monotonic() < deadline:
                time.sleep(SAMPLE_SECONDS)
                running.take_stored()
            last = replace(last, cpu=running.cpu(), mebibytes=running.peak_mebibytes())
            running.report(f"{PEAK_RATE:,} a second, counted by minute", count, last)


def idle_test(options: argparse.Namespace, job: Job) -> None:
    seconds = 20
    with pipeline(options, job) as running:
        running.feed([(100, PEAK_RATE)])
        before = running.cpu()
        time.sleep(seconds)
        print(f"\nIdle: {(running.cpu() - before) / seconds:.2%} of a core")


def plot_wave(options: argparse.Namespace, job: Job) -> None:
    with pipeline(options, job) as running:
        samples = running.feed([(rate * seconds, rate) for rate, seconds in WAVE])
    panels = {
        "Rows stored a second": rates(samples, "stored"),
        "Pull streams": [float(sample.streams) for sample in samples],
        "CPU, % of a core": [100 * rate for rate in rates(samples, "cpu")],
    }
    options.plot.write_text(plot.stacked(panels, samples[-1].seconds))


RUNS = {
    "load": load_test,
    "backlog": backlog_test,
    "stall": stall_test,
    "window": window_test,
    "idle": idle_test,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lariat", type=lambda path: Path(path).resolve())
    parser.add_argument(
        "--recipe", type=Path, default=POSTS, help="gives each message one row, with an `id`"
    )
    parser.add_argument("--messages", type=Path, help="a message a line; by default invented posts")
    parser.add_argument("--key", default="sensitive", help="the column that `window` counts by")
    parser.add_argument("--method", help="the table's setting")
    parser.add_argument("--streams", type=int, help="the subscription's setting")
    parser.add_argument("--round-trip", type=int, default=100, help="in ms")
    parser.add_argument("--serving", type=int, default=50, help="the ms that each call takes")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--counts", type=int, nargs="+", default=[867, 86_700, 867_000])
    parser.add_argument(
        "--plot", type=Path, help="instead, draw a load that rises and falls, as SVG"
    )
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        if not options.messages:
            file.writelines(workloads.lines("posts", 5000))
            file.flush()
        job = Job(options.recipe, options.messages or Path(file.name))
        if options.plot:
            plot_wave(options, job)
            return
        print_row(COLUMNS.split("|"))
        print_row(["---" for _ in COLUMNS.split("|")])
        for name in options.runs:
            RUNS[name](options, job)


if __name__ == "__main__":
    main()
