"""A real HTTP server on loopback that records what it was asked."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float


@dataclass
class Reply:
    """`body` is text, bytes, JSON data, or an iterator of bytes that is sent as it comes."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """`routes` is a function of `Asked`, or a dict from path to a `Reply`, a body or such a function."""

    request_queue_size = 128

    def __init__(self, routes, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.routes = routes
        self.log = []
        self.url = f"http://{address}:{self.server_port}"
        self.host = f"{address}_{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        return [asked.path for asked in self.log]

    def answer(self, asked):
        self.log.append(asked)
        found = self.routes if callable(self.routes) else self.routes.get(asked.path)
        found = found(asked) if callable(found) else found
        if found is None:
            return Reply("Not found", 404)
        return found if isinstance(found, Reply) else Reply(found)

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(Asked(self.command, self.path, self.headers, sent, time.monotonic()))
        body, headers = reply.body, {"Content-Type": "text/html"}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        whole = isinstance(body, bytes)
        headers |= {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *args):
        pass


def is_paced(log, delay):
    """Whether the requests that follow the one for robots.txt came no sooner than the delay allows.

    A busy machine notes an arrival late, which shortens the next gap. But no page is asked for before
    robots.txt is answered, so counting from there cannot fail by chance.
    """
    assert log[0].path == "/robots.txt"
    start, *times = sorted(asked.at for asked in log)
    return all(at - start >= turn * delay for turn, at in enumerate(times))


@contextmanager
def refusing_port():
    """A port that is ours and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
