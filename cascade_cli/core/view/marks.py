"""A price tag, which is an amount with its labels and its place, and the marks that say what it is.

A mark is a fact about the page. What it is worth is the judge's business.
"""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from cascade_cli.core.claims import Claim
from cascade_cli.core.page import Element
from cascade_cli.core.view.amounts import ShownAmount

NEAR = 30
FAR = 150
BESIDE = 6
"""Distances, in runs of text. Amounts that are beside each other are read together, as "was" and "now" are."""
FAR_APART = 40
"""The runs between two things that are not parts of one offer."""


class Mark(StrEnum):
    # Where it stands
    NEAR_TITLE = "near the title"
    NEAR_BUTTON = "near the buy button"
    FAR_FROM_TITLE = "far from the title"
    IN_TILE = "in another product's tile"
    IN_STRIP = "among recommendations"
    IN_FRAME = "in a menu, dialog or footer"
    OPTION = "one of several options"
    CHOSEN = "in the option that is selected"
    LINKED = "goes with a link to another page"
    HIDDEN = "hidden"
    STRUCK = "struck through"
    ICON = "has an icon of its own"
    # What its element is called
    NAMED_PRICE = "its element is called a price"
    NAMED_CURRENT = "its element is called the current price"
    NAMED_FORMER = "its element is called a former price"
    NAMED_OTHER = "its element is called a saving, a charge or the like"
    # How it is written
    ALONE = "stands alone"
    NO_SIGN = "has no currency sign"
    BARE_INTEGER = "could be any number"
    ZERO = "zero"
    IN_PROSE = "in a sentence"
    BRACKETED = "in brackets"
    AFTER_DASH = "after a dash, as the top of a range is"
    # What its label says
    LABELLED_PRICE = "labelled as the price"
    STARTING = "labelled as the starting price"
    FROM = "after the word from"
    PER_PIECE = "for each piece"
    PER_OTHER = "per something unknown"
    WITH_TAX = "with tax"
    UNKNOWN_LABEL = "labelled as something unknown"
    CALLED_OTHER = "called something else by the words of its line"
    LABELLED_FORMER = "labelled as a former or list price"
    CONDITIONAL = "for members, subscribers or a used item"
    UPCOMING = "a price that has not begun"
    BULK = "for a larger quantity"
    BEFORE_TAX = "before tax"
    SAVING = "a saving"
    INSTALMENT = "an instalment"
    UNIT_PRICE = "a unit price"
    CHARGE = "shipping or another charge"
    TOTAL = "a basket total"
    # How it compares with the amounts around it
    FIRST = "the nearest price to the title"
    AFTERTHOUGHT = "after the first offer's buy button"
    REDUCED = "beside a higher former price"
    SUPERSEDED = "a regular price beside a lower one"
    LOWER_TWIN = "the lower of two prices side by side"
    QUALIFIED = "has a label of its own, beside a bare price"
    NET_OF_NEIGHBOUR = "the price beside it less tax"
    CONVERTED = "the price again, in a second currency or in cents"
    SHARE = "the price of one piece of the pack"
    PACK = "the price of the pack, beside one by the measure"
    RANGE_LOW = "the low end of a range"
    RANGE_TOP = "the top of a range"


FORMER = frozenset({Mark.STRUCK, Mark.LABELLED_FORMER, Mark.SUPERSEDED})
ELSEWHERE = frozenset({Mark.IN_TILE, Mark.IN_STRIP, Mark.IN_FRAME})
ANOTHER_KIND = frozenset(
    {Mark.SAVING, Mark.INSTALMENT, Mark.UNIT_PRICE, Mark.CHARGE, Mark.TOTAL, Mark.UPCOMING}
    | {Mark.CONVERTED, Mark.SHARE}
)
OTHER = FORMER | ELSEWHERE | ANOTHER_KIND | {Mark.HIDDEN, Mark.ZERO, Mark.RANGE_TOP}
"""The page says that the amount is something other than its price."""
FOR_SOME = frozenset({Mark.CONDITIONAL, Mark.BULK, Mark.BEFORE_TAX, Mark.NET_OF_NEIGHBOUR})
"""It is a price, but not what any shopper pays for one."""
_NOT_PLAIN = OTHER | FOR_SOME | {Mark.IN_PROSE, Mark.OPTION, Mark.NAMED_FORMER, Mark.NAMED_OTHER}


@dataclass(slots=True, eq=False)
class PriceCandidate:
    amount: ShownAmount
    below_title: int | None
    above_button: int | None
    """In runs. Negative on the other side; None if the page has no such thing."""
    marks: frozenset[Mark] = frozenset()
    before: str = ""
    after: str = ""
    """The words that go with it."""
    loose: str = ""
    """The short lines around it that no other amount has as its label, and the words of its icons and tooltips."""
    around: str = ""
    """The text of a few runs on each side."""
    since: tuple[str, ...] = ()
    """The runs before it, as far as an amount beside it could stand."""
    sentence: int = 0
    """How many words run on around its element, in the same line."""
    names: str = ""
    """The class and id words of the elements that hold it and no other amount."""

    @property
    def value(self) -> Decimal:
        return self.amount.value

    @property
    def sign(self) -> str:
        return self.amount.sign

    @property
    def node(self) -> Element:
        return self.amount.node

    @property
    def span(self) -> range:
        return self.amount.span

    def has(self, *marks: Mark) -> bool:
        """Whether it has any of these."""
        return not self.marks.isdisjoint(marks)

    @property
    def is_other(self) -> bool:
        return not OTHER.isdisjoint(self.marks)

    @property
    def is_plain(self) -> bool:
        """Whether nothing says that it is other than the price that anyone pays."""
        return _NOT_PLAIN.isdisjoint(self.marks)

    @property
    def is_offered(self) -> bool:
        """Whether it is plain, and something also says that it is a price of this product."""
        marks = self.marks
        if not self.is_plain or Mark.FIRST in marks:
            return self.is_plain
        is_called = self.has(Mark.NAMED_PRICE, Mark.LABELLED_PRICE) and Mark.FAR_FROM_TITLE not in marks
        is_doubtful = self.has(Mark.UNKNOWN_LABEL, Mark.QUALIFIED, Mark.LINKED)
        return (is_called or self.has(Mark.NEAR_TITLE, Mark.NEAR_BUTTON)) and not is_doubtful

    @property
    def is_former(self) -> bool:
        """Whether this is a price from before a sale, and nothing else is wrong with it."""
        return self.is_other and self.marks & OTHER <= FORMER

    @property
    def objection(self) -> Mark | None:
        """The first mark that says that it is no plain price."""
        return next(
            (mark for mark in Mark if mark in self.marks & (OTHER if self.is_other else _NOT_PLAIN)), None
        )

    def is_beside(self, other: "PriceCandidate") -> bool:
        return abs(self.span.start - other.span.start) <= BESIDE

    def claim(self, field: str = "price") -> Claim:
        return Claim(field, self.value, "visible", node=self.node)
