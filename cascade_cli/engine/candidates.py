"""The values that a held page offers for a field, each with the words around it, for a person to choose from."""

from dataclasses import dataclass

from cascade_cli.core.assemble import place_of
from cascade_cli.core.claims import Claim, Reading
from cascade_cli.core.pipeline import Analysis

MOST_CANDIDATES = 6
RUNS_AROUND = 3


@dataclass(frozen=True, slots=True)
class Candidate:
    value: str
    stated_in: tuple[str, ...]
    """Where the page's data has it, such as `json-ld offers.price`."""
    words: tuple[str, str, str] | None
    """If the page shows it: the text before, its own and the text after."""


def candidates_for(page: Analysis, reading: Reading, key: str) -> list[Candidate]:
    """Best first. For a price, the amounts that the judge weighed, then the page's other ones."""
    choice, view = reading.choices.get(key), page.view
    claims = [choice.claim] if choice else []
    spans: dict[object, range] = {}
    if key == "price":
        tags = [tag for tag in page.ranked_tags if not view.is_foreign(tag.node)]
        claims += [*(weighed.claim for weighed in reading.prices), *(tag.claim() for tag in tags)]
        spans = {tag.value: tag.span for tag in reversed(tags)}
    claims += [*(choice.rivals if choice else ()), *(claim for claim in reading.claims if claim.field == key)]
    by_value: dict[object, list[Claim]] = {}
    for claim in claims:
        if not isinstance(claim.value, dict | list | tuple):
            by_value.setdefault(claim.value, []).append(claim)
    return [_candidate(page, alike, spans.get(value)) for value, alike in by_value.items()][:MOST_CANDIDATES]


def _candidate(page: Analysis, claims: list[Claim], span: range | None) -> Candidate:
    runs = page.view.runs
    shown = (runs.span(claim.node) for claim in claims if claim.node is not None)
    span = span or next(filter(None, shown), None)
    stated = {claim.source: place_of(claim) for claim in reversed(claims) if claim.source != "visible"}
    words = None
    if span:
        before = " ".join(runs.shown(range(span.start - RUNS_AROUND, span.start)))
        after = " ".join(runs.shown(range(span.stop, span.stop + RUNS_AROUND)))
        words = before, " ".join(runs.texts[span.start : span.stop]), after
    return Candidate(
        str(claims[0].value), tuple(f"{source} {place}" for source, place in stated.items()), words
    )
