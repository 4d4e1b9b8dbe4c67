"""`:'Unit Price'` wherever a column is written, and in the lines that lariat itself writes."""

import json
import random

import pytest


def test_quoted_columns_in_directives(lariat):
    recipe = r"""
        set-type :'Unit Price' int
        rename :"it's" :'a \'b\' "c"'; drop x,:'y, z' , :''
        fill-null-or-empty :'line\u000Abreak' not given
        set column :'C:\dir\\' :'unit price' * 2
    """
    record = {"Unit Price": "3", "it's": 1, "x": 1, "y, z": 1, "": 1, "line\nbreak": ""}
    row = {"Unit Price": 3, "a 'b' \"c\"": 1, "line\nbreak": "not given", "C:\\dir\\": 6}
    assert lariat.apply(recipe, [record]) == ([row], [])


def test_quoted_columns_in_operators(lariat):
    lariat.write("stores.csv", "Store No,Home Town\n1,Oslo\n")
    recipe = """
        deduplicate :'Sale #'
        join 'stores' :'Sold At' :'Store No'
        group-by :'Home Town' "a:Sum(:'Net, (€'), :'b: 1, 2':Max(Sale #), \
c:CountIf(*):condition(:'Net, (€' > 1)"
    """
    records = [{"Sale #": n, "Sold At": "1", "Net, (€": n} for n in (1, 2, 2)]
    rows, _ = lariat.apply(recipe, records, "--resource", "stores=stores.csv")
    assert rows == [{"Home Town": "Oslo", "a": 3, "b: 1, 2": 2, "c": 1}]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (":'a b' + :\"size\"", 3),
        ("yes ? :'a b' : :'size'", 1),
        ("none ?: :'a b'", 1),
        ("if (yes) :'a b'", 1),
        ("var x = :'a b'\n:'size' + x", 3),
        ("{'k' : :'a b'}.k + [:'size'][0]", 3),
        ("math:max(:'a b', 0)", 1),
        # In these the colon had a meaning before there were quoted columns.
        ("none ?:'a b'", "a b"),
        ("none ? :'a b'", "a b"),
        ("!yes ? 1 :'a b'", "a b"),
        ("!yes ? yes :'a b'", "a b"),
        ("yes ? none ? :'a b' : 0", "a b"),
        ("{'k':'a b'}.k", "a b"),
    ],
)
def test_quoted_columns_in_expressions(lariat, expression, value):
    recipe = f"set-column :r exp:{{{expression}}}\nkeep :r"
    assert lariat.apply(recipe, [{"a b": 1, "size": 2, "yes": True}]) == ([{"r": value}], [])


def test_a_bare_text_may_still_start_with_a_colon_and_a_quote(lariat):
    assert lariat.apply("fill-null-or-empty v :'x'", [{}]) == ([{"v": ":'x'"}], [])


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("rename 'unit price' :p", "did you mean `:'unit price'`?"),
        ("drop :'unit price", "no quote on this line closes this one"),
        ("hmac :\"a 'MD5' 'k'", "no quote on this line closes this one"),
        (r"drop :'\uD800'", "half of a character"),
        (r"group-by 'n:Sum(:\'a b\')'", "the other kind of quotes"),
    ],
)
def test_mistakes_are_explained(lariat, line, advice):
    assert advice in lariat("compile", lariat.write("r.recipe", line), status=1).err


def test_the_formatter_quotes_exactly_the_names_that_need_it(lariat):
    done = lariat("fmt", "-", stdin=r"""drop :'a',:"b c",:'it\'s',:'größe',:'',:'\u0024{x}'""")
    assert done.out == r"""drop :a,:'b c',:"it's",:größe,:'',:'\u0024{x}'""" + "\n"
    assert done.err == ""


def test_any_name_survives_formatting(lariat):
    draw = random.Random(3)
    letters = "ab '\"\\,;:#${}/*-\t\n\x00u0é\u00a0\u2019"
    names = {"".join(draw.choices(letters, k=draw.randrange(6))) for _ in range(400)}
    spelt = ["".join(f"\\u{ord(char):04x}" for char in name) for name in sorted(names)]
    recipe = "".join(f"fill-null-or-empty :'{name}' 'x'\n" for name in spelt)
    formatted = lariat("fmt", "-", stdin=recipe).out
    assert lariat.apply(formatted, [{}]) == ([dict.fromkeys(sorted(names), "x")], [])
    assert lariat("fmt", "-", stdin=formatted).out == formatted


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("set-type :unit_price int", "set-type :'unit price' int"),
        ("trim unit_price", "trim :'unit price'"),
        ('keep :total,:"unit prize"', "keep :total,:'unit price'"),
        ("trim :'totl'", "trim :total"),
        ("trim totl", "trim total"),
        ("set-column :r exp:{unit_price + 'x'}", "set-column :r exp:{:'unit price' + 'x'}"),
        ("set-column :r exp:{total?unit_price:1}", "set-column :r exp:{total? :'unit price':1}"),
        ("set-column :r exp:{:'totl'}", "set-column :r exp:{total}"),
        ("set-column :r exp:{sizes}", "set-column :r exp:{:'size'}"),
        (
            "set-column :r exp:{this.getValue('owners')}",
            r"set-column :r exp:{this.getValue('owner\'s')}",
        ),
        ("group-by 'n:Count(owners)'", r"""group-by 'n:Count(:"owner\u0027s")'"""),
    ],
)
def test_lint_suggests_lines_that_work(lariat, line, mended):
    lariat.write("in.csv", "unit price,total,size,owner's\n3,4,5,6\n")
    advice = lariat("lint", lariat.write("r.recipe", line), "--sample", "in.csv").out
    assert f"1 | {mended}\n" in advice
    lariat.write("r.recipe", mended)
    assert (
        json.loads(lariat("lint", "r.recipe", "--sample", "in.csv", "--format", "json").out) == []
    )


def test_lineage_quotes_names_that_need_it(lariat):
    recipe = lariat.write("r.recipe", "merge :'a, b' :c :'d e' '-'\nkeep :'d e'")
    assert lariat("explain", "--lineage", recipe).out.startswith("'d e' <- 'a, b', c\n")
