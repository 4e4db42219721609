"""A product as a source gives it, and the set that knows one again under another address."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import orjson

from cascade_cli.core.addresses import product_id, product_key
from cascade_cli.core.platforms.catalogue import ApiProduct
from cascade_cli.core.record import Meta, Provenance, Record, Source
from cascade_cli.fetch.discover.ledger import Ledger, storable
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure

UNCHECKED = 0.9
"""The confidence in a reply or a feed that no page has confirmed: it may hold another market's prices."""
MOST_NAMESAKES = 6
"""A last part that so many different products share, such as `/details`, says nothing."""
PAIRS_READ = 3
"""If this many addresses that only add folders to a product's own all prove to be that product, the rest are too."""

_NUMBERED_PAGE = re.compile(r"(\d+)-.*\.html")
"""PrestaShop's, whose combinations put their own id after the product's."""


@dataclass(frozen=True, slots=True)
class Find:
    url: str
    record: Record | None = None
    """What a bulk source says of it, unchecked. None if only its address is known."""
    doubt: str | None = None
    """Why that record does not settle its price."""
    is_range: bool = False
    sign: str = ""
    """The currency's sign, as a tile shows it."""

    def at(self, url: str) -> Self:
        """Return the same product under another of its addresses."""
        if url == self.url:
            return self
        return replace(self, url=url, record=self.record and replace(self.record, url=url))


def find_of(product: ApiProduct, source: Source, name: str, found_on: str, fetched_at: str | None) -> Find:
    """Return a product of the API or the feed that goes by `name`."""
    meta = Meta(
        final_url=product.url,
        fetched_at=fetched_at,
        warnings=product.warnings,
        fields=dict.fromkeys(product.fields, Provenance(source, name, (), UNCHECKED)),
        found_on=found_on,
    )
    record = Record(url=product.url, source=source, confidence=UNCHECKED, meta=meta, **product.fields)
    return Find(product.url, record, product.doubt, product.is_range)


class Products:
    """Shops serve one product under each of its categories' paths, so a last part that recurs is looked into."""

    def __init__(self) -> None:
        self._keys = Ledger()
        """With the address under which each product first came."""
        self._namesakes = Ledger()
        self._nested: dict[str, Counter[bool]] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, url: str) -> bool:
        """Whether this very address is known, however it is spelled."""
        return product_key(url) in self._keys

    def first_address(self, url: str) -> str | None:
        """Return the address under which this one's product first came, with no look at any page."""
        return self._keys.note(product_key(url))

    def add(self, find: Find) -> None:
        key, note = product_key(find.url), orjson.dumps([storable(find.url), *_looks(find)]).decode()
        self._keys.add(key, find.url)
        any(self._namesakes.add(f"{place} {_slug(key)}", note) for place in range(MOST_NAMESAKES))

    async def address_of(self, find: Find, site: Site) -> str | None:
        """Return the address under which this product is known, if it is."""
        key = product_key(find.url)
        if known := self._keys.note(key):
            return known
        notes: list[str] = []
        while note := self._namesakes.note(f"{len(notes)} {_slug(key)}"):
            notes.append(note)
        for url, *looks in map(orjson.loads, notes if len(notes) < MOST_NAMESAKES else ()):
            own = _looks(find)
            if (looks[0] and own[0] and looks[0] != own[0]) or product_id(url) != product_id(find.url):
                continue
            if (all(own) and looks == own) or await self._are_twins(url, find.url, site):
                self._keys.add(key, url)
                return str(url)
        return None

    async def _are_twins(self, first: str, second: str, site: Site) -> bool:
        """`/men/tee` and `/women/tee` may differ however many such pairs did not, so their pages always decide."""
        shorter, longer = sorted((product_key(first), product_key(second)), key=len)
        is_nested = shorter.count("/") == 1 and longer.endswith(shorter[shorter.index("/") :])
        verdicts = self._nested.setdefault(site.url, Counter()) if is_nested else Counter()
        if verdicts[True] >= PAIRS_READ and not verdicts[False]:
            return True
        other = await _product_at(second, site)
        if other and other.url and product_key(other.url) == product_key(first):
            are_twins = True
        else:
            one = await _product_at(first, site) if other else None
            are_twins = bool(one and other and (one.url == other.url or _likeness(one) == _likeness(other)))
        verdicts[are_twins] += 1
        return are_twins


def _slug(key: str) -> str:
    """The host and the last part that says something: `/enamel-pan/p` has two."""
    address, _, query = key.partition("?")
    host, *parts = address.split("/")
    last = parts[-1:] if parts and len(parts[-1]) > 2 and not parts[-1].startswith("index.") else parts[-2:]
    if last and (numbered := _NUMBERED_PAGE.fullmatch(last[-1])):
        last = [numbered[1], last[-1].rpartition("-")[2]]
    return f"{host}/{'/'.join(last)}?{query}"


def _looks(find: Find) -> list[str | None]:
    record = find.record
    looks = [record.name, str(record.price), record.image] if record else [None] * 3
    return [text and storable(text) for text in looks]


def _likeness(record: Record) -> tuple[object, ...]:
    return record.name, record.sku, record.price, record.image, record.description


async def _product_at(url: str, site: Site) -> Record | None:
    found = await site.page(url, "link", site.product_pages.get(url))
    return None if isinstance(found, Failure) else found.product
