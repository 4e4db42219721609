"""The probe job: all that one page holds, what a crawl would make of it, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from cascade_cli.core.assemble import Thresholds, place_of
from cascade_cli.core.claims import Choice, Claim, Reading
from cascade_cli.core.embedded import Blob
from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.extract import Extraction, extract_page
from cascade_cli.core.listing import read_listing
from cascade_cli.core.listing.alone import own_product
from cascade_cli.core.maps import Map, describe
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.record import Outcome, Record, Reject, plain
from cascade_cli.engine.probe_values import MatchRow, matches_of
from cascade_cli.learn.draft.selectors import selector_for

MOST_AMOUNTS = 6

Standing = Literal["won", "agrees", "conflicts", "unused"]
Step = Literal["crawl", "genmap", "genmap --render", "heal", "render", "impersonate", "discover", "catalog"]


@dataclass(frozen=True, slots=True)
class BlobRow:
    name: str
    kind: str
    size: int
    product: str | None
    """The path to the page's own product, if the blob holds it."""


@dataclass(frozen=True, slots=True)
class ClaimRow:
    field: str
    value: Any
    source: str
    blob: str | None
    at: str
    standing: Standing
    doubts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AmountRow:
    """A value that may be the price, with what each of its features adds to its score."""

    value: Any
    at: str
    score: float
    ruled_out: bool
    signals: dict[str, float]
    probability: float


@dataclass(frozen=True, slots=True)
class RequestRow:
    """JSON that the page asked for, a map's request that would serve it, or why one would not."""

    method: str
    url: str
    kind: Literal["product", "other", "template", "refused"]


@dataclass(frozen=True, slots=True)
class Advice:
    """The tier that serves the page, if one does, and the step that comes next."""

    tier: int | None
    words: str
    step: Step | None
    by_map: bool = False
    """If so, `words` go on from the map's name."""


@dataclass(frozen=True, slots=True)
class Probe:
    outcome: Outcome
    advice: Advice
    blobs: Sequence[Blob] = ()
    claims: Sequence[ClaimRow] = ()
    amounts: Sequence[AmountRow] = ()
    matches: Sequence[MatchRow] = ()
    why: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each field's reasons for its winner, the main one first."""
    requests: Sequence[RequestRow] = ()
    tiles: Sequence[Record] = ()
    """For a listing, the best guess at each of its products."""

    def to_dict(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            "blobs": plain([blob_row(blob) for blob in self.blobs]),
            "claims": plain(self.claims),
            "matches": plain(self.matches),
            "record": outcome.to_dict() if isinstance(outcome, Record) else None,
            "reject": outcome.to_dict() if isinstance(outcome, Reject) else None,
            "why": plain(dict(self.why)),
            "amounts": plain(self.amounts),
            "requests": plain(self.requests),
            "tiles": plain(self.tiles),
            "tier": self.advice.tier,
        }


def probe(page: Analysis, map: Map | None, thresholds: Thresholds, sought: Sequence[str] = ()) -> Probe:
    """The outcome is a crawl's, which stops at the first agreement. The claims are every reader's."""
    blobs: list[Blob] = []
    matches: list[MatchRow] = []
    try:
        blobs += page.embedded.blobs()
        matches += [row for value in dict.fromkeys(sought) for row in matches_of(page, value)]
        extraction, reading = extract_page(page, map, thresholds)
        listed = read_listing(page).tiles if isinstance(extraction.outcome, Reject) else ()
        tiles = [] if own_product(page, extraction.outcome, listed) else [tile.record for tile in listed]
    except LimitExceeded as error:
        unread = probe_of_reject(Reject(page.document.url, page.document.line, "error", str(error)))
        return replace(unread, blobs=blobs, matches=matches)
    why = tuple((field, choice.why) for field, choice in reading.choices.items() if choice.why)
    claims, amounts = _claims(page, reading), _amounts(page, reading)
    listing = Advice(None, "this is a listing, and not the page of one product", "catalog")
    advice = listing if tiles else _advice(extraction)
    return Probe(extraction.outcome, advice, blobs, claims, amounts, matches, why, tiles=tiles)


def probe_of_reject(reject: Reject) -> Probe:
    """For an answer that no reader sees, such as a 403."""
    return Probe(reject, _advice(Extraction(reject)))


def blob_row(blob: Blob) -> BlobRow:
    try:
        product = blob.product.offer.cursor.path if blob.product else None
    except LimitExceeded:
        return BlobRow(blob.name, f"{blob.kind}, past a limit", blob.size, None)
    return BlobRow(blob.name, blob.kind, blob.size, product)


def _claims(page: Analysis, reading: Reading) -> list[ClaimRow]:
    """In the record's order, each field's winner first."""
    try:
        others = read_page(page, thorough=True).claims
    except LimitExceeded:  # in a blob that a crawl had no need of
        others = ()
    weighed = (
        claim for each in reading.choices.values() for claim in (each.claim, *each.confirmed_by, *each.rivals)
    )
    rows: dict[tuple[str, ...], ClaimRow] = {}
    for claim in (*weighed, *reading.claims, *others):
        row = _claim_row(page, claim, reading.choices.get(claim.field))
        rows.setdefault((row.field, str(row.value), row.source, str(row.blob), row.at), row)
    order = {field: number for number, field in enumerate(Record.__dataclass_fields__)}
    return sorted(rows.values(), key=lambda row: (order.get(row.field, len(order)), row.standing != "won"))


def _claim_row(page: Analysis, claim: Claim, choice: Choice | None) -> ClaimRow:
    locator = claim.locator
    is_shown = claim.node is not None and not (locator.path or locator.css or locator.xpath)
    at = selector_for(page, claim.node) if is_shown and claim.node is not None else place_of(claim)
    at = describe(locator) if claim.source == "map" else at
    return ClaimRow(
        claim.field, claim.value, claim.source, locator.blob, at, _standing(claim, choice), claim.doubts
    )


def _standing(claim: Claim, choice: Choice | None) -> Standing:
    if choice is None:
        return "unused"
    if claim is choice.claim:
        return "won"
    if claim.value == choice.claim.value or agrees(claim.field, claim.value, choice.claim.value):
        return "agrees"
    # Sources word these in their own ways, and one does not make the other wrong.
    return "unused" if claim.field in ("description", "image", "specs", "variants") else "conflicts"


def _amounts(page: Analysis, reading: Reading) -> list[AmountRow]:
    return [
        AmountRow(
            price.value,
            _claim_row(page, price.claim, None).at,
            round(price.score, 2),
            price.is_other,
            {words: round(weight, 2) for words, weight in price.reasons.items() if abs(weight) >= 0.05},
            round(price.probability, 3),
        )
        for price in reading.prices[:MOST_AMOUNTS]
    ]


def _advice(extraction: Extraction) -> Advice:
    outcome = extraction.outcome
    if extraction.drift:
        tier = _tier(outcome) if isinstance(outcome, Record) else None
        return Advice(tier, f"the map no longer fits this page ({extraction.drift[0]})", "heal")
    if isinstance(outcome, Reject):
        return _advice_on_reject(outcome, shell=extraction.shell)
    tier = _tier(outcome)
    if tier == 2:
        return Advice(tier, "through the shop's API", "crawl", by_map=True)
    if tier == 3:
        return Advice(tier, f'template "{extraction.template}"', "crawl", by_map=True)
    if outcome.price is None:
        return Advice(
            tier, "the page gives a product but no price; if it has one, a map can say where", "genmap"
        )
    if extraction.settled:
        return Advice(tier, "read from the page's embedded data, with no map and no model", "crawl")
    return Advice(tier, "read from the visible page; a map would pin its selectors and watch them", "genmap")


def _advice_on_reject(reject: Reject, *, shell: bool) -> Advice:
    if shell:
        return Advice(None, "this is an empty JavaScript shell: its data comes later, from an API", "render")
    if reject.status == "blocked":
        return Advice(None, "this is a challenge or a wall, and not the shop's page", "impersonate")
    if reject.status == "review":
        return Advice(None, "it would be held for review; a map can say which value is right", "genmap")
    if reject.status == "not_product":
        return Advice(None, "this is not the page of one product", "discover")
    return Advice(None, "the page cannot be read whole", None)


def _tier(record: Record) -> int:
    return {"api": 2, "map": 3}.get(record.source, 1)
