import gzip

import pytest

from tests.catalog.shop import Pans, pages_read, right
from tests.files import json_lines

NAMESPACE = 'xmlns:g="http://base.google.com/ns/1.0"'
SHIPPING = "<g:shipping><g:country>DE</g:country><g:price>4.95 EUR</g:price></g:shipping>"


def items(site, count):
    link = f"{site}/products/pan-{{}}?utm_source=google".format
    return [
        {
            "id": f"P{n}",
            "title": f'Pan {n}"',
            "link": link(n),
            "price": f"{n}.50 EUR",
            "availability": "in stock",
        }
        for n in range(1, count + 1)
    ]


def elements(item, *plain):
    return "".join(
        f"<{name}>{value}</{name}>" if name in plain else f"<g:{name}>{value}</g:{name}>"
        for name, value in item.items()
    )


def rss(listed):
    entries = "".join(f"<item>{SHIPPING}{elements(item, 'title', 'link')}</item>" for item in listed)
    return f'<?xml version="1.0"?><rss version="2.0" {NAMESPACE}><channel><link>/</link>{entries}</channel></rss>'


def atom(listed):
    entries = "".join(
        f'<entry><link href="{item.pop("link")}"/>{elements(item, "title")}</entry>'
        for item in map(dict, listed)
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {NAMESPACE}>{entries}</feed>'


def tsv(listed):
    return "\n".join("\t".join(row) for row in (listed[0], *(item.values() for item in listed)))


@pytest.mark.parametrize("form", [rss, atom, tsv, lambda listed: gzip.compress(tsv(listed).encode())])
def test_a_feed_on_another_host_is_a_checked_source(catalog, serve, form):
    shop = serve(Pans(40))
    found = catalog(serve({"/feed": form(items(shop.url, 40))}), "/feed", "--header", "X-Key: secret")
    assert (found.prices, found.sources, found.rejects) == (right(40), {"feed"}, [])
    assert [found.records[0][name] for name in ("name", "sku", "availability")] == [
        'Pan 1"',
        "P1",
        "in_stock",
    ]
    assert len(pages_read(shop)) == 12 and not any(asked.headers["X-Key"] for asked in shop.log)


def test_a_saved_feed_that_is_out_of_date_is_dropped_for_the_pages(cascade, serve, tmp_path):
    listed = items(serve(Pans(40)).url, 40)
    (tmp_path / "feed.xml").write_text(
        rss(listed[:20] + [item | {"price": "9.00 EUR"} for item in listed[20:]])
    )
    records = json_lines(cascade("catalog", "feed.xml", "--delay=0").stdout)
    assert sorted((record["price"], record["source"]) for record in records) == [
        (n + 0.5, "json-ld") for n in range(1, 41)
    ]


def test_sales_variants_and_a_cut_feed(cascade, tmp_path):
    first, second, third, fourth, last = items("https://pans.example", 5)
    variant = {"item_group_id": "G", "link": "https://pans.example/products/pot?variant={}"}
    listed = [
        first | {"price": "1.299,00 EUR", "sale_price": "999.00 EUR"},
        second
        | {"sale_price": "1.00 EUR", "sale_price_effective_date": "2020-02-24T11:07+0100/2020-02-29T23:07Z"},
        *(
            item | variant | {"link": variant["link"].format(size), "size": size}
            for item, size in ((fourth, "L"), (third, "S"))
        ),
        last,
    ]
    (tmp_path / "feed.xml").write_text(rss(listed)[:-60])
    done = cascade("catalog", "feed.xml", "--check=0")
    records = json_lines(done.stdout)
    assert [(each["price"], each["regular_price"]) for each in records] == [
        (999, 1299),
        (2.5, None),
        (3.5, None),
    ]
    assert records[2]["url"] == "https://pans.example/products/pot"
    assert [(each["options"], each["price"]) for each in records[2]["variants"]] == [
        ({"Size": "L"}, 4.5),
        ({"Size": "S"}, 3.5),
    ]
    assert "its products may be missing: it is cut off" in done.stderr
