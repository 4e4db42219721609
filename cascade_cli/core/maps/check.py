"""One template on one page: each locator's value, unless the page or the judge has something against it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from cascade_cli.core.claims import EMBEDDED, Choice, Claim, Locator
from cascade_cli.core.judge import tags_around, unread_price
from cascade_cli.core.judge.confidence import CONFIRMED
from cascade_cli.core.judge.currency import may_mean
from cascade_cli.core.judge.details import is_of_a_chosen_variant
from cascade_cli.core.judge.price import Verdict
from cascade_cli.core.judge.price_features import Answer
from cascade_cli.core.judge.vetoes import Effect, Veto, veto_of
from cascade_cli.core.maps import CONTAINERS, CORE_FIELDS, Note, Template, marks
from cascade_cli.core.maps.kinds import unlike_samples
from cascade_cli.core.maps.locate import Drift, Found, agrees, as_field, read_locator
from cascade_cli.core.maps.reply import is_sold_out, reply_product
from cascade_cli.core.maps.select import select
from cascade_cli.core.offers import OF_A_VARIANT
from cascade_cli.core.page import text_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.readers.details import is_plausible
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA, PRODUCT, UNAVAILABLE
from cascade_cli.core.values import same_value
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.values.words import words
from cascade_cli.core.view import Mark, PriceCandidate
from cascade_cli.core.view.title import is_shop_name

CLOSE_CALL = 1.0
"""In log odds. A rival that leads by less leaves the page open."""
_BY_LOCATOR = ("the map's locator gives it",)


@dataclass(frozen=True, slots=True)
class Checked:
    """What one template's locators give on one page. `choices` goes by the record's fields."""

    template: Template
    choices: dict[str, Choice] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()

    @property
    def validates(self) -> bool:
        return not any(drift.key in CORE_FIELDS for drift in self.drift)

    @property
    def lacks_its_fields(self) -> bool:
        """Whether it is for another kind than products and has custom fields, but the page has none of them."""
        custom = self.template.custom_keys
        return self.template.kind != PRODUCT and bool(custom) and self.choices.keys().isdisjoint(custom)


def is_meant_for(page: Analysis, template: Template) -> bool:
    """Return whether a page has the element that a template's `when` asks for, if it asks for one."""
    return template.when is None or bool(select(page.parsed, template.when))


def check_template(page: Analysis, template: Template) -> Checked:
    """Return the values that a template's locators give on a page, and the drift of those that give none."""
    if template.request:
        reply_product(page, template.request)
    choices: dict[str, Choice] = {}
    drift: list[Drift] = []
    for key in sorted(template.locators, key=lambda key: (key != "currency", key != "name")):
        currency = choices["currency"].claim.value if "currency" in choices else None  # it says what 1.250 is
        found = _read(page, template, key, currency)
        result: Choice | Drift | None = found.drift
        if found.claim and template.kind != PRODUCT:
            result = Choice(found.claim, template.trust(key), why=_BY_LOCATOR)
        elif found.claim and key == "price":
            result = _price(page, template, found.claim, found.amount)
        elif found.claim and (claim := as_field(key, found.claim, choices.get("name"), page)):
            result = _other_field(page, template, key, claim, found.amount)
        if isinstance(result, Choice):
            choices[result.claim.field] = result
            drift += filter(None, [found.drift])  # a list stands, though one of its entries has drifted
        elif result and not _is_absent(page, template, result):
            drift.append(result)
    return Checked(template, choices, tuple(drift))


def example_marks(locator: Locator, pages: Iterable[Analysis]) -> tuple[str, ...]:
    """Return the kinds of mark that a price locator's amounts have on the pages where they are known to be right."""
    kinds: set[str] = set()
    for page in pages:
        found = read_locator(page, "price", locator)
        if found.claim:
            own = marks.kinds_of_answer(_answer(page.verdict, found.claim, found.amount))
            is_the_judges = page.verdict.winner and page.verdict.winner.value == found.claim.value
            # Only a person prefers the data to the page.
            kinds |= own - {marks.UNSHOWN} if is_the_judges else own
    return tuple(sorted(kinds))


def is_another_variants_price(page: Analysis, found: Found, *, by_url_only: bool = False) -> bool:
    """Return whether a locator reads the variant that the page is sent with, where another is the product's."""
    claim, winner = found.claim, page.verdict.winner
    if claim is None or winner is None or winner.value == claim.value:
        return False
    if winner.tag and "before_tax" in marks.kinds_of(winner.tag) and may_add_tax(winner.value, claim.value):
        return False
    selections = {each.selection for each in winner.stated if each.from_platform or each.selection != "alone"}
    if found.amount and found.amount.has(Mark.RANGE_LOW):
        return bool(selections)
    is_selected = "url" in selections if by_url_only else bool(selections)
    return is_selected and claim.value in page.evidence.variant_prices


def _read(page: Analysis, template: Template, key: str, currency: str | None) -> Found:
    """Return what a locator finds. Of several values, the judge may settle on one."""
    found = read_locator(page, key, template.locators[key], currency)
    among = {each.claim.value: each for each in found.among if each.claim}
    winner = page.verdict.winner if among and template.kind == PRODUCT else None
    if key == "name" and template.standing(key) != "pinned":
        found = next((each for name, each in among.items() if name == page.view.title_text), found)
    elif key == "price" and winner and (winner.witnesses or any(one.from_platform for one in winner.stated)):
        are_variants = among.keys() <= page.evidence.variant_prices
        found = among.get(winner.value) or (among[min(among)] if are_variants else found)
    note = template.note(key)
    if found.claim and note and (why := unlike_samples(page.view.runs, found.claim, note.kinds)):
        return Found(drift=_drift(key, found.claim, why))
    claim = found.claim and replace(found.claim, standing=template.standing(key))
    return replace(found, claim=claim)


def _price(
    page: Analysis, template: Template, claim: Claim, amount: PriceCandidate | None
) -> Choice | Drift | None:
    """Return the map's price or its drift. Neither, where the judge's price simply stands."""
    verdict, note, own = page.verdict, template.note("price"), page.verdict.choice()
    is_sure = own is not None and own.confidence >= DEFAULT_CONFIDENCE
    is_agreed = own is not None and own.claim.value == claim.value
    is_persons = template.is_persons_choice("price")
    if is_another_variants_price(page, Found(claim, amount=amount), by_url_only=is_persons):
        return None
    if claim.standing == "unverified" and template.yields("price") and is_sure:
        return None
    answer = _answer(verdict, claim, amount)
    if answer.tag and marks.is_another_products(page.view, answer.tag.node):
        return _drift("price", claim, "that is another product's")
    new = marks.kinds_of_answer(answer) - marks.allowed_by(note)
    if _says_free(claim):
        new -= {"zero"}
    if is_sure and is_agreed:
        new = new - marks.WEAK if claim.standing == "pinned" else set()
    if new:
        return replace(_drift("price", claim, f"that amount is {marks.in_words(new)}"), kind="marked")
    objection = _against_pinned if claim.standing != "learned" else _against_learned
    if not (is_sure and is_agreed) and (why := objection(verdict, answer, note)):
        return _drift("price", claim, why)
    witnesses = _witnesses(claim, answer)
    confidence = CONFIRMED if witnesses and claim.standing != "unverified" else template.trust("price")
    if own and is_agreed and claim.standing != "unverified":
        confidence = max(confidence, own.confidence)
    rivals = {each.value: each for each in reversed(verdict.evidence.stated) if each.value != claim.value}
    return Choice(claim, confidence, witnesses, tuple(rivals.values()), _BY_LOCATOR)


def _says_free(claim: Claim) -> bool:
    """Return whether a zero is no placeholder: the page has the word, or a reply's own rules have passed it."""
    text = "" if claim.node is None else text_of(claim.node)
    return claim.source == "api" or text.lower() in words("price_free")


def _answer(verdict: Verdict, claim: Claim, amount: PriceCandidate | None) -> Answer:
    """Return a located price as the judge sees it, by its plainest showing if the page has it twice."""
    known = next((scored.answer for scored in verdict.ranked if scored.answer.value == claim.value), None)
    if known is None:
        return Answer(verdict.evidence, claim.value, amount, ())
    return known if amount is None or (known.tag and known.tag.is_offered) else replace(known, tag=amount)


def _against_pinned(verdict: Verdict, answer: Answer, note: Note | None) -> str | None:
    """Return the data that shows the element to hold something else now. Data that is merely stale does not."""
    said, shown = next(iter(verdict.evidence.stated), None), verdict.winner and verdict.winner.tag
    was_shown = note is not None and note.chosen_by == "expect" and note.locator.blob and matched_judge(note)
    # The person copied a shown price, and cascade chose the data.
    if was_shown and shown and answer.tag is None:
        return f"the page shows {shown.value}"
    if said is None or answer.stated or note is None or not note.agreed:
        return None
    is_shown = any(tag.is_offered for tag in verdict.evidence.by_value.get(said.value, ()))
    is_far_off = not said.value / 2 <= answer.value <= said.value * 2
    return (
        f"{said.source} says {said.value}"
        if is_far_off or (is_shown and said.source in note.agreed)
        else None
    )


def _against_learned(verdict: Verdict, answer: Answer, note: Note | None) -> str | None:
    """Return the judge's evidence against a price. With none, it only lacked the evidence to choose."""
    winner, tag, is_watched = verdict.winner, answer.tag, matched_judge(note)
    if winner and winner.value != answer.value:
        scores = {scored.answer.value: scored.score for scored in verdict.ranked}
        is_behind = scores[winner.value] - scores.get(answer.value, 0.0) > CLOSE_CALL and winner.is_plain
        is_sure = verdict.confidence >= DEFAULT_CONFIDENCE and not verdict.hold
        if is_sure or (winner.stated and not answer.stated) or (is_watched and is_behind):
            return f"the page gives {winner.value} as its price"
    if is_watched and not winner and verdict.evidence.view.no_offer_notice:
        return "the page says that there is no offer"
    if tag and is_watched and tag.has(Mark.OPTION):
        return "that is one option's price"
    if verdict.evidence.stated and not (tag or answer.stated):
        return f"{verdict.evidence.stated[0].source} says {verdict.evidence.stated[0].value}"
    veto = veto_of(answer, Effect.HOLDS)
    return None if veto is Veto.TWINS and (not is_watched or _is_the_sale_price(answer)) else veto


def _is_the_sale_price(answer: Answer) -> bool:
    """Of two bare amounts the lower is paid, unless it is small enough for a fee or the other is called current."""
    others = (other for other in answer.evidence.offered if other.value != answer.value)
    return bool(answer.tag and answer.tag.has(Mark.ALONE)) and all(
        other.value / 2 < answer.value < other.value and not other.has(Mark.NAMED_CURRENT) for other in others
    )


def _witnesses(claim: Claim, answer: Answer) -> tuple[Claim, ...]:
    """Return the page's data for a shown price, and the shown price for one that is read from the data."""
    if claim.node is not None and claim.node.tag != "meta":
        return tuple(each for each in answer.stated if not each.shares_text_with(claim.node))
    return (answer.tag.claim(),) if answer.tag and answer.tag.is_plain and claim.locator.value is None else ()


def _other_field(
    page: Analysis, template: Template, key: str, claim: Claim, amount: PriceCandidate | None
) -> Choice | Drift | None:
    """Return a value or its drift. Neither, where it is another product's or variant's and the judge's stands."""
    note, evidence = template.note(key), page.evidence
    needs_state = note is not None and key != "name" and EMBEDDED.intersection(note.agreed) == {"hydration"}
    stated = (page.with_state(evidence) if needs_state else evidence).said(claim.field)
    if claim.source != "api" and (
        _is_another_variants(claim, stated) or _is_astray(page, key, claim, amount)
    ):
        return None
    if key == "name":
        why = _other_title(page, claim) if matched_judge(note) else None  # markup rewords names freely
    else:
        why = _other_currency(page, template, claim) if key == "currency" else None
        why = why or (_dissent(page, claim, stated, note) if key == claim.field else None)
    if why:
        return _drift(key, claim, why)
    is_shown = claim.node is not None and claim.node.tag != "meta"
    others = [other for other in stated if is_shown and not other.shares_text_with(claim.node)]
    witnesses = tuple(other for other in others if same_value(claim.field, other.value, claim.value))
    confidence = CONFIRMED if witnesses and claim.standing != "unverified" else template.trust(key)
    return Choice(claim, confidence, witnesses, () if witnesses else tuple(others[:1]), _BY_LOCATOR)


def _is_another_variants(claim: Claim, stated: list[Claim]) -> bool:
    """The page as it is sent shows one variant, whichever is selected. A person's word yields only to the URL's."""
    if not stated or claim.field not in OF_A_VARIANT or same_value(claim.field, claim.value, stated[0].value):
        return False
    return stated[0].selection == "url" or (claim.standing != "pinned" and is_of_a_chosen_variant(stated[0]))


def _is_astray(page: Analysis, key: str, claim: Claim, amount: PriceCandidate | None) -> bool:
    """Where a product lacks a value, a learned locator may find a neighbour's, or another kind of thing."""
    if claim.node is None or claim.standing != "learned":
        return False
    if (amount and amount.is_other and not amount.is_former) or not is_plausible(page.view, claim):
        return True
    is_about_the_product = key not in (*CONTAINERS, "name", "category") and not key.startswith(EXTRA)
    return is_about_the_product and marks.is_another_products(page.view, claim.node)


def _other_title(page: Analysis, claim: Claim) -> str | None:
    titles = (page.view.title_text, page.parsed.title)
    is_titled = claim.value in titles[1] or any(agrees("name", claim.value, title) for title in titles)
    is_own = is_titled and not is_shop_name(page.parsed, claim.value)
    return None if is_own else f"the title is {titles[0] or titles[1]}"


def _other_currency(page: Analysis, template: Template, currency: Claim) -> str | None:
    """Return the price's sign, or with none the data's currency, if it cannot mean the map's."""
    located = template.locators.get("price") and read_locator(page, "price", template.locators["price"]).claim
    price = located or ((own := page.verdict.choice()) and own.claim)
    if not price or currency.source == "api":
        return None
    tags = tags_around(page.evidence, price)
    shown = [tag.sign for tag in tags if tag.value == price.value and tag.sign and not tag.is_other]
    if not shown and currency.locator.value:
        shown = [claim.value for claim in page.evidence.said("currency")]
    is_other = shown and not any(may_mean(sign, currency.value) for sign in shown)
    return f"the page gives {shown[0]}" if is_other else None


def _dissent(page: Analysis, claim: Claim, stated: list[Claim], note: Note | None) -> str | None:
    """Return what a source that agreed at the audit says now, unless the judge sides with the locator."""
    firsts = {other.source: other for other in reversed(stated) if note and other.source in note.agreed}
    other = next((one for one in firsts.values() if not agrees(claim.field, claim.value, one.value)), None)
    own = other and page.choices.get(claim.field)
    is_explained = own and same_value(claim.field, own.claim.value, claim.value)
    return f"{other.source} says {other.value}" if other and not is_explained else None


def _is_absent(page: Analysis, template: Template, drift: Drift) -> bool:
    """Return whether the product simply has no such value: it has no price, or is not on sale."""
    if drift.key != "price" or template.kind != PRODUCT:
        return drift.key == "regular_price" and drift.kind == "no_match"
    if template.request:
        return is_sold_out(page, template.request)
    verdict, view = page.verdict, page.view
    if verdict.winner and verdict.winner.tag:
        return False
    if (stock := page.choices.get("availability")) and stock.claim.value in UNAVAILABLE:
        return True
    if "price" in page.choices or unread_price(verdict, page.choices):
        return False
    if view.no_offer_notice is not None:
        return True
    # A redesign may hide the price from the readers too. Then there is still an amount, or a way to buy.
    placed = (tag for tag in verdict.evidence.tags if tag.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON))
    return view.title is not None and view.buy_button is None and all(tag.is_other for tag in placed)


def matched_judge(note: Note | None) -> bool:
    """Return whether the judge read the same shown value at the audit, so that its dissent now means a change."""
    return note is not None and "visible" in note.agreed


def _drift(key: str, claim: Claim, objection: str) -> Drift:
    return Drift(key, "disagrees", f"reads {str(claim.value)[:60]}, but {objection[:120]}")
