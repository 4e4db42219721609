"""Currency signs and ISO 4217 codes. Countries and minor digits come from CLDR, through Babel."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_SIGNS = tomllib.loads((files(__package__) / "signs.toml").read_text(encoding="utf-8"))
_CODE_OR_SIGN = re.compile(r"\b(?:[A-Z]{3}\b|[A-Z]{1,2}\$)")
_RETIRED_BEFORE = (2015,)  # saved pages outlive currencies such as the kuna and the lev
_SOLD_AS_GENERIC = frozenset({"ai", "cc", "co", "fm", "gg", "io", "ly", "me", "to", "tv", "ws"})
_AMERICAN_BY_DEFAULT = frozenset({"com", "net", "org", "biz", "co", "io", "shop", "store", "edu", "gov"})
_SPOKEN_WIDELY = frozenset({"en", "es", "ar", "fr"})  # the language alone names no country


@lru_cache(maxsize=1024)
def _key(sign: str) -> str:
    """Short signs keep their case, which is all that tells `R` and `Ft` from a letter and feet."""
    return sign.lower() if sum(map(str.isalpha, sign)) > 2 else sign


_CERTAIN: dict[str, str] = {_key(sign): code for code, signs in _SIGNS["certain"].items() for sign in signs}
_SHARED: dict[str, list[str]] = {_key(sign): codes for sign, codes in _SIGNS["shared"].items()}
_FULL_WIDTH = str.maketrans("＄￥￡￦", "$¥£₩")

SIGNS = frozenset(_CERTAIN) | frozenset(_SHARED)
NOT_BEFORE = frozenset(map(_key, _SIGNS["after_only"] + _SIGNS["never"]))
NOT_AFTER = frozenset(map(_key, _SIGNS["before_only"] + _SIGNS["never"]))
_WORDLIKE = frozenset(_SIGNS["after_only"]) - {"euro", "euros", "yen", "lei"}


def is_sign(text: str, *, before: bool) -> bool:
    """Whether this text, standing before or after a number, makes it an amount of money."""
    key = _key(text)
    return key not in (NOT_BEFORE if before else NOT_AFTER) and (key in SIGNS or text in _codes())


def is_wordlike(sign: str) -> bool:
    """Whether a sign is also an ordinary word, a unit or part of a model's name."""
    return sign.isascii() and sign.isalpha() and ((len(sign) < 3 and sign.isupper()) or sign in _WORDLIKE)


def local_currencies(lang: str, host: str | None) -> frozenset[str]:
    """The currencies of the countries that a page's language and host point to."""
    return frozenset(code for country in _countries(lang, host or "") for code in _tender(country))


def currency_code(text: object) -> str | None:
    """The ISO code that a code or a sign names, if it can name only one."""
    if not isinstance(text, str):
        return None
    sign = text.strip().translate(_FULL_WIDTH)
    return _CERTAIN.get(_key(sign)) or (sign.upper() if len(sign) == 3 and sign.upper() in _codes() else None)


@lru_cache(maxsize=1024)
def currency_of(sign: str | None, *, lang: str = "", host: str | None = None) -> str | None:
    """The currency that a sign means on a page of this language and host. None without evidence.

    >>> currency_of("руб.", lang="ru", host="shop.by"), currency_of("руб.")
    ('BYN', None)
    """
    return currency_in(sign or "", _countries(lang, host or "")) or currency_code(sign)


def currency_in(sign: str, countries: Iterable[str]) -> str | None:
    """What a shared sign means in the first of these countries that uses it."""
    shared = sharing(sign)
    return next(
        (code for country in countries if shared for code in _tender(country) if code in shared), None
    )


def sharing(sign: str) -> Sequence[str]:
    """The currencies that share a sign; none if it has one meaning."""
    return _SHARED.get(_key(sign.strip().translate(_FULL_WIDTH)), ())


def currencies_named(text: str, sign: str, lang: str) -> set[str]:
    """Return the currencies with this sign that a text names: by code, by a sign of their own, or in words.

    >>> currencies_named("All prices are in Canadian dollars", "$", "en")
    {'CAD'}
    """
    coded = {currency_code(word) for word in _CODE_OR_SIGN.findall(text)}
    if not sign:
        return {code for code in coded if code}
    said = text.casefold()
    return {
        code
        for code in sharing(sign)
        if code in coded or any(name in said for name in _names(code, lang[:2]))
    }


@lru_cache(maxsize=1024)
def _names(code: str, language: str) -> frozenset[str]:
    from babel import localedata, numbers

    locales = {"en", "es", "fr", *([language] if localedata.exists(language) else [])}
    return frozenset(
        numbers.get_currency_name(code, count, locale).casefold() for locale in locales for count in (1, 2)
    )


def country_called(number: str) -> str | None:
    """The country of an international phone number's digits, if it uses a shared sign."""
    return next(filter(None, (_SIGNS["calling_codes"].get(number[:length]) for length in (1, 2, 3))), None)


def countries_of_host(host: str, language: str) -> Iterator[str]:
    """The country of the domain, then that of a storefront such as `ca.shop.com`."""
    labels = host.partition("_")[0].split(".")
    if len(labels[-1]) == 2 and (labels[-1] not in _SOLD_AS_GENERIC or labels[-2:-1] == ["com"]):
        yield labels[-1]
    if len(labels) > 2 and len(labels[0]) == 2 and labels[0] != language:
        yield labels[0]


def minor_digits(currency: str | None) -> int:
    """How many decimals prices in this currency have: 0 for the yen, 3 for the Kuwaiti dinar."""
    fractions = _cldr("currency_fractions")
    return int(fractions.get(currency, fractions["DEFAULT"])[0])


def _countries(lang: str, host: str) -> Iterator[str]:
    """Where the shop may be, likeliest first: themes ship with `en-US`, but nobody has `.nz` by chance."""
    language, *subtags = lang.lower().split("-")
    yield from countries_of_host(host, language)
    yield from subtags
    if language and language not in _SPOKEN_WIDELY:
        likely = _cldr("likely_subtags")
        script = "".join(f"_{subtag.title()}" for subtag in subtags if len(subtag) == 4)
        yield likely.get(language + script, likely.get(language, "")).rpartition("_")[2]
    if language in ("", "en") and host.partition("_")[0].rpartition(".")[2] in _AMERICAN_BY_DEFAULT:
        yield "us"


def _tender(country: str) -> list[str]:
    history = _cldr("territory_currencies").get(country.upper(), ())
    return [code for code, _, end, tender in history if tender and (end is None or end >= _RETIRED_BEFORE)]


@cache
def _codes() -> frozenset[str]:
    return frozenset(code for country in _cldr("territory_currencies") for code in _tender(country))


@cache
def _cldr(table: Any) -> Any:
    from babel.core import get_global

    return get_global(table)
