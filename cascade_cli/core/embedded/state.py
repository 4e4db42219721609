"""Claims from hydration state, which is dear and so is decoded only where it may hold the page's product."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from itertools import islice

from cascade_cli.core.claims import Claim
from cascade_cli.core.embedded.hydration import Hydration
from cascade_cli.core.embedded.one_variant import of_the_first_variant
from cascade_cli.core.embedded.products.identity import Identity
from cascade_cli.core.embedded.products.prices import speaks_of_prices
from cascade_cli.core.embedded.products.reader import product_claims

_NEVER_ESCAPED = re.compile(r"(?=\b([A-Za-z0-9]+ [A-Za-z0-9]+))|^[A-Za-z0-9]{3,}$|[A-Za-z0-9]{8,}")


def state_claims(hydration: Hydration, witnessed: Callable[[], Collection[Decimal]]) -> list[Claim]:
    """Best first. Raises `LimitExceeded` for a bomb.

    `witnessed` gives the amounts that the page states elsewhere, which tell cents from whole units.
    """
    blobs = [blob for blob in hydration.blobs(holding=_may_hold_product(hydration.identity)) if blob.product]
    blobs.sort(key=lambda blob: -blob.product.score if blob.product else 0)
    matching = [blob for blob in blobs if blob.product and blob.product.matches]
    return of_the_first_variant(
        [claim for blob in matching or blobs[:1] for claim in product_claims(blob, witnessed)]
    )


def _may_hold_product(identity: Identity) -> Callable[[str], bool]:
    """A test of source text, far cheaper than decoding it. An empty shell has nothing to test for."""
    names = (*identity.headings, *identity.titles[-2:])
    needles = {found[1] or found[0] for name in names for found in islice(_NEVER_ESCAPED.finditer(name), 3)}
    needles |= {needle.title() for needle in needles if needle.isupper()}
    marks = (*identity.ids, *(address.handle for address in identity.addresses))
    needles |= {mark for mark in marks if len(mark) > 3}
    needles.add("%22%3A")  # JSON that is encoded as for a URL
    is_open = not identity.headings or not identity.headings[0].isascii() or len(needles) == 1

    def may_hold(text: str) -> bool:
        return speaks_of_prices(text, identity.page.lang) and (
            is_open or any(needle in text for needle in needles)
        )

    return may_hold
