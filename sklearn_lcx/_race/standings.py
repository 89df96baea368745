"""The outcome of a race, as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._forecast.text import rows
from .._measure.measurement import Measurement
from .posterior import paired_noise, probability_best
from .race import Race

_NUMBERS = (
    "ranking_error",
    "probability_best",
    "forecast",
    "forecast_low",
    "forecast_high",
    "measured_error",
    "asymptote",
    "amplitude",
    "exponent",
)


def _matches(mine: Sequence[Measurement], theirs: Sequence[Measurement]) -> bool:
    """Whether two candidates, which may have stopped at different sizes, never differed."""
    scores = {one.cell[1:]: one.test_score for one in theirs if not one.is_constant}
    shared = [one for one in mine if one.cell[1:] in scores]
    return bool(shared) and all(one.test_score == scores[one.cell[1:]] for one in shared)


def _verdict(race: Race, name: str, winner: str, gap: float) -> tuple[str, str]:
    """A candidate's status, and why it was measured no further."""
    candidate = race.candidates[name]
    if name == winner:
        return "winner", "it leads, but time ran out" if race.unsettled else "it leads"
    if name in race.unsettled:
        return "unsettled", "time ran out while it could still win"
    if gap <= race.tol():
        return "tied", "it is within tol of the winner"
    if gap <= paired_noise(candidate, race.candidates[winner]):
        return "tied", "it is within the test noise of the winner"
    if _matches(race.measurements[name], race.measurements[winner]):
        return "tied", "it scored as the winner did on every fit that both were given"
    if candidate.size == race.schedule.top:
        return "beaten", "it is behind at the largest size"
    return "beaten", "its chance to win was not worth a larger fit"


def standings(race: Race, target: float) -> dict[str, np.ndarray]:
    """One row for each candidate, the best at ``target`` first."""
    errors = dict(zip(race.candidates, race.ranking_errors(target), strict=True))
    chances = probability_best(list(race.candidates.values()), np.array([*errors.values()]), target)
    chance = dict(zip(race.candidates, chances, strict=True))
    names = sorted(
        race.measurements,
        key=lambda name: (errors.get(name, np.inf), bool(race.measurements[name])),
    )
    table = []
    for rank, name in enumerate(names, start=1):
        measured = race.measurements[name]
        row: dict[str, Any] = {"rank": rank, "name": name, "status": "", "largest_size": 0}
        row |= dict.fromkeys(_NUMBERS, np.nan) | {"probability_best": 0.0}
        row |= {"n_fits": len(measured), "seconds": float(sum(one.seconds for one in measured))}
        failures = [one.failure for one in measured if one.failure]
        if candidate := race.candidates.get(name):
            law = candidate.law
            numbers = [errors[name], chance[name], law.predict_error(target)]
            numbers += [*law.predict_interval(target), law.observed.test[-1]]
            numbers += [law.asymptote, law.amplitude, law.exponent]
            row |= dict(
                zip(_NUMBERS, map(float, numbers), strict=True), largest_size=candidate.size
            )
            row["status"], reason = _verdict(race, name, names[0], errors[name] - errors[names[0]])
            skipped = f"; {len(failures)} fits failed: {failures[-1]}" if failures else ""
            row["reason"] = reason + skipped
        elif failures:
            row["status"], row["reason"] = "failed", failures[-1]
        else:
            row["status"], row["reason"] = "unsettled", "time ran out before its first fit"
        table.append(row)
    return {
        key: np.array([row[key] for row in table], dtype=object if isinstance(value, str) else None)
        for key, value in table[0].items()
    }


def names_with_status(results: Mapping[str, np.ndarray], status: str) -> list[str]:
    """The candidates with this status, in order of rank."""
    return results["name"][results["status"] == status].tolist()


def format_standings(results: Mapping[str, np.ndarray], target: float, n_shown: int = 10) -> str:
    """The top of the table, as aligned text."""
    lines = [("", "candidate", "ranked by", "forecast (90% interval)", "measured", "status")]
    for k, name in enumerate(results["name"][:n_shown]):
        row = {key: values[k] for key, values in results.items()}
        numbers = ("", "", "")
        if row["largest_size"]:
            numbers = (
                f"{row['ranking_error']:.4g}",
                "{forecast:.3g} ({forecast_low:.3g} to {forecast_high:.3g})".format(**row),
                "{measured_error:.3g} at {largest_size:,}".format(**row),
            )
        lines.append((str(row["rank"]), name, *numbers, row["status"]))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    if (n_hidden := len(results["name"]) - n_shown) > 0:
        text.append(f"... and {n_hidden} more in results_")
    return "\n".join([f"Test error with {rows(target)}:", *text])
