"""The `lariat` fixture runs the program under test in an empty folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Lariat:
    def __init__(self, folder):
        self.path = str(Path(os.environ.get("LARIAT", ROOT / "build/lariat")).resolve())
        self.folder = folder
        self.root = ROOT

    @property
    def is_sanitized(self):
        """Sanitizers need their own allocator and more address space than a memory cap leaves."""
        return b"san_init" in Path(self.path).read_bytes()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, *arguments, stdin="", status=0, env=None, **options):
        """Runs to the end and checks the exit status, unless that is None."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | (env or {}),
            timeout=300,
            **options,
        )
        done.out = done.stdout.decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        assert status is None or done.returncode == status, done.err
        return done

    def apply(self, recipe, records, *arguments):
        """Gives the rows and the error records that a recipe makes of some JSON objects."""
        done = self(
            "run",
            self.write("applied.recipe", recipe),
            *("--from", "jsonl", "--errors", "applied.errors", *arguments),
            stdin="".join(json.dumps(record) + "\n" for record in records),
        )
        errors = self.folder / "applied.errors"
        return self.objects(done.stdout), self.objects(errors.read_bytes())

    @staticmethod
    def objects(lines):
        return [json.loads(line) for line in lines.split(b"\n") if line]


@pytest.fixture
def lariat(tmp_path):
    return Lariat(tmp_path)
