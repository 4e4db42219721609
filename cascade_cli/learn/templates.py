"""From sample pages to whole templates: the draft first, and the model for what that leaves."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from cascade_cli.core.claims import EMBEDDED, Locator
from cascade_cli.core.maps import CORE_FIELDS, UNVERIFIED, Note, Template, field_of
from cascade_cli.core.record import PRODUCT
from cascade_cli.learn.audit.checks import Finding, has_field, shared_values
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.describe.entries import draft_items, entries_note, is_of_objects
from cascade_cli.learn.describe.match import NAMED, draft_described
from cascade_cli.learn.describe.shaping import shaped
from cascade_cli.learn.describe.slots import Slot, slots_of
from cascade_cli.learn.draft.fields import Drafted, draft_field, examples_of, layouts, no_draft, note_for
from cascade_cli.learn.draft.titles import from_head
from cascade_cli.learn.model.fields import NOT_TEXT
from cascade_cli.learn.samples import Example, Sample

if TYPE_CHECKING:
    from cascade_cli.learn.model.client import Model

LESSER_KEYS = (
    "availability",
    "sku",
    "gtin",
    "mpn",
    "brand",
    "rating",
    "review_count",
    "breadcrumb",
    "spec_table",
)
"""Mapped where the page shows them. The readers do as well as a selector on the other fields."""
MAX_LESSER_COST = 5.0
"""A lesser field is better left to the readers than pinned to a position, a generated name or a blob."""

Drafts = dict[str, tuple[Drafted, Sequence[Sample]]]
"""Each key's draft, and the samples that it was audited on."""


@dataclass(frozen=True, slots=True)
class LearnOptions:
    """What to learn, and with what."""

    custom: Mapping[str, CustomField] = field(default_factory=dict)
    model: Callable[[], "Model | None"] = lambda: None
    """Called only when there is a question, so that a page that needs no model contacts none."""
    always: bool = False
    """Ask the model about every field, even one that the draft has proved."""
    ask_lesser: bool = True

    def about(self, key: str) -> str | None:
        return self.custom[key].about if key in self.custom else None


@dataclass(frozen=True, slots=True)
class Learned:
    """One layout's template, with the samples that it was audited on."""

    template: Template
    samples: tuple[Sample, ...]
    failed: dict[str, tuple[Finding, ...]]
    """The keys that were wanted and have no locator."""
    fell_back: dict[str, tuple[Finding, ...]]
    """The keys on which the model failed and the draft's locator stands."""
    agreed: tuple[str, ...] = ()
    """The keys on which the model chose what the draft had."""

    @property
    def is_whole(self) -> bool:
        return not any(key in self.failed for key in CORE_FIELDS)


def learn_templates(samples: Sequence[Sample], options: LearnOptions) -> list[Learned]:
    """A template for each layout among the samples, which are one site's pages of one kind."""
    groups = layouts(samples) or [list(samples)]
    unpriced = [each for each in samples if not has_field(each, "price")]
    left = [each for each in samples if not any(each in group for group in groups) and each not in unpriced]
    learned: list[Learned] = []
    for group in filter(None, [*groups, left]):
        if not any(_is_read_by_a_pinned_price(group, each.template) for each in learned):
            learned.append(_learn(group, samples, options, learned))
    return learned


def _is_read_by_a_pinned_price(group: Sequence[Sample], template: Template) -> bool:
    """Such pages need no template for the judge's other price, which would take over once the true one is gone."""
    locator = template.locators.get("price") if template.standing("price") == "pinned" else None
    return locator is not None and all(each.read("price", locator).claim for each in group)


def _learn(
    group: Sequence[Sample], samples: Sequence[Sample], options: LearnOptions, earlier: Sequence[Learned]
) -> Learned:
    kind, expected = samples[0].kind, [key for sample in samples for key in sample.expected]
    is_priced = any(has_field(sample, "price") for sample in group)
    plain = [key for key, each in options.custom.items() if not is_of_objects(key, each, samples)]
    required = dict.fromkeys(["name", *(["price"] if is_priced else []), *expected, *plain])
    keys = dict.fromkeys([*CORE_FIELDS, "currency", *LESSER_KEYS, *required]) if kind == PRODUCT else required
    slots = cache(partial(slots_of, samples))
    drafts = {key: _drafted(key, group, samples, options, slots, required=key in required) for key in keys}
    drafts |= _sharing(drafts, samples, expected)
    answers = _answers(drafts, group, options, required)
    notes: dict[str, Note] = {}
    failed, fell_back, agreed = {}, {}, []
    for key, (drafted, pages) in drafts.items():
        answer, about = answers.get(key), options.about(key)
        if drafted.locator:
            notes[key] = note_for(key, replace(drafted.locator, about=about), pages, "draft")
            if pages[0].has_no_reader(key):
                notes[key] = replace(notes[key], confidence=max(notes[key].confidence, NAMED))
            if answer and answer.locator:
                agreed.append(key)
            elif answer:
                fell_back[key] = answer.findings
        elif answer and answer.locator:
            notes[key] = note_for(key, replace(answer.locator, about=about), group, "model")
        elif key == "price" and not earlier and (guessed := _by_consensus(pages)):
            notes[key] = guessed
        elif key in required and not (
            key == "name" and _readers_give_names(group) and drafts["price"][0].locator
        ):
            failed[key] = (answer or drafted).findings
    for key, asked in options.custom.items():
        if key not in plain:
            found, lacking = entries_note(key, asked, samples)
            notes |= {key: found} if found else {}
            failed |= {finding.key: (finding,) for finding in lacking}
        elif key in notes:
            result = shaped(key, asked, notes.pop(key), drafts[key][1])
            notes |= {key: result} if isinstance(result, Note) else {}
            failed |= {key: (result,)} if isinstance(result, Finding) else {}
    name = f"{kind}-{len(earlier) + 1}" if earlier else kind
    unverified = tuple(key for key, note in notes.items() if is_unverified(note))
    template = Template(name, {}, unverified=unverified, kind=kind).with_notes(notes)
    return Learned(template, tuple(group), failed, fell_back, tuple(agreed))


def _readers_give_names(samples: Sequence[Sample]) -> bool:
    """Return whether products need no name locator, since each one's own name is read with no map."""
    guesses = [each.guess("name") for each in samples if each.kind == PRODUCT and "name" not in each.expected]
    return len({guess.value for guess in guesses if guess}) == len(samples)


def is_unverified(note: Note) -> bool:
    """Whether only the model's word stands behind a locator."""
    return note.chosen_by == "model" and note.confidence <= UNVERIFIED and EMBEDDED.isdisjoint(note.agreed)


def _sharing(drafts: Drafts, samples: Sequence[Sample], expected: Sequence[str]) -> Drafts:
    """The drafts that fail for reading another field's value. A person may give one value for two fields."""
    ranked = sorted(drafts, key=lambda key: key not in (*CORE_FIELDS, *expected))
    locators = {key: locator for key in ranked if (locator := drafts[key][0].locator)}
    findings = (finding for finding in shared_values(locators, samples) if finding.key not in expected)
    return {finding.key: (Drafted(None, (finding,)), samples) for finding in findings}


def _answers(
    drafts: Drafts, group: Sequence[Sample], options: LearnOptions, required: Container[str]
) -> dict[str, Drafted]:
    """What the model makes of all the open fields. A page that needs no model contacts none."""
    asked = {
        key: options.about(key)
        for key, (drafted, _) in drafts.items()
        if _is_question(key, drafted, group, options, required=key in required)
    }
    if not asked or not (model := options.model()):
        return {}
    from cascade_cli.learn.model.locate import locate_all

    settled = {key: drafted.locator for key, (drafted, _) in drafts.items() if drafted.locator}
    return locate_all(model, asked, group, settled)


def _drafted(
    key: str,
    group: Sequence[Sample],
    samples: Sequence[Sample],
    options: LearnOptions,
    slots: Callable[[], list[Slot]],
    *,
    required: bool,
) -> tuple[Drafted, Sequence[Sample]]:
    """Layouts mostly differ in their price alone, so any other field is first tried on all the samples."""
    drafted = no_draft(key, "no sample has a value that can be trusted")
    if key == "currency":
        return _currency(samples, required), samples
    if key in options.custom and not examples_of(key, samples):
        asked = options.custom[key]
        drafted = draft_described(key, asked.about, slots(), samples, asked.type)
        items = draft_items(key, asked, samples) if asked.is_list and not drafted.locator else None
        return Drafted(items) if items else drafted, samples
    for pages in [group] if key == "price" or len(group) == len(samples) else [samples, group]:
        examples = examples_of(key, pages)
        if _is_the_sites(key, examples):
            examples = {}
        if examples and (required or key == "price"):
            drafted = draft_field(key, examples, pages, about=options.about(key))
        elif 2 * sum(example.is_shown for example in examples.values()) > len(pages):
            drafted = draft_field(key, examples, pages, max_cost=MAX_LESSER_COST)
        if key == "name" and not drafted.locator:
            drafted = next(chain(_outvoting(key, examples, pages), from_head(pages)), drafted)
        if drafted.locator:
            return drafted, pages
    return drafted, group


def _is_the_sites(key: str, examples: Mapping[Sample, Example]) -> bool:
    """Whether the readers' value is on every page: a footer as the specs, or a logo as a job's title."""
    is_a_title = key == "name" and all(
        sample.kind != PRODUCT and key not in sample.expected for sample in examples
    )
    is_constant = len(examples) > 1 == len({str(example.value) for example in examples.values()})
    return is_constant and (is_a_title or key == "spec_table")


def _currency(samples: Sequence[Sample], expected: bool) -> Drafted:
    """Pinned only where a bare $ or kr leaves some pages unsure, since a shop may change its currency."""
    examples = examples_of("currency", samples)
    codes = [example.value for example in examples.values()]
    unsure = any(each not in examples and each.guess("price") for each in samples)
    return Drafted(Locator(value=codes[0]) if expected or (unsure and len(set(codes)) == 1) else None)


def _by_consensus(samples: Sequence[Sample]) -> Note | None:
    """Where no page is sure of its price, one place may still hold every page's best guess.

    That is no proof, so the locator keeps the guesses' confidence, and a crawl sends its pages to review.
    """
    guesses = {each: guess for each in samples if (guess := each.guess("price"))}
    unrivalled = any(not each.reading.choices["price"].rivals for each in guesses)
    if not unrivalled or len({guess.value for guess in guesses.values()}) < 2:
        return None
    drafted = draft_field("price", guesses, samples)
    drafted = drafted if drafted.locator else next(_outvoting("price", guesses, samples), drafted)
    if drafted.locator is None:
        return None
    note = note_for("price", drafted.locator, samples, "draft")
    return replace(note, confidence=min(guess.confidence for guess in guesses.values()))


def _outvoting(key: str, examples: Mapping[Sample, Example], pages: Sequence[Sample]) -> Iterator[Drafted]:
    """The resolver sees one page at a time. Where a lone heading misled it, the other pages outvote it."""
    for doubted in examples if len(examples) > 2 else ():
        if key not in doubted.expected and all(each.source == "visible" for each in examples[doubted].claims):
            drafted = draft_field(
                key, {each: examples[each] for each in examples if each is not doubted}, pages
            )
            if drafted.locator:
                yield drafted


def _is_question(
    key: str, drafted: Drafted, group: Sequence[Sample], options: LearnOptions, *, required: bool
) -> bool:
    """A weak model finds whatever it is asked for, so it is asked only for what the page seems to have."""
    if key == "currency" or key in NOT_TEXT:
        return False
    if required:
        return options.always or not drafted.locator
    if options.always and (drafted.locator or key == "price"):
        return True
    choices = ((each, each.reading.choices.get(field_of(key))) for each in group)
    return options.ask_lesser and all(
        choice and choice.rivals and not each.trusted(key) for each, choice in choices
    )
