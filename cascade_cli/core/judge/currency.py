"""The currency of the price that won."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.page import Page
from cascade_cli.core.values import currency_code, currency_of
from cascade_cli.core.view import PriceTag, view_of

_NAMED = re.compile(
    rb"""urrency(?:(?<=Shopify\.currency) ?= ?\{"active": ?"(?P<active>[A-Z]{3})["]"""
    rb"""|(?:_?[cC]ode|_?[iI]so)?\\?["']?\s?[:=]\s?\\?["'](?P<code>[A-Z]{3})\\?["'])"""
)
_STATED = re.compile(r"rices (?:are )?(?:shown |listed |displayed |quoted )?in ([A-Z]{3})\b")
_STOREFRONT = re.compile(r"/[a-z]{2}[-_]([a-z]{2})/|/(?:en/)?([a-z]{2})/")


def choose_currency(evidence: Evidence, price: Claim, tags: Sequence[PriceTag]) -> Choice | None:
    """A sign that can mean one thing wins; `$`, `kr` and `¥` need the markup, the locale or the domain."""
    page, stated = evidence.view.page, evidence.said("currency")
    stated.sort(key=lambda claim: claim.source != price.source)
    signed = [tag for tag in tags if tag.value == price.value and tag.sign]
    signed.sort(key=lambda tag: not tag.is_plain)
    tag = next((tag for tag in signed if currency_code(tag.sign)), signed[0] if signed else None)
    if stated and price.source != "visible" and not (tag and currency_code(tag.sign)):
        return Choice(stated[0], 0.97, why=("the embedded data names it",))
    return currency_of_tag(page, tag, stated)


def currency_of_tag(page: Page, tag: PriceTag | None, stated: Sequence[Claim]) -> Choice | None:
    """The currency of an amount as it is shown, given the embedded claims to one, best first."""
    sign, node = (tag.sign, tag.node) if tag else ("", None)
    if code := currency_code(sign):
        shown = Claim("currency", code, "visible", node=node)
        if same := [claim for claim in stated if claim.value == code]:
            return Choice(same[0], 0.99, (shown,), why=("the price's sign and the embedded data agree",))
        return Choice(shown, 0.9 if stated else 0.97, rivals=tuple(stated[:1]), why=("the price's sign",))
    if stated and _fits(sign, stated[0].value):
        return Choice(stated[0], 0.97, why=("the embedded data names it",))
    if (_implied, sign) not in page.memo:  # a listing asks for each tile
        page.memo[_implied, sign] = _implied(page, sign)
    code, why = page.memo[_implied, sign]
    return Choice(Claim("currency", code, "visible", node=node), 0.85, why=(why,)) if code else None


def _implied(page: Page, sign: str) -> tuple[str | None, str]:
    """What a sign of several currencies means on this page, and why."""
    if code := _named_in_source(page, sign):
        return code, "the only currency that the page's source names for this sign"
    return _of_locale(page, sign), f"what {sign} means for the page's address and language"


def _named_in_source(page: Page, sign: str) -> str | None:
    """Platforms and analytics tags state the shop's currency even where the product's data does not."""
    mentions = list(_NAMED.finditer(page.source))
    if active := next((found["active"] for found in mentions if found["active"]), None):
        return currency_code(active.decode())
    said = _STATED.search(" ".join(view_of(page).runs.texts))
    if said and (code := currency_code(said[1])) and _fits(sign, code):
        return code  # "All prices are in CAD"
    named = {currency_code(found["code"].decode()) for found in mentions}
    fitting = [code for code in named if code and _fits(sign, code)]
    return fitting[0] if len(fitting) == 1 else None


def may_mean(sign: str, code: str) -> bool:
    """Whether a sign can mean this currency."""
    return currency_code(sign) == code or _fits(sign, code)


def _fits(sign: str, code: str) -> bool:
    """Whether a sign means this currency in the currency's own country, whose code starts it."""
    return not sign or currency_of(sign, host=f"shop.com.{code[:2].lower()}") == code


def _of_locale(page: Page, sign: str) -> str | None:
    """A storefront at `/en-au/` or `/ca/en/` serves that country, whatever the domain."""
    found = _STOREFRONT.match(urlsplit(page.url or "").path.lower())
    country = found and (found[1] or found[2])
    local = currency_of(sign, host=f"shop.com.{country}") if country else None
    return local or currency_of(sign, lang=page.lang, host=page.host)
