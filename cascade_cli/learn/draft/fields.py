"""Locators with no model: propose them from examples, and keep the cheapest that passes the audits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cascade_cli.core.claims import EMBEDDED, Locator
from cascade_cli.core.maps import UNCONFIRMED, UNVERIFIED, Chooser, Note, field_of
from cascade_cli.core.maps.check import example_marks
from cascade_cli.core.maps.locate import agrees
from cascade_cli.core.record import Source
from cascade_cli.learn.audit.checks import Audited, Finding, audit_locator, is_right, values_of
from cascade_cli.learn.audit.plausibility import implausibility
from cascade_cli.learn.draft.alternatives import after_the_sale, unforeseen_looseness, with_alternatives
from cascade_cli.learn.draft.proposals import proposals
from cascade_cli.learn.draft.wording import trimmed
from cascade_cli.learn.fingerprints import fingerprint
from cascade_cli.learn.samples import Example, Sample

MOST_TRIED = 40
MOST_TRIED_ALONE = 240
"""Where no reader gives the other pages' values, only trying a locator on them shows what it is worth."""
REWORDED = 3.0
"""Added for each page where a locator's name is only like the example: a longer heading, say."""
GAPS = 2.0
"""Added where a locator finds nothing on some page."""


@dataclass(frozen=True, slots=True)
class Drafted:
    """A locator that passed or, failing that, what was wrong with the best one."""

    locator: Locator | None
    findings: tuple[Finding, ...] = ()


def no_draft(key: str, why: str) -> Drafted:
    return Drafted(None, (Finding("value", key, why),))


def examples_of(key: str, samples: Sequence[Sample]) -> dict[Sample, Example]:
    return {sample: example for sample in samples if (example := sample.example(key))}


def draft_field(
    key: str,
    examples: Mapping[Sample, Example],
    samples: Sequence[Sample],
    *,
    max_cost: float = 24.0,
    about: str | None = None,
    preferred: Sequence[Locator] = (),
    is_single: bool = False,
) -> Drafted:
    """Return the best locator that gives each example, and passes the audits on all the samples.

    If one of `preferred` passes, no other is sought. With `is_single`, none that gives a list is.
    """
    best = next((each for each in preferred if not _audited(key, each, samples, examples).findings), None)
    ranked = (
        [] if best else [each for each in _ranked(key, examples, samples) if not (is_single and each[1].all)]
    )
    failures = []
    is_alone = samples[0].has_no_reader(key)
    for cost, locator in with_alternatives(ranked, examples) if key == "price" else ranked:
        if cost > max_cost:
            break
        audited = _audited(key, locator, samples, examples)
        if audited.findings:
            failures.append(audited.findings)
            continue
        cost += _shortcomings(key, audited, examples, len(samples))
        cost += implausibility(key, about, locator, audited.values, examples, samples) if is_alone else 0
        cost += unforeseen_looseness(locator, audited.values) if key == "price" else 0
        if best is None or cost < max_cost:
            max_cost, best = cost, _trimmed(locator, audited, examples) if is_alone else locator
    if best is None:
        nowhere = (Finding("structural", key, "no element or blob holds the value by itself"),)
        return Drafted(None, min(failures, key=len, default=nowhere))
    lasting = after_the_sale(best, samples) if key == "price" else ()
    return Drafted(
        next((each for each in lasting if not _audited(key, each, samples, examples).findings), best)
    )


def layouts(samples: Sequence[Sample]) -> list[list[Sample]]:
    """The samples in groups that one price locator serves. One that none serves is left out."""
    groups, left = [], list(samples)
    while examples := examples_of("price", left):
        served = (_served_by(locator, left, examples) for _, locator in _ranked("price", examples, left))
        best: list[Sample] = []
        for group in served:
            best = max(best, group, key=lambda group: (sum(each in examples for each in group), len(group)))
            if len(best) == len(left):
                break
        if not any(each in examples for each in best):
            break
        groups.append(best)
        left = [each for each in left if each not in best]
    return groups


def note_for(key: str, locator: Locator, samples: Sequence[Sample], chosen_by: Chooser) -> Note:
    """What the fingerprints file keeps of a locator that has passed on these samples."""
    values = values_of(key, locator, samples)
    backing = [
        example.confidence
        for sample, value in values.items()
        if (example := sample.example(key)) and is_right(key, value, example)
    ]
    vouched = [sample for sample in values if sample.example(key)]
    return Note(
        locator=locator,
        chosen_by="expect" if any(key in sample.expected for sample in values) else chosen_by,
        agreed=tuple(_agreeing(key, locator, values)),
        confidence=min(*backing, UNCONFIRMED) if backing else UNVERIFIED,
        fingerprint=fingerprint([sample.page for sample in values], key, locator),
        marks=example_marks(locator, [each.page for each in vouched or values]) if key == "price" else None,
        overrules=any(key in sample.overruled for sample in values),
    )


def _ranked(
    key: str, examples: Mapping[Sample, Example], samples: Sequence[Sample]
) -> list[tuple[float, Locator]]:
    """What several pages propose comes first among equals, since it is likelier to pass on them all."""
    costs: dict[Locator, list[float]] = {}
    # A mere guess proves nothing, but shows which locators would reach a page of its kind.
    unsure = (
        each for each in samples if key == "price" and each not in examples and key not in each.overruled
    )
    guesses = [(sample, guess) for sample in unsure if (guess := sample.guess(key))]
    for sample, example in [*examples.items(), *guesses][:4]:
        own = {locator: cost for cost, locator in reversed(proposals(sample, key, example))}
        for locator, cost in reversed(own.items()):
            costs.setdefault(locator, []).append(cost)
    common = sorted(costs, key=lambda locator: (-len(costs[locator]), min(costs[locator])))
    cheap = sorted(costs, key=lambda locator: min(costs[locator]))
    stored = [locator for locator in common if locator.blob][:4]
    most = MOST_TRIED_ALONE if samples[0].has_no_reader(key) else MOST_TRIED
    tried = dict.fromkeys([*common[:most], *cheap[: most // 2], *stored])
    return sorted(((min(costs[locator]), locator) for locator in tried), key=lambda each: each[0])


def _audited(
    key: str, locator: Locator, samples: Sequence[Sample], examples: Mapping[Sample, Example]
) -> Audited:
    """A locator must read every page that it is meant to have been learned from."""
    audited = audit_locator(key, locator, samples, examples)
    missed = [each for each in examples if each not in audited.values and examples[each].is_shown]
    if audited.findings or (audited.values and not missed):
        return audited
    return replace(audited, findings=(Finding("structural", key, "the value is not found again"),))


def _trimmed(locator: Locator, audited: Audited, examples: Mapping[Sample, Example]) -> Locator:
    """Values are compared by their letters, so one may pass with the dash that follows its label."""
    sample, example = next(iter(examples.items()))
    read = audited.values.get(sample)
    return trimmed(locator, read, str(example.value)) if isinstance(read, str) else locator


def _shortcomings(key: str, audited: Audited, examples: Mapping[Sample, Example], pages: int) -> float:
    values = audited.values
    known = (sample for sample in examples if sample in values)
    reworded = sum(not is_right(key, values[each], examples[each], exactly=True) for each in known)
    return REWORDED * reworded + GAPS * (len(values) < pages)


def _served_by(
    locator: Locator, samples: Sequence[Sample], examples: Mapping[Sample, Example]
) -> list[Sample]:
    """None at all if it reads a wrong price on any page, since a crawl might try it there."""
    audited = audit_locator("price", locator, samples, examples)
    faulted = {finding.page for finding in audited.findings}
    if None in faulted or any(each.label in faulted for each in audited.values):
        return []
    return [each for each in samples if each.label not in faulted]


def _agreeing(key: str, locator: Locator, values: Mapping[Sample, object]) -> Iterator[Source]:
    """The sources that said the same on every page where they said anything."""
    field = field_of(key)
    for source in sorted(EMBEDDED - {locator.blob}) if key == field else ():
        firsts = (
            (next((c for c in sample.reading.claims if (c.field, c.source) == (field, source)), None), value)
            for sample, value in values.items()
        )
        said = [agrees(field, value, claim.value) for claim, value in firsts if claim]
        if said and all(said):
            yield source
    trusted = [(example, value) for sample, value in values.items() if (example := sample.trusted(key))]
    if locator.blob:  # a person's example says best whether the page shows what is read from its data
        given = (sample for sample in values if key in sample.expected)
        trusted = [(each.example_of(key, each.expected[key]), values[each]) for each in given] or trusted
    if trusted and all(example.is_shown and is_right(key, value, example) for example, value in trusted):
        yield "visible"
