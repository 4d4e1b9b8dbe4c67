"""Measures the server on loopback: the cost of small and bulk requests, or its memory."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import workloads
from bench import POSTS, ROUNDS, Bench, report

RUN = "/v1/programs/bench/run"
BULK_BYTES = 256 << 20
WRK_SCRIPT = 'wrk.method = "POST"\nwrk.body = io.open("{}", "rb"):read("*a")\n'
USER_TIME, SYSTEM_TIME = 11, 12  # among the fields of /proc/PID/stat that follow the name


@dataclass
class Server:
    pid: int
    url: str

    def send(self, method: str, path: str, body: bytes) -> None:
        connection = HTTPConnection(self.url.removeprefix("http://"))
        connection.request(method, path, body)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        if reply.status not in (200, 201):
            raise SystemExit(content.decode())

    def cpu(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[USER_TIME]) + int(fields[SYSTEM_TIME])) / os.sysconf("SC_CLK_TCK")

    def mebibytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / (1 << 20)


@contextmanager
def serving(bench: Bench, recipe: Path) -> Iterator[Server]:
    log = bench.folder / "log"
    command = [bench.lariat, "serve", "--listen", "127.0.0.1:0", "--state", f"{bench.folder}/state"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            while process.poll() is None and not log.read_text():
                time.sleep(0.05)
            server = Server(process.pid, json.loads(log.read_text())["url"])
            server.send("PUT", RUN.removesuffix("/run"), recipe.read_bytes())
            yield server
        finally:
            process.terminate()


def measure_small(bench: Bench, server: Server, record: str) -> None:
    script = bench.write("one.lua", WRK_SCRIPT.format(bench.write("one", record)))
    for connections in (1, 16, 128):
        command = ["wrk", "-t1", f"-c{connections}", "-d5s", "-s", str(script), server.url + RUN]
        before = server.cpu()
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        count = re.search(r"(\d+) requests in", output)
        if not count or "Non-2xx" in output:
            raise SystemExit(output)
        rate = int(count[1]) / (server.cpu() - before)
        report(f"one record a request, {connections} connections", f"{rate:,.0f} a CPU second")


def measure_bulk(bench: Bench, server: Server, recipe: Path, records: str) -> None:
    bulk = bench.write("bulk", records, max(1, BULK_BYTES // len(records)))
    body = bulk.read_bytes()
    served, alone = [], []
    for _ in range(ROUNDS):
        before = server.cpu()
        server.send("POST", RUN, body)
        served.append(server.cpu() - before)
        alone.append(
            bench.once(recipe, bulk, "-o", bench.folder / "rows.jsonl", "--workers", 1).cpu
        )
    report(f"{len(body) >> 20} MiB in one request", f"{min(served):.2f} CPU seconds")
    report("the same from file to file", f"{min(alone):.2f} CPU seconds")


def measure_memory(server: Server, recipe: Path, records: list[str], minutes: int) -> None:
    """Each second brings small requests, a larger one with a bad record, and a new version."""
    for minute in range(1, minutes + 1):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for record in records[:50]:
                server.send("POST", RUN, record.encode())
            server.send("POST", RUN + "?to=csv", "".join(records[:200] + ["{\n"]).encode())
            upload = f"{RUN.removesuffix('/run')}?define=at={time.monotonic_ns()}"
            server.send("PUT", upload, recipe.read_bytes())
            time.sleep(1)
        report(f"memory after minute {minute}", f"{server.mebibytes():.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lariat")
    parser.add_argument("--recipe", type=Path, default=POSTS)
    parser.add_argument("--records", type=Path, help="a file with one on each line")
    parser.add_argument("--minutes", type=int, help="watch memory for this long instead")
    options = parser.parse_args()
    if options.records:
        with options.records.open(encoding="utf-8") as file:
            records = list(file)
    else:
        records = list(workloads.lines("posts", 2000))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.lariat, Path(folder))
        with serving(bench, options.recipe) as server:
            if options.minutes:
                measure_memory(server, options.recipe, records, options.minutes)
            else:
                measure_small(bench, server, records[0])
                measure_bulk(bench, server, options.recipe, "".join(records))


if __name__ == "__main__":
    main()
