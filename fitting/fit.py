"""Refit the judge's weights from labelled pages, and report cross-validation by shop.

    python -m fitting.fit FOLDER... [--write] [--errors]

Each folder holds a truth.jsonl, as `cascade eval` reads it. The same folders always give the same weights.
"""

import argparse
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from cascade_cli.core.judge.evidence import Evidence
from cascade_cli.core.judge.gate.facts import PageFacts
from cascade_cli.core.judge.gate.features import page_features
from cascade_cli.core.judge.price import candidates, judge_price
from cascade_cli.core.judge.price_features import features_of, features_of_no_price
from cascade_cli.core.judge.weights import Weights
from cascade_cli.core.pipeline import Analysis, read_fields
from cascade_cli.core.scoring import Features
from fitting.pages import BARE, DELETED, RENAMED, SERVED, Example, labelled, shop_fold, with_copies
from fitting.report import print_report
from fitting.solver import Question, solve

FOLDS = 5
PRICE_SPREAD, GATE_SPREAD = 0.8, 0.4
"""How far, in log odds, a weight is expected to lie from its prior. Few real pages test the gate's."""
WORTH = {SERVED: 1.0, BARE: 0.6, RENAMED: 0.6, DELETED: 0.25}
"""What a page counts for. Its copies are not new evidence, and few real pages lack their price."""

PRIORS = Weights(**tomllib.loads(Path(__file__).with_name("priors.toml").read_text(encoding="utf-8")))
TARGET = Path(__file__).parent.parent / "cascade_cli" / "core" / "judge" / "weights.toml"
HEAD = """# What each feature adds to the log odds of an amount being the price, and of a page being one product's.
# Written by `python -m fitting.fit --write`; docs/accuracy.md has the method. To move one, change its prior.
"""

Asked = tuple[Example, Question | None, Question | None]
"""A page, with what it asks about the price and about the gate."""


def questions_of(example: Example) -> Asked:
    page = example.page()
    evidence = page.evidence
    price = _price_question(example, evidence) if example.is_product and "price" in example.truth else None
    gate = _gate_question(example, page) if example.copy in (SERVED, BARE) else None
    return replace(example, body=b""), price, gate


def _price_question(example: Example, evidence: Evidence) -> Question:
    """Once the price is deleted, a former price that nothing marks as one cannot be told from a price."""
    by_value: dict[Decimal, list[Features]] = defaultdict(list)
    for answer in candidates(evidence):
        by_value[answer.value].append(features_of(answer))
    right = example.amounts("price")
    is_none = not right or right.isdisjoint(by_value)
    if example.copy == DELETED:
        right = example.amounts("regular_price") - {tag.value for tag in evidence.tags if not tag.is_plain}
    rivals = [[features_of_no_price(evidence)], *by_value.values()]
    return Question(rivals, [is_none, *(value in right for value in by_value)], WORTH[example.copy])


def _gate_question(example: Example, page: Analysis) -> Question | None:
    """The price is judged by the priors here, so that no shop's labels reach another's features."""
    verdict = judge_price(page.evidence, PRIORS.price)
    if example.is_product and example.copy == BARE and not verdict.winner:
        return None  # all that it had was its data
    features = page_features(PageFacts(verdict, read_fields(page, verdict, even_if_refused=True).choices))
    return Question([[features], [{}]], [example.is_product, not example.is_product], WORTH[example.copy])


def fit(asked: Sequence[Asked]) -> Weights:
    return Weights(
        solve([price for _, price, _ in asked if price], PRIORS.price, PRICE_SPREAD),
        solve([gate for _, _, gate in asked if gate], PRIORS.gate, GATE_SPREAD),
    )


def without_each_fold(asked: Sequence[Asked]) -> list[Weights]:
    return [fit([one for one in asked if shop_fold(one[0].shop, FOLDS) != fold]) for fold in range(FOLDS)]


def as_toml(weights: Weights) -> str:
    text = HEAD
    for name, table in (("price", weights.price), ("gate", weights.gate)):
        ranked = sorted(table.items(), key=lambda pair: (-pair[1], pair[0]))
        text += f"\n[{name}]\n" + "".join(f"{feature} = {weight}\n" for feature, weight in ranked)
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--write", nargs="?", const=TARGET, type=Path, help="save the weights fitted on all shops"
    )
    parser.add_argument(
        "--errors", action="store_true", help="list each page that cross-validation gets wrong"
    )
    args = parser.parse_args()
    examples = [copy for example in labelled(args.folders) for copy in with_copies(example)]
    asked = [questions_of(example) for example in examples]
    if args.write:
        args.write.write_text(as_toml(fit(asked)), encoding="utf-8", newline="\n")
    held_out = without_each_fold(asked)
    print_report(
        [(example, held_out[shop_fold(example.shop, FOLDS)]) for example in examples], errors=args.errors
    )


if __name__ == "__main__":
    main()
