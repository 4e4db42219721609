"""Loading the pages that `probe` is given, to inspect them or to print their data."""

from dataclasses import dataclass

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.errors import LimitExceeded, NoPage
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import Reject
from cascade_cli.crawl.pages import load_entry, page_entry
from cascade_cli.engine.api.prober import ApiProber
from cascade_cli.engine.inspection import Inspection, Inspector
from cascade_cli.engine.probe_site import MOST_REQUESTS
from cascade_cli.engine.probe_values import data_at, locator_from
from cascade_cli.engine.store import MapStore
from cascade_cli.fetch.fetcher import Fetcher


@dataclass(frozen=True)
class Job:
    pages: list[str]
    url: str | None
    allowed: frozenset[str]
    store: MapStore
    thresholds: Thresholds
    sought: list[str]

    async def inspect(self, fetcher: Fetcher) -> Inspection:
        """A refusal by the shop is an answer to show. Any other failure leaves nothing to probe."""
        journal = fetcher.keep_journal()
        if len(self.pages) == 1 and fetcher.render_mode(self.pages[0]) == "never":
            journal.most = MOST_REQUESTS
        inspector = Inspector(ApiProber(fetcher, self.allowed), journal, self.thresholds, self.sought)
        first = await self._loaded(self.pages[0], fetcher)
        if isinstance(first, Reject) and first.status == "blocked":
            return await inspector.of_refusal(first)
        pages = [Analysis(_document(self.pages[0], first))]
        pages += [Analysis(_document(page, await self._loaded(page, fetcher))) for page in self.pages[1:]]
        try:
            return await inspector.of_pages(pages, self.store.get(pages[0].host))
        except LimitExceeded as error:
            raise LimitExceeded(f"{' or '.join(self.pages)}: {error}.") from None

    async def data(self, blob: str | None, path: str | None, fetcher: Fetcher) -> object:
        pasted = parse_json(blob) if blob and blob.startswith(("{", '"')) else None
        locator = locator_from(pasted or ({"blob": blob, "path": path} if blob else path))
        page = Analysis(_document(self.pages[0], await self._loaded(self.pages[0], fetcher)))
        if locator.blob != "api":
            return data_at(page, page.embedded.blobs(), locator)
        report = await ApiProber(fetcher, self.allowed).probe(
            page, self.store.get(page.host), self.thresholds, ()
        )
        return data_at(page, report.blobs, locator)

    async def _loaded(self, page: str, fetcher: Fetcher) -> Document | Reject:
        return await load_entry(page_entry(page, self.url), fetcher)


def _document(page: str, loaded: Document | Reject) -> Document:
    if isinstance(loaded, Reject):
        advice = " Check the address." if loaded.status == "gone" else ""
        raise NoPage(f"{page}: {loaded.reason}.{advice}", loaded.status)
    return loaded
