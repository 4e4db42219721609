"""One page in the browser, from its fetched bytes to the markup that its scripts leave."""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import replace

from playwright.async_api import Error
from playwright.async_api import Page as Tab

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.listing.paging import MORE_WORDS
from cascade_cli.core.page import Document
from cascade_cli.core.values import find_amounts
from cascade_cli.fetch import bodies
from cascade_cli.fetch.messages import MAX_BODY_BYTES, Failure, Rendered
from cascade_cli.fetch.render.relay import Relay

TICK = 0.05
QUIET = 0.5
"""A page is done when it has made no request and changed no text for so many seconds."""
PATIENCE = 4.0
"""How long a quiet page with no amount in it may still fill itself, and a page's text may keep changing."""
READING_SECONDS = 20
MAX_ROUNDS = 100
SLOW_BUTTON = 1.5
MOST_VANISHED = 5
"""Links that may leave a page as it grows, such as those of a rotating banner."""

_STATE = """selector => {
  let found = true;
  try { found = !selector || !!document.querySelector(selector) } catch { found = null }
  const text = document.body ? document.body.innerText : "";
  return [found, text.slice(0, 200000), document.readyState];
}"""
_LINKS = """() => [...document.links].filter(a => a.getClientRects().length).map(a => a.href.split("#")[0])"""
# The last such button is the grid's. A link with an address is the pager's to follow, and a form is never sent.
_ASK_FOR_MORE = """words => {
  const says = new RegExp(`^\\\\W*(?:${words})[\\\\W\\\\d]*$`, "i");
  const button = [...document.querySelectorAll("button, a, [role=button], input[type=button]")].findLast(node =>
    says.test((node.innerText || node.value || "").trim()) && node.getClientRects().length && !node.disabled
    && /^(#|javascript:|$)/.test(node.getAttribute("href") || "") && !(node.form && node.type == "submit")
    && !node.closest("aside, footer, header"));
  if (button) button.click();
  const boxes = [document.scrollingElement, ...document.querySelectorAll("main, div, section, ul")];
  for (const box of boxes) if (box && box.scrollHeight > box.clientHeight) box.scrollTop = box.scrollHeight;
  for (const target of [window, document]) target.dispatchEvent(new Event("scroll"));
  return !!button;
}"""
_TIMED_OUT = Failure("fetch_error", "timed out before the page was rendered (see --timeout)", transient=True)


async def render(
    tab: Tab, relay: Relay, document: Document, wait_for: str | None, seconds: float, *, unfold: bool
) -> Rendered | Failure:
    """`seconds` is what is left of --timeout. With `unfold`, each round of scrolling has as long again."""
    watch = _Watch(tab, relay, wait_for)
    try:
        is_settled = await _in_time(watch.loaded(document.final_url or ""), relay, seconds)
        if relay.ended:
            return relay.ended
        if not (is_settled or watch.found) and wait_for:
            return replace(_TIMED_OUT, reason=f"timed out waiting for {wait_for} (--wait-for)")
        if not (is_settled or watch.has_amount):
            return _TIMED_OUT
        cut = await _unfolded(tab, relay, watch, seconds) if unfold and watch.has_amount else None
        markup = (await asyncio.wait_for(tab.content(), READING_SECONDS)).encode(errors="replace")
    except TimeoutError:
        return _TIMED_OUT
    finally:
        await asyncio.gather(relay.close(), return_exceptions=True)
    if len(markup) > MAX_BODY_BYTES:
        return bodies.too_large(MAX_BODY_BYTES)
    done = replace(document, body=markup, content_type="text/html; charset=utf-8")
    if relay.page.final_url != document.final_url:  # a script sent the tab elsewhere
        done = replace(done, final_url=relay.page.final_url)
    return Rendered(
        done, document, tuple(relay.exchanges), relay.withheld.get(True), relay.withheld.get(False), cut
    )


async def _in_time(job: Coroutine[None, None, None], relay: Relay, seconds: float) -> bool:
    """Return whether the job ended. Waiting for a turn at a host costs no time."""
    work = asyncio.create_task(job)
    try:
        while not (work.done() or relay.ended) and seconds > 0:
            began = time.monotonic()
            await asyncio.wait([work], timeout=TICK)
            seconds -= 0 if relay.queued else time.monotonic() - began
        if work.done():
            work.result()
        return work.done()
    finally:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)


async def _unfolded(tab: Tab, relay: Relay, watch: "_Watch", seconds: float) -> str | None:
    """Scroll and press "load more" until no link is added. Return why products may still lack, if they may."""
    seen: set[str] = set(await tab.evaluate(_LINKS))
    for _ in range(MAX_ROUNDS):
        failures, before = relay.own_failures, len(seen)
        is_pressed = await tab.evaluate(_ASK_FOR_MORE, MORE_WORDS)
        relay.last_active = time.monotonic()
        is_settled = await _in_time(watch.settled(), relay, seconds)
        links = set(await tab.evaluate(_LINKS))
        if is_pressed and links <= seen and is_settled:  # a script may wait a while before it asks
            relay.last_active = time.monotonic() + SLOW_BUTTON
            is_settled = await _in_time(watch.settled(), relay, seconds)
            links = set(await tab.evaluate(_LINKS))
        seen |= links
        if relay.ended or not is_settled:
            return (relay.ended or _TIMED_OUT).reason
        if len(seen) == before:
            if relay.own_failures > failures:
                return "a request for more of it failed"
            return "it removes tiles as it is scrolled" if len(seen - links) > MOST_VANISHED else None
    return f"it was still growing after {MAX_ROUNDS} rounds of scrolling"


class _Watch:
    """Tells when a page has finished with itself."""

    def __init__(self, tab: Tab, relay: Relay, wait_for: str | None) -> None:
        self._tab, self._relay, self._wait_for = tab, relay, wait_for
        self.found = self.has_amount = False

    async def loaded(self, url: str) -> None:
        await self._tab.context.route("**/*", self._relay.take)
        await self._tab.goto(url, wait_until="commit", timeout=0)
        await self.settled()

    async def settled(self) -> None:
        last_text, changed, loaded_at = None, time.monotonic(), None
        while True:
            await asyncio.sleep(2 * TICK)
            now = time.monotonic()  # before the look, which on a busy machine is answered late
            text, loaded = await self._look()
            if text != last_text:
                last_text, changed = text, time.monotonic()
                self.has_amount = any(amount.sign for amount in find_amounts(text[:20_000]))
            loaded_at = (loaded_at or time.monotonic()) if loaded else None
            idle = now - max(self._relay.last_active, loaded_at or now)
            if self._relay.busy or not self.found or idle < QUIET:
                continue
            if idle >= PATIENCE or (now - changed >= QUIET and (self.has_amount or self._wait_for)):
                return

    async def _look(self) -> tuple[str, bool]:
        try:
            found, text, state = await self._tab.evaluate(_STATE, self._wait_for)
        except Error as error:
            if "navigat" in error.message:
                return "", False
            raise
        if found is None:
            raise CascadeError(f"--wait-for {self._wait_for} is not a CSS selector.")
        self.found = bool(found)
        return str(text), state != "loading"
