"""Types, money and the functions on numbers, where no recorded case says what is right."""

import decimal
import random

import pytest

REJECTED = object()


def outcome(lariat, recipe, value):
    rows, errors = lariat.apply(recipe, [{"v": value}])
    return REJECTED if errors else rows[0]["v"]


@pytest.mark.parametrize(
    ("recipe", "value", "wanted"),
    [
        ("set-type :v int", 4294967297, REJECTED),
        ("set-type :v short", 70000, REJECTED),
        ("set-type :v decimal\nset-type :v int", "4294967297", REJECTED),
        ("set-type :v int", 1e10, REJECTED),
        ("set-type :v double\nset-type :v int", "NaN", REJECTED),
        ("set-type :v int", "٤٢", 42),
        ("set-type :v bytes\nset-type :v int", "12345", REJECTED),
        ("set-type :v bytes\nset-type :v decimal", "1234", REJECTED),
        ("set-type :v decimal\nset-type :v bytes\nset-type :v decimal", "-1.25", -1.25),
        ("set-type :v float\nset-type :v bytes\nset-type :v float", "-0.1", -0.1),
        ("set-type :v string", 2e23, "2.0E23"),
        ("set-column :v exp:{[v, 2]}\nset-type :v string", 1, "[1, 2]"),
        ("set-column :v exp:{json:Parse(v)}\nset-type :v string", '"a"', '"a"'),
        ("set-column :v exp:{json:Parse(v)}\nset-type :v int", "5", REJECTED),
        ("set-column :v exp:{json:Parse(v).getAsString()}\nset-type :v int", "5", 5),
        ("create-record :v :v\nset-type :v string", 1, '{"v":1}'),
        ("set-type :v decimal 2 prop:{precision=4}\nset-type :v string", "99.995", "100.0"),
        ("set-type :v decimal 2 prop:{precision=4}", "100", REJECTED),
        ("set-type v decimal 1 HALF_UP", "0.25", 0.3),
        ("quantize :v :v 0:10='low'", 7, "low"),
        ("quantize :v :v -5:-1='n',-0.5:0=\"z\"", -0.25, "z"),
        ("parse-as-currency :v :v", "-$5", -5),
        ("parse-as-currency :v :v", "$1,2,3.5E-1 each", 12.35),
        ("parse-as-currency :v :v", "($5", REJECTED),
        ("parse-as-currency :v :v", "$", REJECTED),
        ("format-as-currency :v :v", -0.001, "($0.00)"),
        ("set-type :v double\nformat-as-currency :v :v", "NaN", REJECTED),
    ],
)
def test_directive(lariat, recipe, value, wanted):
    assert outcome(lariat, recipe, value) == wanted


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("set-type :v date", "not one of the types"),
        ("set-type :v decimal prop:{scale=3}", "must give a `precision`"),
        ("set-type :v decimal prop:{precision=0}", "from 1"),
        ("set-type :v decimal 'UP'", "needs a scale or a precision"),
        ("set-type :v decimal 2 'up'", "HALF_EVEN"),
        ("quantize :v :w 2:1='x'", "ends before it starts"),
        ("parse-as-currency :v :w 'english'", "not a locale"),
        ("parse-as-currency :v :w 'qq_QQ'", "no locale"),
    ],
)
def test_refusal(lariat, recipe, cause):
    assert cause in lariat("run", lariat.write("bad.recipe", recipe), status=1).err


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        ("en_US", "($1,234.50)"),
        ("de_CH", "SFr.-1'234.50"),
        ("de_DE", "-1.234,50 €"),
        ("en_IN", "-Rs.1,234.50"),
        ("fr_CA", "(1\u00a0234,50$)"),
        ("nl_NL", "€ 1.234,50-"),
        ("en_NZ", "-$1,234.50"),
    ],
)
def test_money_is_read_as_it_is_written(lariat, locale, text):
    recipe = f"format-as-currency :v :text '{locale}'\nparse-as-currency :text :back '{locale}'"
    rows, _ = lariat.apply(recipe, [{"v": -1234.5}])
    assert rows == [{"v": -1234.5, "text": text, "back": -1234.5}]


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("math:round(10.9B)", "11"),
        ("math:abs(-10.5B)", "10.5"),
        ("math:ceil(10.5B)", "11.0"),
        ("math:round(123456789)", "123456789"),
        ("math:round(5000000000)", "5000000000"),
        ("math:round(0.49999999999999994)", "0"),
        ("math:cbrt(27).toString()", "3.0"),
        ("math:cbrt(-0.125).toString()", "-0.5"),
        ("math:round(NaN)", REJECTED),
        ("math:abs(toInteger('-2147483648'))", REJECTED),
        ("math:floorDiv(toLong('-9223372036854775808'), -1)", REJECTED),
        ("math:max(1, NaN).toString()", "NaN"),
        ("decimal:add(1.5B, 2L)", "3.5"),
        ("decimal:add(1.5B, toFloat('0.1'))", "1.6"),
        ("decimal:add(1.5B, '2')", REJECTED),
        ("decimal:add(1.5B, v)", REJECTED),
        ("decimal:divideq(1.5B, 0.0) == null", "true"),
        ("decimal:negate(0.00B)", "0"),
        ("(10B).remainder(0.5B)", "0"),
        ("(10B).remainder(3.0B)", "1.0"),
        ("(1B).divide(3B)", REJECTED),
        ("(1B).divide(1024B)", "0.0009765625"),
        ("(1.25B).setScale(1)", REJECTED),
        ("(1.25B).setScale(1, 8)", REJECTED),
        ("arithmetic:equal(7L, 7)", "true"),
        ("arithmetic:equal(7.0, 7)", REJECTED),
        ("arithmetic:add(2147483647, 1)", REJECTED),
        ("arithmetic:lcm(2147483647, 2)", REJECTED),
        ("number:AsInteger(5000000000)", REJECTED),
        ("(3000000000).intValue()", REJECTED),
        ("number:Mantissa(5000000000.5)", "0.5"),
        ("logical:SetBit(0, [33], 1)", "4294967296"),
        ("logical:SetBit(0, [65], 1)", REJECTED),
        ("logical:BitCompress(logical:BitExpand(-2))", "-2"),
        ("1.toHexString(-1)", "ffffffff"),
        ("1.parseInt('80000000', 16)", REJECTED),
        ("bytes:fromHexString('zz')", REJECTED),
        ("format('%.2f', v)", "null"),
        ("format('%(,012.1f|%<+e|% d', -1234.55, 7)", "(0001,234.6)|-1.234550e+03| 7"),
        ("format('%.0f %.1E %.1e', -0.4, 9.96, 0.0)", "-0 1.0E+01 0.0e+00"),
        ("format('%#06x %o %5B', 255, -1, 0)", "0x00ff 37777777777  TRUE"),
        ("format('%s %s', 1)", REJECTED),
        ("format('%-d', 1)", REJECTED),
        ("format('100%')", REJECTED),
        ("format('%999999999999d', 1)", REJECTED),
        ("format('%.999999999f', 1.5)", REJECTED),
        ("format('%tH', datetime:GetDate('2024-05-06'))", REJECTED),
    ],
)
def test_expression(lariat, expression, wanted):
    recipe = f"set-column :v exp:{{{expression}}}\nset-type :v string"
    assert outcome(lariat, recipe, None) == wanted


def test_decimals_agree_with_pythons(lariat):
    chance = random.Random(1)

    def number():
        digits = "".join(chance.choices(chance.choice(["0123456789", "05", "9"]), k=60))
        sign = chance.choice("+-")
        return f"{sign}{digits[: chance.choice([1, 3, 18, 19, 40, 60])]}1e{chance.randint(-9, 3)}"

    exact, rounded = decimal.Context(prec=999), decimal.Context(prec=34)
    modes = ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN"]
    operations = {
        "a.add(b)": exact.add,
        "a.subtract(b)": exact.subtract,
        "a.multiply(b)": exact.multiply,
        "a.remainder(b).stripTrailingZeros()": lambda a, b: exact.normalize(exact.remainder(a, b)),
        "a.max(b)": exact.max,
        "a + b": rounded.add,
        "a * b": rounded.multiply,
        "a / b": rounded.divide,
    } | {
        f"a.divide(2B, 2, {code})": lambda a, _, mode=mode: exact.divide(a, 2).quantize(
            decimal.Decimal("0.01"), f"ROUND_{mode}", exact
        )
        for code, mode in enumerate(modes)
    }
    recipe = "set-type :a decimal\nset-type :b decimal\n" + "".join(
        f"set-column :r{i} exp:{{({text}).toString()}}\n" for i, text in enumerate(operations)
    )
    records = [{"a": number(), "b": number()} for _ in range(2000)]
    rows, errors = lariat.apply(recipe, records)
    assert errors == []
    for record, row in zip(records, rows, strict=True):
        for i, (text, operation) in enumerate(operations.items()):
            wanted = exact.plus(operation(*map(decimal.Decimal, record.values())))
            assert row[f"r{i}"] == str(wanted), (text, record)
