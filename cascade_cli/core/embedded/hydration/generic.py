"""State that needs no decoder of its own: JSON in a script tag or an attribute, and JavaScript variables."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from html import unescape
from typing import Any
from urllib.parse import unquote

import orjson

from cascade_cli.core.embedded.hydration.scripts import Piece, Script, Search, stable_name
from cascade_cli.core.embedded.literals import Malformed, Parser, parse_json
from cascade_cli.core.embedded.products.cursors import TOO_DEEP
from cascade_cli.core.embedded.references import bounded
from cascade_cli.core.errors import LimitExceeded

_JSON_START = re.compile(r"\s*(?:<!--|<!\[CDATA\[)?\s*(?=[\[{]|%7B)")
_MAGENTO = "x-magento-init"
_VALUE = r"""(?=\{\s*[^\s}]|\[\s*[\[{]|\[0,\s*\{|JSON\.parse\(|Object\.(?:freeze|assign)\(|"\{\\"|'\{")"""
_ASSIGNED = re.compile(
    rf"=(?<![=!<>]=)\s*(?:[\w$.]{{1,60}}\s*\|\|\s*)?(?:{_VALUE}|(?=\(function\s*\())|\.push\(\s*{_VALUE}"
)
_TARGET = re.compile(
    r"""(?:(?<![\w$.])[A-Za-z_$][\w$.]*+|\[["']([\w$.-]++)["']\]"""
    r"""|Symbol\.for\(["']([\w$.-]++)["']\)\][\s?|=]*+\[\]\)"""
    r"|(?<![\w$.])([\w$.]++)\s*+\|\|\s*+\[\]\))(?=\s*\Z)"
)
_LONGEST_TARGET = 80
_SVELTEKIT_DATA = re.compile(r"\bdata\s*[:=]\s*(?=\[)|\.resolve\(\s*(?=\{)|\.resolve\(\d+,\s*\(\w*\)\s*=>\s*")
_REMIX_DEFERRED = re.compile(r"""__remixContext\.r\((["'])[^"']*\1,\s*(["'])([^"']*)\2,\s*""")
_VIEWED_ITEM = re.compile(r"""gtag\(\s*["']event["'],\s*["']view_item["'],\s*(?=\{)""")
_HANDED_ON = re.compile(r"""\((?=JSON\.parse\(["'][\[{])""")
_ATTRIBUTE = re.compile(rb"""data-p(?:roduct[\w-]*|age|rops)=(?:"[\[{][^"]*"|'[\[{][^']*')""")
_ANGULAR_ESCAPES = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}

Decode = Callable[[], Any]


def json_scripts(search: Search) -> Iterator[Piece]:
    for script in search.take(lambda script: not _is_program(script) or script.text.startswith('{"')):
        start = _JSON_START.match(script.text)
        if start and search.name in (None, _script_name(script)) and search.wants(script.text):
            name = _script_name(script)
            yield Piece(name, "JSON", script.text, partial(_json, script.text[start.end() :]))


def sveltekit(search: Search) -> Iterator[Piece]:
    """Its start-up script is named after the build, and lists each layout's data before the page's."""
    for script in search.take(lambda script: "__sveltekit" in script.text[:200]):
        if search.name in (None, "sveltekit") and search.wants(script.text):
            for found, text, decode in _literals(script.text, _SVELTEKIT_DATA):
                yield Piece("sveltekit", "JavaScript", text, partial(_loaded, decode, bare="=>" in found[0]))


def remix_deferred(search: Search) -> Iterator[Piece]:
    """Before turbo-stream, Remix sent a loader's slow parts as calls, each with its route and its key."""
    for script in search.take(lambda script: _REMIX_DEFERRED.search(script.text, 0, 300)):
        if search.wants(script.text):
            for found, text, decode in _literals(script.text, _REMIX_DEFERRED):
                yield Piece("__remixContext.r", "JavaScript", text, partial(_under, found[3], decode))


def viewed_items(search: Search) -> Iterator[Piece]:
    """What a page tells Google Analytics of the product in view. Its script may hold variables too."""
    for script in search.scripts if search.name in (None, "gtag") else ():
        if "view_item" in script.text and search.wants(script.text):
            for _, text, decode in _literals(script.text, _VIEWED_ITEM):
                yield Piece("gtag", "JavaScript", text, decode)


def variables(search: Search) -> Iterator[Piece]:
    """`x = {...}`, `x = JSON.parse("...")`, `x.push({...})` and Nuxt 2's `x = (function(a){...}(1))`."""
    for script in search.take(
        lambda script: (search.name or "") in script.text and search.wants(script.text)
    ):
        for found, text, decode in _literals(script.text, _ASSIGNED):
            if search.wants(text) and (name := _target(script.text, found.start())):
                is_pushed = found[0].startswith(".push")
                yield Piece(name, "JavaScript", text, partial(_under, None, decode) if is_pushed else decode)


def parsed_strings(search: Search) -> Iterator[Piece]:
    """`JSON.parse("...")` that is not assigned, but handed to a function or set as a property's descriptor."""
    for script in search.scripts if search.name in (None, "JSON.parse") else ():
        if "JSON.parse(" in script.text and search.wants(script.text):
            for _, text, decode in _literals(script.text, _HANDED_ON):
                yield Piece("JSON.parse", "JavaScript", text, decode)


def attributes(search: Search) -> Iterator[Piece]:
    """JSON in an attribute, as WooCommerce, PrestaShop and Inertia write it."""
    for found in _ATTRIBUTE.finditer(
        search.page.source if (search.name or "data-").startswith("data-") else b""
    ):
        name, _, quoted = found[0].decode().partition("=")
        if search.wants(quoted):
            text = unescape(quoted[1:-1])
            yield Piece(name, "JSON", text, partial(_json, text))


def islands(search: Search) -> Iterator[Piece]:
    """The props of Astro's components."""
    for node in search.page.tagged("astro-island") if search.name in (None, "astro-island") else ():
        if (text := node.get("props")) and search.wants(text):
            yield Piece("astro-island", "Astro props", text, partial(_island, text))


def _target(text: str, end: int) -> str | None:
    found = _TARGET.search(text, max(end - _LONGEST_TARGET, 0), end)
    return stable_name(found[1] or found[2] or found[3] or found[0]) if found else None


def _is_program(script: Script) -> bool:
    return script.type in ("", "module") or "javascript" in script.type or "ecmascript" in script.type


def _script_name(script: Script) -> str:
    if _MAGENTO in script.type:
        return _MAGENTO
    holder = script.node.getparent()
    if holder is not None and (variable := holder.get("data-varname")):  # VTEX wraps its state in a template
        return variable
    marks = (str(key) for key in script.node.attrib if str(key).startswith("data-"))
    return stable_name(script.node.get("id") or next(marks, None) or script.node.get("class") or "json")


def _json(text: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    if text.startswith("%"):
        return parse_json(unquote(text))
    if "&q;" in text[:20]:
        return parse_json(re.sub("&[qslga];", lambda escape: _ANGULAR_ESCAPES[escape[0]], text))
    with suppress(Malformed):
        return bounded(Parser(unescape(text) if "&quot;" in text[:20] else text).read(0))
    return None


def _literals(text: str, opening: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str, Decode]]:
    """Each object or list that follows `opening`, with its source. One past a limit raises only when read."""
    parser, position = Parser(text), 0
    while found := opening.search(text, position):
        value, position = None, found.end()
        try:
            value = parser.read(position)
            value = parse_json(value) if isinstance(value, str) else value
        except Malformed:
            pass
        except RecursionError:
            yield found, text[position:], _too_deep
            return
        position = max(position, parser.position)
        if value and isinstance(value, dict | list):
            yield (
                found,
                text[found.end() : position],
                partial(bounded if parser.shares_values else _same, value),
            )


def _loaded(decode: Decode, *, bare: bool) -> dict[str, Any]:
    """The data of all SvelteKit's nodes in one object. Lately a promise's value comes `bare`, in a list."""
    value = decode()
    nodes = [node for node in (value if isinstance(value, list) else [value]) if isinstance(node, dict)]
    loaded = nodes if bare else [node.get("data") for node in nodes]
    return {key: item for data in loaded if isinstance(data, dict) for key, item in data.items()}


def _island(text: str) -> Any:
    """Astro pairs each value with a number for its type."""

    def untagged(value: Any) -> Any:
        inner = value[1] if isinstance(value, list) and len(value) == 2 else None
        if isinstance(inner, dict):
            return {key: untagged(each) for key, each in inner.items()}
        return [untagged(each) for each in inner] if isinstance(inner, list) else inner

    return untagged([0, parse_json(text)])


def _under(key: str | None, decode: Decode) -> Any:
    """The value in an object under this key; with none, in a list."""
    return [decode()] if key is None else {key: decode()}


def _same(value: Any) -> Any:
    return value


def _too_deep() -> Any:
    raise LimitExceeded(TOO_DEEP)
