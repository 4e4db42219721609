"""Where a broken locator's value now stands on a page: by its fingerprint, or by the page's other claims."""

from dataclasses import replace

from cascade_cli.core.claims import EMBEDDED, Claim, Locator
from cascade_cli.core.maps import CORE_FIELDS, UNCONFIRMED, Note, field_of
from cascade_cli.core.view.places import Place
from cascade_cli.learn.audit.checks import is_right, value_of
from cascade_cli.learn.comparison import wording
from cascade_cli.learn.fingerprints import Fingerprint
from cascade_cli.learn.heal.candidates import Candidate
from cascade_cli.learn.heal.stand_ins import is_a_stand_in
from cascade_cli.learn.samples import Example, Sample


def relocated(sample: Sample, key: str, old: Locator, moved: Candidate | None) -> Example | None:
    """What stands where the value stood, unless the page's other claims speak against it.

    A redesign that broke the map may mislead the readers too, so for the name and the price they outvote
    the fingerprint only together with embedded data.
    """
    claim = _labelled(sample, key, old) or (moved.claim if moved else None)
    if claim is None:
        return None
    other = sample.trusted(key)
    if other and is_right(key, claim.value, other):
        shown = (own for own in other.claims if own.source == "visible" and own.node is not None)
        return Example(other.value, (claim, *shown), other.confidence)
    if other and (key not in CORE_FIELDS or (is_confirmed(other) and other.is_shown)):
        return None
    return Example(claim.value, (claim,), UNCONFIRMED)


def claimed(sample: Sample, key: str, old: Locator, known: Fingerprint | None) -> Example | None:
    """What the judge trusts. A price that was shown must still be shown, and not be some other amount."""
    example = sample.trusted(key)
    if example is None:
        return None
    shown = tuple(claim for claim in example.claims if claim.source == "visible" and claim.node is not None)
    if key != "price" or old.blob or old.attr:
        stated = tuple(claim for claim in example.claims if claim.source != "visible")
        return replace(example, claims=(*stated, *shown) if old.blob else (*shown, *stated) or example.claims)
    if not shown:
        return None
    if known and not is_confirmed(example):
        tags = (tag for tag in sample.page.ranked_tags if tag.node is shown[0].node)
        if any(is_a_stand_in(sample.page, tag, known) for tag in tags if tag.value == example.value):
            return None
    return replace(example, claims=shown)


def is_confirmed(example: Example) -> bool:
    return any(claim.source in EMBEDDED for claim in example.claims)


def is_denied(sample: Sample, key: str, example: Example, note: Note | None) -> bool:
    """Whether embedded data that agreed with the old locator gives another value, and nothing explains that."""
    watched = EMBEDDED.intersection(note.agreed if note else ())
    said = [claim.value for claim in sample.reading.claims if claim.field == key and claim.source in watched]
    trusted = sample.trusted(key)
    is_explained = trusted is not None and is_right(key, example.value, trusted)
    return bool(said) and not is_explained and not any(is_right(key, value, example) for value in said)


def _labelled(sample: Sample, key: str, old: Locator) -> Claim | None:
    """What follows the old locator's label, wherever that has gone. Other offers have a price's label too."""
    if not old.label or key == "price" or _is_only_elsewhere(sample, old.label):
        return None
    own = replace(old, css=None, xpath=None, about=None)
    found = sample.read(key, replace(own, css="body"))
    value = value_of(sample, key, found)
    if found.claim is None or value is None:
        return None
    node = sample.page.root if found.claim.node is None else found.claim.node
    return Claim(field_of(key), value[0] if isinstance(value, list) else value, "visible", own, node)


def _is_only_elsewhere(sample: Sample, label: str) -> bool:
    """Whether only a menu or a footer has a label's words, as on any page of the site."""
    view, start = sample.page.view, wording(label).removesuffix("s")
    places = (at for at, text in enumerate(view.runs.texts) if wording(text[:100]).startswith(start))
    return all(Place.FRAME in view.places.of(view.runs.holder(at)) for at in places)
