"""Programs compiled in each format version still run. These files are never made again."""

import json
from pathlib import Path

import pytest
from exports import stored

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


PIPELINES = Path(__file__).parent / "pipelines-1"


def write_towns(lariat):
    lariat.write("in/a.csv", "id,city\n1,oslo\n2,rome\n-3,\n")
    lariat.write("in/deep/b.csv", "id,city\n4,lima\n")
    lariat.write("more.jsonl", '{"id":5,"city":"bern"}')


@pytest.mark.parametrize("is_compiled_again", [False, True])
def test_a_pipe_section_still_reads_subfolders_and_fits_its_sink(lariat, is_compiled_again):
    """pipe.lbc is pipe.json, compiled with `-D skip=2`."""
    program = PIPELINES / "pipe.lbc"
    assert program.read_bytes()[16:20] == b"PIPE"
    if is_compiled_again:
        lariat("compile", program, "-o", "again.lbc")
    write_towns(lariat)
    lariat("run", "again.lbc" if is_compiled_again else program)
    assert (lariat.folder / "out/part-r-00000.csv").read_text() == "town\nOSLO\nLIMA\n"
    assert stored(lariat, "Bad") == [{"id": -3, "city": None, "code": 1}]


def test_a_stages_section_keeps_its_arguments_and_takes_the_rest(lariat):
    """stages.lbc is stages.json, compiled with `-D skip=2`."""
    program = PIPELINES / "stages.lbc"
    assert program.read_bytes()[16:20] == b"STGS"
    write_towns(lariat)
    lariat("run", program, "-D", "folder=in", "-D", "skip=1")
    assert stored(lariat) == [{"id": 5, "city": "BERN"}, {"id": 1, "city": "OSLO"}]
    assert stored(lariat, "Bad") == [{"id": -3, "city": None}]
