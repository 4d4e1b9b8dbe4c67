import json
import time

import pytest
from exports import EXPORT, export, json_sink, json_source, schema, stage, stored, wrangler
from workflows import file_source

# Sunday 2 January 2028, 03:04:05.067 UTC.
START = "logical.start.time=1830395045067"
SECRET = "tr0ub4dor-and-3"


def defining(*definitions):
    return [part for definition in definitions for part in ("-D", definition)]


def showing(lariat, text):
    """Writes an export that puts the text, with its macros filled, in the column `v`."""
    show = wrangler(f"set-column :v exp:{{ '{text}' }}")
    return export(lariat, [json_source(lariat, "In", [{"a": 1}]), show, json_sink()])


def shown(lariat, *definitions, program=EXPORT):
    lariat("run", program, *defining(*definitions))
    return stored(lariat)[0]["v"]


def test_macros_nest_and_values_hold_macros(lariat):
    showing(lariat, "${ dir_${zone} }/$x}${empty}")
    assert shown(lariat, "zone=eu", "dir_eu=${top}/eu", "top=/srv", "empty=") == "/srv/eu/$x}"


def test_ten_levels_are_filled_and_a_cycle_is_refused(lariat):
    showing(lariat, "${m1}")
    chain = [f"m{at}=${{m{at + 1}}}" for at in range(1, 10)]
    assert shown(lariat, *chain, "m10=end") == "end"
    for last in (["m10=${m11}", "m11=end"], ["m10=${m1}"]):
        refused = lariat("run", EXPORT, *defining(*chain, *last), status=1)
        assert "more than 10 macros deep" in refused.err


def test_macros_cannot_multiply_without_bound(lariat):
    showing(lariat, "${m0}")
    chain = [f"m{at}=" + f"${{m{at + 1}}}" * 30 for at in range(9)]
    assert "too much text" in lariat("run", EXPORT, *defining(*chain, "m9="), status=1).err


def test_a_plain_recipe_does_not_search_values_for_macros(lariat):
    rows, _ = lariat.apply("set-column :v exp:{ '${a}' }", [{}], *defining("a=${b}", "b=1"))
    assert rows == [{"v": "${b}"}]


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        ("", "1830395045067"),
        ("yyyy/MM/dd HH.mm.ss.SSS", "2028/01/02 03.04.05.067"),
        ("yy-M-d h a,2D", "27-12-31 3 AM"),
        ("dd HH:mm,-1h+15m-30s", "02 03:49"),
        ("EEEEE u F MMMMM S Z", "Sunday 7 1 January 67 +0000"),
        ("dd HH:mm XXX,0s,Asia/Kolkata", "02 08:34 +05:30"),
        ("dd HH z,0d,PST", "01 19 PST"),
    ],
)
def test_the_logical_start_time(lariat, call, wanted):
    showing(lariat, f"${{logicalStartTime({call})}}")
    assert shown(lariat, START) == wanted


@pytest.mark.parametrize(
    ("macro", "reason"),
    [
        ("logicalStartTime(yyyy,0)", "the offset `0`"),
        ("logicalStartTime(yyyy,1w)", "the offset `1w`"),
        ("logicalStartTime(yyyy,99999999999999999d)", "the offset"),
        ("logicalStartTime(yyyy,0d,Mars/Olympus)", "no time zone `Mars/Olympus`"),
        ("logicalStartTime(jj)", "`j` is not a field"),
        ("logicalstarttime(yyyy)", "no macro function"),
        ("secure(pw)", "give -D 'secure(pw)=VALUE'"),
        ("oauth(crm,me)", "give -D 'oauth(crm,me)=VALUE'"),
    ],
)
def test_a_bad_macro_is_refused_with_its_cause(lariat, macro, reason):
    export(lariat, [file_source("In", f"${{{macro}}}"), json_sink()])
    assert reason in lariat("run", EXPORT, status=1).err


def test_a_program_file_takes_the_time_of_its_run(lariat):
    lariat("compile", showing(lariat, "${logicalStartTime()}"), "-o", "p.lbc")
    compiled_ms = time.time() * 1000
    assert int(compiled_ms) <= int(shown(lariat, program="p.lbc")) <= time.time() * 1000
    assert shown(lariat, "logical.start.time=5", program="p.lbc") == "5"


def test_a_program_file_does_not_depend_on_when_it_was_compiled(lariat):
    path = showing(lariat, "${logicalStartTime()}")
    assert lariat("compile", path, "-o", "-").stdout == lariat("compile", path, "-o", "-").stdout


def test_a_sink_names_its_folder_after_the_logical_start_time(lariat):
    sink = stage("Out", "File", "batchsink", path="out", format="json", suffix="yyyy-MM-dd")
    lariat("run", export(lariat, [json_source(lariat, "In", [{}]), sink]), "-D", START)
    assert stored(lariat, "out/2028-01-02") == [{}]


def test_an_error_record_does_not_show_a_secret_in_its_source(lariat):
    lariat.write(f"{SECRET}.jsonl", "{")
    export(lariat, [file_source("In", "${secure(pw)}.jsonl"), json_sink()])
    done = lariat("run", EXPORT, "-D", f"secure(pw)={SECRET}", status=3)
    assert lariat.objects(done.stderr)[0]["source"] == "***.jsonl"


def test_a_whole_call_can_still_be_given_a_value(lariat):
    showing(lariat, "${logicalStartTime(yyyy)}")
    assert shown(lariat, "logicalStartTime(yyyy)=1999") == "1999"


def test_a_secret_is_given_to_the_run_and_not_to_the_program_file(lariat):
    path = showing(lariat, "${secure(${which})}")
    assert not lariat("compile", path, "-D", "which=pw", "-o", "p.lbc").err
    given = lariat("run", "p.lbc", "-D", "secure(pw)=a${b}")
    assert (stored(lariat)[0]["v"], given.err) == ("a${b}", "")


def test_only_a_fixed_macro_is_said_to_be_ignored(lariat):
    path = showing(lariat, "${a} ${secure(pw)}")
    held = lariat("compile", path, *defining("a=1", "secure(pw)=old"), "-o", "p.lbc")
    assert "holds the value of `secure(pw)`" in held.err
    assert shown(lariat, program="p.lbc") == "1 old"
    again = lariat("run", "p.lbc", *defining("a=2", "secure(pw)=new"))
    assert stored(lariat)[0]["v"] == "1 new"
    assert "-D does nothing to `a`" in again.err
    assert "secure" not in again.err


@pytest.mark.parametrize("secret", [SECRET, SECRET * 20])
def test_no_message_or_listing_shows_a_secret(lariat, secret):
    given = defining(f"secure(pw)={secret}")
    export(lariat, [file_source("In", "no/${secure(pw)}"), json_sink()])
    said = [lariat("run", EXPORT, *given, status=4).err]
    for recipe, status in [("${secure(pw)} :a", 1), ("fail exp:{ a == 1 || '${secure(pw)}' }", 3)]:
        export(lariat, [json_source(lariat, "In", [{"a": 1}]), wrangler(recipe), json_sink()])
        said.append(lariat("run", EXPORT, "--profile", *given, status=status).err)
    said += [lariat("explain", EXPORT, "--format", form, *given).out for form in ("text", "json")]
    said.append(lariat("explain", EXPORT, "--lineage", *given).out)
    said.append(lariat("lint", EXPORT, *given, status=None).out)
    assert all("***" in text for text in said[:3])
    assert not any(SECRET[:8] in text for text in said)


def test_a_connection_gives_the_project_that_nothing_else_does(lariat, google, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    google.create_table("t", [{"name": "a", "type": "INT64"}])
    properties = {"useConnection": "true", "connection": "${conn(Main BQ)}", "dataset": "d"}
    table = stage(
        "T", "BigQueryTable", "batchsink", table="t", schema=schema(a="long"), **properties
    )
    export(lariat, [json_source(lariat, "In", [{"a": 1}]), table])
    lariat("compile", EXPORT, "-o", "p.lbc")
    assert "conn(Main BQ)" in lariat("run", "p.lbc", status=1).err
    bad = lariat("run", "p.lbc", "-D", f"conn(Main BQ)={SECRET}", status=1).err
    assert "not a JSON object" in bad
    assert SECRET not in bad

    connection = json.dumps({"project": "${secure(id)}", "serviceAccountJSON": "${secure(key)}"})
    lariat("run", "p.lbc", *defining(f"conn(Main BQ)={connection}", "secure(id)=p"))
    lariat("run", "p.lbc", "-D", "project=p")
    assert google.table("t")["count"] == 2
