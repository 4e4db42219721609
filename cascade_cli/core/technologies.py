"""What a site is built with and what stands in front of it, by the signs in `technologies.toml`."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from cascade_cli.core.page import Page, column

_LONGEST_SIGN = 60


@dataclass(frozen=True, slots=True)
class Technology:
    role: str
    """`platform`, `framework`, `state`, `protection` or `cdn`."""
    id: str
    name: str
    signs: tuple[str, ...]
    """Those that were found, in words. None holds the value of a cookie."""


def technologies(page: Page | None, headers: Mapping[str, str], *, is_wall: bool) -> list[Technology]:
    """Return each one that leaves a sign in the page or in its answer's headers, those with the most first."""
    lines = [f"{name}: {line}" for name, value in headers.items() for line in value.split("\n")]
    texts = {
        "headers": lines,
        "cookies": [line.partition("=")[0].strip() for line in headers.get("set-cookie", "").split("\n")],
        **(_texts_of(page) if page else {}),
    }
    source = page.text.lower() if page and is_wall else ""
    found = []
    for role, entries in _table().items():
        for id, entry in entries.items():
            signs = [*_in_texts(entry, texts), *(_in_tree(entry, page) if page else ())]
            signs += [f"challenge {marker}" for marker in entry.get("challenge", ()) if marker in source]
            found += [Technology(role, id, entry["name"], tuple(signs))] if signs else []
    return sorted(found, key=lambda each: -len(each.signs))


def leading(found: Sequence[Technology], role: str) -> Technology | None:
    """Return the one of this role with the most signs; None if another has as many."""
    first, second, *_ = [*(each for each in found if each.role == role), None, None]
    return None if first and second and len(first.signs) == len(second.signs) else first


@cache
def challenge_markers() -> dict[str, list[str]]:
    """Return what marks each vendor's challenge page, by the vendor's name."""
    entries = (entry for role in ("protection", "cdn") for entry in _table()[role].values())
    return {entry["name"]: entry["challenge"] for entry in entries if "challenge" in entry}


def _texts_of(page: Page) -> dict[str, list[str]]:
    """Return what a browser would run or load. The text, and the JSON behind it, may quote anything."""
    scripts = page.tagged("script")
    sheets = (link for link in page.tagged("link") if link.get("rel") in ("stylesheet", "modulepreload"))
    generators = (meta for meta in page.tagged("meta") if meta.get("name", "").lower() == "generator")
    return {
        "generator": column(generators, "content"),
        "assets": [*column(scripts, "src"), *column(sheets, "href")],
        "scripts": [each.text for each in scripts if each.text and "json" not in each.get("type", "")],
    }


def _in_texts(entry: Mapping[str, Any], texts: Mapping[str, list[str]]) -> Iterator[str]:
    for place, own in texts.items():
        form = {"headers": "^(?:{})", "generator": "^(?:{})", "cookies": "^(?:{})$"}.get(place, "{}")
        for sign in entry.get(place, ()):
            pattern = re.compile(form.format(sign), re.NOFLAG if place == "scripts" else re.IGNORECASE)
            if found := next(filter(None, map(pattern.search, own)), None):
                yield f"{place.removesuffix('s')} {found[0].strip(': ={(')[:_LONGEST_SIGN]}"


def _in_tree(entry: Mapping[str, Any], page: Page) -> Iterator[str]:
    from parsel import Selector

    tree = Selector(root=page.root, type="html")
    return (f"element {css}" for css in entry.get("elements", ()) if tree.css(css))


@cache
def _table() -> dict[str, dict[str, dict[str, Any]]]:
    return tomllib.loads((files(__package__) / "technologies.toml").read_text(encoding="utf-8"))
