"""The two protocols, Ollama's and OpenAI's, over one bounded HTTP exchange."""

import os
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import jmespath
import orjson

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.threads import in_background
from cascade_cli.learn.model.settings import KEY_VARIABLE, OLLAMA_CONTEXT, OPENAI_CONTEXT, ModelSettings

if TYPE_CHECKING:
    import httpx

Schema = dict[str, Any]
Messages = list[dict[str, str]]

ANSWER_TOKENS = 300
DISCOVERY_SECONDS = 5.0
MAX_REPLY_BYTES = 4 << 20

# Servers each have their own switch for thinking, and may refuse the other: vLLM 0.15 takes only the
# template's, and hosted servers only the effort. A hosted model that always thinks refuses a temperature too,
# and counts its thoughts against the limit.
_NO_EFFORT = {"reasoning_effort": "none"}
_LOCAL = {"temperature": 0, "max_tokens": ANSWER_TOKENS, "chat_template_kwargs": {"enable_thinking": False}}
_HOSTED = {"temperature": 0, "max_completion_tokens": ANSWER_TOKENS}
_DIALECTS: tuple[dict[str, Any], ...] = (
    _LOCAL | _NO_EFFORT,
    _LOCAL,
    _HOSTED | _NO_EFFORT,
    _HOSTED,
    {"max_completion_tokens": 16 * ANSWER_TOKENS},
)

_PROXY_ADVICE = "Correct https_proxy or all_proxy, or list the server in no_proxy."
_NO_SUCH_ROUTE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_REFUSED_FIELDS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
_OVERFLOW = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model\b.*\b(not found|does not exist)", re.IGNORECASE)


class ModelUnavailable(CascadeError):
    """No server, a failing one, no such model or no key: nothing can be asked until the user acts."""


class NoAnswer(Exception):
    """The server hung or broke off, or the budget is spent: asking again will not help."""


class BadAnswer(Exception):
    """One answer is of no use. The message says why, to the model and to the user."""


class PromptTooLong(BadAnswer):
    """The prompt overflows the context, so a shorter one may do."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    cut_off: bool
    prompt_tokens: int
    answer_tokens: int


class Server(ABC):
    """What the protocols share. Discovery is lenient, since look-alike servers offer few of the routes."""

    models_route: str
    model_names: str
    chat_route: str
    reply_paths: str
    """JMESPath to a reply's text, its reason for ending, and its tokens in and out."""
    default_context: int
    how_to_start: str
    how_to_install: str

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.url = settings.address()
        self.context = settings.num_ctx or self.default_context
        self._discovery_seconds = min(DISCOVERY_SECONDS, max(settings.timeout, 1.0))
        self._installed: list[str] = []
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelUnavailable(f"{KEY_VARIABLE} holds characters that no key has. Copy it again.")

    def discover(self) -> None:
        """Raise `ModelUnavailable` unless something answers."""
        try:
            listing = self._exchange(self.models_route, None, self._discovery_seconds)[1]
        except NoAnswer:
            raise self._absent() from None
        self._installed = [str(name) for name in jmespath.search(self.model_names, listing) or []]

    def chat(self, messages: Messages, schema: Schema) -> Completion:
        question = {"model": self.settings.name, "messages": messages, "stream": False}
        status, reply = self._send(question, schema)
        if status != HTTPStatus.OK:
            raise self._failure(status, reply)
        text, ending, *counts = jmespath.search(self.reply_paths, reply or {}) or [None] * 4
        tokens_in, tokens_out = (count if isinstance(count, int) else 0 for count in counts)
        return Completion(text if isinstance(text, str) else "", ending == "length", tokens_in, tokens_out)

    @abstractmethod
    def _send(self, question: dict[str, Any], schema: Schema) -> tuple[int, Any]:
        """Ask for an answer that is structured, repeatable and bounded, with no thinking before it."""

    def _exchange(self, route: str, body: dict[str, Any] | None, seconds: float) -> tuple[int, Any]:
        """Return a reply's status and JSON, if any, within `seconds`.

        httpx limits each wait alone and a SOCKS handshake not at all, so it runs in a thread that can be left.
        """
        late = f"{self.url} gave no answer in {seconds:g} s. If the model is slow, raise --llm-timeout."
        with self._client() as client:
            try:
                return in_background(lambda: self._receive(client, route, body, seconds)).result(seconds)
            except TimeoutError:
                raise NoAnswer(late) from None

    def _receive(
        self, client: "httpx.Client", route: str, body: dict[str, Any] | None, seconds: float
    ) -> tuple[int, Any]:
        import httpx
        from socksio import SOCKSError

        headers = {"Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        received = bytearray()
        try:
            method = "POST" if body else "GET"
            with client.stream(
                method, self.url + route, json=body, headers=headers, timeout=seconds
            ) as response:
                for chunk in response.iter_raw():
                    received += chunk
                    if len(received) > MAX_REPLY_BYTES:
                        raise NoAnswer(f"{self.url} sent a reply of over {MAX_REPLY_BYTES >> 20} MB.")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL):
            raise self._absent() from None
        except (httpx.ProxyError, SOCKSError):
            raise ModelUnavailable(f"The proxy did not let us reach {self.url}. {_PROXY_ADVICE}") from None
        except httpx.TimeoutException:
            raise TimeoutError from None
        except httpx.HTTPError as error:
            raise NoAnswer(f"{self.url} broke off its reply ({type(error).__name__}).") from None
        with suppress(orjson.JSONDecodeError):
            return response.status_code, orjson.loads(received)
        return response.status_code, None

    def _client(self) -> "httpx.Client":
        """A proxy is for hosted servers, not a local one, and plain HTTP need load no authorities."""
        import ssl

        import httpx

        if not self.url.startswith("https:"):
            return httpx.Client(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        try:
            return httpx.Client()
        except (ValueError, httpx.InvalidURL):
            raise ModelUnavailable(f"{self.url} needs an HTTP or SOCKS5 proxy. {_PROXY_ADVICE}") from None

    def _failure(self, status: int, reply: Any) -> Exception:
        said = _error_in(reply)
        said = (said.replace(self._key, "***") if self._key else said)[:200]
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return ModelUnavailable(
                f"{self.url} refused the request ({status}). Set {KEY_VARIABLE} to its key."
            )
        if _OVERFLOW.search(said):
            return PromptTooLong("the prompt overflows the model's context; raise --num-ctx")
        if status in _NO_SUCH_ROUTE or _NO_SUCH_MODEL.search(said):
            return self._missing() if said else self._not_a_server()
        return ModelUnavailable(
            f"The model server at {self.url} failed with HTTP {status}{f' ({said})' if said else ''}. "
            "See its log, and try again."
        )

    def _absent(self) -> ModelUnavailable:
        return ModelUnavailable(f"No model server answers at {self.url}. {self._advice(self.how_to_start)}")

    def _missing(self) -> ModelUnavailable:
        offer = f" It has {', '.join(self._installed[:8])}." if self._installed else ""
        advice = self._advice(self.how_to_install)
        return ModelUnavailable(f"{self.url} has no model {self.settings.name}.{offer} {advice}")

    def _not_a_server(self) -> ModelUnavailable:
        return ModelUnavailable(
            f"{self.url} has no {self.chat_route}. Give --llm-url the address of Ollama, "
            "or that of an OpenAI-compatible server with its final /v1."
        )

    def _advice(self, template: str) -> str:
        return template.format(model=self.settings.name)


class Ollama(Server):
    models_route = "/api/tags"
    model_names = "models[].name"
    chat_route = "/api/chat"
    reply_paths = "[message.content, done_reason, prompt_eval_count, eval_count]"
    default_context = OLLAMA_CONTEXT
    how_to_start = "Start Ollama with `ollama serve`, and get the model with `ollama pull {model}`."
    how_to_install = "Run `ollama pull {model}`, or name another with --model."

    def discover(self) -> None:
        """Also ask after the model, since Ollama lowers `num_ctx` to the model's limit without a word."""
        super().discover()
        with suppress(NoAnswer):
            shown = self._exchange("/api/show", {"model": self.settings.name}, self._discovery_seconds)[1]
            if _NO_SUCH_MODEL.search(_error_in(shown)):
                raise self._missing()
            match shown:
                case {"model_info": {"general.architecture": str(family)} as info}:
                    limit = info.get(f"{family}.context_length")
                    self.context = min(self.context, limit) if isinstance(limit, int) else self.context

    def _send(self, question: dict[str, Any], schema: Schema) -> tuple[int, Any]:
        # Without `truncate` and `shift`, Ollama drops the start of a long prompt and still answers 200.
        options = {"temperature": 0, "num_ctx": self.context, "num_predict": ANSWER_TOKENS}
        controls = {"format": schema, "think": False, "truncate": False, "shift": False, "options": options}
        return self._exchange(self.chat_route, question | controls, self.settings.timeout)


class OpenAICompatible(Server):
    models_route = "/models"
    model_names = "data[].id"
    chat_route = "/chat/completions"
    reply_paths = (
        "[choices[0].message.content, choices[0].finish_reason, usage.prompt_tokens, usage.completion_tokens]"
    )
    default_context = OPENAI_CONTEXT
    how_to_start = "Start it, or correct --llm-url."
    how_to_install = "Name one with --model."
    _dialect = 0

    def _send(self, question: dict[str, Any], schema: Schema) -> tuple[int, Any]:
        """In the first dialect that the server takes, which later questions start from."""
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        for number in range(self._dialect, len(_DIALECTS)):
            body = question | {"response_format": shape} | _DIALECTS[number]
            status, reply = self._exchange(self.chat_route, body, self.settings.timeout)
            if status == HTTPStatus.OK:
                self._dialect = number
            if status not in _REFUSED_FIELDS or _OVERFLOW.search(_error_in(reply)):
                break
        return status, reply


def server_for(settings: ModelSettings) -> Server:
    return (OpenAICompatible if settings.address().endswith("/v1") else Ollama)(settings)


def _error_in(reply: Any) -> str:
    """The message of an error, in any of the shapes that Ollama, OpenAI and vLLM give it."""
    return str(jmespath.search("error.message || error || message", reply) or "")
