"""The one command that `probe` recommends, and what it will cost."""

import shlex
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from cascade_cli.cli.fetch_options import FetchOptions
from cascade_cli.cli.options import DEFAULT_MAPS
from cascade_cli.core.verifier import sample_size
from cascade_cli.engine import siblings
from cascade_cli.engine.inspection import Inspection
from cascade_cli.engine.probe_site import MOST_REQUESTS, SiteFacts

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


@dataclass(frozen=True, slots=True)
class Next:
    command: str
    requests: int | None
    """An estimate; None if the shop states no total."""
    cost: str


def next_step(
    found: Inspection, pages: list[str], url: str | None, maps: Path, fetch: FetchOptions
) -> Next | None:
    """Return the command, ready to paste. `pages` and `url` are as the user gave them."""
    step, site = found.probe.advice.step, found.site
    live, is_live = shlex.quote(found.url or "URL"), site.robots is not None
    given = shlex.join(found.url or "PAGE" if page == "-" else page for page in pages)
    origin = f" --url {live}" if (url and pages[0] != "-") or not found.url else ""
    folder = "" if maps == DEFAULT_MAPS else f" --maps {shlex.quote(str(maps))}"
    flags, fetches = _flags(fetch), is_live or pages[0] == "-"
    own = flags if fetches else ""
    if site.bulk and step != "heal" and (not site.listing or site.bulk.start == found.url):
        command = f"cascade catalog {shlex.quote(site.bulk.start)} -o out.jsonl{folder}{flags}"
        return _paged(
            command, site.bulk.total or (site.listing.total if site.listing else None), site.bulk.page_size
        )
    if step == "catalog" and is_live and site.listing:
        return _of_listing(f"cascade catalog {shlex.quote(pages[0])} -o out.jsonl{folder}{flags}", site)
    # A list can name a saved page's address only as JSON, and catalog reads one such page just as crawl does.
    saved = (
        f"cascade catalog {shlex.quote(pages[0] if pages[0] != '-' else found.url or 'PAGE')}{origin}{folder}"
    )
    listing = "printf '%s\\n'" if len(pages) > 1 else "echo"
    each = len(pages) + 1 if fetches else 0
    sampled = each + siblings.MOST_REQUESTS * (fetches and len(pages) == 1)
    commands = {
        "crawl": (
            saved if url and not fetches else f"{listing} {given} | cascade crawl -{folder}{own}",
            each,
        ),
        "genmap": (f"cascade genmap {given}{origin}{folder}{own}", sampled),
        "genmap --render": (f"cascade genmap {live}{folder}{flags}", None),
        "heal": (f"cascade heal {given}{origin}{folder}{own}", each),
        "render": (f"cascade probe {live}{flags} --render", None),
        "impersonate": (f"cascade probe {live}{flags} --impersonate chrome", MOST_REQUESTS),
        "catalog": (saved, None if fetches else 0),
        "discover": (f"cascade discover {live}{flags}", None),
    }
    if step is None or (step == "impersonate" and fetch.impersonate):
        return None
    command, requests = commands[step]
    if requests is None:
        what = "script and call of the page" if "render" in step else "sitemap, or page of a listing"
        return Next(command, None, f"a request for each {what}")
    cost = f"{'up to ' * (requests != each)}{requests} requests" if requests else "no requests"
    return Next(
        command, requests, cost + ", and 1 for each further page" * bool(step == "crawl" and requests)
    )


def _of_listing(command: str, site: SiteFacts) -> Next:
    assert site.listing
    listing = site.listing
    return _paged(command, listing.total or (None if listing.next else listing.count), listing.count)


def _paged(command: str, total: int | None, page_size: int) -> Next:
    if total is None:
        return Next(
            command,
            None,
            f"a request for each {page_size} products, and {sample_size(page_size)} or more to check",
        )
    checks = min(sample_size(total), total)
    requests = _TO_START + ceil(total / page_size) + checks
    return Next(
        command,
        requests,
        f"about {requests:,} requests for {total:,} products; {checks} of them check prices",
    )


def _flags(fetch: FetchOptions) -> str:
    changed = (name for name in _CARRIED if getattr(fetch, name) != getattr(FetchOptions, name))
    given = [part for name in changed for part in (f"--{name.replace('_', '-')}", str(getattr(fetch, name)))]
    return "".join(f" {shlex.quote(part)}" for part in given + ["--ignore-robots"] * fetch.ignore_robots)
