"""What the learning curves on one axes share: the scale, the targets, the title and the legend."""

import textwrap
from typing import Any

import numpy as np

from .._forecast.law import Forecast
from .axes import Entry, draw_legend, label_axes, write_tick
from .labels import numbered
from .scale import Scale
from .sketch import Sketch

_LETTER_WIDTH = 0.55  # of the font's size, on average
_MOST_STRETCH = 3  # on small axes a legend may cover some data, or none could be made out


class Chart:
    """The curves on one axes. It is kept on the axes, where the next curve finds it."""

    def __init__(self, ax: Any, scale: Scale) -> None:
        self.ax, self.scale = ax, scale
        self.sketches: list[Sketch] = []
        self.names: list[str | None] = []
        self.targets: dict[float, Any] = {}
        self._earlier = ax.dataLim.intervaly.copy()  # of what the user drew before
        self._heading = self._title = ""
        self._arrows: list[Any] = []

    @classmethod
    def of(cls, ax: Any, scale: Scale) -> "Chart":
        """The chart on these axes, or a new one if they have none or were cleared."""
        chart = getattr(ax, "_learning_curves", None)
        if chart is None or not any(one.lines[0] in ax.lines for one in chart.sketches):
            ax._learning_curves = chart = cls(ax, scale)
        shown, new = (f'{one.name} (kind="{one.kind}")' for one in (chart.scale, scale))
        if shown != new:
            raise ValueError(
                f"These axes show {shown}, so {new} cannot go on them. Curves that share an ax "
                "need the same metric and the same kind."
            )
        return chart

    def add_sketch(self, law: Forecast, name: str | None) -> Sketch:
        """Start another curve, in the next colour."""
        self.sketches.append(Sketch(self.ax, law, self.scale, f"C{len(self.sketches)}"))
        self.names.append(name)
        return self.sketches[-1]

    def add_target(self, error: float) -> None:
        """Draw a target, unless an earlier curve has done so."""
        if not np.isclose(error, [*self.targets], rtol=1e-9, atol=0).any():
            style = {"color": "black", "linestyle": "-.", "linewidth": 1.2}
            self.targets[error] = self.ax.axhline(self.scale.place(error), **style)

    def arrange(self) -> None:
        """Fit the axes, the title and the legend to all the curves so far."""
        if len(self.sketches) > 1:
            for sketch in self.sketches:
                sketch.hide_details()
        label_axes(self.ax)
        better = "higher" if self.scale.is_score else "lower"
        hint = f": {better} is better" * (self.scale.kind != "loglog")
        self.ax.set_ylabel(self.scale.name + hint)
        self._set_limits()
        self._write_title()
        self._make_room(self._draw_legend())
        self._point_off_the_scale()

    def _outline(self) -> np.ndarray:
        ends = self.ax.get_xlim()
        targets = [[(end, self.scale.place(one)) for end in ends] for one in self.targets]
        return np.vstack([*(one.outline for one in self.sketches), *targets])

    def _set_limits(self) -> None:
        ax = self.ax
        siblings = ax.get_shared_y_axes().get_siblings(ax)
        charts = [one._learning_curves for one in siblings if hasattr(one, "_learning_curves")]
        values = np.concatenate([[*one._outline()[:, 1], *one._earlier] for one in charts])
        if not (values := values[np.isfinite(values)]).size:
            return
        errors = np.concatenate([one.law.observed.settled.test for one in self.sketches])
        if self.scale.kind == "loglog":
            ax.set_yscale("log")
            values = values[values > 0]
        elif self.scale.kind == "curve" and errors.max() > 30 * errors.min() > 0:
            # The scale turns linear, to reach zero, only below where the forecasts end.
            ends = [one.lines[1].get_ydata()[-1] for one in self.sketches]
            unit = 10 ** np.floor(np.log10(min(filter(None, [*errors, *ends]))))
            ax.set_yscale("symlog", linthresh=unit, linscale=0.3)
        if ax.get_yscale() != "linear":
            ax.yaxis.set_minor_formatter("")
            is_narrow = values.max() < 100 * values[values > 0].min()
            ax.yaxis.get_major_locator().set_params(subs=(1, 2, 5) if is_narrow else (1,))
        ax.yaxis.set_major_formatter(write_tick)
        transform = ax.yaxis.get_transform()
        low, high = transform.transform([values.min(), values.max()])
        margin = 0.05 * (high - low or abs(high) or 1)
        ax.set_ylim(transform.inverted().transform([low - margin, high + margin]))

    def _wrap(self, text: str, font_size: float, share: float) -> str:
        """Break lines so that they take no more than a share of the axes' width."""
        points = 72 * self.ax.bbox.width / self.ax.figure.dpi
        width = max(int(share * points / (_LETTER_WIDTH * font_size)), 20)
        return "\n".join(textwrap.fill(line, width) for line in text.splitlines())

    def _write_title(self) -> None:
        """Name the picture unless the user has, and warn of a forecast that cannot be trusted."""
        if self.ax.get_title() != self._title:
            self._heading = self.ax.get_title()
        misfits = [one.law.misfit for one in self.sketches]
        if len(self.sketches) > 1:
            heading = "Learning curves"
            warning = "* Take care: the trend fits badly." * any(misfits)
        else:
            # Escaped, since switching mathtext off would also reach a title that the user sets.
            name = (self.names[0] or "").replace("$", r"\$")
            heading = "Learning curve" + f" of {name}" * bool(name)
            warning = f"Take care: the trend fits badly, as {misfits[0]}." * any(misfits)
        title = self.ax.title
        if warning:
            title.set_fontsize("medium")
        heading, warning = (self._wrap(one, title.get_fontsize(), 1) for one in (heading, warning))
        self._title = f"{self._heading or heading}\n{warning}".rstrip()
        title.set_text(self._title)

    def _compare(self) -> list[Entry]:
        """A line for each curve, and then what the marks of any of them mean."""
        entries, keys = [], dict[str, Any]()
        names = numbered([name or "curve" for name in self.names])
        for sketch, name in zip(self.sketches, names, strict=True):
            result = f": {sketch.result}" * bool(sketch.result)
            entries.append((sketch.lines[0], name + "*" * bool(sketch.law.misfit) + result))
            keys |= {label: artist for artist, label in sketch.keys}
        return entries + [(artist, label) for label, artist in keys.items()]

    def _draw_legend(self) -> Any:
        entries = self._compare() if len(self.sketches) > 1 else [*self.sketches[0].entries]
        for error, line in self.targets.items():
            entries.append((line, f"target: {self.scale.write(error)}"))
        entries += zip(*self.ax.get_legend_handles_labels(), strict=True)  # the user's own
        # Curves improve to the right, which leaves the poor side empty there.
        corner = {"curve": "upper right", "score": "lower right", "loglog": "lower left"}
        legend = draw_legend(self.ax, entries, loc=corner[self.scale.kind], fontsize="small")
        for text in legend.get_texts():
            text.set_text(self._wrap(text.get_text(), text.get_fontsize(), 0.85))
        return legend

    def _make_room(self, legend: Any) -> None:
        """Extend the axis on the legend's side until the legend covers nothing."""
        ax = self.ax
        to_shares = ax.transData - ax.transAxes
        box = legend.get_window_extent().transformed(ax.transAxes.inverted()).padded(0.03)
        across, up = to_shares.transform(self._outline()).T
        up = up[(box.x0 < across) & (across < box.x1)]
        is_on_top = self.scale.kind == "curve"
        taken, free = (up, box.y0) if is_on_top else (1 - up, 1 - box.y1)
        stretch = max(taken.max(initial=0) / max(free, 1 / _MOST_STRETCH), 1)
        ends = (0, stretch) if is_on_top else (1 - stretch, 1)
        ax.set_ylim(to_shares.inverted().transform([(0, end) for end in ends])[:, 1])

    def _point_off_the_scale(self) -> None:
        """Put an arrowhead on the edge for each measurement that lies beyond it."""
        while self._arrows:
            self._arrows.pop().remove()
        ax, is_score = self.ax, self.scale.is_score
        low, high = ax.get_ylim()
        edge, marker, offset = (0, "v", 8) if is_score else (1, "^", -8)
        on_edge, is_first = ax.get_xaxis_transform(), True
        for sketch in self.sketches:
            seen = sketch.law.observed
            values = self.scale.place(seen.test)
            sizes = seen.sizes[values < low if is_score else values > high]
            if not sizes.size:
                continue
            style = {"color": sketch.color, "transform": on_edge, "clip_on": False}
            self._arrows += ax.plot(sizes, np.full(len(sizes), edge), marker, **style)
            if is_first:
                place = {"xycoords": on_edge, "xytext": (0, offset), "textcoords": "offset points"}
                text = {"va": "bottom" if is_score else "top", "fontsize": "small"}
                self._arrows.append(ax.annotate("off the scale", (sizes[0], edge), **place, **text))
                is_first = False
