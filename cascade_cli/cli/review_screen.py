"""What `review` shows: a question with its candidates, the prompt, and what an answer did."""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from cascade_cli.cli.console import counted, err, log, out, safe
from cascade_cli.core.maps import describe
from cascade_cli.core.record import EXTRA, Outcome, Record, is_held, record_in
from cascade_cli.engine.candidates import Candidate, candidates_for
from cascade_cli.engine.review import Answer, Question, Review, Settled, value_in
from cascade_cli.reports.answers import in_words, key_of

MOST_SHOWN = 10
WORDS_AROUND = 40
"""In characters, on each side."""


def show_question(review: Review, question: Question, in_all: int) -> list[Candidate]:
    """The candidates, in the order of their numbers. `in_all` counts the shop's review rejects."""
    record, page = question.reject.record, question.pages[0]
    among = f", of {in_all:,} in the shop" if in_all > len(question.pages) else ""
    out.print()
    out.print(safe(f"{review.host}: {counted(len(question.pages), 'page')} held alike{among}", "bold"))
    out.print(safe(record.name if record and record.name else "(no name)", "bold cyan", limit=200))
    out.print(safe(page.document.url, "dim"), soft_wrap=True)
    out.print(safe(f"Why: {question.reject.reason}", limit=400))
    candidates = candidates_for(page, question.reading, question.key)
    table = _grid(Column(justify="right"), Column(max_width=30, overflow="fold"), Column(overflow="fold"))
    for number, candidate in enumerate(candidates, 1):
        table.add_row(f"{number})", safe(candidate.value, "bold", limit=90), _where(candidate))
    out.print(Padding(table if candidates else "The page has no candidate.", (1, 0, 1, 2), expand=False))
    return candidates


def ask(key: str, candidates: Sequence[Candidate], custom: Collection[str]) -> Answer | None:
    """The next answer from standard input; None once the person has quit or the input has ended."""
    name = key.removeprefix(EXTRA)
    numbers = {str(number): candidate.value for number, candidate in enumerate(candidates, 1)}
    choices = "a number above, a value" if numbers else "a value"
    err.print(f'Type {choices}, "no price", "not a product", "skip" or "quit".', style="dim")
    err.print(safe(f"{name}? ", "bold"), end="")
    line = sys.stdin.readline()
    if not line.endswith("\n") or not sys.stdin.isatty():
        err.print()
    text = line.strip()
    if not line or text.lower() in ("q", "quit"):
        return None
    named, _, value = (part.strip() for part in text.partition("="))
    if value and (other := key_of(named, custom)):
        return Answer({other: value})
    return in_words(text) or Answer({key: numbers.get(text.removesuffix(")"), text)})


def show_settled(settled: Settled, answer: Answer, path: Path) -> None:
    if settled.map:
        used = settled.map.named(settled.template)
        locators = used.locators if used else {}
        pinned = [(key, locator) for key, locator in locators.items() if key in answer.values]
        said = [f"{key.removeprefix(EXTRA)} is {describe(locator)}" for key, locator in pinned]
        said += (
            ["no price" if answer.dismissal == "no_price" else "not a product"] if answer.dismissal else []
        )
        out.print(safe(f"Saved in {path}: {'; '.join(said) or 'the price of this page alone'}", "green"))
    table = _grid(Column(max_width=36), Column(overflow="fold"))
    outcomes = sorted(settled.outcomes.values(), key=is_held)
    for outcome in outcomes[:MOST_SHOWN]:
        record = record_in(outcome)
        name = record.name if record and record.name else (outcome.url or "").rstrip("/").rpartition("/")[2]
        table.add_row(safe(name, limit=36), _gives(outcome, list(answer.values)))
    if rest := outcomes[MOST_SHOWN:]:
        table.add_row(f"and {len(rest):,} more", f"{sum(map(is_held, rest)):,} of them still held")
    out.print(Padding(table, (0, 0, 0, 2), expand=False))
    for was, now in settled.disturbed:
        log.warning("%s gave %s, and now gives: %s.", was.url, was.price, _gives(now, []).plain)


def _gives(outcome: Outcome, keys: Sequence[str]) -> Text:
    if not isinstance(outcome, Record):
        return (
            safe(f"still held: {outcome.reason}", "yellow", limit=120)
            if is_held(outcome)
            else safe("no record")
        )
    price = "no price" if outcome.price is None else f"{outcome.price} {outcome.currency or ''}".strip()
    others = (f"{key.removeprefix(EXTRA)} {value_in(outcome, key)}" for key in keys if key != "price")
    return safe(", ".join([price, *others]), limit=120)


def _where(candidate: Candidate) -> Text:
    lines = [safe(f"in {place}", "dim", limit=70) for place in candidate.stated_in[:2]]
    if candidate.words:
        before, own, after = (" ".join(part.split()) for part in candidate.words)
        before = before if len(before) <= WORDS_AROUND else f"…{before[-WORDS_AROUND:]}"
        parts = (safe(before), safe(f"[{own}]", "bold", limit=80), safe(after, limit=WORDS_AROUND))
        lines.insert(0, Text(" ").join(filter(None, parts)))
    return Text("\n").join(lines) or safe("worked out from the page", "dim")


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 2))
