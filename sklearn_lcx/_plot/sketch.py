"""The marks that one learning curve leaves on the axes."""

from functools import partial
from typing import Any

import numpy as np

from .._forecast.gain import Gain
from .._forecast.law import Forecast
from .._forecast.text import number, rows
from .axes import EXTRAPOLATED, Entry, draw_interval, draw_law, sample
from .scale import Scale

_FORECAST = "forecast and 90% interval"
_AT_HAND = {"marker": "D", "markerfacecolor": "white", "markeredgewidth": 2, "linestyle": ""}
_GAIN = {"marker": "s", "markersize": 7, "linestyle": ""}
_SUMS = {1: ("test + training", "o"), -1: ("test - training", "v")}


class Sketch:
    """The artists of one law, and what its chart needs to know about them."""

    def __init__(self, ax: Any, law: Forecast, scale: Scale, color: str) -> None:
        self.ax, self.law, self.scale, self.color = ax, law, scale, color
        self.points: list[Any] = []
        self.lines: list[Any] = []
        self.interval: Any = None
        self.entries: list[Entry] = []  # its legend, while it is alone
        self.keys: list[Entry] = []  # what its marks mean, in grey, once it has company
        self.result = ""  # the number to compare it by, which goes beside its name
        self._details: list[Any] = []
        self._outlines: list[tuple[Any, np.ndarray]] = []
        self._worst = scale.worst_to_show(law)

    @property
    def outline(self) -> np.ndarray:
        """The points, of shape (n, 2), that have to be in view."""
        return np.vstack([points for artist, points in self._outlines if artist.get_visible()])

    def hide_details(self) -> None:
        """Leave only what is needed to compare the curve with others."""
        for artist in self._details:
            artist.set_visible(False)

    def _keep_in_view(self, artist: Any, sizes: Any, errors: Any, *, always: bool = False) -> None:
        sizes, errors = np.broadcast_arrays(sizes, np.atleast_1d(errors))
        kept = np.isfinite(errors) & (always | (errors <= self._worst))
        points = np.column_stack([sizes[kept], self.scale.place(errors[kept])])
        self._outlines.append((artist, points))

    def _draw_repeats(
        self, means: np.ndarray, errors: np.ndarray, predict: Any, max_size: float, color: str
    ) -> None:
        sizes, place = self.law.observed.sizes, self.scale.place
        ends = np.fmin.reduce(errors, axis=1), np.fmax.reduce(errors, axis=1)
        bars = np.clip([means - ends[0], ends[1] - means], 0, None)
        bars = bars[::-1] if self.scale.is_score else bars
        dots = self.ax.errorbar(sizes, place(means), bars, fmt="o", color=color, elinewidth=0.8)
        self.points.append(dots)
        self.lines += draw_law(self.ax, self.law, predict, max_size, place, color=color)
        self._keep_in_view(dots[0], sizes, [means, *ends])
        fitted, ahead = (line.get_xdata() for line in self.lines[-2:])
        self._keep_in_view(dots[0], fitted, predict(fitted))
        self._keep_in_view(dots[0], ahead, predict(ahead), always=True)

    def draw_test_curve(self, max_size: float) -> None:
        """Draw the measurements on new rows, the law and its interval."""
        law, seen = self.law, self.law.observed
        self._draw_repeats(seen.test, seen.test_errors, law.predict_error, max_size, self.color)
        self.interval = draw_interval(self.ax, law, max_size, self.scale.place, color=self.color)
        ahead = self.lines[1].get_xdata()
        self._keep_in_view(self.interval, ahead, law.predict_interval(ahead))
        spread = " (mean and range)" * bool(seen.n_repeats.max() > 1)
        self.entries += [
            (self.points[0], f"measured on test rows{spread}"),
            ((self.interval, self.lines[1]), _FORECAST),
        ]
        band = sample(linewidth=8, alpha=0.15, solid_capstyle="butt")
        self.keys += [
            (sample(marker="o", linestyle=""), "measured on test rows"),
            ((band, sample(linestyle=EXTRAPOLATED)), _FORECAST),
        ]

    def draw_training_curve(self, max_size: float) -> None:
        """Draw the measurements on the training rows, and their law."""
        law, seen = self.law, self.law.observed
        self._draw_repeats(seen.train, seen.train_errors, law.predict_train_error, max_size, "C1")
        self._details += [*self.points[-1].get_children(), *self.lines[-2:]]
        self.entries.insert(1, (self.points[-1], "measured on training rows"))

    def draw_rows_at_hand(self, n_rows: float) -> None:
        """Mark the forecast for all the rows that the user has."""
        error = self.law.predict_error(n_rows)
        style = {"color": self.color, "zorder": 4, **_AT_HAND}
        (mark,) = self.ax.plot(n_rows, self.scale.place(error), **style)
        self.entries.append((mark, f"today, with {rows(n_rows)}: {self.scale.write(error)}"))
        self.keys.append((sample(**_AT_HAND), f"today, with {rows(n_rows)}"))
        self.result = f"{self.scale.write(error)} today"

    def draw_gain(self, gain: Gain) -> None:
        """Draw the step from today's level to that of a larger size, with the step's interval."""
        ax, place, size = self.ax, self.scale.place, gain.size
        before, after = place(gain.error_before), place(gain.error_after)
        step = [gain.start, size, size], [before, before, after]
        self._details += ax.plot(*step, color="0.3", linewidth=0.8)
        ends = gain.error_before - np.array([gain.low, gain.high])
        ax.plot([size, size], place(ends), "_-", color=self.color, linewidth=2, markersize=10)
        (mark,) = ax.plot(size, after, color=self.color, zorder=4, **_GAIN)
        self._keep_in_view(mark, size, ends, always=True)
        (amount, low, high), level = gain._write_numbers(), self.scale.write(gain.error_after)
        label = f"with {rows(size)}: {level}\na gain of {amount} (90% interval: {low} to {high})"
        self.entries.append((mark, label))
        self.keys.append((sample(**_GAIN), f"gain with {rows(size)} (90% interval)"))
        self.result = f"gains {amount} ({low} to {high})"

    def draw_asymptote(self) -> None:
        """Draw the level that unlimited rows would reach."""
        error = self.law.predict_error(np.inf)
        line = self.ax.axhline(self.scale.place(error), color="0.5", linestyle=":")
        self._details.append(line)
        self._keep_in_view(line, self.lines[1].get_xdata(), error)
        ends = sorted(self.law.predict_interval(np.inf), reverse=self.scale.is_score)
        last = self.law.observed.test[-1]
        level, low, high = (self.scale.write(one, beside=last) for one in (error, *ends))
        self.entries.append((line, f"with unlimited rows: {level} ({low} to {high})"))

    def draw_sum_and_difference(self, max_size: float) -> None:
        """Draw the two lines of Cortes et al., which are straight on log-log axes."""
        ax, law, seen = self.ax, self.law, self.law.observed
        for sign, (name, marker) in _SUMS.items():
            measured = _positive(seen.test + sign * seen.train)
            self.points += ax.plot(seen.sizes, measured, marker, color=self.color)
            self.lines += draw_law(ax, law, partial(_sum, law, sign), max_size, color=self.color)
            self._keep_in_view(self.points[-1], seen.sizes, measured)
            self._keep_in_view(self.lines[-1], *self.lines[-1].get_data())
            self.entries.append(((self.points[-1], self.lines[-2]), f"{name}: measured and fitted"))
            self.keys.append((sample(marker=marker), name))
        self.keys.append((sample(linestyle=EXTRAPOLATED), "extrapolated"))
        self.entries.append(self.keys[-1])
        if (level := 2 * law.asymptote) > 0:
            self._details.append(line := ax.axhline(level, color="0.5", linestyle=":"))
            self._keep_in_view(line, seen.sizes, level)
            self.entries.append((line, f"twice the error with unlimited rows: {number(level)}"))


def _sum(law: Forecast, sign: int, sizes: np.ndarray) -> np.ndarray:
    return _positive(law.predict_error(sizes) + sign * law.predict_train_error(sizes))


def _positive(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)
