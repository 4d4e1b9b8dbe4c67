"""The dq:, escape: and geo: functions, where the recorded cases say nothing."""

import json

import pytest


def results(lariat, expression, texts):
    rows, errors = lariat.apply(f"set-column :r exp:{{{expression}}}", [{"s": s} for s in texts])
    assert errors == []
    return [row["r"] for row in rows]


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ("isIP(s)", ["::", "198.51.100.0"], ["198.51.100.7\0", "1" * 99]),
        ("isIPv6(s)", ["2001:db8:0:0:0:0:0:1"], ["2001:db8::1::2", "12345::"]),
        ("isDomainTld(s)", ["arpa", "xn--p1ai", "рф"], ["onion", "..com", ""]),
        ("isCountryTld(s)", ["uk", "za", "рф"], ["com", "zz"]),
        ("isDomainName(s)", ["example.org.", "bücher.example.org"], ["a" * 64 + ".org", ".org"]),
        (
            "isEmail(s)",
            ['"a b"@example.org', "a@[198.51.100.7]"],
            ["a" * 65 + "@example.org", "@example.org", "a@", "a@b@example.org"],
        ),
        (
            "isUrl(s)",
            ["ftp://u:p@example.org/a/../b/", "http://[2001:db8::1]:65535?a//b"],
            ["http://example.org:65536", "http://example.org/a/../..", "http://", "http://[::1"],
        ),
        ("isISBN(s)", ["1-000-00000-1"], ["1-000000001", "978-0-000000-2", "9770000000003"]),
        ("isCreditCard(s)", [" 4000000000000002 "], ["0" * 16, "4" * 40]),
        ("isNumber(s)", ["1 234,5 E-3", "1,5"], ["1,234,5", "1e", "--1"]),
        ("isDate(s)", ["2/29/24", " 12/31/2023 "], ["2/29/23", "13/1/23", "1/1/23 x"]),
        ("isDate(s, 'EEE yyyy-MM-dd')", ["Thu 2023-2-9"], ["Fri 2023-2-9"]),
    ],
)
def test_checks(lariat, check, good, bad):
    expected = [True] * len(good) + [False] * (len(bad) + 1)
    assert results(lariat, f"dq:{check}", [*good, *bad, None]) == expected


def test_inrange_keeps_the_fraction_of_a_decimal(lariat):
    expression = "dq:inrange(new('java.math.BigDecimal', s), 1, 10)"
    assert results(lariat, expression, ["10.5", "10.0", "-1.5"]) == [False, True, False]


@pytest.mark.parametrize(
    ("function", "text", "result"),
    [
        ("escapeEcmaScript", "'\"/\\\n\x7f", "\\'\\\"\\/\\\\\\n\x7f"),
        ("escapeXml10", "a\x00\x7f\x85\ufffe\t", "a&#127;\x85\t"),
        ("escapeHtml4", "ϑ'中", "&thetasym;'中"),
        ("unescapeHtml4", "&thetasym;&apos;&#x;&#1114112;", "ϑ&apos;&#x;&#1114112;"),
        ("unescapeXml", "&#55357;&#56832;&#55357;", "😀&#55357;"),
        ("unescapeCsv", '"plain"', '"plain"'),
        ("unescapeCsv", '"', '"'),
    ],
)
def test_escapes(lariat, function, text, result):
    assert results(lariat, f"escape:{function}(s)", [text]) == [result]


def test_fences(lariat):
    notched = [[0, 0], [9, 0], [9, 4], [5, 1], [0, 4], [0, 0]]
    hole = [[0.5, 0.5], [2, 0.5], [2, 2], [0.5, 2], [0.5, 0.5]]
    polygon = {"type": "Polygon", "coordinates": [notched, hole]}
    fence = json.dumps({"type": "FeatureCollection", "features": [{"geometry": polygon}]})
    points = [(1, 1), (2, 8), (3, 5), (8, 2), (None, 1)]
    records = [{"lat": lat, "lon": lon, "fence": fence} for lat, lon in points]
    records.append({"lat": 1, "lon": 1, "fence": '{"features": [{}]}'})
    open_ring = {"features": [{"geometry": {"type": "Polygon", "coordinates": [notched[:-1]]}}]}
    records.append({"lat": 1, "lon": 1, "fence": json.dumps(open_ring)})
    rows, errors = lariat.apply("set-column :r exp:{geo:InFence(lat, lon, fence)}", records)
    assert [row["r"] for row in rows] == [True, True, False, False, False]
    assert [error["record"] for error in errors] == [6, 7]
    assert "must end at the position where it starts" in errors[1]["message"]
