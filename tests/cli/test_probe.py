"""`cascade probe`, as a person and as a script use it."""

import json
import re
from urllib.parse import quote

import pytest
from rich.cells import cell_len

from cascade_cli.cli.probe_screen import _worded
from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.maps.files import parse_map
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.record import Variant
from cascade_cli.engine.probe import probe
from tests.core.invented import NAME, URL, json_ld, page_of, product_page, shop_page, tiles
from tests.files import SAMPLES, json_lines
from tests.loopback import Reply

PAN = SAMPLES / "fernhollow" / "enamel-milk-pan.html"
PRICE = '<p class="price">$19.99</p>'
SHELL = '<html><head><title>Fern</title><script src="/app.js"></script></head><body><div id="app"></div>'


def state(data):
    return f"<script>window.__INITIAL_STATE__ = {json.dumps(data)}</script>"


def found(html, value):
    return probe(page_of(html), None, Thresholds(), [value]).to_dict()["matches"]


def saved(tmp_path, html):
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    return "page.html"


def with_map(tmp_path, fields):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "shop.example.json").write_text(json.dumps(fields))


def test_json_holds_the_record_that_a_crawl_writes(cascade):
    [report] = json_lines(cascade("probe", PAN, "--json", "--find", "19.99").stdout)
    [crawled] = json_lines(cascade("crawl", "-", "--frozen", "--llm", "never", stdin=f"{PAN}\n").stdout)
    assert report["record"] | {"_meta": None} == crawled | {"_meta": None}
    assert "json-ld" in [blob["name"] for blob in report["blobs"]]
    prices = [(claim["source"], claim["value"]) for claim in report["claims"] if claim["field"] == "price"]
    assert prices[:2] == [("json-ld", 19.99), ("visible", 19.99)]
    assert [match["blob"] for match in report["matches"]][:2] == ["json-ld", None]
    assert report["tier"] == 1
    assert [key for key, value in report["site"].items() if value] == []


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_the_screen_marks_conflicts_and_explains_the_price_within_its_width(cascade, tmp_path, columns):
    offer = '<p><s>$24.99</s> <b class="price">$19.99</b></p>'
    page = saved(tmp_path, product_page(offer, head=json_ld("24.99", description="琺瑯の鍋。" * 60)))
    screen = cascade("probe", page, env={"COLUMNS": str(columns), "NO_COLOR": "1"}).stdout
    words = " ".join(screen.split())
    assert "✓ 19.99 visible" in words and "✗ 24.99 json-ld" in words
    assert "Why 19.99" in words and re.search("24.99 ruled out (struck through|the page shows)", words)
    assert max(cell_len(line) for line in screen.splitlines() if not line.startswith("Next")) <= columns


def test_page_text_cannot_drive_the_terminal(cascade, tmp_path):
    name = "[bold]Pan \x1b[2J\x9b31m :smile:"
    html = product_page(PRICE, head=json_ld("19.99", name=name) + state({"\x9b2J\u202e": name}))
    for flags in ((), ("--find", "pan")):
        screen = cascade("probe", saved(tmp_path, html), *flags).stdout
        assert "[bold]Pan" in screen and not set(screen) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("html", "said", "step"),
    [
        ((SAMPLES / "walled" / "challenge.html").read_text(), "a challenge", "--impersonate"),
        (SHELL, "an empty JavaScript shell", "--render"),
        (shop_page("<h1>Pots</h1>" + tiles(12), title="Pots"), "not the page of one product", "catalog"),
    ],
    ids=["challenge", "shell", "listing"],
)
def test_a_page_with_no_product_says_so_and_exits_0(cascade, html, said, step):
    screen = cascade("probe", "-", "--url", URL, stdin=html).stdout
    assert said in screen and step in screen.splitlines()[-1]
    assert probe(page_of(html), None, Thresholds()).to_dict()["record"] is None


def test_a_403_is_an_answer_and_a_404_is_unreadable(cascade, serve):
    shop = serve({"/walled": Reply("Denied", status=403)})
    [report] = json_lines(cascade("probe", f"{shop.url}/walled", "--json").stdout)
    assert (report["record"], report["reject"]["status"]) == (None, "blocked")
    assert "404" in cascade("probe", f"{shop.url}/nothing", status=2).stderr


def test_the_hosts_map_is_used(cascade, tmp_path):
    with_map(tmp_path, {"name": "h1", "price": ".price"})
    page = saved(tmp_path, product_page(PRICE))
    [report] = json_lines(cascade("probe", page, "--url", URL, "--json").stdout)
    assert (report["record"]["source"], report["tier"]) == ("map", 3)
    assert "read with maps/shop.example.json" in cascade("probe", page, "--url", URL).stdout


def test_a_map_that_has_drifted_leads_to_heal(cascade, tmp_path):
    with_map(tmp_path, {"name": "h1", "price": ".gone"})
    screen = cascade("probe", saved(tmp_path, product_page(PRICE)), "--url", URL).stdout
    assert "the map no longer fits" in screen
    assert screen.splitlines()[-1] == f"Next: cascade heal page.html --url {URL}"


@pytest.mark.parametrize(
    "html",
    [
        shop_page(state({"item": {"cost": 19.99}})),
        shop_page(state({"item": {"cost": "19,99"}})),
        shop_page(state({"item": {"cost": "19,99 €"}})),
        shop_page(state({"item": {"cost": 1999}})),
        shop_page(state({"odd key": [{"a.b": "1999"}]})),
        product_page('<p class="cost">19,99 €</p>', lang="de"),
        product_page('<p class="cost">$19<sup>99</sup></p>'),
        product_page('<p class="cost" data-cents="1999"></p>'),
    ],
)
def test_a_match_pasted_into_a_map_reads_the_price(html):
    [match] = found(html, "19.99")
    [template] = parse_map(json.dumps({"name": "h1", "price": match["locator"]}), "pasted").templates
    assert str(read_locator(page_of(html), "price", template.locators["price"]).claim.value) == "19.99"


@pytest.mark.parametrize(
    ("html", "value", "stored"),
    [
        ("<p>Salt &amp; <b>Pepper</b> Mill</p>", "salt & pepper", ["Salt & Pepper Mill"]),
        ("<div><p>Wool<i>len</i> socks</p><p>Other</p></div>", "woollen", ["Woollen socks"]),
        ("<p>Tea\n   towel</p><p>teatowel</p>", "Tea towel", ["Tea towel"]),
        (state({"a": "Crème <brûlée>"}), "CRÈME <b", ["Crème <brûlée>"]),
        (state({"a": "Fish &amp; chips"}), "fish & chips", ["Fish &amp; chips"]),
        ('<img alt="Blue jug"><a href="/a/1250x"></a>', "jug", ["Blue jug"]),
        ('<a href="/a/1250x"></a>', "125", []),
    ],
)
def test_find_goes_by_decoded_text_on_any_page(html, value, stored):
    assert [match["value"] for match in found(shop_page(html, title="About"), value)] == stored


def test_the_products_own_value_is_found_first():
    data = {"related": [{"name": "Lid", "price": 19.99}], "product": {"name": NAME, "price": 19.99}}
    paths = [match["path"] for match in found(product_page(state(data)), "19.99")]
    assert paths == ["product.price", "related[0].price"]


def test_a_blob_past_a_limit_is_named_and_the_rest_is_shown(cascade, tmp_path):
    bomb = json.dumps([*([n + 1] * 9 for n in range(30)), "x"])
    html = product_page(
        PRICE, head=json_ld("19.99") + f'<script id="__NUXT_DATA__" type="application/json">{bomb}</script>'
    )
    done = cascade("probe", saved(tmp_path, html), "--find", "19.99")
    assert "past a limit" in done.stdout and "offers.price" in done.stdout
    assert "__NUXT_DATA__ was not searched" in done.stderr


@pytest.mark.parametrize(
    ("args", "said"), [(("missing.html",), "missing.html"), ((PAN, "--find", " "), "--find is empty")]
)
def test_wrong_usage_exits_2(cascade, args, said):
    assert said in cascade("probe", *args, status=2).stderr


def flight(data):
    row = f"1:{json.dumps(['$', 'div', None, data], separators=(',', ':'))}\n"
    return f"<script>self.__next_f.push([1,{json.dumps(row)}])</script>"


def in_script(data, naming='type="application/json" id="state"'):
    return f"<script {naming}>{json.dumps(data)}</script>"


OWN = {"@type": "Product", "name": NAME, "offers": [{"price": "7.25"}]}
LD = 'type="application/ld+json"'


@pytest.mark.parametrize(
    ("head", "source"),
    [
        (
            in_script({"@type": "WebSite"}, LD) + "\n" + in_script({"@graph": [{"@type": "Brand"}, OWN]}, LD),
            {"css": f"script[{LD}]", "index": 1, "paths": ['"@graph"[1].offers[0].price']},
        ),
        (
            in_script({"page": quote(json.dumps({"item": {"cost": 7.25}}))}),
            {"css": 'script[id="state"]', "paths": ["page", "item.cost"]},
        ),
        (
            state(
                {"Item:81": {"__typename": "Item", "cost": 7.25}, "ROOT_QUERY": {"x": {"__ref": "Item:81"}}}
            ),
            {"css": 'script:contains("__INITIAL_STATE__")', "paths": ['"Item:81".cost']},
        ),
        (flight({"item": {"cost": 7.25}}), {"paths": [], "literal": '\\"cost\\":7.25'}),
        (
            '<meta property="product:price:amount" content="7.25">',
            {"css": '[property="product:price:amount"]', "attr": "content"},
        ),
    ],
    ids=["json-ld", "percent-encoded", "apollo", "flight", "opengraph"],
)
def test_a_match_says_where_it_is_in_the_source(head, source):
    (match,) = found(product_page(PRICE, head=head), "7.25")
    assert source.items() <= match["source"].items()


def test_each_match_can_be_printed(cascade, tmp_path):
    cycle = {"ROOT_QUERY": {"x": {"__ref": "Item:1"}}, "Item:1": {"cost": 1999, "me": {"__ref": "Item:1"}}}
    page = saved(
        tmp_path, product_page(PRICE + '<i data-cents="1999"></i>', head=json_ld("19.99") + state(cycle))
    )
    matches = json.loads(cascade("probe", page, "--find=19.99", "--json").stdout)["matches"]
    assert len(matches) == 4
    for match in matches:
        named = ["--blob", match["blob"], "--path", match["path"]]
        asked = named if match["blob"] else ["--blob", json.dumps(match["locator"])]
        assert json.loads(cascade("probe", page, *asked).stdout) == match["value"]
    whole = json.loads(cascade("probe", page, "--blob=__INITIAL_STATE__").stdout)
    assert whole["ROOT_QUERY"]["x"] == {"cost": 1999, "me": None}
    assert "json-ld, __INITIAL_STATE__" in cascade("probe", page, "--blob=other", status=2).stderr
    assert "not a JMESPath" in cascade("probe", page, "--blob=json-ld", "--path=a[", status=2).stderr
    cascade("probe", page, "--blob=json-ld", "--path=nothing", status=1)
    cascade("probe", page, "--find=nothing", status=1)


def test_variants_with_only_an_address_are_counted():
    assert _worded((Variant(url=URL), Variant(url=f"{URL}?v=2"))) == "2, known only by their addresses"


def test_several_pages_show_which_locators_hold_on_all(cascade, tmp_path):
    (tmp_path / "a.html").write_text(product_page(PRICE, head=json_ld("19.99")))
    (tmp_path / "b.html").write_text(product_page(PRICE.replace("19", "24")).replace(NAME, "Oak Spoon"))
    for flags, field, values in (
        ((), "price", [19.99, 24.99]),
        (("--find=19.99",), "19.99", ["$19.99", "$24.99"]),
    ):
        report = json.loads(cascade("probe", "a.html", "b.html", "--url", URL, "--json", *flags).stdout)
        in_data, shown = (each for each in report["locators"] if each["field"] == field)
        assert (in_data["locator"]["blob"], in_data["holds"]) == ("json-ld", False)
        assert (shown["holds"], shown["values"]) == (True, values)
    assert "✓ holds on all 2 pages" in cascade("probe", "a.html", "b.html").stdout
