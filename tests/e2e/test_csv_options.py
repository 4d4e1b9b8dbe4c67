"""The options for CSV and TSV, and the files that need none."""

import pytest

COLUMNS = ""
BODY = "parse-as-csv :body ',' true\ndrop :body"
either_recipe = pytest.mark.parametrize("recipe", [COLUMNS, BODY], ids=["columns", "body"])


@pytest.fixture
def read(lariat):
    """Gives the rows of a file that must be read without a word."""

    def run(recipe, content, *arguments, name="in.csv"):
        done = lariat("run", lariat.write("r", recipe), lariat.write(name, content), *arguments)
        assert done.err == ""
        return lariat.objects(done.stdout)

    return run


def numbered(*rows):
    return [{f"column_{at}": value for at, value in enumerate(row, 1)} for row in rows]


@either_recipe
@pytest.mark.parametrize(
    "content",
    [
        "a,a,1\nb,,2\n",
        "\ufeff\r\na;a;1\r\nb;;2",
        "a,a,1,\nb,,2,\n",
        '"a", "a", 1\nb, , 2\n',
        "sep=|\na|a|1\nb||2\n",
    ],
    ids="clean semicolons trailing spaces sep".split(),
)
def test_no_header(read, recipe, content):
    assert read(recipe, content, "--no-header") == numbered(["a", "a", "1"], ["b", "", "2"])


@either_recipe
def test_no_header_keeps_a_last_column_that_the_first_row_leaves_empty(read, recipe):
    assert read(recipe, "a,\nb,x\n", "--no-header") == numbered(["a", ""], ["b", "x"])


def test_no_header_rejects_rows_of_another_width(lariat):
    lariat.write("in.csv", "1,a\n2\n3,c,x\n4,d\n")
    done = lariat("run", lariat.write("r", ""), "in.csv", "--no-header", status=3)
    assert lariat.objects(done.stdout) == numbered(["1", "a"], ["4", "d"])


@either_recipe
def test_quote_none(read, recipe):
    rows = read(recipe, 'id,text\n1,"open\n2,close"\n3,"both"\n', "--quote", "none")
    assert [row["text"] for row in rows] == ['"open', 'close"', '"both"']


@either_recipe
def test_comments(read, recipe):
    content = "// a;b;c;d\n" * 100 + '\nid,text\n// ,"open\n1,"x\n// kept"\n2,// kept\n// end'
    rows = read(recipe, content, "--comment", "//")
    assert rows == [{"id": "1", "text": "x\n// kept"}, {"id": "2", "text": "// kept"}]


@either_recipe
def test_trim_leaves_what_is_in_quotes(read, recipe):
    rows = read(recipe, ' id ,text\n  1\t,  a b \n "2" ,   " c,\nd "  \n', "--trim")
    assert rows == [{"id": "1", "text": "a b"}, {"id": "2", "text": " c,\nd "}]


def test_trim_keeps_the_empty_fields_of_tsv(read):
    rows = read("", 'a\tb\tc\n 1 \t\t "x"\n', "--trim", name="in.tsv")
    assert rows == [{"a": "1", "b": "", "c": "x"}]


@either_recipe
@pytest.mark.parametrize("delimiter", ",;")
def test_only_an_unquoted_field_is_null(read, recipe, delimiter):
    content = 'NA,b\nNA,"NA"\n-,\nNAN, NA\n'.replace(",", delimiter)
    rows = read(recipe, content, "--null", "NA", "--null", "-")
    assert [(row["NA"], row["b"]) for row in rows] == [(None, "NA"), (None, ""), ("NAN", " NA")]


def test_null_is_matched_after_trimming(read):
    assert read("", "a,b\n NA ,x\n", "--null", "NA", "--trim") == [{"a": None, "b": "x"}]


def test_null_applies_only_to_the_files_own_fields(read):
    rows = read(f"{BODY}\nparse-as-csv :b '|'\ndrop :b", "a,b\nNA,NA|x\n", "--null", "NA")
    assert rows == [{"a": None, "b_1": "NA", "b_2": "x"}]


@pytest.mark.parametrize(
    ("name", "content", "null"),
    [
        ("csv", 'id,note\n1,""\n2,\n,\n"",""\n', ""),
        ("csv", 'note\n""\n\nx\n', ""),
        ("tsv", 'id\tnote\n1\t\\N\n2\t\n3\t"\\N"\n\\N\t\\N\n', "\\N"),
    ],
    ids=["postgresql", "one-column", "dump"],
)
def test_null_and_empty_text_stay_apart(lariat, name, content, null):
    files = lariat.write("r", ""), lariat.write(f"in.{name}", content)
    assert lariat("run", *files, "--to", name, "--null", null).out == content


def test_null_is_written_as_its_first_spelling(lariat):
    records = '{"a":null,"b":-1}\n{"a":"-1"}\n{"a":"NA","b":0}\n'
    run = ("run", lariat.write("r", ""), "--to", "csv", "--null")
    assert lariat(*run, "-1", "--null", "NA", stdin=records).out == 'a,b\n-1,"-1"\n"-1",-1\nNA,0\n'
    assert "has the delimiter in it" in lariat(*run, "n,a", stdin=records, status=4).err


CLEAN_ROWS = [{"id": "1", "name": "Köln, old\ntown", "n": ""}, {"id": "2", "name": " x", "n": "y"}]


@either_recipe
@pytest.mark.parametrize(
    "content",
    [
        'id, name, n\n1, "Köln, old\ntown", \n2,  x, y\n',
        '"id"; "name"; "n"\n"1"; "Köln, old\ntown";\n"2"; " x"; "y"\n',
        'id, name, n\n1,"Köln, old\ntown", \n2,  x, y\n',
        'id, name, n, \n1, "Köln, old\ntown", , \n2,  x, y, \n',
        'sep=;\nid;name;n\n1;"Köln, old\ntown";\n2; x;y\n',
        '\ufeff"SEP=,"\r\nid,name,n\r\n1,"Köln, old\ntown",\r\n2, x,y\r\n',
        'sep=~~~\n\nid~name~n\n1~"Köln, old\ntown"~\n2~ x~y\n',
        'sep=\t\nid\tname\tn\n1\t"Köln, old\ntown"\t\n2\t x\ty\n',
    ],
    ids="spaces quoted not-before-quotes trailing sep marked padded tab".split(),
)
def test_spaces_and_a_sep_line_give_the_clean_rows(read, recipe, content):
    assert read(recipe, content) == CLEAN_ROWS


def test_a_sep_line_settles_a_doubtful_delimiter(read):
    assert read("", "sep=;\na;b, c;d\nx;y,z;w\n") == [{"a": "x", "b, c": "y,z", "d": "w"}]


@either_recipe
@pytest.mark.parametrize(
    ("content", "values"),
    [("a,b\n1, x\n2, y\n", [" x", " y"]), ("a, b\n1, x\n2,y\n", [" x", "y"])],
    ids=["not-the-header", "not-every-row"],
)
def test_spaces_before_some_values_are_kept(read, recipe, content, values):
    assert [row["b"] for row in read(recipe, content)] == values


def test_parse_as_csv_without_a_header_keeps_wranglers_spaces(read):
    recipe = "parse-as-csv :body ','\nkeep :body_2"
    assert read(recipe, "a, b\nc, d\n") == [{"body_2": " b"}, {"body_2": " d"}]
    assert read(recipe, "a, b\nc, d\n", "--trim") == [{"body_2": "b"}, {"body_2": "d"}]


@either_recipe
@pytest.mark.parametrize("count", [2, 500])
def test_an_unnamed_last_column_that_a_row_fills(read, recipe, count):
    rows = read(recipe, "day,amount,,\n" + "1 Dec,5.00,,\n" * count + "3 Dec,11.00,CR,\n")
    assert rows[:-1] == [{"day": "1 Dec", "amount": "5.00", "column_3": ""}] * count
    assert rows[-1] == {"day": "3 Dec", "amount": "11.00", "column_3": "CR"}


def test_an_unnamed_column_that_is_first_filled_far_down(read):
    rows = read("filter-rows-on regex-match :a 'x+'", "a,\n" + f"{'x' * 999},\n" * 999 + "y,CR\n")
    assert rows == [{"a": "y", "column_2": "CR"}]


def test_a_row_may_leave_out_an_unnamed_last_column(read):
    rows = read("", "a,b,\n1,x\n2,y,CR\n")
    assert [row["column_3"] for row in rows] == ["", "CR"]


def test_a_damaged_row_does_not_make_a_column_of_trailing_delimiters(lariat):
    lariat.write("in.csv", "id,name,\n1,Ada,\n2,Hopper, Grace,\n3,Alan,\n")
    done = lariat("run", lariat.write("r", ""), "in.csv", status=3)
    assert lariat.objects(done.stdout) == [{"id": "1", "name": "Ada"}, {"id": "3", "name": "Alan"}]


@either_recipe
def test_unnamed_columns_before_the_last(read, recipe):
    assert read(recipe, ",a,,b\n0,x,y,z\n") == [
        {"column_1": "0", "a": "x", "column_3": "y", "b": "z"}
    ]
