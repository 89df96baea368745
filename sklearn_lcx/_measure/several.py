"""Every form of ``scoring``, as one scorer for each metric."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from .classes import Classes
from .dataset import Dataset, fit_model
from .ideal import ideal_model
from .scorer_names import is_made_scorer, split_scoring
from .scoring import Scorer
from .seeding import seeded_clone
from .subsampling import stratified_order
from .warning_log import record_warnings

_TRIAL_SIZES = 100, 2000, 40_000


def resolve_scorers(
    scoring: Any, perfect_score: Any, refit: Any, estimators: Mapping[str, Any], data: Dataset
) -> list[Scorer]:
    """A scorer for each metric. The one that ``refit`` names, if it does, comes first."""
    scorings, entries = split_scoring(scoring), []
    if callable(scoring) and not is_made_scorer(scoring):
        # As in scikit-learn, refit=True tells of one metric, so no fit is spent on finding out.
        entries = _find_entries(scoring, _trials(estimators, data, may_fit=refit is not True))
        scorings = dict.fromkeys(entries, scoring) or scorings
    names = [name for name in scorings if name is not None]
    if names and isinstance(refit, str) and refit not in names:
        raise ValueError(f"refit={refit!r} is not among the metrics of scoring, {names}.")
    if not isinstance(perfect_score, Mapping):
        if perfect_score is not None and len(names) > 1:
            raise ValueError(f"With several metrics, perfect_score must be a dict by {names}.")
        perfect_score = dict.fromkeys(scorings, perfect_score)
    if unknown := [name for name in perfect_score if name not in scorings]:
        raise ValueError(f"perfect_score names {unknown}, but scoring has the names {names}.")
    scorers = (
        Scorer.resolve(scorings[name], perfect_score.get(name), *estimators.values())
        for name in scorings
    )
    labelled = [
        replace(scorer, label=name, is_entry=bool(entries))
        for name, scorer in zip(scorings, scorers, strict=True)
    ]
    return sorted(labelled, key=lambda scorer: scorer.label != refit)


def _find_entries(scoring: Any, trials: Iterator[tuple]) -> list[str]:
    """The keys of the dict that a callable returns, if it returns one. Only a call can tell."""
    with record_warnings():
        for model, X, y, params in trials:
            with suppress(Exception):  # whatever is wrong is left for the cells to report
                answer = Scorer(scoring, None, False).answer(model, X, y, params)
                return list(answer) if isinstance(answer, Mapping) else []
    return []


def _trials(estimators: Mapping[str, Any], data: Dataset, *, may_fit: bool) -> Iterator[tuple]:
    """Arguments for a scorer: with stand-ins, which cost nothing, and then with small fits."""
    classifier = any(map(is_classifier, estimators.values()))
    codes, rng = Classes.of(data, classifier=classifier).codes, np.random.default_rng(0)
    order = stratified_order(np.arange(data.n_rows), codes, rng, every_class_first=True)
    dummy = DummyClassifier() if classifier else DummyRegressor()
    for size in sorted({min(size, data.n_rows) for size in _TRIAL_SIZES}):
        rows = np.sort(order[:size])
        X, y = data.take(rows, dummy, rows)
        params = data.take_params(data.score_params, rows)
        yield ideal_model(y, classifier=classifier), X, y, params
        with suppress(Exception):
            yield dummy.fit(X, y), X, y, params
        for name, estimator in estimators.items() if may_fit else ():
            with suppress(Exception):
                model, own = seeded_clone(estimator, 0, y), data.fit_params[name]
                fit_model(model, *data.take(rows, model, rows), data.take_params(own, rows))
                yield model, *data.take(rows, model, rows), params
