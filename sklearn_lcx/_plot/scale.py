"""What the vertical axis of a curve's plot shows."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._forecast.law import Forecast
from .._forecast.metric import Metric
from .._forecast.text import number


class Scale(NamedTuple):
    """A metric, shown in one of the kinds of plot."""

    metric: Metric
    kind: str

    @property
    def is_score(self) -> bool:
        """Whether higher is better."""
        return self.kind == "score"

    @property
    def name(self) -> str:
        """The quantity on the axis."""
        return self.metric.score_name if self.is_score else self.metric.error_name

    def place(self, errors: Any) -> Any:
        """Where errors lie on the axis."""
        return self.metric.flip(errors) if self.is_score else errors

    def write(self, error: Any, beside: float = 0.0) -> str:
        """An error as it reads on the axis, without the digits lost ``beside`` a larger one."""
        error = float(error)
        if beside:
            error = round(error, 1 - math.floor(math.log10(beside)))
        return self.metric.write_score(error) if self.is_score else number(error)

    def worst_to_show(self, law: Forecast) -> float:
        """The largest error worth room on the axis. A blow-up would flatten everything else."""
        seen = law.observed
        if self.metric.is_bounded:
            return np.inf
        worst = 3 * seen.settled.test.max()
        if self.is_score:  # errors can take a log scale, but scores cannot
            guessing = np.nan_to_num(seen.error_of_guessing)
            return min(worst, max(30 * seen.test[-1], float(guessing)))
        return worst
