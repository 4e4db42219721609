import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.fetch.discover import sitemaps
from cascade_cli.fetch.discover.indexes import sitemap_kind
from cascade_cli.fetch.discover.sitemaps import read_sitemap
from tests.fetch.markup import urlset

SITE = "https://pans.example"


def paths(urls):
    return [url.removeprefix(SITE) for url in urls]


def test_kinds_of_sitemap():
    names = ["sitemap_products_1", "wp-sitemap-posts-product-1", "product_cat-sitemap", "post-sitemap", "s-1"]
    kinds = [sitemap_kind(f"{SITE}/{name}.xml") for name in names]
    assert kinds == ["product", "product", "other", "other", "unknown"]


URL = f"{SITE}/café?a=1&b=2"
XML = urlset(SITE, "/café?a=1&amp;b=2")


@pytest.mark.parametrize(
    "body",
    [
        f"\n\n{XML}".encode("utf-8-sig"),
        XML.encode("utf-16"),
        XML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        gzip.compress(XML.encode()),
        XML.replace("&amp;", "&").encode(),
        f"<urlset><url><loc>\n <![CDATA[{URL}]]>\n</loc></url></urlset>".encode(),
        XML.replace("</loc>", '</loc><i:image xmlns:i="i"><i:loc>/x</i:loc></i:image>').encode(),
        XML.replace(SITE, "").encode(),
        XML.replace("<loc>", "<image:title>Pan\v &nbsp;</image:title><loc>").encode(),
        f"{XML}<!-- cached -->".encode(),
        XML.replace("<urlset", "<!-- not for <html> readers --><urlset").encode(),
        f"<rss><channel><link>{SITE}</link><item><link>{URL}</link></item></channel></rss>".encode(),
        f'<feed xmlns="a"><entry><link rel="edit" href="/x"/><link href="{URL}"/></entry></feed>'.encode(),
        f"\r\n{URL} \r\n".encode("utf-8-sig"),
    ],
)
def test_forms_of_sitemap(body):
    sitemap = read_sitemap(body, SITE)
    assert (list(sitemap.pages), sitemap.fault) == ([URL], None)


def test_a_sitemap_s_entities_are_never_expanded(tmp_path):
    (tmp_path / "note").write_text("private")
    doctype = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    body = f"{doctype}<urlset><url><loc>{SITE}/&x;</loc></url></urlset>"
    assert list(read_sitemap(body.encode(), SITE).pages) == [f"{SITE}/&x;"]


def test_a_sitemap_past_the_limit_says_so():
    assert "50 MiB" in read_sitemap(gzip.compress(bytes(sitemaps.MAX_BYTES + 1), 1), SITE).fault


@given(st.integers(120, 250))
def test_a_cut_sitemap_gives_only_whole_urls_and_says_so(length):
    sitemap = read_sitemap(urlset(SITE, "/p/11", "/p/22", "/p/33", "/p/44").encode()[:length], SITE)
    assert paths(sitemap.pages) == ["/p/11", "/p/22", "/p/33"][: len(sitemap.pages)]
    assert sitemap.fault
