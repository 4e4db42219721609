"""Refit the weights that choose a tile's price, and report cross-validation by shop.

    python -m fitting.tiles FOLDER... [--write]

Each folder holds a truth.jsonl whose rows have a `file`, a `url`, a `site` and `listing.items`, each with a `url`
and a `price`.
"""

import argparse
import gzip
import json
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from cascade_cli.core.addresses import tile_key
from cascade_cli.core.judge.price_features import NO_PRICE
from cascade_cli.core.listing.evidence import tile_evidence
from cascade_cli.core.listing.prices import Shown, answers_of, judge_tiles, objection_to
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import DEFAULT_CONFIDENCE
from fitting.pages import shop_fold
from fitting.solver import Question, solve

FOLDS = 5
SPREAD = 0.8
WORTH_OF_A_PAGE = 4
"""The tiles of one page share a template, so together they count as only so many."""

PRIORS = tomllib.loads(Path(__file__).with_name("tile_priors.toml").read_text(encoding="utf-8"))
TARGET = Path(__file__).parent.parent / "cascade_cli" / "core" / "listing" / "weights.toml"
HEAD = """# What each feature adds to the log odds of an amount being its tile's price.
# Written by `python -m fitting.tiles --write`. To move one, change its prior.
"""


@dataclass(frozen=True)
class Example:
    shop: str
    tiles: Sequence[Shown]
    prices: Sequence[set[Decimal] | None]
    """The right ones of each tile; None for a tile with no label."""


def examples_in(folder: Path) -> Iterator[Example]:
    for row in map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()):
        body = (folder / row["file"]).read_bytes()
        page = Analysis(
            Document(row["url"], gzip.decompress(body) if row["file"].endswith(".gz") else body, row["url"])
        )
        labels = defaultdict(set)
        for item in row["listing"]["items"]:
            if "price" in item:
                prices = filter(None, (item["price"], *item.get("price_alts", ())))
                labels[tile_key(item["url"])].update(map(Decimal, prices))
        tiles = tile_evidence(page.view)[0]
        right = [labels.get(tile_key(tile.url)) for tile in tiles]
        yield Example(row["site"], [tile.shown for tile in tiles], right)


def questions_of(example: Example) -> Iterator[Question]:
    """One for each labelled tile. What the tiles tell each other goes by the priors."""
    worth = min(WORTH_OF_A_PAGE / max(len(example.tiles), 1), 1)
    for answers, right in zip(answers_of(example.tiles, PRIORS), example.prices, strict=True):
        if right is not None:
            by_value = defaultdict(list)
            for answer in answers:
                by_value[answer.value].append(answer.features)
            is_right = [right.isdisjoint(by_value), *(value in right for value in by_value)]
            yield Question([[{NO_PRICE: 1.0}], *by_value.values()], is_right, worth)


def fit(examples: Sequence[Example]) -> dict[str, float]:
    return solve([question for example in examples for question in questions_of(example)], PRIORS, SPREAD)


def outcomes(example: Example, weights: Mapping[str, float]) -> Iterator[str]:
    for ranking, right in zip(judge_tiles(example.tiles, weights), example.prices, strict=True):
        answer = ranking.winner if ranking.confidence >= DEFAULT_CONFIDENCE else None
        if right and answer and not objection_to(answer):
            yield "right" if answer.value in right else "wrong"
        elif right:
            yield "for review"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="save the weights fitted on all shops")
    args = parser.parse_args()
    examples = [example for folder in args.folders for example in examples_in(folder)]
    if args.write:
        ranked = sorted(fit(examples).items(), key=lambda pair: (-pair[1], pair[0]))
        lines = "".join(f"{feature} = {weight}\n" for feature, weight in ranked)
        TARGET.write_text(HEAD + lines, encoding="utf-8", newline="\n")
    counts: Counter[str] = Counter()
    for fold in range(FOLDS):
        weights = fit([example for example in examples if shop_fold(example.shop, FOLDS) != fold])
        held_out = (example for example in examples if shop_fold(example.shop, FOLDS) == fold)
        counts.update(outcome for example in held_out for outcome in outcomes(example, weights))
    print(
        "Of the priced tiles found, with each shop held out:",
        ", ".join(f"{n} {name}" for name, n in counts.most_common()),
    )


if __name__ == "__main__":
    main()
