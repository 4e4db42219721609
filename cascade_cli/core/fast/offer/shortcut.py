"""Where one layout's amounts stand among the texts around its title, and all else that must stay as it was."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, dropwhile

from xxhash import xxh3_64_hexdigest

from cascade_cli.core.extract import Extraction
from cascade_cli.core.fast.layout import counts, heading_signs
from cascade_cli.core.fast.offer.data import Stated
from cascade_cli.core.fast.offer.glance import Glance
from cascade_cli.core.fast.offer.lines import Lines
from cascade_cli.core.fast.offer.platform import sets_the_price, signs_of
from cascade_cli.core.fast.offer.words import figures_in, masked
from cascade_cli.core.page import Element, tree_of
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.readers.heading import may_be_trimmed
from cascade_cli.core.record import Record
from cascade_cli.core.values import clean_text, currency_code, find_amounts, same_value
from cascade_cli.core.values.names import ALIKE, likeness
from cascade_cli.core.values.tax import adds_tax, adds_vat, may_add_tax
from cascade_cli.core.view import Mark, PriceCandidate, View
from cascade_cli.core.view.amounts import joined
from cascade_cli.core.view.cues import discount_of
from cascade_cli.core.view.elements import shown_runs

_PERCENT = re.compile(r"(\d\d?)(?:[.,]\d+)? ?%")
_NAMED_CURRENCY = re.compile(rb"urrency\W{0,12}(?:\w{0,6}\W{1,6})?([A-Z]{3})\b")
_NOTED_CURRENCY = re.compile(rb"rices [^<]{0,60}?(?:[A-Z]{3}\b|ollars)")
_DATA_IN_TAGS = re.compile(rb"itemprop=.?(?:price|availability)\b")
_DATA_IN_SCRIPTS = re.compile(rb"rice\\?\"?: ?[\d\"{]")
_TAG = re.compile(r"<(/?\w+)(?:[^>]*?class=([^\s>]+))?")


@dataclass(frozen=True, slots=True)
class _Amount:
    place: int
    """Of its first text, among those in the glance's key."""
    texts: int
    number: int
    """Which of the amounts in those texts it is."""
    is_struck: bool


@dataclass(frozen=True, slots=True)
class _Values:
    name: str
    amounts: list[Decimal]
    """Those shown, then those stated."""
    signature: int


@dataclass(frozen=True, slots=True)
class Shortcut:
    lines: Lines
    amounts: tuple[_Amount, ...]
    currency: str | None
    """The one that the markup names, which says how to read an amount such as 1.250."""
    hints: tuple[re.Pattern[bytes], ...]
    """What anywhere in a page could change what its currency's sign means, or state another price."""
    has_platform: bool
    names_by_first_text: bool
    """Whether the name is the title's first text alone, and not all of them."""
    taught: Extraction
    """The result for the page that it was taken from."""
    price: int = 0
    regular_price: int | None = None
    """Their places among the amounts."""
    signature: int = 0

    @classmethod
    def of(
        cls, page: Analysis, found: Extraction, glance: Glance, box: Element, parts: Sequence[Element]
    ) -> "Shortcut | None":
        """Return the shortcut that gives a page's own record, if there is one. `parts` bear on its stock."""
        view, record = page.view, found.outcome
        assert isinstance(record, Record)
        tags = priced_in(view)
        priced, said = [tag.node for tag in tags], {glance.texts[at] for at in glance.places}
        boxed = (at for at in view.near if at in view.runs.span(box) and view.runs.texts[at] in said)
        others = (node for node in (*map(view.runs.holder, boxed), *parts) if node not in priced)
        lines = Lines.of(view, box, priced, [view.anchor, *filter(view.is_own, others)])
        amounts = tuple(_amounts(glance, view, tags))
        # A script may hold the sale price.
        has_badge = record.regular_price is None and any(map(discount_of, said))
        if lines is None or len(amounts) < len(tags) or has_badge:
            return None
        hints = tuple(_hints(page, record, {tag.sign for tag in tags}))
        is_cut = record.name is not None and record.name == clean_text(_pieces(glance.title)[0])
        draft = cls(
            lines, amounts, view.amounts.currency, hints, sets_the_price(page.evidence.offer), is_cut, found
        )
        own = draft._values(glance)
        if not own or not {record.price, record.regular_price} <= {None, *own.amounts}:
            return None
        if record.name not in (None, own.name) or (
            draft.has_platform and signs_of(page.evidence.offer) != signs_of(glance.offer(draft.currency))
        ):
            return None
        price, regular = (
            None if each is None else own.amounts.index(each) for each in (record.price, record.regular_price)
        )
        return replace(draft, price=price or 0, regular_price=regular, signature=own.signature)

    def read(self, glance: Glance) -> Extraction | None:
        """Return the result for a page with the same glance, unless it differs in anything but its values."""
        values, taught, page = self._values(glance), self.taught.outcome, glance.page
        assert isinstance(taught, Record)
        if values is None or values.signature != self.signature:
            return None
        document = page.document
        record = replace(
            taught,
            url=document.url,
            name=taught.name and values.name,
            price=None if taught.price is None else values.amounts[self.price],
            regular_price=None if self.regular_price is None else values.amounts[self.regular_price],
            meta=replace(
                taught.meta,
                line=document.line,
                final_url=page.url,
                fetched_at=document.fetched_at,
                content_hash=xxh3_64_hexdigest(document.body),
            ),
        )
        return replace(self.taught, outcome=record, host=page.host)

    def _values(self, glance: Glance) -> _Values | None:
        pieces = _pieces(glance.title)
        name = clean_text(pieces[0] if self.names_by_first_text else "".join(pieces))
        shown = [value for each in self.amounts if (value := _value(glance, each, self.currency)) is not None]
        if not name or may_be_trimmed(name) or len(shown) < len(self.amounts) or glance.may_have_moved(name):
            return None
        figures = [figure for each in self.amounts for figure in figures_in(_texts(glance, each))]
        if not (looks := self.lines.read(glance.box, figures)).is_whole:
            return None
        stated = glance.stated.with_tags(looks.microdata)
        of_platform, signs = signs_of(glance.offer(self.currency) if self.has_platform else None)
        amounts = [*shown, *stated.prices, *of_platform]
        struck = {value for value, each in zip(shown, self.amounts, strict=True) if each.is_struck}
        signature = (
            (looks.markup, tuple(stated.shape), signs),
            _of_the_name(name, pieces, glance, stated),
            _relations(amounts, struck, glance),
            tuple(frozenset(hint.findall(glance.page.source)) for hint in self.hints),
        )
        return _Values(name, amounts, hash(signature))


def priced_in(view: View) -> list[PriceCandidate]:
    """Return the amounts of a layout that stand in lines of their own: not in the title, nor in a drop-down."""
    title = view.runs.span(view.anchor)
    return [
        tag
        for tag in view.near_tags
        if counts(tag) and tag.node.tag != "option" and tag.span.start not in title
    ]


def _hints(page: Analysis, record: Record, signs: set[str]) -> Iterator[re.Pattern[bytes]]:
    if not page.evidence.is_agreed:  # data that a page gains would be the shown price's only witness
        yield from (_DATA_IN_TAGS, _DATA_IN_SCRIPTS)
    found = record.meta.fields.get("currency")
    if any(not sign or currency_code(sign) is None for sign in signs):
        is_stated = found is not None and found.source != "visible"
        yield from () if is_stated else [_NAMED_CURRENCY]
        yield from () if is_stated and record.currency != "USD" else [_NOTED_CURRENCY]


def _amounts(glance: Glance, view: View, tags: Sequence[PriceCandidate]) -> Iterator[_Amount]:
    """Yield where each amount stands in the glance, if that has it as far from the title as the tree does."""
    for tag in tags:
        if (at := glance.start + tag.span.start - view.start) in glance.places:
            tried = (
                _Amount(glance.places.index(at), len(tag.span), each, tag.has(Mark.STRUCK))
                for each in range(3)
            )
            yield from [each for each in tried if _value(glance, each, view.amounts.currency) == tag.value][
                :1
            ]


def _texts(glance: Glance, amount: _Amount) -> list[str]:
    return glance.texts[glance.places[amount.place] :][: amount.texts]


def _value(glance: Glance, amount: _Amount, currency: str | None) -> Decimal | None:
    found = find_amounts(joined(_texts(glance, amount)), currency=currency, lang=glance.page.lang)
    return found[amount.number].value if amount.number < len(found) else None


def _relations(amounts: Sequence[Decimal], struck: set[Decimal], glance: Glance) -> Hashable:
    """Return how the amounts compare, in every way that could tell a former price, a net price or a placeholder."""
    ranks = sorted(set(amounts))
    texts = " ".join(glance.texts[at] for at in glance.places) if len(ranks) > 1 else ""
    rates = list(map(int, _PERCENT.findall(texts)))

    def compared(low: Decimal, high: Decimal) -> Hashable:
        if high in struck:
            return 3 * low < high
        is_discounted = any(abs(rate - 100 * (high - low) / high) <= 1 for rate in rates)
        is_restated = high in (100 * low, 1000 * low) or high - low < 1
        return (
            3 * low < high,
            4 * low < high,
            may_add_tax(low, high),
            adds_tax(low, high),
            adds_vat(low, high, usual=True) and (low % 1 > 0, low > 30),
            adds_vat(low, high),
            is_discounted,
            is_restated,
        )

    pairs = tuple(compared(low, high) for low, high in combinations(ranks[:6], 2))
    return tuple(map(ranks.index, amounts)), pairs, tuple(not 1 < value < 99_999 for value in ranks)


def _pieces(title: str) -> list[str]:
    """Return the texts of a title's markup, the first of which is not blank."""
    inner = title[title.find(">") + 1 : title.rfind("<")]
    pieces = shown_runs(tree_of(title.encode())[-1]) if "<" in inner or "&" in inner else [inner]
    return list(dropwhile(str.isspace, pieces)) or [""]


def _of_the_name(name: str, pieces: list[str], glance: Glance, stated: Stated) -> Hashable:
    """Return the parts of the title, and how the page's other names for the product fit it."""
    longest = max(pieces, key=len)
    head, link_title = glance.page.title, stated.link_title or ""
    return (
        tuple(dict.fromkeys(_fit(other, name) for other in stated.names)),
        link_title != name and link_title.casefold() == name.casefold(),
        name in head or name in stated.names or likeness(name, head) >= ALIKE / 2,
        (*_TAG.findall(glance.title), *(each != longest and masked(each.strip()) for each in pieces)),
        len(pieces) > 1 and "".join(pieces).strip() in head,
        heading_signs(name, head),
    )


def _fit(other: str, name: str) -> object:
    """A name that is only spelled otherwise may be the one to deliver, so it stays whole."""
    if other == name:
        return True
    return (
        other if same_value("name", other, name) else "alike" if likeness(other, name) >= ALIKE else "unlike"
    )
