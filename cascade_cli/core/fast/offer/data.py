"""What a page's markup says of its offer, as a shape to compare with other pages' and the values that fill it."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import lru_cache
from html import unescape
from typing import Any

from cascade_cli.core.embedded.json_ld import decoded
from cascade_cli.core.embedded.products.cursors import term
from cascade_cli.core.values import machine_price
from cascade_cli.core.values.text import without_markup

_STATE = re.compile(
    r"availab|stock|currency|condition|valid|dates|tax|eligible|pricetype|unit|member|^og:type"
)
_OF_OTHERS = re.compile(
    r"review|rating|itemlist|breadcrumb|shipping|return|image|additionalprop|potentialaction"
)
_ATTRIBUTE = re.compile(
    r"""\s(property|name|itemprop|content|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""", re.I
)


@dataclass(slots=True)
class Stated:
    shape: dict[Hashable, None] = field(default_factory=dict)
    prices: list[Decimal] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """What the data calls the things that have an offer."""
    link_title: str | None = None

    def add_json_ld(self, text: str) -> None:
        self._add_value(decoded(text), 0)

    def with_tags(self, tags: Sequence[str]) -> "Stated":
        """Return a copy that has these tags too."""
        if not tags:
            return self
        more = Stated(dict(self.shape), list(self.prices), list(self.names), self.link_title)
        more.add_tags(tags)
        return more

    def add_tags(self, tags: Iterable[str]) -> None:
        """Add OpenGraph's and microdata's tags. One with no value of its own holds a text of the page."""
        for tag in tags:
            attributes = attributes_of(tag)
            key = attributes.get("itemprop") or attributes.get("property") or attributes.get("name", "")
            value = attributes.get("content") or attributes.get("href")
            if key == "og:title":
                self.link_title = without_markup(value)
            elif key == "name" and value:
                self.names += filter(None, [without_markup(value)])
            elif "itemprop" in attributes or key.startswith(("og:", "product:")):
                self._add_field(key, _role(key), value, 0)

    def _add_value(self, value: Any, depth: int) -> None:
        if type(value) is list:
            for each in value:
                self._add_value(each, depth)
        elif type(value) is dict:
            if "offers" in value or "hasVariant" in value:
                self.names += filter(None, [without_markup(value.get("name"))])
            for key, each in value.items():
                role = _role(key)
                if type(each) in (dict, list) and role not in ("others", "type"):
                    self._add_value(each, depth + 1)
                elif role:
                    self._add_field(key, role, each, depth)

    def _add_field(self, key: str, role: str | None, value: object, depth: int) -> None:
        if role == "price":
            price = machine_price(value)
            self.prices += [price] if price else []
            self.shape[key, depth, price and len(self.prices), price is None and bool(value)] = None
        elif role == "date":
            self.shape[key, depth, str(value)[:10], date.today()] = None
        elif role in ("state", "type"):
            self.shape[key, depth, str(value)] = None


def attributes_of(tag: str) -> dict[str, str]:
    """Return those attributes of an opening tag that name or hold a value."""
    found = _ATTRIBUTE.findall(tag, 0, tag.find("><") + 1 or len(tag))
    return {name.lower(): unescape("".join(value)).strip() for name, *value in reversed(found)}


@lru_cache(maxsize=2048)
def _role(key: str) -> str | None:
    name = term(key).lower()
    if name == "@type":
        return "type"
    if _OF_OTHERS.search(name):
        return "others"
    if state := _STATE.search(name):
        return "date" if state[0] in ("valid", "dates") else "state"
    return "price" if "price" in name else None
