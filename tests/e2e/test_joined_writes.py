"""When files are read, the small chunks of many batches go to a file in one write."""

import json
import re
import resource
import subprocess


def run_into_file(lariat, records, **options):
    """Each batch gives only a few short rows."""
    lines = (json.dumps({"id": number, "pad": "x" * 1000}) + "\n" for number in range(records))
    command = [lariat.path, "run", lariat.write("r.recipe", "keep :id"), "in.jsonl"]
    lariat.write("in.jsonl", "".join(lines))
    with (lariat.folder / "out").open("wb") as out:
        done = subprocess.run(
            [*command, "--stats", "/dev/stderr"],
            stdout=out,
            stderr=subprocess.PIPE,
            cwd=lariat.folder,
            text=True,
            **options,
        )
    return done, [row["id"] for row in lariat.objects((lariat.folder / "out").read_bytes())]


def test_small_chunks_all_reach_a_file_in_order(lariat):
    done, ids = run_into_file(lariat, 40_000)
    assert done.returncode == 0 and ids == list(range(40_000))


def test_a_full_file_says_which_emitted_rows_it_lacks(lariat):
    done, ids = run_into_file(
        lariat, 5000, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert done.returncode == 4 and ids == list(range(len(ids)))
    emitted = int(re.search(r'"emitted": ?(\d+)', done.stderr)[1])
    lacking = re.search(r"it lacks the last (\d+) rows", done.stderr)
    assert len(ids) == emitted - (int(lacking[1]) if lacking else 0)
