"""Times lariat beside other tools on one core, and checks what each of them writes.

The figure is the least CPU time, user and system, of some interleaved runs. A peer that is not
installed is left out. `run` gets them all, and then starts this.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import answers
import inputs
from inputs import RECORDS

HERE = Path(__file__).resolve().parent
JOBS, PEERS = HERE / "jobs", HERE / "peers"
OWN = {"lariat", "before", "function"}  # the builds and the forms of lariat itself
# JavaScript rounds the 64-bit ids, so what these two write cannot be right.
UNCHECKED = {"function", "node"}

Command = list[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Race:
    lariat: Path
    before: Path | None
    peers: Path | None
    work: Path
    only: list[str] | None
    rounds: int

    def find(self, program: str) -> str:
        """The program's path, or an empty text if it is not installed."""
        return shutil.which(program, path=self.peers) or shutil.which(program) or ""

    def input_of(self, job: str) -> Path:
        path = self.work / f"{job}.txt"
        if not path.exists():
            draft = path.with_suffix(".draft")
            with draft.open("w", encoding="utf-8") as file:
                file.writelines(inputs.lines(job))
            draft.rename(path)
        return path

    def build_simdjson(self) -> Path:
        program = self.work / "simdjson"
        flags = ["-O3", "-march=native", "-std=c++17", "-DNDEBUG", "-lsimdjson"]
        if compiler := self.find("g++"):
            subprocess.run([compiler, PEERS / "tweets.cpp", "-o", program, *flags], check=False)
        return program

    def commands(self, job: str, source: Path) -> dict[str, Command]:
        forms = ["--from", "csv", "--to", "csv"] if job in answers.TABLES else ["--from", "lines"]
        run: Command = ["run", JOBS / f"{job}.recipe", source, *forms, "--workers", "1"]
        found: dict[str, Command] = {
            "lariat": [self.lariat, *run],
            "before": [self.before or "", *run],
            "duckdb": [self.find("duckdb"), "-f", PEERS / f"{job}.sql"],
        }
        if self.peers and job not in ("tweets", "people"):  # Polars has no SHA-256
            found["polars"] = [self.peers / "python", PEERS / "with_polars.py", job, source]
        if job == "orders":
            options = ["--icsv", "--implicit-csv-header", "--ojsonl", "put", "-f"]
            found["miller"] = [self.find("mlr"), *options, PEERS / "orders.mlr", source]
        if job == "tweets":
            script = JOBS / "tweets.js"
            found["simdjson"] = [self.build_simdjson(), source]
            found["jq"] = [self.find("jq"), "-c", "-f", PEERS / "tweets.jq", source]
            found["function"] = [self.lariat, "run", f"{script}:flatten", source, "--workers", "1"]
            found["node"] = [self.find("node"), PEERS / "with_node.mjs", script, source]
        return {
            name: command
            for name, command in found.items()
            if shutil.which(command[0]) and (not self.only or name in ["lariat", *self.only])
        }

    def measure(self, name: str, command: Command, source: Path) -> Cost:
        # A child of this process would start with its peak memory, so GNU time measures that.
        memory = self.work / "memory"
        core = {min(os.sched_getaffinity(0))}
        with (self.work / f"{name}.out").open("w") as output:
            child = subprocess.Popen(
                ["time", "-f", "%M", "-o", memory, *command],
                stdout=output,
                env=os.environ | {"INPUT": str(source), "TZ": "UTC"},
                preexec_fn=lambda: os.sched_setaffinity(0, core),
            )
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        return Cost(usage.ru_utime + usage.ru_stime, int(memory.read_text()) / 1024)

    def best_costs(self, job: str, source: Path) -> dict[str, Cost]:
        commands = self.commands(job, source)
        if "polars" in commands:
            commands["start-up"] = [*commands["polars"][:2], "nothing"]
        rounds = [
            {name: self.measure(name, command, source) for name, command in commands.items()}
            for _ in range(self.rounds)
        ]
        best = {name: min(costs[name] for costs in rounds) for name in commands}
        if "polars" in best:
            seconds = best["polars"].seconds - best.pop("start-up").seconds
            best["polars"] = Cost(seconds, best["polars"].mebibytes)
        return best

    def run(self, job: str) -> dict[str, float]:
        """Prints a line for each tool, and gives lariat's lead over its rivals."""
        source = self.input_of(job)
        best = self.best_costs(job, source)
        leads: dict[str, float] = {}
        for name, cost in sorted(best.items(), key=lambda entry: entry[1]):
            is_checked = name not in UNCHECKED
            if is_checked and not answers.is_right(job, source, self.work / f"{name}.out"):
                sys.exit(f"{name} gave the wrong rows for {job}")
            lead = cost.seconds / best["lariat"].seconds
            print(
                f"{job:7}{name:9}{cost.seconds:7.3f} s {RECORDS[job] / cost.seconds:11,.0f} "
                f"records/s {cost.mebibytes:5.0f} MiB  lariat is {lead:.2f}x",
                flush=True,
            )
            if name == "before":
                leads["the earlier build"] = lead
            elif is_checked and name not in OWN:
                leads.setdefault("the fastest peer", lead)
        return leads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lariat", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs and outputs")
    parser.add_argument("--peers", type=Path, help="a folder of programs, and a Python with Polars")
    parser.add_argument("--before", type=Path, help="an earlier build of lariat")
    parser.add_argument("--only", nargs="+", metavar="TOOL", help="such as `before` or `duckdb`")
    parser.add_argument("--jobs", nargs="+", choices=RECORDS, default=list(RECORDS))
    parser.add_argument("--rounds", type=int, default=5, help="use 21 to compare two builds")
    options = vars(parser.parse_args())
    jobs = options.pop("jobs")
    race = Race(**options)
    race.work.mkdir(parents=True, exist_ok=True)
    leads = [race.run(job) for job in jobs]
    for rival in [name for name in leads[0] if all(name in each for each in leads)]:
        mean = statistics.geometric_mean(each[rival] for each in leads)
        print(f"On the geometric mean, lariat is {mean:.2f}x {rival}.")


if __name__ == "__main__":
    main()
