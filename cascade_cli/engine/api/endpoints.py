"""The requests that may hold a page's product, and which of their headers they really need."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.find import find_in_blobs
from cascade_cli.core.maps.reply import reply_claims
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.request import ApiRequest, Call
from cascade_cli.fetch.messages import Rendered
from cascade_cli.learn.api.fields import Trial, spots_in
from cascade_cli.learn.api.template import pruned
from cascade_cli.learn.samples import Sample

Ask = Callable[[ApiRequest], Awaitable[bytes | None]]

_BROWSERS_OWN = re.compile(r"sec-.*|accept.*|user-agent|origin|referer|cache-control|pragma|dnt")
_TELLING_KEY = re.compile(
    r"pri[cxsj]|pre[icz]|amount|value|currency|name|title|stock|avail|error", re.IGNORECASE
)
_OF_OTHERS = re.compile(r"relat|recommend|similar|^extensions", re.IGNORECASE)
_MUTATION = re.compile(r'"query":\s*"\s*mutation\b')


def holders(rendered: Rendered, witness: Sample) -> list[Call]:
    """The page's JSON requests whose reply holds its product, likeliest first. None of them changes anything."""
    scores = [(_score(call, reply, witness), call) for call, reply in rendered.exchanges]
    return [call for score, call in sorted(scores, key=lambda pair: pair[0], reverse=True) if score[0]]


def _score(call: Call, reply: bytes, witness: Sample) -> tuple[bool, bool, bool, int]:
    url = witness.page.url
    trial = Trial(Analysis(Document(url, b"", url, api=reply)), witness)
    price, name = trial.shown("price"), trial.shown("name")
    try:
        own = reply_claims(trial.reply, ApiRequest(url=call.url))
        has_price = "price" in own if price is None else bool(find_in_blobs(trial.reply, str(price)))
        has_name = "name" in own or bool(name and find_in_blobs(trial.reply, name))
    except LimitExceeded:
        return False, False, False, 0
    return has_price and not _MUTATION.search(call.body or ""), has_name, "price" in own, len(own)


async def trimmed(request: ApiRequest, reply: bytes, ask: Ask) -> ApiRequest:
    """Without each header whose absence changes no name, price, currency or stock in the reply."""
    wanted = _telling(reply)
    names = list(request.headers)
    for dropped in (names, list(filter(_BROWSERS_OWN.fullmatch, names)), *([name] for name in names)):
        kept = {name: value for name, value in request.headers.items() if name not in dropped}
        if len(kept) < len(request.headers):
            lighter = pruned(replace(request, headers=kept))
            if (answer := await ask(lighter)) and _telling(answer) == wanted:
                request = lighter
    return request


def _telling(reply: bytes) -> list[tuple[str, Any]]:
    """A reply's clock and trace id differ each time, so the whole of it cannot be compared."""
    leaves = (spot for spot in spots_in(reply) if not isinstance(spot.value, dict | list))
    own = (spot for spot in leaves if not _OF_OTHERS.search(spot.path))
    return [(spot.path, spot.value if _TELLING_KEY.search(spot.path) else None) for spot in own]
