"""A Dataflow template's function in place of a recipe, and an export's JavaScript stage."""

import json
from pathlib import Path

import pytest
from exports import (
    EXPORT,
    export,
    json_sink,
    json_source,
    record,
    refusal,
    run_stage,
    schema,
    stage,
    stored,
    wrangler,
)

LIMIT = 3


@pytest.fixture
def script(lariat, quickjs):
    """Runs a script's `f` on some lines, and gives the rows and the error records."""

    def run(source, lines, *arguments, **options):
        lariat.write("udf.js", source)
        done = lariat(
            *("run", "udf.js:f", "--errors", "errors", "--stats", "stats", *arguments),
            stdin=lines,
            **options,
        )
        errors = (lariat.folder / "errors").read_bytes()
        return lariat.objects(done.stdout), lariat.objects(errors)

    return run


def test_the_example(lariat, script):
    folder = lariat.root / "examples/dataflow"
    done = lariat("run", f"{folder}/readings.js:toRow", folder / "readings.jsonl")
    assert lariat.objects(done.stdout) == [
        {"sensor": "roof", "taken_at": "2023-11-14T22:13:20.000Z", "celsius": 5.3},
        {"sensor": "cellar", "taken_at": "2023-11-14T22:14:20.000Z", "celsius": 12.2},
    ]


def test_each_record_is_emitted_filtered_or_rejected(lariat, script):
    source = """const f = (code) =>
        eval(code);"""
    dropped = ["null", "undefined", "''"]
    rejected = {
        "({a: 1})": "must return a string",
        "'[1]'": "not a row",
        "'{'": "not a row",
        "throw 'plain'": "plain",
        "throw {why: 7}": '{"why":7}',
        "throw Symbol()": "threw a value",
        "(function deep() { deep() + 1 })()": "stack overflow",
    }
    rows, errors = script(source, "\n".join([*dropped, *rejected, """'{"a":"é😀"}'"""]))
    assert rows == [{"a": "é😀"}]
    assert [error["input"] for error in errors] == list(rejected)
    assert all(rejected[error["input"]] in error["message"] for error in errors)
    stats = json.loads((lariat.folder / "stats").read_text())
    assert (stats["emitted"], stats["filtered"], stats["rejected"]) == (1, 3, len(rejected))


def test_a_throw_names_the_line_of_the_script(script):
    source = """function f(text) {
        const parsed = JSON.parse(text);
        if (parsed.bad)
            throw new RangeError('too hot');
        return parsed.a.b;
    }"""
    _, errors = script(source, '{\n{"bad":1}\n{}\n')
    assert [error["line"] for error in errors] == [2, 4, 5]
    assert errors[1]["message"] == "RangeError: too hot"


def test_globals_last_and_the_clock_is_utc(script):
    source = """\ufeffvar calls = 0;\r
    function f(text) {
        print(text);
        return JSON.stringify({call: ++calls, hour: new Date(text).getHours()});
    }"""
    lines = "Wed Oct 10 20:19:24 +0000 2018\r\n" * 2
    rows, _ = script(source, lines, "--workers", 1, env={"TZ": "JST-9"})
    assert rows == [{"call": 1, "hour": 20}, {"call": 2, "hour": 20}]


@pytest.mark.parametrize(
    ("code", "flag", "value"),
    [
        ("for (;;) try { for (;;); } catch (e) {}", "--max-js-millis", 50),
        ("for (;;) kept.push({at: [kept.length]})", "--max-js-memory", "4M"),
        ("try { 'x'.repeat(1e8).split('') } catch (e) {} null", "--max-js-memory", "4M"),
    ],
)
def test_a_limit_rejects_one_record(script, code, flag, value):
    source = "var kept = []; function f(code) { return eval(code); }"
    after = "JSON.stringify({kept: kept.length})"
    rows, errors = script(source, f"{code}\n{after}\n", flag, value)
    assert rows == [{"kept": 0}]
    assert [(error["code"], flag in error["message"]) for error in errors] == [(LIMIT, True)]


def test_there_is_no_way_out(script):
    source = "function f(name) { return name in globalThis ? '{}' : null; }"
    assert script(source, "std\nos\nrequire\nload\nfetch\nJava\nJSON\n") == ([{}], [])


def test_text_stays_valid(script):
    source = """function f(text) { return '{"half":"' + text[0] + '"}'; }"""
    rows, errors = script(source, "😀\n".encode() + b"\xff\n")
    assert set(rows[0]["half"]) == {"\ufffd"}
    assert [error["input_base64"] for error in errors] == ["/w=="]


def test_rows_are_fitted_to_a_schema(lariat, script):
    lariat.write("schema.json", '[{"name": "n", "type": "INTEGER", "mode": "REQUIRED"}]')
    rows, errors = script("var f = String;", '{"n":1}\n{}\n', "--schema", "schema.json")
    assert (rows, [error["record"] for error in errors]) == ([{"n": 1}], [2])


def require_prompt_signals(lariat):
    """Only a signal can stop a built-in function."""
    if b"__tsan_init" in Path(lariat.path).read_bytes():
        pytest.skip("ThreadSanitizer holds signals back while QuickJS runs")


@pytest.mark.parametrize(
    "code",
    [
        "new Array(4e9).join('')",
        "new Array(4e9).indexOf(1)",
        "'a'.repeat(4e6).indexOf('a'.repeat(1e5) + 'b')",
        "for (;;) new Date(0).toString() + new Array(1e7).join('')",
        "throw {toJSON() { new Array(4e9).sort() }}",
    ],
)
def test_the_time_limit_stops_a_built_in(lariat, script, code):
    require_prompt_signals(lariat)
    source = "function f(code) { return eval(code); }"
    lines = f"{code}\nJSON.stringify({{hour: new Date(0).getHours()}})\n" * 2
    rows, errors = script(source, lines, "--max-js-millis", 50)
    assert rows == [{"hour": 0}] * 2
    assert [(error["code"], "--max-js-millis" in error["message"]) for error in errors] == [
        (LIMIT, True)
    ] * 2
    lariat.write("top.js", f"{code}; function f() {{}}")
    assert "--max-js-millis" in lariat("run", "top.js:f", "--max-js-millis", 50, status=1).err


@pytest.mark.parametrize(
    ("source", "program", "status", "complaint"),
    [
        ("function f() {\n  return (;\n}", "bad.js:f", 1, "bad.js:2: SyntaxError"),
        ("var f = 1;", "bad.js:f", 1, "has no function `f`"),
        ("function f() {}", "bad.js:g", 1, "has no function `g`"),
        ("for (;;);", "bad.js:f", 1, "--max-js-millis"),
        ("function f() {}".encode("utf-16"), "bad.js:f", 1, "not UTF-8"),
        ("function f() {}", "bad.js", 2, "name the function"),
        ("", "absent.js:f", 4, "cannot read absent.js"),
    ],
)
def test_a_bad_script_stops_the_run(lariat, script, source, program, status, complaint):
    lariat.write("bad.js", source)
    assert complaint in lariat("run", program, "--max-js-millis", 50, status=status).err


def test_a_function_is_a_plan_too(script, lariat):
    lariat.write("udf.js", "function f(line) { return line; }")
    plan = json.loads(lariat("explain", "--format", "json", "udf.js:f").out)
    assert [node["kind"] for node in plan["nodes"]] == ["source", "steps", "sink"]


@pytest.fixture
def transform(quickjs):
    """Makes a stage from the body of its function."""

    def make(body, name="Script", top="", **properties):
        source = f"{top}function transform(input, emitter, context) {{\n{body}\n}}"
        return stage(name, "JavaScript", script=source, **properties)

    return make


def logical(base, name, **attributes):
    return {"type": base, "logicalType": name, **attributes}


def test_a_stage_sees_stored_values_and_gives_them_back(lariat, transform):
    kinds = {
        "id": "long",
        "day": logical("int", "date"),
        "at": logical("long", "timestamp-micros"),
        "price": logical("bytes", "decimal", precision=5, scale=2),
        "tags": {"type": "array", "items": ["string", "null"]},
        "sizes": {"type": "map", "keys": "string", "values": "int"},
        "place": record("place", city="string"),
        "colour": {"type": "enum", "name": "colour", "symbols": ["RED"]},
        "note": ["null", "string"],
    }
    row = {
        "id": 2**62 + 1,
        "day": "1970-01-03",
        "at": "1970-01-01T00:00:01Z",
        "price": "1.29",
        "tags": ["é", None],
        "sizes": {"s": 1},
        "place": {"city": "Oslo"},
        "colour": "RED",
        "note": "x",
    }
    body = """input.note = JSON.stringify([input.day, input.at, input.price]);
        input.day++; emitter.emit(input);"""
    rows, errors = run_stage(lariat, transform(body), [row], schema(**kinds))
    changed = {"day": "1970-01-04", "price": 1.29, "note": "[2,1000000,[0,-127]]"}
    assert (rows, errors) == ([row | changed], [])


def test_emitted_values_are_cut_or_nulled_or_refused(lariat, transform):
    body = "emitter.emit(eval('(' + input.code + ')'))"
    subject = transform(body, schema=schema(n="int", text="string?"))
    codes = [
        "{n: -2.9, text: 5}",
        "{n: 1e99, text: 'a', other: 1}",
        "{n: NaN}",
        "{n: '1'}",
        "{get n() { throw 'from a getter' }}",
        "null",
    ]
    given = [{"code": code} for code in codes]
    rows, errors = run_stage(lariat, subject, given, schema(code="string"), "--on-error", "reject")
    assert rows == [{"n": -2, "text": None}, {"n": 2**31 - 1, "text": "a"}, {"n": 0, "text": None}]
    assert [(each["stage"], each["line"]) for each in errors] == [("Script", 2)] * 3
    causes = "field `n` needs a value of type `int`", "from a getter", "must be an object"
    assert all(cause in each["message"] for cause, each in zip(causes, errors, strict=True))


def test_without_schemas_objects_are_read_as_json(lariat, transform):
    body = "emitter.emit({twice: input.n * 2, list: [input.n]})"
    assert run_stage(lariat, transform(body), [{"n": 4}]) == ([{"twice": 8, "list": [4]}], [])


def test_errors_reach_a_collector_with_their_own_record_and_code(lariat, transform):
    body = """emitter.emit(input);
        for (var i = 0; i < input.n; i++)
            emitter.emitError({errorCode: 40.5 - 50 * i, errorMsg: 'no ' + i,
                               invalidRecord: {n: -i}})"""
    script = transform(body)
    names = {"messageField": "why", "codeField": "code", "stageField": "at"}
    collector = stage("Collect", "ErrorCollector", "errortransform", **names)
    source = json_source(lariat, "In", [{"n": 0}, {"n": 2}], schema(n="int"))
    export(lariat, [source, script, json_sink()], [script, collector, json_sink("Bad")])
    lariat("run", EXPORT, "--errors", "errors")
    assert stored(lariat) == [{"n": 0}, {"n": 2}]
    assert stored(lariat, "Bad") == [
        {"n": 0, "why": "no 0", "code": 40, "at": "Script"},
        {"n": -1, "why": "no 1", "code": -9, "at": "Script"},
    ]
    errors = lariat.objects((lariat.folder / "errors").read_bytes())
    assert [(each["record"], each["code"]) for each in errors] == [(2, 40), (2, -9)]


def test_each_stage_keeps_its_own_globals(lariat, transform):
    def counter(name, step):
        body = f"seen += {step}; input.n += seen; emitter.emit(input)"
        return transform(body, name, top="var seen = 0;")

    source = json_source(lariat, "In", [{"n": 0}] * 3, schema(n="int"))
    export(lariat, [source, counter("Ones", 1), counter("Tens", 10), json_sink()])
    lariat("compile", EXPORT, "-o", "p.lbc")
    lariat("run", "p.lbc", "--workers", 1)
    assert stored(lariat) == [{"n": 11}, {"n": 22}, {"n": 33}]


def test_what_the_context_offers(lariat, transform, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    body = """var given = context.getArguments();
        context.getLogger().info('x'); context.getMetrics().count('x', 1); emitter.emitAlert({});
        emitter.emit({all: [given.get('rate'), given.get('toString'), given.has('secure(key)'),
            '${rate}', 'a1b22'.replaceAll('[0-9]+', '-'), 'Ab'.equalsIgnoreCase('aB'),
            new Date(0).getHours(), typeof std, typeof os, typeof Java]})"""
    arguments = "-D", "rate=2", "-D", "secure(key)=hidden"
    rows, _ = run_stage(lariat, transform(body), [{}], None, *arguments)
    assert rows == [{"all": ["2", None, False, "${rate}", "a-b-", True, 0, *["undefined"] * 3]}]


@pytest.mark.parametrize(
    ("hog", "flag", "limit"),
    [
        ("for (;;);", "--max-js-millis", 50),
        ("emitter.emit({get n() { new Array(2 ** 32 - 1).join('') }})", "--max-js-millis", 50),
        ("for (var all = [];;) all.push([1])", "--max-js-memory", "4M"),
        ("for (var i = 0; i < 9; i++) try { emitter.emit(input) } catch (e) {}", "--max-rows", 5),
    ],
)
def test_a_stage_that_passes_a_limit_gives_up_what_it_emitted(lariat, transform, hog, flag, limit):
    if "join" in hog:
        require_prompt_signals(lariat)
    body = f"""emitter.emit(input);
        if (input.n == 1) {{ emitter.emitError({{errorCode: 9, invalidRecord: input}}); {hog} }}"""
    given = [{"n": 1}, {"n": 2}]
    arguments = flag, limit, "--on-error", "reject"
    rows, (error,) = run_stage(lariat, transform(body), given, schema(n="int"), *arguments)
    assert rows == [{"n": 2}]
    assert error["code"] == LIMIT and flag in error["message"]


def test_an_uncaught_exception_stops_the_run(lariat, transform):
    source = json_source(lariat, "In", [{"x": "NaN"}])
    real = wrangler("set-type :x double", schema=schema(x="double"))
    export(lariat, [source, real, transform("throw 'got ' + (input.x + 1)"), json_sink()])
    assert "got NaN" in lariat("run", EXPORT, status=3).err


def test_a_stage_that_cannot_run_is_refused(lariat, transform):
    assert "the script:2: SyntaxError" in refusal(lariat, transform("}{)"))
    assert "no function `transform`" in refusal(lariat, stage("S", "JavaScript", script="1"))
    tables = json.dumps({"tables": {"rates": {"type": "DATASET"}}})
    assert "`lookup` declares datasets" in refusal(lariat, transform("", lookup=tables))


def test_the_server_bounds_a_stage_and_gives_it_nothing_to_reach(server, lariat, transform):
    require_prompt_signals(lariat)
    body = """if (input.hog) new Array(2 ** 32 - 1).join('');
        emitter.emit({found: ['std', 'os', 'require', 'load', 'fetch'].filter(n => n in this)})"""
    program = export(lariat, [json_source(lariat, "In", []), transform(body), json_sink()])
    server.start("--max-js-millis", "50").upload(program.read_bytes())
    for _ in range(2):
        assert lariat.objects(server("POST", "/v1/programs/p/run", "{}").body) == [{"found": []}]
        assert "--max-js-millis" in server("POST", "/v1/programs/p/run", '{"hog":1}', 422).message


JSON_TEXTS = [
    '{"a":1,"b":[true,false,null,-0,1e2,0.1,-7,4294967296,12345678901234567890],"c":{},"d":[ ]}',
    ' { "a" : [ 1 , { "b" : "x" } ] } ',
    '{ "a" : [ 1 , { "b" : "x" } ] }',
    '{"a":1,"b":2,"a":3,"10":0,"2":0,"":0}',
    '{"__proto__":{"polluted":1},"toString":2}',
    r'{"Ã©":1,"é":"\u00e9\n\"\\\/\ud83d\ude80🚀","\u0000":"\u0000"}',
    r'["\ud83d"]',
    "[1e999]",
    "[" * 100 + "]" * 100,
    '"text"',
    '{"a":1,}',
    "[01]",
    "[alse]",
]


def test_json_parse_gives_what_the_engines_own_does(script):
    """A reviver takes the call to the engine's own function."""
    source = """
    function shown(value) {
      if (typeof value !== 'object' || value === null)
        return typeof value + (Object.is(value, -0) ? '-0' : escape(value));
      const kind = Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value);
      return kind + '(' + Object.entries(Object.getOwnPropertyDescriptors(value))
        .map(([key, own]) => [escape(key), own.writable, own.enumerable, shown(own.value)]) + ')';
    }
    function outcome(parse) {
      try { return shown(parse()); } catch (error) { return String(error); }
    }
    function f(text) {
      return JSON.stringify({
        fast: outcome(() => JSON.parse(text)),
        own: outcome(() => JSON.parse(text, (key, value) => value)),
        about: JSON.parse.name + JSON.parse.length + Object.keys(JSON).length,
      });
    }"""
    rows, errors = script(source, "\n".join(JSON_TEXTS))
    assert errors == [] and len(rows) == len(JSON_TEXTS)
    assert [row["fast"] for row in rows] == [row["own"] for row in rows]
    assert {row["about"] for row in rows} == {"parse20"}
    assert rows[-1]["fast"].startswith("SyntaxError")
