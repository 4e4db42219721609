"""Finds each field's path in an endpoint's replies, and holds it against the products' pages."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.embedded.products.cursors import Cursor, walk
from cascade_cli.core.embedded.products.prices import names_a_former_price
from cascade_cli.core.errors import Refused
from cascade_cli.core.find import find_in_blobs
from cascade_cli.core.maps import CORE_FIELDS, UNCONFIRMED, Note, Template
from cascade_cli.core.maps.locate import agrees, read_locator
from cascade_cli.core.maps.reply import UNMAPPED, is_sold_out, reply_claims
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA, PLAIN_FIELDS
from cascade_cli.core.request import ApiRequest, echoes
from cascade_cli.core.values import parse_availability
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.samples import Sample

_BY_VALUE = ("name", "price", "currency", "regular_price", "sku", "gtin", "mpn", "brand", "category")
"""Only these are distinctive enough to be found by their value. A stock of 5 is also a rating of 5."""
_ID_KEY = re.compile(
    r"(id|sku|slug|handle|code|key|number|url|link|path|ref|ean|gtin|product|item)$", re.IGNORECASE
)
_STOCK_KEY = re.compile(r"stock|avail|inventory|status|state", re.IGNORECASE)
_NO_PRICE = re.compile(r"ship|deliver|weight|rating|count|quantity|stock|(^|\W)id$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Trial:
    """One product: the reply to its request, and its page as a witness."""

    reply: Analysis
    witness: Sample

    def shown(self, key: str) -> Any:
        """What a person expects, or the page shows. A shell shows nothing."""
        witness = self.witness
        if key in witness.expected:
            return witness.parsed(key, witness.expected[key])
        example = None if witness.reading.refusal else witness.example(key)
        return example.value if example else None


def echo_paths(request: ApiRequest, asked: Sequence[tuple[Mapping[str, str], bytes]]) -> dict[str, str]:
    """For each placeholder, the nearest place at which every reply repeats it."""
    echo = {}
    for name in (*request.from_url, *request.from_page):
        found = [list(_repeats(reply, values[name])) for values, reply in asked if name in values]
        if common := [path for path in found[0] if all(path in each for each in found)] if found else []:
            echo[name] = common[0]
    return echo


def spots_in(reply: bytes) -> Iterator[Cursor]:
    """Yield every value of a reply, nearest its top first."""
    return (spot for holder in walk(Cursor(json.loads(reply))) for spot in holder.children())


def _repeats(reply: bytes, value: str) -> Iterator[str]:
    for spot in spots_in(reply):
        if (
            _ID_KEY.search(str(spot.key))
            and echoes(spot.value, value)
            and not re.search(r"\[[1-9]", spot.path)
        ):
            yield spot.path


def learn_fields(
    request: ApiRequest,
    trials: Sequence[Trial],
    hints: Mapping[str, Locator],
    custom: Mapping[str, CustomField],
) -> Template:
    """Raises `Refused` if no path gives the price."""
    price = _price(request, trials, hints.get("price"))
    read = [reply_claims(each.reply, request, price.scale or 1) for each in trials]
    # A page may word the name quite differently, and the price has shown that it is the same product.
    unlike = {"name": read[0]["name"].locator} if all("name" in own for own in read) else {}
    notes = {}
    for key in (*PLAIN_FIELDS, *custom):
        candidates = [price] if key == "price" else _candidates(key, trials, read, hints.get(key))
        if locator := next(
            (each for each in candidates if key == "price" or _fits(key, each, trials, hints)),
            unlike.get(key),
        ):
            locator = custom[key].on(locator) if key in custom else locator
            values = [_value(key, locator, each) for each in trials]
            same = all(
                key in own and own[key].value == value for own, value in zip(read, values, strict=True)
            )
            seen = any(each.shown(key) is not None for each in trials)
            notes[key] = Note(
                locator=locator,
                chosen_by="draft",
                agreed=("api",) if same else (),
                confidence=UNCONFIRMED if seen else UNMAPPED,
            )
    return Template("api", {}, request=request).with_notes(notes)


def _price(request: ApiRequest, trials: Sequence[Trial], hint: Locator | None) -> Locator:
    """With no page to confirm it, only a price that its key and units make plain is taken."""
    read = [reply_claims(each.reply, request) for each in trials]
    witnessed = [each for each in trials if each.shown("price") is not None]
    prices = [own["price"] for own in read if "price" in own]
    # Where one product's price has decimals, another's whole number is in the same units.
    excused = (
        (Doubt.CHEAPEST, Doubt.UNKNOWN_UNITS)
        if any(each.value % 1 and not each.locator.scale for each in prices)
        else (Doubt.CHEAPEST,)
    )
    doubts = [doubt for each in prices for doubt in each.doubts if doubt not in excused]
    if not (witnessed or hint) and (doubts or not prices):
        why = f"its price is in doubt ({doubts[0]})" if doubts else "no key in its reply names a price"
        raise Refused(f"{why}, and no page shows the price. Add --expect price=VALUE, or --render")
    for locator in _candidates("price", trials, read, hint):
        for scale in dict.fromkeys((locator.scale, None, 100, 1000)) if witnessed else (locator.scale,):
            if _fits("price", scaled := replace(locator, scale=scale), trials, {}):
                return scaled
    said = ", ".join(f"{each.shown('price')} on {each.witness.label}" for each in witnessed[:3])
    raise Refused(f"no one path in its replies gives the price{f' ({said})' if said else ''}")


def _candidates(
    key: str, trials: Sequence[Trial], read: Sequence[dict[str, Claim]], hint: Locator | None
) -> Iterator[Locator]:
    """What the platform documents, what the keys say, and wherever the page's value is."""
    if hint and hint.blob:
        yield hint
    own = [each[key].locator for each in read if key in each]
    yield from _with_fallbacks(key, own, read)
    if key in _BY_VALUE or any(key in each.witness.expected for each in trials):
        found = [list(_holding(key, each)) for each in trials]
        yield from (locator for each in found for locator in each)
        yield from _with_fallbacks(key, [each[0] for each in found if each], read)
    if key == "availability":
        yield from _stock_paths(trials[0])
    if key == "currency":
        codes = {each.shown(key) for each in trials} - {None}
        yield from [Locator(value=code) for code in codes] or filter(None, [hint])


def _with_fallbacks(key: str, own: list[Locator], read: Sequence[dict[str, Claim]]) -> Iterator[Locator]:
    """A sale price is there only during a sale, and a variant's only where there are variants."""
    paths = list(dict.fromkeys(str(each.path) for each in own))
    if key == "price" and own:
        paths += [str(each["regular_price"].locator.path) for each in read if "regular_price" in each]
        on_sale = re.search(r"sale|special|discount|promo|reduced|offer|deal", " ".join(paths), re.IGNORECASE)
        plain = [path for path in dict.fromkeys(paths) if on_sale and on_sale[0] not in path]
        if on_sale and plain and (sales := [str(each.path) for each in own if each.path not in plain]):
            yield replace(own[0], path=f"{sales[0]} || {plain[0]}")
        paths = list(dict.fromkeys(str(each.path) for each in own))
    if len(paths) > 1 and key in CORE_FIELDS:
        yield from (replace(own[0], path=" || ".join(order)) for order in (paths, paths[::-1]))
    yield from own


def _holding(key: str, trial: Trial) -> Iterator[Locator]:
    if (value := trial.shown(key)) is not None:
        matches = find_in_blobs(trial.reply, str(value))[:12]
        # With no sale on, the price before it is the same number.
        former = {match.path for match in matches if names_a_former_price(match.path.rpartition(".")[2])}
        for match in sorted(matches, key=lambda match: (match.path in former) != (key == "regular_price")):
            locator = Locator(blob="api", path=match.path, scale=match.scale if "price" in key else None)
            odd = "price" in key and _NO_PRICE.search(match.path.rpartition(".")[2].replace("discount", ""))
            if match.blob == "api" and not odd and _is(key, _value(key, locator, trial), value):
                yield locator


def _stock_paths(trial: Trial) -> Iterator[Locator]:
    """Words that say it in themselves, under a key that the reader does not know."""
    for spot in spots_in(trial.reply.document.api or b"null"):
        is_said = isinstance(spot.value, str) and len(spot.value) > 5 and parse_availability(spot.value)
        if is_said and _STOCK_KEY.search(spot.path) and "[" not in spot.path.removeprefix("[0]"):
            yield Locator(blob="api", path=spot.path)


def _fits(key: str, locator: Locator, trials: Sequence[Trial], hints: Mapping[str, Locator]) -> bool:
    """It gives a value somewhere (a name and a price everywhere), and no page says otherwise."""
    pairs = [(_value(key, locator, each), each.shown(key), each) for each in trials]
    given = [
        value is not None
        for value, shown, trial in pairs
        if key != "price" or value or shown or not is_sold_out(trial.reply, ApiRequest(url=""))
    ] or [False]
    if not (all(given) if key in CORE_FIELDS else any(given) or (locator.blob and locator == hints.get(key))):
        return False
    return all(
        _is(key, value, shown)
        for value, shown, trial in pairs
        if shown is not None and (key not in ("image", "description") or key in trial.witness.expected)
        if value is not None or key in trial.witness.expected
    )


def _value(key: str, locator: Locator, trial: Trial) -> Any:
    claim = read_locator(trial.reply, key, locator).claim
    return claim.value if claim else None


def _is(key: str, value: Any, shown: Any) -> bool:
    return value is not None and (value == shown if key.startswith(EXTRA) else agrees(key, value, shown))
