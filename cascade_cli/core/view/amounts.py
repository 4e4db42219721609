"""The amounts of money in a page's text, each with the words that stand before and after it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import zip_longest

from cascade_cli.core.page import Element, Page
from cascade_cli.core.values import Amount, find_amounts
from cascade_cli.core.values.currency import currency_code, is_sign, is_wordlike, local_currencies
from cascade_cli.core.values.words import pattern, words
from cascade_cli.core.view.elements import names_of, shown_runs
from cascade_cli.core.view.runs import Runs

LONGEST_RUN = 300
MOST_RUNS_IN_A_PRICE = 7
NO_CENTS = (",-", ",–", ".-", ".–")
"""Only prices are written with a dash for their cents."""
DASHES = ("-", "–", "—", "~", "〜", "～")

_DIGIT = re.compile(r"\d")
_BARE_NUMBER = re.compile(r"\d[\d.,'\s]*[-–*]?")
_OPENS_GROUPS = re.compile(r"(?<![\d.,])\d{1,3}[.,]?$")
_NEXT_GROUP = re.compile(r"\d?[.,]\d{3}(?!\d)")
_WITH_CENTS = re.compile(r"\d[\d.,' ]*[.,]\d\d")
_SIGNED_NUMBER = re.compile(r"\S{1,3}\s+\d")
_MODEL = re.compile(r"[A-Z]\d \d")
_OPENING = re.compile(r"[(（][^()（）]*$")  # what a bracket opens with goes with the amount inside it
_AWAITS_CENTS = re.compile(r"(?<![\d.,])\d+(?:[.,'\s]\d{3})*\s?[.,€]?$")
_CENTS = re.compile(r"(?:[.,€]?\s?\d\d|[.,]\d)(?:\s?[^\d\s%.,)][^\d\s]{0,3})?\*?")
# Where two runs meet, marked by NUL: around a decimal mark, or before raised cents.
_MARK_SEAM = re.compile(r"(?<=\d) ?\0?([.,])\0?(?=\d)|(?<=\d)[\0 ]?(€)\0?(?=\d\d$)")
_CENTS_SEAM = re.compile(r"(?<![\d.,])(\d+(?:[.,'\s]\d{3})*)\0(?=\d\d(?![\d.,%]))")


@dataclass(frozen=True, slots=True, eq=False)
class ShownAmount:
    """One amount as the page shows it."""

    value: Decimal
    sign: str
    node: Element
    span: range
    """The runs that spell it."""
    before: str
    after: str
    """The rest of those runs, as far as the next amount on each side."""
    first: bool
    last: bool
    """Whether no other amount stands before, or after, it in those runs."""
    words: int
    """How many words those runs have."""


class Amounts:
    """Reads a stretch of the page on demand, so that a confirmed price costs no full scan."""

    def __init__(self, page: Page, runs: Runs, currency: str | None) -> None:
        """`currency` is the one that the markup names."""
        self.runs, self.currency, self._lang = runs, currency, page.lang
        self._local = local_currencies(page.lang, page.host)
        self._words_for_free = words("price_free")
        self._read: list[tuple[ShownAmount, ...] | None] = [None] * len(self.runs)

    def within(self, span: range) -> Iterator[ShownAmount]:
        texts, read, floor = self.runs.texts, self._read, 0
        for index in range(max(span.start, 0), min(span.stop, len(texts))):
            if index < floor:
                continue
            found = read[index]
            if found is None:
                text = texts[index]
                may_hold = len(text) <= LONGEST_RUN and (
                    _DIGIT.search(text)
                    or text.lower() in self._words_for_free
                    or (":" in text and self._says_free(text))
                )
                found = read[index] = self._at(index, floor) if may_hold else ()
            for shown in found:
                floor = shown.span.stop
                yield shown

    def any_within(self, span: range) -> bool:
        return next(self.within(span), None) is not None

    def past_its_twin(self, amount: ShownAmount, step: int) -> int:
        """The amount's last run in one direction. Shops write one twice, for the eye and for a screen reader."""
        span = amount.span
        beside = range(span.start - 4, span.start) if step < 0 else range(span.stop, span.stop + 1)
        for twin in self.within(beside):
            touches = twin.span.stop == span.start or twin.span.start == span.stop
            if (
                touches
                and twin.value == amount.value
                and not twin.before
                and not twin.after
                and self.runs.is_hidden(twin.node) <= self.runs.is_hidden(amount.node)
            ):
                span = twin.span
        return span[0 if step < 0 else -1]

    def in_text(self, text: str) -> list[Decimal]:
        """The amounts that one run spells by itself."""
        return [amount.value for amount in self._in(text) if amount.sign or _has_no_cents(text, amount)]

    def _at(self, index: int, floor: int) -> tuple[ShownAmount, ...]:
        runs = self.runs
        text = runs.texts[index]
        if self._says_free(text):
            return self._free(index)
        span = self._spelling(index, floor)
        text = joined(runs.texts[span.start : span.stop])
        found = [
            amount
            for amount in _with_range_signs(text, self._in(text))
            if self._is_money(index, text, amount)
        ]
        if (
            not found
            and _BARE_NUMBER.fullmatch(text)
            and (
                text.endswith(NO_CENTS)
                or self._has_raised_cents(span)
                or self._is_called_price(index)
                or self._is_a_bare_former_price(index)
            )
        ):
            found = list(self._in(text))
        if not found:
            return ()
        node = runs.holder(index)
        for other in span if len(span) > 1 else ():
            node = runs.common_ancestor(node, runs.holder(other))
        floors = [0, *(amount.end for amount in found[:-1])]
        ceilings = [*(amount.start for amount in found[1:]), len(text)]
        return tuple(
            ShownAmount(
                amount.value,
                amount.sign,
                node,
                span,
                before=text[low : amount.start].strip(),
                after=(
                    text[amount.end :] if amount is found[-1] else _OPENING.sub("", text[amount.end : high])
                ).strip(),
                first=amount is found[0],
                last=amount is found[-1],
                words=text.count(" ") + 1,
            )
            for amount, low, high in zip(found, floors, ceilings, strict=True)
        )

    def _in(self, text: str) -> tuple[Amount, ...]:
        return _amounts(text, self.currency, self._lang)

    def _is_money(self, index: int, text: str, amount: Amount) -> bool:
        """`R9`, `14 AMD` and `20 KM` are money only at home, with decimals, or where they stand as a price."""
        if not is_wordlike(amount.sign) or amount.value.as_tuple().exponent in (-2, -3):
            return bool(amount.sign) or _has_no_cents(text, amount)
        label, _, rest = text[: amount.start].rpartition(":")
        rest += text[amount.end :]
        if self._is_called_price(index) or pattern("price_now", "price_was").search(label or rest):
            return True
        is_model = text[amount.start : amount.end].isalnum() or _MODEL.match(text, amount.start)
        is_alone = amount.value >= 100 and not is_model and not any(map(str.isalnum, rest))
        return is_alone or currency_code(amount.sign) in (self.currency, *self._local)

    def _has_raised_cents(self, span: range) -> bool:
        """Only a price has its last two digits in an element of their own, after a mark or in a `sup`."""
        runs = self.runs
        cents = runs.texts[span[-1]].rstrip("*")
        if len(span) < 2 or len(cents.lstrip(".,")) != 2 or runs.holder(span[0]).tag == "sup":
            return False
        return len(cents) == 3 or runs.texts[span[-2]][-1] in ".," or runs.holder(span[-1]).tag == "sup"

    def _is_a_bare_former_price(self, index: int) -> bool:
        """Between a rate and the price, a former price may have no sign: "63%", "4,990", "₹1,869"."""
        texts = self.runs.texts
        if not (0 < index < len(texts) - 1 and texts[index - 1].endswith("%")):
            return False
        return any(
            low < high.value < 20 * low
            for low in self.in_text(texts[index + 1])
            for high in self._in(texts[index])
        )

    def _says_free(self, text: str) -> bool:
        return len(text) < 40 and text.rpartition(":")[2].strip().lower() in self._words_for_free

    def _free(self, index: int) -> tuple[ShownAmount, ...]:
        """Much on a page is free, so the word is a price only where it is called one, or follows the main heading."""
        runs, label = self.runs, self.runs.texts[index].rpartition(":")[0]
        is_under_the_name = index and any(node.tag == "h1" for node in runs.path(runs.holder(index - 1)))
        if not (
            pattern("price_now").fullmatch(label.strip())
            if label
            else is_under_the_name or self._is_called_price(index)
        ):
            return ()
        return (
            ShownAmount(
                Decimal(0), "", self.runs.holder(index), range(index, index + 1), "", "", True, True, 1
            ),
        )

    def _spelling(self, index: int, floor: int) -> range:
        """Shops put the sign, the whole number and the cents in elements of their own."""
        texts, start = self.runs.texts, index
        text = texts[index]
        if (
            index > floor
            and text[0].isdigit()
            and _is_sign(texts[index - 1][-8:].replace("：", " ").split()[-1], before=True)
        ):
            is_taken = any(
                amount.sign and amount.end == len(texts[index - 1]) for amount in self._in(texts[index - 1])
            )
            start -= not is_taken and self._is_part(index - 1, index, -1)
        stop = self._past_its_thousands(index)
        if _AWAITS_CENTS.search(texts[stop - 1].lstrip(".,")):
            following = [*texts[stop : stop + 3], "", "", ""]
            skip = following[0] in (".", ",") or (following[0] == "€" != following[2] and start == index)
            if _CENTS.fullmatch(following[skip]) and self._is_part(stop + skip, index, +1):
                stop += skip + 1
        if texts[stop : stop + 1] == ["¢"] and text.isdecimal():
            return range(start, stop + 1)
        unsigned = start == index and not (text[0] in "$£€" or texts[stop - 1][-1].isalpha())
        is_signed_amount = stop < len(texts) and _SIGNED_NUMBER.match(texts[stop]) and not text[0].isdigit()
        if (
            unsigned
            and stop < len(texts)
            and not is_signed_amount
            and _is_sign(texts[stop][:8].split()[0].rstrip("*"), before=False)
        ):
            stop += not any(amount.sign for amount in self._in(text)) and self._is_part(stop, index, +1)
        return range(start, stop)

    def _past_its_thousands(self, index: int) -> int:
        """Return the run after a number whose groups of digits have elements of their own: "1", ".", "299"."""
        texts, stop = self.runs.texts, index + 1
        if _OPENS_GROUPS.search(texts[index]):
            pieces = 2 if texts[stop : stop + 1] in ([","], ["."]) else 1
            rest = texts[index][-1] + "".join(texts[stop : stop + pieces])
            if _NEXT_GROUP.match(rest) and self._is_part(stop + pieces - 1, index, +1):
                return stop + pieces
        return stop

    def _is_part(self, index: int, number: int, step: int) -> bool:
        runs = self.runs
        own, holder = runs.holder(number), runs.holder(index)
        whole = runs.common_ancestor(own, holder)
        tight = whole is own or whole is holder or len(runs.span(whole)) <= MOST_RUNS_IN_A_PRICE
        return tight and (whole is own or self.pull(index, number, step) >= 0)

    def pull(self, index: int, edge: int, step: int) -> int:
        """How much closer a run stands to the run at `edge` than to its neighbour on the other side."""
        runs, other = self.runs, index + step
        if not 0 <= other < len(runs):
            return 0
        holder = runs.holder(index)
        return runs.shared_depth(holder, runs.holder(edge)) - runs.shared_depth(holder, runs.holder(other))

    def _is_called_price(self, index: int) -> bool:
        """A number with no sign is money if its element, or the label before it, says price, or it is struck."""
        holder = self.runs.holder(index)
        wrapper = holder.getparent()
        is_split = wrapper is not None and len(wrapper) == 2 and wrapper[1].tag == "sup"
        names = names_of(holder) + (names_of(wrapper) if wrapper is not None and is_split else "")
        is_struck = holder.tag in ("s", "del", "strike") and _WITH_CENTS.fullmatch(self.runs.texts[index])
        if is_struck or " price |" in names or " price value |" in names:
            return True
        label = self.runs.texts[index - 1] if index else ""
        kinds = pattern("price_now", "price_was")
        return label.endswith((":", "：")) and bool(kinds.fullmatch(label.rstrip(":： .")))


def price_text(node: Element) -> str:
    """An element's text, with a price that is split over its children put together."""
    return joined(filter(None, map(str.strip, shown_runs(node))))


def joined(texts: Iterable[str]) -> str:
    text = "\0".join(texts)
    if "\0" in text:
        text = _MARK_SEAM.sub(lambda seam: seam[1] or seam[2], text)
        text = _CENTS_SEAM.sub(lambda seam: seam[1] + ("," if "." in seam[1] else "."), text)
    return " ".join(text.replace("\0", " ").split())


def _has_no_cents(text: str, amount: Amount) -> bool:
    """As in "RRP 59,-". With a point, the same mark numbers the items of a list."""
    return text[amount.end :] in (",-", ",–")


def _with_range_signs(text: str, amounts: tuple[Amount, ...]) -> Iterator[Amount]:
    """In "10,00 – 25,00 €" one sign serves both ends."""
    for low, high in zip_longest(amounts, amounts[1:]):
        shares = high and not low.sign and low.value < high.value and text[high.start].isdigit()
        starts_range = shares and text[low.end : high.start].strip() in DASHES
        alike = starts_range and low.value.as_tuple().exponent == high.value.as_tuple().exponent
        is_alone = alike and low is amounts[0] and (not low.start or low.value.as_tuple().exponent)
        yield replace(low, sign=high.sign) if is_alone else low


@lru_cache(maxsize=2048)
def _amounts(text: str, currency: str | None, lang: str) -> tuple[Amount, ...]:
    return tuple(find_amounts(text, currency=currency, lang=lang))


@lru_cache(maxsize=2048)
def _is_sign(word: str, *, before: bool) -> bool:
    if not is_sign(word, before=before):
        return False
    return any(amount.sign == word for amount in find_amounts(f"{word} 1" if before else f"1 {word}"))
