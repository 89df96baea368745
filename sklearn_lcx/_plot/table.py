"""The outcome of a race, as text."""

from collections.abc import Mapping

import numpy as np

from .._forecast.text import rows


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
