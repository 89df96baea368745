"""Tell bias from variance, by a target or by what other models reach on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .evidence import Comparison
from .findings import GROWTH, Findings
from .law import Forecast
from .text import number, rows

_STANDARD_ERRORS = 2.0  # that a lead must have, not to pass for luck
# Shares of an error on the scale of squares, so that RMSE is judged as MSE is.
_WORTH_A_SWITCH = 0.03  # another model removes this much
_WORTH_MORE_DATA = 0.15  # more rows remove this much
_LARGE_GAP = 1 / 3  # the training error lacks this much of the test error
_MOSTLY_UNEXPLAINED = 0.6  # the error is this much of guessing's
_NEGLIGIBLE = 0.02  # or this little, so that more rows have next to nothing to remove

_VERDICTS = {
    (False, True): "high variance",
    (True, False): "high bias",
    (True, True): "high bias and variance",
}


@dataclass(frozen=True)
class _Case:
    """A law and its evidence, and what they show at one size."""

    law: Forecast
    evidence: Sequence[Comparison]
    target: float | None
    size: float
    baseline: float | None

    @cached_property
    def test(self) -> float:
        return float(self.law.predict_error(self.size))

    @cached_property
    def train(self) -> float:
        return float(self.law.predict_train_error(self.size))

    @cached_property
    def later(self) -> float:
        return float(self.law.predict_error(GROWTH * self.size))

    @cached_property
    def remaining(self) -> float:
        return min(self.law.asymptote, self.test)

    def _factor(self, share: float) -> float:
        """A share of a squared error, as a share of the metric's own."""
        return share**0.5 if self.law.observed.metric.is_linear else share

    def _is_below(self, error: float, other: float, by: float) -> bool:
        return error < self._factor(1 - by) * other

    @cached_property
    def models(self) -> list[Comparison]:
        """The reference models, the best first."""
        return sorted((one for one in self.evidence if one.kind != "guess"), key=lambda c: -c.lead)

    @cached_property
    def better(self) -> Comparison | None:
        """The best of the references that clearly beat the model."""
        return next(filter(self._is_better, self.models), None)

    @property
    def best(self) -> Comparison | None:
        return self.better or next(iter(self.models), None)

    def _is_better(self, other: Comparison) -> bool:
        is_clear = other.lead > _STANDARD_ERRORS * other.noise
        return is_clear and self._is_below(other.error, other.own_error, _WORTH_A_SWITCH)

    @property
    def can_judge_bias(self) -> bool:
        """That a linear model does no better shows nothing."""
        return any(one.kind != "simple" for one in self.models)

    @property
    def guess_is_flawless(self) -> bool:
        """Whether one answer for every row gets a perfect score, as it does by recall."""
        return any(one.kind == "guess" and not one.error for one in self.evidence)

    @property
    def _test_beside_guess(self) -> float:
        """The test error, on the splits on which the guess was measured."""
        mean = self.law.observed.test[-1]
        return self.test * self.guess.own_error / mean if self.guess and mean else self.test

    @cached_property
    def guess(self) -> Comparison | None:
        """The best constant guess that can miss."""
        guesses = [one for one in self.evidence if one.kind == "guess" and one.error > 0]
        return None if self.baseline else min(guesses, key=lambda one: one.error, default=None)

    @cached_property
    def guessing(self) -> float:
        """The error of guessing; NaN if it is not known."""
        if self.guess:
            return self.guess.error
        return self.baseline or self.law.observed.error_of_guessing

    @cached_property
    def is_guessing(self) -> bool:
        """Whether the model is not clearly better than guessing."""
        if self.guess:
            is_close = self.guess.lead >= -_STANDARD_ERRORS * self.guess.noise
            return is_close and self._is_near_guessing(self._test_beside_guess)
        return self.test >= self._factor(1 - _WORTH_A_SWITCH) * self.guessing

    @cached_property
    def explains_little(self) -> bool:
        """Whether every model that was tried leaves most of the error of guessing."""
        best = min([self._test_beside_guess, *(one.error for one in self.models)])
        return self.can_judge_bias and self._is_near_guessing(best)

    def _is_near_guessing(self, error: float) -> bool:
        return error > self._factor(_MOSTLY_UNEXPLAINED) * self.guessing

    @cached_property
    def has_gap(self) -> bool:
        """Whether the model does far better on the rows that it was trained on."""
        # Without a training curve the gap is taken to be symmetric about the asymptote.
        train = self.train if self.train >= 0 else 2 * self.remaining - self.test
        return self._is_below(train, self.test, _LARGE_GAP)

    @cached_property
    def data_helps(self) -> bool:
        """The asymptote is the law's least sure number, so it serves only with no reference."""
        later = self.later if self.can_judge_bias else self.remaining
        return self._is_below(later, self.test, _WORTH_MORE_DATA)

    @cached_property
    def underfits(self) -> bool:
        """Whether a reference has already beaten the best that this model can hope for."""
        if self.better is None:
            return False
        observed = self.law.observed
        train = observed.train[-1] / observed.scale
        # The two errors meet about halfway, but across a wide gap only the lower one is sure.
        limit = train if self.has_gap else (1 + train) / 2
        return bool(limit * self.better.own_error > self.better.error)

    @cached_property
    def overfits(self) -> bool:
        """A gap alone is not enough: a forest has one even where nothing can be gained."""
        if self.better:
            return self.has_gap or not self.underfits
        if self.target is None and self.test < self._factor(_NEGLIGIBLE) * self.guessing:
            return False
        return self.has_gap and (self.data_helps or self.is_guessing)

    def faults(self) -> tuple[bool, bool]:
        """Whether there is high bias, and whether there is high variance."""
        if self.target is not None and not self.is_guessing:
            return self._faults_against(self.target)
        lacks_features = (self.is_guessing or self.explains_little) and not self.overfits
        return self.underfits or lacks_features, self.overfits

    def _faults_against(self, target: float) -> tuple[bool, bool]:
        if self.test <= target:
            return False, False
        floor = self.remaining
        if self.overfits:  # which hides a model's bias, so it takes more to blame that too
            is_hidden = self.test > 2 * floor or self._reaches(target)
            floor = 0.0 if is_hidden else self.law.predict_interval(np.inf, 0.8).low
        bias = bool(self.underfits or self.train > target or floor > target)
        return bias, self.overfits or not bias

    def _reaches(self, target: float) -> bool:
        return self.better is not None and self.better.error <= target

    @property
    def _other_model(self) -> str:
        """The advice to switch to the better reference."""
        if self.better is None:
            return ""
        if self.underfits and self.better.kind == "simple":  # a linear model is not richer
            return f"try {self.better.name} on scaled features, and tune its penalty"
        kind = "richer" if self.underfits else "better regularised"
        return f"use a {kind} model, such as {self.better.name}"

    def advice(self, bias: bool, variance: bool) -> tuple[str, ...]:
        """What was measured to help comes first, then what is forecast to, then the rest."""
        is_enough = self.better is not None if self.target is None else self._reaches(self.target)
        needs_features = self.explains_little or (bias and not is_enough)
        # Where the regularised references did no better, restraint has been tried already.
        may_restrain = self.overfits and (self.better is not None or not self.can_judge_bias)
        steps = {
            self._other_model: self.better,
            "get more training data": self.data_helps or (variance and not may_restrain),
            "regularise more": may_restrain and not self.underfits,
            "use fewer features": may_restrain and not (bias or needs_features),
            "compare with a flexible model": bias and not (self.better or self.can_judge_bias),
            "add informative features": needs_features,
            "check the labels for noise": needs_features,
        }
        return tuple(step for step, applies in steps.items() if applies)

    def reasons(self, is_faulty: bool) -> tuple[str, ...]:
        """The evidence, in sentences."""
        sentences = []
        if shown := self.best:
            top = self.law.observed.sizes[-1]
            same = shown.size == top
            is_luck = self.better is None and shown.error < shown.own_error
            sentences.append(
                f"Measured on the same test rows, this model has {number(shown.own_error)} after "
                f"training on {rows(top)}, and the best reference ({shown.name}) has "
                f"{number(shown.error)}{'' if same else f' on {rows(shown.size)}'}"
                f"{', which is not clearly better' * is_luck}."
            )
        if self.is_guessing:
            sentences.append(
                f"This model is not clearly better than guessing, at {number(self.guessing)}."
            )
        elif is_faulty and self.explains_little:
            sentences.append(
                f"Guessing has {number(self.guessing)}, so the features explain little."
            )
        if self.guess_is_flawless:
            sentences.append(
                "One answer for every row scores perfectly by this metric, so it cannot tell a "
                "good fit from guessing: judge by another metric too."
            )
        if self.target is None and not (self.can_judge_bias or self.better or self.is_guessing):
            sentences.append(
                "Bias cannot be judged, as no flexible model was measured beside this one: pass "
                "a target, or give the curve a `scoring` and a `reference`."
            )
        return tuple(sentences)

    @property
    def standard(self) -> str:
        """What the model is judged against."""
        metric = self.law.observed.metric
        if self.target is not None:
            score = f" ({metric.score_name} {metric.write_score(self.target)})"
            return f"your target error of {number(self.target)}{score * (not metric.is_loss)}"
        if self.models:
            return " and ".join(sorted(one.name for one in self.models))
        return "guessing" if self.is_guessing else "its own curve"


def diagnose(
    law: Forecast,
    evidence: Sequence[Comparison],
    target_error: float | None,
    size: float,
    baseline_error: float | None,
) -> Findings:
    """Judge the error at ``size``, and say what is most likely to lower it."""
    case = _Case(law, evidence, target_error, size, baseline_error)
    bias, variance = case.faults()
    is_judged = target_error is not None or (case.can_judge_bias and not case.guess_is_flawless)
    best = case.best
    reference_error = best.error if best else np.nan
    return Findings(
        verdict=_VERDICTS.get((bias, variance), "good fit" if is_judged else "bias unknown"),
        size=size,
        test_error=case.test,
        train_error=case.train,
        removable_error=case.test - case.remaining,
        remaining_error=case.remaining,
        target_error=reference_error if target_error is None else target_error,
        judged_against=case.standard,
        advice=case.advice(bias, variance) if bias or variance else (),
        misfit=law.misfit,
        error_with_more_data=case.later,
        reference=best.name if best else None,
        reference_error=reference_error,
        reference_size=best.size if best else np.nan,
        compared_error=best.own_error if best else np.nan,
        reference_is_better=case.better is not None,
        guessing_error=case.guessing,
        reasons=case.reasons(bias or variance),
        _metric=law.observed.metric,
    )
