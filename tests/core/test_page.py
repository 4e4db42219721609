import gc
import weakref

import pytest

from cascade_cli.core.errors import LimitExceeded
from cascade_cli.core.page import Document, Page, text_of
from cascade_cli.core.pipeline import Analysis, read_page
from cascade_cli.core.urls import host_of
from tests.core.invented import json_ld, product_page


def parsed(body, url=None):
    return Page(Document(url, body, final_url=url))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b"", ""),
        (b"<!-- only a comment -->", ""),
        (b"<p>before\0 <b>after</b>", "before after"),
        (b"<html><body>in </body></html><p>out</p>", "in out"),
        (b"<?xml version='1.0' encoding='utf-8'?><p>caf\xc3\xa9", "café"),
        ("<meta charset=windows-1251><p>Цена".encode("cp1251"), "Цена"),
        ("<meta charset=iso-8859-15><p>weiß 5 €".encode(), "weiß 5 €"),
        ("<p>café".encode("utf-8-sig"), "café"),
        ("<meta charset=utf-8><p>£5 café".encode("cp1252"), "£5 café"),
        ("<p>plain".encode("utf-16"), "plain"),
        ("<meta charset=iso-2022-jp><p>価格".encode("iso2022_jp"), "価格"),
        (b"<div>" * 1000 + b"deep", "deep"),
    ],
)
def test_the_whole_page_is_read(body, text):
    assert text_of(parsed(body).root) == text


def test_a_page_too_deep_to_read_whole_is_refused():
    with pytest.raises(LimitExceeded, match="nests"):
        text_of(parsed(b"<div>" * 5000).root)


def test_a_saved_page_is_known_by_its_canonical_link():
    page = parsed(b'<link rel="canonical" href="https://www.shop.example/p/1">')
    assert (page.host, page.absolute("../a.jpg")) == ("shop.example", "https://www.shop.example/a.jpg")
    assert page.absolute("file:///etc/hosts") is None


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://WWW.Shop.example/p", "shop.example"),
        ("https://shop.example:443/", "shop.example"),
        ("http://shop.example:8080/", "shop.example_8080"),
        ("ftp://shop.example/", None),
        ("http://shop.example:port/", None),
    ],
)
def test_host(url, host):
    assert host_of(url) == host


def test_content_is_in_the_body_when_that_tag_is_left_out():
    page = Page(Document(None, b"<title>Pan</title><header>Shop</header><main>Pan</main><div>Legal</div>"))
    assert [each.tag for each in page.root.find("body")] == ["header", "main", "div"]


@pytest.mark.parametrize(
    "head",
    [json_ld("19.99"), '<script>window.STATE = {"name": "Marlow Enamel Milk Pan", "price": 19.99}</script>'],
)
def test_a_page_is_freed_with_no_help_from_the_collector(head):
    marked = '<p itemscope itemtype="https://schema.org/Product"><b itemprop="sku">MP-100</b> $19.99</p>'
    page = Analysis(Document(None, product_page(marked, head=head).encode()))
    gc.disable()
    try:
        assert str(read_page(page, thorough=True).choices["price"].claim.value) == "19.99"
        parsed = weakref.ref(page.parsed)
        del page
        assert parsed() is None
    finally:
        gc.enable()
