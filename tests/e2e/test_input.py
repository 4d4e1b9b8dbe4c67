"""Files as people have them."""

import base64
import gzip

import pytest

CLEAN = 'id,name\n1,"Köln, ""old""\ntown"\n2,Oslo\n'
ROWS = [{"id": "1", "name": 'Köln, "old"\ntown'}, {"id": "2", "name": "Oslo"}]
AS_COLUMNS = "keep :id,:name"
FROM_BODY = "parse-as-csv :body ',' true\ndrop :body"
either_recipe = pytest.mark.parametrize("recipe", [AS_COLUMNS, FROM_BODY], ids=["columns", "body"])


@pytest.fixture
def read(lariat):
    """Gives the rows and the error records of one file."""

    def run(recipe, name, content, *arguments):
        program = lariat.write("r.recipe", recipe)
        done = lariat("run", program, lariat.write(name, content), "--errors", "e", *arguments)
        return lariat.objects(done.stdout), lariat.objects((lariat.folder / "e").read_bytes())

    return run


@either_recipe
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        'id,name\r\n1,"Köln, ""old""\ntown"\r\n2,Oslo\r\n',
        'id,name\r1,"Köln, ""old""\ntown"\r2,Oslo\r',
        '\n,\nid,name\n\n1,"Köln, ""old""\ntown"\n , \n2,Oslo\n,\n',
        'id;name\n1;"Köln, ""old""\ntown"\n2;Oslo\n',
        '"id"\t"name"\n1\t"Köln, ""old""\ntown"\n2\tOslo\n',
        'id,name,\n1,"Köln, ""old""\ntown",\n2,Oslo,\n',
        gzip.compress(CLEAN.encode()),
    ],
    ids="clean bom no-last-end crlf cr blank-rows semicolons tabs trailing gzip".split(),
)
def test_csv_gives_the_clean_rows(read, recipe, content):
    assert read(recipe, "in.csv", content) == (ROWS, [])


@either_recipe
@pytest.mark.parametrize(
    ("content", "cause", "remedy"),
    [
        ("Towns\n\n" + CLEAN, "title above its header", ["--skip-lines", "2"]),
        ("Towns,\n" + CLEAN, "title above its header", ["--skip-lines", "1"]),
        (CLEAN.encode("utf-16"), "not UTF-8", ["--encoding", "utf-16"]),
    ],
    ids=["title", "padded-title", "utf-16"],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(
    lariat, read, recipe, content, cause, remedy
):
    assert read(recipe, "in.csv", content, *remedy) == (ROWS, [])
    done = lariat("run", "r.recipe", "in.csv", status=4)
    assert done.out == "" and cause in done.err and " ".join(remedy) in done.err


@either_recipe
def test_repeated_names_are_refused(lariat, recipe):
    files = lariat.write("r.recipe", recipe), lariat.write("in.csv", "id,name,id\n1,a,2\n")
    assert "repeats the name `id`" in lariat("run", *files, status=4).err


@pytest.mark.parametrize("first", ["drop :offset", "set-column :unused 1\ndrop :unused"])
@pytest.mark.parametrize("content", [CLEAN, 'id;name\n1;"Köln, ""old""\ntown"\n2;Oslo\n'])
def test_lines_that_leave_the_body_alone_do_not_change_how_it_is_read(read, first, content):
    assert read(f"{first}\n{FROM_BODY}", "in.csv", content) == (ROWS, [])


def test_two_possible_delimiters(lariat, read):
    content = "id;price, net;name\n1;2,5;a\n"
    assert read(AS_COLUMNS, "in.csv", content, "--delimiter", ";")[0] == [{"id": "1", "name": "a"}]
    assert "--delimiter" in lariat("run", "r.recipe", "in.csv", status=4).err


def test_decimal_commas_do_not_hide_semicolons(read):
    rows, _ = read("parse-as-csv :body ','\ndrop :body", "in.csv", "a;1,5;x\nb;2;y\n")
    assert [row["body_2"] for row in rows] == ["1,5", "2"]


def test_one_odd_line_does_not_hide_semicolons(read):
    rows, _ = read("parse-as-csv :body ','\ndrop :body", "in.csv", "a;1\nb;2\n# a note\nc;3\n")
    assert [row.get("body_2") for row in rows] == ["1", "2", None, "3"]


def test_from_lines_leaves_the_lines_alone(read):
    rows, _ = read("parse-as-csv :body ','\ndrop :body", "in.csv", "a;b\n", "--from", "lines")
    assert rows == [{"body_1": "a;b"}]


def test_bad_rows_cost_only_themselves(read):
    content = b'id,name\n1\n2,a,b\n3,"open\n4,\xe9\n5,"e"\n6,"never\n7,g\n'
    rows, errors = read(AS_COLUMNS, "in.csv", content)
    assert [row["id"] for row in rows] == ["5", "7"]
    assert [error["record"] for error in errors] == [2, 3, 4, 5, 7]
    assert "but the header has 2" in errors[0]["message"]
    assert "--encoding" in errors[3]["message"]
    assert base64.b64decode(errors[3]["input_base64"]) == b"4,\xe9"


@either_recipe
@pytest.mark.parametrize("limit", [40, 1 << 26])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_stray_quotes_cost_only_their_own_rows(read, recipe, limit, pack):
    # The second and the fourth would each close the one before, as if that were a true field.
    names = {5: '"open', 20_000: 'inches"', 30_000: '"open', 40_000: '5" nail', 50_000: '"open'}
    content = "id,name\n" + "".join(f"{n},{names.get(n, 'a')}\n" for n in range(90_000))
    rows, errors = read(recipe, "in.csv", pack(content.encode()), "--max-record-bytes", limit)
    strays = [5, 30_000, 50_000]
    assert [int(row["id"]) for row in rows] == [n for n in range(90_000) if n not in strays]
    assert [error["input"] for error in errors] == [f'{n},"open' for n in strays]


@pytest.mark.parametrize(("line", "count"), [("1.5,2.5", 90), ('word, ""quoted"" word', 5000)])
def test_a_valid_field_whose_lines_look_like_rows_is_one_value(lariat, line, count):
    value = "\n".join([line] * count)
    lariat.write("in.csv", f'points,id\n"{value}",7\nother,8\n')
    rows = lariat.objects(lariat("run", lariat.write("r", ""), "in.csv").stdout)
    assert [row["points"] for row in rows] == [value.replace('""', '"'), "other"]


def test_a_stray_quote_on_the_first_line_does_not_hide_the_delimiter(read):
    rows, errors = read("parse-as-csv :body ','\ndrop :body", "in.csv", '"a;1\nb;2\nc;3\n')
    assert ([row["body_2"] for row in rows], len(errors)) == (["2", "3"], 1)


@either_recipe
@pytest.mark.parametrize("lines", [100, 300_000])
def test_an_oversized_field_of_many_lines_is_one_record(read, recipe, lines):
    record = '1,"' + "a line of prose that has no delimiter\n" * lines + '"'
    rows, errors = read(recipe, "in.csv", f"id,name\n{record}\n2,b\n", "--max-record-bytes", 999)
    assert rows == [{"id": "2", "name": "b"}]
    assert [(error["offset"], error["length"]) for error in errors] == [(8, len(record))]


def test_encodings(lariat, read):
    assert read(AS_COLUMNS, "in.csv", CLEAN.encode("cp1252"), "--encoding", "cp1252") == (ROWS, [])
    assert "byte 13 " in lariat("run", "r.recipe", "in.csv", "--encoding", "ascii", status=4).err
    lariat("run", "r.recipe", "in.csv", "--encoding", "runes", status=2)


@pytest.mark.parametrize(
    "content",
    [
        '[{"a":"]}\\""},{"a":[1]}]',
        '\ufeff[\r\n  {\r\n "a": "]}\\""\r\n},\r\n{"a":\r\n[1]}\r\n]\r\n',
        '{\n "a": "]}\\""\n}\n{\n "a": [1]\n}',
        '{"a":"]}\\""}{"a":[1]}',
    ],
)
def test_json_documents(read, content):
    assert read("keep :a", "in.json", content) == ([{"a": ']}"'}, {"a": [1]}], [])


def test_json_that_is_cut_short(read):
    rows, errors = read("keep :a", "in.json", '{"a":"x\n{"a":1}\n{"a":2\n{"a":3}\n[{"a":4},')
    assert [row["a"] for row in rows] == [1, 3, 4]
    assert [error["input"] for error in errors] == ['{"a":"x', '{"a":2', ""]


@pytest.mark.parametrize(
    "content",
    [
        '{"a":1}\n{"a":\n{"a":2}\n{"a":3}',
        '{"a":1},\n{"a":[\n{"a":2},\n{"a":3}',
        '{"a":1}\n{"a":0,{"a":2}\n{"a":3}',
        '{"a":1}\n{"a":[\n{"b":0},\n{"b":0},\n{"a":2}\n{"a":3}',
        '[{"a":1},{"a":0,{"a":2},{"a":3}]',
        '[{"a":1},{"a":[,{"a":2},{"a":3}]',
        '[{"a":1},{"a":"cut,{"a":2},{"a":3}]',
        '[{"a":1},\n {"a":2},\n {"a":3},\n {"a":\n]',
        '[{"a":1},{"a":\n[{"a":2},{"a":3}]',
        '[{"a":1},{"a":0,{"a":0}},{"a":2},{"a":3}]',
    ],
)
def test_a_broken_document_costs_only_itself(read, content):
    rows, errors = read("keep :a", "in.json", content)
    assert ([row["a"] for row in rows], len(errors)) == ([1, 2, 3], 1)


@pytest.mark.parametrize("form", ["{}\n{}", "[\n{},\n{}\n]"])
def test_nested_objects_may_start_a_line(read, form):
    document = '{"a":[\n{"b":\n{}\n},\n{}\n]\n}'
    rows, errors = read("keep :a", "in.json", form.format(document, document))
    assert (rows, errors) == ([{"a": [{"b": {}}, {}]}] * 2, [])


def test_many_cut_documents_in_a_row_do_not_each_scan_the_rest(read):
    rows, errors = read("keep :a", "in.json", '{"a":[\n' * 100_000 + '{"a":1}\n')
    assert (rows, len(errors)) == ([{"a": 1}], 100_000)


def test_a_recipe_that_parses_json_gets_whole_documents(read):
    rows, _ = read("parse-as-json :body 1", "in.json", '{\n "a": 1\n}\n{\n "a": 2\n}\n')
    assert rows == [{"body_a": 1}, {"body_a": 2}]


@pytest.mark.parametrize("content", ["a\nb\n", "\ufeffa\r\n\r\nb", "a\rb\r"])
def test_lines(read, content):
    assert read("trim :body", "in.txt", content) == ([{"body": "a"}, {"body": "b"}], [])


def test_a_line_as_a_message(read):
    rows, _ = read("set-type :message string", "in", "hi\n", "--from", "message")
    assert rows == [{"message": "hi", "id": None, "timestamp": None, "attributes": {}}]


@either_recipe
@pytest.mark.parametrize("inputs", [["data"], ["data/*.csv", "data/[z]"]])
def test_each_file_has_its_own_header(lariat, recipe, inputs):
    lariat.write("data/a.csv", "id,name\n1,a\n")
    lariat.write("data/b.csv", "name;id\nb;2\n")
    lariat.write("data/z/c.tsv.gz", gzip.compress(b"id\tname\n3\tc\n"))
    lariat.write("data/_SUCCESS", "not,data\nat,all\n")
    rows = lariat.objects(lariat("run", lariat.write("r.recipe", recipe), *inputs).stdout)
    assert [row["id"] + row["name"] for row in rows] == ["1a", "2b", "3c"]


def test_missing_and_damaged_files(lariat):
    program = lariat.write("r.recipe", "drop :x")
    packed = gzip.compress(b'{"a":1}\n' * 100)
    lariat.write("short.gz", packed[:-4])
    lariat.write("bad.gz", packed[:-8] + bytes(8))
    lariat.write("stub.gz", packed[:1])
    causes = {
        "stub.gz": "cut short",
        "no": "No such",
        "no*": "no file matches",
        "short.gz": "cut short",
        "bad.gz": "damaged",
    }
    for name, cause in causes.items():
        assert cause in lariat("run", program, name, "-o", "out", status=4).err
    assert not (lariat.folder / "out").exists()
    lariat("run", program, "ftp://host/file", status=2)


@pytest.mark.parametrize("start", ["", FROM_BODY + "\n"], ids=["columns", "body"])
def test_rejected_records_replay_under_their_own_headers(lariat, start):
    lariat.write("a.csv", 'id,name\n1,a\n#2,"b\nb"\n')
    lariat.write("b.csv", "name;id\nc;#3\nd;?\n")
    lariat.write("r.recipe", start + "set-type :id long")
    lariat("run", "r.recipe", "a.csv", "b.csv", "--errors", "e")
    lariat.write("r.recipe", start + "find-and-replace :id 's/#//'\nset-type :id long")
    done = lariat("run", "r.recipe", "e", "--from", "errors", "--errors", "again")
    assert lariat.objects(done.stdout) == [{"id": 2, "name": "b\nb"}, {"name": "c", "id": 3}]
    lariat.write("r.recipe", start + "keep :id")
    assert lariat("run", "r.recipe", "again", "--from", "errors").out == '{"id":"?"}\n'


def test_replaying_bytes_and_other_lines(lariat):
    lariat("run", lariat.write("r.recipe", "drop :x"), "--errors", "e", stdin=b"\xe9\n")
    errors = (lariat.folder / "e").read_bytes() + b"lariat: noise\n"
    done = lariat("copy", "-", "-", "--from", "errors", stdin=errors, status=3)
    assert done.stdout == b"\xe9\n" and "not an error record" in done.err


PARSE_XML = "parse-xml-to-json :body"
SHELF = "<shelf>\n<jar a='>'>\n<name>plüm</name><!-- </shelf> -->\n</jar>\n</shelf>\n"
SHELF_ROW = {"body_shelf_jar_a": ">", "body_shelf_jar_name": "plüm"}


@pytest.mark.parametrize(
    "content",
    [
        SHELF,
        '\ufeff<?xml version="1.0" encoding="utf-16"?>\r\n' + SHELF.replace("\n", "\r\n"),
        '<?xml version="1.0"?>\n' + SHELF.replace("\n", ""),
        "\n<!-- a -->\n<!DOCTYPE shelf [\n<!ELEMENT shelf ANY>\n]>\n" + SHELF + "<!-- b -->\n",
        ("<?xml version='1.0' encoding='ISO-8859-1'?>\n" + SHELF).encode("latin-1"),
        SHELF.encode("utf-16"),
    ],
    ids="plain windows declaration-apart comments latin-1 utf-16".split(),
)
def test_a_recipe_that_parses_xml_gets_the_whole_document(read, content):
    assert read(PARSE_XML, "in.xml", content) == ([SHELF_ROW], [])


@pytest.mark.parametrize(
    "form",
    ["<a><n>{}</n></a>\n", "<a>\n  <n>{}</n>\n</a>\n", "<?xml version='1.0'?><a>\n<n>{}</n>\n</a>"],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_cut_xml_document_costs_only_itself(read, form, place):
    documents = [form.format(n) for n in (1, 2)]
    documents.insert(place, form.split("{")[0] + "\n")
    rows, errors = read(PARSE_XML, "in.xml", "".join(documents))
    assert (rows, len(errors)) == ([{"body_a_n": 1}, {"body_a_n": 2}], 1)


@pytest.mark.parametrize("first", ["<", "</a>", "<b", "<b>text", "<b><c>", "<b><c>1</c>"])
def test_a_bad_first_line_of_xml_costs_only_itself(read, first):
    rows, errors = read(PARSE_XML, "in.xml", f"{first}\n<a>1</a>\n<c>2</c>\n")
    assert (rows, [error["input"].strip() for error in errors]) == (
        [{"body_a": 1}, {"body_c": 2}],
        [first],
    )


def test_a_cut_xml_document_gives_no_fragments(read):
    rows, errors = read(PARSE_XML, "in.xml", SHELF.removesuffix("</shelf>\n"))
    assert (rows, len(errors)) == ([], 1)


def test_xml_may_nest_its_root_s_name_at_the_margin(read):
    assert read(PARSE_XML, "in.xml", "<a>\n<a>\n<a>1</a>\n</a>\n</a>") == ([{"body_a_a_a": 1}], [])


def test_many_cut_xml_documents_do_not_each_scan_the_rest(read):
    rows, errors = read(PARSE_XML, "in.xml", "<a>\n" * 20_000 + "<a>1</a>\n")
    assert (rows, len(errors)) == ([{"body_a": 1}], 20_000)


def test_xml_lines_are_read_as_lines(read):
    line = "<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a><b>1</b>\n"
    assert read(PARSE_XML, "in.xml", line * 2) == ([{"body_a": "é", "body_b": 1}] * 2, [])
    assert len(read(PARSE_XML, "in.xml", SHELF, "--from", "lines")[1]) > 1


def test_xml_that_nothing_parses_names_the_ways_out(lariat):
    lariat.write("r", "keep :name")
    for name in [lariat.write("in.xml", SHELF), "-"]:
        done = lariat("run", "r", name, stdin='<?xml version="1.0"?>\n' + SHELF, status=2)
        assert "--record-element" in done.err and PARSE_XML in done.err


@pytest.mark.parametrize("name", "Shift_JIS sjis MS_Kanji csShiftJIS x-sjis SJIS//IGNORE".split())
def test_shift_jis_is_read_as_set_charset_reads_it(read, name):
    text = "梅 ~a\\b ① ～"
    content = text.encode("cp932")
    assert read("", "in.txt", content, "--encoding", name) == ([{"body": text}], [])
    assert read("set-charset :body 'Shift_JIS'", "in.txt", content) == ([{"body": text}], [])


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("CP949", "cp949", "똠\\"),
        ("ks_c_5601-1987", "cp949", "똠"),
        ("x-mac-roman", "mac_roman", "é"),
        ("CP1255", "cp1255", "שלום"),
    ],
)
def test_encodings_by_the_names_of_iconv_and_set_charset(read, name, codec, text):
    assert read("", "in.txt", text.encode(codec), "--encoding", name) == ([{"body": text}], [])


def test_a_wider_encoding_is_suggested(lariat):
    lariat.write("in.txt", "똠".encode("cp949") + "한".encode("cp949")[:1] + b"\x41")
    done = lariat("run", lariat.write("r", ""), "in.txt", "--encoding", "euc-kr", status=4)
    assert "try --encoding CP949" in done.err


def test_lines_to_skip_may_end_with_returns(read):
    assert read("", "in.txt", "title\ra\r", "--skip-lines", "1") == ([{"body": "a"}], [])


def test_commas_between_the_items_of_an_array_are_not_checked(read):
    assert read("", "in.json", '[{"k":1} {"k":2},,{"k":3},]') == ([{"k": k} for k in (1, 2, 3)], [])
