"""A custom field's text as its type."""

import pytest

from cascade_cli.core.maps.typed import typed_value
from cascade_cli.core.page import Document, Page


def page(lang):
    return Page(Document("https://jobs.example/a/1", f'<html lang="{lang}"><h1>A</h1></html>'.encode()))


@pytest.mark.parametrize(
    ("type", "text", "lang", "value"),
    [
        ("number", "£21,000 a year", "en", 21000),
        ("number", "21.000 €", "de", 21000),
        ("number", "1.250 kg", "en", 1.25),
        ("number", "1.250 kg", "de", 1250),
        ("number", "1.250 kg", "", None),
        ("number", "4,5", "de", 4.5),
        ("number", "4.5 out of 5 stars", "en", 4.5),
        ("number", "8/10", "en", 8),
        ("number", "★★★☆☆", "en", 3),
        ("number", "0", "en", 0),
        ("number", "−5 °C", "en", -5),
        ("number", ".5 l", "en", 0.5),
        ("number", "15%", "en", 15),
        ("number", "85 m2", "en", 85),
        ("number", "5m", "en", 5),
        ("number", "£45k", "en", 45000),
        ("number", "1.2M views", "en", 1200000),
        ("number", "£21,000 - £25,000", "en", None),
        ("number", "3 to 5 days", "en", None),
        ("number", "1/2", "en", None),
        ("number", "Competitive", "en", None),
        ("money", "£21,000 a year", "en", {"amount": 21000, "currency": "GBP"}),
        ("money", "1.299,50 €", "de", {"amount": 1299.5, "currency": "EUR"}),
        ("money", "£1.5m", "en", {"amount": 1500000, "currency": "GBP"}),
        ("money", "19.99", "en", {"amount": 19.99, "currency": None}),
        ("money", "£20k-£25k", "en", None),
        ("money", "22 available", "en", None),
        ("money", "Oban", "en", None),
        ("date", "Posted on 4th March 2026 · Ref 12", "en", "2026-03-04"),
        ("date", "Sept. 30, 2026", "en", "2026-09-30"),
        ("date", "4. März 2026", "de", "2026-03-04"),
        ("date", "4 de marzo de 2026", "es", "2026-03-04"),
        ("date", "2026年3月4日", "ja", "2026-03-04"),
        ("date", "2026-03-04T23:30:00-08:00", "en", "2026-03-04"),
        ("date", "25/03/2026", "en", "2026-03-25"),
        ("date", "03/25/2026", "en", "2026-03-25"),
        ("date", "04.03.2026", "", "2026-03-04"),
        ("date", "04/03/2026", "en-GB", "2026-03-04"),
        ("date", "04/03/2026", "en", None),
        ("date", "04/03/2026", "en-US", None),
        ("date", "25/03/26", "en", None),
        ("date", "31 February 2026", "en", None),
        ("date", "March 2026", "en", None),
        ("date", "3-5 March 2026", "en", None),
        ("date", "1 May 2026 to 3 May 2026", "en", None),
        ("date", "3 days ago", "no-such", None),
        ("url", "www.tide.example", "en", "https://www.tide.example"),
        ("url", "Apply now", "en", None),
        ("boolean", "Yes", "en", True),
        ("boolean", "Nein", "de", False),
        ("boolean", "Sometimes", "en", None),
    ],
)
def test_a_text_is_one_value_of_its_type_or_none(type, text, lang, value):
    assert repr(typed_value(type, text, page(lang))) == repr(value)
