"""Encoded values, wrapped in script tags as each framework wraps them."""

import json
from pathlib import Path

from cascade_cli.core.embedded.state import state_claims
from cascade_cli.core.maps.queries import path_query
from cascade_cli.core.record import plain
from tests.core.invented import URL, page_of, product_page
from tests.files import json_lines

ENCODED = json_lines(Path(__file__).with_name("encoded.jsonl"))
"""Written by `encode.mjs`."""


def quoted(value):
    return json.dumps(value).replace("<", "\\u003c")


def script(source):
    return f"<script>{source}</script>"


def json_script(name, value):
    text = value if isinstance(value, str) else quoted(value)
    return f'<script id="{name}" type="application/json">{text}</script>'


def state(value):
    return script(f"window.__INITIAL_STATE__ = {quoted(value)};")


def pieces(text, size=97):
    """Servers flush where their buffer is full, which is anywhere in a row."""
    return [text[start : start + size] for start in range(0, len(text), size)]


def flight(stream):
    pushes = (script(f"self.__next_f.push({quoted([1, piece])})") for piece in pieces(stream))
    return script("(self.__next_f=self.__next_f||[]).push([0]);self.__next_f.push([2,null])") + "".join(
        pushes
    )


def streamed(stream, name="__reactRouterContext"):
    start = f'window.{name} = {{"basename":"/"}};window.{name}.stream = new ReadableStream({{start(c){{}}}})'
    calls = (f"window.{name}.streamController.enqueue({quoted(piece)});" for piece in pieces(stream))
    return "".join(map(script, [start, *calls, f"window.{name}.streamController.close();"]))


def sveltekit(literal):
    return script(
        '{ __sveltekit_1x9k2 = { base: "" }; const element = document.currentScript.parentElement;'
        'Promise.all([import("./start.js"), import("./app.js")]).then(([kit, app]) => { kit.start(app, element, {'
        f'node_ids: [0, 4], data: [null,{{type:"data",data:{literal},uses:{{}}}}], form: null }}); }}); }}'
    )


CARRIERS = {
    "devalue": ("__NUXT_DATA__", lambda text: json_script("__NUXT_DATA__", text)),
    "nuxt2": ("__NUXT__", lambda text: script(f"window.__NUXT__={text};")),
    "uneval": ("sveltekit", sveltekit),
    "turbo2": ("__remixContext", lambda text: streamed(text, "__remixContext")),
    "turbo3": ("__reactRouterContext", streamed),
    "flight": ("__next_f", flight),
}


def read(html, name, path="@"):
    """What a map's locator would give."""
    return path_query(path).search(page_of(product_page("", below=html)).embedded.blob(name).data)


def claims_in(html, *, url=URL, shown="", page=None):
    """The best embedded claim to each field."""
    page = page_of(page or product_page(shown, below=html), url)
    markup, view = page.embedded.markup.claims, page.view
    witnessed = {claim.value for claim in markup if claim.field == "price"} | {tag.value for tag in view.tags}
    return {
        claim.field: claim
        for claim in reversed([*markup, *state_claims(page.embedded.hydration, lambda: witnessed)])
    }


def values_in(html, **options):
    return {field: plain(claim.value) for field, claim in claims_in(html, **options).items()}
