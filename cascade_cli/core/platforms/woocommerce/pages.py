"""The offer on a WooCommerce product page: variations, a group's members, or one price with its tax."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from urllib.parse import urlencode, urljoin, urlsplit

from cascade_cli.core.addresses import leads_away
from cascade_cli.core.claims import Locator
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.offers import Article, Offer, cheapest, former_price, offer_of, select
from cascade_cli.core.page import Element, Page, text_of
from cascade_cli.core.platforms.state import (
    Data,
    amounts_in,
    asked_for,
    body_names,
    classed,
    has_class,
    has_field,
    key_of,
    money,
    rows,
    selected_value,
    table,
)
from cascade_cli.core.platforms.woocommerce.tax import (
    SUFFIX,
    of_one_kind,
    suffix_in,
    with_tax,
)
from cascade_cli.core.record import Availability, Variant
from cascade_cli.core.values import clean_text, parse_gtin, parse_stock_count
from cascade_cli.core.values.identifiers import parse_code
from cascade_cli.core.values.tax import may_add_tax
from cascade_cli.core.values.text import without_markup
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View

_VARIATIONS = "data-product_variations"
_AMOUNT = "woocommerce-Price-amount"
_POST_ID = re.compile(r"\bpostid-(\d+)")
_STOCK_CLASSES: dict[str, Availability] = {
    "outofstock": "out_of_stock",
    "onbackorder": "backorder",
    "instock": "in_stock",
}
_NOTICES: dict[str, Availability] = {"out-of-stock": "out_of_stock", "available-on-backorder": "backorder"}
_NOT_EMBEDDED = "the selected variant's price is not in the page, as the product has too many. Try --render"


@dataclass(frozen=True, slots=True)
class _Attribute:
    """One drop-down of the form."""

    label: str
    captions: dict[str, str]
    selected: str | None


def page_offer(page: Page, view: View) -> Offer | None:
    source = page.source
    if not has_field(page, "attribute_", "variation_id") and b"woocommerce" not in source:
        return None
    if _VARIATIONS.encode() in source and (form := _own_form(page, view)) is not None:
        return _variable(page, view, form)
    if b"woocommerce-grouped-product-list" in source and (offer := _grouped(page, view)):
        return offer
    article = None
    if SUFFIX.encode() in source and (box := _price_box(view)) is not None:
        shown = _shown(page, box)
        taxed = shown and with_tax(shown, _suffix(box))
        # With no word on tax, the page's other readers know as much.
        article = taxed if taxed != shown else None
    if state := _noticed_stock(page, view):
        article = article or Article(Variant())
        article = replace(article, variant=replace(article.variant, availability=state))
    if article is None and b"product-type-simple" in source and b"single_add_to_cart_button" not in source:
        return _unpriced(page)
    return replace(offer_of(article), source="visible") if article else None


def _noticed_stock(page: Page, view: View) -> Availability | None:
    """What the notice by the button is named for, in any language. The markup calls a back order in stock."""
    for name, state in _NOTICES.items():
        if f"stock {name}".encode() in page.source and view.title is not None:
            notices = (
                node for node in classed(view.box, name) if node.tag == "p" and has_class(node, "stock")
            )
            if any(map(view.shows, notices)):
                return state
    return None


def is_locked(page: Page) -> bool:
    return "post_password" in page.field_names and "single-product" in body_names(page)


def tile_offer(tile: Element) -> Offer | None:
    """The stock that a tile's classes name. Its button does not tell a back order from stock."""
    names = tile.get("class", "").split()
    state = next((state for name, state in _STOCK_CLASSES.items() if name in names), None)
    return Offer(selected=Variant(availability=state)) if state and "type-product" in names else None


def _unpriced(page: Page) -> Offer | None:
    """The offer of a product that has no price, and so gets no markup and no button."""
    post = _post_id(page)
    holders = classed(page.root, f"post-{post}") if post else ()
    own = next((node for node in holders if has_class(node, "product-type-simple")), None)
    if own is None or has_class(own, "purchasable"):
        return None
    state = next((state for name, state in _STOCK_CLASSES.items() if has_class(own, name)), None)
    return Offer(selected=Variant(availability=state), is_priceless=True, source="visible")


def _post_id(page: Page) -> str | None:
    body = page.root.find("body")
    found = _POST_ID.search(body.get("class", "")) if body is not None else None
    return found[1] if found else None


def _own_form(page: Page, view: View) -> Element | None:
    """Swatch plugins give each recommended product a form too."""
    holders = page.root.iterfind(f".//*[@{_VARIATIONS}]")
    forms = [form for form in holders if form.tag == "form" or has_class(form, "variations_form")]
    post = _post_id(page)
    if post and any(form.get("data-product_id") for form in forms):
        return next((form for form in forms if form.get("data-product_id") == post), None)
    own = (
        form for form in forms if not view.is_foreign(form) and not leads_away(page.url, form.get("action"))
    )
    return next(own, None)


def _variable(page: Page, view: View, form: Element) -> Offer | None:
    attributes = _attributes(form)
    variations = rows(parse_json(form.get(_VARIATIONS)))
    names = {key_of(name) for variation in variations for name in table(variation.get("attributes"))}
    parameters = asked_for(page)
    asked = {key: value for key, value in parameters.items() if key in names or key in attributes}
    defaults = {key: attribute.selected for key, attribute in attributes.items() if attribute.selected}
    if not variations:
        is_chosen = bool(asked) or (bool(defaults) and defaults.keys() == attributes.keys())
        return _not_embedded(page, view, form, is_asked=bool(asked)) if is_chosen else None
    shown = [_article(page, variation, attributes) for variation in variations]
    articles = _with_tax(page, view, shown, variations)
    named = next((article for article in articles if article.id == parameters.get("variation_id")), None)
    offer = offer_of(named, "url", articles) if named and not asked else select(articles, asked, defaults)
    return replace(offer, locator=Locator(blob=_VARIATIONS, path="[].display_price"))


def _attributes(form: Element) -> dict[str, _Attribute]:
    """The form's drop-downs by name. Plugins that draw swatches keep them, hidden."""
    labels = {label.get("for"): text_of(label) for label in form.iter("label")}
    found = {}
    for control in form.iter("select"):
        name = key_of(control.get("data-attribute_name") or control.get("name") or "")
        if name.startswith("attribute_"):
            label = clean_text(labels.get(control.get("id", ""), "").partition(":")[0])
            captions = {key_of(option.get("value", "")): text_of(option) for option in control.iter("option")}
            found[name] = _Attribute(
                label or _label_of(name), captions, key_of(selected_value(control) or "")
            )
    return found


def _label_of(name: str) -> str:
    return name.removeprefix("attribute_").removeprefix("pa_").replace("-", " ").capitalize()


def _article(page: Page, variation: Data, attributes: Mapping[str, _Attribute]) -> Article:
    """An empty attribute means "any"."""
    given = {name: str(value) for name, value in table(variation.get("attributes")).items() if value}
    options = {}
    for name, value in given.items():
        attribute = attributes.get(key_of(name)) or _Attribute(_label_of(key_of(name)), {}, None)
        options[attribute.label] = attribute.captions.get(key_of(value)) or value
    price = money(variation.get("display_price"))
    if not price and variation.get("is_purchasable") is False:
        price = None
    notice = str(variation.get("availability_html") or "")
    variant = Variant(
        sku=parse_code(variation.get("sku")),
        gtin=parse_gtin(variation.get("global_unique_id") or variation.get("gtin") or variation.get("ean")),
        options=options,
        price=price,
        regular_price=former_price(price, money(variation.get("display_regular_price"))),
        availability=_availability(variation, notice),
        url=page.url and urljoin(page.url, f"?{_kept_query(page.url)}{urlencode(given)}"),
    )
    image = table(variation.get("image"))
    picture = clean_text(image.get("full_src") or image.get("url") or image.get("src"))
    return Article(
        variant,
        id=key_of(variation.get("variation_id")),
        keys={key_of(name): key_of(value) for name, value in given.items()},
        stock_count=stock_count_in(without_markup(notice) or "", variation.get("max_qty")),
        image=picture and page.absolute(picture),
    )


def _kept_query(url: str) -> str:
    """With plain permalinks the query names the product."""
    pairs = urlsplit(url).query.split("&")
    return "".join(f"{pair}&" for pair in pairs if pair.partition("=")[0] in ("product", "post_type", "p"))


def _availability(variation: Data, notice: str) -> Availability | None:
    if "is_in_stock" not in variation:
        return None
    if not variation["is_in_stock"] or variation.get("is_purchasable") is False:
        return "out_of_stock"
    return "backorder" if "available-on-backorder" in notice else "in_stock"


def stock_count_in(notice: str, most: object) -> int | None:
    """The count in the stock notice. In any language, it is the number there that is also the most to order."""
    if isinstance(most, int) and most > 1 and str(most) in re.findall("[0-9]+", notice):
        return most
    return parse_stock_count(notice)


def _with_tax(page: Page, view: View, shown: list[Article], variations: list[Data]) -> Sequence[Article]:
    """Variations of one price have no price of their own rendered, so the product's suffix speaks for them."""
    box = _price_box(view) if SUFFIX.encode() in page.source else None
    common = None if box is None else _suffix(box)
    own = [suffix_in(variation.get("price_html")) for variation in variations]
    suffixes = [common if suffix is None else suffix for suffix in own]
    articles = of_one_kind(shown, list(map(with_tax, shown, suffixes)))
    if all(article.tax_included is None for article in articles) and _is_below_the_markup(view, shown):
        return [replace(article, tax_included=False) for article in articles]
    return articles


def _is_below_the_markup(view: View, articles: list[Article]) -> bool:
    """Whether the prices are shown before tax: the markup has the lowest as it was entered, with tax."""
    lowest = min(filter(None, (article.variant.price for article in articles)), default=None)
    prices = {article.variant.price for article in articles}
    stated = (claim for claim in view.markup.claims if claim.field == "price" and claim.source == "json-ld")
    return lowest is not None and any(
        claim.value not in prices and may_add_tax(lowest, claim.value) for claim in stated
    )


def _not_embedded(page: Page, view: View, form: Element, *, is_asked: bool) -> Offer:
    """Past 30 variations the page asks for the chosen one by script, and draws it in the form."""
    offer = Offer(selection="url" if is_asked else "default", source="visible")
    drawn = [box for box in classed(form, "woocommerce-variation-price") if classed(box, _AMOUNT)]
    box = drawn[0] if drawn else _price_box(view)
    shown = None if box is None else _shown(page, box)
    is_range = not drawn and any(claim.up_to for claim in view.markup.claims)
    if box is None or shown is None or is_range or pattern("price_from").search(text_of(box)):
        return replace(offer, unknown_price=_NOT_EMBEDDED)
    notices = classed(form, "woocommerce-variation-availability")
    if not notices:
        reason = "the selected variant's stock and SKU are not in the page, as the product has too many. Try --render"
        return replace(offer, selected=shown.variant, unknown_price=reason if is_asked else None)
    stock = {"is_in_stock": not classed(notices[0], "out-of-stock")}
    notice = "available-on-backorder" if classed(notices[0], "available-on-backorder") else ""
    article = with_tax(shown, _suffix(box))
    variant = replace(article.variant, availability=_availability(stock, notice))
    return replace(offer, selected=variant, tax_included=article.tax_included)


def _grouped(page: Page, view: View) -> Offer | None:
    """The cheapest member's price. Members are products with their own pages, and so no variants."""
    members = []
    for cell in classed(page.root, "woocommerce-grouped-product-list-item__price"):
        form = next(cell.iterancestors("form"), cell)  # a row links to its member, as another's tile does
        if not view.is_foreign(form) and (shown := _shown(page, cell)):
            row = next(cell.iterancestors("tr"), cell)
            state = next((state for name, state in _STOCK_CLASSES.items() if has_class(row, name)), None)
            state = "out_of_stock" if classed(row, "out-of-stock") else state
            shown = replace(shown, variant=replace(shown.variant, availability=state))
            members.append(with_tax(shown, _suffix(cell)))
    return replace(offer_of(cheapest(members), "cheapest"), source="visible") if members else None


def _price_box(view: View) -> Element | None:
    """What holds the first amount after the title, with its former price and its suffix."""
    found = (
        [] if view.title is None else view.title.xpath(f"following::span[contains(@class, '{_AMOUNT}')][1]")
    )
    assert isinstance(found, list)
    amount = next((node for node in found if isinstance(node, Element)), None)
    if amount is None or view.is_foreign(amount):
        return None
    return next((box for box in amount.iterancestors() if box.tag not in ("del", "ins")), None)


def _shown(page: Page, box: Element) -> Article | None:
    """The one price in a box, with the one that is crossed out. None for a range."""
    current: set[Decimal] = set()
    struck: set[Decimal] = set()
    for node in classed(box, _AMOUNT):
        around = [parent for parent in node.iterancestors() if box in parent.iterancestors()]
        if not any(has_class(parent, SUFFIX) for parent in around):
            is_struck = any(parent.tag == "del" for parent in around)
            (struck if is_struck else current).update(amounts_in(node, page.lang))
    if len(current) != 1:
        return None
    price = current.pop()
    return Article(Variant(price=price, regular_price=former_price(price, max(struck, default=None))))


def _suffix(box: Element) -> Element | None:
    return next(iter(classed(box, SUFFIX)), None)
