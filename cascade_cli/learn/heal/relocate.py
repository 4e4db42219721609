"""Find a fingerprinted element again on a changed page, which may be another product's.

Scrapling always returns something, and takes half a second over a whole page. So the page is first narrowed
to the few elements that could hold the value and stand among the same words. Scrapling chooses among those.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from lxml.html import HtmlElement, html_parser

from cascade_cli.core.judge import ranked_tags
from cascade_cli.core.page import Element, Page, T, once_per_page
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import Mark, PriceTag, view_of
from cascade_cli.learn.fingerprints import Fingerprint, Place, naming_attributes, place_of, wording

ALIKE = 0.4
"""The likeness from which a place may be the fingerprinted one."""
SURE = 0.5
"""The same for a value that may be any text, so that only its place tells it from its neighbours."""
CLOSE = 0.1
"""Places whose likeness differs by less are left for Scrapling to tell apart."""
MOST_PROPOSED = 12
MOST_COMPARED = 60
WEIGHTS = {"before": 0.35, "after": 0.3, "text": 0.15, "element": 0.1, "distance": 0.1}
SLACK = 12
"""How many runs a place may move, from or to the title, before its distance counts for nothing."""


def relocate_price(page: Page, known: Fingerprint) -> PriceTag | None:
    """The amount that stands where the price stood, if it could be a price and no other stands there too."""
    for tags in (view_of(page).near_tags, ranked_tags(page)):
        live = [each for each in tags if not each.is_other][:MOST_COMPARED]
        own = (each for each in live if _may_be_the_price(page, each, known))
        if close := _closest({each: _likeness(_place(page, each), known.places) for each in own}):
            if len({each.value for each in close}) > 1:
                return None
            node = _proposed(known, [each.node for each in close])
            return next(each for each in close if each.node is node)
    return None


def relocate_element(page: Page, known: Fingerprint) -> Element | None:
    """The element between the same words as before, unless it is only a neighbour that has moved up."""
    nodes = list(dict.fromkeys(_beside_known_words(page, known.places)))[:MOST_COMPARED]
    sides = {text for place in known.places for text in (*place.before, *place.after)}
    sides -= {place.text for place in known.places}
    places = {node: place for node in nodes if (place := place_of(page, node)).text not in sides}
    close = _closest({node: _likeness(place, known.places) for node, place in places.items()}, SURE)
    return _proposed(known, close) if close else None


def was_another_amount(page: Page, amount: PriceTag, known: Fingerprint) -> bool:
    """Whether the old pages had this amount too, beside the price: another seller's offer, say."""
    place = _place(page, amount)
    beside = (
        each for each in view_of(page).near_tags if each.value != amount.value and each.is_beside(amount)
    )
    if _was_one_of_two(place, known) and next(beside, None) is None:
        return True
    return _likeness(place, known.others) > max(_likeness(place, known.places), ALIKE)


def left_a_gap(page: Page, known: Fingerprint) -> bool:
    """Whether the words on both sides of the old place are still there, with no amount between them."""
    texts = _wordings(page)
    sides = {(place.before[0], place.after[0]) for place in known.places}
    following = ((text, texts[index + 1 : index + 3]) for index, text in enumerate(texts))
    return any(
        after in rest and "0" not in "".join(rest[: rest.index(after)])
        for text, rest in following
        for before, after in sides
        if text == before
    )


def _was_one_of_two(place: Place, known: Fingerprint) -> bool:
    """A discount's badge came with two amounts. If it is still there beside one, that may be either."""
    badges = set(filter(_is_discount, (place.before[0], place.after[0])))
    return any(each.text == place.text and badges & {*each.before, *each.after} for each in known.others)


def _is_discount(text: str) -> bool:
    """Such as "-0%" or "Save 0%", and not a tax rate."""
    worded = any(map(str.isalpha, text))
    return "%" in text and (not worded or bool(pattern("price_saving", "price_saving_after").search(text)))


def _may_be_the_price(page: Page, amount: PriceTag, known: Fingerprint) -> bool:
    """A removed price's neighbours close up around other amounts, so one next to it must be the very same."""
    place = _place(page, amount)
    if not any(each.before[0] == place.before[0] or each.after[0] == place.after[0] for each in known.places):
        return False
    return not (was_another_amount(page, amount, known) or _is_relabelled(page, amount, known))


def _is_relabelled(page: Page, amount: PriceTag, known: Fingerprint) -> bool:
    """New words that do not say "price" may say anything: "Gift box £4" has only taken the price's place."""
    if not amount.has(Mark.UNKNOWN_LABEL):
        return False
    place = _place(page, amount)
    inside = any(map(str.isalpha, amount.amount.before))
    return not any(
        each.text == place.text if inside else each.before[0] == place.before[0] for each in known.places
    )


def _place(page: Page, amount: PriceTag) -> Place:
    places, shown = _places(page), amount.amount
    if shown not in places:
        places[shown] = place_of(page, shown.node, shown.span)
    return places[shown]


@once_per_page
def _places(page: Page) -> dict[object, Place]:
    return {}


def _likeness(seen: Place, known: Iterable[Place]) -> float:
    """From 0 to 1, how like the nearest of the known places this one is."""

    def likeness(place: Place) -> float:
        before, after = place.fit(seen)
        marks = {
            "before": before,
            "after": after,
            "text": place.text == seen.text,
            "element": place.element == seen.element,
            "distance": max(1 - abs(place.below_title - seen.below_title) / SLACK, 0),
        }
        return sum(WEIGHTS[name] * mark for name, mark in marks.items())

    return max(map(likeness, known), default=0)


def _closest(likeness: dict[T, float], least: float = ALIKE) -> list[T]:
    best = max(likeness.values(), default=0)
    ranked = sorted(likeness, key=likeness.__getitem__, reverse=True) if best >= least else []
    return [each for each in ranked if best - likeness[each] < CLOSE][:MOST_PROPOSED]


def _beside_known_words(page: Page, places: Sequence[Place]) -> Iterator[Element]:
    """The elements that begin just after the run that came before, or end just before the one after."""
    runs = view_of(page).runs
    before, after = {each.before[0] for each in places}, {each.after[0] for each in places}
    for index, text in enumerate(_wordings(page)):
        for step, known in ((+1, before), (-1, after)):
            if text in known and 0 <= index + step < len(runs):
                lineage = reversed(runs.path(runs.holder(index + step)))
                yield from (node for node in lineage if index not in runs.span(node))


@once_per_page
def _wordings(page: Page) -> list[str]:
    return [wording(page, index) for index in range(len(view_of(page).runs))]


def _proposed(known: Fingerprint, nodes: Sequence[Element]) -> Element:
    """Scrapling's choice, from a skeleton of the page that has only these elements and their ancestors."""
    if len(set(nodes)) == 1:
        return nodes[0]
    from scrapling.parser import Selector

    copies: dict[Element, HtmlElement] = {}
    for node in nodes:
        for each in (*reversed(list(node.iterancestors())), node):
            if each not in copies:
                copies[each] = _bare_copy(each)
                if (parent := each.getparent()) is not None:
                    copies[parent].append(copies[each])
    best = Selector(root=next(iter(copies.values()))).relocate(asdict(known.element), percentage=0)
    return next((node for node in nodes if copies[node] in best), nodes[0])


def _bare_copy(node: Element) -> HtmlElement:
    """HTML allows names and characters that lxml will not put in a new element."""
    twin = html_parser.makeelement(node.tag if str(node.tag).isalnum() else "div")
    twin.attrib.update({name: _printable(value) for name, value in naming_attributes(node).items()})
    twin.text = _printable((node.text or "")[:200])
    return twin


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
