"""`parse-as-number`, `hmac` and `mask-keep-last`."""

import hmac
import json
import random
from decimal import Decimal

import pytest
from outcomes import Rejected, check, outcomes

PLACES = Rejected("wrong places")


def number_recipe(locale):
    return f"parse-as-number :v '{locale}'\nset-type :v string"


@pytest.mark.parametrize(
    ("locale", "cases"),
    [
        ("de-DE", [("1.234.567,80", "1234567.80"), ("1234,5", "1234.5"), (",5", "0.5")]),
        ("de-DE", [(text, PLACES) for text in ["1.5", "1.23", "1.2345", "0.123", "1234.567"]]),
        ("de-DE", [("1,234.56", Rejected("`.56` is left over")), ("1.", Rejected("left over"))]),
        ("de_DE", [("\u22123,5", "-3.5"), ("+3", "3"), ("1,5E+3", "1.5E+3"), ("\u00a07 ", "7")]),
        ("de", [("", None), (" \u202f", None), (None, None), (3, "3"), (2.5, "2.5")]),
        ("en-US", [("12 kg", Rejected("` kg` is left")), ("5%", Rejected("`%` is left over"))]),
        ("en-US", [(text, Rejected("digit")) for text in ["$5", "-", ".", "NaN", "--5", "(5)"]]),
        ("en-US", [("1,23,456", PLACES), ("1e", Rejected("`e`")), (True, Rejected("boolean"))]),
        ("fr-FR", [(f"1{space}234,5", "1234.5") for space in " \u00a0\u202f\u2009"]),
        ("fr-FR", [("12 34", PLACES), ("1.5", Rejected("left over"))]),
        ("de-CH", [("1'234.50", "1234.50"), ("1\u2019234", "1234")]),
        ("fr-CH", [("1'234.50", "1234.50"), ("1 234,50", "1234.50")]),
        ("de-AT", [("1.234,5", "1234.5"), ("1 234,5", "1234.5"), ("1.234 567", Rejected("left"))]),
        ("en-IN", [("12,34,567.8", "1234567.8"), ("1,234,567", "1234567"), ("1,23", PLACES)]),
        ("hi-IN", [("१२,३४५", "12345"), ("123,45,678", PLACES), ("1,23,456,789", PLACES)]),
        ("ar-EG", [("\u061c-١٬٢٣٤٫٥", "-1234.5"), ("1,234.5", "1234.5")]),
        ("ja-JP", [("－１，２３４．５", "-1234.5")]),
        ("en-DE", [("1,234", "1.234"), ("1.234", "1234"), ("1.5", PLACES)]),
        ("es-419", [("1,234.5", "1234.5")]),
        ("sr-Latn-RS", [("1.234,5", "1234.5")]),
    ],
)
def test_numbers(lariat, locale, cases):
    check(lariat, number_recipe(locale), cases)


@pytest.mark.parametrize(("locale", "marks"), [("en-US", ",."), ("pt-BR", ".,"), ("sv-SE", " ,")])
def test_every_digit_of_a_number_is_kept(lariat, locale, marks):
    draw = random.Random(6).randrange
    numbers = [Decimal(f"{draw(-(10**n), 10**n)}E-{draw(5)}") for n in [*range(1, 45)] * 10]
    texts = [f"{number:,f}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert outcomes(lariat, number_recipe(locale), texts) == [f"{each:f}" for each in numbers]


@pytest.mark.parametrize(
    "locale", ["xx-XX", "de-SW", "en-UK", "german", "de-DE-x-y", "de-DE ", "", "root", "und"]
)
def test_an_unknown_locale_is_refused(lariat, locale):
    recipe = lariat.write("r.recipe", number_recipe(locale))
    assert "there is no locale" in lariat("compile", recipe, status=1).err


# ---- hmac ----

HMAC = "hmac :v 'SHA-256' 'salt'"


def digest(key, message=b"ada", algorithm="sha256"):
    return hmac.new(key, message, algorithm).hexdigest()


@pytest.mark.parametrize(
    ("name", "algorithm"), [("MD5", "md5"), ("SHA-1", "sha1"), ("SHA-512", "sha512")]
)
def test_hmac_agrees_with_python(lariat, name, algorithm):
    key = b"k" * 200
    lariat.write("key", key)
    values = ["", "größe", 4111111111111111, *map(str, range(300))]
    recipe = f"hmac :v '{name}' 'salt'\nhmac :w 'SHA-256' 'other'"
    records = [{"v": value, "w": "ada"} for value in [None, *values]] + [{"v": 1.5}, {}]
    bindings = "--resource", "salt=key", "--resource", f"other={lariat.write('other', 'o')}"
    rows, errors = lariat.apply(recipe, records, *bindings)
    wanted = [None, *(digest(key, str(value).encode(), algorithm) for value in values)]
    assert rows == [{"v": each, "w": digest(b"o")} for each in wanted]
    assert len(errors) == 2


@pytest.mark.parametrize(
    ("saved", "key"),
    [
        (b"pepper\n", b"pepper"),
        (b"\xef\xbb\xbfpepper\r\n", b"pepper"),
        (b" two\nlines \n\n", b" two\nlines "),
        (b"\x00random\n", b"\x00random\n"),
        (b"\xffrandom\n", b"\xffrandom\n"),
    ],
)
def test_only_a_text_loses_its_line_end(lariat, saved, key):
    binding = f"salt={lariat.write('key', saved)}"
    assert lariat.apply(HMAC, [{"v": "ada"}], "--resource", binding) == ([{"v": digest(key)}], [])


def test_a_key_must_be_there_and_is_never_shown(lariat):
    recipe = lariat.write("r.recipe", HMAC)
    assert "--resource salt=FILE" in lariat("run", recipe, status=1).err
    assert "nowhere" in lariat("run", recipe, "--resource", "salt=nowhere", status=1).err
    for empty in "", "\n":
        lariat.write("key", empty)
        assert "key is empty" in lariat("run", recipe, "--resource", "salt=key", status=1).err
    lariat.write("key", "pepper")
    lariat("compile", recipe, "--resource", "salt=key", "-o", "r.lbc")
    assert b"pepper" not in (lariat.folder / "r.lbc").read_bytes()
    assert "pepper" not in lariat("explain", recipe, "--resource", "salt=key").out
    done = lariat("run", "r.lbc", "--resource", "salt=key", stdin='{"v":"ada"}')
    assert json.loads(done.out) == {"v": digest(b"pepper")}


def test_each_worker_has_the_key(lariat):
    lariat.write("in.csv", "v\n" + "ada\n" * 200_000)
    binding = f"salt={lariat.write('key', 'pepper')}"
    recipe = lariat.write("r.recipe", HMAC + "\ndeduplicate")
    done = lariat("run", recipe, "in.csv", "--resource", binding, "--workers", "4")
    assert json.loads(done.out) == {"v": digest(b"pepper")}


def test_a_test_and_the_server_can_give_the_key(lariat, server):
    key, row = lariat.write("key", "pepper"), json.dumps({"v": digest(b"pepper")})
    lariat.write("r.recipe", HMAC)
    lariat.write("r.test", f'resource: salt=key\ntest: t\nin: {{"v":"ada"}}\nout: {row}\n')
    lariat("test", "r.test")
    server.start("--resource", f"salt={key}").upload(HMAC)
    assert server.rows(b'{"v":"ada"}') == [json.loads(row)]


# ---- mask-keep-last ----


def test_masking_all_but_the_end(lariat):
    cases = [
        ("4111 1111-1111 1234", "xxxx xxxx-xxxx 1234"),
        ("Пример Образцов.", "xxxxxx xxxxзцов."),
        ("見本名前٠١٢𝒳", "xxxx٠١٢𝒳"),
        ("Jose\u0301 Mari\u0301a 🙂", "xxxx xari\u0301a 🙂"),
        (4111111111111234, "xxxxxxxxxxxx1234"),
        ("123", "123"),
        ("", ""),
        (None, None),
        (4.5, Rejected("exact number")),
    ]
    check(lariat, "mask-keep-last :v 4", cases)
    check(lariat, "mask-keep-last :v 0", [("a-1", "x-x")])
    recipe = lariat.write("r.recipe", "mask-keep-last :v -1")
    assert "negative" in lariat("compile", recipe, status=1).err
