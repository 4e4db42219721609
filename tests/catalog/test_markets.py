"""A catalogue stays in the market and the language of the page that is given."""

import re
from dataclasses import replace

import pytest

from tests.api.platform_replies import store_product
from tests.catalog.shop import Pans, right
from tests.loopback import Reply


@pytest.mark.parametrize("api", ["shopify", None])
@pytest.mark.parametrize(("start", "mark"), [("/en-de", r"^/en-de"), ("/?country=DE", r"[?&]country=DE")])
def test_the_given_market_is_asked_for_everywhere(catalog, serve, api, start, mark):
    pans = Pans(35, api)

    def routes(asked):
        """Outside the market, every price is in pounds."""
        reply = pans(replace(asked, path=re.sub(mark, "", asked.path) or "/"))
        if not isinstance(reply, str):
            return reply
        if not re.search(mark, asked.path):
            return reply.replace("EUR", "GBP")
        return reply.replace('href="/', 'href="/en-de/') if start == "/en-de" else reply

    shop = serve(routes)
    found = catalog(shop, start)
    assert {(record["currency"], record["source"]) for record in found.records} == {
        ("EUR", "api" if api else "listing")
    }
    assert len(found.records) == 35 and not found.rejects
    assert all(re.search(mark, record["url"].removeprefix(shop.url)) for record in found.records)


@pytest.mark.parametrize("folder", ["", "/de"])
def test_an_api_that_lists_every_language_gives_one(catalog, serve, folder):
    def routes(asked):
        if "/wc/store/" in asked.path:
            links = {f"{shop.url}{each}/product/pan-{n}": n for each in ("", "/de", "/fr") for n in (1, 2)}
            found = [store_product(f"pan-{n}", f"{n}50", permalink=link) for link, n in links.items()]
            return Reply(found, headers={"X-WP-Total": 6})
        return '<body class="woocommerce"><h1>Pans</h1>' if asked.path == f"{folder}/" else None

    shop = serve(routes)
    found = catalog(shop, f"{folder}/", "--check=0")
    assert (found.prices, found.rejects) == (right(2), [])
    assert all(record["url"].startswith(f"{shop.url}{folder}/product/") for record in found.records)
