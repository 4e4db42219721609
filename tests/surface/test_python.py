"""The public names and their signatures. A release may add a name, a field or an optional keyword."""

import dataclasses
import inspect

import pytest

import cascade_cli
from cascade_cli import Extractor, Map, MapError, Record, Reject, extract, extract_listing, load_map

RECORD = """url name price currency regular_price availability stock_count sku gtin mpn brand rating review_count
    category image description specs variants extra source confidence meta"""


def signature(function):
    plain = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(plain))


def test_the_names():
    assert cascade_cli.__all__ == [
        "Extractor",
        "Map",
        "MapError",
        "Record",
        "Reject",
        "extract",
        "extract_listing",
        "load_map",
    ]
    assert inspect.isclass(Map) and issubclass(MapError, Exception)
    with pytest.raises(AttributeError, match="genmap"):
        _ = cascade_cli.genmap


@pytest.mark.parametrize(
    ("function", "pinned"),
    [
        (extract, "(html, *, url=None, map=None, min_confidence=None)"),
        (extract_listing, "(html, *, url=None, map=None, min_confidence=None)"),
        (load_map, "(path)"),
        (Extractor, "(*, maps=None, fields=None, min_confidence=None, verify_every=50)"),
        (Extractor.extract, "(self, html, *, url=None)"),
        (Record.to_dict, "(self)"),
        (Reject.to_dict, "(self)"),
    ],
)
def test_the_signatures(function, pinned):
    assert signature(function) == pinned


@pytest.mark.parametrize(("kind", "pinned"), [(Record, RECORD), (Reject, "url line status reason record")])
def test_the_attributes(kind, pinned):
    assert set(pinned.split()) <= {each.name for each in dataclasses.fields(kind)}


def test_the_spider():
    pytest.importorskip("scrapy", reason="needs the scrapy extra")
    from cascade_cli.integrations import scrapy

    assert scrapy.__all__ == ["CascadeSpider"]
    assert signature(scrapy.CascadeSpider.extract) == "(self, response)"
    assert signature(scrapy.CascadeSpider.parse_product) == "(self, response)"
