"""PrestaShop: its combinations, and the fragment that selects one, as in `#/5-size-xl/8-colour-red`.

Up to 1.6 a page holds every combination. Later ones hold only the one that is shown, and give each other one in
answer to the request that their script makes when a shopper chooses it.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from typing import Any
from urllib.parse import urlencode

from cascade_cli.core.claims import Locator
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.offers import Article, Offer, former_price, offer_of, select, withheld
from cascade_cli.core.page import Document, Element, Page, column, text_of
from cascade_cli.core.platforms.catalogue import json_in
from cascade_cli.core.platforms.state import (
    Data,
    body_names,
    classed,
    form_values,
    has_field,
    items,
    key_of,
    literal_at,
    money,
    rows,
    scripts_with,
    table,
    whole_number,
)
from cascade_cli.core.platforms.surcharges import captions_of
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.request import VariantRequest
from cascade_cli.core.values import clean_text, parse_gtin
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.price import to_cents
from cascade_cli.core.view import View
from cascade_cli.core.view.elements import is_disabled

_VARIABLE = re.compile(r"\bvar\s+(\w+)\s*=\s*")
_COMBINATIONS = re.compile(r"\bvar\s+combinations(?:FromController)?\s*=\s*\{")
_GROUP_FIELD = re.compile(r"group(?:_\d+|\[\d+\])")
_SIGNED = re.compile(r"-?[0-9]{1,12}(?:\.[0-9]{1,20})?")
_STEP = re.compile(r"(\d+)[-_,]")
_NOT_SHOWN = "the URL selects another combination than the page shows. Try --render"
_LISTINGS = frozenset(
    {"page-category", "page-manufacturer", "page-search", "page-new-products", "page-prices-drop"}
)
_PRODUCT_PAGE = re.compile(rb'"product":("[^"]*controller=product")')
_COMBINATION_URL = re.compile(r'https?://[^"\s#]{1,500}#/[^"\s]{1,500}')
_REFRESH = "quickview=0&ajax=1&action=refresh&quantity_wanted=1"


def is_listing(page: Page) -> bool:
    return not _LISTINGS.isdisjoint(body_names(page)) and b"var prestashop" in page.source


def page_offer(page: Page, view: View) -> Offer | None:
    if not has_field(page, "id_product", "group_", "group[") and not _cart_buttons(page):
        return None
    if b"attributes_values" in page.source and (offer := _all_combinations(page)):
        return offer
    shown = _shown_combination(page) if b"id_product_attribute" in page.source else None
    shown = shown or _not_orderable(page, view)
    if shown and shown.voids_amounts:
        return shown
    asked = {step[1] for part in _fragment(page) if (step := _STEP.match(part))}
    if not asked:
        return shown
    in_form = {value for _, value in form_values(page, _GROUP_FIELD)}
    if in_form and not asked <= in_form:
        return Offer(selection="url", unknown_price=_NOT_SHOWN)
    return shown and replace(shown, selection="url")


def _fragment(page: Page) -> list[str]:
    url = next((url for url in (page.url, page.document.url) if url and "#/" in url), "")
    return list(filter(None, key_of(url.partition("#/")[2]).split("/")))


def _cart_buttons(page: Page) -> list[Element]:
    return [button for button in page.tagged("button") if button.get("data-button-action") == "add-to-cart"]


def _not_orderable(page: Page, view: View) -> Offer | None:
    """The markup says in stock of what cannot be ordered. In any language, the notice's icon and the button tell."""
    if b"product-unavailable" not in page.source:
        return None
    notice = page.root.find(".//*[@id='product-availability']")
    button = next((node for node in _cart_buttons(page) if not view.is_foreign(node)), None)
    if (
        notice is None
        or button is None
        or not (classed(notice, "product-unavailable") and is_disabled(button))
    ):
        return None
    return Offer(selected=Variant(availability="out_of_stock"), source="visible")


def _shown_combination(page: Page) -> Offer | None:
    product = _product_data(page)
    if product.get("show_price") in (False, "0"):
        return withheld(_stock(product))
    variant, net = _combination(product), money(product.get("price_tax_exc"))
    ids = f"/{product.get('id_product')}-{product.get('id_product_attribute')}-"
    links = (found[0] for script in scripts_with(page, ids) for found in _COMBINATION_URL.finditer(script))
    variant = replace(variant, url=next((link for link in links if ids in link), None))
    if not variant.price:
        return None
    count = whole_number(product.get("quantity")) or 0
    article = Article(
        variant,
        stock_count=count if variant.availability == "in_stock" and product.get("show_quantities") else None,
        tax_included=net < variant.price if net and _number(product.get("rate")) else None,
    )
    others = [Article(Variant(options=options)) for _, options in _neighbours(page, product)][1:]
    offer = offer_of(
        article, "default" if product.get("attributes") else "alone", others and [article, *others]
    )
    return replace(offer, locator=Locator(blob="data-product", path="price_amount"))


def _product_data(page: Page) -> Data:
    holder = page.root.find(".//*[@id='product-details'][@data-product]")
    return table(parse_json(holder.get("data-product"))) if holder is not None else {}


def _combination(product: Data) -> Variant:
    """The former price is stored as it was worked out, and shown in cents."""
    attributes = rows(product.get("attributes"))
    own = next(iter(attributes), {})
    price = money(product.get("price_amount"))
    regular = money(product.get("regular_price_amount") or product.get("price_without_reduction"))
    if regular and price and price == to_cents(price):
        regular = to_cents(regular)
    return Variant(
        sku=parse_code(own.get("reference") or product.get("reference")),
        gtin=parse_gtin(own.get("ean13") or own.get("upc") or (None if own else product.get("ean13"))),
        options={_group_name(row): clean_text(row.get("name")) or "" for row in attributes},
        price=price,
        regular_price=former_price(price, regular) if product.get("has_discount") else None,
        availability=_stock(product),
    )


def _group_name(attribute: Data) -> str:
    name = clean_text(attribute.get("public_group") or attribute.get("group"))
    return name or f"Option {attribute.get('id_attribute_group')}"


def _stock(product: Data) -> Availability | None:
    """Stock below the least that may be ordered is none."""
    count = whole_number(product.get("quantity")) or 0
    is_enough = count >= (whole_number(product.get("minimal_quantity")) or 1)
    return _availability(count * is_enough, product.get("allow_oosp"), product.get("available_for_order"))


def _neighbours(page: Page, product: Data) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """Yield the form's fields and the known options of the combination shown, then of each one choice away.

    A group offers only the values that go with those chosen above it, so the options below a choice are open.
    """
    shown = {f"group[{row.get('id_attribute_group')}]": row for row in rows(product.get("attributes"))}
    controls = [control for control in page.tagged("input", "select") if control.get("name") in shown]
    fields = {name: str(shown[name].get("id_attribute")) for name in column(controls, "name")}
    if fields:
        yield fields, _combination(product).options
    for control in controls:
        name = control.get("name", "")
        above = (shown[other] for other in takewhile(name.__ne__, fields))
        known = {_group_name(row): clean_text(row.get("name")) or "" for row in above}
        for node, caption in list(captions_of(control)) or [(control, "")]:
            if (value := node.get("value", "")) != fields[name]:
                caption = clean_text(node.get("title")) or caption or value
                yield fields | {name: value}, known | {_group_name(shown[name]): caption}


def variant_requests(page: Page) -> list[VariantRequest]:
    """Return the requests that the page's script would make for the combination shown, then for those beside it."""
    product = _product_data(page) if b"id_product_attribute" in page.source else {}
    named = _PRODUCT_PAGE.search(page.source) if product else None
    address = page.absolute(str(parse_json(named[1].decode())) if named else "/index.php?controller=product")
    form = next(iter(page.root.iterfind(".//form[@id='add-to-cart-or-refresh']")), page.root)
    sent = {field.get("name"): field.get("value", "") for field in form.iter("input")}
    own: dict[str, str] = {
        name: sent[name] for name in ("token", "id_product", "id_customization") if name in sent
    }
    return _requests(f"{address}&{urlencode(own)}", page, product) if address and "id_product" in own else []


def refreshed(request: VariantRequest, body: bytes) -> tuple[Variant, list[VariantRequest]] | None:
    """Return the combination in a reply, and the requests for those beside it; None if it holds none.

    For a combination that does not exist, the shop answers with one that does.
    """
    reply = table(json_in(body))
    html = f"{reply.get('product_variants')}{reply.get('product_details')}"
    page = Page(Document(request.url, html.encode(errors="replace"), request.url))
    product = _product_data(page)
    variant = replace(_combination(product), url=page.absolute(str(reply.get("product_url") or "")))
    is_own = f"&id_product={product.get('id_product')}&" in request.url
    if not (is_own and variant.price and variant.options) or product.get("show_price") in (False, "0"):
        return None
    return variant, _requests(request.url.partition("&group%5B")[0], page, product)


def _requests(stem: str, page: Page, product: Data) -> list[VariantRequest]:
    return [
        VariantRequest(f"{stem}&{urlencode(fields)}&qty=1", options, _REFRESH)
        for fields, options in _neighbours(page, product)
    ]


def _availability(count: int | None, may_oversell: object, may_order: object) -> Availability | None:
    """A shop that counts no stock has none and oversells, as one that takes back orders does."""
    if may_order in (False, "0"):
        return "out_of_stock"
    if count is not None and count > 0:
        return "in_stock"
    return None if count is None or may_oversell not in (None, False, "0") else "out_of_stock"


def _all_combinations(page: Page) -> Offer | None:
    scripts = [script for script in scripts_with(page, "attributes_values") if _COMBINATIONS.search(script)]
    if not scripts:
        return None
    state = _variables(page)
    if state.get("productShowPrice") in (False, "0"):
        return withheld()
    combinations = rows(state.get("combinationsFromController") or state.get("combinations"))
    controls = {value: control for control, value in form_values(page, _GROUP_FIELD)}
    defaults = {re.sub(r"\D", "", control.get("name", "")): value for value, control in controls.items()}
    keyed = [(_keys(combination), combination) for combination in combinations]
    if not keyed:
        return None
    shown = next((combination for keys, combination in keyed if keys == defaults), None)
    labels = _labels(page)
    articles = [_article(state, combination, keys, shown, labels) for keys, combination in keyed]
    groups = {value: group for keys, _ in keyed for group, value in keys.items()}
    asked = {groups.get(value, ""): value for value in _asked_attributes(page, state)}
    if "" in asked:
        return Offer(selection="url", unknown_price=_NOT_SHOWN)
    offer = select(articles, asked, defaults)
    return replace(offer, locator=Locator(blob="combinations", path="*.price"))


def _variables(page: Page) -> dict[str, Any]:
    scripts = dict.fromkeys((*scripts_with(page, "attributes_values"), *scripts_with(page, "productPrice")))
    return {
        found[1]: literal_at(script, found.end())
        for script in scripts
        for found in _VARIABLE.finditer(script)
    }


def _keys(combination: Data) -> dict[str, str]:
    """The id of its attribute in each group."""
    attributes = map(str, items(combination.get("attributes")))
    return dict(zip(table(combination.get("attributes_values")), attributes, strict=False))


def _labels(page: Page) -> dict[str, str]:
    labels = {}
    for control in page.tagged("input", "select"):
        fieldset = next(control.iterancestors("fieldset"), None)
        label = None if fieldset is None else fieldset.find(".//label")
        if _GROUP_FIELD.fullmatch(name := control.get("name", "")) and label is not None:
            labels[re.sub(r"\D", "", name)] = text_of(label).rstrip(": ")
    return labels


def _asked_attributes(page: Page, state: Data) -> list[str]:
    """The ids of the attributes in the fragment. Before 1.6.1 it has only their names."""
    mark = clean_text(state.get("attribute_anchor_separator")) or "-"
    named = {
        key_of(f"{row.get('group')}{mark}{row.get('attribute')}"): str(row.get("id_attribute"))
        for row in rows(state.get("attributesCombinations"))
    }
    steps = ((named.get(part), _STEP.match(part)) for part in _fragment(page))
    return [number or (step[1] if step else "") for number, step in steps]


def _article(
    state: Data, combination: Data, keys: dict[str, str], shown: Data | None, labels: Mapping[str, str]
) -> Article:
    price, regular = _prices(state, combination, shown) if shown else (None, None)
    count = whole_number(combination.get("quantity"))
    stock = _availability(count, state.get("allowBuyWhenOutOfStock"), state.get("productAvailableForOrder"))
    values = table(combination.get("attributes_values"))
    variant = Variant(
        sku=parse_code(combination.get("reference") or state.get("productReference")),
        gtin=parse_gtin(combination.get("ean13") or combination.get("upc")),
        options={
            labels.get(group) or f"Option {group}": clean_text(value) or "" for group, value in values.items()
        },
        price=price,
        regular_price=former_price(price, regular),
        availability=stock,
    )
    is_counted = state.get("quantitiesDisplayAllowed") and stock == "in_stock"
    tax_included = _is_taxed(state) if _number(state.get("taxRate")) else None
    return Article(variant, keys=keys, stock_count=count if is_counted else None, tax_included=tax_included)


def _prices(state: Data, combination: Data, shown: Data) -> tuple[Decimal | None, Decimal | None]:
    """The price and the regular price, from those of the combination that is `shown`.

    Each has an impact on the product's price, before tax. Only a cut that they share can be carried over.
    """
    price, regular = _number(state.get("productPrice")), _number(state.get("productPriceWithoutReduction"))
    cut, shown_cut = (_cut(table(own.get("specific_price"))) for own in (combination, shown))
    step = _number(combination.get("price")) - _number(shown.get("price"))
    is_plain = "taxRate" in state and cut[0] <= 0 and not _number(state.get("groupReduction"))
    if not price or cut != shown_cut or (step and not is_plain):
        return None, None
    if _is_taxed(state):
        step *= 1 + _number(state.get("taxRate")) / 100
    kept = 1 - cut[1] if cut[2] == "percentage" else 1
    former = to_cents(regular + step) if regular else None
    return to_cents(price + step * kept), former


def _cut(specific: Data) -> tuple[Decimal, Decimal, object]:
    """A specific price: the amount that it fixes, if any, its reduction, and that reduction's kind."""
    reduction = _number(specific.get("reduction"))
    return (
        max(_number(specific.get("price")), Decimal(0)),
        reduction,
        reduction and specific.get("reduction_type"),
    )


def _is_taxed(state: Data) -> bool:
    return not (state.get("noTaxForThisProduct") or state.get("customerGroupWithoutTax"))


def _number(value: object) -> Decimal:
    """A number that may be negative; 0 for anything else."""
    return Decimal(str(value)) if _SIGNED.fullmatch(str(value)) else Decimal(0)
