"""A product as a source gives it, and the set that knows one again under another address."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import orjson

from cascade_cli.core.addresses import product_id, product_key
from cascade_cli.core.record import Record
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.messages import Failure

PAIRS_READ = 3
"""If this many pairs of addresses with one last part all prove to be one product, or all two, the rest are too."""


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


class Products:
    """Shops serve one product under each of its categories' paths, so a last part that recurs is looked into."""

    def __init__(self) -> None:
        self._keys, self._slugs = Ledger(), Ledger()
        self._verdicts: dict[str, Counter[bool]] = defaultdict(Counter)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, url: str) -> bool:
        """Whether this very address is known, however it is spelled."""
        return product_key(url) in self._keys

    def add(self, find: Find) -> None:
        key = product_key(find.url)
        self._keys.add(key)
        self._slugs.add(_slug(key), orjson.dumps([find.url, *_looks(find)]).decode())

    async def has(self, find: Find, site: Site) -> bool:
        key = product_key(find.url)
        if key in self._keys:
            return True
        note = self._slugs.note(_slug(key))
        if note is None:
            return False
        (url, *looks), own = orjson.loads(note), _looks(find)
        if (looks[0] and own[0] and looks[0] != own[0]) or product_id(url) != product_id(find.url):
            return False
        is_twin = (all(own) and looks == own) or await self._are_twins(url, find.url, site)
        if is_twin:
            self._keys.add(key)
        return is_twin

    async def admit(self, finds: list[Find], site: Site) -> list[Find]:
        """Those that are the shop's and new, which are known from now on."""
        new = []
        for find in finds:
            if await site.owns(find.url) and not await self.has(find, site):
                self.add(find)
                new.append(find)
        return new

    async def _are_twins(self, first: str, second: str, site: Site) -> bool:
        verdicts = self._verdicts[site.url]
        if len(verdicts) == 1 and verdicts.total() >= PAIRS_READ:
            return True in verdicts
        one, other = await _product_at(first, site), await _product_at(second, site)
        are_twins = bool(one and other and (one.url == other.url or _likeness(one) == _likeness(other)))
        verdicts[are_twins] += 1
        return are_twins


def _slug(key: str) -> str:
    """The host and the last part that says something: `/enamel-pan/p` has two."""
    address, _, query = key.partition("?")
    host, *parts = address.split("/")
    last = parts[-1:] if parts and len(parts[-1]) > 2 and not parts[-1].startswith("index.") else parts[-2:]
    return f"{host}/{'/'.join(last)}?{query}"


def _looks(find: Find) -> list[str | None]:
    record = find.record
    return [record.name, str(record.price), record.image] if record else [None] * 3


def _likeness(record: Record) -> tuple[object, ...]:
    return record.name, record.sku, record.price, record.image, record.description


async def _product_at(url: str, site: Site) -> Record | None:
    found = await site.page(url, "link", site.product_pages.get(url))
    return None if isinstance(found, Failure) else found.product
