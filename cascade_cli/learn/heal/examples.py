"""Where a broken locator's value now stands on a page: by its fingerprint, or by the page's other claims."""

from dataclasses import replace

from cascade_cli.core.claims import EMBEDDED, Claim, Locator
from cascade_cli.core.maps import UNCONFIRMED, Note, Template, field_of
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.maps.fingerprints import read_fingerprint
from cascade_cli.core.maps.fingerprints.leftovers import Suspect
from cascade_cli.core.maps.marks import WEAK
from cascade_cli.core.view.regions import Region
from cascade_cli.learn.audit.checks import is_right, value_of
from cascade_cli.learn.comparison import wording
from cascade_cli.learn.fingerprints import contexts_of
from cascade_cli.learn.heal.candidates import Candidate, path_of
from cascade_cli.learn.samples import Example, Sample


def relocated(sample: Sample, template: Template, key: str, moved: Candidate | None) -> Example | None:
    """Return what stands where the value stood, unless the judge would not let a locator deliver it."""
    claim = _labelled(sample, key, template.locators[key]) or (moved.claim if moved else None)
    if claim is None:
        return None
    other = sample.example(key)
    if other and is_right(key, claim.value, other):
        shown = (own for own in other.claims if own.source == "visible" and own.node is not None)
        return Example(other.value, (claim, *shown), other.confidence)
    is_refused = _is_refused(sample, template, claim) if key == "price" else other and key != "name"
    return None if is_refused else Example(claim.value, (claim,), UNCONFIRMED)


def claimed(sample: Sample, template: Template, key: str) -> Example | None:
    """Return what the judge trusts. A price that was shown must still be shown, and not be some other amount."""
    old, example = template.locators[key], sample.example(key)
    if example is None:
        return None
    shown = tuple(claim for claim in example.claims if claim.source == "visible" and claim.node is not None)
    if key != "price" or old.blob or old.attr:
        stated = tuple(claim for claim in example.claims if claim.source != "visible")
        return replace(example, claims=(*stated, *shown) if old.blob else (*shown, *stated) or example.claims)
    if not shown:
        return None
    note = template.note(key)
    if (known := read_fingerprint(note)) and not is_confirmed(example, note):
        tags = (
            tag for tag in sample.page.ranked_tags if (tag.node, tag.value) == (shown[0].node, example.value)
        )
        if any(Suspect(contexts_of(sample.page), tag, known).may_be_left_over for tag in tags):
            return None
    return replace(example, claims=shown)


def is_confirmed(example: Example, note: Note | None) -> bool:
    """Return whether embedded data gives the value. It must be a source that gave the old price too."""
    return any(
        claim.source in EMBEDDED and (not note or claim.source in note.agreed) for claim in example.claims
    )


def inherited(new: Note, old: Note | None) -> Note:
    """Return a repair's note. If a person chose the old value against the judge, the choice still stands."""
    return replace(new, chosen_by="expect", overrules=True, marks=old.marks) if old and old.overrules else new


def _is_refused(sample: Sample, template: Template, claim: Claim) -> bool:
    """Return whether a price locator for just this element would drift, as a crawl decides that.

    A judge that now prefers one of the price's old neighbours holds this page for review, but says nothing against
    a repair that serves the others.
    """
    if claim.node is None or not (old := template.note("price")):
        return False
    agreed = tuple(source for source in old.agreed if source != "visible")  # a redesign misleads the readers
    marks = None if old.marks is None else (*old.marks, *WEAK)
    locator = replace(claim.locator, xpath=path_of(claim.node))
    note = inherited(Note(locator=locator, chosen_by="heal", agreed=agreed, marks=marks), old)
    drift = check_template(sample.page, Template(template.name, {}).with_notes({"price": note})).drift
    known, winner = read_fingerprint(old), sample.page.verdict.winner
    tag = winner.tag if winner and winner.value != claim.value else None
    is_misled = tag and known and Suspect(contexts_of(sample.page), tag, known).is_left_over
    return any(each.kind == "marked" or (each.kind == "disagrees" and not is_misled) for each in drift)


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
    return all(Region.FRAME in view.regions.of(view.runs.holder(at)) for at in places)
