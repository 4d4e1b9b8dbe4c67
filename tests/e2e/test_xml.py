"""`--from xml --record-element NAME`."""

import gzip
import random
import subprocess
import xml.etree.ElementTree as tree

import pytest
from copying import copy_file
from memory import peak_mebibytes


def read(lariat, text, *arguments, element="i", status=0):
    options = ("--from", "xml", "--record-element", element, *arguments)
    return copy_file(lariat, "in.xml", text, *options, status=status)


@pytest.mark.parametrize(
    ("record", "row"),
    [
        ("<i id='007'><v>1.10</v><t>true</t></i>", {"id": "007", "v": "1.10", "t": "true"}),
        ("<i a='x>y' b=\"/>\"/>", {"a": "x>y", "b": "/>"}),
        ("<i\n a = 'x'\n>\n text \n</i\n>", {"a": "x", "content": "text"}),
        ("<i><t>a</t><u/><t k='v'>b</t></i>", {"t": ["a", {"k": "v", "content": "b"}], "u": ""}),
        ("<i><i><i n='3'/></i><r><r/></r></i>", {"i": {"i": {"n": "3"}}, "r": {"r": ""}}),
        ("<i><c><content>x</content></c></i>", {"c": {"content": "x"}}),
        ("<i><p>a <b>b</b> c</p></i>", {"p": {"content": ["a", "c"], "b": "b"}}),
        ("<i><t>\n<![CDATA[ </i> &amp; ]]>\n</t></i>", {"t": " </i> &amp; "}),
        ("<i><t> a <![CDATA[]]]]><![CDATA[>]]> b </t></i>", {"t": "a ]]> b"}),
        ("<i><t>a<!-- </i> <i> -->b<?pi </i> ?>c</t></i>", {"t": "abc"}),
        ("<i xml:space='preserve'> <t> a\n</t> </i>", {"t": " a\n"}),
        ("<i a='&lt;&amp;&#233;'>&quot;&#x1F600;&nbsp;</i>", {"a": "<&é", "content": '"😀&nbsp;'}),
        ("<n:i xmlns:n='u' xmlns='v'><n:t xmlns:m='w'>a</n:t></n:i>", {"n:t": "a"}),
        (
            "<i><t xmlns:x='u' x:nil='true'/><u x:nil='false'/></i>",
            {"t": None, "u": {"x:nil": "false"}},
        ),
    ],
)
def test_columns(lariat, record, row):
    done = read(lariat, f"<r>{record}<it>other</it>{record}</r>")
    assert (done.rows, done.errors) == ([row, row], [])


def test_what_is_around_the_records(lariat):
    first = """<?xml version="1.0"?><!DOCTYPE r SYSTEM "a>[.dtd"><?pi <i n="x"/> ?>
        <r a=">"><!-- <i n="x"/> --><g><i n="1"/></g><![CDATA[<i n="x"/>]]>
        <g/><g><h><i n="2"/></h></g></r>"""
    second = '\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n<i n="3"/>\r\n<i n="4"></i>'
    done = read(lariat, first + second)
    assert (done.rows, done.errors) == ([{"n": n} for n in "1234"], [])


def test_a_name_with_a_prefix_matches_only_that(lariat):
    text = "<r><a:i>1</a:i><b:i>2</b:i><i>3</i></r>"
    assert read(lariat, text, element="b:i").rows == [{"content": "2"}]
    assert len(read(lariat, text).rows) == 3


@pytest.mark.parametrize(
    ("declared", "codec", "word", "arguments"),
    [
        ("UTF-8", "utf-8-sig", "blå", ()),
        ("ISO-8859-1", "latin-1", "blå", ()),
        ("Shift_JIS", "shift_jis", "表示", ()),
        ("UTF-16", "utf-16", "表😀", ()),
        ("UTF-16", "utf-8", "blå", ()),
        ("UTF-8", "cp1252", "5€", ("--encoding", "windows-1252")),
    ],
)
def test_encodings(lariat, declared, codec, word, arguments):
    text = f'<?xml version="1.0" encoding="{declared}"?><r><i>{word}</i></r>'.encode(codec)
    for file in (text, gzip.compress(text)):
        assert read(lariat, file, *arguments).rows == [{"content": word}]


def test_documents_in_different_encodings_are_not_garbled(lariat):
    first, second = (
        f'<?xml version="1.0" encoding="{name}"?><i>å</i>'.encode(name)
        for name in ("ISO-8859-1", "UTF-8")
    )
    assert read(lariat, first + first).rows == [{"content": "å"}] * 2
    assert "another encoding" in read(lariat, first + second, status=4).err


def test_internal_entities_are_expanded_and_external_ones_never_read(lariat):
    secret = lariat.write("secret.txt", "<!ENTITY far 'hidden'>")
    done = read(
        lariat,
        f"""<!DOCTYPE r SYSTEM "{secret}" [
          <!-- it's ] > --> <!ELEMENT r ANY> <!ENTITY % more SYSTEM "{secret}"> %more;
          <!ENTITY co "A &amp; &who;"> <!ENTITY who '"B&#233;" >'> <!ENTITY who "later">
          <!ENTITY part "<p k='&who;'>x</p>"> <!ENTITY file SYSTEM "{secret}">
        ]><r><i a="&co;"><b>&co;</b>&part;<c><![CDATA[&co;]]></c><d>&file;&far;</d></i>&file;</r>
        <?xml version="1.0"?><r><i>&co;</i></r>""",
    )
    name = 'A & "Bé" >'
    part = {"k": '"Bé" >', "content": "x"}
    assert done.rows == [
        {"a": name, "b": name, "p": part, "c": "&co;", "d": "&file;&far;"},
        {"content": "&co;"},
    ]
    assert [error["input"] for error in done.errors] == ["&file;"]


@pytest.mark.parametrize("seed", ["ha", ""])
def test_entity_bombs_reject_their_records(lariat, seed):
    levels = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))
    doctype = f"<!DOCTYPE r [<!ENTITY e0 '{seed}'>{levels}<!ENTITY loop '&loop;'><!ENTITY ok 'x'>]>"
    text = f"{doctype}<r><i>&loop;</i>{'<i>&e12;</i>' * 1000}<i>&ok;</i></r>"
    done = read(lariat, text, "--max-record-bytes", "1M")
    assert done.rows == [{"content": "x"}] and len(done.errors) == 1001
    assert "refers to itself" in done.errors[0]["message"]
    assert all("--max-record-bytes" in error["message"] for error in done.errors[1:])


@pytest.mark.parametrize("around", ["<r>{}</r>", "{}"])
@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("<i><a>1</b></i>", "mismatch"),
        ("<i><a>1</i>", "mismatch"),
        ("<i>AT&T</i>", "malformed"),
        ("<i>a < b</i>", "malformed"),
        ("<i a=1/>", "malformed"),
        ("<i a='1>x</i>", "malformed"),
        ("<i a='<'/>", "not closed"),
        ("<i><a>1</a>", "not closed"),
        ("<i>1</j>", "not closed"),
        ("<i><![CDATA[1</i>", "malformed"),
        ("<i><!-- 1</i>", "malformed"),
        ("i>1</i>", "no start tag"),
        ("<i>\udcff</i>", "not UTF-8"),
        ("<i>\0</i>", "malformed"),
        (f"<i>{'x' * 3000}</i>", "--max-record-bytes"),
        (f"<i>{'<a>' * 20}{'</a>' * 20}</i>", "--max-depth"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_record_spares_its_neighbours(lariat, around, broken, reason):
    text = around.format(f"<i n='1'/>\n{broken}\n<i n='3'><i/></i>\n<i n='4'></i>")
    limits = ("--max-record-bytes", 2000, "--max-depth", 10)
    done = read(lariat, text.encode(errors="surrogateescape"), *limits)
    assert [row["n"] for row in done.rows] == ["1", "3", "4"]
    (error,) = done.errors
    assert error["record"] == 2 and reason in error["message"]


def test_damage_around_the_records_is_reported(lariat):
    text = "<r><g><i>1</g><g><j>2</i></g><g><i>3</i></r><r><i>4</i><?xml version='1.0'?><i>5</i>"
    done = read(lariat, text)
    assert done.rows == [{"content": n} for n in "345"]
    assert [error["input"] for error in done.errors] == ["<i>1", "</i>", "<g>", "<r>"]


@pytest.mark.parametrize("unclosed", ["<i>", "<i><![CDATA["])
def test_many_unclosed_records_are_not_scanned_again_and_again(lariat, unclosed):
    done = read(lariat, f"<r>{(unclosed + 'x' * 100) * 20000}<i>last</i></r>")
    assert (done.rows, len(done.errors)) == ([{"content": "last"}], 20000)


def test_an_unclosed_record_is_given_up_on_before_the_file_ends(lariat):
    text = "<r><i>" + f"<i><t>{'x' * 10000}</t></i>" * 1000 + "</r>"
    done = read(lariat, text, "--max-record-bytes", "1M")
    assert (len(done.rows), [error["input"] for error in done.errors]) == (1000, ["<i>"])


@pytest.mark.parametrize(
    "end", ["", "<", "<i", "<i n='2", "<i>2", "<i><i>2</i>", "<!-- c", "<i><![CDATA[2", "</r"]
)
def test_a_cut_file_fails_after_its_whole_records(lariat, end):
    done = read(lariat, f"<r><i>1</i>{end}", status=4)
    assert done.rows == [{"content": "1"}] and "cut short" in done.err


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("<r><jar><n/></jar><jar/></r>", "one that it has: 1 `r`, 2 `jar`, 1 `n`"),
        ("<r><a/><x:I/></r>", "try --record-element x:I"),
        ("<error>denied</error>", "1 `error`"),
        ('{"i": 1}', "no XML elements"),
        ("<!DOCTYPE r [<!ENTITY>]><r><i/></r>", "in its DOCTYPE"),
        ("<a>" * 600, "--max-depth"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_without_the_records_says_why(lariat, text, advice):
    assert advice in read(lariat, text, status=4).err


def test_an_empty_root_has_no_records(lariat):
    done = read(lariat, "<?xml version='1.0'?>\n<r count='0'>\n</r>\n")
    assert (done.rows, done.errors) == ([], [])


def test_the_element_must_be_named(lariat):
    done = lariat("copy", "-", "-", "--from", "xml", stdin="<r/>", status=2)
    assert "--record-element" in done.err


def test_rejected_records_replay_with_their_entities(lariat):
    lariat.write("in.xml", "<!DOCTYPE r [<!ENTITY e 'x'>]><r><i n='07'><t>&e;</t><t/></i></r>")
    reject = lariat.write("a.recipe", "send-to-error true")
    lariat("run", reject, "in.xml", "--record-element", "i", "--errors", "errors")
    done = lariat("run", lariat.write("b.recipe", "rename :n :m"), "errors", "--from", "errors")
    assert lariat.objects(done.stdout) == [{"m": "07", "t": ["x", ""]}]


def test_a_recipe_that_parses_body_is_given_each_element(lariat):
    lariat.write("in.xml", "<r>\n<i>\n<n>1</n>\n</i>\n<i n='2'/></r>")
    recipe = lariat.write("r.recipe", "parse-xml-to-json :body")
    done = lariat("run", recipe, "in.xml", "--from", "xml", "--record-element", "i")
    assert lariat.objects(done.stdout) == [{"body_i_n": 1}, {"body_i_n": 2}]


def test_random_records_are_read_as_python_wrote_them(lariat):
    chance = random.Random(5)
    pieces = ["<i>", "</i>", "]]>", "<!--", "&", '"', "'", "é", "😀", " ", "\n", "0", "x" * 300]
    rows = [
        {name: f"[{''.join(chance.choices(pieces, k=5))}]" for name in "abc"} for _ in range(3000)
    ]
    root = tree.Element("r")
    for row in rows:
        record = tree.SubElement(root, "i", a=row["a"])
        for name in "bc":
            tree.SubElement(record, name).text = row[name]
    assert read(lariat, tree.tostring(root, "utf-8")).rows == rows


def test_a_long_file_is_not_held(lariat):
    command = [lariat.path, "copy", "-", "-", "--from", "xml", "--record-element", "i"]
    piece = (f"<i>{'x' * 1000}</i><other>{'y' * 30000}</other>" * 100).encode()
    output = lariat.folder / "out"
    with (
        output.open("wb") as out,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out) as process,
    ):
        process.stdin.write(b"<r>")
        for _ in range(40):
            process.stdin.write(piece)
        peak = peak_mebibytes(process)
        process.stdin.write(b"</r>")
    assert process.returncode == 0 and output.read_bytes().count(b"\n") == 4000
    assert lariat.is_sanitized or peak < 60
