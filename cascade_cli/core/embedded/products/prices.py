"""The selling price and the regular price among an object's amounts, told by the words of their keys.

Only keys made wholly of known words count, so `shippingPrice` and `pricePerUnit` are never read.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from importlib.resources import files

from cascade_cli.core.claims import Doubt
from cascade_cli.core.embedded.products.cursors import Cursor, term
from cascade_cli.core.embedded.products.dates import is_current
from cascade_cli.core.embedded.products.fields import types_of
from cascade_cli.core.values import machine_price

_WORDS_BY_ROLE = tomllib.loads((files(__package__) / "price_keys.toml").read_text(encoding="utf-8"))
_ROLES = {word: role for role, words in _WORDS_BY_ROLE.items() for word in words}
_IN_ENGLISH = ("rice", "ricing", "RICE")
_IN_SOURCE = (*_IN_ENGLISH, "preis", "prix", "precio", "prezzo", "preco", "prijs", "pris", "cena")
_PRICES_IN_THEMSELVES = frozenset({"msrp", "rrp", "mrp", "uvp"})
_KEY_WORD = re.compile(r"[vV]2|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_RUN_TOGETHER = re.compile(r"(?<=[a-z])(?=price|specification)")
_PHRASES = re.compile(r"(discount price)|(?:without|before) (?:reduction|discount)")
_NESTING = 4
_MOST_AMOUNTS = 400
_KINDS = ("pricetype", "type", "kind")
_CONDITIONS = ("validformembertier", "billingduration", "billingincrement", "membershippointsearned")
_CHARGES = frozenset({"deliverychargespecification", "paymentchargespecification"})
_DIGITS = ("fractiondigits", "currencyminorunit", "minorunit", "minorunits", "precision", "exponent")
_PIECES = (None, "C62", "EA", "H87", "NAR", "PCE")
_SALE_STARTS = ("specialfromdate", "salestartdate", "salestart", "dateonsalefrom", "promotionstartdate")
_SALE_ENDS = ("specialtodate", "saleenddate", "saleend", "dateonsaleto", "promotionenddate")
_DIVISORS = ("divisor", "divider")


@dataclass(frozen=True, slots=True)
class Money:
    """One amount as stored. `scale` is what the data itself says to divide it by."""

    cursor: Cursor
    stored: Decimal
    roles: frozenset[str]
    scale: int | None

    @property
    def amount(self) -> Decimal:
        return self.stored / self.scale if self.scale else self.stored

    @property
    def is_whole(self) -> bool:
        """Written with digits alone, so it may be in minor units."""
        return isinstance(self.cursor.value, int) or str(self.cursor.value).isdecimal()


@dataclass(frozen=True, slots=True)
class Pricing:
    """What one object asks, and every amount that it holds."""

    price: Money
    regular: Money | None
    amounts: tuple[Money, ...]

    @property
    def top(self) -> Money | None:
        """The high end, if the price is the low end of a range."""
        highs = (each for each in self.amounts if "high" in each.roles and not _same_amount(each, self.price))
        return next(highs, None) if "low" in self.price.roles else None

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        price = self.price
        if self.top:
            return (Doubt.RANGE_LOW,)
        others = [each for each in self.amounts if not _same_amount(each, price)]
        if any(_rank(each) == _rank(price) and "high" not in each.roles for each in others):
            return (Doubt.SEVERAL,)
        may_be_the_saving = term(str(price.cursor.key)) == "discountprice"
        is_small = self.regular is not None and 2 * price.amount < self.regular.amount
        return (Doubt.SEVERAL,) if may_be_the_saving and is_small else ()


def pricing_of(holder: Cursor) -> Pricing | None:
    """None if the object has no price. Zero is how templates write that."""
    amounts = tuple(_amounts(holder, frozenset(), _NESTING, iter(range(_MOST_AMOUNTS))))
    asked = sorted((each for each in amounts if "high" not in each.roles), key=_rank)
    if not asked or all("former" in money.roles for money in asked) or _is_reduced_to_zero(holder, asked):
        return None
    if holder.get("hideprice", "pricehidden") is True or holder.get("showprice", "showprices") is False:
        return None
    if _is_off_sale(holder):  # the last or the next sale's price may be in the data
        plain_ones = [each for each in asked if not each.roles & {"sale", "regular"}]
        asked, amounts = (plain_ones, tuple(plain_ones)) if plain_ones else (asked, amounts)
    price = asked[0]
    alike = [each for each in asked if _comparable(each, price)]
    plain = next((each for each in alike if not each.roles & {"sale", "regular"}), None)
    if plain and "sale" in price.roles and plain.amount < price.amount:
        price = plain
    former = [each for each in alike if "regular" in each.roles] + ([plain] if plain else [])
    return Pricing(price, next((each for each in former if each.amount > price.amount), None), amounts)


def _is_off_sale(holder: Cursor) -> bool:
    is_in_time = is_current(holder.get(*_SALE_STARTS), holder.get(*_SALE_ENDS))
    return holder.get("onsale", "isonsale") is False or not is_in_time


def _is_reduced_to_zero(holder: Cursor, asked: list[Money]) -> bool:
    """With a price of 0, a list price is all that is left to read, and it is not what the product costs."""
    return machine_price(holder.get("price")) == 0 and all("regular" in money.roles for money in asked)


def speaks_of_prices(source: str, lang: str = "") -> bool:
    """Whether text is worth decoding for a price."""
    return any(word in source for word in (_IN_ENGLISH if lang.startswith("en") else _IN_SOURCE))


def names_a_price(key: str) -> bool:
    return "money" in (_roles_of(key) or ())


def names_a_former_price(key: str) -> bool:
    """Return whether a key has a word for the price before a sale, whatever its other words."""
    return any(_ROLES.get(word) in ("regular", "former") for word in _words_of(key))


def is_conditional(price: Cursor) -> bool:
    """Whether an offer or a price is only for members, bulk buyers or those who pay by the month."""
    least = price.field("eligiblequantity") or price
    terms = f"{price.get('businessfunction')} {price.get('pricecomponenttype')}".lower()
    return (
        bool(price.field(*_CONDITIONS))
        or _is_for_traders(price)
        or (machine_price(least.get("minvalue", "minquantity")) or 1) > 1
        or any(word in terms for word in ("lease", "installment", "subscription", "downpayment", "fee"))
    )


def _is_for_traders(price: Cursor) -> bool:
    buyers = str(price.get("eligiblecustomertype")).lower()
    return any(word in buyers for word in ("business", "reseller", "institution")) and "enduser" not in buyers


def tax_included(money: Money) -> Cursor | None:
    """The flag that says so of an amount: its own, or that of a specification beside it with the same amount."""
    holder = money.cursor.parent
    specified = holder.field("pricespecification") if holder else None
    twins = (
        (entry for entry in specified.entries() if machine_price(entry.get("price")) == money.stored)
        if specified
        else ()
    )
    flags = (entry.field("valueaddedtaxincluded") for entry in (holder, *twins) if entry)
    return next((flag for flag in flags if flag and str(flag.value).lower() in ("true", "false")), None)


def _rank(money: Money) -> tuple[bool, ...]:
    roles = money.roles
    return ("regular" in roles, "untaxed" in roles, "low" in roles, "sale" not in roles, "taxed" not in roles)


def _comparable(a: Money, b: Money) -> bool:
    """On the same footing as to tax, range and units."""
    same_units = a.scale or b.scale or a.is_whole == b.is_whole or a.amount < b.amount * 20 < a.amount * 400
    return bool(same_units) and not (a.roles ^ b.roles) & {"untaxed", "low"}


def _same_amount(a: Money, b: Money) -> bool:
    return a.amount in (b.amount, b.amount * 100, b.amount / 100)


def _amounts(holder: Cursor, roles: frozenset[str], levels: int, allowance: Iterator[int]) -> Iterator[Money]:
    """All levels draw on one `allowance`, since references can repeat a list at each of them."""
    for key, value in holder.value.items():
        added = _roles_of(key)
        if added is None and roles:
            added = _roles_in_context(holder, key)
        if not value or added is None or "money" not in (found := roles | added):
            continue
        field = holder.child(key)
        entries = map(field.child, range(len(value))) if isinstance(value, list) else [field]
        for cursor, _ in zip(entries, allowance, strict=False):
            if isinstance(cursor.value, dict):
                kind = _kind_of(cursor)
                if levels and kind is not None:
                    yield from _amounts(cursor, found | kind, levels - 1, allowance)
            elif (stored := machine_price(cursor.value)) and not _is_only_the_cents(holder, key):
                yield Money(cursor, stored, found, _declared_scale(cursor, found))


@lru_cache(maxsize=4096)
def _roles_of(key: str) -> frozenset[str] | None:
    """None if the key has a word that is not known to name a product's price."""
    words = _words_of(key)
    if not words or words == ["units"] or not all(word in _ROLES for word in words):
        return None
    roles = {_ROLES[word] for word in words}
    if "former" in roles:
        roles.add("regular")
    if "tax" in roles and roles.isdisjoint(("taxed", "untaxed")):
        return None  # the tax itself
    return frozenset(roles if _PRICES_IN_THEMSELVES.isdisjoint(words) else roles | {"money"})


def _words_of(key: str) -> list[str]:
    spelled = _RUN_TOGETHER.sub(" ", key.rpartition("/")[2].rpartition(":")[2])
    phrase = " ".join(_KEY_WORD.findall(spelled)).lower()
    return _PHRASES.sub(lambda found: "sale price" if found[1] else "regular", phrase).split()


def _is_only_the_cents(price: Cursor, key: str) -> bool:
    return key in ("decimal", "cents") and price.field("integer", "whole") is not None


def _roles_in_context(price: Cursor, key: str) -> frozenset[str] | None:
    """Within a price: a list that PHP wrote as an object, and a `unitPrice` that is the price of one."""
    is_entry = len(key) == 1 and key.isdecimal() and term(str(price.key)) == "pricespecification"
    is_for_one = term(key) == "unitprice" and price.get("totalprice") == price.value[key]
    return frozenset() if is_entry or is_for_one else None


def _kind_of(price: Cursor) -> frozenset[str] | None:
    """The roles that a price's own fields give it; None if it is conditional, a charge, or for a litre."""
    per = price.field("referencequantity")
    if (
        is_conditional(price)
        or types_of(price) & _CHARGES
        or not is_current(price.get("validfrom"), price.get("validthrough") if _has_siblings(price) else None)
    ):
        return None
    # With a `valueReference`, the quantity is what the pack holds and the price is the pack's.
    is_one = per and machine_price(per.get("value")) == 1 and per.get("unitcode", "unittext") in _PIECES
    if per and not is_one and not per.field("valuereference"):
        return None
    tax = {"true": {"taxed"}, "false": {"untaxed"}}.get(str(price.get("valueaddedtaxincluded")).lower(), ())
    kind = price.get(*_KINDS) if isinstance(price.key, int) else price.get("pricetype")
    roles = _roles_of(kind) if isinstance(kind, str) else frozenset()
    return None if roles is None else roles.union(tax)


def _has_siblings(price: Cursor) -> bool:
    """A lone price that has run out has not been replaced. Shops just forget the date."""
    return isinstance(price.key, int) and price.parent is not None and len(price.parent.value) > 1


def _declared_scale(cursor: Cursor, roles: frozenset[str]) -> int | None:
    if not str(cursor.value).isdecimal() or cursor.parent is None:
        return None
    divisor, digits = cursor.parent.get(*_DIVISORS), cursor.parent.field(*_DIGITS)
    if divisor in (1, 10, 100, 1000):
        return int(divisor)
    # A bare `precision` is as often the number of decimals to show.
    if digits and digits.value in (0, 1, 2, 3, 4) and ("minor" in roles or "minor" in term(str(digits.key))):
        return int(10**digits.value)
    return None
