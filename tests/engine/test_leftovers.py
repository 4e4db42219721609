"""What a removed price leaves behind must not pass for it, in a map's own element or after a heal."""

import pytest

from cascade_cli import Record, extract
from cascade_cli.core.page import Document
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.heal import heal_map
from cascade_cli.engine.store import MemoryStore
from cascade_cli.learn.model.settings import ModelSettings

NOW, WAS = '<span class="now">£{n}.50</span>', '<span class="old">£{n}9.00</span>'
QUANTITY = "<select>" + "".join(f"<option>{n}</option>" for n in range(1, 11)) + "</select>"


def pages(offer, numbers, box="price-box"):
    page = '<title>Lamp {n}</title><main><h1>Lamp {n}</h1><div class="{box}">%s</div><button>Add to cart</button>'
    url = "https://lamps.example/{}".format
    return [Document(url(n), (page % offer).format(n=n, box=box).encode(), url(n)) for n in numbers]


def prices_after(before, after, box, third=None):
    store = MemoryStore()
    Genmap(store, ModelSettings("never"), {}).run(
        "lamps.example", pages(before, (1, 2)) + pages(third or before, [3]), {}
    )
    changed = pages(after, (4, 5, 6), box)
    map_ = heal_map(store.get("lamps.example"), changed, lambda: None).map
    return [getattr(extract(each.body, url=each.url, map=map_), "price", None) for each in changed]


@pytest.mark.parametrize(
    ("before", "after", "box"),
    [
        (NOW + WAS, WAS, "price-box"),
        (NOW + QUANTITY, QUANTITY, "price-box"),
        (WAS + NOW + "<i>(SAVE 80%)</i>", '<span class="b">£{n}9.00</span><i>(SAVE 80%)</i>', "a"),
    ],
)
def test_no_leftover_passes_for_the_price(before, after, box):
    assert prices_after(before, after, box) == [None] * 3


def test_a_tax_rate_is_no_discount_so_the_end_of_a_sale_heals():
    tax = "<i>incl. 20% VAT</i>"
    assert prices_after(WAS + NOW + tax, '<b class="c">£{n}.50</b>' + tax, "a", NOW + tax) == [4.5, 5.5, 6.5]


POINTS = '<p class="cost">£{n}.50</p><p>You earn</p><p class="points"><b>£0.{n}5</b></p><p>Made in Leeds</p>'
BOTH = '<span class="with">£{n}2.00</span> <span class="without">£{n}0.00</span><p>Made in Leeds</p>'


@pytest.mark.parametrize(
    ("before", "gone"),
    [(POINTS, '<p class="cost">£{n}.50</p>'), (BOTH, '<span class="with">£{n}2.00</span>')],
)
def test_an_amount_that_stood_by_the_price_is_no_stand_in_for_it(before, gone):
    store = MemoryStore()
    expected = {"price": gone.format(n=1).partition("£")[2].partition("<")[0]}
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", pages(before, (1, 2, 3)), expected)
    map_, changed = store.get("lamps.example"), pages(before.replace(gone, ""), (4, 5, 6))
    assert heal_map(map_, changed, lambda: None).refusals
    assert not any(isinstance(extract(each.body, url=each.url, map=map_), Record) for each in changed)


def test_a_sale_price_that_moves_past_its_former_price_is_known_by_its_markup():
    now, was = '<p class="{}">£{{n}}.50</p>', '<p class="{}">£{{n}}9.00</p>'
    before = now.format("now") + was.format("old") + "<p>Made in Leeds</p>"
    assert prices_after(before, was.format("x1") + now.format("x2") + "<p>Made in Leeds</p>", "x3") == [
        4.5,
        5.5,
        6.5,
    ]
    assert prices_after(before, was.format("x1") + "<p>Made in Leeds</p>", "x3") == [None] * 3


def test_a_persons_choice_of_the_price_before_tax_outlasts_a_redesign():
    offer = '<p class="%s">£{n}2.00 inc. VAT</p><p class="%s">£{n}0.00 ex. VAT</p>'
    store = MemoryStore()
    old = pages(offer % ("with", "without"), [1])
    Genmap(store, ModelSettings("never"), {}).run("lamps.example", old, {"price": "10.00"})
    changed = pages(offer % ("gross", "net"), (4, 5, 6), "offer")
    map_ = heal_map(store.get("lamps.example"), changed, lambda: None).map
    assert [extract(each.body, url=each.url, map=map_).price for each in changed] == [40, 50, 60]
