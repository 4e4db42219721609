"""The currency of the price that won."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import islice
from urllib.parse import urlsplit

from cascade_cli.core.addresses import address_of
from cascade_cli.core.claims import Choice, Claim
from cascade_cli.core.judge.confidence import Ground
from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.page import text_of
from cascade_cli.core.values import currency_code, currency_of
from cascade_cli.core.values.currency import (
    countries_of_host,
    country_called,
    currencies_named,
    currency_in,
    sharing,
)
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import PriceCandidate, View

_ACTIVE = re.compile(rb'Shopify\.currency ?= ?\{"active": ?"([A-Z]{3})"')
_NAMED = re.compile(rb"""urrency(?:_?[cC]ode|_?[iI]so)?\\?["']?\s?[:=]\s?\\?["']([A-Z]{3})\\?["']""")
_MAY_NAME_A_CURRENCY = re.compile(r"[A-Z][A-Z$](?:\b|[A-Z$]\b|\$)|ollar|ólar|eso|ron[eo]r|upee")
_SHORTEST_NOTE, _LONGEST_NOTE = 10, 200
_STOREFRONT = re.compile(r"/[a-z]{2}[-_]([a-z]{2})/|/(?:en/)?([a-z]{2})/")
_CODE_BESIDE = re.compile(r"\(?([A-Z]{3})\b")
_PHONE = re.compile(r"\+ ?\(?(\d{1,3})(?:[ ()\xa0-]{0,2}\d){7,11}")
_NO_US_TAX = re.compile(r"\b[GH]ST\b")
_MOST_AMOUNTS = 60
_MAJORITY = 0.75

Implied = dict[str, tuple[str | None, str]]
"""What each sign has been found to mean on one page, and why. The tiles of a listing share it."""


def choose_currency(evidence: Evidence, price: Claim, tags: Sequence[PriceCandidate]) -> Choice | None:
    """A sign that can mean one thing wins; `$`, `kr` and `руб.` need evidence, and so does no sign at all."""
    view, stated = evidence.view, evidence.said("currency")
    stated.sort(key=lambda claim: claim.source != price.source)
    quoted = [code for claim in evidence.stated for amount, code in claim.others if amount == price.value]
    stated = [claim for claim in stated if claim.value in quoted or not any(quoted)]
    signed = [tag for tag in tags if tag.value == price.value and tag.sign]
    signed.sort(key=lambda tag: not tag.is_plain)
    tag = next((tag for tag in signed if _own_code(tag)), signed[0] if signed else None)
    if stated and tag and _is_a_templates_default(view, stated[0], tag):
        stated = []
    if stated and price.source != "visible" and not (tag and _own_code(tag)):
        return Ground.CURRENCY_STATED.choice(stated[0])
    return currency_of_tag(view, tag, stated, {})


def currency_of_tag(
    view: View, tag: PriceCandidate | None, stated: Sequence[Claim], implied: Implied
) -> Choice | None:
    """Return the currency of an amount as it is shown, given the embedded claims to one, best first."""
    sign, node = (tag.sign, tag.node) if tag else ("", None)
    if code := tag and _own_code(tag):
        if code == currency_code(sign) and sharing(sign):  # `£` is sterling, but not in Egypt
            named = (claim.value for claim in stated[:1] if may_mean(sign, claim.value))
            code = next(named, None) or _of_address(view, sign) or code
        shown = Claim("currency", code, "visible", node=node)
        if same := [claim for claim in stated if claim.value == code]:
            return Ground.AGREED.choice(same[0], [shown])
        return (Ground.CURRENCY_CONTESTED if stated else Ground.CURRENCY_OF_THE_SIGN).choice(
            shown, rivals=stated[:1]
        )
    if stated and may_mean(sign, stated[0].value):
        return Ground.CURRENCY_STATED.choice(stated[0])
    if sign not in implied:
        implied[sign] = _implied(view, sign) if sign else _of_the_rest(view)
    code, why = implied[sign]
    return (
        Ground.CURRENCY_IMPLIED.choice(Claim("currency", code, "visible", node=node), why=why)
        if code
        else None
    )


def may_mean(sign: str, code: str) -> bool:
    """Whether a sign can mean this currency. No sign can mean any."""
    return not sign or currency_code(sign) == code or code in sharing(sign)


def _is_a_templates_default(view: View, stated: Claim, tag: PriceCandidate) -> bool:
    """Templates ship with USD in their markup, and the shop says in a note which dollar it charges."""
    is_open = stated.value == "USD" and not stated.from_platform and not _own_code(tag)
    return is_open and _noted(view, tag.sign) not in (None, "USD")


def _noted(view: View, sign: str) -> str | None:
    """Return the currency of a note such as "All prices are in Canadian dollars"."""
    runs, found = view.runs, set[str | None]()
    for at, text in enumerate(runs.texts):
        if (
            _SHORTEST_NOTE < len(text) < _LONGEST_NOTE
            and _MAY_NAME_A_CURRENCY.search(text)
            and phrase_in(text, "currency_note")
        ):
            is_a_choice = any(
                node.tag in ("a", "option", "button") for node in runs.path(runs.holder(at))[-2:]
            )
            if not is_a_choice and not runs.is_hidden(runs.holder(at)) and not view.amounts.in_text(text):
                found |= currencies_named(text, sign, view.page.lang)
    return _only(found)


def _own_code(tag: PriceCandidate) -> str | None:
    """What its sign means, or the code beside a shared one: "$62.00 CAD", "USD $62"."""
    beside = _CODE_BESIDE.match(tag.after) or _CODE_BESIDE.fullmatch(tag.before.rpartition(" ")[2])
    return beside[1] if beside and beside[1] in sharing(tag.sign) else currency_code(tag.sign)


def _implied(view: View, sign: str) -> tuple[str | None, str]:
    """What a sign of several currencies means on this page, and why."""
    tests = (
        (_active_in_source, "the currency that the shop's platform says is active"),
        (_chosen, "the address or the page's menu of currencies selects it"),
        (_noted, "a note on the page names it"),
        (_named_in_source, "the only currency that the page's source names for this sign"),
        (_of_address, f"what {sign} means in the country of the page's address"),
        (_shown_elsewhere, f"the page's other prices spell {sign} out"),
        (_of_phone_numbers, f"what {sign} means in the country of the shop's phone number"),
    )
    for test, why in tests:
        if code := test(view, sign):
            return code, why
    code = currency_of(sign, lang=view.page.lang, host=view.page.host)
    is_taxed_elsewhere = code == "USD" and any(_NO_US_TAX.search(view.runs.texts[at]) for at in view.near)
    return None if is_taxed_elsewhere else code, f"what {sign} means for the page's language"


def _of_the_rest(view: View) -> tuple[str | None, str]:
    """For a price with no sign: the currency of nearly all other amounts, else the one in the source."""
    signs = _signs_shown(view)
    if not signs:
        return _active_in_source(view, "") or _noted(view, "") or _named_in_source(
            view, ""
        ), "the only currency that the page's source names"
    codes: Counter[str | None] = Counter()
    for sign, count in signs.items():
        codes[currency_code(sign) or _implied(view, sign)[0]] += count
    code, count = codes.most_common(1)[0]
    return code if count >= _MAJORITY * signs.total() else None, "the page's other amounts are in it"


def _active_in_source(view: View, sign: str) -> str | None:
    found = _ACTIVE.search(view.page.source)
    return currency_code(found[1].decode()) if found else None


def _chosen(view: View, sign: str) -> str | None:
    menus = (
        node
        for node in view.page.tagged("select")
        if "currenc" in f"{node.get('name')} {node.get('id')}".lower()
    )
    options = (
        text_of(each) for menu in menus for each in menu.iter("option") if each.get("selected") is not None
    )
    asked = (value.upper() for key, value in address_of(view.page.url).query if key == "currency")
    codes = (code for text in (*asked, *options) for code in _CODE_BESIDE.findall(text))
    return _only({code for code in codes if code in sharing(sign)})


def _named_in_source(view: View, sign: str) -> str | None:
    """Platforms and analytics tags state the shop's currency even where the product's data does not."""
    named = {currency_code(code.decode()) for code in _NAMED.findall(view.page.source)}
    return _only({code for code in named if code and may_mean(sign, code)})


def _of_address(view: View, sign: str) -> str | None:
    """A storefront at `/en-au/` or `/ca/en/` serves that country, whatever the domain. `/ru/` is a language."""
    language = view.page.lang.partition("-")[0]
    found = _STOREFRONT.match(urlsplit(view.page.url or "").path.lower())
    storefront = [found[1] or found[2]] if found and found[2] != language else []
    return currency_in(sign, [*storefront, *countries_of_host(view.page.host or "", language)])


def _shown_elsewhere(view: View, sign: str) -> str | None:
    return _only({code for code in map(currency_code, _signs_shown(view)) if code and may_mean(sign, code)})


def _of_phone_numbers(view: View, sign: str) -> str | None:
    numbers = _PHONE.finditer(" | ".join(view.runs.texts))
    countries = set(filter(None, (country_called(number[1]) for number in numbers)))
    return (
        None if "us" in countries else _only({currency_in(sign, [country]) for country in countries} - {None})
    )


def _signs_shown(view: View) -> Counter[str]:
    amounts = islice(view.amounts.within(range(len(view.runs))), _MOST_AMOUNTS)
    return Counter(amount.sign for amount in amounts if amount.sign and not view.runs.is_hidden(amount.node))


def _only(codes: Set[str | None]) -> str | None:
    return next(iter(codes)) if len(codes) == 1 else None
