"""A page of tiles to records, from the same view as a product's page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.addresses import product_address, tile_key
from cascade_cli.core.assemble import Thresholds, provenance_of
from cascade_cli.core.claims import Choice, Claim, Doubt
from cascade_cli.core.judge.currency import Implied, currency_of_tag
from cascade_cli.core.judge.gate import refuse_document
from cascade_cli.core.listing.evidence import TileEvidence, tile_evidence
from cascade_cli.core.listing.prices import Answer, fitted, judge_tiles, objection_to
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import tile_caveat
from cascade_cli.core.record import Meta, Outcome, Record, Reject
from cascade_cli.core.scoring import Ranking
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.cues import ends_with, starts_with

ONE_WITNESS = 0.95
"""The most confidence in a tile that no product page has borne out."""
DETAIL = 0.85
WORTH_A_LOOK = 0.2
RANGE_WARNING = "price: the low end of a range"


@dataclass(frozen=True, slots=True)
class Tile:
    url: str
    record: Record
    """The best guess, whatever its confidence."""
    doubt: str | None = None
    """Why the tile settles no price."""
    is_range: bool = False
    sign: str = ""
    is_provisional: bool = False
    """Its doubt is only that the product's page may add to the price that it plainly shows."""


@dataclass(frozen=True, slots=True)
class Listing:
    tiles: tuple[Tile, ...] = ()
    total: int | None = None
    """How many products it says that it has, over all its pages."""


def read_listing(page: Analysis) -> Listing:
    """The products of a page's grid, each once. A product's own page has none, or its recommendations."""
    if refuse_document(page.parsed):
        return Listing()
    evidence, total = tile_evidence(page.view)
    verdicts = judge_tiles([tile.shown for tile in evidence], fitted())
    implied: Implied = {}
    caveat = tile_caveat(page.parsed) if evidence else None
    tiles = [_tile(page, *judged, implied, caveat) for judged in zip(evidence, verdicts, strict=True)]
    return Listing(_each_once(tiles), total)


def outcome_of(record: Record, doubt: str | None, thresholds: Thresholds) -> Outcome:
    """A bulk source's record, or the reject that holds it back for review."""
    fields, limits = record.meta.fields, {"price": thresholds.record} | dict(thresholds.fields)
    reason = (doubt if thresholds.record else None) or "; ".join(
        f"its {record.source} gives the {field} a confidence of {fields[field].confidence:g}, below {limit:g}"
        for field, limit in limits.items()
        if field in fields and fields[field].confidence < limit
    )
    return Reject(record.url, record.meta.line, "review", reason, record) if reason else record


def _tile(
    page: Analysis, evidence: TileEvidence, ranking: Ranking[Answer], implied: Implied, caveat: str | None
) -> Tile:
    choices = {name: Choice(claim, DETAIL) for name, claim in evidence.details.items()}
    answer = ranking.ranked[0].answer if ranking.confidence >= WORTH_A_LOOK else None
    if answer:
        choices |= priced(page, evidence, answer, min(ranking.confidence, ONE_WITNESS), implied)
    is_range = bool(answer and is_low_end(evidence, answer))
    meta = Meta(
        line=page.document.line,
        fetched_at=page.document.fetched_at,
        found_on=page.url,
        warnings=(RANGE_WARNING,) * is_range + ((f"price: {caveat}",) if caveat else ()),
        fields={name: provenance_of(choice) for name, choice in choices.items()},
    )
    values = {name: choice.claim.value for name, choice in choices.items()}
    confidence = choices["price"].confidence if answer else 0.0
    record = Record(url=evidence.url, source="listing", confidence=confidence, meta=meta, **values)
    doubt, sign = _doubt(answer), answer.tag.sign if answer and answer.tag else ""
    return Tile(evidence.url, record, doubt or caveat, is_range, sign, bool(caveat and not doubt))


def _doubt(answer: Answer | None) -> str | None:
    if answer is None:
        return "its tile shows no price"
    mark = objection_to(answer)
    return mark and f"the likeliest amount on its tile is marked: {mark}"


def priced(
    page: Analysis, evidence: TileEvidence, answer: Answer, confidence: float, implied: Implied
) -> dict[str, Choice]:
    tag, stated = answer.tag, evidence.stated
    agreeing = [claim for claim in [stated.get("price")] if claim and claim.value == answer.value]
    price = Choice(tag.claim(), confidence, tuple(agreeing)) if tag else Choice(stated["price"], confidence)
    named = [stated["currency"]] if "currency" in stated else []
    found = {"price": price, "currency": currency_of_tag(page.view, tag, named, implied)}
    tags = [tag for tag in evidence.shown.tags if tag.span.start not in evidence.shown.name]
    if former := _former(tags, answer) or (stated.get("regular_price") if agreeing else None):
        found["regular_price"] = Choice(former, DETAIL)
    if tag and (is_taxed := _is_taxed(tag, evidence)) is not None:
        found["tax_included"] = Choice(Claim("tax_included", is_taxed, "visible", node=tag.node), DETAIL)
    return {name: choice for name, choice in found.items() if choice}


def _former(tags: Sequence[PriceCandidate], answer: Answer) -> Claim | None:
    """Of two bare prices side by side, a style sheet that we cannot see has crossed out the higher."""
    is_twin = answer.tag is not None and answer.tag.has(Mark.LOWER_TWIN)
    higher = [tag for tag in tags if tag.value > answer.value]
    former = [tag for tag in higher if tag.is_former or (is_twin and tag.is_plain)]
    best = min(former, key=lambda tag: not tag.has(Mark.STRUCK), default=None)
    return best.claim("regular_price") if best else None


def _is_taxed(tag: PriceCandidate, evidence: TileEvidence) -> bool | None:
    if tag.has(Mark.WITH_TAX, Mark.BEFORE_TAX):
        return tag.has(Mark.WITH_TAX)
    nets = (other for other in evidence.shown.tags if other.has(Mark.BEFORE_TAX))
    return True if any(may_add_tax(net.value, tag.value) for net in nets) else None


def is_low_end(evidence: TileEvidence, answer: Answer) -> bool:
    if (tag := answer.tag) is None:
        return Doubt.RANGE_LOW in evidence.stated["price"].doubts
    is_open_ended = (
        ends_with(tag.before, "price_from", 3) or tag.after == "+" or starts_with(tag.after, "price_from")
    )
    return is_open_ended or any(other.has(Mark.RANGE_TOP) for other in evidence.shown.tags)


def _each_once(tiles: list[Tile]) -> tuple[Tile, ...]:
    """Each under its own address. Tiles that differ in their looks keep the query that tells them apart."""
    by_product: dict[str, dict[object, Tile]] = defaultdict(dict)
    for tile in tiles:
        looks = tile.record.name, tile.record.price, tile.record.image
        same = by_product[tile_key(tile.url)]
        twin = next((key for key, other in same.items() if other.url == tile.url), looks)
        if twin not in same or tile.record.confidence > same[twin].record.confidence:
            same[twin] = tile
    return tuple(
        _at(tile, tile.url if len(same) > 1 else product_address(tile.url))
        for same in by_product.values()
        for tile in same.values()
    )


def _at(tile: Tile, url: str) -> Tile:
    return tile if url == tile.url else replace(tile, url=url, record=replace(tile.record, url=url))
