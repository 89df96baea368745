"""The public power law, and the function that fits one to scores."""

from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import ArrayLike

from .._forecast.diagnosis import diagnose
from .._forecast.evidence import Comparison
from .._forecast.fit import fit_scores
from .._forecast.law import Forecast
from .._forecast.target import resolve_target
from .._plot.curve import PowerLawDisplay
from .._state import stored
from .diagnosis import Diagnosis


@stored
@dataclass(frozen=True, eq=False, repr=False)
class PowerLaw(Forecast):
    """The learning curve ``test error = a + b / n**alpha``, with its uncertainty.

    :func:`fit_power_law` and the estimators create it. An *error* is the scorer's shortfall
    from its perfect score. Forecasts follow the equation, cut to the metric's range.

    Attributes
    ----------
    method : str
        The method that fitted it.
    observed : object
        The measurements: ``sizes``, the tables ``train_errors`` and ``test_errors``, and their
        means ``train`` and ``test``.
    """

    _evidence: list[Comparison] | None = None

    def diagnose(
        self,
        target_error: float | None = None,
        *,
        target_score: float | None = None,
        size: float | None = None,
        baseline_error: float | None = None,
    ) -> Diagnosis:
        """Tell whether the problem is bias or variance, and what to try.

        Parameters
        ----------
        target_error : float, default=None
            The error that would be good enough. By default, the model is judged against
            the reference models that its curve measured. A law from bare scores has none, so
            it takes a target to have its bias judged.
        target_score : float, default=None
            The score that would be good enough, in place of ``target_error``.
        size : float, default=None
            The training size to judge. By default the rows at hand: those that were passed to
            ``fit``, or the largest size given to :func:`fit_power_law`.
        baseline_error : float, default=None
            The error of a model that ignores the features. By default the one that the curve
            measured, or else 0.5 for AUC and 1 for R2.

        Returns
        -------
        Diagnosis
            The verdict, the numbers behind it and advice. It prints as a paragraph, and plots.
        """
        if target_error is not None or target_score is not None:
            target_error = resolve_target(self.observed, target_error, target_score)
        size = self._rows_at_hand if size is None else size
        findings = diagnose(self, self._evidence or [], target_error, size, baseline_error)
        return Diagnosis(**vars(findings))

    def plot(self, *, name: str | None = None, **options: Any) -> PowerLawDisplay:
        """Draw the measurements and the forecast.

        Parameters
        ----------
        name : str, default=None
            What the title, or the legend of several curves, calls this one. A
            :class:`PowerLawLearningCurve` gives the name of its estimator by default.
        **options : dict
            The options of :meth:`PowerLawDisplay.plot`, such as ``ax``, ``kind="score"``,
            ``target_score`` and ``gain_at``.

        Returns
        -------
        PowerLawDisplay
            The figure, the axes and the artists.
        """
        return PowerLawDisplay(self, name=name).plot(**options)


def as_power_law(forecast: Forecast, evidence: list[Comparison] | None = None) -> PowerLaw:
    """The same forecast, as the class that users get."""
    values = {field.name: getattr(forecast, field.name) for field in fields(Forecast)}
    return PowerLaw(**values, _evidence=evidence)


def fit_power_law(
    train_sizes: ArrayLike,
    train_scores: ArrayLike | None = None,
    test_scores: ArrayLike | None = None,
    *,
    scoring: Any = "accuracy",
    n_test: int | None = None,
    method: str = "prior",
    perfect_score: float | None = None,
    fit_times: ArrayLike | None = None,
) -> PowerLaw:
    """Fit ``error = a + b / n**alpha`` to a learning curve that was measured anywhere.

    Parameters
    ----------
    train_sizes : array-like of shape (n_sizes,)
        Numbers of training rows, in any order. At least three must have a test score.
    train_scores : array-like of shape (n_sizes, n_repeats) or (n_sizes,), default=None
        Scores on the training rows. Forecasts are better with them.
    test_scores : array-like of shape (n_sizes, n_repeats) or (n_sizes,)
        Scores on held-out rows; higher is better. NaN marks a cell that was not measured,
        and rows may differ in length. They must be given.
    scoring : str or callable, default="accuracy"
        The scikit-learn scorer that gave the scores.
    n_test : int, default=None
        The number of held-out rows behind the scores. With it, intervals allow for the luck
        of the test set, which repeats on the same rows do not show.
    method : {"prior", "cortes"}, default="prior"
        ``"prior"`` draws on thousands of recorded curves, and is the more accurate.
        ``"cortes"`` is the procedure of Cortes et al. (1993).
    perfect_score : float, default=None
        The score of a model that makes no mistake. A callable ``scoring`` is taken to have 0
        if its scores are all negative, and otherwise 1.
    fit_times : array-like of the shape of ``test_scores``, default=None
        Seconds that each fit took, for :meth:`PowerLaw.predict_fit_time`.

    Returns
    -------
    PowerLaw
        The fitted law.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_lcx import fit_power_law
    >>> sizes = np.array([100, 200, 400, 800, 1600])
    >>> law = fit_power_law(sizes, 0.9 + 1 / sizes**0.5, 0.9 - 1 / sizes**0.5)
    >>> law.predict_error([10_000, np.inf]).round(3)
    array([0.11, 0.1 ])
    """
    forecast = fit_scores(
        train_sizes,
        train_scores,
        test_scores,
        scoring=scoring,
        n_test=n_test,
        method=method,
        perfect_score=perfect_score,
        fit_times=fit_times,
    )
    return as_power_law(forecast)
