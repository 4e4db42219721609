"""Which products a complete catalogue speaks for, so that a history can drop those that it lacks."""

from cascade_cli.core.addresses import language_of
from cascade_cli.core.listing.paging import listing_of
from cascade_cli.core.markets import market_of
from cascade_cli.core.urls import host_of
from cascade_cli.fetch.discover.products import Find


class Scope:
    """A whole shop's covers its market. A listing's or a feed's covers what was once found on that same list."""

    def __init__(self) -> None:
        self.is_whole_shop = False
        self._markets: set[object] = set()
        self._lists: set[object] = set()

    def add(self, find: Find) -> None:
        self._markets.add(_market(find.url))
        if find.record and find.record.meta.found_on:
            self._lists.add(listing_of(find.record.meta.found_on))

    def covers(self, url: str, found_on: str | None) -> bool:
        is_on_a_list = found_on is not None and listing_of(found_on) in self._lists
        return _market(url) in self._markets and (self.is_whole_shop or is_on_a_list)


def _market(url: str) -> object:
    return host_of(url), language_of(url), frozenset(market_of(url).items())
