"""A list of objects: the element that repeats. `keys.py` finds each key within it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Chooser, Note
from cascade_cli.core.maps.kinds import is_by_position
from cascade_cli.core.maps.locate import hits
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element
from cascade_cli.core.record import EXTRA
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.elements import LESSER_HEADINGS, names_of
from cascade_cli.learn.audit.checks import Finding
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.keys import MOST_NODES, Entry, draft_key
from cascade_cli.learn.describe.match import NAMED
from cascade_cli.learn.describe.slot_values import ComparedPage
from cascade_cli.learn.draft.selectors import POSITION, selectors, xpath_step
from cascade_cli.learn.meanings import Fit, meaning_of
from cascade_cli.learn.samples import Sample

MOST_SEEDS = 30
DEPTH = 4
"""How far an entry may be below its list's name, or above one of its values."""
MOST_RUNS = 150
"""Of one entry."""

_WORDS = re.compile(r"[^\W\d]+(?: [^\W\d]+)*")
_LISTS_KEYS = re.compile(
    r"(?:\bwith|\bincluding|\bhaving|[:(]) ?(?:(?:its|their|the|an?) )?(\w+)(?: \w+)?(?:,| and) \w"
)


def is_of_objects(key: str, field: CustomField, samples: Sequence[Sample]) -> bool:
    """Return whether a field has keys, or a description that lists some: "reviews with author and text"."""
    is_open = not field.type and not any(key in sample.expected for sample in samples)
    is_plural = meaning_of(key, field.about, "").is_plural
    return bool(field.keys or (is_open and is_plural and _LISTS_KEYS.search(field.about or "")))


def entries_note(
    key: str, field: CustomField, samples: Sequence[Sample]
) -> tuple[Note | None, list[Finding]]:
    """Return the note on a list of objects if one is found, and a finding for each key that it lacks."""
    if listed := not field.keys and _LISTS_KEYS.search(field.about or ""):
        flag = f"--field '{key.removeprefix(EXTRA)}[].{listed[1]}'"
        return None, [
            Finding("value", key, f"the description asks for objects. Name their keys, as in {flag}")
        ]
    locator = _best_list(key, field, samples)
    why = (
        "no one place in each entry has it"
        if locator
        else "no repeated element of the pages clearly holds it"
    )
    lacking = [name for name in field.keys if not locator or name not in dict(locator.fields)]
    chooser: Chooser = "expect" if any(part.expected for part in field.keys.values()) else "draft"
    note = None
    if locator:
        note = Note(
            locator=locator, chosen_by=chooser, confidence=NAMED, fingerprint=_outline(locator, samples)
        )
    return note, [Finding("value", f"{key}[].{name}", why) for name in lacking]


def _outline(locator: Locator, samples: Sequence[Sample]) -> dict[str, Any] | None:
    """Return the tags of an entry that has every key, and each key's place among them. They outlast its classes."""
    for page, entry in (
        (each.page, node) for each in samples for node in select(each.page.parsed, locator.each or "")
    ):
        nodes = list(entry.iter())
        found = {
            name: hit.node
            for name, part in locator.fields
            for hit in hits(page, part, entry)[:1]
            if hit.node in nodes
        }
        if len(found) == len(locator.fields) and len(nodes) <= MOST_NODES:
            places = {name: nodes.index(node) for name, node in found.items() if node is not None}
            return {"entry": " ".join(str(node.tag) for node in nodes), "keys": places}
    return None


def draft_items(key: str, field: CustomField, samples: Sequence[Sample]) -> Locator | None:
    """Return a list of short values under the field's name. Lists may all begin alike, so no slot varies."""
    meaning = meaning_of(key, field.about, samples[0].kind)
    stored = (
        replace(value.claim.locator, path=path.replace("[0]", "[]"), all=True)
        for value in ComparedPage(samples[0].page, []).slot_values()
        if "[0]" in (path := value.claim.locator.path or "") and meaning.fit(value.names[0]) == Fit.EXACT
    )
    shown = (
        Locator(css=css, all=True)
        for _, css, entries in _lists(key, field, samples, Fit.EXACT)
        if all(
            len(page.view.runs.span(node)) == 1 and not page.view.is_foreign(node) for page, node in entries
        )
    )
    lists = {each: [sample.listed(key, each) for sample in samples] for each in (*shown, *stored)}
    varied = [
        each for each, own in lists.items() if len(set(map(str, filter(None, own)))) >= min(len(samples), 2)
    ]
    return max(varied, key=lambda each: sum(map(len, lists[each])), default=None)


def _best_list(key: str, field: CustomField, samples: Sequence[Sample]) -> Locator | None:
    """Return the list whose entries give the most keys. Its locator lacks those that were not found."""
    best: tuple[tuple[float, ...], Locator] | None = None
    for cost, css, entries in _lists(key, field, samples, Fit.LOOSE):
        found = {name: draft_key(EXTRA + name, part, entries) for name, part in field.keys.items()}
        own = {locator: name for name, locator in reversed(found.items()) if locator}  # no two share a place
        locator = Locator(each=css, fields=tuple((name, part) for part, name in reversed(own.items())))
        lists = [each.listed(key, locator) for each in samples]
        filled = [sum(value is not None for value in entry.values()) for each in lists for entry in each]
        # An advert has few keys.
        whole = sum(count if 2 * count > len(own) else -len(own) for count in filled)
        repeats = any(len(set(map(str, each))) > 1 for each in lists)
        is_a_list = whole > 0 and (repeats or _is_one_entry(key, field, entries[0][1]))
        if is_a_list and 2 * len(own) >= len(found) and _begins_as_expected(field, lists[0], samples[0]):
            worth = (repeats, len(own), whole, -cost - sum(map(is_by_position, own)) * POSITION)
            best = max(best or (worth, locator), (worth, locator), key=lambda pair: pair[0])
    return replace(best[1], about=field.about) if best else None


def _is_one_entry(key: str, field: CustomField, node: Element) -> bool:
    """Return whether an element that no sample repeats is an entry all the same, and no summary or form."""
    singular = key.removeprefix(EXTRA).casefold().removesuffix("s")
    is_named = any(name.split()[-1:] == [singular] for name in names_of(node).split("|"))
    return is_named or node.tag in ("li", "tr") or all(part.expected for part in field.keys.values())


def _lists(
    key: str, field: CustomField, samples: Sequence[Sample], least: Fit
) -> Iterator[tuple[float, str, list[Entry]]]:
    """Yield each set of entries once, with its cheapest selector."""
    seeds = dict.fromkeys(
        (each.page, seed)
        for each in samples[:3]
        for seed in islice(_seeds(key, field, each, least), MOST_SEEDS)
    )
    found = {
        css: cost
        for page, seed in seeds
        for cost, css in selectors(page, seed, key, among_others=True, most=6)
    }
    for css in filter(None, (_by_heading(seed) for _, seed in seeds)):
        if sum(bool(select(each.page.parsed, css)) for each in samples) >= min(len(samples), 2):
            found[css] = 2 * POSITION
    seen = set()
    for css in sorted((css for css in found if ":nth" not in css), key=found.__getitem__):
        entries = [(each.page, node) for each in samples for node in select(each.page.parsed, css)]
        nodes = frozenset(node for _, node in entries)
        named = [set(node.get("class", "").split()) for node in nodes if node.get("class")]
        is_nested = any(not nodes.isdisjoint(node.iterancestors()) for node in nodes)
        spans = ((page.view.start, page.view.runs.span(node)) for page, node in entries)
        is_the_page = any(title in span or len(span) > MOST_RUNS for title, span in spans)
        headings = {(page, _by_heading(node)) for page, node in entries if not named}
        is_two_lists = len(headings) > len({page for page, _ in headings})
        if nodes and nodes not in seen and not (is_nested or is_the_page or is_two_lists):
            seen.add(nodes)
            # Entries with no class in common have adverts among them, which only a key's own name keeps out.
            yield found[css] + POSITION * (len(named) > 1 and not set.intersection(*named)), css, entries


def _by_heading(node: Element) -> str | None:
    """Return a selector for a list's items by the heading just above it, which is all that a bare list has."""
    parent = node.getparent() if node.tag == "li" else None
    heading = parent.getprevious() if parent is not None else None
    if parent is None or heading is None or heading.tag not in LESSER_HEADINGS:
        return None
    words = _WORDS.search(heading.text or "")
    return words and f'{heading.tag!s}:contains("{words[0]}") + {xpath_step(parent)} > li'


def _seeds(key: str, field: CustomField, sample: Sample, least: Fit) -> Iterator[Element]:
    """Yield the elements that may be an entry: around an example, or under the list's name or heading."""
    texts = sorted(filter(None, (part.expected for part in field.keys.values())), key=len, reverse=True)
    shown = ([claim.node for claim in sample.example_of(key, text).claims] for text in texts)
    places = ([node for node in nodes if node is not None] for nodes in shown)  # a date is typed otherwise
    for node in next(filter(None, places), [])[:3]:
        yield from (node, *islice(node.iterancestors(), DEPTH))
    meaning = meaning_of(key, field.about, sample.kind)
    for node in sample.page.parsed.elements:
        if node.tag in (*LESSER_HEADINGS, "caption") and meaning.fit(visible_text(node)) >= least:
            roots = [*islice(node.itersiblings(), 2)]
        else:
            is_named = len(node) and any(
                meaning.fit(name) >= max(least, Fit.SHORTER) for name in names_of(node).split("|")
            )
            roots = [node] if is_named else []
        for root in roots:
            yield from (root, *root[:2], *_repeated(root, DEPTH))


def _repeated(node: Element, depth: int) -> Iterator[Element]:
    """Yield the first of each set of like children, down to some depth."""
    alike: dict[object, list[Element]] = {}
    for child in node if depth else ():
        alike.setdefault((child.tag, *child.get("class", "").split()[:1]), []).append(child)
    for first, *others in alike.values():
        yield from [first] if others else _repeated(first, depth - 1)


def _begins_as_expected(field: CustomField, entries: Sequence[dict[str, Any]], sample: Sample) -> bool:
    first = entries[0] if entries else {}
    given = ((name, part, part.expected) for name, part in field.keys.items() if part.expected)
    return all(
        part.is_same(first.get(name), text, sample.page.parsed) for name, part, text in given if name in first
    ) and (bool(first) or not any(part.expected for part in field.keys.values()))
