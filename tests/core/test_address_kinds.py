import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.addresses import kind_of, language_of, product_address, product_key, shape_of

SITE = "https://pans.example"


@pytest.mark.parametrize(
    ("kind", "examples"),
    [
        (
            "product",
            "/products/pan /de/produkt/topf/ /collections/a/products/b /pan/p/12 /x.php?product_id=3",
        ),
        ("product", "/products/catalog-outdoor /products/delivery /pan-p-12345.html"),
        ("listing", "/collections/pans /product-category/pans/ /shop/ /products /products/page/2"),
        ("other", "/ /en-gb/ /blogs/news/pans /pages/about /contact.html /products/pan.jpg /x?add-to-cart=3"),
        ("listing", "/index.php?route=product/category&path=20 /en-gb?route=product/special"),
        ("other", "/index.php?route=account/login /index.php?route=product/compare /?route=common/home"),
        ("unknown", "/enamel-pan /kitchen/pans/12-enamel.html /category/pans/enamel-pan"),
    ],
)
def test_kinds(kind, examples):
    assert {path: kind_of(SITE + path) for path in examples.split()} == dict.fromkeys(examples.split(), kind)


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("/collections/sale/products/pan?variant=1&_pos=2", "/products/pan"),
        ("/big-enamel-pan?from=grid#reviews", "/big-enamel-pan"),
        ("/show-one-item.php?n=3&utm_source=x", "/show-one-item.php?n=3"),
        ("/index.php?product_id=4&path=20_7&sort=name", "/index.php?product_id=4"),
        ("/p/pan?sku=B", "/p/pan?sku=B"),
    ],
)
def test_a_tile_s_address(link, address):
    assert product_address(SITE + link) == SITE + address


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/products/caf%C3%A9/", "/collections/all/products/café", True),
        ("/index.php?product_id=4&language=en", "/index.php?route=product/product&product_id=4", True),
        ("/dp/B0123/ref=grid_1", "/dp/B0123/ref=grid_9", True),
        ("/index.php?product_id=4", "/index.php?product_id=40", False),
        ("/p/Ab1", "/p/aB1", False),
        ("/show?n=1", "/show?n=2", False),
    ],
)
def test_spellings_of_one_product(one, other, is_same):
    assert (product_key(SITE + one) == product_key(SITE + other)) == is_same


def test_languages():
    paths = ["/de/topf", "/en-GB", "/ca/fr/x", "/index.php?language=en-gb", "/tv/oled", "/pans", "/p/1"]
    assert [language_of(SITE + path) for path in paths] == ["de", "en-gb", "ca/fr", "en-gb", "", "", ""]


@given(st.text("/?&=#%.-;[p1é", max_size=20))
def test_any_address_has_a_kind_and_a_lasting_key(path):
    url = f"{SITE}/{path}"
    assert kind_of(url) and shape_of(url)
    assert product_key(product_address(product_address(url))) == product_key(product_address(url))
