"""The audit-repair loop: the model points at every open field at once, code audits, and the findings go back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import UNVERIFIED, describe, field_of
from cascade_cli.core.record import EXTRA
from cascade_cli.core.values.names import letters
from cascade_cli.learn.audit.checks import Finding, audit_locator, is_distinct, is_right, shared_values
from cascade_cli.learn.describe.match import support
from cascade_cli.learn.describe.slots import Slot, slots_of
from cascade_cli.learn.draft.fields import Drafted, draft_field, examples_of
from cascade_cli.learn.meanings import Meaning, meaning_of
from cascade_cli.learn.model.candidates import Line, candidates, lines_for, promise, quoted, values_of
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.fields import described
from cascade_cli.learn.model.read import read_directly
from cascade_cli.learn.model.server import BadAnswer, NoAnswer, PromptTooLong
from cascade_cli.learn.samples import PRICES, Example, Sample

log = logging.getLogger(__name__)

NONE = "none"
MOST_FIELDS = 10
"""In one question, so that the answer fits its limit."""
MOST_FOR_A_SETTLED = 2
LINES_BYTES = 500
BYTES_A_FIELD = 90
"""A longer prompt costs minutes on a CPU, and a small model reads it no better."""
EXCERPT_BYTES = 1000
MOST_FAULTS = 4

_PICK = """Values on a {kind} page, with those at the same place on other pages in brackets:
{lines}
{faults}Answer in JSON with this page's value for each key, or "{none}" if it is not listed.
{keys}"""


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
        self._faults: list[str] = []
        slots = slots_of(samples) if any(key not in PRICES for key in fields) else []
        read = {key: self._reads(key, locator) for key, locator in settled.items() if is_distinct(key)}
        self._offered = {
            key: [
                slot
                for slot in candidates(key, about, slots, samples)
                if not is_distinct(key)
                or all(values_of(slot) != read[other] for other in read if other != key)
            ]
            for key, about in fields.items()
        }
        self._offered |= {key: self._offered[key][:MOST_FOR_A_SETTLED] for key in fields if key in settled}
        self.results = {key: _failed(key, "the pages show nothing that could be it") for key in fields}

    def run(self, keys: Sequence[str]) -> None:
        """Each round is one call. The last is for copying out what no line showed."""
        picking = [key for key in keys if self._offered[key]]
        for _ in range(self._model.settings.max_repairs + 1):
            unsettled = [key for key in keys if key not in self._taken]
            try:
                if not picking:
                    self._copy([key for key in unsettled if key.startswith(EXTRA)])
                    return
                picking = self._pick(picking)
            except (NoAnswer, PromptTooLong) as error:
                self.results |= {key: _failed(key, str(error).removesuffix(".")) for key in picking}
                return
            except BadAnswer as error:
                self.results |= {key: _failed(key, str(error)) for key in picking}
                self._faults.append(str(error))
                picking = [key for key in picking if key not in self._settled]

    def _pick(self, keys: Sequence[str]) -> list[str]:
        """Ask once, and give the keys that are worth asking about again."""
        chosen, again = self._chosen(keys), []
        self.results |= {key: _failed(key, "the model finds no such value") for key in keys}
        # Of two fields that are given one slot, it goes to the one that the page names.
        for key in sorted(chosen, key=lambda key: -promise(self._meaning(key), chosen[key])):
            slot = chosen[key]
            sample, shown = next(iter(slot.examples.items()))
            is_named = bool(slot.label or support(self._meaning(key), slot))
            if not self._accept(key, sample, shown, is_named=is_named) and key not in self._settled:
                self._offered[key] = [
                    other for other in self._offered[key] if values_of(other) != values_of(slot)
                ]
                self._faults.append(str(self.results[key].findings[0]))
                again += [key] if self._offered[key] else []
        return again

    def _chosen(self, keys: Sequence[str]) -> dict[str, Slot]:
        names = {key: key.removeprefix(EXTRA) for key in keys}
        faults = "".join(f"- {quoted(fault, 160)}\n" for fault in dict.fromkeys(self._faults[-MOST_FAULTS:]))
        frame = {
            "kind": self._samples[0].kind,
            "faults": faults and f"Earlier answers failed these checks:\n{faults}",
            "none": NONE,
            "keys": "\n".join(f"{names[key]}: {described(key, self._fields[key])}" for key in keys),
        }
        left = self._model.room - len(_PICK.format(lines="", **frame).encode())
        room = min(left, LINES_BYTES + BYTES_A_FIELD * len(keys))
        lines = lines_for({key: self._offered[key] for key in keys}, room)
        if not lines:
            raise PromptTooLong("the prompt would overflow the model's context; raise --num-ctx")
        choices = {key: self._choices(key, lines) for key in keys}
        schema = {names[key]: {"type": "string", "enum": [*choices[key], NONE]} for key in keys}
        answer = self._model.ask(_PICK.format(lines="\n".join(map(str, lines)), **frame), schema)
        return {key: slot for key in keys if (slot := choices[key].get(answer[names[key]]))}

    def _choices(self, key: str, lines: Sequence[Line]) -> dict[str, Slot]:
        """The field's own slot for each line that it may take."""
        own = {values_of(slot): slot for slot in reversed(self._offered[key])}
        return {line.answer: own[values] for line in lines if (values := values_of(line.slot)) in own}

    def _copy(self, keys: Sequence[str]) -> None:
        """A value may be a part of a line, which the model can copy from the text by the title."""
        sample, fields = self._samples[0], {key.removeprefix(EXTRA): self._fields[key] for key in keys}
        texts = read_directly(self._model, sample, fields, most_bytes=EXCERPT_BYTES) if keys else None
        for name, text in (texts or {}).items():
            if (example := sample.example_of(EXTRA + name, text)).claims:
                self._accept(EXTRA + name, sample, example, is_named=False)

    def _accept(self, key: str, sample: Sample, shown: Example, *, is_named: bool) -> bool:
        """Audit an answer, and keep its locator if it passes."""
        result = self._drafted(key, sample, shown)
        if result.locator and key not in self._settled:
            result = self._of_its_own(key, result.locator, is_named=is_named)
        self.results[key] = result
        if result.locator is None:
            log.debug("the model's answer failed: %s", result.findings[0])
            return False
        self._taken[key] = result.locator
        return True

    def _of_its_own(self, key: str, locator: Locator, *, is_named: bool) -> Drafted:
        """The locator, unless it reads another field's value or the template's own words."""
        shared = shared_values(self._taken | {key: locator}, self._samples)
        if findings := tuple(finding for finding in shared if finding.key == key):
            return Drafted(None, findings)
        values = self._reads(key, locator)
        if key.startswith(EXTRA) and not is_named and len(values) > 1 == len(set(values)):
            return _failed(key, f'"{describe(locator)}" reads the same on every page')
        return Drafted(locator)

    def _drafted(self, key: str, sample: Sample, shown: Example) -> Drafted:
        """The answer is one more example, and the selector is code's work."""
        value, examples = sample.parsed(key, shown.value), examples_of(key, self._samples)
        known = examples.get(sample)
        if key in self._settled:
            read = audit_locator(key, self._taken[key], [sample], {}).values.get(sample)
            if read is not None and is_right(key, read, Example(value, ())):
                return Drafted(self._taken[key])
        if key in self._settled or (known and not is_right(key, value, known)):
            return _failed(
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
        values = audit_locator(key, locator, self._samples, {}).values.values()
        return tuple(letters(str(value[0] if isinstance(value, list) else value)) for value in values)

    def _meaning(self, key: str) -> Meaning:
        return meaning_of(key, self._fields[key], self._samples[0].kind)


def _failed(key: str, words: str) -> Drafted:
    return Drafted(None, (Finding("value", key, words),))
