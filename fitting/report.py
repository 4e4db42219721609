"""Score labelled pages and their altered copies with the weights as they are shipped.

    python -m fitting.report FOLDER...

`fitting.fit` prints the same report for cross-validation, with weights fitted without each page's shop.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from cascade_cli.core.assemble import Thresholds, assemble
from cascade_cli.core.judge.weights import Weights, fitted
from cascade_cli.core.pipeline import read_page
from cascade_cli.core.record import DEFAULT_CONFIDENCE, Outcome, Record
from cascade_cli.reports.evaluate import Evaluation, Labelled
from fitting.pages import DELETED, SERVED, Example, labelled, with_copies

LIMITS = sorted({0.5, 0.7, 0.8, 0.85, DEFAULT_CONFIDENCE, 0.9, 0.95, 0.98})
BANDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 1)


@dataclass(frozen=True)
class Result:
    example: Example
    guess: Outcome
    """With no threshold."""
    is_held: bool

    @property
    def confidence(self) -> float:
        return self.guess.confidence if isinstance(self.guess, Record) and not self.is_held else -1

    @property
    def verdict(self) -> str | None:
        """What its price is worth. None for no price, for no label, and for a former price left standing alone."""
        example, price = self.example, self.guess.price if isinstance(self.guess, Record) else None
        is_left = example.copy == DELETED and price in example.amounts("regular_price")
        if price is None or "price" not in example.truth or is_left:
            return None
        return "right" if price in example.amounts("price") else "wrong"


def result_of(example: Example, weights: Weights) -> Result:
    page = example.page()
    reading = read_page(page, weights=weights)
    return Result(
        replace(example, body=b""), assemble(page, reading, Thresholds(0)), reading.held is not None
    )


def print_report(pages: Sequence[tuple[Example, Weights]], *, errors: bool) -> None:
    print_results([result_of(*page) for page in pages], errors=errors)


def print_results(results: Sequence[Result], *, errors: bool) -> None:
    folders = defaultdict(list)
    for result in results:
        folders[result.example.folder].append(result)
    for folder, own in folders.items():
        print(f"{folder}:")
        _print_fields([result for result in own if result.example.copy == SERVED], errors)
        _print_delivery(own, errors)
    print("all folders:")
    _print_delivery(results, errors=False)
    _print_calibration(results)


def _print_fields(results: Sequence[Result], errors: bool) -> None:
    scored = Evaluation()
    for result in results:
        example = result.example
        two_states = bool(example.row.get("two_state_availability"))
        page = Labelled(
            example.name, example.url, None, example.row.get("kind", "product"), example.truth, two_states
        )
        scored.add(page, result.guess, result.guess)
    if rates := scored.rates():
        print("  F1 " + ", ".join(f"{name} {rate['f1']:.3f}" for name, rate in rates.items()))
    delivered = [result for result in results if result.confidence >= DEFAULT_CONFIDENCE]
    records = [(result.example, result.guess) for result in delivered if isinstance(result.guess, Record)]
    faults = {
        "records from other pages": [page for page, _ in records if not page.is_product],
        "priced pages with no price": [
            page for page, got in records if page.truth.get("price") and got.price is None
        ],
        "wrong currencies": [
            page
            for page, got in records
            if got.currency not in (None, *page.truth.get("currency", [got.currency]))
        ],
    }
    print("  at the default: " + ", ".join(f"{len(pages)} {words}" for words, pages in faults.items()))
    lines = [miss.in_words()[:200] for miss in scored.misses]
    lines += [f"{page.name}: among the {words}" for words, pages in faults.items() for page in pages]
    print("".join(f"    {line}\n" for line in lines if errors), end="")


def _print_delivery(results: Sequence[Result], errors: bool) -> None:
    """Right/wrong prices at each --min-confidence."""
    copies = defaultdict(list)
    for result in results:
        if result.example.is_product and "price" in result.example.truth:
            copies[result.example.copy].append(result)
    if copies:
        print(f"  {'right/wrong at':<24}{'of':>5}" + "".join(f"{limit:>9}" for limit in LIMITS))
    for copy, own in copies.items():
        total = len(own) if copy == DELETED else sum(bool(result.example.truth["price"]) for result in own)
        counts = (Counter(result.verdict for result in own if result.confidence >= limit) for limit in LIMITS)
        print(
            f"  {copy:<24}{total:>5}"
            + "".join(f"{count['right']}/{count['wrong']}".rjust(9) for count in counts)
        )
        for result in own if errors else ():
            if result.verdict == "wrong" and result.confidence >= DEFAULT_CONFIDENCE:
                print(f"    {result.example.name}: wrong at {result.confidence}")


def _print_calibration(results: Sequence[Result]) -> None:
    print("confidence    right, as served    right, with the altered copies")
    for low, high in pairwise(BANDS):
        band = [result for result in results if result.verdict and low <= result.confidence < high]
        shares = []
        for some in ([result for result in band if result.example.copy == SERVED], band):
            right = sum(result.verdict == "right" for result in some)
            shares.append(f"{right} of {len(some)} ({right / max(len(some), 1):.1%})")
        print(f"{low:.2f} to {high:.2f}  {shares[0]:<20}{shares[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    examples = (copy for example in labelled(parser.parse_args().folders) for copy in with_copies(example))
    print_results([result_of(example, fitted()) for example in examples], errors=False)


if __name__ == "__main__":
    main()
