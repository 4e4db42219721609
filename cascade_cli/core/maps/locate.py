"""The reader that runs a map's locator: claims, or the kind of drift that kept it from giving one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from lxml import etree

from cascade_cli.core.claims import Choice, Claim, Locator
from cascade_cli.core.maps import describe, field_of
from cascade_cli.core.maps.queries import path_query, regex_find, xpath_query
from cascade_cli.core.maps.select import select
from cascade_cli.core.maps.typed import read_as, stated_value
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.readers.trail import is_category, names_product
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values import clean_text, machine_price, parse_field, same_value
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.view import Mark, PriceCandidate, price_text, visible_text
from cascade_cli.core.view.labels import crumbs, labelled, spec_rows

DriftKind = Literal["no_match", "several", "unparsed", "struck", "marked", "disagrees"]

MOST_HITS = 60
MOST_RUNS_IN_A_BARE_PRICE = 4
_PRICES = ("price", "regular_price")
# Where an element's value is when it is not in its text.
_ATTRIBUTES = {
    "image": ("content", "data-src", "src", "href"),
    "rating": ("content", "aria-label", "title", "data-rating", "class", "style"),
}
_UNPARSED = {
    "number": "single number",
    "money": "single amount",
    "date": "date that can be read in only one way",
}
_USUAL_ATTRIBUTES = ("content", "value", "href", "alt")


@dataclass(frozen=True, slots=True)
class Drift:
    """One way in which a locator fails on one page."""

    key: str
    kind: DriftKind
    detail: str

    def __str__(self) -> str:
        return f"{self.key}: {self.detail}"


@dataclass(frozen=True, slots=True)
class Found:
    """What a locator gives on a page: a claim or drift."""

    claim: Claim | None = None
    drift: Drift | None = None
    amount: PriceCandidate | None = None
    """For a price on the visible page, what the visible reader makes of it."""
    among: tuple["Found", ...] = ()
    """Where the drift is several names, or several prices in one element, each of them."""


@dataclass(frozen=True, slots=True)
class Hit:
    """One thing that a locator matched, before it is parsed. `raw` None stands for the node's own value."""

    raw: Any
    node: Element | None = None
    machine: bool = False

    @property
    def text(self) -> Any:
        return _price_or_text(self.node) if self.raw is None else self.raw


def read_locator(
    page: Analysis, key: str, locator: Locator, currency: str | None = None, within: Element | None = None
) -> Found:
    """Return what a locator, or else the first of its alternatives that matches, gives on a page.

    `key` is a template's key. `currency` tells how to read a price such as 1.250. With `within`, such as a row,
    selectors start from that element.
    """
    missed = []
    for each in locator.alternatives:
        found = (
            _entries(page, key, each, within) if each.each else _read_one(page, key, each, currency, within)
        )
        if not found.drift or found.drift.kind not in ("no_match", "struck"):
            return found
        missed.append(found.drift)
    struck = next((drift for drift in missed if drift.kind == "struck"), None)
    nothing = Drift(key, "no_match", f'"{describe(locator)}" matches nothing') if locator.otherwise else None
    return Found(drift=struck or nothing or missed[0])


def _entries(page: Analysis, key: str, locator: Locator, within: Element | None) -> Found:
    """Return a list of objects. A key that is lacking is null; one that is unreadable is null, and drift too."""
    entries, drifts, blank = [], [], []
    for node in elements_of(page, locator, within):
        read = {name: read_locator(page, EXTRA + name, part, within=node) for name, part in locator.fields}
        entry = {name: found.claim.value if found.claim else None for name, found in read.items()}
        drifts += [found.drift for found in read.values() if found.drift and found.drift.kind != "no_match"]
        if any(value is not None for value in entry.values()):
            entries.append((node, entry))
        elif node.find("th") is None and not page.view.runs.is_hidden(node) and visible_text(node):
            blank.append(node)
    classes = {node.get("class") for node, _ in entries}  # an advert among them has its own
    for lost in (node for node in blank if node.get("class") in classes):
        drifts.append(Drift("an entry", "unparsed", f'no key is found in "{visible_text(lost)[:60]}"'))
    shown = [entry for node, entry in entries if not page.view.runs.is_hidden(node)]
    kept = [entry for node, entry in entries if not (page.view.runs.is_hidden(node) and entry in shown)]
    drift = next((Drift(key, each.kind, str(each).removeprefix(EXTRA)) for each in drifts), None)
    if not kept:
        return Found(drift=drift or Drift(key, "no_match", f'"{describe(locator)}" matches nothing'))
    return Found(Claim(key, kept, "map", locator, entries[0][0]), drift)


def _read_one(
    page: Analysis, key: str, locator: Locator, currency: str | None, within: Element | None
) -> Found:
    def drift(kind: DriftKind, what: str) -> Found:
        return Found(drift=Drift(key, kind, f'"{describe(locator)}" {what}'))

    matched = hits(page, locator, within)
    if not matched:
        return drift("no_match", "matches nothing")
    by_hit = [(hit, list(_read(page, key, locator, hit, currency))) for hit in _shown_first(page, matched)]
    read = [each for _, own in by_hit for each in own]
    claims = [each.claim for each in read if each.claim]
    if not claims or locator.type:
        samples = (_raws(key, hit)[0] if hit.raw is None else hit.raw for hit, own in by_hit if not own)
        texts = (clean_text(each) if _is_scalar(each) else "an object or a list" for each in samples)
        if text := next(filter(None, texts), None):
            wanted = _UNPARSED.get(locator.type or "") or (locator.type or key).removeprefix(EXTRA)
            return drift("unparsed", f'reads "{text[:60]}", which is no {wanted}')
    if not claims:
        return drift("no_match", "matches only an empty element")
    if joined := _joined(key, locator, claims):
        return Found(joined)
    values = _distinct(claims)
    if key == "price" and len(values) == 2:  # "from 10 to 20" is one price, its low end
        tops = {tag.value for tag in page.view.near_tags if tag.has(Mark.RANGE_TOP)}
        read = [each for each in read if each.claim and each.claim.value not in tops] or read
        values = _distinct([each.claim for each in read if each.claim])
    if len(values) > 1:
        shown = ", ".join(str(claim.value)[:30] for claim in values[:4])
        several = drift("several", f"matches {len(values)} different values ({shown})")
        return replace(several, among=tuple(read)) if key == "name" or len(matched) == 1 else several
    best = min(read, key=lambda each: (each.claim is None, bool(each.amount and each.amount.is_other)))
    if key == "price" and _is_former(page, best):
        return drift("struck", f"reads {values[0].value}, which is struck through or a former price")
    return best


def hits(page: Analysis, locator: Locator, within: Element | None = None) -> list[Hit]:
    """Everything that a locator matches, refined by its label, attribute and regex."""
    if locator.otherwise:
        return next(filter(None, (hits(page, each, within) for each in locator.alternatives)), [])
    if locator.value is not None:
        found = [Hit(locator.value, machine=True)]
    elif locator.each:
        found = [
            Hit(None, node) for node in select(page.parsed, locator.each, within) if isinstance(node, Element)
        ]
    elif locator.blob:
        found = _in_blob(page, locator)
    else:
        found = list(_in_tree(page, locator, within))[: None if locator.all else MOST_HITS]
    if not (locator.regex or locator.split):
        return found
    scalars = (hit for hit in found if _is_scalar(hit.raw))
    return [replace(hit, raw=part) for hit in scalars for part in _parts(locator, str(hit.text))]


def elements_of(page: Analysis, locator: Locator, within: Element | None = None) -> list[Element]:
    """Return the elements that a locator matches."""
    return [hit.node for hit in hits(page, locator, within) if hit.node is not None]


def _parts(locator: Locator, text: str) -> list[str]:
    kept = regex_find(locator.regex, text) if locator.regex else text
    return [] if not kept else kept.split(locator.split) if locator.split else [kept]


def agrees(field: str, one: Any, other: Any) -> bool:
    """Return whether two values are the same or, for a name, which a shop words in several ways, alike."""
    return same_value(field, one, other) or (field == "name" and likeness(one, other) >= ALIKE)


def as_field(key: str, claim: Claim, name: Choice | None, page: Analysis) -> Claim | None:
    """Return a claim as the record has it. A trail gives its deepest step before the product, if that is a category."""
    if key != "breadcrumb":
        return claim
    product = name.claim.value if name else page.view.title_text
    is_product = same_value("name", claim.value[-1], product) or names_product(claim.value[-1], product)
    trail = claim.value[:-1] if is_product else claim.value
    is_deep = len(trail) > 1 or not is_product
    return (
        replace(claim, field=field_of(key), value=trail[-1])
        if is_deep and is_category(page.view, trail[-1])
        else None
    )


def _price_or_text(node: Element | None) -> str:
    text = visible_text(node) if node is not None else ""
    return price_text(node) if node is not None and len(text) < 20 and len(node) else text


def _is_scalar(value: object) -> bool:
    return not isinstance(value, dict | list)


def _in_blob(page: Analysis, locator: Locator) -> list[Hit]:
    blob = page.embedded.blob(locator.blob or "")
    try:
        found = path_query(locator.path or "").search(blob.data) if blob else None
    except (ValueError, TypeError, RecursionError):  # a function was given the wrong type, or a cycle
        return []
    values = found[: None if locator.all else MOST_HITS] if isinstance(found, list) else [found]
    return [Hit(value, machine=True) for value in values if value is not None and value != ""]


def _in_tree(page: Analysis, locator: Locator, within: Element | None) -> Iterator[Hit]:
    try:
        result = (
            select(page.parsed, locator.css, within)
            if locator.css
            else xpath_query(locator.xpath or "")(page.root if within is None else within)
        )
    except etree.XPathError:
        return
    for each in result if isinstance(result, list) else [result]:
        if not isinstance(each, Element):
            yield from _text_hit(each)
        elif locator.label:
            for text, node in labelled(page.view.runs, each, locator.label, listed=locator.all):
                yield from _element_hit(node, locator.attr) if node is not None else [Hit(text)]
        else:
            yield from _element_hit(each, locator.attr)


def _text_hit(result: Any) -> Iterator[Hit]:
    if str(result).strip():
        owner = result.getparent() if hasattr(result, "getparent") else None
        owner = owner.getparent() if owner is not None and result.is_tail else owner
        plain = str(result) if isinstance(result, str) else result
        yield Hit(plain, owner, machine=getattr(result, "is_attribute", False))


def _element_hit(node: Element, attr: str | None) -> Iterator[Hit]:
    if not attr:
        yield Hit(None, node)
    elif value := node.get(attr.lower()):
        yield Hit(value, node, machine=attr.lower() not in ("aria-label", "title", "alt"))


def _shown_first(page: Analysis, matched: list[Hit]) -> list[Hit]:
    """Pages keep hidden copies, for other screens and other variants. They count only if nothing shows."""
    if len(matched) == 1:
        return matched
    runs = page.view.runs
    return [hit for hit in matched if hit.node is None or not runs.is_hidden(hit.node)] or matched


def _read(page: Analysis, key: str, locator: Locator, hit: Hit, currency: str | None) -> Iterator[Found]:
    def found(value: Any, amount: PriceCandidate | None = None) -> Found:
        if locator.scale and isinstance(value, Decimal):
            value /= locator.scale
        source: Literal["api", "map"] = "api" if locator.blob == "api" else "map"
        return Found(Claim(field_of(key), value, source, locator, hit.node), amount=amount)

    if key in _PRICES and hit.raw is None and hit.node is not None:
        amounts = _amounts_in(page, key, hit.node)
        if len({each.value for each in amounts}) > 1 or (amounts and not (locator.decimal or currency)):
            yield from (found(each.value, each) for each in amounts)
            return
        if amounts:  # one amount, and the map says how its separators are meant
            value = _parsed(page, key, locator, Hit(price_text(amounts[0].node)), currency)
            several = len(page.view.tags_within(page.view.runs.span(amounts[0].node))) > 1
            yield found(amounts[0].value if several or value is None else value, amounts[0])
            return
        if len(page.view.runs.span(hit.node)) > MOST_RUNS_IN_A_BARE_PRICE:
            return  # a box that has lost its price still has numbers: a quantity, a tax rate
    if (value := _parsed(page, key, locator, hit, currency)) is not None:
        yield found(value, _shown_as(page, hit.node, value) if key in _PRICES else None)


def _shown_as(page: Analysis, node: Element | None, price: Decimal) -> PriceCandidate | None:
    """Return the amount behind a price that was cut from an element's text or read from its attribute."""
    tags = page.view.tags_within(page.view.runs.span(node)) if node is not None else []
    return max((tag for tag in tags if tag.value == price), key=lambda tag: tag.is_plain, default=None)


def _amounts_in(page: Analysis, key: str, node: Element) -> list[PriceCandidate]:
    """One element may hold the price with the former one, a saving or a unit price beside it."""
    span = page.view.runs.span(node)
    amounts = [each for each in page.view.tags_within(span) if each.span.start >= span.start]
    if key == "regular_price":
        return [each for each in amounts if each.is_former] or amounts
    possible = [tag for tag in amounts if not tag.is_other]
    plain = [tag for tag in possible if tag.is_plain]
    return plain or possible or [tag for tag in amounts if not tag.has(Mark.STRUCK)] or amounts


def _parsed(page: Analysis, key: str, locator: Locator, hit: Hit, currency: str | None) -> Any:
    if hit.raw is None and hit.node is not None:
        if key in ("spec_table", "specs"):
            return spec_rows(hit.node) or None
        if key == "breadcrumb":
            return crumbs(hit.node) or None
    if locator.type not in (None, "text"):
        stated = stated_value(locator.type, hit.node) if hit.raw is None and hit.node is not None else None
        raws = [stated, hit.text or _raws(key, hit)[-1]] if hit.raw is None else [None, hit.raw]
        values = (read_as(locator, raw, page.parsed, machine=hit.machine or raw is stated) for raw in raws)
        return next((value for value in values if value is not None), None)
    field = "extra" if key.startswith(EXTRA) else field_of(key)
    for number, raw in enumerate(_raws(key, hit) if hit.raw is None else [hit.raw]):
        if field == "rating" and locator.scale:
            raw = (machine_price(raw) or 0) / locator.scale
        # An attribute may hold display text too, such as "$1,299".
        for machine in (True, False) if hit.machine or number else (False,):
            value = parse_field(
                field, raw, machine=machine, page=page.parsed, decimal=locator.decimal, currency=currency
            )
            if value is not None:
                return value
            if locator.blob and field in _PRICES and not any(map(str.isalpha, str(raw))) and "." in str(raw):
                break
    return None


def _raws(key: str, hit: Hit) -> list[str | None]:
    """An element's text, then the attributes that may hold its value."""
    node = hit.node
    if node is None:
        return [None]
    if key == "image":
        node = next(node.iter("img"), node)
    text = price_text(node) if key in _PRICES else visible_text(node)
    if node.tag in ("title", "textarea", "script"):
        text = node.text or ""
    others = _ATTRIBUTES.get(key) or (() if text else _USUAL_ATTRIBUTES)
    return [None if key == "image" else text, *filter(None, map(node.get, others))]


def _joined(key: str, locator: Locator, claims: Sequence[Claim]) -> Claim | None:
    """The keys whose several matches make one value."""
    values = [claim.value for claim in claims]
    if key in ("spec_table", "specs"):
        return replace(claims[0], value={label: text for rows in values for label, text in rows.items()})
    if key == "breadcrumb":
        trail = [crumb for each in values for crumb in (each if isinstance(each, list) else [each])]
        return replace(claims[0], value=trail)
    if locator.all and key.startswith(EXTRA):
        return replace(claims[0], value=values)
    if locator.all and key == "description":
        return replace(claims[0], value=" ".join(dict.fromkeys(values)))
    return claims[0] if key == "image" else None


def _distinct(claims: Sequence[Claim]) -> list[Claim]:
    kept: list[Claim] = []
    for claim in claims:
        if not any(same_value(claim.field, claim.value, other.value) for other in kept):
            kept.append(claim)
    return kept


def _is_former(page: Analysis, found: Found) -> bool:
    if found.amount:
        return found.amount.is_former or found.amount.has(Mark.STRUCK)
    node = found.claim.node if found.claim else None
    return node is not None and page.view.is_struck(node)
