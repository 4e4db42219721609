"""The public Python API."""

import doctest
import gc
import json
import pickle
from decimal import Decimal

import pytest
from lxml import etree

from cascade_cli import Map, MapError, Record, Reject, extract, load_map
from tests.crawl.shop import product_page
from tests.files import ROOT, SAMPLES, json_lines

BOOK = SAMPLES / "inkwell" / "the-salt-road.html"


def test_a_record_is_the_one_that_crawl_writes(cascade):
    url = "https://inkwell.example/books/the-salt-road.html"
    [written] = json_lines(cascade("crawl", "-", stdin=json.dumps({"url": url, "file": str(BOOK)})).stdout)
    record = extract(BOOK.read_bytes(), url=url)
    assert isinstance(record, Record) and record.price == Decimal("14.25")
    assert record.to_dict() == written | {"_meta": written["_meta"] | {"line": None}}
    assert pickle.loads(pickle.dumps(record)) == record


def test_no_cycle_keeps_a_pages_tree():
    """Python's collector counts objects, not bytes, so the trees of large pages would pile up."""
    marked = (
        "<div itemscope itemtype='https://schema.org/Product'><h1 itemprop='name'>Pan</h1>"
        "<p itemprop='offers' itemscope><b itemprop='price'>$9.50</b></p><button>Add to cart</button></div>"
    )

    def elements():
        return sum(map(etree.iselement, gc.get_objects()))

    gc.collect()
    before = elements()
    for page in (marked, *(path.read_bytes() for path in SAMPLES.glob("northloom/*.html"))):
        extract(page)
        assert elements() == before


def test_bytes_are_read_as_declared_and_text_as_it_is():
    page = product_page(2, "NAME").replace("NAME", "Poêle").replace("utf-8", "windows-1252")
    assert extract(page).name == extract(page.encode("windows-1252")).name == "Poêle"


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("", "not_product"),
        (b"%PDF-1.7", "not_product"),
        ((SAMPLES / "walled" / "challenge.html").read_bytes(), "blocked"),
        ("<div>" * 3000, "error"),
    ],
    ids=["empty", "pdf", "challenge", "deep"],
)
def test_a_page_with_no_product_is_a_reject(page, status):
    reject = extract(page, url="https://shop.example/1")
    assert isinstance(reject, Reject)
    assert reject.to_dict() | {"reason": ""} == {
        "url": "https://shop.example/1",
        "line": None,
        "status": status,
        "reason": "",
        "record": None,
        "input": {},
    }


@pytest.mark.parametrize("limit", [1, {"name": 1}])
def test_below_min_confidence_the_record_is_a_guess(limit):
    reject = extract(BOOK.read_bytes(), min_confidence=limit)
    assert (reject.status, reject.record.price) == ("review", Decimal("14.25"))


@pytest.mark.parametrize("limit", [80, -1, float("nan"), {"cost": 0.5}])
def test_a_wrong_min_confidence_is_a_value_error(limit):
    with pytest.raises(ValueError, match="min_confidence"):
        extract("", min_confidence=limit)


def test_a_map_is_given_loaded_or_by_its_path(tmp_path):
    path = tmp_path / "pans.example.json"
    path.write_text('{"name": "h1", "price": ".price", "brand": {"value": "Marlow"}}')
    assert isinstance(load_map(path), Map)
    for given in (load_map(path), path, str(path)):
        record = extract(product_page(2), map=given)
        assert (record.source, record.price, record.brand) == ("map", Decimal("2.50"), "Marlow")


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "No such file"), ("{", "JSON"), ('{"prize": "b"}', "prize")]
)
def test_a_bad_map_is_a_map_error_that_names_the_file(tmp_path, text, cause):
    if text:
        (tmp_path / "shop.json").write_text(text)
    with pytest.raises(MapError, match=f"shop.json.*{cause}"):
        load_map(tmp_path / "shop.json")


def test_the_manuals_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, tried = doctest.testfile("docs/python.md", module_relative=False, encoding="utf-8")
    assert tried and not failed
