"""Monday, a day's changes and Tuesday on real shops: diff must say what their databases say."""

import json

import pytest

from tests.crawl.shop import write_list
from tests.crawl.test_outputs import query
from tests.files import json_lines
from tests.real_shops import opencart, started, woocommerce  # noqa: F401


def amount(value):
    return value and float(value)


def changes_in(old, new):
    """As (change, url, old, new), from the shop's own tables."""
    yield from (("added", url, None, amount(new[url]["price"])) for url in new.keys() - old.keys())
    yield from (("removed", url, amount(old[url]["price"]), None) for url in old.keys() - new.keys())
    for url in old.keys() & new.keys():
        pairs = [("", old[url], new[url], ("price", "regular_price", "availability"))]
        later = {json.dumps(variant["options"]): variant for variant in new[url]["variants"]}
        for variant in old[url]["variants"]:
            pairs.append(
                ("variant_", variant, later[json.dumps(variant["options"])], ("price", "availability"))
            )
        for prefix, before, after, names in pairs:
            for name in (name for name in names if before[name] != after[name]):
                read = str if name == "availability" else amount
                yield prefix + name, url, read(before[name]), read(after[name])


def as_shown(change):
    """OpenCart takes a sold-out option off the page, so there it can only be seen to go."""
    what, url, old, new = change
    gone = what == "variant_removed" or (what, new) == ("variant_availability", "out_of_stock")
    return ("variant sold out", url) if gone else (what, url, old, new)


@pytest.mark.parametrize("name", ["woocommerce", "opencart"])
def test_diff_has_every_change_of_the_database_and_no_other(cascade, request, tmp_path, name):
    shop, days, urls = request.getfixturevalue(name), [], {}
    for day in ("monday", "tuesday"):
        if day == "tuesday":
            shop.run("tuesday")
        days.append({product["url"]: product for product in shop.truth()})
        urls |= days[-1]
        options = ("--delay=0", "--llm=never", "--per-host=1", "--min-coverage=0.85", "--report=report.html")
        cascade("crawl", write_list(tmp_path, urls), "-o", "prices.sqlite", *options, timeout=900)
    lines = json_lines(cascade("diff", "prices.sqlite@-1", "prices.sqlite", "--json").stdout)
    # OpenCart does not show the tax on a required option's surcharge, so such a product may have no record.
    held = {
        url for (url,) in query(tmp_path / "prices.sqlite", "SELECT url FROM rejects WHERE status != 'gone'")
    }
    assert all(name == "opencart" and days[0][url]["variants"] for url in held)
    days = [{url: product for url, product in day.items() if url not in held} for day in days]
    found = [(line["change"], line["url"], line["old"], line["new"]) for line in lines]
    assert sorted(map(as_shown, found), key=str) == sorted(map(as_shown, changes_in(*days)), key=str)
    assert {url for (url,) in query(tmp_path / "prices.sqlite", "SELECT url FROM current_products")} == set(
        days[1]
    )


@pytest.mark.parametrize("name", ["oscar", "prestashop", "zencart", "magento"])
def test_a_shop_with_no_changes_gives_none(cascade, tmp_path, name):
    with started(name, tmp_path / name) as shop:
        for _ in ("monday", "tuesday"):
            cascade("catalog", shop.url, "--delay=0", "-o", "prices.sqlite", timeout=900)
        products = len(shop.truth())
    assert json_lines(cascade("diff", "prices.sqlite@-1", "prices.sqlite", "--json").stdout) == []
    assert (
        products - 2 <= len(query(tmp_path / "prices.sqlite", "SELECT url FROM current_products")) <= products
    )
