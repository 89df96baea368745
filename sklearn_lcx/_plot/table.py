"""The outcome of a race, as text."""

from collections.abc import Mapping

import numpy as np

from .._forecast.metric import Metric
from .._forecast.text import chance, rows
from .labels import Candidate, label_candidates

_N_SHOWN = 10


def format_standings(
    results: Mapping[str, np.ndarray],
    candidates: Mapping[str, Candidate],
    metric: Metric,
    target: float,
) -> str:
    """The top of the table, as aligned text."""
    labels = label_candidates(candidates, results["name"][:_N_SHOWN])
    write = metric.write_usual
    lines = [("", "candidate", "forecast (90% interval)", "measured", "P(best)", "status")]
    for k, label in enumerate(labels.values()):
        row = {key: values[k] for key, values in results.items()}
        numbers = ("", "", "")
        if row["largest_size"]:
            ends = sorted([row["forecast_low"], row["forecast_high"]], reverse=not metric.is_loss)
            low, high = (write(end, row["forecast"]) for end in ends)
            numbers = (
                f"{write(row['forecast'])} ({low} to {high})",
                f"{write(row['measured_error'])} at {row['largest_size']:,}",
                chance(row["probability_best"]),
            )
        lines.append((str(row["rank"]), label, *numbers, row["status"]))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    if (n_hidden := len(results["name"]) - _N_SHOWN) > 0:
        text.append(f"... and {n_hidden:,} more in results_")
    return "\n".join([f"Test {metric.usual_name} with {rows(target)}:", *text])
