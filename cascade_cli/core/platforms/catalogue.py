"""What a platform's API says of its products, one at a time or in bulk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.offers import Offer


@dataclass(frozen=True, slots=True)
class ApiProduct:
    url: str
    fields: dict[str, Any]
    """Keyword arguments of `Record`; what is unknown is left out."""
    warnings: tuple[str, ...] = ()
    doubt: str | None = None
    """Why the reply does not settle the price, so that the product's page should be read."""
    is_range: bool = False
    """Its price is the lowest of several, and its page may open on another."""

    @classmethod
    def of(cls, url: str, offer: Offer, **described: Any) -> Self:
        """The product with this offer. `described` has its other fields, and gives way to the offer's."""
        known = {name: value for name, value in described.items() if value is not None}
        return cls(url, known | offer.fields(), offer.warnings, offer.unknown_price)


@dataclass(frozen=True, slots=True)
class Batch:
    """One page of a catalogue."""

    urls: tuple[str, ...]
    total: int | None
    """How many products the whole catalogue has, if it says."""
    lacking: tuple[str, ...]
    """The ids of the variants that the page leaves out of its products."""
    complete: Callable[[list[Any]], list[ApiProduct]]
    asking_for: Callable[[Sequence[str]], tuple[str, ...]] = lambda ids: ()
    """The addresses that give some such variants, which may be those of several pages."""

    def products(self, replies: Sequence[bytes] = ()) -> list[ApiProduct]:
        """The page's products, given the replies for its `lacking` variants. One whose reply is missing has a doubt."""
        return self.complete([json_in(reply) for reply in replies])


@dataclass(frozen=True, slots=True)
class Catalogue:
    """A platform's list of products. Its pages are numbered from 1."""

    name: str
    stem: str
    """Its address, up to where the page's number goes."""
    page_size: int
    last_page: int | None
    """The platform serves none beyond this, however many products there are."""
    batch: Callable[[Any, Mapping[str, str]], Batch | None]
    ends_short: bool = False
    """Whether a short page is the last. Most platforms leave products out of a page after cutting it."""

    def address(self, number: int) -> str:
        return f"{self.stem}{number}"

    def read(self, body: bytes, headers: Mapping[str, str]) -> Batch | None:
        """One of its pages; None if the answer is not this catalogue. Headers are named in lower case."""
        return self.batch(json_in(body), headers)


def json_in(body: bytes) -> Any:
    return parse_json(body.decode("utf-8-sig", "replace"))
