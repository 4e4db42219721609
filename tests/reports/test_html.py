import html

import pytest
from lxml.html import parse

from cascade_cli.reports.html import HEADINGS
from tests.crawl.shop import product_page, write_list
from tests.loopback import Reply

NAME = '<img src=x onerror="alert(1)"> & </style> Pan'


def rows(page, table):
    found = page.xpath(f"//table[@id='{table}']/tbody/tr")
    return {row[0].text: [" ".join(cell.itertext()) for cell in row[1:]] for row in found}


def test_the_report_shows_each_shop_and_each_conflict_as_text(cascade, serve, tmp_path):
    stale = product_page(3, "NAME").replace("3.50 EUR", "77.00 EUR").replace("NAME", html.escape(NAME))
    shop = serve({"/1": product_page(1), "/2": product_page(2), "/3": stale})
    listed = write_list(tmp_path, [*(f"{shop.url}/{n}" for n in range(1, 5)), "javascript:alert(1)"])
    cascade("crawl", listed, "--report", "report.html", "--frozen", "--delay", 0)

    page = parse(tmp_path / "report.html")
    inputs, coverage, sources, rejects, _ = rows(page, "shops")[shop.host]
    assert (inputs, coverage, sources) == ("4", "66%", "2 json-ld")
    assert sorted(rejects.split()) == ["1", "1", "gone", "review"]
    filled = dict(zip(HEADINGS, rows(page, "fill")[shop.host], strict=True))
    assert (filled["price"], filled["gtin"]) == ("100%", "0%")
    [card] = page.xpath("//article")
    assert card.findtext("h3") == NAME
    assert [each.text for each in card.iter("b")] == ["77.00 EUR", "3.50 (json-ld)"]
    assert page.xpath("//@href | //@src") == [f"{shop.url}/4", f"{shop.url}/3"]
    assert not page.xpath("//script | //img | //link")


def test_an_empty_crawl_has_a_report(cascade, tmp_path):
    cascade("crawl", "-", "--report", "report.html", status=1)
    assert "Nothing waits" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("first", "since"), [("out.jsonl", ()), ("out.db", ()), ("old.csv", ("--since", "old.csv"))]
)
def test_the_report_has_failures_by_cause_and_the_largest_changes(cascade, serve, tmp_path, first, since):
    pages = {f"/{n}": product_page(n) for n in range(1, 6)}
    shop = serve(pages)
    crawl = ("crawl", write_list(tmp_path, [shop.url + path for path in pages]), "--frozen", "--delay=0")
    cascade(*crawl, "-o", first, "--report", "report.html")
    assert "Changes" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    pages |= {
        "/1": product_page(2, "Pan 1"),
        "/2": product_page(9, "Pan 2"),
        "/4": None,
        "/5": Reply("", 403),
    }
    pages["/6"] = product_page(6)
    write_list(tmp_path, [shop.url + path for path in pages])
    pages["/3"] = pages["/3"].replace("InStock", "OutOfStock").replace("Add to cart", "Sold out")
    cascade(*crawl, "-o", "new.jsonl" if since else first, "--report", "report.html", *since)

    page = parse(tmp_path / "report.html")

    def column(table, number):
        return [cell.text_content() for cell in page.xpath(f"//table[@id='{table}']/tbody/tr/td[{number}]")]

    assert column("price-changes", 3) == ["2.50 -> 9.50 EUR (+280%)", "1.50 -> 2.50 EUR (+67%)"]
    assert (column("stock-changes", 1), column("stock-changes", 3)) == (
        ["Pan 3"],
        ["in_stock -> out_of_stock"],
    )
    assert (column("added-changes", 1), column("removed-changes", 1)) == (["Pan 6"], ["Pan 4"])
    assert (column("failed-gone", 2), column("failed-blocked", 2)) == ([f"{shop.url}/4"], [f"{shop.url}/5"])
