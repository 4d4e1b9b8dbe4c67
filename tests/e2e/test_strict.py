"""`#pragma strict;`: each directive that it changes, and every way in which a recipe is run."""

import datetime
import hashlib
import json
import random
from pathlib import Path

import pytest
from exports import EXPORT, export, json_sink, json_source, run_stage, stored, wrangler
from outcomes import Rejected, check, outcomes

STRICT = "#pragma strict;\n"
STORED = Path(__file__).parent / "strict-1"


@pytest.mark.parametrize(
    "line",
    [
        *(f"set-type :v {t}" for t in "string boolean short int long float double bytes".split()),
        "set-type :v decimal 2",
        "parse-as-simple-date :v 'yyyy-MM-dd'",
        "parse-as-datetime :v 'yyyy-MM-dd HH'",
        "parse-timestamp :v",
        "parse-as-currency :v :v",
        "parse-as-date :v\ncopy :v_1 :v true",
    ],
)
def test_blank_text_is_null(lariat, line):
    assert outcomes(lariat, STRICT + line, ["", " \t", "\u00a0", None]) == [None] * 4


def test_integers(lariat):
    fraction, too_far = Rejected("has a fraction"), Rejected("range")
    cases = [("2.0", 2), ("-2.000", -2), ("1.5E3", 1500), (" 7 ", 7), (2.0, 2), ("٤٢", 42)]
    cases += [("2.5", fraction), (2.5, fraction), ("1e-999999999", fraction)]
    cases += [("2147483648", too_far), ("2147483648.0", too_far), (3e9, too_far)]
    cases += [("1e999999999", too_far), ("12 kg", Rejected("cannot convert"))]
    check(lariat, STRICT + "set-type :v int", cases)
    check(lariat, STRICT + "set-type :v long", [("9007199254740993.0", 2**53 + 1)])
    check(lariat, STRICT + "set-type :v short", [("32767.0", 32767), ("32768.0", too_far)])
    check(lariat, STRICT + "set-type :v decimal\nset-type :v int", [("2.0", 2), ("2.5", fraction)])


def test_reals_and_strings(lariat):
    letter, too_far = Rejected("a letter"), Rejected("range")
    cases = [("1.5", 1.5), ("30d", letter), ("2F", letter), ("-0x1p3", letter), ("1e999", too_far)]
    check(lariat, STRICT + "set-type :v double", cases)
    check(lariat, STRICT + "set-type :v float", [(1e300, too_far), ("1e39", too_far), (2, 2.0)])
    words = [("-Infinity", "-Infinity"), ("NaN", "NaN")]
    check(lariat, STRICT + "set-type :v double\nset-type :v string", words)
    check(lariat, STRICT + "set-type :v string", [(" a ", " a ")])


def test_booleans(lariat):
    cases = [(value, True) for value in ["true", "T", "Yes", "y", "1", " TRUE ", 1, 1.0, True]]
    cases += [(value, False) for value in ["False", "f", "NO", "N", "0", 0, False]]
    cases += [(value, Rejected("yes/no")) for value in ["on", "tru", "2", "1.0", 2, -1, 0.5]]
    check(lariat, STRICT + "set-type :v boolean", cases)


@pytest.mark.parametrize(
    ("pattern", "text", "wanted"),
    [
        ("MM/dd/yyyy", " 3/25/2021 ", "2021-03-25T00:00:00Z"),
        ("MM/dd/yyyy", "25/03/2021", Rejected("`MM` goes from 1 to 12, so it cannot be 25")),
        ("MM/dd/yyyy", "02/31/2021", Rejected("no such date")),
        ("MM/dd/yyyy", "03/25/2021 14:00", Rejected("` 14:00` is left over")),
        ("MM/dd/yyyy", "03/25/21", Rejected("four digits")),
        ("MM/dd/yyyy", "03/25/20211", Rejected("four digits")),
        ("MM/dd/yy", "03/25/2021", "2021-03-25T00:00:00Z"),
        ("yyyyMMdd", "2021111", Rejected("all their digits")),
        ("yyyy-DDD", "2021-366", Rejected("no such date")),
        ("YYYY-ww", "2021-53", Rejected("no such week")),
        ("EEE dd MMM yyyy", "Mon 05 Mar 2021", Rejected("another day of the week")),
        ("EEE dd MMM yyyy", "Fri 05 Mar 2021", "2021-03-05T00:00:00Z"),
        ("yyyy-MM-dd HH:mm", "2021-03-05 24:00", Rejected("`HH` goes from 0 to 23")),
        ("yyyy-MM-dd hh:mm", "2021-03-05 12:30", Rejected("midnight")),
        ("yyyy-MM-dd hh:mm a", "2021-03-05 12:30 PM", "2021-03-05T12:30:00Z"),
        ("yyyy-MM-dd HH:mm a", "2021-03-05 02:30 PM", Rejected("other half")),
        ("HH:mm:ss.S", "01:02:03.5", Rejected("milliseconds")),
        ("HH:mm:ss.S", "01:02:03.0", "1970-01-01T01:02:03Z"),
        ("HH:mm:ss.SSSXXX", "01:02:03.250125+01:00", "1970-01-01T00:02:03.250125Z"),
    ],
)
def test_lenient_patterns(lariat, pattern, text, wanted):
    check(lariat, f"{STRICT}parse-as-simple-date :v '{pattern}'", [(text, wanted)])


@pytest.mark.parametrize(
    ("line", "form"),
    [
        ("parse-as-simple-date :v 'yyyy-MM-dd HH:mm'", "{}-{:02}-{:02} {:02}:{:02}"),
        ("parse-as-simple-date :v 'y-M-d H:m'", "{}-{}-{} {}:{}"),
        ("parse-as-datetime :v 'yyyy-MM-dd HH:mm'", "{}-{:02}-{:02} {:02}:{:02}"),
        ("parse-as-date :v\ncopy :v_1 :v true", "{}-{}-{} {}:{:02}"),
    ],
)
def test_a_date_is_read_exactly_if_it_exists(lariat, line, form):
    draw = random.Random(15).choice
    ranges = [1900, 2000, 2023, 2024], range(14), [0, 1, 28, 29, 30, 31, 32], [0, 23, 24], [0, 60]
    fields = [[draw(each) for each in ranges] for _ in range(2000)]
    got = outcomes(lariat, STRICT + line, [form.format(*each) for each in fields])
    for each, outcome in zip(fields, got, strict=True):
        try:
            assert outcome.rstrip("Z") == datetime.datetime(*each).isoformat()
        except ValueError:
            assert isinstance(outcome, Rejected), each


def test_padding_is_still_read_by_its_pattern(lariat):
    cases = [(" 5.03.2021 08", "2021-03-05T08:00:00")]
    check(lariat, STRICT + "parse-as-datetime :v 'ppd.MM.yyyy HH'", cases)


def test_free_text_may_hold_only_dates(lariat):
    cases = [
        ("Friday, March 5th, 2021 at 2pm", "2021-03-05T14:00:00Z"),
        ("2021-03-05T14:07:09.25Z", "2021-03-05T14:07:09.25Z"),
        ("3/5/2021 to 3/6/2021", "2021-03-05T00:00:00Z"),
        ("2021-03-05 14h30", Rejected("`14h30` is not part of a date")),
        ("before 2021-03-05", Rejected("`before` is not part of a date")),
        ("next Friday", Rejected("is not a date")),
        ("Mon 5 Mar 2021", Rejected("another day of the week")),
        ("2021-03-05 14:00 am", Rejected("morning")),
    ]
    check(lariat, STRICT + "parse-as-date :v\nset-column :d exp:{v_1}", cases, "d")
    recipe = lariat.write("zone.recipe", STRICT + "parse-as-date :v 'Mars/Olympus'")
    refusal = lariat("compile", recipe, status=1).err
    assert "is not a time zone such as" in refusal and "UTC is used" not in refusal


def test_currency(lariat):
    places = Rejected("wrong places")
    cases = [("$1,234.56", 1234.56), ("($5.00)", -5.0), ("-$5", -5.0), (" $5 ", 5.0), (7, 7.0)]
    cases += [("$1.234,56", Rejected("`,56` is left over")), ("$12.00-", Rejected("`-` is left"))]
    cases += [("$12,34", places), ("$1,23,456", places), ("12.00", Rejected("such as `$12.50`"))]
    cases += [("$1E999", Rejected("range")), (True, Rejected("not a string or a number"))]
    check(lariat, STRICT + "parse-as-currency :v :a", cases, "a")
    cases = [("1.250,75 €", 1250.75), ("1.5 €", places), ("5 € each", Rejected("not an amount"))]
    check(lariat, STRICT + "parse-as-currency :v :a 'de_DE'", cases, "a")
    check(lariat, STRICT + "parse-as-currency :v :a 'en_IN'", [("Rs.1,23,456", 123456.0)], "a")
    check(lariat, STRICT + "parse-as-currency :v :a 'nl_NL'", [("€ 1,50-", -1.5)], "a")


@pytest.mark.parametrize(
    "line", ["parse-as-json :v", "hash :v 'SHA-256' true", "mask-number :v '#x'", "mask-shuffle :v"]
)
def test_null_passes_through(lariat, line):
    assert lariat.apply(STRICT + line, [{"v": None, "n": 1}]) == ([{"v": None, "n": 1}], [])


def test_shuffling_covers_every_script(lariat):
    names = ["Пример Образцов", "見本名前", "José", "राम", "٠١٢-३", "𝒳ß"]
    *masked, plain = outcomes(lariat, STRICT + "mask-shuffle :v", [*names, "12 Elm"])
    for name, result in zip(names, masked, strict=True):
        assert result.isascii() and len(result) == len(name)
    assert masked[0].istitle() and masked[4].replace("-", "", 1).isdigit()
    assert plain == "08 Ekt"


def test_without_the_pragma_wranglers_results_stay(lariat):
    check(lariat, "set-type :v boolean", [("t", False), ("", "")])
    check(lariat, "set-type :v int", [(2.5, 2), ("2.0", Rejected("cannot convert"))])
    check(lariat, "parse-as-simple-date :v 'MM/dd/yyyy'", [("25/03/2021x", "2023-01-03T00:00:00Z")])
    check(lariat, "parse-as-currency :v :v", [("$1.234,56", 1.234)])
    check(lariat, "mask-shuffle :v", [("見本", "見本")])
    check(lariat, "fill-null-or-empty :v '${x}'", [("", "${x}")])


# ---- Macros ----


@pytest.mark.parametrize(
    "line",
    [
        "set-column :v exp:{'${salt}' + v}",
        'set column v v + "a${salt}"',
        "fill-null-or-empty :v '${salt}'",
        "fill-null-or-empty v a ${salt} b",
        "rename :v :'${salt}'",
        "quantize :v :w 0:1='${salt}'",
    ],
)
def test_an_unfilled_macro_in_a_text_is_an_error(lariat, line):
    recipe = lariat.write("r.recipe", f"{line}\n{STRICT}")
    refusal = lariat("compile", recipe, status=1).err
    assert refusal.count("error[L0008]") == 1 and "-D salt=VALUE" in refusal
    lariat("compile", recipe, "-D", "salt=x")
    lariat("fmt", recipe)


def test_macros_in_comments_are_harmless_and_those_in_values_are_not(lariat):
    recipe = STRICT + "// ${a}\nset-column :v exp:{ /* ${b} */ '${c}' }"
    assert lariat.apply(recipe, [{}], "-D", "c=1") == ([{"v": "1"}], [])
    refusal = lariat("compile", "applied.recipe", "-D", "c=${d}", "-D", "d=1", status=1).err
    assert "in another macro's value" in refusal


def test_a_macros_name_may_hold_macros(lariat):
    recipe = "drop :${secret_${site}}\nfill-null-or-empty :town '${${site}_${site}}/${no_${site}}'"
    macros = "-D", "site=uk", "-D", "secret_uk=pin", "-D", "uk_uk=Leeds"
    assert lariat.apply(recipe, [{"pin": 1}], *macros) == ([{"town": "Leeds/${no_uk}"}], [])
    refusal = lariat("compile", "applied.recipe", "-D", "site=uk", status=1).err
    assert "-D secret_uk=VALUE" in refusal and "applied.recipe:1:7" in refusal


# ---- Where it holds ----

LAST = "set-type :v boolean\ndeduplicate\nset-type :w int\n#pragma strict\n"
GIVEN, WANTED = {"v": "y", "w": "2.0"}, {"v": True, "w": 2}


@pytest.mark.parametrize("options", [[], ["-O0"]])
def test_it_holds_for_the_whole_recipe_and_its_program_file(lariat, options):
    assert lariat.apply(LAST, [GIVEN], *options) == ([WANTED], [])
    lariat("compile", "applied.recipe", "-o", "p.lbc", *options)
    assert json.loads(lariat("run", "p.lbc", stdin=json.dumps(GIVEN)).out) == WANTED
    assert lariat("explain", "p.lbc").out.count("#pragma strict;") == 1


def test_only_a_strict_program_has_the_section_that_older_releases_refuse(lariat):
    for name, recipe in ("a", "trim :v\n"), ("b", "trim :v\n" + STRICT):
        lariat("compile", lariat.write(f"{name}.recipe", recipe), "-o", name)
    plain, strict = ((lariat.folder / name).read_bytes()[16:] for name in "ab")
    assert strict == plain + b"STRI\0\0\0\0"


def test_a_stored_program_still_runs(lariat):
    """These files are never made again."""
    key = f"salt={lariat.write('key', 'pepper')}"
    done = lariat(
        "run", STORED / "strict.lbc", STORED / "strict.csv", "--resource", key, "--errors", "errors"
    )
    assert done.out == (STORED / "strict.jsonl").read_text()


def test_it_holds_for_one_stage_of_an_export(lariat):
    stages = wrangler("set-type :v boolean\n" + STRICT, "A"), wrangler("set-type :w boolean", "B")
    export(lariat, [json_source(lariat, "In", [{"v": "y", "w": "y"}]), *stages, json_sink()])
    lariat("compile", EXPORT, "-o", "p.lbc")
    for program in EXPORT, "p.lbc":
        lariat("run", program, "-o", f"{program}.jsonl")
        assert (lariat.folder / f"{program}.jsonl").read_text() == '{"v":true,"w":false}\n'


def test_an_export_needs_the_macros_of_a_strict_stages_texts(lariat):
    stage = wrangler(STRICT + "set-column :v exp:{'${salt}' + v}\nhash :v 'SHA-256' true")
    digest = hashlib.sha256(b"sx").hexdigest()
    assert run_stage(lariat, stage, [{"v": "x"}], None, "-D", "salt=s") == ([{"v": digest}], [])
    assert "`${salt}` has no value" in lariat("run", EXPORT, status=1).err
    assert stored(lariat) == [{"v": digest}]


def test_the_workbench_obeys_it_when_it_stops_before_it(server):
    draft = {"recipe": LAST, "sample": json.dumps(GIVEN), "last_line": 1}
    reply = server.start()("POST", "/v1/workbench/preview", draft).json
    assert reply["rows"] == [["true", "2.0"]]


def test_the_formatter_keeps_it(lariat):
    assert lariat("fmt", "-", stdin="trim v\n#pragma   strict").out == "trim :v\n" + STRICT


@pytest.mark.parametrize(
    ("line", "types"),
    [
        ("set-type :v int", {"int", "null"}),
        ("parse-as-currency :v :v", {"double", "null"}),
        ("parse-timestamp :v", {"timestamp", "null"}),
        ("hash :v 'MD5' true", {"string"}),
    ],
)
def test_the_analysis_knows_that_a_blank_is_null(lariat, line, types):
    recipe = lariat.write("r.recipe", f"{STRICT}set-column :v exp:{{''}}\n{line}")
    facts = json.loads(lariat("explain", "--format", "json", recipe).out)["nodes"][1]["recipe"]
    assert facts["strict"] and set(facts["columns"][0]["types"]) == types


def test_lint_does_not_count_on_blank_text_staying(lariat):
    lines = "set-type :v int\nmask-shuffle :v\n"
    assert "only blank text" in lariat("lint", lariat.write("a.recipe", lines)).out
    assert "blank" not in lariat("lint", lariat.write("b.recipe", STRICT + lines), status=1).out
