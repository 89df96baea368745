"""The rows that a target error takes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import bisect

from .._state import stored
from .metric import Metric
from .text import PrintsSummary, chance, paragraph, rows

# Every whole size up to about 20, then steps of 4%, up to more rows than anyone has.
SIZES = np.unique(np.geomspace(1, 1e15, 900).round())
_UNLIKELY = 0.1  # so at most one in ten targets that can be reached is called unreachable


@stored
@dataclass(frozen=True, repr=False)
class RequiredSize(PrintsSummary):
    """The training size at which the test error falls to a target.

    Attributes
    ----------
    target_error : float
        The error asked for.
    size : float
        The median estimate, in rows. Infinite if the chance of ever reaching the target is
        under a half.
    low, high : float
        The interval's ends. ``high`` is infinite if no amount of data is sure to be enough.
    probability_reachable : float
        The probability that some amount of data reaches the target.
    confidence_level : float
        The probability that the interval holds the true size.
    chances : dict
        The probability of reaching the target with a few numbers of rows, from the rows at hand
        to 25 times as many.
    """

    target_error: float
    size: float
    low: float
    high: float
    probability_reachable: float
    confidence_level: float
    chances: dict[int, float] = field(hash=False)
    _metric: Metric

    def __str__(self) -> str:
        target = f"The target, {self._metric.write_target(self.target_error)},"
        reachable = chance(self.probability_reachable)
        ever = f"The chance that any amount of data reaches it is {reachable}."
        if self.probability_reachable < _UNLIKELY:
            return paragraph(target, "is probably unreachable.", ever)
        level = f"{self.confidence_level:.0%} interval"
        low, size, high = (f"{rounded(one):,.0f}" for one in (self.low, self.size, self.high))
        if np.isfinite(self.high):
            return paragraph(target, f"takes about {size} rows ({level}: {low} to {high}).")
        answer = "may be out of reach."
        if np.isfinite(self.size):
            answer = f"takes about {size} rows ({level}: {low} or more)."
        steps = [f"{chance(one)} with {rows(step)}" for step, one in self.chances.items()]
        listed = f"The chance of reaching it is {', '.join(steps)}." if steps else ""
        return paragraph(target, answer, listed, ever)


def rounded(size: float) -> float:
    """A size to two digits, which is as well as a forecast knows it."""
    return float(f"{size:.2g}")


def sizes_to_consider(n_rows: float) -> np.ndarray:
    """The rows at hand, and some larger round numbers that one might collect."""
    return np.array([n_rows, *(rounded(factor * n_rows) for factor in (2, 5, 25))], dtype=int)


def first_size(is_met: Callable[[np.ndarray], np.ndarray], start: float = 1) -> float:
    """The first size from ``start`` on at which a condition holds; infinite if there is none."""
    sizes = np.append(start, SIZES[start < SIZES])
    met = is_met(sizes)
    if not met.any():
        return np.inf
    if not (first := int(met.argmax())):
        return float(start)
    # On whole sizes, the condition steps up half a row before the answer.
    low, high = sizes[first - 1 : first + 1]
    step = bisect(lambda size: is_met(np.array(size).round()) - 0.5, low, high, xtol=0.25)
    return float(np.ceil(step))
