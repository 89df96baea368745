"""The rows that a target error takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import bisect

from .._state import stored
from .text import PrintsSummary, paragraph, rows

# Every whole size up to about 20, then steps of 4%, up to more rows than anyone has.
SIZES = np.unique(np.geomspace(1, 1e15, 900).round())


@stored
@dataclass(frozen=True, repr=False)
class RequiredSize(PrintsSummary):
    """The training size at which the test error falls to a target.

    Attributes
    ----------
    target_error : float
        The error asked for.
    size : float
        The median estimate, in rows. Infinite if the target is probably unreachable.
    low, high : float
        The interval's ends. ``high`` is infinite if no amount of data is sure to be enough.
    probability_reachable : float
        The probability that some amount of data reaches the target.
    confidence_level : float
        The probability that the interval holds the true size.
    """

    target_error: float
    size: float
    low: float
    high: float
    probability_reachable: float
    confidence_level: float

    def __str__(self) -> str:
        target = f"An error of {self.target_error:.3g}"
        chance = (
            f"The chance that any amount of data reaches it is {self.probability_reachable:.0%}."
        )
        if np.isinf(self.size):
            bound = f"It would take at least {rows(self.low)}." if np.isfinite(self.low) else ""
            return paragraph(f"{target} is probably unreachable.", chance, bound)
        high = f"to {self.high:,.0f}" if np.isfinite(self.high) else "or more"
        interval = f"{self.confidence_level:.0%} interval: {self.low:,.0f} {high}"
        return paragraph(f"{target} takes about {rows(self.size)} ({interval}).", chance)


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
