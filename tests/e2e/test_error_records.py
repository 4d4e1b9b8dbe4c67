"""Error records that are too large or too many, and replaying those that are incomplete."""

import json
import os
import resource
import subprocess

import pytest
from queues import is_drained

RECIPE = "set-type :id long\n"
WIDE_HEADER = ",".join(f"column_name_{at}" for at in range(5000))


def test_a_message_too_large_to_report_whole_does_not_stop_its_queue(lariat, google):
    queue, dead = google.subscribe("q"), google.subscribe("dead")
    google.publish("q", ['{"id":1}', b"\0" * 1_700_000, "small", '{"id":2}'], origin="till")
    run = ("run", lariat.write("r", RECIPE))
    done = lariat(*run, queue, "--errors", dead, "--until-idle", 1)
    assert sorted(row["id"] for row in lariat.objects(done.stdout)) == [1, 2]
    assert is_drained(google, "q")

    lariat("copy", dead, "errors", "--until-idle", 1)
    errors = lariat.objects((lariat.folder / "errors").read_bytes())
    cut, whole = sorted(errors, key=lambda error: error["input"])
    assert (whole["input"], "truncated" in whole) == ("small", False)
    assert (cut["input"], cut["length"], cut["truncated"]) == ("\0" * 1024, 1_700_000, True)
    assert cut["attributes"] == {"origin": "till"}

    replayed = lariat("run", lariat.write("r", "drop :x"), "errors", "--from", "errors", status=3)
    *errors, _warning = replayed.err.splitlines()
    [again] = [error for error in map(json.loads, errors) if error.get("truncated")]
    assert (again["length"], again["message_id"]) == (1_700_000, cut["message_id"])


def test_a_header_that_is_too_large_is_left_out_before_the_input_is_cut(lariat, google):
    dead = google.subscribe("dead")
    line = "x" * 5000
    lariat.write("in.csv", "id,a" + "\1" * 1_700_000 + f"z\n{line},2\n3,4\n")
    lariat(
        "run",
        lariat.write("r", RECIPE),
        "in.csv",
        "--delimiter",
        ",",
        "-o",
        os.devnull,
        "--errors",
        dead,
    )
    lariat("copy", dead, "errors", "--until-idle", 1)
    [error] = lariat.objects((lariat.folder / "errors").read_bytes())
    assert (error["input"], error["truncated"], "header" in error) == (f"{line},2", True, False)
    replayed = lariat("run", "r", "errors", "--from", "errors", status=3)
    assert (replayed.out, json.loads(replayed.err)["truncated"]) == ("", True)


def test_a_dead_letter_table_says_that_it_has_only_the_start(lariat, google):
    lariat.write("in.jsonl", "x" * 25_000_000 + '\n{"id":1}\n')
    done = lariat("run", lariat.write("r", RECIPE), "in.jsonl", "--errors", "bigquery://p/d/dead")
    assert done.out == '{"id":1}\n'
    [row] = google.table("dead")["rows"]
    assert row["payloadString"] == "x" * 1024
    assert "truncated; the input has 25000000 bytes" in row["errorMessage"]


def test_a_row_whose_output_finds_no_memory_costs_only_itself(lariat):
    if lariat.is_sanitized:
        pytest.skip("sanitizers need more address space than the cap leaves")
    # JSON takes six bytes for each of these characters.
    recipe = lariat.write("r", "set-column :text exp:{string:repeat(text, count)}")
    records = [{"text": "\1" * 1000, "count": count} for count in (0, 40_000, 0)]
    done = lariat(
        *("run", recipe, "--from", "jsonl", "--workers", 1),
        stdin="".join(json.dumps(record) + "\n" for record in records),
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20)),
    )
    assert len(lariat.objects(done.stdout)) == 2
    assert "more memory than the system gives" in json.loads(done.err)["message"]


def test_an_error_record_that_cannot_be_replayed_costs_only_itself(lariat):
    good = {"input": "1", "from": "csv", "delimiter": ",", "header": "id"}
    records = [good, {"input": "2", "from": "csv"}, good | {"delimiter": '"'}, good]
    lariat.write("errors", "".join(json.dumps(record) + "\n" for record in records))
    done = lariat("run", lariat.write("r", RECIPE), "errors", "--from", "errors", status=3)
    assert done.out == '{"id":1}\n' * 2
    assert [error["record"] for error in lariat.objects(done.stderr)] == [2, 3]


@pytest.mark.parametrize("workers", [1, 4])
def test_errors_that_repeat_a_wide_header_keep_their_order_in_little_memory(lariat, workers):
    count = 5000
    whole_lines = (",".join("1" * 5000) + "\n") * 31
    lariat.write("in.csv", f"{WIDE_HEADER}\n{whole_lines}" + "1,2\n" * count)
    command = [lariat.path, "run", lariat.write("r", ""), "in.csv", "-o", os.devnull]
    command += ["--workers", str(workers)]
    positions, peak_kib = [], 0
    with subprocess.Popen(command, cwd=lariat.folder, stderr=subprocess.PIPE) as process:
        for text in process.stderr:
            error = json.loads(text)
            assert error["header"] == WIDE_HEADER
            positions.append(error["record"])
            # The pipe holds less than one error record, so the run is still alive.
            if len(positions) == count - 10:
                with open(f"/proc/{process.pid}/status") as status:
                    [peak_kib] = (int(line.split()[1]) for line in status if "VmHWM" in line)
    assert positions == list(range(33, 33 + count))
    assert lariat.is_sanitized or peak_kib < 64 << 10
