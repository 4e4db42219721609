"""The shop's identifier where no row gives it: in a line of text, a form, an attribute or the address."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from cascade_cli.core.addresses import product_id
from cascade_cli.core.claims import Claim, Codes, Doubt, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.readers.rows import COUPON, is_code, row_claims
from cascade_cli.core.values import parse_gtin
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.words import pattern, phrase_in, words
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.marks import FAR_APART

_AFTER_LABEL = re.compile(r"[\s.:#№]*((?=[\w./-]*\d)[A-Za-z\d][A-Za-z\d./_-]+[A-Za-z\d])(?![\w%]|[.,]\d)")
_BEFORE_LABEL = re.compile(r"(?:^|[|(·•/,-] ?)\Z")
_DIGIT = re.compile(r"\d")
_SKU_KEY = re.compile(r"(?:product|item)?sku(?:id|code)?|(?:product|item|article)(?:code|number|no)")
_ID_KEY = re.compile(r"(?:products?|prod|item|article|goods|listing|ad|p)id|idproduct|product|addtocart")
_NOT_LETTERS = re.compile(r"^data-|[^a-z]")
_BARE_CODE = re.compile(r"[A-Z]{0,3}(?:\d[/.-]?){6,20}")
_PUNCTUATION = re.compile(r"[/.-]")
_MOST_INPUTS, _BELOW_TITLE = 150, 12


def shown_codes(view: View, *, thorough: bool) -> Codes:
    """Return the codes under a label and, if none of those is sure, the others near the title."""
    shown = [*row_claims(view, "sku")]
    if thorough or all(claim.doubts for claim in shown):
        shown += [*line_claims(view), *named_claims(view), *bare_claims(view)]
    in_address = address_claim(view)
    own = in_address and in_address.value
    # A marketplace lists the maker's and the seller's numbers beside its own, which is in the address.
    return Codes(sorted(shown, key=lambda claim: (claim.value != own, len(claim.doubts))), in_address)


def with_unseen_codes(view: View, codes: Codes) -> Codes:
    """Return the codes with those in the page's forms, attributes and address."""
    own = codes.in_address and codes.in_address.value
    # A code under the label "UPC" that is no barcode is the shop's own. So is a model number, where it has no other.
    miscalled = [claim for claim in row_claims(view, "sku", "gtin") if not _is_barcode(claim.value)]
    numbers = row_claims(view, "sku", "mpn")
    miscalled += [
        claim
        for claim in numbers
        if phrase_in(claim.locator.label or "", "model_label") and " " not in claim.value
    ]
    unseen = [*miscalled, *control_claims(view), *filter(None, [codes.in_address])]
    unseen.sort(
        key=lambda claim: (claim not in miscalled, Doubt.INTERNAL in claim.doubts, claim.value != own)
    )
    return replace(codes, unseen=unseen)


def _is_barcode(code: str) -> bool:
    return (sum(map(str.isalpha, code)) < 2 and len(code) < 15) or parse_gtin(code) is not None


def line_claims(view: View) -> Iterator[Claim]:
    """A label and a code in one line near the title: "Black | Ref. 1002/710", "Item #4711"."""
    for index in view.near:
        text = view.runs.texts[index]
        if len(text) <= 80 and _DIGIT.search(text) and (found := next(_labelled_codes(text), None)):
            holder, (label, code) = view.runs.holder(index), found
            if view.shows(holder) and not COUPON.fullmatch(code):
                doubts = (Doubt.VAGUE,) if label.lower() in words("vague_label") else ()
                regex = re.escape(label) + r"[\s.:#№]*([\w./-]*\w)"
                yield Claim("sku", code, "visible", Locator(regex=regex), holder, doubts)


def named_claims(view: View) -> Iterator[Claim]:
    """An element such as `<span class="sku">`, whose label may be in a style sheet or another language."""
    for node in view.named("sku"):
        if len(view.runs.span(node)) == 1 and not any(len(view.runs.span(each)) for each in node):
            code = parse_code(visible_text(node), labelled=True)
            if code and is_code(code) and view.shows(node):
                yield Claim("sku", code, "visible", node=node)


def bare_claims(view: View) -> Iterator[Claim]:
    """A code with no label just below the title, which the address has as the product's id."""
    for index in view.near[:_BELOW_TITLE]:
        text = view.runs.texts[index]
        if _BARE_CODE.fullmatch(text) and (in_address := address_claim(view)):
            holder = view.runs.holder(index)
            is_id = in_address.value.endswith(_PUNCTUATION.sub("", text))
            if is_id and view.shows(holder) and visible_text(holder) == text:
                yield Claim("sku", text, "visible", node=holder)


def control_claims(view: View) -> list[Claim]:
    """What the buy form would send, and the data attributes of the button and of the product's blocks."""
    button, box = view.buy_button, view.box
    if button is not None and button.tag == "a" and view.runs.span(button).start - view.start > FAR_APART:
        button = None  # a link that adds an accessory to the cart
    blocks = [*view.runs.path(button)[::-1]] if button is not None else []
    form = next((each for each in blocks if each.tag == "form"), box)
    inputs = islice(form.iter("input"), _MOST_INPUTS)
    found = [_control(node, node.get("name") or node.get("id") or "", "value") for node in inputs]
    found += [_control(node, node.get("name", ""), "value") for node in blocks[:1]]
    for node in dict.fromkeys((*blocks, *view.runs.path(view.anchor)[::-1])):
        found += [_control(node, name, name) for name in node.keys() if name.startswith("data-")]  # noqa: SIM118
    claims = [claim for claim in found if claim and claim.node is not None and view.is_own(claim.node)]
    return sorted(claims, key=lambda claim: len(claim.doubts))


def address_claim(view: View) -> Claim | None:
    """It has no node, so no map can hold it; the reader finds it again on every page."""
    for url in dict.fromkeys(filter(None, (view.page.url, view.page.canonical))):
        if code := product_id(url):
            return Claim("sku", code, "visible", doubts=(Doubt.INTERNAL,))
    return None


def _labelled_codes(text: str) -> Iterator[tuple[str, str]]:
    for label in pattern("sku_label").finditer(text):
        if _BEFORE_LABEL.search(text, 0, label.start()) and (code := _AFTER_LABEL.match(text, label.end())):
            yield label[0], code[1]


def _control(node: Element, key: str, attribute: str) -> Claim | None:
    name = _NOT_LETTERS.sub("", key.lower())
    is_sku = _SKU_KEY.fullmatch(name) or name in words("sku_key")
    if not (is_sku or _ID_KEY.fullmatch(name)) or node.get("type") in ("radio", "checkbox"):
        return None
    code = parse_code(node.get(attribute))
    if not code or not is_code(code, strict=not is_sku):
        return None
    return Claim("sku", code, "visible", Locator(attr=attribute), node, () if is_sku else (Doubt.INTERNAL,))
