"""The outcome of a race, as a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._forecast.fit import bend_to, fit_observed, observe
from .._forecast.law import Forecast
from .._forecast.text import rows
from .._measure.measurement import tabulate
from .._measure.pooling import effective_test_rows
from .posterior import Posterior
from .race import Race

_TIE = 0.25  # a candidate with this chance to beat the winner has not been told apart from it
_NUMBERS = (
    *("ranking_error", "probability_best", "forecast", "forecast_low", "forecast_high"),
    *("measured_error", "asymptote", "amplitude", "exponent"),
)


@dataclass(frozen=True)
class Outcome:
    """All that is kept of a race. ``posterior`` and ``penalty`` follow the order of ``scored``.

    ``notes`` has, for every candidate, its ``n_fits``, ``seconds``, ``failures`` and whether it
    was ``unsettled``. ``tol`` and ``penalty`` are shares of the winner's error.
    """

    target: float
    tol: float
    scored: list[str]
    posterior: Posterior
    penalty: np.ndarray
    notes: dict[str, dict[str, Any]]


def conclude(race: Race) -> tuple[Outcome, dict[str, Forecast]]:
    """A race's outcome, and each candidate's law from its own measurements."""
    *_, posterior, tol, penalty = race.comparison
    notes, laws = {}, {}
    for k, (name, measured) in enumerate(zip(race.names, race.history.measurements, strict=True)):
        notes[name] = {
            "n_fits": len(measured),
            "seconds": float(sum(one.seconds for one in measured)),
            "failures": [one.failure for one in measured if one.failure],
            "unsettled": bool(race.unsettled[k]),
        }
        if race.history.last[k] >= 0:
            fields = "train_score", "test_score", "n_test", "fit_time"
            sizes, train, test, n_test, seconds = tabulate(measured, fields)
            curve = observe(
                sizes, train, test, min(np.nansum(n_test[-1]), race.n_rows), race.metric
            )
            n_effective = effective_test_rows(measured, race.metric)
            laws[name] = fit_observed(curve, "prior", seconds, n_effective)
    return Outcome(race.target, tol, list(laws), posterior, penalty, notes), laws


def _verdict(note: dict, chance: float, excess: float, tol: float) -> tuple[str, str]:
    """The status of a candidate that did not win, and the reason."""
    if note["unsettled"]:
        return "unsettled", "time ran out while it could still win"
    if excess < 0:
        return "tied" if chance >= _TIE else "beaten", "it is no worse, but takes too long"
    if excess <= tol:
        return "tied", "it is expected within tol of the winner"
    return "tied" if chance >= _TIE else "beaten", f"its chance to beat the winner is {chance:.0%}"


def standings(
    outcome: Outcome, laws: Mapping[str, Forecast], size: float
) -> tuple[dict[str, np.ndarray], dict[str, Forecast]]:
    """A row for each candidate, the best at ``size`` first, and laws that agree with the rows.

    The winner's own law sets the level, and the posterior puts the others beside it.
    """
    posterior, penalty = outcome.posterior, outcome.penalty
    centre, winner = posterior.at(size)[0], posterior.best(size, penalty)
    excess = centre - centre[winner]
    if np.isinf(size):  # a lead beyond the stand-in for infinity earns nothing, but a lag shows
        excess = np.maximum(excess, posterior.table[0, :, -1] - posterior.table[0, winner, -1])
    ranking = excess + penalty - penalty[winner]
    draws = posterior.sample(size)
    probability = np.bincount(draws.argmin(axis=0), minlength=len(draws)) / draws.shape[1]
    chances = (draws < draws[winner]).mean(axis=1)

    best = laws[outcome.scored[winner]]
    resolution, worst = best.observed.resolution, best.observed.metric.worst_error
    level = best.predict_error(size)
    forecast, ranked = np.clip(level + (level + resolution) * np.expm1([excess, ranking]), 0, worst)
    is_hurried = any(note["unsettled"] for note in outcome.notes.values())
    table, bent = [], {}
    for k in np.argsort(ranking, kind="stable"):
        name = outcome.scored[k]
        note = outcome.notes[name]
        bent[name] = law = bend_to(laws[name], size, forecast[k])
        numbers = [ranked[k], probability[k], law.predict_error(size), *law.predict_interval(size)]
        numbers += [law.observed.test[-1], law.asymptote, law.amplitude, law.exponent]
        status, reason = _verdict(note, chances[k], excess[k], outcome.tol)
        if k == winner:
            status, reason = "winner", "it leads, but time ran out" if is_hurried else "it leads"
        if failures := note["failures"]:
            reason += f"; {len(failures)} fits failed: {failures[-1]}"
        table.append((name, status, int(law.observed.sizes[-1]), *map(float, numbers), reason))
    for name in sorted(
        outcome.notes.keys() - bent, key=lambda n: (outcome.notes[n]["n_fits"] > 0, n)
    ):
        failures = outcome.notes[name]["failures"]
        status = "failed" if failures else "unsettled"
        reason = failures[-1] if failures else "time ran out before its first fit"
        table.append((name, status, 0, np.nan, 0.0, *[np.nan] * (len(_NUMBERS) - 2), reason))

    names, statuses, sizes, *numbers, reasons = zip(*table, strict=True)
    return {
        "rank": np.arange(1, len(table) + 1),
        "name": np.array(names, object),
        "status": np.array(statuses, object),
        "largest_size": np.array(sizes),
        **dict(zip(_NUMBERS, np.array(numbers), strict=True)),
        **{key: np.array([outcome.notes[n][key] for n in names]) for key in ("n_fits", "seconds")},
        "reason": np.array(reasons, object),
    }, bent


def format_standings(results: Mapping[str, np.ndarray], target: float, n_shown: int = 10) -> str:
    """The top of the table, as aligned text."""
    lines = [("", "candidate", "forecast (90% interval)", "measured", "P(best)", "status")]
    for k, name in enumerate(results["name"][:n_shown]):
        row = {key: values[k] for key, values in results.items()}
        numbers = ("", "", "")
        if row["largest_size"]:
            numbers = (
                "{forecast:.3g} ({forecast_low:.3g} to {forecast_high:.3g})".format(**row),
                "{measured_error:.3g} at {largest_size:,}".format(**row),
                "{probability_best:.0%}".format(**row),
            )
        lines.append((str(row["rank"]), name, *numbers, row["status"]))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    if (n_hidden := len(results["name"]) - n_shown) > 0:
        text.append(f"... and {n_hidden} more in results_")
    return "\n".join([f"Test error with {rows(target)}:", *text])
