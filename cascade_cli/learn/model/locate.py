"""The model's loop: it copies out every open field's value, code finds and audits the locator, and findings go back.

Each round shows the model more of the page, until every field is found or the page is used up.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import inf

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import UNVERIFIED, describe, field_of
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.learn.audit.checks import (
    audit_locator,
    is_distinct,
    is_right,
    shared_values,
    values_of,
)
from cascade_cli.learn.audit.words import naming_words
from cascade_cli.learn.describe.slots import Slot, slots_of
from cascade_cli.learn.draft.fields import Drafted, draft_field, examples_of, no_draft
from cascade_cli.learn.meanings import Meaning, meaning_of
from cascade_cli.learn.model.candidates import candidates, is_any_text, letters_of, promise
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.excerpts import CUT, quoted, short_list, wider_excerpts
from cascade_cli.learn.model.fields import described
from cascade_cli.learn.model.server import BadAnswer, NoAnswer, PromptTooLong
from cascade_cli.learn.samples import PRICES, Example, Sample

log = logging.getLogger(__name__)

MOST_FIELDS = 10
"""In one question, so that the answer fits its limit."""
MOST_FOR_A_SETTLED = 2
MOST_PLACES = 6
MOST_FAULTS = 4
MOST_WIDER = 40
PATIENCE = 4
"""The loop stops widening after this many times the timeout, so that a slow model stays usable."""

_PROMPT = """{excerpt}
{faults}Answer in JSON. For each key, copy just this page's value as it is written above, or give "" if it is not there.
{keys}"""
_NO_VALUE = frozenset({"", "none", "null", "na"})


def locate_all(
    model: Model, fields: Mapping[str, str | None], samples: Sequence[Sample], settled: Mapping[str, Locator]
) -> dict[str, Drafted]:
    """For each described field, a locator that has passed the audits or else the findings on the last answer.

    No answer may share a place with a `settled` locator.
    A field that is itself settled is asked about once, and gets that locator back if the model agrees.
    """
    loop = _Loop(model, fields, samples, settled)
    keys = list(fields)
    for start in range(0, len(keys), MOST_FIELDS):
        loop.run(keys[start : start + MOST_FIELDS])
    return loop.results


class _Loop:
    """The questions about one template. Each repeats what was wrong with the earlier answers."""

    def __init__(
        self,
        model: Model,
        fields: Mapping[str, str | None],
        samples: Sequence[Sample],
        settled: Mapping[str, Locator],
    ) -> None:
        self._model, self._fields, self._samples = model, fields, samples
        self._taken, self._settled = dict(settled), frozenset(settled)
        self._kind, self._faults = samples[0].kind, list[str]()
        slots = slots_of(samples) if any(key not in PRICES for key in fields) else []
        read = {key: self._reads(key, locator) for key, locator in settled.items() if is_distinct(key)}
        self._offered = {
            key: [
                slot
                for slot in candidates(key, about, slots, samples)
                if not is_distinct(key)
                or all(letters_of(slot) != read[other] for other in read if other != key)
            ]
            for key, about in fields.items()
        }
        self._offered |= {key: self._offered[key][:MOST_FOR_A_SETTLED] for key in fields if key in settled}
        self.results = {key: no_draft(key, "the pages show nothing that could be it") for key in fields}

    def run(self, keys: Sequence[str]) -> None:
        """Ask until each key is found, has failed once more than `--max-repairs`, or is nowhere on the page."""
        repairs, wider = self._model.settings.max_repairs, None
        keys = [key for key in keys if self._offered[key] or self._may_widen(key)]
        excerpt = short_list({key: self._offered[key] for key in keys}, self._kind, self._room(keys))
        while keys:
            try:
                failed, absent = self._ask(keys, excerpt) if excerpt else ([], list(keys))
            except (NoAnswer, PromptTooLong) as error:
                self.results |= {key: no_draft(key, str(error).removesuffix(".")) for key in keys}
                return
            except BadAnswer as error:
                self.results |= {key: no_draft(key, str(error)) for key in keys}
                self._faults.append(str(error))
                repairs -= 1
                keys = [key for key in keys if key not in self._settled and repairs >= 0]
                continue
            repairs -= bool(failed)
            failed = [key for key in failed if key not in self._settled and repairs >= 0]
            if sought := [key for key in keys if key in (*failed, *absent) and self._may_widen(key)]:
                wider = wider or self._wider(sought)
            following = next(wider, None) if wider and sought else None
            keys = [key for key in keys if key in failed or (following and key in sought)]
            excerpt = following or excerpt

    def _may_widen(self, key: str) -> bool:
        return is_any_text(key) and key not in self._settled

    def _wider(self, keys: Sequence[str]) -> Iterator[str]:
        model, offered = self._model, {key: self._offered[key] for key in keys}
        deadline = model.usage.seconds + PATIENCE * model.settings.timeout
        excerpts = wider_excerpts(
            offered, self._samples[0].page, self._kind, lambda: self._room(self._fields)
        )
        for number, excerpt in enumerate(excerpts):
            if number == MOST_WIDER or model.usage.seconds > deadline:
                log.info(
                    "The model has not read all of the page. Raise --num-ctx and --llm-timeout for that."
                )
                return
            yield excerpt

    def _room(self, keys: Iterable[str]) -> int:
        """Return the bytes that are left for an excerpt."""
        return self._model.room_in_time - len(self._prompt(list(keys)[:MOST_FIELDS], "").encode())

    def _prompt(self, keys: Sequence[str], excerpt: str) -> str:
        faults = "".join(f"- {quoted(fault, 160)}\n" for fault in dict.fromkeys(self._faults[-MOST_FAULTS:]))
        lines = (f"{key.removeprefix(EXTRA)}: {described(key, self._fields[key])}" for key in keys)
        faults = faults and f"Earlier answers failed these checks:\n{faults}"
        return _PROMPT.format(excerpt=excerpt, faults=faults, keys="\n".join(lines))

    def _ask(self, keys: Sequence[str], excerpt: str) -> tuple[list[str], list[str]]:
        """Return the keys whose answers fail the audits, and those that the model does not see in the excerpt."""
        while self._faults and len(self._prompt(keys, excerpt).encode()) > self._model.room:
            del self._faults[0]
        answer = self._model.ask(self._prompt(keys, excerpt), [key.removeprefix(EXTRA) for key in keys])
        texts = {key: answer[key.removeprefix(EXTRA)] for key in keys}
        absent = [key for key in keys if letters(texts[key]) in _NO_VALUE]
        slots = {key: self._slots_with(key, texts[key]) for key in keys if key not in absent}
        self.results |= {key: no_draft(key, "the model finds no such value") for key in keys}
        failed = []
        # Of two fields that are given one slot, it goes to the one that the page names.
        promises = {key: promise(self._meaning(key), found[0][1]) for key, found in slots.items() if found}
        for key in sorted(slots, key=lambda key: -promises.get(key, -inf)):
            if not self._accept(key, texts[key], slots[key]):
                self._faults.append(str(self.results[key].findings[0]))
                failed.append(key)
        return failed, absent

    def _slots_with(self, key: str, text: str) -> list[tuple[Sample, Slot]]:
        """Return the offered slots that have a value, on the first page where any has. A long one was shown cut."""

        def is_it(sample: Sample, value: str) -> bool:
            if key in PRICES:
                return bool(sample.parsed(key, value) == sample.parsed(key, text))
            return letters(value) == letters(text) or (
                text.endswith(CUT) and letters(value).startswith(letters(text))
            )

        for sample in self._samples:
            filled = (slot for slot in self._offered[key] if sample in slot.examples)
            if found := [(sample, slot) for slot in filled if is_it(sample, slot.examples[sample].value)]:
                return found
        return []

    def _example(
        self, key: str, text: str, slots: Sequence[tuple[Sample, Slot]]
    ) -> tuple[Sample, Example] | None:
        """Return a page that shows the answer, and its places there, which may be parts of lines."""
        if slots:
            sample, value = slots[0][0], slots[0][1].examples[slots[0][0]].value
            claims = tuple(slot.examples[sample].claims[0] for _, slot in slots[:MOST_FOR_A_SETTLED])
            elsewhere = sample.example_of(key, value).claims if is_any_text(key) else ()
            return sample, Example(value, claims + elsewhere)
        found = ((sample, sample.example_of(key, text)) for sample in self._samples if is_any_text(key))
        return next(
            ((sample, Example(text, example.claims)) for sample, example in found if example.claims), None
        )

    def _accept(self, key: str, text: str, slots: Sequence[tuple[Sample, Slot]]) -> bool:
        """Audit an answer, keep its locator if it passes, and return whether it does."""
        result = no_draft(key, f"{quoted(text)} is no such value of the page")
        if shown := self._example(key, text, slots):
            result = self._drafted(key, *shown)
        if shown and result.locator and key not in self._settled:
            result = self._of_its_own(key, result, *shown)
        self.results[key] = result
        if result.locator is None:
            log.debug("the model's answer failed: %s", result.findings[0])
            return False
        self._taken[key] = result.locator
        return True

    def _of_its_own(self, key: str, drafted: Drafted, sample: Sample, shown: Example) -> Drafted:
        """Return the draft, unless it reads another field's value or the template's own words.

        The samples may share a value by chance. It then counts at a place that the page calls by the field's words.
        """
        assert drafted.locator
        values = self._reads(key, drafted.locator)
        if key.startswith(EXTRA) and len(values) > 1 == len(set(values)):
            places = (replace(shown, claims=(claim,)) for claim in shown.claims[:MOST_PLACES])
            drafts = chain([drafted], (self._drafted(key, sample, place) for place in places))
            constant = no_draft(key, f'"{describe(drafted.locator)}" reads the same on every page')
            drafted = next(
                (each for each in drafts if each.locator and self._is_named(key, each.locator)), constant
            )
        shared = shared_values(self._taken | {key: drafted.locator}, self._samples) if drafted.locator else ()
        findings = tuple(finding for finding in shared if finding.key == key)
        return Drafted(None, findings) if findings else drafted

    def _is_named(self, key: str, locator: Locator) -> bool:
        """Return whether a locator goes by the field's words, or by a label of its own for one value."""
        return bool(locator.label and not locator.all) or any(
            map(self._meaning(key).fit, naming_words(locator))
        )

    def _drafted(self, key: str, sample: Sample, shown: Example) -> Drafted:
        """The answer is one more example, and the selector is code's work."""
        value, examples = sample.parsed(key, shown.value), examples_of(key, self._samples)
        known = examples.get(sample)
        if key in self._settled:
            read = values_of(key, self._taken[key], [sample]).get(sample)
            if read is not None and is_right(key, read, Example(value, ())):
                return Drafted(self._taken[key])
        if key in self._settled or (known and not is_right(key, value, known)):
            return no_draft(
                key, f"{quoted(shown.value)} is wrong: the page's other evidence gives another value"
            )
        claims = tuple(replace(claim, field=field_of(key), value=value) for claim in shown.claims)
        others = {
            other: replace(example, claims=()) for other, example in examples.items() if other is not sample
        }
        given = {sample: Example(value, claims, UNVERIFIED)} | others
        drafted = draft_field(key, given, self._samples, about=self._fields[key])
        findings = (
            audit_locator(key, drafted.locator, self._samples, examples).findings if drafted.locator else ()
        )
        return Drafted(None, findings) if findings else drafted

    def _reads(self, key: str, locator: Locator) -> tuple[str, ...]:
        values = values_of(key, locator, self._samples).values()
        return tuple(letters(str(value[0] if isinstance(value, list) else value)) for value in values)

    def _meaning(self, key: str) -> Meaning:
        return meaning_of(key, self._fields[key], self._kind)
