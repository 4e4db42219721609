"""A stand-in for a model that never errs, served as Ollama on loopback. It shows the most that the loop allows.

It answers with a field's labelled value whenever the prompt shows it, and otherwise with nothing.
"""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from labels import Row


def as_shown(value: str, prompt: str) -> str | None:
    """A label as the prompt writes it, which may be in another case or with other spaces and hyphens."""
    spelled = r"[\s-]*".join(map(re.escape, re.sub(r"[\s-]", "", value)))
    found = re.search(rf"(?<!\w){spelled}(?!\w)", prompt, re.IGNORECASE)
    return found[0] if found else None


def answer(field: str, prompt: str, samples: Sequence[Row]) -> str:
    """The value on the first of the sample pages that has the field."""
    truth = next(filter(None, (row["truth"].get(field) for row in samples)), [])
    return next(filter(None, (as_shown(value, prompt) for value in truth)), "")


@contextmanager
def stand_in(samples: Sequence[Row]) -> Iterator[str]:
    """Serve the stand-in for these labelled pages, and give its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.reply({})

        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/api/chat":
                self.reply({})
                return
            prompt = asked["messages"][-1]["content"]
            values = {field: answer(field, prompt, samples) for field in asked["format"]["properties"]}
            self.reply({"message": {"content": json.dumps(values)}})

        def reply(self, data: object) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
