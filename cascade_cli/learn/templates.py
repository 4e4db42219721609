"""From sample pages to whole templates: the draft first, and the model for what that leaves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING

from cascade_cli.core.claims import EMBEDDED, Claim, Locator
from cascade_cli.core.maps import CORE_FIELDS, Chooser, Note, Template, field_of
from cascade_cli.core.view import view_of
from cascade_cli.core.view.title import is_shop_name
from cascade_cli.learn.audits import Finding, has_field
from cascade_cli.learn.draft import UNSUPPORTED, Drafted, draft_field, examples_of, layouts, note_for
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
DEAREST_LESSER = 5.0
"""A lesser field is better left to the readers than pinned to a position, a generated name or a blob."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What to learn, and with what."""

    custom: Mapping[str, str | None] = field(default_factory=dict)
    """Each custom field's key, with its description."""
    model: Callable[[], "Model | None"] = lambda: None
    """Called only when there is a question, so that a page that needs no model contacts none."""
    always: bool = False
    """Ask the model about every field, even one that the draft has proved."""
    ask_lesser: bool = True


@dataclass(frozen=True, slots=True)
class Learned:
    """One layout's template, with the samples that it was audited on."""

    template: Template
    samples: tuple[Sample, ...]
    failed: dict[str, tuple[Finding, ...]]
    """The keys that were wanted and have no locator."""
    fell_back: dict[str, tuple[Finding, ...]]
    """The keys on which the model failed and the draft's locator stands."""

    @property
    def is_whole(self) -> bool:
        return not any(key in self.failed for key in CORE_FIELDS)


def learn_templates(samples: Sequence[Sample], plan: Plan) -> list[Learned]:
    """A template for each layout among the samples, which are pages of one shop's products."""
    groups = layouts(samples) or [list(samples)]
    unpriced = [each for each in samples if not has_field(each, "price")]
    left = [each for each in samples if not any(each in group for group in groups) and each not in unpriced]
    learned: list[Learned] = []
    for group in filter(None, [*groups, left]):
        learned.append(_learn(group, samples, plan, learned))
    return learned


def _learn(
    group: Sequence[Sample], samples: Sequence[Sample], plan: Plan, earlier: Sequence[Learned]
) -> Learned:
    notes: dict[str, Note] = {}
    failed, fell_back = {}, {}
    expected = [key for sample in samples for key in sample.expected]
    for key in dict.fromkeys([*CORE_FIELDS, "currency", *LESSER_KEYS, *expected, *plan.custom]):
        required = key in (*CORE_FIELDS, *expected, *plan.custom)
        required = required and (key != "price" or any(has_field(each, key) for each in group))
        if not required and any(each in failed for each in CORE_FIELDS):
            continue
        drafted, pages = _drafted(key, group, samples, required)
        chooser: Chooser = "draft"
        if _is_question(key, drafted, group, plan, required) and (model := plan.model()):
            from cascade_cli.learn.model.locate import locate

            answer = locate(model, key, plan.custom.get(key), pages)
            if answer.locator or not drafted.locator:
                drafted, chooser = answer, "model"
            else:
                fell_back[key] = answer.findings
        if drafted.locator:
            notes[key] = note_for(key, replace(drafted.locator, about=plan.custom.get(key)), pages, chooser)
        elif key == "price" and chooser == "draft" and not earlier and (guessed := _by_consensus(pages)):
            notes[key] = guessed
        elif required:
            failed[key] = drafted.findings
    template = Template(f"product-{len(earlier) + 1}" if earlier else "product", {}).with_notes(notes)
    unverified = ("price",) if "price" in notes and is_unverified(notes["price"]) else ()
    return Learned(replace(template, unverified=unverified), tuple(group), failed, fell_back)


def is_unverified(price: Note) -> bool:
    """Whether only the model's word stands behind a price's locator."""
    return (
        price.chosen_by == "model" and price.confidence <= UNSUPPORTED and EMBEDDED.isdisjoint(price.agreed)
    )


def _drafted(
    key: str, group: Sequence[Sample], samples: Sequence[Sample], required: bool
) -> tuple[Drafted, Sequence[Sample]]:
    """Layouts mostly differ in their price alone, so any other field is first tried on all the samples."""
    drafted = Drafted(None, (Finding("value", key, "no sample has a value that can be trusted"),))
    if key == "currency":
        return _currency(samples, required), samples
    for pages in [group] if key == "price" or len(group) == len(samples) else [samples, group]:
        examples = examples_of(key, pages)
        if examples and (required or key == "price"):
            drafted = draft_field(key, examples, pages)
        elif 2 * sum(example.is_shown for example in examples.values()) > len(pages):
            drafted = draft_field(key, examples, pages, dearest=DEAREST_LESSER)
        if key == "name" and not drafted.locator:
            drafted = next(chain(_outvoting(key, examples, pages), _from_head(pages)), drafted)
        if drafted.locator:
            return drafted, pages
    return drafted, group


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


def _from_head(pages: Sequence[Sample]) -> Iterator[Drafted]:
    """With no heading to go by, the name is the shown text that each page's <title> repeats."""
    examples = {}
    for sample in pages:
        page, runs = sample.page, view_of(sample.page).runs
        shown = (at for at, text in enumerate(runs.texts) if len(text) > 2 and text in page.title)
        own = [
            at
            for at in shown
            if not is_shop_name(page, runs.texts[at]) and not runs.is_hidden(runs.holder(at))
        ]
        if own and "name" not in sample.expected:
            name = max((runs.texts[at] for at in own), key=len)
            claims = (
                Claim("name", name, "visible", node=runs.holder(at)) for at in own if runs.texts[at] == name
            )
            examples[sample] = Example(name, tuple(claims)[:3])
    if len(examples) == len(pages) > 1 and (drafted := draft_field("name", examples, pages)).locator:
        yield drafted


def _is_question(key: str, drafted: Drafted, group: Sequence[Sample], plan: Plan, required: bool) -> bool:
    """A weak model finds whatever it is asked for, so it is asked only for what the page seems to have."""
    if key == "currency":
        return False
    if required:
        return plan.always or not drafted.locator
    if plan.always and (drafted.locator or key == "price"):
        return True
    choices = ((each, each.reading.choices.get(field_of(key))) for each in group)
    return plan.ask_lesser and all(
        choice and choice.rivals and not each.trusted(key) for each, choice in choices
    )
