"""Short CSS selectors for an element, those most likely to hold on other pages first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice, takewhile

from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.view import visible_text
from cascade_cli.learn import names
from cascade_cli.learn.cache import per_sample

NAMING_ATTRIBUTES = (
    "itemprop",
    "data-testid",
    "data-test-id",
    "data-test",
    "data-qa",
    "data-cy",
    "data-price-type",
)
TAG_COSTS = {
    "h1": 0.75,
    "main": 1.5,
    "ins": 1.5,
    "table": 2.5,
    "dl": 2.5,
    "h2": 2.5,
    "form": 2.5,
    "article": 2.5,
}
OTHER_TAG = 3.25
UNSCOPED = 1.25
"""Added for a bare class: one that is alone on the samples may not be on a page with a strip of products."""
ANCHOR = 0.6
"""The share of its own cost that an ancestor adds."""
LOOSE = 2.25
"""Added for a bare tag in a block that holds other text: where the value is missing, it reads something else."""
ANYWHERE = 3.0
"""Added for a bare tag with no ancestor at all."""
SECOND_HEADING = 3.6
"""Added for a bare `h1`, and a third of it in a block with other text: a description may have one of its own."""
LATER_CLASS = 0.1
"""Of generated classes, the first says what an element is, and later ones often what state it is in."""
POSITION = 5.0
WHOLE_PATH = 14.0
"""For a layout of bare tables, where nothing has a name."""
LONGEST_PATH = 60
MOST_ANCESTORS = 12
MOST_STEPS = 6
MOST_CHECKED = 120
"""Of a selector's matches. A locator reads fewer, and nested wrappers of one name may be a thousand."""

_IDENTIFIER = re.compile(r"-?[A-Za-z_][A-Za-z\d_-]*")
_OTHER_NAMING = frozenset({"id", "name", "property", "style", *NAMING_ATTRIBUTES})
_FONT_SIZE = re.compile(r"font-size: ?[\d.]+[a-z]{2,3}")
_PLAIN_VALUE = re.compile(r"[\w .:/-]{1,80}")


@dataclass(frozen=True, slots=True)
class _Step:
    """A selector with no combinator, and all that it matches."""

    css: str
    cost: float
    matches: frozenset[Element]


def selector_for(page: Analysis, node: Element) -> str:
    """The best selector that gives this element's text and no other."""
    return next((css for _, css in selectors(page, node)), None) or by_position(node)


def selectors(
    page: Analysis, node: Element, key: str = "", *, among_others: bool = False, most: int | None = None
) -> list[tuple[float, str]]:
    """Each selector with its cost, cheapest first. All that one matches on this page reads alike.

    With `among_others` it may match the element's siblings and cousins too, as in a list of authors.
    """
    if (asked := (node, key, among_others, most)) in (known := _index(page).selectors):
        return known[asked]
    runs, text = page.view.runs, visible_text(node)
    span, is_shown = runs.span(node), not runs.is_hidden(node)
    alike = {node: True}
    family = next(islice(node.iterancestors(), 1, None), page.root)

    def is_harmless(other: Element) -> bool:
        if other not in alike:
            other_span = runs.span(other)
            same = len(other_span) == len(span) and (
                bool(span and other_span == span) or visible_text(other) == text
            )
            same = same and (bool(text) or dict(other.attrib) == dict(node.attrib))
            akin = (
                among_others
                and other.tag == node.tag
                and family in islice(other.iterancestors(), MOST_ANCESTORS)
            )
            alike[other] = same or akin or (is_shown and runs.is_hidden(other))
        return alike[other]

    found: dict[str, float] = {}
    chains = (
        (round(cost, 3), css, matches) for cost, css, matches in _chains(page, node, names.cues_for(key))
    )
    for cost, css, matches in sorted(chains, key=lambda found: found[:2]):
        if len(found) == most:
            break
        if css not in found and all(map(is_harmless, islice(matches, MOST_CHECKED))):
            found[css] = cost
    return known.setdefault(asked, [(cost, css) for css, cost in found.items()])


def by_whole_path(node: Element) -> Iterator[tuple[float, str]]:
    """Yield the selector that goes by positions alone, unless the element is nested too deep."""
    if next(islice(node.iterancestors(), LONGEST_PATH, None), None) is None:
        yield WHOLE_PATH, by_position(node)


def as_first(page: Analysis, box: Element) -> Iterator[str]:
    """Yield an XPath for each class of which the element is the first of several."""
    for name in filter(_IDENTIFIER.fullmatch, box.get("class", "").split()[:3]):
        alike = _index(page).listed[f".{name}"]
        if len(alike) > 1 and alike[0] is box:
            yield first_of(name)


def first_of(name: str) -> str:
    """Return the XPath of a page's first element with a class."""
    return f"({_with_class(name)})[1]"


def below(path: str, node: Element) -> Iterator[str]:
    """Yield the XPath of an element under `path` by its first class, if it has one."""
    for name in filter(_IDENTIFIER.fullmatch, node.get("class", "").split()[:1]):
        yield path + _with_class(name)


def _with_class(name: str) -> str:
    return f"//*[contains(concat(' ', normalize-space(@class), ' '), ' {name} ')]"


def by_text_position(page: Analysis, index: int) -> Iterator[tuple[float, str]]:
    """XPaths for one of an element's several runs, such as a line of an address, from a named ancestor."""
    holder = page.view.runs.holder(index)
    for height, block in enumerate([holder, *islice(holder.iterancestors(), MOST_ANCESTORS)]):
        for attribute in ("itemprop", "id", "class"):
            if _PLAIN_VALUE.fullmatch(name := block.get(attribute, "")):
                start = f'//{xpath_step(block)}[@{attribute}="{name}"]'
                cost = POSITION + ANCHOR * names.cost_of(name, frozenset()) + 0.5 * height
                yield cost, "/".join([start, *steps_down(block, holder), text_step(page, index)])
    steps = ["/*", *steps_down(page.root, holder), text_step(page, index)]
    yield WHOLE_PATH, "/".join(steps)


def steps_down(top: Element, node: Element) -> list[str]:
    """The XPath steps from an ancestor to an element, by position."""
    blocks = takewhile(lambda block: block is not top, chain([node], node.iterancestors()))
    return [f"{xpath_step(block)}[{_rank(block)}]" for block in blocks][::-1]


def text_step(page: Analysis, index: int) -> str:
    """The XPath step from an element to one of its runs."""
    runs = page.view.runs
    holder = runs.holder(index)
    rank = sum(runs.holder(at) is holder for at in range(runs.span(holder).start, index + 1))
    return f"text()[normalize-space()][{rank}]"


def xpath_step(node: Element) -> str:
    return str(node.tag) if _IDENTIFIER.fullmatch(str(node.tag)) else "*"


def containers(page: Analysis, node: Element) -> list[tuple[float, str]]:
    """Selectors for the element or one around it, cheapest first, for a label to be sought in."""
    cues = names.cues_for("spec_table") | names.cues_for("")
    found = {"body": names.LAYOUT}
    for height, block in enumerate([node, *islice(node.iterancestors(), MOST_ANCESTORS - 1)]):
        for step in _steps(page, block, cues)[:2]:
            found.setdefault(step.css, step.cost + 0.15 * height + 0.2 * min(len(step.matches) - 1, 10))
    return sorted((round(cost, 3), css) for css, cost in found.items())


def _chains(
    page: Analysis, node: Element, cues: frozenset[str]
) -> Iterator[tuple[float, str, Iterator[Element]]]:
    """The element's own step: alone, under an ancestor, or under an ancestor and its parent."""
    runs, path = page.view.runs, list(islice(node.iterancestors(), MOST_ANCESTORS))
    around, steps = cues | names.cues_for(""), _steps(page, node, cues)
    is_generated = any(step.cost >= names.GENERATED for step in steps)
    anchors = [
        (ANCHOR * step.cost + 0.06 * height + 0.3 * (len(step.matches) > 1), step, height)
        for height, ancestor in enumerate(path)
        for step in _steps(page, ancestor, around)[:3]
        if ancestor.tag not in ("html", "body") or (node.tag == "h1" and height == 0)
        if height == 0
        or step.cost < OTHER_TAG
        or (is_generated and step.css[0] in ".#" and height < MOST_STEPS)
        if len(path) < MOST_ANCESTORS or not step.matches.issuperset(path)  # it would scope nothing, slowly
    ]
    if "price" in cues:  # the tiles of a strip have a box that is called a price too
        anchors = [(cost + UNSCOPED * 0.6 * _is_a_price_class(step), step, up) for cost, step, up in anchors]
    anchors += [
        (ANCHOR * step.cost + 0.5, step, height + 1)
        for height, ancestor in enumerate(path[:-1][:2])
        for step in _after_title(page, ancestor)
    ]
    for step in _after_title(page, node):
        yield step.cost + UNSCOPED, step.css, iter(step.matches)
    for own in steps:
        is_own_scope, is_heading = own.css.startswith(("#", "h1")), own.css == "h1"
        is_bare = own.css == node.tag and own.cost == OTHER_TAG
        alone = UNSCOPED * (not is_own_scope) + ANYWHERE * is_bare + SECOND_HEADING * is_heading
        yield own.cost + alone, own.css, iter(own.matches)
        for cost, anchor, height in anchors:
            has_more = runs.span(path[height]) != runs.span(node)
            if is_heading and anchor.cost >= OTHER_TAG:
                cost += (1 - ANCHOR) * anchor.cost
            elif is_bare:  # the ancestor is all that it has to go by
                cost += (1 - ANCHOR) * anchor.cost + LOOSE * has_more * (1 + ("price" in cues))
            # Any name lasts as long as its own.
            elif own.cost >= names.GENERATED and anchor.cost != OTHER_TAG:
                cost = min(cost, UNSCOPED * 0.6 + 0.1 * cost)
            anywhere_below = 0.3 * (is_bare or is_heading) + SECOND_HEADING / 3 * (is_heading and has_more)
            inside = _inside(page, anchor)
            yield own.cost + cost + anywhere_below, f"{anchor.css} {own.css}", filter(inside, own.matches)
            if height:
                continue
            if len(anchor.matches) < len(own.matches):
                children = [each for parent in anchor.matches for each in parent if each in own.matches]
            else:
                children = [each for each in own.matches if each.getparent() in anchor.matches]
            for css, extra, matches in _as_child(node, own, children):
                css, total = f"{anchor.css} > {css}", own.cost + cost + extra
                yield total, css, iter(matches)
                for outer_cost, outer, _ in sorted((a for a in anchors if a[2]), key=lambda a: a[0])[:3]:
                    yield total + outer_cost, f"{outer.css} {css}", filter(_inside(page, outer), matches)


def _is_a_price_class(step: _Step) -> bool:
    return step.css[0] == "." and names.speaks_of("price", step.css) and not names.speaks_of("", step.css)


def _after_title(page: Analysis, node: Element) -> Iterator[_Step]:
    """A byline with no name of its own is known by the heading that it follows."""
    headings = [each for each in node.itersiblings(preceding=True) if each.tag == "h1"]
    if headings and _IDENTIFIER.fullmatch(tag := str(node.tag)):
        later = [(h1, each) for h1 in _index(page)["h1"] for each in h1.itersiblings() if each.tag == tag]
        if node.getprevious() is headings[0]:
            yield _Step(f"h1 + {tag}", 2.5, frozenset(each for h1, each in later if each.getprevious() is h1))
        yield _Step(f"h1 ~ {tag}", 3.0, frozenset(each for _, each in later))


def _as_child(
    node: Element, own: _Step, children: list[Element]
) -> Iterator[tuple[str, float, list[Element]]]:
    yield own.css, 0.2, children
    if own.css == node.tag:
        rank = _rank(node)
        parents = (parent for parent in {each.getparent() for each in children} if parent is not None)
        same = [each for parent in parents for each in islice(parent.iterchildren(node.tag), rank - 1, rank)]
        yield f"{own.css}:nth-of-type({rank})", POSITION, same


def _inside(page: Analysis, anchor: _Step) -> Callable[[Element], bool]:
    """A test for being below the anchor, which visits each ancestor once a page however deep it nests."""
    known = _index(page).inside.setdefault(anchor.css, {None: False})

    def is_inside(node: Element) -> bool:
        unknown, block = [], node.getparent()
        while block is not None and block not in known and block not in anchor.matches:
            unknown.append(block)
            block = block.getparent()
        found = known.get(block, True)
        known.update(dict.fromkeys(unknown, found))
        return found

    return is_inside


def _steps(page: Analysis, node: Element, cues: frozenset[str]) -> list[_Step]:
    """The ways to name one element, cheapest first. Its tag is always among them."""
    known = _index(page).steps
    if (node, cues) not in known:
        known[node, cues] = _named_steps(page, node, cues)
    return known[node, cues]


def _named_steps(page: Analysis, node: Element, cues: frozenset[str]) -> list[_Step]:
    index = _index(page)
    costs = ((css, names.cost_of(name, cues) + extra) for css, name, extra in names_in(node))
    named = [
        _Step(css, cost + LATER_CLASS * min(rank, 3) * (cost >= names.GENERATED), index[css])
        for rank, (css, cost) in enumerate(costs)
    ]
    named.sort(key=lambda step: (step.cost, step.css))
    tag = xpath_step(node)
    bare = _Step(tag, TAG_COSTS.get(tag, OTHER_TAG), index[tag] or frozenset(page.root.iter()))
    narrower = [
        _Step(one.css + other.css, max(one.cost, other.cost) + 0.4, both)
        for one, other in combinations([bare, *named[:3]], 2)
        if len(both := one.matches & other.matches) < min(len(one.matches), len(other.matches))
    ]
    narrower += [step for own in named[:2] for step in _without_its_siblings(index, node, own)]
    if tag == "h1":  # with a class, it is neither a tile's title nor a description's heading
        classes = (step for step in named[:3] if step.css[0] != "#")
        narrower = [_Step(tag + step.css, step.cost - 0.1, step.matches & bare.matches) for step in classes]
    best = sorted([*named, *narrower], key=lambda step: step.cost)[:MOST_STEPS]
    return sorted([*best, bare], key=lambda step: step.cost)


def _without_its_siblings(index: "_Index", node: Element, own: _Step) -> Iterator[_Step]:
    """Yield a step less the one sibling that it matches too, by the sibling's own class: `.price:not(.old)`."""
    near = chain(islice(node.itersiblings(), 3), islice(node.itersiblings(preceding=True), 3))
    siblings = [each for each in near if each in own.matches]
    for name in siblings[0].get("class", "").split() if len(siblings) == 1 else ():
        if _IDENTIFIER.fullmatch(name) and node not in index[f".{name}"]:
            cost = max(own.cost + 1.0, names.GENERATED * names.is_generated(name))
            yield _Step(f"{own.css}:not(.{name})", cost, own.matches - index[f".{name}"])


def names_in(node: Element) -> Iterator[tuple[str, str, float]]:
    """Each name as CSS and as a word, and what its kind adds to its cost. Odd characters are never quoted."""
    for attribute, value in node.items():
        if attribute == "class":
            for name in value.split():
                if _IDENTIFIER.fullmatch(name):
                    yield f".{name}", name, 0.0
                if (prefix := names.lasting_prefix(name)) and _IDENTIFIER.fullmatch(prefix):
                    yield f'[class*="{prefix}"]', prefix, 0.6
        elif attribute == "id" and _IDENTIFIER.fullmatch(value):
            yield f"#{value}", value, -0.1
        elif attribute == "style":  # in a layout of bare tables, only its size tells a price from the rest
            yield from ((f'[style*="{size}"]', "font-size", 1.0) for size in _FONT_SIZE.findall(value))
        elif attribute in NAMING_ATTRIBUTES and _PLAIN_VALUE.fullmatch(value):
            yield f'[{attribute}="{value}"]', value, -0.2
        elif (
            attribute in ("name", "property")
            and node.tag in ("input", "meta")
            and _PLAIN_VALUE.fullmatch(value)
        ):
            yield f'[{attribute}="{value}"]', value.replace(":", "-"), 0.0


class _Index(dict[str, frozenset[Element]]):
    """What each name matches, from one walk: running every selector would take seconds on a large page."""

    def __init__(self, page: Analysis) -> None:
        self.steps: dict[tuple[Element, frozenset[str]], list[_Step]] = {}
        self.selectors: dict[tuple[object, ...], list[tuple[float, str]]] = {}
        self.inside: dict[str, dict[Element | None, bool]] = {}
        """For an anchor's selector, whether each element met so far is below it."""
        twins = defaultdict(list)
        for node in page.root.iter():
            plain = _OTHER_NAMING.isdisjoint(node.keys())
            twins[(node.tag, node.get("class")) if plain else node].append(node)
        self.listed: dict[str, list[Element]] = defaultdict(list)
        """Each list begins with the first in the page."""
        for nodes in twins.values():
            for css in (str(nodes[0].tag), *(css for css, _, _ in names_in(nodes[0]))):
                self.listed[css] += nodes

    def __missing__(self, css: str) -> frozenset[Element]:
        return self.setdefault(css, frozenset(self.listed[css]))


_index = per_sample(_Index)


def _rank(node: Element) -> int:
    return 1 + sum(each.tag == node.tag for each in node.itersiblings(preceding=True))


def by_position(node: Element) -> str:
    steps: list[str] = []
    for each in (node, *node.iterancestors()):
        if _IDENTIFIER.fullmatch(own := each.get("id", "")) and each is not node:
            return " > ".join([f"#{own}", *reversed(steps)])
        tag = xpath_step(each)
        place = f":nth-child({1 + len(list(each.itersiblings(preceding=True)))})"
        alone = tag != "*" and next(each.itersiblings(tag), None) is None and _rank(each) == 1
        steps.append(tag + ("" if alone else place if tag == "*" else f":nth-of-type({_rank(each)})"))
    return " > ".join(reversed(steps))
