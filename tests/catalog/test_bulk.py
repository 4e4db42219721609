import asyncio
from dataclasses import replace

import pytest

from cascade_cli.core.platforms import shop_catalogues
from cascade_cli.fetch.discover.bulk import Bulk
from cascade_cli.fetch.discover.site import Site
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.settings import FetchSettings, HostSettings
from tests.api.platform_replies import shopify_listed


@pytest.mark.parametrize(
    ("sizes", "came", "is_whole", "is_capped"),
    [
        ((250, 250, 250, 250), 750, False, True),
        ((250, 7), 257, True, False),
        ((30, 30, 0), 60, True, False),
        ((0,), 0, False, False),
    ],
)
def test_where_a_catalogue_ends(serve, sizes, came, is_whole, is_capped):
    def routes(asked):
        page = asked.path.partition("&page=")[2]
        listed = (
            shopify_listed(f"pan-{page}-{n}", "5.00") for n in range(sizes[int(page) - 1] if page else 0)
        )
        return {"products": list(listed)} if page else None

    async def read(url):
        async with Fetcher(FetchSettings(default=HostSettings(delay=0))) as fetcher:
            bulk = Bulk(Site(url, fetcher), replace(shop_catalogues(url, None)[0], last_page=3))
            return sum([len(finds) async for finds in bulk.pages()]), bulk.is_whole, bulk.is_capped

    assert asyncio.run(read(f"{serve(routes).url}/")) == (came, is_whole, is_capped)
