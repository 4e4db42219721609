"""A new locator for relocated values: the old one in the page's new names, else a draft."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps.fingerprints import Fingerprint
from cascade_cli.core.maps.locate import elements_of
from cascade_cli.core.page import Element
from cascade_cli.learn.audit.checks import audit_locator
from cascade_cli.learn.draft.fields import Drafted, draft_field
from cascade_cli.learn.draft.selectors import selectors
from cascade_cli.learn.fingerprints import MOST_ANCESTORS, contexts_of, lineage_of, span_of_list
from cascade_cli.learn.heal.candidates import is_peer
from cascade_cli.learn.samples import Example, Sample

MOST_FOR_A_LIST = 40

_NAME = re.compile(r"[.#]-?[A-Za-z_][A-Za-z\d_-]*")
_CLASS_IN_XPATH = re.compile(r"(?<=' )[\w-]+(?= ')")

Examples = Mapping[Sample, Example]


def new_locator(
    key: str, old: Locator, known: Fingerprint | None, examples: Examples, samples: Sequence[Sample]
) -> Drafted:
    """Return a locator that gives each example and passes the audits.

    A few pages cannot show which of several new names every product has, but the old selector held on them all.
    """
    first = {sample: replace(example, claims=example.claims[:1]) for sample, example in examples.items()}
    preferred = list(dict.fromkeys(_proposed(key, old, known, first)))
    if old.all:
        passing = [each for each in preferred if not audit_locator(key, each, samples, examples).findings]
        preferred = _whole_lists(passing, known, first)
    drafted = draft_field(key, first, samples, preferred=preferred)
    if not drafted.locator and first != examples:  # a page may show its value in several places
        drafted = draft_field(key, examples, samples)
    if not drafted.locator:
        return drafted
    return Drafted(replace(drafted.locator, about=old.about, all=drafted.locator.all or old.all))


def _proposed(key: str, old: Locator, known: Fingerprint | None, examples: Examples) -> Iterator[Locator]:
    """Yield the old locator as each page renames it and, for a list, the selectors of its first entry."""
    for sample, example in islice(examples.items(), 3):
        claim = example.claims[0]
        if claim.source != "visible" or claim.node is None or claim.locator.label:
            continue
        renamed = _renamings(known, claim.node) if known else {}
        translated = [new for each in old.alternatives if (new := _translated(each, renamed))]
        if translated:
            yield replace(translated[0], otherwise=tuple(translated[1:]))
        if old.all:
            found = selectors(sample.page, claim.node, key, among_others=True, most=MOST_FOR_A_LIST)
            yield from (replace(claim.locator, css=css, all=True) for _, css in found)


def _translated(old: Locator, renamed: Mapping[str, str]) -> Locator | None:
    """Return the old selector in the new names, if it has names and each has a successor."""
    if old.css:
        own = set(_NAME.findall(old.css))
        new = replace(old, css=_NAME.sub(lambda name: renamed.get(name[0], ""), old.css))
    else:
        own = {f".{name}" for name in _CLASS_IN_XPATH.findall(old.xpath or "")}
        path = _CLASS_IN_XPATH.sub(lambda name: renamed.get(f".{name[0]}", "")[1:], old.xpath or "")
        new = replace(old, xpath=path)
    return new if own and renamed.keys() >= own else None


def _renamings(known: Fingerprint, node: Element) -> dict[str, str]:
    """Return, for each old class or id of an element and its ancestors, the one now in its position."""
    old, new = (
        [block.split() for block in lineage]
        for lineage in (known.lineage, lineage_of(node, 2 * MOST_ANCESTORS))
    )
    before, after = ([tuple(name[0] for name in block) for block in lineage] for lineage in (old, new))
    aligned = SequenceMatcher(None, before, after, autojunk=False)
    renamed: dict[str, str] = {}
    for _, start, stop, new_start, new_stop in aligned.get_opcodes():
        for was, now in zip(old[start:stop], new[new_start:new_stop], strict=False):
            pairs = zip(was[1:], now[1:], strict=False)
            renamed = {
                one: other for one, other in pairs if one[0] == other[0] and _NAME.fullmatch(other)
            } | renamed
    return renamed


def _whole_lists(locators: Sequence[Locator], known: Fingerprint | None, examples: Examples) -> list[Locator]:
    """Return those whose entries are all alike: first what ends where the old list did, and has the most."""
    worth = {}
    for locator in locators:
        count, fit = 0, 0.0
        for sample in examples:
            page = sample.page
            nodes = elements_of(page, locator)
            if not nodes or not all(is_peer(page, nodes[0], node) for node in nodes[1:]):
                break
            fit += contexts_of(page).best_fit(span_of_list(page, locator), known.places) if known else 0
            count += len(nodes)
        else:
            worth[locator] = (round(fit, 1), count)
    return sorted(worth, key=worth.__getitem__, reverse=True)
