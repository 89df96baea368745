"""What the plots share. matplotlib is imported only when something is drawn."""

from typing import Any

import numpy as np

from .._forecast.law import Forecast

MEASURED, EXTRAPOLATED = "-", "--"


def axes_or_new(ax: Any) -> Any:
    """The given axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
    return plt.subplots(figsize=(8, 4.8), layout="constrained")[1]


def draw_law(ax: Any, law: Forecast, predict: Any, max_size: float, **style: Any) -> list[Any]:
    """Draw a law solid where it was measured, and dashed beyond."""
    first, last = law.observed.sizes[[0, -1]]
    spans = {MEASURED: (first, last), EXTRAPOLATED: (last, max(last, max_size))}
    lines = []
    for linestyle, span in spans.items():
        sizes = np.geomspace(*span, 60)
        lines += ax.plot(sizes, predict(sizes), linestyle=linestyle, **style)
    return lines


def draw_interval(ax: Any, law: Forecast, max_size: float, **style: Any) -> Any:
    """Shade the forecast's 90% interval."""
    last = law.observed.sizes[-1]
    sizes = np.geomspace(last, max(last, max_size), 60)
    return ax.fill_between(sizes, *law.predict_interval(sizes), alpha=0.15, linewidth=0, **style)


def label_axes(ax: Any, law: Forecast) -> None:
    """Rows on a log scale, against the law's kind of error."""
    metric = law.observed.metric
    error = f"error ({metric.perfect_score:g} - {metric.name})"
    if metric.name.startswith("neg_") and metric.perfect_score == 0:
        error = metric.name.removeprefix("neg_").replace("_", " ")
    ax.set(xscale="log", xlabel="training rows", ylabel=error)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")


def draw_legend(ax: Any, entries: list[tuple[Any, str]], **options: Any) -> Any:
    """A legend whose labels stay text, even with a dollar sign or a leading underscore."""
    legend = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), **options)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False, usetex=False, fontsize="small")
    return legend
