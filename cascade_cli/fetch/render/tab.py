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
SLOW_SCRIPT = 0.7
"""Seconds that a script may wait before it asks for more tiles."""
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
_PRESS = """words => {
  const says = new RegExp(`^\\\\W*(?:${words})[\\\\W\\\\d]*$`, "i");
  const button = [...document.querySelectorAll("button, a, [role=button], input[type=button]")].findLast(node =>
    says.test((node.innerText || node.value || "").trim()) && node.getClientRects().length && !node.disabled
    && /^(#|javascript:|$)/.test(node.getAttribute("href") || "") && !(node.form && node.type == "submit")
    && !node.closest("aside, footer, header"));
  if (button) button.click();
  return !!button;
}"""
# A screen at a time, from a little above the last end: a jump would pass what waits to be seen above the footer.
_SCROLL = """async () => {
  const isPane = box => box.clientHeight > innerHeight / 2 && /auto|scroll/.test(getComputedStyle(box).overflowY);
  const panes = [...document.querySelectorAll("main, div, section, ul")].filter(isPane).slice(0, 3);
  for (const box of [document.scrollingElement, ...panes]) {
    const end = box.scrollHeight, step = Math.max(innerHeight * 0.9, end / 200);
    for (let top = Math.max((box.lastEnd || 0) - 4 * step, 0); top < end; top += step) {
      box.scrollTo({top, behavior: "instant"});
      await new Promise(done => requestAnimationFrame(() => setTimeout(done, 10)));
    }
    box.lastEnd = end;
  }
  dispatchEvent(new Event("scroll"));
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
        cut = await _unfolded(relay, watch, seconds) if unfold and watch.has_amount else None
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


async def _unfolded(relay: Relay, watch: "_Watch", seconds: float) -> str | None:
    """Scroll and press "load more" until no link is added. Return why products may still lack, if they may."""
    seen: set[str] = set()
    for _ in range(MAX_ROUNDS):
        failures = relay.own_failures
        if not await _in_time(watch.ask_for_more(), relay, seconds) or relay.ended:
            return (relay.ended or _TIMED_OUT).reason
        seen |= watch.links
        if not watch.has_grown:
            if relay.own_failures > failures:
                return "a request for more of it failed"
            return "it removes tiles as it is scrolled" if len(seen - watch.links) > MOST_VANISHED else None
    return f"it was still growing after {MAX_ROUNDS} rounds of scrolling"


class _Watch:
    """Tells when a page has finished with itself."""

    def __init__(self, tab: Tab, relay: Relay, wait_for: str | None) -> None:
        self._tab, self._relay, self._wait_for = tab, relay, wait_for
        self.found = self.has_amount = self.has_grown = False
        self.links: set[str] = set()

    async def loaded(self, url: str) -> None:
        await self._tab.context.route("**/*", self._relay.take)
        await self._tab.goto(url, wait_until="commit", timeout=0)
        await self.settled()

    async def ask_for_more(self) -> None:
        before = set(await self._tab.evaluate(_LINKS))
        await self._tab.evaluate(_SCROLL)
        is_pressed = await self._tab.evaluate(_PRESS, MORE_WORDS)
        for delay in (0, SLOW_SCRIPT * (1 + is_pressed)):
            self._relay.last_active = time.monotonic() + delay
            await self.settled()
            self.links = set(await self._tab.evaluate(_LINKS))
            self.has_grown = not self.links <= before
            if self.has_grown:
                return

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
