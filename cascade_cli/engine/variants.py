"""`--follow-variants`: a variant that its product's page does not price is read from its own address."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urldefrag, urlsplit

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.extract import extract_document
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document, Page
from cascade_cli.core.platforms import prestashop
from cascade_cli.core.record import UNAVAILABLE, Outcome, Record, Reject, Variant, record_in, with_warnings
from cascade_cli.core.request import VariantRequest
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.core.values.words import pattern
from cascade_cli.engine.mender import Submit
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_REQUESTS = 250
"""For one product."""
AT_ONCE = 4
_TOO_MANY = f"a product gets at most {MOST_REQUESTS} requests"
_FORM = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}


@dataclass(frozen=True, slots=True)
class Followed:
    """A product's variants once they have been followed, and a warning for each cause that left some unpriced."""

    variants: tuple[Variant, ...]
    warnings: tuple[str, ...]

    def applied_to(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Reject):
            guess = outcome.record and record_in(self.applied_to(outcome.record))
            return replace(outcome, record=guess)
        return with_warnings(replace(outcome, variants=self.variants), *self.warnings)


Read = tuple[Variant, str | None]
"""A variant, and why it could not be priced."""


class VariantFollower:
    def __init__(self, fetcher: Fetcher, submit: Submit, thresholds: Thresholds) -> None:
        self._fetcher, self._submit, self._thresholds = fetcher, submit, thresholds
        self._warned: set[str | None] = set()

    async def follow(self, document: Document, outcome: Outcome, map_: Map | None) -> Followed | None:
        """Return the variants of this page's product; None if it has none that lacks a price."""
        record, url = record_in(outcome), document.final_url
        if not (record and url) or all(variant.price is not None for variant in record.variants):
            return None
        requests = await self._run(_platform_requests, document)
        if requests and not isinstance(requests, str):
            read = await self._by_requests(url, record, requests)
        else:
            read = await self._by_pages(url, record, map_)
        warnings = _warnings(read)
        if warnings and (host := host_of(url)) not in self._warned:
            self._warned.add(host)
            log.warning("%s: some variants stay unpriced. Each record's `_meta.warnings` says why.", host)
        return Followed(tuple(variant for variant, _ in read), warnings)

    async def _by_requests(self, url: str, record: Record, queue: list[VariantRequest]) -> list[Read]:
        """Each reply names the combinations beside its own, so that all that exist are reached."""
        priced = [variant for variant in record.variants if variant.price is not None]
        failed: list[Read] = []
        seen, sent = set[str](), 0
        while queue:
            request = queue.pop(0)
            is_known = request.url in seen or any(each.options == request.options for each in priced)
            seen.add(request.url)
            if is_known:
                continue
            sent += 1
            answer = await self._ask(url, request) if sent <= MOST_REQUESTS else _TOO_MANY
            if isinstance(answer, str):
                failed.append((Variant(options=request.options), answer))
            else:
                priced += [answer[0]] * all(each.options != answer[0].options for each in priced)
                queue += answer[1]
        return [*((variant, None) for variant in priced), *failed]

    async def _ask(self, origin: str, request: VariantRequest) -> tuple[Variant, list[VariantRequest]] | str:
        if not _is_on_site(request.url, origin):
            return "its address is on another site"
        reply = await self._fetcher.send(Request(request.url, "POST", _FORM, request.form.encode(), origin))
        if isinstance(reply, Failure):
            return reply.reason
        return (
            await self._run(prestashop.refreshed, request, reply.body) or "the shop's reply does not price it"
        )

    async def _by_pages(self, url: str, record: Record, map_: Map | None) -> list[Read]:
        unpriced = (variant.url for variant in record.variants if variant.price is None and variant.url)
        addresses = [each for each in dict.fromkeys(unpriced) if urldefrag(each).url != urldefrag(url).url]
        pages: dict[str | None, Record | str] = dict.fromkeys(addresses, _TOO_MANY)
        for start in range(0, min(len(addresses), MOST_REQUESTS), AT_ONCE):
            some = addresses[:MOST_REQUESTS][start : start + AT_ONCE]
            found = await asyncio.gather(*(self._page(url, address, map_) for address in some))
            pages.update(zip(some, found, strict=True))
        offers = {(page.price, page.sku) for page in (record, *pages.values()) if isinstance(page, Record)}
        return [
            (variant, None)
            if variant.price is not None
            else _from_page(variant, record, pages.get(variant.url), do_pages_differ=len(offers) > 1)
            for variant in record.variants
        ]

    async def _page(self, origin: str, url: str, map_: Map | None) -> Record | str:
        if not _is_on_site(url, origin):
            return "its address is on another site"
        fetch = self._fetcher.render if self._fetcher.render_mode(url) == "always" else self._fetcher.page
        fetched = await fetch(url, origin=origin)
        if isinstance(fetched, Failure):
            return fetched.reason
        document = fetched if isinstance(fetched, Document) else fetched.document
        if urldefrag(document.final_url or "").url == urldefrag(origin).url:
            return "its address leads back to the product"
        found = await self._run(extract_document, document, map_, self._thresholds)
        if isinstance(found, str):
            return found
        return found.outcome if isinstance(found.outcome, Record) else found.outcome.reason

    async def _run(self, job: Callable[..., T], *args: object) -> T | str:
        """Return a job's result from a worker, or why it failed."""
        try:
            return await asyncio.wrap_future(self._submit(job, *args))
        except CascadeError as error:
            return str(error)


def _platform_requests(document: Document) -> list[VariantRequest]:
    return prestashop.variant_requests(Page(document))


def _is_on_site(url: str, origin: str) -> bool:
    return is_same_site(host_of(url) or "", host_of(origin) or "")


def _from_page(
    variant: Variant, product: Record, page: Record | str | None, *, do_pages_differ: bool
) -> Read:
    """Many shops send the same page for each variant, and switch in the browser. Its price is then the default's."""
    if not isinstance(page, Record):
        return variant, page or "it has no address of its own"
    paths = {urlsplit(url or "").path for url in (page.meta.final_url, product.meta.final_url)}
    if (page.variants or len(paths) == 1) and not do_pages_differ:
        return variant, "its address gives the same page as the product's"
    if page.currency and product.currency and page.currency != product.currency:
        return variant, f"its page is in {page.currency}"
    own_rows = {label: value for label, value in page.specs.items() if label not in product.specs}
    options = {label: value for label, value in own_rows.items() if pattern("option_name").fullmatch(label)}
    read = replace(
        variant,
        options=options if options and variant.options.keys() <= {"Variant"} else variant.options,
        sku=variant.sku or (page.sku if page.sku != product.sku else None),
        gtin=variant.gtin or (page.gtin if page.gtin != product.gtin else None),
        price=page.price,
        regular_price=page.regular_price,
        availability=page.availability or variant.availability,
    )
    return (
        read,
        "its page gives no price" if page.price is None and read.availability not in UNAVAILABLE else None,
    )


def _warnings(read: Sequence[Read]) -> tuple[str, ...]:
    by_cause: dict[str, list[Variant]] = {}
    for variant, cause in read:
        if cause:
            by_cause.setdefault(cause, []).append(variant)
    return tuple(
        f"variants: {len(lost)} not priced, such as {lost[0].url or ', '.join(lost[0].options.values())}: {cause}"
        for cause, lost in by_cause.items()
    )
