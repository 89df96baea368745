"""Pictures of one learning curve."""

from typing import Any, Self

import numpy as np

from .._forecast.law import Forecast
from .._state import stored
from .axes import EXTRAPOLATED, axes_or_new, draw_interval, draw_law, draw_legend, label_axes


@stored
class PowerLawDisplay:
    """A learning curve and its forecast. Create it with :meth:`PowerLaw.plot`.

    A pickle keeps what to draw and not the figure: call :meth:`plot` after loading it.

    Parameters
    ----------
    law : PowerLaw
        The law to draw.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.
    points_ : list of matplotlib artists
        The measurements.
    lines_ : list of matplotlib Line2D
        The fitted laws: for each, the measured part and then the extrapolated one.
    interval_ : matplotlib PolyCollection or None
        The 90% interval of the forecast, for ``kind="curve"``.
    """

    _not_stored = ("ax_", "figure_", "points_", "lines_", "interval_")

    def __init__(self, law: Forecast) -> None:
        self.law = law

    def plot(self, *, ax: Any = None, kind: str = "curve", max_size: float | None = None) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        kind : {"curve", "loglog"}, default="curve"
            The errors themselves, or their sum and difference on log-log axes.
        max_size : float, default=None
            Where the forecast ends. By default, at 32 times the largest size measured.

        Returns
        -------
        self : PowerLawDisplay
            The display, with its artists.
        """
        if kind not in ("curve", "loglog"):
            raise ValueError(f'kind must be "curve" or "loglog", got {kind!r}.')
        if kind == "loglog" and not self.law.observed.has_train:
            raise ValueError('kind="loglog" needs training scores.')
        max_size = 32 * self.law.observed.sizes[-1] if max_size is None else max_size
        if not 1 <= max_size < np.inf:
            raise ValueError(f"max_size must be a finite number of rows, got {max_size!r}.")
        self.ax_ = axes_or_new(ax)
        self.figure_ = self.ax_.figure
        self.points_: list[Any] = []
        self.lines_: list[Any] = []
        self.interval_ = None
        label_axes(self.ax_, self.law)
        entries = self._draw_curves(max_size) if kind == "curve" else self._draw_lines(max_size)
        draw_legend(self.ax_, entries)
        if self.law.misfit:
            self.ax_.set_title(f"The power law fits badly: {self.law.misfit}", fontsize="medium")
        return self

    def _draw_curves(self, max_size: float) -> list[tuple[Any, str]]:
        ax, law, seen = self.ax_, self.law, self.law.observed
        curves = [("test", seen.test, seen.test_errors, law.predict_error, "C0")]
        if seen.has_train:
            curves.append(
                ("training", seen.train, seen.train_errors, law.predict_train_error, "C1")
            )
        entries = []
        for name, mean, errors, _, color in curves:
            low, high = np.fmin.reduce(errors, axis=1), np.fmax.reduce(errors, axis=1)
            bars = np.clip([mean - low, high - mean], 0, None)
            self.points_.append(
                ax.errorbar(seen.sizes, mean, bars, fmt="o", color=color, capsize=2)
            )
            entries.append((self.points_[-1], f"{name} error: mean and range of the repeats"))
        self.interval_ = draw_interval(ax, law, max_size, color="C0")
        asymptote = ax.axhline(law.asymptote, color="0.3", linestyle=":")
        limits = ax.get_ylim()  # a law may shoot off the scale at the smallest sizes
        for *_, predict, color in curves:
            self.lines_ += draw_law(ax, law, predict, max_size, color=color)
        ax.set_ylim(limits)
        if seen.test.max() > 30 * seen.test.min() > 0:
            ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(seen.test.min())))
            ax.set_ylim(0, 2 * limits[1])
        return [
            *entries,
            (self.lines_[0], f"fitted law, exponent {law.exponent:.2f}"),
            ((self.interval_, self.lines_[1]), "forecast and 90% interval"),
            (asymptote, f"asymptote {law.asymptote:.3g}"),
        ]

    def _draw_lines(self, max_size: float) -> list[tuple[Any, str]]:
        ax, law, seen = self.ax_, self.law, self.law.observed
        entries = []
        for sign, name, color in ((1, "test + training", "C2"), (-1, "test - training", "C3")):

            def predict(sizes: np.ndarray, sign: int = sign) -> np.ndarray:
                return _positive(law.predict_error(sizes) + sign * law.predict_train_error(sizes))

            measured = _positive(seen.test + sign * seen.train)
            self.points_ += ax.plot(seen.sizes, measured, "o", color=color)
            self.lines_ += draw_law(ax, law, predict, max_size, color=color)
            entries.append(((self.points_[-1], self.lines_[-2]), f"{name}: measured and fitted"))
        entries.append((ax.plot([], EXTRAPOLATED, color="0.3")[0], "extrapolated"))
        if law.asymptote > 0:
            line = ax.axhline(2 * law.asymptote, color="0.3", linestyle=":")
            entries.append((line, f"twice the asymptote, {2 * law.asymptote:.3g}"))
        if seen.test.any():
            ax.set_yscale("log")
        return entries


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)
