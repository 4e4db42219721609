import tomllib
from importlib.resources import files

import pytest

from cascade_cli.core.addresses import product_id
from cascade_cli.core.values import (
    parse_availability,
    parse_count,
    parse_gtin,
    parse_rating,
    parse_stock_count,
)
from cascade_cli.core.values.identifiers import parse_code

PHRASES = {
    "in_stock": """https://schema.org/InStock|LimitedAvailability|IN_STOCK|In stock|Only 3 left|Almost sold out
        |Sofort lieferbar|Fast ausverkauft|En stock|Il ne reste plus que 3 exemplaires en stock|Hay existencias
        |Disponibilità immediata|Em estoque|Op voorraad|Produkt dostępny|Skladem > 5 ks|Na sklade|Raktáron|În stoc
        |Finns i lager|På lager|Varastossa|Άμεσα διαθέσιμο|Stokta var|Есть в наличии|Є в наявності|В наличност
        |Na zalihi|Na zalogi|Yra sandėlyje|Ir noliktavā|Laos|在庫あり|残り3点|现货|재고 있음|품절 임박|มีสินค้า
        |Còn hàng|Sắp hết hàng|Stok tersedia|स्टॉक में है|متوفر|במלאי""",
    "out_of_stock": """http://schema.org/OutOfStock|SoldOut|Sold out|Not in stock|Currently unavailable.|0 in stock
        |Notify me when available|Not currently available|Derzeit nicht verfügbar|Nicht sofort lieferbar
        |Rupture de stock|Actuellement indisponible|Ce produit n'est pas disponible|Agotado|No está disponible
        |Non disponibile|Produto esgotado|Tijdelijk niet op voorraad|Chwilowo niedostępny|Není skladem|Vypredané
        |Nincs raktáron|Stoc epuizat|Slut i lager|Ikke på lager|Utsolgt|Ei varastossa|Μη διαθέσιμο|Stokta yok
        |TÜKENDİ|Нет в наличии|Немає в наявності|Изчерпан|Nema na zalihi|Ni na zalogi|Išparduota|Nav pieejams
        |Laost otsas|在庫切れ|暂时缺货|没有现货|일시 품절|ไม่มีสินค้า|Hết hàng|Stok habis|स्टॉक में नहीं है
        |غير متوفر|אזל מהמלאי""",
    "preorder": """PreOrder|Available for pre-order|Out of stock, pre-order now|Jetzt vorbestellen|Précommande
        |Preventa|Przedsprzedaż|Предзаказ|予約受付中|预售|예약 판매""",
    "backorder": """BackOrder|Available on backorder|Made to order|Sur commande|Bajo pedido|Na objednávku
        |Под заказ|Beställningsvara|お取り寄せ""",
    "discontinued": """Discontinued|No longer available|Nicht mehr lieferbar|Ce produit n'est plus disponible
        |Descatalogado|Fuori produzione|Снят с производства|販売終了|已下架""",
    None: "Add to basket|Stockholm|Lagerfeld|Livestock feed|22|{{ availability }}|Blue",
}


@pytest.mark.parametrize(
    ("text", "state"),
    [(text.strip(), state) for state, texts in PHRASES.items() for text in texts.split("|")],
)
def test_availability(text, state):
    assert parse_availability(text) == state


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("In stock (22 available)", 22),
        ("Only 1 left in stock, ships in 3 days", 1),
        ("1,200 in stock", 1200),
        ("Nur noch 4 auf Lager", 4),
        ("Skladem 12 ks", 12),
        ("Осталось 2 шт.", 2),
        ("残り3点", 3),
        (7, 7),
        ("In stock, ships in 3 days", None),
        ("More than 10 available", None),
        ("10+ in stock", None),
        ("Skladem > 5 ks", None),
        (-1, None),
    ],
)
def test_stock_count(text, count):
    assert parse_stock_count(text) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("(1,234 reviews)", 1234),
        ("1.234 Bewertungen", 1234),
        ("1\xa0234 avis", 1234),
        ("27.4K", 27400),
        ("1.2万", 12000),
        ("4.5", None),
        ("none yet", None),
    ],
)
def test_count(text, count):
    assert parse_count(text) == count


@pytest.mark.parametrize(
    ("text", "best", "rating"),
    [
        ("4.5 out of 5 stars", None, 4.5),
        ("4,3 von 5 Sternen", None, 4.3),
        ("5つ星のうち4.2", None, 4.2),
        ("9/10", None, 4.5),
        (87, 100, 4.35),
        ("width: 90%", None, 4.5),
        ("star-rating Three", None, 3),
        ("icon stars-4-5", None, 4.5),
        ("★★★★☆", None, 4),
        ("0", None, None),
        ("87", None, None),
        ("(3)", None, None),
    ],
)
def test_rating(text, best, rating):
    assert parse_rating(text, best) == rating


@pytest.mark.parametrize(
    ("text", "gtin"),
    [
        ("4006381333931", "4006381333931"),
        ("EAN: 4 006381 333931", "4006381333931"),
        (36000291452, "036000291452"),
        ("0-306-40615-2", "9780306406157"),
        ("96385074", "96385074"),
        ("4006381333932", None),
        ("0000000000000", None),
        ("Does not apply", None),
    ],
)
def test_gtin(text, gtin):
    assert parse_gtin(text) == gtin


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("SKU: A2A1M", "A2A1M"),
        ("Item #4711", "4711"),
        ("Art.-Nr. 31-0926", "31-0926"),
        ("Réf. 00123", "00123"),
        ("商品番号：AB-12", "AB-12"),
        ("REF-200", "REF-200"),
        ("SKU: N/A", None),
    ],
)
def test_code(text, code):
    assert parse_code(text, labelled=True) == code


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/milk-pan/dp/B01ABCD234/ref=sr_1", "B01ABCD234"),
        ("/milk-pan-p1234567.html", "1234567"),
        ("/pans/1234567/milk-pan", "1234567"),
        ("/pans/8866-milk-pan.html", "8866"),
        ("/index.php?route=product&product_id=482", "482"),
        ("/product/Xk3Pq9/milk-pan", "Xk3Pq9"),
        ("/milk-pan-1500", None),
        ("/milk-pan?utm_id=1234567", None),
        ("/products/rtx4090", None),
        ("/2026/03/123456", None),
    ],
)
def test_the_id_in_an_address(path, code):
    assert product_id("https://shop.example" + path) == code


def test_every_language_uses_the_kinds_that_english_explains():
    folder = files("cascade_cli.core.values") / "languages"
    lists = {file.name: tomllib.loads(file.read_text(encoding="utf-8")) for file in folder.iterdir()}
    for name, kinds in lists.items():
        assert set(kinds) <= set(lists["en.toml"]), name
        assert {"buy", "in_stock", "out_of_stock", "sku_label", "brand_label"} <= set(kinds), name
