"""Whether the price that won includes tax, where the page or its data says so."""

from collections.abc import Iterator, Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.cues import without_rate
from cascade_cli.core.view.marks import BESIDE

LONGEST_NOTE = 90


def choose_tax_included(evidence: Evidence, price: Claim, tags: Sequence[PriceCandidate]) -> Choice | None:
    stated = evidence.said_with(price, "tax_included")
    own = [tag for tag in tags if tag.value == price.value and not tag.is_other]
    shown = [
        Claim("tax_included", included, "visible", node=tag.node)
        for tag in own
        for included in _said_of(evidence, tag, tags)
    ]
    claims = sorted([*shown[:1], *stated], key=lambda claim: not claim.from_platform)
    return Ground.STATED.choice(claims[0], why="said of the price") if claims else None


def _said_of(evidence: Evidence, tag: PriceCandidate, tags: Sequence[PriceCandidate]) -> Iterator[bool]:
    """By its own label, by the same price shown with or without tax beside it, or by a note just below it."""
    if tag.has(Mark.WITH_TAX, Mark.BEFORE_TAX, Mark.NET_OF_NEIGHBOUR):
        yield tag.has(Mark.WITH_TAX)
    for other in tags:
        if other.is_beside(tag) and other.has(Mark.BEFORE_TAX) and may_add_tax(other.value, tag.value):
            yield True
    labelled = {
        at for other in tags if other.value != tag.value for at in (other.span.stop - 1, other.span.stop)
    }
    runs = evidence.view.runs
    for at in range(tag.span.stop, min(tag.span.stop + BESIDE, len(runs))):
        if len(note := runs.texts[at]) <= LONGEST_NOTE and not runs.is_hidden(runs.holder(at)):
            gross, net = (phrase_in(without_rate(note), kind) for kind in ("price_gross", "price_net"))
            is_anothers = at in labelled and any(other.has(Mark.WITH_TAX, Mark.BEFORE_TAX) for other in tags)
            if bool(gross) != bool(net) and not is_anothers and (gross or (net and " " in net[0])):
                yield bool(gross)
