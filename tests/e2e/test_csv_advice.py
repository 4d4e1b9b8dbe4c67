"""CSV that cannot be read without a choice. Following the message must give every row."""

import re
import shlex

import pytest

BODY = "parse-as-csv :body ',' true\ndrop :body"
either_recipe = pytest.mark.parametrize("recipe", ["", BODY], ids=["columns", "body"])

HEADER = "Date,Text,Out,In\n"
LINES = "2024-01-02,Bread,2.00,\n2024-01-03,Wages,,50.00\n2024-01-04,Milk,1.00,\n"
TABLE = HEADER + LINES
VALUES = [line.split(",") for line in LINES.splitlines()]
GERMAN = TABLE.replace(",", ";").replace(".", ",")


def first_advice(message):
    """The first options that a message tells its reader to say."""
    return shlex.split(re.search(r"say ((?:--[a-z-]+(?: \d+| none| '.')? ?)+)", message)[1])


@pytest.fixture
def follow(lariat):
    """Gives the advice for a refused file, and the values that come of taking it."""

    def run(recipe, content, name="in.csv"):
        files = lariat.write("r", recipe), lariat.write(name, content)
        refused = lariat("run", *files, "--errors", "e", status=4)
        assert refused.out == ""
        advice = first_advice(refused.err)
        done = lariat("run", *files, *advice)
        assert done.err == ""
        return " ".join(advice), [list(row.values()) for row in lariat.objects(done.stdout)]

    return run


PREAMBLES = {
    "keys": "Account,Savings\nOpening balance,10.00\n\n",
    "no-blank-line": "Account,Savings\nOpening balance,10.00\n",
    "one-key": "Account,Savings\n",
    "padded": "Account,Savings,,\nHolder,Ada,Lovelace,\n,,,\n",
    "blank-lines-first": "\n\n\nAccount:,Savings\n\nBalance:,10.00\n\n\n",
    "title-and-keys": "Statement\n\nAccount,Savings\nFrom,2024-01-01\n\nTransactions\n",
    "quoted": '"Account:","Savings, joint",\n""\n"Balance:","10.00",\n""\n',
    "summary-table": "Item,,Sum\nOpening,,10.00\nCredits,,50.00\nDebits,,3.00\nClosing,,57.00\n\n",
    "wider": "123456,2024-01-01,2024-01-31,3,57.00,EUR\n\n",
    "as-wide": "Account,Savings,Currency,EUR\nFrom,January,To,February\n\n",
    "long": "".join(f"Key {n},value\n" for n in range(30)) + "\n",
    "long-title": "A note.\n" * 15,
    "field-of-lines": 'Holder,"Ada\nLondon"\n\n',
    "other-delimiter": "Account;Savings\nBalance;10\n\n",
}


@either_recipe
@pytest.mark.parametrize("preamble", PREAMBLES.values(), ids=PREAMBLES)
def test_a_preamble(follow, recipe, preamble):
    assert follow(recipe, preamble + TABLE) == (f"--skip-lines {preamble.count(chr(10))}", VALUES)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_preamble_with_other_line_ends(follow, ending):
    content = (PREAMBLES["keys"] + TABLE).replace("\n", ending)
    assert follow("", content.rstrip()) == ("--skip-lines 3", VALUES)


@pytest.mark.parametrize("preamble", ["Umsätze\n", "Umsätze, Januar\n", "Konto;1\nStand;10,00\n"])
def test_a_preamble_above_decimal_commas(follow, preamble):
    advice, values = follow("", preamble + GERMAN)
    assert (advice, len(values)) == (f"--skip-lines {preamble.count(chr(10))}", 3)
    assert values[0] == ["2024-01-02", "Bread", "2,00", ""]


def test_the_advice_keeps_the_delimiter_of_the_lines_that_it_skips(follow):
    content = "\ufeffsep=~\n" + (PREAMBLES["keys"] + TABLE).replace(",", "~")
    assert follow("", content) == ("--skip-lines 4 --delimiter ~", VALUES)
    advice = "--skip-lines 1 --no-header --delimiter ;"
    assert follow("", "n;n\n1;2,5\n") == (advice, [["1", "2,5"]])


def test_a_preamble_above_years(follow):
    content = '"Source","Census",\n\n"Country","2019","2020",\n"Norway","5.3","5.4",\n'
    assert follow("", content) == ("--skip-lines 2", [["Norway", "5.3", "5.4"]])


@pytest.mark.parametrize("preamble", ["Statement\n", "Account,123\n", "Account,Savings,,\n,,,\n"])
def test_a_preamble_above_a_table_with_no_header(follow, preamble):
    lines = LINES.replace("2.00,", "2.00,0")
    advice, values = follow("", preamble + lines)
    assert advice == f"--skip-lines {preamble.count(chr(10))} --no-header"
    assert values == [line.split(",") for line in lines.splitlines()]


def test_lines_that_look_like_comments_and_bytes_that_are_not_utf8(lariat):
    content = "# Café\n# January\n" + TABLE
    files = lariat.write("r", ""), lariat.write("in.csv", content.encode("cp1252"))
    message = lariat("run", *files, status=4).err
    assert "--comment '#'" in message and "--encoding" in message
    assert len(lariat.objects(lariat("run", *files, "--comment", "#").stdout)) == 3


@pytest.mark.parametrize(
    ("content", "emitted"),
    [
        (TABLE + "\nTotal,3.00\n", 3),
        (TABLE + "\nCount,Out,In,Opening,Closing\n3,3.00,50.00,10.00,57.00\n", 3),
        ("id,name\n1,a,b\n", 0),
        ("id,name\n1,a\n2,b,c\n3,d,e\n4,f,g\n", 1),
        ("name,town\nAda,London\nGrace,New York,NY\nAlan,Wilmslow\n", 2),
    ],
    ids="total summary one-wide-row wide-rows wide-words".split(),
)
def test_odd_rows_are_not_a_preamble(lariat, content, emitted):
    done = lariat("run", lariat.write("r", ""), lariat.write("in.csv", content), status=3)
    assert len(lariat.objects(done.stdout)) == emitted


def test_short_rows_name_a_way_to_keep_them(lariat):
    lariat.write("in.csv", TABLE + "Total,3.00\n")
    assert "parse-as-csv" in lariat("run", lariat.write("r", ""), "in.csv", status=3).err
    assert len(lariat.objects(lariat("run", lariat.write("r", BODY), "in.csv").stdout)) == 4


@pytest.mark.parametrize(
    "content",
    [
        "2024-01-02,bread,3.50\n2024-01-03,tea,2.00\n",
        "2024-01-02;bread;2024-01-02;3,50\n2024-01-03;tea;2024-01-03;2,00\n",
        "07 Nov 2023,Wages,,£500.00\n09 Nov 2023,Cash,£20.00,£480.00\n",
    ],
    ids=["plain", "repeated-date", "pounds"],
)
def test_a_first_line_with_a_date_is_refused(follow, content):
    rows = [re.split(";" if ";" in content else ",", line) for line in content.splitlines()]
    assert follow("", content) == ("--no-header", rows)


def test_decimal_commas_on_every_line_are_not_delimiters(lariat):
    files = lariat.write("r", ""), lariat.write("in.csv", "bread;3,50\ntea;1.002,00\n")
    done = lariat("run", *files, "--no-header", "--to", "tsv")
    assert done.out == "column_1\tcolumn_2\nbread\t3,50\ntea\t1.002,00\n"


def test_a_first_line_that_parse_as_csv_would_misread(follow):
    assert follow(BODY, "1,a,1\n2,b,2\n") == ("--no-header", [["1", "a", "1"], ["2", "b", "2"]])


@pytest.mark.parametrize("content", ["2024-01-02,a\n2024-01-03,b\n", "bread,3.50\ntea,2.00\n"])
def test_the_first_line_can_be_declared_the_header(lariat, content):
    files = lariat.write("r", ""), lariat.write("in.csv", content)
    assert "--skip-lines 0 if it is the header" in lariat("run", *files, status=None).err
    done = lariat("run", *files, "--skip-lines", 0, "--to", "csv")
    assert (done.out, done.err) == (content, "")


@pytest.mark.parametrize(
    ("content", "options"),
    [("bread,3.50\ntea,2.00\n", []), ("Title\n" + LINES, ["--skip-lines", 1])],
    ids=["numbers", "chosen-line"],
)
def test_a_mere_suspicion_is_a_notice(lariat, content, options):
    done = lariat("run", lariat.write("r", ""), lariat.write("in.csv", content), *options)
    assert done.out != "" and done.err.count("--no-header") == 1


@pytest.mark.parametrize(
    "content",
    [
        "country,2019,2020\nNorway,5.3,5.4\nChile,19,19\n",
        "2019,2020\n17,4\n",
        "region,2024-01-01,2024-01-02\nNorth,1,2\nSouth,3,4\n",
        "id,1,2,3\n7,0,1,0\n8,1,1,0\n",
        "country,0-14,65+\nNorway,17,18\n",
        "name,2024-01-01\nAda,present\n",
        "Ada,London\nGrace,New York\n",
    ],
    ids="years only-years dates questions ranges attendance words".split(),
)
def test_headers_with_numbers_and_dates_are_headers(lariat, content):
    done = lariat("run", lariat.write("r", ""), lariat.write("in.csv", content), "--to", "csv")
    assert (done.out, done.err) == (content, "")


@either_recipe
@pytest.mark.parametrize("above", ["", "\n\n", "sep=,\n"])
def test_a_repeated_name(follow, recipe, above):
    advice = f"--skip-lines {above.count(chr(10)) + 1} --no-header"
    assert follow(recipe, above + "Date,Text,Sum,Sum\n" + LINES) == (advice, VALUES)


STORY = ['"Once upon a time', "there was a fox", 'and that was all"', '"Run," it said.', '"Fine"']


@pytest.mark.parametrize("recipe", ["", BODY.replace(",", "\\t")], ids=["columns", "body"])
@pytest.mark.parametrize("texts", [STORY, [STORY[0], STORY[2]]], ids=["story", "two-rows"])
def test_a_quote_in_tsv_that_would_swallow_rows(lariat, follow, recipe, texts):
    rows = [[str(number), text] for number, text in enumerate(texts)]
    content = "id\ttext\n" + "\n".join("\t".join(row) for row in rows)
    assert follow(recipe, content, "in.tsv") == ("--quote none", rows)
    assert "--quote double" in lariat("run", "r", "in.tsv", status=4).err
    merged = lariat("run", "r", "in.tsv", "--quote", "double", "--errors", "e")
    assert lariat.objects(merged.stdout)[0]["text"].endswith("\tand that was all")


def test_such_a_quote_far_down_leaves_no_output(lariat):
    lariat.write("in.tsv", "id\ttext\n" + "1\tx\n" * 100_000 + '2\t"a\n3\tb"\n')
    done = lariat("run", lariat.write("r", ""), "in.tsv", "-o", "out.jsonl", status=4)
    assert "record 100002" in done.err and not (lariat.folder / "out.jsonl").exists()


def test_true_fields_of_several_lines_in_tsv(lariat):
    content = 'a\tb\tc\n1\t"x\ny"\t2\n3\t4\t"x\n\ny\tz"\n'
    done = lariat("run", lariat.write("r", ""), lariat.write("in.tsv", content), "--to", "tsv")
    assert done.out == content


@either_recipe
def test_a_row_with_a_bad_quote_names_the_option(lariat, recipe):
    files = lariat.write("r", recipe), lariat.write("in.csv", 'id,text\n1,"Run" it said\n')
    assert "--quote none" in lariat("run", *files, status=3).err
