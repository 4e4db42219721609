"""The reader for the reply to a map's request."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from urllib.parse import parse_qsl, unquote, urlsplit

from cascade_cli.core.claims import Choice, Claim, Locator, Reading
from cascade_cli.core.embedded import Blob
from cascade_cli.core.embedded.products.cursors import Cursor, walk
from cascade_cli.core.embedded.products.fields import KEYS
from cascade_cli.core.embedded.products.reader import ProductReader
from cascade_cli.core.embedded.products.search import ProductData, mark_as_own, weigh_product
from cascade_cli.core.maps import Template
from cascade_cli.core.maps.queries import path_query, regex_find
from cascade_cli.core.offers import OF_A_VARIANT
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import platform_product
from cascade_cli.core.platforms.catalogue import ApiProduct, json_in
from cascade_cli.core.record import UNAVAILABLE
from cascade_cli.core.request import ApiRequest

UNMAPPED = 0.85
DISPUTED = 0.5
_BY_PLATFORM = Locator(blob="api", path="@")
_CHOICE = re.compile(r"varia|sku|size|colou?r|option|attribute|currency|country", re.IGNORECASE)


def reply_claims(page: Analysis, request: ApiRequest, scale: int | None = None) -> dict[str, Claim]:
    """The reply's product, read by its keys. `scale` is the units of its prices, if those are known."""
    blob = page.embedded.blob("api")
    product = reply_product(page, request)
    if not blob or not product:
        return {}
    pricing = product.offer.pricing

    def witnessed() -> Collection[Decimal]:
        return [pricing.price.stored / scale] if pricing and scale else []

    return {claim.field: claim for claim in reversed(ProductReader(blob, product, witnessed).claims())}


def read_reply(page: Analysis, template: Template, mapped: dict[str, Choice]) -> Reading:
    """What the reply says of its product: by its platform's rules if it has one, else by its keys."""
    product, price = _platforms_product(page), mapped.get("price")
    # A person who points the price at some other key has a reason.
    is_elsewhere = price and not (
        price.claim.source == "api" and (price.claim.locator.path or "").endswith("price")
    )
    if product is None or (price and is_elsewhere and price.claim.standing == "pinned"):
        return Reading(_by_keys(page, template, mapped))
    return _by_platform(product, mapped)


def _platforms_product(page: Analysis) -> ApiProduct | None:
    return platform_product(page.parsed, json_in(page.document.api or b""))


def _by_platform(product: ApiProduct, mapped: dict[str, Choice]) -> Reading:
    """A path cannot follow a variant, a selling plan or the tax, so the platform's offer takes its place."""
    read = _filled(
        {field: Claim(field, value, "api", _BY_PLATFORM) for field, value in product.fields.items()}
    )
    choices, warnings = read | _of_the_product(mapped), product.warnings
    for field, choice in mapped.items():
        is_same = field in read and read[field].claim.value == choice.claim.value
        is_users = choice.claim.standing == "pinned" and "price" not in field and "variants" not in read
        if is_same or (is_users and field != "currency"):
            choices[field] = choice
        elif field == "currency" and field in read:
            choices[field] = read[field]
            warnings += (
                f"currency: the reply is in {read[field].claim.value}, not the map's {choice.claim.value}",
            )
    return Reading(choices, warnings=warnings, held=product.doubt)


def _by_keys(page: Analysis, template: Template, mapped: dict[str, Choice]) -> dict[str, Choice]:
    """The map's values, filled out from the same product in the reply.

    A path cannot follow the variant that a URL selects, nor a sale price that the samples did not have.
    There the reader's pick stands.
    """
    price = mapped.get("price")
    if template.request and price is None and is_sold_out(page, template.request):
        read = reply_claims(page, template.request)
        return _filled({field: claim for field, claim in read.items() if "price" not in field}) | mapped
    if template.request is None or price is None or price.claim.source != "api":
        return mapped
    if key := _unanswered(page, template.request):
        return _disputed(mapped, f"the reply does not say that it is for the URL's {key}")
    read = reply_claims(page, template.request, price.claim.locator.scale or 1)
    if "price" not in read:
        if _url_selects(page, template.request):
            return _disputed(mapped, "the URL selects a variant that has no price in the reply")
        return mapped
    filled = _filled(read)
    given, own = price.claim.value, read["price"].value
    of_variants = {each.price for each in read["variants"].value} if "variants" in read else set()
    note = template.note("price")
    watched = note is not None and "api" in note.agreed
    on_sale = watched and "regular_price" in read and read["regular_price"].value == given
    if on_sale or _url_selects(page, template.request):
        filled["price"] = replace(price, claim=read["price"], why=("the selected variant's, or a sale's",))
        return filled | _of_the_product(mapped)
    if given == own:
        return filled | mapped
    if given in of_variants:
        return _of_the_product(filled) | mapped
    return _disputed(mapped, f"the reply also gives {own} as the price") if watched else mapped


def is_sold_out(page: Analysis, request: ApiRequest) -> bool:
    """Whether the reply's product has no price because it is not for sale."""
    if (product := _platforms_product(page)) and "price" not in product.fields and not product.doubt:
        return True
    read = reply_claims(page, request)
    stock = read["availability"].value if "availability" in read else None
    return "price" not in read and stock in UNAVAILABLE


def _filled(read: dict[str, Claim]) -> dict[str, Choice]:
    return {field: Choice(claim, UNMAPPED, why=("in the API's reply",)) for field, claim in read.items()}


def reply_product(page: Analysis, request: ApiRequest) -> ProductData | None:
    """The one that the URL names, else the one that the request asked for. Paths then reach it in lists."""
    blob = page.embedded.blob("api")
    if blob is None or not (request.from_url or request.from_page):
        return blob.product if blob else None
    found = blob.product or _echoing(page, blob, request) or _only_product(page, blob)
    if found and not blob.product:
        mark_as_own(found.offer)
    return replace(found, matches=True) if found else None


def _echoing(page: Analysis, blob: Blob, request: ApiRequest) -> ProductData | None:
    for path in request.echo.values():
        try:
            holder = path_query(path.rpartition(".")[0] or "@").search(blob.data)
        except (ValueError, TypeError):
            continue
        cursor = next((each for each in walk(Cursor(blob.data)) if each.value is holder), None)
        if cursor and isinstance(holder, dict) and (found := weigh_product(page.embedded.identity, cursor)):
            return found if found.offer.pricing or cursor.field(*KEYS["name"]) else None
    return None


def _only_product(page: Analysis, blob: Blob) -> ProductData | None:
    """Inside the reply's wrappers, and in no list of several."""
    alone = walk(
        Cursor(blob.data), lambda cursor: not (isinstance(cursor.value, list) and len(cursor.value) > 1)
    )
    named = (weigh_product(page.embedded.identity, cursor) for cursor in alone if cursor.field(*KEYS["name"]))
    found = list(islice((each for each in named if each.offer.pricing), 2))
    return found[0] if len(found) == 1 and not found[0].foreign else None


def _url_selects(page: Analysis, request: ApiRequest) -> bool:
    product = reply_product(page, request)
    return bool(product and any(level.selection[1] == "url" for level in product.offer.levels))


def _unanswered(page: Analysis, request: ApiRequest) -> str | None:
    """A choice in the URL, such as a size, that the request does not pass on and the reply does not name."""
    url = page.url or ""
    chosen = {key: value for key, value in parse_qsl(urlsplit(url).query) if _CHOICE.search(key)}
    if not chosen or _url_selects(page, request):
        return None
    known = {unquote(regex_find(pattern, url) or "").lower() for pattern in request.from_url.values()}
    if product := reply_product(page, request):
        for level in product.offer.levels:
            known |= {str(cursor.value).lower() for cursor in level.cursor.children()} | level.ids
            known |= {option.lower() for option in level.options.values()}
    return next((key for key, value in chosen.items() if value.lower() not in known), None)


def _of_the_product(choices: dict[str, Choice]) -> dict[str, Choice]:
    return {field: choice for field, choice in choices.items() if field not in OF_A_VARIANT}


def _disputed(mapped: dict[str, Choice], why: str) -> dict[str, Choice]:
    return mapped | {"price": replace(mapped["price"], confidence=DISPUTED, why=(why,))}
