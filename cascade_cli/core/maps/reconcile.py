"""What a map may overrule. The judge reads each page as if there were no map, and this table has the last word.

    Locator     Finds its value                             Finds nothing, or several
    ----------  ------------------------------------------  ------------------------------------------------
    pinned      Wins. An amount with a mark that its        Drift: review, unless two witnesses give the
                example lacked is for review                value and the person did not choose against them
    learned     Settles what the judge leaves open, and     The judge's value, with a warning. For a drafted
                never outvotes it                           or healed price: two witnesses, or 0.95
    unverified  A price is for review; another field has    As learned
                a warning, and a confidence of 0.5 at most

Under all three a wall or an error page is no record, and the variant that the URL selects wins.
"""

from collections.abc import Iterator
from dataclasses import replace

from cascade_cli.core.claims import EMBEDDED, Choice, Reading, Refusal
from cascade_cli.core.maps import CORE_FIELDS, Note, Template, marks
from cascade_cli.core.maps.check import Checked, matched_judge
from cascade_cli.core.maps.fingerprints import read_fingerprint
from cascade_cli.core.maps.fingerprints.contexts import Contexts
from cascade_cli.core.maps.fingerprints.leftovers import Suspect
from cascade_cli.core.maps.locate import Drift
from cascade_cli.core.maps.reply import read_reply
from cascade_cli.core.pipeline import Analysis, read_fields, refuse_any_kind
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA, PRODUCT
from cascade_cli.core.values import same_value

WITHOUT_LOCATOR = 0.95
"""The confidence at which the judge's price replaces a locator's with no second witness."""
NO_TEMPLATE = Refusal("not_product", "no template of the map fits the page")


def reconcile(page: Analysis, checked: Checked) -> Reading:
    """Return the judge's reading of a page, with those of a template's values that prevail over it."""
    template = checked.template
    if template.kind != PRODUCT:
        return _of_another_kind(page, checked)
    reply = read_reply(page, template, checked.choices) if template.request else Reading()
    mapped = reply.choices if template.request else checked.choices
    given = {name: choice for name, choice in mapped.items() if template.request or _is_final(choice)}
    vouches = checked.validates and bool("price" in mapped or template.when) and not template.yields("price")
    reading = read_fields(page, page.verdict, given, even_if_refused=vouches or bool(template.request))
    won = (
        _prevailing(page, template, choice, reading) for name, choice in mapped.items() if name not in given
    )
    choices = reading.choices | {choice.claim.field: choice for choice in won if choice}
    price, regular, offer = choices.get("price"), choices.get("regular_price"), page.evidence.offer
    if regular and not (price and regular.claim.value > price.claim.value):
        del choices["regular_price"]
    is_answered = price and price.claim.standing == "pinned" and offer and reading.held == offer.unknown_price
    is_product = (
        checked.validates
        if template.request
        else vouches and reading.refusal and reading.refusal.is_tentative
    )
    return replace(
        reading,
        choices=choices,
        warnings=(*reading.warnings, *reply.warnings, *_warnings(choices, reading)),
        refusal=None if is_product else reading.refusal,
        held=reply.held or (None if is_answered else reading.held),
    )


def is_drift(drift: Drift, reading: Reading, template: Template) -> bool:
    """Return whether a locator has failed. One that finds no brand, say, has only if the readers find one."""
    if drift.key.startswith(EXTRA):
        return template.kind == PRODUCT or drift.kind != "no_match" or bool(reading.held or reading.refusal)
    if drift.key in CORE_FIELDS or drift.kind != "no_match":
        return True
    choice = reading.choices.get(drift.key)
    return choice is not None and any(
        each.source == "visible" for each in (choice.claim, *choice.confirmed_by)
    )


def is_replaced(page: Analysis, drift: Drift, reading: Reading, template: Template) -> bool:
    """Return whether the judge's value may stand in for a locator that has drifted: the table's last column."""
    if drift.key not in CORE_FIELDS or template.yields(drift.key):
        return True
    own, note = reading.choices.get(drift.key), template.note(drift.key)
    is_pinned = template.standing(drift.key) == "pinned"
    if own is None or (is_pinned and (drift.kind in ("struck", "marked") or (note and note.overrules))):
        return False
    if drift.key == "price" and note and _is_left_over(page, own, note):
        return False
    if own.confirmed_by or own.claim.from_platform or (drift.key == "name" and not is_pinned):
        return True
    # A judge that could not read the samples' prices is no stand-in.
    if is_pinned or note is None or not matched_judge(note) or drift.kind == "unparsed":
        return False
    tag = page.verdict.winner.tag if page.verdict.winner else None
    return own.confidence >= WITHOUT_LOCATOR and not (tag and marks.is_half_a_sale(page.view, tag))


def unverified_warning(key: str) -> str:
    return f"{key.removeprefix(EXTRA)}: a model chose its locator, and it is unverified"


def _is_left_over(page: Analysis, price: Choice, note: Note) -> bool:
    """Return whether no old witness gives the judge's price, and it is not shown or stood by the price before."""
    tag = page.verdict.winner.tag if page.verdict.winner else None
    witnesses = EMBEDDED.intersection(
        note.agreed, (each.source for each in (price.claim, *price.confirmed_by))
    )
    known = None if witnesses or price.claim.from_platform else read_fingerprint(note)
    return known is not None and (tag is None or Suspect(Contexts(page.view), tag, known).is_left_over)


def _is_final(choice: Choice) -> bool:
    """Return whether the readers need not be asked. The gate needs their name, whatever the map says."""
    name = choice.claim.field
    return name == "price" or name.startswith(EXTRA) or (choice.claim.standing == "pinned" and name != "name")


def _prevailing(page: Analysis, template: Template, choice: Choice, reading: Reading) -> Choice | None:
    """Return the map's choice for a field other than the price, unless the judge's stands."""
    claim, own = choice.claim, reading.choices.get(choice.claim.field)
    if own and same_value(claim.field, own.claim.value, claim.value):
        if claim.standing == "unverified":
            return None if template.is_provisional else choice
        same = claim if claim.standing == "pinned" else replace(claim, value=own.claim.value)
        return replace(choice, claim=same, confidence=max(choice.confidence, own.confidence))
    if claim.standing == "pinned":
        return choice
    if claim.field == "availability" and claim.node is not None and page.view.runs.is_hidden(claim.node):
        return None  # themes keep a "Sold out" notice ready in every page
    was_weighed = any(
        other.field == claim.field and same_value(claim.field, other.value, claim.value)
        for other in reading.claims
    )
    return choice if own is None or (own.confidence < DEFAULT_CONFIDENCE and not was_weighed) else None


def _of_another_kind(page: Analysis, checked: Checked) -> Reading:
    """Only a template reads such a page. One that has just its name or just its fields may need healing."""
    if refusal := refuse_any_kind(page) or (None if checked.choices else NO_TEMPLATE):
        return Reading(refusal=refusal)
    held = f"the page has none of the fields of a {checked.template.kind}. If it is one, run `cascade heal`"
    warnings = tuple(_warnings(checked.choices, Reading()))
    return Reading(checked.choices, warnings=warnings, held=held if checked.lacks_its_fields else None)


def _warnings(choices: dict[str, Choice], reading: Reading) -> Iterator[str]:
    for name, choice in choices.items():
        if choice.claim.standing == "unverified" and name != "price":
            yield unverified_warning(name)
        elif choice.claim.standing and name == "currency":
            said = (claim for claim in reading.claims if claim.field == name and claim.source in EMBEDDED)
            if other := next((claim for claim in said if claim.value != choice.claim.value), None):
                yield f"currency: {other.source} says {other.value}"
