"""Drives the mock cluster of tests/fakes/kafka_cluster.c, which `make check` builds."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

PRODUCE, FETCH, OFFSET_COMMIT, JOIN_GROUP = 0, 1, 8, 11
UNKNOWN_TOPIC, NOT_LEADER, TIMED_OUT, TOO_LARGE, NOT_COORDINATOR = 3, 6, 7, 10, 16
NOT_ENOUGH_REPLICAS, TOPIC_DENIED, GROUP_DENIED, CUT_CONNECTION = 19, 29, 30, -195

# The mock answers a fetch only when its wait is over. It takes 3 s to form a group, which a session
# must outlast, and a session less a second to rebalance one.
BRISK = (
    "fetch.wait.max.ms=20&fetch.error.backoff.ms=20&reconnect.backoff.max.ms=200"
    "&session.timeout.ms=3200&heartbeat.interval.ms=100&max.poll.interval.ms=3200"
)


def numbered(count, **more):
    return "".join(json.dumps({"id": i} | more) + "\n" for i in range(count))


def ids(rows):
    return sorted(row["id"] for row in rows)


class Cluster:
    def __init__(self, process):
        self.process = process
        self.brokers = process.stdout.readline().strip()

    def sink(self, topic, query=""):
        return f"kafka://{self.brokers}/{topic}?reconnect.backoff.max.ms=200{query}"

    def source(self, topic, query=""):
        return f"kafka://{self.brokers}/{topic}?group=g&{BRISK}{query}"

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        lines = []
        while (line := self.process.stdout.readline()).startswith("> "):
            lines.append(line[2:-1])
        return int(line), lines

    def do(self, *words):
        status, lines = self.ask(*words)
        assert status == 0
        return lines

    def rows(self, topic):
        return [json.loads(line) for line in self.do("dump", topic)]

    def committed(self, topic):
        time.sleep(0.1)  # each answer takes a new client, and tests ask in a loop
        return self.ask("committed", topic, "g")[0]


@contextlib.contextmanager
def mock_cluster(lariat):
    program = Path(lariat.path).with_name("kafka-cluster")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program], **pipes) as process:
        try:
            yield Cluster(process)
        finally:
            process.kill()
