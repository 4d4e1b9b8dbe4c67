"""Stages and a web server for the tests of actions, conditions and macros."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from exports import stage


def action(name, plugin, /, **properties):
    return stage(name, plugin, "action", **properties)


def post_action(name, plugin, /, **properties):
    return stage(name, plugin, "postaction", **properties)


def conditional(expression, name="If"):
    return stage(name, "Conditional", "condition", expression=expression)


def file_source(name, path):
    return stage(name, "File", "batchsource", path=path, format="json")


def file_sink(name, path):
    return stage(name, "File", "batchsink", path=path, format="json")


def alone(lariat, subject, *post_actions):
    """Writes the export whose only stage is that one."""
    config = {"stages": [subject], "connections": [], "postActions": post_actions}
    return lariat.write("p.json", json.dumps({"config": config}))


def arguments(**values):
    """An argument setter's document. A pair is a type and a value."""
    listed = [
        {"name": name}
        | ({"type": value[0], "value": value[1]} if isinstance(value, tuple) else {"value": value})
        for name, value in values.items()
    ]
    return json.dumps({"arguments": listed})


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


class Web(ThreadingHTTPServer):
    """Answers a path from `pages`: with a body, a (status, location), or a list of those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {}
        self.requests = []
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path, page=None):
        if page is not None:
            self.pages[path] = page
        return f"http://{self.host}{path}"

    def paths(self):
        return [request.path for request in self.requests]

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(self)
        page = self.server.pages.get(self.path, "")
        page = page.pop(0) if isinstance(page, list) else page
        status, location = page if isinstance(page, tuple) else (200, None)
        body = page.encode() if isinstance(page, str) else b""
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer  # noqa: N815

    def log_message(self, *_):
        pass
