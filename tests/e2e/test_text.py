"""Text directives and string functions, beyond what the recorded cases hold."""

import hashlib
import uuid

import pytest

RESULTS = [
    ("find-and-replace :s 's/,//g'", "$1,204", {"s": "$1204"}),
    ("find-and-replace :s 's/,//g'", "-a,b", {"s": "-ab"}),
    ("find-and-replace :s 's/,//g'", "--", {"s": "--"}),
    ("find-and-replace :s 's/a/b/i'", "A", {"s": "b"}),
    ("extract-regex-groups :s '(a) (b)(c)?'", "a b", {"s_1_2": "b", "s_1_3": None}),
    ("mask-number :s 'xx ##'", "1234", {"s": "xx 34"}),
    ("mask-number :s '#x#'", "🙂🙂🙂🙂", {"s": "🙂x🙂"}),
    ("mask-number :s 'x#.#'", 12.5, {"s": "x2.5"}),
    ("mask-shuffle :s", None, {"s": None}),
    ("cut-character :s :d '1, 3'", "🙂é🙂", {"d": "🙂🙂"}),
    ("cut-character :s :d '-2,2-3,6-'", "abcdefg\r\nxy\n", {"d": "abcfg\r\nxy"}),
    ("split :s ', ' :a :b", "x, y", {"a": "x", "b": "y"}),
    ("split :s ',' :a :b", "xy", {"a": "xy", "b": None}),
    ("split :s ',' :a :b", "", {"a": "", "b": None}),
    ("indexsplit :s 2 3 :d", "🙂🙂a", {"d": "🙂"}),
    ("indexsplit :s 2 3 :d", None, {"d": None}),
    ("split-url :s", "s3://b/k", {"s_protocol": "s3", "s_host": "b", "s_path": "/k"}),
    ("split-url :s", " http://u:p@[::1]:80?q#f", {"s_host": "[::1]", "s_port": 80, "s_query": "q"}),
    ("split-url :s", "mailto:a@b", {"s_authority": None, "s_host": "", "s_path": "a@b"}),
    ("split-email :s", "a> <b", {"s_account": None, "s_domain": None}),
    ("decode 'BASE64' :s", "Pz8_ Pw=Pw", {"s_decode_base64": "????"}),
    ("decode 'base32' :s", "mzxw6", {"s_decode_base32": "foo"}),
    ("url-decode :s", "%FF%2B+", {"s": "\ufffd+ "}),
    ("trim :s", "\x85\u180e\u3000a\u200b\xa0", {"s": "a\u200b"}),
    ("titlecase :s", "ǆa\x1fb\xa0c-d", {"s": "ǅa\x1fB\xa0c-d"}),
    ("stemming :s", "Cafés, 2 ropes", {"s_porter": ["cafés", "rope"]}),
    (
        "stemming :s",
        "hopping filing sky feed adoption opinion rolling as",
        {"s_porter": ["hop", "file", "sky", "feed", "adopt", "opinion", "roll", "as"]},
    ),
]


@pytest.mark.parametrize(("recipe", "value", "wanted"), RESULTS)
def test_directive_gives(lariat, recipe, value, wanted):
    rows, errors = lariat.apply(recipe, [{"s": value}])
    assert errors == []
    assert [{name: row[name] for name in wanted} for row in rows] == [wanted]


@pytest.mark.parametrize(
    ("recipe", "value", "reason"),
    [
        ("decode 'base64' :s", "/w==", "not UTF-8"),
        ("decode 'hex' :s", "ff", "not UTF-8"),
        ("split-url :s", "example.com:8080/a", "no scheme"),
        ("split-url :s", "http://a:b/", "port"),
        ("find-and-replace :s 's/(a+)+$//'", "a" * 50 + "!", "--max-steps"),
        pytest.param("text-distance 'jaro' :s :s2 :d", "a" * 20000, "--max-steps", id="long"),
        ("set-column :d exp:{s.substring(1)}", "🙂", "in half"),
        ("set-column :d exp:{repeat(s, 2000000000)}", "a", "--max-record-bytes"),
    ],
)
def test_rejects(lariat, recipe, value, reason):
    rows, [error] = lariat.apply(recipe, [{"s": value, "s2": value + "b"}])
    assert rows == []
    assert reason in error["message"]


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        ("find-and-replace :s 's/a/b'", "closing delimiter"),
        ("find-and-replace :s 's/(/x/'", "never closed"),
        ("find-and-replace :s 's/a/$/'", "names no group"),
        ("find-and-replace :s 's/a/$2/'", "names no group"),
        ("find-and-replace :s 's/a/b/;s/c/d/'", "more than one command"),
        ("cut-character :s :d '0'", "not a range"),
        ("cut-character :s :d 'x'", "not a range"),
        ("cut-character :s :d '3-1'", "not a range"),
        ("text-metric 'jaro-winkler' :a :b :d", "not a method"),
        ("hash :s 'MD2'", "not supported"),
        ("set-charset :s 'nope'", "not a known charset"),
    ],
)
def test_refuses(lariat, recipe, reason):
    assert reason in lariat("run", lariat.write("bad.recipe", recipe), status=1).err


def test_replacing_in_several_columns_gives_one_row(lariat):
    rows, _ = lariat.apply("find-and-replace :a,:b,:c 's/x/y/'", [{"a": "x", "b": "xx"}])
    assert rows == [{"a": "y", "b": "yx"}]


def test_a_short_value_does_not_shorten_later_ones(lariat):
    rows, _ = lariat.apply("indexsplit :s 2 5 :d", [{"s": "abcd"}, {"s": ""}, {"s": "abcdef"}])
    assert [row["d"] for row in rows] == ["bcd", "", "bcd"]


@pytest.mark.parametrize(
    ("line", "a", "b", "wanted"),
    [
        ("text-distance 'levenshtein'", "a🙂", "ab", 1),
        ("text-distance 'damerau-levenshtein'", "ca", "abc", 3),
        ("text-metric 'overlap-coefficient'", "a b", "b c d", 0.5),
        ("text-metric 'cosine'", " ", "a", 0),
        ("text-metric 'simon-white'", "abc d", "ab", 0.5),
    ],
)
def test_similarity(lariat, line, a, b, wanted):
    rows, _ = lariat.apply(f"{line} :a :b :d", [{"a": a, "b": b}])
    assert rows[0]["d"] == wanted


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("MD5", "md5"), ("SHA", "sha1"), ("SHA-512", "sha512"), ("SHA3-384", "sha3_384")],
)
def test_a_hash_is_a_number_of_at_least_64_digits(lariat, name, oracle):
    texts = [str(number) for number in range(60)]
    rows, _ = lariat.apply(f"hash :s '{name}' true", [{"s": text} for text in texts])
    digests = [hashlib.new(oracle, text.encode()).hexdigest() for text in texts]
    assert [row["s"] for row in rows] == [digest.lstrip("0").zfill(64) for digest in digests]


def test_uuids_are_fresh_and_of_version_4(lariat):
    rows, _ = lariat.apply("generate-uuid :id", [{}] * 50)
    ids = {row["id"] for row in rows}
    assert len(ids) == 50
    assert all(str(uuid.UUID(each, version=4)) == each for each in ids)


EXPRESSIONS = {
    "padAtStart('7', 3, '0')": "007",
    "strings:padEnd('7', 2, '0'.charAt(0))": "70",
    "string:leftPad('7', 4, 'ab')": "aba7",
    "string:center('7', 4, '0'.charAt(0))": "0700",
    "concat(null, '-', null)": None,
    "concat(null, '-', 'b')": "-b",
    "unquote('\"')": '"',
    "string:reverse('a🙂')": "🙂a",
    "string:join([1, 2], '-')": "1-2",
    "'🙂a🙂a'.indexOf('a', 3)": 5,
    "'🙂a🙂a'.lastIndexOf('a', 4)": 2,
    "'a🙂b'.substring(1, 3)": "🙂",
    "'ab'.indexOf('', 9)": 2,
    "'ab'.startsWith('', 3)": False,
    "'a🙂'.replace('', '-')": "-a-🙂-",
    "string:removeEndIgnoreCase('rosſ', 'SS')": "ro",
    "string:split(' a  b c ', null, 2)": ["a", "b c "],
    "string:splitByWholeSeparator('--a----b--', '--')": ["a", "b", ""],
    "string:substringsBetween('', '(', ')')": [],
    "string:substringAfterLast('ab', '')": "",
    "string:replaceEach('abc', ['bc', 'a', 'ab'], ['1', '2', '3'])": "21",
    "string:overlay('abc', 'x', 9, -1)": "x",
    "string:ordinalIndexOf('aaa', 'aa', 2)": 1,
    "string:containsNone(null, 'a')": True,
    "string:isNumeric(null)": False,
}


def test_string_functions(lariat):
    recipe = "\n".join(f"set-column :c{i} exp:{{{each}}}" for i, each in enumerate(EXPRESSIONS))
    rows, errors = lariat.apply(recipe, [{}])
    assert errors == []
    assert dict(zip(EXPRESSIONS, rows[0].values(), strict=True)) == EXPRESSIONS
