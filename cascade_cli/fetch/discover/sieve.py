"""Which URLs are products: by their spelling where that tells, else by reading a few of each shape."""

import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

from cascade_cli.core.addresses import kind_of, shape_of
from cascade_cli.core.verifier import spread

SAMPLES, SAMPLES_BEFORE_LEAVING_MANY = 6, 16
MOST_READ_ONE_BY_ONE = 60
"""Where one shape holds products and other pages. Of more, all pass, and the crawl rejects the rest."""
MOST_UNREADABLE = 12

log = logging.getLogger(__name__)


def _spread(urls: list[str], count: int) -> list[str]:
    """So many, from the first to the last: shops tend to sort their pages by kind."""
    return [urls[at] for at in spread(len(urls), count)]


class Sieve:
    """If `trusting`, the common shapes pass in doubt: a crawl can reject a page, but not one left out."""

    def __init__(self, judge: Callable[[str], Awaitable[bool | None]], *, trusting: bool) -> None:
        self._judge, self._trusting = judge, trusting
        self._verdicts: dict[str, bool | None] = {}
        self._product_shapes: set[tuple[str, bool]] = set()
        self._any_found = False
        self._unreadable = 0

    async def products(
        self, pages: Mapping[str, bool], *, vouched: bool = False, any_found: bool = False
    ) -> AsyncIterator[str]:
        """`pages` says of each URL whether it has an image; `vouched`, that its sitemap is of products."""
        self._any_found |= any_found
        children = Counter(url.rstrip("/").rpartition("/")[0] for url in pages)
        alike: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for url, has_image in pages.items():
            kind = kind_of(url)
            if kind == "other":
                continue
            is_folder = children[url.rstrip("/").removesuffix(".html")] > 1
            if (kind == "product" or (vouched and kind == "unknown")) and not is_folder:
                self._any_found = True
                yield url
            else:
                alike[shape_of(url) + "/" * is_folder, has_image].append(url)
        for shape, urls in sorted(alike.items(), key=lambda group: -len(group[1])):
            async for url in self._sift(shape, urls):
                self._any_found = True
                yield url

    async def _sift(self, shape: tuple[str, bool], urls: list[str]) -> AsyncIterator[str]:
        # Many shops put products, categories and plain pages side by side, each under a bare name.
        is_flat, are_few = shape[0].startswith("/*."), len(urls) <= MOST_READ_ONE_BY_ONE or not self._trusting
        is_likely = (
            self._trusting and (len(urls) > SAMPLES or not self._any_found) and not shape[0].endswith("/")
        )
        verdicts = {True, False} if is_flat and are_few else await self._sampled(shape, urls)
        if verdicts == {False}:
            if len(urls) > SAMPLES and kind_of(urls[0]) != "listing":
                log.info("%d URLs like %s are left out: no sample is a product.", len(urls), urls[0])
            return
        if len(verdicts) > 1 and not are_few:
            log.info("Both products and other pages have URLs like %s, so all are listed.", urls[0])
        for url in urls:
            verdict = await self._read(url) if are_few and len(verdicts) > 1 else self._verdicts.get(url)
            if verdict is None:
                verdict = verdicts == {True} or (is_likely and kind_of(url) != "listing")
            if verdict:
                yield url

    async def _sampled(self, shape: tuple[str, bool], urls: list[str]) -> set[bool]:
        if shape in self._product_shapes:
            return {True}
        read = [await self._read(url) for url in _spread(urls, SAMPLES)]
        if True not in read and len(urls) > MOST_READ_ONE_BY_ONE and kind_of(urls[0]) != "listing":
            read += [await self._read(url) for url in _spread(urls, SAMPLES_BEFORE_LEAVING_MANY)]
        if read == [True] * SAMPLES:
            self._product_shapes.add(shape)
        return {verdict for verdict in read if verdict is not None}

    async def _read(self, url: str) -> bool | None:
        """A shop that walls every page is not asked for more."""
        if url not in self._verdicts and self._unreadable < MOST_UNREADABLE:
            self._verdicts[url] = await self._judge(url)
            self._unreadable = self._unreadable + 1 if self._verdicts[url] is None else 0
        return self._verdicts.get(url)
