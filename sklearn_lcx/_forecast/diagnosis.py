"""Tell bias from variance."""

from dataclasses import dataclass

import numpy as np

from .._state import stored
from .law import Forecast
from .text import PrintsSummary, paragraph, rows

_SHARE_OF_BASELINE = 0.25  # with no target, an error is low under this share of the baseline's
_LARGE_GAP = 1 / 3  # of the test error
_WORTH_REMOVING = 0.15  # of the test error

_FOR_VARIANCE = ("get more training data", "regularise more", "use fewer features")
_FOR_BIAS = ("add informative features", "use a richer model", "check the labels for noise")
_VERDICTS = {
    (False, False): ("good fit", ()),
    (False, True): ("high variance", _FOR_VARIANCE),
    (True, False): ("high bias", _FOR_BIAS),
    (True, True): ("high bias and variance", (_FOR_VARIANCE[0], *_FOR_BIAS)),
}


@stored
@dataclass(frozen=True, repr=False)
class Diagnosis(PrintsSummary):
    """What stands between a model and a low error.

    Attributes
    ----------
    verdict : str
        ``"high bias"``, ``"high variance"``, ``"high bias and variance"`` or ``"good fit"``.
    size : float
        The training size that was judged.
    test_error, train_error : float
        The errors at that size.
    removable_error : float
        The part of ``test_error`` that more data is expected to remove: the variance.
    remaining_error : float
        The part that stays: the model's bias, and noise that no model removes.
    target_error : float
        The error that counts as low; NaN if there was nothing to judge by.
    judged_against : str
        Where ``target_error`` comes from.
    advice : tuple of str
        Steps to try, the most promising first.
    misfit : str or None
        Why the curve does not look like a power law, if it does not.
    """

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

    def __str__(self) -> str:
        train = f" and the training error {self.train_error:.3g}" * (self.train_error >= 0)
        return paragraph(
            f"{self.verdict.capitalize()}, judged against {self.judged_against}.",
            f"At {rows(self.size)} the test error is {self.test_error:.3g}{train}.",
            f"More data should remove {self.removable_error:.3g} of the test error,",
            f"and {self.remaining_error:.3g} stays.",
            f"Things to try: {'; '.join(self.advice)}." if self.advice else "",
            f"Take care: {self.misfit}." if self.misfit else "",
        )


def _standard(law: Forecast, target: float | None, baseline: float | None) -> tuple[float, str]:
    """The error that counts as low, and the reason."""
    if target is not None:
        return target, f"your target error of {target:.3g}"
    if baseline:
        guess = "always giving the same answer"
    elif law.observed.metric.is_bounded:
        baseline, guess = 0.5, "tossing a coin"
    elif law.observed.metric.name == "r2":
        baseline, guess = 1.0, "predicting the mean"
    else:
        return np.nan, "its own asymptote (pass target_error to have the bias judged too)"
    # A quarter of a squared loss is half of one in the target's own units.
    is_linear = any(word in law.observed.metric.name for word in ("absolute", "root"))
    share, words = (
        (_SHARE_OF_BASELINE**0.5, "half") if is_linear else (_SHARE_OF_BASELINE, "a quarter")
    )
    return share * baseline, f"an error of {share * baseline:.3g}, {words} of that of {guess}"


def diagnose(
    law: Forecast, target_error: float | None, size: float, baseline_error: float | None
) -> Diagnosis:
    """Split the error at ``size`` into what data removes and what stays, and judge both."""
    target, judged_against = _standard(law, target_error, baseline_error)
    test, train = float(law.predict_error(size)), float(law.predict_train_error(size))
    remaining = min(law.asymptote, test)
    removable = test - remaining
    # Without a training curve the gap is taken to be symmetric about the asymptote.
    gap = test - train if np.isfinite(train) else 2 * removable
    overfits = gap > _LARGE_GAP * test and removable > _WORTH_REMOVING * test

    if test > target:
        # Overfitting hides a model's bias, so it takes stronger evidence to blame that too.
        reachable = law.required_size(target).probability_reachable
        hides_bias = overfits and (removable > remaining or law.observed.test.argmax() > 0)
        bias = train > target or (not hides_bias and reachable < (0.1 if overfits else 0.5))
        variance = overfits or not bias
    else:
        is_material = np.isnan(target) or removable > _WORTH_REMOVING * target
        bias, variance = False, target_error is None and overfits and is_material
    verdict, advice = _VERDICTS[bool(bias), bool(variance)]
    return Diagnosis(
        verdict, size, test, train, removable, remaining, target, judged_against, advice, law.misfit
    )
