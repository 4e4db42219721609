"""Read the data out of JavaScript source without running it.

Literals are read, and so are the few constructs that serialisers write around them: `JSON.parse`,
`new Map`, and a function called at once to share repeated values. Any other expression is None.
"""

import json
import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from typing import Any
from urllib.parse import unquote

import orjson

_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_JSON_ATTEMPTS = 12
"""Each failed attempt may have scanned the whole text, so a parser makes only so many."""
_JSON_START = re.compile(r'[\[\s]{0,40}\{\s*"|\[\d,"')

# Groups are atomic, not possessive: Python before 3.11.5 mis-matches a possessive group.
_QUOTED = "|".join(rf"{quote}[^{quote}\\]*+(?>(?:\\.[^{quote}\\]*+)*){quote}" for quote in "\"'`")
# A quote ends a badly escaped string only if what follows could follow a string.
_AFTER_STRING = (
    r"""\s*+(?:[}\]]\s*+(?:[,;}\]{]|\Z)|:\s*+["\[{\dtfn,-]|,\s*+(?:["\[\]{}]|/[/*])|"[\w@]+"\s*+:|// )"""
)
_BADLY_QUOTED = rf'"(?>(?:[^"\\]++|\\.|"(?!{_AFTER_STRING}))*)"|'
_COMMENT = r"//[^\n]*+|/\*(?>(?:[^*]++|\*(?!/))*)(?:\*/)?"
_NAME = r"[^\W\d][\w$]*+|\$[\w$]*+"
_NUMBER = r"-?(?:0[xX][0-9a-fA-F]{1,16}|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,3})?)"
_TOKEN, _LENIENT_TOKEN = (
    re.compile(
        rf"(?>(?:\s++|{_COMMENT})*)(?:(?P<string>{quoted})|(?P<name>{_NAME})|(?P<number>{_NUMBER})n?|(?P<mark>=>|.|\Z))",
        re.DOTALL,
    )
    for quoted in (_QUOTED, _BADLY_QUOTED + _QUOTED)
)
_REGEX_LITERAL = re.compile(r"/(?>(?:[^/\\\[\n]|\\.|\[(?>(?:[^\]\\\n]|\\.){0,100})\]){1,200})/")
_REGEX = rf"(?:(?<=[(,=:!&|?])|(?<=[(,=:!&|?]\s)){_REGEX_LITERAL.pattern}"
_MARKS = r"""\][(){},;"'`"""
_STRUCTURE = re.compile(
    rf"[^/{_MARKS}]*+(?:{_QUOTED}|{_COMMENT}|{_REGEX}|(?P<mark>[{_MARKS}])|/|\Z)", re.DOTALL
)
_MORE_DIGITS = re.compile(r"(?>(?:,[0-9][0-9.]*+)+)(?=\s*[,}])")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_ENDS = frozenset({",", ";", "}", "]", ")", ""})
_CONSTANTS = {"true": True, "false": False, "True": True, "False": False}
_SPARE_WORK = 100_000


class Malformed(ValueError):
    """The text is cut off, or is not data."""


class Parser:
    """Reads values from one script. `lenient` forgives quotes that a template left unescaped."""

    def __init__(self, text: str, *, lenient: bool = False) -> None:
        self.text = text
        self.position = 0
        self.shares_values = False
        """Some value may stand in several places, or in itself."""
        self._token = _LENIENT_TOKEN if lenient else _TOKEN
        self._scope: dict[str, Any] = {}
        self._json_attempts = _JSON_ATTEMPTS
        self._allowance = _SPARE_WORK + 8 * len(text)
        """What calls may still copy or create. One shared value can be handed to any number of them."""
        self._last = (-1, 0, ("", ""))
        """Where the latest token was sought, its end, and the token: most are looked at twice."""

    def read(self, position: int) -> Any:
        """The value that starts here, whatever follows it; `self.position` is then its end."""
        self.position = position
        return self._operand()

    def _next(self) -> tuple[str, str]:
        if self._last[0] != self.position:
            token = self._token.match(self.text, self.position)
            assert token and token.lastgroup  # the pattern matches anywhere
            self._last = (self.position, token.end(), (token.lastgroup, token[token.lastgroup]))
        _, self.position, found = self._last
        return found

    def _peek(self) -> str:
        start, (_, token) = self.position, self._next()
        self.position = start
        return token

    def _take(self, expected: str) -> bool:
        start = self.position
        if self._next()[1] != expected:
            self.position = start
        return self.position != start

    def _expression(self) -> Any:
        """An operand, unless an operator follows: the 19 of `19 * rate` is not the value."""
        if self._peek() in _ENDS:
            return None
        value = self._operand()
        while isinstance(value, str) and self._take("+"):
            more = self._operand()
            value = value + more if isinstance(more, str) and not self.shares_values else None
        following = self._peek()
        if following in _ENDS or following[0] in "\"'":
            return value
        self._skip(",;")
        return None

    def _operand(self) -> Any:
        kind, token = self._next()
        if kind == "string":
            return None if token[0] == "`" and "${" in token else _string(token)
        if kind == "number":
            return _number(token)
        if kind == "name":
            return self._function() if token == "function" else self._named(token)
        if token in ("{", "["):
            return self._container(token)
        if token == "!":
            return not self._operand()
        if token == "(":
            return self._bracketed()
        self.position -= len(token)
        if token == "/" and (pattern := _REGEX_LITERAL.match(self.text, self.position)):
            self.position = pattern.end()
        self._skip(",;")
        return None

    def _bracketed(self) -> Any:
        if self._take("function"):
            return self._function(bracketed=True)
        values = self._list(")")
        return values[-1] if values else None

    def _container(self, opening: str) -> Any:
        if self._json_attempts and _JSON_START.match(self.text, self.position - 1):
            try:
                value, self.position = _JSON.raw_decode(self.text, self.position - 1)
                return value
            except ValueError:
                self._json_attempts -= 1
        return self._object() if opening == "{" else self._list("]")

    def _object(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while (token := self._next())[1] != "}":
            kind, key = token
            if key == ",":
                continue
            if key in _ENDS:
                raise Malformed("an object is not closed")
            if kind != "mark" and self._take(":"):
                found[_string(key) if kind == "string" else key] = self._field_value()
            else:  # a method, a spread, a computed key or a shorthand
                self.position -= len(key) if kind == "mark" else 0
                self._skip(",")
        return found

    def _field_value(self) -> Any:
        """A template may print `"price": 19,99`, which must not be read as 19."""
        start = self.position
        value = self._expression()
        if type(value) in (int, float) and (more := _MORE_DIGITS.match(self.text, self.position)):
            self.position = more.end()
            return self.text[start : more.end()].strip()
        return value

    def _list(self, closing: str) -> list[Any]:
        found = []
        while not self._take(closing):
            found.append(self._expression())
            if not self._take(",") and (following := self._peek()) in _ENDS and following != closing:
                raise Malformed("a list is not closed")
        return found

    def _named(self, name: str) -> Any:
        if name in ("void", "new"):
            empty = _COLLECTIONS.get(self._peek())  # `new Map` needs no brackets
            value = self._operand()
            return None if name == "void" else empty() if empty and value is None else value
        if name in self._scope:
            return self._scope[name]
        parts = [name]
        while self._take("."):
            parts.append(self._next()[1])
        if not self._take("("):
            return _CONSTANTS.get(name)
        first, second, *_ = *self._list(")"), None, None
        is_array = parts == ["Array"] and type(first) is int and first >= 0
        sizes = (len(each) for each in (first, second) if isinstance(each, str | list | dict))
        self._allowance -= first if is_array else sum(sizes)
        if self._allowance < 0:
            return None
        if is_array:
            return [None] * first
        called = ".".join(parts).removeprefix("window.")
        if called in _CALLS_OF_TWO:
            return _CALLS_OF_TWO[called](first, second)
        return _CALLS[called](first) if called in _CALLS else None

    def _function(self, *, bracketed: bool = False) -> Any:
        """The result of `function(a,b){a.x=b;return a}({},1)`, as Nuxt 2 and SvelteKit write their state."""
        if self._peek() != "(":
            self._next()
        names = []
        while (token := self._next())[1] not in ("{", ""):
            names += [token[1]] if token[0] == "name" else []
        body = self.position
        self._skip("")
        self._next()
        closed = bracketed and self._take(")")
        arguments = self._list(")") if self._take("(") else None
        if bracketed and not closed:
            self._list(")")
        if arguments is None:
            return None
        end, outer = self.position, self._scope
        self._scope = dict.fromkeys(names) | dict(zip(names, arguments, strict=False))
        self.position, self.shares_values = body, True
        value = self._body()
        self.position, self._scope = end, outer
        return value

    def _body(self) -> Any:
        while (token := self._next())[1] != "return":
            if token[1] in ("let", "const", "var"):
                name = self._next()[1]
                self._scope[name] = self._expression() if self._take("=") else None
            elif token[1] in self._scope:
                self._assign(self._scope[token[1]])
            elif token[1] not in (";", ","):
                return None  # a program, not a serialised value
        return self._expression()

    def _assign(self, target: Any) -> None:
        key: Any = None
        while self._take(".") and self._peek() not in _ENDS:
            key = self._next()[1]
            if not self._take("("):
                break
            _add(target, key, self._list(")"))
        if key is None and self._take("["):
            key, *_ = self._list("]") or [None]
        if not self._take("="):
            self._skip(",;")
        elif isinstance(target, dict) and isinstance(key, str | int):
            target[str(key)] = self._expression()
        elif isinstance(target, list) and type(key) is int and 0 <= key <= len(target):
            target[key : key + 1] = [self._expression()]
        else:
            self._expression()

    def _skip(self, stops: str) -> None:
        """Move to the next of `stops`, or to the bracket that closes what is being read."""
        depth = 0
        for token in _STRUCTURE.finditer(self.text, self.position):
            mark = token["mark"]
            if mark is None:
                continue
            if mark in "\"'`":
                break
            if not depth and (mark in stops or mark in ")]}"):
                self.position = token.start("mark")
                return
            depth += (mark in "([{") - (mark in ")]}")
        self.position = len(self.text)


def parse_json(text: object) -> Any:
    """The value of a JSON text, or None."""
    if isinstance(text, str):
        with suppress(ValueError):
            return orjson.loads(text)
        with suppress(ValueError):  # it allows raw line breaks, NaN and half an emoji
            return _JSON.decode(text)
    return None


def _string(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    decoded = parse_json(token)
    if isinstance(decoded, str):
        return decoded
    text = _ESCAPE.sub(_character, token[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])


def _number(token: str) -> int | float | str | None:
    if "x" in token.lower():
        return int(token, 16)
    if token.lstrip("-").isdecimal() and len(token) < 20:
        return token if token[0] == "0" and token != "0" else int(token)  # a code keeps its zeros
    return float(token) if isfinite(float(token)) else None


def _pairs(entries: Any) -> dict[str, Any]:
    pairs = (pair for pair in entries if isinstance(pair, list)) if isinstance(entries, list) else ()
    return {str(pair[0]): pair[1] for pair in pairs if len(pair) == 2 and isinstance(pair[0], str | int)}


def _add(collection: Any, method: str, arguments: list[Any]) -> None:
    """A shared Map or Set starts empty, and is filled by `.set` or `.add`."""
    if method == "set" and isinstance(collection, dict):
        collection.update(_pairs([arguments]))
    elif method == "add" and isinstance(collection, list):
        collection += arguments[:1]


def _created(_: Any, properties: Any) -> dict[str, Any]:
    described = properties.items() if isinstance(properties, dict) else ()
    return {key: each.get("value") for key, each in described if isinstance(each, dict)}


def _assigned(target: Any, more: Any) -> Any:
    return target | more if isinstance(target, dict) and isinstance(more, dict) else more


def _from_base64(text: Any) -> str | None:
    try:
        return b64decode(text).decode(errors="replace") if isinstance(text, str) else None
    except ValueError:
        return None


_COLLECTIONS: dict[str, Callable[[], Any]] = {"Map": dict, "Set": list}
_CALLS_OF_TWO: dict[str, Callable[[Any, Any], Any]] = {
    "Object.create": _created,
    "Object.assign": _assigned,
    "app.decode": lambda _, value: value,  # a class of the application's own, in SvelteKit
}
_CALLS: dict[str, Callable[[Any], Any]] = {
    "JSON.parse": parse_json,
    **dict.fromkeys(
        ("decodeURIComponent", "decodeURI"), lambda text: unquote(text) if isinstance(text, str) else None
    ),
    "atob": _from_base64,
    "Map": _pairs,
    **dict.fromkeys(
        ("Object.freeze", "Set", "Date", "URL", "BigInt", "String", "Number", "parseFloat"), lambda same: same
    ),
}
