"""Reads a browser's "Copy as cURL", in the bash and the Windows (cmd) form. Nothing is run."""

import argparse
import base64
import re
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NoReturn

from cascade_cli.core.bom import text_in
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.request import PLACEHOLDER, Call
from cascade_cli.core.urls import host_of

MAX_FILE_BYTES = 1 << 20

_HOW = 'In the network tab, right-click the request and choose "Copy as cURL".'
_BASH_PIECE = re.compile(r"""\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|\\\n|\\.""", re.DOTALL)
_NAMED_HEADERS = {"cookie": "-b", "user-agent": "-A", "referer": "-e"}


def read_curl(path: Path) -> Call:
    """`-` is standard input."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise CascadeError(
            f"--curl: {path} is over {MAX_FILE_BYTES >> 20} MB. Copy one request, not all of them."
        )
    try:
        return parse_curl(text_in(raw))
    except UnicodeError:
        raise CascadeError(f"--curl: {path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_curl(text: str) -> Call:
    # Editors leave spaces at line ends.
    text = re.sub(r"(?<=[\\^])[ \t]+\n", "\n", re.sub(r"\r\n?", "\n", text))
    text = re.sub(r"\A(\s*#.*\n)*\s*(\$ )?", "", text).strip()
    if not re.match(r"curl(\.exe)?\s", text):
        raise CascadeError(f"--curl: the file does not start with `curl`. {_HOW}")
    if "'" not in text and re.search(r'[{,\[]""\w', text):  # an older Firefox on Windows doubles quotes
        text = text.replace('""', '\\"')
    try:
        words = _cmd_words(text) if re.search(r'\s\^["\n]', text) else _bash_words(text)
    except ValueError as error:
        raise CascadeError(f"--curl: the command is cut off or misquoted ({error}). {_HOW}") from None
    given, others = _Parser().parse_known_args(words[1:])
    urls = [word for word in [*given.url, *others] if host_of(word)]
    if len(urls) != 1:
        raise CascadeError(f"--curl: the command has {len(urls)} http(s) URLs and needs one. {_HOW}")
    if variable := PLACEHOLDER.search(" ".join(words)):
        raise CascadeError(
            f"--curl: the command is not run by a shell. Put the value in place of {variable[0]}."
        )
    url = re.sub(r"\\([][{}])", r"\1", urls[0])  # browsers escape these against curl's globbing
    if given.form:
        raise CascadeError("--curl: a map cannot replay a multipart form. Copy another request.")
    if any(each.startswith("@") for each in given.data + given.json) or "=" not in (given.cookie or "="):
        raise CascadeError("--curl: the command reads another file. Put that file's text in the command.")
    body = "&".join(given.data) or "".join(given.json) or None
    if given.get and body:
        url, body = url + ("&" if "?" in url else "?") + body, None
    return Call((given.request or ("POST" if body else "GET")).upper(), url, _headers(given), body)


def _headers(given: argparse.Namespace) -> dict[str, str]:
    pairs = (header.partition(":") for header in given.header)
    headers = {name.strip().lower(): value.strip() for name, colon, value in pairs if colon and name}
    headers |= {name: getattr(given, name) for name in _NAMED_HEADERS if getattr(given, name)}
    if given.json:
        headers.setdefault("content-type", "application/json")
    if given.user:
        headers["authorization"] = "Basic " + base64.b64encode(given.user.encode()).decode()
    return headers


def _bash_words(text: str) -> list[str]:
    """shlex knows neither `$'...'` nor a backslash before a line break, so those are rewritten first."""

    def plain(piece: re.Match[str]) -> str:
        if piece[0].startswith('"'):
            return _unguarded(piece[0])
        if piece[1] is None:
            return " " if piece[0] == "\\\n" else piece[0]
        return shlex.quote(piece[1].encode("latin-1", "backslashreplace").decode("unicode_escape"))

    return shlex.split(_BASH_PIECE.sub(plain, text))


def _cmd_words(text: str) -> list[str]:
    """cmd removes carets; what is left has double quotes and backslashes, as in a POSIX shell."""
    lexer = shlex.shlex(_unguarded(re.sub(r"\^\n?(.)", r"\1", text, flags=re.DOTALL)), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.quotes = True, "", '"'
    return list(lexer)


def _unguarded(quoted: str) -> str:
    """Within double quotes a shell drops the backslash before `$` and a backtick, and shlex does not."""
    return re.sub(r"\\([$`])|\\.", lambda escape: escape[1] or escape[0], quoted)


class _Parser(argparse.ArgumentParser):
    """The options of curl that browsers write and that change the request."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("--url", action="append", default=[])
        self.add_argument("--request", "-X")
        self.add_argument("--get", "-G", action="store_true")
        self.add_argument("--header", "-H", action="append", default=[])
        self.add_argument("--data", "-d", "--data-raw", "--data-binary", action="append", default=[])
        self.add_argument("--json", action="append", default=[])
        self.add_argument("--form", "-F")
        self.add_argument("--proxy", "-x")  # so that its value is not taken for the URL
        self.add_argument("--user", "-u")
        for name, short in _NAMED_HEADERS.items():
            self.add_argument(f"--{name}", short, dest=name)

    def error(self, message: str) -> NoReturn:
        fault = message.partition("'")[0].strip()  # what it quotes may be a token
        raise CascadeError(f"--curl: {fault}. {_HOW}")
