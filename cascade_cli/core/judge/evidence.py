"""What the readers bring to the judge. It is frozen: `core/pipeline.py` has decided what is in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.embedded.one_variant import of_the_selected_variant
from cascade_cli.core.offers import Offer
from cascade_cli.core.values import machine_price
from cascade_cli.core.values.names import UNLIKE, likeness
from cascade_cli.core.values.price import to_cents
from cascade_cli.core.view import Mark, PriceCandidate, View

_OG_PRICE = "product:price:amount"


@dataclass(frozen=True)
class Evidence:
    view: View
    offer: Offer | None
    embedded: Sequence[Claim]
    """A platform's, the markup's and perhaps the state's, best first."""
    tags: Sequence[PriceCandidate]
    title: Claim | None
    """The name that the heading gives."""
    head: Claim | None
    """Where there is no heading, the name that the page's head gives."""
    options: Claim | None
    """The variants that the page's own controls offer."""
    has_state: bool = False
    """Whether hydration state has been read."""

    def said(self, field: str) -> list[Claim]:
        return [claim for claim in self.embedded if claim.field == field]

    def said_with(self, price: Claim, field: str) -> list[Claim]:
        """The claims to a field by the sources that state this price."""
        sources = {claim.locator.blob for claim in self.stated if claim.value == price.value}
        return [claim for claim in self.said(field) if claim.locator.blob in sources]

    @cached_property
    def stated(self) -> list[Claim]:
        """The embedded prices, as a shopper is charged them."""
        shown = {tag.value for tag in self.tags}
        net = {tag.value for tag in self.tags if tag.has(Mark.NET_OF_NEIGHBOUR)}
        stated = (_as_charged(claim, shown) for claim in self.said("price"))
        # A variant's price before tax does not make its price with tax another variant's.
        return [replace(claim, selection="alone") if claim.value in net else claim for claim in stated]

    @cached_property
    def offered(self) -> list[PriceCandidate]:
        return [tag for tag in self.tags if tag.is_offered]

    @cached_property
    def first(self) -> PriceCandidate | None:
        return next((tag for tag in self.offered if tag.has(Mark.FIRST)), None)

    @cached_property
    def by_value(self) -> dict[Decimal, list[PriceCandidate]]:
        found: dict[Decimal, list[PriceCandidate]] = {}
        for tag in self.tags:
            found.setdefault(tag.value, []).append(tag)
        return found

    @cached_property
    def highest_price(self) -> Decimal:
        """The highest price or former price by the title."""
        close = (tag for tag in self.tags if tag.has(Mark.NEAR_TITLE, Mark.FIRST))
        return max((tag.value for tag in close if tag.is_offered or tag.is_former), default=Decimal(0))

    @cached_property
    def lone_former(self) -> list[PriceCandidate]:
        """The product's former prices that have no price beside them."""

        def is_lone(tag: PriceCandidate) -> bool:
            beside = (other for other in self.tags if other.is_beside(tag) and other.is_plain)
            return not any(tag.value / 10 < other.value <= tag.value for other in beside)

        close = (tag for tag in self.tags if tag.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON))
        return [tag for tag in close if tag.is_former and is_lone(tag)]

    @cached_property
    def variant_prices(self) -> frozenset[Decimal]:
        listed = frozenset(variant.price for claim in self.said("variants") for variant in claim.value)
        listed |= {price for claim in self.said("price") for price, _ in claim.others}
        return listed | self.offer.other_prices if self.offer else listed

    @cached_property
    def stated_zero(self) -> Claim | None:
        """A price of 0 in the markup. The readers make no claim of it, since it mostly means "none"."""
        for blob in self.view.markup.blobs.values():
            cursor = blob.product.offer.levels[0].cursor.field("price") if blob.product else None
            if cursor and (price := machine_price(cursor.value)) == 0:
                return Claim("price", price, blob.source, Locator(blob=blob.name, path=cursor.path))
        if machine_price(self.view.page.meta.get(_OG_PRICE)) == 0:
            return Claim("price", Decimal(0), "opengraph", Locator(blob="opengraph", path=f'"{_OG_PRICE}"'))
        return None

    @property
    def is_agreed(self) -> bool:
        """Whether the page's first price is an embedded one, or the platform names the selected variant's."""
        if any(claim.from_platform and claim.selection != "cheapest" for claim in self.stated):
            return True
        return self.agreed is not None

    @cached_property
    def agreed(self) -> Decimal | None:
        """The page's first price, if it is an embedded one too and no variant is asked for."""
        first = self.first
        chosen = [claim for claim in self.stated if claim.from_platform or claim.selection == "url"]
        return (
            first.value
            if first and any(claim.value == first.value for claim in chosen or self.stated)
            else None
        )


def admitted(view: View, offer: Offer | None, claims: Sequence[Claim]) -> list[Claim]:
    """Return the embedded claims without those about another product, or another variant than the offer's."""
    return of_the_selected_variant(_about_this_product(view, claims), offer)


def _about_this_product(view: View, claims: Sequence[Claim]) -> list[Claim]:
    """Leave out a source about another product: it has another name, and a price that is not on offer."""
    known = (view.title_text, view.page.title)
    unmatched = (claim for claim in claims if claim.field == "name" and Doubt.UNMATCHED in claim.doubts)
    foreign = {
        claim.locator.blob
        for claim in unmatched
        if max(likeness(claim.value, name) for name in known) < UNLIKE
    }
    if not foreign or view.title is None:
        return list(claims)
    offered = {tag.value for tag in view.near_tags if not tag.is_other and not tag.has(Mark.LINKED)}
    if not offered and not any(claim.node is not None for claim in claims if claim.locator.blob in foreign):
        return list(claims)
    foreign -= {claim.locator.blob for claim in claims if claim.field == "price" and claim.value in offered}
    return [claim for claim in claims if claim.locator.blob not in foreign]


def _as_charged(claim: Claim, shown: set[Decimal]) -> Claim:
    """Shops that add tax to a net price leave 24.496 in their data, and charge 24.50."""
    cents = to_cents(claim.value)
    return replace(claim, value=cents) if claim.value not in shown and cents in shown else claim
