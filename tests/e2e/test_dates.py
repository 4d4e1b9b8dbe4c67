"""Date directives, functions and methods, where the recorded cases say nothing."""

import pytest


@pytest.mark.parametrize(
    ("zone", "text", "found"),
    [
        ("", "2021-03-05", ["2021-03-05T00:00:00Z"]),
        ("", "2021-03-05 14:07:09 CET", ["2021-03-05T13:07:09Z"]),
        ("", "2021-07-05 12:00 EST", ["2021-07-05T16:00:00Z"]),
        ("", "Fri Mar 05 14:07:09 UTC 2021", ["2021-03-05T14:07:09Z"]),
        ("", "friday, march 5th, 2021 at 12am", ["2021-03-05T00:00:00Z"]),
        ("", "05-Mar-2021 2:07:09.99 PM", ["2021-03-05T14:07:09Z"]),
        ("", "02-30-2021 10:00", ["2021-03-02T10:00:00Z"]),
        ("", "sent 5 Mar 2021, seen 3/6/2021", ["2021-03-05T00:00:00Z", "2021-03-06T00:00:00Z"]),
        ("", "no date in 12 words", []),
        ("", "", []),
        ("'+02:00'", "2021-03-05 10:00", ["2021-03-05T10:00:00+02:00"]),
        ("'PST'", "2021-07-05 10:00", ["2021-07-05T10:00:00-07:00"]),
        ("'EST'", "2021-07-05 10:00", ["2021-07-05T10:00:00-05:00"]),
        ("'GMT+2'", "2021-07-05T10:00Z", ["2021-07-05T12:00:00+02:00"]),
    ],
)
def test_parse_as_date_finds_explicit_dates(lariat, zone, text, found):
    rows, _ = lariat.apply(f"parse-as-date :t {zone}", [{"t": text}])
    assert rows == [{"t": text} | {f"t_{n}": value for n, value in enumerate(found, 1)}]


def test_parse_as_date_rejects_what_it_would_have_to_guess(lariat):
    texts = ["25/03/2021 14:07:09", "2021-03-05 25:00", "2021-03-05 10:00 IST"]
    rows, errors = lariat.apply("parse-as-date :t", [{"t": text} for text in texts])
    assert rows == []
    assert [error["record"] for error in errors] == [1, 2, 3]


def test_both_ends_of_a_range_share_a_name(lariat):
    recipe = lariat.write("range.recipe", "parse-as-date :body\ndrop :body")
    done = lariat("run", recipe, "--from", "lines", "--to", "typed", stdin="3/5/2021 to 3/9/2021\n")
    assert [cell[0] for cell in lariat.objects(done.stdout)[0]] == ["body_1", "body_1"]


def test_an_unknown_zone_is_utc_only_where_wrangler_allows_it(lariat):
    recipe = lariat.write("zone.recipe", "parse-as-date :t 'Nope'\ndrop :t")
    done = lariat("run", recipe, stdin='{"t":"2021-03-05 10:00"}')
    assert done.out == '{"t_1":"2021-03-05T10:00:00Z"}\n'
    assert "L0109" in done.err
    lariat.write("zone.recipe", "datetime-to-timestamp :t 'Nope'")
    assert "`Nope` is not a time zone" in lariat("run", recipe, status=1).err


def test_parse_timestamp_takes_an_int_and_an_unquoted_unit(lariat):
    rows, _ = lariat.apply("set-type :t int\nparse-timestamp :t seconds", [{"t": 86400}])
    assert rows == [{"t": "1970-01-02T00:00:00Z"}]


def test_diff_date_knows_now(lariat):
    rows, _ = lariat.apply("parse-timestamp :t\ndiff-date :NOW :t :age", [{"t": 0}])
    assert rows[0]["age"] > 1_700_000_000_000


PRELUDE = """
parse-as-datetime :t 'yyyy-MM-dd HH:mm'
datetime-to-timestamp :t 'Europe/Berlin'
set-column :d exp:{datetime:GetDate('2023-02-08')}
"""


def evaluate(lariat, expression):
    recipe = f"{PRELUDE}set-column :r exp:{{{expression}}}"
    rows, _ = lariat.apply(recipe, [{"t": "2021-10-30 02:30", "n": 3}])
    return rows[0]["r"] if rows else "rejected"


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("datetime:WeekdayFromDate(d)", 4),
        ("datetime:WeekdayFromDate(d, 'TUESDAY')", 2),
        ("datetime:WeekdayFromDate(d, null)", 3),
        ("datetime:DaysInMonth(d)", 28),
        ("datetime:NextWeekdayFromDate(d, 'Saturday')", "2023-02-11"),
        ("datetime:NthWeekdayFromDate(d, 'wed', -2)", "2023-01-25"),
        ("datetime:PreviousWeekdayFromDate(d, 'Someday')", "rejected"),
        ("datetime:DateOffsetByDays(d, n)", "2023-02-11"),
        ("datetime:DateTimeFromEpoch(1700000000)", "2023-11-14T22:13:20"),
        ("datetime:DateFromJulianDay(2440589)", "1970-01-02"),
        ("datetime:GetDateTime(null)", None),
        ("datetime:MicroSecondsFromTime(null)", None),
        ("datetime:MilliSecondsFromTime(null)", None),
        ("datetime:YearweekFromDate(datetime:GetDate('2023-01-01'))", 52),
        ("t.plusDays(1)", "2021-10-31T02:30:00+02:00"),
        ("t.plusHours(25)", "2021-10-31T02:30:00+01:00"),
        ("t.plusHours(25).withMinute(0)", "2021-10-31T02:00:00+01:00"),
        ("date:DAYS_BETWEEN(t.plusHours(49).minusNanos(1), t)", -1),
        ("date:MONTH_SHORT(t) + date:DAY_OF_WEEK_LONG(t)", "OctSaturday"),
        ("d.plusYears(9223372036854775807L)", "rejected"),
        ("t.minusSeconds(-9223372036854775807L - 1)", "rejected"),
        ("t.plusYears(900000000).toInstant().toEpochMilli()", "rejected"),
        ("t.toLocalTime().plusHours(9223372036854775807L)", "09:30:00"),
        ("d.withDayOfMonth(29)", "rejected"),
        ("d.isBefore(t)", "rejected"),
    ],
)
def test_functions_and_methods(lariat, expression, result):
    assert evaluate(lariat, expression) == result
