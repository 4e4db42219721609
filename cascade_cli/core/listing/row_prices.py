"""The price of each row of products. The tile reader marks and weighs the amounts, and the map's table applies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.core.claims import Choice, Claim, Locator
from cascade_cli.core.judge.currency import Implied
from cascade_cli.core.listing import DETAIL, RANGE_WARNING, is_low_end, priced
from cascade_cli.core.listing.cards import Card
from cascade_cli.core.listing.evidence import tile_evidence
from cascade_cli.core.listing.prices import Answer, fitted, judge_tiles, objection_to
from cascade_cli.core.maps import Template, describe, marks
from cascade_cli.core.maps.locate import Drift, hits, read_locator
from cascade_cli.core.maps.reconcile import WITHOUT_LOCATOR
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import DEFAULT_CONFIDENCE
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.links import Link, on_site

Places = Sequence[tuple[Locator, Element]]
"""A locator's alternatives, each with the element that it starts from."""


@dataclass(frozen=True, slots=True)
class RowOffer:
    choices: dict[str, Choice] = field(default_factory=dict)
    drift: Drift | None = None
    doubt: str | None = None
    warnings: tuple[str, ...] = ()


class RowPrices:
    """Each row is given as its element, the one that completes it and its link, and is then known by its number."""

    def __init__(
        self, page: Analysis, rows: Sequence[tuple[Element, Element | None, Element | None]]
    ) -> None:
        self._page, self._implied = page, Implied()
        self.evidence = tile_evidence(page.view, [self._card(*row) for row in rows])[0][: len(rows)]
        self._rankings = judge_tiles([each.shown for each in self.evidence], fitted())

    def judged(self, number: int, least: float = DEFAULT_CONFIDENCE) -> Answer | None:
        """Return the price that the tile reader gives a row by itself, if it is that sure."""
        ranking = self._rankings[number]
        return (
            ranking.winner
            if ranking.winner and ranking.confidence >= least and not objection_to(ranking.winner)
            else None
        )

    def kinds(self, number: int, tag: PriceCandidate) -> set[str]:
        """Return the kinds of mark on one of a row's amounts."""
        tags = self.evidence[number].shown.tags
        is_undercut = any(
            each.has(Mark.LOWER_TWIN) and each.value < tag.value and each.is_beside(tag) for each in tags
        )
        return marks.kinds_of(tag) | ({"former"} if is_undercut else set())

    def located(
        self, number: int, places: Places, allowed: set[str]
    ) -> tuple[Claim, PriceCandidate | None] | Drift:
        """Return the one amount that a locator reads in a row, if it has no mark that is not `allowed`."""
        drift = None
        for locator, within in places:
            found = self._amounts(number, locator, within)
            new = {
                claim: (self.kinds(number, tag) - allowed if tag else set()) for claim, tag in found.items()
            }
            fitting = [claim for claim in found if not new[claim]] or [
                c for c in found if new[c] <= marks.WEAK - {"zero"}
            ]
            values, said = sorted({claim.value for claim in fitting}), f'"{describe(locator)}"'
            if len(values) == 1:
                return fitting[0], found[fitting[0]]
            if values:
                return Drift(
                    "price",
                    "several",
                    f"{said} matches {len(values)} different values ({values[0]}, {values[1]})",
                )
            for claim in list(found)[:1]:
                drift = drift or Drift(
                    "price", "marked", f"{said} reads {claim.value}, which is {marks.in_words(new[claim])}"
                )
        return drift or Drift("price", "no_match", "its locator matches nothing in this row")

    def offer(self, number: int, template: Template, places: Places) -> RowOffer:
        """Return a row's price with what goes with it, and the details that the tile reader finds."""
        standing = template.standing("price")
        found = self.located(number, places, marks.allowed_by(template.note("price")))
        own = self.judged(number)
        if not isinstance(found, Drift):
            claim, tag = found
            if standing != "pinned" and own and own.value != claim.value:
                found = Drift(
                    "price", "disagrees", f"reads {claim.value}, but the row gives {own.value} as its price"
                )
            else:
                claim = replace(claim, standing=standing)
                doubt = (
                    "a model chose the map's price locator, and it is unverified"
                    if standing == "unverified"
                    else None
                )
                return self._offered(
                    number, Answer(claim.value, tag, {}), Choice(claim, template.trust("price")), doubt
                )
        stand_in = None if template.is_persons_choice("price") else self.judged(number, WITHOUT_LOCATOR)
        if stand_in:
            return replace(self._offered(number, stand_in), drift=found)
        if not any(not tag.is_other for tag in self.evidence[number].shown.tags) and found.kind == "no_match":
            return RowOffer(self._details(number))
        return RowOffer(self._details(number), found, f"the map does not settle its price ({found})")

    def _offered(
        self, number: int, answer: Answer, price: Choice | None = None, doubt: str | None = None
    ) -> RowOffer:
        evidence = self.evidence[number]
        is_read = answer.tag is not None or price is None
        choices = (
            priced(
                self._page,
                evidence,
                answer,
                min(self._rankings[number].confidence, WITHOUT_LOCATOR),
                self._implied,
            )
            if is_read
            else {}
        )
        if price:
            choices["price"] = replace(price, confirmed_by=choices["price"].confirmed_by if is_read else ())
        warnings = (RANGE_WARNING,) if is_read and is_low_end(evidence, answer) else ()
        return RowOffer(self._details(number) | choices, doubt=doubt, warnings=warnings)

    def _details(self, number: int) -> dict[str, Choice]:
        return {name: Choice(claim, DETAIL) for name, claim in self.evidence[number].details.items()}

    def _amounts(self, number: int, locator: Locator, within: Element) -> dict[Claim, PriceCandidate | None]:
        """Return each amount in the matched elements, with the marks that it has as part of its row."""
        runs, tags = self._page.view.runs, self.evidence[number].shown.tags
        spans = [
            runs.span(hit.node)
            for hit in hits(self._page, locator, within)
            if hit.raw is None and hit.node is not None
        ]
        inside = [tag for tag in tags if any(tag.span.start in span for span in spans)]
        if inside and not (locator.decimal or locator.scale):
            return {Claim("price", tag.value, "map", locator, tag.node): tag for tag in inside}
        claim = read_locator(self._page, "price", locator, within=within).claim
        same = inside or [tag for tag in tags if claim and tag.value == claim.value]
        return {claim: max(same, key=lambda tag: tag.is_plain, default=None)} if claim else {}

    def _card(self, node: Element, rest: Element | None, link: Element | None) -> Card:
        view, parts = self._page.view, [each for each in (node, rest) if each is not None]
        url = None if link is None else on_site(view.page, link.get("href", ""))
        spans = tuple(map(view.runs.span, parts))
        return Card(
            node,
            Link(node if link is None else link, url or "", "unknown"),
            any(map(view.amounts.any_within, spans)),
            spans,
            tuple(parts[1:]),
        )
