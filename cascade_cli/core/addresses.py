"""What a URL says: whether it is this page, what kind of page it is, and its product's id and variant."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from unicodedata import combining, normalize
from urllib.parse import parse_qsl, unquote, urlsplit

from cascade_cli.core.markets import is_market, without_market
from cascade_cli.core.urls import host_of, is_same_site

Kind = Literal["product", "listing", "other", "unknown"]

TRACKING_KEY = re.compile(
    r"utm_\w+|ref_?|srsltid|[gd]clid|[gw]braid|fbclid|msclkid|mc_[ce]id|_(?:pos|sid|ss|fid|psq)"
    r"|(?:php|j)sess(?:ion)?id|oscsid",
    re.IGNORECASE,
)
_VARIANT_KEY = re.compile(r"varia|sku|size|colou?r|option|attribute", re.IGNORECASE)
_PRODUCT_KEY = re.compile(
    r"(?:products?|prod|item|article|goods|listing|ad|p)_?id|id_?product|product|sku|id"
)
_EXTENSION = re.compile(r"\.(?:[sp]?html?|php|aspx?|jsp|js|json)$", re.IGNORECASE)
_FILLERS = frozenset({"", ".", "..", "index", "default"})
_WORD = re.compile(r"[^\W_]+")

_LOCALE = r"/(?!(?:tv|pc|cd|lp|dj|rc|vr|av|hp|lg|dp|ip|pd|hi-fi)\b)[a-z]{2}(?:[-_][a-z]{2})?"
_LOCALES = rf"(?:{_LOCALE}){{0,2}}"
_END = r"(?:\.(?:s?html?|php|aspx?|jsp))?/?$"
_HOME = re.compile(rf"{_LOCALES}(?:/(?:index|default|home))?{_END}")
_AT_HOME = re.compile(r"route=common/home$|main_page=index$|lang(?:uage)?=")
_LANGUAGE = re.compile(
    rf"^[^/]*//[^/]*({_LOCALE}(?:{_LOCALE})?)(?=[/?]|$)|[?&]lang(?:uage)?=([a-z]{{2}}(?:[-_][a-z]{{2}})?)\b"
)
_PRODUCT_FOLDER = (
    r"/(?:products?|produ[ck]te?|produkty|produits?|productos?|producten|produtos?|prodott[oi]|tuote|tovar|urun"
    r"|product-page|p|pd|pdp|dp|ip|itm|items?|goods)/"
)
_LISTING_FOLDER = (
    r"/(?:collections?|(?:product[-_])?(?:categor(?:y|ies|ias?|ie)|tags?)|(?:produkt-)?kategori(?:en?|a)?"
    r"|brands?|marken?|marques?|manufacturers?|departments?)"
)
_PRODUCT_PARAMETER = r"(?:products?_?id|id_product|product|pid|sku|item_?id)="
# Signs, which the judge weighs with others.
_PRODUCT = re.compile(
    rf"(?:{_PRODUCT_FOLDER}|/(?:artikel|listing|lot)/)[^/]|[-_/]p-?\d{{4,}}|[?&](?:{_PRODUCT_PARAMETER}|variant=)"
)
_LISTING = re.compile(rf"(?:{_LISTING_FOLDER}|/c|/search|/genre)(?:/|$)")
_SEARCH = re.compile(r"/(?:search|suche|recherche|catalogsearch)\b|[?&](?:s|q|query|search|keywords?)=")
_EDITORIAL = re.compile(
    r"/(?:blogs?|news|articles?|reviews?|guides?|resources|stories|magazine|wiki|forums?|help|support|pricing"
    r"|plans|recipes?|cart|basket|checkout|docs?|documentation|manual|reference|tutorials?)(?:/|$)"
    r"|[/-](?:review|vs)(?:[/.-]|$)|/best-|/how-to-"
)

# Spellings so plain that a search goes by them alone.
_PLAINLY_PRODUCT = re.compile(rf"{_PRODUCT_FOLDER}[^/]+(?:/[^/]*\d[^/]*)?/?$|[-_/]p-?\d{{4,}}(?:\.html?|/)?$")
_NAMES_PRODUCT = re.compile(rf"(?:^|&){_PRODUCT_PARAMETER}[^&]", re.IGNORECASE)
_PLAINLY_LISTING = re.compile(
    rf"{_LISTING_FOLDER}(?:/[^/]+)?/?$|/(?:c|cat)/[^/]+/?$|/page[-/_]?\d+{_END}"
    rf"|^{_LOCALES}/(?:shop|store|products|catalog(?:ue)?|all|sale|new){_END}"
)
_WHOLE_LIST = re.compile(rf"{_LOCALES}/(?:shop|catalog(?:ue)?|(?:all-)?products|(?:collections/)?all){_END}")
_PLAINLY_OTHER = re.compile(
    rf"^{_LOCALES}/(?:blogs?|news|posts?|pages|policies|help|support|authors?|forums?|press|careers|account"
    r"|my-account|customer|checkout|cart|basket|wishlist|information|cdn-cgi|wp-admin)/"
    r"|/(?:blog|news|about(?:-?us)?|contact(?:-?us)?|faqs?|help|terms(?:-(?:and-conditions|of-\w+))?|search"
    r"|privacy(?:-policy)?|cookie-policy|legal|imprint|impressum|kontakt|agb|datenschutz|shipping|delivery"
    r"|returns|careers|jobs|sitemap|cart|basket|checkout|(?:my-)?account|register|wishlist|compare|newsletter"
    rf"|(?:log|sign)[-_]?(?:in|out|off|up)|feed){_END}"
)
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|pdf|zip|gz|xml|txt|css|js|json|mp[34]|atom|rss)$")
# Following one of these would change something.
_ACTION = re.compile(
    r"[/?&=]add[-_]?(?:to[-_]?)?(?:cart|basket|bag|wish|compar)|(?:cart|basket|wishlist|compare)[/.]add"
    r"|[?&](?:action|add|remove|delete)=(?!view|show|detail|list)|\blog[-_]?(?:out|off)\b"
)
_ROUTE = re.compile(r"(?:^|&)route=(\w+)(?:/|%2f)(\w+)")
"""Shops that serve every page from one script spell its path in the query."""
_SERVICE = re.compile(r"(?:^|&)controller=(?:module-|404|cart|order|authentication|my-account|contact)")
_COMBINATION = re.compile(r"(/\d+)-\d+(-[^/?#]*\.html(?:\?[^#]*)?)#/.*|&id_product_attribute=\d+")
_IDENTITY = re.compile(
    r"(?:p?id|id_\w+|sku|p|(?:products?|item|article)(?:_?id)?|code|ean|model|slug)=", re.I
)
_WAY_THERE = re.compile(
    r"(?:c?path|cat\w*|manufacturers?_id|search|keywords?|tag|filter\w*|sort|order|limit|page)=",
    re.IGNORECASE,
)
_NAMED = re.compile(r"(?!.*\.(?:php|as[ph]x?|jsp|cgi|cfm)$).*(?:-[^/]*-[^/]*/?$|\d{3})")
_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/[^/])")
_SESSION = re.compile(r";jsessionid=.*")
_REFERRER = re.compile(r"/ref=.*")

_ID_AT_AN_END = re.compile(r"^[a-z]*\d\w{3,}|(?<![a-z\d])[a-z]*\d[a-z\d]{3,}$|(?<!\d)\d{4,}$")
_DATE = re.compile(r"/20\d\d/[01]?\d/")
# Best first. A short number in a slug is a size or a model's year as often as an id.
_IDS_IN_PATH = (
    re.compile(r"/(?:dp|itm|ip|app|p|products?|item|sku|id|listing)/(\d{2,}|(?=[A-Z]*\d)[A-Z\d]{6,})/"),
    re.compile(r"[/_.,-](?:[A-Za-z]{1,2}|id|[a-z]\d+[a-z])?(\d{5,})/$"),
    re.compile(r"/(\d{5,})/"),
    re.compile(r"/(?:[A-Za-z]-?|[a-z]\d+[a-z])?(\d{5,})[/_-]"),
    re.compile(r"[/_-]((?=(?:[A-Z]*\d){3})[A-Z\d]{7,})/$"),
    re.compile(r"/(?:p|products?|item)/((?=\w*\d)(?=\w*[A-Z])[^\W_]{5,14})/"),
    re.compile(r"/(\d{3,})-[^/]+/$"),
    re.compile(r"[_-](\d{7,})[_.-]"),
)


@dataclass(frozen=True, slots=True)
class Address:
    """The parts of a URL, a relative link or a bare slug that tell pages apart, in lower case."""

    path: str = ""
    segments: tuple[str, ...] = ()
    query: tuple[tuple[str, str], ...] = ()
    """With the pairs of the fragment, and without tracking parameters."""
    host: str | None = None

    @property
    def handle(self) -> str:
        """The last telling segment: `/enamel-pan/p` has `enamel-pan`."""
        return next((part for part in reversed(self.segments) if len(part) > 2 or part.isdecimal()), "")

    @property
    def ids(self) -> list[str]:
        """Whatever may be an id."""
        ids = [value for key, value in self.query if len(value) > 3 or key.endswith(("id", "sku"))]
        for part in self.segments:
            if any(map(str.isdecimal, part)):
                ids += [part, *_ID_AT_AN_END.findall(part)]
        return ids

    @property
    def variant(self) -> dict[str, str]:
        """The parameters that choose a variant."""
        return {key: value for key, value in self.query if _VARIANT_KEY.search(key)}

    @property
    def is_home(self) -> bool:
        asked = (pair for pair in map("=".join, self.query) if not (_AT_HOME.match(pair) or is_market(pair)))
        return not any(asked) and bool(_HOME.fullmatch(self.path))

    @property
    def is_product(self) -> bool:
        return bool(_PRODUCT.search(self._spelling))

    @property
    def is_listing(self) -> bool:
        return bool(_LISTING.search(self._spelling)) and not self.is_product

    @property
    def is_search(self) -> bool:
        return bool(_SEARCH.search(self._spelling))

    @property
    def is_editorial(self) -> bool:
        return bool(_EDITORIAL.search(self._spelling)) and not self.is_product

    @property
    def kinds(self) -> tuple[bool, ...]:
        """All that it says of its page's kind."""
        return self.is_home, self.is_product, self.is_listing, self.is_search, self.is_editorial

    @property
    def _spelling(self) -> str:
        return f"{self.path}?{'&'.join(map('='.join, self.query))}".rstrip("?")

    def contradicts(self, other: "Address", *, variants: bool = False) -> bool:
        """Whether the two give one parameter different values. Those that choose a variant count on request."""
        given = dict(other.query)
        differing = (key for key, value in self.query if given.get(key, value) != value)
        return any(variants or not _VARIANT_KEY.search(key) for key in differing)


@lru_cache(maxsize=2048)
def address_of(link: str | None) -> Address:
    try:
        parts = urlsplit((link or "").strip().lower().replace("&amp;", "&"))
    except ValueError:
        return Address()
    segments = _EXTENSION.sub("", unquote(parts.path)).split("/")
    pairs = [pair for text in (parts.query, parts.fragment) if text for pair in parse_qsl(text)]
    return Address(
        parts.path or ("/" if parts.netloc else ""),
        tuple(part for part in segments if part not in _FILLERS),
        tuple(pair for pair in pairs if not TRACKING_KEY.fullmatch(pair[0])),
        host_of(parts.geturl()) if parts.netloc else None,
    )


@lru_cache(maxsize=4096)
def kind_of(url: str) -> Kind:
    """What its spelling makes plain.

    >>> kind_of("https://shop.example/index.php?route=product/category&path=20")
    'listing'
    """
    _, path, query = _parts(url.lower())
    if _FILE.search(path) or _ACTION.search(f"{path}?{query}") or _SERVICE.search(query):
        return "other"
    if _NAMES_PRODUCT.search(query):
        return "product"
    if (route := _ROUTE.search(query)) and route[2] != "product":
        return "listing" if route[1] == "product" and not _PLAINLY_OTHER.match(f"/{route[2]}") else "other"
    is_listing = _PLAINLY_LISTING.search(path)
    if _PLAINLY_PRODUCT.search(path) and not is_listing and not _PLAINLY_OTHER.match(path):
        return "product"
    if _PLAINLY_OTHER.search(path) or (_HOME.fullmatch(path) and address_of(url).is_home):
        return "other"
    return "listing" if is_listing else "unknown"


def lists_whole_shop(url: str) -> bool:
    """Return whether the address is what shops call their list of all products."""
    _, path, query = _parts(without_market(url).lower())
    return bool(_WHOLE_LIST.fullmatch(path)) and not query


def shape_of(url: str) -> str:
    """What the URLs of one kind of page share: `/shop/*/#.html`. A folder below the first may be a name."""
    _, path, query = _parts(url)
    *folders, last = path.strip("/").removesuffix("/index.html").split("/")
    stem, _, extension = last.partition(".")
    name = "#" if re.search(r"^\d|\d$|\d{4}", stem) else "*"
    keys = sorted(pair.partition("=")[0] for pair in query.split("&"))
    folders = [re.sub(r".*\d.*", "#", folder) if at == 0 else "*" for at, folder in enumerate(folders)]
    return f"{'/'.join(['', *folders, name])}.{extension[-4:]}?{'&'.join(keys)}"


def language_of(url: str) -> str:
    """The language or market that an address names; empty if it names none.

    >>> language_of("https://shop.example/en-GB/pans")
    'en-gb'
    """
    found = _LANGUAGE.search(url.lower())
    return (found[1] or found[2]).strip("/") if found else ""


def shop_root(url: str) -> str:
    """Return the folder in which the shop of this address stands: its market's, if it names one.

    >>> shop_root("https://shop.example/en-de"), shop_root("https://shop.example/pans/?page=2")
    ('https://shop.example/en-de/', 'https://shop.example/')
    """
    found = _LANGUAGE.search(url.lower())
    site = "/".join(url.partition("?")[0].partition("#")[0].split("/", 3)[:3])
    return f"{url[: found.end(1)] if found and found[1] else site}/"


def without_combination(url: str) -> str:
    """Return the product's own address for PrestaShop's link to one of its combinations.

    Only the fragment tells a combination's id from a name that starts with a number.

    >>> without_combination("https://shop.example/men/22-50-jumper.html#/1-size-s")
    'https://shop.example/men/22-jumper.html'
    """
    return _COMBINATION.sub(r"\1\2", url) if "#/" in url or "id_product_attribute" in url else url


def without_tracking(url: str) -> str:
    address, _, query = url.partition("#")[0].partition("?")
    kept = "&".join(
        pair for pair in query.split("&") if pair and not TRACKING_KEY.fullmatch(pair.partition("=")[0])
    )
    address = _SESSION.sub("", address)
    return f"{address}?{kept}" if kept else address


@lru_cache(maxsize=4096)
def product_address(url: str) -> str:
    """A tile's link without what says where it was clicked. A query stays if it may name the product.

    >>> product_address("https://shop.example/index.php?route=product/product&product_id=4&path=20")
    'https://shop.example/index.php?route=product/product&product_id=4'
    """
    address, _, query = without_tracking(url).partition("?")
    address, pairs = _IN_COLLECTION.sub("", address), query.split("&")
    if any(map(_IDENTITY.match, pairs)):
        pairs = [pair for pair in pairs if not (_WAY_THERE.match(pair) and _NAMES_PRODUCT.search(query))]
        return f"{address}?{'&'.join(pairs)}"
    is_named = not query or kind_of(address) == "product" or _NAMED.match(_parts(address)[1])
    return address if is_named else f"{address}?{query}"


@lru_cache(maxsize=4096)
def product_key(url: str) -> str:
    """What the spellings of one product's address share.

    >>> product_key("http://www.shop.example/index.php?language=en&product_id=4&route=product/product")
    'shop.example/index.php?product_id=4'
    """
    site, path, query = _parts(url)
    pairs = sorted(without_tracking(f"?{query}").lstrip("?").split("&")) if query else []
    if _NAMES_PRODUCT.search(query):
        pairs = [
            pair for pair in pairs if _IDENTITY.match(pair) or _VARIANT_KEY.search(pair.partition("=")[0])
        ]
    path = _IN_COLLECTION.sub("", path).rstrip("/")
    return unquote(
        f"{site.lower().removeprefix('www.')}{path}?{'&'.join(pairs)}", errors="backslashreplace"
    ).rstrip("?")


def tile_key(link: str) -> str:
    """What the links of one product's tiles share, wherever each was clicked."""
    return product_key(product_address(link))


def _parts(url: str) -> tuple[str, str, str]:
    """The host, the path and the query of an absolute URL, less a referrer in its path."""
    address, _, query = url.partition("#")[0].partition("?")
    site, slash, path = address.partition("//")[2].partition("/")
    return site.rpartition("@")[2], _REFERRER.sub("", slash + path), query


def leads_away(url: str | None, href: str | None) -> bool:
    """Whether a link on the page at `url` opens another page, and not this one or one of its variants.

    >>> leads_away("https://shop.example/pans/p/milk-pan?utm_source=mail", "/p/milk-pan?size=2")
    False
    >>> leads_away("https://shop.example/index.php?product_id=4", "index.php?product_id=5")
    True
    """
    if not href or href.lstrip().startswith(("#", "javascript:")):
        return False
    own, link = address_of(url), address_of(href)
    if not link.path:
        return link.contradicts(own)
    if (
        own.host
        and link.host
        and not (is_same_site(own.host, link.host) or is_same_site(link.host, own.host))
    ):
        return True
    shared = min(len(own.segments), len(link.segments))
    if not shared:
        return own.segments != link.segments or link.contradicts(own) or bool(own.query) != bool(link.query)
    return own.segments[-shared:] != link.segments[-shared:] or link.contradicts(own)


def names_another_product(asked: str, served: str, known: str) -> bool:
    """Whether an address that took the place of the one asked for is another product's.

    `known` is what the page says of its product: its name and its codes. A new address of the same product adds
    words, drops some or keeps an id; another product's has other words in the place of some.

    >>> names_another_product("/p/steel-pan", "/p/copper-pan", "Copper pan")
    True
    >>> names_another_product("/p/steel-pan", "/kitchen/steel-pan-24-cm", "Steel pan")
    False
    """
    old, new = address_of(asked), address_of(served)
    said = _words(known)
    old_id, new_id = ((product_id(url) or "").lower() for url in (asked, served))
    if old_id and (old_id == new_id or old_id in new.ids or said.issuperset(_WORD.findall(old_id))):
        return False
    if old_id and new_id:
        return True
    old_words, new_words = (_words(address.handle) for address in (old, new))
    lost = old_words - said - _words(" ".join(new.segments))
    if not lost or new_words <= old_words:
        return False
    codes = {word for word in old_words if len(word) > 3 and not word.isalpha() and not word.isdecimal()}
    if codes & new_words and all(map(str.isalpha, lost)):  # the model's number stays, and its wording is new
        return False
    if old.handle.isdecimal() or new.handle.isdecimal():
        return old.handle.isdecimal() and new.handle.isdecimal()
    if old.segments[:-1] == new.segments[:-1] and old.is_product:
        return True
    return len(old_words) > 1 and 2 * len(lost) >= len(old_words)


def _words(text: str) -> set[str]:
    """Without accents, as a slug has them."""
    return set(
        _WORD.findall("".join(char for char in normalize("NFKD", text.lower()) if not combining(char)))
    )


def product_id(url: str) -> str | None:
    """The part of an address that is plainly a product's id, as it is spelled there.

    >>> product_id("https://shop.example/milk-pan-48210.html")
    '48210'
    """
    try:
        parts = urlsplit(url[:2000])
    except ValueError:
        return None
    for key, value in parse_qsl(parts.query):
        if _PRODUCT_KEY.fullmatch(key.lower()) and re.fullmatch(r"(?=.*\d)[^\W_][\w./+#-]+", value):
            return value
    path = _EXTENSION.sub("", unquote(parts.path).rstrip("/")).removesuffix("/index") + "/"
    if _DATE.search(path):
        return None
    return next((found[1] for shape in _IDS_IN_PATH if (found := shape.search(path))), None)


def id_of(value: object) -> str:
    """An id as a URL would have it.

    >>> id_of("gid://shop/Variant/12")
    '12'
    """
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    text = str(value).strip().lower()
    return text.rpartition("/")[2] if text.startswith("gid:") else text
