"""A drafted locator points at its value, so that a person can review it and another tool can run it."""

import pytest
from parsel import Selector

from cascade_cli import extract
from cascade_cli.core.page import Document
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

PAGE = """<html lang="en"><title>Lamp {n}</title><body><main class="product"><h1>Lamp {n}</h1>
<div class="buy">%s<p>Delivery: £3.95</p><button>Add to cart</button></div><div class="about">%s</div></main>"""
PLAIN = '<p class="price"><span class="regular">£{n}.50</span></p>'
SALE = '<p class="price"><del class="was">£{n}9.00</del> <span class="special">£{n}.50</span></p>'
CLASSED = '<p class="prices"><span class="price">£{n}.50</span> <span class="price old">£{n}9.00</span></p>'
TWICE = '<p class="price"><span aria-hidden="true">£{n}<sup>50</sup></span><span class="sr-only">£{n}.50</span></p>'
TABLE = (
    '<table><tr><td>Price</td><td style="font-size:28px">£{n}.50</td><td>plus £2 postage</td></tr></table>'
)
OWN_TEXT = '<p class="price"><del>£{n}9.00</del> £{n}.50</p>'


def lamp(n, offer, about="<p>Brass.</p>"):
    url = f"https://lamps.example/{n}"
    return Document(url, (PAGE % (offer, about)).format(n=n).encode(), url)


def drafted(*offers):
    store = MemoryStore()
    pages = [lamp(n, offer) for n, offer in enumerate(offers, 1)]
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", pages, {})
    return store.get("lamps.example")


def by_parsel(page, locator):
    matches = (Selector(page.body.decode()).css(each.css) for each in locator.alternatives)
    first = next(filter(None, matches))[0]
    return (first.root if isinstance(first.root, str) else first.xpath("string()").get()).strip()


@pytest.mark.parametrize(
    ("samples", "unseen"),
    [
        ([PLAIN] * 3, [PLAIN]),
        ([PLAIN, SALE, PLAIN], [PLAIN, SALE]),
        ([SALE] * 3, [PLAIN, SALE]),
        ([CLASSED] * 3, [CLASSED]),
        ([TWICE] * 3, [TWICE]),
        ([TABLE] * 3, [TABLE]),
        ([OWN_TEXT] * 3, [OWN_TEXT]),
    ],
    ids=["plain", "one on sale", "all on sale", "former by class", "raised cents", "bare table", "own text"],
)
def test_the_price_selector_gives_just_the_price(samples, unseen):
    map_ = drafted(*samples)
    [template] = map_.templates
    for page in (lamp(7, offer) for offer in unseen):
        assert by_parsel(page, template.locators["price"]) == "£7.50"
        record = extract(page.body, url=page.url, map=map_)
        assert (record.price, record.source, record.meta.warnings) == (7.5, "map", ())


def test_a_map_of_plain_pages_reads_a_sale():
    page = lamp(7, SALE)
    record = extract(page.body, url=page.url, map=drafted(PLAIN, PLAIN, PLAIN))
    assert (record.price, record.source) == (7.5, "map")


def test_the_name_survives_a_second_heading():
    map_, page = drafted(PLAIN, PLAIN, PLAIN), lamp(7, PLAIN, "<h1>Why brass?</h1>")
    assert len(Selector(page.body.decode()).css(map_.templates[0].locators["name"].css)) == 1
    record = extract(page.body, url=page.url, map=map_)
    assert (record.name, record.price, record.meta.warnings) == ("Lamp 7", 7.5, ())


def test_names_that_no_one_selector_reads_are_left_to_the_readers():
    pages = [lamp(n, PLAIN) for n in (1, 2)]
    pages[1] = Document(
        pages[1].url, pages[1].body.replace(b"<h1>Lamp 2</h1>", b"<h2>Lamp 2</h2>"), pages[1].url
    )
    store = MemoryStore()
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", pages, {"price": "1.50"})
    record = extract(pages[1].body, url=pages[1].url, map=store.get("lamps.example"))
    assert (record.name, record.price, record.source) == ("Lamp 2", 2.5, "map")


def test_an_expected_price_that_is_read_from_data_must_still_be_the_shown_one():
    product = '{{"@type": "Product", "name": "Lamp {n}", "offers": {{"price": %s}}}}'
    data = f'<script type="application/ld+json">{product}</script>'
    pages = [lamp(n, f"<{tag}>£{n}.50</{tag}>" + data % f"{n}.50") for n, tag in enumerate("bi", 1)]
    store = MemoryStore()
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", pages, {"price": "1.50"})
    map_, stale = store.get("lamps.example"), lamp(7, PLAIN + data % "6.90")
    assert map_.templates[0].locators["price"].blob == "json-ld"
    assert extract(stale.body, url=stale.url, map=map_).status == "review"


def test_a_page_that_the_expected_price_reads_gets_no_template_for_another_amount():
    own, rival = '<p>Ours: <i id="ours">£{n}.50</i></p>', '<div class="price">£19.99</div>'
    pages = [lamp(1, own), lamp(2, own), lamp(3, rival + own)]
    store = MemoryStore()
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", pages, {"price": "1.50"})
    assert [each.locators["price"].css for each in store.get("lamps.example").templates] == ["#ours"]
