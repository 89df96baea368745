"""The error that more rows remove."""

from dataclasses import dataclass

from .._state import stored
from .metric import Metric
from .text import PrintsSummary, chance, number, paragraph, rows


@stored
@dataclass(frozen=True, repr=False)
class Gain(PrintsSummary):
    """How much the test error falls from one training size to a larger one.

    Attributes
    ----------
    gain : float
        The median forecast, in the scorer's units. It is negative if more rows do harm.
    low, high : float
        The interval's ends.
    probability : float
        The probability that the error falls at all.
    start, size : float
        The two training sizes.
    error_before, error_after : float
        The errors forecast at those sizes.
    confidence_level : float
        The probability that the interval holds the true gain.
    """

    gain: float
    low: float
    high: float
    probability: float
    start: float
    size: float
    error_before: float
    error_after: float
    confidence_level: float
    _metric: Metric

    @property
    def _doubt(self) -> float:
        return max(self.high - self.low, 1e-4 * self.error_before)

    def _write_numbers(self) -> list[str]:
        """The gain and its interval, without the digits that are lost in the doubt."""
        return [number(one, 10 * self._doubt, 2) for one in (self.gain, self.low, self.high)]

    def __str__(self) -> str:
        metric, errors = self._metric, (self.error_before, self.error_after)
        before, after = (metric.write_usual(one, max(errors[1], self._doubt)) for one in errors)
        gain, low, high = self._write_numbers()
        return paragraph(
            f"Going from {self.start:,.0f} to {rows(self.size)} should take the",
            f"{metric.usual_name} from about {before} to {after}.",
            f"That is a gain of {gain} ({self.confidence_level:.0%} interval: {low} to {high}).",
            f"The chance that it improves at all is {chance(self.probability)}.",
        )
