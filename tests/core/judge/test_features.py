"""Every feature has a weight, a prior and words, and none of those outlives its feature."""

import tomllib
from pathlib import Path

from cascade_cli.core.judge import price_features
from cascade_cli.core.judge.gate import features as gate
from cascade_cli.core.judge.weights import fitted, in_words

ROOT = Path(__file__).parents[3]
PRIORS = tomllib.loads((ROOT / "fitting/priors.toml").read_text(encoding="utf-8"))
WORDS = tomllib.loads((ROOT / "cascade_cli/core/judge/reasons.toml").read_text(encoding="utf-8"))


def test_the_ids_of_price_features_and_their_weights_match():
    tables = (price_features.SHOWN, price_features.UNSHOWN, price_features.EITHER, price_features.ABSENT)
    tested = [feature for table in tables for feature in table]
    ids = [*tested, *price_features.MARKS.values()]
    assert sorted(ids) == sorted(fitted().price)
    assert sorted(tested) == sorted(WORDS["price"])
    assert PRIORS["price"].keys() <= set(ids)
    assert len(set(map(in_words, ids))) == len(ids)


def test_the_ids_of_the_gates_features_and_their_weights_match():
    tables = (gate.FOR, gate.AGAINST, gate.ANOTHER_KIND, gate.DEAR_FOR_OR_AGAINST, gate.DEAR_ANOTHER_KIND)
    ids = sorted([feature for table in tables for feature in table])
    assert ids == sorted(fitted().gate) == sorted(WORDS["gate"]) == sorted(PRIORS["gate"])
