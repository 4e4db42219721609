"""Cookie files, in the Netscape format that curl and browsers' export extensions write."""

import re
from pathlib import Path

from cascade_cli.core.bom import text_in
from cascade_cli.core.errors import CascadeError
from cascade_cli.fetch.jar import Cookie

MAX_FILE_BYTES = 8 << 20

# Spaces pass for tabs, since editors and copying turn the one into the other.
_COOKIE = re.compile(
    r"(?P<domain>\S+)\s+(?P<below>TRUE|FALSE)\s+(?P<path>\S+)\s+(?P<secure>TRUE|FALSE)"
    r"(?:\s+(?P<expires>-?[0-9]{1,19})(?:\.[0-9]*)?\s+|\t\t)"
    r"(?P<name>\S+)(?: *\t| +(?!.*\t)|$)(?P<value>[^\x00-\x1f]*)",
    re.IGNORECASE,
)


def read_cookies(path: Path) -> dict[str, list[str]]:
    """The file's cookies by domain, each as the line that curl takes."""
    with path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise CascadeError(f"{path}: a cookie file may hold {MAX_FILE_BYTES >> 20} MiB. Export fewer sites.")
    cookies: dict[str, list[str]] = {}
    for number, text in enumerate(text_in(raw, "replace").splitlines(), 1):
        line = text.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        cookie = _COOKIE.fullmatch(line)
        if not cookie:
            raise CascadeError(
                f"{path}, line {number}: this is not a cookie in the Netscape format (cookies.txt). "
                "Export that format, or pass one header with -H 'Cookie: NAME=VALUE'."
            )
        given = Cookie(*cookie.groups("0"))
        expires = "0" if given.expires[0] == "-" else given.expires
        columns = given._replace(below=given.below.upper(), secure=given.secure.upper(), expires=expires)
        cookies.setdefault(given.key[0], []).append("\t".join(columns).encode().decode("latin-1"))
    if not cookies:
        raise CascadeError(f"{path} holds no cookie. Export it again, in the Netscape format (cookies.txt).")
    return cookies


def lines_for(cookies: dict[str, list[str]], name: str) -> list[str]:
    """Those of a name and of the domains above it; curl decides which of them a request gets."""
    labels = name.split(".") if cookies else []
    return [line for start in range(len(labels)) for line in cookies.get(".".join(labels[start:]), ())]
