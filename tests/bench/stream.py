"""The Pub/Sub to BigQuery load test, against the fakes: stream.py LARIAT [options]."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import plot
import workloads

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "fakes"))
from google_fakes import Google  # noqa: E402

PEAK_RATE = 9660
WAVE = [(500, 8), (4000, 8), (PEAK_RATE, 10), (20_000, 10), (4000, 15), (200, 25)]  # rate, seconds
POSTS = Path(__file__).resolve().parents[2] / "examples/posts/posts.recipe"
SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Sample:
    seconds: float
    received: int
    stored: int
    streams: int
    cpu: float
    mebibytes: float


@dataclass
class Pipeline:
    google: Google
    process: subprocess.Popen[bytes]
    messages: Path

    def cpu(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def feed(self, stages: list[tuple[int, float]]) -> list[Sample]:
        started, samples = time.monotonic(), list[Sample]()
        self.google.feed("q", self.messages, stages)
        while not samples or samples[-1].stored < sum(count for count, _ in stages):
            if self.process.poll() is not None:
                sys.exit("lariat stopped")
            state, stored = self.google.subscription("q"), self.google.table("t")["count"]
            received = state["acknowledged"] + state["leased"]
            samples.append(
                Sample(
                    time.monotonic() - started,
                    received,
                    stored,
                    state["streams"],
                    self.cpu(),
                    self.peak_mebibytes(),
                )
            )
            time.sleep(SAMPLE_SECONDS)
        return samples


@contextmanager
def pipeline(options: argparse.Namespace) -> Iterator[Pipeline]:
    infer = [options.lariat, "schema", options.recipe, options.messages, "--as", "bigquery"]
    fields = json.loads(subprocess.run(infer, capture_output=True, check=True).stdout)
    with Google() as google:
        queue, table = google.subscribe("q"), google.create_table("t", fields, keeps_rows=False)
        command = [
            options.lariat,
            "run",
            options.recipe,
            queue,
            "-o",
            f"{table}?method={options.method}",
        ]
        with subprocess.Popen(command, env=os.environ | google.environment) as process:
            try:
                yield Pipeline(google, process, options.messages)
            finally:
                process.terminate()


def rates(samples: list[Sample], counter: str) -> list[float]:
    """Over each second."""
    each_second = [Sample(-SAMPLE_SECONDS, 0, 0, 0, 0, 0), *samples][
        :: round(1 / SAMPLE_SECONDS)
    ] + samples[-1:]
    return [
        (getattr(b, counter) - getattr(a, counter)) / max(1, b.seconds - a.seconds)
        for a, b in pairwise(each_second)
    ]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def load_test(options: argparse.Namespace) -> None:
    heads = [
        "Messages",
        "Peak messages/s",
        "Peak rows/s",
        "Total",
        "CPU",
        "Messages per CPU second",
    ]
    heads += ["Peak memory", "Median", "99%"]
    print_row(heads)
    print_row(["---"] * len(heads))
    for count in options.counts:
        with pipeline(options) as running:
            samples = running.feed([(count, PEAK_RATE)])
            time.sleep(1)
            last, latency = samples[-1], running.google.subscription("q", "?latency")
            print_row(
                [
                    f"{count:,}",
                    f"{max(rates(samples, 'received')):,.0f}",
                    f"{max(rates(samples, 'stored')):,.0f}",
                    f"{last.seconds:.1f} s",
                    f"{last.cpu:.2f} s",
                    f"{count / last.cpu:,.0f}",
                    f"{last.mebibytes:.0f} MiB",
                    f"{latency['median']:.0f} ms",
                    f"{latency['p99']:.0f} ms",
                ]
            )


def idle_test(options: argparse.Namespace) -> None:
    seconds = 20
    with pipeline(options) as running:
        running.feed([(100, PEAK_RATE)])
        before = running.cpu()
        time.sleep(seconds)
        print(f"Idle: {(running.cpu() - before) / seconds:.2%} of a core")


def plot_wave(options: argparse.Namespace) -> None:
    with pipeline(options) as running:
        samples = running.feed([(rate * seconds, rate) for rate, seconds in WAVE])
    panels = {
        "Rows stored a second": rates(samples, "stored")[:-1],
        "Pull streams": [float(sample.streams) for sample in samples],
        "CPU, % of a core": [100 * rate for rate in rates(samples, "cpu")[:-1]],
    }
    options.plot.write_text(plot.stacked(panels, samples[-1].seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lariat", type=lambda path: Path(path).resolve())
    parser.add_argument("--recipe", type=Path, default=POSTS)
    parser.add_argument("--messages", type=Path, help="a message a line; by default invented posts")
    parser.add_argument("--method", default="storage-write")
    parser.add_argument("--counts", type=int, nargs="+", default=[867, 86_700, 867_000])
    parser.add_argument(
        "--plot", type=Path, help="instead, draw a load that rises and falls, as SVG"
    )
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        if not options.messages:
            file.writelines(workloads.lines("posts", 5000))
            file.flush()
            options.messages = Path(file.name)
        for part in (plot_wave,) if options.plot else (load_test, idle_test):
            part(options)


if __name__ == "__main__":
    main()
