"""The audit-repair loop: the model points at a field, code audits the locator, and the findings go back."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.maps import EXTRA, field_of
from cascade_cli.core.maps.locate import read_locator
from cascade_cli.core.maps.queries import css_query, xpath_query
from cascade_cli.core.page import Page
from cascade_cli.core.view import view_of
from cascade_cli.learn.audits import Finding, audit_locator, is_right, value_of
from cascade_cli.learn.clean import cleaned_html, excerpt
from cascade_cli.learn.draft import UNSUPPORTED, Drafted, draft_field, examples_of
from cascade_cli.learn.model.candidates import Candidate, candidates
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.fields import described
from cascade_cli.learn.model.server import BadAnswer, NoAnswer, PromptTooLong
from cascade_cli.learn.model.shapes import misshapen
from cascade_cli.learn.samples import Example, Sample

log = logging.getLogger(__name__)

REGION_BYTES = 6000
"""A longer prompt costs minutes on a CPU, and a small model reads it no better."""

_PICK = """A shop page sells {name}. These texts are on it:
{lines}
{faults}Which one is {about}? Answer {{"choice": NUMBER}}, with 0 if none is."""
_WRITE = """Part of a shop page:
<page>
{html}
</page>
{faults}Write a CSS or XPath selector for {about}. It must match one element, and work for the shop's other \
products too, so put no value of this product in it.
Answer {{"selector": "...", "attribute": "", "value": "..."}}: the selector, the attribute that holds the \
value if the element's text does not, and the value that you expect. If the page lacks it, leave all empty."""


def locate(model: Model, key: str, about: str | None, samples: Sequence[Sample]) -> Drafted:
    """A locator that has passed the audits or, failing that, the findings on the last answer."""
    examples = examples_of(key, samples)
    sample = next(iter(examples), samples[0])
    asking = _Asking(model, key, described(key, about), sample)
    offered = candidates(sample.page, key, about)
    result = Drafted(None)
    for _ in range(model.settings.max_repairs + 1):
        try:
            if picked := asking.pick(offered):
                offered.remove(picked)
                result = _from_pick(key, picked, sample, examples, samples)
            else:
                offered = []
                written = asking.write()
                if written is None:
                    return _failed(key, "the model finds no such value on the page")
                result = _from_selector(key, *written, sample, examples, samples)
        except (NoAnswer, PromptTooLong) as error:
            return _failed(key, str(error))
        except BadAnswer as error:
            result = _failed(key, str(error))
        if result.locator and not examples:
            result = _in_shape(key, about, result.locator, samples)
        if result.locator:
            break
        log.debug("the model's answer failed: %s", result.findings[0])
        asking.faults += [each.words for each in result.findings[:2]]
    return result


class _Asking:
    """The questions about one field on one page. Each repeats what was wrong with the earlier answers."""

    def __init__(self, model: Model, key: str, about: str, sample: Sample) -> None:
        self._model, self._key, self._about, self._sample = model, key, about, sample
        self.faults: list[str] = []

    def pick(self, offered: Sequence[Candidate]) -> Candidate | None:
        if not offered:
            return None
        name = self._sample.reading.choices.get("name")
        prompt = _PICK.format(
            name=_quoted(name.claim.value) if name and self._key != "name" else "a product",
            lines="\n".join(f"{number}. {each.in_words()}" for number, each in enumerate(offered, 1)),
            faults=self._faults(),
            about=self._about,
        )
        schema = {"choice": {"type": "integer", "enum": list(range(len(offered) + 1))}}
        number: int = self._model.ask(prompt, schema)["choice"]
        return offered[number - 1] if number else None

    def write(self) -> tuple[Locator, str] | None:
        """A locator, and the value that the model expects of it."""
        frame = len(_WRITE.format(html="", faults=self._faults(), about=self._about).encode())
        html = _narrowed(self._sample.page, min(self._model.room - frame, REGION_BYTES))
        schema = {name: {"type": "string"} for name in ("selector", "attribute", "value")}
        answer = self._model.ask(_WRITE.format(html=html, faults=self._faults(), about=self._about), schema)
        selector, attribute = answer["selector"].strip(), answer["attribute"].strip().lower()
        if not selector:
            return None
        is_xpath = selector.startswith(("/", "./", "("))
        try:
            xpath_query(selector) if is_xpath else css_query(selector)
        except ValueError as error:
            raise BadAnswer(f"{_quoted(selector)} is {error}") from None
        locator = Locator(xpath=selector) if is_xpath else Locator(css=selector)
        return replace(locator, attr=attribute if attribute not in ("", "text") else None), answer["value"]

    def _faults(self) -> str:
        lines = "".join(f"- {_quoted(each, 240)}\n" for each in dict.fromkeys(self.faults[-4:]))
        return f"Earlier answers failed these checks:\n{lines}" if lines else ""


def _from_pick(
    key: str, picked: Candidate, sample: Sample, examples: Mapping[Sample, Example], samples: Sequence[Sample]
) -> Drafted:
    """The pick is one more example, and the selector is code's work."""
    value = sample.parsed(key, picked.text)
    if value is None:
        return _failed(key, f"{_quoted(picked.text)} is no {key}")
    if sample in examples and not is_right(key, value, examples[sample]):
        return _failed(key, f"{_quoted(picked.text)} is wrong: the page's other evidence gives another {key}")
    example = Example(value, (Claim(field_of(key), value, "visible", node=picked.node),), UNSUPPORTED)
    known = {each: replace(other, claims=()) for each, other in examples.items()}
    drafted = draft_field(key, known | {sample: example}, samples)
    return _checked(key, drafted.locator, examples, samples) if drafted.locator else drafted


def _from_selector(
    key: str,
    locator: Locator,
    expected: str,
    sample: Sample,
    examples: Mapping[Sample, Example],
    samples: Sequence[Sample],
) -> Drafted:
    checked = _checked(key, locator, examples, samples)
    if checked.findings or key in ("spec_table", "breadcrumb", "image", "description"):
        return checked
    value = value_of(sample, key, read_locator(sample.page, key, locator))
    if value is None or not is_right(key, value, Example(sample.parsed(key, expected) or "", ())):
        return _failed(key, f"the selector reads {_quoted(value)}, not the expected {_quoted(expected)}")
    return checked


def _checked(
    key: str, locator: Locator, examples: Mapping[Sample, Example], samples: Sequence[Sample]
) -> Drafted:
    """Nothing stands behind a model's custom field, so one that never varies is taken for a caption."""
    audited = audit_locator(key, locator, samples, examples)
    values = [str(value) for value in audited.values.values()]
    if audited.findings:
        return Drafted(None, audited.findings)
    if not values:
        return _failed(key, "the selector matches nothing")
    if key.startswith(EXTRA) and not examples and len(values) > 2 and len(set(values)) == 1:
        return Drafted(None, (Finding("cross-page", key, f"{_quoted(values[0])} is the same on every page"),))
    return Drafted(locator)


def _in_shape(key: str, about: str | None, locator: Locator, samples: Sequence[Sample]) -> Drafted:
    for sample in samples:
        value = value_of(sample, key, read_locator(sample.page, key, locator))
        if value is not None and (fault := misshapen(key, about, value)):
            return _failed(key, f"the selector reads {_quoted(value)}, which {fault}")
    return Drafted(locator)


def _narrowed(page: Page, room: int) -> str:
    """The largest block around the product's box that fits or, if the box does not, its part by the title."""
    region = view_of(page)
    html = cleaned_html(region.box)
    for block in view_of(page).runs.path(region.box)[-2::-1]:
        if len((wider := cleaned_html(block)).encode()) > room:
            break
        html = wider
    return excerpt(html, cleaned_html(region.title) if region.title is not None else "", room)


def _failed(key: str, words: str) -> Drafted:
    return Drafted(None, (Finding("value", key, words),))


def _quoted(value: object, longest: int = 100) -> str:
    return json.dumps(str(value)[:longest], ensure_ascii=False)
