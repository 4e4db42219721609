"""One key of a list of objects: its place within each entry, by an example or by the key's words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from cascade_cli.core.claims import Locator
from cascade_cli.core.listing.rows import column_headings
from cascade_cli.core.maps.kinds import is_by_position, kind_of
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.page import Element
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values.names import letters
from cascade_cli.core.view import visible_text
from cascade_cli.learn import names
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.parts import cut_out, may_be
from cascade_cli.learn.describe.shaping import with_type
from cascade_cli.learn.draft.selectors import OTHER_TAG, POSITION, names_in, steps_down, xpath_step
from cascade_cli.learn.draft.wording import CUT_OUT, LABELLED, cuts
from cascade_cli.learn.meanings import calls_it, meaning_of, words_for_tag

MOST_ENTRIES = 30
"""That a key's locators are tried on."""
MOST_NODES = 80
BEST_SCORE = 10
AN_ATTRIBUTE = 1.0
MISSING = 4.0
CONSTANT = 4.0
MOST = 0.7
"""The share of the entries that a position or a pattern must read."""
SHORT = 40
WORDS_IN_A_NAME = 5

Entry = tuple[Analysis, Element]

_ATTRIBUTES = ("content", "datetime", "value", "title", "aria-label", "alt", "data-")
_DRAWING = ("class", "style")
_ADDRESSES = ("href", "src")
_GOES_ON_IN: dict[object, str] = {"dt": "dd", "h3": "p", "h4": "p"}


@dataclass(frozen=True, slots=True)
class _Option:
    locator: Locator
    cost: float
    naming: int
    """How plainly the page calls it by the key's words."""
    values: list[Any]
    shown: str
    """The text of the first one's element."""


def draft_key(key: str, field: CustomField, entries: Sequence[Entry]) -> Locator | None:
    """Return the locator of one field within repeated elements, by the first one's example or by the field's words."""
    places: dict[Locator, tuple[float, int]] = {}
    for _, entry in entries[:: max(len(entries) // 5, 1)]:
        for cost, locator, words in _places(key, field, entry):
            naming = max(calls_it(key, field.about, each) for each in words)
            is_prose = "<leaf>" in words and calls_it(key, field.about, "text")
            if field.expected or naming or is_prose or field.type in ("date", "url", "money"):
                places[locator] = max(places.get(locator, (cost, 0)), (cost, naming))
    tried = (
        _option(key, field, locator, *worth, entries[:MOST_ENTRIES]) for locator, worth in places.items()
    )
    options = [option for option in tried if option]
    if field.expected:
        first = entries[0][0].parsed
        options = [each for each in options if field.is_same(_first(each.values), field.expected, first)]
        return min(options, key=lambda each: each.cost - each.naming).locator if options else None
    options = [each for each in options if _is_plausible(key, field, each)]
    best = min(options, key=lambda each: (-each.naming, each.cost), default=None)
    rivals = [each for each in options if best and not _agree(each, best)]
    if best and calls_it(key, field.about, "text"):  # many a class is called a text, and the longest is meant
        return max(
            [best, *rivals], key=lambda each: len("".join(map(str, filter(None, each.values))))
        ).locator
    return _alone(key, field, best) if best and all(each.naming < best.naming for each in rivals) else None


def _is_plausible(key: str, field: CustomField, option: _Option) -> bool:
    """With no example, a value must look like its key. Stars that are drawn alike in every entry say nothing."""
    values = [value for value in option.values if value is not None]
    is_constant = len(values) > 1 == len(set(map(str, values)))
    if field.type == "number":
        is_drawn = option.locator.attr in _DRAWING or "★★★★★" in option.shown
        is_a_score = not calls_it(key, field.about, "rating") or 0 < max(values) <= BEST_SCORE
        return is_a_score and not (is_drawn and is_constant)
    if field.type:
        return True
    is_prose = calls_it(key, field.about, "text")
    has_words = not is_prose or any(len(value.split()) > 2 and kind_of(value) == "words" for value in values)
    return has_words and not (is_constant and is_prose) and may_be(meaning_of(key, field.about, ""), values)


def _alone(key: str, field: CustomField, option: _Option) -> Locator | None:
    """Return a name's locator less the "By" before it and the date after it, or None if they cannot be cut off."""
    meaning, lines = meaning_of(key, field.about, ""), [str(value) for value in option.values if value]
    if field.type or meaning.kind != "name":
        return option.locator
    cut = cut_out(meaning, lines)
    return cut and replace(option.locator, regex=cut[0])


def _places(key: str, field: CustomField, entry: Element) -> Iterator[tuple[float, Locator, list[str]]]:
    """Yield each way to read something of an entry, with the words that the page has for it."""
    headings = column_headings(entry)
    following = [each for each in islice(entry.itersiblings(), 1) if each.tag == _GOES_ON_IN.get(entry.tag)]
    for node in [*islice(entry.iter(), MOST_NODES), *following]:
        text, given = visible_text(node), list(names_in(node))
        words = [*(name for _, name, _ in given), *words_for_tag(str(node.tag)), headings.get(node, "")]
        words += ["<leaf>"] if not len(node) and len(text.split()) > WORDS_IN_A_NAME else []
        if node in (entry, *following):
            ways = [(POSITION, ":scope" if node is entry else f"+ {xpath_step(node)}")]
            words = words[len(given) :]
        else:
            around = list(islice(node.iterancestors(), len(steps_down(entry, node)) - 1))
            path = " > ".join(map(_counted, reversed([node, *around])))
            ways = [(names.cost_of(name, names.cues_for(key)) + extra, css) for css, name, extra in given]
            ways += [(OTHER_TAG, xpath_step(node)), (POSITION, f"> {path}")]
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
            yield (
                AN_ATTRIBUTE * (1 + (name in _DRAWING)),
                Locator(attr=name),
                f"{name * name.startswith('data-')} {value * is_number}",
            )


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
    kinds = {kind_of(claim.value) for claim in claims if isinstance(claim.value, str)}
    is_mixed = is_by_position(locator) and len(kinds) > 1 and kinds & {"amount", "date"}
    is_fragile = locator.regex or ":nth" in (locator.css or "")
    if is_mixed or (is_fragile and len(claims) < MOST * len(entries)):
        return None
    values = [each.claim.value if each.claim else None for each in read]
    distinct = {str(claim.value) for claim in claims}
    cost += MISSING * (1 - len(claims) / len(entries)) + CONSTANT * (len(claims) > 2 and len(distinct) == 1)
    return _Option(
        locator, cost, naming, values, visible_text(claims[0].node) if claims[0].node is not None else ""
    )


def _counted(node: Element) -> str:
    """Return a step by position from both ends. Where an entry lacks a part, the next one does not take its place."""
    tag = xpath_step(node)
    before, after = (len(list(node.itersiblings(tag, preceding=each))) for each in (True, False))
    return (
        f"{tag}:nth-of-type({before + 1}):nth-last-of-type({after + 1})"
        if before or after
        else f"{tag}:only-of-type"
    )


def _first(values: Sequence[Any]) -> Any:
    """A table's first row may be its head."""
    return next((value for value in values[:2] if value is not None), None)


def _agree(one: _Option, other: _Option) -> bool:
    pairs = [(a, b) for a, b in zip(one.values, other.values, strict=True) if a is not None and b is not None]
    return all(
        letters(a) in letters(b) or letters(b) in letters(a) if isinstance(a, str) else a == b
        for a, b in pairs
    )
