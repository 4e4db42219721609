"""One piece of data that a page carries."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from cascade_cli.core.embedded.products.cursors import TOO_DEEP, Cursor
from cascade_cli.core.embedded.products.identity import Identity
from cascade_cli.core.embedded.products.prices import speaks_of_prices
from cascade_cli.core.embedded.products.search import ProductData, mark_as_own, mark_own_keys, own_product
from cascade_cli.core.embedded.references import open_strings
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Element
from cascade_cli.core.record import Source

T = TypeVar("T")
Found = tuple[Cursor, ProductData | None]


class Blob:
    """A named piece of embedded data. It is decoded when `data` or `product` is first read."""

    def __init__(
        self,
        name: str,
        kind: str,
        size: int,
        read: Callable[[], Found],
        source: Source = "hydration",
        finish: Callable[[Any], object] | None = None,
        nodes: Sequence[Element] = (),
    ) -> None:
        """`finish` does to the view, in place, what `read` can leave undone in finding the product."""
        self.name = name
        self.kind = kind
        """Its format, in words."""
        self.size = size
        """In characters of the page."""
        self.source = source
        self.nodes = nodes
        """The elements that its `Written` values were read from."""
        self._read, self._finish = read, finish

    @cached_property
    def data(self) -> Any:
        """The view that a locator's path runs over. Its objects may be shared, and may form cycles."""
        view = self._found[0].value
        if self._finish:
            _within_depth(partial(self._finish, view))
        return view

    @property
    def product(self) -> ProductData | None:
        """The page's own product, if this blob holds it."""
        return self._found[1]

    @cached_property
    def _found(self) -> Found:
        return _within_depth(self._read)


def _within_depth(work: Callable[[], T]) -> T:
    try:
        return work()
    except RecursionError:
        raise LimitExceeded(TOO_DEEP) from None


def searched(identity: Identity, state: Any, *, unopened: bool = False) -> Found:
    """An application's state, with the way to the page's product marked in it.

    In `unopened` state, JSON inside strings is decoded only where the product needs it.
    """
    root = Cursor(state)
    product = own_product(identity, root)
    if unopened:
        is_found = product and product.matches and product.offer.pricing
        texts = open_strings(product.offer.cursor.value if product and is_found else state)
        if not is_found and any(map(speaks_of_prices, texts)):
            product = own_product(identity, root)
    if product:
        mark_as_own(product.offer)
    mark_own_keys(identity, root)
    return root, product
