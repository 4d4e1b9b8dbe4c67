"""Streams the example posts from Pub/Sub to BigQuery, with local fakes in place of both."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/fakes"))
from google_fakes import Google  # noqa: E402

COMMANDS = [
    "copy examples/posts/posts.txt pubsub://p/posts",
    "run examples/posts/posts.recipe pubsub://p/posts -o bigquery://p/d/posts"
    " --schema examples/stream/table.json --errors bigquery://p/d/errors --until-idle 1 --summary",
]


def main(lariat: str) -> None:
    with Google() as google:
        google.subscribe("posts")
        for command in COMMANDS:
            print(f"\n$ lariat {command}", flush=True)
            subprocess.run(
                [lariat, *shlex.split(command)],
                cwd=ROOT,
                env=os.environ | google.environment,
                check=True,
            )
        for table in ("posts", "errors"):
            print(f"\nThe table d.{table}:")
            for row in google.table(table)["rows"]:
                shown = {
                    name: value for name, value in row.items() if not name.startswith("payload")
                }
                print(json.dumps(shown, ensure_ascii=False))


if __name__ == "__main__":
    main(sys.argv[1])
