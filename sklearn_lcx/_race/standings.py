"""The outcome of a race, as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._forecast.fit import bend_to, fit_observed, observe
from .._forecast.law import Forecast
from .._forecast.metric import Metric
from .._forecast.text import chance
from .._measure.measurement import Measurement, tabulate
from .._measure.pooling import effective_test_rows
from .posterior import Posterior
from .race import Race

_TIE = 0.25  # a candidate with this chance to beat the winner has not been told apart from it
_FORECASTS = ("forecast", "forecast_low", "forecast_high", "measured_error")
_COEFFICIENTS = ("asymptote", "amplitude", "exponent")


@dataclass(frozen=True)
class Outcome:
    """All that is kept of a race: the last comparison, and notes on each candidate by name."""

    target: float
    relative_tol: float
    posterior: Posterior
    penalty: np.ndarray
    notes: dict[str, dict[str, Any]]


def fit_law(measured: Sequence[Measurement], metric: Metric, n_rows: int) -> Forecast:
    """A candidate's law, from its own measurements."""
    fields = "train_score", "test_score", "n_test", "fit_time"
    sizes, train, test, counts, seconds = tabulate(measured, fields)
    curve = observe(sizes, train, test, min(np.nansum(counts[-1]), n_rows), metric)
    return fit_observed(curve, "prior", seconds, effective_test_rows(measured, metric))


def errors_beside(law: Forecast, size: float, log_ratios: Any) -> np.ndarray:
    """The errors that stand in some ratios to a law's at a size."""
    level, seen = law.predict_error(size), law.observed
    errors = level + (level + seen.resolution) * np.expm1(log_ratios)
    return errors.clip(0, seen.metric.worst_error)


def conclude(race: Race) -> tuple[Outcome, dict[str, Forecast]]:
    """A race's outcome, and each candidate's law from its own measurements."""
    notes, laws = {}, {}
    for k, (name, measured) in enumerate(zip(race.names, race.history.measurements, strict=True)):
        notes[name] = {
            "n_fits": len(measured),
            "seconds": float(sum(one.seconds for one in measured)),
            "failures": [one.failure for one in measured if one.failure],
            "unsettled": bool(race.unsettled[k]),
        }
        if race.history.last[k] >= 0:
            laws[name] = fit_law(measured, race.metric, race.costs.n_rows)
    return Outcome(race.target, race.relative_tol, race.posterior, race.penalty, notes), laws


def _blank_row(name: str, note: dict[str, Any]) -> dict[str, Any]:
    """The row of a candidate that has no score."""
    failures = note["failures"]
    row: dict = {"name": name, "status": "failed" if failures else "unsettled", "largest_size": 0}
    row |= {"ranking_error": np.nan, "probability_best": 0.0}
    row |= dict.fromkeys(_FORECASTS + _COEFFICIENTS, np.nan)
    reason = failures[-1] if failures else "time ran out before its first fit"
    return row | {"n_fits": note["n_fits"], "seconds": note["seconds"], "reason": reason}


def _verdict(note: dict, probability: float, excess: float, tol: float) -> tuple[str, str]:
    """The status of a scored candidate that did not win, and the reason."""
    if note["unsettled"]:
        return "unsettled", "time ran out while it could still win"
    if excess <= tol:
        return "tied", "it is within tol" if excess >= 0 else "it is no worse, but takes longer"
    status = "tied" if probability >= _TIE else "beaten"
    return status, f"its chance to beat the winner is {chance(probability)}"


def standings(outcome: Outcome, laws: Mapping[str, Forecast], size: float) -> tuple[dict, dict]:
    """A row for each candidate, the best at ``size`` first, and laws that agree with the rows.

    The winner's own law sets the level, and the posterior puts the others beside it.
    """
    posterior, notes = outcome.posterior, outcome.notes
    scored = [name for name in notes if name in laws]
    centre, winner = posterior.at(size)[0], posterior.best(size, outcome.penalty)
    excess = centre - centre[winner]
    if np.isinf(size):  # a lead beyond the stand-in for infinity earns nothing, but a lag shows
        excess = np.maximum(excess, posterior.table[0, :, -1] - posterior.table[0, winner, -1])
    draws = posterior.sample(size)
    best, chances = draws.argmin(axis=0), (draws < draws[winner]).mean(axis=1)
    level, seen = laws[scored[winner]].predict_error(size), laws[scored[winner]].observed
    # How far behind a beaten candidate is stays within what its own curve makes likely.
    for k in np.flatnonzero((chances < _TIE) & (excess > outcome.relative_tol)):
        likely = np.add(laws[scored[k]].predict_interval(size, 0.5), seen.resolution)
        low, high = np.log(likely / (level + seen.resolution))
        excess[k] = np.clip(excess[k], low, high if high > outcome.relative_tol else np.inf)
    ranking = excess + outcome.penalty - outcome.penalty[winner]
    ranked, forecast = errors_beside(laws[scored[winner]], size, [ranking, excess])

    is_hurried = any(note["unsettled"] for note in notes.values())
    rows, bent = [], {}
    for k in np.argsort(ranking, kind="stable"):
        name, note = scored[k], notes[scored[k]]
        bent[name] = law = bend_to(laws[name], size, forecast[k])
        status, reason = _verdict(note, chances[k], excess[k], outcome.relative_tol)
        if k == winner:
            status, reason = "winner", "it leads, but time ran out" if is_hurried else "it leads"
        if failures := note["failures"]:
            reason += f"; {len(failures)} fits failed: {failures[-1]}"
        numbers = law.predict_error(size), *law.predict_interval(size), law.observed.test[-1]
        row = _blank_row(name, note) | dict(zip(_FORECASTS, map(float, numbers), strict=True))
        row |= {"status": status, "reason": reason, "largest_size": int(law.observed.sizes[-1])}
        row |= {"ranking_error": ranked[k], "probability_best": np.mean(best == k)}
        rows.append(row | {key: getattr(law, key) for key in _COEFFICIENTS})
    unscored = sorted(notes.keys() - bent, key=lambda name: (notes[name]["n_fits"] > 0, name))
    rows += [_blank_row(name, notes[name]) for name in unscored]
    table = {"rank": np.arange(1, len(rows) + 1)}
    for key, value in rows[0].items():
        table[key] = np.array([row[key] for row in rows], object if type(value) is str else None)
    return table, bent
