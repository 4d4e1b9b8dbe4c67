"""Running a recipe on a list of values, each of which gives a value or is rejected."""


class Rejected(str):
    """Stands for a rejection whose message has these words."""


def outcomes(lariat, recipe, values, column="v"):
    """What becomes of each value of `v`: that column's value, or the rejection's message."""
    rows, errors = lariat.apply(recipe, [{"n": n, "v": value} for n, value in enumerate(values)])
    found = {row["n"]: row[column] for row in rows}
    found |= {error["record"] - 1: Rejected(error["message"]) for error in errors}
    return [found[n] for n in range(len(values))]


def check(lariat, recipe, cases, column="v"):
    got = outcomes(lariat, recipe, [value for value, _ in cases], column)
    for (value, wanted), outcome in zip(cases, got, strict=True):
        assert type(outcome) is type(wanted), (value, outcome)
        assert wanted in outcome if isinstance(wanted, Rejected) else outcome == wanted, value
