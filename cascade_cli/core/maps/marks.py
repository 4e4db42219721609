"""What the page says of the amount that a price locator reads, under the names that a fingerprints file stores."""

from collections.abc import Iterable

from cascade_cli.core.judge.price_features import Answer, is_undercut
from cascade_cli.core.maps import Note
from cascade_cli.core.page import Element
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceCandidate, View
from cascade_cli.core.view.cues import has_unknown_caption, has_unknown_label
from cascade_cli.core.view.marks import FORMER

BEFORE_OPTIONS, LABELLED, UNSHOWN = "before_options", "labelled", "unshown"

KINDS: dict[str, tuple[str, frozenset[Mark]]] = {
    "former": ("a former price", FORMER | {Mark.NAMED_FORMER}),
    "saving": ("a saving", frozenset({Mark.SAVING})),
    "instalment": ("an instalment or a deposit", frozenset({Mark.INSTALMENT})),
    "charge": ("a charge or a total", frozenset({Mark.CHARGE, Mark.TOTAL, Mark.NAMED_OTHER})),
    "members": ("a price for some buyers only", frozenset({Mark.CONDITIONAL, Mark.UPCOMING})),
    "bulk": ("a price for a larger quantity", frozenset({Mark.BULK})),
    "unit_price": ("a unit price", frozenset({Mark.UNIT_PRICE, Mark.SHARE})),
    "zero": ("zero", frozenset({Mark.ZERO})),
    "range_top": ("the top of a range", frozenset({Mark.RANGE_TOP})),
    "before_tax": ("a price before tax", frozenset({Mark.BEFORE_TAX, Mark.NET_OF_NEIGHBOUR})),
    "converted": ("a converted price", frozenset({Mark.CONVERTED})),
    "hidden": ("hidden", frozenset({Mark.HIDDEN})),
    LABELLED: ("something else, by its label", frozenset()),
    UNSHOWN: ("not the price that the page shows", frozenset()),
    BEFORE_OPTIONS: ("the price before a required option", frozenset()),
}
"""Each kind in words, with the view's marks that make an amount one of that kind."""
WEAK = frozenset({"hidden", "converted", "zero", LABELLED, UNSHOWN})
"""True prices often have these, so they do not count against one that the judge is sure of."""
ASSUMED = WEAK - {"zero"} | {"before_tax", BEFORE_OPTIONS}
"""What a locator with no recorded example may read: a person may well have chosen such an amount."""


def kinds_of(tag: PriceCandidate) -> set[str]:
    """Return the kinds of mark that an amount has. Words that no list knows count only on its own line."""
    kinds = {kind for kind, (_, marks) in KINDS.items() if not marks.isdisjoint(tag.marks)}
    has_label = (tag.amount.before or tag.before.endswith(":")) and has_unknown_label(tag)
    is_labelled = has_label or tag.has(Mark.CALLED_OTHER) or (tag.amount.after and has_unknown_caption(tag))
    return kinds | {LABELLED} if is_labelled and kinds <= WEAK else kinds


def kinds_of_answer(answer: Answer) -> set[str]:
    """Return the kinds of mark on a price, with those that only the rest of a product's page shows."""
    tag, offer = answer.tag, answer.evidence.offer
    kinds = kinds_of(tag) if tag else set() if answer.value else {"zero"}
    kinds |= {UNSHOWN} if answer.rival and not (tag and tag.is_plain) and not kinds else set()
    kinds |= {"former"} if tag and is_undercut(answer, tag) else set()
    return kinds | {BEFORE_OPTIONS} if offer and offer.unknown_price else kinds


def allowed_by(note: Note | None) -> set[str]:
    """Return the kinds of mark that a price locator may read."""
    return set(ASSUMED if note is None or note.marks is None else note.marks)


def in_words(kinds: Iterable[str]) -> str:
    """Return the gravest of some kinds, for a message."""
    return KINDS[min(kinds, key=list(KINDS).index)][0]


def is_half_a_sale(view: View, tag: PriceCandidate) -> bool:
    """Return whether a discount's badge stands by an amount with no former price. It may then be either."""
    beside = view.runs.shown(range(tag.span.start - 2, tag.span.stop + 2))
    return not tag.has(Mark.REDUCED) and any(map(is_discount, beside))


def is_discount(text: str) -> bool:
    """Return whether a text is such as "-20%" or "Save 20%", and no tax rate."""
    worded = any(map(str.isalpha, text))
    return "%" in text and (not worded or bool(pattern("price_saving", "price_saving_after").search(text)))


def is_another_products(view: View, node: Element) -> bool:
    """Return whether an element is in a tile, a strip or a menu that leads to another page."""
    block = next(filter(view.is_foreign, view.runs.path(node)), None) if view.is_foreign(node) else None
    return block is not None and any(map(view.leads_away, block.iter("a")))
