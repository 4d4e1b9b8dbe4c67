"""The options for reading travel with program files, test files and the server's requests."""

import json
from pathlib import Path

import exports
import pytest

STORED = Path(__file__).parent / "read-options-1"
STATEMENT = "Account;Savings\ndish;price\ncrêpe;NA\n".encode("cp1252")
FLAGS = ["--skip-lines", "1", "--encoding", "cp1252", "--null", "NA"]
ROW = {"dish": "CRÊPE", "price": None}


@pytest.fixture
def program(lariat):
    lariat.write("in.csv", STATEMENT)
    lariat("compile", lariat.write("r.recipe", "uppercase :dish"), *FLAGS, "-o", "r.lbc")
    return lariat.folder / "r.lbc"


def rows(lariat, *arguments, **options):
    return lariat.objects(lariat("run", *arguments, **options).stdout)


def test_a_program_file_keeps_its_options_as_defaults(lariat, program):
    assert rows(lariat, program, "in.csv") == [ROW]
    assert rows(lariat, program, "in.csv", "--null", "-") == [ROW | {"price": "NA"}]
    assert lariat("run", program, "in.csv", "--to", "csv").out == "dish,price\nCRÊPE,NA\n"
    assert "--skip-lines `1`" in lariat("explain", program).out


@pytest.mark.parametrize("name", ["recipe.lbc", "export.lbc"])
def test_released_files_with_options_still_run(lariat, name):
    lariat.write("in.csv", STATEMENT)
    assert rows(lariat, STORED / name, "in.csv", "-o", "-") == [ROW]


def test_the_order_of_the_flags_changes_no_file(lariat, program):
    lariat("compile", "r.recipe", *FLAGS[4:], *FLAGS[:4], "-o", "other.lbc")
    lariat("compile", program, "-o", "again.lbc")
    for name in ("other.lbc", "again.lbc"):
        assert (lariat.folder / name).read_bytes() == program.read_bytes()


def test_a_stored_option_for_another_format_is_passed_over(lariat):
    lariat("compile", lariat.write("r.recipe", ""), "--sheet", "March", "--trim", "-o", "r.lbc")
    assert rows(lariat, "r.lbc", lariat.write("in.csv", "a\n 1 \n")) == [{"a": "1"}]
    assert rows(lariat, "r.lbc", lariat.write("in.jsonl", '{"a":" 1"}')) == [{"a": " 1"}]


def test_a_replay_takes_no_stored_option(lariat, program):
    lariat.write("strict.recipe", "send-to-error exp:{true}")
    lariat("run", "strict.recipe", "in.csv", *FLAGS, "--errors", "bad.jsonl")
    assert rows(lariat, program, "bad.jsonl", "--from", "errors") == [ROW]


def test_an_export_keeps_them_too(lariat):
    source = exports.stage("In", "File", "batchsource", path="in.csv", format="csv")
    source["plugin"]["properties"] |= {"skipHeader": "true"}
    exports.export(lariat, [source, exports.wrangler("uppercase :dish"), exports.json_sink()])
    lariat.write("in.csv", STATEMENT.replace(b";", b","))
    lariat("compile", exports.EXPORT, *FLAGS, "-o", "p.lbc")
    lariat("run", "p.lbc")
    assert exports.stored(lariat) == [ROW]


@pytest.mark.parametrize("flags", [["--encoding", "klingon"], ["--delimiter", "ab"], ["--sheet="]])
def test_compile_refuses_a_bad_option(lariat, flags):
    lariat("compile", lariat.write("r.recipe", ""), *flags, "-o", "r.lbc", status=2)
    assert not (lariat.folder / "r.lbc").exists()


def test_a_test_file_sets_them_for_all_cases_or_one(lariat, program):
    lines = [
        *("skip-lines: 1", "encoding: cp1252", "null: NA"),
        *("test: a file", "input: in.csv", f"out: {json.dumps(ROW, ensure_ascii=False)}"),
        *("test: lines", "from: csv", "skip-lines: 0", "null: -", "trim: true"),
        *("in: dish,a,b", "in: é ,NA,-", 'out: {"dish":"É","a":"NA","b":null}'),
    ]
    assert "2 passed" in lariat("test", lariat.write("r.test", "\n".join(lines))).out


def test_a_test_takes_them_from_its_flags_or_its_program(lariat, program):
    case = f"test: a file\ninput: in.csv\nout: {json.dumps(ROW, ensure_ascii=False)}\n"
    lariat("test", lariat.write("r.test", case), status=1)
    lariat("test", "r.test", *FLAGS)
    lariat("test", lariat.write("r.test", "program: r.lbc\n" + case))


def test_a_bad_option_in_a_test_file_names_its_line(lariat, program):
    lariat.write("r.test", "test: a\nquote: single\nin: a")
    assert "r.test:2: quote takes double|none" in lariat("test", "r.test", status=1).err


def test_a_request_takes_them_from_its_query_or_its_program(server, program):
    server.start().upload(program.read_bytes())
    reply = server("POST", "/v1/programs/p/run?from=csv", STATEMENT)
    assert json.loads(reply.body) == ROW
    query = "from=csv&to=csv&skip-lines=0&no-header=true&null=%5CN&null=NA&source-column=file"
    server.upload("drop :column_1")
    reply = server("POST", f"/v1/programs/p/run?{query}", "1,NA,\\N\n")
    assert reply.body == b"column_2,column_3,file\n\\N,\\N,request\n"


def test_a_pipeline_takes_them_from_its_definition(server):
    (server.data / "in.csv").write_text("# prices\n1 , NA\n")
    server.start().upload("trim :column_1")
    ends = {"input": "in.csv", "output": "out.jsonl"}
    assert "true or false" in server.define(status=422, trim="yes", **ends).message
    server.define(comment="#", no_header=True, trim=True, null=["NA"], **ends)
    server.await_state("finished")
    assert server.stored("out.jsonl") == [{"column_1": "1", "column_2": None}]


def test_a_source_with_a_schema_takes_the_spelling_of_null(lariat):
    fields = exports.schema(n="int?", note="string?")
    source = exports.stage("In", "File", "batchsource", path="in", format="csv", schema=fields)
    exports.export(lariat, [source, exports.json_sink()])
    lariat.write("in", 'NA,"NA"\n')
    lariat("run", exports.EXPORT, "--null", "NA")
    assert exports.stored(lariat) == [{"n": None, "note": "NA"}]
