"""What a page says of its product's stock: in words, and through the buy button."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cascade_cli.core.claims import Claim, Doubt, Locator, StockSigns
from cascade_cli.core.page import Element
from cascade_cli.core.readers.rows import row_claims
from cascade_cli.core.record import UNAVAILABLE, Availability
from cascade_cli.core.values import parse_availability, parse_stock_count
from cascade_cli.core.values.availability import split_answer
from cascade_cli.core.values.words import pattern, phrase_in
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.button import REACH
from cascade_cli.core.view.elements import is_disabled, lineage, names_of
from cascade_cli.core.view.labels import labelled
from cascade_cli.core.view.marks import FAR_APART
from cascade_cli.core.view.roles import roles_of

LONGEST_LINE = 110
_LONGEST_LOOSE_LINE = 70
_MOST_CONTROLS = 200
_COUNTS = ("in_stock", "stock_count", "stock_label", "stock_left")
PHRASES = (
    *_COUNTS,
    *("out_of_stock", "preorder", "backorder", "discontinued"),
    *("notify", "stock_due", "date_unknown", "lead_time"),
)
"""The kinds of word that make a line one about stock."""
# `size-small` and `color-price` are styling, so those words count only as the name of a control.
_NAMED_ASIDE = re.compile(
    r" (?:swatch\w*|sizes|colou?rs|variants|variations|options|pickup|collect|stores|legend|reviews?|faq"
    r"|(?:size|colou?r|variant|variation|option|store) (?:list|select\w*|picker|item|option|value|button)) "
    r"|(?:^|\|) (?:product )?(?:size|variant|option) \|"
)
_NAMED_GONE = re.compile(
    r" (?:sold ?out|out ?of ?stock|no ?stock|unavailable|not available|oos|notify|back in) "
)


def stock_signs(view: View) -> StockSigns:
    """Return what the page's words and its buy button say of the product's stock."""
    lines = stock_lines(view)
    return StockSigns({line: said_in(view, line) for line in lines}, button_claim(view, lines))


def stock_lines(view: View) -> list[Claim]:
    """Statements about the whole product, those that the markup marks as such first."""
    claims = [*row_claims(view, "availability"), *_lines(view), *_of_all_options(view)]
    return sorted(claims, key=lambda claim: (Doubt.LOOSE in claim.doubts, len(claim.doubts)))


def button_claim(view: View, lines: Sequence[Claim]) -> Claim | None:
    """A disabled "Add to cart" says nothing: many shops enable it once a size is chosen."""
    button = view.buy_button
    if button is None:
        return _pictured(view) or _offer_to_notify(view)
    shown = visible_text(button)
    if state := parse_availability(shown or button.get("value")):
        return Claim("availability", state, "visible", Locator(attr=None if shown else "value"), button)
    if _looks_disabled(button) or _is_an_add_ons(view, button, lines):
        return None
    return Claim("availability", "in_stock", "visible", doubts=(Doubt.IMPLIED,))


def _pictured(view: View) -> Claim | None:
    """Shops whose button is a picture swap it for one that says "Sold out"."""
    for image in islice(view.box.iter("img"), 40):
        caption = image.get("alt", "").strip()
        says_so = len(caption) <= 20 and pattern("out_of_stock").fullmatch(caption)
        if says_so and view.shows(image) and view.runs.span(image).start - view.start in range(FAR_APART):
            return Claim("availability", "out_of_stock", "visible", Locator(attr="alt"), image)
    return None


def _offer_to_notify(view: View) -> Claim | None:
    """A form that offers to write when the product is back stands in the place of the button."""
    for form in islice(view.page.tagged("button", "input", "form"), _MOST_CONTROLS):
        span = view.runs.span(form)
        if span.start - view.start in range(REACH // 2) and len(span) <= 3:
            caption = form.get("value", "") if form.tag == "input" else " ".join(view.runs.shown(span))
            is_offer = phrase_in(caption[:LONGEST_LINE], "notify") and not phrase_in(
                caption[:LONGEST_LINE], "stock_elsewhere"
            )
            if is_offer and view.shows(form) and not _is_among_sizes(view, form):
                return Claim(
                    "availability",
                    "out_of_stock",
                    "visible",
                    Locator(attr="value" if form.tag == "input" else None),
                    form,
                )
    return None


def count_claims(view: View, lines: Sequence[Claim]) -> Iterator[Claim]:
    for line in lines:
        if line.value == "in_stock" and line.node is not None:
            text = said_in(view, line)
            if not text.isdecimal() and (count := parse_stock_count(text)):
                yield Claim("stock_count", count, "visible", line.locator, line.node, line.doubts)
    runs = view.runs
    for index in view.near:  # in a list, the label and the number have no element to themselves
        if index and runs.texts[index].isdecimal() and runs.holder(index).tag in ("dd", "td"):
            is_labelled = pattern("stock_label").fullmatch(runs.texts[index - 1].rstrip(" :："))
            if is_labelled and view.shows(node := runs.holder(index)):
                yield Claim("stock_count", parse_stock_count(runs.texts[index]), "visible", node=node)


def said_in(view: View, line: Claim) -> str:
    """The words of one of `stock_lines`."""
    assert line.node is not None
    if line.locator.label:
        return next(labelled(view.runs, line.node, line.locator.label), ("",))[0]
    return visible_text(line.node)


def _lines(view: View) -> Iterator[Claim]:
    runs = view.runs
    marked = {
        index: None for node in view.named("stock") if len(span := runs.span(node)) <= 8 for index in span
    }
    for index in marked | dict.fromkeys(view.near):
        text = runs.texts[index]
        if len(text) > (LONGEST_LINE if index in marked else _LONGEST_LOOSE_LINE):
            continue
        text = text[::2] if text[1:2] == " " and not text[1::2].strip() else text  # "S O L D"
        if is_number := text.isdecimal():  # "Only <b>3</b> left"
            text = " ".join(runs.texts[max(index - 1, 0) : index + 2])[:LONGEST_LINE]
        if not (found := phrase_in(text, *(_COUNTS if is_number else PHRASES))):
            continue
        holder = runs.path(runs.holder(index))[-2:][0 if is_number else -1]
        if (is_number and len(runs.span(holder)) > 3) or not view.shows(holder):
            continue
        is_marked = index in marked or any("stock" in roles_of(each) for each in runs.path(holder)[-2:])
        line = visible_text(holder) if len(runs.span(holder)) <= 4 else text
        if not is_number and (answered := _with_its_answer(view, index)):
            text, line, is_marked = answered, answered, True
        state = parse_availability(line) if is_marked or len(line) <= LONGEST_LINE else None
        if not state or (is_number and not phrase_in(line, *_COUNTS)):
            continue
        is_statement = _is_statement(line if is_number else text, found, state, is_marked)
        if is_statement and not _is_aside(view, holder, line):
            yield Claim(
                "availability",
                state,
                "visible",
                node=holder,
                doubts=_doubts(holder, is_marked or _heads_the_button(view, index, text)),
            )


def _with_its_answer(view: View, index: int) -> str | None:
    """Return a label with the yes or no that follows it, on its line or in the next cell."""
    runs, text = view.runs, view.runs.texts[index]
    is_a_label = text.endswith((":", "?")) or runs.holder(index).tag in ("th", "td", "dt")
    whole = f"{text}: {''.join(runs.texts[index + 1 : index + 2])}" if is_a_label else text
    return next((each for each in (text, whole) if split_answer(each)), None)


def _of_all_options(view: View) -> Iterator[Claim]:
    """A product is sold out if every option of its drop-down says so."""
    for select in islice(view.box.iter("select"), 4):
        span = view.runs.span(select)
        if (
            span
            and all(phrase_in(view.runs.texts[at][-30:], "out_of_stock") for at in span)
            and view.is_own(select)
        ):
            yield Claim("availability", "out_of_stock", "visible", node=select)


def _heads_the_button(view: View, index: int, text: str) -> bool:
    """A bare "Sold out" just above the buy button is where a shop states its stock, whatever its element is called."""
    if view.buy_button is None or not pattern("out_of_stock").fullmatch(text):
        return False
    return 0 < view.runs.span(view.buy_button).start - index <= 3


def _doubts(holder: Element, is_marked: bool) -> tuple[Doubt, ...]:
    if not is_marked:
        return (Doubt.LOOSE,)
    names = "".join(map(names_of, islice(lineage(holder), 3)))
    return (Doubt.STANDBY,) if _NAMED_GONE.search(names) else ()


def _is_statement(text: str, phrase: re.Match[str], state: Availability, is_marked: bool) -> bool:
    """ "Available" is a statement; "Available in three colours" and "Out of stock?" are not."""
    if text.endswith(("?", ":")):
        return state == "backorder" and text.endswith(":")  # it heads a note on the delay
    if parse_stock_count(text) is not None:
        return True
    rest = sum(map(str.isalpha, text)) - sum(map(str.isalpha, phrase[0]))
    is_plain = " " in phrase[0] and (phrase.start() == 0 or phrase[0][0].isdecimal())
    return is_marked or is_plain or rest <= 3 or state != "in_stock"


def _is_aside(view: View, holder: Element, line: str) -> bool:
    """Whether the words are about one size, a branch or a service, and not about the product."""
    opening = line.partition(". ")[0]  # a further sentence only explains
    if pattern("stock_elsewhere").search(opening if parse_availability(opening) else line) or _is_unlit_badge(
        view, holder
    ):
        return True
    for block in view.runs.path(holder)[:-6:-1]:
        if block is view.buy_button or view.start in view.runs.span(block):
            break
        if block.tag in ("option", "select") or block.get("role") in ("option", "radio", "listbox"):
            return True
        if block.tag == "label" and not (pattern("stock_label").match(line) or phrase_in(line, "notify")):
            return True
        if block.tag in ("li", "button") and _is_among_sizes(view, block):
            return True
        if block.tag == "a" and view.leads_away(block) and "stock" not in roles_of(block):
            return True
        is_all_the_form_has = block.tag == "form" and len(view.runs.span(block)) == 1
        if (
            _NAMED_ASIDE.search(names_of(block))
            and not _holds_button(view, block)
            and not is_all_the_form_has
        ):
            return True
    return False


def _is_among_sizes(view: View, block: Element) -> bool:
    """Whether it, and a like element beside it, both open with a caption as short as "XL" or "10.5"."""
    runs = view.runs
    beside = (
        each for each in (block.getprevious(), block.getnext()) if each is not None and each.tag == block.tag
    )
    are_short = [bool(span) and len(runs.texts[span.start]) <= 4 for span in map(runs.span, (block, *beside))]
    return are_short[0] and any(are_short[1:])


def _is_unlit_badge(view: View, holder: Element) -> bool:
    """Shopify's themes print every badge, and show the one that a class on the price's block picks."""
    if "badge" not in (own := holder.get("class", "")) or "sold-out" not in own:
        return False
    blocks = [each.get("class", "").split() for each in view.runs.path(holder)[-4:-1]]
    return any("price" in names and "price--sold-out" not in names for names in blocks)


def _holds_button(view: View, block: Element) -> bool:
    return view.buy_button is not None and block in view.runs.path(view.buy_button)


def _is_an_add_ons(view: View, button: Element, lines: Sequence[Claim]) -> bool:
    """Where the offer by the title is sold out, a button far below it sells something else."""
    runs = view.runs
    gone = (line.node for line in lines[:1] if line.value in UNAVAILABLE)
    return any(
        node is not None and runs.span(button).start - runs.span(node).stop > FAR_APART for node in gone
    )


def _looks_disabled(button: Element) -> bool:
    if is_disabled(button):
        return True
    return any(name.endswith("disabled") and ":" not in name for name in button.get("class", "").split())
