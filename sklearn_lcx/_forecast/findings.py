"""The outcome of a diagnosis, as numbers and as a paragraph."""

import math
from dataclasses import dataclass

from .metric import Metric
from .text import PrintsSummary, number, paragraph, rows

GROWTH = 4  # times the rows: near enough to forecast, and far enough to matter


@dataclass(frozen=True, repr=False)
class Findings(PrintsSummary):
    """All of the public ``Diagnosis`` but its picture. Older pickles lack the defaulted fields."""

    verdict: str
    size: float
    test_error: float
    train_error: float
    removable_error: float
    remaining_error: float
    target_error: float
    judged_against: str
    advice: tuple[str, ...]
    misfit: str | None
    error_with_more_data: float = math.nan
    reference: str | None = None
    reference_error: float = math.nan
    reference_size: float = math.nan
    compared_error: float = math.nan
    reference_is_better: bool = False
    guessing_error: float = math.nan
    reasons: tuple[str, ...] = ()
    _metric: Metric | None = None

    @property
    def _error_name(self) -> str:
        return self._metric.error_name if self._metric else "error"

    def _write(self, error: float) -> str:
        """An error, without the digits that are lost beside the others."""
        return number(error, beside=self.test_error)

    def __str__(self) -> str:
        now, later = self._write(self.test_error), self._write(self.error_with_more_data)
        train = f", and {self._write(self.train_error)} on the training rows"
        return paragraph(
            f"{self.verdict.capitalize()}, judged against {self.judged_against}.",
            f"With {rows(self.size)} the {self._error_name} is forecast to be {now} on new rows"
            f"{train * (self.train_error >= 0)}.",
            f"With {GROWTH} times the rows, expect {'the same' if later == now else later}."
            * math.isfinite(self.size + self.error_with_more_data),
            *self.reasons,
            f"Things to try: {'; '.join(self.advice)}." if self.advice else "",
            f"Take care with the forecasts: {self.misfit}." if self.misfit else "",
        )
