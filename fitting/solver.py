"""A linear softmax, fitted by maximum likelihood with a pull toward the priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from cascade_cli.core.scoring import Features


@dataclass(frozen=True)
class Question:
    """Rival answers. Each has one or more sets of features, and scores as its best set does."""

    answers: Sequence[Sequence[Features]]
    is_right: Sequence[bool]
    weight: float = 1


def solve(questions: Sequence[Question], priors: Mapping[str, float], spread: float) -> dict[str, float]:
    """The weights. `spread` is how far a weight is expected to lie from its prior."""
    questions = [question for question in questions if any(question.is_right) and not all(question.is_right)]
    answers = [answer for question in questions for answer in question.answers]
    rows = [features for answer in answers for features in answer]
    names = sorted({*priors, *(name for features in rows for name in features)})
    matrix = _matrix(rows, names)
    first_row, answer_of = _groups([len(answer) for answer in answers])
    first_answer, question_of = _groups([len(question.answers) for question in questions])
    is_right = np.array([right for question in questions for right in question.is_right])
    weight = np.array([question.weight for question in questions])
    start = np.array([priors.get(name, 0) for name in names], dtype=float)

    def shares(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = np.logaddexp.reduceat(scores, first_answer)
        return total, np.exp(scores - total[question_of])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        row_scores = matrix @ weights
        scores = np.maximum.reduceat(row_scores, first_row)
        is_best = row_scores == scores[answer_of]
        best_share = is_best / np.add.reduceat(is_best.astype(float), first_row)[answer_of]
        (everyone, of_all), (right, of_right) = shares(scores), shares(np.where(is_right, scores, -np.inf))
        slope = (weight[question_of] * (of_all - of_right))[answer_of] * best_share
        away = (weights - start) / spread
        return weight @ (everyone - right) + away @ away / 2, matrix.T @ slope + away / spread

    bounds = [(0 if prior > 0 else None, 0 if prior < 0 else None) for prior in start]
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(value), 2) + 0 for name, value in zip(names, found, strict=True)}


def _matrix(rows: Sequence[Features], names: Sequence[str]) -> sparse.csr_array:
    column = {name: number for number, name in enumerate(names)}
    values = [value for features in rows for value in features.values()]
    columns = [column[name] for features in rows for name in features]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((values, columns, starts), shape=(len(rows), len(names)))


def _groups(sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Where each group starts, and each member's group."""
    return np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
