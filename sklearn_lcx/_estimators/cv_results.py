"""A race's results in the layout of ``GridSearchCV.cv_results_``."""

from collections.abc import Mapping, Sequence
from numbers import Number
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._measure.engine import Engine
from .._measure.measurement import Measurement
from .._race.race import Race
from .._race.scores import forecast_scores, std_between_splits

Columns = dict[str, Any]

_SHARED = ("name", "status", "reason", "largest_size", "probability_best", "n_fits")


def _over_fits(statistic: Any, fits: Sequence[Sequence[Measurement]], field: str) -> np.ndarray:
    return np.array([statistic([getattr(one, field) for one in mine] or np.nan) for mine in fits])


def _mean_and_std(fits: Sequence[Sequence[Measurement]], field: str, name: str) -> Columns:
    return {f"{one.__name__}_{name}": _over_fits(one, fits, field) for one in (np.mean, np.std)}


def _split_columns(
    fits: Sequence[Sequence[Measurement]], engine: Engine, field: str, name: str
) -> Columns:
    """Only the score of a fit on a whole training split is that split's score."""
    rows = engine.rows
    table, whole = np.full((rows.n_splits, len(fits)), np.nan), rows.common_capacity()
    for candidate, mine in enumerate(fits):
        for one in mine:
            if one.cell.size >= min(whole, rows.capacity(one.cell.repeat)):
                table[rows.split_numbers[one.cell.repeat], candidate] = getattr(one, field)
    return {f"split{k}_{name}": column for k, column in enumerate(table)}


def _primary_scores(race: Race, results: Mapping[str, np.ndarray]) -> np.ndarray:
    """The scores by which the race ranked, in the order of its names."""
    scores = race.metric.flip(results["ranking_error"])
    scores[1:] = np.minimum(scores[1:], np.nextafter(scores[0], -np.inf))  # so argmax is the winner
    return scores[np.argsort([race.index[name] for name in results["name"]])]


def score_columns(
    race: Race,
    engine: Engine,
    results: Mapping[str, np.ndarray],
    error_score: Any,
    *,
    with_train: bool = False,
) -> Columns:
    """The columns of every metric, in the order of the race's names."""
    columns, n_test = Columns(), fmean(len(test) for _, test in engine.rows.splits)
    for label, scorer in engine.scorers.items():
        history, name = race.history.of_metric(label), label or "score"
        fits = history.last_fits
        if scorer is engine.scorer:
            metric, means = race.metric, _primary_scores(race, results)
        else:
            seen = [(m.train_score, m.test_score) for mine in history.measurements for m in mine]
            metric = scorer.metric_of(np.ravel(seen))
            means = forecast_scores(history, metric, race.winner, race.costs.n_rows, race.target)
        has_failed = np.isnan(means) & (history.n_tried > 0)
        fill = np.nan if error_score == "raise" else error_score
        ranks = rankdata(np.where(np.isnan(means), np.inf, -means), method="min")
        spreads = [std_between_splits(mine, metric, n_test) if mine else np.nan for mine in fits]
        columns |= _split_columns(fits, engine, "test_score", f"test_{name}")
        columns |= {
            f"mean_test_{name}": np.where(has_failed, fill, means),
            f"std_test_{name}": np.array(spreads),
            f"rank_test_{name}": ranks.astype(np.int32),
            f"measured_test_{name}": _over_fits(np.mean, fits, "test_score"),
        }
        if with_train:
            columns |= _split_columns(fits, engine, "train_score", f"train_{name}")
            columns |= _mean_and_std(fits, "train_score", f"train_{name}")
    return columns


def _param_columns(params: Sequence[Mapping[str, Any]]) -> Columns:
    """A column for each parameter, masked for the candidates that were not given it."""
    columns = {}
    for key in dict.fromkeys(key for one in params for key in one):
        values = {k: one[key] for k, one in enumerate(params) if key in one}
        is_numeric = all(isinstance(value, Number | np.bool_) for value in values.values())
        dtype = np.array([*values.values()]).dtype if is_numeric else object
        columns[f"param_{key}"] = column = np.ma.array(np.zeros(len(params), dtype), mask=True)
        for k, value in values.items():
            column[k] = value
    return columns


def make_cv_results(
    race: Race,
    engine: Engine,
    results: Mapping[str, np.ndarray],
    params: Mapping[str, dict[str, Any]],
    scores: Columns,
) -> Columns:
    """The whole table, in the order of ``params``, which has each candidate's by name."""
    history, order = race.history, [race.index[name] for name in params]
    fits = [history.last_fits[k] or history.measurements[k] for k in order]
    place = {name: k for k, name in enumerate(results["name"])}
    ours = {key: results[key][[place[name] for name in params]] for key in _SHARED}
    sizes = ours["largest_size"]
    return {
        **_mean_and_std(fits, "fit_time", "fit_time"),
        **_mean_and_std(fits, "score_time", "score_time"),
        **_param_columns([*params.values()]),
        "params": [*params.values()],
        **{key: column[order] for key, column in scores.items()},
        **ours,
        "stopped_early": (sizes > 0) & (sizes < engine.rows.common_capacity()),
        "iter": history.last[order].clip(0),
        "n_resources": sizes.copy(),
    }
