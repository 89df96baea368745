"""Measure reference models beside the user's, as evidence for the diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._forecast.evidence import Comparison, Kind
from .._forecast.metric import Metric
from .._measure.dataset import check_estimator_instance
from .._measure.engine import Engine
from .._measure.measurement import Cell, Measurement
from .._measure.pooling import pool
from .._measure.reference import ReferenceClassifier, ReferenceRegressor, split_model
from .._measure.scorer_names import MEANS, name_default_scoring, name_scorer, split_scoring

_MAX_ROWS = 10_000  # that a built-in reference trains on; smaller ones get more repeats
_REPEATS = 3, 5  # the fewest and the most: on one split, a few odd rows can decide


class Reference(NamedTuple):
    """A model to compare with, and the part that it plays."""

    estimator: Any
    kind: Kind


def estimators_of(references: Mapping[str, Reference]) -> dict[str, Any]:
    """The references as named estimators, for the engine."""
    return {name: one.estimator for name, one in references.items()}


def given_only(
    references: Mapping[str, Reference], measured: Sequence[Measurement]
) -> list[Measurement]:
    """The fits of the user's own reference: the only ones whose troubles are worth a warning."""
    return [one for one in measured if references[one.cell.name].kind == "given"]


def final_class(estimator: Any) -> type:
    """The class of an estimator, or of a pipeline's last step."""
    return final_class(estimator[-1]) if isinstance(estimator, Pipeline) else type(estimator)


def choose_references(estimator: Any, reference: Any, scoring: Any) -> dict[str, Reference]:
    """The references that the curve's ``reference`` asks for, by their names in a sentence."""
    if reference is None:
        return {}
    scoring = name_default_scoring(estimator) if scoring is None else scoring
    chosen = {}
    if not (isinstance(reference, str) and reference == "auto"):
        check_estimator_instance(reference, 'reference, unless it is "auto" or None,')
        mine, theirs = (getattr(final_class(one), "score", None) for one in (estimator, reference))
        if scoring is None and mine is not theirs:
            raise ValueError(
                "The estimator and the reference have different score methods. Pass `scoring`."
            )
        chosen[f"your {final_class(reference).__name__}"] = Reference(reference, "given")
    classifier = is_classifier(estimator)
    # Without a scorer, no other model can be scored as the estimator scores itself.
    if scoring is None or not (classifier or is_regressor(estimator)):
        return chosen

    make = ReferenceClassifier if classifier else ReferenceRegressor
    steps, model = split_model(estimator)
    if not chosen and not any(map(_takes_kernel, (estimator, model))):
        linear = "logistic regression" if classifier else "ridge regression"
        chosen["extra trees"] = Reference(make("flexible", steps), "flexible")
        chosen[linear] = Reference(make("simple", steps), "simple")
    chosen["the usual answer"] = Reference(make("usual"), "guess")
    are_means = all(name_scorer(one).startswith(MEANS) for one in split_scoring(scoring).values())
    if classifier and not are_means:  # it is the best guess for F1
        chosen["the rarest class"] = Reference(make("rare"), "guess")
    return chosen


def _takes_kernel(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise


def _largest_fits(own: Sequence[Measurement]) -> dict[int, Measurement]:
    """The fits that succeeded at the largest size, by repeat."""
    fits = [one for one in own if not one.failure]
    top = max(one.cell.size for one in fits)
    return {one.cell.repeat: one for one in fits if one.cell.size == top}


def _plan(references: Mapping[str, Reference], own: Mapping[int, Measurement]) -> dict[Cell, float]:
    """The references' cells, with their costs."""
    top = own[min(own)].cell.size
    repeats = sorted(own)[: np.clip(_MAX_ROWS // top, *_REPEATS)]
    costs: dict[Cell, float] = {}
    for name, (_, kind) in references.items():
        size = top if kind == "given" else min(top, _MAX_ROWS)
        cost = 1.0 if kind == "guess" else float(size)
        costs |= {Cell(name, size, repeat): cost for repeat in repeats}
    return costs


def measure_references(
    engine: Engine, references: Mapping[str, Reference], own: Sequence[Measurement], later: float
) -> list[Measurement]:
    """Measure the references beside the user's ``own`` fits, with a cost of ``later`` to come."""
    measured = engine.measure(_plan(references, _largest_fits(own)), later=later)
    # The engine repeats the warnings of the measurements that it keeps.
    quiet = set(measured) - set(given_only(references, measured))
    engine.measurements[:] = [one for one in engine.measurements if one not in quiet]
    return measured


def gather_evidence(
    references: Mapping[str, Reference],
    measured: Sequence[Measurement],
    own: Sequence[Measurement],
    metric: Metric,
) -> list[Comparison]:
    """Pair the ``measured`` references with the user's ``own`` largest fits, for one metric."""
    by_repeat, evidence = _largest_fits(own), []
    for name, (_, kind) in references.items():
        fits = (one for one in measured if one.cell.name == name and not one.failure)
        if theirs := [one for one in fits if one.cell.repeat in by_repeat]:
            mine = [by_repeat[one.cell.repeat] for one in theirs]
            size = theirs[0].cell.size
            evidence.append(Comparison(name, kind, size, *_compare(theirs, mine, metric)))
    return evidence


def _compare(
    theirs: Sequence[Measurement], mine: Sequence[Measurement], metric: Metric
) -> tuple[float, float, float, float]:
    """Their mean error and mine, the log of mine over theirs, and its standard error."""
    errors = metric.flip([[one.test_score for one in fits] for fits in (theirs, mine)]).clip(0)
    n_test = np.array([one.n_test for one in mine])
    # Ratios split by split are the same in R² and MSE, and no one blow-up drowns the others.
    resolution = 0.5 / n_test if metric.is_bounded else 1e-9 * errors.max() or 1.0
    lead = np.diff(np.log(errors + resolution), axis=0).mean()
    noise = np.linalg.norm(pool(mine)[1] - pool(theirs)[1])
    if np.isnan(noise):  # the rows' losses are not known: take two independent squared errors
        noise = 2 / np.sqrt(n_test.sum())
    return float(errors[0].mean()), float(errors[1].mean()), float(lead), float(noise)
