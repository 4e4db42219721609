"""For `probe`: where a value is, the data at a locator, and the locators that hold on several pages."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.embedded import Blob
from cascade_cli.core.embedded.products.cursors import OWN, containers
from cascade_cli.core.embedded.references import bounded
from cascade_cli.core.errors import CascadeError, LimitExceeded, Refused
from cascade_cli.core.find import Match, find_in_blobs, find_in_elements
from cascade_cli.core.find_source import Origin, origins
from cascade_cli.core.maps.files import locator_data
from cascade_cli.core.maps.locate import hits
from cascade_cli.core.maps.queries import css_query, path_query
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element, text_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.draft.selectors import selector_for, selectors
from cascade_cli.learn.samples import Sample

MOST_ELEMENTS = 40
"""For each value sought. Each costs a selector."""
MOST_ORIGINS = 200
"""For each value sought and blob."""
MOST_SELECTORS = 2
"""Of one element, to try on other pages."""


@dataclass(frozen=True, slots=True)
class SourceRow:
    """A place in the page as it was sent: match number `index` of `css`, then `attr`, then `paths`."""

    line: int | None
    css: str
    index: int = 0
    attr: str | None = None
    paths: tuple[str, ...] = ()
    literal: str | None = None


@dataclass(frozen=True, slots=True)
class MatchRow:
    find: str
    blob: str | None
    path: str
    value: Any
    locator: object
    """As a map spells it."""
    source: SourceRow | None


@dataclass(frozen=True, slots=True)
class LocatorRow:
    field: str
    """Or the value that was sought."""
    locator: object
    holds: bool
    values: tuple[Any, ...]
    """One for each page."""
    fault: str | None = None


def matches_of(page: Analysis, value: str) -> Iterator[MatchRow]:
    in_blobs = find_in_blobs(page, value)
    by_blob: dict[str, list[Match]] = defaultdict(list)
    for match in in_blobs:
        by_blob[match.blob or ""].append(match)
    known: dict[int, Origin | None] = {}
    for blob, own in by_blob.items():
        cursors = [match.cursor for match in own[:MOST_ORIGINS] if match.cursor and blob != "api"]
        known |= zip(map(id, own), origins(page, blob, cursors), strict=False)
    for match in (*in_blobs, *find_in_elements(page, value)[:MOST_ELEMENTS]):
        if match.node is None:
            locator = Locator(blob=match.blob, path=match.path, scale=match.scale)
            source = _source(page, match.blob or "", origin) if (origin := known.get(id(match))) else None
        else:
            css = selector_for(page, match.node)
            locator = Locator(css=css, attr=match.attr, scale=match.scale)
            source = SourceRow(match.node.sourceline, css, attr=match.attr)
        yield MatchRow(
            value, match.blob, locator.css or match.path, match.value, locator_data(locator), source
        )


def _source(page: Analysis, blob: str, origin: Origin) -> SourceRow:
    node = origin.node
    naming = next((name for name in ("id", "itemprop", "property", "name", "type") if node.get(name)), None)
    if node.tag == "script" and naming != "id" and blob in (node.text or ""):
        css = f"script:contains({json.dumps(blob)})"
    elif naming and node.get(naming, "").isascii() and node.get(naming, "").isprintable():
        css = f"{'script' if node.tag == 'script' else ''}[{naming}={json.dumps(node.get(naming))}]"
    else:
        css = "script" if node.tag == "script" else f"[{origin.attr}]" if origin.attr else "*"
    alike = select(page.parsed, css)
    line = node.sourceline and node.sourceline + origin.lines_down
    return SourceRow(
        line, css, alike.index(node) if node in alike else 0, origin.attr, origin.paths, origin.literal
    )


def data_at(page: Analysis, blobs: Sequence[Blob], locator: Locator) -> Any:
    """Return a blob's data at a path, or an element's text, as plain JSON data. Raises `Refused` if there is none."""
    blob = next((each for each in blobs if each.name == locator.blob), None)
    if locator.blob and not (blob := blob or page.embedded.blob(locator.blob)):
        listed = ", ".join(each.name for each in blobs) or "none"
        raise CascadeError(f"The page has no blob {locator.blob}. It has: {listed}.")
    try:
        if blob:
            found = _written_out(path_query(locator.path or "@").search(blob.data))
        else:
            css_query(locator.css or "")
            texts = list(dict.fromkeys(_raw_values(page, locator)))
            found = texts if len(texts) > 1 else next(iter(texts), None)
    except (ValueError, TypeError) as error:
        raise CascadeError(f"--path {locator.path or locator.css}: {error}.") from None
    except (LimitExceeded, RecursionError):
        raise LimitExceeded(
            f"{locator.blob} is too large or deep to print. Give a narrower --path."
        ) from None
    if found is None and (locator.path or not blob):
        raise Refused(f"Nothing is at {locator.path or locator.css}. --find VALUE gives paths.")
    return found


def _written_out(data: Any) -> Any:
    """A view repeats the page's own entry under `_own`, and its references may form cycles."""
    copies: dict[int, Any] = {id(node): {} if isinstance(node, dict) else [] for node in containers(data)}
    for node in containers(data):
        if isinstance(node, dict):
            copies[id(node)] |= {key: copies.get(id(each), each) for key, each in node.items() if key != OWN}
        else:
            copies[id(node)] += [copies.get(id(each), each) for each in node]
    return bounded(copies.get(id(data), data))


def _raw_values(page: Analysis, locator: Locator) -> list[Any]:
    return [
        text_of(hit.node) if hit.raw is None and hit.node is not None else hit.raw
        for hit in hits(page, locator)
    ]


def field_locators(pages: Sequence[Analysis]) -> list[LocatorRow]:
    """Return the locators of each page's fields, audited on all the pages."""
    samples = [Sample(page) for page in pages]
    tried: dict[str, dict[Locator, None]] = defaultdict(dict)
    for sample in samples:
        for field, choice in sample.reading.choices.items():
            for claim in (choice.claim, *choice.confirmed_by) if field not in ("specs", "variants") else ():
                tried[field] |= dict.fromkeys(_locators_of(sample.page, field, claim.locator, claim.node))
    rows = []
    for field, locators in tried.items():
        held_in: set[str | None] = set()  # one that holds is enough for a blob, and for the visible page
        for locator in locators:
            row = None if locator.blob in held_in else _audited(field, locator, samples)
            rows += [row] if row else []
            held_in |= {locator.blob} if row and row.holds else set()
    return rows


def _audited(field: str, locator: Locator, samples: Sequence[Sample]) -> LocatorRow | None:
    """Return None for a locator that gives no page's own value, since its claim took more than a locator can say."""
    audited = audit_locator(field, locator, samples)
    values = tuple(map(audited.values.get, samples))
    own = (sample.reading.choices.get(field) for sample in samples)
    if not any(choice and choice.claim.value == value for choice, value in zip(own, values, strict=True)):
        return None
    fault = next((each.words for each in audited.findings), None)
    return LocatorRow(field, locator_data(locator), not fault and None not in values, values, fault)


def _locators_of(page: Analysis, field: str, own: Locator, node: Element | None) -> list[Locator]:
    if own.path or own.css or own.xpath:
        return [own]
    found = [] if node is None else selectors(page, node, field)[:MOST_SELECTORS]
    return [replace(own, css=css) for _, css in found]


def match_locators(pages: Sequence[Analysis], matches: Sequence[MatchRow]) -> list[LocatorRow]:
    """Return the matches' locators. One holds if it gives a single value on every page."""
    rows: dict[str, LocatorRow] = {}
    for match in matches:
        found = [
            list(dict.fromkeys(map(str, _raw_values(page, locator_from(match.locator))))) for page in pages
        ]
        values = tuple(each[0] if len(each) == 1 else each or None for each in found)
        holds = all(len(each) == 1 for each in found)
        rows.setdefault(str(match.locator), LocatorRow(match.find, match.locator, holds, values))
    return list(rows.values())


def locator_from(data: Any) -> Locator:
    """Return the locator of a match, from the JSON that `--find` prints."""
    parts = {"css": data} if isinstance(data, str) else data if isinstance(data, dict) else {}
    texts = {key: value for key, value in parts.items() if isinstance(value, str)}
    return Locator(
        blob=texts.get("blob"), path=texts.get("path"), css=texts.get("css"), attr=texts.get("attr")
    )
