import json
import re

import pytest

from tests.files import ROOT, SAMPLES
from tests.maps.shop import BOOKS, HOST, UNCLEAR, book_page, crawl, map_path, save, templates, write_map

AUTHOR = ("--field", "author=the book's author", "--expect", "author=Ines Varga")


def test_a_map_from_three_pages_reads_a_fourth(cascade, tmp_path):
    done = cascade("genmap", *save(tmp_path), *AUTHOR)
    [record] = crawl(cascade, save(tmp_path, [3], rows="<tr><th>Series</th><td>Atlas</td></tr>"))
    got = [record[field] for field in ("name", "price", "sku", "rating", "category", "extra", "source")]
    assert got == ["Maps of Nowhere", 18.4, "QB48758", 1, "Shelf 3", {"author": "Ravi Dorn"}, "map"]
    assert record["confidence"] <= crawl(cascade, save(tmp_path, [3]), "--maps", "none")[0]["confidence"]
    assert all(text in done.stdout for text in (".book-main .price", "draft", "27.50", "0 model calls"))
    assert templates(tmp_path)[0]["extra"]["author"]["about"] == "the book's author"


@pytest.mark.parametrize("shop", ["bohnenwerk", "fernhollow", "inkwell", "northloom", "voltwerk"])
def test_the_checked_in_maps_are_what_genmap_writes(cascade, tmp_path, shop):
    cascade("genmap", *sorted((SAMPLES / shop).glob("*.html")), "--llm", "never")
    name = f"{shop}.example.json"
    assert (tmp_path / "maps" / name).read_bytes() == (ROOT / "maps" / name).read_bytes()


def test_the_same_input_gives_the_same_bytes(cascade, tmp_path):
    for seed in "12":
        cascade("genmap", *save(tmp_path), *AUTHOR, "--maps", seed, env={"PYTHONHASHSEED": seed})
    for name in (f"{HOST}.json", f"{HOST}.fingerprints.json"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_one_url_finds_siblings_to_hold_out(cascade, serve, tmp_path):
    shop = serve({f"/books/{number}.html": book_page(number) for number in range(4)})
    done = cascade("genmap", f"{shop.url}/books/0.html", "--delay", "0")
    assert all(book["name"] in done.stdout for book in BOOKS)
    assert "/basket" not in shop.paths
    assert templates(tmp_path, shop.host)[0]["fields"]["price"] == ".book-main .price"


def test_one_saved_page_says_how_little_was_verified(cascade, tmp_path):
    assert "no cross-page audit" in cascade("genmap", *save(tmp_path, [0])).stderr


def test_two_layouts_become_two_templates(cascade, tmp_path):
    other = '<div class="deal"><b class="cost">£{price}</b></div>'
    cascade("genmap", *save(tmp_path, [0, 1]), *save(tmp_path, [2, 3], price=other))
    assert len(templates(tmp_path)) == 2
    pages = save(tmp_path, [3], "new") + save(tmp_path, [0], "new", price=other)
    assert [(each["price"], each["source"]) for each in crawl(cascade, pages)] == [
        (18.4, "map"),
        (14.25, "map"),
    ]


def test_a_map_learned_with_no_sale_reads_a_sale(cascade, tmp_path):
    cascade(
        "genmap", *save(tmp_path, price='<div class="price-box"><span class="amount">£{price}</span></div>')
    )
    sale = '<div class="price-box"><del>£30.00</del> <ins>£{price}</ins></div>'
    [record] = crawl(cascade, save(tmp_path, [3], price=sale))
    assert (record["price"], record["regular_price"], record["source"]) == (18.4, 30, "map")


def test_an_unclear_price_writes_nothing_until_it_is_given(cascade, tmp_path):
    pages = save(tmp_path, price=UNCLEAR)
    done = cascade("genmap", *pages, status=1)
    assert "--expect price=" in done.stderr
    assert "a model would" in done.stderr
    assert not (tmp_path / "maps").exists()
    cascade("genmap", *pages, "--expect", "price=14.25")
    assert crawl(cascade, save(tmp_path, [3], price=UNCLEAR))[0]["price"] == 18.4


def test_an_expected_value_overrules_the_resolver(cascade, tmp_path):
    trade = '<p class="trade">Members pay £1{price}</p>'
    cascade("genmap", *save(tmp_path, more=trade), "--expect", "price=114.25")
    assert crawl(cascade, save(tmp_path, [3], more=trade))[0]["price"] == 118.4


@pytest.mark.parametrize(
    ("markup", "expected", "value"),
    [
        ('<p class="by">by <a href="/a">{author}</a></p>', "Ines Varga", "Ravi Dorn"),
        ("<p><b>Code:</b> 97-{sku}</p>", "97qb48210", "97-QB48758"),
        ('<p class="blurb">Edited by {author}, 2019</p>', "Ines Varga", "Ravi Dorn"),
        ("<b>Editor:</b> {author}<br><b>Year:</b> 2019<br>", "Ines Varga", "Ravi Dorn"),
        ("<p>Format: Paperback | Editor: {author} | Year: 2019</p>", "Ines Varga", "Ravi Dorn"),
        ("<p>Year: 2019<br>Old code: 12, New code: X{sku}</p>", "XQB48210", "XQB48758"),
        ('<input type="hidden" name="editor" value="{author}">', "Ines Varga", "Ravi Dorn"),
    ],
)
def test_a_custom_field_is_learned_from_one_example(cascade, tmp_path, markup, expected, value):
    pages = save(tmp_path, range(4), more=markup)
    for page in pages:
        text = page.read_text(encoding="utf-8")
        page.write_text(text.replace('<p class="lead">', "<p hidden>"), encoding="utf-8")
    cascade("genmap", *pages[:3], "--field", "it", "--expect", f"it={expected}")
    assert crawl(cascade, pages[3:])[0]["extra"] == {"it": value}


def test_a_layout_of_bare_tables_is_mapped(cascade, tmp_path):
    pages = [tmp_path / f"{number}.html" for number in range(4)]
    for page, book in zip(pages, BOOKS, strict=True):
        cell = "<font><b>{name}</b></font><br><b>Our Price:</b> ${price}<br><input type=submit value='Add to cart'>"
        rows = "<table><tr><td><font><b>Item:</b></font></td><td>{sku}</td></tr></table>"
        page.write_text(f"<title>{{name}} - Quill</title><table><tr><td>{cell}{rows}</table>".format(**book))
    cascade("genmap", *pages[:3], "--url", f"https://{HOST}/")
    record = json.loads(cascade("probe", pages[3], "--url", f"https://{HOST}/", "--json").stdout)["record"]
    assert (record["name"], record["price"], record["source"]) == ("Maps of Nowhere", 18.4, "map")


def test_other_templates_and_hand_edits_are_kept(cascade, tmp_path):
    pages = save(tmp_path)
    cascade("genmap", *pages)
    [edited] = templates(tmp_path)
    edited["fields"]["price"] = "article p.price"
    del edited["fields"]["rating"]
    bundle = {"name": "bundle", "when": ".bundle", "fields": {"name": "h2", "price": ".bundle"}}
    write_map(tmp_path, {"format": 1, "host": HOST, "templates": [edited, bundle]})
    for _ in range(2):
        cascade("genmap", *pages, *AUTHOR)
    product, other = templates(tmp_path)
    assert (product["fields"], list(product["extra"]), other) == (edited["fields"], ["author"], bundle)


def test_each_host_gets_its_own_map(cascade, tmp_path):
    cascade("genmap", *save(tmp_path), *(SAMPLES / "fernhollow").glob("*.html"))
    assert map_path(tmp_path).exists()
    assert map_path(tmp_path, "fernhollow.example").exists()


def test_a_page_with_no_host_asks_for_its_url(cascade, tmp_path):
    page = book_page(0).replace("canonical", "other")
    assert "--url" in cascade("genmap", "-", stdin=page, status=2).stderr
    cascade("genmap", "-", "--url", "https://www.other.example/p", stdin=page)
    assert json.loads(map_path(tmp_path, "other.example").read_text())["host"] == "other.example"


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--expect", "price"], 2, "give a field and its value"),
        (["--expect", "prise=1"], 2, "Did you mean price"),
        (["--expect", "price=cheap"], 2, "that is no price"),
        (["--expect", "price=77.77"], 1, "does not show it"),
        (["--field", "the author"], 2, "one-word name"),
        (["--field", "price=the price"], 2, "--expect price="),
    ],
)
def test_a_slip_in_the_options_is_named(cascade, tmp_path, flags, status, words):
    assert words in cascade("genmap", *save(tmp_path, [0]), *flags, status=status).stderr
    assert not (tmp_path / "maps").exists()


def test_a_generated_id_beats_a_price_label_that_any_offer_may_have(cascade, tmp_path):
    for number, book in enumerate(BOOKS):
        rival = "<p>Price: <b>£6.10</b></p><p>from Second Leaf</p>" * (number == 3)
        (tmp_path / f"{number}.html").write_text(
            f"""<link rel=canonical href="https://{HOST}/{number}"><title>{book["name"]}</title>
            <div><h1>{book["name"]}</h1></div><p><b>Free delivery</b></p>
            <p>Price: <b id="xce52e9">£{book["price"]}</b></p><button>Add to basket</button>{rival}""",
            encoding="utf-8",
        )
    cascade("genmap", "0.html", "1.html", "2.html", "--llm", "never")
    assert templates(tmp_path)[0]["fields"]["price"] == "#xce52e9"
    assert crawl(cascade, [tmp_path / "3.html"])[0]["price"] == 18.4


def test_a_footers_list_is_no_spec_table(cascade, tmp_path):
    pages = save(tmp_path)
    address = (
        "<ul class=details><li>Address: 1 Quay Street</li><li>Phone: 555 0100</li><li>Fax: 555 0101</li></ul>"
    )
    for page in pages:
        text = re.sub("<table.*</table>", "", page.read_text(encoding="utf-8"), flags=re.S)
        page.write_text(text.replace("</article>", f"</article><div class=bottom>{address}</div>"), "utf-8")
    cascade("genmap", *pages)
    assert "spec_table" not in templates(tmp_path)[0]["fields"]
    write_map(tmp_path, {"name": "h1", "price": ".book-main .price", "spec_table": ".details"})
    assert "3 different products" in cascade("audit", *pages, status=1).stdout


@pytest.mark.parametrize(
    "markup",
    [
        '<img class="cover" src="../covers/{sku}.jpg?w=300">',
        '<img class="cover" src="/blank.gif" data-src="//quill.example/covers/{sku}.jpg">',
        '<a class="zoom" href="https://quill.example/covers/{sku}.jpg"><img src="/small/{sku}.jpg"></a>',
        '<meta property="og:image" content="https://quill.example/covers/{sku}.jpg">',
    ],
)
def test_an_image_is_learned_from_its_address(cascade, tmp_path, markup):
    cascade("genmap", *save(tmp_path, more=markup), "--expect", f"image=https://{HOST}/covers/QB48210.jpg")
    [record] = crawl(cascade, save(tmp_path, [3], more=markup))
    assert "image" in templates(tmp_path)[0]["fields"]
    assert record["image"].startswith(f"https://{HOST}/covers/QB48758.jpg")
