"""A crawl holds a few of an API's records against their pages."""

import json

import pytest

from tests.api.shops import crawl, full_page, shell

TEMPLATE = {
    "request": {"url": "/api/${n}", "from_url": {"n": r"/p/(\d+)"}, "echo": {"n": "id"}},
    "fields": {"name": {"blob": "api", "path": "name"}, "price": {"blob": "api", "path": "price"}},
}


@pytest.fixture
def crawl_shop(cascade, serve, tmp_path):
    """Crawl products numbered from 10, each costing its number. `changes` gives what a reply has otherwise."""

    def run(count, changes=lambda number: {}, page=lambda number: full_page(f"Jug {number}", number)):
        routes = {}
        for number in range(10, 10 + count):
            reply = {"id": number, "name": f"Jug {number}", "price": number, "currency": "EUR"}
            routes |= {f"/p/{number}": page(number), f"/api/{number}": reply | changes(number)}
        shop = serve(routes)
        (tmp_path / "maps").mkdir()
        (tmp_path / "maps" / f"{shop.host}.json").write_text(json.dumps({"templates": [TEMPLATE]}))
        records, _, said = crawl(cascade, [f"{shop.url}/p/{number}" for number in range(10, 10 + count)])
        return records, said, [path for path in shop.paths if path.startswith("/p/")]

    return run


def test_an_api_that_agrees_costs_a_few_pages(crawl_shop):
    records, said, pages = crawl_shop(60)
    assert [record["source"] for record in records] == ["api"] * 60
    assert len(pages) == 4 and "drift" not in said


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        (lambda number: {"price": round(number / 1.2, 2)}, "it gives price"),
        (lambda number: {"currency": "SEK"}, "it gives currency SEK"),
    ],
)
def test_no_record_of_an_api_that_disagrees_gets_out(crawl_shop, changes, fault):
    records, said, _ = crawl_shop(30, changes)
    assert [(record["price"], record["currency"]) for record in records] == [
        (n, "EUR") for n in range(10, 40)
    ]
    assert said.count("disagrees with the pages") == 1
    assert all(fault in record["_meta"]["warnings"][-1] for record in records)


def test_the_first_sale_is_checked_however_late_it_comes(crawl_shop):
    records, said, _ = crawl_shop(30, lambda n: {"price": 5, "regular_price": n} if n > 30 else {})
    assert [record["price"] for record in records] == list(range(10, 40))
    assert "it gives price 5" in said


def test_shells_are_soon_left_alone(crawl_shop):
    records, said, pages = crawl_shop(60, page=lambda number: shell())
    assert (len(records), len(pages)) == (60, 3) and "drift" not in said
