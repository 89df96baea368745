"""The picture of a race."""

import textwrap
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._forecast.law import Forecast
from .._state import stored
from .axes import (
    EXTRAPOLATED,
    axes_or_new,
    draw_interval,
    draw_law,
    draw_legend,
    label_axes,
    write_tick,
)

N_NAMED = 7  # more colours than this cannot be told apart
_COLORS = ("C0", "C1", "C2", "C3", "C4", "C5", "C9")


def _wrap(label: str) -> str:
    """Break a long label, and if possible between two parameters."""
    label = label.replace(" ...", "\N{NO-BREAK SPACE}...")
    return textwrap.fill(label, 44, break_long_words=False, break_on_hyphens=False)


@stored
class RaceDisplay:
    """Every candidate's curve and where it stopped. Create it with a selector's ``plot``.

    A pickle keeps what to draw and not the figure: call :meth:`plot` after loading it.

    Parameters
    ----------
    laws : dict
        The law of each candidate by name, in order of rank. The best seven are named.
    max_size : float
        Where the forecasts end.
    labels : dict, default=None
        What the legend shows in place of a name.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.
    lines_ : dict
        The line through each candidate's measurements, by name.
    crossings_ : matplotlib Line2D
        Where the winner's law crosses those of the other named candidates.
    """

    _not_stored = ("ax_", "figure_", "lines_", "crossings_")

    def __init__(
        self,
        laws: Mapping[str, Forecast],
        max_size: float,
        *,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.laws = laws
        self.max_size = max_size
        self.labels = labels

    def plot(self, *, ax: Any = None) -> Self:
        """Draw the race.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        self : RaceDisplay
            The display, with its artists.
        """
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        self.lines_ = {}
        entries = []
        for rank, (name, law) in enumerate(self.laws.items()):
            is_named = rank < N_NAMED
            style = {
                "color": _COLORS[rank] if is_named else "0.75",
                "linewidth": 2.5 if rank == 0 else 1.3 if is_named else 0.7,
                "zorder": 3 - rank / len(self.laws),
            }
            sizes, errors = law.observed.sizes, law.observed.test
            (self.lines_[name],) = ax.plot(sizes, errors, marker="." if is_named else "", **style)
            ax.plot(sizes[-1], errors[-1], "s", markersize=6 if is_named else 3, **style)
            if is_named:
                draw_law(ax, law, law.predict_error, self.max_size, **style)[0].remove()
                label = (self.labels or {}).get(name, name) + " (winner)" * (rank == 0)
                entries.append((self.lines_[name], _wrap(label)))
        if (n_others := len(self.laws) - N_NAMED) > 0:
            entries.append((self.lines_[name], f"{n_others} more"))

        winner, *rivals = list(self.laws.values())[:N_NAMED]
        interval = draw_interval(ax, winner, self.max_size, color=_COLORS[0])
        sizes = np.array([winner.crossing_size(rival) for rival in rivals])
        # A law is fitted to its last doublings. Earlier crossings show in the measured lines.
        sizes = sizes[(winner.observed.sizes[-1] / 8 <= sizes) & (sizes <= self.max_size)]
        (self.crossings_,) = ax.plot(sizes, winner.predict_error(sizes), "kx", zorder=4)
        entries += [
            (ax.plot([], "s", color="0.4")[0], "stopped here"),
            (ax.plot([], EXTRAPOLATED, color="0.4")[0], "forecast"),
            (interval, "winner's 90% interval"),
            (self.crossings_, "crosses the winner"),
        ]
        label_axes(ax)
        ax.set_title(f"Race of {len(self.laws):,} candidates")
        ax.set_ylabel(winner.observed.metric.error_name)
        self._scale_errors(winner)
        draw_legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        return self

    def _scale_errors(self, winner: Forecast) -> None:
        """Use a log scale where a linear one would squeeze the contenders together."""
        errors = np.concatenate([law.observed.test for law in self.laws.values()])
        lowest = min(errors.min(), winner.predict_error(self.max_size))
        if errors.max() > 4 * lowest > 0:
            self.ax_.set(yscale="log", ylim=(lowest / 1.5, errors.max() * 1.2))
            if errors.max() < 100 * lowest:
                self.ax_.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
                self.ax_.yaxis.set_minor_formatter("")
        self.ax_.yaxis.set_major_formatter(write_tick)
