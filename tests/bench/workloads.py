"""Invented inputs for the examples' recipes: workloads.py posts|sales COUNT."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

EPOCH = datetime(2024, 3, 5, 9, 0, tzinfo=UTC)
WORDS = (
    'tide ferry harbour fog late again "finally" größe 港 🌊 at the north pier and/or 7:40'.split()
)
SETTINGS = [
    f"{part}_{trait}"
    for part in ("header", "sidebar", "link", "card", "badge", "menu")
    for trait in ("colour", "image_url", "is_shown", "size", "font")
]


def sentence(chance: random.Random, longest: int) -> str:
    return " ".join(chance.choices(WORDS, k=chance.randint(3, longest)))


def setting(chance: random.Random, name: str) -> object:
    if name.endswith("url"):
        return (
            f"https://img.example/{chance.getrandbits(160):x}.png"
            if chance.random() < 0.8
            else None
        )
    return chance.random() < 0.5 if name.endswith("shown") else f"{chance.getrandbits(24):06x}"


def post(chance: random.Random, serial: int) -> dict[str, object]:
    account = chance.randrange(1, 10**9)
    fields: dict[str, object] = {
        "id": 7_100_000_000_000_000_000 + serial,
        "posted": f"{EPOCH + timedelta(seconds=serial * 13):%a %b %d %H:%M:%S +0000 %Y}",
        "text": sentence(chance, 14),
        "author": {
            "id": account,
            "handle": f"account{account % 10_000}",
            "about": sentence(chance, 40),
            **{name: setting(chance, name) for name in SETTINGS},
        },
        "reply_to": serial - 1 if chance.random() < 0.3 else None,
        "tags": [
            {"tag": word, "at": [4, 9]} for word in chance.sample(WORDS, chance.randint(0, 4))
        ],
        "likes": chance.randrange(500),
    }
    if chance.random() < 0.4:
        fields["sensitive"] = chance.random() < 0.2
    return fields


def enveloped(fields: dict[str, object], serial: int) -> str:
    compact = (",", ":")
    envelope = {"topic": "posts", "offset": serial, "data": json.dumps(fields, separators=compact)}
    return json.dumps(envelope, separators=compact)


def posts(chance: random.Random, serial: int) -> str:
    return enveloped(post(chance, serial), serial)


def shuffled_posts(chance: random.Random, serial: int) -> str:
    """Every post has its keys in another order, and so a shape of its own."""

    def shuffled(value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {key: shuffled(value[key]) for key in chance.sample(list(value), len(value))}

    fields = shuffled(post(chance, serial))
    assert isinstance(fields, dict)
    return enveloped(fields, serial)


def sales(chance: random.Random, serial: int) -> str:
    item = chance.choice(["rope", " lantern ", '"map, folded"', "compass", "Ölzeug"])
    sold = f"{EPOCH + timedelta(seconds=serial * 97):%d/%m/%Y %H:%M}"
    shop = chance.choice(["north", "quay", ""])
    return (
        f"{serial},{sold},{shop},{item},{chance.randint(0, 6)},{chance.randrange(50, 9000) / 100}"
    )


WORKLOADS: dict[str, Callable[[random.Random, int], str]] = {
    "posts": posts,
    "shuffled-posts": shuffled_posts,
    "sales": sales,
}


def lines(name: str, count: int) -> Iterator[str]:
    chance = random.Random(1)
    if name == "sales":
        yield "id,sold,shop,item,count,price\n"
    for serial in range(1, count + 1):
        yield WORKLOADS[name](chance, serial) + "\n"


if __name__ == "__main__":
    sys.stdout.writelines(lines(sys.argv[1], int(sys.argv[2])))
