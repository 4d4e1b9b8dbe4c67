"""The rows that each job must give, worked out in plain Python."""

import csv
import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

Row = Mapping[str, object]

# These read and write CSV with a header. The others read lines and write JSON Lines.
TABLES = ("people", "wide")
COPIED = """id text source in_reply_to_status_id in_reply_to_user_id in_reply_to_screen_name
quote_count reply_count retweet_count favorite_count lang timestamp_ms""".split()


def tweets(lines: Iterable[str]) -> Iterator[Row]:
    for line in lines:
        tweet = json.loads(json.loads(line)["payload"])
        when = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
        yield {
            "created_at": f"{when:%Y-%m-%dT%H:%M:%SZ}",
            **{key: tweet[key] for key in COPIED},
            **{f"user_{key}": tweet["user"][key] for key in ("id", "name", "screen_name")},
            "possibly_sensitive": tweet.get("possibly_sensitive", False),
        }


def orders(lines: Iterable[str]) -> Iterator[Row]:
    for number, placed, name, email, country, quantity, price, status, _ in csv.reader(lines):
        total = int(quantity) * float(price)
        if status != "cancelled" and int(quantity):
            yield {
                "id": int(number),
                "placed": placed.replace(" ", "T") + "Z",
                "name": name.strip(),
                "email": email.lower(),
                "country": (country or "zz").upper(),
                "quantity": int(quantity),
                "price": float(price),
                "total": total,
                "tier": "large" if total > 1000 else "small",
            }


def logs(lines: Iterable[str]) -> Iterator[Row]:
    for line in lines:
        start, request, numbers, _, _, agent, _ = line.split('"')
        (method, path, _), (status, size) = request.split(), map(int, numbers.split())
        when = datetime.strptime(start.split("[")[1][:-2], "%d/%b/%Y:%H:%M:%S %z")
        if "bot" not in agent:
            yield {
                "address": start.split()[0],
                "time": f"{when:%Y-%m-%dT%H:%M:%SZ}",
                "method": method,
                "path": path.split("?")[0],
                "status": status,
                "size": size,
                "failed": status >= 400,
            }


def events(lines: Iterable[str]) -> Iterator[Row]:
    for event in map(json.loads, lines):
        for commit in event["payload"].get("commits", []):
            yield {
                "id": event["id"],
                "actor_login": event["actor"]["login"],
                "repo_name": event["repo"]["name"],
                "sha": commit["sha"],
                "author_name": commit["author"]["name"],
                "message": commit["message"],
            }


def people(lines: Iterable[str]) -> Iterator[Row]:
    for row in csv.DictReader(lines):
        email, born = row["email"].lower(), row["born"]
        yield {
            "id": row["id"],
            "email": hashlib.sha256(email.encode()).hexdigest(),
            "phone": re.sub(r"\D", "", row["phone"]),
            "card": "x" * 12 + row["card"][12:],
            "born": f"{born[6:]}-{born[:2]}",
            "city": row["city"],
            "domain": email.split("@")[1],
        }


def wide(lines: Iterable[str]) -> Iterator[Row]:
    for row in csv.DictReader(lines):
        if row["c63"] == "yes":
            yield {name: row[name] for name in ("c0", "c17", "c42", "c63", "c117")} | {
                "c80": str(int(row["c80"]) + 1)
            }


ANSWERS = {job.__name__: job for job in (tweets, orders, logs, events, people, wide)}


def is_right(job: str, source: Path, output: Path) -> bool:
    with open(source, encoding="utf-8") as lines, open(output, encoding="utf-8") as got:
        rows = csv.DictReader(got) if job in TABLES else map(json.loads, got)
        return all(a == b for a, b in itertools.zip_longest(ANSWERS[job](lines), rows))
