"""The one command that `probe` recommends, and what it will cost."""

import shlex
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import DEFAULT_MAPS
from cascade_cli.core.addresses import address_of
from cascade_cli.core.verifier import sample_size
from cascade_cli.engine import siblings
from cascade_cli.engine.inspection import Inspection
from cascade_cli.engine.probe_site import MOST_REQUESTS

# A header, a proxy or a fetch service may hold a secret, and is not repeated.
_CARRIED = (
    "cookies",
    "sign_key",
    "signature_agent",
    "user_agent",
    "impersonate",
    "render",
    "wait_for",
    "delay",
)
_TO_START = 2
"""robots.txt and the page."""
_RENDERING = "a request for each script and call of the page"
_SEARCHING = "a request for each sitemap and each page of a listing, and more for products"


@dataclass(frozen=True, slots=True)
class Next:
    command: str
    requests: int | None
    """An estimate; None if that depends on what the shop does not state."""
    cost: str


def next_step(
    found: Inspection, pages: list[str], url: str | None, maps: Path, fetch: FetchOptions
) -> Next | None:
    """Return the command, ready to paste. `pages` and `url` are as the user gave them."""
    step, site = found.probe.advice.step, found.site
    folder = "" if maps == DEFAULT_MAPS else f" --maps {shlex.quote(str(maps))}"
    live, flags = shlex.quote(found.url or "URL"), _flags(fetch)
    if step != "heal" and (whole := _catalog(found, f"-o out.jsonl{folder}{flags}")):
        return whole
    of_the_site = {
        "render": Next(f"cascade probe {live}{flags} --render", None, _RENDERING),
        "genmap --render": Next(f"cascade genmap {live}{folder}{flags}", None, _RENDERING),
        "discover": Next(f"cascade discover {live}{flags}", None, _SEARCHING),
        "impersonate": None
        if fetch.impersonate
        else Next(
            f"cascade probe {live}{flags} --impersonate chrome",
            MOST_REQUESTS,
            f"up to {MOST_REQUESTS} requests",
        ),
    }
    if step is None or step in of_the_site:
        return of_the_site.get(step or "")
    given = [found.url or "PAGE" if page == "-" else page for page in pages]
    if site.robots or (pages[0] == "-" and found.url):
        return _of_live_pages(step, given, folder + flags)
    origin = f" --url {live}" if url or not found.url else ""
    if step == "crawl" and not url:
        return Next(_crawl(given, folder), 0, "no requests")
    # Crawl has no --url, and catalog reads one product's page just as it does.
    if step in ("crawl", "catalog"):
        step, given = "catalog", given[:1]
    return Next(f"cascade {step} {shlex.join(given)}{origin}{folder}", 0, "no requests")


def _catalog(found: Inspection, options: str) -> Next | None:
    """Return the command for a live shop with a catalogue API, or for its listing or home page."""
    bulk, listing, url = found.site.bulk, found.site.listing, found.url or ""
    if bulk and (not listing or bulk.start == url):
        start, page_size = bulk.start, bulk.page_size
        total = bulk.total or (listing.total if listing else None)
    elif listing and found.site.robots:
        start, page_size, total = url, listing.count, listing.total
    elif found.site.robots and found.probe.advice.step == "discover" and address_of(url).is_home:
        return Next(f"cascade catalog {shlex.quote(url)} {options}", None, _SEARCHING)
    else:
        return None
    command = f"cascade catalog {shlex.quote(start)} {options}"
    if total is None:
        cost = (
            f"at least a request for each {page_size} products, and {sample_size(1000)} to check a thousand"
        )
        return Next(command, None, cost if bulk or (listing and listing.next) else _SEARCHING)
    checks = min(sample_size(total), total)
    requests = _TO_START + ceil(total / page_size) + checks
    cost = f"{requests:,} or more requests for {total:,} products; {checks} of them check prices"
    return Next(command, requests, cost)


def _of_live_pages(step: str, urls: list[str], options: str) -> Next:
    command, requests = f"cascade {step} {shlex.join(urls)}{options}", _TO_START + len(urls) - 1
    if step == "crawl":
        return Next(_crawl(urls, options), requests, f"{requests} requests, and 1 for each further page")
    if step == "catalog":
        return Next(command, None, _SEARCHING)
    if step == "genmap" and len(urls) == 1:
        requests += siblings.MOST_REQUESTS
        return Next(command, requests, f"up to {requests} requests, to find more pages like it")
    return Next(command, requests, f"{requests} requests")


def _crawl(pages: list[str], options: str) -> str:
    listed = "printf '%s\\n'" if len(pages) > 1 else "echo"
    return f"{listed} {shlex.join(pages)} | cascade crawl -{options}"


def _flags(fetch: FetchOptions) -> str:
    changed = (name for name in _CARRIED if getattr(fetch, name) != getattr(FetchOptions, name))
    given = [part for name in changed for part in (f"--{name.replace('_', '-')}", str(getattr(fetch, name)))]
    return "".join(f" {shlex.quote(part)}" for part in given + ["--ignore-robots"] * fetch.ignore_robots)
