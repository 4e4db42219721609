"""The name: the page's title, held against what the embedded data calls the product."""

import re
from collections.abc import Sequence

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.values import clean_text, same_value
from cascade_cli.core.values.names import ALIKE, likeness, words_of
from cascade_cli.core.view import View
from cascade_cli.core.view.roles import roles_of

_BELOW_BRAND = 3
_NOTES = re.compile(r"[|｜].*|[(\[][A-Z\d-]+[)\]]")


def choose_name(evidence: Evidence, state: Sequence[Claim] = ()) -> Choice | None:
    """Return the name. `state` has further embedded claims, for a page that is headed by its brand."""
    view, page = evidence.view, evidence.view.page
    shown, stated = evidence.title, evidence.said("name")
    products = [claim for claim in stated if claim.source != "opengraph"]  # og:title names any page
    if shown is None:
        if products:
            return Ground.STATED.choice(products[0])
        return Ground.NAME_OF_THE_HEAD.choice(evidence.head) if evidence.head else None
    if is_headed_by_a_brand(evidence) and (below := _under_a_brand(view, shown, [*stated, *state])):
        return below
    for claim in (*products, *stated):
        if same_value("name", claim.value, shown.value):
            is_mangled = claim.value.casefold() != shown.value.casefold()  # as templates do to quotes
            winner, witness = (shown, claim) if is_mangled else (claim, shown)
            return Ground.AGREED.choice(winner, () if claim.node is shown.node else [witness])
    alike = [claim for claim in products if likeness(claim.value, shown.value) >= ALIKE]
    is_main = shown.node is not None and shown.node.tag == "h1"
    if alike and (is_main or _only_adds_a_note(alike[0].value, shown.value)):
        return Ground.NAME_REWORDED.choice(shown, alike[:1])
    if alike:
        return Ground.NAME_IN_A_HEADING.choice(alike[0], [shown])
    if products and likeness(products[0].value, page.title) > likeness(shown.value, page.title):
        return Ground.NAME_NOT_THE_HEADING.choice(products[0], rivals=[shown])
    if any(likeness(name, shown.value) >= ALIKE for name in view.declared_names):
        return Ground.NAME_IN_THE_HEAD.choice(shown)
    return Ground.NAME_OF_THE_HEADING.choice(shown, rivals=products[:1])


def _only_adds_a_note(stated: str, shown: str) -> bool:
    """Whether the data's name is the heading's with the shop's name after it, or a code in brackets."""
    before, found, after = stated.partition(shown)
    return bool(found and _NOTES.fullmatch(f"{before}{after}".strip()))


def is_headed_by_a_brand(evidence: Evidence) -> bool:
    """Whether the heading is the brand alone, as in fashion shops."""
    shown = evidence.title
    if shown is None or shown.node is None:
        return False
    is_named = "brand" in roles_of(shown.node) and len(shown.node) < 2 and len(words_of(shown.value)) <= 3
    return is_named or any(same_value("name", brand.value, shown.value) for brand in evidence.said("brand"))


def _under_a_brand(view: View, shown: Claim, embedded: Sequence[Claim]) -> Choice | None:
    """Return the name in the data, or else the one on the next line."""
    assert shown.node is not None
    stop = view.runs.span(shown.node).stop
    names = [claim for claim in embedded if claim.field == "name" and claim.source != "opengraph"]
    if names:
        return None if same_value("name", names[0].value, shown.value) else Ground.STATED.choice(names[0])
    for index in range(stop, min(stop + _BELOW_BRAND, len(view.runs))):
        text = clean_text(view.runs.texts[index]) or ""
        if len(words_of(text)) > 1 and any(text in name for name in view.declared_names):
            return Ground.NAME_NOT_THE_HEADING.choice(
                Claim("name", text, "visible", node=view.runs.holder(index))
            )
    return None
