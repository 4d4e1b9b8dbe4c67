"""The Python module, each use of which has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from exports import export, json_sink, json_source, stage


@pytest.fixture
def python(lariat):
    if lariat.is_sanitized:
        pytest.skip("Python cannot load a sanitized library")
    places = {
        "PYTHONPATH": str(lariat.root / "api/python"),
        "LARIAT_LIBRARY": str(Path(lariat.path).with_name("liblariat.so.0")),
    }
    return lambda script: subprocess.check_output(
        [sys.executable, "-B", "-c", script], env=os.environ | places, text=True, timeout=180
    ).split()


def test_a_receiver_takes_any_amount_of_output_in_little_memory(python):
    rows, rejections, mebibytes = python(r"""
import json, lariat, re
counts = [0, 0]
def count(piece):
    counts[0] += len(piece.rows)
    counts[1] += len(piece.rejections)
runner = lariat.Runner(lariat.Program(b"split-to-rows :s ','"), receiver=count)
record = json.dumps({"p": "x" * 10_000, "s": "," * 9999 + "a"}).encode()
assert runner.run_records([record, b"{", record]) == lariat.Output()
print(*counts, int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]) >> 10)
""")
    assert (rows, rejections) == ("20000", "1")
    assert int(mebibytes) < 100


def test_another_thread_stops_a_run(python):
    assert python(r"""
import lariat, threading
runner = lariat.Runner(lariat.Program(b"set-column :v exp:{while (slow) { } }"))
threading.Timer(0.1, runner.stop).start()
try:
    runner.run_file(b'{"slow":true}\n' * 20_000)
except lariat.Error:
    print("stopped", len(runner.run_file(b'{"slow":false}').rows))
""") == ["stopped", "1"]


def test_a_join_and_a_group_past_the_memory_limit(python, lariat):
    table = lariat.write("names.csv", "id,name\n" + "".join(f"{n},n{n}\n" for n in range(40_000)))
    assert python(rf"""
import json, lariat
recipe = b"set-type :id string\njoin 'names' :id :id inner\ngroup-by :name 'n:Count(*)'"
options = [("resource", "names={table}"), ("max-memory", "1000000")]
runner = lariat.Runner(lariat.Program(recipe, options))
output = runner.run_records([b'{{"id":%d}}' % (n % 50_000) for n in range(100_000)])
rows = [json.loads(row) for row in output.rows]
assert rows == [{{"name": name, "n": 2}} for name in sorted(f"n{{n}}" for n in range(40_000))]
print(runner.counts.emitted, runner.counts.filtered, *set(output.records))
""") == ["80000", "20000", "0"]


def test_javascript_runs_only_when_the_host_asks_for_it(python, lariat, quickjs):
    script = "function transform(input, emitter) { emitter.emit({n: input.n + 1}) }"
    subject = stage("Script", "JavaScript", script=script)
    program = export(lariat, [json_source(lariat, "In", []), subject, json_sink()])
    assert python(rf"""
import lariat, pathlib
source = pathlib.Path("{program}").read_bytes()
try:
    lariat.Program(source)
except lariat.Error as cause:
    print("max-js-millis" in str(cause))
runner = lariat.Runner(lariat.Program(source, [("max-js-millis", "5000")]))
print(runner.run_records([b'{{"n":1}}']).rows[0].decode())
""") == ["True", '{"n":2}']
