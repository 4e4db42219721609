"""Which model to ask, where and when. Light to import, since every command's help needs it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address
from typing import Literal
from urllib.parse import urlsplit

from cascade_cli.core.errors import CascadeError

Mode = Literal["auto", "always", "never"]

DEFAULT_MODEL = "qwen3.5:9b"
DEFAULT_BUDGET = 50
DEFAULT_REPAIRS = 3
DEFAULT_TIMEOUT = 120.0
OLLAMA_CONTEXT = 8192
# The OpenAI protocol cannot set a context, and Ollama's own /v1 cuts a longer prompt without a word.
OPENAI_CONTEXT = 4096
KEY_VARIABLE = "CASCADE_LLM_KEY"

_OLLAMA_PORT = 11434
_ANY_ADDRESS = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """The key is not among these: it is read where it is sent, so that it is never pickled or logged."""

    mode: Mode = "auto"
    name: str = DEFAULT_MODEL
    url: str | None = None
    """None means the Ollama that `OLLAMA_HOST` names."""
    num_ctx: int | None = None
    max_repairs: int = DEFAULT_REPAIRS
    timeout: float = DEFAULT_TIMEOUT

    def address(self) -> str:
        """The server's URL, with no final slash."""
        if self.url:
            return _server_url(self.url, "--llm-url")
        return _server_url(os.environ.get("OLLAMA_HOST", ""), "OLLAMA_HOST")


def _server_url(given: str, origin: str) -> str:
    """Read an address as Ollama's own client does: only a bare host gets Ollama's port."""
    text = given.strip().strip("\"'").strip()
    bare = "://" not in text
    with suppress(ValueError):
        text = f"[{IPv6Address(text)}]"
    advice = f"{origin} is not a server's address. Write it as http://127.0.0.1:{_OLLAMA_PORT}."
    try:
        parts = urlsplit(f"http://{text}" if bare else text)
        port = parts.port or (_OLLAMA_PORT if bare else None)
    except ValueError:
        raise CascadeError(advice) from None
    if parts.scheme not in ("http", "https"):
        raise CascadeError(advice)
    if parts.username or parts.query:
        raise CascadeError(f"{origin} holds a password or a query. Put the key in {KEY_VARIABLE} instead.")
    host = _ANY_ADDRESS.get(parts.hostname) or parts.hostname or ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}{f':{port}' if port else ''}{parts.path.rstrip('/')}"
