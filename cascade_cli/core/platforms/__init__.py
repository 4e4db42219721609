"""What cascade knows of each shop platform: its state in the page, its URLs and its APIs. A module a platform."""

from collections.abc import Callable
from typing import Any

from cascade_cli.core.claims import Refusal
from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Element, Page
from cascade_cli.core.platforms import magento, magento_api, opencart, oscar, prestashop, shopware, zencart
from cascade_cli.core.platforms.catalogue import ApiProduct, Catalogue
from cascade_cli.core.platforms.shopify import api as shopify_api
from cascade_cli.core.platforms.shopify import pages as shopify
from cascade_cli.core.platforms.shown import as_shown
from cascade_cli.core.platforms.woocommerce import pages as woocommerce
from cascade_cli.core.platforms.woocommerce import store_api
from cascade_cli.core.request import Endpoint
from cascade_cli.core.view import View

READERS: tuple[Callable[[Page, View], Offer | None], ...] = (
    woocommerce.page_offer,
    shopify.page_offer,
    magento.page_offer,
    prestashop.page_offer,
    shopware.page_offer,
    opencart.page_offer,
    zencart.page_offer,
    oscar.page_offer,
)
"""Each first looks for a mark of its platform, so another's page costs it next to nothing."""


def platform_offer(page: Page, view: View) -> Offer | None:
    """What the state of the page's platform says is on offer, if it says anything."""
    return as_shown(next(filter(None, (read(page, view) for read in READERS)), None), view.near_tags)


def platform_refusal(page: Page) -> Refusal | None:
    """Why the page is no product's, if its platform says what else it is."""
    if any(platform.is_listing(page) for platform in (magento, prestashop, zencart)):
        return Refusal("not_product", "the shop marks the page as a listing")
    if woocommerce.is_locked(page):
        return Refusal("not_product", "the product's page asks for a password")
    return None


def tile_offer(page: Page, tile: Element) -> Offer | None:
    """What the names that a platform gives a tile's parts say of its price or its stock."""
    return zencart.block_offer(page, tile) or woocommerce.tile_offer(tile)


def tile_caveat(page: Page) -> str | None:
    """Why no tile of this platform settles a price, if that is so."""
    return opencart.TILE_CAVEAT if opencart.is_shop(page) else None


def platform_endpoints(page: Page) -> list[Endpoint]:
    """The requests to its platform's API that may give a page's product, best first."""
    found = shopify_api.endpoints(page) if shopify.is_shop(page) else []
    return found or (store_api.endpoints(page) if store_api.is_shop(page) else [])


def platform_product(page: Page, reply: Any) -> ApiProduct | None:
    """The product in the reply to a map's request, if the reply has the shape of a platform's."""
    return shopify_api.reply_product(page, reply) or store_api.reply_product(page, reply)


def shop_catalogues(url: str, home: Page | None) -> list[Catalogue]:
    """The catalogues that a shop may publish: that of the platform which its home page shows, else each."""
    if home and (named := magento_api.shop_catalogue(home)):
        return [named]
    catalogues = [shopify_api.shop_catalogue(url, home), store_api.shop_catalogue(url, home)]
    shown = (shopify.is_shop(home), store_api.is_shop(home)) if home else (False, False)
    return [
        catalogue for catalogue, is_shown in zip(catalogues, shown, strict=True) if is_shown
    ] or catalogues


def listing_catalogue(url: str, page: Page | None) -> Catalogue | None:
    """The catalogue of just the products of this listing, if its platform has one."""
    return store_api.listing_catalogue(url, page) or shopify_api.listing_catalogue(url, page)
