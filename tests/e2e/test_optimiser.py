"""What the optimiser removes, as a user sees it. Unit tests compare the two levels at random."""

from itertools import islice
from pathlib import Path

import answers
import inputs
import pytest
from exports import EXPORT, export, json_sink, json_source, stage, stored, wrangler

UNOPTIMISED = Path(__file__).parent / "unoptimised-1"
RECIPE = (UNOPTIMISED / "people.recipe").read_text()


def test_explain_shows_the_new_order_and_what_was_removed(lariat):
    listing = lariat("explain", lariat.write("r.recipe", RECIPE)).out
    assert listing.startswith("Reading CSV or JSON leaves out what line 4 drops: card.\n")
    assert listing.index("3 | filter-row") < listing.index("Moved before line 1, which")
    assert listing.index("Moved before") < listing.index("1 | lowercase")
    assert listing.endswith("nothing uses the values that they change:\n   2 | trim :note\n")


def test_explain_says_what_a_parser_leaves_out(lariat):
    recipe = "parse-as-json :body 1\ntrim :body_b\ndrop :body_a,:body_b,:other\nkeep :body_c"
    notes = [
        line.strip()
        for line in lariat("explain", lariat.write("r.recipe", recipe)).out.splitlines()
        if "leaves out" in line.lower()
    ]
    assert notes == [
        "Leaves out what line 3 drops: body_a.",
        "Leaves out the columns that line 4 removes unused.",
    ]


def test_a_program_file_keeps_its_level(lariat):
    lariat("compile", lariat.write("r.recipe", RECIPE), "-o", "fast.lbc")
    lariat("compile", "r.recipe", "-O0", "-o", "plain.lbc")
    assert "Removed" in lariat("explain", "fast.lbc").out
    plain = lariat("explain", "-O0", "r.recipe").out
    assert "Removed" not in plain and "leaves out" not in plain
    assert lariat("explain", "plain.lbc").out == plain
    assert lariat("explain", UNOPTIMISED / "people.lbc").out == plain
    assert "Removed" not in lariat("explain", "-O0", "fast.lbc").out


def test_a_stored_unoptimised_program_runs(lariat):
    done = lariat("run", UNOPTIMISED / "people.lbc", UNOPTIMISED / "people.csv", "--to", "csv")
    assert done.out == "email,city\nbo@example.com,Lima\n"


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("in.jsonl", b'{"a":"1","b":[2]}\n', b'{"a":"1","b":[2,]}\n'),
        ("in.jsonl", b'{"a":"1","b":"x"}\n', b'{"a":"1","b":"\xff"}\n'),
        ("in.csv", b"1,x\n", b'1,"x"y\n'),
        ("in.csv", b"1,x\n", b"1,x,y\n"),
    ],
)
def test_a_column_that_is_left_out_is_still_checked(lariat, name, good, bad):
    header = b"a,b\n" if name.endswith("csv") else b""
    source = lariat.write(name, header + good * 20 + bad + good)
    done = lariat("run", lariat.write("r.recipe", "keep :a"), source, "--errors", "errors")
    assert lariat.objects(done.stdout) == [{"a": "1"}] * 21
    assert len(lariat.objects((lariat.folder / "errors").read_bytes())) == 1


def test_a_lowered_limit_counts_the_columns_that_nothing_uses(lariat):
    records = [{"a": 1, "b": 2, "c": 3}] * 3
    rows, errors = lariat.apply("copy :a :d\nkeep :d", records, "--max-columns", "3")
    assert rows == [] and len(errors) == 3


def test_a_row_on_an_error_port_has_all_its_columns(lariat):
    records = [{"id": number, "note": "kept"} for number in range(5)]
    clean = wrangler("send-to-error exp:{id > 2}\nkeep :id")
    export(
        lariat,
        [json_source(lariat, "In", records), clean, json_sink("Good")],
        [clean, stage("Failed", "ErrorCollector", "errortransform"), json_sink("Bad")],
    )
    lariat("run", EXPORT)
    assert [(row["id"], row["note"]) for row in stored(lariat, "Bad")] == [(3, "kept"), (4, "kept")]


@pytest.mark.parametrize("job", inputs.LINES)
@pytest.mark.parametrize("kernels", ["avx512", "avx2", "portable"])
def test_the_jobs_of_the_race_give_their_answers(lariat, job, kernels):
    source = lariat.write("in.txt", "".join(islice(inputs.lines(job), 300)))
    forms = ["--from", "csv", "--to", "csv"] if job in answers.TABLES else ["--from", "lines"]
    recipe = lariat.root / f"tests/bench/race/jobs/{job}.recipe"
    lariat("run", recipe, source, *forms, "-o", "out", env={"LARIAT_SIMD": kernels})
    assert answers.is_right(job, source, lariat.folder / "out")
