"""Each framework's state, from the script tag to the view that a map's path reads."""

import json
from base64 import b64encode
from html import escape
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.errors import LimitExceeded
from tests.core.embedded.carriers import (
    CARRIERS,
    ENCODED,
    flight,
    json_script,
    quoted,
    read,
    script,
    state,
    streamed,
    sveltekit,
    values_in,
)
from tests.core.invented import NAME, outcome_of, page_of, product_page

PRODUCT, *VALUES = ENCODED
PAN = {"name": NAME, "price": 19.99}
DATA = json.dumps({"product": PAN})
ISLAND = {"product": [0, {"name": [0, NAME], "price": [0, 19.99]}]}


def wrapped(format_, text):
    name, wrap = CARRIERS[format_]
    return wrap(text), name


@pytest.mark.parametrize("case", VALUES, ids=[case["name"] for case in VALUES])
def test_what_the_real_encoders_wrote_decodes_to_what_they_were_given(case):
    for format_, text in case["encoded"].items():
        value = read(*wrapped(format_, text), "value")
        assert {key: value.get(key) for key in case["expected"]} == case["expected"], format_


@pytest.mark.parametrize("format_", CARRIERS)
def test_an_empty_body_whose_blob_holds_the_product_is_a_record(format_):
    html, name = wrapped(format_, PRODUCT["encoded"][format_])
    record = outcome_of(
        f'<html><head><title>Fern</title></head><body><div id="app"></div>{html}</body></html>'
    )
    assert (record["name"], record["price"], record["currency"]) == (NAME, 19.99, "EUR")
    assert [(each["sku"], each["price"]) for each in record["variants"]] == [
        ("PAN-S", 19.99),
        ("PAN-L", 24.99),
    ]
    assert read(html, name, "product.description") == PRODUCT["expected"]["product"]["description"]


@pytest.mark.parametrize(
    ("html", "name", "path"),
    [
        (
            json_script("__NEXT_DATA__", {"props": {"pageProps": {"product": PAN}}}),
            "__NEXT_DATA__",
            "props.pageProps.product",
        ),
        (script(f"window.__PRELOADED_STATE__={DATA}"), "__PRELOADED_STATE__", "product"),
        (
            script(f"window['__INITIAL_STATE__'] = {DATA};(function(){{x()}}())"),
            "__INITIAL_STATE__",
            "product",
        ),
        (
            script(f"window.__remixContext = {{state:{{loaderData:{DATA}}}}};"),
            "__remixContext",
            "state.loaderData.product",
        ),
        (script(f"__remixContext.r('routes/p', 'late', {DATA});"), "__remixContext.r", "late.product"),
        (
            script(f"window.__staticRouterHydrationData = JSON.parse({quoted(DATA)});"),
            "__staticRouterHydrationData",
            "product",
        ),
        (script(f"const s = JSON.parse('{DATA}')"), "s", "product"),
        (script(f"self.s = JSON.parse(decodeURIComponent('{quote(DATA)}'))"), "s", "product"),
        (script(f"window.s = {quoted(DATA)};"), "s", "product"),
        (script(f"window.s = Object.assign({{}}, {DATA});"), "s", "product"),
        (script(f"window.s = window.s || {DATA}"), "s", "product"),
        (script(f"var data = [{json.dumps(PAN)}];"), "data", "[0]"),
        (script(f"var a = 1, meta = {DATA}; for (var k in meta) {{ x[k] = meta[k] }}"), "meta", "product"),
        (
            script(f"dataLayer.push({{event: 'view', product: {{name: '{NAME}', price: 19.99,}}}})"),
            "dataLayer",
            "[0].product",
        ),
        (
            script(f'(window[Symbol.for("ApolloSSRDataTransport")] ??= []).push({DATA})'),
            "ApolloSSRDataTransport",
            "[0].product",
        ),
        (
            script(f"var a = 1; gtag('event', 'view_item', {{items: [{json.dumps(PAN)}]}})"),
            "gtag",
            "items[0]",
        ),
        (json_script("ProductJson-4815162342", PAN), "ProductJson", "@"),
        (json_script("s", f"<!--{DATA}-->"), "s", "product"),
        (json_script("s", escape(DATA)), "s", "product"),
        (json_script("s", quote(DATA)), "s", "product"),
        (json_script("s", {"cached": DATA}), "s", "cached.product"),
        (json_script("shop-state", DATA.replace('"', "&q;")), "shop-state", "product"),
        (
            f'<script type="application/json" data-product-json>{json.dumps(PAN)}</script>',
            "data-product-json",
            "@",
        ),
        (
            "".join(f'<script type="text/x-magento-init">{text}</script>' for text in ('{"#a":{}}', DATA)),
            "x-magento-init",
            "product",
        ),
        (
            f'<template data-type="json" data-varname="__STATE__"><script>{DATA}</script></template>',
            "__STATE__",
            "product",
        ),
        (f'<div id="app" data-page="{escape(DATA)}"></div>', "data-page", "product"),
        (f"<div data-product='{json.dumps(PAN)}'></div>", "data-product", "@"),
        (
            f'<astro-island props="{escape(json.dumps(ISLAND))}"></astro-island>',
            "astro-island",
            "product",
        ),
        (script(f"__sveltekit_1x.resolve({{id:1,data:{DATA},error:void 0}})"), "sveltekit", "product"),
        (script(f"__sveltekit_1x.resolve(1, () => [{DATA}])"), "sveltekit", "product"),
        (sveltekit(f'{{product:app.decode("Item",{json.dumps(PAN)})}}'), "sveltekit", "product"),
    ],
    ids=lambda each: each[:40],
)
def test_the_product_is_read_from_any_carrier(html, name, path):
    assert read(html, name, f"{path}.price") == 19.99
    assert values_in(html)["price"] == 19.99


def test_state_in_base64_can_be_mapped():
    assert (
        read(script(f"s = JSON.parse(atob('{b64encode(DATA.encode()).decode()}'))"), "s", "product.price")
        == 19.99
    )


@pytest.mark.parametrize(
    "reference",
    [lambda key: {"__ref": key}, lambda key: {"type": "id", "generated": False, "id": key}],
    ids=["3", "2"],
)
def test_apollo_paths_hold_no_ids_or_arguments(reference):
    cache = {
        "Product:7": {"__typename": "Product", "name": "Lid", "price": reference("Money:2")},
        "Product:81": {
            "__typename": "Product",
            "name": NAME,
            'price({"c":"US"})': reference("Money:1"),
            "similar": [reference("Product:7"), reference("Product:81")],
        },
        "Money:1": {"__typename": "Money", "amount": 19.99},
        "Money:2": {"__typename": "Money", "amount": 5},
        "ROOT_QUERY": {'product({"slug":"milk-pan"})': reference("Product:81")},
    }
    html = script(f"window.__APOLLO_STATE__={quoted(cache)}")
    assert read(html, "__APOLLO_STATE__", "ROOT_QUERY.product.price.amount") == 19.99
    assert read(html, "__APOLLO_STATE__", "Product.price.amount") == 19.99
    assert values_in(html)["price"] == 19.99


def test_flight_paths_hold_no_row_ids():
    for row in ("5", "1a"):
        stream = f'1:I[12,["a.js"],"Buy"]\n:HL["/a.css"]\n{row}:{json.dumps(PAN)}\n'
        stream += f'0:["$","$L1",null,{{"item":"${row}","note":"$$5 off","gone":"$undefined"}}]\n'
        assert read(flight(stream), "__next_f", "[item.price, note, gone]") == [19.99, "$5 off", None]


def test_json_ld_that_next_js_has_yet_to_insert_is_read():
    markup = json.dumps({"@type": "Product", "name": NAME, "offers": {"price": 19.99}})
    row = (
        f'7:T{len(markup):x},{markup}0:["$","script",null,{{"dangerouslySetInnerHTML":{{"__html":"$7"}}}}]\n'
    )
    queued = quoted([0, {"type": "application/ld+json", "children": markup}])
    for html in (flight(row), script(f"(self.__next_s=self.__next_s||[]).push({queued})")):
        assert values_in(html)["price"] == 19.99


def test_a_key_named_after_the_page_has_a_name_that_holds_on_other_pages():
    html = state({"data": {"page-milk-pan": {"care": "By hand"}, "menu": {}}})
    assert read(html, "__INITIAL_STATE__", "data._own.care") == "By hand"


def test_one_broken_script_loses_no_other():
    broken = (
        script('window.a = {"x": [1, {"y": "cut') + json_script("b", "{") + flight('0:{"a":') + streamed("[{")
    )
    assert values_in(broken + state({"product": PAN}))["price"] == 19.99


def test_an_empty_shell_is_a_miss():
    html = json_script("__NEXT_DATA__", {"props": {"pageProps": {}}, "page": "/p/[slug]", "query": {}})
    reject = outcome_of(
        f'<html><head><title>Fern</title></head><body><div id="__next"></div>{html}</body></html>'
    )
    assert reject["status"] == "not_product" and "shell" in reject["reason"]


LEVELS = range(40)
BOMBS = {
    "devalue": json.dumps([*([n + 1, n + 1] for n in LEVELS), "x"]),
    "turbo2": json.dumps([*([n + 1, n + 1] for n in LEVELS), "x"]),
    "turbo3": '{"0":["x"],' + ",".join(f'"{n + 1}":[@{n + 1},@{n + 1}]' for n in LEVELS) + "}",
    "flight": "".join(f'{n:x}:{{"a":"${n + 1:x}","b":"${n + 1:x}"}}\n' for n in LEVELS),
    "uneval": "(function(){let a0=[1];"
    + "".join(f"let a{n + 1}=[a{n},a{n}];" for n in LEVELS)
    + "return {a:a40}}())",
}
BOMBS["nuxt2"] = BOMBS["uneval"]
DEEP = {
    "devalue": json.dumps([[n + 1] for n in range(5000)]),
    "turbo2": json.dumps([[n + 1] for n in range(5000)]),
    "turbo3": '{"a":' * 5000,
    "flight": "".join(f'{n:x}:{{"a":"${n + 1:x}"}}\n' for n in range(5000)),
    "uneval": "{a:" * 5000,
    "nuxt2": '{"a":' * 300 + "1" + "}" * 300,
}


@pytest.mark.parametrize("format_", CARRIERS)
@pytest.mark.parametrize(
    ("texts", "said"), [(BOMBS, "expands to more than"), (DEEP, "levels deep")], ids=["wide", "deep"]
)
def test_state_past_a_limit_is_refused(format_, texts, said):
    with pytest.raises(LimitExceeded, match=said):
        read(*wrapped(format_, texts[format_]))


@pytest.mark.parametrize("format_", ["uneval", "nuxt2", "devalue"])
def test_a_blob_past_a_limit_hides_no_other_blob(format_):
    for texts in (BOMBS, DEEP):
        page = page_of(product_page("", below=wrapped(format_, texts[format_])[0] + state({"product": PAN})))
        assert "__INITIAL_STATE__" in [blob.name for blob in page.embedded.blobs()]


@pytest.mark.parametrize(
    ("format_", "text"),
    [
        ("devalue", '[{"a":1,"self":0},19.99]'),
        ("turbo2", '[{"_1":2,"_3":0},"a",19.99,"self"]'),
        ("turbo3", '{"a":19.99,"self":@0}'),
        ("nuxt2", "(function(b){b.a=19.99;b.self=b;return b}({}))"),
        ("flight", '0:{"a":19.99,"self":"$0"}\n'),
    ],
)
def test_a_cycle_is_cut(format_, text):
    view = read(*wrapped(format_, text))
    assert json.loads(json.dumps(view))["a"] == 19.99


def test_variants_that_references_multiply_are_refused():
    rows = [
        {"product": 1},
        {"name": 2, "variants": 3},
        NAME,
        [4] * 150,
        {"offers": 5},
        [6] * 150,
        {"price": 7},
        19.99,
    ]
    with pytest.raises(LimitExceeded, match="20,000 variants and offers"):
        values_in(json_script("__NUXT_DATA__", rows))


def test_a_shared_value_is_copied_only_so_often():
    calls = ",".join(["JSON.parse(a)"] * 200)
    copies = read(script(f"s=(function(a){{return [{calls}]}}('{[1] * 2000}'))"), "s")
    assert (copies[0], copies[-1]) == ([1] * 2000, None)


def test_a_bomb_in_a_crawl_is_one_reject(cascade, tmp_path):
    rows = [{"name": 41, "price": 1}, *([n + 2, n + 2] for n in LEVELS), NAME]
    (tmp_path / "bomb.html").write_text(product_page("", below=json_script("__NUXT_DATA__", rows)))
    (tmp_path / "fine.html").write_text(product_page("", below=state({"product": PAN})))
    done = cascade("crawl", "-", "--frozen", "--rejects", "r.jsonl", stdin="bomb.html\nfine.html\n")
    reject = json.loads((tmp_path / "r.jsonl").read_text())
    assert (reject["status"], json.loads(done.stdout)["price"]) == ("error", 19.99)
    assert "expands to more than" in reject["reason"]


@given(st.sampled_from(sorted(CARRIERS)), st.data())
def test_damaged_state_never_gives_a_neighbours_price(format_, data):
    text = PRODUCT["encoded"][format_]
    cut = text[: data.draw(st.integers(0, len(text)))]
    assert values_in(wrapped(format_, cut)[0]).get("price") in (None, 19.99)
