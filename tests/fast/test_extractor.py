"""The fast path gives only what the full reading gives."""

import json
import random
from dataclasses import replace

import pytest

from cascade_cli import Extractor, MapError, Record, extract
from tests.fast.shop import ALTERATIONS, name_of, page, price_of, url_of

OFFER = ["name", "price", "regular_price", "currency", "availability"]


def comparable(outcome):
    if isinstance(outcome, Record):
        return replace(outcome, confidence=0, meta=None)
    return outcome.status, outcome.reason


def warmed(**options):
    shop = {key: options.pop(key) for key in ("data", "on_sale") if key in options}
    extractor = Extractor(**options)
    for number in range(8):
        last = extractor.extract(page(number, **shop), url=url_of(number))
    assert last.meta.fast
    return extractor


@pytest.mark.parametrize("fields", [None, OFFER])
def test_a_plan_serves_after_three_full_readings_and_one_page_in_n_is_checked(fields):
    extractor = Extractor(fields=fields, verify_every=5)
    records = [extractor.extract(page(number), url=url_of(number)) for number in range(14)]
    assert [at for at, record in enumerate(records) if not record.meta.fast] == [0, 1, 2, 7, 12]
    assert [(each.name, str(each.price)) for each in records] == [
        (name_of(n), price_of(n)) for n in range(14)
    ]
    assert [each.meta.final_url for each in records] == list(map(url_of, range(14)))


def test_verify_every_1_reads_every_page_in_full():
    extractor = Extractor(verify_every=1)
    assert not any(extractor.extract(page(number), url=url_of(number)).meta.fast for number in range(6))


def test_a_layout_is_known_for_its_own_host_alone():
    other = "birchmoor.example"
    assert not warmed().extract(page(9, host=other), url=url_of(9, other)).meta.fast


def test_unwanted_fields_are_empty():
    record = warmed(fields=["price", "currency"]).extract(page(9), url=url_of(9))
    assert (record.name, record.sku, str(record.price), record.currency) == (None, None, price_of(9), "GBP")


@pytest.mark.parametrize("fields", [None, OFFER])
@pytest.mark.parametrize("data", ["json-ld", "microdata", None])
def test_a_mixed_shop_in_any_order_gives_the_full_readings(data, fields):
    numbers = random.Random(data).sample(range(60), 60)
    fast, full, count = Extractor(fields=fields), Extractor(fields=fields, verify_every=1), 0
    for number in numbers:
        html = page(number, data=data, on_sale=number % 3 == 0, sold_out=number % 7 == 0)
        record = fast.extract(html, url=url_of(number))
        assert comparable(record) == comparable(full.extract(html, url=url_of(number)))
        count += record.meta.fast
    assert count >= 40


@pytest.mark.parametrize("fields", [None, OFFER])
@pytest.mark.parametrize(
    ("data", "on_sale"), [("json-ld", False), ("microdata", True), (None, False), (None, True)]
)
def test_an_altered_page_has_the_outcome_of_its_full_reading(data, on_sale, fields):
    chance = random.Random(f"{data} {on_sale}")
    fast, full = warmed(fields=fields, data=data, on_sale=on_sale), Extractor(fields=fields, verify_every=1)
    pairs = [chance.sample(list(ALTERATIONS), 2) for _ in range(15)]
    for names in [*([name] for name in ALTERATIONS), *pairs]:
        number = chance.randrange(200)
        html, url = page(number, data=data, on_sale=on_sale), url_of(number)
        assert (
            fast.extract(html, url=url).price == extract(html, url=url).price
        )  # it keeps the shortcuts in use
        for name in names:
            html = ALTERATIONS[name](html)
        assert comparable(fast.extract(html, url=url)) == comparable(full.extract(html, url=url)), names


def test_a_variant_in_the_address_is_a_new_layout():
    assert not warmed(fields=OFFER).extract(page(9), url=url_of(9) + "?variant=2").meta.fast


@pytest.mark.parametrize("fields", [None, OFFER])
@pytest.mark.parametrize("price", [".now", {"xpath": "(//span[@class='now'])[last()]"}])
def test_a_maps_locators_stay_in_force(tmp_path, price, fields):
    template = {
        "name": "product",
        "fields": {"name": "h1", "price": price},
        "extra": {"story": ".description"},
    }
    path = tmp_path / "fernhollow.example.json"
    path.write_text(json.dumps({"format": 3, "host": "fernhollow.example", "templates": [template]}))
    before = path.read_bytes()
    fast, full = (
        warmed(maps=tmp_path, fields=fields, data=None),
        Extractor(maps=tmp_path, fields=fields, verify_every=1),
    )
    record = fast.extract(page(9, data=None), url=url_of(9))
    assert (record.meta.fast, record.source, str(record.price)) == (True, "map", price_of(9))
    assert record.extra == full.extract(page(9, data=None), url=url_of(9)).extra
    for name, alter in ALTERATIONS.items():
        html = alter(page(11, data=None))
        assert comparable(fast.extract(html, url=url_of(11))) == comparable(
            full.extract(html, url=url_of(11))
        ), name
        fast.extract(page(12, data=None), url=url_of(12))
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"fields": ["cost"]}, ValueError, "no 'cost'"),
        ({"verify_every": 0}, ValueError, "from 1 up"),
        ({"min_confidence": 2}, ValueError, "from 0 to 1"),
        ({"maps": "no such folder"}, MapError, "not a folder"),
    ],
)
def test_bad_options_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        Extractor(**options)
