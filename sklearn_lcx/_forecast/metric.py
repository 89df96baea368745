"""What a scorer's numbers mean: its perfect score, its range and its sampling noise."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .text import number

Kind = Literal["rate", "auc", "log_loss", "other"]

# Scorers' names, by how they start.
_RATES = (
    "accuracy",
    "average_precision",
    "balanced_",
    "f1",
    "jaccard",
    "precision",
    "recall",
    "top_",
)
_UNBOUNDED_BELOW_ONE = ("r2", "d2_", "explained_variance", "matthews_corrcoef")
_CLUSTERING = ("adjusted_", "completeness", "fowlkes", "homogeneity", "normalized_", "rand_", "v_m")
_SPELLINGS = {"r2": "R²", "d2": "D²", "f1": "F1", "roc": "ROC", "auc": "AUC"}


@dataclass(frozen=True)
class Metric:
    """The scale on which scores become errors: ``error = perfect_score - score``."""

    name: str
    perfect_score: float
    kind: Kind

    @property
    def is_bounded(self) -> bool:
        """Whether errors lie between 0 and 1."""
        return self.kind in ("rate", "auc")

    @property
    def worst_error(self) -> float:
        """The upper end of the errors' range."""
        return 1.0 if self.is_bounded else np.inf

    @property
    def is_linear(self) -> bool:
        """Whether the error is in the target's own units, and not in their square."""
        return "absolute" in self.name or "root" in self.name

    @property
    def is_loss(self) -> bool:
        """Whether the score is a negated loss, so that people know the error by its name."""
        return self.name.startswith("neg_") and self.perfect_score == 0

    @property
    def score_name(self) -> str:
        """The score in words, such as "ROC AUC"."""
        words = self.name.replace("neg_", "negated_").split("_")
        return " ".join(_SPELLINGS.get(word, word) for word in words)

    @property
    def error_name(self) -> str:
        """The error in words, such as "mean squared error"."""
        if self.is_loss:
            return self.score_name.removeprefix("negated ")
        if (self.name, self.perfect_score) == ("accuracy", 1):
            return "error rate"
        return f"error ({number(self.perfect_score)} - {self.score_name})"

    @property
    def usual_name(self) -> str:
        """What people call it: a loss is not negated, and a score is not turned into an error."""
        return self.error_name if self.is_loss else self.score_name

    def write_usual(self, error: float, beside: float = 0.0) -> str:
        """An error, on the scale of ``usual_name``."""
        return number(error, beside) if self.is_loss else self.write_score(error, beside)

    def write_score(self, error: float, beside: float = 0.0) -> str:
        """The score of an error, with digits enough to show that error, or one ``beside`` it."""
        shown = beside or error
        lost = np.log10(abs(self.perfect_score) / shown) if shown and self.perfect_score else 0
        return number(self.perfect_score - error, digits=int(np.clip(2 + lost, 3, 6)))

    def write_target(self, error: float) -> str:
        """An error in words, with its score unless that is just its negation."""
        if self.is_loss:
            return f"{self.error_name} {number(error)}"
        return f"{self.score_name} {self.write_score(error)} (an error of {number(error)})"

    def flip(self, values: ArrayLike) -> np.ndarray:
        """Turn scores into errors, or errors into scores."""
        return self.perfect_score - np.asarray(values, dtype=float)

    def row_variance(self, error: Any) -> Any:
        """Variance that one test row brings: binomial, or as from a Gaussian residual."""
        if self.is_bounded:
            return np.abs(error * (1 - error))
        return (0.5 if self.is_linear else 2) * error**2

    def check_range(self, scores: ArrayLike) -> None:
        """Raise if the scores cannot come from this metric."""
        errors = self.flip(scores)
        slack = 1e-6 * abs(self.perfect_score)
        outside = errors[(errors < -slack) | (errors > self.worst_error + slack)]
        if not outside.size:
            return
        score = self.perfect_score - outside[0]
        if self.is_bounded and 1 < score <= 100:
            cause = "These look like percentages: divide them by 100."
        elif self.perfect_score == 0:
            cause = "These look like errors: pass scores, which are negated losses."
        else:
            cause = "Check `scoring`, or state `perfect_score`."
        raise ValueError(
            f"A score of {score:.4g} is outside the range of {self.name!r}, "
            f"{self.perfect_score - self.worst_error:g} to {self.perfect_score:g}. {cause}"
        )


def named_metric(name: str) -> Metric | None:
    """The metric of a scikit-learn scorer, if its perfect score is the same on any data."""
    if name.startswith("neg_"):
        return Metric(name, 0.0, "log_loss" if name == "neg_log_loss" else "other")
    if name.startswith("roc_auc"):
        return Metric(name, 1.0, "auc")
    if name.startswith(_RATES):
        return Metric(name, 1.0, "rate")
    if name.startswith(_UNBOUNDED_BELOW_ONE + _CLUSTERING):
        return Metric(name, 1.0, "other")
    return None


def resolve_metric(
    scoring: Any,
    perfect_score: float | None,
    scores: ArrayLike = (),
    *,
    classifier: bool = False,
    ideal_score: float | None = None,
) -> Metric:
    """Describe a scorer from its name or, for a custom one, from the scores that it gave.

    ``ideal_score`` is what a custom scorer gave to predictions without a mistake.
    """
    name = scoring if isinstance(scoring, str) else "custom score"
    if perfect_score is not None:
        if not np.isfinite(perfect_score):
            raise ValueError(f"perfect_score must be a finite number, got {perfect_score!r}.")
        return Metric(name, float(perfect_score), "other")
    if metric := named_metric(name):
        return metric
    seen = np.asarray(scores, dtype=float)
    if ideal_score not in (None, 1):
        return Metric(name, float(np.nanmax(np.append(seen, ideal_score))), "other")
    if not (isinstance(scoring, str) or (seen > 1 + 1e-6).any()):
        if not (seen < 0).any():
            return Metric(name, 1.0, "rate" if classifier else "other")
        return Metric(name, 1.0 if (seen > 0).any() else 0.0, "other")
    raise ValueError(
        f"The perfect score of scoring={scoring!r} is not known. Pass `perfect_score`, the "
        "score of a model that makes no mistake, or a number that no model will exceed."
    )
