import pytest

from cascade_cli.fetch.messages import Response
from cascade_cli.fetch.refresh import refresh_of
from tests.crawl.shop import product_page
from tests.loopback import Reply

HERE = "https://shop.example/old/page"


def meta(content):
    return f'<meta http-equiv="refresh" content="{content}">'


@pytest.mark.parametrize(
    ("body", "there"),
    [
        (meta("0; url=/p/1"), "/p/1"),
        (meta("0;URL='new?a=1&amp;b=2'"), "/old/new?a=1&b=2"),
        (meta(" 0.5 , /p/1 "), "/p/1"),
        (meta("0; url = /töpfe"), "/töpfe"),
        ("<META CONTENT='0;url=/p/1' HTTP-EQUIV=Refresh>", "/p/1"),
        ('<base href="/shop/">' + meta("0;url=p"), "/shop/p"),
        (meta("5; url=/p/1"), None),
        (meta("05; url=/p/1"), None),
        (meta("0"), None),
        (meta("0; url="), None),
        (meta("0; url=page#top"), None),
        (f"<noscript>{meta('0; url=/no-scripts')}</noscript>", None),
        (f"<!--[if IE]>{meta('0; url=/old-browser')}<![endif]-->", None),
        (f"<script>document.write('{meta('0; url=/p/1')}')</script>", None),
    ],
)
def test_only_an_immediate_refresh_to_another_page_counts(body, there):
    found = refresh_of(Response(HERE, 200, {}, "text/html", body.encode(), ""))
    assert found == (there and f"https://shop.example{there}")


def test_a_refresh_is_a_redirect_under_the_same_rules(crawl, serve):
    other = serve({"/p": product_page(3)})
    shop = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/meta": meta("0; url=/p"),
            "/header": Reply("", headers={"Refresh": "0; url=/p", "Set-Cookie": "zone=eu"}),
            "/p": lambda asked: product_page(2 if asked.headers["Cookie"] else 1),
            "/away": meta(f"0; url={other.url}/p"),
            "/hidden": meta("0; url=/private"),
            "/file": meta("0; url=file:///no/such/page.html"),
            "/a": meta("0; url=/b"),
            "/b": meta("0; url=/a"),
        }
    )
    listed = [f"{shop.url}/{path}" for path in ("meta", "header", "away", "hidden", "file", "a")]
    ends = crawl(listed, "-H", "X-Key: hush", "--store", "pages")
    assert ends[:4] == [1.5, 2.5, 3.5, "disallowed: robots.txt disallows this URL"]
    assert "refused a redirect" in ends[4]
    assert "redirect loop" in ends[5]
    assert crawl.said.count(f'"final_url": "{shop.url}/p"') == 2
    assert not any(asked.headers["X-Key"] for asked in other.log)
    assert crawl(listed[1:3], "--store", "pages", "--offline")[1:] == [3.5]
    assert f'"final_url": "{shop.url}/p"' in crawl.said
