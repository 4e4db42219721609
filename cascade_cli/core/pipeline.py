"""One page through the readers and the judge. Only this module decides which readers run.

    Page -> Embedded -> View -> Evidence -> Verdict on the price -> the gate -> the lesser fields -> Reading

Each stage refers only to those before it, so a page's tree is freed as soon as its `Analysis` is dropped.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain, islice

from cascade_cli.core.claims import Choice, Claim, Doubt, Reading, Refusal, StockSigns
from cascade_cli.core.embedded import Embedded
from cascade_cli.core.embedded.state import state_claims
from cascade_cli.core.judge import rank_tags, reading_of, tags_around
from cascade_cli.core.judge.currency import choose_currency
from cascade_cli.core.judge.details import choose_detail, choose_for_variant, contradicted
from cascade_cli.core.judge.evidence import Evidence, admitted
from cascade_cli.core.judge.gate import refuse_document, refuse_page, refuse_stand_in
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.judge.name import choose_name, is_headed_by_a_brand
from cascade_cli.core.judge.price import Verdict, judge_price
from cascade_cli.core.judge.regular_price import choose_regular_price
from cascade_cli.core.judge.sku import choose_sku, shown_or_stated
from cascade_cli.core.judge.stock import choose_availability
from cascade_cli.core.judge.tax import choose_tax_included
from cascade_cli.core.judge.variants import choose_variants, of_the_priced_variant
from cascade_cli.core.judge.weights import Weights, fitted
from cascade_cli.core.page import Document, Element, Page
from cascade_cli.core.platforms import platform_offer, platform_refusal
from cascade_cli.core.readers.codes import shown_codes, with_unseen_codes
from cascade_cli.core.readers.details import READERS, is_last_resort, is_plausible
from cascade_cli.core.readers.heading import head_claim, title_claim
from cascade_cli.core.readers.options import options_offer, variant_claim
from cascade_cli.core.readers.stock import count_claims, stock_signs
from cascade_cli.core.view import Mark, PriceCandidate, View

_IN_ORDER = (
    *("name", "price", "currency", "regular_price", "tax_included", "variants"),
    *("availability", "sku", "stock_count", *READERS),
)
_FOR_THE_GATE = ("name", "price", "availability", "sku", "gtin", "mpn", "rating", "review_count")
_BESIDE_THE_PRICE = {
    "currency": choose_currency,
    "regular_price": choose_regular_price,
    "tax_included": choose_tax_included,
}
_VOIDED_BY = {"stock_count": "availability", "rating": "review_count"}
_WORTH_STATE = ("sku", "brand")
_LARGEST_FOR_STATE = 1_500_000


class Analysis:
    """One page's stages, with no map. Each is worked out once, when it is first asked for.

    `fields` are those wanted: the readers of any others run only if the gate needs them.
    """

    has_passed_the_gate = False
    """Whether the page is known to be a product's, as one of a known layout is."""

    def __init__(self, document: Document, fields: Collection[str] | None = None) -> None:
        self.document, self.fields = document, fields
        self.parsed = Page(document)
        self.embedded = Embedded(self.parsed)

    @cached_property
    def view(self) -> View:
        return View(self.embedded)

    @cached_property
    def near_evidence(self) -> Evidence:
        """What is cheap to read: the platform's offer, the markup, the title and the amounts by it."""
        view = self.view
        offer = platform_offer(view.page, view) or options_offer(view)
        embedded = [*(offer.claims() if offer else ()), *admitted(view, offer, view.markup.claims)]
        title = title_claim(view)
        head = None if title else head_claim(view)
        return Evidence(view, offer, embedded, view.near_tags, title, head, variant_claim(view))

    @cached_property
    def state(self) -> list[Claim]:
        """The claims of the hydration state, which is costly to decode."""
        near = self.near_evidence
        return admitted(near.view, near.offer, state_claims(self.embedded.hydration, partial(_amounts, near)))

    def with_state(self, evidence: Evidence) -> Evidence:
        """Return the evidence with the hydration state's claims in it."""
        if evidence.has_state:
            return evidence
        return replace(evidence, embedded=[*evidence.embedded, *self.state], has_state=True)

    @cached_property
    def evidence(self) -> Evidence:
        """The near evidence; failing agreement, the state too; failing a clear price, the whole page."""
        if self.near_evidence.is_agreed:
            return self.near_evidence
        evidence = self.with_state(self.near_evidence)
        first = evidence.first
        is_clear = first and not evidence.stated and first.has(Mark.ALONE) and first.has(Mark.NEAR_BUTTON)
        return evidence if is_clear or evidence.is_agreed else replace(evidence, tags=self.view.tags)

    @cached_property
    def verdict(self) -> Verdict:
        """The judge's verdict on the price."""
        return judge_price(self.evidence, fitted().price)

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """The judge's choice for every field, whatever the gate says of the page."""
        return _Fields(self, self.verdict, {}, thorough=False).choose(_IN_ORDER)

    @cached_property
    def ranked_tags(self) -> Sequence[PriceCandidate]:
        """Every amount that the page shows, the likeliest to be its price first."""
        return rank_tags(replace(self.evidence, tags=self.view.tags), fitted().price)

    @property
    def url(self) -> str | None:
        return self.parsed.url

    @property
    def host(self) -> str | None:
        return self.parsed.host

    @property
    def root(self) -> Element:
        return self.parsed.root


def read_page(page: Analysis, *, thorough: bool = False, weights: Weights | None = None) -> Reading:
    """Return the page's reading with no map. `thorough` runs every reader, even after an agreement."""
    if refusal := refuse_document(page.parsed):
        return Reading(refusal=refusal)
    if not thorough and weights is None:
        return read_fields(page, page.verdict)
    evidence = page.with_state(page.evidence) if thorough else page.evidence
    verdict = judge_price(evidence, (weights or fitted()).price)
    return read_fields(page, verdict, thorough=thorough, weights=weights)


def read_fields(
    page: Analysis,
    verdict: Verdict,
    given: Mapping[str, Choice] | None = None,
    *,
    even_if_refused: bool = False,
    thorough: bool = False,
    weights: Weights | None = None,
) -> Reading:
    """Return the reading that follows from a verdict: what the gate needs, the gate, then the lesser fields.

    A caller that has settled fields itself passes them as `given`. The gate still goes by `verdict`.
    """
    fields = _Fields(page, verdict, given or {}, thorough=thorough)
    refusal = None
    if not page.has_passed_the_gate:
        choices = fields.choose(_FOR_THE_GATE)
        if "price" not in choices:  # then specs tell a product from a review of it
            choices = fields.choose(["specs"])
        refusal = platform_refusal(page.parsed) or refuse_page(
            PageFacts(verdict, choices), (weights or fitted()).gate
        )
    if thorough or even_if_refused or not refusal or refusal.status == "review":
        choices = fields.choose(_needed_for(page.fields))
    return reading_of(verdict, choices, fields.claims(choices), refusal)


def refuse_any_kind(page: Analysis) -> Refusal | None:
    """Return why the page is of no use whatever kind is wanted: it is no web page, a wall or an error page."""
    return refuse_document(page.parsed) or refuse_stand_in(page.view)


class _Fields:
    """Runs each field's readers, as far as the judge needs them, and keeps its choices."""

    def __init__(
        self, page: Analysis, verdict: Verdict, given: Mapping[str, Choice], *, thorough: bool
    ) -> None:
        self._page, self._given, self._thorough = page, given, thorough
        self._price = given.get("price") or verdict.choice()
        self._evidence = of_the_priced_variant(verdict.evidence, self._price.claim if self._price else None)
        self._chosen: dict[str, Choice | None] = {"price": self._price}
        self._read: dict[str, list[Claim]] = {}

    def choose(self, fields: Iterable[str]) -> dict[str, Choice]:
        """Return the choices for these fields, for those chosen earlier and for those given."""
        for field in fields:
            if field not in self._chosen and field not in self._given:
                self._chosen[field] = self._choice(field)
        own = {field: choice for field in _IN_ORDER if (choice := self._chosen.get(field))}
        wrong = set(contradicted(own))
        return {field: choice for field, choice in own.items() if field not in wrong} | dict(self._given)

    def claims(self, choices: Mapping[str, Choice]) -> list[Claim]:
        """Return every claim that was read on the way to these choices."""
        evidence = self._evidence
        shown = [*filter(None, [evidence.title]), *(tag.claim() for tag in evidence.offered)]
        for choice in filter(None, map(choices.get, ("price", "regular_price", "currency"))):
            shown += [claim for claim in (choice.claim, *choice.confirmed_by) if claim.source == "visible"]
        details = (claim for field in _IN_ORDER for claim in self._read.get(field, ()))
        return [*evidence.embedded, *shown, *details]

    def _choice(self, field: str) -> Choice | None:
        evidence, price = self._evidence, self._price and self._price.claim
        if field == "name":
            needs_state = not evidence.has_state and is_headed_by_a_brand(evidence)
            return choose_name(evidence, self._page.state if needs_state else ())
        if field == "variants":
            return choose_variants(evidence)
        if field in _BESIDE_THE_PRICE:
            return _BESIDE_THE_PRICE[field](evidence, price, tags_around(evidence, price)) if price else None
        choice, self._read[field] = self._detail(field, evidence.said(field))
        is_open = field in _WORTH_STATE and (choice is None or Doubt.INTERNAL in choice.claim.doubts)
        if is_open and (state := self._unread_state(field)):
            choice, shown = self._detail(field, [*evidence.said(field), *state])
            self._read[field] = [*state, *shown]
        return choice

    def _detail(self, field: str, embedded: Sequence[Claim]) -> tuple[Choice | None, list[Claim]]:
        """Return a detail's choice, and the visible claims. Only stock and the SKU are always looked for."""
        view = self._page.view
        stated = [claim for claim in embedded if is_plausible(view, claim)]
        if of_variant := choose_for_variant(stated):
            return of_variant, []
        if field == "availability":
            return choose_availability(stated, self._stock)
        if field == "sku":
            codes = shown_codes(view, thorough=self._thorough)
            is_open = self._thorough or not shown_or_stated(stated, codes)
            return choose_sku(stated, with_unseen_codes(view, codes) if is_open else codes)
        firm = [claim for claim in stated if not is_last_resort(claim)]
        if firm and not self._thorough:
            return choose_detail([*firm, *stated]), []
        readers = READERS.get(field) or (partial(count_claims, lines=list(self._stock.lines)),)
        shown = list(
            islice(chain.from_iterable(read(view) for read in readers), None if self._thorough else 1)
        )
        return choose_detail([*firm, *shown, *stated]), shown

    @cached_property
    def _stock(self) -> StockSigns:
        return stock_signs(self._page.view)

    def _unread_state(self, field: str) -> list[Claim]:
        """Return the claims of state that the price did not need, unless it is huge or prices another variant."""
        if self._evidence.has_state or len(self._page.parsed.source) > _LARGEST_FOR_STATE:
            return []
        state = self._page.state
        own = {claim.value for claim in self._evidence.said("price")}
        other = {claim.value for claim in state if claim.field == "price"}
        is_astray = field == "sku" and own and other and own.isdisjoint(other)
        return [] if is_astray else [claim for claim in state if claim.field == field]


def _needed_for(wanted: Collection[str] | None) -> Sequence[str]:
    """Return the fields to read for the `wanted` ones: also those that every record has, or that may void one."""
    if wanted is None:
        return _IN_ORDER
    needed = {"name", "price", *wanted, *(by for field, by in _VOIDED_BY.items() if field in wanted)}
    return [field for field in _IN_ORDER if field in needed]


def _amounts(near: Evidence) -> set[Decimal]:
    """Return the amounts that the page gives outside its state, which tell cents from whole units there."""
    stated = {claim.value for claim in near.embedded if claim.field in ("price", "regular_price")}
    return stated | {tag.value for tag in near.tags if tag.sign} or {
        tag.value for tag in near.view.tags if tag.sign
    }
