"""Counts errors by the minute from a local fake of Pub/Sub, and stops and starts again halfway."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests/fakes"))
from google_fakes import Google  # noqa: E402


def main(lariat: str) -> None:
    lines = (HERE / "logs.jsonl").read_text().splitlines()
    with Google() as google, tempfile.TemporaryDirectory() as checkpoint:
        os.environ.update(google.environment)
        command = ["run", "errors.recipe", google.subscribe("logs"), "--checkpoint", checkpoint]

        print("\nThree lines are published.\n$ lariat", *command, flush=True)
        google.publish("logs", lines[:3])
        with subprocess.Popen([lariat, *command], cwd=HERE) as process:
            while process.poll() is None and google.subscription("logs")["acknowledged"] < 3:
                time.sleep(0.1)
            process.terminate()
        print("They are acknowledged, and lariat is stopped with their windows open.")

        command += ["--until-idle", "1"]
        print("\nThe other lines are published.\n$ lariat", *command, flush=True)
        google.publish("logs", lines[3:])
        subprocess.run([lariat, *command], cwd=HERE, check=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
