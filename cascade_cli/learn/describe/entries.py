"""A list of objects: the element that repeats, and each key's place within it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.rows import column_headings
from cascade_cli.core.maps import Note
from cascade_cli.core.maps.kinds import is_by_position, kind_of
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.maps.select import select
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.elements import LESSER_HEADINGS, names_of
from cascade_cli.learn import names
from cascade_cli.learn.audit.checks import Finding
from cascade_cli.learn.comparison import shared_start
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.match import NAMED
from cascade_cli.learn.describe.shaping import with_type
from cascade_cli.learn.describe.slot_values import ComparedPage
from cascade_cli.learn.draft.selectors import OTHER_TAG, POSITION, names_in, selectors, steps_down, xpath_step
from cascade_cli.learn.draft.wording import CUT_OUT, LABELLED, cuts
from cascade_cli.learn.meanings import Fit, calls_it, meaning_of, words_for_tag
from cascade_cli.learn.samples import Sample

MOST_SEEDS = 30
MOST_ENTRIES = 30
"""That a key's locators are tried on."""
MOST_NODES = 80
DEPTH = 4
"""How far an entry may be below its list's name, or above one of its values."""
AN_ATTRIBUTE = 1.0
MISSING = 4.0
CONSTANT = 4.0
SHORT = 40

Entry = tuple[Analysis, Element]

_LISTS_KEYS = re.compile(
    r"(?:\bwith|\bincluding|\bhaving|[:(]) ?(?:(?:its|their|the|an?) )?(\w+)(?: \w+)?(?:,| and) \w"
)
_ATTRIBUTES = ("content", "datetime", "value", "title", "aria-label", "alt", "data-")
_DRAWING = ("class", "style")
_ADDRESSES = ("href", "src")


@dataclass(frozen=True, slots=True)
class _Option:
    locator: Locator
    cost: float
    naming: int
    """How plainly the page calls it by the key's words."""
    values: list[Any]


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
    is_shown = any(part.expected for part in field.keys.values())
    note = (
        Note(locator=locator, chosen_by="expect" if is_shown else "draft", confidence=NAMED)
        if locator
        else None
    )
    return note, [Finding("value", f"{key}[].{name}", why) for name in lacking]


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
        found = {name: _within(EXTRA + name, part, entries) for name, part in field.keys.items()}
        own = {locator: name for name, locator in reversed(found.items()) if locator}  # no two share a place
        locator = Locator(each=css, fields=tuple((name, part) for part, name in reversed(own.items())))
        lists = [each.listed(key, locator) for each in samples]
        if 2 * len(own) >= len(found) and _begins_as_expected(field, lists[0], samples[0]):
            filled = sum(value is not None for each in lists for entry in each for value in entry.values())
            worth = (len(own), filled, -cost - sum(map(is_by_position, own)) * POSITION)
            best = max(best or (worth, locator), (worth, locator), key=lambda pair: pair[0])
    return replace(best[1], about=field.about) if best else None


def _within(key: str, field: CustomField, entries: Sequence[Entry]) -> Locator | None:
    """Return the locator of one field within repeated elements, by the first one's example or by the field's words."""
    places: dict[Locator, tuple[float, int]] = {}
    for page, entry in entries[:: max(len(entries) // 5, 1)]:
        for cost, locator, words in _places(key, field, page, entry):
            naming = max(calls_it(key, field.about, each) for each in words)
            if field.expected or naming or field.type in ("date", "url", "money"):
                places[locator] = max(places.get(locator, (cost, 0)), (cost, naming))
    tried = (
        _option(key, field, locator, *worth, entries[:MOST_ENTRIES]) for locator, worth in places.items()
    )
    options = [option for option in tried if option]
    if field.expected:
        first = entries[0][0].parsed
        options = [each for each in options if field.is_same(_first(each.values), field.expected, first)]
        return min(options, key=lambda each: each.cost - each.naming).locator if options else None
    options.sort(key=lambda each: (-each.naming, each.cost))
    rivals = [each for each in options if each.naming == options[0].naming and not _agree(each, options[0])]
    if rivals and calls_it(key, field.about, "text"):
        longest = max(
            [options[0], *rivals], key=lambda each: fmean(len(str(value or "")) for value in each.values)
        )
        return longest.locator
    return options[0].locator if options and not rivals else None


def _lists(
    key: str, field: CustomField, samples: Sequence[Sample], least: Fit
) -> Iterator[tuple[float, str, list[Entry]]]:
    """Yield each set of entries once, with its cheapest selector."""
    seeds = (
        (each.page, seed)
        for each in samples[:3]
        for seed in islice(_seeds(key, field, each, least), MOST_SEEDS)
    )
    found = {
        css: cost
        for page, seed in dict.fromkeys(seeds)
        for cost, css in selectors(page, seed, key, among_others=True, most=6)
    }
    seen = set()
    for css in sorted((css for css in found if ":nth" not in css), key=found.__getitem__):
        entries = [(each.page, node) for each in samples for node in select(each.page.parsed, css)]
        nodes = frozenset(node for _, node in entries)
        named = [set(node.get("class", "").split()) for node in nodes if node.get("class")]
        is_nested = any(not nodes.isdisjoint(node.iterancestors()) for node in nodes)
        if nodes and nodes not in seen and not is_nested:
            seen.add(nodes)
            # Entries with no class in common have adverts among them, which only a key's own name keeps out.
            yield found[css] + POSITION * (len(named) > 1 and not set.intersection(*named)), css, entries


def _seeds(key: str, field: CustomField, sample: Sample, least: Fit) -> Iterator[Element]:
    """Yield the elements that may be an entry: around an example, or under the list's name or heading."""
    for text in sorted(filter(None, (part.expected for part in field.keys.values())), key=len)[-1:]:
        for claim in sample.example_of(key, text).claims[:3]:
            yield from (
                (claim.node, *islice(claim.node.iterancestors(), DEPTH)) if claim.node is not None else ()
            )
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


def _places(
    key: str, field: CustomField, page: Analysis, entry: Element
) -> Iterator[tuple[float, Locator, list[str]]]:
    """Yield each way to read something of an entry, with the words that the page has for it."""
    following, headings = entry.getnext(), column_headings(entry)
    is_paired = following is not None and (entry.tag, following.tag) in (
        ("dt", "dd"),
        ("h3", "p"),
        ("h4", "p"),
    )
    for node in [
        *islice(entry.iter(), MOST_NODES),
        *([following] if is_paired and following is not None else ()),
    ]:
        text, given = visible_text(node), list(names_in(node))
        words = [*(name for _, name, _ in given), *words_for_tag(str(node.tag)), headings.get(node, "")]
        if node in (entry, following):
            ways, words = (
                [(POSITION, ":scope" if node is entry else f"+ {xpath_step(node)}")],
                words[len(given) :],
            )
        else:
            path = " > ".join(
                step.replace("[", ":nth-of-type(").replace("]", ")") for step in steps_down(entry, node)
            )
            ways = [(names.cost_of(name, names.cues_for(key)) + extra, css) for css, name, extra in given]
            ways += [(OTHER_TAG, xpath_step(node)), (POSITION, f"> {path}")]
            around = islice(node.iterancestors(), len(steps_down(entry, node)) - 1)
            ways += [
                (OTHER_TAG + 0.5, f"{css} {xpath_step(node)}")
                for block in around
                for css, _, _ in names_in(block)
            ]
        for extra, refined, said in _readings(field, node, text):
            yield from ((cost + extra, replace(refined, css=css), [*words, said]) for cost, css in ways)
        if len(node) and any((part or "").strip() for part in (node.text, *(child.tail for child in node))):
            yield from ((cost + CUT_OUT, Locator(css=f"{css}::text"), words) for cost, css in ways)
        label, colon, _ = (node.text or "").partition(":")
        if colon and 1 < len(label.strip()) < SHORT:
            yield LABELLED, Locator(css=":scope", label=label.strip()), [label]


def _readings(field: CustomField, node: Element, text: str) -> Iterator[tuple[float, Locator, str]]:
    """A number may say what it is, as "4 stars" does."""
    is_number = field.type == "number"
    if text or field.type in ("url", "date"):
        yield 0.1 * len(node), Locator(), text.replace("★", " stars ")[:SHORT] * is_number
    for pattern in cuts(text, field.expected) if field.expected and len(text) < 4 * SHORT else ():
        yield CUT_OUT + 2 * bool(field.type) + 0.1 * len(node), Locator(regex=pattern), ""
    wanted = _ADDRESSES if field.type == "url" else _ATTRIBUTES + _DRAWING * is_number
    for name, value in node.items():
        if name.startswith(wanted):
            yield AN_ATTRIBUTE * (1 + (name in _DRAWING)), Locator(attr=name), f"{name} {value * is_number}"


def _option(
    key: str, field: CustomField, locator: Locator, cost: float, naming: int, entries: Sequence[Entry]
) -> _Option | None:
    """None if the locator gives several values in an entry, or may give different things in different ones."""
    locator = with_type(field, locator, entries)
    read = [read_locator(page, key, locator, within=entry) for page, entry in entries]
    claims = [each.claim for each in read if each.claim]
    faults = [each.drift.kind for each in read if each.drift and each.drift.kind != "no_match"]
    if not claims or "several" in faults or 2 * len(faults) > len(claims):
        return None
    if is_by_position(locator) and not _keeps_its_place(
        locator, [claim.node for claim in claims], [claim.value for claim in claims]
    ):
        return None
    values = [each.claim.value if each.claim else None for each in read]
    distinct = {str(claim.value) for claim in claims}
    opening = shared_start([each.split() for each in distinct]) if len(distinct) > 1 else []
    if not (field.type or field.expected or locator.regex) and [word.casefold() for word in opening] == [
        "by"
    ]:
        locator = replace(locator, regex=rf"^{opening[0]}\s+(.+)")
    cost += MISSING * (1 - len(claims) / len(entries)) + CONSTANT * (len(claims) > 2 and len(distinct) == 1)
    return _Option(locator, cost, naming - (len(claims) > 3 and len(distinct) == 1), values)


def _keeps_its_place(locator: Locator, nodes: Sequence[Element | None], values: Sequence[object]) -> bool:
    """Where an entry lacks a part, the next one takes its position."""
    placed = [node for node in nodes if node is not None and ":nth" in (locator.css or "")]
    counts = {
        len([*node.itersiblings(str(node.tag)), *node.itersiblings(str(node.tag), preceding=True)])
        for node in placed
    }
    kinds = {kind_of(value) for value in values if isinstance(value, str)}
    return len(counts) <= 1 and (len(kinds) == 1 or not kinds & {"amount", "date"})


def _first(values: Sequence[Any]) -> Any:
    """A table's first row may be its head."""
    return next((value for value in values[:2] if value is not None), None)


def _agree(one: _Option, other: _Option) -> bool:
    pairs = zip(one.values, other.values, strict=True)
    texts = ((letters(str(a)), letters(str(b))) for a, b in pairs if a is not None and b is not None)
    return all(a in b or b in a for a, b in texts)


def _begins_as_expected(field: CustomField, entries: Sequence[dict[str, Any]], sample: Sample) -> bool:
    first = entries[0] if entries else {}
    given = ((name, part, part.expected) for name, part in field.keys.items() if part.expected)
    return all(
        part.is_same(first.get(name), text, sample.page.parsed) for name, part, text in given if name in first
    ) and (bool(first) or not any(part.expected for part in field.keys.values()))
