"""Where a broken locator's value now stands on a page: by its fingerprint, or by the page's other claims."""

from dataclasses import replace

from cascade_cli.core.claims import EMBEDDED, Claim, Locator
from cascade_cli.core.judge import ranked_tags
from cascade_cli.core.maps import CONTAINERS, UNCONFIRMED, Note, field_of
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.view import PriceTag
from cascade_cli.learn.audits import is_right, value_of
from cascade_cli.learn.fingerprints import Fingerprint
from cascade_cli.learn.heal.relocate import left_a_gap, relocate_element, relocate_price, was_another_amount
from cascade_cli.learn.samples import Example, Sample


def relocated(sample: Sample, key: str, old: Locator, known: Fingerprint | None) -> Example | None:
    """What stands where the value stood, unless the page's other claims speak against it."""
    if key == "price" and known and not old.attr:
        amount = relocate_price(sample.page, known)
        claim = amount.claim() if amount else None
        value: object = amount.value if amount else None
    else:
        claim, value = _reread(sample, key, old, known)
    if claim is None or value is None:
        return None
    other = claimed(sample, key, old, known)
    if other is None:
        return Example(value, (claim,), UNCONFIRMED)
    if not is_right(key, value, other):
        return None
    shown = (each for each in other.claims if each.source == "visible")
    return Example(other.value, (claim, *shown), other.confidence)


def claimed(sample: Sample, key: str, old: Locator, known: Fingerprint | None) -> Example | None:
    """What the resolver trusts. A price that was shown must still be shown, and not be some other amount."""
    example = sample.trusted(key)
    if example is None:
        return None
    shown = tuple(each for each in example.claims if each.source == "visible" and each.node is not None)
    if key != "price" or old.blob or old.attr:
        stated = tuple(each for each in example.claims if each.source != "visible")
        return replace(example, claims=(*stated, *shown) if old.blob else (*shown, *stated) or example.claims)
    if not shown:
        return None
    if known and not is_confirmed(example):
        amounts = [each for each in ranked_tags(sample.page) if each.node is shown[0].node]
        if any(is_a_stand_in(sample, each, known) for each in amounts if each.value == example.value):
            return None
    return replace(example, claims=shown)


def is_confirmed(example: Example) -> bool:
    return any(claim.source in EMBEDDED for claim in example.claims)


def is_denied(sample: Sample, key: str, example: Example, note: Note | None) -> bool:
    """Whether embedded data that agreed with the old locator gives another value, and nothing explains that."""
    watched = EMBEDDED.intersection(note.agreed if note else ())
    said = [each.value for each in sample.reading.claims if each.field == key and each.source in watched]
    return bool(said) and not sample.trusted(key) and not any(is_right(key, each, example) for each in said)


def is_a_stand_in(sample: Sample, amount: PriceTag, known: Fingerprint) -> bool:
    """When a price is taken away, the resolver may settle on the best of the amounts that are left."""
    moved = relocate_price(sample.page, known)
    if moved and moved.value == amount.value:
        return False
    return was_another_amount(sample.page, amount, known) or left_a_gap(sample.page, known)


def _reread(sample: Sample, key: str, old: Locator, known: Fingerprint | None) -> tuple[Claim | None, object]:
    """The old locator's label, attribute and regex, applied to the place where its element has gone."""
    page, refinements = sample.page, replace(old, css=None, xpath=None, about=None, all=False)
    if old.blob or old.value is not None:
        return None, None
    found = read_locator(page, key, replace(refinements, css="body")) if old.label else None
    if not (found and found.claim):
        refinements = replace(refinements, label=None)
        node = relocate_element(page, known) if known else None
        found = None if node is None else read_locator(page, key, replace(refinements, xpath=_path(node)))
    if not (found and found.claim and found.claim.node is not None):
        return None, None
    value = value_of(sample, key, found)
    own = Locator() if key in CONTAINERS else refinements
    return Claim(field_of(key), value, "visible", own, found.claim.node), value


def _path(node: Element) -> str:
    """By position alone, since HTML allows tag names that XPath does not."""
    steps = (1 + sum(1 for _ in each.itersiblings(preceding=True)) for each in (node, *node.iterancestors()))
    return "".join(f"/*[{step}]" for step in reversed(list(steps)))
