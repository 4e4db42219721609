"""Which currency a shared sign, or no sign, means."""

import pytest

from tests.core.invented import json_ld, outcome_of, product_page

OTHERS = "<h2>Delivery</h2><p>By post: {0}</p><p>By courier: {0}</p>"

# The price, the address, the page's other options, and the currency.
CASES = {
    "the domain": ("24,50 руб.", "shop.by/p", {"lang": "ru-RU"}, "BYN"),
    "the markup": (
        "24,50 руб.",
        "shop.com/p",
        {"lang": "ru", "head": json_ld("24.50", currency="BYN")},
        "BYN",
    ),
    "a script": (
        "24,50 р.",
        "shop.com/p",
        {"lang": "ru", "head": "<script>a={currency:'BYN'}</script>"},
        "BYN",
    ),
    "the storefront": ("24,50 руб.", "shop.com/ru-by/p", {"lang": "ru"}, "BYN"),
    "a language in the path is no storefront": ("24,50 руб.", "shop.by/ru/p", {"lang": "ru"}, "BYN"),
    "a phone number": ("24,50 руб.", "shop.com/p", {"lang": "ru", "top": "+375 (29) 555-01-23"}, "BYN"),
    "the language's region": ("24,50 lei", "shop.com/p", {"lang": "ro-MD"}, "MDL"),
    "the language": ("24,50 lei", "shop.com/p", {"lang": "ro"}, "RON"),
    "a code after it": ("<b>$24.50</b> CAD", "shop.com/p", {}, "CAD"),
    "a code before it": ("USD $24.50", "shop.com.au/p", {}, "USD"),
    "a code elsewhere": ("24,50 kr", "shop.com/p", {"below": OTHERS.format("49 NOK")}, "NOK"),
    "another currency elsewhere": ("$24.50", "shop.ca/p", {"below": OTHERS.format("US$9")}, "CAD"),
    "a pound in Egypt": ("£24.50", "shop.com.eg/p", {}, "EGP"),
    "a pound elsewhere": ("£24.50", "shop.com/p", {}, "GBP"),
    "no evidence": ("24,50 руб.", "shop.example/p", {}, None),
    "no sign": ("24,50", "shop.example/p", {"below": OTHERS.format("4,95 €")}, "EUR"),
    "no sign, and a shared one elsewhere": ("24,50", "shop.dk/p", {"below": OTHERS.format("49 kr")}, "DKK"),
    "no sign, and two elsewhere": ("24,50", "shop.example/p", {"below": OTHERS.format("4 € / 99 Kč")}, None),
}


@pytest.mark.parametrize("evidence", CASES)
def test_currency(evidence):
    price, address, options, currency = CASES[evidence]
    outcome = outcome_of(product_page(f'<p class="price">{price}</p>', **options), f"https://{address}")
    record = outcome.get("record", outcome)
    assert (record["price"], record["currency"]) == (24.5, currency)
