"""The name: the page's title, held against what the embedded data calls the product."""

import re

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.values import clean_text, same_value
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import shown_runs

# Style sheets put a brand or a subtitle on a line of its own, with no space in the markup.
_LINE_SEAM = re.compile(r"(?<=\w\w)\0+(?=[A-Z]\w)")
# A format, subtitle, author or part number, in its own element after the name: "[Paperback]", "- 4345B001".
_NOTE = re.compile(r"(?<=[^\s\0])\s*\0[\s\0]*(?:[(\[]\D|[-:] |by\b)")


def title_claim(view: View) -> Claim | None:
    title = view.title
    if title is None:
        return None
    marked = _LINE_SEAM.sub(" ", "\0".join(shown_runs(title)))
    text = clean_text(marked.replace("\0", ""))
    note = _NOTE.search(marked)
    if text and note and not any(text in name for name in view.declared_names[:1]):
        text = clean_text(marked[: note.start()].replace("\0", "")) or text
    if len(title) and title.tag in ("div", "td"):  # a box that holds the name, then a code
        opening = clean_text(title.text)
        text = opening if opening in view.declared_names else text
    return Claim("name", text, "visible", node=title) if text else None


def choose_name(evidence: Evidence) -> Choice | None:
    view, page = evidence.view, evidence.view.page
    shown, stated = title_claim(view), evidence.said("name")
    products = [claim for claim in stated if claim.source != "opengraph"]  # og:title names any page
    if shown is None:
        return Choice(products[0], 0.9, why=("the page has no title",)) if products else _from_head(view)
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


def _from_head(view: View) -> Choice | None:
    name = clean_text(next(iter(view.declared_names), None))
    if name is None:
        return None
    claim = Claim("name", name, "visible", node=next(iter(view.page.tagged("title")), None))
    return Choice(claim, 0.6, why=("the page has no heading, so this is from its head",))
