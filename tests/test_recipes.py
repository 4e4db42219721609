"""The recipes of the manual, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.crawl.shop import product_page, write_list
from tests.crawl.test_outputs import query
from tests.files import ROOT
from tests.loopback import Reply

PAGE = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def with_gtin(page, gtin):
    return page.replace('"sku"', f'"gtin": "{gtin}", "sku"')


@pytest.mark.skipif(not all(map(shutil.which, ("sh", "jq", "curl"))), reason="needs sh, jq and curl")
def test_the_nightly_job_posts_only_what_needs_a_look(cascade, serve, tmp_path):
    pages = {f"/{n}": product_page(n) for n in (5, 6, 7)}
    shop, inbox = serve(pages), serve({"/": "ok"})
    write_list(
        tmp_path, ["url,our_sku,our_price", *(f"{shop.url}{path},A,1" for path in pages)], "rivals.csv"
    )
    [script] = blocks("sh")
    variables = os.environ | {"ALERT_URL": inbox.url, "CASCADE_DELAY": "0", "PYTHON": sys.executable}

    def night():
        inbox.log.clear()
        command = ["sh", "-c", f'cascade() {{ "$PYTHON" -m cascade_cli "$@"; }}\n{script}']
        subprocess.run(command, cwd=tmp_path, env=variables, check=True, capture_output=True)
        return "".join(asked.body.decode() for asked in inbox.log)

    cascade("crawl", "rivals.csv", "-o", "prices.sqlite", "--delay=0")
    pages["/5"] = product_page(8, "Pan 5")
    assert night() == "" and not inbox.log
    pages |= {"/5": product_page(4, "Pan 5"), "/6": product_page(6, currency="USD"), "/7": Reply("", 403)}
    failed, drop, alarm = night().splitlines()
    assert "Only 2 of 3 inputs" in failed
    assert drop == f"Pan 5 fell from 8.5 to 4.5: {shop.url}/5"
    assert alarm == f"ALARM {shop.host}: the currency changed from EUR to USD"


def test_the_queries(cascade, serve, tmp_path):
    ours = serve({"/p/1": with_gtin(product_page(9, "Pan"), "012345678905")})
    pages = {"/p/1": with_gtin(product_page(7), "0012345678905"), "/p/2": product_page(20)}
    pages["/p/3"] = with_gtin(product_page(3, currency="USD"), "012345678905")
    rival, database = serve(pages), tmp_path / "prices.sqlite"
    rows = ["url,our_sku,our_price", f"{ours.url}/p/1,,", *(f"{rival.url}{path},007,9.50" for path in pages)]
    kept = ("--keep", "our_sku", "--keep", "our_price")
    for _ in range(2):
        cascade("crawl", write_list(tmp_path, rows, "rivals.csv"), *kept, "-o", database, "--delay=0")
    query(database, "UPDATE runs SET started_at = '2020-01-01T00:00:00Z' WHERE run = 1")
    month, by_sku, by_gtin = (
        query(
            database,
            sql.replace("https://rival.example", rival.url).replace("https://ours.example", ours.url),
        )
        for sql in blocks("sql")
    )
    assert [row[1:] for row in month] == [(7.5, "EUR", "in_stock")]
    assert by_sku == [("007", 9.5, 7.5, f"{rival.url}/p/1")]
    assert by_gtin == [("Pan", 9.5, 7.5, f"{rival.url}/p/1")]
