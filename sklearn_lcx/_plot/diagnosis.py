"""The picture of a diagnosis."""

import textwrap
from typing import Any, NamedTuple, Self

import numpy as np

from .._forecast.findings import GROWTH, Findings
from .._forecast.text import rows
from .._state import stored
from .axes import axes_or_new, draw_legend

_STAYS = "error that stays"
_BY_DATA = "removed by more data"
_BY_MODEL = "removed by a better model"
_COLORS = {_STAYS: "0.75", _BY_DATA: "C0", _BY_MODEL: "C1"}
_FARTHEST = 4  # times the longest bar: a line beyond that would squeeze the bars


class _Option(NamedTuple):
    """Something to do, the error that it leaves, and what removes the rest, if anything does."""

    label: str
    error: float
    remedy: str | None
    start: float | None = None  # the error that it is compared with, if not today's


@stored
class DiagnosisDisplay:
    """The error today, and what each remedy leaves of it. Create it with :meth:`Diagnosis.plot`.

    A pickle keeps what to draw and not the figure: call :meth:`plot` after loading it.

    Parameters
    ----------
    diagnosis : Diagnosis
        The diagnosis to draw.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.
    bars_ : dict
        The bars of each colour, by their label in the legend.
    lines_ : dict
        The lines for ``"target"`` and ``"guessing"``, where these are known.
    """

    _not_stored = ("ax_", "figure_", "bars_", "lines_")

    def __init__(self, diagnosis: Findings) -> None:
        self.diagnosis = diagnosis

    def plot(self, *, ax: Any = None) -> Self:
        """Draw the diagnosis.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        self : DiagnosisDisplay
            The display, with its artists.
        """
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        found, options = self.diagnosis, self._options()
        self._draw_bars(options)
        entries = [(bars, label) for label, bars in self.bars_.items()]
        entries += self._draw_lines(max(max(option.error, option.start or 0) for option in options))
        ax.set_yticks(range(len(options)), [option.label for option in options])
        ax.set_ylim(len(options) - 0.5, -0.5)
        ax.set_xlabel(f"{found._error_name}: lower is better")
        ax.xaxis.set_major_formatter(lambda error, _: found._write(error))
        ax.spines[["top", "right"]].set_visible(False)
        step = f". First, {found.advice[0]}." if found.advice else ""
        ax.set_title(textwrap.fill(found.verdict.capitalize() + step, 60), loc="left")
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15)}
        draw_legend(ax, entries, ncols=2, frameon=False, **place)
        return self

    def _options(self) -> list[_Option]:
        found = self.diagnosis
        options = [_Option(f"This model, {rows(found.size)}\n(forecast)", found.test_error, None)]
        if np.isfinite(found.size):
            more = f"With {rows(GROWTH * found.size)}\n(forecast)"
            options += [
                _Option(more, found.error_with_more_data, _BY_DATA),
                _Option("With unlimited rows\n(rough forecast)", found.remaining_error, _BY_DATA),
            ]
        if name := found.reference:
            note = "measured" if found.reference_is_better else "measured: not clearly better"
            label = f"{name[0].upper()}{name[1:]}, {rows(found.reference_size)}\n({note})"
            remedy = _BY_MODEL if found.reference_is_better else None
            options.append(_Option(label, found.reference_error, remedy, found.compared_error))
        return [option for option in options if np.isfinite(option.error)]

    def _draw_bars(self, options: list[_Option]) -> None:
        ax, found = self.ax_, self.diagnosis
        errors = np.array([option.error for option in options])
        starts = np.array([option.start or found.test_error for option in options])
        places, removed = np.arange(len(options)), starts - errors
        self.bars_ = {_STAYS: ax.barh(places, errors, 0.6, color=_COLORS[_STAYS])}
        ends = errors.copy()
        for remedy in (_BY_DATA, _BY_MODEL):
            if (mine := (removed > 0) & [option.remedy == remedy for option in options]).any():
                self.bars_[remedy] = ax.barh(
                    places[mine], removed[mine], 0.6, errors[mine], color=_COLORS[remedy]
                )
                ends[mine] = starts[mine]
        for place, error, end in zip(places, errors, ends, strict=True):
            share = 1 - error / end if end else 0
            text = found._write(error) + f" ({share:.0%} less)" * bool(share >= 0.005)
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            offset = {"xytext": (5, 0), "textcoords": "offset points"}
            ax.annotate(text, (end, place), va="center", bbox=box, **offset)

    def _draw_lines(self, longest: float) -> list[tuple[Any, str]]:
        ax, found = self.ax_, self.diagnosis
        # With no target of the user's, the reference stands in, and it has a bar already.
        target = np.nan if found.target_error == found.reference_error else found.target_error
        marks = {"target": (target, "C2", "--"), "guessing": (found.guessing_error, "C3", ":")}
        self.lines_, entries, right = {}, [], 1.3 * longest  # with room for the numbers
        for name, (error, color, linestyle) in marks.items():
            if np.isfinite(error):
                self.lines_[name] = ax.axvline(error, color=color, linestyle=linestyle, linewidth=2)
                is_shown = error <= _FARTHEST * longest
                right = max(right, 1.05 * error * is_shown)
                label = f"{name}: {found._write(error)}" + " (off the scale)" * (not is_shown)
                entries.append((self.lines_[name], label))
        ax.set_xlim(0, right or 1)
        return entries
