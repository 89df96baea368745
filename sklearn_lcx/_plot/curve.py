"""The picture of a learning curve."""

from numbers import Real
from typing import Any, Self

import numpy as np

from .._forecast.law import Forecast
from .._forecast.target import resolve_target
from .._state import stored
from .axes import axes_or_new
from .chart import Chart
from .scale import Scale


@stored
class PowerLawDisplay:
    """A learning curve and its forecast. Create it with :meth:`PowerLaw.plot`.

    A pickle keeps the law and its name, and not the figure: call :meth:`plot` after loading it.

    Parameters
    ----------
    law : PowerLaw
        The law to draw.
    name : str, default=None
        What the title, or the legend of several curves, calls this one.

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
        The 90% interval of the forecast; None for ``kind="loglog"``.
    """

    _not_stored = ("ax_", "figure_", "points_", "lines_", "interval_")

    def __init__(self, law: Forecast, *, name: str | None = None) -> None:
        self.law = law
        self.name = name

    def plot(
        self,
        *,
        ax: Any = None,
        kind: str = "curve",
        score_type: str = "both",
        max_size: float | None = None,
        gain_at: float | None = None,
        target_error: float | None = None,
        target_score: float | None = None,
    ) -> Self:
        """Draw the curve, and mark the rows at hand on it.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure. Curves of the same metric and ``kind`` can
            share one. Each then has its own colour, and their training curves are hidden.
        kind : {"curve", "score", "loglog"}, default="curve"
            The errors, the scores, or the sum and the difference of the test and training errors
            on log-log axes. For a ``neg_*`` scorer the error is the familiar loss, such as RMSE.
        score_type : {"both", "test"}, default="both"
            Whether the training curve is drawn beside the test curve.
        max_size : float, default=None
            Where the forecast ends, unless ``gain_at`` is larger. By default at twice ``gain_at``,
            or else at 32 times the largest size measured, and beyond the rows at hand.
        gain_at : float, default=None
            A training size. The gain from the rows at hand to that size is drawn with its 90%
            interval: see :meth:`PowerLaw.predict_gain`.
        target_error : float, default=None
            An error at which to draw a line.
        target_score : float, default=None
            A score at which to draw that line, in place of ``target_error``.

        Returns
        -------
        self : PowerLawDisplay
            The display, with its artists.
        """
        law, seen = self.law, self.law.observed
        has_target = target_error is not None or target_score is not None
        self._check_kind(kind, score_type, has_target or gain_at is not None)
        max_size = self._last_size(max_size, gain_at)
        target = resolve_target(seen, target_error, target_score) if has_target else None
        gain = None if gain_at is None else law.predict_gain(gain_at)

        chart = Chart.of(axes_or_new(ax), Scale(seen.metric, kind))
        sketch = chart.add_sketch(law, None if self.name is None else str(self.name))
        if kind == "loglog":
            sketch.draw_sum_and_difference(max_size)
        else:
            sketch.draw_test_curve(max_size)
            if seen.has_train and score_type == "both":
                sketch.draw_training_curve(max_size)
            if seen.n_rows and seen.n_rows <= max_size:
                sketch.draw_rows_at_hand(seen.n_rows)
            if gain is not None:
                sketch.draw_gain(gain)
            sketch.draw_asymptote()
        if target is not None:
            chart.add_target(target)
        chart.arrange()
        self.ax_, self.figure_ = chart.ax, chart.ax.figure
        self.points_, self.lines_, self.interval_ = sketch.points, sketch.lines, sketch.interval
        return self

    def _check_kind(self, kind: str, score_type: str, has_marks: bool) -> None:
        if kind not in ("curve", "score", "loglog"):
            raise ValueError(f'kind must be "curve", "score" or "loglog", got {kind!r}.')
        if score_type not in ("both", "test"):
            raise ValueError(f'score_type must be "both" or "test", got {score_type!r}.')
        if kind == "loglog" and not (self.law.observed.has_train and score_type == "both"):
            raise ValueError('kind="loglog" needs training scores.')
        if kind == "loglog" and has_marks:
            raise ValueError('A target or a gain needs kind="curve" or kind="score".')

    def _last_size(self, max_size: float | None, gain_at: float | None) -> float:
        """Where the forecast ends, once the sizes asked for have been checked."""
        for name, size in {"max_size": max_size, "gain_at": gain_at}.items():
            if size is not None and not (isinstance(size, Real) and 1 <= size < np.inf):
                raise ValueError(f"{name} must be a finite number of rows, got {size!r}.")
        if max_size is not None:
            return max(max_size, gain_at or 0)
        if gain_at is not None:
            return 2 * gain_at
        return max(32 * self.law._largest_size, 2 * self.law._rows_at_hand)
