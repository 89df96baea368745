"""What the plots share. matplotlib is imported only when something is drawn."""

from typing import Any

import numpy as np

from .._forecast.law import Forecast
from .._forecast.text import number

MEASURED, EXTRAPOLATED = "-", "--"

Entry = tuple[Any, str]  # of a legend: an artist and its label


def axes_or_new(ax: Any) -> Any:
    """The given axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
    return plt.subplots(figsize=(8, 4.8), layout="constrained")[1]


def draw_law(
    ax: Any, law: Forecast, predict: Any, max_size: float, place: Any = np.asarray, **style: Any
) -> list[Any]:
    """Draw a law solid where it was fitted, and dashed beyond. ``place`` rescales the errors."""
    first, last = law.observed.settled.sizes[[0, -1]]
    spans = {MEASURED: (first, last), EXTRAPOLATED: (last, max(last, max_size))}
    lines = []
    for linestyle, span in spans.items():
        sizes = np.geomspace(*span, 60)
        lines += ax.plot(sizes, place(predict(sizes)), linestyle=linestyle, **style)
    return lines


def draw_interval(
    ax: Any, law: Forecast, max_size: float, place: Any = np.asarray, **style: Any
) -> Any:
    """Shade the forecast's 90% interval."""
    last = law.observed.sizes[-1]
    sizes = np.geomspace(last, max(last, max_size), 60)
    ends = map(place, law.predict_interval(sizes))
    return ax.fill_between(sizes, *ends, alpha=0.15, linewidth=0, **style)


def label_axes(ax: Any) -> None:
    """Put the rows on a log scale, once everything is drawn."""
    ax.set(xscale="log", xlabel="training rows")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    if ax.get_xlim()[1] < 100 * ax.get_xlim()[0]:  # powers of ten would be too few
        ax.xaxis.get_major_locator().set_params(subs=(1, 3))


def write_tick(value: float, position: Any = None) -> str:
    """A tick's label, without an offset or a power of ten to work out."""
    return number(value, digits=6) if abs(value) > 1e-15 else "0"


def sample(**style: Any) -> Any:
    """A grey line that is only for the legend."""
    from matplotlib.lines import Line2D

    return Line2D([], [], color="0.4", **style)


def draw_legend(ax: Any, entries: list[Entry], **options: Any) -> Any:
    """A legend whose labels stay text, even with a dollar sign or a leading underscore."""
    legend = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), **options)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False, usetex=False, fontsize="small")
    return legend
