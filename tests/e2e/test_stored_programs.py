"""Programs compiled in each format version still run. These files are never made again."""

import json
from pathlib import Path

import pytest

VERSION_1 = Path(__file__).parent / "programs-1"


@pytest.mark.parametrize(
    ("name", "source", "outputs"),
    [
        ("every", "every.csv", ["-o", "rows"]),
        ("schema", "every.csv", ["-o", "rows"]),
        ("trips", "trips.csv", ["-o", "Table=rows", "-o", "Quarantine=bad"]),
    ],
)
def test_version_1(lariat, name, source, outputs):
    program = VERSION_1 / f"{name}.lbc"
    assert program.read_bytes()[8] == 1
    lariat("run", program, VERSION_1 / source, *outputs, "--to", "jsonl", "--errors", "errors")
    assert (lariat.folder / "rows").read_text() == (VERSION_1 / f"{name}.jsonl").read_text()


@pytest.mark.parametrize(("name", "codes"), [("every", []), ("schema", ["L0309"]), ("trips", [])])
def test_version_1_can_be_linted(lariat, name, codes):
    found = json.loads(lariat("lint", VERSION_1 / f"{name}.lbc", "--format", "json").out)
    assert [finding["code"] for finding in found] == codes
