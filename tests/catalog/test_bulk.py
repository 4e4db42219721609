import asyncio
from dataclasses import replace

import pytest

from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.fetch.discover.bulk import first_served
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.settings import FetchSettings, HostSettings
from tests.api.platform_replies import shopify_listed


@pytest.mark.parametrize(
    ("sizes", "came", "is_whole", "is_capped"),
    [
        ((250, 250, 250, 250), 1000, False, True),
        ((249, 247, 7, 0), 503, True, False),
        ((30, 30, 0), 60, True, False),
        ((250, None, 7, 0), 257, False, False),
        ((7, None), 7, True, False),
        ((0,), None, False, False),
    ],
)
def test_where_a_catalogue_ends(serve, sizes, came, is_whole, is_capped):
    def routes(asked):
        page = asked.path.partition("&page=")[2]
        if not page or (size := sizes[int(page) - 1]) is None:
            return None
        return {"products": [shopify_listed(f"pan-{page}-{n}", "5.00") for n in range(size)]}

    async def read(url):
        async with Fetcher(FetchSettings(default=HostSettings(delay=0))) as fetcher:
            bulk = await first_served(
                Site(url, fetcher), [replace(shop_catalogues(url, None)[0], last_page=4)]
            )
            if bulk is None:
                return None, False, False
            return sum([len(finds) async for finds in bulk.pages()]), bulk.is_whole, bulk.is_capped

    assert asyncio.run(read(f"{serve(routes).url}/")) == (came, is_whole, is_capped)
