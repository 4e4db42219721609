"""The browser and what its pages share, behind the one call that the fetcher makes."""

from playwright.async_api import Error

from cascade_cli.core.page import Document
from cascade_cli.fetch.hops import Trip
from cascade_cli.fetch.messages import Failure, Rendered, Response
from cascade_cli.fetch.render.browser import Chromium
from cascade_cli.fetch.render.relay import Files, Relay, Send
from cascade_cli.fetch.render.tab import render


class Renderer:
    def __init__(self, chromium: str | None, send: Send) -> None:
        self._chromium = Chromium(chromium)
        self._send = send
        self._files = Files()

    async def render(
        self, document: Document, page: Response, trip: Trip, wait_for: str | None, *, unfold: bool
    ) -> Rendered | Failure:
        try:
            async with self._chromium.tab() as tab:
                relay = Relay(page, trip, self._send, self._files)
                return await render(tab, relay, document, wait_for, trip.seconds, unfold=unfold)
        except TimeoutError:
            return Failure("fetch_error", "the browser did not open a tab for this page", transient=True)
        except Error as error:
            cause = error.message.partition("\n")[0].partition(" at http")[0][:120]
            return Failure("fetch_error", f"the browser failed on this page ({cause})", transient=True)

    async def close(self) -> None:
        await self._chromium.close()
