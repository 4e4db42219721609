"""The product's name among the page's other headings."""

import re

import pytest

from tests.core.invented import BUTTON, NAME, json_ld, outcome_of, shop_page

OFFER = f'<p class="price">$24.50</p>{BUTTON}'

PAGES = {
    "a logo as the first heading": shop_page(f"<h1>{NAME}</h1>{OFFER}", top='<h1><a href="/">Fern</a></h1>'),
    "a lesser heading": shop_page(f"<h1>Kitchen</h1><ul>{'<li>Pots</li>' * 30}</ul><h2>{NAME}</h2>{OFFER}"),
    "no heading": shop_page(f'<div class="product-title">{NAME}</div>{OFFER}'),
    "a dialog's heading": shop_page(f"<dialog><h1>Join our club</h1></dialog><h1>{NAME}</h1>{OFFER}"),
    "a byline": shop_page(f"<h2>{NAME}</h2><h3>by Ada Fern</h3>{OFFER}", title=f"{NAME} by Ada Fern"),
    "a mention in a bundle": shop_page(
        f"<div>{NAME}</div>{OFFER}<p>The set holds a lid and the <b>{NAME}</b></p><p>$45.00</p>"
    ),
    "a brand on its own line": shop_page(f"<h1><span>Marlow</span><span>Enamel Milk Pan</span></h1>{OFFER}"),
    "a hidden badge": shop_page(f"<h1>{NAME}<span hidden>New</span></h1>{OFFER}"),
    "a part number after it": shop_page(f"<h1>{NAME} <span>- 4345B001</span></h1>{OFFER}"),
    "capitals": shop_page(f"<h1>{NAME.upper()}</h1>{OFFER}", head=json_ld("24.50")),
    "markup with the shop's name": shop_page(
        f"<h1>{NAME}</h1>{OFFER}", head=json_ld("24.50", f"{NAME} | Fern")
    ),
    "a code in its box": shop_page(f"<div>{NAME}<span>ID</span><span>3009</span></div>{OFFER}"),
    "a subtitle": shop_page(f"<h2>{NAME}<span> : A pan for life</span></h2>{OFFER}"),
    "a logo that opens the page's title": shop_page(
        f'<h1><a href="/">Pan Barn</a></h1><h2>{NAME}</h2>{OFFER}', title=f"Pan Barn - {NAME}"
    ),
    "a part of the page's title": shop_page(f"<b>{NAME}</b>{OFFER}", title=f"Buy the {NAME} at Pan Barn"),
    "large type": shop_page(f'<font size="+2">{NAME}</font>{OFFER}', title="Untitled Document"),
    "a badge": shop_page(f"<h1><span>Neu</span> {NAME} <b>-20%</b></h1>{OFFER}"),
    "a badge by its class": shop_page(f'<h1>{NAME} <i class="badge">Cook’s pick</i></h1>{OFFER}'),
    "a badge in its text": shop_page(f"<h1>NEW! {NAME} [Sale]</h1>{OFFER}"),
    "a named subtitle": shop_page(f'<h1>{NAME} <span class="subtitle">Second edition</span></h1>{OFFER}'),
    "its prices": shop_page(f"<h1><p>{NAME}</p><p>Was <s>$30.00</s> <b>$24.50</b></p></h1>{BUTTON}"),
    "a call to buy": shop_page(f"<h1>Comprar {NAME}</h1>{OFFER}"),
    "a call after it": shop_page(f"<h1>{NAME} online kaufen</h1>{OFFER}", title=f"{NAME} online kaufen"),
    "a brand as the heading": shop_page(
        f"<h1>Marlow</h1><p>{NAME}</p>{OFFER}", head=json_ld("24.50", brand="Marlow"), title=f"Marlow: {NAME}"
    ),
    "a brand as the heading, and no markup": shop_page(
        f'<h1 class="brand">Marlow</h1><p>{NAME}</p>{OFFER}', title=f"Marlow: {NAME}"
    ),
    "only markup": shop_page(OFFER, head=json_ld("24.50")),
}


@pytest.mark.parametrize("layout", PAGES)
def test_name(layout):
    assert outcome_of(PAGES[layout]).get("name") == NAME


@pytest.mark.parametrize("stated", ["Salt &amp;amp; Pepper Mill 7&quot;", "Salt & Pepper Mill 7'"])
def test_markup_does_not_garble_the_name(stated):
    page = shop_page(f'<h1>Salt &amp; Pepper Mill 7"</h1>{OFFER}', head=json_ld("24.50", stated))
    assert outcome_of(page)["name"] == 'Salt & Pepper Mill 7"'


@pytest.mark.parametrize(
    ("heading", "stated"),
    [
        ("Buy Back Your Evenings", False),
        ("Gift Card <span>from Fern $50</span>", False),
        ("<b>New</b> Leaf Tea", True),
    ],
)
def test_a_name_keeps_its_own_words(heading, stated):
    name = re.sub("<.*?>", "", heading)
    page = shop_page(f"<h1>{heading}</h1>{OFFER}", title=name, head=json_ld("24.50", name) * stated)
    outcome = outcome_of(page)
    assert outcome.get("record", outcome)["name"] == name
