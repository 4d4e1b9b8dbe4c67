"""Clients that are idle, slow or too many."""

import contextlib
import resource
import socket

import pytest
from queues import eventually
from servers import lines, post

RUN = "/v1/programs/p/run"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
OPENINGS = {
    "silent": b"",
    "half a head": HEALTH,
    "idle after a request": HEALTH + b"\r\n",
    "half a body": post(RUN, "{", length=1000),
    "half a refused body": post("/absent", "{", length=1000),
    "a health check with half a body": HEALTH + b"Content-Length: 9\r\n\r\n",
    "not HTTP": b"\x16\x03\x01",
}


def is_served(server):
    return server("POST", RUN, "{}", None).status == 200


def send_as_only_client(server, recipe, request):
    """The upload uses the same connection, since a closed one keeps its place for a moment."""
    connection = server.start("--max-connections", 1).connect()
    server.ask(connection, "PUT", "/v1/programs/p", recipe, status=201)
    connection.sock.sendall(request)
    return connection.sock


@pytest.mark.parametrize("opening", OPENINGS)
def test_more_connections_than_descriptors_keep_nobody_out(server, lariat, opening):
    server.start(limits={resource.RLIMIT_NOFILE: 128}).upload("trim :a")
    lariat.write("data/in.jsonl", lines(1))
    with contextlib.ExitStack() as held:
        for _ in range(200):
            held.enter_context(server.send(OPENINGS[opening]))
        for path in ("/healthz", "/readyz"):
            server("GET", path)
        eventually(lambda: is_served(server))
        # The server may still be working through the held connections, and be full for a moment.
        files = {"input": "in.jsonl", "output": "out.jsonl"}
        eventually(lambda: server.define(status=None, **files).status == 201)
        assert server.await_state("finished")["restarts"] == 0


def test_an_idle_connection_keeps_its_place_only_for_a_while(server):
    server.start("--max-connections", 1)
    held = server.connect()

    def is_refused_beside_it():
        held.close()
        held.request("GET", "/healthz")
        held.getresponse().read()
        return server("GET", "/metrics", status=None).status == 429

    eventually(is_refused_beside_it)
    server("GET", "/healthz")
    eventually(lambda: server("GET", "/metrics", status=None).status == 200)
    held.close()


def test_a_reply_that_is_not_read_gives_way(server):
    request = post(RUN, {"p": "x" * 4000, "s": "," * 9999 + "a"})
    with send_as_only_client(server, "split-to-rows :s ','", request) as client:
        assert client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
        server("GET", "/healthz")
        eventually(lambda: is_served(server))


def test_a_slow_body_gives_way_and_is_told_why(server):
    request = post(RUN, "", length=9).replace(b"Host", b"Expect: 100-continue\r\nHost")
    with send_as_only_client(server, "trim :a", request) as client, client.makefile("rb") as reply:
        assert b" 100 " in reply.readline()
        eventually(lambda: is_served(server))
        assert b"--max-connections" in reply.read()


def test_a_request_at_work_keeps_its_place(server):
    recipe = "set-column :v exp:{while (true) { } }"
    with send_as_only_client(server, recipe, post(RUN, "{}\n" * 20_000)):
        ticks = server.cpu_ticks()
        eventually(lambda: server.cpu_ticks() > ticks + 120)
        refusal = server("GET", "/v1/programs", status=429)
        assert "--max-connections" in refusal.message
        assert refusal.headers["Retry-After"] == "1"
        server("GET", "/healthz")
    eventually(lambda: server("GET", "/v1/programs", status=None).status == 200)


def test_a_silent_connection_is_closed(server):
    with server.start("--max-idle", 1).send(b"") as client:
        assert client.recv(1) == b""


def test_a_head_may_come_in_pieces(server):
    with server.start().send(b"\r\n\r\n") as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in (HEALTH[:2], HEALTH[2:], b"\r", b"\n"):
            server("GET", "/healthz")
            client.sendall(piece)
        assert client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
