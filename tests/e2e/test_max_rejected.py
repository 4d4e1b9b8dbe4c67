"""--max-rejected, and the warning that every record was rejected."""

import json

import pytest
from exports import export, json_source
from queues import eventually, running
from test_workflows import ROWS, two_flows

RECIPE = "set-type :n int"
WARNING = "every record was rejected"


def table(good, bad):
    """A header and a blank line, which are not data, and then the records."""
    return "n,m\n\n" + "1,a\n" * good + "x,a\n" * bad


def run(lariat, text, *flags, recipe=RECIPE, **options):
    return lariat("run", lariat.write("r", recipe), lariat.write("in.csv", text), *flags, **options)


def count_lines(path):
    return len(path.read_bytes().splitlines())


@pytest.mark.parametrize(
    ("good", "bad", "most", "status"),
    [
        (8, 2, "2", 0),
        (8, 2, "1", 3),
        (8, 0, "0", 0),
        (8, 1, "0", 3),
        (8, 2, "20%", 0),
        (8, 2, "19.9%", 3),
        (9971, 29, "0.29%", 0),
        (0, 3, "99%", 3),
        (0, 3, "100%", 0),
        (0, 0, "0%", 0),
    ],
)
def test_the_output_is_replaced_only_within_the_bound(lariat, good, bad, most, status):
    out = lariat.write("out.jsonl", "old\n")
    flags = ("-o", out, "--max-rejected", most)
    done = run(lariat, table(good, bad), *flags, "--errors", "errors", status=status)
    assert out.read_text() == ("old\n" if status else '{"n":1,"m":"a"}\n' * good)
    assert count_lines(lariat.folder / "errors") == bad
    assert ("past --max-rejected" in done.err) == (status == 3)
    run(lariat, table(good, bad), *flags, status=status)
    assert not list(lariat.folder.glob(".lariat*"))


def test_a_percentage_is_of_all_the_data_wherever_the_bad_records_are(lariat):
    text = "n,m\n" + "x,a\n" * 2000 + "1,a\n" * 198_000
    flags = ("--errors", "errors", "-o", "out", "--max-rejected", "1%")
    run(lariat, text, *flags, recipe=RECIPE + "\nfilter-row-if-true exp:{n == 1}")


def test_a_count_stops_at_the_same_place_with_any_number_of_workers(lariat):
    text = "n,m\n" + ("1,a\n" * 999 + "x,a\n") * 400
    results = set()
    for workers in 1, 2, 8:
        flags = ("--errors", "errors", "--stats", "stats", "--workers", workers)
        done = run(lariat, text, *flags, "--max-rejected", 150, status=3)
        stats = json.loads((lariat.folder / "stats").read_text())
        assert 150 < stats["rejected"] == count_lines(lariat.folder / "errors") < 400
        results.add((done.out, done.err, stats["read"], (lariat.folder / "errors").read_text()))
    assert len(results) == 1


def test_a_limit_does_not_hide_the_rejections_before_it(lariat):
    for most in "1", "50%":
        run(lariat, "n\nx\nx\n1\n1\n", "-o", "out", "--limit", 1, "--max-rejected", most, status=3)
        assert not (lariat.folder / "out").exists()


def test_rows_that_fail_after_an_operator_count(lariat):
    recipe = "group-by :m 'c:Count(*)'\nset-type :m int"
    run(lariat, table(2, 0), "--max-rejected", 1, recipe=recipe)
    run(lariat, table(2, 0), "--max-rejected", 0, recipe=recipe, status=3)


@pytest.mark.parametrize("most", ["", "-1", "1.5", "101%", "%", ".%", "-1%", "5 %", "1e1%", "few"])
def test_a_bad_bound_is_refused(lariat, most):
    assert "percentage" in run(lariat, table(1, 0), f"--max-rejected={most}", status=2).err


def test_copy_has_the_bound_and_leaves_an_object(lariat, google):
    google.put_object("b/out.jsonl", b"old\n")
    lariat.write("in.csv", "a,b\n1,2\n1,2,3\n")
    copy = ("copy", "in.csv", "gs://b/out.jsonl", "--errors", "gs://b/errors", "--max-rejected")
    lariat(*copy, 0, status=3)
    assert google.get_object("b/out.jsonl") == b"old\n"
    assert len(lariat.objects(google.get_object("b/errors"))) == 1
    lariat(*copy, 1)
    assert google.get_object("b/out.jsonl") == b'{"a":"1","b":"2"}\n'


def test_rows_that_a_table_refuses_count_and_its_transaction_is_undone(lariat, postgresql):
    postgresql.execute("CREATE TABLE t (n int CHECK (n > 0))")
    copy = ("copy", lariat.write("in.csv", "n\n1\n0\n"), postgresql.address(table="t"))
    for most, status, count in ("0", 3, 0), ("49%", 3, 0), ("1", 0, 1):
        lariat(*copy, "--max-rejected", most, status=status)
        assert len(postgresql.execute("SELECT n FROM t")) == count


def test_the_flows_of_an_export_share_a_count(lariat):
    json_source(lariat, "In", ROWS)
    path = export(lariat, two_flows())
    lariat("run", path, "--errors", "errors.gz", "--max-rejected", 1, status=3)
    assert not list(lariat.folder.glob("Out/*"))
    assert len(lariat("copy", "errors.gz", "-").out.splitlines()) == 2
    (lariat.folder / "moved.json").unlink()
    lariat("run", path, "--max-rejected", 2)
    assert list(lariat.folder.glob("Out/*"))


@pytest.mark.parametrize("most", ["3", "10%"])
def test_a_queue_stops_and_loses_nothing(lariat, google, most):
    queue = google.subscribe("q")
    arguments = ("run", lariat.write("r", RECIPE), queue, "-o", "out", "--errors", "errors")
    with running(lariat, *arguments, "--max-rejected", most) as process:
        for _ in range(3):
            google.publish("q", ['{"n":"1"}', '{"n":"x"}'] * 400)
        eventually(lambda: process.poll() is not None)
        assert process.returncode == 3
    lariat(*arguments, "--until-idle", 0.5)
    assert count_lines(lariat.folder / "out") == count_lines(lariat.folder / "errors") == 1200


def test_a_pipeline_past_its_bound_fails_and_stays_so(server):
    (server.data / "in.csv").write_text(table(3, 1))
    server.start().upload(RECIPE)
    ends = {"input": "in.csv", "output": "out.jsonl", "errors": "errors.jsonl"}
    assert "percentage" in server.define(**ends, max_rejected="many", status=422).message
    server.define(**ends, max_rejected=0)
    assert "max_rejected" in json.dumps(server.await_state("failed"))
    assert len(server.stored("errors.jsonl")) == 1 and not (server.data / "out.jsonl").exists()
    server.define("other", **ends, max_rejected="25%")
    server.await_state("finished", "other")
    assert len(server.stored("out.jsonl")) == 3


# ---- The warning ----


@pytest.mark.parametrize("recipe", [RECIPE, "parse-as-csv :body ',' true\n" + RECIPE])
def test_a_header_and_a_blank_line_do_not_hide_that_all_were_rejected(lariat, recipe):
    for bad in 1, 3:
        done = run(lariat, table(0, bad), "--errors", "errors", recipe=recipe)
        assert WARNING in done.err and "`x`" in done.err
    assert WARNING in run(lariat, table(0, 3), recipe=recipe, status=3).err


def test_there_is_no_warning_if_any_record_was_good(lariat):
    for text in table(1, 3), table(0, 0):
        assert run(lariat, text, "--errors", "errors").err == ""
    recipe = RECIPE + "\nfilter-row-if-true exp:{n == 1}"
    assert run(lariat, table(1, 3), "--errors", "errors", recipe=recipe).err == ""


def test_a_replay_of_standard_error_passes_over_the_warning(lariat):
    saved = run(lariat, table(0, 2), status=3).err
    assert WARNING in saved
    replayed = lariat("run", lariat.write("r", ""), "--from", "errors", stdin=saved)
    assert lariat.objects(replayed.stdout) == [{"n": "x", "m": "a"}] * 2
