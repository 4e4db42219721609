"""The name: the page's title, held against what the embedded data calls the product."""

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.page import Page, once_per_page
from cascade_cli.core.values import clean_text, same_value
from cascade_cli.core.values.names import ALIKE, likeness, words_of
from cascade_cli.core.view import View, view_of
from cascade_cli.core.view.details.heading import heading_name, without_calls
from cascade_cli.core.view.roles import roles_of

_BELOW_BRAND = 3


@once_per_page
def title_claim(page: Page) -> Claim | None:
    view = view_of(page)
    name = None if view.title is None else heading_name(view, view.title)
    return Claim("name", name, "visible", node=view.title) if name else None


def choose_name(evidence: Evidence) -> Choice | None:
    view, page = evidence.view, evidence.view.page
    shown, stated = title_claim(page), evidence.said("name")
    products = [claim for claim in stated if claim.source != "opengraph"]  # og:title names any page
    if shown is None:
        return Choice(products[0], 0.9, why=("the page has no title",)) if products else _from_head(view)
    if below := _under_a_brand(evidence, shown):
        return below
    for claim in (*products, *stated):
        if same_value("name", claim.value, shown.value):
            witnesses = () if claim.node is shown.node else (shown,)
            why = ("the title and the embedded data agree",)
            if claim.value.casefold() != shown.value.casefold():  # templates mangle quotes and symbols
                return Choice(shown, 0.99, (claim,) if witnesses else (), why=why)
            return Choice(claim, 0.99, witnesses, why=why)
    alike = [claim for claim in products if likeness(claim.value, shown.value) >= ALIKE]
    is_main = shown.node is not None and shown.node.tag == "h1"
    if alike and is_main:
        return Choice(shown, 0.97, (alike[0],), why=("the title, which the embedded data words differently",))
    if alike:
        return Choice(alike[0], 0.95, (shown,), why=("the embedded data, which a heading repeats",))
    if products and likeness(products[0].value, page.title) > likeness(shown.value, page.title):
        return Choice(products[0], 0.85, rivals=(shown,), why=("the heading is not the product's name",))
    if any(likeness(name, shown.value) >= ALIKE for name in view.declared_names):
        return Choice(shown, 0.95, why=("the title, which the page's head repeats",))
    return Choice(shown, 0.85, rivals=tuple(products[:1]), why=("the page's main heading",))


def _under_a_brand(evidence: Evidence, shown: Claim) -> Choice | None:
    """Fashion shops head the page with the brand alone. The name is in the data, or on the next line."""
    view, title = evidence.view, shown.node
    assert title is not None
    brands = (claim.value for claim in evidence.said("brand"))
    is_named = "brand" in roles_of(title) and len(title) < 2 and len(words_of(shown.value)) <= 3
    if not (is_named or any(same_value("name", brand, shown.value) for brand in brands)):
        return None
    why, stop = ("the heading is only the brand",), view.runs.span(title).stop
    names = [claim for claim in evidence.with_state.said("name") if claim.source != "opengraph"]
    if names:
        return None if same_value("name", names[0].value, shown.value) else Choice(names[0], 0.9, why=why)
    for index in range(stop, min(stop + _BELOW_BRAND, len(view.runs))):
        text = clean_text(view.runs.texts[index]) or ""
        if len(words_of(text)) > 1 and any(text in name for name in view.declared_names):
            return Choice(Claim("name", text, "visible", node=view.runs.holder(index)), 0.85, why=why)
    return None


def _from_head(view: View) -> Choice | None:
    name = clean_text(next(iter(view.declared_names), None))
    if name is None:
        return None
    node = next(iter(view.page.tagged("title")), None)
    claim = Claim("name", without_calls(view, name), "visible", node=node)
    return Choice(claim, 0.6, why=("the page has no heading, so this is from its head",))
