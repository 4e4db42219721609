"""The cards of a page: the like blocks that each hold one product's link, found by their repetition."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from statistics import median_low

from cascade_cli.core.listing.parts import completing
from cascade_cli.core.page import Element
from cascade_cli.core.values.words import phrase_in
from cascade_cli.core.view import PriceCandidate, View
from cascade_cli.core.view.elements import LESSER_HEADINGS, first, names_of
from cascade_cli.core.view.links import Link
from cascade_cli.core.view.tags import CandidateReader

MOST_RUNS = 250
"""A card may hide a whole quick view."""
MOST_RUNS_ALONE = 30
"""For a card with no twin to show where it ends."""
MOST_TAGS = 24
LEAST_FOR_A_BADGE = 4


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    node: Element
    link: Link
    is_priced: bool
    spans: tuple[range, ...]
    """Its runs of text: those of `node`, and of the rows or cells that complete it."""
    rest: tuple[Element, ...] = ()

    @property
    def runs(self) -> Iterator[int]:
        return chain.from_iterable(self.spans)

    def iter(self, *tags: str) -> Iterator[Element]:
        """Yield its elements with these tags, or all of them."""
        return chain.from_iterable(part.iter(*tags) for part in (self.node, *self.rest))


def card_groups(view: View) -> list[list[Card]]:
    """Each group's cards share a layout, and some show an amount. No card overlaps another."""
    twins: dict[object, list[Link]] = defaultdict(list)
    for link in view.links:
        if link.kind != "other" and not _is_facet(view, link):
            twins[_layout(view, link.node)].append(link)
    alike = map(_without_badges, twins.values())
    drafts = [(links, cards) for links in alike if _is_priced(cards := _cards(view, links, set()))]
    drafts.sort(key=lambda draft: -_merit(draft[1]))
    groups: list[list[Card]] = []
    taken: set[Element] = set()
    around_taken: set[Element] = set()
    for links, draft in drafts:
        free = [link for link in links if taken.isdisjoint(view.runs.path(link.node))]
        cards = _cards(view, free, around_taken) if taken else draft
        if _is_priced(cards):
            groups.append(cards)
            taken.update(part for card in cards for part in (card.node, *card.rest))
            around_taken.update(block for card in cards for block in view.runs.path(card.node))
    return groups


def card_tags(view: View, card: Card, name: range = range(0)) -> list[PriceCandidate]:
    """Its amounts, with their marks. `name` has the runs of its product's name, which labels none of them."""
    reader = CandidateReader(view.page, view.amounts, None, None, None, view.is_struck)
    barred = {*name, *_delivery_badges(view, card)}
    parts = ((list(islice(view.amounts.within(span), MOST_TAGS)), span) for span in card.spans)
    return [tag for amounts, span in parts for tag in reader.read_tile(amounts, span, barred)]


def _delivery_badges(view: View, card: Card) -> Iterator[int]:
    """The runs of its links such as "2-day delivery", which label no price that follows them."""
    for link in card.iter("a"):
        span = view.runs.span(link)
        if len(span) == 1 and phrase_in(view.runs.texts[span.start][:40], "price_shipping"):
            yield span.start


def _is_facet(view: View, link: Link) -> bool:
    """The same listing, sorted or filtered. Old shops serve every page from one script, though."""
    is_here = link.url.partition("?")[0] == (view.page.url or "").partition("?")[0]
    return is_here and link.kind != "product" and first(link.node, "img") is None


def _layout(view: View, link: Element) -> object:
    """What the links of sibling tiles share."""
    path = view.runs.path(link)
    classes = tuple(block.get("class", "").partition(" ")[0].rstrip("0123456789") for block in path[-2:])
    return tuple(block.tag for block in path[-5:]), classes, first(link, "img") is None


def _without_badges(links: list[Link]) -> list[Link]:
    """A link that recurs from tile to tile is a brand's, a category's or an offer's."""
    turns = Counter(url for url, _ in groupby(link.url for link in links))
    return [link for link in links if turns[link.url] < LEAST_FOR_A_BADGE]


def _cards(view: View, links: list[Link], barred: set[Element]) -> list[Card]:
    """For each link, the largest block that holds no twin which leads elsewhere, and is not `barred`."""
    runs = view.runs
    leads_to: dict[Element, Link] = {}
    shared: set[Element] = set()
    for link in links:
        for block in reversed(runs.path(link.node)):
            if block in shared:
                break
            if leads_to.setdefault(block, link).url != link.url:
                shared.update(runs.path(block))
                break
    free = [link for link in links if link.node not in shared and link.node not in barred]
    heights = [_height(view, link.node, shared, barred) for link in free]
    # A tile may be the only one of its layout in its row, and must not take the row for itself.
    usual = median_low(heights) if len(heights) > 2 else max(heights, default=0)
    found: dict[Element, Link] = {}
    for link, height in zip(free, heights, strict=True):
        found.setdefault(runs.path(link.node)[-1 - min(height, usual)], link)
    for row in [node for node in found if node.tag == "tr"][
        ::-1
    ]:  # an item's second row may link to it again
        if (above := row.getprevious()) in found and found[above].url == found[row].url:
            del found[row]
    rests = completing(view, list(found))
    return [_card(view, node, link, rests.get(node, ())) for node, link in found.items()]


def _card(view: View, node: Element, link: Link, rest: tuple[Element, ...]) -> Card:
    spans: list[range] = []
    for span in sorted(map(view.runs.span, (node, *rest)), key=lambda span: span.start):
        is_joined = spans and spans[-1].stop == span.start
        spans.append(range(spans.pop().start, span.stop) if is_joined else span)
    return Card(node, link, any(map(view.amounts.any_within, spans)), tuple(spans), rest)


def _height(view: View, link: Element, shared: set[Element], barred: set[Element]) -> int:
    """How many levels above its link a card stands."""
    runs, blocks = view.runs, [link]
    for block in link.iterancestors():
        if block in shared or block in barred:
            return len(blocks) - 1
        if block.tag in ("main", "body", "html") or len(runs.span(block)) > MOST_RUNS:
            break
        blocks.append(block)
    compact = (block for block in blocks[1:] if len(runs.span(block)) <= MOST_RUNS_ALONE)
    return sum(first(block, "h1", "nav") is None for block in compact)


def _is_priced(cards: list[Card]) -> bool:
    """Sold-out tiles may show no price, but a menu with one offer in it is no grid."""
    return 0 < len(cards) <= 4 * sum(card.is_priced for card in cards)


def _merit(cards: list[Card]) -> float:
    """A tile's own link, unlike its brand's or its reviews', is on every tile and has its picture or its name."""
    priced = {card.link.url: card.link for card in cards if card.is_priced}
    sample = list(islice(priced.values(), 5))
    return len(priced) * (1 + sum(map(link_weight, sample)) / len(sample) / 8)


def link_weight(link: Link) -> int:
    """How much it looks like the link of a tile."""
    node = link.node
    near = [node, *islice(node.iterancestors(), 2), *islice(node.iter(*LESSER_HEADINGS), 1)]
    is_titled = any(block.tag in LESSER_HEADINGS or is_named_title(block) for block in near)
    has_picture = first(node, "img", "picture") is not None
    return (
        {"product": 3, "listing": -5}.get(link.kind, 0) + (2 if has_picture else 0) + (1 if is_titled else 0)
    )


def is_named_title(node: Element) -> bool:
    names = names_of(node)
    return (" title " in names or " name " in names) and " brand " not in names and " vendor " not in names
