"""What an element's names are worth to a selector: the lower the cost, the likelier a name is to last."""

import re
from functools import lru_cache

MEANINGFUL = 1.5
LAYOUT = 3.5
GENERATED = 6.0
STATE = 7.0
"""A name that holds only while the product is on sale, in stock or rated so."""
CUE = -0.75
"""Added for a name that speaks of the field."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PART = re.compile(r"[^_-]+")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|jss|svelte|astro|emotion|makeStyles|ng-tns|ember|yui|ext-gen|radix)[-_\d]|^_|\d{3}"
    r"|^(?=(?:.*[A-Z]){2})(?!.*[a-z]{3})[a-zA-Z]{5,8}$"
)
_HASH = re.compile(
    r"\d[a-zA-Z].*\d|[a-zA-Z]\d+[a-zA-Z]{2}|^\d+[a-zA-Z]{3}|[a-z][A-Z]{2,}[a-z]|[^\Waeiouy\dA-Z_]{6}"
)
_NO_WORD = re.compile(
    r"(?!Id|In|Of|On|To|By|Up|My|Btn|Txt|Lbl|Pdp)[A-Z](?:[a-z]|(?<![AEIOU])[^\Waeiouy]+(?<![A-Z]))"
)
_MODULE = re.compile(r"([A-Za-z][\w-]*?[a-z]{3}(?:_+|-+))(?=[\w-]*[\dA-Z])[a-zA-Z\d][\w-]{4,7}")
_LAYOUT = re.compile(
    r"[:\[\]/!@.]|^(?:[a-z]{1,2}-)?(?:-?[mp][trblxyse]?|[wh]|z|d|g|fs|fw|lh|f|col|row|grid|flex|gap|text|font|bg"
    r"|border|rounded|items|justify|align|self|order|float|pull|space|spacing|size|color|leading|tracking|min|max"
    r"|span|small|medium|large|inline|block|relative|absolute|clearfix|clear|container|wrapper|wrap|inner|left"
    r"|right|center|bold|section|column|columns|cell|overflow|uppercase|truncate|h[1-6])(?:$|[-_\d])"
    r"(?!.*(?:price|title|name|product))|^-|^.{1,2}$"
)
_FOR_SCREEN_READERS = re.compile(r"visually-?hidden|sr-only|screen-?reader|off-?screen", re.IGNORECASE)
_STATES = """
    active selected current open visible hidden disabled loaded is has no on first last odd even
    sale special discount discounted reduced regular old new instock outofstock sold soldout available
    unavailable success danger green red zero one two three four five half
"""
_STATE_WORDS = frozenset(_STATES.split())
_KINDS_OF_PRICE = frozenset({"price", "sale", "special", "discounted", "reduced", "regular"})
_CUES = {
    "name": "name title heading",
    "price": "price preis prix precio prezzo prijs cena pris",
    "regular_price": "price old was regular compare",
    "availability": "availability stock inventory",
    "stock_count": "availability stock inventory",
    "sku": "sku code reference article",
    "gtin": "gtin ean upc isbn barcode",
    "brand": "brand vendor manufacturer",
    "rating": "rating star stars",
    "review_count": "review reviews count",
    "breadcrumb": "breadcrumb breadcrumbs crumbs",
    "spec_table": "spec specs specifications attributes details",
    "": "product pdp main buy buybox summary detail details",
}


def cues_for(key: str) -> frozenset[str]:
    """The words that mark an element as holding a field or, for no key, as the product's region."""
    return frozenset(_CUES[key].split() if key in _CUES else words_of(key.rpartition(".")[2]))


def speaks_of(key: str, name: str) -> bool:
    return _speaks(name, cues_for(key))


def _speaks(name: str, cues: frozenset[str]) -> bool:
    return any(word.startswith(cue) or word.endswith(cue) for word in words_of(name) for cue in cues)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name) if word.isalpha()]


@lru_cache(maxsize=8192)
def cost_of(name: str, cues: frozenset[str]) -> float:
    """For one class, id or test id."""
    words = words_of(name)
    speaks = _speaks(name, cues)
    if is_generated(name):
        return GENERATED + CUE * speaks
    if "price" in cues and _FOR_SCREEN_READERS.search(name):
        return MEANINGFUL
    if _LAYOUT.search(name) or not words:
        return LAYOUT + CUE * speaks
    lasting = {"current", "new"} if "price" in cues else set()
    if (_STATE_WORDS - lasting - cues).intersection(words) or re.search(r"(?:in|of)[-_]?stock", name, re.I):
        is_a_kind_of_price = "price" in cues and not _KINDS_OF_PRICE.isdisjoint(words)
        return (MEANINGFUL + 1.25 if is_a_kind_of_price else STATE) + CUE * speaks
    numbered = any(map(str.isdigit, name))
    return MEANINGFUL + CUE * speaks + numbered + 0.5 * ("--" in name) + len(name) / 200


def is_generated(name: str) -> bool:
    """Whether a build tool or a database row made the name, so that the next page may have another."""
    if _GENERATED.search(name) or any(map(_HASH.search, _PART.findall(name))):
        return True
    words = [word for word in _WORD.findall(name) if word.isalpha()]
    junk = sum(len(word) for word in words if _NO_WORD.fullmatch(word))
    capitals = sum(len(word) for word in words if word.isupper())
    return bool(junk) and 3 * (junk + capitals) >= sum(map(len, words))


def lasting_prefix(name: str) -> str | None:
    """The part of a CSS module's class that its author wrote: `Price_now__` of `Price_now__x7Fq2`."""
    found = _MODULE.fullmatch(name)
    return found[1] if found and is_generated(name) and not is_generated(found[1]) else None


def own_part(name: str) -> str | None:
    """What a name calls the element itself, where BEM, a CSS module or ASP.NET puts its block's name first.

    >>> [own_part(name) for name in ("hero__city--big", "Hero_city__x7Fq2", "ctl00_Body_lblCity", "big_city")]
    ['city', 'city', 'lblCity', None]
    """
    if "__" not in name and not re.match(r"ctl\d", name):
        return None
    return (lasting_prefix(name) or name).partition("--")[0].rstrip("_").rpartition("_")[2]
