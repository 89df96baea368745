"""The public diagnosis."""

from dataclasses import dataclass
from typing import Any

from .._forecast.findings import Findings
from .._plot.diagnosis import DiagnosisDisplay
from .._state import stored


@stored
@dataclass(frozen=True, repr=False)
class Diagnosis(Findings):
    """What stands between a model and a low error.

    Attributes
    ----------
    verdict : str
        ``"high bias"``, ``"high variance"``, ``"high bias and variance"``, ``"good fit"``, or
        ``"bias unknown"`` if there was nothing to judge by.
    size : float
        The training size that was judged.
    test_error, train_error : float
        The errors forecast at that size.
    removable_error : float
        The part of ``test_error`` that unlimited data is expected to remove.
    remaining_error : float
        The part that stays: the model's bias, and noise that no model removes.
    target_error : float
        The error that counts as low: the target, or else ``reference_error``.
    judged_against : str
        Where ``target_error`` comes from.
    advice : tuple of str
        Steps to try, the most promising first.
    misfit : str or None
        Why the curve does not look like a power law, if it does not.
    error_with_more_data : float
        The test error forecast at four times ``size``.
    reference : str or None
        The name of the best reference model, if one was measured.
    reference_error, reference_size : float
        Its measured test error, and the rows that it was trained on; NaN if there is none.
    compared_error : float
        The model's own measured error on the test rows of ``reference_error``.
    reference_is_better : bool
        Whether it beats the model, on the same test rows, by more than luck explains.
    guessing_error : float
        The error of giving one answer for every row; NaN if that is not known.
    reasons : tuple of str
        The evidence for the verdict, in sentences.
    """

    def plot(self, ax: Any = None) -> DiagnosisDisplay:
        """Draw what more data removes, what a better model removes, and what stays.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        DiagnosisDisplay
            The figure, the axes and the artists.
        """
        return DiagnosisDisplay(self).plot(ax=ax)
